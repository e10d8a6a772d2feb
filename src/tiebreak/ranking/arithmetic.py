"""Sums that no order of the terms changes, and ratios that may have nothing to divide by."""

import numpy as np
from numpy.typing import ArrayLike

from tiebreak.arrays import Floats


def exactly_summable(values: ArrayLike, grid: float = 2.0**30) -> Floats:
    """Values of about 1, rounded so that millions of them have one sum in whatever order."""
    rounded: Floats = np.rint(np.multiply(values, grid)) * (1 / grid)
    return rounded


def ratio_or_nan(top: ArrayLike, bottom: ArrayLike) -> Floats:
    quotient: Floats = np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom))
    return quotient


def mean(values: Floats) -> float:
    """The mean of the values that are not NaN, whatever their order."""
    known = values[~np.isnan(values)]
    return float(np.sort(known).mean()) if len(known) else np.nan
