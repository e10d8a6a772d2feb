"""Counting the votes of a table, case by case.

A table is lists of items: case c's are `item[start[c]:start[c + 1]]`, each a rater shifted left by
`bits`, with the answer in the bits below. Its transpose lists each rater's cases in the same way.
A rater's `voice` is 1, but several machines share one.
Several tables of one shape may lie side by side, numbered one after the other.

Everything summed is an integer or lies on a binary grid, so no order of summing changes a result.
Callers make the arrays that kernels fill: Numba takes seconds to compile NumPy's array operations.
"""

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels.jit import inline, kernel

TIED = -1
ONE_VOICE = 1.001
"""Above the rounded voices of any number of machines."""
GRID = 2.0**24
"""Sums of whole numbers over this are exact up to 2^29."""
LOTS = 720_720
"""Up to 16 equals share this many without a remainder."""
_EVEN = 1e-4  # nearer than this, two sums of voices are equal

Column = NDArray[np.int32]


@inline
def on_grid(value: float) -> float:
    return float(np.rint(value * GRID) * (1 / GRID))


@kernel
def group(key: Column, other: Column, answer: Column, bits: int, start: Ints, item: Ints) -> None:
    """Sort the answers by `key`, by counting. `start` holds zeros, two more than there are keys."""
    for i in range(len(key)):
        start[np.uint64(key[i] + 2)] += 1
    for k in range(2, len(start)):
        start[k] += start[k - 1]
    for i in range(len(key)):
        slot = np.uint64(key[i] + 1)
        item[np.uint64(start[slot])] = np.int64(other[i]) << bits | answer[i]
        start[slot] += 1


@inline
def _count(item: Ints, bits: int, voice: Floats, votes: Floats, labels: Ints) -> int:
    """Add one case's answers to the zeros of `votes`. Gives how many `labels` it has listed."""
    distinct = 0
    for answer in item:
        label = np.uint64(answer & ((1 << bits) - 1))
        labels[np.uint64(distinct)] = label
        distinct += votes[label] == 0
        votes[label] += voice[np.uint64(answer >> bits)]
    return distinct


@inline
def _chance_to_win(votes: Floats, labels: Ints, label: int) -> float:
    """That a label has most votes, with lots drawn among equals."""
    equals, beaten = 0, votes[label] < _EVEN
    for other in labels:
        beaten |= votes[other] > votes[label] + _EVEN
        equals += votes[other] > votes[label] - _EVEN
    return 0.0 if beaten else 1 / equals


@kernel
def tally(
    by_case: tuple[Ints, Ints],
    cases: tuple[int, int],
    bits: int,
    voice: Floats,
    of_case: Floats,
    leader: Ints,
    of_rater: Floats,
    said: Floats,
) -> None:
    """Count a range of cases: three sums for each, its leading label, and three sums by rater.

    `of_case[:, case]` gets its votes, the sum of each label's squared, and the leading label's.
    `of_rater[rater]` sums over the cases that they share: the share of the others who agree, its
    square, and the `LOTS` by which the others' plurality agrees. On those cases, their answers are
    also counted into `said[rater, label]`.
    """
    (start, item), answer_bits = by_case, (1 << bits) - 1
    votes, labels = np.zeros(1 << bits), np.zeros((1 << bits) + 1, np.int64)
    for case in range(cases[0], cases[1]):
        answers = item[start[case] : start[case + 1]]
        given = labels[: _count(answers, bits, voice, votes, labels)]
        total = squared = most = second = 0.0
        top = TIED
        for label in given:
            total, squared = total + votes[label], squared + on_grid(votes[label] * votes[label])
            top = label if votes[label] > most else top
            second, most = max(second, min(most, votes[label])), max(most, votes[label])
        of_case[0, case], of_case[1, case], of_case[2, case] = total, squared, most
        leader[case] = top if most > second + _EVEN else TIED
        equals = 1  # in a tie with the runners-up
        for label in given:
            equals += abs(votes[label] - second) < _EVEN
        in_a_tie = np.floor(LOTS / equals)
        for answer in answers if total > ONE_VOICE else answers[:0]:
            rater, label = np.uint64(answer >> bits), np.uint64(answer & answer_bits)
            own = voice[rater]
            allies, lead = (votes[label] - own) / (total - own), votes[label] - own - second
            said[rater, label] += 1
            of_rater[rater, 0] += on_grid(allies)
            of_rater[rater, 1] += on_grid(allies * allies)
            of_rater[rater, 2] += (lead > _EVEN) * LOTS + (abs(lead) <= _EVEN) * in_a_tie
        for label in given:
            votes[label] = 0


@kernel
def link(start: Ints, item: Ints, bits: int, parent: Ints, links: int) -> None:
    """Give raters who are linked by cases one `parent`, which is at first each rater's own number.

    It stops once it has made the most `links` that there can be.
    """
    for case in range(len(start) - 1):
        for i in range(start[case] + 1, start[case + 1]):
            one, other = _root(parent, item[i - 1] >> bits), _root(parent, item[i] >> bits)
            parent[max(one, other)] = min(one, other)
            links -= one != other
        if links <= 0:
            break
    for rater in range(len(parent)):
        parent[rater] = parent[parent[rater]]


@inline
def _root(parent: Ints, rater: int) -> int:
    while parent[rater] != rater:
        parent[rater] = parent[parent[rater]]
        rater = parent[rater]
    return rater


@kernel
def plurality_is_right(
    start: Ints, item: Ints, bits: int, voice: Floats, truth: Ints, of_all: Floats, others: Floats
) -> None:
    """Set the chance that the plurality is right: by case, and by answer for that of the `others`.

    Both are left as they are where the `truth` is negative, or nobody votes.
    """
    votes, labels = np.zeros(1 << bits), np.zeros((1 << bits) + 1, np.int64)
    for case in range(len(truth)):
        first, last = start[case], start[case + 1]
        if truth[case] < 0 or first == last:
            continue
        given = labels[: _count(item[first:last], bits, voice, votes, labels)]
        of_all[case] = _chance_to_win(votes, given, truth[case])
        for i in range(first, last if last - first > 1 else first):
            label, own = item[i] & ((1 << bits) - 1), voice[item[i] >> bits]
            votes[label] -= own
            others[i] = _chance_to_win(votes, given, truth[case])
            votes[label] += own
        for label in given:
            votes[label] = 0


@kernel
def sum_by_case(start: Ints, item: Ints, bits: int, by_label: Floats) -> Floats:
    """The sum over each case's answers of their labels' values."""
    sums = np.zeros(len(start) - 1)
    for case in range(len(sums)):
        total = 0.0
        for i in range(np.uint64(start[case]), np.uint64(start[case + 1])):
            total += by_label[np.uint64(item[i] & ((1 << bits) - 1))]
        sums[case] = total
    return sums


@kernel
def recode(start: Ints, item: Ints, bits: int, voice: Floats, new_bits: int, named: Ints) -> Ints:
    """The items, with each case's labels numbered by their votes, which `named[case]` lists.

    Labels that find no room there share the next number. Where room is left, it holds -1.
    """
    recoded, room = np.zeros(len(item), np.int64), named.shape[1]
    votes, labels = np.zeros(1 << bits), np.zeros((1 << bits) + 1, np.int64)
    code = np.zeros(1 << bits, np.int64)
    for case in range(len(named)):
        first, last = start[case], start[case + 1]
        given = labels[: _count(item[first:last], bits, voice, votes, labels)]
        for label in given:
            code[label] = room
        for place in range(min(room, len(given))):
            best = given[0]
            for label in given:
                if votes[label] > votes[best] or (votes[label] == votes[best] and label < best):
                    best = label
            named[case, place], code[best], votes[best] = best, place, 0
        for i in range(first, last):
            recoded[i] = item[i] >> bits << new_bits | code[item[i] & ((1 << bits) - 1)]
        for label in given:
            votes[label] = 0
    return recoded


@kernel
def judge_groups(
    start: Ints, item: Ints, bits: int, groups: Ints, truth: Ints, sums: Floats
) -> None:
    """Add to `sums[group, truth]` the cases of known truth that all of a group's members decided.

    The lists are by rater. The sums are of one a case, the ordered pairs of members who agree, the
    chance that their plurality is right, and the members who are right.
    """
    size, answer_bits = groups.shape[1], (1 << bits) - 1
    present, answers = np.zeros(len(truth), np.int64), np.zeros(len(truth) * size, np.int64)
    votes, labels, voice = np.zeros(1 << bits), np.zeros(size + 1, np.int64), np.zeros(1)
    voice[0] = 1  # the answers are kept without their raters
    for which in range(len(groups)):
        for member in range(size):
            rater = groups[which, member]
            for own in item[start[rater] : start[rater + 1]]:
                case = own >> bits
                present[case] = present[case] + 1 if member else 1
                answers[case * size + member] = own & answer_bits
        first = groups[which, 0]
        for own in item[start[first] : start[first + 1]]:
            case = own >> bits
            if truth[case] >= 0 and present[case] == size:
                theirs = answers[case * size : (case + 1) * size]
                given = labels[: _count(theirs, bits, voice, votes, labels)]
                row = sums[which, truth[case]]
                row[0] += 1
                row[2] += on_grid(_chance_to_win(votes, given, truth[case]))
                row[3] += votes[truth[case]]
                for label in given:
                    row[1] += votes[label] * (votes[label] - 1)
                    votes[label] = 0
