"""A sweep's tidy table as a CSV or Parquet file."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from tiebreak.errors import InputError, option
from tiebreak.output.csv import as_csv
from tiebreak.output.files import NotOurs, PathLike, expand, replacing
from tiebreak.output.results import opened
from tiebreak.resources import cores, in_order
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.tidying import tidy_pieces

_STAMP = "tiebreak_rows"
_MOST_THREADS = 4  # each holds a piece as text, and more would wait for the one that reads


def export(result: PathLike, output: PathLike, overwrite: bool) -> None:
    """An earlier export is replaced. A CSV cannot show that it is one, unless its rows all stay."""
    target = expand(output)
    if target.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{target} does not name a table format. End it in .csv or .parquet.")
    with opened(result) as ds:
        Config.of(ds)  # which refuses anything but a sweep
        pieces = tidy_pieces(ds)
        if target.suffix.lower() == ".parquet":
            _write_parquet(pieces, target)
        else:
            _write_csv(pieces, target, overwrite)


def _write_csv(pieces: Iterator[pd.DataFrame], target: Path, overwrite: bool) -> None:
    first = next(pieces)
    header = as_csv(first.head(0))
    with replacing(target, partial(_has_most_of, header)) as draft:
        with draft.open("wb") as file:
            file.write(header)
            for text in in_order(as_csv, chain([first], pieces), min(cores(), _MOST_THREADS)):
                file.write(memoryview(text)[len(header) :])
        if target.exists() and not (overwrite or _lines(target).isin(_lines(draft)).all()):
            raise NotOurs(
                f"{target} has rows that the new table does not, which may be your edits. "
                f"Choose another output, or use {option('overwrite', True)} to replace it."
            )


def _write_parquet(pieces: Iterator[pd.DataFrame], target: Path) -> None:
    first = next(pieces)
    schema, rows = pa.Schema.from_pandas(first, preserve_index=False), 0
    repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with (
        replacing(target, _is_exported_parquet) as draft,
        parquet.ParquetWriter(draft, schema, use_dictionary=repetitive) as writer,
    ):
        for piece in chain([first], pieces):
            writer.write_table(pa.Table.from_pandas(piece, schema, preserve_index=False))
            rows += len(piece)
        # Unlike the schema's metadata, this is lost when a user reads the table and writes it back.
        writer.add_key_value_metadata({_STAMP: str(rows)})


def _is_exported_parquet(path: Path) -> bool:
    with suppress(pa.ArrowException, OSError):
        found = parquet.read_metadata(path)
        return bool((found.metadata or {}).get(_STAMP.encode()) == str(found.num_rows).encode())
    return False


def _has_most_of(header: bytes, path: Path) -> bool:
    """Whether a CSV has most of these columns, as an earlier export would."""
    with path.open("rb") as file:
        held = set(file.readline(2**20).strip().split(b","))
    wanted = set(header.strip().split(b","))
    return len(held & wanted) > len(wanted) / 2


def _lines(path: Path) -> pd.Index:
    """As hashes, since the file may not fit in memory."""
    with path.open("rb") as file:
        return pd.Index(np.fromiter(map(hash, file), np.int64))
