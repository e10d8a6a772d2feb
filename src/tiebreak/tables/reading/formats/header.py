"""Finding a table's header below whatever titles and notes stand above it."""

import re
from collections import Counter
from itertools import chain, pairwise
from typing import NamedTuple

from tiebreak.errors import InputError
from tiebreak.tables.ratings import plain
from tiebreak.tables.reading.columns import Columns
from tiebreak.tables.reading.wording import listing

Rows = list[list[str]]
HEADER_WITHIN = 100
COLUMNS_SEEN = 200
"""The header is told from the first columns."""
_ANSWER = re.compile(r"yes|no|true|false|0?[.,]\d+|[\d.,]+ ?%", re.IGNORECASE)


class Header(NamedTuple):
    known: int
    """How many of its names mean something here."""
    width: int
    """The most cells that any row fills."""
    row: int
    first_data: list[str] | None = None
    """The first row, where the table has no header."""

    @property
    def merit(self) -> tuple[int, int, int]:
        """For choosing among separators, or among a workbook's sheets."""
        return self.known, self.width, -self.row

    def required(self, name: str) -> int:
        """The header's row, which must exist."""
        if not self.width:
            raise InputError(f"{name} is empty.")
        if self.first_data:
            raise InputError(
                f"{name} has no header: row {self.row + 1} holds {listing(self.first_data, 5)}, "
                "like the rows below it. Add a first row that names the columns."
            )
        return self.row


def find_header(top: Rows, columns: Columns) -> Header:
    """Of the rows above the data, the one with most known names, or the first as full as any.

    A title may hold such a name, but fills few cells. So may a row of data, such as that of the
    word "image" in a list of words, but its other cells are like those below it.
    """
    rows = [tuple(map(str.strip, row[:COLUMNS_SEEN])) for row in top]
    widths = [sum(map(bool, row)) for row in rows]
    if not (widest := max(widths, default=0)):
        return Header(0, 0, 0)
    filled = [i for i, width in enumerate(widths) if width >= min(widest, 2)]
    recurring = Counter(chain.from_iterable(map(enumerate, set(rows))))
    names: dict[int, set[str]] = {}
    is_data: dict[int, bool] = {}  # down to where the data has clearly begun
    for earlier, i in pairwise([-1, *filled]):
        names[i] = columns.known.intersection(map(plain, set(rows[i])))
        is_data[i] = _is_data(rows[i], recurring, columns, is_first=not any(is_data.values()))
        if is_data.get(earlier) and is_data[i]:
            break
    first_data = next((i for i, data in is_data.items() if data), len(rows))
    headings = [i for i, data in is_data.items() if not data and widths[i] >= widest / 2]
    above_data = [i for i in headings if i < first_data]
    first_full = [i for i in above_data if widths[i] >= widest - 1][:1]  # its corner may be empty
    keys = {*columns.names("case"), *columns.names("rater")}
    with_known_names = [i for i in headings if len(names[i]) > 1 or names[i] & keys]
    candidates = sorted({*first_full, *with_known_names}) or above_data[-1:]
    if not candidates:
        row = min(first_data, filled[-1])
        return Header(0, widest, row, list(filter(None, rows[row])))
    row = max(candidates, key=lambda i: (len(names[i]), widths[i]))
    return Header(len(names[row]), widest, row)


def _is_data(
    row: tuple[str, ...], recurring: Counter[tuple[int, str]], columns: Columns, is_first: bool
) -> bool:
    """Whether most of a row's cells are answers, or recur in their columns."""
    cells = {i: cell for i, cell in enumerate(row) if cell}
    corner, *rest = row
    recurs = [recurring[cell] > 1 for cell in cells.items()]
    if is_first and len(set(cells.values())) == len(cells):  # as in a header
        are_numbered = any(rest == [str(n + i) for i in range(len(rest))] for n in (0, 1))
        if not corner or plain(corner) in columns.known or (are_numbered and len(rest) > 2):
            # Raters or cases may be numbered like the answers, so only fractions are data.
            return all(_ANSWER.fullmatch(cell) and not cell.isalpha() for cell in rest or [""])
        if not any(recurs) and all(cell.isalpha() for cell in rest):  # such as: clip, yes, no
            return False
    is_answer = map(_ANSWER.fullmatch, cells.values())
    alike = [again or bool(answer) for again, answer in zip(recurs, is_answer, strict=True)]
    return 2 * sum(alike) > len(alike)
