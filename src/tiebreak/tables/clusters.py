"""Which cases belong together, such as the images of one patient or the replies to one prompt."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from tiebreak.arrays import Floats, Ints
from tiebreak.errors import InputError, option
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.tables.counts import Counts
from tiebreak.tables.extras import is_extra
from tiebreak.tables.luck import LUCK
from tiebreak.tables.ratings import Ratings, plain
from tiebreak.tables.scores import percentile

Cluster = str | Literal[False] | None
"""A column's name; None to look for one; False or "none" for no column."""

FEWEST_BY_NAME = 5
"""A `study` or `prompt` column with fewer values names the data sets or the variants under test."""
MANY_GROUPS = 20
"""A column with fewer is a fact about the cases, such as their site, whatever it explains."""
SMALL_GROUP = 200
"""The same holds of larger groups than this, unless there are still more of them."""
TREND = 0.25
"""Neighbouring values that differ by less than this of the usual are of a scale, such as age."""

_IDENTIFIER = re.compile(
    r"(patient|subject|study_?instance|study|exam|accession|encounter|prompt|conversation)"
    r"_?(id|uid|identifier|no\.?|nr|num|number|code|key|index|idx|#)?|mrn|same_case"
)
# `decide` writes all but the first.
_NOT_GROUPS = ("truth", "decision", "backed_by", "chosen_raters")


class Clusters(NamedTuple):
    column: str
    code: Ints
    """For each case, a number from 0 that it shares with the cases of its cluster."""

    @property
    def size(self) -> int:
        return int(self.code.max(initial=-1)) + 1

    @property
    def finding(self) -> Finding:
        return cases_clustered(self.column, self.size)

    def splits(self, other: "Clusters") -> bool:
        return len(pd.unique(other.code * self.size + self.code)) > other.size


def find_clusters(
    ratings: Ratings, cluster: Cluster = None, counts: Counts | None = None
) -> Clusters | None:
    """The clusters of the cases, or None where each case stands alone."""
    if cluster is False or plain(cluster or "") == "none":
        return None
    if cluster is not None:
        named = _clusters(ratings.column(cluster))
        if named.size < 2:
            raise InputError(
                f"{option('cluster')}: all cases have the same {named.column!r}, so no interval is "
                "possible. Name a column that tells patients, studies or prompts apart."
            )
        return named
    columns = [
        column
        for name, column in ratings.cases.items()
        if name not in ratings.machines
        and plain(name) not in _NOT_GROUPS
        and not is_extra(str(name))
    ]
    groups = [
        _clusters(each) for each in columns if FEWEST_BY_NAME <= each.nunique() < each.count()
    ]
    by_name = [each for each in groups if _IDENTIFIER.fullmatch(plain(each.column))]
    if len(by_name) == len(groups) <= 1:
        return next(iter(by_name), None)
    inflation = _inflations(groups, counts or Counts(ratings))
    alike = [each for each in groups if inflation.get(each.column, 1) > 1]
    whole = [each for each in by_name + alike if not any(map(each.splits, alike))]
    if whole:
        return min(whole, key=lambda each: each.size)  # patients contain studies
    return max(alike, key=lambda each: inflation[each.column], default=None)


def _clusters(column: pd.Series) -> Clusters:
    code, labels = pd.factorize(column, sort=True)
    blank = code < 0
    code[blank] = len(labels) + np.arange(blank.sum())
    return Clusters(str(column.name), code)


def _inflations(groups: list[Clusters], counts: Counts) -> dict[str, float]:
    """For the columns that may identify many small groups: how alike their cases are."""
    places = {each.column: _places(each, counts.ratings.cases[each.column]) for each in groups}
    usable = {column: place for column, place in places.items() if place is not None}
    traits = list(_traits(counts)) if usable else []
    return {
        column: max(_inflation(place, trait, LUCK / len(traits)) for trait in traits)
        for column, place in usable.items()
    }


def _places(groups: Clusters, column: pd.Series) -> Ints | None:
    """Each case's group in natural order, unless the groups are few, or large, or measurements."""
    sizes = np.bincount(groups.code)
    typical = sizes @ sizes / sizes.sum()
    if (sizes > 1).sum() < MANY_GROUPS or typical > max(SMALL_GROUP, len(sizes)):
        return None
    example = np.empty(len(sizes), np.int64)
    example[groups.code] = np.arange(len(column))
    try:
        numbers = column.iloc[example].astype(float).to_numpy()
    except (TypeError, ValueError):
        return groups.code
    return None if (numbers % 1 > 0).any() else numbers.argsort().argsort()[groups.code]


def _traits(counts: Counts) -> Iterator[Floats]:
    """What the cases of a cluster may share, NaN where it is not known."""
    rated = np.where(counts.answers > 0, 1, np.nan)
    judged: Floats = np.where(counts.known, 1, np.nan)
    yield counts.share(counts.largest) * rated
    yield counts.share(counts.right) * rated * judged
    if counts.two_classes:
        yield counts.share(counts.yeses) * rated
        yield judged * counts.truth
    if len(counts.scores) and counts.two_classes:  # how far the machines are misled
        rank = pd.Series(np.mean([percentile(scores) for scores in counts.scores], axis=0))
        lead = (rank - rank.groupby(counts.truth).transform("mean")).to_numpy()
        yield judged * lead * (2 * counts.truth - 1)
    elif len(counts.scores):
        yield (counts.scores == counts.truth).mean(axis=0) * judged


def _inflation(group: Ints, values: Floats, level: float) -> float:
    """By how much the groups multiply the variance of the mean, or 1 if they may not at all.

    It is an analysis of variance in which each group is set against its neighbour, so that a trend
    counts for nothing.
    """
    seen = ~np.isnan(values)
    group, values = group[seen], values[seen]
    sizes, totals = np.bincount(group), np.bincount(group, values)
    if (sizes > 1).sum() < MANY_GROUPS:
        return 1
    sizes, means = sizes[sizes > 0], totals[sizes > 0] / sizes[sizes > 0]
    freedom = len(sizes) - 1, len(values) - len(sizes)
    between = sizes @ (means - values.mean()) ** 2 / freedom[0]
    within = max(float(values @ values - sizes @ means**2), 1e-9) / freedom[1]
    local = np.mean(np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1]))
    # Successive differences overlap, which leaves them two thirds of their degrees of freedom.
    luck = fdtrc(2 * freedom[0] / 3, freedom[1], local / within)
    return between / values.var() if luck < level and local > TREND * between else 1


@finding(Severity.NOTE)
def cases_clustered(column: str, clusters: int) -> str:
    return (
        f"Cases with the same {column!r} are kept together as {clusters:,} clusters, since they "
        f"are not independent evidence. {option('cluster', 'none')} turns that off."
    )
