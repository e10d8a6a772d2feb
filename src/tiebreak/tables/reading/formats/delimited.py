"""CSV and its kin, in UTF-8. Arrow does all the parsing."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tiebreak.arrays import Ints
from tiebreak.tables.ratings import plain
from tiebreak.tables.reading.columns import Columns
from tiebreak.tables.reading.factorize import Arrow
from tiebreak.tables.reading.formats import quotes
from tiebreak.tables.reading.formats.header import HEADER_WITHIN, Header, Rows, find_header
from tiebreak.tables.reading.sheet import Sheet, by_row, stack

SEPARATORS = ",;\t|"
_TOP = re.compile(rb'(?:(?:[^"\r\n]+|"[^"]*"|")*(?:\r\n?|\n|\Z)){0,%d}' % HEADER_WITHIN)
_TOP_BYTES = 1 << 21


def read(data: bytes, name: str, columns: Columns) -> Sheet:
    separator, top, found = _separator_and_top(data, columns)
    if any("\n" in text or "\r" in text for text in map("".join, top)):
        quotes.refuse_unclosed(quotes.unpadded(data, separator), separator, name)
    row = found.required(name)
    header = top[row]
    widths = Counter(len(cells) for cells in top[row + 1 :] if any(cells))
    usual_width = max(widths, key=widths.__getitem__, default=len(header))
    body = _even_columns(data, separator, usual_width, skip=row + 1)
    if not body or (b'"' in data and any(map(quotes.may_hide_rows, body))):
        bare = quotes.unpadded(data, separator)
        quotes.refuse_unclosed(bare, separator, name)
        if not body or len(bare) < len(data):
            body = _columns(bare, separator, usual_width, skip=row + 1)[0]
        quotes.refuse_swallowed_rows(data, body, separator, name)
    if set(widths) == {len(header) + 1} and _has_row_names(header, body, separator, columns):
        header = ["", *header]
    body += [pa.chunked_array([pa.nulls(len(body[0]), pa.string())])] * (len(header) - len(body))
    surplus = range(len(header), len(body))
    header += [""] * len(surplus)
    sheet = Sheet.below(name, header, body, by_row(name, header, row + 2))
    if surplus and (beyond := sheet.cells(*surplus)).filled.any():
        beyond.refuse(
            np.ones(len(beyond.words), bool),
            "lies beyond the header. Put quotes around a value that holds the separator.",
        )
    return replace(sheet, has_decimal_commas=separator == ";")


def _separator_and_top(data: bytes, columns: Columns) -> tuple[str, Rows, Header]:
    """The separator under which the header looks most like one, the first rows, and that header."""
    start = next(_TOP.finditer(data, 0, _TOP_BYTES))[0]
    start = start.decode(errors="ignore").encode()  # the cut may fall inside a character
    marks = [mark for mark in SEPARATORS if mark.encode() in start]
    if b'" "' in start:  # R's write.table separates by spaces, and quotes the names
        marks.append(" ")
    tops = {mark: _rows(start, mark) for mark in marks or ","}
    headers = {mark: find_header(top, columns) for mark, top in tops.items()}
    best = max(headers, key=lambda mark: headers[mark].merit)
    return best, tops[best], headers[best]


def _rows(data: bytes, separator: str) -> Rows:
    if not data.strip():
        return []
    likely_width = data.partition(b"\n")[0].count(separator.encode()) + 1
    columns, widths = _columns(quotes.unpadded(data, separator), separator, likely_width)
    cells = stack(columns).to_numpy().reshape(len(columns), -1).T
    return [row[:width].tolist() for row, width in zip(cells, widths, strict=True)]


def _has_row_names(header: list[str], body: list[Arrow], separator: str, columns: Columns) -> bool:
    """Whether the header is one name short because R gives the row names none.

    A decimal comma also makes every row a cell longer, but leaves the first column under its name.
    """
    first, last = body[0], body[len(header)]
    if len(first) < 2 or not pc.any(pc.not_equal(pc.utf8_trim_whitespace(last), "")).as_py():
        return False
    names = first.filter(pc.not_equal(first, ""))
    is_split_number = separator == "," and set(body[-2].unique().to_pylist()) <= {"0", "1", ""}
    is_split_number &= (pc.max(pc.utf8_length(last)).as_py() or 0) > 1
    has_own_name = plain(header[0]) in columns.known and is_split_number
    return len(names.unique()) == len(names) and not has_own_name


def _even_columns(data: bytes, separator: str, width: int, skip: int) -> list[Arrow]:
    """The columns as text, read on all cores, or none unless all rows have `width` cells."""
    with suppress(pa.ArrowInvalid):
        return list(_arrow(data, separator, width, skip).columns)
    return []


def _columns(data: bytes, separator: str, width: int, skip: int = 0) -> tuple[list[Arrow], Ints]:
    """The columns of any text, and how many cells each row has. Most have `width`."""
    if not data.endswith((b"\n", b"\r")):
        data += b"\n"
    uneven: list[csv.InvalidRow] = []
    even = _arrow(data, separator, width, skip, uneven.append)
    if not uneven:
        return even.columns, np.full(len(even), width)
    # The rows that Arrow set aside are padded to one width, and read again.
    widest = max(row.actual_columns for row in uneven)
    padded = "".join(row.text + separator * (widest - row.actual_columns) + "\n" for row in uneven)
    odd = _arrow(padded.encode(), separator, widest, 0, lambda _row: None)
    del uneven[len(odd) :]  # a file's top may end inside quotes
    widths = np.full(len(even) + len(odd), width)
    widths[[row.number - skip - 1 for row in uneven]] = [row.actual_columns for row in uneven]
    if not len(even):
        return odd.columns, widths
    both = pa.concat_tables([even, odd], promote_options="default")
    return both.take(np.argsort(widths != width, kind="stable").argsort()).columns, widths


def _arrow(
    data: bytes,
    separator: str,
    width: int,
    skip: int,
    set_aside: Callable[[csv.InvalidRow], None] | None = None,
) -> Arrow:
    """Arrow numbers the rows that it sets aside only if it reads on one thread."""
    names = [str(i) for i in range(width)]
    reading = csv.ReadOptions(
        column_names=names,
        skip_rows_after_names=skip,
        use_threads=set_aside is None,
        block_size=min(len(data) + 1, 1 << 26) if set_aside else max(1 << 19, 4096 * width),
    )
    parsing = csv.ParseOptions(
        delimiter=separator,
        ignore_empty_lines=False,
        newlines_in_values=b'"' in data,
        invalid_row_handler=set_aside and (lambda row: set_aside(row) or "skip"),
    )
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    return csv.read_csv(pa.BufferReader(data), reading, parsing, as_text)
