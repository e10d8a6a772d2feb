"""A machine with a score.

With d = √2 Φ⁻¹(AUC) and x = λz + √(1 − λ²)ε, the score is expit(±d(d/2 − x)), with + on positive
cases. A low x is a confident right answer on either class, so every threshold is a cut in x.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tiebreak.models.bivariate import FARTHEST, NEARLY_ZERO
from tiebreak.models.decimals import Values
from tiebreak.rules.agents import MACHINE

# Below these cuts, triage gives the right answer, and does not give the wrong one.
SURE, NOT_FOOLED = "sure and right", "not sure and wrong"
_FIRST, _MIDDLE, _LAST = "lowest cut", "middle cut", "highest cut"


class Band(NamedTuple):
    """A range of x between two cuts, of which None is open, and what the machine says in it."""

    lower: str | None
    upper: str | None
    triage_right: bool | None
    verdict_right: bool

    def chance(self, below: Mapping[str, Values]) -> Values:
        upper = 1 if self.upper is None else below[self.upper]
        return upper if self.lower is None else upper - below[self.lower]


BANDS = {
    f"band {i}": band
    for i, band in enumerate(
        [
            Band(None, _FIRST, True, True),
            Band(_FIRST, SURE, True, False),
            Band(SURE, _MIDDLE, None, True),
            Band(_MIDDLE, NOT_FOOLED, None, False),
            Band(NOT_FOOLED, _LAST, False, True),
            Band(_LAST, None, False, False),
        ]
    )
}
"""Two or three are empty, by whether the threshold is between `low` and `high`."""


def separation(auc: Values) -> Values:
    """d, kept finite and off zero. At an AUC of 0.5 the verdict at threshold 0.5 is a coin's."""
    from scipy.special import ndtri

    return np.clip(np.sqrt(2) * ndtri(auc), NEARLY_ZERO, 100)


def accuracy(auc: Values) -> Values:
    """At threshold 0.5, on either class."""
    from scipy.special import ndtr

    return ndtr(separation(auc) / 2)


def cuts(
    auc: Values, threshold: Values, low: Values, high: Values, truth: int
) -> dict[str, Values]:
    from scipy.special import logit

    d = separation(auc)

    def cut(score: Values) -> Values:
        return np.clip(d / 2 + (-1 if truth else 1) * logit(score) / d, -FARTHEST, FARTHEST)

    verdict, sure = cut(threshold), cut(high if truth else low)
    not_fooled = np.maximum(cut(low if truth else high), sure)
    return {
        MACHINE: verdict,
        SURE: sure,
        NOT_FOOLED: not_fooled,
        _FIRST: np.minimum(verdict, sure),
        _MIDDLE: np.clip(verdict, sure, not_fooled),
        _LAST: np.maximum(verdict, not_fooled),
    }


def score(auc: Values, x: Values, truth: Values) -> Values:
    from scipy.special import expit

    d = separation(auc)
    return expit(np.where(truth, d, -d) * (d / 2 - x))
