"""Numbering the distinct values of a column, which is most of the work of reading a large table.

Hashing does it for any column. The other routes take half the time or less on their kind of column.
"""

from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Arrow: TypeAlias = Any
Codes = NDArray[np.int32]
Factors = tuple[Codes, Arrow]
BLANK = -1
SAMPLE = 1000
"""How many values are looked at to choose a route. Shorter columns are simply hashed."""


def factorize(column: Arrow) -> Factors:
    """Each value's position among the distinct values, or BLANK for a null, and those values."""
    if len(column) < SAMPLE or column.null_count:
        return _by_hash(column)
    return _by_byte(column) or _by_number(column) or _by_run(column) or _by_hash(column)


def unite(*vocabularies: Arrow, sort: bool = False) -> tuple[list[Codes], Arrow]:
    """Each word's position in the union of the words, and that union. `r2` sorts before `r10`."""
    together = pa.chunked_array(vocabularies, pa.string())
    if not (factors := _by_number(together)):
        factors = _sorted(*_by_hash(together)) if sort else _by_hash(together)
    ends = np.cumsum([len(part) for part in vocabularies])
    return np.split(factors[0], ends[:-1]), factors[1].cast(pa.string())


def in_order(words: Arrow) -> Factors:
    """`unite` with `sort`, for words that are known to be distinct."""
    unsorted = np.arange(len(words), dtype=np.int32)
    positions, words = _by_number(pa.chunked_array([words])) or _sorted(unsorted, words)
    return positions, words.cast(pa.string())


def renumber(codes: Codes, position: Codes) -> Codes:
    """`position[codes]`, which costs nothing when the words were in order already."""
    return codes if np.array_equal(position, np.arange(len(position))) else position[codes]


def _sorted(codes: Codes, words: Arrow) -> Factors:
    table = pa.table(
        {"stem": pc.ascii_rtrim(words, "0123456789"), "size": pc.binary_length(words), "": words}
    )
    order = pc.sort_indices(table, [(key, "ascending") for key in table.column_names])
    position = np.empty(len(words), np.int32)
    position[order.to_numpy()] = np.arange(len(words))
    return position[codes], words.take(order)


def _by_hash(column: Arrow) -> Factors:
    encoded = column.dictionary_encode().combine_chunks()
    codes = encoded.indices.fill_null(BLANK) if column.null_count else encoded.indices
    return codes.to_numpy(), encoded.dictionary


def _by_byte(column: Arrow) -> Factors | None:
    """Answers such as 0 and 1, or y and n."""
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        as_bytes = (chunk.cast(pa.binary(1)).view(pa.uint8()) for chunk in column.chunks)
        codes, values = _by_index([chunk.to_numpy() for chunk in as_bytes], top=255)
        return codes, values.cast(pa.uint8()).view(pa.binary(1))
    return None


def _by_run(column: Arrow) -> Factors | None:
    """The column that a table is grouped by."""
    if len(pc.run_end_encode(column[:SAMPLE].combine_chunks()).values) > SAMPLE / 3:
        return None
    runs = pc.run_end_encode(column).chunks
    codes, values = _by_hash(pa.chunked_array([run.values for run in runs]))
    lengths = np.concatenate([np.diff(run.run_ends, prepend=0) for run in runs])
    return codes.repeat(lengths), values


def _by_number(column: Arrow) -> Factors | None:
    """Identifiers that count 0, 1, 2, ... and so can index an array. The values come out sorted."""
    with suppress(pa.ArrowInvalid):
        column[:SAMPLE].cast(pa.uint32())  # gives up early on ordinary text
        numbers = [chunk.to_numpy() for chunk in column.cast(pa.uint32()).chunks]
        top = max((int(chunk.max(initial=0)) for chunk in numbers), default=0)
        if top < 4 * len(column) and _are_written_plainly(column, numbers, top):
            return _by_index(numbers, top)
    return None


def _by_index(chunks: list[NDArray[np.unsignedinteger]], top: int) -> Factors:
    present = np.zeros(top + 1, bool)
    for chunk in chunks:
        present[chunk] = True
    position = present.cumsum(dtype=np.int32) - 1
    ends = np.cumsum([len(chunk) for chunk in chunks])
    codes = np.empty(ends[-1], np.int32)  # filled in place: fresh memory costs more than the work
    for chunk, part in zip(chunks, np.split(codes, ends[:-1]), strict=True):
        position.take(chunk, out=part, mode="clip")
    return codes, pa.array(np.flatnonzero(present))


def _are_written_plainly(column: Arrow, numbers: list[NDArray[np.uint32]], top: int) -> bool:
    """`007` and `0x7` convert to 7, but are other identifiers. They take more letters than it."""
    if not pa.types.is_string(column.type):
        return True
    powers = [10**n for n in range(1, len(str(top)))]
    digits = len(column) + sum(np.count_nonzero(part >= p) for part in numbers for p in powers)
    return bool(digits == pc.sum(pc.binary_length(column), min_count=0).as_py())
