"""Finding the answers in a sheet, whichever way it is laid out.

long               one row an answer: case, rater, decision
raters in columns  one row a case, one column a rater
raters in rows     the same on its side
numbered           one row a case: rater_1, decision_1, rater_2, decision_2, ...
"""

import re

import numpy as np

from tiebreak.errors import InputError, option, suggest
from tiebreak.resources import threads
from tiebreak.tables.ratings import plain
from tiebreak.tables.reading import hints
from tiebreak.tables.reading.cells import Cells
from tiebreak.tables.reading.columns import USUAL_NAMES, Columns
from tiebreak.tables.reading.entries import CaseColumns, Entries
from tiebreak.tables.reading.factorize import Arrow
from tiebreak.tables.reading.keys import case_table_key, describing, key_columns, listed_cases
from tiebreak.tables.reading.labels import Vocabulary
from tiebreak.tables.reading.sheet import Sheet


def lay_out(
    sheet: Sheet, cases: Sheet | None, columns: Columns, vocabulary: Vocabulary, layout: str | None
) -> tuple[Entries, list[CaseColumns]]:
    """The answers, and what the ratings table and any cases table say about the cases."""
    _check_kept(sheet, cases, columns, layout)
    own = _for_ratings(sheet, cases, columns)
    if cases is None:
        entries = _find_entries(sheet, own, vocabulary, layout, None)
        return entries, [entries.about_cases]
    key = case_table_key(cases, sheet, columns)
    entries = _find_entries(sheet, own, vocabulary, layout, cases.columns[key])
    return entries, [entries.about_cases, listed_cases(cases, key, entries.about_cases)]


def _for_ratings(sheet: Sheet, cases: Sheet | None, columns: Columns) -> Columns:
    """A log has its own names, and so may the ratings where the named key is the cases table's."""
    if "humans_used" in sheet.plain_header:
        return columns.without("case", "rater", "decision", "probability", "order", "rater_columns")
    key = columns.names("case")[0]
    is_elsewhere = cases is not None and key in cases.plain_header and key not in sheet.plain_header
    if is_elsewhere and sheet.find(USUAL_NAMES["case"]) is not None:
        return columns.without("case")
    return columns


def _check_kept(sheet: Sheet, cases: Sheet | None, columns: Columns, layout: str | None) -> None:
    """Each name to keep must be a column's or, where the raters may be in rows, a row's."""
    names = {"case", *sheet.header, *(() if cases is None else cases.header)} - {""}
    for kept in columns.named["keep"]:
        if plain(kept) in map(plain, names):
            continue
        if layout == "raters-in-rows" or sheet.role("case", columns) is None:
            side = sheet.cells(sheet.role("rater", columns), *range(len(sheet.header))[:2])
            if plain(kept) in map(plain, side.words.to_pylist()):
                continue
        raise InputError(f"no table has a column {kept!r}. {suggest(kept, sorted(names)[:100])}")


def _find_entries(
    sheet: Sheet, columns: Columns, vocabulary: Vocabulary, layout: str | None, cases: Arrow | None
) -> Entries:
    """The answers in `sheet`. `cases` holds the identifiers in the cases table, if there is one."""
    if columns.named["rater_columns"]:
        if layout == "long":
            raise InputError(f"{option('rater_columns')} are for a wide table, not a long one.")
        layout = layout or "raters-in-columns"
    if layout in (None, "long"):
        case, rater = sheet.role("case", columns), sheet.role("rater", columns)
        if layout is None and (turns := _turns(sheet, columns)):
            if case is None:
                first = turns[0]
                raise hints.lacking_columns(sheet, None, first["rater"], first.get("decision", 0))
            return _numbered(sheet, key_columns(sheet, columns, case, None), turns)
        if case is not None and rater is None and "humans_used" in sheet.plain_header:
            # The log of a rule that asked only machines has one empty turn.
            return _numbered(sheet, key_columns(sheet, columns, case, None), [{}])
        answer = _answer_column(sheet, columns)
        if answer is None and case is not None and rater is not None:
            answer = _only_other_column(sheet, columns, case, rater)
        if layout == "long" or _is_long(sheet, columns, case, rater, answer):
            return _long(sheet, columns, case, rater, answer)
    if columns.named["order"]:
        raise InputError(f"{option('order')} needs one row an answer, but {sheet.name} is wide.")
    from tiebreak.tables.reading.wide import read_wide

    return read_wide(sheet, columns, vocabulary, layout, cases)


def _is_long(
    sheet: Sheet, columns: Columns, case: int | None, rater: int | None, answer: int | None
) -> bool:
    """A wide table may have a `label` column beside its raters, but then has one row a case."""
    if columns.named["decision"] or columns.named["probability"]:
        return True
    if rater is not None:
        return case is not None or answer is not None or hints.repeats(sheet, rater)
    if answer is None:
        return False
    key = case if case is not None else next((i for i, n in enumerate(sheet.header) if n), 0)
    return key == answer or hints.repeats(sheet, key) or sum(map(bool, sheet.header)) < 4


def _answer_column(sheet: Sheet, columns: Columns) -> int | None:
    roles = ["probability"] if columns.named["probability"] else ["decision", "probability"]
    return next((i for role in roles if (i := sheet.role(role, columns)) is not None), None)


def _only_other_column(sheet: Sheet, columns: Columns, case: int, rater: int) -> int | None:
    known = {"", *columns.names("order"), *columns.names("assisted")}
    taken = {rater, case, *sheet.named("case", columns)}
    others = [
        i
        for i, name in enumerate(sheet.plain_header)
        if name not in known and not columns.describes_cases(name) and i not in taken
    ]
    if len(others) != 1 or hints.is_of_the_case(sheet, case, others[0]):
        return None
    return others[0]


def _long(
    sheet: Sheet, columns: Columns, case: int | None, rater: int | None, answer: int | None
) -> Entries:
    assisted, order = sheet.role("assisted", columns), sheet.role("order", columns)
    if case is None or rater is None or (answer is None and assisted is None):
        raise hints.lacking_columns(sheet, case, rater, answer)
    hints.refuse_lookalikes(sheet, columns, case, rater, answer)
    key = key_columns(sheet, columns, case, rater)
    with threads() as executor:
        pending = [executor.submit(sheet.cells, position) for position in (rater, answer)]
        about = describing(sheet, key, {rater, answer, order, assisted})
        raters, answers = (cells.result() for cells in pending)
    used = [sheet.header[i] for i in (*key, rater, answer) if i is not None]
    are_usual = set(used) <= {"case", "rater", "decision", "probability"}
    return Entries(
        about.case,
        raters,
        answers,
        about,
        "one row an answer" + ("" if are_usual else f", from {', '.join(map(repr, used))}"),
        "rows" if order is None else "stated",
        None if order is None else sheet.cells(order),
        answer is not None and sheet.plain_header[answer] in columns.names("probability"),
        None if assisted is None else sheet.cells(assisted),
        _role_column(sheet, columns, key[0], {*key, rater, answer}),
    )


def _role_column(sheet: Sheet, columns: Columns, case: int, taken: set[int | None]) -> Cells | None:
    if sheet.plain_header.count("role") != 1 or columns.describes_cases("role"):
        return None
    position = sheet.plain_header.index("role")
    is_other = position in taken or hints.is_of_the_case(sheet, case, position)
    return None if is_other else sheet.cells(position)


def _turns(sheet: Sheet, columns: Columns) -> list[dict[str, int]]:
    """The positions of rater_1 and decision_1, of rater_2 and decision_2, ..., by their roles."""
    roles = {name: r for r in ("rater", "decision", "assisted") for name in columns.names(r)}
    roles["role"] = "role"
    # Such as annotator_1_id and annotator_1_label.
    roles |= {
        f"{r}_{d}": "decision" for r in columns.names("rater") for d in columns.names("decision")
    }
    found: dict[int, dict[str, int]] = {}
    for i, name in enumerate(sheet.plain_header):
        parts = re.fullmatch(r"(\D+?)_?(\d{1,3})(_\D+|)", name)
        if parts and (role := roles.get(parts[1] + parts[3])):
            found.setdefault(int(parts[2]), {})[role] = i
    turns = (found[number] for number in sorted(found))
    return [turn for turn in turns if "rater" in turn and turn.keys() & {"decision", "assisted"}]


def _numbered(sheet: Sheet, key: list[int], turns: list[dict[str, int]]) -> Entries:
    about = describing(sheet, key, {i for turn in turns for i in turn.values()})
    roles = {"rater", "decision"}.union(*turns)
    grids = {role: sheet.cells(*(turn.get(role) for turn in turns)) for role in roles}
    filled = np.any([grids[role].filled for role in roles & {"decision", "assisted"}], axis=0)
    row, turn = np.nonzero(filled.reshape(len(turns), -1).T)
    cells = {role: grid.take(turn * len(sheet) + row) for role, grid in grids.items()}
    return Entries(
        about.case.at(row),
        cells["rater"],
        cells["decision"],
        about,
        "one row a case, with numbered answers",
        "stated",
        assisted=cells.get("assisted"),
        role=cells.get("role"),
        is_log="humans_used" in sheet.plain_header,
        rows=row.take,
    )
