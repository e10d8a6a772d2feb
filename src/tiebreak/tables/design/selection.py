"""Whether some cases were picked, and are not a fair sample of the table."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.tables.design.inference import CREDIBLE, gap
from tiebreak.tables.luck import LUCK
from tiebreak.tables.scores import percentile

NOTABLE = 0.3
"""In standard deviations: cases that differ by less stand in for the others well enough."""
NOTABLE_RANKS = 0.2
"""The same for ranks from 0 to 1, less what the cases' classes explain."""


def unlike(traits: Iterable[tuple[str, Floats]], some: Bools, cluster: Ints | None) -> str | None:
    """The first trait in which `some` cases credibly, and not just slightly, differ."""
    for name, values in traits:
        known = ~np.isnan(values)
        size, z = gap(values[known], some[known], None, None if cluster is None else cluster[known])
        if abs(z) > CREDIBLE and abs(size) > NOTABLE * values[known].std():
            return name
    return None


def picked_by_machine(some: Bools, truth: Floats, scores: Floats, tries: int = 1) -> bool:
    """Whether scores tell `some` cases from the others by more than their classes explain.

    `tries` is how often this is asked of one table.
    """
    traits = [trait for each in scores for trait in score_traits(each)]
    for trait in traits:
        known = ~np.isnan(trait)
        label = np.nan_to_num(truth[known] + 1).astype(np.intp)
        class_means = np.bincount(label, trait[known]) / np.bincount(label).clip(1)
        size, z = gap(trait[known] - class_means[label], some[known])
        if abs(size) > NOTABLE_RANKS and 2 * ndtr(-abs(z)) < LUCK / (tries * len(traits)):
            return True
    return False


def score_traits(scores: Floats) -> tuple[Floats, Floats]:
    """How high each score is, and how far from the middle."""
    rank = percentile(scores)
    return rank, 2 * abs(rank - 0.5)
