"""The answers, listed by case and by rater as the kernels read them, and their tally."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.kernels import votes as kernel
from tiebreak.ranking.arithmetic import exactly_summable
from tiebreak.resources import cores, threads

ANSWERS_A_THREAD = 100_000
_MOST_THREADS = 8

Range = tuple[int, int]
"""From the first up to, but without, the last."""


class Lists(NamedTuple):
    """List k is `item[start[k]:start[k + 1]]`: see `kernels/votes.py`."""

    start: Ints
    item: Ints

    @classmethod
    def of(
        cls, key: ArrayLike, other: ArrayLike, answer: ArrayLike, keys: int, bits: int
    ) -> "Lists":
        columns = [np.ascontiguousarray(column, np.int32) for column in (key, other, answer)]
        start, item = np.zeros(keys + 2, np.int64), np.empty(len(columns[0]), np.int64)
        kernel.group(columns[0], columns[1], columns[2], bits, start, item)
        return cls(start[:-1], item)

    @property
    def arrays(self) -> tuple[Ints, Ints]:
        """As a plain tuple, which Numba takes faster."""
        return self.start, self.item

    def take(self, keys: Ints) -> tuple[Ints, Ints]:
        """The items of the lists `keys`, each with the position of its list in `keys`."""
        lengths = self.start[keys + 1] - self.start[keys]
        position = np.repeat(np.arange(len(keys)), lengths)
        offset = self.start[keys] - (lengths.cumsum() - lengths)
        return position, self.item[np.arange(len(position)) + offset[position]]


class Tally(NamedTuple):
    """A rater's entries are sums over the cases that they share."""

    shared: Bools
    """By case: whether it has more than one voice."""
    voices: Floats
    """By case."""
    squares: Floats
    """By case: the sum over labels of their votes squared."""
    most: Floats
    """By case: the votes of its leading label."""
    leader: Ints
    """By case: the label with most votes, or `TIED`."""
    cases: Floats
    allies: Floats
    """The share of a case's other voices that agree."""
    allies_squared: Floats
    with_plurality: Floats
    """The chance that the others' plurality agrees, with lots drawn in a tie."""
    said: Floats
    """The answers, as [rater, label]."""


@dataclass(frozen=True, eq=False)
class Votes:
    """Decisions without the abstentions. Arrays by answer follow the order of `by_case`."""

    by_case: Lists
    by_rater: Lists
    classes: int
    voice: Floats
    """By rater: 1, or a share of 1 for each of several machines."""
    tables: int = 1
    """Tables of one shape, numbered one after the other, are scored at once and each on its own."""

    @classmethod
    def of(
        cls,
        case: ArrayLike,
        rater: ArrayLike,
        answer: ArrayLike,
        shape: tuple[int, int],
        classes: int = 2,
        voice: Floats | None = None,
        tables: int = 1,
    ) -> "Votes":
        bits, answer = (classes - 1).bit_length(), np.asarray(answer, np.int32)
        with workers(2 if len(answer) > ANSWERS_A_THREAD and tables == 1 else 1) as apply:
            by_case, by_rater = apply(
                Lists.of, (case, rater), (rater, case), [answer] * 2, shape, [bits] * 2
            )
        voice = np.ones(shape[1]) if voice is None else voice
        return cls(by_case, by_rater, classes, voice, tables)

    @property
    def bits(self) -> int:
        return (self.classes - 1).bit_length()

    @property
    def n_cases(self) -> int:
        return len(self.by_case.start) - 1

    @property
    def n_raters(self) -> int:
        return len(self.by_rater.start) - 1

    @property
    def raters_a_table(self) -> int:
        return self.n_raters // self.tables

    @property
    def density(self) -> float:
        return len(self.by_case.item) / max(self.n_cases * self.raters_a_table, 1)

    def ranges(self, least: int = 0) -> list[Range]:
        """The cases of each thread, with at `least` so many answers. No result depends on them.

        Several tables are a thread's share already.
        """
        start, item = self.by_case
        count = len(item) // max(least, ANSWERS_A_THREAD)
        if count < 2 or self.tables > 1:
            return [(0, self.n_cases)]
        count = min(count, cores(), _MOST_THREADS)
        edges = np.searchsorted(start, np.arange(1, count) * len(item) // count).tolist()
        return list(pairwise([0, *edges, self.n_cases]))

    def sum_over_cases(self, add: Callable[..., None], *shapes: tuple[int, ...]) -> list[Floats]:
        """Call `add(cases, *sums)` on threads, each with zeros of these shapes; add those up."""

        def part(cases: Range) -> list[Floats]:
            sums = [np.zeros(shape) for shape in shapes]
            add(cases, *sums)
            return sums

        ranges = self.ranges(least=sum(map(math.prod, shapes)))
        with workers(len(ranges)) as apply:
            return [sum(others, first) for first, *others in zip(*apply(part, ranges), strict=True)]

    @cached_property
    def answered(self) -> Ints:
        """For each case, how many raters decided it."""
        return self.by_case.start[1:] - self.by_case.start[:-1]

    @cached_property
    def workload(self) -> Ints:
        """For each rater, how many cases they decided."""
        return self.by_rater.start[1:] - self.by_rater.start[:-1]

    @cached_property
    def case(self) -> Ints:
        return np.repeat(np.arange(self.n_cases), self.answered)

    @cached_property
    def rater(self) -> Ints:
        return self.by_case.item >> self.bits

    @cached_property
    def label(self) -> Ints:
        return self.by_case.item & ((1 << self.bits) - 1)

    @cached_property
    def tally(self) -> Tally:
        of_case, leader = np.empty((3, self.n_cases)), np.empty(self.n_cases, np.int64)

        def add(cases: Range, *sums: Floats) -> None:
            kernel.tally(self.by_case.arrays, cases, self.bits, self.voice, of_case, leader, *sums)

        of_rater, said = self.sum_over_cases(add, (self.n_raters, 3), (self.n_raters, self.classes))
        (voices, squares, most), (allies, squared, lots) = of_case, of_rater.T
        by_rater = np.einsum("rl->r", said), allies, squared, lots / kernel.LOTS, said
        return Tally(voices > kernel.ONE_VOICE, voices, squares, most, leader, *by_rater)

    def among(self, members: Ints) -> "Votes":
        """The answers of some raters, numbered in this order, each with a whole voice."""
        position, item = self.by_rater.take(members)
        label, shape = item & ((1 << self.bits) - 1), (self.n_cases, len(members))
        return Votes.of(item >> self.bits, position, label, shape, self.classes)

    def only(self, raters: Bools) -> "Votes":
        """The answers of some raters, each with a whole voice. The others stay, and say nothing."""
        kept, shape = raters[self.rater], (self.n_cases, self.n_raters)
        return Votes.of(self.case[kept], self.rater[kept], self.label[kept], shape, self.classes)

    def total(self, by_answer: ArrayLike) -> Floats:
        """For each rater, the sum of these values over their answers."""
        values = np.asarray(by_answer)
        exact = values if values.dtype == bool else exactly_summable(values)
        return np.asarray(np.bincount(self.rater, exact, self.n_raters), float)

    def sum_by_table(self, by_rater: Floats) -> Floats:
        """For each table, the sum over its raters."""
        values = exactly_summable(by_rater, kernel.GRID)
        shape = self.tables, self.raters_a_table, *values.shape[1:]
        sums: Floats = np.einsum("tr...->t...", values.reshape(shape))
        return sums

    def for_raters(self, by_table: Floats) -> Floats:
        """For each rater, their table's value."""
        return by_table.repeat(self.raters_a_table, 0)

    def plurality_is_right(self, truth: Ints) -> tuple[Floats, Floats]:
        """Its chance by case, and by answer that of the others' plurality; NaN where unknown."""
        chances = np.full(self.n_cases, np.nan), np.full(len(self.by_case.item), np.nan)
        kernel.plurality_is_right(*self.by_case, self.bits, self.voice, truth, *chances)
        return chances

    def sum_by_case(self, by_label: Floats) -> Floats:
        """For each case, the sum of its answers' labels' values."""
        return kernel.sum_by_case(*self.by_case, self.bits, exactly_summable(by_label))

    def case_total(self, by_answer: ArrayLike) -> Floats:
        return np.asarray(np.bincount(self.case, exactly_summable(by_answer), self.n_cases), float)


@contextmanager
def workers(tasks: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` for so many tasks, which starts no thread for one."""
    if tasks == 1:
        yield map
    else:
        with threads() as executor:
            yield executor.map
