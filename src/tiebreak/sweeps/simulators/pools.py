"""A sweep of rater pools: how well decision similarity ranks raters by accuracy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.kernels import pools
from tiebreak.kernels.answers import STRETCH
from tiebreak.kernels.lanes import POOLS, UNIT
from tiebreak.models.similarity import pool_similarity
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.simulators.base import Claim, Job, Pilot, Sampler, Simulator, Summary, Work
from tiebreak.sweeps.simulators.estimates import estimates
from tiebreak.sweeps.simulators.pool_work import pool_work, tile_cells
from tiebreak.sweeps.simulators.samplers import plain


@dataclass(frozen=True)
class PoolSampler:
    block: int = POOLS

    def __call__(self, job: Job) -> Ints:
        tallies = np.zeros((len(pools.TALLIES), len(job.keys)), np.int64)
        space = pools.Pools.allocate(int(job.inputs[pools.RATERS].max()))
        pools.tally_pools(space, *plain(*job, tallies))
        return tallies


class PoolSimulator(Simulator):
    shortcut = None
    why_infeasible = ""
    unchecked = (
        "No formula exists for spearman, nor for similarity at correlations between 0 and 1.",
    )

    def __init__(self, config: Config) -> None:
        self.config = config
        self.labels: dict[str, list[Any]] = {"event": list(pools.TALLIES)}
        self.attrs: dict[str, Any] = {}
        self.sampler: Sampler = PoolSampler()
        self.tile_cells = tile_cells(config)

    def feasible(self, tile: Tile) -> Bools:
        return np.ones(tile.shape, bool)

    def work(self, tile: Tile, pilot: Pilot | None) -> Work:
        return pool_work(self.config, tile, pilot, _spearman_sums)

    def summarise(self, tile: Tile, draws: Ints, tallies: Ints) -> Summary:
        summary: Summary = {}
        for measure in pools.MEASURES:
            summary |= estimates(measure, (), _weights(measure), draws, tallies)
        alpha, beta, cases, correlation, _ = tile.parameters.values()
        return summary | {
            "similarity_exact": ((), tile.flat(pool_similarity(alpha, beta, cases, correlation))),
            "accuracy_exact": ((), tile.flat(alpha / (alpha + beta))),
            "undefined": ((), tallies[pools.TALLIES.index("undefined")]),
            "pools": ((), draws),
            "tally": (("event",), tallies),
        }

    def claims(self, tile: Tile, summary: Summary) -> Iterator[Claim]:
        for name in "similarity", "accuracy":
            yield Claim(
                name, {}, summary[f"{name}_exact"][1], summary["pools"][1], two_valued=False
            )


def raw_pools(work: Work, count: int) -> tuple[Bools, Floats]:
    """Of one cell: who is right, by pool, case and rater; and log odds, by pool and rater."""
    cases, raters = (int(work.inputs[row, 0]) for row in (pools.CASES, pools.RATERS))
    space, stretches = pools.Pools.allocate(raters), -(-cases // STRETCH)
    records = np.empty((-(-count // POOLS), stretches * raters, POOLS), np.int32)
    log_odds = np.empty((len(records), raters, POOLS))
    for block, record in enumerate(records):
        pools.record_block(space, work.keys[0], block, work.inputs, record)
        log_odds[block] = space.sort_key
    packed = records.swapaxes(1, 2).reshape(-1, stretches, raters, 1)[:count]
    bits = np.unpackbits(np.ascontiguousarray(packed).view(np.uint8), axis=-1, bitorder="little")
    right = bits.swapaxes(2, 3).reshape(count, -1, raters)[:, :cases].view(bool)
    return right, log_odds.swapaxes(1, 2).reshape(-1, raters)[:count]


def _weights(measure: str) -> Floats:
    """The count, sum and sum of squares of a measure, in terms of the pools and the tallies."""
    term = dict(zip(("pools", *pools.TALLIES), np.eye(1 + len(pools.TALLIES)), strict=True))
    count = term["pools"] - term["undefined"] * (measure == "spearman")
    return np.array([[count, term[measure] / UNIT, term[f"{measure} squared"] / UNIT]])


def _spearman_sums(inputs: Floats, draws: Ints, tallies: Ints) -> Floats:
    terms: Floats = _weights("spearman")[0] @ np.vstack([draws, tallies])
    return terms[:, None]
