"""A machine's scores as ranks, among which thresholds are chosen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints

_GRID = 2500


class Ranks(NamedTuple):
    """One machine's scores as ranks: it says positive where `level` exceeds a threshold's index."""

    thresholds: Floats
    level: Ints

    @classmethod
    def of(cls, scores: Floats) -> "Ranks":
        distinct, rank = np.unique(scores, return_inverse=True)
        return cls(np.r_[-np.inf, distinct], rank + 1)

    def locate(self, threshold: float) -> int:
        """The threshold among ours that decides every case as `threshold` does."""
        return int(np.searchsorted(self.thresholds, threshold, side="right")) - 1

    def grid(self, positive: Bools, keep: Sequence[float], size: int) -> Bools:
        """By threshold: the ends, those in `keep`, and those at `size` quantiles of each class."""
        wanted = np.zeros(len(self.thresholds), bool)
        wanted[[0, -1, *map(self.locate, keep)]] = True
        for members in (positive, ~positive):
            levels = np.sort(self.level[members])
            quantiles = levels[:: max(math.ceil(len(levels) / size), 1)]
            wanted[quantiles] = wanted[np.maximum(quantiles - 1, 0)] = True
        return wanted

    def coarse(self, positive: Bools, keep: Sequence[float]) -> "Ranks":
        """Of very many thresholds, only a fine `grid`."""
        if len(self.thresholds) <= 2 * _GRID:
            return self
        wanted = self.grid(positive, keep, _GRID)
        below = wanted.cumsum() - wanted
        return Ranks(self.thresholds[wanted], below[self.level])

    @property
    def percentile(self) -> Floats:
        """Each case's mid-rank, from 0 to 1."""
        counts = np.bincount(self.level)
        middle: Floats = (counts.cumsum() - counts / 2) / len(self.level)
        return middle[self.level]
