"""Integrating over a normal difficulty z, on which agents' chances depend as normal curves.

What a cell gets depends on that cell alone, never on the others that are evaluated with it.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.models.agents import Values, ratio

STEPS = 0.5 * 2 ** (-np.arange(7) / 3)
"""Of the trapezoid rule. It needs few nodes where no curve is steep, and the same for all cells."""

_COARSEST, _TRAPEZOID_REACH = 0.87, 6.9  # either leaves an error under 1e-11
_LEAST_NOISE = 1e-30
_PANEL_REACH = 8
_DENSITY_EDGES = (-_PANEL_REACH, -4.5, -2, 0, 2, 4.5, _PANEL_REACH)
_SLOPE_EDGES = (-7.5, -3.5, -1.5, 0, 1.5, 3.5, 7.5)


class Probit(NamedTuple):
    """An agent who is right when loading × z + noise × ε < cut."""

    cut: Values
    loading: Values
    noise: Values

    def right(self, z: Values) -> Values:
        from scipy.special import ndtr

        return ndtr((self.cut - self.loading * z) / (self.noise + _LEAST_NOISE))


def coarsest_step(probits: Iterable[Probit], agents: int) -> Ints:
    """By cell, the first of `STEPS` that is fine enough for so many agents; beyond them if none is.

    The integrand falls off like a normal density of precision s² = 1 + Σ (loading / noise)², so the
    error at step h is about exp(−2π² / (hs)²), and hs may be up to `_COARSEST`.
    """
    steepest: Values = 0
    for probit in probits:
        steepest = np.maximum(steepest, (probit.loading / (probit.noise + _LEAST_NOISE)) ** 2)
    return np.asarray(np.searchsorted((_COARSEST / STEPS) ** 2, 1 + agents * steepest))


@cache
def trapezoid(step: float) -> tuple[Floats, Floats]:
    """Nodes and their weights."""
    each_side = _TRAPEZOID_REACH // step
    z = step * np.arange(-each_side, each_side + 1)
    density = np.exp(-z * z / 2)
    return z, density / density.sum()


def panels(probits: Iterable[Probit], agents: int) -> Iterator[tuple[Floats, Floats]]:
    """Gauss-Legendre nodes and their weights along a first axis, some panels at a time.

    An agent with little noise goes from right to wrong over a narrow range of z, which no fixed
    grid resolves. So each cell has panel edges around every agent's range. The vote of many agents
    turns more sharply still, and gets more nodes.
    """
    edges: list[Values] = [*_DENSITY_EDGES]
    for cut, loading, noise in probits:
        edges += [ratio(cut + noise * step, loading) for step in _SLOPE_EDGES]
    ordered = np.sort(np.clip(np.broadcast_arrays(*edges), -_PANEL_REACH, _PANEL_REACH), axis=0)
    shape = ordered.shape[1:]
    nodes, weights = (x.reshape(-1, *[1] * len(shape)) for x in _legendre(agents))
    starts, halves = ordered[:-1, None], np.diff(ordered, axis=0)[:, None] / 2
    used = np.flatnonzero(halves.reshape(len(halves), -1).any(1))
    for some in np.array_split(used, min(1 + ordered.size // 1000, len(used))):  # cache-sized
        z = (starts[some] + halves[some] * (nodes + 1)).reshape(-1, *shape)
        width = (halves[some] * weights).reshape(z.shape)
        yield z, width * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


def add_nodes(total: Values, by_node: Values) -> Values:
    """Add along the first axis strictly in order. `np.sum` rounds by the shape of the grid."""
    if len(by_node) < by_node[0].size or len(by_node) == 1:
        return sum(by_node, total)
    return np.concatenate([total + by_node[:1], by_node[1:]]).cumsum(0)[-1]


@cache
def _legendre(agents: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(int(7 + 2.5 * np.sqrt(agents)))
