"""A candidate's best cuts on a batch of training sets.

One cut is tried at every threshold. Several start from the best of their sums, and are then moved
one at a time, which settles ties and mends a merit that is not a plain sum.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.tables.study.answers import TIE
from tiebreak.tables.study.objectives import BARELY, Objective, best, is_highest
from tiebreak.tables.study.rates import Rates
from tiebreak.tables.study.searching.totals import Place, Totals

_PRICES_TRIED = 8


class Tuned(NamedTuple):
    """A candidate at its best on each training set."""

    cuts: Ints
    """The index of each cut and then of each open partner's threshold, as [which, training set]."""
    value: Floats
    effort: Floats
    """What settles a tie in `value`."""


@dataclass(frozen=True)
class CutSearch:
    totals: Totals
    limits: list[slice]
    """The indices that are open to each cut."""
    objective: Objective
    floor: Floats | None
    """The detection that is needed, as [set, 1]."""
    effort: Callable[[Rates], Floats]

    def best(self, grid: Callable[[], Ints]) -> Tuned:
        """`grid` gives a few of the indices, for the search under a floor."""
        cuts = np.zeros((len(self.limits), self.totals.sets), np.intp)
        if not self.limits:
            rates = self.totals.at({})
            value = self.objective.values(rates, self.floor)
            return Tuned(cuts, value[:, 0], self.effort(rates)[:, 0])
        if len(self.limits) > 1:
            cuts = _best_in_order(self._merits(slice(None), np.arange(self.totals.thresholds)))
            if self.floor is not None:
                short = self._detection(cuts) < self.floor[:, 0] - TIE
                if short.any():
                    cuts = np.where(short, self._under_floor(grid()), cuts)
        for cut in range(len(self.limits)):
            tuned = self._moved(cuts, cut)
            cuts = tuned.cuts
        return tuned

    def _moved(self, cuts: Ints, cut: int) -> Tuned:
        """With one cut at its best, and the others where they are."""
        places: dict[int, Place] = dict(enumerate(cuts[..., None]))
        span = self.limits[cut]
        values = self.objective.values(self.totals.at(places | {cut: span}), self.floor)
        index = np.arange(span.start, span.stop)
        if len(cuts) > 1:
            np.copyto(values, -np.inf, where=~_in_order(index, cuts, cut))
        # Effort only settles ties, so it is summed only where some set is at its best.
        at_best = is_highest(values).any(axis=0)
        values, index = values[:, at_best], index[at_best]
        effort = self.effort(self.totals.at(places | {cut: index[None]}))
        chosen, moved = (np.arange(len(values)), best(values, effort)), cuts.copy()
        moved[cut] = index[chosen[1]]
        return Tuned(moved, values[chosen], effort[chosen])

    def _under_floor(self, grid: Ints) -> Ints:
        """Cuts that detect enough and give up little for it, by Lagrange's method.

        With a price on detection, the best cuts are again those of a sum. The price is the slope
        between the best so far that detect enough and that do not, and each round replaces one.
        """
        assert self.floor is not None
        merits = self._merits(grid[None], grid)
        detections = [self.objective.detection(rates) for rates in self._alone(grid[None])]

        def best_at(price: Floats | float) -> Ints:
            return _best_in_order([m + price * d for m, d in zip(merits, detections, strict=True)])

        short, enough = best_at(0), best_at(1 / BARELY)
        # Each curve has the detection with all cuts at the bottom, and their sum has it too often.
        needed = self.floor[:, 0] + (len(detections) - 1) * detections[0][:, 0]
        for _ in range(_PRICES_TRIED):
            lost = _sum_at(merits, short) - _sum_at(merits, enough)
            gained = _sum_at(detections, enough) - _sum_at(detections, short)
            found = best_at((lost / np.maximum(gained, BARELY))[:, None])
            suffices = _sum_at(detections, found) >= needed - TIE
            short, enough = np.where(suffices, short, found), np.where(suffices, found, enough)

        # The two may be far apart, and the best is then seldom more than one cut from either.
        positions, highest, chosen = np.arange(len(grid)), _sum_at(merits, enough), enough
        for start, cut in product((short, enough), range(len(merits))):
            merit, detection = (_along(each, start, cut) for each in (merits, detections))
            merit[~_in_order(positions, start, cut) | (detection < needed[:, None] - TIE)] = -np.inf
            moved = start.copy()
            moved[cut] = is_highest(merit).argmax(axis=1)
            chosen = np.where(merit.max(axis=1) > highest + TIE, moved, chosen)
            highest = np.maximum(highest, merit.max(axis=1))
        return grid[chosen]

    def _alone(self, place: Place) -> list[Rates]:
        """With each cut in turn at a place, and the others below all the scores."""
        return [self.totals.at({cut: place}) for cut in range(len(self.limits))]

    def _merits(self, place: Place, index: Ints) -> list[Floats]:
        merits = [self.objective.merit(rates) for rates in self._alone(place)]
        for merit, span in zip(merits, self.limits, strict=True):
            merit[:, (index < span.start) | (index >= span.stop)] = -np.inf
        return merits

    def _detection(self, cuts: Ints) -> Floats:
        return self.objective.detection(self.totals.at(dict(enumerate(cuts[..., None]))))[:, 0]


def _sum_at(curves: list[Floats], cuts: Ints) -> Floats:
    sets = np.arange(cuts.shape[1])
    return np.asarray(sum(curve[sets, at] for curve, at in zip(curves, cuts, strict=True)))


def _along(curves: list[Floats], cuts: Ints, cut: int) -> Floats:
    """The sum of the curves at their cuts, with one cut at each of its positions."""
    others = [i for i in range(len(cuts)) if i != cut]
    return curves[cut] + _sum_at([curves[i] for i in others], cuts[others])[:, None]


def _in_order(index: Ints, cuts: Ints, cut: int) -> Bools:
    """As [set, index]: where a cut can go without passing its neighbours."""
    lowest = cuts[:cut].max(axis=0, initial=0)[:, None]
    highest = cuts[cut + 1 :].min(axis=0, initial=index[-1])[:, None]
    return np.asarray((index >= lowest) & (index <= highest))


def _best_in_order(merits: list[Floats]) -> Ints:
    """For each set, the rising positions whose merits have the highest sum."""
    totals = [merits[0]]
    for merit in merits[1:]:
        totals.append(merit + np.maximum.accumulate(totals[-1], axis=1))
    positions, found = np.arange(merits[0].shape[1]), [is_highest(totals[-1]).argmax(axis=1)]
    for total in totals[-2::-1]:
        below = np.where(positions <= found[-1][:, None], total, -np.inf)
        found.append(is_highest(below).argmax(axis=1))
    return np.array(found[::-1])
