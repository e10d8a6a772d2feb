"""`rank`: from a table of ratings to one Dataset."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from tiebreak import checks
from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.errors import InputError, option, suggest
from tiebreak.output.findings import Finding, encode, texts
from tiebreak.output.variables import describe
from tiebreak.ranking import findings, grouping, groups, results, scoring
from tiebreak.ranking.audit.sample import FEWEST_CHECKED, FEWEST_IN_ALL, Sample
from tiebreak.ranking.evidence import Evidence, find_evidence, how_asked
from tiebreak.ranking.limits import REFERENCE, TOO_FEW, find_limits
from tiebreak.ranking.pool import Pool, machine_answers
from tiebreak.ranking.reliability import reliability
from tiebreak.ranking.similarity import compare
from tiebreak.ranking.statistics import spearman
from tiebreak.ranking.validation.groups import sample_groups
from tiebreak.ranking.validation.raters import validate
from tiebreak.ranking.validation.selection import select
from tiebreak.ranking.variables import RANKING
from tiebreak.tables.clusters import Cluster
from tiebreak.tables.design import DESIGNS, TRUTH_SOURCES
from tiebreak.tables.ratings import TWO_CLASSES, Ratings, expect_ratings
from tiebreak.tables.study.groups import cases_by

METHODS = ("clarity", "similarity")
_NETWORK = 100  # the busiest raters, whose agreement is kept pair by pair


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


def rank(
    ratings: Ratings,
    method: str | None = None,
    seed: int | None = 0,
    *,
    use_truth: bool = True,
    by: str | None = None,
    cluster: Cluster = None,
    threshold: float | None = None,
    machines: bool = True,
    design: str | None = None,
    truth_source: str | None = None,
    group_size: int | None = None,
    repeats: int | None = None,
) -> xr.Dataset:
    """Score and rank the raters, and give each case a final label. No truth is needed.

    Args:
        ratings: From `read_ratings`, with any number of classes.
        method: "clarity" (the default) scores agreement with what a large panel of these raters
            would say, or accuracy where the truth of some cases is known. "similarity" is the
            paper's mean agreement with the other raters, and never uses the truth.
        seed: For the random draws that check the blind ranking. The scores need none.
        use_truth: False keeps the scores and labels blind, so that truth only checks them.
        by: A column of cases. Each of its values is ranked on its own, along `group`.
        cluster: A column of cases that belong together, such as a patient's. By default, one
            named like such an identifier; "none" for no column.
        threshold: Rank the machines that give scores, which say positive above this one. A log
            gives its own.
        machines: False leaves all machines out. Those that give verdicts are ranked by default.
        design: "study", "arbitration" or "log", in place of what the table shows.
        truth_source: "independent" states that the truth does not come from these raters.
        group_size: The size of the best and the worst group of raters; 3 by default.
        repeats: Of the selection experiment. By default 1,000, or fewer where cases have hundreds
            of raters; 0 skips it.

    Returns:
        The variables listed in docs/rank.md. `attrs["score_measures"]` is "accuracy" or
        "agreement", and `attrs["notes"]` says what the table cannot tell.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.8, p_m=0.8, humans=5, trials=300, seed=1)
        >>> ds = tb.rank(tb.read_ratings(table.drop(columns=["truth", "machine"])))
        >>> ds.attrs["score_measures"], ds["score"].dims, ds["consensus"].dims
        ('agreement', ('rater',), ('case',))
    """
    expect_ratings(ratings)
    for name, value, choices in (
        ("method", method, METHODS),
        ("design", design, DESIGNS),
        ("truth_source", truth_source, TRUTH_SOURCES),
    ):
        if value is not None and value not in choices:
            raise InputError(f"{option(name, value)} is not known. {suggest(value, choices)}")
    if threshold is not None and not machines:
        raise InputError(f"give {option('threshold')} or {option('machines', False)}, not both.")
    if threshold is not None and not ratings.machines:
        raise InputError(
            f"{option('threshold')} is for machines, and the table has no machine. "
            f"Name its column with {option('machine')}."
        )
    settings = Settings(
        method=method or METHODS[0],
        seed=checks.seed_or_fresh(seed),
        threshold=None if threshold is None else checks.number("threshold", threshold),
        machines=machines,
        use_truth=use_truth and method != "similarity",
        group_size=None if group_size is None else checks.whole("group_size", group_size, 1, 10**6),
        repeats=None if repeats is None else checks.whole("repeats", repeats, 0, 10**5),
    )
    evidence = find_evidence(ratings, design, truth_source, cluster)
    ds = _rank(evidence, settings) if by is None else _rank_groups(evidence, by, settings)
    return describe(ds, "ranking", RANKING)


def blind_scores(ratings: Ratings, cases: Bools | None = None) -> Floats:
    """The default method's score of each human, from these cases' answers alone; NaN for none."""
    ratings = ratings if cases is None else ratings.subset(cases)
    pool = Pool.of(ratings, how_asked(ratings)[0], {})
    return scoring.by_clarity(pool, find_limits(pool, True), compare(pool.votes), None).score


def _rank_groups(evidence: Evidence, by: str, settings: Settings) -> xr.Dataset:
    groups_of_cases = cases_by(evidence.ratings, by)
    parts = {name: evidence.subset(cases) for name, cases in groups_of_cases.items()}
    lacking = [name for name, part in parts.items() if not _calibrates(part)]
    each = dict.fromkeys(parts, settings)
    if settings.use_truth and len(lacking) < len(parts):
        # Scores of agreement and of accuracy do not compare. A stray few cases go without.
        if large := [k for k in lacking if len(np.unique(parts[k].ratings.case)) >= FEWEST_IN_ALL]:
            note = findings.groups_stay_blind(large)
            parts = {k: v._replace(findings=(note, *v.findings)) for k, v in parts.items()}
            each = dict.fromkeys(parts, replace(settings, use_truth=False))
        else:
            each |= dict.fromkeys(lacking, replace(settings, scored=False))
    workload = np.bincount(evidence.ratings.rater, minlength=len(evidence.ratings.raters))
    ranked = {name: _rank(part, each[name], workload) for name, part in parts.items()}
    return grouping.combine(ranked, evidence.ratings, by)


def _calibrates(evidence: Evidence) -> bool:
    if evidence.audit is None:
        return False
    sample = Sample.of(Pool.of(evidence.ratings, None, {}), evidence.audit, None)
    return sample.calibrates(len(evidence.ratings.classes))


def _rank(evidence: Evidence, settings: Settings, whole: Ints | None = None) -> xr.Dataset:
    """A table, or a group of its cases. `whole` is then each rater's workload in all groups."""
    ratings, clusters, notes = evidence.ratings, evidence.clusters, list(evidence.findings)
    thresholds = evidence.thresholds
    if settings.threshold is not None:
        thresholds = dict.fromkeys(ratings.machines, settings.threshold)
    machines = machine_answers(ratings, thresholds) if settings.machines else {}
    if settings.machines and (unranked := [m for m in ratings.machines if m not in machines]):
        notes.append(findings.machine_needs_threshold(unranked))
    pool = Pool.of(ratings, evidence.called_in, machines)
    workload = pool.votes.workload if whole is None else whole
    watched = np.sort(np.argsort(-workload, kind="stable")[:_NETWORK])
    pairs, default = compare(pool.votes, watched), settings.method == "clarity"
    method = scoring.by_clarity if default else scoring.by_similarity
    limits = find_limits(pool, weighted=default)
    if not settings.scored:
        limits = limits.without(np.ones(len(pool.names), bool), TOO_FEW)
    ranking = blind = method(pool, limits, pairs, clusters)

    sample = None if evidence.audit is None else Sample.of(pool, evidence.audit, clusters)
    truth = sample.truth if sample is not None and sample.checked.any() else None
    if sample is not None and settings.use_truth:
        ranking, about_audit = _with_audit(blind, sample, evidence)
        notes = about_audit + notes

    measures, agreement = results.measures(blind, pairs), reliability(pool.humans, clusters)
    found = results.by_rater(ranking, pairs, measures) | results.by_case(ranking, truth)
    found["node"] = found["partner"] = found["rater"][watched]
    found |= {
        "agreement": (("node", "partner"), pairs.matrix),
        "krippendorff_alpha": agreement.alpha,
        "krippendorff_alpha_low": agreement.low,
        "krippendorff_alpha_high": agreement.high,
        # Humans who never meet can be compared only through the machines.
        "above_chance": agreement.above_chance or bool(np.isnan(agreement.alpha) and machines),
        "majority_spearman": spearman(measures["similarity"], measures["majority_similarity"]),
    }
    order = np.lexsort((-pool.votes.tally.cases, -ranking.score))[: ranking.ranked.sum()]
    if whole is None and (settings.group_size or 0) > len(order):
        asked = option("group_size", settings.group_size)
        raise InputError(f"{asked} is more than the {len(order)} ranked raters.")
    if size := min(settings.group_size or 3, len(order)):
        found |= groups.best_and_worst(pool.everything, pool.names, order, size, truth)
    if truth is not None and len(order):
        found |= validate(pool, truth, measures, blind.consensus)
    if truth is not None and blind.ranked.any():
        sampling, splitting = np.random.default_rng(settings.seed).spawn(2)
        methods = list(dict.fromkeys([settings.method, "similarity"]))
        found |= sample_groups(pool.votes, truth, sampling)
        found |= select(pool.votes, truth, methods, clusters, settings.repeats, splitting)

    notes += results.remarks(ranking, pairs, whole is None)
    attrs: dict[str, str | float] = {
        "method": settings.method,
        "score_measures": "agreement" if ranking is blind else "accuracy",
        "seed": settings.seed,
        "notes": "\n".join(texts(notes)),
    }
    for side, name in enumerate(TWO_CLASSES if len(ratings.classes) == 2 else ()):
        spellings = [word for word, label in ratings.labels.items() if label == side]
        attrs[f"{name}_label"] = spellings[0] if len(spellings) == 1 else name
    if pool.machines:
        attrs["machines"] = "\n".join(pool.machines)
    if settings.threshold is not None:
        attrs["threshold"] = settings.threshold
    return xr.Dataset(found | {"findings": np.array(encode(notes), object)}, attrs=attrs)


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
