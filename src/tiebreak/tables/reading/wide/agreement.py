"""How well one column of a wide table agrees with the raters, and they with each other."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats
from tiebreak.tables.reading.factorize import BLANK, Codes

COMPARED = 10
"""How many raters, those with most answers, a column is compared with."""
CLEARLY = 5
"""In standard deviations of luck, for two columns that go together."""
FEWEST_ROWS = 15
"""With fewer, or fewer than half as many outside the most frequent label, nothing is told."""


class Comparison(NamedTuple):
    own: float
    usual: float
    error: float
    """The standard error of their difference."""
    own_error: float
    """That of `own`, for a column that is unrelated to the raters."""


class Agreement:
    """Cohen's κ, pooled over pairs of columns."""

    def __init__(self, classes: Codes, raters: Bools) -> None:
        """`classes` is [column, row], and holds positions among the labels or BLANK."""
        self._classes, self._filled = classes, classes != BLANK
        self._labels = classes.max(initial=0) + 1
        fullest = np.argsort(-self._filled.sum(axis=1), kind="stable")
        self._fullest = fullest[raters[fullest]][:COMPARED].tolist()
        self._pairs: dict[frozenset[int], Floats] = {}

    def compare(self, column: int) -> Comparison | None:
        """None where the table is too small to tell."""
        others = [other for other in self._fullest if other != column]
        # Most of them may be no raters either. Those that clearly go together are.
        paired = {each for pair in combinations(others, 2) if self._is_clear(pair) for each in pair}
        others = sorted(paired) or others
        own, own_pairs = self._pooled((column, other) for other in others)
        usual, their_pairs = self._pooled(combinations(others, 2))
        if not (own_pairs and their_pairs and usual > 0):
            return None
        rows = int(np.sum(self._filled[column] & self._filled[others].any(axis=0)))
        # Where one label is rare, the rows that have it are all the evidence.
        counts = np.bincount(self._classes[others][self._filled[others]])
        telling = min(1.0, 2 * float(1 - counts.max() / counts.sum()))
        if telling * min(rows, their_pairs) < FEWEST_ROWS:
            return None
        overlap = 1 + (own_pairs / rows - 1) * usual  # the others repeat each other
        own_error = np.sqrt(overlap / own_pairs / telling)
        usual_error = np.sqrt((1 - usual**2) / their_pairs / telling)
        return Comparison(own, usual, float(np.hypot(own_error, usual_error)), float(own_error))

    def _is_clear(self, pair: tuple[int, int]) -> bool:
        kappa, rows = self._pooled([pair])
        return bool(kappa * np.sqrt(rows) > CLEARLY)

    def _pooled(self, pairs: Iterable[tuple[int, int]]) -> tuple[float, float]:
        """κ, and the pairs of answers on which it rests."""
        answers, equal, by_luck = sum((self._counts(*pair) for pair in pairs), np.zeros(3))
        return (equal - by_luck) / (answers - by_luck) if answers > by_luck else 0, answers

    def _counts(self, one: int, other: int) -> Floats:
        """The rows that both columns fill, those in which they agree, and those that luck gives."""
        if (pair := frozenset((one, other))) not in self._pairs:
            a, b = self._classes[[one, other]][:, self._filled[one] & self._filled[other]]
            margins = np.bincount(a, minlength=self._labels) @ np.bincount(
                b, minlength=self._labels
            )
            self._pairs[pair] = np.array([len(a), np.sum(a == b), margins / max(len(a), 1)])
        return self._pairs[pair]
