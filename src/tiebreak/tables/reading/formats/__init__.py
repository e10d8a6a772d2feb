"""Opening files and DataFrames as sheets. A file's format is told by its content."""

import gzip
import os
import zlib
from dataclasses import dataclass
from typing import Protocol

import pandas as pd
import pyarrow as pa

from tiebreak.errors import InputError, option
from tiebreak.output.files import expand
from tiebreak.tables.reading.columns import Columns
from tiebreak.tables.reading.formats import delimited, frames, records
from tiebreak.tables.reading.sheet import Sheet


class ArrowFrame(Protocol):
    """A DataFrame with the Arrow interface, such as those of polars."""

    def __arrow_c_stream__(self, requested_schema: None = None) -> object: ...


Source = str | os.PathLike[str] | pd.DataFrame | pd.Series | ArrowFrame

_GZIP, _PARQUET, _WORKBOOK = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Opener:
    """Opens the table in one role: `ratings`, `cases` or `roles`."""

    role: str
    columns: Columns
    tab: str | None
    encoding: str | None

    def open(self, source: Source) -> Sheet:
        is_path = isinstance(source, str | os.PathLike)
        name = str(source) if is_path else f"the {self.role} table"
        try:
            sheet = self._open(source, name)
        except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
            reason = getattr(error, "strerror", None) or str(error).rstrip(".")
            raise InputError(f"cannot read {name}: {reason}.") from error
        if is_path and self.role == "ratings" and len(sheet.header) < 2:
            raise InputError(f"{name} is not a table: no row has several columns.")
        return sheet

    def _open(self, source: Source, name: str) -> Sheet:
        if isinstance(source, pd.DataFrame | pd.Series):
            return frames.from_pandas(pd.DataFrame(source), name)
        if not isinstance(source, str | os.PathLike):
            if not hasattr(source, "__arrow_c_stream__"):
                raise InputError(f"{self.role} must be a path or a DataFrame, not {type(source)}.")
            return frames.from_arrow(pa.RecordBatchReader.from_stream(source).read_all(), name)
        if (path := expand(source)).is_dir():
            return frames.from_parquet_folder(path, name)
        data = path.read_bytes()
        if data.startswith(_GZIP):
            data = gzip.decompress(data)
        if not data:
            raise InputError(f"{name} is empty.")
        if data.startswith(_PARQUET):
            return frames.from_parquet(data, name)
        if data.startswith(_WORKBOOK):
            from tiebreak.tables.reading.formats import workbooks

            return workbooks.read(data, name, self.columns, self.role, self.tab)
        try:
            data = _decode(data, self.encoding).removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"cannot read {name}: {error}. Check {option('encoding')}.") from None
        if records.is_json(data):
            return records.read(data, name, self.columns)
        return delimited.read(data, name, self.columns)


def _decode(data: bytes, encoding: str | None) -> str:
    if encoding:
        return data.decode(encoding)
    from bs4.dammit import UnicodeDammit

    # Latin-1 has the five bytes that Python's cp1252 lacks, so nothing is guessed or replaced.
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
