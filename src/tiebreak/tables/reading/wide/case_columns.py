"""Which columns of a table with a row for each rater are cases, and which describe the raters."""

from collections import Counter
from enum import Enum, auto

import numpy as np

from tiebreak.arrays import Bools
from tiebreak.errors import InputError, option
from tiebreak.tables.reading.wide import names
from tiebreak.tables.reading.wide.grid import FRACTION, MOSTLY, Grid
from tiebreak.tables.reading.wide.names import Name
from tiebreak.tables.reading.wording import listing

MUCH = 0.25
"""What this share of the columns have is a trait of the cases, and marks no column as odd."""
NUMBERED_SHARE, NUMBERED_AT_LEAST = 0.8, 5
"""Where so many of the cases have a number, one without is odd."""


class _Column(Enum):
    CASE, FACT, EITHER = auto(), auto(), auto()


def find_cases(grid: Grid, table: str) -> list[int]:
    """Their positions in the sheet."""
    judge = _Judge(grid)
    verdicts = [judge.verdict(column) for column in range(len(grid))]
    if doubts := [n for n, v in zip(grid.names, verdicts, strict=True) if v is _Column.EITHER]:
        raise InputError(
            f"{table}: {listing(doubts)} may be a case, or a fact about the raters. Leave it out "
            f"with {option('keep', doubts[:8])}, or if it is a case, name it like the others "
            f"and list its labels in {option('classes')}."
        )
    return [i for i, v in zip(grid.positions, verdicts, strict=True) if v is _Column.CASE]


class _Judge:
    """Facts stand before the cases or after them: amid a list of words, "age" is a case."""

    def __init__(self, grid: Grid) -> None:
        self.grid, kinds = grid, np.array([names.as_case(name) for name in grid.names])
        is_personal = kinds == Name.PERSONAL
        kinds[is_personal] = Name.SUSPECT if is_personal.mean() < MUCH else Name.PLAIN
        self.kinds = kinds.tolist()
        self.share = grid.mean(_answer_tokens(grid, np.isin(kinds, [Name.PLAIN, Name.REMARK])))
        holds_answers = (kinds != Name.OTHER) & (self.share >= MOSTLY)
        self.answered = _span(holds_answers)
        self.surely_cases = _span(holds_answers & (kinds == Name.PLAIN))
        self.families = Counter(filter(None, np.array(grid.families, object)[holds_answers]))
        enough = max(NUMBERED_AT_LEAST, NUMBERED_SHARE * holds_answers.sum())
        self.are_numbered = self.families.total() >= enough

    def verdict(self, column: int) -> _Column:
        kind, family = self.kinds[column], self.grid.families[column]
        size, share = self.grid.sizes[column], self.share[column]
        is_at_an_end = column not in self.surely_cases
        if kind == Name.OTHER:
            return _Column.FACT
        if self.families[family] > 1:  # Q1 may still ask the respondent's age
            return _Column.EITHER if is_at_an_end and size > 1 and not share else _Column.CASE
        if column not in self.answered:
            return _Column.FACT
        if share >= MOSTLY:
            is_partial = share < 1 or size <= MOSTLY * self.grid.codes.shape[1]
            if kind == Name.REMARK and is_partial and column == self.answered[-1]:
                return _Column.FACT  # "Any comments?" "no"
            is_odd = is_at_an_end or (self.are_numbered and not family)
            return _Column.EITHER if is_odd else _Column.CASE
        if not size:
            if kind == Name.REMARK or self.are_numbered:
                return _Column.FACT
            return _Column.EITHER if kind == Name.SUSPECT and is_at_an_end else _Column.CASE
        # A word on which all raters agree may be a class that no other case has.
        is_unanimous = size > 1 and len(self.grid.tally(column)[0]) == 1
        return _Column.EITHER if kind == Name.PLAIN and (share or is_unanimous) else _Column.FACT


def _answer_tokens(grid: Grid, trusted: Bools) -> Bools:
    """The cases of a class that nobody mistakes share no word with the others.

    So where much of the table is in labels of its own, any word counts that two columns hold.
    """
    recurring = ~grid.known & (grid.users(trusted) > 1)
    recurring[FRACTION] = False
    is_much = grid.mean(recurring)[trusted].sum() > MUCH * trusted.sum()
    return np.asarray(grid.answer_tokens(trusted) | (recurring & is_much))


def _span(chosen: Bools) -> range:
    """From the first of these columns to the last."""
    columns = np.flatnonzero(chosen)
    return range(columns[0], columns[-1] + 1) if len(columns) else range(0)
