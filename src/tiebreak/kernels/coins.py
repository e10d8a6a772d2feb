"""Rows of random bits with any chance, 1,024 trials at a time.

Toss coins until the first head. If that takes j tosses, answer with the chance's j-th binary digit,
which gives 1 with exactly that chance. Every trial makes the first `_HEAD` tosses. The few that see
no head take their answer from a reserve drawn from the remaining digits, which is redrawn before
any of its bits would serve twice. The first vector is drawn as a reserve is, from all the digits.
"""

from typing import Any

import numpy as np

from tiebreak.arrays import Words
from tiebreak.kernels.jit import inline
from tiebreak.kernels.simd import LANES, ONES, Vector, choose, load, pack, repeat, scratch, store
from tiebreak.kernels.streams import Generator, words

_HEAD = 8  # digits that every trial draws, as two fours; 1 in 256 needs more
_SPELLED = -(np.arange(16)[:, None] >> np.arange(3, -1, -1) & 1)  # four digits, each as 0 or −1

_Four = tuple[Vector, Vector, Vector, Vector]
_Digits = tuple[int, int]
"""Of the chance where the given bit is clear, and where it is set."""
_Reserve = tuple[Vector, Vector, Vector]
"""The answers for each of the two chances, and the trials that still wait for a head."""


def digit_table() -> Words:
    """A trial's digit is 0, the opposite of its given bit, that bit, or 1: a vector for each."""
    table = scratch(1, 4 * LANES, np.uint64)
    table[0, 3 * LANES :] = ONES
    return table


@inline
def toss_coins(
    bits: Words,
    row: int,
    given: int,
    chances: tuple[float, float],
    generator: Generator,
    span: tuple[int, int],
    wanted: Vector,
    table: Words,
) -> None:
    """Fill a span of a row with bits whose chance depends on the row `given`.

    Of the last vector, only the `wanted` bits are of use.
    """
    at, last = span[0], span[1] - LANES
    digits = _digits(chances[0]), _digits(chances[1])
    early, generator = _four_tosses(generator)
    if_clear, if_set, generator = _draw_reserve(early, digits, repeat(ONES), False, generator)
    store(bits, row, at, choose(load(bits, given, at), if_set, if_clear))
    later = _later(digits[0]), _later(digits[1])
    headless = spent = repeat(ONES)
    due = 0  # positive if the trials at `at` that are `headless` need a new reserve
    # The loop runs until `at` is `last` and nothing is `due`. Both branches start with four tosses,
    # which keep the processor busy if it guesses the wrong one. Were `due` tested apart in the
    # loop's condition, LLVM would move them past the guess.
    while at - due < last:
        early, generator = _four_tosses(generator)
        if due:
            is_last = at == last
            waiting = wanted & headless if is_last else repeat(ONES)
            if_clear, if_set, generator = _draw_reserve(early, later, waiting, is_last, generator)
            answer = choose(load(bits, given, at), if_set, if_clear)
            store(bits, row, at, choose(headless, answer, load(bits, row, at)))
            spent, due = headless, 0
        else:
            at += LANES
            condition = load(bits, given, at)
            store(table, 0, LANES, ~condition)
            store(table, 0, 2 * LANES, condition)
            answer = _override(choose(condition, if_set, if_clear), early, table, digits, _HEAD - 1)
            late, generator = _four_tosses(generator)
            store(bits, row, at, _override(answer, late, table, digits, _HEAD - 5))
            headless = ~(_any(early) | _any(late))
            due = pack(spent & headless > 0)
            if at == last and not pack(wanted & headless > 0):
                due = 0
            spent |= headless


@inline
def _draw_reserve(
    early: _Four, digits: _Digits, waiting: Vector, is_last: bool, generator: Generator
) -> tuple[Vector, Vector, Generator]:
    """Answers for both chances, from these tosses and as many more as the `waiting` trials need.

    After the last vector nothing is drawn, so there it does not matter when the tossing stops.
    """
    reserve = _wait_four((waiting, waiting, waiting), early, digits, 0)
    j = 4
    while j < 12 and not is_last:  # fewer tosses seldom give a head in all of a vector's trials
        more, generator = _four_tosses(generator)
        reserve, j = _wait_four(reserve, more, digits, j), j + 4
    while pack(reserve[2] > 0) and j < 64:
        toss, generator = words(generator)
        reserve, j = _wait(reserve, toss, digits[0] << j >> 63, digits[1] << j >> 63), j + 1
    return reserve[0], reserve[1], generator


@inline
def _four_tosses(generator: Generator) -> tuple[_Four, Generator]:
    a, generator = words(generator)
    b, generator = words(generator)
    c, generator = words(generator)
    d, generator = words(generator)
    return (a, b, c, d), generator


@inline
def _any(tosses: _Four) -> Vector:
    return tosses[0] | tosses[1] | tosses[2] | tosses[3]


@inline
def _override(answer: Vector, tosses: _Four, table: Words, digits: _Digits, j: int) -> Vector:
    """The tosses stand for digits j down to j − 3, so the earliest head has the last word."""
    answer = choose(tosses[0], _digit(table, digits, j), answer)
    answer = choose(tosses[1], _digit(table, digits, j - 1), answer)
    answer = choose(tosses[2], _digit(table, digits, j - 2), answer)
    return choose(tosses[3], _digit(table, digits, j - 3), answer)


@inline
def _digit(table: Words, digits: _Digits, j: int) -> Vector:
    return load(table, 0, LANES * ((digits[0] >> 63 - j & 1) + 2 * (digits[1] >> 63 - j & 1)))


@inline
def _wait_four(reserve: _Reserve, tosses: _Four, digits: _Digits, j: int) -> _Reserve:
    a, b = digits[0] >> 60 - j & 15, digits[1] >> 60 - j & 15
    reserve = _wait(reserve, tosses[0], _SPELLED[a, 0], _SPELLED[b, 0])
    reserve = _wait(reserve, tosses[1], _SPELLED[a, 1], _SPELLED[b, 1])
    reserve = _wait(reserve, tosses[2], _SPELLED[a, 2], _SPELLED[b, 2])
    return _wait(reserve, tosses[3], _SPELLED[a, 3], _SPELLED[b, 3])


@inline
def _wait(reserve: _Reserve, toss: Vector, if_clear: int, if_set: int) -> _Reserve:
    """Trials that still wait take these digits, as 0 or −1, and keep them if the toss is a head."""
    waiting = reserve[2]
    return (
        choose(waiting, repeat(np.uint64(if_clear)), reserve[0]),
        choose(waiting, repeat(np.uint64(if_set)), reserve[1]),
        waiting & ~toss,
    )


@inline
def _digits(chance: float) -> Any:
    """The first 64 binary digits of a chance. Certainty is 0.111..."""
    return np.int64(np.uint64(chance * 2.0**64)) if chance < 1 else -1


@inline
def _later(digits: int) -> Any:
    return digits << _HEAD | -(digits & 1) & (2**_HEAD - 1)
