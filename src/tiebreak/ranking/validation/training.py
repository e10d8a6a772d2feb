"""Blind scores on many small training sets at once.

Scores are as [method, repeat, size, member of the repeat's pool], from the answers of that pool
alone. A member with no score gets minus infinity. With no training cases, all are equal.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.ranking import fitting, rates
from tiebreak.ranking.similarity import Pairs, compare
from tiebreak.ranking.votes import Votes

Signs = NDArray[np.float32]
_TOLERANCE = 0.01  # of the thousands of small fits, whose sampling error is far larger


class Training:
    """Each repeat's training sets are the first so many of its `cases`, for each of `sizes`."""

    def __init__(self, votes: Votes, cases: Ints, sizes: Ints) -> None:
        self.votes, self.cases, self.sizes = votes, cases, sizes

    @cached_property
    def _answers(self) -> tuple[Ints, Ints, Ints, Ints]:
        """Each one's position among the cases, in that order; its repeat, rater and label."""
        entry, item = self.votes.by_case.take(self.cases.T.ravel())
        repeats, bits = len(self.cases), self.votes.bits
        position = entry // repeats
        return position, entry - position * repeats, item >> bits, item & ((1 << bits) - 1)

    def raters(self) -> tuple[Ints, Bools]:
        """Each repeat's raters, padded with others, and which they are.

        They are listed as they first appear, which leaves the absent out of the smaller fits.
        """
        position, repeat, rater, _ = self._answers
        repeats, never = self.cases.shape
        first = np.full((repeats, self.votes.n_raters), never, np.int8)
        np.minimum.at(first, (repeat, rater), position.astype(np.int8))
        pools = np.argsort(first, kind="stable")[:, : (first < never).sum(1).max()].copy()
        return pools, np.take_along_axis(first, pools, 1) < never

    def scores(self, methods: list[str], pools: Ints) -> Floats:
        """For each size, the repeats' training sets are scored as tables side by side."""
        whole, repeats = self.votes, len(pools)
        position, repeat, member, label = self._of_pools(pools)
        scores = np.full((len(methods), repeats, len(self.sizes), pools.shape[1]), -np.inf)
        scores[:, :, 0] = 0
        for step, size in enumerate(self.sizes[1:].tolist(), 1):
            used = slice(position.searchsorted(np.int32(size)))
            members = int(member[used].max(initial=0)) + 1
            votes = Votes.of(
                repeat[used] * size + position[used],
                repeat[used] * members + member[used],
                label[used],
                (repeats * size, repeats * members),
                whole.classes,
                whole.voice[pools[:, :members].ravel()],
                tables=repeats,
            )
            # One common factor explains any three raters, so none of them can look like a copier.
            pairs = compare(votes, copiers=members > 3 and methods != ["similarity"])
            for method, score in zip(methods, scores, strict=True):
                found = pairs.similarity if method == "similarity" else _clarity(votes, pairs)
                found = np.where(pairs.partners > 0, found, -np.inf)
                score[:, step, :members] = found.reshape(repeats, members)
        return scores

    def _of_pools(self, pools: Ints) -> list[NDArray[np.int32]]:
        """The `_answers` of the pools' members, who are numbered by their place there."""
        position, repeat, rater, label = self._answers
        place = np.full((len(pools), self.votes.n_raters), -1)
        np.put_along_axis(place, pools, np.arange(pools.shape[1]), 1)
        member = place.take(repeat * self.votes.n_raters + rater)
        kept = np.flatnonzero(member >= 0)
        return [each.take(kept).astype(np.int32) for each in (position, repeat, member, label)]

    def similarities(self, signs: Signs, pools: Ints | None) -> Floats:
        """Scores in the order of similarity, from a complete table of ±1. None is everybody.

        There, similarity rises with the sum of a rater's answer × the case's total.
        """
        if pools is None:
            answers = signs.take(self.cases, 0)
        else:
            answers = signs.take(self.cases[:, :, None] * signs.shape[1] + pools[:, None])
        used = np.arange(self.cases.shape[1]) < self.sizes[:, None]
        totals = np.einsum("rcm->rc", answers)[:, None]
        return np.asarray((used * totals) @ answers)[None]


def _clarity(votes: Votes, pairs: Pairs) -> Floats:
    """So few cases, drawn at random, never show that raters had different mixes of them."""
    fit = fitting.fit(votes, pairs.independence, _TOLERANCE)
    return rates.mark(votes, rates.blind_key(votes, fit)).score
