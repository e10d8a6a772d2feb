"""The chance of each class, learnt from the checked cases.

A conditional logit weighs what the blind model believes, the votes, and the votes of the raters who
did better than their colleagues on the other checked cases. So experts outweigh a crowd that the
audit shows to share a mistake. Whatever is judged on the checked cases leaves each case out.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.ranking.arithmetic import exactly_summable
from tiebreak.ranking.audit.sample import Sample, effective_size
from tiebreak.ranking.intervals import wilson
from tiebreak.ranking.model import Fit

# The prior of the coefficients: on the two logs of belief, the two counts of votes, and each class.
_PRIOR_MEAN, _PRIOR_SD, _CLASS_SD = [0.35, 0.35, 0.0, 0.0], [0.3, 0.3, 0.7, 0.7], 0.4
_SUREST = 1e-3  # a blind belief is no evidence beyond this
_PRIOR_CHECKS = 10  # behind each rater's lead
_MOST_FITTED, _MOST_STEPS = 5000, 30
_POWERS, _POWER_SD = np.linspace(-1.5, 1.5, 61), 0.6  # as logs


class Labels(NamedTuple):
    chance: Floats
    """As [case, column of the fit]. A checked case is predicted as if it were not."""
    accuracy: tuple[float, float, float]
    """Expected of the likeliest labels of the unchecked cases, with its 95% interval."""


def calibrate(fit: Fit, sample: Sample) -> Labels:
    if not sample.unchecked.any():
        return Labels(fit.belief, (np.nan, np.nan, np.nan))
    checked, truth = np.flatnonzero(sample.checked), fit.column_of(sample.truth)
    used = checked[:: -(-len(checked) // _MOST_FITTED)]
    features, columns = _features(fit, sample), fit.belief.shape[1]
    shared = features.shape[2]
    of_class = np.broadcast_to(np.eye(columns), (len(used), columns, columns))
    weight = sample.weight[used] * effective_size(sample.weight[used]) / sample.weight[used].sum()
    design = np.concatenate([features[used], of_class], 2)
    coefficients, left_out = _logit(design, truth[used], weight)
    logits = features @ coefficients[:shared] + coefficients[shared:]
    logits[used] = left_out

    right = fit.likeliest(logits) == sample.truth
    power = _power(logits[used], right[used], sample.for_others[used])
    chance = softmax(power * logits, 1)
    expected = np.average(chance.max(1), weights=sample.unchecked * sample.stands_for)
    # Checked cases that belong together are counted once.
    size = effective_size(np.bincount(sample.cluster, sample.for_others))
    low, high = wilson(np.array([expected]), np.array([size]))
    return Labels(chance, (float(expected), float(low[0]), float(high[0])))


def _features(fit: Fit, sample: Sample) -> Floats:
    """As [case, column, feature]."""
    votes, (cases, columns) = fit.votes, fit.belief.shape
    checked, lead = sample.checked[votes.case], sample.leads(votes)
    checks = votes.total(checked)[votes.rater] - checked + _PRIOR_CHECKS
    lead_elsewhere = (votes.total(lead)[votes.rater] - lead) / checks
    cell = votes.case * columns + (fit.by_case.item & ((1 << fit.bits) - 1))
    weight = fit.weight[votes.rater]
    found = [np.log(np.maximum(each, _SUREST)) for each in (fit.belief, fit.large_panel)]
    for value in weight, weight * lead_elsewhere:
        total = np.bincount(cell, exactly_summable(value), cases * columns).reshape(cases, columns)
        count = total / np.sqrt(np.maximum(votes.answered, 1))[:, None]
        found.append(count / max(np.sqrt(count.var(1).mean() * columns), 1e-9))
    return np.stack(found, 2)


def _logit(design: Floats, truth: Ints, weight: Floats) -> tuple[Floats, Floats]:
    """The posterior mode, and each case's logits after one Newton step without that case."""
    cases, columns, size = design.shape
    prior = np.append(_PRIOR_MEAN, np.zeros(columns))
    precision = np.append(_PRIOR_SD, np.full(columns, _CLASS_SD)) ** -2.0
    coefficients, observed = prior.copy(), design[np.arange(cases), truth]
    for _ in range(_MOST_STEPS):
        chance = softmax(design @ coefficients, 1)
        expected = np.einsum("ck,ckf->cf", chance, design)
        pulls = weight[:, None] * (observed - expected)
        centred = (design - expected[:, None]) * np.sqrt(weight[:, None] * chance)[..., None]
        centred = centred.reshape(-1, size)
        covariance = np.linalg.inv(centred.T @ centred + np.diag(precision))
        step = covariance @ (pulls.sum(0) - precision * (coefficients - prior))
        coefficients += step / max(1.0, 4 * abs(step).max())
        if abs(step).max() < 1e-4:
            break
    return coefficients, np.einsum("ckf,cf->ck", design, coefficients - pulls @ covariance)


def _power(logits: Floats, right: Bools, weight: Floats) -> float:
    """The factor on the logits with which mean confidence matches the labels' accuracy."""
    gaps = logits - logits.max(1, keepdims=True)
    weight, size = weight / weight.sum(), effective_size(weight)
    sure = np.array([weight @ (1 / np.exp(np.exp(power) * gaps).sum(1)) for power in _POWERS])
    sure, accuracy = np.clip(sure, 1e-9, 1 - 1e-9), weight @ right
    fits = size * (accuracy * np.log(sure) + (1 - accuracy) * np.log1p(-sure))
    return float(np.exp(softmax(fits - (_POWERS / _POWER_SD) ** 2 / 2) @ _POWERS))
