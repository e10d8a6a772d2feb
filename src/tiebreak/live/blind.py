"""The list of cases for the next human. It shows no answer, no score and no count of either."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Bools
from tiebreak.errors import InputError
from tiebreak.live.cells import EMPTY, TEXT, as_codes
from tiebreak.live.columns import NEEDS_HUMAN, RATER
from tiebreak.live.logbook import read_text_table
from tiebreak.live.staff import Staff
from tiebreak.rules.agents import HUMAN
from tiebreak.tables import extras
from tiebreak.tables.policy import BLANK, Policy, Procedure
from tiebreak.tables.ratings import Ratings, expect_ratings, plain
from tiebreak.tables.reading.cells import tidy


def next_cases(
    decided: pd.DataFrame, ratings: Ratings | None = None, rater: str | None = None
) -> pd.DataFrame:
    """The blind list of the cases that need a human.

    Args:
        decided: What `decide` returns.
        ratings: The table that it was given, which `rater` needs.
        rater: List only the cases that this rater has not seen, and may be asked about.

    Returns:
        A `case` column. Without `rater`, a rule with roles adds the `role` that must see each.

    Examples:
        >>> import pandas as pd, tiebreak as tb
        >>> table = pd.DataFrame({"case": ["a", "b"], "ann": [0, None], "machine": [0.9, 0.8]})
        >>> ratings = tb.read_ratings(table)
        >>> tb.next_cases(tb.decide(ratings, threshold=0.5), ratings, rater="ann").case.tolist()
        ['b']
    """
    if not isinstance(decided, pd.DataFrame) or "decision" not in decided:
        raise InputError("the cases that wait are found in what `decide` returns.")
    waits = (decided["decision"] == NEEDS_HUMAN).to_numpy()
    if rater is not None:
        cases = _for_rater(decided[waits], expect_ratings(ratings), str(rater).strip())
        return pd.DataFrame({"case": cases})
    listed = pd.DataFrame({"case": decided.index[waits]})
    if "next_role" in decided:
        listed["role"] = decided["next_role"].array[waits].fillna(HUMAN)
    return listed


def _for_rater(waiting: pd.DataFrame, ratings: Ratings, rater: str) -> pd.Index:
    if waiting.empty:
        return waiting.index
    ratings = extras.with_raters(ratings, pd.Index([rater]))
    return waiting.index[~_has_seen(waiting, ratings, rater) & _may_take(waiting, ratings, rater)]


def _has_seen(waiting: pd.DataFrame, ratings: Ratings, rater: str) -> Bools:
    answered = ratings.cases.index[ratings.case[ratings.rater == ratings.raters.get_loc(rater)]]
    seen = as_codes(waiting.index, answered) != EMPTY
    for column in filter(RATER.fullmatch, waiting.columns):
        seen |= (waiting[column] == rater).to_numpy()
    if extras.UNUSED in waiting:
        seen |= extras.lists(waiting[extras.UNUSED], rater)
    return np.asarray(seen)


def _may_take(waiting: pd.DataFrame, ratings: Ratings, rater: str) -> Bools:
    if "policy" in waiting.attrs:
        policy = Policy.model_validate_json(waiting.attrs["policy"])
        names = {plain(name): name for name in waiting.columns}
        by = None if policy.by is None else waiting[names[plain(policy.by)]].fillna(BLANK)
    else:  # the decisions have been through a file, which tells each case's rule
        by = waiting["rule"]
        policy = Policy(by="rule", groups={rule: Procedure(rule=rule) for rule in by.unique()})
    roles = waiting.get("next_role", pd.Series(HUMAN, waiting.index)).fillna(HUMAN)
    allowed = np.zeros(len(waiting), bool)
    for group, staff in Staff.by_group(ratings, policy).items():
        in_group = by is None or (by == group).to_numpy()
        allowed |= in_group & roles.isin(staff.open_to(rater)).to_numpy()
    return allowed


def is_bare_list(path: Path, cases: pd.Index, roles: set[str]) -> bool:
    """Whether a file holds known cases and roles alone, and so nothing that anyone has typed."""
    try:
        table = read_text_table(path)
    except (ValueError, csv.Error, pa.ArrowException):
        return False
    if table.column_names not in (["case"], ["case", "role"]):
        return False
    listed = [tidy(column.combine_chunks()).unique().cast(TEXT) for column in table.columns]
    known = pa.array(cases, TEXT), pa.array(roles, TEXT)
    # The list is the shorter, so it is the one to be hashed.
    return all(
        len(words.filter(pc.is_in(words, cells)).unique()) == len(cells)
        for cells, words in zip(listed, known, strict=False)
    )
