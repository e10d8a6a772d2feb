"""Sorting and summing for kernels that put a block of pools across the lanes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.kernels.jit import inline, subroutine
from tiebreak.kernels.simd import (
    LANES,
    WHOLE,
    WHOLE_BITS,
    Vector,
    fma,
    load_lanes,
    store,
    total,
    view,
    where,
)

POOLS = 2 * LANES  # in a block
UNIT = 2**32  # tallies are fixed-point, so the order of adding them cannot matter

_POOL_NUMBERS = tuple(range(POOLS))
_POOL_ROW = np.array([_POOL_NUMBERS])
_ZEROS = np.zeros((1, POOLS))


@inline
def among(block: int, start: int, stop: int) -> Vector:
    """Which of the block's pools are from `start` to `stop`."""
    pool = load_pools(_POOL_ROW, 0) + block * POOLS
    return (pool >= start) & (pool < stop)


@inline
def fixed_sum(x: Vector, wanted: Vector) -> int:
    """The sum of the `wanted` lanes, each rounded to a whole number of 1/UNIT."""
    summed: int = total(view(where(wanted, fma(x, UNIT, WHOLE), WHOLE), np.int64) - WHOLE_BITS)
    return summed


@inline
def in_every_pool(number: float) -> Vector:
    return load_pools(_ZEROS, 0) + number


@inline
def load_pools(matrix: NDArray[Any], row: int) -> Vector:
    """A number for each pool of the block, whatever its type."""
    return load_lanes(matrix, row, 0, _POOL_NUMBERS)


@subroutine
def sort_pools(keys: NDArray[Any], partners: NDArray[Any] | None, n: int) -> None:
    """Batcher's merge exchange: its comparisons are fixed, so all the pools sort at once."""
    top = 1
    while 2 * top < n:
        top *= 2
    p = top
    while p:
        q, first, gap = top, 0, p
        while gap:
            i = first
            while i + gap < n:
                swap = load_pools(keys, i + gap) < load_pools(keys, i)
                _exchange(keys, i, i + gap, swap)
                if partners is not None:
                    _exchange(partners, i, i + gap, swap)
                i += 1 if ((i + 1) & p) == first else 1 + p
            gap, q, first = q - p, q // 2, p
        p //= 2


@inline
def _exchange(matrix: NDArray[Any], i: int, j: int, swap: Vector) -> None:
    a, b = load_pools(matrix, i), load_pools(matrix, j)
    store(matrix, i, 0, where(swap, b, a))
    store(matrix, j, 0, where(swap, a, b))
