"""The paper's checks against the truth."""

from itertools import combinations

import naive_ranking as naive
import numpy as np
import pools_ranking
import pytest
import rater_pools
import xarray as xr
from numpy.testing import assert_allclose
from scipy.stats import spearmanr

import tiebreak as tb
from tiebreak.ranking.pool import Pool
from tiebreak.ranking.statistics import robust_line, spearman_test
from tiebreak.ranking.validation import training
from tiebreak.ranking.validation.selection import Experiment
from tiebreak.ranking.votes import Votes
from tiebreak.tables.clusters import Clusters


def test_performance_and_correlations(crowd, read):
    table, truth = crowd(15, filled=0.7, accuracy=(0.4, 0.85))
    truth.iloc[:20] = np.nan
    ds = tb.rank(read(table, truth=truth), repeats=0, use_truth=False)
    ds = ds.sel(rater=table.columns, case=table.index)
    expected = table.apply(naive.performance, truth=truth)
    assert_allclose(ds[["accuracy", "balanced_accuracy"]].to_dataarray(), expected)
    assert_allclose(ds["majority_accuracy"], naive.performance(naive.majority(table), truth))
    for measure in ds["measure"].values:
        found = ds.sel(measure=measure, target="balanced_accuracy")
        reference = spearmanr(ds[measure].round(10), expected.loc[1].round(10))
        assert_allclose([found["spearman"], found["spearman_p"]], reference)

    right = 1 - table.sub(truth, axis=0).abs()
    assert_allclose(ds["wicked_accuracy"], right[right.mean(axis=1) < 0.5].mean())
    assert_allclose(ds["kind_accuracy"], right[right.mean(axis=1) > 0.5].mean())
    means = [(right.where(right == side) * 0 + ds["score"].values).mean(axis=1) for side in (1, 0)]
    assert_allclose(ds["right_lead"].sel(measure="score"), means[0] - means[1], atol=1e-8)


def test_three_raters_in_perfect_order_prove_little():
    assert spearman_test(np.arange(3.0), np.arange(3.0)) == pytest.approx((1, 1 / 3))


def test_the_robust_line_ignores_an_outlier():
    x = np.linspace(0, 1, 30)
    y = 0.2 + 0.5 * x + np.random.default_rng(0).normal(0, 0.005, 30) + 5 * (x == 1)
    assert robust_line(x, y) == pytest.approx((0.5, 0.2), abs=0.01)


def test_random_groups_are_all_the_groups_of_a_small_pool(crowd, read):
    table, truth = crowd(6, filled=0.9)
    ds = tb.rank(read(table, truth=truth), repeats=0)
    expected = []
    for members in combinations(table, 3):
        group = table[list(members)].dropna()
        by_majority = naive.performance(naive.majority(group), truth)
        by_member = naive.performance(group.mean(axis=1), truth)
        expected.append([naive.group_similarity(group), *by_majority, *by_member])
    threes = (
        ds[["sampled_similarity", "sampled_accuracy"]].sel(sampled_size=3).dropna("sampled_group")
    )
    found = np.c_[threes["sampled_similarity"], threes["sampled_accuracy"].values.reshape(-1, 4)]
    assert_allclose(np.sort(found, 0), np.sort(expected, 0))
    assert not ds["sampled_similarity"].sel(sampled_size=9).count()


@pytest.mark.parametrize("method", ["similarity", "clarity"])
def test_selection_matches_the_papers_procedure(crowd, read, method):
    """Beside the default, similarity takes the path that serves tables with gaps."""
    table, truth = crowd(16, 200)
    repeats = 1000 if method == "similarity" else 150
    ds = tb.rank(read(table, truth=truth), method, repeats=repeats)
    assert list(ds["training"].values) == list(range(0, 61, 5))
    for size in 0, 10, 60:
        rows = naive.selection(table.values, truth.values, size, 500, np.random.default_rng(1))
        at = ds.sel(selector="similarity", training=size, metric="accuracy")
        found = [
            *at["selected_accuracy"].sel(selection=["top 25%", "bottom 25%"]),
            at["selected_trio_accuracy"].sel(selection="top 25%"),
            *at["one_of_three_accuracy"],
        ]
        probing = np.array([0, 0, 0.3**2 / 22, 0, 0])  # a repeat tries trios on about 22 cases
        error = np.sqrt(rows.var(0) / 500 + (rows.var(0) + probing) / repeats)
        assert (np.abs(found - rows.mean(0)) < 4 * error).all()
    own = ds["selected_accuracy"].sel(selector=method, training=60, metric="balanced_accuracy")
    assert (np.diff(own) < 0).all()


def test_selection_is_tested_on_other_cases(crowd, read):
    """All have 63 of 90 right, so whoever did well in training has fewer right answers left."""
    table, truth = crowd(40, 90, accuracy=(0.7, 0.7))
    rng = np.random.default_rng(0)
    equals = table.apply(lambda _: truth.where(rng.permutation(90) < 63, 1 - truth))
    ds = tb.rank(read(equals, truth=truth), "similarity")
    found = ds["selected_accuracy"].sel(selector="similarity", training=60, metric="accuracy")
    assert found.sel(selection="top 25%") < 0.68 < 0.72 < found.sel(selection="bottom 25%")


def test_a_cluster_is_never_split_between_training_and_test(crowd, read):
    table, truth = crowd(5, 300)
    code = np.random.default_rng(0).integers(40, size=300)
    votes, truth = Pool.of(read(table), None, {}).votes, truth.astype(int)
    experiment = Experiment.of(votes, truth.values, ["similarity"], Clusters("patient", code))
    splits = experiment.split(50, np.random.default_rng(0))
    held = np.split(splits.held.item, splits.held.start[1:-1])
    for trained, aside, probes in zip(splits.training, held, splits.probes, strict=True):
        assert len(set(trained)) == 60
        assert set(aside) == set(np.flatnonzero(np.isin(code, code[trained])))
        assert not set(probes) & set(aside)


@pytest.mark.parametrize("shape", [(2, 12, 200, 12), (2, 150, 200, 4), (4, 12, 200, 9)])
def test_training_sets_side_by_side_score_as_each_would_alone(monkeypatch, shape):
    monkeypatch.setattr(training, "_TOLERANCE", -1)  # so that all fits take as many rounds
    table, _ = pools_ranking.draw(pools_ranking.lure, 0, shape)
    table.loc[table["rater"] == 1, "decision"] = table["case"] % 2
    table.loc[table["rater"] == 2, "decision"] = table["case"] % 2
    ratings = tb.read_ratings(table, classes=[str(label) for label in range(shape[0])])
    votes, methods = Pool.of(ratings, None, {}).votes, ["clarity", "similarity"]
    cases, sizes = np.random.default_rng(0).permutation(200)[:180].reshape(3, 60), np.r_[0, 10, 60]
    together = training.Training(votes, cases, sizes)
    pools, _ = together.raters()
    found = together.scores(methods, pools)
    for repeat, (own, pool) in enumerate(zip(cases, pools, strict=True)):
        alone = training.Training(votes, own[None], sizes).scores(methods, pool[None])
        assert_allclose(found[:, repeat], alone[:, 0], atol=1e-6)
        wide = table[table["case"].isin(ratings.cases.index[own[:10]].astype(int))]
        wide = wide.pivot(index="case", columns="rater", values="decision").rename(columns=str)
        expected = naive.similarity(wide).reindex(ratings.raters[pool]).fillna(-np.inf)
        assert_allclose(found[1, repeat, 1], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("shape", "repeats"), [((2, 99, 90, 99), (1000, 1000)), ((30, 99, 90, 20), (50, 200))]
)
def test_repeats_fall_only_where_fits_are_large(shape, repeats):
    table, _ = pools_ranking.draw(pools_ranking.lure, 0, shape)
    votes = Votes.of(table["case"], table["rater"], table["decision"], (90, 99), shape[0])
    truth = table.groupby("case")["truth"].first().to_numpy()
    found = Experiment.of(votes, truth, ["clarity", "similarity"], None).affordable_repeats()
    assert repeats[0] <= found <= repeats[1]


def test_a_sparse_table_validates_alike_in_any_row_order():
    table, _ = rater_pools.draw(rater_pools.ease, 0, 30, 300, 6)
    first, second, reseeded = (
        tb.rank(tb.read_ratings(rows), seed=seed, repeats=20)
        for rows, seed in ((table, 1), (table[::-1], 1), (table, 2))
    )
    xr.testing.assert_identical(first, second)
    assert not first["selected_accuracy"].equals(reseeded["selected_accuracy"])


def test_the_raters_own_majority_is_no_truth_to_validate_on(crowd, read):
    table, _ = crowd(5, 600, accuracy=(0.6, 0.8))
    ds = tb.rank(read(table, truth=naive.majority(table)))
    assert "spearman" not in ds and ds["score"].count() == 5
    assert "same raters' majority" in ds.attrs["notes"]
