"""Raters' accuracy, from the truth of the checked cases and the calibrated chances of the others.

As in a survey's difference estimator, the checked cases show how far marking by those chances is
off. That error is fitted as a line in the rater's score, and each rater's own departure from the
line counts as far as their checked answers support it (Fay and Herriot's model).
"""

import numpy as np
from scipy.special import expit, logit, softmax

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.ranking import intervals, rates
from tiebreak.ranking.arithmetic import ratio_or_nan
from tiebreak.ranking.audit.sample import Sample, effective_size
from tiebreak.ranking.case_mix import Allowance, allowance
from tiebreak.ranking.intervals import Scores
from tiebreak.ranking.model import Fit
from tiebreak.ranking.rates import PRIOR_ANSWERS, Key, Rates
from tiebreak.ranking.votes import Votes
from tiebreak.tables.clusters import Clusters

_SPREADS, _SPREAD_SD = np.linspace(0, 0.25, 26)[:, None], 0.07  # of raters about the line
_UNKNOWN_SD = 0.15  # about it, of a rater whom the blind model cannot place
_IMAGINED_SURPRISES = 1.0


def accuracy(
    votes: Votes,
    fit: Fit,
    chance: Floats,
    sample: Sample,
    panel: Ints,
    placed: Bools,
    clusters: Clusters | None,
) -> Scores:
    """`chance` is from `labels.calibrate`, and `placed` says who has a blind score."""
    checked, predicted = sample.checked[votes.case], fit.of_answers(votes, chance)
    share = np.where(
        sample.checked[:, None], _known_share(votes, sample), rates.strata(votes, chance)
    )
    key = Key(np.where(checked, sample.is_right(votes), predicted), share, sample.stands_for)
    found, variance = rates.mark(votes, key), np.zeros(votes.n_raters)
    if sample.unchecked.any():
        rater, case = votes.rater[checked], votes.case[checked]
        if votes.classes == 2:
            gave = votes.label[checked, None] == [0, 1]
            error = (share - chance)[case] * (gave - found.rate[rater])
        else:
            error = (key.credit - predicted)[checked, None]
        cases = found.cases.sum(1, keepdims=True)
        error *= (cases / (found.cases + PRIOR_ANSWERS))[rater]
        unchecked = votes.total((sample.unchecked * sample.stands_for)[votes.case])
        unchecked = unchecked[:, None] / np.maximum(cases, 1e-9)
        each = [
            _typical_error(e, rater, case, found, sample, placed) for e in (*error.T, error.mean(1))
        ]
        change = unchecked * np.stack([error for error, _ in each[:-1]], 1)
        rate = np.clip(found.rate + change, 1e-4, 1 - 1e-4)
        found = found._replace(rate=rate, hits=found.hits + change * found.cases)
        variance = unchecked[:, 0] ** 2 * each[-1][1]
    mix = allowance(votes, found, key.weight, panel, sample.truth)
    return intervals.for_rates(votes, key, found, mix, variance, clusters)


def _known_share(votes: Votes, sample: Sample) -> Floats:
    return rates.strata(votes, np.array(sample.truth[:, None] == [0, 1], float))


def _typical_error(
    error: Floats, rater: Ints, case: Ints, found: Rates, sample: Sample, placed: Bools
) -> tuple[Floats, Floats]:
    """By rater, the mean error that their unchecked answers would show, and its variance."""
    raters, weight = len(placed), sample.for_others[case]
    if not len(error):
        return np.zeros(raters), np.full(raters, _UNKNOWN_SD**2)
    weight = weight / weight.sum()
    cluster = np.unique(sample.cluster[case], return_inverse=True)[1]
    centred = found.score - weight @ found.score[rater]
    # Where the scores hardly differ, so that they cannot show a slope, it stays near zero.
    terms = np.stack([np.ones(raters), centred / np.sqrt(weight @ centred[rater] ** 2 + 0.02**2)])
    line = ((terms[:, rater] * weight) @ error) @ terms
    residual = error - line[rater]
    by_cluster = np.stack([np.bincount(cluster, weight * residual * term[rater]) for term in terms])
    size = effective_size(np.bincount(cluster, weight))
    line_variance = ((by_cluster @ by_cluster.T @ terms) * terms).sum(0) * (size + 2) / size
    # An audit that happens to hold no surprise does not show that there are none.
    rarest = max(found.cases.sum(0).min() / found.cases.sum() * found.cases.shape[1], 1 / size)
    surprise = _IMAGINED_SURPRISES * found.score / (size * rarest + 2)
    line_variance += surprise**2

    total, squares = np.bincount(rater, weight, raters), np.bincount(rater, weight**2, raters)
    own = np.nan_to_num(ratio_or_nan(np.bincount(rater, weight * residual, raters), total))
    noise = (weight @ residual**2 + 1e-3) * np.nan_to_num(ratio_or_nan(squares, total**2), nan=1e9)
    prior = _SPREADS**2 + _UNKNOWN_SD**2 * ~placed
    likelihood = -(np.log(prior + noise) + own**2 / (prior + noise)).sum(1) / 2
    belief = softmax(likelihood - (_SPREADS[:, 0] / _SPREAD_SD) ** 2 / 2)
    trust = prior / (prior + noise)
    variance = (
        trust * noise + (1 - trust) ** 2 * line_variance + ((trust - belief @ trust) * own) ** 2
    )
    return line + belief @ trust * own, belief @ variance


def on_disputes(
    called_in: Votes, earlier: Votes, sample: Sample, usual: float, clusters: Clusters | None
) -> Scores:
    """The accuracy on all cases of raters who saw only disputes, where `usual` is the others'.

    A colleague in their place would have done no better than `usual`, and no worse than those whose
    answers were in dispute. The interval allows for both, and the score lies midway.
    """
    key = Key(
        sample.is_right(called_in).astype(float), _known_share(called_in, sample), sample.weight
    )
    found = rates.mark(called_in, key)
    none = Allowance.none(called_in.n_raters)
    seen = intervals.for_rates(called_in, key, found, none, none.variance, clusters)
    weight = (sample.weight * (called_in.answered > 0))[earlier.case]
    disputants = np.clip(weight @ sample.is_right(earlier) / max(weight.sum(), 1e-9), 0.05, 0.5)
    harder = max(logit(usual) - logit(disputants), 0)
    rate = expit(logit(found.rate) + harder / 2)
    score, high = rate.mean(1), expit(logit(seen.high) + harder)
    return Scores(score, seen.low, np.maximum(high, score), rate, found.score - score)
