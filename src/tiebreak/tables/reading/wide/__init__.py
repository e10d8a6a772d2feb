"""Wide tables: a grid of answers with the raters along one side and the cases along the other."""

from collections import Counter
from dataclasses import replace
from itertools import compress, count
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.errors import InputError, option
from tiebreak.tables.ratings import plain
from tiebreak.tables.reading import hints, wording
from tiebreak.tables.reading.cells import Cells, encode
from tiebreak.tables.reading.columns import USUAL_NAMES, Columns, further_machines
from tiebreak.tables.reading.entries import Entries
from tiebreak.tables.reading.factorize import Arrow
from tiebreak.tables.reading.keys import describing, key_columns
from tiebreak.tables.reading.labels import Vocabulary
from tiebreak.tables.reading.numbers import as_numbers, is_missing
from tiebreak.tables.reading.sheet import Sheet
from tiebreak.tables.reading.wide import names
from tiebreak.tables.reading.wide.case_columns import find_cases
from tiebreak.tables.reading.wide.grid import MOSTLY, Grid
from tiebreak.tables.reading.wide.rater_columns import RaterColumns, find_raters
from tiebreak.tables.reading.wide.tallies import refuse_summary_rows

LIKE_THE_NEXT, _NEXT_COLUMNS = 0.8, 50
"""A first column holds answers, and no key, if this share of it is in the next columns' words."""


def read_wide(
    sheet: Sheet, columns: Columns, vocabulary: Vocabulary, layout: str | None, cases: Arrow | None
) -> Entries:
    """The answers in a grid. Unless something says otherwise, its rows are the cases."""
    sheet = _without_axis_names(sheet)
    case = None if layout == "raters-in-rows" else sheet.role("case", columns)
    rater = sheet.role("rater", columns)
    if rater is None:
        rater = _respondent(sheet)
    turned = layout == "raters-in-rows" or (layout is None and case is None and rater is not None)
    key = rater if turned else case
    # Neither the user, a cases table nor the key's name says which side holds the cases.
    is_vague = case is None or (sheet.plain_header[case] == "id" and not columns.named["case"])
    may_turn = layout is None and cases is None and is_vague
    if key is None:
        key = _unnamed_key(sheet, columns, vocabulary)
        is_form = key is not None and sheet.plain_header[key] in names.TIMESTAMP
        if layout is None and key is not None and _cases_across(sheet, key, columns, cases):
            turned = True
        elif may_turn and is_form:
            _ask_for_layout(sheet, "starts with a timestamp, as a form's responses do")
        if key is None and cases is not None and not turned:
            raise InputError(f"{sheet.name} has no case column to match the cases table. Add one.")
        if key is None or (turned and is_form):  # two people may answer in the same second
            sheet, key = sheet.with_row_numbers(), 0
    if turned:
        return _raters_down(sheet, key, columns, vocabulary)
    entries = _cases_down(sheet, key, columns, vocabulary, may_be_long=layout is None)
    if may_turn and (sign := _sign_of_raters_in_rows(sheet, key, entries)):
        _ask_for_layout(sheet, sign)
    return entries


def _respondent(sheet: Sheet) -> int | None:
    """A survey tool leaves the columns empty that it was not asked to collect."""
    found = (sheet.find([name]) for name in names.RESPONDENT)
    return next((i for i in found if i is not None and sheet.cells(i).filled.any()), None)


def _without_axis_names(sheet: Sheet) -> Sheet:
    """pandas heads a pivot table's key with `rater`, and puts `case` alone in the row below."""
    if not len(sheet) or plain(sheet.columns[0][0]) not in USUAL_NAMES["case"]:
        return sheet
    is_alone = not sheet.head(1).cells(None, *range(1, len(sheet.header))).filled.any()
    if sheet.plain_header[0] not in USUAL_NAMES["rater"] or not is_alone:
        return sheet
    body = sheet.where(np.arange(len(sheet)) > 0)
    return replace(body, header=[str(sheet.columns[0][0]), *sheet.header[1:]])


def _sign_of_raters_in_rows(sheet: Sheet, key: int, entries: Entries) -> str | None:
    """What speaks against the columns that were taken for raters."""
    raters = entries.rater.words.to_pylist()
    like_cases = [name for name in raters if names.is_like_a_case(name)]
    if len(like_cases) > max(2, len(raters) / 2):
        return f"has columns that are named like cases, {wording.listing(like_cases, 3)}"
    is_named = any(map(names.is_numbered_rater, raters))
    if names.is_person(sheet.header[key]) and len(raters) > len(sheet) and not is_named:
        return f"has a row for each {sheet.header[key]!r}, and more columns than rows"
    return None


def _ask_for_layout(sheet: Sheet, sign: str) -> NoReturn:
    raise InputError(
        f"{sheet.name} {sign}. Give {option('layout', 'raters-in-rows')} if each row is a rater, "
        f"or {option('layout', 'raters-in-columns')} if each is a case."
    )


def _unnamed_key(sheet: Sheet, columns: Columns, vocabulary: Vocabulary) -> int | None:
    """The first column, unless it holds answers. A margin or a row counter gives way to a name."""
    counter = None
    for i, name in enumerate(sheet.plain_header):
        if name:
            is_taken = columns.describes_cases(name) or name in columns.names("rater_columns")
            return counter if is_taken or _holds_answers(sheet, i, vocabulary) else i
        if len(numbers := as_numbers(sheet.cells(i).words)):
            if not (np.diff(numbers) == 1).all() or np.isnan(numbers[0]):
                return i
            counter = i
    return counter


def _holds_answers(sheet: Sheet, position: int, vocabulary: Vocabulary) -> bool:
    """Whether a column's words are labels, or recur and are those of the next columns."""
    cells = sheet.cells(position)
    words, numbers = cells.words, as_numbers(cells.words)
    is_label = ~np.isnan(vocabulary.completed(words).look_up(words)) | is_missing(words)
    is_label |= (numbers >= 0) & (numbers <= 1)
    if is_label.all() or cells.filled.sum() == len(words):
        return bool(is_label.all())
    beside = sheet.cells(None, *range(position + 1, len(sheet.header))[:_NEXT_COLUMNS]).words
    is_label |= np.asarray(pc.is_in(words, beside))
    return bool(cells.counts[is_label].sum() >= LIKE_THE_NEXT * cells.counts.sum())


def _cases_across(sheet: Sheet, key: int, columns: Columns, cases: Arrow | None) -> bool:
    """Whether the truth, or the cases table, shows that the header holds the cases."""
    side = sheet.cells(key).words
    if cases is None:  # in a long list of words, "truth" and "gold" are cases like any other
        is_truth = np.asarray(pc.is_in(pc.utf8_lower(side), pa.array(columns.names("truth"))))
        is_at_an_end = is_truth[:2].any() or is_truth[-3:].any()
        return bool(is_at_an_end and len(side) <= 2 * len(sheet.header))
    known = encode(cases)[1]
    top, down = (np.asarray(pc.is_in(known, s)).sum() for s in (pa.array(sheet.header), side))
    return bool(top > down)


def _raters_down(sheet: Sheet, key: int, columns: Columns, vocabulary: Vocabulary) -> Entries:
    """A row for each rater. Columns may describe the raters, and rows the cases."""
    kept = {"", *columns.names("keep")}
    others = [i for i, name in enumerate(sheet.plain_header) if i != key and name not in kept]
    if names.TIMESTAMP & {*sheet.plain_header}:  # a form may put one question under many pictures
        sheet = replace(sheet, header=_told_apart(sheet.header))
    side = sheet.cells(key)
    is_fact = np.array([columns.describes_cases(plain(w)) for w in side.words.to_pylist()], bool)
    raters = sheet.where(side.spread(~is_fact, False))
    cases = find_cases(Grid(raters, others, vocabulary), sheet.name) if others else []
    if not cases:
        raise hints.lacking_columns(sheet, None, key, None)
    if not side.filled.all() and len((unnamed := sheet.where(~side.filled).cells(*cases)).words):
        unnamed.refuse(np.ones(len(unnamed.words), bool), "has no rater. Fill that in.")
    rows = columns.without("case")
    entries = _cases_down(sheet.transposed(key, cases), 0, rows, vocabulary, may_be_long=False)
    used = {key, *cases}
    rest = [name for i, name in enumerate(sheet.header) if name and i not in used]
    about = [wording.rater_facts_left_out(rest[: wording.SHOWN], len(rest))] if rest else []
    return replace(entries, layout="one row a rater", findings=(*entries.findings, *about))


def _told_apart(header: list[str]) -> list[str]:
    """Repeated names with their number: `Spam? (1)`, `Spam? (2)`."""
    numbers = {name: count(1) for name, times in Counter(header).items() if times > 1}
    return [f"{name} ({next(numbers[name])})" if name in numbers else name for name in header]


def _cases_down(
    sheet: Sheet, first: int, columns: Columns, vocabulary: Vocabulary, may_be_long: bool
) -> Entries:
    key = key_columns(sheet, columns, first, None)
    if stated := sorted(set(sheet.named("rater_columns", columns))):
        stated = [i for i in stated if sheet.plain_header[i] not in columns.names("machine")]
        grid, found = Grid(sheet, stated, vocabulary), RaterColumns(np.ones(len(stated), bool))
    else:
        grid, found = _unstated_raters(sheet, key, columns, vocabulary, may_be_long)
    raters = np.array(grid.positions, int)[found.taken]
    about = describing(sheet, key, set(raters.tolist()))
    refuse_summary_rows(grid, found.taken, about.case)
    codes = grid.codes[found.taken].T.ravel()  # by row, and within it from left to right
    position: type[np.signedinteger] = np.int32 if len(codes) < 2**31 else np.int64
    filled = np.flatnonzero(codes >= 0).astype(position)
    row, column = np.divmod(filled, max(len(raters), 1))
    place = sheet.place
    every = Cells(
        codes, grid.cells.words, lambda i: place(i // len(raters), raters[i % len(raters)])
    )
    answers = every.take(filled)
    rater_codes, words = encode(pa.chunked_array([[sheet.header[i] for i in raters]], pa.string()))
    return Entries(
        about.case.at(row),
        Cells(rater_codes[column], words, answers.place),
        answers,
        about,
        "one column a rater",
        "columns",
        rows=row.take,
        findings=found.findings,
    )


def _unstated_raters(
    sheet: Sheet, key: list[int], columns: Columns, vocabulary: Vocabulary, may_be_long: bool
) -> tuple[Grid, RaterColumns]:
    machines = further_machines(sheet.plain_header)
    free = [
        i
        for i, name in enumerate(sheet.plain_header)
        if i not in key
        and not columns.describes_cases(name)
        and (name or i > key[0])
        and name not in machines
    ]
    if not free:
        raise hints.no_raters(sheet)
    grid = Grid(sheet, free, vocabulary)
    try:
        taken, findings = find_raters(grid, sheet.name)
    except InputError:
        if may_be_long and hints.looks_long(sheet, []):  # then no column is a rater
            raise hints.no_raters(sheet) from None
        raise
    for column in (i for i in np.flatnonzero(taken) if not grid.names[i]):
        taken[column] = False
        if grid.sizes[column] > MOSTLY * len(sheet):
            raise InputError(
                f"{sheet.name}: column {free[column] + 1} holds answers, and has no name. "
                "Give it one, or remove it."
            )
    answering = list(compress(free, taken & (grid.sizes > 0)))
    if not answering and len(free) == 1 and grid.sizes[0] and hints.repeats(sheet, free[0]):
        taken[0], findings, answering = True, (), free  # the only column, whatever its name
    if answering:
        is_one_column = len(answering) == 1 and hints.repeats(sheet, key[0])
        is_wide = not (is_one_column or (may_be_long and hints.looks_long(sheet, answering)))
    else:  # nobody has answered yet, but one empty column beside others may be anything
        is_wide = bool(taken.sum() > 1 or taken.all() or (taken.any() and not len(sheet)))
    if not is_wide:
        raise hints.no_raters(sheet)
    return grid, RaterColumns(taken, findings)
