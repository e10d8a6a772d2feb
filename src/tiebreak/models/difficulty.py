"""The shared-difficulty model: some cases are hard for everyone.

A case has a difficulty z, and an agent a private noise ε, both standard normal. The agent is right
when λz + √(1 − λ²)ε < Φ⁻¹(p). Two agents' left-hand sides have correlation λλ′, so the loading λ_h
follows from κ_HH, and then every other from its κ with a human. A cell is feasible when all the
loadings are within [−1, 1].
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.models import bivariate
from tiebreak.models.agents import (
    PAIR_LIMITS,
    Skill,
    Values,
    covariance,
    pair_exists,
    ratio,
)
from tiebreak.models.model import Model, Pattern, Rows, State, shares, size
from tiebreak.models.quadrature import STEPS, Probit, add_nodes, coarsest_step, panels, trapezoid
from tiebreak.models.roster import Draw
from tiebreak.models.scores import BANDS
from tiebreak.rules.agents import HUMAN, MACHINE

_SIZES = (3, 5, 9, 17, 33, 65, 129)  # patterns of up to so many agents share their nodes
_REACH_SLACK = 1e-12  # in covariance, so that a κ at its very limit is feasible
_CACHED = 30_000  # numbers in an array that stays in the processor's cache


class SharedDifficulty(Model):
    LIMITS = (
        "In the shared-difficulty model κ_HH cannot be negative, and others can share only as "
        "much difficulty as the humans do, so κ_HH = 0 needs κ_HM = 0. " + PAIR_LIMITS
    )
    HAS_SCORES = True
    DRAWS_VERSION = 2

    def fit(self) -> dict[str, Probit]:
        p, kappa = self.skills[HUMAN]
        cut = bivariate.cut(p)
        shared, _ = bivariate.correlation(cut, cut, covariance(p, p, np.maximum(kappa, 0)), 1.0)
        shared = np.where(kappa == 1, 1, shared)
        human = Probit(cut, np.sqrt(shared), np.sqrt(1 - shared))
        probits, self._in_reach = {HUMAN: human}, {HUMAN: kappa >= 0}
        for name in (name for name in self.skills if name != HUMAN):
            probits[name], self._in_reach[name] = _loaded(self.skills[name], p, human)
        return probits | {name: probits[MACHINE]._replace(cut=x) for name, x in self.cuts.items()}

    def feasible(self) -> Bools:
        human, possible = self.skills[HUMAN], np.True_
        for name, skill in self.skills.items():
            shared = (skill.kappa == 0) | ((human.kappa > 0) & self._in_reach[name])
            possible = possible & shared & pair_exists(human.p, *skill)
        return np.asarray(possible)

    def states(self, agents: int) -> Iterator[State]:
        """Nodes in z, several at a time along a first axis."""
        return _in_panels(self.numbers, agents)

    @classmethod
    def draw(cls, rows: Rows, draw: Draw) -> int:
        return rows.probit(draw, draw.name)

    def moments(self, patterns: Sequence[Pattern]) -> dict[Pattern, Values]:
        by_size = defaultdict(list)
        for pattern in patterns:
            by_size[next(limit for limit in _SIZES if size(pattern) <= limit)].append(pattern)
        shape = np.broadcast_shapes(*(x.shape for probit in self.numbers.values() for x in probit))
        totals = {pattern: np.empty(math.prod(shape)) for pattern in patterns}
        for agents, alike in by_size.items():
            steps = np.broadcast_to(coarsest_step(self.numbers.values(), agents), shape).ravel()
            for step in np.flatnonzero(np.bincount(steps)):
                cells = np.flatnonzero(steps == step)
                if step < len(STEPS):
                    self._by_trapezoids(alike, STEPS[step], shape, cells, totals)
                    continue
                steep = {
                    name: Probit(*(np.broadcast_to(x, shape).flat[cells] for x in probit))
                    for name, probit in self.numbers.items()
                }
                for pattern, total in _integrals(_in_panels(steep, agents), alike).items():
                    totals[pattern][cells] = total
        return {pattern: total.reshape(shape) for pattern, total in totals.items()}

    def _joint(self, patterns: Sequence[Pattern]) -> dict[Pattern, Values]:
        """Always by panels: the counts that a seed gives depend on the last digit."""
        alike = max(right + wrong for pattern in patterns for _, right, wrong in pattern)
        return _integrals(self.states(alike), patterns)

    def _by_trapezoids(
        self,
        patterns: Sequence[Pattern],
        step: float,
        shape: tuple[int, ...],
        cells: Ints,
        totals: Mapping[Pattern, Floats],
    ) -> None:
        z, weights = trapezoid(step)
        curves = {name: _curves(x, z, shape, cells) for name, x in self.numbers.items()}
        at_once = _CACHED // len(z)
        for first in range(0, len(cells), at_once):
            some = slice(first, first + at_once)
            right = _Chances({name: partial(curve, some) for name, curve in curves.items()})
            for pattern, share in shares(State(weights, right), patterns):
                totals[pattern][cells[some]] = share.sum(-1)


class _Chances(Mapping[str, Floats]):
    """Each skill's chance of being right at some nodes, worked out when it is first wanted."""

    def __init__(self, curves: Mapping[str, Callable[[], Floats]]) -> None:
        self.curves, self.known = curves, dict[str, Floats]()

    def __getitem__(self, skill: str) -> Floats:
        if skill in BANDS:
            return np.asarray(BANDS[skill].chance(self))
        if skill not in self.known:
            self.known[skill] = self.curves[skill]()
        return self.known[skill]

    def __iter__(self) -> Iterator[str]:
        return iter([*self.curves, *BANDS])

    def __len__(self) -> int:
        return len(self.curves) + len(BANDS)


def _loaded(skill: Skill, p_human: Values, human: Probit) -> tuple[Probit, Values]:
    """The agent, and whether its κ is in reach. If not it has no loading, which costs least."""
    cut, wanted = bivariate.cut(skill.p), covariance(p_human, *skill)
    correlation, beyond = bivariate.correlation(human.cut, cut, wanted, limit=human.loading)
    in_reach = beyond <= _REACH_SLACK
    loading = ratio(correlation, human.loading) * in_reach
    return Probit(cut, loading, np.sqrt(1 - loading**2)), in_reach


def _curves(
    probit: Probit, z: Floats, shape: tuple[int, ...], cells: Ints
) -> Callable[[slice], Floats]:
    """Gives the chances at `z` for a slice of `cells`. Cells of a grid often share an agent."""
    own = np.broadcast_arrays(*probit)
    places = np.arange(own[0].size).reshape(own[0].shape)
    which = np.broadcast_to(places, shape).ravel()[cells]
    columns = Probit(*(x.reshape(-1, 1) for x in own))

    def curves(some: slice) -> Floats:
        if places.size == math.prod(shape):
            return np.asarray(Probit(*(x[which[some]] for x in columns)).right(z))
        distinct, position = np.unique(which[some], return_inverse=True)
        return np.asarray(Probit(*(x[distinct] for x in columns)).right(z)[position])

    return curves


def _in_panels(probits: Mapping[str, Probit], agents: int) -> Iterator[State]:
    for z, weights in panels(probits.values(), agents):
        curves = {name: partial(probits[name].right, z) for name in reversed(list(probits))}
        yield State(weights, _Chances(curves))


def _integrals(states: Iterator[State], patterns: Sequence[Pattern]) -> dict[Pattern, Values]:
    totals: dict[Pattern, Values] = dict.fromkeys(patterns, 0)
    for state in states:
        for pattern, share in shares(state, patterns):
            totals[pattern] = add_nodes(totals[pattern], share)
    return totals
