"""From beliefs about cases to scores of raters. Tables are laid out as in `votes.py`.

An answer's `credit` is the chance that it is right, and a case counts by its `weight`. Rates are by
stratum: each of two classes is one, and `share[case]` then gives the chance of each. More classes
make one stratum together.
"""

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels.jit import inline, kernel
from tiebreak.kernels.votes import TIED, on_grid

_LIKELY = 1e-4  # a class that is less so adds nothing to a large panel's chances
_MARGIN = 0.04  # enough to order the cases where heads and weights part by the model's belief
_TABULATED = 16  # whole numbers of votes below this have their pull looked up


@kernel
def look_up(
    by_case: tuple[Ints, Ints], cases: tuple[int, int], bits: int, table: Floats, values: Floats
) -> None:
    """For each answer to these cases, set its value to `table[case, answer]`."""
    start, item = by_case
    for case in range(cases[0], cases[1]):
        for i in range(np.uint64(start[case]), np.uint64(start[case + 1])):
            values[i] = table[case, np.uint64(item[i] & ((1 << bits) - 1))]


@kernel
def sum_credit(
    by_case: tuple[Ints, Ints],
    cases: tuple[int, int],
    bits: int,
    credit: Floats,
    share: Floats,
    weight: Floats,
    out: Floats,
) -> None:
    """Add to `out[rater, stratum]` their cases in this range, the credit, and each one's square."""
    (start, item), last_stratum = by_case, share.shape[1] - 1
    for case in range(cases[0], cases[1]):
        first, last = np.uint64(start[case]), np.uint64(start[case + 1])
        for stratum in range(share.shape[1]):
            counted = on_grid(weight[case] * share[case, stratum])
            squared = on_grid(weight[case] * share[case, stratum] * share[case, stratum])
            for i in range(first, last):
                out[np.uint64(item[i] >> bits), stratum, 0] += counted
                out[np.uint64(item[i] >> bits), stratum, 2] += squared
        for i in range(first, last):
            rater, own = np.uint64(item[i] >> bits), np.uint64(item[i] & last_stratum)
            out[rater, own, 1] += on_grid(weight[case] * credit[i])
            out[rater, own, 3] += on_grid(weight[case] * credit[i] * credit[i])


@kernel
def sum_hits(
    by_case: tuple[Ints, Ints],
    cases: tuple[int, int],
    bits: int,
    label: Ints,
    weight: Floats,
    of_rater: Floats,
    of_stratum: Floats,
) -> None:
    """Add up a range of cases, where a hit is to give the case's `label`.

    `of_rater[rater]` gets their cases in each of two strata, their hits, their cases' rates of
    hits, and the share of their cases' answers that are others'. `of_stratum[stratum]` gets its
    cases, their rates of hits, and the squares of those.
    """
    (start, item), answer_bits = by_case, (1 << bits) - 1
    for case in range(cases[0], cases[1]):
        first, last = np.uint64(start[case]), np.uint64(start[case + 1])
        counted, stratum = on_grid(weight[case]), int(bits == 1 and label[case] == 1)
        if counted == 0:
            continue
        hits, each = 0, 1 / (last - first)
        for i in range(first, last):
            hits += item[i] & answer_bits == label[case]
        typical, others = on_grid(counted * hits * each), on_grid(counted * (1 - each))
        of_stratum[stratum, 0] += counted
        of_stratum[stratum, 1] += typical
        of_stratum[stratum, 2] += on_grid(typical * hits * each)
        for i in range(first, last):
            rater = np.uint64(item[i] >> bits)
            of_rater[rater, stratum] += counted
            of_rater[rater, 2] += counted * (item[i] & answer_bits == label[case])
            of_rater[rater, 3] += typical
            of_rater[rater, 4] += others


@kernel
def sum_company(
    by_case: tuple[Ints, Ints],
    cases: tuple[int, int],
    bits: int,
    weight: Floats,
    effect: Floats,
    company: Floats,
) -> None:
    """Add to each rater's `company` the mean `effect` of the raters of each of their cases."""
    start, item = by_case
    for case in range(cases[0], cases[1]):
        first, last, mean = np.uint64(start[case]), np.uint64(start[case + 1]), 0.0
        if weight[case] > 0:
            for i in range(first, last):
                mean += effect[np.uint64(item[i] >> bits)]
            mean = on_grid(weight[case] * mean / (last - first))
            for i in range(first, last):
                company[np.uint64(item[i] >> bits)] += mean


@inline
def _pull(votes: float) -> float:
    """In proportion to the chance that a Gamma variate of this shape is the largest of several.

    Its root is nearly normal with variance 1/4, which gives the exponential. A small shape wins in
    proportion to itself.
    """
    grown = np.exp(min(2.4 * np.sqrt(votes), 700.0))
    return float(grown + 1 / grown - 2)


@kernel
def large_panel(
    by_case: tuple[Ints, Ints],
    cases: tuple[int, int],
    bits: int,
    weight: Floats,
    belief: Floats,
    imagined: Floats,
    chance: Floats,
) -> None:
    """Fill the zeros of `chance[case, label]` with that of the most votes among many more raters.

    In each class, the shares of a case's votes are Dirichlet: the `imagined[class]` votes plus the
    real ones. Where that leader is not the likeliest class, the two get nearly equal chances.
    """
    (start, item), classes = by_case, belief.shape[1]
    votes, pulls, whole = np.zeros(classes), np.zeros(classes), np.zeros(classes, np.int64)
    tabulated = np.zeros((classes * classes, _TABULATED))
    for cell in range(len(tabulated)):
        for real in range(_TABULATED):
            tabulated[cell, real] = _pull(imagined[cell // classes, cell % classes] + real)
    for case in range(cases[0], cases[1]):
        for i in range(np.uint64(start[case]), np.uint64(start[case + 1])):
            votes[np.uint64(item[i] & ((1 << bits) - 1))] += weight[np.uint64(item[i] >> bits)]
        for k in range(classes):
            whole[k] = min(int(votes[k]), _TABULATED - 1)
        likeliest = leader = 0
        counted = 0.0
        for t in range(classes):
            likeliest = t if belief[case, t] > belief[case, likeliest] else likeliest
            if belief[case, t] > _LIKELY:
                total = 0.0
                for k in range(classes):
                    if whole[k] == votes[k]:
                        pulls[k] = tabulated[np.uint64(t * classes + k), np.uint64(whole[k])]
                    else:
                        pulls[k] = _pull(imagined[t, k] + votes[k])
                    total += pulls[k]
                counted += belief[case, t]
                for k in range(classes):
                    chance[case, k] += pulls[k] * (belief[case, t] / total)
        for k in range(classes):
            chance[case, k], votes[k] = chance[case, k] * (1 / counted), 0
            leader = k if chance[case, k] > chance[case, leader] else leader
        if leader != likeliest:
            lead = belief[case, likeliest] - belief[case, leader]
            _put_first(chance[case], int(likeliest), 1e-4 + _MARGIN * lead)


@inline
def _put_first(chance: Floats, first: int, margin: float) -> None:
    """Level the labels that are ahead of `first` with it, and leave it just ahead."""
    level = chance[first]
    for _ in range(len(chance)):
        total, tied = chance[first], 1
        for k in range(len(chance)):
            if k != first and chance[k] > level:
                total, tied = total + chance[k], tied + 1
        level = total / tied
    spare = 0.0
    for k in range(len(chance)):
        if k != first and chance[k] > level * (1 - margin):
            spare, chance[k] = spare + chance[k] - level * (1 - margin), level * (1 - margin)
    chance[first] += spare


@kernel
def highest(values: Floats, tie: float) -> Ints:
    """Each row's column with the highest value, or `TIED` if another is within `tie` of it."""
    columns = np.zeros(len(values), np.int64)
    for row in range(len(values)):
        column, most, second = 0, -np.inf, -np.inf
        for k in range(values.shape[1]):
            column = k if values[row, k] > most else column
            second, most = max(second, min(most, values[row, k])), max(most, values[row, k])
        columns[row] = column if most > second + tie else TIED
    return columns
