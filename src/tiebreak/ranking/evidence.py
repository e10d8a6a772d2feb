"""What the design of a table lets a ranking use: which answers were asked for, and which truth."""

from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats
from tiebreak.output.findings import Finding
from tiebreak.ranking import findings
from tiebreak.tables.clusters import Cluster, Clusters, find_clusters
from tiebreak.tables.counts import Counts
from tiebreak.tables.design import UnusableTruth, find_design
from tiebreak.tables.design.design import find_collection
from tiebreak.tables.ratings import ABSTAINED, Ratings

PANEL = 3
"""Raters who can be compared without anyone else."""


class Evidence(NamedTuple):
    ratings: Ratings
    called_in: Bools | None
    """By answer: whether it was asked for because earlier ones conflicted."""
    thresholds: dict[str, float]
    """Of the machines that steered a log."""
    clusters: Clusters | None
    audit: Floats | None
    """By case: how many each checked one stands for. None without a truth that can be used."""
    references: tuple[str, ...]
    """The raters whose answers the truth seems to be."""
    findings: tuple[Finding, ...]

    def subset(self, cases: Bools) -> "Evidence":
        """A group of the cases, which keeps what only the whole table can show."""
        called_in, clusters, audit = self.called_in, self.clusters, self.audit
        if clusters:
            code = np.unique(clusters.code[cases], return_inverse=True)[1]
            clusters = clusters._replace(code=code)
        return Evidence(
            self.ratings.subset(cases),
            None if called_in is None else called_in[cases[self.ratings.case]],
            self.thresholds,
            clusters if clusters and clusters.size > 1 else None,
            audit[cases] if audit is not None and audit[cases].any() else None,
            self.references,
            self.findings,
        )


def how_asked(ratings: Ratings, design: str | None = None) -> tuple[Bools | None, dict[str, float]]:
    """Which answers were called in, and the thresholds of the machines that steered a log."""
    answers = np.bincount(ratings.case)
    if design is None and (answers == answers[:1]).all():
        return None, {}
    found = find_collection(Counts(ratings), design)
    if found.later is None or (log := found.log) is None:
        return None, {}
    # In a log with roles, even the answers that every case gets are numbered.
    numbered = (found.later > 0)[ratings.decision != ABSTAINED].all()
    later = found.later > (max(log.first, 1) if numbered else 0)
    # Where an unknown rule sends a case on to a whole panel, its members compare fairly.
    to_a_panel = later.sum() >= PANEL * np.count_nonzero(np.bincount(ratings.case[later]))
    if design is None and log.rule is None and not found.arbiter_role and to_a_panel:
        return None, {}
    used = zip(log.machines, log.thresholds, strict=True)
    return later, {found.ratings.machines[m]: cut for m, cut in used if cut is not None}


def find_evidence(
    ratings: Ratings, design: str | None, truth_source: str | None, cluster: Cluster
) -> Evidence:
    """Raters with a perfect record stay, though `evaluate` may take one for the reference."""
    clusters = find_clusters(ratings, cluster)
    notes = (clusters.finding,) if clusters else ()
    blind = Evidence(ratings, *how_asked(ratings, design), clusters, None, (), notes)
    if not ratings.cases["truth"].count():
        return blind
    try:
        found = find_design(ratings, design, truth_source, cluster=False)
    except UnusableTruth as refusal:
        return blind._replace(findings=(*notes, findings.truth_not_used(refusal.cause)))
    if found.unverified is not None:
        doubtful = findings.agreement_as_truth(int(found.unverified.sum()))
        return blind._replace(findings=(*notes, doubtful))
    audit, about = found.audit, list(notes)
    if found.references:
        about.append(findings.truth_equals_rater(list(found.references)))
    if audit.stratum is not None and audit.findings:
        about.append(findings.audit_weighted(int(np.count_nonzero(audit.weight))))
    return blind._replace(
        audit=audit.weight, references=tuple(found.references), findings=tuple(about)
    )
