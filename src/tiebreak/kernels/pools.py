"""Pools of Beta-distributed raters coupled to an opinion leader, 32 pools across the lanes."""

from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Ints, Words
from tiebreak.kernels import answers
from tiebreak.kernels.answers import STRETCH, Counts, Left
from tiebreak.kernels.betas import Attempts, draw_betas
from tiebreak.kernels.jit import inline, kernel, subroutine
from tiebreak.kernels.lanes import (
    POOLS,
    UNIT,
    among,
    fixed_sum,
    in_every_pool,
    load_pools,
    sort_pools,
)
from tiebreak.kernels.simd import (
    LANES,
    Vector,
    convert,
    fma,
    load,
    repeat,
    scratch,
    sqrt,
    store,
    where,
)
from tiebreak.kernels.streams import Generator, stream

ALPHA, BETA, CASES, COUPLING, RATERS = range(5)  # the rows of `inputs`
MEASURES = ("spearman", "similarity", "accuracy")
TALLIES = (*(name + power for name in MEASURES for power in ("", " squared")), "undefined")

_SPEARMAN, _SIMILARITY, _ACCURACY, _UNDEFINED = map(TALLIES.index, (*MEASURES, "undefined"))


class Pools(NamedTuple):
    """Working memory for one block, by rater and pool."""

    accuracy: Floats
    """Times `betas.TOP`."""
    sort_key: Floats
    """Sorts as the accuracies do."""
    bar: Counts
    """A random signed 32-bit integer is below it with the rater's accuracy."""
    left: Left
    right: Counts
    votes: Counts
    agreement: Counts
    """Less a number that is the same for all of a pool's raters."""
    attempts: Attempts

    @classmethod
    def allocate(cls, raters: int) -> "Pools":
        return cls(
            sort_key=scratch(raters, POOLS, float),
            accuracy=scratch(raters, POOLS, float),
            bar=scratch(raters, POOLS, np.int32),
            left=scratch(raters, POOLS, np.float32),
            right=scratch(raters, POOLS, np.int32),
            votes=scratch(raters.bit_length() + 1, POOLS, np.int32),
            agreement=scratch(raters, POOLS, np.int32),
            attempts=Attempts.allocate(),
        )


@kernel
def tally_pools(
    pools: Pools, keys: Words, inputs: Floats, start: Ints, stop: Ints, tallies: Ints
) -> None:
    """Add pools start[cell] to stop[cell] to tallies[:, cell], in the order of `TALLIES`."""
    for cell in range(len(keys)):
        if start[cell] < stop[cell]:
            _tally_cell(pools, keys[cell], inputs, cell, start[cell], stop[cell], tallies)


@kernel
def record_block(pools: Pools, key: np.uint64, block: int, inputs: Floats, record: Counts) -> None:
    """Draw a block of the first cell. `record` gets `right` of each stretch of cases in turn."""
    draw_block(pools, stream(key, block, 0), inputs, np.int64(0), np.bool_(True), record)


@subroutine
def draw_block(
    pools: Pools, generator: Generator, inputs: Floats, cell: Any, by_logs: Any, record: Counts
) -> Vector:
    """Draw the raters and their answers, and return each pool's number of right ones.

    Whoever uses the accuracies themselves draws them `by_logs`, on which stored results rest.
    Constants come as NumPy's numbers, since Numba would compile this anew for each of Python's.
    """
    cases, raters = int(inputs[CASES, cell]), int(inputs[RATERS, cell])
    shapes, coupling = (inputs[ALPHA, cell], inputs[BETA, cell]), inputs[COUPLING, cell]
    accuracy, vectors = pools.accuracy, raters * POOLS // LANES
    generator = draw_betas(
        accuracy, pools.sort_key, vectors, shapes, by_logs, pools.attempts, generator
    )
    for rater in range(raters):
        store(pools.bar, rater, 0, convert(load_pools(accuracy, rater) - 2.0**31, np.int32))
    bar, left, right, agreement = pools.bar, pools.left, pools.right, pools.agreement
    if coupling > 0:
        generator = answers.count_right(left, bar, raters, cases, generator)
    all_right = zero = repeat(np.int32(0))
    for rater in range(raters):
        store(agreement, rater, 0, zero)
    for first in range(0, cases, STRETCH):
        for rater in range(raters):
            store(right, rater, 0, zero)
        stretch = min(cases - first, STRETCH)
        if coupling > 0:
            generator = answers.answer_coupled(
                right, left, raters, stretch, cases - first, coupling, generator
            )
        else:
            generator = answers.answer_freely(right, bar, raters, stretch, generator)
        all_right += answers.add_agreement(agreement, right, pools.votes, raters)
        if len(record):
            for rater in range(raters):
                store(record, first // STRETCH * raters + rater, 0, load(right, rater, 0))
    return all_right


@subroutine
def _tally_cell(
    pools: Pools, key: np.uint64, inputs: Floats, cell: int, start: int, stop: int, tallies: Ints
) -> None:
    cases, raters = int(inputs[CASES, cell]), int(inputs[RATERS, cell])
    by_logs, no_record = np.bool_(False), pools.right[:0]
    for block in range(start // POOLS, (stop - 1) // POOLS + 1):
        generator = stream(key, block, 0)
        all_right = draw_block(pools, generator, inputs, cell, by_logs, no_record)
        wanted = among(block, start, stop)
        spearman, similarity, accuracy = _measure(pools, all_right, raters, cases)
        defined = spearman == spearman
        _add(tallies, _SPEARMAN, cell, spearman, wanted & defined)
        _add(tallies, _SIMILARITY, cell, similarity, wanted)
        _add(tallies, _ACCURACY, cell, accuracy, wanted)
        tallies[_UNDEFINED, cell] += fixed_sum(in_every_pool(1.0), wanted & ~defined) // UNIT


@inline
def _add(tallies: Ints, row: int, cell: int, x: Vector, wanted: Vector) -> None:
    tallies[row, cell] += fixed_sum(x, wanted)
    tallies[row + 1, cell] += fixed_sum(x * x, wanted)


@inline
def _measure(pools: Pools, all_right: Vector, raters: int, cases: int) -> tuple[Vector, ...]:
    """Each pool's `MEASURES`. Tied similarities share their mean rank, and ρ is NaN if all tie."""
    agreement, skill_rank, tie_starts = pools.agreement, pools.bar, pools.right
    sort_pools(pools.sort_key, agreement, raters)
    tie_start, tie_end = repeat(np.int32(0)), repeat(np.int32(raters - 1))
    for i in range(raters):
        store(skill_rank, i, 0, tie_start + (2 * i - (raters - 1)))  # twice the centred rank
    sort_pools(agreement, skill_rank, raters)
    for i in range(raters):
        tied = load(agreement, i, 0) == load(agreement, max(i - 1, 0), 0)
        tie_start = where(tied, tie_start, i)
        store(tie_starts, i, 0, tie_start)
    right = convert(all_right, np.float64)
    summed = cross = squares = in_every_pool(0.0)
    for i in range(raters - 1, -1, -1):
        tied = load(agreement, i, 0) == load(agreement, min(i + 1, raters - 1), 0)
        tie_end = where(tied, tie_end, i)
        rank = convert(load(tie_starts, i, 0) + tie_end - (raters - 1), np.float64)
        cross = fma(rank, convert(load(skill_rank, i, 0), np.float64), cross)
        squares = fma(rank, rank, squares)
        summed += convert(load(agreement, i, 0), np.float64)
    pairs = cases * (raters - 1)  # of a rater's answer with another's
    spread = raters * (raters * raters - 1.0) / 3
    similarity = (pairs - right + summed / raters) / pairs
    return cross / sqrt(squares * spread), similarity, right / (cases * raters)
