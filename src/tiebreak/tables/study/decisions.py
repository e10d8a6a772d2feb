"""How a way of deciding does on each case."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.rates import Rates, terms
from tiebreak.tables.study.walking.outcomes import Measures, outcomes_of


@dataclass(frozen=True)
class Decisions:
    """The measures of `Measures`, as [repeat, case]. They are looked up when they are needed."""

    table: Measures
    """Flat."""
    index: Ints
    """As [repeat, case]."""
    _means: dict[str, Floats] = field(default_factory=dict, init=False)

    @property
    def right(self) -> Floats:
        return self.table.right.take(self.index)

    @property
    def cost(self) -> Floats:
        return self.table.cost.take(self.index)

    @property
    def spend(self) -> Floats:
        return self.table.spend.take(self.index)

    @property
    def loss(self) -> Floats:
        return self.table.loss.take(self.index)

    @property
    def unsettled(self) -> Floats | None:
        """None where no answer is missing."""
        if not self.table.unsettled.any():
            return None
        unsettled = self.table.unsettled.take(self.index)
        return unsettled if unsettled.any() else None

    def share_unsettled(self, cases: Cases) -> float:
        unsettled = self.unsettled
        return 0.0 if unsettled is None else float(unsettled.mean(axis=0) @ cases.weight)

    def mean(self, measure: str) -> Floats:
        """By case, over the repeats."""
        if measure not in self._means:
            values = getattr(self.table, measure).take(self.index)
            self._means[measure] = values[0] if len(values) == 1 else values.mean(axis=0)
        return self._means[measure]

    def rates(self, cases: Cases) -> Rates:
        def total(name: str) -> Floats:
            return np.asarray(np.dot(*terms(name, self.mean, cases)))

        whole = float(cases.weight.sum())
        return Rates(total, whole * (1 - cases.prevalence), whole * cases.prevalence)


def variants(candidate: Candidate, cases: Cases, cuts: Ints) -> Ints:
    """The variant of its outcomes that each case meets. `cuts` may differ by repeat and case."""
    variant = partners_variant(candidate, cases, cuts[len(candidate.cuts) :])
    for cut in cuts[: len(candidate.cuts)]:
        assert candidate.machine is not None
        variant = variant + (cases.ranks[candidate.machine].level > cut)
    return variant


def partners_variant(candidate: Candidate, cases: Cases, thresholds: Ints) -> Ints:
    """That of the lowest band, with the open partners at these thresholds."""
    variant = np.zeros(1, np.intp)
    for i, column in enumerate(candidate.open_partners):
        variant = variant + (candidate.bands << i) * (cases.ranks[column].level > thresholds[i])
    return variant


def apply(candidate: Candidate, cases: Cases, cuts: Ints) -> Decisions:
    outcomes = outcomes_of(candidate, cases.answers)
    size = outcomes.measures.right.shape[1]
    index = cases.pick(outcomes.pattern)
    if candidate.cuts:
        index = variants(candidate, cases, cuts) * size + index
    return Decisions(Measures(*map(np.ravel, outcomes.measures)), np.atleast_2d(index))


def joined(parts: Sequence[tuple[Ints, Decisions]], shape: tuple[int, ...]) -> Decisions:
    """From the decisions on each of some flat positions, which together fill `shape`."""
    index, start = np.empty(shape, np.intp), 0
    for positions, part in parts:
        index.flat[positions] = start + part.index
        start += len(part.table.right)
    tables = zip(*(part.table for _, part in parts), strict=True)
    return Decisions(Measures(*map(np.concatenate, tables)), index)


def constant(label: int, cases: Cases) -> Decisions:
    """Always giving one answer, and asking nobody."""
    right, nothing = (np.arange(cases.classes) == label) * 1.0, np.zeros(cases.classes)
    costs = cases.answers.error_costs
    loss = 1 - right if costs is None else costs[:, label]
    index = cases.truth.astype(np.intp)[None]
    return Decisions(Measures(right, nothing, nothing, loss, nothing), index)
