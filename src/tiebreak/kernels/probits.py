"""Agents who share a normal difficulty: exact draws at the price of rough ones.

A trial has a uniform number V, whose normal quantile is its difficulty z. An agent has a uniform
number U, and is right when U < Φ((cut − loading × z) / noise). The first 32 bits of V and 16 of U,
with short polynomials in single precision, settle all but a few comparisons in 10,000. Only
those get further digits and double precision. So the draws do not depend on the polynomials.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Words
from tiebreak.kernels.elementary import polynomial
from tiebreak.kernels.jit import inline, kernel
from tiebreak.kernels.labels import Shorts
from tiebreak.kernels.simd import (
    LANES,
    Vector,
    convert,
    fma,
    load,
    magnitude,
    narrow,
    pack,
    scratch,
    store,
    unpack,
    view,
    where,
)
from tiebreak.kernels.streams import Generator, further_digits, origin, stream_from, words

EDGE = 3.8  # the polynomials hold for normal deviates up to this size
# Bounds on their errors, which the tests check. Levels are 2¹⁶ times a chance.
QUANTILE_ERROR, LEVEL_ERROR, LEVEL_ERROR_BEYOND_EDGE = 1e-4, 3, 7

_LEVELS = 2**16
_FLOATS = 2 * LANES  # of single precision in a vector
_LITTLE_NOISE, _NO_NOISE = 1e-5, 1e-30  # the least that rough and full comparisons divide by
_STEEPEST = 0.4  # slope of Φ
_WHOLE = 2.0**23  # a number under 2^16 added to this appears, rounded, in the sum's lowest bits


def _fitted(
    function: Callable[[float], float], low: float, high: float, terms: int
) -> tuple[float, ...]:
    """A polynomial through Chebyshev's points, highest power first."""
    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(function), terms - 1, (low, high))
    return tuple(fit.convert(kind=np.polynomial.Polynomial).coef[::-1].astype(np.float32))


def _quantile_over_x(log: float) -> float:
    x = math.sqrt(1 - 2**log)
    return NormalDist().inv_cdf((1 + x) / 2) / x


_LOG2 = _fitted(math.log2, 1, 2, 6)
_QUANTILE = _fitted(_quantile_over_x, -11.8, 0, 8)  # of log₂(1 − x²), where x = 2V − 1
_CHANCE = _fitted(lambda s: math.erf((s / 2) ** 0.5) / 2 / s**0.5 * _LEVELS, 0, EDGE**2, 8)


class Difficulty(NamedTuple):
    """Working memory for a block of trials."""

    drawn: NDArray[np.int32]
    """2³²(V − ½), rounded down."""
    rough: NDArray[np.float32]
    """The difficulty, to within `QUANTILE_ERROR`."""
    doubts: NDArray[np.int64]
    """For each word of trials with an unsettled comparison: its place, and which trials."""
    doubted: Shorts
    """The agent's first bits in those words."""

    @classmethod
    def allocate(cls, trials: int) -> "Difficulty":
        return cls(
            drawn=scratch(1, trials, np.int32),
            rough=scratch(1, trials, np.float32),
            doubts=np.empty((2, trials // 64), np.int64),
            doubted=scratch(1, trials, np.uint16),
        )


Probit = tuple[float, float, float]
"""Cut, loading and noise."""
Agent = tuple[Probit, Probit]
"""On negative and on positive cases."""


@inline
def draw_difficulty(space: Difficulty, start: np.uint64, span: tuple[int, int]) -> None:
    drawn, rough, generator = space.drawn, space.rough, stream_from(start)
    begin, end = 64 * span[0], 64 * span[1]
    # In two loops, the chains of steps are short enough for the processor to overlap them.
    for at in range(begin, end, _FLOATS):
        bits, generator = words(generator)
        store(drawn, 0, at, view(bits, np.int32))
        store(rough, 0, at, rough_log(view(bits, np.int32)))
    for at in range(begin, end, _FLOATS):
        z = rough_quantile(load(drawn, 0, at), load(rough, 0, at))
        store(rough, 0, at, z)
        beyond = pack(~(magnitude(z) < EDGE))
        while beyond:
            column, beyond = at + _lowest_set(beyond), beyond & beyond - 1
            rough[0, column] = _quantile(space, column, further_digits(start, column - begin))


@inline
def set_levels(
    levels: Shorts, row: int, space: Difficulty, agent: Agent, truth: Words, span: tuple[int, int]
) -> None:
    """Fill a row with about 2¹⁶ times the agent's chance in each trial."""
    (start, slope), (start_if_positive, slope_if_positive) = _line(agent[0]), _line(agent[1])
    rough, by_class = space.rough, agent[0] != agent[1]

    def level(at: int, positives: np.uint64) -> Vector:
        z = load(rough, 0, at)
        t = fma(z, slope, start)
        if by_class:
            t = where(unpack(positives, z), fma(z, slope_if_positive, start_if_positive), t)
        return rough_level(t)

    for word in range(*span):
        first = level(64 * word, truth[word])
        second = level(64 * word + _FLOATS, truth[word] >> np.uint64(_FLOATS))
        store(levels, row, 64 * word, narrow(first, second))


@inline
def draw_probit(
    right: Words,
    levels: Shorts,
    row: int,
    space: Difficulty,
    agent: Agent,
    generator: Generator,
    span: tuple[int, int],
) -> int:
    """Compare U's first bits with a row of levels. Returns how many words hold a close call."""
    blur = max(abs(_line(agent[0])[1]), abs(_line(agent[1])[1])) * QUANTILE_ERROR
    error = max(LEVEL_ERROR + math.ceil(_STEEPEST * blur * _LEVELS), LEVEL_ERROR_BEYOND_EDGE)
    margin, width = min(error, _LEVELS // 2), min(2 * error, _LEVELS - 1)
    doubts, doubted, count = space.doubts, space.doubted, 0
    for word in range(*span):
        drawn, generator = words(generator)
        u, level = view(drawn, np.uint16), load(levels, row, 64 * word)
        right[word] = pack(u < level)
        # The difference wraps around, which can only add doubts.
        doubt = pack(u - level + margin <= width)
        # Always written and seldom kept, which is cheaper than a branch that is hard to predict.
        doubts[0, count], doubts[1, count] = word, doubt
        store(doubted, 0, 64 * count, u)
        count += doubt != 0
    return count


@inline
def settle_doubts(
    right: Words,
    space: Difficulty,
    count: int,
    agent: Agent,
    truth: Words,
    origins: tuple[np.uint64, np.uint64],
    first_word: int,
) -> None:
    """Make the close calls in full. `origins` are those of the streams of V and of U."""
    for i in range(count):
        word, doubt = space.doubts[0, i], space.doubts[1, i]
        right[word] &= ~np.uint64(doubt)
        while doubt:
            lane, doubt = _lowest_set(doubt), doubt & doubt - 1
            bit, trial = np.uint64(1 << lane), 64 * (word - first_word) + lane
            cut, loading, noise = agent[1] if truth[word] & bit else agent[0]
            z = _quantile(space, 64 * word + lane, further_digits(origins[0], trial))
            u = (space.doubted[0, 64 * i + lane] + further_digits(origins[1], trial)) / _LEVELS
            if u < _normal_below((cut - loading * z) / (noise + _NO_NOISE)):
                right[word] |= bit


@kernel
def uniforms(key: np.uint64, block: int, purpose: int, first_bits: NDArray[np.integer]) -> Floats:
    """A block's U in full, given a row of 16-bit numbers to fill; or V − ½, given signed 32-bit."""
    start = origin(key, block, purpose)
    generator, raw = stream_from(start), first_bits.view(np.uint64)
    for at in range(0, raw.shape[1], LANES):
        drawn, generator = words(generator)
        store(raw, 0, at, drawn)
    full = np.empty(first_bits.shape[1])
    for trial in range(len(full)):
        full[trial] = first_bits[0, trial] + further_digits(start, trial)
    return full / 256.0**first_bits.itemsize


@inline
def rough_log(drawn: Vector) -> Vector:
    """log₂(1 − x²), where x = 2V − 1."""
    x = convert(drawn, np.float32) * 2.0**-31
    bits = view(fma(x, 0 - x, 1), np.int32)
    mantissa = view(bits & 0x7FFFFF | 0x3F800000, np.float32)
    log = convert((bits >> 23) - 127, np.float32) + polynomial(mantissa, _LOG2)
    return where(log > -12.5, log, -12.5)


@inline
def rough_quantile(drawn: Vector, log: Vector) -> Vector:
    return convert(drawn, np.float32) * 2.0**-31 * polynomial(log, _QUANTILE)


@inline
def rough_level(t: Vector) -> Vector:
    """About 2¹⁶ Φ(t), in the lowest bits."""
    t = where(t < EDGE, t, EDGE)
    t = where(t > -EDGE, t, -EDGE)
    return fma(t, polynomial(t * t, _CHANCE), _WHOLE + _LEVELS / 2)


@inline
def _line(probit: Probit) -> tuple[float, float]:
    """(cut − loading × z) / noise. With next to no noise, no trial near the cut settles."""
    cut, loading, noise = probit
    return cut / max(noise, _LITTLE_NOISE), -loading / max(noise, _LITTLE_NOISE)


@inline
def _quantile(space: Difficulty, column: int, further: float) -> float:
    """By Φ⁻¹'s Taylor series about the rough value, in the nearer tail to lose no digits."""
    drawn = space.drawn[0, column]
    tail = (2.0**31 + drawn + further if drawn < 0 else 2.0**31 - drawn - further) * 2.0**-32
    z = -abs(np.float64(space.rough[0, column]))
    for _ in range(50):
        step = (_normal_below(z) - tail) * math.sqrt(2 * math.pi) * math.exp(z * z / 2)
        z -= step * (1 - step * (z / 2 - step * (2 * z * z + 1) / 6))
        if abs(step) < QUANTILE_ERROR:  # the error left is about its fourth power
            break
    return z if drawn < 0 else -z


@inline
def _normal_below(x: float) -> float:
    return 0.5 * math.erfc(-x * math.sqrt(0.5))


@inline
def _lowest_set(bits: int) -> int:
    """The place of the lowest bit that is set, read from a float's exponent."""
    return int(np.float64(np.uint64(bits & -bits)).view(np.int64) >> 52) - 1023
