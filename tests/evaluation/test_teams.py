"""Any rule, team and number of classes, against stored values and a brute-force twin."""

from dataclasses import replace
from itertools import combinations_with_replacement, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from naive_teams import MACHINES, Table
from simulated_tables import World

import tiebreak as tb
from tiebreak.tables.study.objectives import ACCURACY
from tiebreak.tables.study.preparing.admission import Request
from tiebreak.tables.study.preparing.preparation import prepare
from tiebreak.tables.study.searching.folds import held_out
from tiebreak.tables.study.searching.training import Training
from tiebreak.tables.study.settings import Settings

STORED = pd.read_csv(Path(__file__).parents[1] / "data" / "team_table_values.csv").fillna("")
HUMANS = ["H", "H", "A", "senior", "junior", "r0", "r4"]


@st.composite
def rules(draw, classes):
    """The order, the quorum, whether it is of any label, and the band if it triages."""
    humans = draw(st.lists(st.sampled_from(HUMANS), max_size=4))
    machines = draw(st.lists(st.sampled_from(MACHINES), unique=True, min_size=not humans))
    order = draw(st.permutations(humans + machines))
    quorum = draw(st.integers(1, len(order)))
    any_label = classes > 2 or 2 * quorum == len(order) + 1 or draw(st.booleans())
    band = draw(st.sampled_from([None, (0.3, 0.45), (0.55, 0.9)])) if machines else None
    return order, quorum, any_label, band


def text(order, quorum, any_label, band=None):
    return f"{'triage/' * bool(band)}{'+'.join(order)}+:{'any' * any_label}{quorum}"


@pytest.mark.parametrize("row", list(STORED.itertuples()), ids=lambda row: f"{row.set} {row.rule}")
def test_stored_values_are_matched(team_data, row):
    folder, roles = team_data / row.set, None
    if "senior" in row.rule:
        raters = pd.read_csv(folder / "ratings.csv")["rater"].unique()
        roles = {str(rater): "senior" if rater < 2 else "junior" for rater in raters}
    machines = row.machines.split()
    table = tb.read_ratings(
        folder / "ratings.csv", folder / "cases.csv", machine=machines, roles=roles
    )
    ds = tb.evaluate(table, [row.rule]).sel(rule=row.rule)
    assert ds.n_cases == row.cases
    for prefix in ("", "tuned_", "cv_"):
        assert ds[f"{prefix}accuracy"] == pytest.approx(row.accuracy, abs=1e-9)
        assert ds[f"{prefix}cost"] == pytest.approx(row.cost, abs=1e-9)


@settings(max_examples=40)
@given(st.data(), st.sampled_from([2, 3, 5]), st.integers(0, 1000))
def test_a_random_rule_agrees_with_every_assignment(data, classes, seed):
    order, quorum, any_label, band = data.draw(rules(classes))
    table = Table.draw(seed, classes)
    table.answers[::3, 2] = -1
    chances, cost, spend = table.outcomes(order, quorum, any_label, band=band)
    assume(not np.isnan(cost).any())
    cuts = dict(zip(["low", "high"], band or [], strict=False))
    cuts = cuts | {"threshold": 0.5} if classes == 2 else {"high": cuts.get("high")}
    rule = text(order, quorum, any_label, band)
    ds = tb.evaluate(table.read(), [rule], design="study", truth_source="independent", **cuts)
    ds = ds.sel(rule=rule)
    assert ds.cv_accuracy == pytest.approx(chances[np.arange(8), table.truth].mean(), abs=1e-12)
    assert [ds.cv_cost, ds.cv_spend] == pytest.approx([cost.mean(), spend.mean()], abs=1e-12)
    if classes == 2:
        assert ds.cv_fpr == pytest.approx(chances[table.truth == 0, 1].mean(), abs=1e-12)
    else:
        confusion = [chances[table.truth == label].sum(axis=0) for label in range(classes)]
        np.testing.assert_allclose(ds.confusion, confusion, atol=1e-12)
        np.testing.assert_allclose(ds.recall, np.diag(confusion) / np.sum(confusion, axis=1))


@pytest.mark.parametrize(("humans", "quorum"), [(5, 3), (6, 3), (6, 6)])
def test_many_humans_with_many_different_answers(humans, quorum):
    table = Table.draw(0, 6, cases=6, raters=6, skill=0.1)
    chances, cost, spend = table.outcomes("H" * humans, quorum, True)
    ds = tb.evaluate(table.read(), f"{'H' * humans}:any{quorum}").isel(rule=0)
    np.testing.assert_allclose(ds.confusion, chances, atol=1e-12)
    assert [ds.cost, ds.spend] == pytest.approx([cost.mean(), spend.mean()])


def test_a_rule_that_is_too_large_for_many_classes_is_refused():
    table = Table.draw(0, 30, cases=30, raters=15, skill=0.1)
    with pytest.raises(tb.InputError, match="eleven humans"):
        tb.evaluate(table.read(), "majority15")


@settings(max_examples=4)
@given(st.sampled_from([2, 4]), st.integers(0, 1000))
def test_row_order_changes_nothing(classes, seed):
    table = Table.draw(seed, classes, cases=30)
    listed = ["hct", "triage/hct", "H+m1+senior:2", "m0+m1+A:2"]
    first, second = (tb.evaluate(table.read(order), listed, repeats=2) for order in (None, seed))
    xr.testing.assert_allclose(first, second, atol=1e-12)


@pytest.mark.parametrize("order", [["H"], ["H", "m0", "H"]])
def test_an_open_band_is_the_best_of_all_bands(order):
    table = Table.draw(3, 2, cases=30, raters=3)
    ends = np.r_[-np.inf, np.unique(table.machines[0])]
    best = 0
    for low, threshold, high in combinations_with_replacement(ends, 3):
        if len(order) > 1 or threshold == low:
            chances = _by_band(table, order, low, threshold, high)
            best = max(best, np.where(table.truth, chances, 1 - chances).mean())
    rule = text(order, (len(order) + 1) // 2, True, band=True)
    ratings = table.read(machines=["m0"])
    ds = tb.evaluate(ratings, rule, repeats=2).isel(rule=0)
    assert ds.tuned_accuracy == pytest.approx(best)
    cuts = {"low": ds.tuned_low.item(), "high": ds.tuned_high.item()}
    cuts |= {"threshold": ds.tuned_threshold.item()} if len(order) > 1 else {}
    assert tb.evaluate(ratings, rule, **cuts).cv_accuracy.item() == pytest.approx(best)


def _by_band(table, order, low, threshold, high):
    share, score = table.answers.mean(axis=1), table.machines[0]
    both = share * (3 * share - 1) / 2
    inner = share if len(order) == 1 else np.where(score > threshold, 2 * share - both, both)
    return np.select([score <= low, score > high], [0, 1], inner)


def test_a_second_machine_gets_its_own_best_threshold_in_each_fold(monkeypatch):
    table = Table.draw(1, 2, cases=20, raters=2)
    machines = np.stack([np.sort(np.random.default_rng(0).random(20)), 100 * table.machines[1]])
    table, folds = replace(table, machines=machines), np.arange(20) // 2 % 5
    monkeypatch.setattr("tiebreak.tables.study.study.draw_folds", lambda *_: folds[None])
    ends = [np.r_[-np.inf, np.unique(scores)] for scores in machines]
    right = np.empty(20)
    for fold in range(5):
        train = folds != fold
        second = max(ends[1], key=lambda end: ((machines[1] > end) == table.truth)[train].sum())
        runs = [table.outcomes(["m0", "m1", "H"], 2, True, (end, second)) for end in ends[0]]
        runs = [(chances[np.arange(20), table.truth], cost) for chances, cost, _ in runs]
        chosen, _ = min(runs, key=lambda run: (-run[0][train].sum(), run[1][train].sum()))
        right[~train] = chosen[~train]
    ds = tb.evaluate(table.read(), "m0+m1+H:2").isel(rule=0)
    assert ds.cv_accuracy == pytest.approx(right.mean())
    assert ds.machine_threshold.sel(machine_column="m1") > 2


def test_curves_of_rules_with_different_machines_are_each_exact():
    table = Table.draw(2, 2, cases=20, raters=3)
    table.machines[1] += 0.05
    ds = tb.evaluate(table.read(), [f"H+{name}+H:2" for name in MACHINES], repeats=1)
    for name, threshold in product(MACHINES, [0.42, 0.47, 0.9]):
        chances, _, _ = table.outcomes(["H", name, "H"], 2, True, (threshold, threshold))
        found = ds.accuracy.sel(rule=f"H+{name}+H:2").sel(threshold=threshold, method="ffill")
        assert found == pytest.approx(chances[np.arange(20), table.truth].mean())


@pytest.mark.parametrize("objective", ["accuracy", "keep_detection", "cost"])
def test_passing_over_hopeless_candidates_changes_nothing(monkeypatch, objective):
    study, rng = World(prevalence=0.3).draw(300, 3, 0), np.random.default_rng(0)
    noisy = {f"m{i}": (study.machine + rng.normal(0, i / 2, 300)).round(2) for i in range(1, 4)}
    ratings = study.read(["machine", *noisy], **noisy)

    def evaluated():
        return tb.evaluate(ratings, ["hct", "HMM:2", "triage/hct"], objective=objective, repeats=4)

    screened = evaluated()
    monkeypatch.setattr(Training, "_ceiling", lambda self, *_: np.full(len(self.held), np.inf))
    names = ["cv_accuracy", "cv_cost", "machine_share"]
    xr.testing.assert_allclose(screened[names], evaluated()[names])


@pytest.mark.parametrize("rule", ["hct", "HMM:2", "triage/hct"])
def test_no_cuts_pass_the_ceiling_and_it_is_close(rule):
    study = World().draw(700, 3, 1)
    ratings = study.read(["machine", "other"], other=World().draw(700, 3, 2).machine + study.truth)
    prepared = prepare(ratings, Request([tb.Rule.parse(rule)]), Settings(repeats=10))
    training = Training(prepared.cases, held_out(prepared.search.folds))
    candidate = prepared.candidates_of(rule)[0]
    room = training._ceiling(candidate, ACCURACY) - training.tune(candidate, ACCURACY).value
    assert room.min() > -1e-12 and room.mean() < 0.01


def test_triage_is_not_tuned_for_the_fewest_humans_which_is_none():
    ratings = World().draw(200, 3, 0).read()
    cheap, accurate = (
        tb.evaluate(ratings, "triage/hct", objective=o) for o in ("cost", "accuracy")
    )
    assert cheap.tuned_accuracy.item() == accurate.tuned_accuracy.item()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rare", [0, 1])
def test_a_band_that_keeps_detection_is_next_to_the_best_that_does(seed, rare):
    study = World(prevalence=0.15 if rare else 0.85).draw(400, 3, seed)
    score, share = study.machine.round(1), study.answers.mean(axis=1)
    ratings = study._replace(machine=score).read()
    ds = tb.evaluate(ratings, ["triage/hct", "majority"], repeats=1)
    detection = (ds.tuned_tpr if rare else 1 - ds.tuned_fpr).values
    assert detection[0] >= detection[1] - 1e-9

    ends = np.r_[-np.inf, np.unique(score)]
    low, threshold, high = np.array([*combinations_with_replacement(ends, 3)]).T[..., None]
    both = share * (3 * share - 1) / 2
    inner = np.where(score > threshold, 2 * share - both, both)
    yes = np.select([score <= low, score > high], [0, 1], inner)
    right = np.where(study.truth, yes, 1 - yes)
    allowed = right[:, study.truth == rare].mean(axis=1) >= detection[1] - 1e-9
    assert ds.tuned_accuracy[0] == pytest.approx(right[allowed].mean(axis=1).max(), abs=0.003)
