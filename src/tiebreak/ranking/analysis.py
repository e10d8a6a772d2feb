"""`rank`: from a table of ratings to one Dataset."""

from dataclasses import replace

import numpy as np
import xarray as xr

from tiebreak import checks
from tiebreak.arrays import Bools, Floats
from tiebreak.errors import InputError, option, suggest
from tiebreak.output.variables import describe
from tiebreak.ranking import findings, grouping, scoring
from tiebreak.ranking.audit.sample import FEWEST_IN_ALL, Sample
from tiebreak.ranking.evidence import Evidence, find_evidence, how_asked
from tiebreak.ranking.limits import find_limits
from tiebreak.ranking.pool import Pool
from tiebreak.ranking.similarity import compare
from tiebreak.ranking.table import Settings, rank_table
from tiebreak.ranking.variables import RANKING
from tiebreak.tables.clusters import Cluster
from tiebreak.tables.design import DESIGNS, TRUTH_SOURCES
from tiebreak.tables.ratings import Ratings, expect_ratings
from tiebreak.tables.study.groups import cases_by

METHODS = ("clarity", "similarity")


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
            of raters or there are many classes; 0 skips it.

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
    ds = rank_table(evidence, settings) if by is None else _rank_groups(evidence, by, settings)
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
        rated = {name: len(np.unique(parts[name].ratings.case)) for name in lacking}
        if large := [name for name in lacking if rated[name] >= FEWEST_IN_ALL]:
            note = findings.groups_stay_blind(large)
            for name, part in parts.items():
                parts[name] = part._replace(findings=(note, *part.findings))
            each = dict.fromkeys(parts, replace(settings, use_truth=False))
        else:
            each |= dict.fromkeys(lacking, replace(settings, scored=False))
    workload = np.bincount(evidence.ratings.rater, minlength=len(evidence.ratings.raters))
    ranked = {name: rank_table(part, each[name], workload) for name, part in parts.items()}
    return grouping.combine(ranked, evidence.ratings, by)


def _calibrates(evidence: Evidence) -> bool:
    if evidence.audit is None:
        return False
    sample = Sample.of(Pool.of(evidence.ratings, None, {}), evidence.audit, None)
    return sample.calibrates(len(evidence.ratings.classes))
