"""Ranks, and the correlation and the line of the paper's scatter plots, which skip NaN.

Importing `scipy.stats` for them would add half to the time of a command.
"""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from tiebreak.arrays import Floats, Ints

_TIE = 1e-12  # above the rounding error of a score, and below any real difference
_MOST_EXACT = 7  # raters, up to whom every order is tried
_HUBER, _MAD, _HUBER_STEPS = 1.345, 0.6745, 20


def merge_ties(values: Floats) -> Floats:
    """Make values equal that only rounding sets apart, such as the means of ⅓, ⅔ and of ½, ½."""
    ordered = np.sort(values)
    distinct = ordered[~(np.diff(ordered, append=np.inf) <= _TIE)]
    return distinct[np.searchsorted(distinct, values)]


def median_by(group: Ints, values: Floats) -> Floats:
    """For each entry, the median of its group's values that are not NaN."""
    if group.min(initial=1) == group.max(initial=0) and not np.isnan(values).any():
        return np.full(len(values), np.median(values))
    return pd.Series(values).groupby(group).transform("median").to_numpy()


def places(group: Ints, values: Floats) -> Floats:
    """For each entry, 1 plus the number of higher values in its group; NaN for NaN."""
    series = pd.Series(values)
    within = series if group.min(initial=1) == group.max(initial=0) else series.groupby(group)
    return np.asarray(within.rank(method="min", ascending=False), float)


def spearman(x: Floats, y: Floats) -> float:
    x, y = map(_centred_ranks, _known(x, y))
    return (
        float(x @ y / np.sqrt((x @ x) * (y @ y))) if len(x) > 2 and x.any() and y.any() else np.nan
    )


def spearman_test(x: Floats, y: Floats) -> tuple[float, float]:
    """The correlation and its two-sided p-value."""
    x, y = _known(x, y)
    if np.isnan(rho := spearman(x, y)):
        return np.nan, np.nan
    if len(x) <= _MOST_EXACT:  # the t approximation would call a perfect order of three certain
        x, y = _centred_ranks(x), _centred_ranks(y)
        return rho, float(np.mean(np.abs(np.array(list(permutations(x))) @ y) >= abs(x @ y)))
    freedom = len(x) - 2
    t = abs(rho) * np.sqrt(freedom / (1 - rho**2)) if abs(rho) < 1 else np.inf
    return rho, float(2 * stdtr(freedom, -t))


def _centred_ranks(values: Floats) -> Floats:
    """Equals share their mean rank."""
    _, which, equals = np.unique(merge_ties(values), return_inverse=True, return_counts=True)
    return np.asarray(equals.cumsum() - (equals + len(values)) / 2)[which]


def robust_line(x: Floats, y: Floats) -> tuple[float, float]:
    """The slope and intercept of Huber's regression, with the settings of R's `rlm`."""
    x, y = _known(x, y)
    if len(x) < 3 or np.ptp(x) <= _TIE:
        return np.nan, np.nan
    weight, residual = np.ones(len(x)), y
    for _ in range(_HUBER_STEPS):
        centred = x - weight @ x / weight.sum()
        slope = (weight * centred) @ y / ((weight * centred) @ centred)
        intercept = weight @ (y - slope * x) / weight.sum()
        before, residual = residual, np.abs(y - slope * x - intercept)
        bend = _HUBER * np.median(residual) / _MAD
        if bend <= _TIE or np.abs(residual - before).max() < 1e-4 * bend:
            break
        weight = bend / np.maximum(residual, bend)
    return float(slope), float(intercept)


def _known(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    known = ~np.isnan(x + y)
    return x[known], y[known]
