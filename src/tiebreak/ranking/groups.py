"""Groups of raters: their similarity, and the best and the worst."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from tiebreak.arrays import Ints
from tiebreak.errors import InputError, suggest
from tiebreak.ranking.arithmetic import ratio_or_nan
from tiebreak.ranking.similarity import compare
from tiebreak.ranking.validation.raters import performance
from tiebreak.ranking.variables import Variables
from tiebreak.ranking.votes import Votes
from tiebreak.tables.ratings import ABSTAINED, Ratings, expect_ratings


def group_similarity(ratings: Ratings, members: Iterable[object]) -> float:
    """How alike a group of raters decide, which the similarity paper finds to predict its accuracy.

    Args:
        ratings: From `read_ratings`.
        members: The names of two raters or more.

    Returns:
        The mean agreement of all pairs of `members` who share a case, or NaN if none do.

    Examples:
        >>> import pandas as pd, tiebreak as tb
        >>> table = pd.DataFrame({"case": [1, 2], "ann": [1, 0], "bob": [1, 1], "cy": [1, 0]})
        >>> tb.group_similarity(tb.read_ratings(table), ["ann", "bob"])
        0.5
    """
    expect_ratings(ratings)
    names = list(dict.fromkeys(map(str, [members] if isinstance(members, str) else members)))
    if len(names) < 2:
        raise InputError(f"members: a group needs two raters or more, not {names}.")
    place = np.full(len(ratings.raters), -1, np.int32)
    for number, name in enumerate(names):
        if name not in ratings.raters:
            raise InputError(f"members: no rater {name!r}. " + suggest(name, ratings.raters[:50]))
        place[ratings.raters.get_loc(name)] = number
    kept = np.flatnonzero((place >= 0).take(ratings.rater) & (ratings.decision != ABSTAINED))
    columns = ratings.case[kept], place[ratings.rater[kept]], ratings.decision[kept]
    return _similarity(Votes.of(*columns, (len(ratings.cases), len(names)), len(ratings.classes)))


def best_and_worst(
    votes: Votes, names: pd.Index, order: Ints, size: int, truth: Ints | None
) -> Variables:
    """The groups at the two ends of `order`, which is how the paper forms them for Figs. 6 and S8.

    Seeking the group that agrees most among itself would instead find whoever copies each other.
    """
    members = np.array([order[:size], order[::-1][:size]])
    tables = [votes.among(group) for group in members]
    found: Variables = {
        "end": ["best", "worst"],
        "group_members": (
            ("end", "member"),
            np.asarray(names[members.ravel()], str).reshape(2, -1),
        ),
        "group_similarity": ("end", [_similarity(table) for table in tables]),
    }
    if truth is not None:
        right = [table.plurality_is_right(truth)[0] for table in tables]
        accuracy = [performance(each, truth, votes.classes) for each in right]
        found["group_accuracy"] = ("end", "metric"), accuracy
    return found


def _similarity(table: Votes) -> float:
    pairs = compare(table, copiers=False)
    return float(ratio_or_nan(np.nansum(pairs.similarity * pairs.partners), pairs.partners.sum()))
