"""A column of text as its distinct words and a code for each cell.

Whatever is done to text is done once for each word, not once for each of ten million cells.
"""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.arrays import Bools
from tiebreak.errors import InputError
from tiebreak.tables.reading.factorize import BLANK, SAMPLE, Arrow, Codes, factorize

# Spreadsheets and web pages leave invisible characters around what people type.
_PADDING = " \0\t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\u200e\u200f\ufeff"

# Cells that hold no value that can be read. They are refused only in a column that is used.
ERROR_MARK = " (an error)"
"""Follows a workbook's error, so that its #N/A is not the #N/A that people type for a blank."""
UNCALCULATED, NESTED, TOO_LARGE = "#UNCALCULATED!", "#NESTED!", "#TOO LARGE!"
_ERRORS = ("#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
_FAULTS = {
    UNCALCULATED: "a formula has no stored value. Open the workbook in a spreadsheet, and save it.",
    NESTED: "the cell holds a list or other nested value. Give it one number or text.",
    TOO_LARGE: "the column holds more than 2 GB of text, which is the limit.",
}


@dataclass(frozen=True)
class Cells:
    codes: Codes
    """Position in `words`, or BLANK."""
    words: Arrow
    place: Callable[[int], str]
    """Where a cell stands, for messages: file, row and column."""
    has_decimal_commas: bool = False

    @property
    def filled(self) -> Bools:
        return self.codes >= 0

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many cells hold each word."""
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    def text(self, cell: int) -> str:
        code = self.codes[cell]
        return "" if code == BLANK else str(self.words[code])

    def spread(self, by_word: NDArray[Any], blank: object) -> NDArray[Any]:
        """One value for each cell, from one for each word."""
        return np.append(by_word, np.array([blank], by_word.dtype))[self.codes]

    def at(self, cells: NDArray[np.intp]) -> "Cells":
        """These cells, under the same codes."""
        place = self.place
        return replace(self, codes=self.codes[cells], place=lambda i: place(int(cells[i])))

    def take(self, cells: NDArray[np.intp]) -> "Cells":
        """These cells, and only the words that they use."""
        some = self.at(cells)
        used = np.zeros(len(self.words) + 1, bool)
        used[some.codes] = True
        if (used := used[:BLANK]).all():
            return some
        codes = some.spread(used.cumsum(dtype=np.int32) - 1, BLANK)
        return replace(some, codes=codes, words=self.words.filter(used))

    @cached_property
    def faults(self) -> Bools:
        """Which words are errors of a spreadsheet, or stand for a value that cannot be read."""
        faults = np.array(pc.starts_with(self.words, "#"))
        marked = self.words.filter(faults)
        is_error = pc.is_in(marked, pa.array([*_ERRORS, *_FAULTS]))
        faults[faults] = pc.or_(is_error, pc.ends_with(marked, ERROR_MARK))
        return faults

    def sound(self) -> "Cells":
        """These cells, which must have no fault."""
        if self.faults.any():
            cell = int(self.spread(self.faults, False).argmax())
            word = self.text(cell).removesuffix(ERROR_MARK)
            error = f"{word!r} is a spreadsheet's error. Mend the formula, or empty the cell."
            raise InputError(f"{self.place(cell)}: {_FAULTS.get(word, error)}")
        return self

    def refuse(self, bad_words: Bools, problem: str) -> NoReturn:
        """Name the first cell that holds one of these words."""
        cell = int(self.spread(bad_words, False).argmax())
        raise InputError(f"{self.place(cell)}: {self.text(cell)[:80]!r} {problem}")


def may_hold(words: Arrow, *marks: bytes) -> bool:
    """False if no word holds any of the marks. The bytes tell many times quicker than the words."""
    text = bytes(words.buffers()[2] or b"")
    return any(mark in text for mark in marks)


def tidy(words: Arrow) -> Arrow:
    """Text without the differences that nobody can see, or that only a spreadsheet needs."""
    if may_hold(words, b'"'):  # ="007", and quotes after a space
        words = pc.replace_substring_regex(words, r'^(?:=| +)"(.*)"$', r"\1")
    words = pc.utf8_trim(words, _PADDING)
    if may_hold(words, b"'"):  # the guard that stops text from being run
        words = pc.replace_substring_regex(words, r"^'([=+\-@])", r"\1")
    if pc.any(accented := pc.invert(pc.string_is_ascii(words))).as_py():
        spaced = pc.replace_substring(words.filter(accented), "\u00a0", " ").to_pylist()
        composed = pa.array([unicodedata.normalize("NFC", word) for word in spaced])
        words = pc.replace_with_mask(words, accented, composed)
    return words


def tidy_all(texts: Iterable[str]) -> list[str]:
    return list(tidy(pa.array(texts, pa.string())).to_pylist())


def encode(column: Arrow, distinct: bool = True) -> tuple[Codes, Arrow]:
    """The codes and words of a chunked Arrow array of text or numbers.

    Unless `distinct`, a word may stand twice, which saves hashing a million different scores.
    """
    if distinct or len(pc.unique(column[:SAMPLE])) < SAMPLE / 2:
        codes, raw = factorize(column)
    else:
        codes, raw = np.arange(len(column), dtype=np.int32), column.combine_chunks()
    raw = raw.cast(pa.string())
    words = tidy(raw.fill_null("") if raw.null_count else raw)
    blank = pc.equal(words, "")
    if words.equals(raw) and not pc.any(blank).as_py():
        return codes, words
    merged, words = factorize(pa.chunked_array([pc.if_else(blank, None, words)]))
    return np.append(merged, np.int32(BLANK))[codes], words
