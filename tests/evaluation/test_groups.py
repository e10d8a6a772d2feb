"""Several groups in one result, and their comparison."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from naive_teams import Table
from scipy import stats
from simulated_tables import World

import tiebreak as tb
from tiebreak.evaluation import groups
from tiebreak.evaluation.report import evaluation_report
from tiebreak.output.findings import findings_between_groups

CASES = Path(__file__).parents[1] / "data" / "cases"


def test_a_group_without_ratings_is_named_and_the_others_are_evaluated():
    ds = tb.evaluate(tb.read_ratings(CASES / "by-group-without-ratings.csv"), by="site", repeats=1)
    gains = ds.gain.sel(estimate="cross_validated").to_series()
    assert gains.to_dict() == pytest.approx({"north": 0.025, "south": 0})
    skipped = findings_between_groups(ds)[0]
    assert (skipped.code, skipped.numbers["group"]) == ("group_skipped", "east")
    assert "no rating" in skipped.text


def test_groups_share_one_baseline():
    study, site = World().draw(900, 3, 0), np.arange(900) // 300
    study.answers[site < 2, 2] = -1
    flips = np.random.default_rng(0).random(study.answers.shape) < 0.5
    for value in (0, 1):  # raters who lean to no in one site, and to yes in the other
        study.answers[(site == value)[:, None] & flips & (study.answers >= 0)] = value
    ratings = study.read(site=site)
    alone = {tb.evaluate(ratings.subset(site == i), repeats=1).baseline.item() for i in range(3)}
    assert alone == {"hierarchy", "polyarchy", "majority"}
    assert len(set(tb.evaluate(ratings, by="site", repeats=1).baseline.values)) == 1


def test_curves_of_many_groups_are_thinned_and_stay_exact(monkeypatch):
    monkeypatch.setattr(groups, "CURVE_POINTS", 100)
    site = np.arange(600) % 12
    ratings = World().draw(600, 2, 0).read(site=site)
    ds = tb.evaluate(ratings, "hct", by="site", repeats=1)
    assert ds.accuracy.size <= 3 * 601 + 12**2
    alone, group = tb.evaluate(ratings.subset(site == 7), "hct", repeats=1), ds.sel(group="7")
    expected = alone.accuracy.sel(threshold=ds.threshold, method="ffill")
    np.testing.assert_array_equal(group.accuracy, expected)
    assert group.accuracy.sel(threshold=group.best_threshold) == pytest.approx(alone.tuned_accuracy)


def test_groups_are_compared_with_welchs_interval():
    study, site = World().draw(800, 2, 0), np.arange(800) % 2
    study.answers[(site == 1) & (np.random.default_rng(1).random(800) < 0.4)] = 1
    ds = tb.evaluate(study.read(site=site), "human", by="site")
    alarms = [study.answers[(site == i) & (study.truth == 0)].mean(axis=1) for i in (1, 0)]
    expected = stats.ttest_ind(*alarms, equal_var=False).confidence_interval()
    found = ds.sel(group="1", other_group="0", rate="fpr")
    assert found.group_rate == pytest.approx(alarms[0].mean())
    assert [found.group_difference_low, found.group_difference_high] == pytest.approx(
        expected, abs=1e-3
    )
    assert "The false-positive rate differs between groups" in evaluation_report(ds).summary


def test_alike_groups_are_seldom_said_to_differ():
    tables = (World().draw(300, 1, seed).read(site=np.arange(300) % 3) for seed in range(12))
    said = [
        findings_between_groups(tb.evaluate(each, "human", by="site", threshold=0))[0]
        for each in tables
    ]
    assert sum(each.code == "groups_differ" for each in said) <= 2  # 5%, and two standard errors


def test_groups_with_more_classes_are_saved_and_read_back(tmp_path):
    ratings = Table.draw(0, 4, cases=80).read(site=np.arange(80) // 40)
    ds = tb.evaluate(ratings, ["hct", "triage/human"], by="site", repeats=2)
    tb.save(ds, tmp_path / "groups.nc")
    stored = xr.load_dataset(tmp_path / "groups.nc")
    xr.testing.assert_equal(stored, ds)
    assert evaluation_report(stored).summary == evaluation_report(ds).summary
