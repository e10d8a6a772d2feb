"""Expected decision similarity, from the similarity paper. Raters run along the last axis."""

import numpy as np
from numpy.typing import ArrayLike

from tiebreak.arrays import Floats
from tiebreak.errors import InputError
from tiebreak.models.agents import Values, as_arrays, chance_disagreement
from tiebreak.rules import Rule, walk

_NUMBERS_AT_ONCE = 10**6


def similarity_to_benchmark(p: Values, benchmark: Values) -> Values:
    """Eq. 1: how often a rater agrees with an independent benchmark rater.

    Args:
        p: The rater's accuracy.
        benchmark: The benchmark's accuracy.

    Returns:
        Their expected agreement.

    Examples:
        >>> import tiebreak as tb
        >>> print(f"{tb.theory.similarity_to_benchmark(0.8, benchmark=0.7):.2f}")
        0.62
    """
    return 1 - chance_disagreement(*as_arrays(p, benchmark))


def similarity_gap(
    p_j: Values, p_i: Values, benchmark: Values, raters: int | None = None
) -> Values:
    """Eqs. 2 and 4: how much more similar rater j is than rater i.

    Args:
        p_j: The accuracy of rater j.
        p_i: The accuracy of rater i.
        benchmark: The accuracy of one benchmark rater, or the mean of the rest of a pool.
        raters: The size of that pool, with i and j.

    Returns:
        The expected difference in agreement.

    Examples:
        >>> import tiebreak as tb
        >>> print(f"{tb.theory.similarity_gap(0.8, 0.6, benchmark=0.7):.2f}")
        0.08
    """
    p_j, p_i, benchmark = as_arrays(p_j, p_i, benchmark)
    dilution = 1 if raters is None else (raters - 2) / (raters - 1)
    return (p_j - p_i) * dilution * (2 * benchmark - 1)


def similarity_in_pool(accuracies: ArrayLike) -> Values:
    """Eq. 3: each rater's mean agreement with the others. It is linear in their mean accuracy.

    Args:
        accuracies: Those of independent raters, along the last axis.

    Returns:
        Their expected similarities, in the same shape.

    Examples:
        >>> import tiebreak as tb
        >>> tb.theory.similarity_in_pool([0.6, 0.7, 0.9]).round(2).tolist()
        [0.56, 0.6, 0.62]
    """
    p = _pool(accuracies)
    return similarity_to_benchmark(p, (p.sum(-1, keepdims=True) - p) / (p.shape[-1] - 1))


def majority_accuracy(p: Values, raters: int = 3) -> Values:
    """Fig. 5A: the accuracy of the majority of independent, equal raters.

    Args:
        p: The accuracy of each.
        raters: An odd number.

    Returns:
        The majority's accuracy, in the shape of `p`.

    Examples:
        >>> import tiebreak as tb
        >>> print(f"{tb.theory.majority_accuracy(0.7, raters=3):.3f}")
        0.784
    """
    (p,) = as_arrays(p)
    answers = [(0, 1 - p, None), (1, p, None)]
    return walk(Rule.parse(f"majority{raters}"), lambda *_: answers, None).decisions[1]


def similarity_to_majority(accuracies: ArrayLike) -> Values:
    """How often each of a pool of independent raters agrees with the majority of the others.

    Args:
        accuracies: One for each rater, along the last axis.

    Returns:
        Each rater's expected agreement. Where the others tie, that counts as a half.

    Examples:
        >>> import tiebreak as tb
        >>> tb.theory.similarity_to_majority([0.6, 0.7, 0.8, 0.9]).round(2).tolist()
        [0.58, 0.65, 0.7, 0.73]
    """
    p = _pool(accuracies)
    raters = np.arange(p.shape[-1])
    # Votes for the right answer: row i is their distribution without rater i.
    votes = np.zeros((*p.shape, len(raters)))
    votes[..., 0] = 1
    for j in raters:
        chance = np.where(raters == j, 0, p[..., j, None])[..., None]
        votes = votes * (1 - chance) + np.roll(votes, 1, axis=-1) * chance
    majority_is_right = (np.sign(2 * raters - (len(raters) - 1)) + 1) / 2
    return similarity_to_benchmark(p, votes @ majority_is_right)


def pool_similarity(alpha: Values, beta: Values, cases: Values, correlation: Values) -> Values:
    """The mean similarity in a pool of Beta(α, β) raters, or NaN where no formula is known.

    Independent raters follow Eq. 1 at the mean accuracy. At correlation 1 the raters' sets of right
    answers are nested, so two raters with K and K′ right disagree on |K − K′| cases.
    """
    alpha, beta, cases, correlation = np.broadcast_arrays(alpha, beta, cases, correlation)
    mean = alpha / (alpha + beta)
    value = np.where(correlation == 0, similarity_to_benchmark(mean, mean), np.nan)
    for count in np.unique(cases[correlation == 1]):
        nested = np.flatnonzero((correlation == 1) & (cases == count))
        at_once = max(_NUMBERS_AT_ONCE // count, 1)
        for part in np.split(nested, range(at_once, len(nested), at_once)):
            value.flat[part] = 1 - _mean_gap(alpha.flat[part], beta.flat[part], count) / count
    return value


def _pool(accuracies: ArrayLike) -> Floats:
    p = np.atleast_1d(np.asarray(accuracies, float))
    if p.shape[-1] < 2:
        raise InputError("A pool needs at least two raters' accuracies, along the last axis.")
    return p


def _mean_gap(alpha: Values, beta: Values, cases: int) -> Values:
    """E|K − K′| = 2 Σ F(k)(1 − F(k)) for two beta-binomial counts."""
    k = np.arange(cases)
    steps = np.log((cases - k) * (k + alpha[:, None])) - np.log(
        (k + 1) * (cases - k - 1 + beta[:, None])
    )
    log_mass = np.pad(steps, ((0, 0), (1, 0))).cumsum(1)
    below = np.exp(log_mass - log_mass.max(1, keepdims=True)).cumsum(1)
    below = below / below[:, -1:]
    return 2 * (below * (1 - below)).sum(1)
