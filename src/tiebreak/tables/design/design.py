"""How a table came about: who was asked, where the truth is from, and what belongs together."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.errors import InputError, option, suggest
from tiebreak.output.findings import Finding
from tiebreak.tables.clusters import Cluster, Clusters, find_clusters
from tiebreak.tables.counts import Counts
from tiebreak.tables.design import truth
from tiebreak.tables.design.arbiters import arbitration
from tiebreak.tables.design.audits import Audit, as_given, find_audit
from tiebreak.tables.design.deletions import deleted_cases
from tiebreak.tables.design.inference import Sample
from tiebreak.tables.design.logs import Collection, Log
from tiebreak.tables.design.recognised_logs import recognised_log
from tiebreak.tables.design.references import is_one_reference, reference_rater, references, without
from tiebreak.tables.design.stated_logs import stated_log
from tiebreak.tables.design.unanimity import Unanimity, find_unanimity
from tiebreak.tables.extras import with_unused, with_unused_machines, with_weights
from tiebreak.tables.ratings import Ratings

DESIGNS = ("study", "arbitration", "log")
TRUTH_SOURCES = ("independent",)


class Statement(NamedTuple):
    """What the user has said of a table."""

    design: str | None
    independent: bool
    cluster: Cluster
    use_truth: bool


class _Inherited(NamedTuple):
    """What a whole table has shown, and a group of its cases may be too small to."""

    references: tuple[Finding, ...] = ()
    arbiters: tuple[str, ...] = ()
    unanimity: Unanimity | None = None
    is_group: bool = False


@dataclass(frozen=True)
class Design:
    ratings: Ratings
    """Without a reference, and with the arbiters in their role."""
    log: Log | None
    later: Ints | None
    """By answer: 0 if it might have come in any order, else its place among those that followed."""
    arbiter_role: str | None
    audit: Audit
    unanimity: Unanimity | None
    """Where the raters are never wrong together."""
    clusters: Clusters | None
    findings: list[Finding]
    _stated: Statement
    _table: Ratings
    """Without a reference, and otherwise as it was read."""

    @property
    def kind(self) -> str:
        return "arbitration" if self.arbiter_role else "log" if self.log else "study"

    @property
    def arbiters(self) -> tuple[str, ...]:
        roles = self.ratings.roles
        return () if roles is None else tuple(roles.index[roles["role"] == self.arbiter_role])

    @property
    def references(self) -> tuple[str, ...]:
        return tuple(each.numbers["rater"] for each in self._references)

    @property
    def unverified(self) -> Bools | None:
        """By case: whether the truth seems to be just the answer on which the raters agreed."""
        found = self.unanimity
        return found.agreed if found and found.beyond_luck else None

    def sample(self, rows: Ints, weight: Floats, fixed: Ints | None = None) -> Sample:
        """How the cases `rows` were drawn. `fixed` is their class, if `weight` sets its share."""
        cluster = None if self.clusters is None else self.clusters.code[rows]
        stratum = None if self.audit.stratum is None else self.audit.stratum[rows]
        case = rows if np.bincount(rows).max() > 1 else None
        fixed = None if fixed is None else fixed.astype(np.int64)
        sample = Sample(weight, cluster, case, fixed, stratum, self.audit.checked)
        if (found := self.unanimity) is None or found.beyond_luck:
            return sample
        return replace(sample, agreed=found.agreed[rows], near_misses=found.near_misses[rows])

    def subset(self, cases: Bools) -> "Design":
        """The design of a group of the cases, which keeps what only the whole table can show."""
        unanimity = None if self.unanimity is None else self.unanimity.subset(cases)
        inherited = _Inherited(self._references, self.arbiters, unanimity, is_group=True)
        stated = self._stated
        if self.clusters and stated.cluster is None:
            codes = self.clusters.code[cases]
            if 1 < len(np.unique(codes)) < len(codes):
                stated = stated._replace(cluster=self.clusters.column)
        return _design(self._table.subset(cases), stated, inherited, grouped=False)

    @property
    def _references(self) -> tuple[Finding, ...]:
        return tuple(each for each in self.findings if each.code == reference_rater.__name__)


def find_design(
    ratings: Ratings,
    design: str | None = None,
    truth_source: str | None = None,
    cluster: Cluster = None,
    use_truth: bool = True,
    grouped: bool = False,
) -> Design:
    """What the user states, and else what the table shows. Raises `UnusableTruth` if it must.

    With `grouped`, only its `subset`s will be analysed, and the whole need not be a sound audit.
    """
    for name, value, choices in (
        ("design", design, DESIGNS),
        ("truth_source", truth_source, TRUTH_SOURCES),
    ):
        if value is not None and value not in choices:
            raise InputError(f"{option(name, value)} is not known. {suggest(value, choices)}")
    stated = Statement(design, truth_source == "independent", cluster, use_truth)
    return _design(with_weights(ratings), stated, _Inherited(), grouped)


def find_collection(
    counts: Counts, design: str | None, arbiters: tuple[str, ...] = ()
) -> Collection:
    """Who was asked because of whom. It needs no truth."""
    study = Collection(counts.ratings)
    if design == "study":
        return study
    if design != "arbitration" and (log := stated_log(counts.ratings)):
        return log
    if not counts.answers.any():
        return study
    if design != "log" and (found := arbitration(counts, design is not None, arbiters)):
        return found
    return recognised_log(counts, design is not None) or study


def _design(ratings: Ratings, stated: Statement, inherited: _Inherited, grouped: bool) -> Design:
    counts, findings = Counts(ratings), list(inherited.references)
    has_truth = stated.use_truth and bool((counts.known & (counts.answers > 0)).any())
    collection = find_collection(counts, stated.design, inherited.arbiters)
    if has_truth and not stated.independent and (found := _references(counts, collection)).any():
        cases = counts.by_rater(counts.is_right)[found].tolist()
        findings += map(reference_rater, ratings.raters[found], cases)
        ratings = without(ratings, found)
        counts = Counts(ratings)
        design = None if collection.arbiter_role else stated.design  # it may have been the arbiter
        collection = find_collection(counts, design, inherited.arbiters)
    if collection.ratings.cases is not ratings.cases:  # a log's scores have become verdicts
        counts = Counts(collection.ratings)

    if has_truth:
        audit, unanimity = _judge_truth(counts, collection, stated, inherited, grouped)
    else:
        audit, unanimity = as_given(counts, stated.use_truth), inherited.unanimity
    if unanimity is not None:
        findings.append(unanimity.finding)
    if has_truth and not grouped:
        findings += truth.doubts(counts.thinned, stated.independent)
        if stated.design != "study":
            filled_in = not (stated.independent or (unanimity and unanimity.beyond_luck))
            weight = audit.weight[counts.sampled]
            findings += deleted_cases(counts.thinned, collection.log, weight, filled_in)

    clusters = find_clusters(ratings, stated.cluster, counts)
    findings += [*collection.findings, *audit.findings, *([clusters.finding] if clusters else [])]
    return Design(
        ratings=collection.ratings,
        log=collection.log,
        later=collection.later,
        arbiter_role=collection.arbiter_role,
        audit=audit,
        unanimity=unanimity,
        clusters=clusters,
        findings=findings,
        _stated=stated,
        _table=ratings,
    )


def _judge_truth(
    counts: Counts, collection: Collection, stated: Statement, inherited: _Inherited, grouped: bool
) -> tuple[Audit, Unanimity | None]:
    """A log's truth may have come from, or been sought for, what its rule did not use."""
    log, every = collection.log, with_unused_machines(with_unused(counts.ratings))
    views = [counts] if every is counts.ratings else [Counts(every), counts]
    fuller = views[:1] if len(every.case) > len(counts.ratings.case) else []
    if not stated.independent:
        for voters in (truth.with_machines(counts.thinned, log), *(c.thinned for c in fuller)):
            truth.refuse_circular_truth(voters)
    try:
        audit = find_audit(views, log)
    except truth.UnusableTruth:
        if not grouped:
            raise
        audit = as_given(counts)  # the stratum that was never checked may be one group's
    if stated.independent or inherited.unanimity:
        return audit, inherited.unanimity
    pools = *fuller, _pool(counts, collection)
    doubts = filter(None, (find_unanimity(each, audit, inherited.is_group) for each in pools))
    return audit, max(doubts, key=lambda each: each.beyond_luck, default=None)


def _references(counts: Counts, collection: Collection) -> Bools:
    """By rater. A log cannot do without one of its raters, so there a reference is refused."""
    log, later, raters = collection.log, collection.later, counts.ratings.raters
    if log is None or later is None:
        return references(counts)
    called_in = later > later.min()
    if collection.arbiter_role and is_one_reference(counts, called_in):
        return np.asarray(counts.by_rater(called_in) > 0)
    if not log.machines:
        return references(counts)
    voters = truth.with_machines(Counts(collection.ratings), log)
    if (found := references(voters)[: len(raters)]).any() or is_one_reference(voters, called_in):
        whose = (
            f"rater {raters[int(found.argmax())]!r}" if found.any() else "whoever was asked last"
        )
        raise truth.UnusableTruth(
            f"the truth looks like these same raters' majority: it is the answer of {whose}, "
            "through far more disputes than luck allows",
            truth.circular_advice(),
        )
    return found


def _pool(counts: Counts, collection: Collection) -> Counts:
    """The answers that every case gets, with those of the machines that steer a log."""
    if collection.later is None:
        return counts
    pool = Counts(collection.ratings.answers_at(collection.later == 0))
    return truth.with_machines(pool, collection.log)
