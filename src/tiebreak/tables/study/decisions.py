"""How a way of deciding does on each case."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.objectives import Rates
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
            self._means[measure] = getattr(self, measure).mean(axis=0)
        return self._means[measure]

    def rates(self, cases: Cases) -> Rates:
        weight, answers = cases.weight / cases.weight.sum(), cases.answers
        positives, right = weight * cases.positive, self.mean("right")
        looks = weight @ self.mean("cost")
        paid = looks * answers.look_cost if answers.prices is None else weight @ self.mean("spend")
        lost = None if answers.error_costs is None else weight @ self.mean("loss")
        called = positives @ right, (weight - positives) @ (1 - right)
        return Rates._make([*called, looks, cases.prevalence, 1 - cases.prevalence, paid, lost])


def variants(candidate: Candidate, cases: Cases, cuts: Ints) -> Ints:
    """The variant of its outcomes that each case meets. `cuts` may differ by repeat and case."""
    variant = np.zeros(1, np.intp)
    for cut in cuts[: len(candidate.cuts)]:
        assert candidate.machine is not None
        variant = variant + (cases.scales[candidate.machine].level > cut)
    for i, column in enumerate(candidate.open_partners):
        says_yes = cases.scales[column].level > cuts[len(candidate.cuts) + i]
        variant = variant + (candidate.bands << i) * says_yes
    return variant


def apply(candidate: Candidate, cases: Cases, cuts: Ints) -> Decisions:
    outcomes = outcomes_of(candidate, cases.answers)
    size = outcomes.measures.right.shape[1]
    index = variants(candidate, cases, cuts) * size + outcomes.pattern[cases.index]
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
