"""How well the pool agrees as a whole: Krippendorff's α, and whether that is beyond chance."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from tiebreak.ranking.similarity import chance_agreement
from tiebreak.ranking.votes import Votes
from tiebreak.tables.clusters import Clusters


class Reliability(NamedTuple):
    alpha: float
    low: float
    high: float
    above_chance: bool
    """A one-sided 5% test that answers to a case go together, beyond the raters' own habits."""


def reliability(votes: Votes, clusters: Clusters | None) -> Reliability:
    """Nominal α, with the interval that the delta method gives over cases or their clusters."""
    tally = votes.tally
    given = tally.said.sum(0)
    total, shared = given.sum(), slice(None) if tally.shared.all() else tally.shared
    if np.count_nonzero(given) < 2:
        return Reliability(np.nan, np.nan, np.nan, False)
    share, answers = given / total, votes.answered[shared]
    by_luck = float(share @ share)
    expected = (1 - by_luck) * total / (total - 1)
    # By case: the disagreement, and then the effect on α.
    apart = (answers**2 - tally.squares[shared]) / (answers - 1)
    observed = apart.sum() / total
    luck = votes.sum_by_case(share)[shared] - answers * by_luck
    effect = (apart - answers * observed + 2 * observed / expected * luck) / (total * expected)
    if clusters:
        effect = np.bincount(np.unique(clusters.code[shared], return_inverse=True)[1], effect)
    freedom = max(len(effect) - 1, 1)
    # One imagined dissent keeps a run of agreement from looking certain.
    variance = (effect**2).sum() * (freedom + 1) / freedom + (2 / (total * expected)) ** 2
    alpha, error = float(1 - observed / expected), float(np.sqrt(variance))
    margin = float(stdtrit(freedom, 0.975)) * error
    beyond_habits = (1 - observed - chance_agreement(votes) @ tally.cases / total) / expected
    above_chance = bool(beyond_habits > stdtrit(freedom, 0.95) * error)
    return Reliability(alpha, max(alpha - margin, -1.0), min(alpha + margin, 1.0), above_chance)
