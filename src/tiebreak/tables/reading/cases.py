"""Gathering what the ratings table and the cases table say about each case."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Bools, Floats
from tiebreak.errors import InputError, option, suggest
from tiebreak.output.findings import Finding
from tiebreak.tables.extras import is_extra
from tiebreak.tables.ratings import plain
from tiebreak.tables.reading import wording
from tiebreak.tables.reading.cells import Cells
from tiebreak.tables.reading.columns import Columns
from tiebreak.tables.reading.entries import CaseColumns
from tiebreak.tables.reading.factorize import BLANK, SAMPLE, Arrow, Codes, in_order, unite
from tiebreak.tables.reading.labels import Vocabulary
from tiebreak.tables.reading.numbers import as_amounts
from tiebreak.tables.reading.wording import listing

Mention = tuple[Cells, Codes]
"""A column of one table, and the case of each of its cells."""
_LOGGED = re.compile(
    r"decision|humans_used|backed_by|next_role|rule|low|high|(threshold|flipped).*"
)


class ConflictError(InputError):
    """A column gives one case two values."""


class CaseBook:
    """The cases of the ratings table, and of the cases table after it, under one numbering."""

    def __init__(self, tables: Sequence[CaseColumns], columns: Columns) -> None:
        self.columns = columns
        rated, listed = tables[0].case, tables[-1].case
        if are_same := rated.words.equals(listed.words):
            position, self.identifiers = in_order(rated.words)
            self.positions = [position] * len(tables)
        else:
            self.positions, self.identifiers = unite(rated.words, listed.words, sort=True)
        self.findings: list[Finding] = []
        self.headers: dict[str, str] = {}
        self.mentions: dict[str, list[Mention]] = {}
        for table, position in zip(tables, self.positions, strict=True):
            if table.columns:
                case = table.case.spread(position, BLANK)
            for header, cells in table.columns.items():
                self.add(header, cells, case)
        if not are_same:
            self._check_match(rated, listed)

    def add(self, header: str, cells: Cells, case: Codes) -> None:
        self.headers[plain(header)] = header
        self.mentions.setdefault(plain(header), []).append((cells, case))

    def find(self, role: str) -> list[str]:
        """The columns in a role: all that the user named, or else the first with a usual name."""
        for name in self.columns.named[role]:
            if plain(name) not in self.headers:
                raise self.no_column(name, role)
        found = [name for name in dict.fromkeys(self.columns.names(role)) if name in self.headers]
        return found if self.columns.named[role] else found[:1]

    def no_column(self, name: str, role: str) -> InputError:
        choices = suggest(name, list(self.headers.values())[:100]) if self.headers else ""
        return InputError(f"no table has a column {name!r} ({option(role)}). {choices}".strip())

    def cells(self, names: Iterable[str]) -> list[Cells]:
        """These columns, in whichever tables have them."""
        return [cells.sound() for name in names for cells, _ in self.mentions[name]]

    def values(self, name: str, meanings: Sequence[Floats]) -> Floats:
        """A column's value for each case, from the meanings of the words of its `cells`."""
        _refuse_orphans(self.mentions[name], meanings)
        return self._per_case(self.mentions[name], meanings)

    def truth(self, vocabulary: Vocabulary) -> tuple[Floats, dict[str, int]]:
        """Each case's true class, and the labels that say so."""
        if not (names := self.find("truth")):
            self.findings.append(wording.no_truth_column())
            return np.full(len(self.identifiers), np.nan), {}
        columns = self.cells(names)
        meanings = [vocabulary.truths(cells) for cells in columns]
        truth = self.values(names[0], meanings)
        words = pa.concat_arrays([cells.words for cells in columns])
        labels = vocabulary.legend(words, np.concatenate(meanings))
        extent = self.headers[names[0]], int(np.count_nonzero(~np.isnan(truth))), len(truth)
        sides = (int(np.nansum(truth)), labels) if vocabulary.is_binary else (None, {})
        self.findings.append(wording.truth_read(*extent, *sides))
        return truth, labels

    def weight(self) -> Floats | None:
        if not (names := self.find("weight")):
            return None
        meanings = []
        for cells in self.cells(names):
            meanings.append(as_amounts(cells, "weight"))
            if (bad := ~(meanings[-1] > 0)).any():
                cells.refuse(bad, "is not a weight. Give the number of cases, above 0.")
        weight, header = self.values(names[0], meanings), self.headers[names[0]]
        if np.isnan(weight).any():
            lacking = listing(self.identifiers.filter(np.isnan(weight)), 3)
            raise InputError(f"{header!r} has no weight for the cases {lacking}. Give each one.")
        self.findings.append(wording.weights_read(header, float(weight.sum())))
        return weight

    def others(self, taken: set[str]) -> dict[str, Any]:
        """The remaining columns as text, less those that vary within a case, such as a time."""
        others = {}
        for name in (name for name in self.headers if name not in taken):
            if name in self.columns.names("keep"):
                self.cells([name])
            elif any(_is_no_fact(*mention) for mention in self.mentions[name]):
                continue
            numbers, words = unite(*(cells.words for cells, _ in self.mentions[name]))
            try:
                codes = self._per_case(self.mentions[name], [n.astype(float) for n in numbers])
            except ConflictError as error:
                if name in self.columns.names("keep"):
                    raise ConflictError(
                        f"{error} If they are different cases, give {self.headers[name]!r} as a "
                        f"further column in {option('case')}."
                    ) from None
            else:
                text = words.take(pa.array(codes, pa.int32(), from_pandas=True))
                others[self.headers[name]] = text.to_pandas().array
        names = list(others)
        if "humans_used" in others:
            names = [name for name in names if not (_LOGGED.fullmatch(name) or is_extra(name))]
        if names:
            self.findings.append(wording.other_columns_read(names[: wording.SHOWN], len(names)))
        return others

    def _per_case(self, mentions: list[Mention], meanings: Sequence[Floats]) -> Floats:
        """One value for each case, from every row of either table that gives one."""
        result = np.full(len(self.identifiers) + 1, np.nan)  # the last takes what has no place
        spread = [cells.spread(m, np.nan) for (cells, _), m in zip(mentions, meanings, strict=True)]
        for (_, case), values in zip(mentions, spread, strict=True):
            result[np.where(np.isnan(values), BLANK, case)] = values
        result[BLANK] = np.nan
        for (cells, case), values in zip(mentions, spread, strict=True):
            stored = result[case]
            if (differs := (stored < values) | (stored > values)).any():
                row = int(differs.argmax())
                other, other_row = next(
                    (other, int(found))
                    for (other, cases), given in zip(mentions, spread, strict=True)
                    for found in np.flatnonzero((cases == case[row]) & (given == stored[row]))
                )
                raise ConflictError(
                    f"case {str(self.identifiers[case[row]])!r} has conflicting values: "
                    f"{cells.text(row)!r} at {cells.place(row)}, and "
                    f"{other.text(other_row)!r} at {other.place(other_row)}. Correct one of them."
                )
        return result[:BLANK]

    def _check_match(self, rated: Cells, listed: Cells) -> None:
        """Either table may have cases of its own, but not the other's under another spelling."""
        only_rated, only_listed = (
            np.isin(these, those, invert=True, kind="table")
            for these, those in (self.positions, self.positions[::-1])
        )
        if not (only_rated.any() and only_listed.any()):
            return
        strays = rated.words.filter(only_rated)
        refuse_respellings(listed, only_listed, strays, "rated case")
        if only_listed.all():
            listed.refuse(
                only_listed,
                f"matches no rated case, and nor does any other. Those are {listing(strays, 3)}.",
            )
        self.findings.append(wording.cases_unlisted(strays[:3].to_pylist(), len(strays)))


def refuse_respellings(listed: Cells, unmatched: Bools, strays: Arrow, what: str) -> None:
    """Refuse an `unmatched` word of a second table that is one of the ratings' `strays`."""
    twin = pc.index_in(_loosely(listed.words), _loosely(strays)).fill_null(BLANK).to_numpy()
    if len(misspelt := np.flatnonzero(unmatched & (twin != BLANK))):
        listed.refuse(
            np.arange(len(twin)) == misspelt[0],
            f"matches no {what}, but the ratings have {str(strays[twin[misspelt[0]]])!r}. "
            "Write the identifiers the same way in both tables.",
        )


def _is_no_fact(cells: Cells, case: Codes) -> bool:
    """Whether a column cannot be read, or its first rows already give a case two values."""
    rows = np.flatnonzero((cells.codes[:SAMPLE] != BLANK) & (case[:SAMPLE] != BLANK))
    pairs = set(
        zip(case[rows].tolist(), cells.words.take(cells.codes[rows]).to_pylist(), strict=True)
    )
    return len(pairs) > len(dict(pairs)) or bool(cells.faults.any() and cells.faults.all())


def _refuse_orphans(mentions: list[Mention], meanings: Sequence[Floats]) -> None:
    for (cells, case), values in zip(mentions, meanings, strict=True):
        caseless = cells.at(np.flatnonzero(case == BLANK))
        if caseless.spread(~np.isnan(values), False).any():
            caseless.refuse(~np.isnan(values), "has no case. Fill that in, or remove the row.")


def _loosely(identifiers: Arrow) -> Arrow:
    """Identifiers without what spreadsheets and typists change: case, `.0`, zeros and spacing."""
    loose = pc.replace_substring_regex(pc.utf8_lower(identifiers), r"[.,]0+$", "")
    loose = pc.replace_substring_regex(loose, r"(^|\D)0+(\d)", r"\1\2")
    return pc.replace_substring_regex(loose, r"(\D)[ _-]+", r"\1")
