"""How a column of a wide table stands to the raters' columns: follows them, or is computed."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.tables.reading.factorize import BLANK, Codes
from tiebreak.tables.reading.wide.agreement import CLEARLY
from tiebreak.tables.reading.wide.grid import NEARLY_ALL, SAMPLE_ROWS, Grid

TELLING_ROWS = 5
"""A count or a mean is beyond luck if the raters differ in this many rows."""
ROUNDING = 0.0051
"""A mean may be given to two decimals."""
PEER_AGREEMENT, PEER_ROWS = 0.6, 20
"""Two columns that are equal in more than this share of so many rows may be two raters."""
_COUNTS_AT_ONCE = 10_000_000


class Panel:
    """The answers in the raters' columns, counted by row."""

    def __init__(self, grid: Grid, raters: Bools, rows: slice | None = None) -> None:
        self.grid, self.raters = grid, raters
        self.rows = rows or slice(None, None, max(1, grid.codes.shape[1] // SAMPLE_ROWS))
        self.votes = grid.votes[grid.codes[:, self.rows]]
        self.labels = np.flatnonzero(np.bincount(self.votes[raters].ravel() + 1)[1:])
        self._positions = np.full(self.votes.max(initial=0) + 2, BLANK, np.int32)
        self._positions[self.labels] = np.arange(len(self.labels))
        self.counts = self._tally(self.votes[raters])

    def _classes(self, votes: Codes) -> Codes:
        """Positions among `labels`, with BLANK for any other vote."""
        return self._positions[votes]

    def _tally(self, votes: Codes, weights: Floats | None = None) -> Floats:
        """As [row, label]."""
        classes, (_, rows) = self._classes(votes), votes.shape
        size = max(len(self.labels), 1)
        column, row = np.nonzero(classes != BLANK)
        each = None if weights is None else weights[column]
        flat = np.bincount(row * size + classes[column, row], each, rows * size)
        return flat.reshape(rows, size).astype(float)

    def _without(self, columns: Bools) -> Floats:
        return self.counts - self._tally(self.votes[columns & self.raters])

    def _only(self, column: int) -> Bools:
        return np.asarray(np.arange(len(self.raters)) == column)

    def is_followed_by(self, column: int) -> bool:
        """Whether a column goes with the vote, whatever its words, by a G-test."""
        counts, own = self._without(self._only(column)), self.votes[column]
        vote = counts.argmax(axis=1)
        is_tick = len(self.grid.tally(column)[0]) == 1  # a blank then says "no"
        rows = _has_one_winner(counts) & counts.any(axis=1) & ((own != BLANK) | is_tick)
        said, voted = (np.unique(each[rows], return_inverse=True)[1] for each in (own, vote))
        if not (said.any() and voted.any()):
            return False
        table = np.zeros((said.max() + 1, voted.max() + 1))
        np.add.at(table, (said, voted), 1)
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        deviance = 2 * np.sum(table * np.log(np.maximum(table, 1) / expected))
        freedom = said.max() * voted.max()
        return bool(deviance - freedom > CLEARLY * np.sqrt(2 * freedom))

    def has_peer_outside(self, column: int) -> bool:
        """Whether another column that is no rater agrees with it mostly, as raters do."""
        own, others = self.votes[column], self.votes[~self.raters]
        rows = own != BLANK
        if rows.sum() < PEER_ROWS:
            return False
        agreement = (others == own)[:, rows].mean(axis=1)
        return bool(((agreement > PEER_AGREEMENT) & (agreement < 1)).any())

    @cached_property
    def classes(self) -> Codes:
        return self._classes(self.votes)

    def is_count_or_mean(self, column: int) -> bool:
        """Whether it is the count or share of a label, or the sum or mean, in every row."""
        return all(panel._is_count_or_mean(column) for panel in self._first_this_then_all())

    def _is_count_or_mean(self, column: int) -> bool:
        counts, own = self._without(self._only(column)), self._numbers[column]
        rows = counts.any(axis=1) & ~np.isnan(own)
        if ((counts[rows] > 0).sum(axis=1) > 1).sum() < TELLING_ROWS or _is_constant(own[rows]):
            return False
        total, terms = self._sums - self.raters[column] * np.array([own, np.ones(len(own))])
        summaries = _summaries(counts[rows], total[rows], terms[rows])
        return any(np.abs(own[rows] - each).max() < ROUNDING for each in summaries)

    @cached_property
    def _numbers(self) -> Floats:
        return self.grid.numbers[self.grid.codes[:, self.rows]]

    @cached_property
    def _sums(self) -> Floats:
        """The sum of each row's answers as numbers, and how many those are."""
        numbers = self._numbers[self.raters]
        return np.array([np.nansum(numbers, axis=0), (~np.isnan(numbers)).sum(axis=0)])

    def luck_of_vote(self, column: int) -> float | None:
        """If it is a vote of the others in every row, the chance that a flawless rater would be."""
        for panel in self._first_this_then_all():
            if not (kind := panel._kind_of_vote(column)):
                return None
        own = self.votes[column]
        others = self.votes[self.raters & ~self._copies(column)]
        both = (others != BLANK) & (own != BLANK)
        error = ((both & (others != own)).sum(axis=1) + 0.5) / (both.sum(axis=1) + 1)
        weights = np.log((1 - error) / error * (len(self.labels) - 1)).clip(0)
        evidence, said = self._tally(others, weights), self._classes(own)
        chance = evidence - np.logaddexp.reduce(evidence, axis=1, keepdims=True)
        rows = (said != BLANK) & both.any(axis=0)
        if kind == "plurality":  # which says nothing where the others tie
            rows &= _has_one_winner(self._without(self._copies(column)))
        return float(np.exp(chance[rows, said[rows]].sum()))

    def _kind_of_vote(self, column: int) -> str | None:
        """A "threshold" on the count or share of a label, or a "plurality" with any tie-break."""
        said = self._classes(self.votes[column])
        if (said != BLANK).sum() < NEARLY_ALL * self.counts.any(axis=1).sum() or len(
            self.labels
        ) < 2:
            return None
        copies = self._copies(column)
        counts = self._without(copies)
        rows = (said != BLANK) & counts.any(axis=1)
        said, counts = said[rows], counts[rows]
        if (self.raters & ~copies).sum() < 2 or _is_constant(said):
            return None
        measures = (counts[:, 1], -counts[:, 0], counts[:, 1] / counts.sum(axis=1))
        if len(self.labels) == 2 and any(m[said == 0].max() < m[said == 1].min() for m in measures):
            return "threshold"
        is_most = counts[np.arange(len(said)), said] == counts.max(axis=1)
        return "plurality" if is_most.all() else None

    def marks_agreement(self, column: int) -> bool:
        """Whether it says, in every row, if the others agree."""
        for panel in self._first_this_then_all():
            labels, own = (panel._without(self._only(column)) > 0).sum(axis=1), panel.votes[column]
            rows = (labels > 0) & (own != BLANK)
            pairs = set(np.unique(2 * own[rows] + (labels[rows] > 1)).tolist())
            if pairs not in ({0, 3}, {1, 2}) or np.bincount(own[rows]).min() < TELLING_ROWS:
                return False
        return True

    def copies_a_rater(self, column: int) -> bool:
        same = self._copies(column) & self.raters & ~self._only(column)
        return all((panel._copies(column) & same).any() for panel in self._first_this_then_all())

    def _copies(self, column: int) -> Bools:
        return np.asarray(self._kinds == self._kinds[column])

    @cached_property
    def _kinds(self) -> Ints:
        """Equal for columns that are equal."""
        kinds: dict[bytes, int] = {}
        return np.array([kinds.setdefault(votes.tobytes(), len(kinds)) for votes in self.votes])

    def _first_this_then_all(self) -> Iterator["Panel"]:
        """This sample, and then all rows, in parts whose counts take little memory."""
        yield self
        if self.rows.step > 1:
            parts = 1 + self.grid.codes.shape[1] * len(self.labels) // _COUNTS_AT_ONCE
            yield from (Panel(self.grid, self.raters, slice(i, None, parts)) for i in range(parts))


def _has_one_winner(counts: Floats) -> Bools:
    return np.asarray((counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1)


def _is_constant(values: np.ndarray) -> bool:
    return bool((values == values[:1]).all())


def _summaries(counts: Floats, total: Floats, terms: Floats) -> Iterator[Floats]:
    answers = counts.sum(axis=1)
    yield answers
    for count in (*counts.T[:20], counts.max(axis=1)):
        yield from (count, count / answers, 100 * count / answers)
    yield from (total, total / np.maximum(terms, 1))
