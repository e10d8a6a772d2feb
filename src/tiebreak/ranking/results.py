"""A ranking as the variables and findings of a Dataset."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.output.findings import Finding
from tiebreak.ranking import findings
from tiebreak.ranking.arithmetic import ratio_or_nan
from tiebreak.ranking.findings import NAMES_SHOWN
from tiebreak.ranking.limits import ABSENT, REASONS, WITHHELD
from tiebreak.ranking.pool import Pool
from tiebreak.ranking.reliability import reliability
from tiebreak.ranking.scoring import Ranking
from tiebreak.ranking.similarity import Pairs, chance_agreement, continuous_similarity
from tiebreak.ranking.statistics import merge_ties, places, spearman
from tiebreak.ranking.variables import Variables
from tiebreak.tables.clusters import Clusters

COPYING = 0.75
"""A rater whose vote counts less is reported."""
NOTABLE_EASE = 0.03
NEAR_CHANCE = 0.05
"""A rater who is below the median, and within this of chance, is said to guess."""


def measures(blind: Ranking, pairs: Pairs) -> dict[str, Floats]:
    """Every measure of a rater that needs no truth."""
    ratings, tally = blind.pool.ratings, blind.pool.votes.tally
    found = {
        "score": blind.score,
        "similarity": merge_ties(pairs.similarity),
        "majority_similarity": ratio_or_nan(tally.with_plurality, tally.cases),
    }
    if ratings.probability is not None:
        found["continuous_similarity"] = continuous_similarity(ratings, ratings.probability)
    return found


def by_rater(ranking: Ranking, pairs: Pairs, blind: dict[str, Floats]) -> Variables:
    pool, score, panel = ranking.pool, ranking.score, ranking.limits.panel
    standing, low = ranking.standing, ranking.shown(ranking.estimates.low)
    work = pool.everything.workload * pool.is_human
    rates, ease = ranking.estimates.rates, ranking.estimates.ease
    balanced = rates is not None and pool.votes.classes == 2
    by_luck = 0.5 if balanced else chance_agreement(pool.votes)
    found = blind | {
        "score": score,
        "score_low": low,
        "score_high": ranking.shown(ranking.estimates.high),
        "blind_score": blind["score"],
        "rank": places(np.zeros_like(panel), score),
        "standing": standing,
        "guessing": (standing == "below") & (score < by_luck + NEAR_CHANCE),
        "panel": panel,
        "panel_rank": places(panel, score),
        "panel_median": ranking.shown(ranking.median),
        "shared_cases": pool.votes.tally.cases.astype(np.int64),
        "work_share": work / max(work.sum(), 1),
        "vote_weight": pairs.independence * pool.votes.voice,
    }
    if rates is not None and ease is not None:
        found["case_ease"] = ranking.shown(ease)
        blind_names = "negative_agreement", "positive_agreement"
        names = blind_names if ranking.confidence is None else ("specificity", "sensitivity")
        if balanced:
            found |= dict(zip(names, map(ranking.shown, rates.T), strict=True))
    variables = {name: ("rater", values) for name, values in found.items()}
    return {"rater": np.asarray(pool.names, object), **variables}


def by_case(ranking: Ranking, truth: Ints | None) -> Variables:
    ratings, votes, fit = ranking.pool.ratings, ranking.pool.everything, ranking.fit
    rated, two = votes.answered > 0, votes.classes == 2
    found: Variables = {
        "case": ratings.cases.index.rename("case"),
        "consensus": _spelt(ranking.consensus, ratings.classes),
        "votes": ("case", votes.answered),
    }
    if two:
        found["yes_votes"] = "case", votes.sum_by_case(np.array([0.0, 1.0])).astype(np.int64)
    else:
        found["label"] = np.array(ratings.classes, object)
    if truth is not None:
        found["truth"] = _spelt(truth, ratings.classes)
    if fit is None:
        support = ratio_or_nan(votes.tally.most, votes.tally.voices)
    else:
        chance = fit.by_class(fit.large_panel)
        chance[~rated] = np.nan
        support = fit.support
        found["consensus_probability"] = (
            ("case", chance[:, 1]) if two else (("case", "label"), chance)
        )
        shares = fit.prevalence
        if fit.named is not None:
            shares = ratio_or_nan(chance.sum(0, float, where=rated[:, None]), rated.sum())
        found["prevalence"] = shares[1] if two else ("label", shares)
    found["consensus_support"] = "case", np.where(rated, support, np.nan)
    if ranking.confidence is not None and ranking.label_accuracy is not None:
        found["confidence"] = "case", ranking.confidence
        names = "label_accuracy", "label_accuracy_low", "label_accuracy_high"
        found |= dict(zip(names, ranking.label_accuracy, strict=True))
    return found


def of_pool(
    pool: Pool, pairs: Pairs, watched: Ints, blind: dict[str, Floats], clusters: Clusters | None
) -> Variables:
    agreement = reliability(pool.humans, clusters)
    # Humans who never meet can be compared only through the machines.
    through_machines = bool(np.isnan(agreement.alpha) and pool.machines)
    names = np.asarray(pool.names[watched], object)
    return {
        "node": names,
        "partner": names,
        "agreement": (("node", "partner"), pairs.matrix),
        "krippendorff_alpha": agreement.alpha,
        "krippendorff_alpha_low": agreement.low,
        "krippendorff_alpha_high": agreement.high,
        "above_chance": agreement.above_chance or through_machines,
        "majority_spearman": spearman(blind["similarity"], blind["majority_similarity"]),
    }


def _spelt(label: Ints, classes: tuple[str, ...]) -> xr.Variable:
    """Two classes as 0 or 1, and more as text. A label of -1 is NaN, or empty."""
    spellings = np.array([0, 1, np.nan]) if len(classes) == 2 else np.array([*classes, ""], object)
    return xr.Variable("case", spellings)[label]  # so that xarray searches few strings for dates


def remarks(ranking: Ranking, pairs: Pairs, whole_table: bool) -> Iterator[Finding]:
    """What a reader should know about who was compared with whom."""
    pool, (status, panel) = ranking.pool, ranking.limits

    def some(chosen: Bools) -> tuple[list[str], int]:
        return list(pool.names[np.flatnonzero(chosen)[:NAMES_SHOWN]]), int(chosen.sum())

    for reason in REASONS | WITHHELD if not ranking.ranked.all() else ():
        if (unscored := status == reason).any() and (whole_table or reason != ABSENT):
            yield findings.no_score(*some(unscored), reason)
    if pool.called_in is not None:
        yield findings.later_answers(len(pool.called_in.label))
    arbiter = pool.votes.workload == 0
    if (chosen := ranking.ranked & arbiter).any():
        yield findings.scored_on_disputes(*some(chosen))
    if (chosen := ranking.ranked & ~arbiter & (panel == 0)).any():
        yield findings.scored_on_own_cases(*some(chosen))
    if panel.max(initial=0) > 1:
        yield findings.separate_panels(int(panel.max()))
    if ranking.estimates.ease is not None:
        ease = ranking.shown(ranking.estimates.ease) * ~arbiter
        if (abs(ease) > NOTABLE_EASE).any():
            sides = (ease < -NOTABLE_EASE, ease > NOTABLE_EASE)
            yield findings.unequal_cases(*(named(pool.names, side) for side in sides))
    # Experts among a crowd with a shared mistake look like a bloc too, until an audit clears them.
    cleared = ranking.confidence is not None and ranking.standing == "above"
    if (chosen := (pairs.independence < COPYING) & np.logical_not(cleared)).any():
        yield findings.copiers(*some(chosen))
    if len(pool.machines) > 1:
        yield findings.machines_share_a_vote(len(pool.machines))
    if ranking.confidence is None and ranking.ranked.any():
        yield findings.agreement_is_not_accuracy()


def named(names: pd.Index, chosen: Bools) -> list[str]:
    return [str(name) for name in names[chosen]]
