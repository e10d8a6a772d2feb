"""Who agrees with whom, pair by pair. Tables are laid out as in `votes.py`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels.jit import inline, kernel

_FINE = 2.0**44  # a share in an int64, with room to sum over half a million partners
_AHEAD = 8  # a rater's cases lie all over memory, so ask for them this many early
_COPYING = 2 / 3  # copiers differ less than this share as often as their skill explains
_FALSE_ALARM = 0.05  # the chance of taking any of a rater's partners for a copier


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_typing: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache, without waiting for it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        operands = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, to keep, data
        declared = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        name = "llvm.prefetch.p0"
        builder.call(cgutils.get_or_insert_function(builder.module, declared, name), operands)
        return args[1]

    return index(array, index), build


@kernel
def pack(start: Ints, item: Ints, bits: int, cases: int, words: Ints) -> None:
    """In `words[case // 64, plane, rater]`, mark each case answered (plane 0), then the label.

    Each table has this many `cases`, and numbers them from 0 here.
    """
    for case in range(len(start) - 1):
        word, place = (case % cases) >> 6, (case % cases) & 63
        for i in range(np.uint64(start[case]), np.uint64(start[case + 1])):
            rater = np.uint64(item[i] >> bits)
            words[word, 0, rater] |= 1 << place
            for bit in range(bits):
                words[word, 1 + bit, rater] |= (item[i] >> bit & 1) << place


@kernel
def compare(
    raters: tuple[int, int],
    by_case: tuple[Ints, Ints],
    by_rater: tuple[Ints, Ints],
    each_table: int,
    bits: int,
    widest: int,
    words: Ints,
    voice: Floats,
    habits: Floats,
    loadings: Floats,
    slot: Ints,
    out: Floats,
    matrix: Floats,
) -> None:
    """Compare a range of raters with everyone who shares a case. `each_table` has so many raters.

    Two answers are apart by their difference over `widest`; if that is 1, they are labels. Reads
    `words` where that is not empty, and the lists otherwise. A partner counts by their `voice`.
    `out[rater]` gets the partners, the sum of the pairs' disagreement, the sum of 1 / cases shared,
    and the cases shared with copiers, of whom there are none if `habits` has no column.
    Pairs who both have a `slot` also go into `matrix`.
    """
    (start, item), (own_start, own_item) = by_case, by_rater
    shared, apart = np.zeros(len(out), np.int64), np.zeros(len(out), np.int64)
    partners, answer_bits = np.zeros(each_table + 1, np.int64), (1 << bits) - 1
    differ = np.zeros(each_table, np.int64)
    met = np.zeros((4, each_table))  # cases shared, how far apart, their voice, their loading
    for rater in range(raters[0], raters[1]):
        first = rater - rater % each_table
        found, cases = 0, own_start[rater + 1] - own_start[rater]
        # Noting partners as they turn up is slow, and pays only for raters who meet few others.
        few = not len(words) and 2 * cases * len(item) < each_table * len(start)
        if len(words):
            _compare_words(words, rater, first, first + each_table, shared, differ)
        for own in range(own_start[rater], own_start[rater] + (0 if len(words) else cases)):
            soon = own_item[min(own + _AHEAD, len(item) - 1)] >> bits
            _prefetch(start, own_item[min(own + 2 * _AHEAD, len(item) - 1)] >> bits)
            _prefetch(item, start[soon])
            _prefetch(item, start[soon + 1] - 1)
            case, answer = own_item[own] >> bits, own_item[own] & answer_bits
            for i in range(np.uint64(start[case]), np.uint64(start[case + 1])):
                j = np.uint64(item[i] >> bits)
                if few:
                    partners[np.uint64(found)] = j
                    found += shared[j] == 0
                if widest == 1:  # one sum holds both counts
                    shared[j] += 1 + (np.int64(answer != item[i] & answer_bits) << 32)
                else:
                    shared[j] += 1
                    apart[j] += abs(answer - (item[i] & answer_bits))
        if not few:
            for other in range(first, first + each_table):
                partners[np.uint64(found)] = other
                found += shared[np.uint64(other)] > 0

        for p in range(found):
            j = np.uint64(partners[p])
            met[0, p], met[1, p] = shared[j] & (2**32 - 1), apart[j] + (shared[j] >> 32)
            # Machines do not vouch for each other.
            met[2, p] = voice[j] * ((partners[p] != rater) & (max(voice[rater], voice[j]) == 1))
            met[3, p] = loadings[j]
            shared[j] = apart[j] = 0

        # Habits explain at least so much agreement, which clears nearly all pairs at once.
        evidence, least_habit = np.log(found / _FALSE_ALARM), 1.0
        for label in range(habits.shape[1]):
            least_habit = min(least_habit, habits[rater, label])
        voices = disagreement = thinness = suspects = copied = 0
        for p in range(found):  # with no branch, this runs in vectors
            each, weight = 1 / met[0, p], met[2, p] * _FINE
            rate = met[1, p] = met[1, p] * each * (1 / widest)
            voices += int(weight)
            disagreement += int(rate * weight)
            thinness += int(each * met[2, p] * weight)
            met[3, p] = 1 - loadings[rater] * met[3, p]
            suspects += (weight > 0) & _suspect(rate, met[3, p] - least_habit, evidence * each)
        for p in range(found if suspects else 0):
            count, rate, expected = met[0, p], met[1, p], met[3, p]
            if _suspect(rate, expected - least_habit, evidence / count):
                for label in range(habits.shape[1]):
                    expected -= habits[rater, label] * habits[partners[p], label]
                copied += int(count * met[2, p] * 2**16) * _copies(rate, expected, evidence / count)
        for p in range(found if slot[rater] >= 0 else 0):
            if slot[partners[p]] >= 0 and partners[p] != rater:
                matrix[slot[rater], slot[partners[p]]] = 1 - met[1, p]
        out[rater, 0], out[rater, 1] = voices / _FINE, disagreement / _FINE
        out[rater, 2], out[rater, 3] = thinness / _FINE, copied / 2**16


@inline
def _compare_words(
    words: Ints, rater: int, first: int, last: int, shared: Ints, differ: Ints
) -> None:
    """Add a range of raters' cases `shared`, and 32 bits above that, those on which they differ."""
    others = shared[first:last]
    for word in range(len(words)):
        for plane in range(1, words.shape[1]):
            own, theirs = words[word, plane, rater], words[word, plane, first:last]
            for k in range(len(others)):
                differ[k] = (own ^ theirs[k]) | (differ[k] if plane > 1 else 0)
        own, theirs = words[word, 0, rater], words[word, 0, first:last]
        for k in range(len(others)):
            both = own & theirs[k]
            others[k] += _ones(both) + (_ones(both & differ[k]) << 32)


@inline
def _suspect(rate: float, expected: float, evidence: float) -> bool:
    """As `_copies` without logarithms, and so with false alarms: χ² is above the divergence."""
    credible = (expected - rate) * (expected - rate) > evidence * expected * (1 - expected)
    return credible & (rate < _COPYING * expected) & (evidence < 1)


@inline
def _copies(rate: float, expected: float, evidence: float) -> bool:
    """Whether a rate of disagreement is both far and credibly (Chernoff) below the expected.

    That takes a divergence of `evidence` a case.
    """
    if not _suspect(rate, expected, evidence):
        return False
    divergence = rate * np.log(max(rate, 1e-9) / expected)
    return bool(divergence + (1 - rate) * np.log((1 - rate) / (1 - expected)) > evidence)
