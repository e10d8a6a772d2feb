"""Which wrong label an agent would give, as a 16-bit number a trial. The lure is label 0."""

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Words
from tiebreak.kernels.jit import inline
from tiebreak.kernels.simd import (
    Vector,
    load,
    pack,
    repeat,
    store,
    unpack,
    upper_product,
    view,
    where,
)
from tiebreak.kernels.streams import Generator, words

Shorts = NDArray[np.uint16]


@inline
def draw_labels(
    labels: Shorts,
    row: int,
    count: int,
    bits: Words,
    lured: int,
    generator: Generator,
    span: tuple[int, int],
    spare: Words,
) -> None:
    """The lure in the trials that the row `lured` marks, and elsewhere any of `count` labels.

    This is Lemire's method. The few lanes that it rejects take their label from a reserve, which is
    redrawn before any lane of it would serve twice, so that the cost hardly depends on `count`.
    """
    store(spare, 0, 0, view(repeat(np.uint16(count)), np.uint64))
    reserve, spent = repeat(np.uint16(0)), -1
    least = 2**16 % count
    for word in range(*span):
        label, rejected, generator = _attempt(spare, least, generator)
        if pack(rejected) & spent:
            reserve, missing, generator = _attempt(spare, least, generator)
            while pack(missing):
                again, still, generator = _attempt(spare, least, generator)
                reserve, missing = where(missing, again, reserve), missing & still
            spent = 0
        spent |= pack(rejected)
        label = where(rejected, reserve, label)
        store(labels, row, 64 * word, where(unpack(bits[lured, word], label), 0, label))


@inline
def pick_labels(
    labels: Shorts, row: int, bits: Words, given: int, a: int, b: int, end: int
) -> None:
    for word in range(end):
        if_set, if_clear = load(labels, a, 64 * word), load(labels, b, 64 * word)
        store(labels, row, 64 * word, where(unpack(bits[given, word], if_set), if_set, if_clear))


@inline
def compare_labels(bits: Words, row: int, labels: Shorts, a: int, b: int, end: int) -> None:
    for word in range(end):
        bits[row, word] = pack(load(labels, a, 64 * word) == load(labels, b, 64 * word))


@inline
def _attempt(spare: Words, least: int, generator: Generator) -> tuple[Vector, Vector, Generator]:
    drawn, generator = words(generator)
    # From a register, LLVM would widen the count outside the loop and miss the quick instruction.
    u, count = view(drawn, np.uint16), view(load(spare, 0, 0), np.uint16)
    return upper_product(u, count), u * count < least, generator
