"""More than two classes."""

import naive_ranking as naive
import numpy as np
import pandas as pd
import pools_ranking
import pytest
import study_ranking
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tiebreak as tb
from tiebreak.ranking import fitting, votes
from tiebreak.ranking.report import report


def drawn(classes, raters, cases, each, family=pools_ranking.lure):
    table, skill = pools_ranking.draw(family, 0, (classes, raters, cases, each))
    return table, skill, tb.read_ratings(table, classes=[str(label) for label in range(classes)])


@pytest.mark.parametrize("shape", [(3, 6, 70, 6), (5, 30, 60, 4), (2, 8, 60, 3)])
def test_the_papers_measures_match_brute_force(shape):
    table, _, ratings = drawn(*shape)
    wide = table.pivot(index="case", columns="rater", values="decision").rename(columns=str)
    truth = table.groupby("case")["truth"].first()
    ds = tb.rank(ratings, "similarity", repeats=0).sel(rater=wide.columns)
    assert_allclose(ds["similarity"], naive.similarity(wide), atol=1e-12)
    siding = [
        pd.Series(
            [naive.plurality_is(row.drop(name), row[name]) for _, row in wide.iterrows()]
        ).mean()
        for name in wide
    ]
    assert_allclose(ds["majority_similarity"], siding)
    assert_allclose(ds["krippendorff_alpha"], naive.alpha(wide))
    right = pd.Series([naive.plurality_is(row, truth[case]) for case, row in wide.iterrows()])
    assert_allclose(ds["majority_accuracy"], [right.mean(), right.groupby(truth).mean().mean()])
    members = wide.count().nlargest(3).index
    assert_allclose(tb.group_similarity(ratings, members), naive.group_similarity(wide[members]))


def test_the_interval_of_alpha_covers():
    """Independent raters who are right 70% of the time, on three equal classes."""
    true, covered = (0.7**2 + 0.3**2 / 2 - 1 / 3) / (2 / 3), []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        slips = rng.choice(3, (80, 3), p=[0.7, 0.15, 0.15])
        table = pd.DataFrame((rng.integers(3, size=(80, 1)) + slips) % 3).add_prefix("r")
        ds = tb.rank(tb.read_ratings(table.reset_index(names="case"), classes=3), "similarity")
        covered.append(ds["krippendorff_alpha_low"] < true < ds["krippendorff_alpha_high"])
    assert np.mean(covered) > 0.95 - 3 * (0.05 * 0.95 / 60) ** 0.5


def test_the_public_sets(team_data):
    sets = [study_ranking.read(team_data.parent, name) for name in study_ranking.MORE]
    found = [study_ranking.compare(each, study_ranking.observed(each), False)[0] for each in sets]
    mean = pd.DataFrame(found).mean()
    assert mean["correlation", "rank"] >= 0.70 and mean["labels", "rank"] >= 0.725


@pytest.mark.parametrize("classes", [fitting.MOST_CLASSES, fitting.MOST_CLASSES + 1, 1000])
def test_many_classes(classes):
    _, skill, ratings = drawn(classes, 10, 300, 9, pools_ranking.topics)
    known = ratings.cases["truth"].where(np.arange(300) % 3 == 0)
    blind = tb.rank(study_ranking.blinded(ratings))
    audited = tb.rank(study_ranking.with_truth(ratings, known.notna()), repeats=3)
    truth = ratings.cases["truth"].astype(int).astype(str).values
    for ds in blind, audited:
        assert (ds["consensus"] == truth).mean() > 0.98
        assert_allclose(ds["score"], skill[ds["rater"].values], atol=0.09)
        assert_allclose(ds["consensus_probability"].sum("label"), 1, atol=1e-4)
    assert audited["label_accuracy"] > 0.95


def test_threads_change_nothing(monkeypatch):
    _, _, ratings = drawn(4, 30, 400, 5)
    alone = tb.rank(ratings, repeats=0)
    monkeypatch.setattr(votes, "ANSWERS_A_THREAD", 300)
    xr.testing.assert_identical(tb.rank(ratings, repeats=0), alone)


answers = st.tuples(st.integers(0, 24), st.integers(0, 5), st.integers(0, 2))


@settings(max_examples=25, deadline=None)
@given(st.lists(answers, min_size=1, max_size=90, unique_by=lambda row: row[:2]), st.data())
def test_any_table_gives_one_coherent_result_in_any_row_order(rows, data):
    classes, method = (
        data.draw(st.sampled_from([2, 3])),
        data.draw(st.sampled_from([None, "similarity"])),
    )
    table = pd.DataFrame(rows, columns=["case", "rater", "decision"]).eval(
        f"decision = decision % {classes}"
    )
    if data.draw(st.booleans()):
        table["truth"] = (table["case"] % classes).where(table["case"] != 1)
    first, second = (
        tb.rank(
            tb.read_ratings(each, classes=list("012"[:classes])), method, repeats=2, design="study"
        )
        for each in (table, table.iloc[data.draw(st.permutations(range(len(table))))])
    )
    xr.testing.assert_identical(first, second)
    ends = first[["score_low", "score", "score_high"]].to_dataarray().values[:, first["rank"] > 0]
    assert (np.diff(ends, axis=0, prepend=0, append=1) >= 0).all()
    assert "nan" not in report(first).summary
