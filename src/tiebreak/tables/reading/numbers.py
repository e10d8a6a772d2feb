"""Numbers and times, as people and spreadsheets write them."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from tiebreak.arrays import Bools, Floats
from tiebreak.tables.reading.cells import Cells, may_hold
from tiebreak.tables.reading.factorize import Arrow

MISSING = ("na", "n/a", "#n/a", "<na>", "n.a.", "nan", "null", "\\n", "-", "–", "—", ".")
"""What programs and people write for a blank. Among identifiers these are ordinary names."""

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_RESPELLINGS = {"−": "-", ",": ".", r"\s*%$": "e-2"}
_MAY_BE_THOUSANDS = r"^-?[1-9]\d{0,2}[%s]\d{3}$"
_GROUPED = {",": r"^\d{1,3}(,\d{3})+(,\d{3}|\.\d+)$", ".": r"^\d{1,3}(\.\d{3})+(\.\d{3}|,\d+)$"}
_TWO_WAYS = "may be a decimal or a number in the thousands. Write it as 1234 or 1.234."


def as_numbers(words: Arrow) -> Floats:
    """Each word's value, or NaN where it is not a finite number."""
    with suppress(pa.ArrowInvalid):
        return _finite(words)
    words = pc.utf8_normalize(words, "NFKC")
    for written, meant in _RESPELLINGS.items():
        words = pc.replace_substring_regex(words, written, meant)
    return _finite(pc.if_else(pc.match_substring_regex(words, _NUMBER), words, None))


def is_missing(words: Arrow) -> Bools:
    return np.asarray(pc.is_in(pc.utf8_lower(words), pa.array(MISSING)))


def check_decimal_marks(cells: Cells) -> None:
    """Refuse a column of numbers in which a comma or a point may separate thousands."""
    if not may_hold(cells.words, b","):
        return
    grouped = np.asarray(pc.match_substring_regex(cells.words, _MAY_BE_THOUSANDS % ".,"))
    for mark in ",.":
        marked = np.asarray(pc.match_substring(cells.words, mark))
        if marked.any() and grouped[marked].all() and not marked.all():
            cells.refuse(marked, _TWO_WAYS)


def as_amounts(cells: Cells, what: str) -> Floats:
    """Each word as a price, cost or weight, such as `$1,200.50`, or NaN where it is missing."""
    words = pc.replace_substring_regex(cells.sound().words, r"[\p{Sc}\p{Zs}]", "")
    for mark, pattern in _GROUPED.items():
        if pc.any(pc.match_substring_regex(words, pattern)).as_py():  # so 1,500 is grouped too
            is_grouped = pc.match_substring_regex(words, pattern + "|" + _MAY_BE_THOUSANDS % mark)
            words = pc.if_else(is_grouped, pc.replace_substring(words, mark, ""), words)
    check_decimal_marks(replace(cells, words=words))
    doubtful = np.asarray(pc.match_substring_regex(words, _MAY_BE_THOUSANDS % ","))
    if len(words) and doubtful.all() and not cells.has_decimal_commas:
        cells.refuse(doubtful, _TWO_WAYS)
    amounts = as_numbers(words)
    if (bad := ~(amounts >= 0) & ~is_missing(cells.words)).any():
        cells.refuse(bad, f"is not a {what}. Give a plain number, from 0.")
    return amounts


def as_order(cells: Cells) -> Floats:
    """A key for each word that sorts numbers, or dates and times, from first to last."""
    readings = [as_numbers(cells.words)]
    if len(cells.words) and np.isnan(readings[0]).all():
        readings = _as_times(cells.words.to_pandas())
    whole = [keys for keys in readings if not np.isnan(keys).any()]
    if not whole:
        unread = min(map(np.isnan, readings), key=np.count_nonzero)
        cells.refuse(unread, "gives no order. Use numbers, or times such as 2024-03-31 14:05.")
    if (differs := whole[0] != whole[-1]).any():
        cells.refuse(differs, "may have its day or its month first. Write dates as 2024-03-31.")
    return whole[0]


def _as_times(words: "pd.Series[str]") -> list[Floats]:
    """The order of the words under each way of reading them as times."""
    formats = ["ISO8601"]
    if not re.match(r"\d{4}-", first := words.iloc[0]):
        with warnings.catch_warnings(action="ignore"):  # it remarks on which order it found
            guesses = [guess_datetime_format(first, dayfirst=order) for order in (True, False)]
        formats = [guess or "ISO8601" for guess in guesses]
    times = (pd.to_datetime(words, format=each, utc=True, errors="coerce") for each in formats)
    return [np.asarray(each.rank(), np.float64) for each in times]


def _finite(words: Arrow) -> Floats:
    values = np.asarray(words.cast(pa.float64()))
    return np.where(np.isfinite(values), values, np.nan)
