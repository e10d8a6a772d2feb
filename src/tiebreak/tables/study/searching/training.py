"""A candidate's results on training sets, at every threshold at once, and the best of them.

Raising a cut past a score changes one thing: those cases go from the outcome of the band above it
to that of the band below. So one cumulative sum gives every value of a cut, and cuts add up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.rules import Rule
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.objectives import ACCURACY, Objective, Rates, best
from tiebreak.tables.study.searching.folds import FOLDS, Folds, held_out_by
from tiebreak.tables.study.walking.outcomes import Outcomes, outcomes_of

Sums = dict[str, Floats]
"""Some fields of `Rates`, as [training set, threshold]."""
_MACHINE = Rule.parse("machine")
_KEPT = 5_000_000  # patterns of cases that a batch keeps for the next rule


class Tuned(NamedTuple):
    """A candidate at its best on each training set."""

    cuts: Ints
    """The index of each cut and then of each open partner's threshold, as [which, training set]."""
    value: Floats
    effort: Floats
    """What settles a tie in `value`."""


@dataclass(frozen=True)
class Training:
    """A batch of training sets: all cases but one fold, for each fold. Without folds, all cases."""

    cases: Cases
    folds: Folds | None = None
    _known: dict[Any, Any] = field(default_factory=dict, init=False)

    def choose(self, candidates: Sequence[Candidate], objective: Objective) -> tuple[Ints, Ints]:
        """For each training set, the index of the best candidate, and its `Tuned.cuts`."""
        floor = self.floor(objective)
        tuned = [self.tune(candidate, objective, floor) for candidate in candidates]
        winner = best(
            np.stack([each.value for each in tuned], axis=1),
            np.stack([each.effort for each in tuned], axis=1),
        )
        cuts = np.zeros((max(len(each.cuts) for each in tuned), len(winner)), np.intp)
        for i in set(winner.tolist()):
            cuts[: len(tuned[i].cuts), winner == i] = tuned[i].cuts[:, winner == i]
        return winner, cuts

    def floor(self, objective: Objective) -> Rates | None:
        if objective.floor is None:
            return None
        cuts = self.tune(objective.floor, ACCURACY, None).cuts
        return self._rates(self._at(*self._parts(objective.floor), cuts))

    def tune(self, candidate: Candidate, objective: Objective, floor: Rates | None) -> Tuned:
        start, steps = self._parts(candidate)
        limits = self.limits(candidate)
        cuts = np.zeros((len(steps), self._sets), np.intp)
        if len(steps) > 1:
            parts = (self._rates(_added(start, step)) for step in steps)
            cuts = _best_in_order([objective.merit(each) for each in parts], limits)
        if not steps:
            rates = self._rates(start)
            return Tuned(cuts, objective.values(rates, floor)[:, 0], self._effort(rates)[:, 0])
        # With several cuts, this settles ties and mends a merit that is not a plain sum.
        for i, (first, last) in enumerate(limits):
            sums = dict(self._at(start, steps, cuts, but=i))
            for name, step in steps[i].items():
                curve = step[:, first:last]
                sums[name] = np.add(curve, sums[name], out=curve if len(steps) == 1 else None)
            rates = self._rates(sums)
            values, index = objective.values(rates, floor), np.arange(first, last)
            if i > 0:
                values = np.where(index >= cuts[i - 1, :, None], values, -np.inf)
            if i + 1 < len(cuts):
                values = np.where(index <= cuts[i + 1, :, None], values, -np.inf)
            at = np.arange(self._sets), best(values, self._effort(rates))
            cuts[i] = first + at[1]
        partners = [self._own_best(column) for column in candidate.open_partners]
        return Tuned(np.vstack([cuts, *partners]), values[at], self._effort(rates)[at])

    def curve(self, candidate: Candidate, cuts: Ints, along: int) -> Rates:
        """On all cases, at every value of one cut. It moves only as far as the other `cuts`."""
        start, steps = self._parts(candidate)
        sums = self._at(start, steps, cuts[:, None], but=along)
        if len(steps) > 1:
            ends = np.r_[0, cuts[: len(steps)], len(steps[0]["looks"][0])]
            index = np.arange(ends[-1]).clip(ends[along], ends[along + 2])
            steps[along] = {name: values[:, index] for name, values in steps[along].items()}
        rates = self._rates(_added(sums, steps[along]) if steps else sums)
        return Rates._make(None if each is None else each[0] for each in rates)

    def limits(self, candidate: Candidate) -> list[tuple[int, int]]:
        """The range of indices that is open to each cut."""
        if candidate.machine is None:
            return []
        scale = self.cases.scales[candidate.machine]
        fixed = [None if value is None else scale.locate(value) for value in candidate.fixed]
        return [
            (
                max((at for at in fixed[: i + 1] if at is not None), default=0),
                min((at + 1 for at in fixed[i:] if at is not None), default=len(scale.thresholds)),
            )
            for i in range(len(fixed))
        ]

    def _parts(self, candidate: Candidate) -> tuple[Sums, list[Sums]]:
        """The sums with every case in the top band, and what raising each cut adds to them."""
        cases, outcomes = self.cases, outcomes_of(candidate, self.cases.answers)
        pattern, mass = self._patterns(candidate, outcomes)
        counted = {"right": "right", "looks": "cost"}
        counted |= {} if cases.answers.prices is None else {"paid": "spend"}
        counted |= (
            {"lost": "loss"} if cases.answers.error_costs is not None and cases.classes > 2 else {}
        )
        tables = {}  # as [band, the partners' verdicts and the pattern]
        for name, measure in counted.items():
            values = getattr(outcomes.measures, measure)
            by_band = values.reshape(-1, candidate.bands, values.shape[1]).swapaxes(0, 1)
            tables[name] = by_band.reshape(candidate.bands, -1)
        right = tables.pop("right")
        start = {name: (mass @ table[-1]).sum(axis=1) for name, table in tables.items()}
        start |= {"hits": mass[:, 1] @ right[-1], "false_alarms": mass[:, 0] @ (1 - right[-1])}

        steps = []
        for band in range(len(candidate.cuts)):
            assert candidate.machine is not None
            thresholds, level = cases.scales[candidate.machine]
            size = len(thresholds)
            step = {}
            for name, table in tables.items():
                if (change := table[band] - table[band + 1]).any():
                    step[name] = _running(self._sums(level, size, cases.weight * change[pattern]))
                else:  # as for the looks of a machine alone
                    step[name] = np.zeros((self._sets, size))
            more_called = cases.signed_weight * (right[band] - right[band + 1])[pattern]
            called = self._sums(level + size * cases.positive, 2 * size, more_called)
            false_alarms, hits = _running(called.reshape(-1, 2, size)).swapaxes(0, 1)
            steps.append(step | {"false_alarms": false_alarms, "hits": hits})
        return {name: values[:, None] for name, values in start.items()}, steps

    def _patterns(self, candidate: Candidate, outcomes: Outcomes) -> tuple[Ints, Floats]:
        """Each case's pattern, and their weight as [training set, positive, pattern]."""
        key = id(outcomes.pattern), candidate.open_partners
        if key not in self._known:
            cases, size = self.cases, outcomes.measures.right.shape[1]
            pattern = outcomes.pattern[cases.index]
            for column in candidate.open_partners:
                says_yes = cases.scales[column].level > self._own_best(column)[:, None]
                pattern, size = pattern + size * says_yes, 2 * size
            mass = self._sums(pattern + size * cases.positive, 2 * size, cases.weight)
            found = pattern, mass.reshape(-1, 2, size)
            if len(self._known) * len(cases) > _KEPT:
                return found
            self._known[key] = found
        known: tuple[Ints, Floats] = self._known[key]
        return known

    def _own_best(self, machine: int) -> Ints:
        """The threshold at which a machine alone is most accurate, by training set."""
        if machine not in self._known:
            alone = Candidate.of(_MACHINE, (machine,), self.cases.answers)
            self._known[machine] = self.tune(alone, ACCURACY, None).cuts[0]
        cuts: Ints = self._known[machine]
        return cuts

    def _at(self, start: Sums, steps: list[Sums], cuts: Ints, but: int | None = None) -> Sums:
        for i, step in enumerate(steps):
            if i != but:
                at = np.arange(self._sets)[:, None], cuts[i, :, None]
                start = _added(start, {name: values[at] for name, values in step.items()})
        return start

    def _rates(self, sums: Sums) -> Rates:
        """Whatever follows from the other sums is not summed."""
        answers, classes, derived = self.cases.answers, self._classes, {}
        if "paid" not in sums and answers.look_cost != 1:
            derived["paid"] = answers.look_cost * sums["looks"]
        if "lost" not in sums and answers.error_costs is not None:
            (cleared, false_alarm), (miss, hit) = answers.error_costs
            lost = (false_alarm - cleared) * sums["false_alarms"] + (hit - miss) * sums["hits"]
            lost += cleared * classes["negatives"] + miss * classes["positives"]
            derived["lost"] = lost
        return Rates(**sums, **derived, **classes)

    def _effort(self, rates: Rates) -> Floats:
        prices = self.cases.answers.prices
        return (
            rates.looks
            if prices is None or rates.paid is None
            else rates.paid / max(prices.max(), 1)
        )

    @property
    def _sets(self) -> int:
        return 1 if self.folds is None else FOLDS * len(self.folds)

    @cached_property
    def _classes(self) -> Sums:
        weights = self._sums(self.cases.positive.astype(np.intp), 2, self.cases.weight)
        return {"negatives": weights[:, :1], "positives": weights[:, 1:]}

    @cached_property
    def _held_out(self) -> Ints:
        assert self.folds is not None
        return held_out_by(self.folds)

    @cached_property
    def _members(self) -> Bools:
        """As [training set, case]."""
        if self.folds is None:
            return np.ones((1, len(self.cases)), bool)
        members: Bools = self.folds[:, None] != np.arange(FOLDS)[:, None]
        return members.reshape(self._sets, -1)

    def _sums(self, group: Ints, size: int, values: Floats) -> Floats:
        """Sums of the cases' values, as [training set, group]. Either may differ by set."""
        sets = self._sets
        if group.ndim > 1 or values.ndim > 1:
            slot = np.arange(sets)[:, None] * size + group
            sums = np.bincount(slot.ravel(), (values * self._members).ravel(), sets * size)
            return sums.reshape(sets, size).astype(float, copy=False)
        if self.folds is None:
            return np.bincount(group, values, size).astype(float, copy=False)[None]
        slot = self._held_out * size
        slot += group
        repeated = values if len(self.folds) == 1 else np.tile(values, len(self.folds))
        held = np.bincount(slot.ravel(), repeated, sets * size)
        by_fold = held.reshape(-1, FOLDS, size).astype(float, copy=False)
        np.subtract(by_fold.sum(axis=1, keepdims=True), by_fold, out=by_fold)
        return by_fold.reshape(sets, size)


def _running(steps: Floats) -> Floats:
    return np.cumsum(steps, axis=-1, out=steps)


def _added(some: Sums, more: Sums) -> Sums:
    return {name: values + more[name] for name, values in some.items()}


def _best_in_order(merits: list[Floats], limits: list[tuple[int, int]]) -> Ints:
    """For each row, the rising indices within `limits` whose merits have the highest sum."""
    index, totals = np.arange(merits[0].shape[1]), []
    so_far = np.zeros(1)
    for merit, (first, last) in zip(merits, limits, strict=True):
        totals.append(np.where((index >= first) & (index < last), merit + so_far, -np.inf))
        so_far = np.maximum.accumulate(totals[-1], axis=1)
    cuts = [np.full(len(merits[0]), len(index))]
    for total in reversed(totals):
        cuts.append(np.where(index <= cuts[-1][:, None], total, -np.inf).argmax(axis=1))
    return np.array(cuts[:0:-1])
