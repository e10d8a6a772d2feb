"""Drawing every decision, one bit each, and counting events among them.

A sheet is a matrix of bits with a column for each trial. It holds one block of a cell's trials, or
several short ones side by side. A program fills its rows one after another: with draws, with gates
on earlier rows, and with comparisons of labels.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Ints, Words
from tiebreak.kernels import probits
from tiebreak.kernels.coins import digit_table, toss_coins
from tiebreak.kernels.jit import inline, kernel, subroutine
from tiebreak.kernels.labels import Shorts, compare_labels, draw_labels, pick_labels
from tiebreak.kernels.probits import Difficulty
from tiebreak.kernels.simd import (
    BITS,
    LANES,
    ONES,
    Vector,
    choose,
    load,
    popcount,
    repeat,
    scratch,
    store,
    total,
    where,
)
from tiebreak.kernels.streams import origin, stream_from

BLOCK = 32 * BITS
DIFFICULTY_PURPOSE = 1

_WORD_STARTS = np.arange(0, BITS, 64, dtype=np.uint64).reshape(1, LANES)


class Code(IntEnum):
    """What an instruction does. Row 0 of the bits is clear, and row 1 is set."""

    GATE = 0
    """Bits: `a ^ flip` where `given`, else `b`."""
    COUNT = 1
    """Adds to the tally `out` the trials in which `given` and `a` differ."""
    COIN = 2
    """Bits with a `chance`, or `if_given` where `given`."""
    DIFFICULTY = 3
    LEVELS = 4
    """Shorts: rough chances for a `cut`, `loading` and `noise` by class; `given` is the truth."""
    PROBIT = 5
    """Bits with the chances of the levels `a`, and the same numbers."""
    LABEL = 6
    """Shorts: the lure where `given`, else one of so many `labels`."""
    PICK = 7
    """Shorts: `a` where `given`, else `b`."""
    SAME = 8
    """Bits: whether the labels `a` and `b` are equal."""


INSTRUCTION = np.dtype(
    [(name, np.int64) for name in ("code", "purpose", "flip")]
    + [(name, np.int64) for name in ("out", "given", "a", "b")]  # rows
    + [(name, np.int64) for name in ("chance", "if_given", "labels")]  # rows of the inputs
    + [(name, np.int64, 2) for name in ("cut", "loading", "noise")]
)


PIECE = np.dtype(
    [("key", np.uint64), ("origin", np.uint64), ("cell", np.int64), ("block", np.int64)]
    + [(name, np.int64) for name in ("begin", "first_counted", "end")]  # words of the sheet
)
"""A block's place on the sheet. A block that an earlier run began is drawn from its start."""


class Sheet(NamedTuple):
    bits: Words
    shorts: Shorts
    difficulty: Difficulty
    pieces: NDArray[Any]
    counted: Words
    """In a piece's first counted vector and in its last, marks the trials that count."""
    digits: Words
    spare: Words
    """A vector for `draw_labels`."""

    @classmethod
    def allocate(cls, bit_rows: int, short_rows: int, difficulty: bool) -> "Sheet":
        bits = scratch(bit_rows, BLOCK // 64, np.uint64)
        bits[1] = ONES
        return cls(
            bits,
            scratch(short_rows, BLOCK, np.uint16),
            Difficulty.allocate(BLOCK * difficulty),
            np.empty(BLOCK // BITS, PIECE),
            scratch(1, BLOCK // 64, np.uint64),
            digit_table(),
            scratch(1, LANES, np.uint64),
        )


@kernel
def count_events(
    program: NDArray[Any],
    sheet: Sheet,
    keys: Words,
    inputs: Floats,
    start: Ints,
    stop: Ints,
    tallies: Ints,
) -> None:
    """Add to tallies[event, cell] how often each event occurs in trials start[cell] to stop[cell].

    Afterwards `sheet` holds the last blocks' rows.
    """
    pieces, counted, used = sheet.pieces, sheet.counted, 0
    count: Any = np.int64(0)  # for a plain 0, Numba would compile `_run` once more
    for cell in range(len(keys)):
        position = start[cell]
        while position < stop[cell]:
            block = position // BLOCK
            low, high = position - block * BLOCK, min(stop[cell] - block * BLOCK, BLOCK)
            first, last = low // BITS * LANES, (high - 1) // BITS * LANES
            if used + last >= BLOCK // 64:
                _run(program, sheet, count, inputs, tallies)
                count = used = 0
            piece = pieces[count]
            piece.key, piece.cell, piece.block = keys[cell], cell, block
            piece.begin, piece.first_counted, piece.end = used, used + first, used + last + LANES
            for at in range(first, last + 1, max(last - first, 1)):  # the two may be one
                store(counted, 0, used + at, _lowest(high - 64 * at) & ~_lowest(low - 64 * at))
            count, used, position = count + 1, piece.end, (block + 1) * BLOCK
    if count:
        _run(program, sheet, count, inputs, tallies)


@subroutine
def _run(program: NDArray[Any], sheet: Sheet, count: int, inputs: Floats, tallies: Ints) -> None:
    """On the first `count` pieces."""
    bits, pieces, counted, digits = sheet.bits, sheet.pieces, sheet.counted, sheet.digits
    for i in range(len(program)):
        op = program[i]
        out, given, a, b, flip = op.out, op.given, op.a, op.b, op.flip
        if op.code == Code.GATE:
            for at in range(0, pieces[count - 1].end, LANES):
                chosen, other = load(bits, a, at) ^ flip, load(bits, b, at)
                store(bits, out, at, choose(load(bits, given, at), chosen, other))
        elif op.code == Code.COUNT:
            for k in range(count):
                tallies[out, pieces[k].cell] += _differences(bits, given, a, counted, pieces[k])
        elif op.code == Code.COIN:
            for k in range(count):  # apart, so that no piece's tosses wait for their seed
                pieces[k].origin = origin(pieces[k].key, pieces[k].block, op.purpose)
            for k in range(count):
                piece = pieces[k]
                chances = inputs[op.chance, piece.cell], inputs[op.if_given, piece.cell]
                generator = stream_from(piece.origin)
                span, wanted = (piece.begin, piece.end), load(counted, 0, piece.end - LANES)
                toss_coins(bits, out, given, chances, generator, span, wanted, digits)
        else:
            _in_lanes(op, sheet, count, inputs)


@inline
def _differences(bits: Words, a: int, b: int, counted: Words, piece: Any) -> int:
    first, last = piece.first_counted, piece.end - LANES
    count = popcount((load(bits, a, last) ^ load(bits, b, last)) & load(counted, 0, last))
    mask = load(counted, 0, first)
    for at in range(first, last, LANES):
        count += popcount((load(bits, a, at) ^ load(bits, b, at)) & mask)
        mask = repeat(ONES)
    summed: int = total(count)
    return summed


@subroutine
def _in_lanes(op: Any, sheet: Sheet, count: int, inputs: Floats) -> None:
    """The instructions that give a trial a number, and not only a bit."""
    bits, shorts, difficulty, pieces, _, _, spare = sheet
    if op.code == Code.PICK:
        pick_labels(shorts, op.out, bits, op.given, op.a, op.b, pieces[count - 1].end)
        return
    if op.code == Code.SAME:
        compare_labels(bits, op.out, shorts, op.a, op.b, pieces[count - 1].end)
        return
    for k in range(count):
        piece = pieces[k]
        cell, span = piece.cell, (piece.begin, piece.end)
        own = origin(piece.key, piece.block, op.purpose)
        agent = _probit(op, 0, inputs, cell), _probit(op, 1, inputs, cell)
        if op.code == Code.LABEL:
            labels = int(inputs[op.labels, cell])
            draw_labels(shorts, op.out, labels, bits, op.given, stream_from(own), span, spare)
        elif op.code == Code.DIFFICULTY:
            probits.draw_difficulty(difficulty, own, span)
        elif op.code == Code.LEVELS:
            probits.set_levels(shorts, op.out, difficulty, agent, bits[op.given], span)
        else:
            right, truth, generator = bits[op.out], bits[op.given], stream_from(own)
            doubts = probits.draw_probit(right, shorts, op.a, difficulty, agent, generator, span)
            origins = origin(piece.key, piece.block, DIFFICULTY_PURPOSE), own
            probits.settle_doubts(right, difficulty, doubts, agent, truth, origins, span[0])


@inline
def _probit(op: Any, truth: int, inputs: Floats, cell: int) -> probits.Probit:
    return (
        inputs[op.cut[truth], cell],
        inputs[op.loading[truth], cell],
        inputs[op.noise[truth], cell],
    )


@inline
def _lowest(count: int) -> Vector:
    """A vector whose first `count` bits are set."""
    starts, count = load(_WORD_STARTS, 0, 0), max(count, 0)
    partly = ~(repeat(ONES) << ((count - starts) & 63))
    return where(starts + 64 <= count, ONES, where(starts < count, partly, 0))
