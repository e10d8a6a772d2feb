import inspect
import json
import pydoc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

import tiebreak as tb
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.grid import PROBABILITY
from tiebreak.sweeps.linking import read_grid
from tiebreak.theory import Region

SWEEPS = {
    "decisions": (tb.simulate, {"p_m": 0.8, "kappa_hh": 0.2, "trials": 70_001}, "p_h"),
    "counts": (tb.simulate, {"p_m": 0.8, "sampler": "counts", "trials": 10**12}, "p_h"),
    "difficulty": (
        tb.simulate,
        {"p_m": 0.8, "kappa_hh": 0.3, "kappa_hm": 0.1, "model": "shared-difficulty", "trials": 999},
        "p_h",
    ),
    "precision": (tb.simulate, {"p_m": 0.8, "precision": 0.002}, "p_h"),
    "pools": (
        tb.simulate_similarity,
        {"beta": 0.5, "cases": 9, "correlation": 1, "pools": 333},
        "alpha",
    ),
    "pilot": (tb.simulate_similarity, {"beta": 0.5, "cases": 9, "precision": 0.02}, "alpha"),
}


@pytest.mark.parametrize("kind", SWEEPS)
def test_a_cell_depends_on_nothing_but_its_seed_and_settings(kind):
    simulate, settings, axis = SWEEPS[kind]
    whole = simulate(**settings, **{axis: np.linspace(0.5, 0.9, 41)}, seed=1, workers=3)
    for values in 0.57, [0.9, 0.57, 0.5]:
        part = simulate(**settings, **{axis: values}, seed=1, workers=1)
        xr.testing.assert_identical(part, whole.sel({axis: values}))
    assert not simulate(**settings, **{axis: 0.57}, seed=2).tally.equals(
        whole.tally.sel({axis: 0.57})
    )


def test_one_huge_cell_is_shared_among_the_workers_without_changing_it(jobs):
    settings = {"p_h": 0.7, "p_m": 0.8, "trials": 10**9 + 7, "seed": 1}
    shared = tb.simulate(**settings, workers=4)
    assert max(jobs) < 10**9 / 7
    assert sum(jobs) == 10**9 + 7
    xr.testing.assert_identical(shared, tb.simulate(**settings, workers=1))


def test_calls_from_several_threads():
    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(
            lambda _: tb.simulate(p_h=[0.6, 0.7], p_m=0.8, seed=1), range(4)
        )
    assert all(first.identical(other) for other in others)


def test_the_result_is_labelled_described_and_can_be_run_again():
    ds = tb.simulate(
        p_h=np.linspace(0.5, 1, 101), p_m=[0.7], rules=["HMH:2", "majority", "machine"]
    )
    assert ds.accuracy.dims == ("rule", "p_h", "p_m")
    assert ds.rule.values.tolist() == ["HMH:2", "majority", "machine"]
    assert ds.sel(p_h=0.57).kappa_hh == 0
    assert all(variable.attrs["long_name"] for variable in ds.variables.values())
    assert ds.region.flag_meanings == "infeasible neither machine majority both unresolved"
    assert ds.region_exact.flag_values.tolist() == [0, 1, 2, 3, 4]
    again = tb.simulate(p_h=ds.p_h, p_m=ds.p_m, **json.loads(ds.options))
    xr.testing.assert_identical(ds, again)
    assert tb.simulate(p_h=0.7, p_m=0.7, trials=1).seed != ds.seed


def test_regions_are_unresolved_only_near_ties_and_otherwise_right():
    axis = np.linspace(0.5, 0.95, 46)
    ds = tb.simulate(p_h=axis, p_m=axis, kappa_hh=0.2, kappa_hm=0.2, seed=1)
    unresolved = ds.region == Region.UNRESOLVED
    assert (unresolved | (ds.region == ds.region_exact)).all()
    assert unresolved.where(ds.p_h == ds.p_m, True).all()
    assert unresolved.mean() < 0.15
    assert (ds.accuracy.isnull() == ~ds.feasible).all() and not ds.feasible.all()


def test_compare_names_other_pairs():
    one = tb.simulate(p_h=0.7, p_m=0.8, compare=("hct", "majority5"), seed=1)
    assert one.gain == pytest.approx(
        one.accuracy.sel(rule="hct") - one.accuracy.sel(rule="majority5")
    )
    two = tb.exact(p_h=0.7, p_m=0.8, compare=[("hct", "H:1"), ("machine", "hct")])
    assert two.gain.to_series().to_dict() == pytest.approx(
        {"hct - human": 0.126, "machine - hct": -0.026}
    )
    assert {"gain", "region"}.isdisjoint(tb.simulate(p_h=0.7, p_m=0.8, rules="human"))


def test_precision_bounds_the_error_without_waste():
    rules = tb.simulate(p_h=np.linspace(0, 1, 21), p_m=[0.5, 0.99, 1], precision=5e-4, seed=1)
    worst = rules.accuracy_se.max("rule")
    assert worst.max() <= 5e-4 and worst.median() > 4.8e-4
    assert rules.trials.sel(p_h=1, p_m=1) < rules.trials.max() / 50
    pools = tb.simulate_similarity(
        alpha=range(1, 9), beta=[1, 3], cases=[5, 50], precision=4e-3, seed=1
    )
    assert pools.spearman_se.max() <= 4e-3 and pools.spearman_se.median() > 3.3e-3
    assert tb.verify(rules).passed and tb.verify(pools).passed


def test_raw_draws_are_rating_tables():
    decisions = tb.read_ratings(tb.draw_decisions(p_h=0.7, p_m=0.8, trials=50, seed=1))
    assert (len(decisions.cases), len(decisions.raters), decisions.machines) == (
        50,
        3,
        ("machine",),
    )
    pools = tb.read_ratings(tb.draw_pools(alpha=5, beta=2, cases=20, raters=6, pools=2, seed=1))
    assert (len(pools.cases), len(pools.raters), len(pools.decision)) == (40, 12, 240)


@pytest.mark.parametrize("seed", range(20))
def test_tiles_cover_the_grid_in_order(seed):
    rng = np.random.default_rng(seed)
    axes = {name: rng.random(rng.integers(1, 9)) for name in "abc"} | {"d": 0.5}
    grid, limit = read_grid(axes, dict.fromkeys("adbc", PROBABILITY)), int(rng.integers(1, 90))
    order, seen = np.arange(grid.size).reshape(list(grid.sizes.values())), 0
    for tile in grid.tiles(limit):
        assert tile.offset == seen and tile.size <= limit
        assert order[tuple(tile.slices.values())].ravel().tolist() == list(
            range(seen, seen + tile.size)
        )
        seen += tile.size
    assert seen == grid.size


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"p_h": 1.2}, "p_h = 1.2 is out of range. Give a number from 0 to 1"),
        ({"p_h": [70, 80]}, "such as 0.7 for 70%"),
        ({"p_m": np.nan}, "p_m = nan"),
        ({"kappa_hh": -1.5}, "from -1 to 1"),
        ({"p_h": []}, "p_h is empty"),
        ({"p_h": [0.3, 0.1 + 0.2]}, "p_h lists 0.3 more than once"),
        ({"p_h": [[0.5, 0.6]]}, "flat list"),
        ({"p_h": "high"}, "p_h = 'high'"),
        ({"p_h": None}, "p_h is missing"),
        ({"sens_h": 0.7}, "either p_h, or both"),
        ({"trials": 0}, "trials = 0"),
        ({"trials": 1.5}, "trials = 1.5"),
        ({"trials": True}, "trials = True"),
        ({"trials": 10**16}, "less than or equal"),
        ({"trials": 10, "precision": 0.1}, "only one"),
        ({"precision": 1e-12}, "Ask for 2e-8 or more"),
        ({"seed": -1}, "seed = -1"),
        ({"model": "leader"}, "model = 'leader'"),
        ({"sampler": "fast"}, "'decisions' or 'counts'"),
        ({"compare": ["hct"]}, "pair of rules"),
        ({"workers": 0}, "workers = 0"),
        (dict.fromkeys(("p_h", "p_m", "kappa_hh"), np.linspace(0, 1, 10**4)), "too large.*memory"),
        ({"p_h": {"start": 0, "stop": 1, "step": 1e-12}}, "larger step"),
    ],
)
def test_bad_input_names_the_key_the_value_and_the_mend(change, message):
    with pytest.raises(tb.InputError, match=message):
        tb.simulate(**{"p_h": 0.7, "p_m": 0.8} | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": 0}, "alpha = 0"),
        ({"cases": 2.5}, "whole number"),
        ({"raters": 1}, "from 2 to"),
        ({"cases": 10**6, "raters": 10**4}, "answers a pool"),
        ({"precision": 1e-7}, "larger standard error"),
    ],
)
def test_bad_pools(change, message):
    with pytest.raises(tb.InputError, match=message):
        tb.simulate_similarity(**{"alpha": 2, "beta": 1, "cases": 10} | change)


@pytest.mark.parametrize(
    "axis",
    [
        {"start": 0.9, "stop": 0, "step": -0.3},
        np.arange(1, -0.01, -0.1),
        np.linspace(-0.3, 0.6, 10),
    ],
)
def test_an_axis_through_zero_holds_zero(axis):
    assert tb.exact(p_h=1, p_m=0.8, kappa_hh=axis).feasible.sel(kappa_hh=0)


def test_settings_are_named_and_rules_may_be_objects():
    with pytest.raises(TypeError, match="trials"):
        tb.exact(p_h=0.7, p_m=0.8, trials=5)
    assert "p_h: Axis | None = None" in pydoc.render_doc(tb.simulate).replace("'", "")
    tree, human = tb.Rule.parse("hct"), tb.Rule.parse("human")
    xr.testing.assert_identical(
        tb.simulate(p_h=0.7, p_m=0.8, rules=tree, compare=(tree, human), seed=1),
        tb.simulate(p_h=0.7, p_m=0.8, rules="hct", compare=("hct", "human"), seed=1),
    )


@pytest.mark.parametrize(
    "name",
    [
        "exact",
        "simulate",
        "draw_decisions",
        "simulate_similarity",
        "simulate_selection",
        "draw_pools",
    ],
)
def test_every_parameter_reaches_the_config_under_its_own_name(name, monkeypatch):
    def stop(kind, settings, **extras):
        raise LookupError(settings | extras)

    monkeypatch.setattr(Config, "parse", stop)
    function = getattr(tb, name)
    given = {
        key: key for key in inspect.signature(function).parameters.keys() - {"client", "humans"}
    }
    with pytest.raises(LookupError) as stopped:
        function(**given)
    assert stopped.value.args[0] == given


def test_raw_draws_are_of_one_model():
    with pytest.raises(tb.InputError, match="model is a sequence"):
        tb.draw_decisions(p_h=0.7, model=["opinion-leader", "shared-difficulty"])


@pytest.mark.parametrize(
    "more", [{}, {"seed": 0}, {"roles": {"senior": {"p": 0.9}}}, {"kappa_basis": "decision"}]
)
def test_one_cell_is_described_as_a_grid_is(more):
    function, team = tb.simulate if "seed" in more else tb.exact, {"p_m": 0.8, "kappa_hh": 0.4}
    xr.testing.assert_identical(
        function(p_h=0.7, **team, **more), function(p_h=[0.7], **team, **more).squeeze("p_h")
    )


def test_results_of_one_cell_share_nothing():
    first, second = (tb.exact(p_h=p_h, p_m=0.8) for p_h in (0.6, 0.7))
    first.accuracy[:], first.accuracy.attrs["note"], first.attrs["note"] = 0, "mine", "mine"
    xr.testing.assert_identical(second, tb.exact(p_h=[0.7], p_m=0.8).squeeze("p_h"))
    assert first.p_h == 0.6


def test_tiny_values_are_kept():
    assert tb.exact(p_h=[1e-13, 0.5], p_m=1e-20).sel(p_h=1e-13).p_m == 1e-20
