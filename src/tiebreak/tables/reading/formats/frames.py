"""Tables whose columns have types: DataFrames and Parquet files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.errors import InputError
from tiebreak.tables.reading.cells import NESTED
from tiebreak.tables.reading.factorize import Arrow
from tiebreak.tables.reading.sheet import Sheet, by_row

_UNNAMED = re.compile(r"Unnamed: \d+.*|__index_level_\d+__")


def from_pandas(frame: pd.DataFrame, name: str) -> Sheet:
    if frame.columns.empty and not any(frame.index.names):
        raise InputError(f"{name} is empty.")
    frame = frame.droplevel(list(range(frame.columns.nlevels - 1)), axis=1)
    levels = {
        as_text(level): frame.index.get_level_values(i)
        for i, level in enumerate(frame.index.names)
        if level is None or level not in frame.columns
    }
    named = [*levels.items(), *((as_text(label), values) for label, values in frame.items())]
    return _sheet([(label, _to_arrow(values)) for label, values in named], name)


def from_arrow(table: Arrow, name: str) -> Sheet:
    """An index that pandas stored comes first, as it did in the frame."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    named = sorted(
        zip(table.column_names, table.columns, strict=True), key=lambda c: c[0] not in index
    )
    for level in (level for level in index if isinstance(level, dict) and level["name"]):
        numbers = np.arange(level["start"], level["stop"], level["step"])
        if len(numbers) == len(table):
            named.insert(0, (level["name"], pa.chunked_array([numbers])))
    return _sheet(named, name)


def from_parquet(data: bytes, name: str) -> Sheet:
    from pyarrow.parquet import ParquetFile

    return from_arrow(ParquetFile(pa.BufferReader(data)).read(), name)


def from_parquet_folder(folder: Path, name: str) -> Sheet:
    """The files end to end. A subfolder such as `site=north` gives its files that column."""
    from pyarrow.parquet import ParquetFile

    tables = []
    for path in sorted(folder.rglob("*.parquet"), key=_in_natural_order):
        steps = path.relative_to(folder).parts
        if path.is_dir() or any(step.startswith((".", "_")) for step in steps):
            continue  # a writer's drafts and records
        with ParquetFile(path) as file:
            table = file.read()
        for key, equals, value in (step.partition("=") for step in steps[:-1]):
            if equals and key not in table.column_names:
                text = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                table = table.append_column(key, pa.repeat(text, len(table)))
        tables.append(table)
    if not tables:
        raise InputError(f"{name} is a folder with no Parquet file in it. Name the table's file.")
    return from_arrow(pa.concat_tables(tables, promote_options="permissive"), name)


def as_text(value: object) -> str:
    """A typed cell as it shows: the number 7 is stored as 7.0."""
    if value is None:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _in_natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))


def _sheet(named: list[tuple[str, Arrow]], name: str) -> Sheet:
    flat = [column for label, values in named for column in _flattened(label, values)]
    if not flat:
        raise InputError(f"{name} is empty.")
    header = ["" if _UNNAMED.fullmatch(label) else label for label, _ in flat]
    columns = [text_or_numbers(column) for _, column in flat]
    return Sheet.below(name, header, columns, by_row(name, header, 1))


def _flattened(label: str, column: Arrow) -> Iterator[tuple[str, Arrow]]:
    if not pa.types.is_struct(column.type):
        yield label, column
        return
    for field, values in zip(column.type, column.flatten(), strict=True):
        yield from _flattened(f"{label}.{field.name}", values)


def _to_arrow(values: Any) -> Arrow:
    if values.dtype != object and not isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype):
        with suppress(pa.ArrowException, TypeError):
            return pa.table({"": pa.array(values.array, from_pandas=True)})[0]
    cells = values.to_numpy(object)
    if pd.api.types.infer_dtype(cells) != "string":
        cells = np.where(pd.isna(cells), None, np.frompyfunc(as_text, 1, 1)(cells))
    with suppress(UnicodeError):
        return pa.table({"": pa.array(cells, pa.string(), from_pandas=True)})[0]
    return pa.chunked_array([pa.repeat(NESTED, len(values))])


def text_or_numbers(column: Arrow) -> Arrow:
    """A column of any other type is refused only if it is used."""
    if pa.types.is_dictionary(column.type):
        values = (text_or_numbers(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
        return pa.chunked_array(list(values) or [pa.array([], pa.string())])
    if pa.types.is_floating(column.type):
        column = column.cast(pa.float32()) if pa.types.is_float16(column.type) else column
        column = pc.if_else(pc.is_nan(column), None, column)
        with suppress(pa.ArrowException):  # pandas stores whole numbers as floats beside a blank
            return column.cast(pa.int64())
        return column
    if pa.types.is_integer(column.type):
        return column
    with suppress(pa.ArrowException):
        return column.cast(pa.string())
    return pc.if_else(column.is_valid(), NESTED, None)
