"""The columns of a wide table side by side, and the words that are answers in them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.arrays import Bools, Floats
from tiebreak.tables.reading.factorize import BLANK, Codes, factorize
from tiebreak.tables.reading.labels import ABSTAIN, Vocabulary, as_labels
from tiebreak.tables.reading.numbers import as_numbers, is_missing
from tiebreak.tables.reading.sheet import Sheet
from tiebreak.tables.reading.wide.names import family

FRACTION = 0
"""A token stands for a label, however it is spelt. This one, for all numbers between 0 and 1."""
MOSTLY = 0.5
"""A column holds answers if this share of its filled cells do."""
NEARLY_ALL = 0.9
SAMPLE_ROWS = 2000
"""Evidence is weighed on about this many rows. What must hold in every row is tried on all."""


class Grid:
    """Columns are counted from 0 here, in the order of `positions`."""

    def __init__(self, sheet: Sheet, positions: Sequence[int], vocabulary: Vocabulary) -> None:
        self.positions, self.vocabulary = list(positions), vocabulary
        self.names = [sheet.header[i] for i in positions]
        self.cells = sheet.cells(*positions)
        self.codes = self.cells.codes.reshape(len(positions), len(sheet))
        words = self.cells.words
        meanings, numbers = vocabulary.look_up(words), as_numbers(words)
        is_known = ~np.isnan(meanings)
        is_fraction = (numbers > 0) & (numbers < 1) & ~is_known
        is_blank = (is_missing(words) & ~is_known) | self.cells.faults
        label, labels = factorize(pa.chunked_array([as_labels(words)]))
        token = np.where(is_blank, BLANK, np.where(is_fraction, FRACTION, label + 1))
        self.labels = pa.concat_arrays([pa.array(["0.5"]), labels.cast(pa.string())])
        """Of each token."""
        self.known = np.zeros(len(self.labels), bool)
        """Whether the vocabulary explains each token."""
        self.known[token[is_known]] = True
        sided = np.where(is_known, meanings, np.where(is_fraction, numbers, np.nan))
        votes = np.where(np.isnan(sided), token + len(vocabulary.classes), sided.round())
        votes[is_blank | (sided == ABSTAIN)] = BLANK
        # These three are indexed by `codes`, so each ends with its value for BLANK.
        self.tokens = np.append(token, BLANK).astype(np.int32)
        self.numbers = np.append(numbers, np.nan)
        self.votes = np.append(votes, BLANK).astype(np.int32)
        """Equal for answers that mean the same."""

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def families(self) -> list[str]:
        return list(map(family, self.names))

    @cached_property
    def _tallied(self) -> tuple[NDArray[np.intp], Codes, NDArray[np.intp]]:
        """A column, a token that it holds and how often, for all such pairs in order."""
        tokens = self.tokens[self.codes]
        tokens.sort()
        is_first = np.ones(tokens.shape, bool)
        is_first[:, 1:] = tokens[:, 1:] != tokens[:, :-1]
        starts = np.flatnonzero(is_first)
        token, count = tokens.ravel()[starts], np.diff(starts, append=tokens.size)
        filled = token != BLANK
        return starts[filled] // max(tokens.shape[1], 1), token[filled], count[filled]

    def tally(self, column: int) -> tuple[Codes, NDArray[np.intp]]:
        """The tokens that a column holds, and how often."""
        columns, token, count = self._tallied
        own = slice(*np.searchsorted(columns, [column, column + 1]))
        return token[own], count[own]

    @cached_property
    def sizes(self) -> Floats:
        """How many cells each column fills."""
        column, _, count = self._tallied
        return np.bincount(column, count, len(self)).astype(float)

    def mean(self, by_token: NDArray[Any]) -> Floats:
        """Each column's mean of a value of the tokens, or 0 where it is empty."""
        column, token, count = self._tallied
        return np.bincount(column, count * by_token[token], len(self)) / np.maximum(self.sizes, 1)

    def users(self, columns: Bools) -> NDArray[np.intp]:
        """How many of these columns hold each token."""
        column, token, _ = self._tallied
        return np.bincount(token[columns[column]], minlength=len(self.labels))

    def words(self, tokens: Codes) -> list[str]:
        return list(self.labels.take(tokens).to_pylist())

    def answer_tokens(self, trusted: Bools) -> Bools:
        """The tokens that are answers: those in which the largest group of columns is written.

        Args:
            trusted: The columns that may settle it.
        """
        given = np.asarray(pc.is_in(self.labels, pa.array(self.vocabulary.given, pa.string())))
        group, shared = self._largest_group(trusted, self.mean(given) > 0)
        known_share = self.mean(self.known)
        is_usual = not (shared & ~self.known).any() or known_share[group].mean() > NEARLY_ALL
        deciding = trusted & (known_share == 1) & (self.sizes > 2)
        # A few columns of scores may stand beside raters who say yes or no.
        if self._graded(trusted) > (2 * deciding.sum() if is_usual else group.sum()):
            return self._known_or_fraction
        if not (is_usual or self.vocabulary.is_stated):
            return np.asarray(shared | given)
        if self.vocabulary.is_stated and group.sum() == 1:  # its one other label is the other side
            tokens, _ = self.tally(int(group.argmax()))
            shared[tokens] |= len(tokens) == 2
        return self.known | shared

    @cached_property
    def _known_or_fraction(self) -> Bools:
        return np.asarray(self.known | (np.arange(len(self.labels)) == FRACTION))

    def _graded(self, columns: Bools) -> int:
        """How many of these columns could hold probabilities."""
        share = self.mean(self._known_or_fraction)
        could = columns & (share >= MOSTLY) & (share > self.mean(self.known))
        return int(could.sum()) if self.vocabulary.is_binary else 0

    def _largest_group(self, trusted: Bools, explained: Bools) -> tuple[Bools, Bools]:
        """The columns that have most words in common, and the tokens that two of them hold."""
        others = np.maximum(self.users(trusted) - 1, 0)
        others[FRACTION] = 0
        company = self.mean(others) * trusted
        # It grows from a column with a stated label, or else with most company, or usual labels.
        merit = len(self) * explained + company + self.mean(self.known) / 2
        seed = int((merit * trusted).argmax())
        group, alike = np.arange(len(self)) == seed, trusted & (company >= company[seed] / 2)
        while True:
            held = self.users(group) > 0
            held[FRACTION] = False
            grown = group | (alike & (self.mean(held) > 0))
            if (grown == group).all():
                return group, held & (self.users(group) > 1)
            group = grown
