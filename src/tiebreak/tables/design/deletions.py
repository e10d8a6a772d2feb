"""Whether a table was cut to the cases that somebody flagged or disputed."""

from collections.abc import Iterator

import numpy as np

from tiebreak.arrays import Bools, Floats
from tiebreak.errors import option
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.tables.counts import Counts
from tiebreak.tables.design.inference import CREDIBLE
from tiebreak.tables.design.logs import Log
from tiebreak.tables.design.truth import UnusableTruth, hit_rates
from tiebreak.tables.design.unanimity import unanimous_at_least
from tiebreak.tables.luck import LUCK

TEAM = 5
"""Raters a case. In a larger crowd, somebody who always says yes is just careless."""
ENOUGH_NEGATIVES = 10
"""All called positive, they rule out any working team."""


def deleted_cases(
    counts: Counts, log: Log | None, weight: Floats, filled_in: bool
) -> list[Finding]:
    """Refuse a table that was cut to its flagged cases, and name the weaker signs of a cut."""
    if counts.two_classes and (log is None or log.first > 1):  # else one "no" brings another answer
        _refuse_flagged_cases_only(counts, weight, filled_in)
    return list(_signs_of_deletion(counts, weight)) if log is None else []


def _refuse_flagged_cases_only(counts: Counts, weight: Floats, filled_in: bool) -> None:
    """Refuse a table whose unflagged cases were deleted, or perhaps `filled_in` as negative."""
    known, yeses = (weight > 0) & (counts.answers > 0), counts.yeses
    classes = [known & (counts.truth == label) for label in (0, 1)]
    lacking = [label for label in (0, 1) if classes[label].any() and yeses[classes[label]].all()]
    if lacking == [1] and not filled_in:
        return
    unflagged = known & (yeses == 0)
    missing = sum(_unflagged_at_least(counts, label, classes[label], weight) for label in lacking)
    advice = (
        "That is verification bias: error rates from these cases would be wrong. Add the other "
        "cases, and the truth for a random sample of them. If there was such a sample, "
        f"{option('weight')} says how many cases each stands for. If these are all the cases that "
        f"matter, give {option('design', 'study')}."
    )
    if np.exp(-missing / weight[unflagged if unflagged.any() else known].mean()) < LUCK:
        which = "" if len(lacking) == 2 else f"truly {counts.ratings.classes[lacking[0]]} "
        raise UnusableTruth(
            f"every {which}case was called positive by a reader, though about {missing:,.0f} "
            "should have been by none, so it seems that the truth is known only for cases that a "
            "reader called positive",
            advice,
        )
    recalled = (2 * yeses > counts.answers)[known].all() and counts.disputed[known].any()
    if recalled and classes[0].sum() >= ENOUGH_NEGATIVES and _flagged_every_case(counts) is None:
        raise UnusableTruth(
            "every case, even each negative one, got a majority for positive, so it seems that "
            "the truth is known only for cases that the readers called positive",
            advice,
        )


def _unflagged_at_least(counts: Counts, label: int, members: Bools, weight: Floats) -> float:
    """How many cases of a class nobody should have called positive."""
    ratings, hits = counts.ratings, hit_rates(counts)[label]
    says_no = np.log(1 - hits if label else hits)[ratings.rater]
    independent = np.exp(np.bincount(ratings.case, counts.decided * says_no, len(members)))
    together = unanimous_at_least(counts, members, counts.blocs.label == 0, weight)
    return max(float(independent @ (weight * members)), together)


def _flagged_every_case(counts: Counts) -> str | None:
    ratings, known = counts.ratings, counts.known & (counts.answers > 0)
    flagged = counts.by_rater(known[ratings.case] & (ratings.decision == 1))
    if flagged.max() == known.sum() >= 2 * ENOUGH_NEGATIVES:
        return str(ratings.raters[int(flagged.argmax())])
    return None


def _signs_of_deletion(counts: Counts, weight: Floats) -> Iterator[Finding]:
    """Signs that a sound table can show too."""
    known, wrong = (weight > 0) & (counts.answers > 0), counts.answers - counts.right
    small_team = counts.answers[known].sum() <= TEAM * known.sum()
    if counts.two_classes and small_team and (rater := _flagged_every_case(counts)):
        yield rater_flagged_every_case(rater)
    none, one, two = (known & (counts.answers > 1) & (wrong == n) for n in range(3))
    # That of the logarithm of none · two / one², which is what Chao's bound tests.
    error = np.sqrt(np.sum([1, 4, 1] / np.maximum([none.sum(), one.sum(), two.sum()], 1)))
    too_many = (weight @ none + weight[known].mean()) * np.exp(CREDIBLE * error)
    if (weight @ one) ** 2 <= too_many * (weight @ two):  # twice the bound, and far quicker
        return
    right = counts.blocs.label == counts.truth[counts.blocs.case]
    classes = [counts.truth == 0, counts.truth == 1] if counts.two_classes else [known]
    expected = sum(unanimous_at_least(counts, known & each, right, weight) for each in classes)
    if expected > too_many:
        yield too_few_agreements(round(weight @ none), round(expected))


@finding(Severity.WARNING)
def rater_flagged_every_case(rater: str) -> str:
    return (
        f"Rater {rater!r} called every case positive. If the table holds only the cases that this "
        "rater flagged, these error rates do not hold for all cases."
    )


@finding(Severity.WARNING)
def too_few_agreements(cases: int, expected: int) -> str:
    return (
        f"All raters are right on {cases:,} cases, where their disputes imply at least "
        f"{expected:,}. If agreed cases were left out of the table, these figures do not hold for "
        f"all cases: put them back with a blank truth, or say with {option('weight')} how many "
        "cases each stands for."
    )
