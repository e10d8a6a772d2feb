"""What `evaluate` says of the raters and the machine themselves."""

from dataclasses import replace
from itertools import permutations
from pathlib import Path

import naive_evaluation as naive
import numpy as np
import pandas as pd
import pytest
from naive_teams import Table
from simulated_tables import World

import tiebreak as tb
from tiebreak.evaluation import kappas
from tiebreak.output.findings import findings_of

CASES = Path(__file__).parents[1] / "data" / "cases"


@pytest.mark.parametrize(
    "options", [{}, {"objective": "cost"}, {"objective": "auc"}, {"threshold": 3}]
)
def test_verdicts_are_taken_as_given(options):
    ds = tb.evaluate(tb.read_ratings(CASES / "llm-verdicts.csv"), **options).sel(rule="machine")
    assert [ds.cv_accuracy, ds.tuned_accuracy] == pytest.approx([0.83, 0.83])


@pytest.mark.parametrize("objective", ["keep_detection", "cost"])
def test_the_machine_alone_is_at_its_most_accurate(objective):
    ratings = World(prevalence=0.8, human=1.8).draw(300, 3, 0).read()
    ds = tb.evaluate(ratings, objective=objective, repeats=1).sel(rule="machine")
    assert ds.tuned_accuracy == pytest.approx(ds.accuracy.max())


def test_raters_with_one_answer_do_not_move_the_median_kappa():
    ratings, cases = World().draw(200, 5, 0).frames()
    visitors = pd.DataFrame({"case": range(100), "rater": range(100, 200), "decision": [0, 1] * 50})
    before, after = (
        tb.evaluate(tb.read_ratings(table, cases), "hct", threshold=0)
        for table in (ratings, pd.concat([ratings, visitors]))
    )
    for name in ("kappa_hh", "kappa_hm"):
        np.testing.assert_allclose(after[name].median("rater"), before[name].median("rater"))


def test_an_undefined_kappa_is_explained():
    ds = tb.evaluate(tb.read_ratings(CASES / "constant-raters.csv"), repeats=1)
    assert ds.kappa_hh.sel(basis="decision").isnull().all()
    found = [each.numbers for each in findings_of(ds) if each.code == "kappa_undefined"]
    assert {"between": "two raters", "basis": "decision"} in found
    assert {"between": "two raters", "basis": "correctness"} not in found


@pytest.mark.parametrize("kernel", [False, True])
@pytest.mark.parametrize(("classes", "weighted"), [(4, False), (4, True), (2, True)])
def test_kappas_with_more_classes_or_weights_match_a_loop(monkeypatch, kernel, classes, weighted):
    monkeypatch.setattr(kappas, "_DENSE_RATERS", 0 if kernel else 100)
    table, rng = Table.draw(0, classes, cases=40, raters=7), np.random.default_rng(0)
    table.answers[:, 2:][rng.random((40, 5)) < 0.7] = -1
    times = rng.integers(1, 4, 40) if weighted else np.ones(40, int)
    ratings = replace(table.read(machines=["m0"]), weight=times * 1.0)
    ds = tb.evaluate(ratings, "hct", **{"threshold": 0.5} if classes == 2 else {})
    machine = table.machines[0] > 0.5 if classes == 2 else table.machines[0].argmax(axis=1)
    agents = np.vstack([np.where(table.answers < 0, np.nan, table.answers).T, machine])
    right = np.where(np.isnan(agents), np.nan, agents == table.truth)
    for basis, said in {"decision": agents, "correctness": right}.items():
        said = said.repeat(times, axis=1)
        humans = [naive.mean_kappa(said[i], np.delete(said[:7], i, 0)) for i in range(7)]
        with_machine = [naive.mean_kappa(own, said[7:]) for own in said[:7]]
        np.testing.assert_allclose(ds.kappa_hh.sel(basis=basis), humans, atol=1e-12)
        np.testing.assert_allclose(ds.kappa_hm.sel(basis=basis), with_machine, atol=1e-12)


def test_consensus_with_more_classes_matches_every_draw():
    table = Table.draw(0, 4, cases=12, raters=6)
    agreement = []
    for row in table.answers:
        for a, b, c, *others in permutations(row):
            votes = np.bincount(others, minlength=4)
            agreement.append(
                (votes == votes.max())[a if a == b else c] / (votes == votes.max()).sum()
            )
    ds = tb.evaluate(table.read(), "majority", consensus=True, repeats=1)
    assert ds.cv_accuracy.item() == pytest.approx(np.mean(agreement))


@pytest.mark.parametrize(
    ("name", "machine", "rule"),
    [("mvh_stylized", "vit", "hct"), ("labelme", (), "hct"), ("mmlu_advice", (), "assisted")],
)
def test_the_model_predicts_tables_with_more_classes(team_data, name, machine, rule):
    files = team_data / name / "ratings.csv", team_data / name / "cases.csv"
    ds = tb.evaluate(tb.read_ratings(*files, machine=machine), rule).isel(rule=0)
    predicted = ds.predicted_accuracy.sel(model="shared-difficulty", fit="pooled")
    assert predicted == pytest.approx(ds.accuracy.item(), abs=0.01)


def test_balanced_accuracy_with_more_classes_chooses_the_machine_that_finds_rare_ones():
    truth = np.repeat([0, 1, 2], [80, 10, 10])
    careful = np.where(np.arange(100) < 30, 1, truth)
    table = {"case": range(100), "ann": truth[::-1], "truth": truth, "lazy": 0, "careful": careful}
    ratings = tb.read_ratings(pd.DataFrame(table), machine=["lazy", "careful"], classes=3)
    for objective, machine in {"accuracy": "lazy", "balanced_accuracy": "careful"}.items():
        ds = tb.evaluate(ratings, "machine", objective=objective, repeats=2).isel(rule=0)
        assert ds.tuned_machine == machine
        assert ds.tuned_balanced_accuracy == pytest.approx(ds.recall.mean())


def test_a_band_for_a_machine_without_scores_is_refused():
    with pytest.raises(tb.InputError, match="not just its verdicts"):
        tb.evaluate(tb.read_ratings(CASES / "llm-verdicts.csv"), low=0.2, high=0.8)


@pytest.mark.parametrize("rule", ["senior+M+senior:2", "junior+junior+senior:2"])
def test_a_rule_of_roles_is_predicted_however_mixed_the_other_raters_are(rule):
    team = {"model": "shared-difficulty", "p_h": 0.7, "p_m": 0.8, "kappa_hh": 0.25}
    team |= {"kappa_hm": 0.15, "roles": {"junior": {"p": 0.7}, "senior": {"p": 0.9}}}
    table = tb.draw_decisions(**team, rules="junior+junior+senior+senior:2", trials=50_000, seed=1)
    ds = tb.evaluate(tb.read_ratings(table), rule, repeats=1).sel(rule=rule)
    predicted = ds.predicted_accuracy.sel(model="shared-difficulty", fit="by_class")
    exact = tb.exact(**team, rules=rule).accuracy.item()
    assert predicted == pytest.approx(exact, abs=0.004)  # 2.5 s.e.


@pytest.mark.parametrize(
    ("rule", "team", "cuts"),
    [
        ("junior+M+hh:2", {"p_m": 0.8, "roles": {"junior": {"p": 0.7}, "boss": {"p": 0.9}}}, {}),
        ("HMM:2", {"p_m": 0.8, "kappa_mm": 0.5}, {}),
        ("HMM:2", {"p_m": 0.8, "kappa_mm": 0.5, "classes": 4, "same_error_hh": 0.6}, {}),
        ("triage/hct", {"auc_m": 0.85, "prevalence": 0.4}, {"low": 0.2, "high": 0.7}),
    ],
)
def test_the_model_predicts_its_own_roles_panels_and_triage(rule, team, cuts):
    """A user's role may have any name, even the "hh" of `kappa_hh`."""
    drawn = rule.replace("+hh:", "+boss:")
    model = {"model": "shared-difficulty", "p_h": 0.75, "kappa_hh": 0.25, "kappa_hm": 0.15}
    table = tb.draw_decisions(**model, **team, rules=drawn, humans=3, trials=20_000, seed=1)
    roles = {"junior1": "junior", "boss1": "hh"} if "roles" in team else None
    table = table.drop(columns="role", errors="ignore")
    ratings = tb.read_ratings(table, classes=team.get("classes"), roles=roles)
    ds = tb.evaluate(ratings, rule, threshold=0.5 if cuts else None, repeats=1, **cuts).isel(rule=0)
    fit = ds.sel(model="shared-difficulty", fit="by_class" if "truth" in ds.dims else "pooled")
    assert fit.predicted_accuracy == pytest.approx(ds.cv_accuracy.item(), abs=0.006)  # 2 s.e.
    assert fit.predicted_cost == pytest.approx(ds.cv_cost.item(), abs=0.01)
