"""How many cases each checked case stands for.

Truth that was sought because of the answers or the scores is missing at random given what the table
shows. So a checked case stands for all the cases of its stratum, as in two-phase sampling.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.errors import option
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.tables.counts import Counts
from tiebreak.tables.design.enrichment import explained_by_class
from tiebreak.tables.design.logs import Log
from tiebreak.tables.design.selection import unlike
from tiebreak.tables.design.strata import Stratum, divide, number_of_answers, traits
from tiebreak.tables.design.truth import UnusableTruth
from tiebreak.tables.design.units import sum_by
from tiebreak.tables.luck import NEGLIGIBLE


class Audit(NamedTuple):
    weight: Floats
    """By case: how many it stands for, and 0 without a truth."""
    stratum: Ints | None = None
    """By case, unless all weigh the same."""
    checked: Floats | None = None
    """By stratum: the share of its cases that have a truth."""
    findings: tuple[Finding, ...] = ()

    @property
    def is_sampled(self) -> bool:
        """Whether some strata were checked less often than others."""
        return self.checked is not None and bool((self.checked < 1).any())


def as_given(counts: Counts, use_truth: bool = True) -> Audit:
    """The cases with the weights that the user gave, if any."""
    known = counts.known | (not use_truth)
    return _with_given_weights(counts, Audit(known.astype(float)))


def find_audit(views: Sequence[Counts], log: Log | None) -> Audit:
    """The first of `views` is of every answer. Any other is of those that a log's rule used."""
    counts = views[0]
    rated = (counts.answers > 0) | (log is not None and log.first == 0)
    if (rated & ~counts.known).sum() <= NEGLIGIBLE * rated.sum():
        return as_given(counts)
    rated, findings = _among_test_questions(counts, rated) if log is None else (rated, [])
    reasons = [trait for each in views for trait in (*traits(each), number_of_answers(each))]
    strata = divide(Stratum(np.flatnonzero(rated)), reasons, counts)
    if len(strata) == 1:
        audit = Audit(counts.known.astype(float))
    elif explained_by_class(counts, strata):
        audit = Audit(counts.known.astype(float), findings=(truth_sought_by_class(),))
    else:
        audit = _weighted(counts, strata)
    return _with_given_weights(counts, audit._replace(findings=(*findings, *audit.findings)))


def _among_test_questions(counts: Counts, rated: Bools) -> tuple[Bools, list[Finding]]:
    """Less the batches of cases that have no truth at all, and another number of answers.

    Test questions get more raters, and so fewer unanimous votes, but no answer caused that.
    """
    kept = rated.copy()
    for batch in divide(Stratum(np.flatnonzero(rated)), [number_of_answers(counts)], counts):
        kept[batch.cases] = counts.known[batch.cases].any()
    if np.array_equal(kept, rated):
        return rated, []
    blocs, pairs = counts.blocs, counts.answers * (counts.answers - 1)
    agreeing = np.bincount(blocs.case, blocs.size * (blocs.size - 1), len(kept))
    agreement = np.where(pairs > 0, agreeing / pairs.clip(1), np.nan)[rated]
    differ = unlike([("agreement", agreement)], kept[rated], None)
    return kept, [checked_cases_differ(int(kept.sum()), int(rated.sum()))] if differ else []


def _weighted(counts: Counts, strata: list[Stratum]) -> Audit:
    """Cases outside the strata are a last one, in which each stands for itself."""
    given = np.ones(len(counts.known)) if counts.ratings.weight is None else counts.ratings.weight
    code = np.full(len(given), len(strata))
    for i, stratum in enumerate(strata):
        code[stratum.cases] = i
    cases, checked = (sum_by(code, given * n)[: len(strata)] for n in (1, counts.known))
    _refuse_unchecked(strata, cases, checked)
    share = np.r_[checked / cases, 1]
    weight = np.divide(1, share[code], out=np.zeros(len(code)), where=counts.known)
    sizes = [len(stratum.cases) for stratum in strata]
    known = [int(counts.known[stratum.cases].sum()) for stratum in strata]
    return Audit(weight, code, share, (audit_weighted([s.name for s in strata], sizes, known),))


def _refuse_unchecked(strata: list[Stratum], cases: Floats, checked: Floats) -> None:
    never = np.where(checked == 0, cases, 0)
    if never.sum() > NEGLIGIBLE * cases.sum():
        largest = strata[int(never.argmax())]
        raise UnusableTruth(
            f"the truth is known for none of the {len(largest.cases):,} {largest.name}",
            "That is verification bias: the other cases cannot tell how anyone does on these. "
            "Get the truth for a random sample of them; a few dozen will do.",
        )


def _with_given_weights(counts: Counts, audit: Audit) -> Audit:
    """Cases whose given weights are within a factor of two are a stratum."""
    given = counts.ratings.weight
    if given is None or (given == given[:1]).all():
        return audit
    size = pd.factorize(np.round(np.log2(given)), sort=True)[0]
    sizes = size.max() + 1
    if audit.stratum is None or audit.checked is None:
        stratum, checked = size, np.ones(sizes)
    else:
        stratum, checked = audit.stratum * sizes + size, np.repeat(audit.checked, sizes)
    note = cases_weighted(float(given.min()), float(given.max()))
    return Audit(audit.weight * given, stratum, checked, (*audit.findings, note))


@finding(Severity.NOTE)
def audit_weighted(strata: list[str], cases: list[int], checked: list[int]) -> str:
    parts = [
        f"{k:,} of the {n:,} {name}" for name, n, k in zip(strata, cases, checked, strict=True)
    ]
    listed = "; ".join(parts[:4]) + f"; and so on in {len(parts) - 4} more" * (len(parts) > 4)
    return (
        f"The truth is an audit: it is known for {listed}. Each checked case is weighted by how "
        "many it stands for."
    )


@finding(Severity.WARNING)
def checked_cases_differ(cases: int, rated: int) -> str:
    return (
        f"The truth is known only among {cases:,} of {rated:,} cases, which got another number of "
        "answers than the rest. Raters agree more on one kind than on the other, so the results "
        "may not hold for the rest."
    )


@finding(Severity.NOTE)
def cases_weighted(least: float, most: float) -> str:
    return f"Cases are weighted as given: each stands for {least:,.4g} to {most:,.4g}."


@finding(Severity.NOTE)
def truth_sought_by_class() -> str:
    return (
        "The truth seems to be known more often for one class, as in an enriched set. The results "
        f"are for the mix of the cases that have one; {option('prevalence')} sets another."
    )
