"""Estimates as a tile's variables."""

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels.estimates import fill_estimates
from tiebreak.sweeps.simulators.base import Summary


def estimate(weights: Floats, draws: Ints, tallies: Ints) -> tuple[Floats, Floats]:
    """Values and standard errors, with a row for each set of `weights`."""
    values, errors = np.empty((2, len(weights), len(draws)))
    fill_estimates(weights, draws, tallies, values, errors)
    return values, errors


def estimates(
    name: str, dims: tuple[str, ...], weights: Floats, draws: Ints, tallies: Ints
) -> Summary:
    """The variables `name` and `name_se`."""
    values, errors = estimate(weights, draws, tallies)
    return {name: (dims, values), f"{name}_se": (dims, errors)}
