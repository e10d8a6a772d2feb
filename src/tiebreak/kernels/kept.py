"""Keeping some raters of each pool, and the moments of the kept raters' skill.

A rater's skill is 2p − 1. The j-th moment is the mean product of the skills of j distinct kept
raters, and any rule's accuracy and cost are sums of these; see `models.selection`.
"""

from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Ints, Words
from tiebreak.kernels.betas import TOP
from tiebreak.kernels.jit import kernel, subroutine
from tiebreak.kernels.lanes import POOLS, among, fixed_sum, in_every_pool, load_pools, sort_pools
from tiebreak.kernels.pools import RATERS, Pools, draw_block
from tiebreak.kernels.simd import LANES, Vector, convert, fma, load, scratch, store
from tiebreak.kernels.streams import stream, uniform

KEEP = RATERS + 1  # the row of `inputs` after those of a pool
SELECTORS = ("similarity", "random", "best")
_SIMILARITY, _RANDOM, _BEST = range(len(SELECTORS))
_BEYOND_ALL_POOLS = 2**62
_TIES = 1  # the stream that breaks ties; the pool's own is 0


class Kept(NamedTuple):
    """Working space for one block."""

    skill: Floats
    """By selector and rater, with those whom it keeps first, and by pool."""
    moments: Floats
    """By order from 0, and by pool."""

    @classmethod
    def allocate(cls, raters: int, order: int) -> "Kept":
        skill = scratch(len(SELECTORS) * raters, POOLS, float)
        return cls(skill.reshape(len(SELECTORS), raters, POOLS), scratch(order + 1, POOLS, float))


@kernel
def tally_kept(
    pools: Pools,
    kept: Kept,
    keys: Words,
    inputs: Floats,
    start: Ints,
    stop: Ints,
    tallies: Ints,
) -> None:
    """Fill tallies[:, cell] from pools start[cell] to stop[cell].

    For each selector and each j from 1, the sums of moment j times moments 0 to j. Neighbouring
    cells with one key share their pools, which are drawn once.
    """
    repeats = np.zeros(len(keys), np.bool_)  # cells that differ from the last in the machine alone
    for cell in range(1, len(keys)):
        repeats[cell] = (
            keys[cell] == keys[cell - 1]
            and inputs[KEEP, cell] == inputs[KEEP, cell - 1]
            and start[cell] == start[cell - 1]
            and stop[cell] == stop[cell - 1]
        )
    first: Any = np.int64(0)  # for a plain 0, Numba would compile `_line_up` once more
    while first < len(keys):
        end, lowest, highest = first, _BEYOND_ALL_POOLS, 0
        while end < len(keys) and keys[end] == keys[first]:
            if start[end] < stop[end]:
                lowest, highest = min(lowest, start[end]), max(highest, stop[end])
            end += 1
        for block in range(lowest // POOLS, (highest + POOLS - 1) // POOLS):
            _line_up(pools, kept.skill, keys[first], block, inputs, first)
            for cell in range(first, end):
                if not repeats[cell] and start[cell] < stop[cell]:
                    wanted = among(block, start[cell], stop[cell])
                    _tally(kept, int(inputs[KEEP, cell]), wanted, tallies, cell)
        first = end
    for cell in range(len(keys)):
        if repeats[cell]:
            for event in range(len(tallies)):
                tallies[event, cell] = tallies[event, cell - 1]


@subroutine
def _line_up(
    pools: Pools, skill: Floats, key: np.uint64, block: int, inputs: Floats, cell: int
) -> None:
    """Raters are drawn alike, so the order in which they come is the random selector's."""
    by_logs, no_record = np.bool_(True), pools.right[:0]
    draw_block(pools, stream(key, block, 0), inputs, cell, by_logs, no_record)
    raters, rank, generator = int(inputs[RATERS, cell]), pools.sort_key, stream(key, block, _TIES)
    similar, drawn, best = skill[_SIMILARITY], skill[_RANDOM], skill[_BEST]
    for rater in range(raters):
        for at in range(0, POOLS, LANES):
            luck, generator = uniform(generator)  # agreements are whole, so it only breaks ties
            store(rank, rater, at, luck)
    for rater in range(raters):
        agreement = convert(load(pools.agreement, rater, 0), np.float64)
        store(rank, rater, 0, load_pools(rank, rater) - agreement)
        x = fma(load_pools(pools.accuracy, rater), 2 / TOP, -1)
        store(similar, rater, 0, x)
        store(drawn, rater, 0, x)
        store(best, rater, 0, 0 - x)
    sort_pools(rank, similar, raters)
    sort_pools(best, None, raters)
    for rater in range(raters):
        store(best, rater, 0, 0 - load_pools(best, rater))


@subroutine
def _tally(kept: Kept, keep: int, wanted: Vector, tallies: Ints, cell: int) -> None:
    moments, event = kept.moments, 0
    orders = len(moments)
    for selector in range(len(SELECTORS)):
        skill = kept.skill[selector]
        for j in range(orders):
            store(moments, j, 0, in_every_pool(1.0 if j == 0 else 0.0))
        for n in range(1, keep + 1):  # the n-th rater is one of j with chance j/n
            x = load_pools(skill, n - 1)
            for j in range(min(n, orders - 1), 0, -1):
                before, below = load_pools(moments, j), load_pools(moments, j - 1)
                store(moments, j, 0, fma(x * below - before, j / n, before))
        for j in range(1, orders):
            for k in range(j + 1):
                product = load_pools(moments, j) * load_pools(moments, k)
                tallies[event, cell] += fixed_sum(product, wanted)
                event += 1
