"""A fit of the clarity model, which `fitting.py` defines, and what it says about the cases."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels import scores
from tiebreak.kernels.votes import TIED
from tiebreak.ranking.arithmetic import exactly_summable
from tiebreak.ranking.votes import Lists, Votes

IMAGINED_VOTES = 2.0
"""Added to the votes on a case, as on a typical case of its class. Set on held-out raters."""
OWN_LABELS = 8
"""The columns of a case that numbers its own labels. The last stands for all the rest."""
_TIE = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    """A case's columns are the classes, unless it numbers its own."""

    votes: Votes
    weight: Floats
    """By rater: what their vote counts."""
    by_case: Lists
    """The answers, as columns."""
    named: Ints | None
    """As [case, column], the class, or -1 for one that nobody gave. None if they are the same."""
    belief: Floats
    """As [case, column]: the chance that it is the case's class."""
    prevalence: Floats
    """By column. Of several tables, this and the confusions are the first one's."""
    confusions: Floats
    """The pool's answers, as [column of the class, column of the answer]."""

    @property
    def bits(self) -> int:
        return int(self.belief.shape[1] - 1).bit_length()

    @cached_property
    def doubt(self) -> float:
        """How far the shared cases' classes are still open: 0 if not at all, and 1 if wholly."""
        sure = exactly_summable(np.einsum("ck,ck->c", self.belief, self.belief))
        shared = self.votes.tally.shared
        before = 1 - self.prevalence @ self.prevalence if self.named is None else 1
        return float((1 - sure[shared].mean()) / before) if shared.any() else 1.0

    def of_answers(self, votes: Votes, by_column: Floats) -> Floats:
        """For each answer, its case's value for it. `votes` are those of the fit, or some."""
        values = np.zeros(len(votes.by_case.item))
        if self.named is None:
            given = votes.bits, by_column, values
            votes.sum_over_cases(lambda cases: scores.look_up(votes.by_case.arrays, cases, *given))
            return values
        for column, label in enumerate(self.named.T):
            here = label[votes.case] == votes.label
            values[here] = by_column[votes.case[here], column]
        return values

    def column_of(self, label: Ints) -> Ints:
        """For each case, the column of this class."""
        if self.named is None:
            return label
        found = self.named == label[:, None]
        return np.where(found.any(1), found.argmax(1), OWN_LABELS - 1)

    def likeliest(self, by_column: Floats) -> Ints:
        """For each case, the class with the highest value, or `TIED`."""
        values = (
            by_column if self.named is None else np.where(self.named < 0, -1, by_column[:, :-1])
        )
        column = scores.highest(values, _TIE)
        if self.named is not None:
            column = np.where(column < 0, column, self.named[np.arange(len(column)), column])
        return np.where(self.votes.answered > 0, column, TIED)

    @cached_property
    def large_panel(self) -> Floats:
        """As [case, column]: the chance that a large panel of these raters would give it."""
        confusions, by_case = self.confusions + 0.5, self.by_case
        weight = exactly_summable(self.weight)
        if self.named is not None:
            right = np.trace(confusions[:-1, :-1]) / confusions.sum()
            confusions = np.full_like(confusions, (1 - right) / (self.votes.classes - 1))
            np.fill_diagonal(confusions, right)
            confusions[:, -1] += 1 - confusions.sum(1)
            # The labels that share the last column do not vote together.
            kept = by_case.item % OWN_LABELS < OWN_LABELS - 1
            by_case = Lists(np.append(0, kept.cumsum())[by_case.start], by_case.item[kept])
        imagined = IMAGINED_VOTES * confusions / confusions.sum(1, keepdims=True)
        imagined, chance = np.ascontiguousarray(imagined), np.zeros_like(self.belief)
        given = self.bits, weight, self.belief, imagined, chance
        self.votes.sum_over_cases(lambda cases: scores.large_panel(by_case.arrays, cases, *given))
        return chance

    @property
    def support(self) -> Floats:
        """By case: the chance that a large panel would give the likeliest class."""
        column = self.column_of(self.consensus).clip(0)
        return np.take_along_axis(self.large_panel, column[:, None], 1)[:, 0]

    @cached_property
    def consensus(self) -> Ints:
        return self.likeliest(self.belief)

    def by_class(self, by_column: Floats) -> np.typing.NDArray[np.floating]:
        """Chances as [case, class]. The classes without a column share what is left."""
        if self.named is None:
            return by_column
        case, column = np.nonzero(self.named >= 0)
        left = 1 - np.bincount(case, by_column[case, column], len(by_column))
        each = np.maximum(left, 0) / (self.votes.classes - (self.named >= 0).sum(1))
        chances = np.repeat(each.astype(np.float32)[:, None], self.votes.classes, 1)
        chances[case, self.named[case, column]] = by_column[case, column]
        return chances
