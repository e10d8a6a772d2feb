"""Cohen's κ between every two raters who share a case, in time linear in the pairs of answers.

It is defined where the shared answers of both vary.
"""

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.kernels.jit import inline, kernel

Int32s = NDArray[np.int32]

_BATCH = 128
_LABEL = 2**16 - 1  # the low bits of an answer, below its case or its rater


@kernel
def sum_pair_kappas(
    case: Int32s, rater: Int32s, decision: NDArray[np.int8], truth: NDArray[np.int8], raters: int
) -> tuple[Floats, Floats]:
    """The sum of each rater's defined κs and their number, as [rater, decisions or being right].

    Raters take turns. Each joins its cases, and meets those who joined them before.
    """
    turns, seats = _spans(rater, raters), _spans(case, len(truth))
    by_rater, by_case = np.empty(len(case), np.int32), np.empty(len(case), np.int32)
    for i in range(len(case)):
        by_rater[turns[rater[i], 1]] = 4 * case[i] + 2 * truth[case[i]] + decision[i]
        turns[rater[i], 1] += 1

    counts = np.zeros(8 * raters, np.int32)  # [partner, partner's decision, truth, own decision]
    met, met_by = np.empty(raters + 1, np.int32), np.zeros(raters, np.int32)
    total, defined = np.zeros((raters, 2)), np.zeros((raters, 2))
    for own in range(raters):
        partners = 0
        for start in range(turns[own, 0], turns[own, 1], _BATCH):
            batch = by_rater[start : min(start + _BATCH, turns[own, 1])]
            # This loop has no branches, so it fetches the whole batch's cases from memory at once.
            for answer in batch:
                by_case[seats[answer >> 2, 1]] = 2 * own + (answer & 1)
                seats[answer >> 2, 1] += 1
            for answer in batch:
                for seat in range(seats[answer >> 2, 0], seats[answer >> 2, 1] - 1):
                    earlier = by_case[np.uint32(seat)]
                    counts[np.uint32(4 * earlier + (answer & 3))] += 1
                    partner = np.uint32(earlier >> 1)
                    met[np.uint32(partners)] = partner
                    partners += met_by[partner] != own
                    met_by[partner] = own
        for partner in met[:partners]:
            _add_kappas(counts, own, partner, total, defined)
    return total, defined


@kernel
def sum_label_kappas(
    case: Int32s, rater: Int32s, label: NDArray[np.int16], weight: Floats, raters: int, classes: int
) -> tuple[Floats, Floats]:
    """The same by rater, on decisions alone, for any number of classes and with weights by case.

    A rater's meetings are listed and then read twice more, so that no pair visits every class.
    """
    turns, seats = _spans(rater, raters), _spans(case, len(weight))
    by_rater, by_case = np.empty(len(case), np.int64), np.empty(len(case), np.int64)
    for i in range(len(case)):
        by_rater[turns[rater[i], 1]] = np.int64(case[i]) << 16 | label[i]
        turns[rater[i], 1] += 1

    # A rater's partners take the first free rows, so that a sparse table needs few.
    rows = min(raters, _longest(turns) * _longest(seats))
    given = np.zeros((rows * classes, 2))  # [row and label, own or partner's]
    sums = np.zeros((raters, 4))  # shared, alike, alike by chance, and whether one is constant
    row_of, met = np.zeros(raters, np.uint32), np.empty(raters + 1, np.uint32)
    met_by = np.zeros(raters, np.int32)  # by partner: 1 + the last rater who met them
    meetings, shares = np.empty((len(case), 3), np.uint32), np.empty(len(case))
    total, defined = np.zeros(raters), np.zeros(raters)
    for own in range(raters):
        partners = count = np.uint32(0)
        for start in range(turns[own, 0], turns[own, 1], _BATCH):
            batch = by_rater[start : min(start + _BATCH, turns[own, 1])]
            for answer in batch:
                by_case[seats[answer >> 16, 1]] = own << 16 | answer & _LABEL
                seats[answer >> 16, 1] += 1
            for answer in batch:
                share = weight[answer >> 16]
                for seat in range(seats[answer >> 16, 0], seats[answer >> 16, 1] - 1):
                    earlier = by_case[np.uint32(seat)]
                    partner = np.uint32(earlier >> 16)
                    is_new = met_by[partner] != own + 1
                    row = partners if is_new else row_of[partner]
                    met[partners], met_by[partner], row_of[partner] = partner, own + 1, row
                    partners = np.uint32(partners + is_new)
                    mine = np.uint32(row * classes + (answer & _LABEL))
                    theirs = np.uint32(row * classes + (earlier & _LABEL))
                    given[mine, 0] += share
                    given[theirs, 1] += share
                    sums[row, 0] += share
                    meetings[count, 0], meetings[count, 1], meetings[count, 2] = row, mine, theirs
                    shares[count] = share
                    count = np.uint32(count + 1)
        for i in range(count):
            row, mine, theirs = meetings[i, 0], meetings[i, 1], meetings[i, 2]
            sums[row, 1] += shares[i] * (mine == theirs)
            sums[row, 2] += shares[i] * given[mine, 1]
            sums[row, 3] = max(given[mine, 0], given[theirs, 1]) == sums[row, 0]
        for i in range(count):
            given[meetings[i, 1], 0] = given[meetings[i, 2], 1] = 0
        for i in range(partners):
            shared, alike, by_chance = sums[i, 0], sums[i, 1], sums[i, 2]
            if not sums[i, 3]:
                kappa = (shared * alike - by_chance) / (shared**2 - by_chance)
                total[own] += kappa
                total[met[i]] += kappa
                defined[own] += 1
                defined[met[i]] += 1
            sums[i, 0] = sums[i, 1] = sums[i, 2] = 0
    return total, defined


@inline
def _spans(group: Int32s, groups: int) -> Int32s:
    """Where each group begins when the entries are sorted, twice: the second will move along."""
    spans = np.zeros((groups + 1, 2), np.int32)
    for member in group:
        spans[member + 1, 0] += 1
    for i in range(groups):
        spans[i + 1, 0] += spans[i, 0]
        spans[i + 1, 1] = spans[i + 1, 0]
    return spans


@inline
def _longest(spans: Int32s) -> int:
    longest = 0
    for group in range(len(spans) - 1):
        longest = max(longest, int(spans[group + 1, 0] - spans[group, 0]))
    return longest


@inline
def _add_kappas(counts: Int32s, own: int, partner: int, total: Floats, defined: Floats) -> None:
    """Credit a pair's κs to both raters, and clear its counts."""
    n = 8 * partner
    for basis in range(2):
        # Being right on a negative case is saying no, which turns both answers round.
        turned = 5 * basis
        neither, one = counts[n + 2] + counts[n + turned], counts[n + 3] + counts[n + (1 ^ turned)]
        other = counts[n + 6] + counts[n + (4 ^ turned)]
        both = counts[n + 7] + counts[n + (5 ^ turned)]
        by_chance = (both + one) * (one + neither) + (both + other) * (other + neither)
        varies = min(both + one, other + neither, both + other, one + neither) > 0
        kappa = 2 * (both * neither - one * other) / max(by_chance, 1)  # 0 unless both vary
        total[own, basis] += kappa
        total[partner, basis] += kappa
        defined[own, basis] += varies
        defined[partner, basis] += varies
    for cell in range(8):
        counts[n + cell] = 0
