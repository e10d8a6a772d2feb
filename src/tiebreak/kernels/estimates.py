"""Estimates and their standard errors from tallies. Cells run along the last axis.

`weights[estimate, term]` gives each term of an estimate as multiples of the number of draws and of
each tally. A cell with no draws gives NaN.
"""

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels.jit import inline, kernel

_CHUNK = 512  # cells at a time, to stay in the first-level cache


@kernel
def fill_estimates(
    weights: Floats, draws: Ints, tallies: Ints, values: Floats, errors: Floats
) -> None:
    """Of means, if there are three terms, or of κs, if there are four."""
    terms = np.empty((weights.shape[1], _CHUNK))
    for first in range(0, len(draws), _CHUNK):
        end = min(first + _CHUNK, len(draws))
        for k in range(len(weights)):
            for term in range(len(terms)):
                _add_up(terms[term], weights[k, term], draws, tallies, first, end)
            if len(terms) == 3:
                _means(terms, values[k, first:end], errors[k, first:end])
            else:
                _kappas(terms, values[k, first:end], errors[k, first:end])


@inline
def _add_up(
    total: Floats, weights: Floats, draws: Ints, tallies: Ints, first: int, end: int
) -> None:
    counts, weight = draws[first:end], weights[0]
    for i in range(len(counts)):
        total[i] = weight * counts[i]
    for event in range(len(tallies)):
        weight = weights[1 + event]
        if weight:
            counts = tallies[event, first:end]
            for i in range(len(counts)):
                total[i] += weight * counts[i]


@inline
def _means(terms: Floats, values: Floats, errors: Floats) -> None:
    for i in range(len(values)):
        n, total, squares = terms[0, i], terms[1, i], terms[2, i]
        mean = total / n
        values[i], errors[i] = mean, np.sqrt(abs(squares - total * mean)) / n


@inline
def _kappas(terms: Floats, values: Floats, errors: Floats) -> None:
    """From how often each of two agents is right, and just one. Errors by the delta method."""
    for i in range(len(values)):
        n, x, y, split = terms[0, i], terms[1, i], terms[2, i], terms[3, i]
        by_chance = (x * (n - y) + y * (n - x)) / n
        ratio = split / by_chance
        a, b = ratio * (1 - 2 * y / n), ratio * (1 - 2 * x / n)
        only_x, only_y, both = (split + x - y) / 2, (split - x + y) / 2, (x + y - split) / 2
        pull = split - a * x - b * y
        spread = only_x * (1 - a) ** 2 + only_y * (1 - b) ** 2 + both * (a + b) ** 2
        values[i], errors[i] = 1 - ratio, np.sqrt(abs(spread - pull * pull / n)) / by_chance
