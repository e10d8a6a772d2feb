"""Messages that name the real cause, where a long table's columns are missing or mistaken.

What is guessed here is only ever suggested.
"""

import re
from collections.abc import Sequence

import numpy as np

from tiebreak.errors import InputError, option
from tiebreak.tables.ratings import plain
from tiebreak.tables.reading.columns import USUAL_NAMES, Columns
from tiebreak.tables.reading.entries import CaseColumns, Entries, Rows
from tiebreak.tables.reading.keys import distinct, varies_within
from tiebreak.tables.reading.numbers import as_order
from tiebreak.tables.reading.sheet import ONE_HEADER_ROW, Sheet
from tiebreak.tables.reading.wording import listing

FEWEST_ROWS, LOOKED_AT = 10, 5000
"""The rows on which hints rest."""
REPEATS = 1.5
"""A column repeats if it has this many rows for each of its values."""
CROSSED = 0.95
"""In at least this share of the rows, the pair of a case and a rater is a new one."""
FEW_LABELS = 20
TELLS_APART = 0.25
"""A column may tell a rater's repeats apart if it differs in more than this share of them."""
_LIKELY = {
    "case": re.compile(r"hit_?id|task_?id|unit_?id|^input|id$"),
    "rater": re.compile(
        r"worker|annotat|rater|judge|user|particip|subject|doctor|person|evaluator|grader|\bwho"
    ),
    "decision": re.compile(r"^answer|^output|choice|winner|verdict|label|rating|score"),
}
_TIME = re.compile(r"timestamp|_at$|(^|_)date_?(time)?$|submit_?time")


def repeats(sheet: Sheet, position: int) -> bool:
    cells = sheet.cells(position)
    return bool(len(cells.words)) and cells.filled.sum() >= REPEATS * len(cells.words)


def is_of_the_case(sheet: Sheet, case: int, position: int) -> bool:
    """Whether a column has one value a case, though the cases have several rows."""
    top = sheet.head(LOOKED_AT)
    if len(top) < FEWEST_ROWS or not repeats(top, case) or not top.cells(position).filled.all():
        return False
    return not varies_within(top.cells(case), top.cells(position))


def lacking_columns(
    sheet: Sheet, case: int | None, rater: int | None, answer: int | None
) -> InputError:
    found = {"case": case, "rater": rater, "decision": answer}
    lacking = [role for role, position in found.items() if position is None]
    text = f"{sheet.name} has no {' or '.join(lacking)} column among {sheet.names}."
    if rater is None and {"count", "n", "votes"} & set(sheet.plain_header):
        text += " Counts of votes name no raters, so give the answers that were counted."
    likely = _likely_columns(sheet.head(LOOKED_AT), found)
    settings = " and ".join(option(role, likely.get(role)) for role in lacking)
    text += f" {'Try' if likely else 'Name it with' if len(lacking) == 1 else 'Use'} {settings}."
    if len(lacking) > len(likely):
        text += f" If the table is wide, say so with {option('layout')}."
    return InputError(text)


def no_raters(sheet: Sheet) -> InputError:
    roles = ("case", "rater", "decision")
    likely = _likely_columns(sheet.head(LOOKED_AT), dict.fromkeys(roles))
    case, rater, decision = (option(r, likely[r] if len(likely) == 3 else None) for r in roles)
    return InputError(
        f"{sheet.name} has neither a rater and a decision column, nor a column of answers for each "
        f"rater, among {sheet.names}. If a row is one answer, try {case}, {rater} and {decision}. "
        f"If it is a case, list the raters in {option('rater_columns')}."
    )


def _likely_columns(sheet: Sheet, found: dict[str, int | None]) -> dict[str, str]:
    found, likely = dict(found), {}
    for role in ("rater", "case", "decision"):
        if found[role] is not None:
            continue
        free = [i for i, name in enumerate(sheet.header[:100]) if name and i not in found.values()]
        free.sort(key=lambda i: not _LIKELY[role].search(sheet.plain_header[i]))
        found[role] = next((i for i in free if _fits(sheet, i, role, found)), None)
        if (position := found[role]) is not None:
            likely[role] = sheet.header[position]
    return likely


def _fits(sheet: Sheet, position: int, role: str, found: dict[str, int | None]) -> bool:
    cells = sheet.cells(position)
    if len(cells.words) < 2 or not repeats(sheet, position):
        return False
    if role == "decision":
        if _LIKELY[role].search(sheet.plain_header[position]):
            return True
        groups = [sheet.cells(i) for i in (found["case"], found["rater"]) if i is not None]
        return len(cells.words) <= FEW_LABELS and all(
            varies_within(group, cells) for group in groups
        )
    other = found["rater" if role == "case" else "case"]
    if other is None:
        return bool(_LIKELY[role].search(sheet.plain_header[position]))
    return _cross(sheet, position, other)


def _cross(sheet: Sheet, one: int, other: int) -> bool:
    """Whether two columns are like a case and a rater: hardly any pair of their values recurs."""
    return distinct(sheet, [one, other]) >= CROSSED * len(sheet)


def looks_long(sheet: Sheet, answers: Sequence[int]) -> bool:
    """Whether two other columns are like a case and a rater, so that a row is one rater's.

    Beside several columns of answers, one of the two must also be named like a rater.
    """
    top = sheet.head(LOOKED_AT)
    others = np.setdiff1d(range(len(top.header)), answers)[:40].tolist()
    named = [i for i in others if len(answers) == 1 or _LIKELY["rater"].search(top.plain_header[i])]
    raters = [i for i in named if repeats(top, i)]
    pairs = ((rater, i) for i in others if raters and repeats(top, i) for rater in raters)
    return len(top) >= FEWEST_ROWS and any(_cross(top, *pair) for pair in pairs)


def refuse_lookalikes(
    sheet: Sheet, columns: Columns, case: int, rater: int, answer: int | None
) -> None:
    """Refuse an `id` that numbers the answers, and a `label` that is the case's own."""
    top, names = sheet.head(LOOKED_AT), sheet.plain_header
    if names[case] == "id" and not columns.named["case"] and len(top) >= FEWEST_ROWS:
        is_counter = distinct(top, [case]) == len(top) and repeats(top, rater)
        likely = _likely_columns(top, {"case": None, "rater": rater, "decision": answer})
        if is_counter and "case" in likely and distinct(sheet, [case]) == len(sheet):
            raise InputError(
                f"{sheet.name}: no {sheet.header[case]!r} has two answers, so it may number the "
                f"answers and not the cases. Give {option('case', likely['case'])}, or "
                f"{option('case', sheet.header[case])} if that is right."
            )
    if answer is None or columns.named["decision"] or columns.named["probability"]:
        return
    usual = {*USUAL_NAMES["decision"], *USUAL_NAMES["probability"]} & {*columns.names("decision")}
    rivals = [i for i, name in enumerate(names) if name in usual and i != answer]
    if rivals and not varies_within(cases := sheet.cells(case), sheet.cells(answer)):
        for rival in (i for i in rivals if varies_within(cases, sheet.cells(i))):
            raise InputError(
                f"{sheet.name}: all raters of a case have the same {sheet.header[answer]!r}, so "
                f"the answers may be in {sheet.header[rival]!r}. Name theirs with "
                f"{option('decision')}, and any right answers with {option('truth')}."
            )


def mend_for_repeats(entries: Entries, earlier: Rows, later: Rows) -> str:
    """What to do about a rater's several answers to a case."""
    first, second = entries.rows(earlier), entries.rows(later)
    latest = f"let the last count with {option('latest', True)}"
    if entries.order == "columns" and (first == second).all():
        return f"If the two of that name are different, rename one. {ONE_HEADER_ROW}"
    telling = []
    for name, cells in entries.about_cases.columns.items():
        is_grouping = len(cells.words) * REPEATS <= len(cells.codes)
        if is_grouping and np.mean(cells.codes[first] != cells.codes[second]) > TELLS_APART:
            telling.append(name)
    if entries.order == "columns" and (key := _unique_key(entries.about_cases)):
        return f"If each row is a case of its own, give {option('case', key)}. If not, {latest}."
    if not telling:
        return (
            f"Remove one, or {latest}. If these are not a case and a rater, name the right columns "
            f"with {option('case')}, {option('rater')} and {option('decision')}."
        )
    grouped = f", or {option('by', telling[0])} to a command" if len(telling) == 1 else ""
    return (
        f"The repeats differ in {listing(telling)}. If these are different cases, give it as "
        f"a further column in {option('case')}{grouped}. If not, {latest}."
    )


def refuse_rows_against_time(entries: Entries, earlier: Rows, later: Rows) -> None:
    """Where an export has the newest answers first, the last row is not the latest answer."""
    first, second = entries.rows(earlier), entries.rows(later)
    for name, cells in entries.about_cases.columns.items():
        if not _TIME.search(plain(name)):
            continue
        try:
            times = cells.spread(as_order(cells), np.nan)
        except InputError:  # the column is not used, and may hold anything
            continue
        if (against := times[first] > times[second]).any():
            raise InputError(
                f"{cells.place(int(second[against][0]))}: the rater's answer further up has a "
                f"later time. Give {option('order', name)} to say which is the latest."
            )


def _unique_key(about: CaseColumns) -> str | None:
    rows = about.case.filled.sum()
    identifiers = (name for name in about.columns if name.casefold().endswith("id"))
    return next((n for n in identifiers if len(about.columns[n].words.unique()) == rows), None)
