"""The list of cases for the next human. It shows no answer, no score and no count of either."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tiebreak.errors import InputError
from tiebreak.live.cells import EMPTY, as_codes
from tiebreak.live.columns import NEEDS_HUMAN, RATER
from tiebreak.live.logbook import read_text_table
from tiebreak.live.staff import Staff
from tiebreak.rules.agents import HUMAN
from tiebreak.tables import extras
from tiebreak.tables.policy import BLANK, EVERY_CASE, Policy, Procedure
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
    waiting = decided[decided["decision"] == NEEDS_HUMAN]
    if rater is not None:
        return pd.DataFrame(
            {"case": _for_rater(waiting, expect_ratings(ratings), str(rater).strip())}
        )
    if "next_role" not in decided:
        return pd.DataFrame({"case": waiting.index})
    return pd.DataFrame({"case": waiting.index, "role": waiting["next_role"].fillna(HUMAN).array})


def _for_rater(waiting: pd.DataFrame, ratings: Ratings, rater: str) -> pd.Index:
    answered = ratings.case[ratings.rater == ratings.raters.get_indexer(pd.Index([rater]))]
    wanted = ~waiting.index.isin(ratings.cases.index[answered])
    for column in filter(RATER.fullmatch, waiting.columns):
        wanted &= np.asarray(waiting[column] != rater)
    if extras.UNUSED in waiting:
        wanted &= ~extras.lists(waiting[extras.UNUSED], rater)
    if not len(waiting):
        return waiting.index
    if "policy" in waiting.attrs:
        policy = Policy.model_validate_json(waiting.attrs["policy"])
    else:  # the decisions have been through a file
        policy = Policy(groups={EVERY_CASE: Procedure(rule=waiting["rule"].iloc[0])})
    group = pd.Series(EVERY_CASE, waiting.index)
    if policy.by is not None:
        group = next(
            cells.fillna(BLANK)
            for name, cells in waiting.items()
            if plain(name) == plain(policy.by)
        )
    roles = waiting.get("next_role", pd.Series(HUMAN, waiting.index)).fillna(HUMAN)
    ratings = extras.with_raters(ratings, pd.Index([rater]))
    for name, procedure in policy.groups.items():
        staff = Staff.of(ratings, policy, procedure)
        wanted &= np.asarray((group != name) | roles.isin(staff.open_to(rater)))
    return waiting.index[wanted]


def is_bare_list(path: Path, cases: pd.Index, roles: set[str]) -> bool:
    """Whether a file holds known cases and roles alone, and so nothing that anyone has typed."""
    try:
        table = read_text_table(path)
    except (ValueError, csv.Error, pa.ArrowException):
        return False
    if table.column_names not in (["case"], ["case", "role"]):
        return False
    known = zip(table.columns, (cases, pd.Index(sorted(roles), dtype="str")), strict=False)
    return all(
        (as_codes(tidy(cells.combine_chunks()).to_pandas(), words) != EMPTY).all()
        for cells, words in known
    )
