"""Whether new scores are on the scale of those that a threshold was chosen for.

Practice seldom has a study's mix of cases, so a shift within the scale must pass. What must not is
a change of unit: probabilities, percentages, logits.
"""

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.tables.luck import LUCK

QUANTILES = np.linspace(0, 1, 21)
MOST_STRAYS = 0.1
"""The share of new scores that may lie on the other side of 0, or far outside the old range."""
NARROW = 0.15
"""New scores are squeezed if they span no more than this share of the old ones, at the low end."""
VERDICTS = 20
"""So many scores that are all 0 or 1 are verdicts, unless most of the old ones were 0 or 1 too."""
MARGIN = 0.5
"""Far outside a range is beyond either end by this share of its width."""


def scale_of(scores: Floats) -> tuple[float, ...]:
    finite = scores[np.isfinite(scores)]
    if not len(finite):
        return ()
    return tuple(np.quantile(finite, QUANTILES, method="nearest").tolist())


def is_on_scale(scores: Floats, scale: tuple[float, ...]) -> bool:
    new = scores[np.isfinite(scores)]
    if not len(new) or not scale:
        return True
    lowest, highest = scale[0], scale[-1]
    if len(new) >= VERDICTS and np.isin(new, (0, 1)).all():
        return bool(2 * np.isin(scale, (0, 1)).sum() >= len(scale))
    if _are_probabilities(lowest, highest):
        inside = _strays(new, 0, 1) <= MOST_STRAYS and not _strays(new, -MARGIN, 1 + MARGIN)
        return inside and not _is_squeezed(new, scale)
    margin = MARGIN * (highest - lowest)
    floor = 0 if lowest >= 0 else lowest - margin
    ceiling = 0 if highest <= 0 else highest + margin
    if _strays(new, floor, ceiling) > MOST_STRAYS:
        return False
    if _are_probabilities(new.min(), new.max()):
        # Ratings from 0 to 10 can all be 0 or 1 for a while, but are never fractions.
        fractions = new[new % 1 > 0]
        return not _beyond_luck(_share_between(scale, 0, 1), fractions)
    return not _is_squeezed(new, scale)


def _is_squeezed(new: Floats, scale: tuple[float, ...]) -> bool:
    old_size, new_size = max(-scale[0], scale[-1]), np.abs(new).max()
    share = _share_between(scale, -new_size, new_size)
    return bool(share <= NARROW and new_size <= NARROW * old_size and _beyond_luck(share, new))


def _strays(scores: Floats, low: float, high: float) -> float:
    return float(np.mean((scores < low) | (scores > high)))


def _are_probabilities(lowest: float, highest: float) -> bool:
    return bool(lowest >= 0 and highest <= 1)


def _share_between(scale: tuple[float, ...], low: float, high: float) -> float:
    """The share of the old scores in a range, rounded up to the quantiles that were kept."""
    inside = sum(low <= quantile <= high for quantile in scale)
    return min((inside + 1) / (len(scale) - 1), 1)


def _beyond_luck(share: float, scores: Floats) -> bool:
    """Whether so many could all fall where that share did, were it even twice as common now."""
    doubled = 2 * share / (1 + share)
    return bool(doubled ** len(np.unique(scores)) < LUCK)
