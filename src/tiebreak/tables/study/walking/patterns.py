"""The distinct sets of answers in a table, which are few however many cases it has.

With more than two classes, only which answers are equal matters. A pattern is then a set of answers
seen from one of its labels, and the walk gives the chance that this label is decided.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.tables.study.answers import NONE
from tiebreak.tables.study.keys import Numbers, count_cells, distinct, renumber
from tiebreak.tables.study.walking.seating import Benches


class Counts(NamedTuple):
    """Some patterns, as a walk draws from them."""

    named: Floats
    """Answers as [label, bench, pattern]: of both classes, or of its own label and the `given`."""
    others: Floats
    """The same for the labels that need not be told apart."""
    given: Numbers
    """As [agent, pattern]: which named label each agent gives whose answer is not drawn."""
    price: Floats | None
    """Like `named`, the mean price of those raters. With more classes, of its own label alone."""


@dataclass(frozen=True)
class TwoClassPatterns:
    of_case: Ints
    truth: Numbers
    """By pattern."""
    _counts: Counts
    most_labels = 2

    @classmethod
    def of(cls, benches: Benches, given: Sequence[Numbers]) -> "TwoClassPatterns":
        answers = benches.answers
        counts, paid = answers.tally[:, None], None
        if not benches.is_one_pool or answers.prices is not None:

            def by_label(sums: NDArray[Any]) -> NDArray[Any]:
                """As [label, bench, case], without the abstentions."""
                return sums.reshape(-1, 3, benches.count).transpose(1, 2, 0)[1:]

            counts, paid = _sums(benches, 3 * answers.case + benches.label + 1, 3 * answers.n_cases)
            counts, paid = by_label(counts), None if paid is None else by_label(paid)
        traits = [*counts.reshape(-1, answers.n_cases), *(labels + 1 for labels in given)]
        traits += [] if paid is None else [*paid.reshape(-1, answers.n_cases)]
        of_case, example = distinct([*traits, answers.truth == 1])
        named = counts[..., example].astype(float)
        price = None if paid is None else paid[..., example] / np.maximum(named, 1)
        says = np.reshape([labels[example] for labels in given], (len(given), len(example)))
        return cls(of_case, answers.truth[example], Counts(named, named[:0], says, price))

    def __len__(self) -> int:
        return len(self.truth)

    def counts(self, which: slice) -> Counts:
        named, others, given, price = self._counts
        price = None if price is None else price[..., which]
        return Counts(named[..., which], others[..., which], given[..., which], price)


@dataclass(frozen=True)
class LabelPatterns:
    """A cell is a label that a case has: from a rater, from a machine, or as its truth."""

    of_case: Ints
    """The pattern of the truth's cell."""
    case: Ints
    """This and the next four are by cell, in the order of the cases."""
    label: Ints
    of_cell: Ints
    _counts: Ints
    _paid: Floats | None
    _given: list[Ints]
    """By case: the cell of each given answer."""
    _example: Ints
    """A cell of each pattern."""

    @classmethod
    def of(cls, benches: Benches, given: Sequence[Numbers]) -> "LabelPatterns":
        answers, cases = benches.answers, np.arange(benches.answers.n_cases)
        width = answers.classes + 1  # NONE has a cell too, which then counts nobody
        keys = [np.multiply(answers.case, width, dtype=np.int64) + benches.label + 1]
        keys += [cases * width + labels + 1 for labels in (answers.truth, *given)]
        key = np.concatenate(keys)
        cell, entry = distinct([key])
        case, label = np.divmod(key[entry], width)
        of_answer, of_truth, *of_given = np.split(cell, np.cumsum([len(k) for k in keys[:-1]]))
        counts, paid = _sums(benches, of_answer, len(case))
        counts[label == 0] = 0
        of_given = [np.where(label[cells] == 0, NONE, cells) for cells in of_given]

        is_given = [cells[case] == np.arange(len(case)) for cells in of_given]
        kind, kinds = distinct([*counts.T, *is_given, *(() if paid is None else paid.T)])
        # A sum of random words tells multisets apart: two in 2**64 would collide.
        words = np.random.default_rng(0).bit_generator.random_raw(len(kinds))
        alike = renumber(np.add.reduceat(words[kind], np.searchsorted(case, cases)))
        of_cell, example = distinct([alike[case], kind])
        return cls(of_cell[of_truth], case, label - 1, of_cell, counts, paid, of_given, example)

    def __len__(self) -> int:
        return len(self._example)

    @cached_property
    def most_labels(self) -> int:
        return int(np.diff(self._first_cell).max())

    def counts(self, which: slice) -> Counts:
        own = self._example[which]
        case = self.case[own]
        mentioned = np.array([own, *(cells[case] for cells in self._given)])
        names = np.where(mentioned == NONE, NONE, (mentioned[:, None] == mentioned).argmax(axis=1))
        is_new = names == np.arange(len(names))[:, None]
        cells = self._first_cell[case] + np.arange(self.most_labels)[:, None]
        is_other = (cells < self._first_cell[case + 1]) & (cells[:, None] != mentioned).all(axis=1)

        def counted(chosen: Ints, wanted: Bools) -> Floats:
            counts = self._counts.take(chosen, axis=0, mode="clip") * wanted[..., None]
            return np.ascontiguousarray(counts.transpose(0, 2, 1), float)

        named = counted(mentioned, is_new)
        price = None if self._paid is None else self._paid[own].T / np.maximum(named[:1], 1)
        return Counts(named, counted(cells, is_other), names[1:], price)

    def over_labels(self, values: Floats) -> Floats:
        """For each pattern, the sum of `values[..., pattern]` over all the labels of its case."""
        by_case = np.add.reduceat(values[..., self.of_cell], self._first_cell[:-1], axis=-1)
        return by_case[..., self.case[self._example]]

    @cached_property
    def _first_cell(self) -> Ints:
        return np.pad(np.bincount(self.case).cumsum(), (1, 0))


Patterns = TwoClassPatterns | LabelPatterns


def _sums(benches: Benches, cell: Numbers, cells: int) -> tuple[Ints, Floats | None]:
    """The answers, and what they cost if prices differ, as [cell, bench]."""
    prices, shape = benches.answers.prices, (cells, benches.count)
    counts = count_cells(cell, benches.bench, shape)
    if prices is None:
        return counts, None
    return counts, count_cells(cell, benches.bench, shape, prices[benches.answers.rater])
