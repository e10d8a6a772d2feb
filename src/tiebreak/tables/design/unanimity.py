"""Raters who are never wrong together, because their agreed answers may never have been checked.

Cases on which all but one or two raters give an answer imply others on which all do. That is Chao's
lower bound from capture-recapture, which holds however cases differ in difficulty. In the other
direction, cases that fool everyone are no commoner than those that fool all but one, as long as
harder cases are rarer.
"""

from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats
from tiebreak.errors import option
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.tables.counts import Counts
from tiebreak.tables.design.audits import Audit
from tiebreak.tables.luck import LUCK

JOINT_ERRORS_DUE = 3.0
"""Luck shows none of so many in one table in twenty, and more rarely yet as it is a lower bound."""
_PRIOR_PAIRS = 5  # added to the cases with two dissenters, so that a chance lack proves nothing


class Unanimity(NamedTuple):
    """Of a table in which no agreed answer is wrong. The masks are by case."""

    agreed: Bools
    near_misses: Bools
    """All but one gave the same wrong answer."""
    beyond_luck: bool

    @property
    def finding(self) -> Finding:
        agreed = int(self.agreed.sum())
        if self.beyond_luck:
            return agreement_taken_as_truth(agreed)
        return never_wrong_together(agreed, int(self.near_misses.sum()))

    def subset(self, cases: Bools) -> "Unanimity":
        return self._replace(agreed=self.agreed[cases], near_misses=self.near_misses[cases])


def find_unanimity(counts: Counts, audit: Audit, is_group: bool) -> Unanimity | None:
    """None if the raters are ever wrong together, or never nearly are.

    A group of a table that has passed this test must fail it by far more than luck.
    """
    for table in (counts.thinned, counts):
        agreed = table.known & (table.answers > 1) & ~table.disputed
        if not agreed.any() or not table.right[agreed].all():
            return None
    weight = audit.weight
    # Only cases with at most two right answers can tell, and a large table has few.
    telling = (weight > 0) & (counts.answers > 1) & (counts.right <= 2)
    hard, near_misses = counts.subset(telling), np.zeros(len(weight), bool)
    blocs, every = hard.blocs, np.ones(len(hard.truth), bool)
    wrong = blocs.label != hard.truth[blocs.case]
    all_but_one = wrong & (blocs.size == hard.answers[blocs.case] - 1)
    near_misses[telling] = np.bincount(blocs.case, all_but_one, len(every)) > 0
    wrong_labels = len(counts.ratings.classes) - 1
    due = unanimous_at_least(hard, every, wrong, weight[telling], wrong_labels)
    due /= weight[agreed].mean()
    beyond_luck = bool(due > (-np.log(LUCK) if is_group else JOINT_ERRORS_DUE))
    # An audit shows by its blanks that no truths were filled in.
    if beyond_luck or (near_misses.any() and not is_group and not audit.is_sampled):
        return Unanimity(agreed, near_misses, beyond_luck)
    return None


def unanimous_at_least(
    counts: Counts, cases: Bools, wanted: Bools, weight: Floats, labels: int = 1
) -> float:
    """On how many of `cases` all should give a label like those of the `wanted` blocs.

    Each case has so many such `labels`. Lone dissents are paired only across raters, so that those
    of one expert, or of one eager reader, count for nothing.
    """
    ratings, blocs, answers = counts.ratings, counts.blocs, counts.answers
    wanted = wanted & cases[blocs.case] & (blocs.size > 0)
    dissenters = answers[blocs.case] - blocs.size
    lone, double, given = (
        np.bincount(blocs.case, wanted & each, len(cases))
        for each in (dissenters == 1, dissenters == 2, True)
    )
    double = np.where(answers == 2, cases * (labels - given), double)  # labels that neither gave
    dissents = counts.decided * (lone[ratings.case] - (wanted & (dissenters == 1))[blocs.of_answer])
    bound = 0.0
    for size in np.unique(answers[lone > 0]):
        members = weight * (answers == size)
        own = np.bincount(ratings.rater, dissents * members[ratings.case])
        pairs = (own.sum() ** 2 - max(own @ own, own.sum() ** 2 / size)) / 2
        if pairs > 0:
            bound += pairs / (members @ double + _PRIOR_PAIRS * np.average(weight, weights=lone))
    return bound


@finding(Severity.WARNING)
def agreement_taken_as_truth(cases: int) -> str:
    return (
        f"On the {cases:,} cases where all agree they are never wrong, though they often nearly "
        "are, so agreed answers may have been taken as the truth. Accuracies are then upper "
        "limits, and differences are stated only as far as they hold either way. If those cases "
        f"were checked too, give {option('truth_source', 'independent')}."
    )


@finding(Severity.NOTE)
def never_wrong_together(cases: int, near_misses: int) -> str:
    return (
        f"On the {cases:,} cases where all agree they are never wrong. That may be luck, or agreed "
        "answers may have been taken as the truth, which would make accuracies too high. The "
        f"interval of a difference allows for up to {near_misses:,} such unseen "
        f"error{'s' * (near_misses > 1)}. If those cases were checked too, give "
        f"{option('truth_source', 'independent')}."
    )
