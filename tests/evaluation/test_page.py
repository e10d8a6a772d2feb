import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from browser import visit  # noqa: F401
from matplotlib.figure import Figure
from studies import arbitrate, study

import tiebreak as tb
from tiebreak.advice.report import advice_report
from tiebreak.evaluation.counts import changes, counts
from tiebreak.evaluation.figures.panels import NothingToDraw
from tiebreak.evaluation.groups import each_group
from tiebreak.evaluation.report import evaluation_report, sheet, tables
from tiebreak.output.page import Page


def table(seed=1, trials=2000, **team):
    return tb.read_ratings(tb.draw_decisions(**team, trials=trials, seed=seed))


def evaluated(**team):
    return tb.evaluate(table(**team), repeats=2)


@pytest.mark.parametrize(
    ("team", "opening"),
    [
        ({"p_h": 0.7, "p_m": 0.9}, "Yes. "),
        ({"p_h": 0.9, "p_m": 0.65}, "No. The rule below makes more errors"),
        (
            {"p_h": 0.8, "p_m": 0.8, "trials": 300, "seed": 2},
            "Yes for workload, not proven for errors",
        ),
        ({"p_h": 0.7, "sens_m": 0.55, "spec_m": 0.99, "trials": 6000}, "more missed cases"),
    ],
)
def test_the_sheet_says_yes_or_no(team, opening):
    ds = evaluated(**team)
    first, *rest = sheet.lead(ds)
    assert opening in first
    if "within noise" in first:
        worst = -1000 * ds.gain_low.sel(estimate="cross_validated").item()
        assert f"At worst it makes {worst:.0f} more errors in 1,000 cases." in rest


def test_counts_are_those_of_the_table_even_for_an_unlisted_baseline():
    drawn = tb.draw_decisions(p_h=0.7, p_m=0.85, prevalence=0.4, trials=1000, seed=1)
    ds = tb.evaluate(tb.read_ratings(drawn), repeats=2, baseline="human")
    now = counts(ds, ["human"]).loc["human"]
    wrong = drawn[drawn["decision"] != drawn["truth"]]
    by_truth = wrong.groupby("truth").size() / drawn["rater"].nunique()
    np.testing.assert_allclose(now, [by_truth[1], by_truth[0], 1000])
    np.testing.assert_allclose(counts(ds.drop_sel(rule="human"), ["human"]).iloc[0], now)
    proposed = counts(ds, ["hct"]).loc["hct"]
    np.testing.assert_allclose([changes(ds)[name].value for name in now.index], proposed - now)


def test_groups_share_one_printed_sheet_with_one_table_and_one_figure(visit, tmp_path):  # noqa: F811
    sites = {f"診療所 <b>{n}": table(n, 200, p_h=0.75, p_m=0.5 + 0.05 * n) for n in range(9)}
    ds = tb.evaluate(sites, rules=["hct", "majority"], repeats=2)
    page = sheet.lead(ds), sheet.blocks(ds)
    (tmp_path / "report.html").write_text(
        Page(sheet.question(ds), page[0], [], page[1]).html("evaluate"), "utf-8"
    )
    shown = visit(tmp_path / "report.html")
    assert shown.locator("table").count() == shown.locator("img").count() == 1
    assert "It depends on the group" in page[0][0] and "8 of 9 groups" in shown.inner_text("body")
    shown.evaluate("document.querySelectorAll('main, footer').forEach(part => part.remove())")
    assert len(re.findall(rb"/Type /Page\b", shown.pdf(format="Letter"))) == 1


def test_groups_with_different_rules_say_which_each_row_compares():
    drawn = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
    sites = {"a": tb.read_ratings(drawn), "b": tb.read_ratings(drawn.drop(columns="machine"))}
    ds = tb.evaluate(sites, repeats=2)
    assert ds.subject[0] != ds.subject[1]
    for one in each_group(ds).values():
        rows = tables.contrasts_in_words(one).index
        assert len(rows) and all(row.startswith(f"{one.subject.item()} minus ") for row in rows)


@pytest.mark.parametrize("feature", ["evaluation", "advice", "planning"])
def test_a_figure_refuses_the_result_of_another_analysis(feature):
    module = getattr(tb.plot, feature)
    for name, wrong in product(module.__all__, [xr.Dataset(), "evaluate.nc"]):
        with pytest.raises(tb.InputError, match="drawn from the result of"):
            getattr(module, name)(wrong)


def test_the_advice_sheet_says_that_costs_were_assumed_even_when_it_is_full():
    page = advice_report(tb.advise(table(p_h=0.7, p_m=0.9, trials=600), repeats=2)).page()
    assert "cheaper than the advice" in page.lead[0]
    assert any(paragraph.startswith("This assumes") for paragraph in page.lead)


def test_rules_that_the_paper_lacks_can_be_told_apart():
    rules = ["hct", "HMHH:2", "HMHH:3"]
    ds = tb.evaluate(table(p_h=0.7, auc_m=0.85, trials=200, rules=rules), rules=rules, repeats=2)
    lines = tb.plot.evaluation.threshold_curves(ds).axes[0].lines
    assert len({line.get_color() for line in lines if line.get_label() in rules}) == 3


def test_groups_share_one_scale_of_colours():
    sites = {str(p): table(p_h=p, p_m=0.8, trials=200) for p in (0.6, 0.9)}
    ds = tb.evaluate(sites, rules="hct", repeats=2)
    *panels, _bar = tb.plot.evaluation.rater_kappas(ds).axes
    limits = ds.rater_accuracy.min().item(), ds.rater_accuracy.max().item()
    assert [ax.collections[0].get_clim() for ax in panels] == [limits] * 4


def test_the_papers_figures_are_folded_away_in_its_order():
    page = evaluation_report(evaluated(p_h=0.7, p_m=0.8, trials=200)).page()

    def numbers(sections):
        captions = (getattr(block, "caption", "") for part in sections for block in part.blocks)
        return re.findall(r"Fig\. (S?\d)\.", " ".join(captions))

    assert numbers(page.appendix) == ["3", "4", "S3", "S4", "S5", "S6", "S7", "S8", "S9"]
    assert not numbers(page.sections)


def test_the_sheet_says_where_an_arbitration_leaves_cases_open():
    rng = np.random.default_rng(1)
    ds = tb.evaluate(tb.read_ratings(*arbitrate(rng, study(rng, 1000)).tables()), repeats=2)
    open_cases = 1000 * ds.cv_unsettled.sel(rule=ds.subject).item()
    assert f"Up to {open_cases:.0f} lack an answer" in sheet.blocks(ds)[0].caption


def test_more_classes_get_a_page_and_their_confusions():
    ds = evaluated(p_h=0.7, p_m=0.8, classes=4, trials=300)
    assert "wrong answers" in evaluation_report(ds).page().sheet[0].frame
    cases = ds.confusion.sel(rule="hct")
    shares = tb.plot.evaluation.confusion(ds).axes[0].images[0].get_array()
    np.testing.assert_allclose(shares, cases / cases.sum("decision"))
    with pytest.raises(NothingToDraw):
        tb.plot.evaluation.error_rates(ds)


def test_a_result_of_the_first_release_goes_into_a_users_axes():
    ds = xr.load_dataset(Path(__file__).parents[1] / "data/format-1/evaluate.nc")
    for name in set(tb.plot.evaluation.__all__) - {"assignments", "confusion"}:
        ax = Figure().add_subplot()
        assert getattr(tb.plot.evaluation, name)(ds, ax=ax, title="") is ax.figure
        assert ax.has_data() and not ax.get_title() and not ax.figure.legends
