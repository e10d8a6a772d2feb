"""The cases whose truth was checked, and how many of the others each stands for."""

from dataclasses import dataclass

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.ranking.arithmetic import ratio_or_nan
from tiebreak.ranking.pool import Pool
from tiebreak.ranking.votes import Votes
from tiebreak.tables.clusters import Clusters

FEWEST_CHECKED, FEWEST_IN_ALL = 20, 10
"""Fewer cases calibrate nothing. The second number is for a table whose cases are all checked."""


@dataclass(frozen=True, eq=False)
class Sample:
    """By case."""

    truth: Ints
    """The class, and -1 where it is not known or nobody answered."""
    stands_for: Floats
    """What the case counts in the table, checked or not."""
    weight: Floats
    """What a checked case counts, with the unchecked ones like it."""
    unchecked: Bools
    """Whether it has answers and no truth."""
    cluster: Ints

    @classmethod
    def of(cls, pool: Pool, weight: Floats, clusters: Clusters | None) -> "Sample":
        """`weight` is in proportion to how many cases each checked one stands for."""
        rated, truth = pool.everything.answered > 0, pool.ratings.cases["truth"].to_numpy(float)
        checked = rated & ~np.isnan(truth)
        stands_for = np.where(rated, 1.0 if pool.stands_for is None else pool.stands_for, 0.0)
        # A case outside the audit's strata, such as a test question, stands for itself.
        weight = checked * weight * stands_for.sum() / max(weight[checked].sum(), 1e-9)
        weight = np.maximum(weight, checked * stands_for)
        cluster = np.arange(len(truth)) if clusters is None else clusters.code.astype(np.int64)
        truth = np.where(checked, truth, -1).astype(np.int64)
        return cls(truth, stands_for, weight, rated & ~checked, cluster)

    @property
    def checked(self) -> Bools:
        return self.truth >= 0

    @property
    def for_others(self) -> Floats:
        """The part of `weight` that is for unchecked cases, and never quite nothing."""
        return np.where(self.checked, np.maximum(self.weight - self.stands_for, 1e-3), 0.0)

    def calibrates(self, classes: int) -> bool:
        """Balanced accuracy also needs a case of each of two classes."""
        known = self.truth[self.checked]
        enough = len(known) >= (FEWEST_CHECKED if self.unchecked.any() else FEWEST_IN_ALL)
        return enough and len(np.unique(known)) >= (2 if classes == 2 else 1)

    def is_right(self, votes: Votes) -> Bools:
        return np.asarray(votes.label == self.truth[votes.case])

    def leads(self, votes: Votes) -> Floats:
        """By answer: being right, less the share of the case's voices that are; 0 if unchecked."""
        right, voice = self.is_right(votes), votes.voice[votes.rater]
        usual = ratio_or_nan(votes.case_total(right * voice), votes.tally.voices)
        return np.asarray(right - usual[votes.case])


def effective_size(weight: Floats | Ints) -> float:
    return float(weight.sum() ** 2 / max(weight @ weight, 1e-18))
