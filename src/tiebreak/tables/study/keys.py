"""Counting and numbering entries by whole-number keys, mostly without sorting them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Ints

Numbers = NDArray[np.signedinteger]


def count_cells(
    row: Numbers, column: Numbers | int, shape: tuple[int, int], weights: Floats | None = None
) -> NDArray[Any]:
    """How many entries, or how much of their weight, each cell of a table has."""
    slot = np.multiply(row, shape[1], dtype=np.intp)
    slot += column
    return np.bincount(slot, weights, shape[0] * shape[1]).reshape(shape)


def renumber(keys: NDArray[Any]) -> Ints:
    """Each key's place among the distinct keys, none of which is negative."""
    if keys.dtype.kind == "i" and keys.max(initial=0) <= 4 * len(keys) + 1000:
        present = np.zeros(keys.max(initial=0) + 1, bool)
        present[keys] = True
        seen = np.flatnonzero(present)
        place = np.empty(len(present), np.intp)
        place[seen] = np.arange(len(seen))
        return place.take(keys)
    return pd.factorize(keys, sort=True)[0]


def joint_key(columns: list[NDArray[Any]]) -> Ints:
    """One number that sorts entries as these columns do, the first counting most."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        digit = renumber(column) if column.dtype.kind == "f" else column
        base = int(digit.max(initial=0)) + 1
        if int(key.max(initial=0) + 1) * base >= 2**62:
            key = renumber(key)
        key *= base
        key += digit
    return key


def distinct(columns: list[NDArray[Any]]) -> tuple[Ints, Ints]:
    """A number that alike entries share, and an entry with each number."""
    number = renumber(
        joint_key(columns) if len(columns) > 1 else columns[0].astype(np.int64, copy=False)
    )
    example = np.empty(number.max(initial=-1) + 1, np.intp)
    example[number] = np.arange(len(number))
    return number, example
