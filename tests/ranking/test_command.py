"""`tiebreak rank` and its files."""

import json
import re

import numpy as np
import pandas as pd
import pools_ranking
import pytest
import rater_pools
import xarray as xr
from browser import browser  # noqa: F401
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import tiebreak as tb
from tiebreak.ranking.report import report

HOSTILE = "=<b>$x_{$</b>"


@pytest.fixture
def ratings_file(tmp_path):
    table, _ = rater_pools.draw(rater_pools.ease, 0, 12, 120, 12)
    table["rater"] = table["rater"].map(lambda number: f"r{number}" if number else HOSTILE)
    table.assign(machine=table["truth"] * 0.6).to_csv(tmp_path / "ratings.csv", index=False)
    return tmp_path / "ratings.csv"


def test_every_output_has_the_same_scores(cli, ratings_file, tmp_path, browser):  # noqa: F811
    options = "--repeats", 10, "--threshold", 0.5
    result = cli("rank", ratings_file, "--json", "-o", tmp_path / "out", *options)
    assert result.exit_code == 0
    ds = tb.rank(tb.read_ratings(ratings_file), repeats=10, threshold=0.5)
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "out/rank.nc"), ds)
    best_first = ds["score"].sortby(ds["rank"])
    facts = json.loads(result.stdout)
    assert [rater["rater"] for rater in facts["raters"]] == list(best_first["rater"].values)
    assert len(facts["cases"]) == 120
    table = pd.read_csv(tmp_path / "out/rank-raters.csv")
    assert_allclose(table["score"], best_first)
    assert f"'{HOSTILE}" in set(table["rater"])
    text = browser(tmp_path / "out/report.html")
    assert HOSTILE in text and "calibrated by the known truth" in text
    for figure in "3", "4", "5", "6", "S1", "S2", "S3", "S5", "S6", "S7", "S8", "S9", "S10":
        assert pd.Series([text]).str.contains(rf"Figs?\. [^)]*\b{figure}\b").item()


def test_the_summary_names_whom_to_keep(cli, ratings_file):
    result = cli("rank", ratings_file, "--method", "similarity", "--group-size", 4)
    best = tb.rank(tb.read_ratings(ratings_file), "similarity")["rank"].to_series().nsmallest(4)
    summary = " ".join(result.stdout.split())
    assert f"best 4: {', '.join(best.index)}." in summary
    assert "Checked against the truth" in summary and "--threshold" in summary


@pytest.mark.parametrize(("prefix", "best"), [("", "raters 11, 10"), ("r", "r11, r10")])
def test_raters_named_by_numbers_do_not_read_as_counts(crowd, read, prefix, best):
    table = crowd(cases=2000)[0].rename(columns=lambda name: prefix + name[1:])
    summary = report(tb.rank(read(table), group_size=2)).summary
    assert f"The best 2: {best}." in summary and f"above the median: {best}" in summary


def test_a_bad_option_exits_with_2(cli, ratings_file):
    result = cli("rank", ratings_file, "--group-size", 50)
    assert result.exit_code == 2 and "12 ranked raters" in result.stderr


@pytest.fixture
def sites(tmp_path):
    """Three classes at two sites. Rater 99 is the best in the north, and guesses in the south."""
    table, _ = pools_ranking.draw(pools_ranking.topics, 0, (3, 60, 600, 8))
    table["site"] = np.where(table["case"] % 2, "north", "south")
    table.loc[table.groupby("case").head(1).index, "rater"] = 99
    own = table["rater"] == 99
    table.loc[own, "decision"] = table["truth"].where(table["site"] == "north", table["case"] % 3)
    table.loc[own & (table["case"] % 10 == 1), "decision"] = 0
    table["truth"] = table["truth"].where(table["case"] % 3 == 0)
    table.to_csv(tmp_path / "sites.csv", index=False)
    return tmp_path / "sites.csv"


def test_the_summary_fits_a_screen_and_the_labels_are_a_queue(cli, sites, tmp_path):
    options = "--repeats", 3, "-o", tmp_path / "out"
    summary, whole = (cli("rank", sites, *options, *more).stdout for more in ([], ["--details"]))
    assert len(summary.splitlines()) <= 30 < len(whole.splitlines())
    assert all(part in summary for part in ("Krippendorff", "rank-cases.csv", "should be right"))
    assert pd.read_csv(tmp_path / "out/rank-cases.csv")["confidence"].is_monotonic_increasing
    facts = json.loads(cli("rank", sites, "--json", "--repeats", 0).stdout)
    by_code = {each["code"]: each["numbers"] for each in facts["findings"]}
    assert by_code["krippendorff_alpha"]["alpha"] == facts["krippendorff_alpha"]


def test_the_summary_says_how_much_the_guessers_did(cli, public_data):
    summary = " ".join(cli("rank", public_data / "rte/ratings.csv").stdout.split())
    assert re.search(r"[Rr]aters 9, 10, 8 (alone gave|may be guessing, and gave) 26%", summary)


def test_by_ranks_each_group_on_its_own(cli, sites, tmp_path, browser):  # noqa: F811
    result = cli("rank", sites, "--by", "site", "--repeats", 2, "-o", tmp_path / "out")
    assert "Rater 99 is credibly above the median in north, and below it in south" in result.stdout
    assert len(result.stdout.splitlines()) <= 30 and "north" in browser(
        tmp_path / "out/report.html"
    )
    ds, ratings = xr.load_dataset(tmp_path / "out/rank.nc"), tb.read_ratings(sites)
    north = tb.rank(ratings.subset(ratings.cases["site"] == "north"), repeats=0)
    assert_allclose(ds["score"].sel(group="north"), north["score"])
    assert_allclose(ds["confidence"].sel(case=north["case"]), north["confidence"])
    assert tb.plot.ranking.validation(ds.sel(group="north")).axes
    with pytest.raises(tb.InputError, match="one group"):
        tb.plot.ranking.validation(ds)


def test_the_bars_agree_with_the_standings(sites):
    ds = tb.rank(tb.read_ratings(sites), repeats=0, use_truth=False)
    ax = Figure().add_subplot()
    assert tb.plot.ranking.scores(ds, ax=ax) is ax.figure
    above, _, below, median = (np.array(part.get_segments())[..., 0] for part in ax.collections)
    assert above.min() > median.max() == float(ds["score"].median()) > below.max()
    assert [len(above), len(below)] == [(ds["standing"] == s).sum() for s in ("above", "below")]


@pytest.mark.parametrize("name", sorted({*tb.plot.ranking.__all__} - {"groups"}))  # it has none
def test_a_result_of_the_first_release_plots(request, name):
    ds = xr.load_dataset(request.config.rootpath / "tests/data/format-1/rank.nc")
    ax = Figure().add_subplot()
    getattr(tb.plot.ranking, name)(ds, ax=ax, title="")
    assert ax.has_data() and not ax.get_title()


@pytest.mark.parametrize(("cases", "measures"), [(9, "accuracy"), (10, "agreement")])
def test_groups_are_not_scored_on_two_scales(sites, cases, measures):
    table = pd.read_csv(sites)
    table.loc[table["case"] < cases, "site"] = "east"
    ds = tb.rank(tb.read_ratings(table), by="site", repeats=0)
    assert ds.score_measures == measures and "east" in report(ds).summary
    assert bool(ds["score"].sel(group="east").count()) == (measures == "agreement")
    assert set(ds["truth"].values) == {"", "0", "1", "2"} and all(ds["consensus"].values)
