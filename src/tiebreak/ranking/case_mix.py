"""Scores for one common mix of cases, where some raters had harder ones than others.

How easy a rater's cases were is told by comparing raters only within cases (case fixed effects).
They are marked against the truth where it is known, and else against the plain vote: the model's
labels would not do, since it has already sided with those who had the easy cases.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels import scores
from tiebreak.kernels.votes import GRID, ONE_VOICE
from tiebreak.ranking.arithmetic import exactly_summable
from tiebreak.ranking.rates import PRIOR_ANSWERS, Rates
from tiebreak.ranking.statistics import median_by
from tiebreak.ranking.votes import Range, Votes

RIDGE = 10.0
"""A gap between raters is theirs, and not their cases', as far as it rests on more cases."""
UNUSUAL_MIX, UNUSUAL_MIX_SD = 0.05, 0.08
"""Beforehand, this share of raters may have cases whose ease differs by about this much."""
RELATIVE_ERROR = 0.2
"""Of an allowance, since ease does not add quite the same to everybody."""
_STEEPEST = 5.0  # the most that a score can move with the ease of its cases
_MOST_SWEEPS, _SETTLED = 200, 0.02  # a change of 0.02 / √cases is a twentieth of a standard error


class Allowance(NamedTuple):
    """By rater: what to take off the score, because their cases were easier than their panel's."""

    ease: Floats
    further: Floats
    """What more the comparison within cases found. The interval reaches that far."""
    variance: Floats

    @classmethod
    def none(cls, raters: int) -> "Allowance":
        return cls(*np.zeros((3, raters)))

    def rates(self, own: Rates) -> Floats:
        return np.asarray(np.clip(own.rate - self.ease[:, None], 1e-4, 1 - 1e-4))


def allowance(
    votes: Votes, rates: Rates, weight: Floats, panel: Ints, truth: Ints | None = None
) -> Allowance:
    label, voices = votes.tally.leader, votes.tally.voices
    telling = (voices > ONE_VOICE + 1) & (label >= 0)  # of two raters, a vote cannot say who erred
    if truth is not None:
        label = np.where(truth < 0, label, truth)
        telling = telling | ((truth >= 0) & votes.tally.shared)
    cases, hits, easy, spread = _case_effects(votes, label, weight * telling)
    if not cases.any():
        return Allowance.none(votes.n_raters)

    def centred(total: Floats) -> Floats:
        """A sum over a rater's cases as a mean, shrunk as their score is, less the panel's."""
        total = exactly_summable(total)
        usual = np.bincount(panel, total) / np.maximum(np.bincount(panel, cases), 1e-9)
        return np.asarray((total - cases * usual[panel]) / (cases + PRIOR_ANSWERS))

    found = np.where(cases > 0, centred(easy), np.nan)
    found = np.nan_to_num(found - median_by(panel, found))  # most raters' cases are the usual ones
    noise = max(spread, 1e-6) * np.maximum(cases, 1) / (cases + PRIOR_ANSWERS) ** 2
    credible = _credible_share(found, noise)
    ease = centred(credible * found * (cases + PRIOR_ANSWERS))
    slope = _effect_on_score(centred(rates.score * cases), centred(hits) - ease, ease, cases)
    further = (1 - credible) * found
    variance = credible * (noise + (RELATIVE_ERROR * found) ** 2)
    return Allowance(slope * ease, slope * further, slope**2 * variance)


def _case_effects(
    votes: Votes, label: Ints, weight: Floats
) -> tuple[Floats, Floats, Floats, float]:
    """By rater, their cases, their hits and their cases' ease, as sums; and the variance of ease.

    A hit is to give the case's `label`. It is fitted as the rater's effect plus the case's ease.
    With two classes, scores are balanced already, so both are measured from the mean of the class.
    """

    def add_hits(cases: Range, *sums: Floats) -> None:
        scores.sum_hits(votes.by_case.arrays, cases, votes.bits, label, weight, *sums)

    def add_company(cases: Range, sums: Floats) -> None:
        scores.sum_company(votes.by_case.arrays, cases, votes.bits, weight, before, sums)

    of_rater, of_stratum = votes.sum_over_cases(add_hits, (votes.n_raters, 5), (2, 3))
    in_stratum, (hits, typical, others) = of_rater[:, :2], of_rater[:, 2:].T
    cases, lead = in_stratum.sum(1), hits - typical
    effect = lead / (others + RIDGE)
    for _ in range(_MOST_SWEEPS):
        before = exactly_summable(effect, GRID)
        (company,) = votes.sum_over_cases(add_company, (votes.n_raters,))
        effect = (lead + company) / (cases + RIDGE)
        if (abs(effect - before) * np.sqrt(cases) < _SETTLED).all():
            break

    count, rates, squares = of_stratum.T
    usual = rates / np.maximum(count, 1e-9)
    hits = hits - (in_stratum * usual).sum(1)
    variance = (squares - usual * rates).sum() / max(count.sum(), 1e-9)
    return cases, hits, hits - lead - company, float(variance)


def _credible_share(ease: Floats, noise: Floats) -> Floats:
    """The chance that each rater's cases were unusual.

    Comparing within cases is right for any assignment, but noisy. So it counts as far as it finds
    more than a random assignment would.
    """
    unusual = noise + UNUSUAL_MIX_SD**2
    evidence = (ease**2 * (1 / noise - 1 / unusual) - np.log(unusual / noise)) / 2
    return np.asarray(expit(logit(UNUSUAL_MIX) + evidence) * (1 - noise / unusual))


def _effect_on_score(score: Floats, own: Floats, ease: Floats, cases: Floats) -> float:
    """The slope of the score on ease, beside the rater's `own` part of their hits.

    The model stretches differences in agreement. Until the table shows otherwise, it is taken to
    stretch both parts alike.
    """
    weight = 1 / (0.25 / np.maximum(cases, 1e-9) + 0.02**2)
    terms = np.stack([own + ease, ease, score])
    sums = exactly_summable(terms[:2, None] * terms * weight).sum(2)
    both, extra = np.linalg.solve(sums[:, :2] + np.diag([0.25, 1.0]), sums[:, 2] + [0.25, 0.0])
    return float(np.clip(both + extra, 0, _STEEPEST))
