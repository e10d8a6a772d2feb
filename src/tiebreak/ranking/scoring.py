"""The scores of the raters and the labels of the cases, by either method."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.kernels.votes import TIED
from tiebreak.ranking import fitting, intervals, rates
from tiebreak.ranking.arithmetic import mean, ratio_or_nan
from tiebreak.ranking.audit import labels, scores
from tiebreak.ranking.audit.sample import Sample
from tiebreak.ranking.case_mix import allowance
from tiebreak.ranking.intervals import Scores
from tiebreak.ranking.limits import RANKED, Limits
from tiebreak.ranking.model import Fit
from tiebreak.ranking.pool import Pool
from tiebreak.ranking.similarity import Pairs, compare
from tiebreak.ranking.statistics import median_by, merge_ties
from tiebreak.tables.clusters import Clusters

CLEAR_LEAD = 2.58
"""Standard errors, by which the checked cases must favour a rater to overturn their standing."""


@dataclass(frozen=True, eq=False)
class Ranking:
    pool: Pool
    limits: Limits
    estimates: Scores
    """Also for raters who get no score."""
    consensus: Ints
    """By case: the class, or `TIED`."""
    fit: Fit | None = None
    confidence: Floats | None = None
    """By case, where truth calibrates the ranking."""
    label_accuracy: tuple[float, float, float] | None = None

    @property
    def ranked(self) -> Bools:
        return np.asarray(self.limits.status == RANKED)

    def shown(self, values: Floats) -> Floats:
        return np.where(self.ranked, values, np.nan)

    @property
    def score(self) -> Floats:
        return self.shown(self.estimates.value)

    @property
    def median(self) -> Floats:
        """By rater: that of the humans of their panel."""
        return median_by(self.limits.panel, np.where(self.pool.is_human, self.score, np.nan))

    @property
    def standing(self) -> NDArray[np.object_]:
        median = self.median
        sides = [~self.ranked, self.estimates.low > median, self.estimates.high < median]
        return np.select(sides, [self.limits.status, "above", "below"], "unclear")


def by_similarity(pool: Pool, limits: Limits, pairs: Pairs, clusters: Clusters | None) -> Ranking:
    found = intervals.for_similarity(pool.votes, pairs, merge_ties(pairs.similarity), clusters)
    return Ranking(pool, limits, found, pool.everything.tally.leader)


def by_clarity(pool: Pool, limits: Limits, pairs: Pairs, clusters: Clusters | None) -> Ranking:
    fit, estimates = _agreement(pool, limits.panel, pairs, clusters)
    # A share of a vote would underrate a machine beside humans, who each have a whole one.
    for machine, alone in pool.with_one_machine():
        own = _agreement(alone, limits.panel, compare(alone.votes), clusters)[1]
        estimates.take(own, np.arange(len(pool.names)) == machine)
    return Ranking(pool, limits, estimates, fit.consensus, fit)


def _agreement(
    pool: Pool, panel: Ints, pairs: Pairs, clusters: Clusters | None
) -> tuple[Fit, Scores]:
    votes, fit = pool.votes, fitting.fit(pool.everything, pairs.independence)
    key = rates.blind_key(votes, fit, pool.stands_for)
    found = rates.mark(votes, key)
    mix = allowance(votes, found, key.weight, panel)
    doubt = intervals.doubt_without_truth(votes, fit, found)
    return fit, intervals.for_rates(votes, key, found, mix, doubt, clusters, rates.PRIOR_ANSWERS)


def calibrated(blind: Ranking, sample: Sample, clusters: Clusters | None) -> Ranking:
    """The default method's ranking, with accuracy in place of agreement."""
    pool, fit, (status, panel) = blind.pool, blind.fit, blind.limits
    assert fit is not None
    votes, later = pool.votes, pool.called_in
    chance, expected = labels.calibrate(fit, sample)
    estimates = scores.accuracy(votes, fit, chance, sample, panel, blind.ranked, clusters)
    ranked = blind.ranked | (votes.total(sample.checked[votes.case]) > 0)
    if later is not None and (ranked & pool.is_human).any():
        arbiter = (votes.workload == 0) & (later.total(sample.checked[later.case]) > 0)
        usual = float(np.median(estimates.value[ranked & pool.is_human]))
        theirs = scores.on_disputes(later, votes, sample, usual, clusters)
        estimates.take(theirs, arbiter)
        joined = np.zeros(votes.n_cases, np.int64)
        joined[votes.case] = panel[votes.rater]
        ranked, panel = ranked | arbiter, panel.copy()
        np.maximum.at(panel, later.rater, joined[later.case] * arbiter[later.rater])
    # Two classes that are exactly as likely still need a label for the confidence to be of.
    likeliest = fit.likeliest(chance + 1e-5 * np.arange(chance.shape[1]))
    of_label = chance[np.arange(len(chance)), fit.column_of(likeliest)]
    return replace(
        blind,
        limits=Limits(np.where(ranked, RANKED, status), panel),
        estimates=estimates,
        consensus=np.where(sample.checked, sample.truth, likeliest),
        confidence=np.select([sample.checked, likeliest == TIED], [1.0, np.nan], of_label),
        label_accuracy=expected,
    )


def overturned(blind: Ranking, audited: Ranking, sample: Sample) -> tuple[Bools, Bools]:
    """The raters whom agreement puts credibly on the wrong side: too low, and too high."""
    votes = blind.pool.votes
    weight = (sample.weight / sample.weight.max())[votes.case]
    lead = sample.leads(votes) * weight
    # One imagined case of the widest spread keeps a few checks from looking certain.
    clear = ratio_or_nan(
        votes.total(lead), np.sqrt(votes.total(lead**2) + 0.25 * mean(weight) ** 2)
    )
    before, after, side = blind.standing, audited.standing, audited.score - audited.median
    better = (after == "above") | ((clear > CLEAR_LEAD) & (side > 0))
    worse = (after == "below") | ((clear < -CLEAR_LEAD) & (side < 0))
    return (before == "below") & better, (before == "above") & worse
