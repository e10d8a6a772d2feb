"""Refusing stray quotes, behind which a CSV parser would swallow rows without a word."""

import re
from typing import NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.errors import InputError
from tiebreak.tables.reading.cells import may_hold
from tiebreak.tables.reading.factorize import Arrow

_QUOTED = '"[^"]*(?:""[^"]*)*"'


def refuse_unclosed(data: bytes, separator: str, name: str) -> None:
    """Every quote that opens a cell must also close it."""
    if b'"' not in data:
        return
    ends = rf"{separator}\r\n"
    bare = f'[^"{ends}][^{ends}]*'  # such as: a 5" lesion
    starts_with_quotation = f'"[^"{ends}]*"{bare}'  # such as: "Jaws" is a film
    cell = f"(?:{_QUOTED} *|{bare}|{starts_with_quotation}|)"
    whole = pa.array([data], pa.large_binary())
    # Arrow's engine is the quicker by far, and Python's can tell where the sound cells end.
    if not pc.match_substring_regex(whole, rf"^(?:{cell}[{ends}])*{cell}\z")[0].as_py():
        sound = re.match(f"(?:{cell}[{ends}])*+".encode(), data)
        _refuse(data, sound.end() if sound else 0, name)


def unpadded(data: bytes, separator: str) -> bytes:
    """The text without spaces before opening quotes, which Arrow would take as unquoted cells."""
    is_padded = b' "' in data and re.search(rf'{re.escape(separator)} +"'.encode(), data)
    if separator == " " or not is_padded:
        return data
    return re.sub(rf"(?<![^{re.escape(separator)}\r\n]) *({_QUOTED})".encode(), rb"\1", data)


def may_hide_rows(column: Arrow) -> bool:
    return any(may_hold(chunk, b"\n", b"\r") for chunk in column.chunks)


def refuse_swallowed_rows(data: bytes, columns: list[Arrow], separator: str, name: str) -> None:
    """Two stray quotes close each other. What lies between then has a row's worth in each line."""
    for column in filter(may_hide_rows, columns) if len(columns) > 2 else ():
        cells = column.filter(pc.match_substring(column, "\n"))
        expected = pc.multiply(pc.count_substring(cells, "\n"), len(columns) - 1)
        cells = cells.filter(pc.equal(pc.count_substring(cells, separator), expected))
        for cell in cells.to_pylist():
            as_written = cell.replace('"', '""').encode()
            is_prose = f"{separator} " in cell
            if not is_prose and _lines_are_rows(data, as_written, separator, columns):
                _refuse(data, data.find(as_written), name)


def _lines_are_rows(data: bytes, cell: bytes, separator: str, columns: list[Arrow]) -> bool:
    start = data.find(cell)
    end = data.find(b"\n", start + len(cell))
    lines = data[data.rfind(b"\n", 0, start) + 1 : end if end > 0 else None].splitlines()
    return all(line.count(separator.encode()) == len(columns) - 1 for line in lines)


def _refuse(data: bytes, position: int, name: str) -> NoReturn:
    line = len((data[:position] + b".").splitlines())
    raise InputError(
        f"{name}, line {line}: a quote opens a cell and does not close it, so the rows below would "
        'be lost. Remove it, or put the cell in quotes and write the quote inside as "".'
    )
