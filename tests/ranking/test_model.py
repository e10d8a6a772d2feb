"""The default method. benchmarks/study_ranking.py is the long form of the studies here."""

import naive_ranking as naive
import numpy as np
import pandas as pd
import pools_ranking
import pytest
import rater_pools
from numpy.testing import assert_allclose, assert_array_equal

import tiebreak as tb
from tiebreak.ranking import case_mix, fitting, model
from tiebreak.ranking.votes import Votes

# crowd-kit 1.4.2's Dawid-Skene or similarity, whichever is better.
BEST_RIVAL = {
    "compas": 0.589,
    "headlines": 0.999,
    "mclass_derm": 0.411,
    "bluebirds": 0.967,
    "rte": 0.814,
    "jn_product": 0.759,
    "martinie_gk": 0.953,
}
BY_RATER = ["score", "score_low", "score_high", "rank", "similarity", "shared_cases"]


def ranked(table, **options):
    ds = tb.rank(tb.read_ratings(table.drop(columns="truth", errors="ignore")), **options)
    return ds[[*BY_RATER, "vote_weight"]].to_dataframe()


@pytest.mark.parametrize("classes", [2, 4])
def test_the_fit_matches_its_dense_twin(classes):
    table, _ = pools_ranking.draw(pools_ranking.confusion, 1, (classes, 12, 300, 5))
    answers = table.pivot(index="case", columns="rater", values="decision").fillna(-1).astype(int)
    votes = Votes.of(table["case"], table["rater"], table["decision"], answers.shape, classes)
    found = fitting.fit(votes, np.ones(12), tolerance=-1).belief
    assert_allclose(found, naive.clarity(answers.values, classes, fitting.MOST_ROUNDS), atol=0.01)


def test_the_ease_of_cases_is_that_of_a_ridge_regression():
    table, _ = pools_ranking.draw(pools_ranking.lure, 1, (3, 12, 200, 4))
    votes = Votes.of(table["case"], table["rater"], table["decision"], (200, 12), 3)
    truth = table.groupby("case")["truth"].first().to_numpy(copy=True)
    hits = table.eval("hit = 1 * (decision == truth)").pivot_table("hit", "case", "rater")
    cases, _, ease, variance = case_mix._case_effects(votes, truth, np.ones(200))
    apart = (ease - naive.case_effects(hits, case_mix.RIDGE)) / cases
    assert np.ptp(apart) < 0.003 < np.ptp(ease / cases) / 50  # ease counts only between raters
    assert variance == pytest.approx(hits.mean(axis=1).var(ddof=0), abs=1e-6)


@pytest.mark.parametrize(("classes", "each", "weight"), [(2, 5, 1), (4, 5, 0.7), (3, 30, 1)])
def test_a_large_panel_is_close_to_its_dirichlet(classes, each, weight):
    table, _ = pools_ranking.draw(pools_ranking.topics, 1, (classes, 30, 60, each))
    votes = Votes.of(table["case"], table["rater"], table["decision"], (60, 30), classes)
    fit, rng = fitting.fit(votes, np.full(30, weight)), np.random.default_rng(0)
    usual = (fit.confusions + 0.5) / (fit.confusions + 0.5).sum(1, keepdims=True)
    counts = weight * pd.crosstab(table["case"], table["decision"]).to_numpy()
    for case in range(60):
        drawn = naive.large_panel(counts[case], fit.belief[case], model.IMAGINED_VOTES * usual, rng)
        if drawn.argmax() == fit.consensus[case]:  # otherwise the two are levelled
            assert_allclose(fit.large_panel[case], drawn, atol=0.07)


def test_the_public_sets(public_data):
    found = {}
    for name, rival in BEST_RIVAL.items():
        ratings = tb.read_ratings(*(public_data / name / f for f in ("ratings.csv", "cases.csv")))
        spearman = tb.rank(ratings, repeats=0)["spearman"].sel(target="balanced_accuracy")
        found[name] = spearman.sel(measure=["score", "similarity"]).values
        assert found[name][0] > rival - 0.1
    default, similarity = np.mean(list(found.values()), 0)
    assert default >= 0.77
    assert similarity == pytest.approx(0.526, abs=0.001)


@pytest.mark.parametrize("family", [rater_pools.difficulty, rater_pools.ease, rater_pools.spammers])
def test_beats_similarity_and_covers_the_true_skill(family):
    leads, covered = [], []
    for seed in range(10):
        table, skill = rater_pools.draw(family, seed)
        found = ranked(table)
        rho = found[["score", "similarity"]].corrwith(skill, method="spearman")
        leads.append(rho["score"] - rho["similarity"])
        covered.append(skill[found.index].between(found["score_low"], found["score_high"]).mean())
    assert np.mean(leads) > 3 * pd.Series(leads).sem()
    assert 0.9 < np.mean(covered) < 0.995


@pytest.mark.parametrize("method", ["clarity", "similarity"])
@pytest.mark.parametrize("each", [4, 30])
def test_row_order_and_names_change_nothing(method, each):
    table, _ = rater_pools.draw(rater_pools.bloc, 0, 60, 900, each)
    table = table.assign(patient=table["case"] // 3)
    rng = np.random.default_rng(0)
    raters, cases = rng.permutation(60), rng.permutation(900)
    other = table.assign(rater=raters[table["rater"]], case=cases[table["case"]])
    before, after = (
        ranked(table, method=method),
        ranked(other.sample(frac=1, random_state=0), method=method),
    )
    assert_array_equal(before, after.loc[raters[before.index.astype(int)].astype(str)])


def test_equal_evidence_gives_equal_ranks(crowd, read):
    table, _ = crowd(filled=0.6)
    ds = tb.rank(read(table.assign(a_twin=table["r5"])))
    assert ds["rank"].sel(rater="a_twin") == ds["rank"].sel(rater="r5")
    assert ds["rank"].max() == 13


def test_swapping_the_labels_swaps_the_rates(crowd, read):
    table, _ = crowd()
    ds, swapped = tb.rank(read(table)), tb.rank(read(1 - table))
    assert_allclose(ds["positive_agreement"], swapped["negative_agreement"], atol=1e-3)


@pytest.mark.parametrize("method", ["clarity", "similarity"])
def test_truth_and_cases_answered_alone_change_no_score(crowd, read, method):
    table, truth = crowd(filled=0.5)
    alone = pd.DataFrame({"r0": 1.0}, [f"alone{i}" for i in range(2000)])
    ds = tb.rank(read(table), method)
    for ratings in read(pd.concat([table, alone])), read(table, truth=1 - truth):
        other = tb.rank(ratings, method, repeats=0, use_truth=False)
        for name in BY_RATER:
            assert_array_equal(ds[name], other[name])


def test_three_right_answers_do_not_beat_a_long_good_record(crowd, read):
    table, truth = crowd(cases=400)
    ds = tb.rank(read(table.assign(lucky=truth[:3])))
    lucky, best = ds.sel(rater="lucky"), ds.sel(rater="r11")
    assert lucky["score"] < best["score"]
    assert lucky["score_low"] < 0.6 < 0.8 < best["score_low"]
    assert (lucky["standing"], best["standing"]) == ("unclear", "above")


def test_one_answer_to_everything_is_no_skill(crowd, read):
    table, _ = crowd(cases=400)
    ds = tb.rank(read(table.assign(always=0.0))).sel(rater="always")
    assert ds["score"] == pytest.approx(0.5, abs=0.02)


def test_a_rare_class_is_not_explained_away(read):
    rng = np.random.default_rng(0)
    truth = rng.random(5000) < 0.01
    table = pd.DataFrame(truth[:, None] ^ (rng.random((5000, 5)) < 0.03), dtype=int)
    ds = tb.rank(read(table.add_prefix("r"), truth=truth), repeats=0)
    assert ds["consensus_accuracy"].min() > 0.97
    assert ds["prevalence"] == pytest.approx(truth.mean(), rel=0.15)


def test_a_bloc_of_copiers_shares_one_vote(crowd, read):
    table, truth = crowd(12, 400, accuracy=(0.65, 0.8))
    source = np.random.default_rng(1).integers(2, size=400) * 1.0
    copiers = [f"copier{i}" for i in range(7)]
    ratings = read(table.assign(**dict.fromkeys(copiers, source)), truth=truth)
    ds = tb.rank(ratings, repeats=0, use_truth=False)
    bloc, others = ds.sel(rater=copiers), ds.drop_sel(rater=copiers)
    assert bloc["similarity"].min() > others["similarity"].max()
    assert bloc["score"].max() < others["score"].min()
    assert_allclose(bloc["vote_weight"], 1 / 7)
    assert_allclose(others["vote_weight"], 1)
    assert ds["consensus_accuracy"].min() > 0.9


@pytest.mark.parametrize("raters", [3, 5, 20])
def test_independent_experts_are_not_a_bloc(crowd, read, raters):
    table, _ = crowd(raters, 3000, accuracy=(0.6, 1))
    assert_allclose(tb.rank(read(table))["vote_weight"], 1)


@pytest.mark.parametrize("method", ["clarity", "similarity"])
def test_copies_of_a_case_are_no_more_evidence_within_a_cluster(crowd, read, method):
    table, _ = crowd(cases=300)
    copies = pd.concat([table.add_suffix(f"-{i}", axis=0) for i in range(4)])
    ratings = read(copies, patient_id=np.tile(table.index, 4))

    def width(ds):
        return float((ds["score_high"] - ds["score_low"]).mean())

    once, clustered = width(tb.rank(read(table), method)), tb.rank(ratings, method)
    assert width(clustered) == pytest.approx(once, rel=0.1)
    assert width(tb.rank(ratings, method, cluster="none")) < 0.75 * once
    assert "patient_id" in clustered.attrs["notes"]


def test_a_machine_is_placed_on_request(crowd, read):
    table, truth = crowd(accuracy=(0.6, 0.8))
    ratings = read(table, machine=(truth * 0.4 + 0.1)[:-10])
    assert "machine" not in tb.rank(ratings)["rater"]
    placed = tb.rank(ratings, threshold=0.1).sel(rater="machine")
    assert (placed["rank"], placed["shared_cases"]) == (1, 140)
    assert tb.rank(ratings, threshold=0.5)["rank"].sel(rater="machine") == 13
