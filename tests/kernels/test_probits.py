import numba
import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr, ndtri

import tiebreak as tb
from tiebreak.kernels import probits
from tiebreak.kernels.decisions import BLOCK, DIFFICULTY_PURPOSE
from tiebreak.kernels.simd import load, store
from tiebreak.models.roster import Draw
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.simulators.program import purpose
from tiebreak.sweeps.simulators.rules import RuleSimulator


@numba.njit
def rough(drawn, deviates, quantiles, levels):
    for at in range(0, drawn.shape[1], 32):
        x = load(drawn, 0, at)
        store(quantiles, 0, at, probits.rough_quantile(x, probits.rough_log(x)))
        store(levels, 0, at, probits.rough_level(load(deviates, 0, at)))


def test_the_rough_functions_keep_within_their_bounds():
    rng, size = np.random.default_rng(0), 2**20
    z = np.r_[rng.uniform(-4.2, 4.2, size - 2**10), rng.uniform(-6.2, 6.2, 2**10)]
    drawn = np.floor((ndtr(z) - 0.5) * 2**32).astype(np.int32)[None]
    deviates = z.astype(np.float32)[None]
    quantiles, levels = np.empty((2, 1, size), np.float32)
    rough(drawn, deviates, quantiles, levels)
    used = abs(quantiles[0]) < probits.EDGE
    assert abs(quantiles[0] - z)[used].max() < 0.9 * probits.QUANTILE_ERROR
    error = abs(levels[0] - 2.0**23 - 2**16 * ndtr(deviates[0].astype(float)))
    assert error[abs(z) < probits.EDGE + 0.01].max() < probits.LEVEL_ERROR
    assert error.max() < probits.LEVEL_ERROR_BEYOND_EDGE
    assert levels.min() >= 2**23 and levels.max() < 2**23 + 2**16


@pytest.mark.parametrize(
    "cell",
    [
        {"p_h": 0.7, "p_m": 0.8, "kappa_hh": 0.3, "kappa_hm": 0.2},
        {"p_h": 0.9999, "p_m": 1e-5, "kappa_hh": 0.1},
        {"p_h": 0.5, "p_m": 0.5, "kappa_hh": 1, "kappa_hm": -0.999},
        {"p_h": 0.6, "p_m": 0.6, "kappa_hh": 0.99999, "kappa_hm": 0.95},
        {"sens_h": 0.6, "spec_h": 0.95, "sens_m": 0, "spec_m": 1, "kappa_hh": 0.6},
    ],
)
def test_every_draw_is_what_the_definition_gives_in_double_precision(cell):
    settings = cell | {"model": "shared-difficulty", "trials": 12 * BLOCK, "seed": 1}
    table = tb.draw_decisions(**settings, humans=1)
    simulator = RuleSimulator(Config.parse("rules", settings))
    tile = next(simulator.config.grid.tiles(1))

    def uniforms(stream, dtype):
        key, row = simulator.keys(tile)[0], np.empty((1, BLOCK), dtype)
        return np.concatenate([probits.uniforms(key, i, stream, row) for i in range(12)])

    z = ndtri(uniforms(DIFFICULTY_PURPOSE, np.int32) + 0.5)
    for role, said in ("H", table.decision), ("M", table.machine):
        u = uniforms(purpose(Draw(role)), np.uint16)
        sides = [side.model.numbers[role] for side in simulator.team(tile).sides]
        right = [x.loading * z + x.noise * ndtri(u) < x.cut for x in sides]
        np.testing.assert_array_equal(said == table.truth, np.choose(table.truth, right))
        assert stats.kstest(u * 2**16 % 1, "uniform").pvalue > 1e-4
