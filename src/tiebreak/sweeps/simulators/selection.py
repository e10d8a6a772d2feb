"""A sweep that keeps some raters of each pool, and scores rules with them on new cases.

Only the pools are drawn. What a rule makes of the kept raters is exact, so that all of the
standard error is the luck of the pool.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.kernels.kept import KEEP, SELECTORS, Kept, tally_kept
from tiebreak.kernels.lanes import POOLS, UNIT
from tiebreak.kernels.pools import RATERS, Pools
from tiebreak.models.selection import best_moments, coefficients, random_moments
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.simulators.base import Claim, Job, Pilot, Sampler, Simulator, Summary, Work
from tiebreak.sweeps.simulators.pool_work import pool_work, tile_cells
from tiebreak.sweeps.simulators.samplers import plain
from tiebreak.sweeps.simulators.selection_options import SelectionOptions

_TILE_TALLIES = 500_000  # bounds the memory of a tile
_P_M = KEEP + 1  # the last row of a cell's inputs, where there is a machine


@dataclass(frozen=True)
class SelectionSampler:
    order: int
    events: int
    block: int = POOLS

    def __call__(self, job: Job) -> Ints:
        tallies = np.zeros((self.events, len(job.keys)), np.int64)
        raters = int(job.inputs[RATERS].max())
        spaces = Pools.allocate(raters), Kept.allocate(raters, self.order)
        tally_kept(*spaces, *plain(*job, tallies))
        return tallies


@dataclass(frozen=True, eq=False)
class _Measure:
    """A variable whose rows are sums of the kept raters' moments."""

    dims: tuple[str, ...]
    labels: list[dict[str, str]]
    coefficients: Floats
    """As [row, machine wrong or right, moment]."""
    humans: Ints
    """By row: the raters that it needs."""
    low: float
    high: float

    def at(self, inputs: Floats) -> Floats:
        """The coefficients as [row, moment, cell], and NaN where too few raters are kept."""
        wrong, right = self.coefficients.swapaxes(0, 1)[..., None]
        p_m = inputs[_P_M] if len(inputs) > _P_M else 0
        possible = (self.humans[:, None] <= inputs[KEEP]) & (inputs[KEEP] <= inputs[RATERS])
        return np.where(possible[:, None], wrong + p_m * (right - wrong), np.nan)


class SelectionSimulator(Simulator):
    shortcut = None
    unkeyed = ("keep", "p_m")
    why_infeasible = "Every cell is infeasible: keep is larger than raters."
    unchecked = ("No formula exists for the similarity selector, where a rule asks a human.",)

    def __init__(self, config: Config) -> None:
        assert isinstance(config.options, SelectionOptions)
        self.config, lineup = config, config.options.lineup()
        rules, gains = lineup
        humans = np.array([rule.humans for rule in rules])
        self._order = order = max(int(humans.max()), 1)
        self._products = [(j, k) for j in range(1, order + 1) for k in range(j + 1)]
        events = [
            f"{selector}: moment {j}" + f" times moment {k}" * (k > 0)
            for selector, (j, k) in product(SELECTORS, self._products)
        ]
        self.labels: dict[str, list[Any]] = {"selector": list(SELECTORS), **lineup.labels}
        self.labels["event"] = events
        self.attrs: dict[str, Any] = lineup.attrs | {"format_version": 2}
        self.sampler: Sampler = SelectionSampler(order, len(events))
        self.tile_cells = min(tile_cells(config), 1 + _TILE_TALLIES // len(events))

        accuracy, cost = np.stack([coefficients(rule, order) for rule in rules], axis=1)
        by_rule = [{"rule": rule.name} for rule in rules]
        self._measures = {
            "accuracy": _Measure(("rule",), by_rule, accuracy, humans, 0, 1),
            "cost": _Measure(("rule",), by_rule, cost, humans, 0, order),
        }
        if gains:
            a, b = np.transpose(gains)
            by_pair = [dict.fromkeys(lineup.gain_dims, name) for name in lineup.comparisons]
            needed = np.maximum(humans[a], humans[b])
            self._measures["gain"] = _Measure(
                lineup.gain_dims, by_pair, accuracy[a] - accuracy[b], needed, -1, 1
            )

    def feasible(self, tile: Tile) -> Bools:
        return np.broadcast_to(tile.parameters["keep"] <= tile.parameters["raters"], tile.shape)

    def work(self, tile: Tile, pilot: Pilot | None) -> Work:
        return pool_work(self.config, tile, pilot, self._accuracy_sums, self.feasible(tile).ravel())

    def summarise(self, tile: Tile, draws: Ints, tallies: Ints) -> Summary:
        inputs = tile.rows(list(tile.parameters.values()))
        moments, covariance = self._moments(draws, tallies)
        exact = self._exact_moments(tile) if draws.any() else np.full(moments.shape, np.nan)
        summary: Summary = {}
        for name, measure in self._measures.items():
            weights, dims = measure.at(inputs), ("selector", *measure.dims)
            error = np.sqrt(_variance(weights, covariance) / np.maximum(draws, 1))
            for suffix, values in ("", _mean(weights, moments)), ("_se", error):
                summary[name + suffix] = dims, values
            summary[f"{name}_exact"] = dims, _mean(weights, exact)
        return summary | {
            "feasible": ((), self.feasible(tile).ravel()),
            "pools": ((), draws),
            "tally": (("event",), tallies),
        }

    def claims(self, tile: Tile, summary: Summary) -> Iterator[Claim]:
        draws = summary["pools"][1]
        for name, measure in self._measures.items():
            rows = product(SELECTORS, measure.labels)
            for (selector, labels), exact in zip(rows, summary[f"{name}_exact"][1], strict=True):
                where = {"selector": selector, **labels}
                yield Claim(name, where, exact, draws, measure.low, measure.high, False)

    def _moments(self, draws: Ints, tallies: Ints) -> tuple[Floats, Floats]:
        """Their means over pools as [selector, moment, cell], and their covariances."""
        size = self._order + 1
        means = tallies.reshape(len(SELECTORS), -1, len(draws)) / UNIT / np.maximum(draws, 1)
        products = np.ones((len(SELECTORS), size, size, len(draws)))
        j, k = np.transpose(self._products)
        products[:, j, k] = products[:, k, j] = means
        moments = products[:, 0]
        return moments, products - moments[:, None] * moments[:, :, None]

    def _exact_moments(self, tile: Tile) -> Floats:
        alpha, beta, raters, keep = (
            tile.parameters[n] for n in ("alpha", "beta", "raters", "keep")
        )
        at_random = tile.rows(random_moments(alpha, beta, self._order))
        everyone = tile.flat(keep == raters)
        known = {
            "similarity": np.where(everyone, at_random, np.nan),
            "random": at_random,
            "best": tile.rows(best_moments(alpha, beta, raters, keep, self._order)),
        }
        return np.stack([known[selector] for selector in SELECTORS])

    def _accuracy_sums(self, inputs: Floats, draws: Ints, tallies: Ints) -> Floats:
        weights = self._measures["accuracy"].at(inputs)
        moments, covariance = self._moments(draws, tallies)
        mean = _mean(weights, moments)
        squares = _variance(weights, covariance) + mean**2
        return np.stack([np.ones_like(mean), mean, squares]) * draws


def _mean(weights: Floats, moments: Floats) -> Floats:
    """As [selector and row, cell]. A moment that is unknown does no harm where it has no weight."""
    total = np.repeat(weights[None, :, 0], len(moments), axis=0)
    for j in range(1, weights.shape[1]):
        total += np.where(weights[:, j] == 0, 0, weights[:, j] * moments[:, j, None])
    return total.reshape(-1, total.shape[-1])


def _variance(weights: Floats, covariance: Floats) -> Floats:
    """Added in a fixed order, so that a cell's rounding does not depend on its tile."""
    total = np.zeros((len(covariance), len(weights), weights.shape[-1]))
    for j, k in product(range(1, weights.shape[1]), repeat=2):
        total += weights[:, j] * weights[:, k] * covariance[:, j, k, None]
    return np.maximum(total, 0).reshape(-1, total.shape[-1])
