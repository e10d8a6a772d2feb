"""A table as it stands in its file: a header, and columns that nothing has interpreted yet."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Bools
from tiebreak.errors import InputError, option, suggest
from tiebreak.tables.ratings import plain
from tiebreak.tables.reading.cells import TOO_LARGE, Cells, encode, tidy_all
from tiebreak.tables.reading.columns import Columns
from tiebreak.tables.reading.factorize import Arrow
from tiebreak.tables.reading.wording import listing

Place = Callable[[int, int], str]
"""Where the cell at (row, column) stands, as the user would find it."""

MAX_COLUMN_BYTES = 2**31 - 1
"""What one Arrow array of text can hold."""
_FOOTER_WITHIN = 12
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|summe|gesamt(ergebnis)?|mittelwert|moyenne"
    r"|total g[eé]n[eé]ral|promedio|totale|totaal):?|```",
    re.IGNORECASE,
)
ONE_HEADER_ROW = "If the header has two rows, join them into one: 'ann', 'ann confidence', ..."


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    columns: list[Arrow]
    place: Place
    has_decimal_commas: bool = False
    """As a file does that separates its cells by semicolons."""

    @classmethod
    def below(cls, name: str, header: list[str], columns: list[Arrow], place: Place) -> "Sheet":
        """The sheet of these columns, less any further header rows and any footer."""
        columns = [_within_limit(column) for column in columns]
        whole = cls(name, tidy_all(header), columns, place)
        start, end = _body_start(whole.header, columns), _footer_start(columns)
        if (start, end) != (0, len(whole)):
            body = [column[start : max(start, end)] for column in columns]
            whole = cls(name, whole.header, body, lambda row, column: place(start + row, column))
        again = _header_again(header, whole.columns)
        return whole if again is None else whole.where(~again)

    def __len__(self) -> int:
        return len(self.columns[0])

    @cached_property
    def plain_header(self) -> list[str]:
        return [plain(name) for name in self.header]

    @property
    def names(self) -> str:
        """The header, for messages."""
        return listing([name for name in self.header if name], 12)

    def find(self, names: Sequence[str]) -> int | None:
        """The position of the column with the first of these names that the sheet has."""
        name = next((name for name in names if name in self.plain_header), None)
        if name is None:
            return None
        if self.plain_header.count(name) > 1:
            twice = f"{self.name} has two columns named {name!r}."
            raise InputError(f"{twice} Rename or remove one. {ONE_HEADER_ROW}")
        return self.plain_header.index(name)

    def role(self, role: str, columns: Columns) -> int | None:
        """The position of the column in this role. One that the user named must be there."""
        named = self.named(role, columns)
        return named[0] if named else self.find(columns.names(role))

    def named(self, role: str, columns: Columns) -> list[int]:
        """The positions of the columns that the user named for this role."""
        positions = []
        for name in columns.named.get(role, ()):
            if (position := self.find([plain(name)])) is None:
                choices = suggest(name, filter(None, self.header))
                raise InputError(f"{self.name} has no column {name!r} ({option(role)}). {choices}")
            positions.append(position)
        return list(dict.fromkeys(positions))

    def head(self, rows: int) -> "Sheet":
        return replace(self, columns=[column[:rows] for column in self.columns])

    def where(self, chosen: Bools) -> "Sheet":
        if chosen.all():
            return self
        rows, place = np.flatnonzero(chosen), self.place
        columns = pa.table(self.columns, self.header).take(rows).columns
        return replace(self, columns=columns, place=lambda i, column: place(rows[i], column))

    def cells(self, *positions: int | None, distinct: bool = True) -> Cells:
        """One column, or several end to end. None stands for an empty column."""
        rows, place = len(self), self.place  # the cells outlive the columns, which are large
        codes, words = encode(self._stack(positions), distinct)
        return Cells(
            codes,
            words,
            lambda i: place(i % rows, positions[i // rows] or 0),
            self.has_decimal_commas,
        )

    def transposed(self, key: int, others: Sequence[int]) -> "Sheet":
        """Some columns as rows. Column `key` becomes the header, and their names the cases."""
        names, place = self.cells(key).sound(), self.place
        body = self._stack(others).combine_chunks()
        rows = [body.take(np.arange(row, len(body), len(self))) for row in range(len(self))]
        columns = [pa.array([self.header[i] for i in others], pa.string()), *rows]
        return Sheet(
            self.name,
            ["case", *map(names.text, range(len(self)))],
            [pa.chunked_array([column]) for column in columns],
            lambda row, column: place(column - 1, others[row]),
            self.has_decimal_commas,
        )

    def with_row_numbers(self) -> "Sheet":
        """The sheet with a first column that counts its rows from 1."""
        numbers = pa.chunked_array([np.arange(1, len(self) + 1)])
        place = self.place
        return Sheet(
            self.name,
            ["", *self.header],
            [numbers, *self.columns],
            lambda row, column: place(row, max(column - 1, 0)),
            self.has_decimal_commas,
        )

    def _stack(self, positions: Sequence[int | None]) -> Arrow:
        empty = pa.chunked_array([pa.nulls(len(self) * (None in positions), pa.string())])
        return stack([empty if i is None else self.columns[i] for i in positions])


def stack(columns: Sequence[Arrow]) -> Arrow:
    """Columns end to end, as text if their types differ."""
    if len(columns) == 1:
        return columns[0]
    if any(column.type != columns[0].type for column in columns):
        columns = [column.cast(pa.string()) for column in columns]
    chunks = [chunk for column in columns for chunk in column.chunks]
    return pa.chunked_array([pa.concat_arrays(chunks or [pa.array([], pa.string())])])


def by_row(name: str, header: list[str], first_row: int) -> Place:
    """The places of cells whose columns start in row `first_row` of their file."""

    def place(row: int, column: int) -> str:
        return f"{name}, row {first_row + row}, column {header[column].strip() or column + 1!r}"

    return place


def _within_limit(column: Arrow) -> Arrow:
    if column.num_chunks > 1 and column.nbytes > MAX_COLUMN_BYTES:
        return pa.chunked_array([pa.repeat(TOO_LARGE, len(column))])
    return column


def _body_start(header: list[str], columns: list[Arrow]) -> int:
    """Qualtrics restates its header in words and in codes. SurveyMonkey adds a row of kinds."""
    titles = [plain(name).replace("_", "") for name in header[:20]]
    for row in range(min(2, len(columns[0]))):
        cells = [plain(column[row]).replace("_", "") for column in columns[:20]]
        restated = sum(a == b and a.isalpha() for a, b in zip(titles, cells, strict=True))
        is_words = "responseid" in titles and restated > 1
        is_kinds = titles[:2] == ["respondentid", "collectorid"] and not cells[0]
        if not (is_words or is_kinds or cells[0].startswith('{"importid"')):
            return row
    return min(2, len(columns[0]))


def _header_again(header: list[str], columns: list[Arrow]) -> Bools | None:
    """The rows that repeat the header, where files were joined end to end."""
    named = [(name, column) for name, column in zip(header, columns, strict=True) if name]
    again = None
    for name, column in named[:20]:
        same = pc.equal(column, name) if pa.types.is_string(column.type) else None
        again = same if again is None or same is None else pc.and_(again, same)
        if again is None or not pc.any(again).as_py():
            return None
    return np.asarray(again.fill_null(False)) if again is not None and len(named) > 1 else None


def _footer_start(columns: list[Arrow]) -> int:
    """Where the table ends: before rows of totals, and remarks that an empty row sets apart."""
    end = len(columns[0])
    for row in reversed(range(max(end - _FOOTER_WITHIN, 0), end)):
        cells = ((column, str(column[row]).strip()) for column in columns if column[row].is_valid)
        filled = ((column, text) for column, text in cells if text)
        column, first = next(filled, (None, ""))
        if _SUMMARY.fullmatch(first):
            if _is_rated(column, row, {text for _, text in filled}):
                break
        elif first:
            if " " not in first or next(filled, None):
                break
            continue
        end = row
    return end


def _is_rated(column: Arrow, row: int, beside: set[str]) -> bool:
    """Whether a word such as "mean" is a case: it recurs, or stands beside names or answers."""
    recurs = pc.index(column, column[row]).as_py() != row
    has_name = any(text[0].isalpha() for text in beside)
    return bool(recurs or has_name or (beside and beside <= {"0", "1"}))
