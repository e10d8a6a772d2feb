"""The cases that rules are compared on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.tables.design import Design
from tiebreak.tables.design.inference import Sample
from tiebreak.tables.study.answers import Answers
from tiebreak.tables.study.keys import Numbers, joint_key, renumber
from tiebreak.tables.study.ranks import Ranks


@dataclass(frozen=True)
class Cases:
    """The arrays have one entry for each case. Only a consensus has several for one."""

    design: Design
    answers: Answers
    index: Ints
    """Position among the cases of `answers`."""
    row: Ints
    """Position in the table's cases."""
    weight: Floats
    cluster: Ints | None
    ranks: Mapping[int, Ranks] = field(default_factory=dict)
    """By machine: the scores as ranks, once the cases are final."""
    reweighted: bool = False
    """Whether the weights set the prevalence, which is then known and not estimated."""
    _picked: dict[int, tuple[Ints, Ints]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.row)

    @property
    def classes(self) -> int:
        return self.answers.classes

    @cached_property
    def truth(self) -> Numbers:
        return self.answers.truth[self.index]

    @cached_property
    def positive(self) -> Bools:
        """With more than two classes, every case."""
        return np.asarray((self.truth == 1) | (self.classes > 2))

    @cached_property
    def positive_weight(self) -> Floats:
        return self.weight * self.positive

    @cached_property
    def class_shares(self) -> Floats:
        return np.bincount(self.truth, self.weight, self.classes) / float(self.weight.sum())

    @cached_property
    def prevalence(self) -> float:
        return float(self.positive_weight.sum() / self.weight.sum())

    @cached_property
    def sample(self) -> Sample:
        """What gives intervals."""
        fixed = self.truth.astype(np.int64) if self.reweighted else None
        return self.design.sample(self.row, self.weight, fixed)

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """By the measure that being right is, on these cases."""
        if self.classes > 2:
            return {"accuracy": self.sample}
        members = {"sensitivity": self.positive, "specificity": ~self.positive}
        return {"accuracy": self.sample} | {n: self.sample.among(m) for n, m in members.items()}

    @cached_property
    def unverified(self) -> Bools | None:
        unverified = self.design.unverified
        return None if unverified is None else unverified[self.row]

    def pick(self, pattern: Ints) -> Ints:
        """Ours of an array by case of `answers`. Many rules share one, so it is picked once."""
        if id(pattern) not in self._picked:  # holding on to it keeps its id its own
            self._picked[id(pattern)] = pattern, pattern.take(self.index)
        return self._picked[id(pattern)][1]

    def count(self, which: Bools) -> int:
        """The number of the table's cases among these entries."""
        return int(np.count_nonzero(np.bincount(self.row[which])))

    def take(self, which: Bools | Ints) -> "Cases":
        return replace(
            self,
            index=self.index[which],
            row=self.row[which],
            weight=self.weight[which],
            cluster=None if self.cluster is None else renumber(self.cluster[which]),
            ranks={i: Ranks(ends, level[which]) for i, (ends, level) in self.ranks.items()},
        )

    def ranked(self, machines: Iterable[int]) -> "Cases":
        """With `ranks`, and sorted by what they hold, so that no fold depends on a case's name."""
        answers, index, ranks = self.answers, self.index, {}
        keys: list[Numbers | Floats] = []
        for machine in sorted(machines):
            scores = answers.scores[machine, index]
            if not np.isnan(scores).any():
                ranks[machine] = Ranks.of(scores)
                keys.append(ranks[machine].level)
            if machine in answers.verdicts:
                keys.append(answers.verdicts[machine][index] + 1)
        keys += [answers.pool[index], answers.tally[1, index], self.truth]
        keys += [] if self.cluster is None else [self.cluster]
        keys += [self.weight] if np.ptp(self.weight) else []
        return replace(self, ranks=ranks).take(np.argsort(joint_key(keys)))

    def weighted(self, prevalence: float | None) -> "Cases":
        """With weights that sum to 1, of which the positives hold `prevalence` if it is given."""
        weight = self.weight / self.weight.sum()
        if prevalence is None:
            return replace(self, weight=weight)
        factors = prevalence / self.prevalence, (1 - prevalence) / (1 - self.prevalence)
        return replace(self, weight=weight * np.where(self.positive, *factors), reweighted=True)
