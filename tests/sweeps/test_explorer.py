"""The explorer, driven in headless Chromium as a reader would drive it."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from browser import launched, visits

import tiebreak as tb
from tiebreak.sweeps.figures.explorer import contents
from tiebreak.theory import Region

HOSTILE = '</script><img src=x onerror="window.ran=1"><b>&amp; $x$'
PIXEL = """([x, y]) => {
  const plot = document.getElementById('plot'), box = plot.getBoundingClientRect();
  const {xaxis, yaxis} = plot._fullLayout;
  return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
}"""


@pytest.fixture(scope="module")
def ds():
    return tb.simulate(
        p_h=[0.9, 0.6, 0.7, 0.8],
        p_m=[0.6, 0.75, 0.99],
        kappa_hh=[0, 0.2, 0.5],
        kappa_hm=[0, 0.3],
        trials=20_000,
        seed=1,
    )


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    with visits(chromium) as opened:
        yield opened


@pytest.fixture
def explore(visit, tmp_path):
    def opened(ds, width=1100, **options):
        tb.plot.explore(ds, **options).save(tmp_path / "page.html")
        page = visit(tmp_path / "page.html", width)
        page.wait_for_selector("body[data-ready]")
        return page

    return opened


def hover(page, x, y):
    page.mouse.move(0, 0)
    page.locator("#tooltip").wait_for(state="hidden")
    page.mouse.move(*page.evaluate(PIXEL, [x, y]))
    page.locator("#tooltip").wait_for(state="visible")
    return table(page, "#tooltip")


def table(page, where="#cell"):
    rows = [row.split("\t") for row in page.locator(f"{where} tbody tr").all_inner_texts()]
    return {name: [float(x.lstrip("≤")) if x != "–" else np.nan for x in xs] for name, *xs in rows}


def numbers(cell, name):
    expected = [cell[name + end].item() for end in ("", "_se", "_exact") if name + end in cell]
    return pytest.approx(expected, abs=1.1e-6, rel=5e-4 * (name == "cost"), nan_ok=True)


def shown(page):
    return np.array(page.evaluate("document.getElementById('plot').data[0].z"), float)


def test_axes_sliders_and_views_show_the_datasets_numbers(ds, explore):
    page = explore(ds)
    page.get_by_role("slider", name="Human–human κ").fill("2")
    cell = ds.sel(p_h=0.7, p_m=0.75, kappa_hh=0.5, kappa_hm=0)
    rows = hover(page, 0.7, 0.75)
    assert rows["hct"] == numbers(cell.sel(rule="hct"), "accuracy")
    assert rows["hct − majority"] == numbers(cell, "gain")
    assert cell.region == Region.UNRESOLVED and "Within noise" in page.inner_text("#tooltip")

    x, y = np.array(
        page.evaluate("(({x, y}) => [x, y])(document.getElementById('plot').data[1])"), float
    )
    line = tb.exact(points={"p_h": x[x > 0], "p_m": y[x > 0]}, kappa_hh=0.5)
    assert abs(line.gain).max() < 1e-3

    page.select_option("#y", "kappa_hm")  # the machine's slider starts where the pointer was
    page.select_option("#view", "difference in cost")
    page.select_option("#second", "human")
    plane = ds.sel(p_m=0.75, kappa_hh=0.5).sortby("p_h")
    more = plane.cost.sel(rule="hct") - plane.cost.sel(rule="human")
    np.testing.assert_allclose(shown(page), more.T, atol=1e-6)

    page.select_option("#x", "kappa_hm")  # which swaps the axes
    page.select_option("#view", "cost")
    np.testing.assert_allclose(shown(page), plane.cost.sel(rule="hct"), atol=1e-6)
    cell = plane.sel(p_h=0.8, kappa_hm=0.3, rule="majority")
    assert hover(page, 0.3, 0.8)["majority"] == numbers(cell, "cost")


def test_the_keyboard_is_enough_on_a_phones_width(ds, explore):
    page = explore(ds, width=340)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    for key in ["Tab"] * 5 + ["End", "Tab", "ArrowRight", "ArrowDown"]:
        page.keyboard.press(key)
    cell = ds.sel(p_h=0.8, p_m=0.6, kappa_hh=0, kappa_hm=0.3, rule="hct")
    assert table(page)["hct"] == numbers(cell, "accuracy")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowUp")
    assert page.inner_text("#cell").endswith("Infeasible")


def test_hostile_labels_stay_text(ds, explore):
    part = ds.sel(kappa_hh=0, kappa_hm=0)
    joined = xr.concat([part, part], pd.Index([HOSTILE, "plain"], name="site"))
    joined["p_h"].attrs = {"long_name": HOSTILE}
    page = explore(joined, title=HOSTILE, y="site")
    assert page.inner_text("h1") == page.title() == page.text_content(".xtitle") == HOSTILE
    assert HOSTILE in page.locator(".ytick").all_text_contents()
    assert HOSTILE in page.inner_text("#cell")
    assert page.locator("img, b").count() == 0 and page.evaluate("window.ran") is None


def test_rater_pools_along_one_parameter(explore):
    pools = tb.simulate_similarity(alpha=6, beta=3, cases=[5, 20, 100], pools=200, seed=1)
    page = explore(pools, measure="similarity")
    cell = pools.sel(cases=20)
    (row,) = hover(page, 20, cell.similarity.item()).values()
    assert row == numbers(cell, "similarity")


def test_selectors_get_a_slider_and_show_a_formula_only_where_there_is_one(explore):
    kept = tb.simulate_selection(alpha=7, beta=3, cases=[5, 50], p_m=[0.7, 0.9], pools=200, seed=1)
    page = explore(kept, x="cases", y="p_m")
    for place, selector in enumerate(["similarity", "random"]):
        page.locator("input[name=selector]").fill(str(place))
        cell = kept.sel(selector=selector, cases=50, p_m=0.9)
        assert hover(page, 50, 0.9)["hct − majority"] == numbers(cell, "gain")


def test_points_of_two_models_from_the_command_line(cli, visit, tmp_path):
    points = {"p_h": [0.7, 0.6, 0.8], "p_m": [0.6, 0.8, 0.9]}
    both = tb.exact(points=points, kappa_hh=0.3, model=["opinion-leader", "shared-difficulty"])
    tb.save(both, tmp_path / "a.nc")
    assert cli("plot", tmp_path / "a.nc", "-o", tmp_path / "a.html").exit_code == 0
    page = visit(tmp_path / "a.html")
    page.get_by_role("slider", name="Model").fill("1")
    cell = both.sel(model="shared-difficulty", point=1, rule="hct")
    assert hover(page, 0.6, 0.8)["hct"] == numbers(cell, "accuracy")


def test_one_cell_of_one_rule(explore):
    cell = tb.exact(p_h=0.7, p_m=0.8, rules="hct")
    assert table(explore(cell)) == {"hct": numbers(cell, "accuracy")}


def test_a_notebook_gets_the_page_in_a_frame(ds, visit, tmp_path):
    (tmp_path / "notebook.html").write_text(
        '<meta charset="utf-8">' + tb.plot.explore(ds)._repr_html_(), "utf-8"
    )
    frame = visit(tmp_path / "notebook.html").frame_locator("iframe")
    frame.locator("body[data-ready]").wait_for()
    assert "Beats both" in frame.locator("#legend").inner_text()


def test_a_large_sweep_is_thinned_evenly_and_says_so(explore, monkeypatch):
    large = tb.exact(p_h=np.linspace(0.5, 1, 101), p_m=np.linspace(0.5, 1, 101), kappa_hh=[0, 0.2])
    monkeypatch.setattr(contents, "MAX_PACKED", 40_000)
    page = explore(large, measure="accuracy")
    drawn = page.evaluate("document.getElementById('plot').data[0]")
    across, up = len(drawn["x"]), len(drawn["y"])
    assert f"Thinned evenly to {2 * across * up:,} of the sweep's 20,402" in page.inner_text(
        "header"
    )
    assert np.ptp(np.diff(drawn["x"])) < 1e-9 and len(page.text_content("#numbers")) < 54_000
    np.testing.assert_allclose(
        shown(page), large.gain.sel(p_h=drawn["x"], p_m=drawn["y"], kappa_hh=0).T, atol=1e-6
    )
