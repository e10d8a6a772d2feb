"""Testing raters, and trios of them, on the cases that were not used to select them."""

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels.jit import inline, kernel
from tiebreak.kernels.simd import LANES, Vector, floor, load, store, where
from tiebreak.kernels.simd import repeat as fill

PROBES = LANES  # test cases of each class on which a repeat tries its trios
_RIGHT = 2.0**24  # a probe's entry is answers + right answers × this, so one sum counts both


@kernel
def deal(deck: Ints, uniform: Floats, hands: Ints) -> None:
    """Fill each hand with distinct cards of the deck, by the first steps of a shuffle."""
    for hand in range(len(hands)):
        for i in range(hands.shape[1]):
            j = i + int(uniform[hand, i] * (len(deck) - i))
            deck[i], deck[j] = deck[j], deck[i]
            hands[hand, i] = deck[i]


@kernel
def try_selections(
    by_case: tuple[Ints, Ints],
    truth: Ints,
    totals: Ints,
    held: tuple[Ints, Ints],
    probes: Ints,
    pools: Ints,
    order: Ints,
    windows: Ints,
    rows: Floats,
    running: Floats,
    tested: Floats,
    out: Floats,
) -> None:
    """Add each repeat's selected raters and their trios to `out`, a row a size and selection.

    A repeat has a pool of raters, ordered for each size of training set, and a selection is a
    window of that order. `totals[rater, 2 × truth + right]` counts answers to all cases, from which
    the repeat's `held` cases are taken away.

    A row of `rows` or `running` is three vectors: a rater's accuracy, whether it is known, and the
    same for balanced accuracy; then their negative probes; then their positive ones. A row of `out`
    is five: the first of those, then for each class the trios' chance of being right, and whether
    the probe had a trio. `tested[repeat, member]` gets the four numbers of the first vector.
    """
    start, item = by_case
    slot = np.zeros(len(totals), np.int64)  # each rater's row
    aside = np.zeros(4 * len(totals), np.int64)  # held answers, as [rater, answer, truth]
    for repeat in range(len(pools)):
        pool = pools[repeat]
        for rater in range(len(slot)):
            slot[rater] = len(pool)  # a spare row takes the answers of everyone else
        for entry in range(len(aside)):
            aside[entry] = 0
        for h in range(held[0][repeat], held[0][repeat + 1]):
            case = held[1][h]
            side = truth[case]
            for answer in item[start[case] : start[case + 1]]:
                aside[np.uint64(2 * answer + side)] += 1
        for i in range(len(pool)):
            slot[pool[i]] = i
            for at in range(0, 3 * LANES, LANES):
                store(rows, i, at, fill(0.0))
            for k in range(4):
                rows[i, k] = totals[pool[i], k] - aside[4 * pool[i] + (2, 0, 1, 3)[k]]
        for probe in range(probes.shape[1]):
            case = probes[repeat, probe]
            for a in range(np.uint64(start[case]), np.uint64(start[case + 1] if case >= 0 else 0)):
                row, right = np.uint64(slot[np.uint64(item[a] >> 1)]), item[a] & 1 == probe // LANES
                rows[row, np.uint64(LANES + probe)] = 1 + right * _RIGHT
        for i in range(len(pool)):
            _to_accuracies(rows, i)
            for k in range(4):
                tested[repeat, i, k] = rows[i, k]

        for size in range(order.shape[1]):
            own = negative = positive = fill(0.0)
            for i in range(len(pool)):
                chosen = order[repeat, size, i]
                own += load(rows, chosen, 0)
                negative += load(rows, chosen, LANES)
                positive += load(rows, chosen, 2 * LANES)
                store(running, i + 1, 0, own)
                store(running, i + 1, LANES, negative)
                store(running, i + 1, 2 * LANES, positive)
            for selection in range(windows.shape[2]):
                low, high = windows[repeat, size, selection, 0], windows[repeat, size, selection, 1]
                cell = size * windows.shape[2] + selection
                _add(out, cell, 0, load(running, high, 0) - load(running, low, 0))
                for side in range(2):
                    at = (1 + side) * LANES
                    _add_trios(
                        out, cell, 1 + 2 * side, load(running, high, at) - load(running, low, at)
                    )


@inline
def _to_accuracies(rows: Floats, i: int) -> None:
    negative, positive = rows[i, 0] + rows[i, 1], rows[i, 2] + rows[i, 3]
    accuracy = (rows[i, 1] + rows[i, 3]) / max(negative + positive, 1.0)
    balanced = (rows[i, 1] / max(negative, 1.0) + rows[i, 3] / max(positive, 1.0)) / 2
    both = min(min(negative, positive), 1.0)
    rows[i, 0], rows[i, 1] = accuracy, min(negative + positive, 1.0)
    rows[i, 2], rows[i, 3] = balanced * both, both


@inline
def _add_trios(out: Floats, row: int, vector: int, probes: Vector) -> None:
    """Of all trios among each probe's raters, the share with two or three right."""
    right = floor(probes * (1 / _RIGHT))
    raters = probes - right * _RIGHT
    trios = where(raters > 2, raters * (raters - 1) * (raters - 2), np.inf)
    _add(out, row, vector, right * (right - 1) * (3 * raters - 2 * right - 2) / trios)
    _add(out, row, vector + 1, where(raters > 2, fill(1.0), 0.0))


@inline
def _add(out: Floats, row: int, vector: int, values: Vector) -> None:
    store(out, row, vector * LANES, load(out, row, vector * LANES) + values)
