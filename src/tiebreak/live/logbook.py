"""An earlier result of `decide`, as the state from which the next run carries on."""

import csv
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from tiebreak.arrays import Bools, Ints
from tiebreak.live.cells import EMPTY, TEXT, Codes, as_codes, as_column, differ
from tiebreak.live.columns import (
    ANSWER,
    OUTCOME,
    RATER,
    ROLE,
    SETTING,
    read_docket,
    write_columns,
)
from tiebreak.live.settling import Docket, settle
from tiebreak.output.csv import flat
from tiebreak.output.files import NotOurs, PathLike, expand
from tiebreak.resources import threads
from tiebreak.rules import Rule
from tiebreak.tables.extras import UNUSED
from tiebreak.tables.ratings import SCORE_USED, TWO_CLASSES, Ratings
from tiebreak.tables.reading.cells import tidy, tidy_all

_NUMBERS = re.compile(rf"low|high|(threshold|{SCORE_USED})([_:].+)?")
_DECIMAL_COMMA = r"^(-?\d+),(\d+([eE][-+]?\d+)?)$"


class Part(NamedTuple):
    """The rows of a log that share their settings."""

    docket: Docket
    settled: Bools
    case: Codes
    """Each row's position among the table's cases, or EMPTY."""
    columns: list[str]
    """Those that its rule writes."""


@dataclass(frozen=True)
class Logbook:
    name: str
    cells: pd.DataFrame
    """As text, by case."""
    labels: tuple[str, ...]
    raters: pd.Index
    """Those of the table, and then any others. So are the labels."""
    case: Codes
    """Each row's position among the table's cases, or EMPTY."""
    parts: list[Part]

    @classmethod
    def read(cls, source: PathLike | pd.DataFrame, ratings: Ratings) -> "Logbook":
        """Read a log, and refuse one whose decisions are not those of its own answers."""
        name = "the earlier result" if isinstance(source, pd.DataFrame) else str(source)
        try:
            cells = read_cells(source)
            labels, raters = _labels(cells, ratings.classes), _raters(cells, ratings.raters)
            case = as_codes(cells.index, ratings.cases.index)
            rows_by_case = np.bincount(case[case != EMPTY], minlength=1)
            if rows_by_case.max() > 1 or cells.index[case == EMPTY].has_duplicates:
                raise ValueError("a case stands twice")
            parts = [
                _checked(name, cells.iloc[rows], labels, raters, case[rows])
                for rows in _by_settings(cells)
            ]
        except NotOurs:
            raise
        except (KeyError, ValueError, csv.Error, pa.ArrowException):
            raise NotOurs(
                f"{name} is not a log that tiebreak wrote, or its columns have been changed since. "
                "It is left as it is. A log from a spreadsheet must be saved as CSV in UTF-8. "
                "Move any other file, or choose another name."
            ) from None
        return cls(name, cells, labels, raters, case, parts)

    @property
    def own(self) -> set[str]:
        """The columns that a rule wrote. The others describe the cases, and may be the user's."""
        roles = filter(ROLE.fullmatch, self.cells.columns)
        return {UNUSED, *roles}.union(*(part.columns for part in self.parts))

    @property
    def about(self) -> pd.DataFrame:
        return self.cells.drop(columns=list(self.own), errors="ignore")

    @cached_property
    def records_flips(self) -> bool:
        """Those of format 1 do not."""
        return any(name.startswith("flipped") and name in self.cells for name in self.own)


def _checked(
    name: str, rows: pd.DataFrame, labels: tuple[str, ...], raters: pd.Index, case: Codes
) -> Part:
    docket = read_docket(rows, labels, raters)
    settled = settle(docket)
    due = write_columns(docket, settled, roles=None)
    for column, values in due.items():
        if column in OUTCOME or ANSWER.fullmatch(column) or RATER.fullmatch(column):
            _refuse_edits(name, rows[column], pd.Series(values, copy=False))
    if ((docket.answers.rater == EMPTY) != (docket.answers.label == EMPTY)).any():
        raise ValueError("an answer without a rater, or a rater without an answer")
    return Part(docket, settled.decision != EMPTY, case, list(due))


def _refuse_edits(name: str, cells: pd.Series, due: pd.Series) -> None:
    if (edited := differ(cells, due)).any():
        row = int(edited.argmax())
        values = cells.iloc[row], due.iloc[row]
        found, right = ("blank" if pd.isna(each) else repr(str(each)) for each in values)
        raise NotOurs(
            f"{name} has been edited, and is left as it is: {cells.name} of case "
            f"{cells.index[row]!r} is {found}, where its rule and answers give {right}. "
            "Put answers in the ratings table, and remarks in a column of your own."
        )


def read_text_table(path: Path) -> pa.Table:
    """A CSV file that tiebreak may have written, and a spreadsheet saved again, all as text."""
    with path.open(encoding="utf-8-sig", newline="") as lines:
        first = lines.readline()
    delimiter = max(",;\t", key=first.count)
    header = next(csv.reader([first], delimiter=delimiter), [])
    as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(header, pa.string()))
    parsing = arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True)
    table = arrow_csv.read_csv(path, None, parsing, as_text)
    if delimiter != ",":  # where commas are not between the cells, they are before the decimals
        for position, name in enumerate(table.column_names):
            if _NUMBERS.fullmatch(name):
                pointed = pc.replace_substring_regex(table[position], _DECIMAL_COMMA, r"\1.\2")
                table = table.set_column(position, name, pointed)
    return table


def read_cells(source: PathLike | pd.DataFrame) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        table = pa.Table.from_pandas(flat(source), preserve_index=False)
    elif not expand(source).is_file():
        raise NotOurs(f"there is no log {source}.")
    else:
        table = read_text_table(expand(source))
    with threads() as pool:
        columns = list(pool.map(_tidied, table.columns))
    named = zip(tidy_all(table.column_names), columns, strict=True)
    cells = pd.DataFrame({name: as_column(text) for name, text in named}, copy=False)
    if cells.shape[1] < len(columns) or cells["case"].hasnans or cells.empty:
        raise ValueError("a column stands twice, or a case has no name")
    return cells.set_index("case")


def _tidied(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text with blanks missing, a block at a time so that each fits the processor's cache."""
    blocks = [tidy(block.cast(pa.string())) for block in column.chunks]
    filled = [pc.if_else(pc.equal(block, ""), None, block).cast(TEXT) for block in blocks]
    return pa.chunked_array(filled, TEXT)


def _labels(cells: pd.DataFrame, known: tuple[str, ...]) -> tuple[str, ...]:
    if known == TWO_CLASSES:
        return known
    verdicts = [name for name in cells.columns if name.startswith(SCORE_USED) and ":" not in name]
    said = _words(cells, [*filter(ANSWER.fullmatch, cells.columns), *verdicts])
    return (*known, *said.difference(list(known)))


def _raters(cells: pd.DataFrame, known: pd.Index) -> pd.Index:
    named = _words(cells, list(filter(RATER.fullmatch, cells.columns)))
    return known.append(named.difference(known))


def _words(cells: pd.DataFrame, columns: list[str]) -> pd.Index:
    words = {word for name in columns for word in cells[name].unique().dropna().tolist()}
    index: pd.Index = pd.Index(sorted(words), dtype="str")
    return index


def _by_settings(cells: pd.DataFrame) -> list[Ints | slice]:
    """The rows of each group that shares them."""
    settings = [
        name for name in cells.columns if SETTING.fullmatch(name) and _is_paired(name, cells)
    ]
    if any(Rule.parse(rule).has_triage for rule in cells["rule"].unique().dropna()):
        settings += ["low", "high"]
    varying = [name for name in settings if len(cells[name].unique()) > 1]
    if not varying:
        return [slice(None)]
    group = cells.groupby(varying, dropna=False).ngroup().to_numpy()
    return list(np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1]))


def _is_paired(column: str, cells: pd.DataFrame) -> bool:
    """Whether a column such as `threshold_note` belongs to a machine, and is not the user's."""
    kind, _, machine = column.partition("_")
    if kind not in ("threshold", "flipped") or not machine:
        return True
    return f"threshold_{machine}" in cells and f"flipped_{machine}" in cells
