from pathlib import Path

import naive_sweeps as naive
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tiebreak as tb
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.parts import simulated
from tiebreak.sweeps.simulators.base import Job


def test_all_900_reference_cells():
    reference = pd.read_csv(Path(__file__).parents[1] / "data" / "similarity_values.csv")
    reference = reference.set_index(["alpha", "beta", "cases", "correlation"]).to_xarray()
    ds = tb.simulate_similarity(**{d: reference[d] for d in reference.dims}, pools=20_000, seed=1)
    z = (
        (ds.spearman - reference.spearman) / np.hypot(ds.spearman_se, reference.spearman_se)
    ).values
    assert z.size == 900
    assert abs(z).max() < stats.norm.isf(1e-3 / 900)
    assert abs(z.mean()) < 4 / 900**0.5
    assert abs(z.std() - 1) < 4 / 1800**0.5
    assert tb.verify(ds).passed


@pytest.mark.parametrize(
    ("raters", "cases", "correlation", "pools"),
    [(3, 2, 0, 100), (4, 7, 1, 33), (10, 25, 0.5, 70), (17, 1, 0.2, 31), (130, 40, 0.9, 5)],
)
def test_simulate_measures_the_raw_pools_as_the_twin_does(raters, cases, correlation, pools):
    settings = {"alpha": 3, "beta": 1.5, "raters": raters, "cases": cases, "pools": pools}
    settings |= {"correlation": correlation, "seed": 3}
    ds, table = tb.simulate_similarity(**settings), tb.draw_pools(**settings)
    skill, answers = (
        table[c].to_numpy().reshape(pools, cases, raters) for c in ("latent_accuracy", "decision")
    )
    rho, similarity = np.array(
        [naive.measure_pool(s[0], a.T) for s, a in zip(skill, answers, strict=True)]
    ).T
    assert ds.undefined == np.isnan(rho).sum()
    assert ds.spearman == pytest.approx(np.nanmean(rho), abs=1e-9)
    assert ds.spearman_se == pytest.approx(stats.sem(rho, ddof=0, nan_policy="omit"), abs=1e-7)
    assert ds.similarity == pytest.approx(similarity.mean(), abs=1e-9)
    assert ds.accuracy == pytest.approx((table.decision == table.truth).mean(), abs=1e-9)


@pytest.mark.parametrize("cell", [(4, 2, 6, 0.6, 5), (0.6, 0.4, 9, 0.25, 3), (2, 2, 5, 1, 4)])
def test_the_coupling_is_the_papers_list_procedure(cell):
    rng = np.random.default_rng(4)
    twin = np.array([naive.measure_pool(*naive.draw_pool(rng, *cell)) for _ in range(2500)]).T
    names = "alpha", "beta", "cases", "correlation", "raters"
    ds = tb.simulate_similarity(**dict(zip(names, cell, strict=True)), pools=200_000, seed=4)
    for name, values in zip(("spearman", "similarity"), twin, strict=True):
        error = np.hypot(stats.sem(values, nan_policy="omit"), ds[f"{name}_se"])
        assert abs(ds[name] - np.nanmean(values)) < 4 * error


def test_extreme_shapes_and_sizes():
    shapes = [1e-300, 0.001, 1, 1e6, 1e300]
    ds = tb.simulate_similarity(
        alpha=shapes,
        beta=shapes,
        cases=[1, 300],
        correlation=[0, 0.5, 1],
        raters=[2, 9],
        pools=500,
        seed=1,
    )
    assert tb.verify(ds).passed
    assert (ds.undefined.sel(raters=2) == 500).all()
    assert (ds.spearman.isnull() == (ds.undefined == 500)).all()


def test_an_idle_cell_does_not_make_its_neighbour_draw_from_the_start():
    """From the start, these pools would take days."""
    settings = {"alpha": 5, "beta": 3, "cases": 10, "raters": 20, "keep": [3, 30], "p_m": 0.8}
    simulator, tile = next(simulated(Config.parse("selection", settings | {"seed": 1})).tiles())
    work, start = simulator.work(tile, None), np.array([10**12, 0])
    tallies = simulator.sampler(Job(work.keys, work.inputs, start, start + np.array([64, 0])))
    assert tallies.any(axis=0).tolist() == [True, False]
