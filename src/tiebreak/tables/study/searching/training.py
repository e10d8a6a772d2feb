"""The best candidate, and its best cuts, on each of many training sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.rules import Rule
from tiebreak.tables.study.answers import TIE
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.objectives import ACCURACY, Objective, best
from tiebreak.tables.study.rates import Rates
from tiebreak.tables.study.searching.cuts import CutSearch, Tuned
from tiebreak.tables.study.searching.totals import Place, Totals

_MACHINE = Rule.parse("machine")
_CASES_AT_ONCE = 300_000  # over a batch of sets, which then stays in the processor's cache
_FEWEST_SETS = 40  # of a batch, since each goes through all the cases once
_QUANTILES = 50  # of each class, at which several cuts are first placed under a floor


@dataclass(frozen=True)
class Training:
    """Training sets, each of all the cases but those `held` out. By default, one of all cases."""

    cases: Cases
    held: Ints = field(default_factory=lambda: np.zeros((1, 0), np.intp))
    _on_all: dict[tuple[Candidate, Objective], Tuned] = field(default_factory=dict, init=False)
    _floors: dict[Objective, Floats] = field(default_factory=dict, init=False)

    def choose(self, candidates: Sequence[Candidate], objective: Objective) -> tuple[Ints, Ints]:
        """For each training set, the index of the best candidate, and its `Tuned.cuts`.

        A candidate is tuned only on the sets where its ceiling reaches the best value so far.
        """
        sets = len(self.held)
        ceilings = np.full((len(candidates), sets), np.inf)
        if objective.has_ceiling and len(candidates) > 1 and sets > 1:
            ceilings[:] = [self._ceiling(candidate, objective) for candidate in candidates]
        most = max(len(each.cuts) + len(each.open_partners) for each in candidates)
        cuts = np.zeros((len(candidates), most, sets), np.intp)
        value, effort = np.full((2, len(candidates), sets), -np.inf)
        leading = np.full(sets, -np.inf)
        for i in np.argsort(-ceilings.mean(axis=1)):
            if len(contested := np.flatnonzero(ceilings[i] >= leading - 2 * TIE)):
                tuned = self.tune(candidates[i], objective, contested)
                cuts[i][: len(tuned.cuts), contested] = tuned.cuts
                value[i, contested], effort[i, contested] = tuned.value, tuned.effort
                leading = np.maximum(leading, value[i])
        winner = best(value.T, effort.T)
        return winner, cuts[winner, :, np.arange(sets)].T

    def tune(self, candidate: Candidate, objective: Objective, sets: Ints | None = None) -> Tuned:
        """On these of the training sets, or on all."""
        if sets is not None and len(sets) < len(self.held):
            return self._tuned(candidate, objective, sets)
        if (key := (candidate, objective)) not in self._on_all:
            self._on_all[key] = self._tuned(candidate, objective, np.arange(len(self.held)))
        return self._on_all[key]

    def curve(self, candidate: Candidate, cuts: Ints, along: int) -> Rates:
        """On all cases, at every value of one cut. It moves only as far as the other `cuts`."""
        ((_, totals),) = self._batches(candidate, np.zeros(1, np.intp))
        places: dict[int, Place] = dict(enumerate(cuts[: len(candidate.cuts), None, None]))
        if candidate.machine is not None:
            places[along] = slice(None)
        if len(places) > 1:
            assert candidate.machine is not None
            index = np.arange(len(self.cases.ranks[candidate.machine].thresholds))
            ends = [0, *cuts[: len(places)], len(index)]
            places[along] = index.clip(ends[along], ends[along + 2])[None]
        return totals.at(places)

    def limits(self, candidate: Candidate) -> list[slice]:
        """The indices that are open to each cut."""
        if candidate.machine is None:
            return []
        ranks = self.cases.ranks[candidate.machine]
        fixed = [None if value is None else ranks.locate(value) for value in candidate.fixed]
        return [
            slice(
                max((at for at in fixed[: i + 1] if at is not None), default=0),
                min((at + 1 for at in fixed[i:] if at is not None), default=len(ranks.thresholds)),
            )
            for i in range(len(fixed))
        ]

    def _tuned(self, candidate: Candidate, objective: Objective, sets: Ints) -> Tuned:
        limits, floor = self.limits(candidate), self._floor(objective)
        cuts = np.zeros((len(limits), len(self.held)), np.intp)
        value, effort = np.empty((2, len(self.held)))
        grid = cache(partial(self._grid, candidate))
        for batch, totals in self._batches(candidate, sets):
            needed = None if floor is None else floor[batch, None]
            found = CutSearch(totals, limits, objective, needed, self._effort).best(grid)
            cuts[:, batch], value[batch], effort[batch] = found
        cuts = np.vstack([cuts, self._partners(candidate)])
        return Tuned(cuts[:, sets], value[sets], effort[sets])

    def _grid(self, candidate: Candidate) -> Ints:
        assert candidate.machine is not None
        fixed = [value for value in candidate.fixed if value is not None]
        ranks = self.cases.ranks[candidate.machine]
        return np.flatnonzero(ranks.grid(self.cases.positive, fixed, _QUANTILES))

    def _ceiling(self, candidate: Candidate, objective: Objective) -> Floats:
        """By training set: a value that no cuts of the candidate can pass."""
        ceiling = np.empty(len(self.held))
        for batch, totals in self._batches(candidate, np.arange(len(self.held))):
            ceiling[batch] = objective.merit(totals.at_best())[:, 0]
        return ceiling

    def _floor(self, objective: Objective) -> Floats | None:
        """By training set: the detection that the objective must keep."""
        if objective.floor is None:
            return None
        if objective not in self._floors:
            cuts, floor = self.tune(objective.floor, ACCURACY).cuts, np.empty(len(self.held))
            for batch, totals in self._batches(objective.floor, np.arange(len(self.held))):
                places = dict(enumerate(cuts[: len(objective.floor.cuts), batch, None]))
                floor[batch] = objective.detection(totals.at(places))[:, 0]
            self._floors[objective] = floor
        return self._floors[objective]

    def _batches(self, candidate: Candidate, sets: Ints) -> Iterator[tuple[Ints, Totals]]:
        partners = self._partners(candidate)
        if len(partners):  # sets that are alike in these share work
            sets = sets[np.lexsort(partners[:, sets])]
        size = max(_CASES_AT_ONCE // len(self.cases), _FEWEST_SETS)
        for start in range(0, len(sets), size):
            batch = sets[start : start + size]
            own = self.held[batch], partners[:, batch], self._classes[:, batch]
            yield batch, Totals(candidate, self.cases, *own)

    def _partners(self, candidate: Candidate) -> Ints:
        """The threshold at which each open partner alone is most accurate, as [partner, set]."""
        alone = (Candidate.of(_MACHINE, (i,), self.cases.answers) for i in candidate.open_partners)
        thresholds = [self.tune(machine, ACCURACY).cuts[0] for machine in alone]
        return np.array(thresholds, np.intp).reshape(-1, len(self.held))

    def _effort(self, rates: Rates) -> Floats:
        prices = self.cases.answers.prices
        return rates.cost if prices is None else rates.mean("spend", 1 / max(prices.max(), 1))

    @cached_property
    def _classes(self) -> Floats:
        """The weights of the negative and the positive cases, as [class, set]."""
        positives = self.cases.positive_weight
        weights = np.append(self.cases.weight - positives, 0), np.append(positives, 0)
        return np.array([each.sum() - each.take(self.held).sum(axis=1) for each in weights])
