"""A candidate's totals on a batch of training sets, at every value of a cut at once.

Raising a cut past a score changes one thing: those cases go from the outcome of the band above it
to that of the band below. So one running sum gives every value of a cut, and cuts add up. A
training set's sums are those of all the cases, less those of the few that it holds out.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.decisions import partners_variant
from tiebreak.tables.study.keys import distinct
from tiebreak.tables.study.rates import GAINS, Rates, terms
from tiebreak.tables.study.walking.outcomes import outcomes_of

Place = Ints | slice
"""Where a cut is: indices of thresholds as [set, k] or [1, k], or a range of them for all sets."""

_STRETCHES = 64  # of the thresholds, within each of which `at_best` takes the best that could be
_BLOCK = 16
_RUNNING_SUM = np.triu(np.ones((_BLOCK, _BLOCK)))


class Totals:
    def __init__(
        self, candidate: Candidate, cases: Cases, held: Ints, partners: Ints, classes: Floats
    ) -> None:
        """By set: the cases `held` out, as `folds.held_out` lists them, and on the last axis the
        open `partners`' thresholds and the weights of the two `classes`.
        """
        self._cases, self._held, self._classes = cases, held, classes[..., None]
        self._cuts, self.sets = len(candidate.cuts), len(held)
        outcomes = outcomes_of(candidate, cases.answers)
        self._measure = partial(getattr, outcomes.measures)
        self._patterns = outcomes.measures.right.shape[1]
        # Sets whose partners have the same thresholds share a row of each case's outcomes.
        self._row: Ints | slice = slice(None)
        self._lowest_band, self._held_terms = cases.pick(outcomes.pattern)[None], held
        if len(partners):
            self._row, example = distinct(list(partners))
            variant = partners_variant(candidate, cases, partners[:, example, None])
            self._lowest_band = self._lowest_band + variant * self._patterns
            self._held_terms = held + self._row[:, None] * (len(cases) + 1)
        if candidate.machine is not None:
            thresholds, self._level = cases.ranks[candidate.machine]
            self.thresholds = len(thresholds)
        self._tops: dict[str, Floats] = {}
        self._curves: dict[tuple[str, int], Floats] = {}

    def at(self, places: Mapping[int, Place]) -> Rates:
        """With these cuts at their places, and any others below all the scores."""

        def total(name: str) -> Floats:
            # The widest step comes last, so that it is passed over only once.
            steps = sorted((self._step(name, *each) for each in places.items()), key=np.size)
            return sum(steps, self._top(name))

        return Rates(total, *self._classes)

    def at_best(self) -> Rates:
        """With each total at least as good as at any cuts. It takes a fraction of the time."""

        def total(name: str) -> Floats:
            sign = 1 if name in GAINS else -1
            rises = (self._highest(sign * self._changes(name, cut)) for cut in range(self._cuts))
            return self._top(name) + sign * sum(rises)

        return Rates(total, *self._classes)

    def _top(self, name: str) -> Floats:
        """The total with every case in the top band."""
        if name not in self._tops:
            values, weight = terms(name, self._measure, self._cases)
            top = self._by_case(values.ravel()[self._cuts * self._patterns :], weight)
            whole, held = top.sum(axis=1), top.take(self._held_terms).sum(axis=1)
            self._tops[name] = (whole[self._row] - held)[:, None]
        return self._tops[name]

    def _step(self, name: str, cut: int, place: Place) -> Floats:
        """What raising a cut to a place adds to a total."""
        if isinstance(place, slice):
            if (name, cut) not in self._curves:
                changes = self._changes(name, cut)
                self._curves[name, cut] = self._running(changes, self._level, self.thresholds)
            return self._curves[name, cut][:, place]
        if (name, cut) in self._curves:
            return np.take_along_axis(self._curves[name, cut], place, axis=1)
        wanted = np.zeros(self.thresholds + 1, bool)
        wanted[place] = True
        below = wanted.cumsum() - wanted
        few = self._running(self._changes(name, cut), below[self._level], below[-1] + 1)
        return np.take_along_axis(few, below[place], axis=1)

    def _changes(self, name: str, cut: int) -> Floats:
        """What each case adds to a total by falling below a cut."""
        values, weight = terms(name, self._measure, self._cases)
        below = values.ravel()[cut * self._patterns :]
        return self._by_case(below[: -self._patterns] - below[self._patterns :], weight)

    def _by_case(self, values: Floats, weight: Floats) -> Floats:
        """As [row, case], with a last 0 for the padding of `held`."""
        found = np.zeros((len(self._lowest_band), len(weight) + 1))
        np.multiply(values.take(self._lowest_band), weight, out=found[:, :-1])
        return found

    def _running(self, changes: Floats, group: Ints, groups: int) -> Floats:
        """The sum of a set's changes up to each group, as [set, group]."""
        padded = -(-groups // _BLOCK) * _BLOCK
        sums = _sums(group, padded, changes[:, :-1])[self._row]
        if self._held.size:
            theirs = group.take(self._held, mode="clip")
            held = _sums(theirs, padded, changes.take(self._held_terms))
            sums = np.subtract(sums, held, out=held)
        return _running_sums(sums)[:, :groups]

    def _highest(self, changes: Floats) -> Floats:
        """No less than a set's highest running sum, as [set, 1].

        Within each stretch of thresholds, all the cases' sum is taken at its highest, and the
        held-out ones' at its lowest: with the stretch's own falls, and without its rises.
        """
        width = -(-self.thresholds // _STRETCHES)
        whole = _running_sums(_sums(self._level, width * _STRETCHES, changes[:, :-1]))
        peaks = whole.reshape(-1, _STRETCHES, width).max(axis=2)[self._row]
        held = changes.take(self._held_terms)
        counts_from = (self._level // width).take(self._held, mode="clip") + (held > 0)
        lowest = _running_sums(_sums(counts_from, _STRETCHES + _BLOCK, held))[:, :_STRETCHES]
        highest: Floats = (peaks - lowest).max(axis=1, keepdims=True)
        return highest


def _sums(group: Ints, groups: int, values: Floats) -> Floats:
    """Each row's values by group."""
    slots = group + groups * np.arange(len(values))[:, None]
    sums = np.bincount(slots.ravel(), values.ravel(), groups * len(values))
    return sums.reshape(-1, groups).astype(float, copy=False)


def _running_sums(steps: Floats) -> Floats:
    """`cumsum` along each row, which it uses up. By blocks, a product is over twice as fast."""
    blocks = steps.reshape(len(steps), -1, _BLOCK)
    blocks[:, 1:, 0] += (blocks @ _RUNNING_SUM[0])[:, :-1].cumsum(axis=1)
    return (blocks @ _RUNNING_SUM).reshape(steps.shape)
