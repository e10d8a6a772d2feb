"""The ranking of one table, or of one group of its cases, step by step."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from tiebreak.arrays import Ints
from tiebreak.errors import InputError, option
from tiebreak.output.findings import Finding, encode, texts
from tiebreak.ranking import findings, groups, results, scoring
from tiebreak.ranking.audit.sample import FEWEST_CHECKED, Sample
from tiebreak.ranking.evidence import Evidence
from tiebreak.ranking.limits import REFERENCE, TOO_FEW, find_limits
from tiebreak.ranking.pool import Pool, machine_answers
from tiebreak.ranking.similarity import compare
from tiebreak.ranking.validation.groups import sample_groups
from tiebreak.ranking.validation.raters import validate
from tiebreak.ranking.validation.selection import select
from tiebreak.ranking.variables import Variables
from tiebreak.tables.clusters import Clusters
from tiebreak.tables.ratings import TWO_CLASSES

_NETWORK = 100  # the busiest raters, whose agreement is kept pair by pair
_GROUP_SIZE = 3


@dataclass(frozen=True)
class Settings:
    method: str
    seed: int
    threshold: float | None
    machines: bool
    use_truth: bool
    group_size: int | None
    repeats: int | None
    scored: bool = True


def rank_table(evidence: Evidence, settings: Settings, in_all: Ints | None = None) -> xr.Dataset:
    """For a group of cases, `in_all` is each rater's workload in all groups."""
    is_whole, clusters = in_all is None, evidence.clusters
    pool, about_machines = _pool(evidence, settings)
    workload = pool.votes.workload if in_all is None else in_all
    watched = np.sort(np.argsort(-workload, kind="stable")[:_NETWORK])
    pairs = compare(pool.votes, watched)
    by_clarity = settings.method == "clarity"
    limits = find_limits(pool, weighted=by_clarity)
    if not settings.scored:
        limits = limits.without(np.ones(len(pool.names), bool), TOO_FEW)
    score = scoring.by_clarity if by_clarity else scoring.by_similarity
    ranking = blind = score(pool, limits, pairs, clusters)

    sample = None if evidence.audit is None else Sample.of(pool, evidence.audit, clusters)
    truth = sample.truth if sample is not None and sample.checked.any() else None
    about_audit: list[Finding] = []
    if sample is not None and settings.use_truth:
        ranking, about_audit = _with_audit(blind, sample, evidence)

    measures, ranked = results.measures(blind, pairs), int(ranking.ranked.sum())
    if is_whole and (settings.group_size or 0) > ranked:
        asked = option("group_size", settings.group_size)
        raise InputError(f"{asked} is more than the {ranked} ranked raters.")
    found = results.by_rater(ranking, pairs, measures) | results.by_case(ranking, truth)
    found |= results.of_pool(pool, pairs, watched, measures, clusters)
    if ranked:
        size = min(settings.group_size or _GROUP_SIZE, ranked)
        order = np.lexsort((-pool.votes.tally.cases, -ranking.score))[:ranked]
        found |= groups.best_and_worst(pool.everything, pool.names, order, size, truth)
    if truth is not None and ranked:
        found |= validate(pool, truth, measures, blind.consensus)
    if truth is not None and blind.ranked.any():
        found |= _experiments(pool, truth, clusters, settings)

    notes = [*about_audit, *evidence.findings, *about_machines]
    notes += results.remarks(ranking, pairs, is_whole)
    found["findings"] = np.array(encode(notes), object)
    return xr.Dataset(found, attrs=_attributes(ranking, settings, notes))


def _pool(evidence: Evidence, settings: Settings) -> tuple[Pool, list[Finding]]:
    """With the machines that can be ranked, and a finding about the others."""
    ratings, thresholds = evidence.ratings, evidence.thresholds
    if not settings.machines:
        return Pool.of(ratings, evidence.called_in, {}), []
    if settings.threshold is not None:
        thresholds = dict.fromkeys(ratings.machines, settings.threshold)
    machines = machine_answers(ratings, thresholds)
    unranked = [name for name in ratings.machines if name not in machines]
    notes = [findings.machine_needs_threshold(unranked)] if unranked else []
    return Pool.of(ratings, evidence.called_in, machines), notes


def _with_audit(
    blind: scoring.Ranking, sample: Sample, evidence: Evidence
) -> tuple[scoring.Ranking, list[Finding]]:
    if not sample.calibrates(blind.pool.votes.classes):
        return blind, [findings.audit_too_small(int(sample.checked.sum()), FEWEST_CHECKED)]
    ranking = scoring.calibrated(blind, sample, evidence.clusters)
    is_reference = blind.pool.names.isin(evidence.references)
    ranking = replace(ranking, limits=ranking.limits.without(is_reference, REFERENCE))
    sides = [results.named(blind.pool.names, s) for s in scoring.overturned(blind, ranking, sample)]
    return ranking, [findings.audit_contradicts(*sides)] if any(sides) else []


def _experiments(
    pool: Pool, truth: Ints, clusters: Clusters | None, settings: Settings
) -> Variables:
    """The checks that draw at random."""
    sampling, splitting = np.random.default_rng(settings.seed).spawn(2)
    methods = list(dict.fromkeys([settings.method, "similarity"]))
    selected = select(pool.votes, truth, methods, clusters, settings.repeats, splitting)
    return sample_groups(pool.votes, truth, sampling) | selected


def _attributes(
    ranking: scoring.Ranking, settings: Settings, notes: list[Finding]
) -> dict[str, str | float]:
    ratings = ranking.pool.ratings
    attrs: dict[str, str | float] = {
        "method": settings.method,
        "score_measures": "agreement" if ranking.confidence is None else "accuracy",
        "seed": settings.seed,
        "notes": "\n".join(texts(notes)),
    }
    for side, name in enumerate(TWO_CLASSES if len(ratings.classes) == 2 else ()):
        spellings = [word for word, label in ratings.labels.items() if label == side]
        attrs[f"{name}_label"] = spellings[0] if len(spellings) == 1 else name
    if ranking.pool.machines:
        attrs["machines"] = "\n".join(ranking.pool.machines)
    if settings.threshold is not None:
        attrs["threshold"] = settings.threshold
    return attrs
