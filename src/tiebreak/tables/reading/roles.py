"""Each rater's role and price, from a table of roles or from the ratings table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from tiebreak.errors import InputError, option
from tiebreak.rules.agents import ADVISED, MACHINE
from tiebreak.tables.ratings import Ratings, plain
from tiebreak.tables.reading import wording
from tiebreak.tables.reading.cases import refuse_respellings
from tiebreak.tables.reading.cells import Cells
from tiebreak.tables.reading.columns import USUAL_NAMES, Columns
from tiebreak.tables.reading.entries import Entries
from tiebreak.tables.reading.factorize import renumber, unite
from tiebreak.tables.reading.numbers import as_amounts
from tiebreak.tables.reading.sheet import Sheet

MOST_UNSTATED_ROLES = 4
"""More are likelier to be job titles, and would multiply the rules that `advise` searches."""


def with_listed_roles(ratings: Ratings, sheet: Sheet, columns: Columns) -> Ratings:
    rater = sheet.find([*columns.names("rater"), *USUAL_NAMES["rater"], "name", "id", ""])
    role, price = sheet.find(["role"]), sheet.find(["price"])
    if rater is None or role is None:
        raise InputError(
            f"{sheet.name} has the columns {sheet.names}. A table of roles needs 'rater' and "
            "'role', and may have 'price'."
        )
    raters, roles, prices = (sheet.cells(position).sound() for position in (rater, role, price))
    return _with_roles(ratings, raters, roles, prices)


def with_own_roles(ratings: Ratings, entries: Entries) -> Ratings:
    """Outside a log, a column called `role` may mean something else, such as a speaker's."""
    if not entries.role or not (entries.is_log or len(entries.role.words) > 1):
        return ratings
    if not entries.is_log and (roles := len(entries.role.words)) > MOST_UNSTATED_ROLES:
        reason = f"It has {roles:,} values. If they are roles, give them in {option('roles')}."
        return replace(ratings, findings=(*ratings.findings, wording.roles_not_read(reason)))
    try:
        return _with_roles(ratings, entries.rater, entries.role.sound())
    except InputError as error:
        if entries.is_log:
            raise
        return replace(ratings, findings=(*ratings.findings, wording.roles_not_read(f"At {error}")))


def _with_roles(ratings: Ratings, rater: Cells, role: Cells, price: Cells | None = None) -> Ratings:
    """The ratings with these roles. Whoever has a role is a rater, even before any answer."""
    _check_names(role, ratings)
    active = pa.array(list(ratings.raters), pa.string())
    (old, listed), raters = unite(active, rater.words, sort=True)
    unmatched = np.isin(listed, old, invert=True)
    refuse_respellings(rater, unmatched, active.filter(np.isin(old, listed, invert=True)), "rater")
    names = np.array([*role.words.to_pylist(), ""], object)
    roles = pd.DataFrame(
        {"role": pd.array([""] * len(raters), "str"), "price": np.nan},
        index=pd.Index(raters.to_pandas(), name="rater"),
    )
    rows = _one_row_a_rater(rater, role)
    roles.iloc[listed[rater.codes[rows]], 0] = names[role.codes[rows]]
    if price:
        values = as_amounts(price, "price")
        rows = _one_row_a_rater(rater, price)
        roles.iloc[listed[rater.codes[rows]], 1] = values[price.codes[rows]]
    counts = {str(name): int(n) for name, n in roles["role"].value_counts().sort_index().items()}
    without = counts.pop("", 0)
    findings = [wording.roles_read(counts, without)]
    if len(listed) and unmatched.all() and len(ratings.case):
        findings.append(wording.roles_unmatched(rater.words[:3].to_pylist()))
    return replace(
        ratings,
        raters=roles.index,
        rater=renumber(ratings.rater, old),
        roles=roles,
        findings=(*ratings.findings, *findings),
    )


def _check_names(role: Cells, ratings: Ratings) -> None:
    taken = {plain(name) for name in (MACHINE, ADVISED, *ratings.machines)}
    names = role.words.to_pylist()
    if any(bad := [plain(name) in taken or "+" in name for name in names]):
        role.refuse(np.array(bad), "already means something in a rule. Rename the role.")
    if (again := pd.Index(map(plain, names)).duplicated()).any():
        role.refuse(again, "is another spelling of a role in this table. Write both alike.")


def _one_row_a_rater(rater: Cells, values: Cells) -> np.ndarray:
    if (orphans := values.filled & ~rater.filled).any():
        cell = int(orphans.argmax())
        raise InputError(f"{values.place(cell)}: {values.text(cell)!r} has no rater. Fill that in.")
    given = pd.DataFrame({"rater": rater.codes, "value": values.codes})[values.filled]
    given = given.drop_duplicates()
    if len(again := given.index[given["rater"].duplicated()]):
        cell = again[0]
        raise InputError(
            f"{values.place(cell)}: {values.text(cell)!r} conflicts with an earlier row for the "
            f"rater {rater.text(cell)!r}. Keep one."
        )
    return given.index.to_numpy()
