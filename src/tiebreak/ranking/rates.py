"""How often each rater is right, as far as the cases' classes are known.

Rates are by stratum. Each of two classes is one, so that the mean over strata is balanced, and
more classes make one together.
"""

from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.kernels import scores
from tiebreak.ranking.model import Fit
from tiebreak.ranking.votes import Votes

PRIOR_ANSWERS = 3.0
"""Each rater starts with this many of the typical rater's answers in each stratum."""


class Key(NamedTuple):
    """What the answers are marked against."""

    credit: Floats
    """By answer: the chance that it is right."""
    share: Floats
    """As [case, stratum]: the chance that the case is in it."""
    weight: Floats
    """By case: what it counts."""


class Rates(NamedTuple):
    """As [rater, stratum], on the rater's own cases."""

    rate: Floats
    cases: Floats
    """The expected number."""
    hits: Floats
    settled: Floats
    """The share of the evidence that is left, given the doubt about the cases' classes."""

    @property
    def score(self) -> Floats:
        return np.asarray(self.rate.sum(1) / self.rate.shape[1])


def strata(votes: Votes, belief: Floats) -> Floats:
    return belief if votes.classes == 2 else np.ones((len(belief), 1))


def blind_key(votes: Votes, fit: Fit, stands_for: Floats | None = None) -> Key:
    """The model's beliefs. A case answered alone says nothing about its rater."""
    shared = np.where(votes.tally.shared, 1.0 if stands_for is None else stands_for, 0.0)
    return Key(fit.of_answers(votes, fit.belief), strata(votes, fit.belief), shared)


def mark(votes: Votes, key: Key) -> Rates:
    (sums,) = votes.sum_over_cases(
        lambda cases, out: scores.sum_credit(votes.by_case.arrays, cases, votes.bits, *key, out),
        (votes.n_raters, key.share.shape[1], 4),
    )
    cases, hits, cases_squared, hits_squared = sums.transpose(2, 0, 1)
    total = cases + PRIOR_ANSWERS
    # The typical rater's rate counts each rater about once, however many answers they gave.
    once = votes.voice[:, None] / total
    typical = (votes.sum_by_table(hits * once) + 0.5) / (votes.sum_by_table(cases * once) + 1)
    rate = (hits + PRIOR_ANSWERS * votes.for_raters(typical)) / total

    # The information in the answers if the classes were known, and the part that is missing.
    complete = hits * (1 - 2 * rate) + cases * rate**2 + PRIOR_ANSWERS * rate * (1 - rate)
    missing = hits - hits_squared
    if key.share.shape[1] == 2:
        missing = missing * (1 - 2 * rate) + (cases - cases_squared) * rate**2
    return Rates(rate, cases, hits, 1 - missing / complete)
