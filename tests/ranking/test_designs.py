"""Tables from working teams, whose right answers are known."""

import numpy as np
import pandas as pd
import pools_ranking
import pytest
import rater_pools
import studies
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtr

import tiebreak as tb
from tiebreak.output.findings import findings_of
from tiebreak.ranking import blind_scores
from tiebreak.ranking.report import report


def ranked(study, truth=True, **options):
    answers, cases = study.tables()
    ratings = tb.read_ratings(answers, cases[["case", "truth"]] if truth else None)
    return tb.rank(ratings, repeats=0, **options)


def codes(ds):
    return [each.code for each in findings_of(ds)]


def covers(ds, true):
    return ((ds["score_low"] <= true) & (true <= ds["score_high"])).values


def accuracy_of(noise):
    return ndtr(1 / np.hypot(0.6, noise))


def test_agreement_is_called_agreement_until_there_is_truth():
    study = studies.study(np.random.default_rng(0), 300)
    blind, audited, unused = ranked(study, False), ranked(study), ranked(study, use_truth=False)
    assert (blind.score_measures, audited.score_measures) == ("agreement", "accuracy")
    assert {"sensitivity", "specificity", "confidence"} <= set(audited) - set(blind) - set(unused)
    assert {"positive_agreement", "negative_agreement"} <= set(blind) - set(audited)
    for other in audited["blind_score"], unused["score"]:
        assert_array_equal(other, blind["score"])
    assert_array_equal(audited["spearman"], unused["spearman"])
    assert_allclose(audited["score"], audited["balanced_accuracy"], atol=0.002)
    assert_array_equal(audited["consensus"], audited["truth"])
    assert "accuracy" not in report(blind).summary.replace("not accuracy", "")


@pytest.mark.parametrize(("checked", "measures"), [(19, "agreement"), (20, "accuracy")])
def test_a_tiny_audit_calibrates_nothing(checked, measures):
    study = studies.study(np.random.default_rng(0), 200)
    ds = ranked(study._replace(truth=np.where(np.arange(200) < checked, study.truth, np.nan)))
    assert ds.score_measures == measures
    assert ("audit_too_small" in codes(ds)) == (measures == "agreement")


def test_an_audit_finds_the_experts_among_juniors_who_share_a_misreading():
    whole = studies.shared_misreading(np.random.default_rng(0), 1500, audited=1)
    checked = np.random.default_rng(1).random(1500) < 0.3
    ds = ranked(whole._replace(truth=np.where(checked, whole.truth, np.nan)))
    assert ds["blind_score"][8:].max() < ds["blind_score"][:8].min()
    assert list(ds["standing"].values[8:]) == ["above", "above"]
    assert_allclose(ds["score"], [0.7275] * 8 + [0.92] * 2, atol=0.04)
    assert report(ds).summary.startswith("The audit contradicts the blind ranking: r08, r09")
    right = (ds["consensus"].values == whole.truth[ds["case"].astype(int)])[ds["truth"].isnull()]
    assert right.mean() > 0.88  # the majority is right in 75%
    assert float(ds["label_accuracy"]) == pytest.approx(right.mean(), abs=0.04)


@pytest.mark.parametrize("audit", [studies.audit_disputes, None])
def test_an_audit_is_unbiased_however_it_was_drawn(audit):
    noise, errors, gaps, covered = np.linspace(0.5, 1.1, 3), [], [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        whole = studies.study(rng, 1500, noise)
        fifth = whole._replace(truth=np.where(rng.random(1500) < 0.2, whole.truth, np.nan))
        ds = ranked(audit(rng, whole) if audit else fifth)
        other = ds.isel(case=ds["truth"].isnull().values)
        right = other["consensus"] == whole.truth[other["case"].astype(int)]
        gaps.append(float(other["confidence"].mean() - right.mean()))
        errors.append(float((ds["score"] - accuracy_of(noise)).mean()))
        covered.append(covers(ds, accuracy_of(noise)))
    for found in errors, gaps:
        assert abs(np.mean(found)) < 3 * pd.Series(found).sem() < 0.03
    assert np.mean(covered) > 0.85


def test_agreed_answers_taken_as_truth_calibrate_nothing():
    ds = ranked(studies.adjudicate(studies.study(np.random.default_rng(0), 2000)))
    assert ds.score_measures == "agreement" and "agreement_as_truth" in codes(ds)


@pytest.mark.parametrize("truth", [False, True])
def test_a_hard_queue_is_not_a_poor_team(truth):
    draws = [ranked(studies.hard_queue(np.random.default_rng(s), 2000), truth) for s in range(10)]
    assert np.mean([ds["standing"][9:] == "below" for ds in draws]) <= 0.1
    gaps = [ds["score"][:9].mean() - ds["score"][9:].mean() for ds in draws]
    assert abs(np.mean(gaps)) < 0.025  # their own cases put them 0.13 apart
    assert all("unequal_cases" in codes(ds) for ds in draws)


def test_a_poor_rater_on_the_hard_queue_is_still_found():
    rng = np.random.default_rng(0)
    study = studies.hard_queue(rng, 4000)
    study.answers[:, -1] += (1 - 2 * study.answers[:, -1]) * (rng.random(4000) < 0.3)
    assert list(ranked(study, False)["standing"].values[9:]) == ["unclear", "unclear", "below"]


def test_an_arbiter_is_scored_only_with_the_truth():
    rng, noise = np.random.default_rng(0), np.array([0.8] * 5 + [0.3])
    study = studies.arbitrate(rng, studies.study(rng, 3000, noise))
    blind, audited = ranked(study, False), ranked(study)
    assert blind["standing"][-1] == "only settles disputes" and blind["score"].count() == 5
    assert "only settles disputes" in blind.attrs["notes"]
    assert audited["rank"][-1] == 1 and covers(audited, accuracy_of(noise)).all()
    assert ranked(study, False, design="study")["score"].count() == 6


@pytest.mark.parametrize(("called", "scored"), [(2, False), (3, True)])
def test_a_whole_panel_that_is_called_in_is_compared_within_itself(called, scored):
    answers, _ = studies.study(np.random.default_rng(0), 1500, [0.8] * (2 + called)).tables()
    readers = answers["rater"].isin(["r00", "r01"])
    disputed = answers[readers].groupby("case")["decision"].nunique() > 1
    ds = tb.rank(tb.read_ratings(answers[readers | answers["case"].map(disputed)]))
    assert bool(ds["score"][2:].count()) == scored


@pytest.mark.parametrize(("accuracy", "guessing"), [(0.53, True), (0.57, False)])
def test_guessing_is_to_be_within_five_points_of_chance(crowd, read, accuracy, guessing):
    table, truth = crowd(6, 3000, accuracy=(0.85, 0.9))
    poor = truth.where(np.arange(3000) % 100 < 100 * accuracy, 1 - truth)
    found = tb.rank(read(table.assign(poor=poor))).sel(rater="poor")
    assert (found["standing"], found["guessing"]) == ("below", guessing)


def test_seniors_who_break_the_trees_ties_do_not_rank_under_juniors():
    rng, noise = np.random.default_rng(0), np.array([1.0] * 4 + [0.3] * 2)
    study = studies.study(rng, 4000, noise)
    (answers, cases), roles = study.tables(), ["junior"] * 4 + ["senior"] * 2
    roles = {f"r{i:02d}": role for i, role in enumerate(roles)}
    team = tb.read_ratings(answers.sample(frac=1, random_state=0), cases, roles=roles)
    log = tb.decide(team, rule="junior+M+senior:2", threshold=0.5).reset_index()
    blind = tb.rank(tb.read_ratings(log.drop(columns="truth"))).sel(case=log["case"].values)
    assert list(blind["standing"].values[4:6]) == ["only settles disputes"] * 2
    assert ((blind["consensus"] == 1) == (log["decision"] == "positive").values).mean() > 0.97
    audited = tb.rank(tb.read_ratings(log), repeats=0).drop_sel(rater="machine")
    assert audited["score"][4:].min() > audited["score"][:4].max()
    assert covers(audited, accuracy_of(noise)).all()


@pytest.mark.parametrize("use_truth", [False, True])
def test_a_perfect_record_has_a_narrow_interval(request, use_truth):
    ratings = tb.read_ratings(request.config.rootpath / "tests/data/cases/near-perfect-raters.csv")
    ds = tb.rank(ratings, repeats=0, use_truth=use_truth)
    width = ds["score_high"] - ds["score_low"]
    assert width.sel(rater="r1") < width.sel(rater="r8") < 0.1
    assert ds["score_high"].sel(rater="r1") == 1


@pytest.mark.parametrize("shape", [(30, 3000, 5, 0.01), (12, 1500, 12, 0.02), (30, 2000, 5, 0.97)])
def test_intervals_hold_where_a_class_is_rare(shape):
    covered = []
    for seed, family in enumerate(2 * rater_pools.FAMILIES, 100):
        table, skill = rater_pools.draw(family, seed, *shape)
        ds = tb.rank(tb.read_ratings(table.drop(columns="truth")))
        covered.append(covers(ds, skill[ds["rater"].values].values).mean())
    assert np.mean(covered) > 0.9


@pytest.mark.parametrize("seed", [1000, 1001, 1002])
def test_a_bloc_that_stands_in_for_a_rare_class_is_not_credibly_better(seed):
    table, skill = rater_pools.draw(rater_pools.bloc, seed, 40, 3000, 5, 0.01)
    ds = tb.rank(tb.read_ratings(table.drop(columns="truth"))).sel(rater=skill.index.to_numpy())
    assert ds["prevalence"] > 0.4  # the model has taken the bloc's source for the truth
    assert "above" not in ds["standing"][:10] and covers(ds, skill.values).mean() > 0.9


def test_a_rare_class_that_the_answers_show_clearly_widens_nothing():
    rng = np.random.default_rng(0)
    answers = (rng.random((5000, 1)) < 0.03) ^ (rng.random((5000, 9)) < 0.05)
    table = pd.DataFrame(answers, dtype=int).add_prefix("r").reset_index(names="case")
    ds = tb.rank(tb.read_ratings(table))
    assert (ds["score_high"] - ds["score_low"]).max() < 0.05  # 150 positives alone give 0.036


@pytest.mark.parametrize("method", ["clarity", "similarity"])
def test_machines_that_err_together_do_not_outvote_the_humans(method):
    table, _ = pools_ranking.draw(pools_ranking.topics, 0, (4, 5, 600, 5))
    rng, truth = np.random.default_rng(1), table.groupby("case")["truth"].first()
    shared = truth.where(rng.random(600) < 0.4, (truth + 1) % 4)
    noisy = {f"m{i}": shared.where(rng.random(600) < 0.9, truth) for i in range(15)}
    cases = pd.DataFrame(noisy).reset_index()
    ratings = tb.read_ratings(table.drop(columns="truth"), cases, machine=list(noisy))
    ds, humans = tb.rank(ratings, method), tb.rank(ratings, method, machines=False)
    assert ds.sizes["rater"] == 20 and humans.sizes["rater"] == 5
    assert ds["rank"][:5].median() < ds["rank"][5:].min()
    assert ds["krippendorff_alpha"] == humans["krippendorff_alpha"]
    right = [
        (d["consensus"].astype(str) == truth[d["case"].astype(int)].astype(str).values).mean()
        for d in (ds, humans)
    ]
    assert right[0] > right[1] - 0.03


def test_a_large_panel_says_what_its_probability_promises():
    table, _ = pools_ranking.draw(pools_ranking.perception, 0, (4, 64, 1500, 64))
    seen = table.sample(frac=1, random_state=0).groupby("case").head(4)
    said = table.drop(seen.index).groupby("case")["decision"].agg(lambda given: given.mode()[0])
    ds = tb.rank(tb.read_ratings(seen.drop(columns="truth")))
    assert_allclose(ds["consensus_probability"].sum("label"), 1)
    assert_array_equal(ds["consensus_probability"].idxmax("label"), ds["consensus"])
    found = pd.DataFrame(
        {
            "chance": ds["consensus_support"],
            "so": ds["consensus"].astype(int) == said[ds["case"].astype(int)].values,
        }
    )
    by_third = found.groupby(pd.qcut(found["chance"], 3)).mean()
    assert_allclose(by_third["chance"], by_third["so"], atol=0.07)


def test_blind_scores_come_from_the_chosen_cases_alone():
    table, _ = pools_ranking.draw(pools_ranking.lure, 0)
    ratings = tb.read_ratings(table)
    chosen = ratings.cases.index.astype(int) % 2 == 0
    alone = tb.rank(tb.read_ratings(table.query("case % 2 == 0").drop(columns="truth")))
    found = pd.Series(blind_scores(ratings, chosen), ratings.raters)
    assert_allclose(found[alone["rater"].values], alone["score"], atol=1e-6)
    assert np.isnan(blind_scores(ratings, chosen & False)).all()


def test_machines_as_good_as_the_humans_score_as_well_however_many():
    study = studies.study(np.random.default_rng(0), 2000, [0.8] * 9)
    answers, _ = study.tables()
    ds = tb.rank(tb.read_ratings(answers, machine=[f"r{i:02d}" for i in range(3, 9)]))
    assert abs(ds["score"][3:].mean() - ds["score"][:3].mean()) < 0.03
    assert set(ds["standing"].values) == {"unclear"}


@pytest.mark.parametrize("disputed", [0, 2])
def test_a_lone_answer_is_the_label(disputed):
    table = pd.DataFrame({"case": range(300), "rater": np.arange(300) % 6})
    table["decision"] = np.random.default_rng(0).integers(2, size=300)
    dissent = table.head(disputed).assign(rater=9).eval("decision = 1 - decision")
    ds = tb.rank(tb.read_ratings(pd.concat([table, dissent])), design="study")
    lone = ds.isel(case=ds["votes"].values == 1)
    assert_array_equal(lone["consensus"], lone["yes_votes"])


def test_the_rater_whose_answers_are_the_truth_gets_no_accuracy():
    study = studies.trust_first_reader(studies.study(np.random.default_rng(0), 1000))
    assert ranked(study)["standing"][0] == "is the reference"
    assert ranked(study, truth_source="independent")["rank"][0] == 1
