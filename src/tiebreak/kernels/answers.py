"""The answers of a block's raters, as a bit for each of up to 32 cases, and their agreement.

The paper draws each rater's answers and then reorders them: with the coupling's chance a rater
takes the leader's answer if one is left, and otherwise any that is left. That needs only the count
of right answers left. Raters are drawn alike, so the first can be the leader.

Matrices are by rater and pool, and chances are on the scale of a random signed 32-bit integer.
"""

import numpy as np
from numpy.typing import NDArray

from tiebreak.kernels.jit import inline
from tiebreak.kernels.simd import Vector, convert, fma, load, popcount, repeat, store, view, where
from tiebreak.kernels.streams import Generator, words

STRETCH = 32  # cases at a time

Counts = NDArray[np.int32]
Left = NDArray[np.float32]


@inline
def count_right(
    left: Left, bar: Counts, raters: int, cases: int, generator: Generator
) -> Generator:
    for rater in range(raters):
        count, threshold = repeat(np.int32(0)), load(bar, rater, 0)
        for _ in range(cases):
            bits, generator = words(generator)
            count = where(view(bits, np.int32) < threshold, count + 1, count)
        store(left, rater, 0, convert(count, np.float32))
    return generator


@inline
def answer_freely(
    right: Counts, bar: Counts, raters: int, cases: int, generator: Generator
) -> Generator:
    for case in range(cases):
        for rater in range(raters):
            bits, generator = words(generator)
            _note(right, rater, case, view(bits, np.int32) < load(bar, rater, 0))
    return generator


@inline
def answer_coupled(
    right: Counts,
    left: Left,
    raters: int,
    cases: int,
    remaining: int,
    coupling: float,
    generator: Generator,
) -> Generator:
    """A follower who has a choice is right with chance c·leader + (1 − c)·left/remaining."""
    nothing, leaders_left = repeat(np.float32(-(2.0**31))), load(left, 0, 0)
    for case in range(cases):
        to_come = remaining - case
        chance = fma(leaders_left, 2.0**32 / to_come, nothing)
        leads, leaders_left, generator = _take(leaders_left, to_come, chance, generator)
        _note(right, 0, case, leads)
        if coupling == 1:
            continue
        copied = where(leads, coupling * 2.0**32 - 2.0**31, nothing)
        step = (1 - coupling) * 2.0**32 / to_come
        for rater in range(1, raters):
            count = load(left, rater, 0)
            is_right, count, generator = _take(count, to_come, fma(count, step, copied), generator)
            store(left, rater, 0, count)
            _note(right, rater, case, is_right)
    store(left, 0, 0, leaders_left)
    if coupling == 1:  # the followers then draw nothing
        for rater in range(1, raters):
            _copy_leader(right, left, rater, cases, remaining)
    return generator


@inline
def add_agreement(agreement: Counts, right: Counts, votes: Counts, raters: int) -> Vector:
    """Add, for each right answer, the raters who are right less those who are wrong.

    That is a rater's agreements, less a number that is the same for all of a pool's raters.
    Row j of `votes` gets the j-th binary digit of each case's number of right answers. Returns the
    sum of those numbers.
    """
    digits, zero = 0, repeat(np.int32(0))
    for rater in range(raters):
        carry = load(right, rater, 0)
        for j in range(digits):
            digit = load(votes, j, 0)
            store(votes, j, 0, digit ^ carry)
            carry &= digit
        store(votes, digits, 0, carry)
        digits += (rater + 1) >> digits
    all_right = zero
    for rater in range(raters):
        own, allies = load(right, rater, 0), zero
        for j in range(digits - 1, -1, -1):
            allies += allies + popcount(own & load(votes, j, 0))
        lead = allies + allies - popcount(own) * raters
        store(agreement, rater, 0, load(agreement, rater, 0) + lead)
        all_right += popcount(own)
    return all_right


@inline
def _take(
    left: Vector, remaining: int, chance: Vector, generator: Generator
) -> tuple[Vector, Vector, Generator]:
    """Use up a right answer with this chance if one is left, or where no wrong one is left."""
    bits, generator = words(generator)
    wanted = convert(view(bits, np.int32), np.float32) < chance
    is_right = left >= where(wanted, 1, repeat(np.float32(remaining)))
    # Choosing between `left` and `left - 1` would make a masked store, which is slow to read back.
    return is_right, left - where(is_right, 1, repeat(np.float32(0))), generator


@inline
def _copy_leader(right: Counts, left: Left, rater: int, cases: int, remaining: int) -> None:
    """Copy until right or wrong answers run out, and then give the other kind.

    The number of cases copied is found by bisection, a binary digit at a time.
    """
    leader, rights = load(right, 0, 0), convert(load(left, rater, 0), np.int32)
    copied, every = repeat(np.int32(0)), repeat(np.int32(-1))
    for step in 16, 8, 4, 2, 1:
        used = popcount(leader & ~(every << (copied + step)))
        enough = (used <= rights) & (copied + step - used <= remaining - rights)
        copied = where(enough, copied + step, copied)
    later = every << copied
    spare = rights - popcount(leader & ~later)
    # Bisection stops at 31, so the next answer may still be the leader's.
    follows = ((leader >> copied) & 1) == 1
    then_right = where(follows, 1, remaining - copied) <= spare
    answers = where(then_right, leader | later, leader & ~later) & ((1 << cases) - 1)
    store(right, rater, 0, answers)
    store(left, rater, 0, convert(rights - popcount(answers), np.float32))


@inline
def _note(right: Counts, rater: int, case: int, is_right: Vector) -> None:
    before = load(right, rater, 0)
    store(right, rater, 0, where(is_right, before | (1 << case), before))
