"""Beta variates, sixteen at a time: the ratio of two Gammas, by Marsaglia and Tsang's method.

A vector takes attempts until every lane of both Gammas has accepted one. Attempts are made in
batches, a step at a time, so that the processor need not wait for any verdict.
"""

import math
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels.elementary import exp, log, log1p, sin_cos
from tiebreak.kernels.jit import inline, subroutine
from tiebreak.kernels.simd import (
    LANES,
    Vector,
    fma,
    load,
    pack,
    repeat,
    scratch,
    sqrt,
    store,
    unpack,
    view,
    where,
)
from tiebreak.kernels.streams import Generator, to_uniform, uniform, words

TOP = 2.0**32 - 1  # a variate of 1, on the scale of a random 32-bit integer

_BATCH = 24
_UNFINISHED = 2 * _BATCH  # the rows of `accepted` that carry a vector into the next batch
_ORDINARY = 1e6  # with larger shapes the variates crowd together, and a shortcut's rounding shows
_EVERY_LANE = 2**LANES - 1


class Attempts(NamedTuple):
    """Working memory. Row 2k is the k-th attempt at the first Gamma, and 2k + 1 at the second."""

    normal: Floats
    uniform: Floats
    rejected: Ints
    """Bits, one for each lane."""
    accepted: Floats
    """The normals that make each finished vector's two Gammas."""

    @classmethod
    def allocate(cls) -> "Attempts":
        normal, uniform, accepted = (scratch(2 * _BATCH + 2, LANES, float) for _ in range(3))
        return cls(normal, uniform, np.empty(2 * _BATCH, np.int64), accepted)


@subroutine
def draw_betas(
    variates: Floats,
    sort_key: Floats,
    count: int,
    shapes: tuple[float, float],
    by_logs: bool,
    space: Attempts,
    generator: Generator,
) -> Generator:
    """Fill `count` vectors of `variates`, times `TOP`, running on from one row to the next.

    `sort_key` sorts as the variates would with no rounding. With `by_logs` it is their log odds.
    Otherwise ordinary shapes skip the logarithms, which changes only the last digit.
    """
    alpha, beta = shapes
    # A shape below 1 is raised by 1, and its Gamma multiplied by a power of a further uniform.
    raised = alpha < 1 or beta < 1
    d_a, d_b = alpha + (alpha < 1) - 1 / 3, beta + (beta < 1) - 1 / 3
    by_logs |= raised or max(alpha, beta) > _ORDINARY
    accepted, shift = space.accepted, log(repeat(d_a) / d_b)
    done, waiting = 0, (_EVERY_LANE, _EVERY_LANE)
    while done < count:
        batch = 1 if raised else min(count - done, _BATCH)  # so that none goes unused
        generator = _draw_attempts(space, batch, generator)
        _judge(space, 0, batch, d_a)
        _judge(space, 1, batch, d_b)
        finished, waiting = _gather(space, batch, waiting)
        for k in range(finished):
            x, y, at = load(accepted, 2 * k, 0), load(accepted, 2 * k + 1, 0), (done + k) * LANES
            if not by_logs:
                ratio = fma(x, _step(d_a), 1) / fma(y, _step(d_b), 1)
                odds = ratio * ratio * (ratio * (d_a / d_b))
                store(sort_key, 0, at, odds)
                store(variates, 0, at, TOP * odds / (1 + odds))
                continue
            a, b = _log_gamma(x, d_a), _log_gamma(y, d_b)
            if raised:
                u, generator = uniform(generator)
                v, generator = uniform(generator)
                a, b = a + log(u) * ((alpha < 1) / alpha), b + log(v) * ((beta < 1) / beta)
            store(sort_key, 0, at, a - b + shift)
        done += finished
    if by_logs:
        for at in range(0, count * LANES, LANES):
            store(variates, 0, at, TOP / (1 + exp(0 - load(sort_key, 0, at))))
    return generator


@inline
def _gather(space: Attempts, batch: int, waiting: tuple[int, int]) -> tuple[int, tuple[int, int]]:
    """Give each attempt to the lanes that wait for one. Returns how many vectors that finishes."""
    normal, _, rejected, accepted = space
    x, y = load(accepted, _UNFINISHED, 0), load(accepted, _UNFINISHED + 1, 0)
    finished, (x_waits, y_waits) = 0, waiting
    for k in range(0, 2 * batch, 2):
        x = where(unpack(x_waits, x), load(normal, k, 0), x)
        y = where(unpack(y_waits, y), load(normal, k + 1, 0), y)
        store(accepted, 2 * finished, 0, x)
        store(accepted, 2 * finished + 1, 0, y)
        x_waits, y_waits = x_waits & rejected[k], y_waits & rejected[k + 1]
        whole = (x_waits | y_waits) == 0
        x_waits, y_waits = x_waits | (whole * _EVERY_LANE), y_waits | (whole * _EVERY_LANE)
        finished += whole
    store(accepted, _UNFINISHED, 0, x)
    store(accepted, _UNFINISHED + 1, 0, y)
    return finished, (x_waits, y_waits)


@inline
def _draw_attempts(space: Attempts, batch: int, generator: Generator) -> Generator:
    normal, uniforms = space.normal, space.uniform
    for k in range(0, 2 * batch, 2):
        u, generator = uniform(generator)
        bits, generator = words(generator)
        store(normal, k, 0, u)
        store(normal, k + 1, 0, view(bits, np.float64))
        for row in k, k + 1:
            u, generator = uniform(generator)
            store(uniforms, row, 0, u)
    for k in range(0, 2 * batch, 2):
        store(normal, k, 0, sqrt(-2 * log(load(normal, k, 0))))
    for k in range(0, 2 * batch, 2):
        x, y = normal_pair(load(normal, k, 0), view(load(normal, k + 1, 0), np.uint64))
        store(normal, k, 0, x)
        store(normal, k + 1, 0, y)
    return generator


@inline
def normal_pair(radius: Vector, bits: Vector) -> tuple[Vector, Vector]:
    """Box and Muller's method: an angle in a half circle, and a spare bit for the side."""
    sin, cos = sin_cos((to_uniform(bits) - 0.5) * math.pi)
    return radius * sin, view(view(radius * cos, np.uint64) ^ (bits << 63), np.float64)


@inline
def _judge(space: Attempts, first: int, batch: int, d: float) -> None:
    """An attempt is accepted if −ln u > 3d ∫ t³/(1 + t) dt from 0 to w.

    With q = 3dw⁴/4, the right side is from q/(1 + 4w/5) to q(1 + w/5)/(1 + w), as 1/(1 + t) is
    convex. The left is from 2(1 − u)/(1 + u) to (1 − u²)/2u. Those bounds seldom leave a doubt.
    """
    normal, uniforms, rejected, _ = space
    for row in range(first, 2 * batch, 2):
        x, u = load(normal, row, 0), load(uniforms, row, 0)
        w = x * _step(d)
        half_q = (w * w) * (x * x) * (1 / 24)
        accepted = pack(fma(w, 1 - u, 1 - u) > fma(half_q, u, half_q) * fma(w, 0.2, 1))
        possible = pack(fma(0 - u, u, 1) * fma(w, 0.2, 0.25) > half_q * u)
        if possible & ~accepted or d > _ORDINARY:
            limit = fma(d, _log_gamma(x, d) - w * fma(w, w + 3, 3), 0.5 * x * x)
            accepted = pack((w > -1) & (log(u) < limit))
        rejected[row] = ~accepted


@inline
def _log_gamma(normal: Vector, d: float) -> Vector:
    """ln(G/d) for the Gamma(d + 1/3) variate G = d(1 + w)³."""
    return 3 * log1p(normal * _step(d))


@inline
def _step(d: float) -> float:
    """w is a normal times this."""
    return 1 / math.sqrt(9 * d)
