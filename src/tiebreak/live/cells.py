"""Columns of text, to and from codes and numbers. Arrow does the work, with no Python strings."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.arrays import Bools, Floats

EMPTY = -1
Codes = NDArray[np.int32]
TEXT = pa.large_string()
_STR = pd.StringDtype(na_value=np.nan)


def as_text(words: Any, codes: NDArray[np.integer]) -> Any:
    """The word at each position, as an Arrow array that is null where that is EMPTY."""
    return pa.array(words, TEXT, from_pandas=True).take(pa.array(codes, mask=codes < 0))


def as_column(text: Any) -> Any:
    return pd.array(text, _STR)


def as_codes(cells: pd.Series | pd.Index, words: pd.Index) -> Codes:
    """Each cell's position among `words`, or EMPTY."""
    if isinstance(cells, pd.Index) and cells.equals(words):
        return np.arange(len(words), dtype=np.int32)
    found = pc.index_in(_as_arrow(cells).cast(TEXT), pa.array(words, TEXT))
    return np.asarray(found.fill_null(EMPTY))


def as_numbers(cells: pd.Series) -> Floats:
    return np.asarray(_as_arrow(cells).cast(pa.float64()), np.float64)


def as_verdicts(cells: pd.Series, labels: tuple[str, ...]) -> Floats:
    """Each cell's position among `labels`, or NaN, as a machine's column holds them."""
    codes = as_codes(cells, pd.Index(labels))
    return np.where(codes == EMPTY, np.nan, codes)


def differ(ours: pd.Series, theirs: pd.Series) -> Bools:
    """Where two columns with the same cases are not alike, as text."""
    ours, theirs = (_as_arrow(each).cast(TEXT) for each in (ours, theirs))
    if ours.equals(theirs):
        return np.zeros(len(ours), bool)
    return np.asarray(pc.not_equal(ours.fill_null(""), theirs.fill_null("")))


def _as_arrow(cells: pd.Series | pd.Index) -> Any:
    # Arrow probes a Series for attributes, which makes pandas hash its whole index.
    column = pa.array(cells.array, from_pandas=True)
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
