"""Exact binomial variates, sixteen at a time."""

import math

import numpy as np

from tiebreak.kernels.elementary import exp, log, log1p, polynomial
from tiebreak.kernels.jit import inline
from tiebreak.kernels.simd import Vector, floor, fma, magnitude, pack, repeat, sqrt, where
from tiebreak.kernels.streams import Generator, uniform

# ln k! less Stirling's approximation: a table below 16, and a series in 1/(k + 1) from there.
_STIRLING_TABLE = np.array(
    [math.lgamma(k + 1) - (k + 0.5) * math.log(k + 1) + k + 1 for k in range(16)]
) - 0.5 * math.log(2 * math.pi)
_STIRLING_SERIES = (-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)


@inline
def binomial(n: Vector, chance: Vector, generator: Generator) -> tuple[Vector, Generator]:
    """A lane's generator moves on only while that lane draws, so no lane affects another."""
    p = where(chance > 0.5, 1 - chance, chance)
    k = repeat(0.0)
    few = n * p < 10
    u, generator = uniform(generator)
    if pack(few & (n * p > 0)):
        k = _binomial_by_inversion(where(few, n, 0), p, u)
    waiting = ~few
    while pack(waiting):
        u, after = uniform(generator)
        v, after = uniform(after)
        generator = (
            where(waiting, after[0], generator[0]),
            where(waiting, after[1], generator[1]),
            where(waiting, after[2], generator[2]),
            where(waiting, after[3], generator[3]),
        )
        proposal, accepted = _binomial_attempt(n, p, u - 0.5, v, waiting)
        k = where(waiting, proposal, k)
        waiting &= ~accepted
    return where(chance > 0.5, n - k, k), generator


@inline
def _binomial_by_inversion(n: Vector, p: Vector, u: Vector) -> Vector:
    mass, odds, k = exp(n * log1p(0 - p)), p / (1 - p), repeat(0.0)
    for step in range(64):  # with a mean under 10, less than 1e-29 of the mass lies beyond
        u -= mass
        beyond = (u > 0) & (n > step)
        if not pack(beyond):
            break
        k = where(beyond, k + 1, k)
        mass = where(beyond, mass * odds * (n - step) * (1 / (step + 1)), 0)
    return k


@inline
def _binomial_attempt(
    n: Vector, p: Vector, u: Vector, v: Vector, waiting: Vector
) -> tuple[Vector, Vector]:
    """One try of Hörmann's BTRS, with its test written in log1p to stay accurate for huge n."""
    spread = sqrt(n * p * (1 - p))
    b = fma(2.53, spread, 1.15)
    a = fma(0.0248, b, fma(0.01, p, -0.0873))
    edge = 0.5 - magnitude(u)
    mode = floor((n + 1) * p)
    d = floor(fma(2 * a / edge + b, u, fma(n, p, 0.5 - mode)))
    k = mode + d
    possible = (k >= 0) & (k <= n)
    accepted = possible & (edge >= 0.07) & (v * b <= fma(0.92, b, -4.2))
    if pack(waiting & ~accepted):
        hat = v * fma(2.83, b, 5.1) * spread * edge * edge / (b * fma(b * edge, edge, a))
        log_mass_over_mode = (
            d * log(p * (n - k + 1) / ((1 - p) * (k + 1)))
            - (mode + 0.5) * log1p(d / (mode + 1))
            - (n - mode + 0.5) * log1p((0 - d) / (n - mode + 1))
            + (_stirling(mode) - _stirling(k) + _stirling(n - mode) - _stirling(n - k))
        )
        accepted |= possible & (log(hat) <= log_mass_over_mode)
    return k, accepted


@inline
def _stirling(k: Vector) -> Vector:
    x = 1 / (k + 1)
    value = x * polynomial(x * x, _STIRLING_SERIES)
    if pack(k < len(_STIRLING_TABLE)):
        for i in range(len(_STIRLING_TABLE)):
            value = where(k == i, _STIRLING_TABLE[i], value)
    return value
