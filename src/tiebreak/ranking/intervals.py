"""95% intervals for the scores of both methods."""

from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats
from tiebreak.ranking.arithmetic import exactly_summable, mean, ratio_or_nan
from tiebreak.ranking.case_mix import Allowance
from tiebreak.ranking.model import Fit
from tiebreak.ranking.rates import PRIOR_ANSWERS, Key, Rates
from tiebreak.ranking.similarity import Pairs
from tiebreak.ranking.votes import Votes
from tiebreak.tables.clusters import Clusters

Z = 1.959964
MISPLACED = 0.5
"""Even endless answers leave open where one class ends and another begins. Of the cases in doubt,
about this share may be placed wrongly for everybody. It was set on simulated pools."""
FALSE_CLASS = 0.25
"""Where the signs that the smaller of two classes is not real add up to this, the interval reaches
all the way to that reading. It was set on simulated pools too."""
_LEAST_SKILL = 0.1  # at stake in the misplaced cases, even for a rater who seems to guess
_FLAWLESS = 0.9999


class Scores(NamedTuple):
    """By rater."""

    value: Floats
    low: Floats
    high: Floats
    rates: Floats | None = None
    """As [rater, stratum]. Their mean is the value."""
    ease: Floats | None = None
    """What was taken off for an easy mix of cases."""

    def take(self, other: "Scores", raters: Bools) -> None:
        """Replace some raters' entries."""
        for own, theirs in zip(self, other, strict=True):
            if own is not None and theirs is not None:
                own[raters] = theirs[raters]


def for_rates(
    votes: Votes,
    key: Key,
    rates: Rates,
    mix: Allowance,
    doubt: Floats,
    clusters: Clusters | None,
    imagined: float = 0,
) -> Scores:
    """Wilson's interval in each stratum, squared and added to the variance `doubt`.

    That is by rater, or has a row for the lower side and one for the upper. Of the answers
    that a rater starts with, so many `imagined` ones count as evidence.
    """
    cases = (rates.cases + imagined) / _design_effect(votes, key, rates, clusters)[:, None]
    # Shrinking towards the pool may be wrong for this rater, so it moves only the inner end.
    own = np.where(rates.cases > 0, ratio_or_nan(rates.hits, rates.cases), rates.rate).clip(0, 1)
    lowest = wilson(np.minimum(own, rates.rate), cases)[0]
    highest = wilson(np.maximum(own, rates.rate), cases)[1]
    strata = cases.shape[1]
    sampling = ((np.array([lowest, highest]) - rates.rate) ** 2).sum(2) / strata**2
    down, up = np.sqrt(sampling + Z**2 * (doubt + mix.variance))

    adjusted = mix.rates(rates)
    score = adjusted.mean(1)
    low = score - down - np.maximum(mix.further, 0)
    high = score + up - np.minimum(mix.further, 0)
    flawless = (own > _FLAWLESS).all(1)
    return Scores(score, low.clip(0), np.where(flawless, 1, high.clip(0, 1)), adjusted, mix.ease)


def doubt_without_truth(votes: Votes, fit: Fit, rates: Rates) -> Floats:
    """The variance below and above each score, because the cases' classes are not known."""
    rate, cases = rates.rate, rates.cases + PRIOR_ANSWERS
    settled = np.maximum(rates.settled, PRIOR_ANSWERS / cases)
    unsettled = (rate * (1 - rate) / cases * (1 / settled - 1)).mean(1) / rate.shape[1]
    skill = np.maximum(abs(rates.score - 1 / votes.classes), _LEAST_SKILL)
    variance: Floats = unsettled + (MISPLACED * fit.doubt * skill) ** 2
    if votes.classes == 2:
        return variance + (_reach_of_a_false_class(votes, fit, rates) / Z) ** 2
    return variance


def _reach_of_a_false_class(votes: Votes, fit: Fit, rates: Rates) -> Floats:
    """How far below and above each score the truth may lie, if one of two classes is very rare.

    The model then fills that class with hard cases of the other, or with a bloc's shared mistakes,
    and the answers fit as well as if it were real. In that reading a rater is right on the common
    class as often as they give it. On the rare one they do at worst as well. At best they miss only
    what both that rate and their rate on the false class would miss.
    """
    said = votes.tally.said
    shares = (said.sum(0) + 1) / (said.sum() + 2)
    common = shares.argmax()
    on_common = (said[:, common] + PRIOR_ANSWERS * shares[common]) / (said.sum(1) + PRIOR_ANSWERS)
    on_false, sharing = rates.rate[:, 1 - common], votes.tally.cases > 0

    # Two signs: cases in doubt between lopsided classes, and a class that most raters do not see.
    vague = fit.doubt * (2 * max(shares[common], fit.prevalence[common]) - 1)
    unseen = max(1 - 2 * float(np.median(on_false[sharing])), 0) if sharing.any() else 0
    # Rates on a class that they do not see set no limit, and all from chance to no miss is open.
    is_open = min(unseen / FALSE_CLASS, 1)
    worst = on_common - is_open * np.maximum(on_common - 0.5, 0)
    best = (on_common + 1 - (1 - is_open) * (1 - on_common) * (1 - on_false)) / 2
    reach: Floats = np.array([rates.score - worst, best - rates.score]).clip(0)
    return min((vague + unseen) / FALSE_CLASS, 1) * reach


def for_similarity(
    votes: Votes, pairs: Pairs, similarity: Floats, clusters: Clusters | None
) -> Scores:
    """The larger of two errors: from the draw of cases, and from partners met on few of them."""
    tally = votes.tally
    typical = ratio_or_nan(tally.allies, tally.cases)
    squares = np.maximum(tally.allies_squared - tally.cases * typical**2, 0)
    # One imagined case of the widest spread keeps a short run of agreement from looking certain.
    cases = np.maximum(tally.cases**2 * typical * (1 - typical) / (squares + 0.25), tally.cases)
    cases = np.minimum(cases, ratio_or_nan(pairs.partners**2, pairs.thinness))
    if clusters:
        bloc = np.unique(votes.case * votes.classes + votes.label, return_inverse=True)[1]
        own = votes.voice[votes.rater]
        allies = ratio_or_nan(np.bincount(bloc, own)[bloc] - own, tally.voices[votes.case] - own)
        effect = np.where(tally.shared[votes.case], allies - typical[votes.rater], np.nan)
        cases /= _clustering(votes, clusters, effect)
    return Scores(similarity, *wilson(similarity, cases))


def _design_effect(votes: Votes, key: Key, rates: Rates, clusters: Clusters | None) -> Floats:
    """Kish's factors on each rater's variance, for unequal weights and for clusters."""
    factor, counted = np.ones(votes.n_raters), key.weight > 0
    if (key.weight != counted).any():
        weight = key.weight[votes.case]
        factor = np.fmax(ratio_or_nan(votes.total(weight**2), votes.total(weight)), 1e-3)
    if clusters:
        share = key.share[votes.case]
        hits = key.credit[:, None] * (votes.label[:, None] == [0, 1] if share.shape[1] == 2 else 1)
        usual = exactly_summable(key.share[counted]).sum(0) / max(counted.sum(), 1)
        effect = ((hits - share * rates.rate[votes.rater]) / np.maximum(usual, 0.01)).sum(1)
        factor *= _clustering(votes, clusters, np.where(counted[votes.case], effect, np.nan))
    return factor


def _clustering(votes: Votes, clusters: Clusters, effect: Floats) -> Floats:
    """From each answer's effect on its rater's score, or NaN for one that does not count.

    The correlation within clusters is pooled over raters, since one rater's few clusters give a
    poor estimate; the sizes of the clusters are each rater's own.
    """
    from scipy.sparse import csr_array

    counted = ~np.isnan(effect)
    where = votes.rater[counted], clusters.code[votes.case[counted]]
    effect, shape = effect[counted], (votes.n_raters, clusters.size)
    sums = csr_array((exactly_summable(effect), where), shape).data
    sizes = csr_array((np.ones(len(effect)), where), shape)
    together: Floats = sizes.power(2).sum(1) - sizes.sum(1)
    within = mean(effect**2)
    if not (within > 0 and together.any()):
        return np.ones(votes.n_raters)
    correlation = (mean(sums**2) * len(sums) / within - len(effect)) / together.sum()
    factor: Floats = 1 + np.clip(correlation, 0, 1) * together / np.maximum(sizes.sum(1), 1)
    return factor


def wilson(share: Floats, cases: Floats) -> tuple[Floats, Floats]:
    centre = (share * cases + Z**2 / 2) / (cases + Z**2)
    half = Z * np.sqrt(cases * share * (1 - share) + Z**2 / 4) / (cases + Z**2)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)
