"""Roles, machine panels, classes, scores and advice."""

import json
from pathlib import Path
from typing import NamedTuple

import naive_sweeps as naive
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import tiebreak as tb
from tiebreak.models import lure, polynomials, team
from tiebreak.models.agents import Skill
from tiebreak.models.model import Model, State
from tiebreak.models.roster import Draw

MODELS = st.sampled_from(["opinion-leader", "shared-difficulty"])
BASE = {"p_h": 0.7, "p_m": 0.78, "kappa_hh": 0.3, "kappa_hm": 0.2}
SENIOR = {"roles": {"senior": {"p": 0.85, "kappa": 0.15, "price": 3}}}
ADVICE = {"follow_right": 0.6, "follow_wrong": 0.35}
LURE = {"classes": 4, "same_error_hh": 0.7, "same_error_hm": 0.6}
FULL = BASE | SENIOR | ADVICE | LURE | {"kappa_mm": 0.5, "prevalence": 0.3}
SCORE = BASE | SENIOR | ADVICE | {"p_m": None, "auc_m": 0.88, "low": 0.2, "high": 0.7}
VALUES = pd.read_csv(Path(__file__).parents[1] / "data" / "team_values.csv")


@st.composite
def rules(draw, classes, most, score=False):
    order = draw(st.lists(st.sampled_from(["H", "M", "senior", "A"]), min_size=1, max_size=most))
    if score:
        order = ["H" if role == "M" and "M" in order[:i] else role for i, role in enumerate(order)]
    counting = "any" if classes > 2 or draw(st.booleans()) else ""
    triage = "triage/" if score and draw(st.booleans()) else ""
    return f"{triage}{'+'.join(order)}:{counting}{draw(st.integers(1, len(order)))}"


@st.composite
def sweeps(draw, most):
    """A team of any kind, with two rules for it."""
    by_class = {"p_h": None, "sens_h": 0.62, "spec_h": 0.8, "classes": 2}
    cell = draw(
        st.sampled_from(
            [FULL, FULL | {"classes": 3}, FULL | {"classes": 1000}, FULL | by_class]
            + [FULL | {"classes": 2}, BASE | SENIOR | ADVICE | {"classes": 5, "kappa_mm": 0.5}]
            + [SCORE | {"threshold": threshold, "prevalence": 0.3} for threshold in (0.1, 0.4, 0.9)]
        )
    )
    score = "auc_m" in cell
    pair = st.lists(rules(cell.get("classes", 2), most, score), min_size=2, max_size=2, unique=True)
    return cell | {"rules": draw(pair), "model": None if score else draw(MODELS), "seed": 3}


@pytest.mark.parametrize("text", VALUES.settings.unique())
def test_reference_values_by_the_formulas_and_both_samplers(text):
    rows = VALUES[VALUES.settings == text]
    sweep = json.loads(text) | {"rules": list(rows.rule)}
    ds = tb.exact(**sweep)
    for name in ["accuracy", "cost", *["spend"] * ("roles" in sweep)]:
        np.testing.assert_allclose(ds[name], rows[name], rtol=0, atol=1e-9)
    for sampler, trials in ("decisions", 10**7), ("counts", 10**13):
        report = tb.verify(tb.simulate(**sweep, sampler=sampler, trials=trials, seed=1))
        assert report.passed, report


@settings(max_examples=40)
@given(st.data(), st.sampled_from([2, 3, 4]))
def test_formulas_are_the_sum_over_all_answers(data, classes):
    rule, cell = data.draw(rules(classes, 8 - classes)), FULL | {"classes": classes}
    ds = tb.exact(**cell, rules=rule)
    found = [ds[name].item() for name in ("accuracy", "cost", "spend")]
    assert found == pytest.approx(naive.enumerate_team(rule, cell), abs=1e-12)


@settings(max_examples=40)
@given(
    rules(classes=3, most=6),
    MODELS,
    st.sampled_from([3, 4, 1000, [2, 3, 6]]),
    st.sampled_from([{}, {"same_error_hh": [0.6, 0.7]}, dict.fromkeys(LURE)]),
)
def test_expanding_backwards_gives_what_the_walk_does(rule, model, classes, errors):
    sweep = FULL | errors | {"rules": rule, "model": model, "classes": classes}
    walked = tb.exact(**sweep)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(polynomials, "MOST_WALKED", 0)
        xr.testing.assert_allclose(tb.exact(**sweep), walked, rtol=0, atol=1e-10)
    assert walked.feasible.any()


@settings(max_examples=40)
@given(sweeps(most=7))
def test_simulate_scores_the_raw_draws_as_the_twin_does(sweep):
    trials = 200
    ds, table = tb.simulate(**sweep, trials=trials), tb.draw_decisions(**sweep, trials=trials)
    cases = table.drop_duplicates("case")
    by_role = {role: rows.decision for role, rows in table.groupby("role", observed=True)}
    by_role |= {"A": table.assisted_decision.dropna(), "M": cases.filter(like="machine")}
    bands = [None] * trials
    if "auc_m" in sweep:
        by_role["M"] = cases.machine > sweep["threshold"]
        bands = [
            0 if x <= sweep["low"] else 1 if x > sweep["high"] else None for x in cases.machine
        ]
    said = {role: x.to_numpy(int).reshape(trials, -1).tolist() for role, x in by_role.items()}
    for rule in sweep["rules"]:
        decided = [
            naive.apply_team_rule(rule, {role: x[i] for role, x in said.items()}, bands[i])
            for i in range(trials)
        ]
        scores = {
            "accuracy": 1 * (cases.truth == [decision for decision, _ in decided]),
            "cost": [len(asked) for _, asked in decided],
            "spend": [len(asked) + 2 * asked.count("senior") for _, asked in decided],
        }
        for name, score in scores.items():
            found = [ds[name + suffix].sel(rule=rule).item() for suffix in ("", "_se")]
            assert found == pytest.approx([np.mean(score), stats.sem(score, ddof=0)], abs=1e-9)
    if sweep.get("classes", 2) > 2:
        first, machine = (np.array(said[role])[:, 0] for role in "HM")
        both_wrong = (first != cases.truth) & (machine != cases.truth)
        assert ds.same_error_hm_observed == pytest.approx((first == machine)[both_wrong].mean())


@settings(max_examples=20)
@given(sweeps(most=6))
def test_both_samplers_agree_with_the_formulas_on_any_rules(sweep):
    for sampler, trials in ("decisions", 3 * 10**6), ("counts", 10**13):
        report = tb.verify(
            tb.simulate(**sweep, compare=sweep["rules"], sampler=sampler, trials=trials)
        )
        assert report.passed and not report.infeasible, report


@pytest.mark.parametrize("sampler", ["decisions", "counts"])
def test_a_rule_of_nine_with_everything_at_once(sampler):
    rule = "H+M+senior+H+M+senior+A+H+senior:any4"
    ds = tb.simulate(**FULL, rules=rule, sampler=sampler, trials=10**7, seed=1)
    assert tb.verify(ds).passed


@settings(max_examples=20)
@given(sweeps(most=5))
def test_a_cell_does_not_depend_on_other_rules_or_other_cells(sweep):
    alone = tb.simulate(**sweep | {"rules": sweep["rules"][1]}, trials=1500)
    among = tb.simulate(**sweep | {"kappa_hm": [0.45, 0.2, 0]}, trials=1500)
    for name in "accuracy", "spend", "accuracy_exact", "spend_exact", "kappa_senior_observed":
        there = among[name].sel(kappa_hm=0.2).reindex_like(alone[name])
        np.testing.assert_array_equal(there, alone[name])


def test_two_classes_in_a_sweep_of_classes_are_the_usual_draws():
    usual = tb.simulate(**BASE, trials=5000, seed=1).accuracy
    swept = tb.simulate(**BASE, classes=[2, 5], trials=5000, seed=1).accuracy
    ignored = tb.simulate(**BASE, classes=2, same_error_hh=0.1, trials=5000, seed=1).accuracy
    assert (usual == swept.sel(classes=2)).all() and (usual == ignored).all()


@pytest.mark.parametrize("sampler", ["decisions", "counts"])
@pytest.mark.parametrize("ignored", ["lure", "kappa_mm", "kappa_senior"])
def test_verify_catches_a_kernel_that_ignores_a_setting(ignored, sampler, monkeypatch):
    # No accuracy of these rules depends on it, so only what is observed of the agents can tell.
    sweep = FULL | {"rules": ["human", "machine", "senior:1"], "sampler": sampler, "seed": 1}
    assert tb.verify(tb.simulate(**sweep)).passed
    faults = {
        "lure": (lure.Lure, "pull", lambda *_: np.zeros(1)),
        "kappa_mm": (team.Side, "coin", lambda *_: np.zeros(1)),
        "kappa_senior": (team, "Skill", lambda p, kappa: Skill(p, kappa * (p != 0.85))),
    }
    with monkeypatch.context() as patch:
        patch.setattr(*faults[ignored])
        ds = tb.simulate(**sweep)
    expected = {
        "lure": "same_error_hh",
        "kappa_mm": "M and M2",
        "kappa_senior": "H1 and first senior",
    }
    failures = [line for line in tb.verify(ds).failures if "too far from the formula" in line]
    assert any(expected[ignored] in line for line in failures)


@pytest.mark.parametrize(
    "cell",
    [
        {"classes": 5},
        {"classes": 3, "prevalence": 0.6},
        {"classes": 2, "prevalence": 0.2},
        {"classes": 2, "p_h": None, "sens_h": 0.65, "spec_h": 0.8, "prevalence": 0.3},
    ],
)
def test_kappas_on_decisions_are_those_of_the_raw_answers(cell):
    kappas = {"kappa_hh": 0.5, "kappa_hm": 0.45, "kappa_mm": 0.7}
    sweep = (
        BASE | LURE | kappas | {"roles": {"senior": {"p": 0.8}}, "kappa_basis": "decision"} | cell
    )
    trials = 200_000
    table = tb.draw_decisions(**sweep, humans=2, trials=trials, seed=1)
    first, second, senior = table.decision.to_numpy().reshape(trials, 3).T
    machine, other = table.machine.to_numpy()[::3], table.machine2.to_numpy()[::3]
    pairs = [(first, second), (first, machine), (machine, other), (first, senior)]
    for (x, y), kappa in zip(pairs, [*kappas.values(), 0.5], strict=True):
        chance = np.bincount(x) @ np.bincount(y) / trials**2
        assert (np.mean(x == y) - chance) / (1 - chance) == pytest.approx(kappa, abs=0.01)
    assert tb.verify(tb.simulate(**sweep, seed=1)).passed


def test_a_kappa_left_out_means_independent_errors_on_either_basis():
    cell = {"p_h": 0.7, "p_m": 0.8}
    assert (tb.exact(**cell, kappa_basis="decision").accuracy == tb.exact(**cell).accuracy).all()


def test_the_threshold_takes_the_tree_from_the_polyarchy_to_the_hierarchy():
    sweep = SCORE | {"threshold": [0, 1], "auc_m": [0.5, 0.9, 1], "kappa_hm": 0}
    sweep |= {"rules": ["hct", "polyarchy", "hierarchy"], "roles": None}
    ds = tb.exact(**sweep)
    for threshold, same in (0, "polyarchy"), (1, "hierarchy"):
        for rate in ds.tpr.sel(threshold=threshold), ds.fpr.sel(threshold=threshold):
            np.testing.assert_allclose(rate.sel(rule="hct"), rate.sel(rule=same), atol=1e-10)
    for sampler in "decisions", "counts":
        assert tb.verify(tb.simulate(**sweep, sampler=sampler, seed=1)).passed


@pytest.mark.parametrize(
    ("name", "values", "others"),
    [
        ("same_error_hh", [0.25, 0.2499], {"classes": 5}),
        ("same_error_hm", [0.625, 0.6251], {"classes": 5, "same_error_hh": 0.4375}),
        ("same_error_hm", [0.25, 0.26], {"classes": 5}),
        ("kappa_mm", [0.09, 0.0899], {"p_m": 0.7, "kappa_hm": 0.3}),
        ("low", [0.7, 0.71], SCORE),
    ],
)
def test_the_edges_of_what_is_feasible(name, values, others):
    ds = tb.exact(**BASE | others | {name: values})
    assert ds.feasible.values.tolist() == [True, False]
    assert ds.accuracy.isel({name: 1}).isnull().all()


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        ({"rules": "HMM:2"}, "Give kappa_mm"),
        ({"rules": "assisted", "follow_right": 0.5}, "follow_wrong"),
        ({"rules": "triage/hct"}, "needs auc_m"),
        ({"rules": "H+senior:2"}, "no role"),
        ({"rules": "hierarchy", "classes": [2, 3]}, "needs two classes"),
        ({"rules": "majority17", "classes": 3}, "limit is 15"),
        ({"rules": "HM" * 50 + "H:51", "kappa_mm": 0.5}, "limit is 2,000"),
        (FULL | {"rules": "HHHHHHHHHMM:6"}, "limit is 64"),
        ({"classes": 1001}, "to 1,000"),
        ({"p_m": None}, "p_m is missing"),
        ({"threshold": 0.3}, "Give auc_m"),
        ({"auc_m": 0.9}, "Got p_m and auc_m"),
        (SCORE | {"model": "opinion-leader"}, "has no scores"),
        (SCORE | {"classes": 3}, "needs two classes"),
        (SCORE | {"kappa_mm": 0.5}, "of one machine"),
        ({"roles": {"senior": {"price": 2}}}, "p_senior is missing"),
        ({"roles": {"ma": {"p": 0.9}}}, "cannot be called"),
        ({"roles": {"hh_observed": {"p": 0.9}}}, "cannot be called"),
        ({"roles": {"senior": {"p": 0.9}, "senior_observed": {"p": 0.8}}}, "cannot be called"),
    ],
)
def test_refusals(sweep, words):
    with pytest.raises(tb.InputError, match=words):
        tb.exact(**BASE | sweep)


@pytest.mark.parametrize("more", [{"rules": "majority13"} | LURE, {"rules": "A" * 21 + ":11"}])
def test_the_counts_sampler_has_lower_limits(more):
    with pytest.raises(tb.InputError, match="whose limit is"):
        tb.simulate(**BASE | ADVICE | more, sampler="counts")


def test_rules_without_a_machine_need_none():
    sweep = {"p_h": 0.7, "kappa_hh": 0.3, "rules": ["majority", "hierarchy"]}
    xr.testing.assert_allclose(
        tb.exact(**sweep).accuracy.variable, tb.exact(**sweep, p_m=0.5).accuracy.variable
    )
    for sampler in "decisions", "counts":
        ds = tb.simulate(**sweep, sampler=sampler, precision=0.002, seed=1)
        assert tb.verify(ds).passed and "kappa_hm_observed" not in ds
    assert "machine" not in tb.draw_decisions(p_h=0.7, trials=5)


def test_rules_from_a_result_and_roles_from_a_table_of_points():
    points = pd.DataFrame({"p_senior": [0.8, 0.9]})
    ds = tb.exact(**BASE, points=points, rules=["H+M+Senior:2", "hct"])
    again = tb.exact(**BASE, roles={"senior": {"p": [0.8, 0.9]}}, rules=ds.rule)
    np.testing.assert_array_equal(ds.spend, again.spend)


def test_predict_takes_text_and_more_classes():
    agents = tb.theory.Agents(np.array([0.6, 0.7]), 0.78, 0.3, 0.2)
    found = tb.theory.predict(
        "shared-difficulty", ["hct", tb.Rule.parse("majority")], agents, **LURE
    )
    ds = tb.exact(**BASE | LURE | {"p_h": [0.6, 0.7]}, model="shared-difficulty")
    np.testing.assert_array_equal(found.accuracy, ds.accuracy[:2])


class _Chances(NamedTuple):
    p: np.ndarray
    if_lost: np.ndarray
    lost: np.ndarray


class LostCases(Model):
    """Everyone is wrong on a share of the cases that κ_HH sets, and independent on the rest."""

    LIMITS = "κ_HM must be what the lost cases give."

    def fit(self):
        p, kappa = self.skills["H"]
        lost = 1 - p / (p + kappa * (1 - p))
        return {name: _Chances(s.p / (1 - lost), 0 * lost, lost) for name, s in self.skills.items()}

    def feasible(self):
        return self.numbers["H"].p <= 1

    def states(self, agents):
        lost = self.numbers["H"].lost
        yield State(1 - lost, {name: x.p for name, x in self.numbers.items()})
        yield State(lost, {name: x.if_lost for name, x in self.numbers.items()})

    @classmethod
    def draw(cls, rows, draw):
        lost = rows.coin(Draw("is lost"), ("H", "lost"))
        return rows.coin(draw, (draw.name, "p"), lost, (draw.name, "if_lost"))


@pytest.mark.parametrize("sampler", ["decisions", "counts"])
@pytest.mark.parametrize(
    "more", [{}, LURE | ADVICE | {"kappa_mm": 0.6, "rules": ["HMA:2", "MMH:2"]}]
)
def test_a_new_model_is_one_class_and_one_entry(sampler, more, monkeypatch):
    monkeypatch.setitem(tb.theory.MODELS, "lost-cases", LostCases)
    sweep = {"p_h": [0.6, 0.7], "kappa_hh": 0.3, "kappa_hm": 0.3, "model": "lost-cases"} | more
    p_h = xr.DataArray(sweep.pop("p_h"), dims="point")
    assert tb.verify(tb.simulate(p_h=p_h, p_m=p_h, **sweep, sampler=sampler, seed=1)).passed


def test_evaluate_finds_the_formulas_in_the_raw_draws():
    # Under shared difficulty people of one role are exchangeable, as `evaluate` takes them to be.
    sweep = BASE | LURE | ADVICE | {"kappa_mm": 0.5, "model": "shared-difficulty"}
    table = tb.draw_decisions(**sweep, trials=20_000, seed=1)
    ratings = tb.read_ratings(table, machine=["machine", "machine2"])
    found = tb.evaluate(ratings, rules=["H+machine+machine2:2", "assisted"], seed=1).accuracy
    expected = tb.exact(**sweep, rules=["HMM:2", "assisted"]).accuracy
    for rule, value in zip(["H+machine+machine2:2", "assisted"], expected.values, strict=True):
        assert found.sel(rule=rule).values.flat[0] == pytest.approx(value, abs=4 * 0.003)
