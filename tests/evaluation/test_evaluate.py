"""`evaluate` on ordinary studies, against stored values and a brute-force twin."""

from functools import cache
from pathlib import Path

import naive_evaluation as naive
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from simulated_tables import Study, World

import tiebreak as tb
from tiebreak.evaluation import kappas
from tiebreak.tables.study import ranks
from tiebreak.tables.study.searching.folds import draw_folds

TABLE_VALUES = pd.read_csv(Path(__file__).parents[1] / "data" / "table_values.csv")
RULES = ["HMH:2", "HHH:2", "H:1", "M:1", "HH:2", "HH:1", "HHM:2", "MHHH:3", "HMHH:2"]


@cache
def public(folder):
    return tb.evaluate(tb.read_ratings(folder / "ratings.csv", folder / "cases.csv"))


def ragged(seed, size=24):
    """Three to five raters a case out of six, and tied scores."""
    study, rng = World().draw(size, 6, seed), np.random.default_rng(seed)
    asked = rng.permuted(np.arange(6) < rng.integers(3, 6, size)[:, None], axis=1)
    return study.where(asked)._replace(machine=study.machine.round(1))


@pytest.mark.parametrize("name", TABLE_VALUES["data"].unique())
def test_stored_values_are_matched(public_data, name):
    ds = public(public_data / name)
    for row in TABLE_VALUES[TABLE_VALUES["data"] == name].itertuples():
        found = ds.sel(rule=row.rule)
        if "threshold" in ds.dims:
            found = found.sel(threshold=np.nan_to_num(row.threshold), method="ffill")
        for measure in ("accuracy", "tpr", "fpr", "cost"):
            assert found[measure].item() == pytest.approx(getattr(row, measure), abs=1e-9)


def test_compas_gives_the_papers_figures(public_data):
    ds = public(public_data / "compas")
    paper = ds.sel(estimate="in_sample")
    assert ds.repeats == 1000
    assert [paper.gain, paper.gain_low, paper.gain_high] == pytest.approx(
        [0.0233, 0.0141, 0.0322], abs=3e-4
    )
    assert paper.probability_beyond_rope == pytest.approx(0.997, abs=0.001)
    assert 1 - ds.tuned_cost.sel(rule="hct") / ds.tuned_cost.sel(rule="majority") == pytest.approx(
        0.44, abs=0.005
    )
    difference = (ds.kappa_hm - ds.kappa_hh).sel(basis="decision").median()
    assert difference == pytest.approx(0.034, abs=5e-4)
    assert ds.gain.sel(estimate="cross_validated") == pytest.approx(0.017, abs=0.001)


@pytest.mark.parametrize("name", ["compas", "headlines", "mclass_derm", "bluebirds"])
def test_shared_difficulty_predicts_the_majority_of_15(public_data, name):
    crowd = public(public_data / name).sel(rule="majority15", model="shared-difficulty")
    miss = crowd.predicted_accuracy.sel(fit=["pooled", "by_class"]) - crowd.cv_accuracy
    assert (abs(miss) < 0.015).all()


def test_every_public_set_is_read_as_a_study_with_all_its_cases(public_data):
    folders = [path for path in public_data.iterdir() if path.is_dir()]
    assert len(folders) == 8
    for ds in map(public, folders):
        assert ds.left_out.sum() == 0
        assert ds.baseline == "majority"
        assert "log" not in ds.notes.item()


@pytest.mark.parametrize("seed", range(3))
def test_curves_match_every_ordered_draw(seed):
    study = ragged(seed)
    ds = tb.evaluate(study.read(), RULES, repeats=1)
    assert list(ds.rule) == RULES
    for rule in RULES:
        thresholds, positive, cost = naive.by_threshold(rule, study)
        np.testing.assert_array_equal(ds.threshold, thresholds)
        for name, expected in naive.rates(positive, cost, study.truth).items():
            np.testing.assert_allclose(ds[name].sel(rule=rule), expected, atol=1e-12)


@pytest.mark.parametrize("objective", ["accuracy", "balanced_accuracy", "cost", "auc"])
@pytest.mark.parametrize("seed", range(2))
def test_the_best_threshold_follows_the_objective(objective, seed):
    study = ragged(seed, size=60)
    thresholds, positive, cost = naive.by_threshold("HMH:2", study)
    rates = naive.rates(positive, cost, study.truth)
    merits = rates | {
        "cost": -rates["cost"],
        "auc": stats.norm.ppf(rates["tpr"]) - stats.norm.ppf(rates["fpr"]),
    }
    ds = tb.evaluate(study.read(), objective=objective, repeats=1)
    assert ds.best_threshold == thresholds[naive.best(merits[objective], rates["cost"])]


def test_cross_validation_matches_a_loop_over_folds(monkeypatch):
    study = ragged(3, size=30)._replace(machine=np.sort(np.random.default_rng(0).random(30)))
    folds = np.random.default_rng(1).permuted(np.tile(np.arange(30) % 5, (3, 1)), axis=1)
    monkeypatch.setattr("tiebreak.tables.study.study.draw_folds", lambda *_: folds)
    _, positive, cost = naive.by_threshold("HMH:2", study)
    held_out = np.empty((2, *folds.shape))
    for repeat, fold in np.ndindex(3, 5):
        train = folds[repeat] != fold
        rates = naive.rates(positive[:, train], cost[:, train], study.truth[train])
        chosen = naive.best(rates["accuracy"], rates["cost"])
        held_out[:, repeat, ~train] = positive[chosen, ~train], cost[chosen, ~train]
    ds = tb.evaluate(study.read(), objective="accuracy").sel(rule="hct")
    for name, expected in naive.rates(*held_out, study.truth).items():
        assert ds[f"cv_{name}"] == pytest.approx(expected.mean())


def test_folds_are_stratified_and_keep_clusters_whole():
    truth = np.arange(100) < 20
    for folds in draw_folds(truth, None, None, 5, 0):
        assert np.bincount(folds[truth]).tolist() == [4] * 5
        assert np.bincount(folds).tolist() == [20] * 5
    folds = draw_folds(truth, np.arange(100) % 50, None, 5, 0)
    np.testing.assert_array_equal(folds[:, :50], folds[:, 50:])


def test_the_grid_for_many_scores_changes_next_to_nothing(monkeypatch):
    ratings = World().draw(20_000, 3, 0).read()
    gridded = tb.evaluate(ratings, ["hct"], repeats=5)
    monkeypatch.setattr(ranks, "_GRID", 10**9)
    exact = tb.evaluate(ratings, ["hct"], repeats=5)
    xr.testing.assert_identical(gridded.accuracy, exact.accuracy)
    assert abs(gridded.gain - exact.gain).max() < 2e-4


def test_the_bayesian_comparison_is_students_t():
    study = ragged(4, size=50)
    ds = tb.evaluate(study.read(), repeats=1).sel(estimate="in_sample")
    tree, _ = naive.per_case("HMH:2", study.answers, study.machine > ds.best_threshold.item())
    gains = (tree - naive.per_case("HHH:2", study.answers, False)[0]) * (2 * study.truth - 1)
    posterior = stats.t(49, gains.mean(), stats.sem(gains))
    assert [ds.gain_low, ds.gain, ds.gain_high] == pytest.approx(posterior.ppf([0.025, 0.5, 0.975]))
    assert [ds.probability_of_gain, ds.probability_beyond_rope] == pytest.approx(
        posterior.sf([0, 0.01])
    )


@pytest.mark.parametrize("world", [World(), World(machine=0)], ids=["useful", "useless"])
def test_the_interval_covers_the_gain_and_is_not_wide(world):
    errors, reaches = [], []
    for seed in range(60):
        ds = tb.evaluate(world.draw(80, 5, seed).read(), ["hct"], repeats=5)
        found = ds.sel(estimate="cross_validated")
        errors.append(found.gain.item() - world.gain(ds.tuned_threshold.item()))
        reaches.append((found.gain_high - found.gain).item())
    assert np.mean(np.abs(errors) <= reaches) >= 0.9
    assert np.mean(reaches) < 1.96 * np.std(errors) * 1.4  # that estimate is itself ±9%


def test_more_repeats_do_not_narrow_the_interval():
    ratings = World().draw(200, 3, 0).read()
    few, many = (tb.evaluate(ratings, repeats=n) for n in (10, 500))
    widths = [(ds.gain_high - ds.gain_low).values[1] for ds in (few, many)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_row_order_layout_and_names_change_nothing():
    ratings, table = ragged(5, size=80).frames(patient=np.arange(80) // 3)
    expected = tb.evaluate(tb.read_ratings(ratings, table), repeats=20)
    renamed = ratings.assign(rater=9 - ratings["rater"], case=ratings["case"] * 7 % 80)
    wide = ratings.pivot(index="case", columns="rater", values="decision").reset_index()
    for answers, about in [
        (renamed.sample(frac=1, random_state=1), table.assign(case=table["case"] * 7 % 80)),
        (wide, table[::-1]),
    ]:
        found = tb.evaluate(tb.read_ratings(answers, about), repeats=20)
        xr.testing.assert_allclose(
            found.drop_dims("rater"), expected.drop_dims("rater"), atol=1e-12
        )
        np.testing.assert_allclose(np.sort(found.kappa_hh, 0), np.sort(expected.kappa_hh, 0))


@pytest.mark.parametrize("dense", [True, False])
def test_kappas_match_a_loop_over_pairs(monkeypatch, dense):
    monkeypatch.setattr(kappas, "_DENSE_RATERS", 100 * dense)
    study = World().draw(40, 9, 0)
    study = study.where((np.random.default_rng(0).random((40, 9)) < 0.25) | (np.arange(9) < 2))
    study.answers[:, 8] = [1] + [-1] * 39  # agrees on the only shared case, so κ is undefined
    study.answers[0, :8] = np.where(study.answers[0, :8] < 0, -1, 1)
    ds = tb.evaluate(study.read(), repeats=1)
    machine = study.machine > ds.best_threshold.item()
    agents = np.vstack([np.where(study.answers < 0, np.nan, study.answers).T, machine])
    for basis, said in {"decision": agents, "correctness": 1 - abs(agents - study.truth)}.items():
        humans = [naive.mean_kappa(said[i], np.delete(said[:9], i, 0)) for i in range(9)]
        with_machine = [naive.mean_kappa(own, said[9:]) for own in said[:9]]
        np.testing.assert_allclose(ds.kappa_hh.sel(basis=basis), humans, atol=1e-12)
        np.testing.assert_allclose(ds.kappa_hm.sel(basis=basis), with_machine, atol=1e-12)
        assert np.isnan(humans[8])


def test_the_fit_holds_when_no_two_raters_share_a_second_case():
    study = World().draw(4000, 2, 0)
    ratings, table = study.frames()
    ds = tb.evaluate(
        tb.read_ratings(ratings.assign(rater=ratings.index // 4 * 2 + ratings["rater"]), table),
        repeats=1,
    )
    right = study.answers == study.truth[:, None]
    assert ds.fitted_kappa_hh.sel(fit="pooled", truth=0) == pytest.approx(
        naive.kappa(*right.T), abs=1e-3
    )
    for label in (0, 1):
        within = naive.kappa(*right[study.truth == label].T)
        assert ds.fitted_kappa_hh.sel(fit="by_class", truth=label) == pytest.approx(
            within, abs=1e-3
        )


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
def test_the_printed_threshold_gives_the_same_decisions(scale):
    study = World().draw(300, 3, 1)
    study = study._replace(machine=study.machine * scale)
    ds = tb.evaluate(study.read(), repeats=1).sel(rule="hct")
    typed = float(repr(ds.tuned_threshold.item()))
    np.testing.assert_array_equal(study.machine > typed, study.machine > ds.best_threshold.item())
    again = tb.evaluate(study.read(), threshold=typed).sel(rule="hct")
    assert again.cv_accuracy == again.tuned_accuracy == pytest.approx(ds.tuned_accuracy)


def test_two_raters_and_no_machine_are_normal():
    study = World().draw(200, 2, 0)
    ds = tb.evaluate(study.read(), repeats=5)
    assert list(ds.rule) == ["hct", "human", "machine", "hierarchy", "polyarchy"]
    assert ds.baseline == ds.cv_accuracy.sel(rule=["hierarchy", "polyarchy"]).idxmax()
    humans = tb.evaluate(study._replace(machine=None).read())
    assert list(humans.rule) == ["human", "hierarchy", "polyarchy"]
    assert humans.accuracy.dims == ("rule",)


def test_the_gain_and_threshold_are_the_trees_whichever_rules_are_listed():
    ratings = World().draw(100, 3, 0).read()
    expected = tb.evaluate(ratings, repeats=5)
    for rules in (["human"], ["machine", "HMHH:2"]):
        ds = tb.evaluate(ratings, rules, repeats=5)
        assert list(ds.rule) == rules
        names = ["gain", "best_threshold", "kappa_hm"]
        xr.testing.assert_identical(ds[names], expected[names])


def test_default_rules_cost_only_a_few_unselective_cases():
    study = World().draw(400, 5, 0)
    study.answers[:12, 2:], study.answers[12:200, 3:], study.machine[390:] = -1, -1, np.nan
    study = study._replace(truth=np.where(np.arange(400) // 20 == 15, np.nan, study.truth))
    ds = tb.evaluate(study.read(), repeats=1)
    assert "majority" in ds.rule
    assert "majority5" not in ds.rule
    assert ds.left_out.to_series().to_dict() == {
        "no truth": 20,
        "no rating": 0,
        "no machine score": 10,
        "too few ratings": 12,
    }
    assert ds.n_cases == 358
    assert tb.evaluate(study.read(), ["majority5"]).n_cases == 180


def test_groups_equal_separate_runs(tmp_path):
    study, site = World().draw(150, 5, 0), np.array(["a", "b", "c"]).repeat(50)
    study.answers[site == "b", 2:], study.machine[site == "c"] = -1, np.nan
    ratings = study.read(site=site)
    ds = tb.evaluate(ratings, by="site", repeats=5)
    for name in "abc":
        alone = tb.evaluate(ratings.subset(ratings.cases["site"] == name), repeats=5)
        group = ds.sel(group=name, rule=alone.rule, drop=True)
        xr.testing.assert_allclose(group.cv_accuracy, alone.cv_accuracy)
        if name != "c":
            xr.testing.assert_allclose(
                group.accuracy.sel(threshold=alone.threshold), alone.accuracy
            )
    assert ds.cv_accuracy.sel(group="b", rule="majority").isnull()
    tb.save(ds, tmp_path / "groups.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "groups.nc").gain, ds.gain)


def test_a_group_that_cannot_be_evaluated_is_named():
    good = World().draw(50, 3, 0)
    ds = tb.evaluate({"good": good.read(), "bad": good._replace(truth=np.ones(50, int)).read()})
    assert list(ds.group) == ["good"]
    assert ds.attrs["skipped"].startswith("bad: every usable case is positive")


def test_a_table_of_two_cases_gives_wide_intervals():
    ds = tb.evaluate(
        Study(np.array([[1, 0, 1], [0, 0, 1]]), np.array([1, 0]), np.array([0.9, 0.1])).read()
    )
    assert (ds.gain_high - ds.gain_low).sel(estimate="cross_validated") > 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "acuracy"}, "Did you mean 'accuracy'"),
        ({"rules": ["majority5"]}, "needs 5 raters"),
        ({"repeats": 0}, "repeats = 0"),
        ({"seed": -1}, "seed = -1"),
        ({"prevalence": 5}, "0.02 for 2%"),
        ({"threshold": np.nan}, "threshold = nan"),
        ({"cluster": "ward"}, "no column 'ward'"),
        ({"by": "ward"}, "no column 'ward'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(tb.InputError, match=message):
        tb.evaluate(World().draw(30, 3, 0).read(), **options)
