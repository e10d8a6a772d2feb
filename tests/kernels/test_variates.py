from itertools import islice

import numba
import numpy as np
import pytest
from naive_kernels import naive_betas, naive_streams
from naive_sweeps import splitmix64, xoshiro256pp
from scipy import special, stats

from tiebreak.kernels import elementary
from tiebreak.kernels.betas import TOP, Attempts, draw_betas
from tiebreak.kernels.counts import split_trials
from tiebreak.kernels.simd import LANES, load, scratch, store
from tiebreak.kernels.streams import stream, words

LEVEL = 1e-4


def test_the_twins_give_the_published_outputs():
    assert list(islice(splitmix64(1234567), 2)) == [6457827717110365317, 3203168211198807973]
    assert list(islice(xoshiro256pp([1, 2, 3, 4]), 3)) == [41943041, 58720359, 3588806011781223]


def test_each_lane_is_xoshiro256pp_seeded_by_splitmix64():
    @numba.njit
    def draw(out):
        generator = stream(np.uint64(77), 5, 3)
        for row in range(len(out)):
            bits, generator = words(generator)
            store(out, row, 0, bits)

    draw(out := np.zeros((100, LANES), np.uint64))
    for lane, twin in zip(out.T, naive_streams(77, 5, 3), strict=True):
        assert lane.tolist() == list(islice(twin, 100))


def test_elementary_functions():
    @numba.njit
    def apply(x, out):
        for at in range(0, x.shape[1], LANES):
            store(out, 0, at, elementary.log(load(x, 0, at)))
            store(out, 1, at, elementary.log1p(load(x, 1, at)))
            store(out, 2, at, elementary.exp(load(x, 2, at)))
            sin, cos = elementary.sin_cos(load(x, 3, at))
            store(out, 3, at, sin)
            store(out, 4, at, cos)

    u = np.random.default_rng(0).uniform(-1, 1, 16_000)
    x = np.array([10 ** (300 * u**9), u**15, 700 * u**3, u * np.pi / 2])
    apply(x, out := np.empty((5, len(u))))
    np.testing.assert_allclose(
        out[:4], [np.log(x[0]), np.log1p(x[1]), np.exp(x[2]), np.sin(x[3])], rtol=1e-15
    )
    np.testing.assert_allclose(out[4], np.cos(x[3]), rtol=0, atol=1e-14)


@numba.njit
def fill_with_betas(variates, order, shapes, by_logs, space):
    vectors = variates.size // LANES
    draw_betas(variates, order, vectors, shapes, by_logs, space, stream(np.uint64(1), 0, 0))


def betas(alpha, beta, count, by_logs=True):
    variates, order = np.empty((2, 1, count))
    fill_with_betas(variates, order, (float(alpha), float(beta)), by_logs, Attempts.allocate())
    return variates[0] / TOP, order[0]


@pytest.mark.parametrize(("alpha", "beta"), [(1, 1), (1, 2.5), (9, 4), (0.4, 3), (2e6, 1.5)])
def test_betas_are_those_of_the_twin(alpha, beta):
    lanes = naive_streams(1, 0, 0)
    expected = np.concatenate([naive_betas(lanes, alpha, beta) for _ in range(150)])
    for by_logs in True, False:
        variates, order = betas(alpha, beta, len(expected), by_logs)
        np.testing.assert_allclose(variates, expected, rtol=1e-11)
        assert (np.diff(expected[order.argsort()]) > -1e-15).all()


@pytest.mark.parametrize(
    ("alpha", "beta"), [(1, 1), (5, 3), (0.5, 0.5), (0.02, 0.3), (0.3, 7.5), (1, 2000), (1e6, 3e6)]
)
def test_beta(alpha, beta):
    odds = betas(alpha, beta, 200_000)[1]
    lower, upper = (
        special.betainc(alpha, beta, special.expit(odds)),
        special.betainc(beta, alpha, special.expit(-odds)),
    )
    assert stats.kstest(np.where(odds < 0, lower, 1 - upper), "uniform").pvalue > LEVEL


def binomials(n, p, keys):
    """One split, whose yeses go to the tally."""
    tallies = np.zeros((1, len(keys)), np.int64)
    n, p = (
        np.broadcast_to(n, keys.shape).copy(),
        np.broadcast_to(p, (1, len(keys))).astype(float, order="C"),
    )
    split_trials(
        scratch(3, LANES, float), np.array([[1, 0]]), np.array([[[2], [0]]]), keys, p, n, tallies
    )
    return tallies[0]


@pytest.mark.parametrize(
    ("n", "p"),
    [
        (1, 0.3),
        (19, 0.5),
        (20, 0.5),
        (60, 0.8),
        (1000, 0.011),
        (10**12, 3e-12),
        (10**9, 0.37),
        (10**15, 0.6),
    ],
)
def test_binomial(n, p):
    draws = binomials(n, p, np.arange(400_000, dtype=np.uint64))
    spread = np.sqrt(n * p * (1 - p))
    edges = np.unique(np.floor(n * p + spread * np.linspace(-3.8, 3.8, 60)).clip(0, n - 1))
    below = stats.binom.cdf(edges, n, p) if spread < 1e6 else stats.norm.cdf(edges, n * p, spread)
    seen = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    assert stats.chisquare(seen, np.diff(below, prepend=0, append=1) * len(draws)).pvalue > LEVEL


def test_a_binomial_does_not_depend_on_its_neighbours():
    rng = np.random.default_rng(1)
    n, p = rng.choice([0, 5, 50, 10**9], 999), rng.choice([0, 1e-9, 0.3, 0.9, 1], 999)
    keys, order = np.arange(999, dtype=np.uint64), rng.permutation(999)
    draws = binomials(n, p, keys)
    assert (draws[order] == binomials(n[order], p[order], keys[order])).all()
    assert (draws[p == 0] == 0).all() and (draws[p == 1] == n[p == 1]).all()
