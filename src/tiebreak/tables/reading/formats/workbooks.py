"""Excel and OpenDocument workbooks, which calamine reads."""

import io
import re
from functools import cache
from typing import Any
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
from python_calamine import CalamineError, CellError, SheetTypeEnum, SheetVisibleEnum, load_workbook

from tiebreak.errors import InputError, option, suggest
from tiebreak.tables.ratings import plain
from tiebreak.tables.reading.cells import ERROR_MARK, UNCALCULATED
from tiebreak.tables.reading.columns import Columns
from tiebreak.tables.reading.formats.frames import as_text
from tiebreak.tables.reading.formats.header import HEADER_WITHIN, Header, Rows, find_header
from tiebreak.tables.reading.sheet import Sheet

FAR_ROWS = 10_000
"""A lone cell below this many empty rows is no part of the table."""
FAR_CELLS = 10
"""Nor are fewer cells than this beyond column ZZ, if that is empty."""

_FORMULA_WITHOUT_VALUE = re.compile(
    rb'<c (?![^>]*t="str")[^>]*?(r="\w+")[^>]*>'
    rb"\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*(?:<v ?/>|<v></v>)?\s*</c>"
)
_ROW = re.compile(rb'<row [^>]*?\br="(\d+)"')
_FAR_RIGHT_CELL = re.compile(rb'<c [^>]*?\br="[A-Z]{3}\d+"[^>]*(?<!/)>.*?</c>', re.DOTALL)


def read(data: bytes, name: str, columns: Columns, role: str, wanted: str | None) -> Sheet:
    merges = b"opendocument" not in data[:100]  # calamine finds merged cells only in Excel's

    @cache
    def load(tab: str) -> Any:
        return book.get_sheet_by_name(tab, load_merged_cells=merges)

    try:
        book = load_workbook(io.BytesIO(_mended(data) if data.startswith(b"PK") else data))
        tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        visible = [tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible]
        choices = [tab.name for tab in tabs] if wanted else visible
        tab = next((tab for tab in choices if plain(tab) == plain(wanted or role)), None)
        if tab is None and wanted:
            raise InputError(f"{name} has no sheet {wanted!r}. " + suggest(wanted, choices))
        if tab is None:
            headers = {t: find_header(_rows(load(t), HEADER_WITHIN), columns) for t in visible}
            tab = _only_table(headers, name, role)
        rows = _rows(load(tab))
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # Rust's, which cannot be imported
        if not (is_panic or isinstance(error, CalamineError | BadZipFile | NotImplementedError)):
            raise
        raise InputError(
            f"cannot read {name} as a workbook: {error}. If it is a zip archive, unpack it."
        ) from error
    name = f"{name}, sheet {tab!r}" if len(tabs) > 1 else name
    for (top, left), (bottom, _) in load(tab).merged_cell_ranges if merges else ():
        for cells in rows[top + 1 : bottom + 1]:  # a case's name beside all its answers
            cells[left : left + 1] = rows[top][left : left + 1]
    start = find_header(rows[:HEADER_WITHIN], columns).required(name)
    header = rows[start]

    def place(row: int, column: int) -> str:
        number = start + row + 2
        address = f"{_letters(column)}{number}"
        return f"{name}, cell {address}, in row {number}, column {header[column] or column + 1!r}"

    body = [pa.chunked_array([c[1:]], pa.string()) for c in zip(*rows[start:], strict=True)]
    return Sheet.below(name, header, body, place)


def _only_table(headers: dict[str, Header], name: str, role: str) -> str:
    tables = [tab for tab, header in headers.items() if header.known]
    tables = tables or [tab for tab, header in headers.items() if header.width > 2]
    choose = option("cases_sheet" if role == "cases" else "sheet")
    if len(tables) > 1:
        mend = "Call one of them 'roles'." if role == "roles" else f"Choose with {choose}."
        raise InputError(f"{name} has tables in the sheets {tables}. {mend}")
    if not headers:
        raise InputError(f"{name} has only hidden sheets. Name one with {choose}.")
    return max(headers, key=lambda tab: headers[tab].merit)


def _rows(tab: Any, limit: int | None = None) -> Rows:
    rows = tab.to_python(skip_empty_area=False, nrows=limit, preserve_errors=True)
    return [
        [cell.value + ERROR_MARK if type(cell) is CellError else as_text(cell) for cell in row]
        for row in rows
    ]


def _letters(column: int) -> str:
    rest, last = divmod(column, 26)
    return (_letters(rest - 1) if rest else "") + chr(ord("A") + last)


def _mended(data: bytes) -> bytes:
    """An .xlsx file without the two things that calamine handles badly.

    It reads a formula that has no stored value as an empty cell, and it fills the whole rectangle
    up to the last cell, which for one stray cell at Z1048576 takes a gigabyte.
    """
    archive = ZipFile(io.BytesIO(data))
    marked = rb'<c \1 t="inlineStr"><is><t>%s</t></is></c>' % UNCALCULATED.encode()
    changed = {}
    for part in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        xml = archive.read(part)
        mended = _without_far_cells(xml)
        if b"</f>" in xml:
            mended = _FORMULA_WITHOUT_VALUE.sub(marked, mended)
        if mended != xml:
            changed[part] = mended
    if not changed:
        return data
    with ZipFile(copy := io.BytesIO(), "w") as rewritten:
        for part in archive.namelist():
            rewritten.writestr(part, changed.get(part) or archive.read(part))
    return copy.getvalue()


def _without_far_cells(xml: bytes) -> bytes:
    if b'r="ZZ' not in xml and re.search(rb'r="[A-Z]{3}\d', xml):
        narrow, strays = _FAR_RIGHT_CELL.subn(b"", xml)
        xml = narrow if strays < FAR_CELLS else xml
    end = cut = xml.rfind(b"</sheetData>")
    below, next_row = end, 0
    while (start := xml.rfind(b"<row ", 0, below)) >= 0 and (row := _ROW.match(xml, start)):
        if next_row - int(row[1]) > FAR_ROWS:
            cut = below
        if xml.count(b"</c>", start, below) > 1:
            break
        below, next_row = start, int(row[1])
    return xml if cut == end else xml[:cut] + xml[end:]
