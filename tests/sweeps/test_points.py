"""Cells that are not a grid: linked parameters, tables of points, and an axis of models."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import tiebreak as tb
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.lookup import Lookup

pytestmark = pytest.mark.usefixtures("no_figures")

MODELS = ["opinion-leader", "shared-difficulty"]
DRAWS = {"kappa_hh": 0.2, "kappa_hm": 0.1, "trials": 3001, "seed": 1}
POINTS = pd.DataFrame({"p_h": [0.7, 0.6, 0.7, 0.7], "p_m": [0.8, 0.65, 0.65, 0.8]})


def along(dim, values, labels=None):
    return xr.DataArray(values, dims=dim, coords=None if labels is None else {dim: labels})


def assert_same_numbers(a, b):
    assert set(a) == set(b)
    for name in a:
        xr.testing.assert_equal(a[name].variable, b[name].variable.transpose(*a[name].dims))


@pytest.mark.parametrize(
    "options",
    [{}, {"sampler": "counts"}, {"model": MODELS[1]}, {"trials": None, "precision": 0.01}],
)
def test_a_point_has_the_numbers_of_the_grid_cell_with_its_values(options):
    common = DRAWS | {"kappa_hh": [0.2, 0.3]} | options
    points = tb.simulate(points=POINTS, **common)
    grid = tb.simulate(p_h=[0.6, 0.7], p_m=[0.65, 0.8], **common)
    assert points.accuracy.dims == ("rule", "point", "kappa_hh")
    assert points.format_version == 2
    assert_same_numbers(points, grid.sel(p_h=points.p_h, p_m=points.p_m))
    assert tb.verify(points).passed and tb.verify(points.isel(point=2)).passed


def test_points_of_pools():
    points = tb.simulate_similarity(points={"alpha": [2, 5], "cases": [9, 4]}, beta=2, seed=1)
    grid = tb.simulate_similarity(alpha=[2, 5], cases=[4, 9], beta=2, seed=1)
    assert_same_numbers(points, grid.sel(alpha=points.alpha, cases=points.cases))


def test_posterior_draws_on_one_dimension_are_not_crossed():
    rng = np.random.default_rng(1)
    p_h = along(("chain", "draw"), rng.uniform(0.6, 0.8, (2, 50)))
    ds = tb.exact(p_h=p_h, p_m=(p_h + 0.02).T)
    assert ds.gain.dims == ds.p_m.dims == ("chain", "draw")
    np.testing.assert_allclose(ds.gain, 2 * p_h * (1 - p_h) * 0.02)
    stacked = p_h.stack(sample=["chain", "draw"])
    assert tb.exact(p_h=stacked, p_m=0.8).chain.dims == ("sample",)


def test_a_parameter_linked_to_anothers_axis_is_matched_by_label():
    p_h = along("p_h", axis := np.linspace(0.5, 0.9, 41), axis)
    lead = along("lead", [0, 0.05], [0, 0.05])
    ds = tb.exact(p_h=axis, p_m=(p_h + lead).isel(p_h=slice(None, None, -1)))
    assert ds.sel(p_h=0.57, lead=0.05).p_m == 0.62
    assert tb.exact(p_h=p_h, p_m=0.8).format_version == 1


def test_repeated_points_raise_no_false_alarm():
    repeated = POINTS.sample(20_000, replace=True, random_state=1)
    assert tb.verify(tb.simulate(points=repeated, **DRAWS)).passed


def test_a_bias_shows_among_points(faulty):
    faulty(lambda tallies, _: tallies + 3 * (np.arange(len(tallies)) == 5)[:, None])
    p_h = along("draw", np.linspace(0.6, 0.8, 10_000))
    assert "is biased" in str(tb.verify(tb.simulate(p_h=p_h, p_m=p_h, **DRAWS)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"p_h": along("a", [0.6, 0.7]), "p_m": along("a", [0.8])}, "different names"),
        ({"p_h": [0.6, 0.7], "p_m": along("p_h", [0.8, 0.9], [0.5, 0.7])}, "other labels"),
        ({"p_h": 0.7, "p_m": along("p_h", [0.8, 0.9])}, "not the axis of the parameter"),
        ({"p_h": along("rule", [0.6, 0.7]), "p_m": 0.8}, "meaning of its own"),
        ({"p_h": along("model", [0.6, 0.7]), "p_m": 0.8}, "meaning of its own"),
        ({"p_h": along("a/b", [0.6, 0.7]), "p_m": 0.8}, "cannot name"),
        ({"points": POINTS, "p_h": 0.7}, "both as a column"),
        ({"points": POINTS.assign(kapa_hh=0.1)}, "Did you mean 'kappa_hh'"),
        ({"points": POINTS.assign(trials=5)}, "cannot differ"),
        ({"points": POINTS.assign(p_m=[0.8, None, 0.7, 0.7])}, "p_m = nan"),
        ({"points": POINTS.assign(id=1)}, "call it 'point'"),
        ({"points": POINTS.assign(point="a")}, "two rows named 'a'"),
        ({"points": POINTS.head(0)}, "empty"),
        ({"points": "absent.csv"}, "cannot be read"),
        ({"points": {"name": ["a"]}, "p_h": 0.7, "p_m": 0.8}, "No column"),
        ({"p_h": 0.7, "p_m": 0.8, "model": [MODELS[0], "Opinion Leader"]}, "each model once"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(tb.InputError, match=message):
        tb.exact(**given)


def test_a_config_finds_its_points_beside_it_and_is_extended_by_more(tmp_path, jobs):
    (tmp_path / "a.toml").write_text('points = "points.csv"\ntrials = 3001\nseed = 1')
    named = POINTS.head(2).assign(Study=["ann", "bob"]).rename(columns={"p_h": "P-H"})
    named.to_csv(tmp_path / "points.csv")
    assert tb.run(tmp_path / "a.toml", tmp_path).study.values.tolist() == ["ann", "bob"]
    more = POINTS.iloc[[2, 1, 0]].assign(study=["cy", "bob", "ann"]).reset_index(drop=True)
    more.to_csv(tmp_path / "points.csv", index=False)
    jobs.clear()
    extended = tb.run(tmp_path / "a.toml", tmp_path)
    assert sum(jobs) == 3001
    xr.testing.assert_identical(extended, tb.simulate(points=more, trials=3001, seed=1))
    xr.testing.assert_identical(tb.run(tmp_path / "a.nc", tmp_path / "again.nc"), extended)
    with pytest.raises(tb.InputError, match=r"p_h = 0.7, p_m = 0.8, which the config leaves out"):
        tb.run({"points": POINTS[1:3], "trials": 3001}, tmp_path / "a.nc")


def test_points_grow_into_a_grid(tmp_path, jobs):
    tb.run(DRAWS | {"points": POINTS}, tmp_path)
    jobs.clear()
    grid = DRAWS | {"p_h": [0.6, 0.7], "p_m": [0.65, 0.8]}
    extended = tb.run(grid, tmp_path)
    assert sum(jobs) == 3001
    xr.testing.assert_identical(extended, tb.simulate(**grid))


def test_interrupted_points_are_resumed(tmp_path, interrupted, jobs):
    config = DRAWS | {"points": POINTS.head(3), "trials": 10**8}
    with interrupted():
        tb.run(config, tmp_path)
    jobs.clear()
    resumed = tb.run(config, tmp_path)
    assert sum(jobs) < 3 * 10**8
    xr.testing.assert_identical(resumed, tb.simulate(**config))


@pytest.mark.parametrize("function", [tb.exact, lambda **x: tb.simulate(**x, trials=999, seed=1)])
def test_an_axis_of_models_holds_each_ones_result(function):
    common = {"p_h": [0.6, 0.7], "p_m": 0.8, "kappa_hh": 0.3, "kappa_hm": [-0.1, 0.1]}
    both = function(**common, model=MODELS)
    assert both.gain.dims == ("model", "p_h", "kappa_hm") and both.format_version == 2
    for model in MODELS:
        assert_same_numbers(both.sel(model=model), function(**common, model=model))
        assert Config.of(both.sel(model=model)).options.model == model


def test_a_model_is_added_to_a_stored_sweep(tmp_path, jobs):
    config = DRAWS | {"p_h": [0.6, 0.7], "p_m": 0.8}
    first = tb.run(config, tmp_path)
    jobs.clear()
    both = tb.run(config | {"model": MODELS[::-1]}, tmp_path)
    assert sum(jobs) == 2 * 3001
    xr.testing.assert_identical(both, tb.simulate(**config, model=MODELS[::-1]))
    joined = xr.concat(
        [first, tb.simulate(**config, model=MODELS[1])], pd.Index(MODELS, name="model")
    )
    assert tb.verify(joined).passed and tb.verify(both.sel(model=MODELS[0])).passed
    assert not tb.verify(both.assign_coords(model=MODELS)).passed
    with pytest.raises(tb.InputError, match="model = 'shared-difficulty'"):
        tb.run(config, tmp_path)


@st.composite
def sweeps(draw):
    """Parameters as numbers, axes, or arrays along shared dimensions."""
    value, sizes = st.sampled_from([0.1, 0.2, 0.6, 0.7, 0.8]), {"a": 2, "b": 3}
    given = {}
    for name in "p_h", "p_m", "kappa_hh":
        dims = draw(st.sampled_from([None, (), ("a",), ("b",), ("b", "a")]))
        if dims is None:
            given[name] = draw(st.lists(value, min_size=1, max_size=3, unique=True))
        else:
            shape = [sizes[dim] for dim in dims]
            values = [draw(value) for _ in np.ndindex(*shape)]
            given[name] = along(dims, np.reshape(values, shape))
    return given | {"trials": draw(st.integers(1, 3000)), "seed": draw(st.integers(0, 2**70))}


@given(sweeps())
def test_every_cell_is_found_by_its_values(given):
    grid = Config.parse("rules", given).grid
    (whole,) = grid.tiles(grid.size)
    cells = [tuple(row) for row in whole.rows(list(whole.parameters.values())).T]
    assert whole.flat(Lookup(grid).places(whole.parameters)).tolist() == list(
        map(cells.index, cells)
    )


@settings(max_examples=8)
@given(sweeps(), st.integers(1, 7))
def test_a_result_does_not_depend_on_its_tiles_and_reads_back(tmp_path_factory, given, cells):
    whole, folder, tiles = tb.simulate(**given), tmp_path_factory.mktemp("out"), Config.tiles
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Config, "tiles", lambda self, most: tiles(self, min(most, cells)))
        xr.testing.assert_identical(tb.run(given, folder), whole)
    tb.save(whole, folder / "saved.nc")
    xr.testing.assert_identical(xr.load_dataset(folder / "saved.nc"), whole)
    xr.testing.assert_identical(tb.run(folder / "saved.nc", folder / "again.nc"), whole)


def test_a_point_may_be_called_na(tmp_path):
    (path := tmp_path / "points.csv").write_text("point,p_h\nNA,0.6\nZA,0.7\n")
    assert tb.exact(points=path, p_m=0.8).point.values.tolist() == ["NA", "ZA"]


def test_a_spreadsheets_blank_rows_and_names_are_no_trouble(tmp_path):
    (tmp_path / "a.csv").write_text("study,p_h,classes\nskin,0.7,3\n,0.8,4\n,,\n")
    ds = tb.exact(points=tmp_path / "a.csv", p_m=0.8)
    assert (ds.study.values.tolist(), ds.classes.values.tolist()) == (["skin", ""], [3, 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p_h,kappa_hh\n0.7,0.1\n#DIV/0!,0.1", "p_h = '#DIV/0!', in row 2,"),
        ("p_h,kappa_hh\n0.7,0.1\n,0.1", "a value is missing"),
        ("p_h,kapa_hh\n0.7,0.1\n0.8,", "Did you mean 'kappa_hh'"),
        ("p_h;kappa_hh\n0.7;0.1", "not separated by commas"),
        ("p_h;kappa_hh\n0,7;0,1", "commas and decimal points"),
    ],
)
def test_a_file_of_points_is_refused_with_what_to_mend(text, message, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(tb.InputError, match=message):
        tb.exact(points=tmp_path / "a.csv", p_m=0.8)
