"""The options that `evaluate` and `advise` share, checked once."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from tiebreak import checks
from tiebreak.arrays import Bools
from tiebreak.errors import InputError, option
from tiebreak.tables.clusters import Cluster
from tiebreak.tables.design import Design, find_design
from tiebreak.tables.extras import is_from_decide
from tiebreak.tables.ratings import ABSTAINED, Ratings, expect_ratings

MAX_CASE_REPEATS = 25_000_000  # held-out decisions are kept for every repeat and case
RAREST = 1e-8

_PREVALENCE = "positive cases, above 0 and below 1: 0.02 for 2%"
_TOP = "the raters to keep, above 0 and up to 1: 0.25 for the best quarter"


class Group(NamedTuple):
    """Some of a table's cases, which keep what only the whole table can show of its design."""

    whole: Design
    cases: Bools


Table = Ratings | Group


@dataclass(kw_only=True)
class Settings:
    cluster: Cluster = None
    repeats: int | None = None
    seed: int = 0
    prevalence: float | None = None
    threshold: float | None = None
    low: float | None = None
    high: float | None = None
    top: float | None = None
    consensus: bool = False
    design: str | None = None
    truth_source: str | None = None
    look_cost: float = 1
    """The price of a rater who has none of their own."""
    most_repeats: int = 1000
    """What a small table gets by default."""

    def __post_init__(self) -> None:
        self.seed = checks.seed_or_fresh(self.seed)
        if self.repeats is not None:
            self.repeats = checks.whole("repeats", self.repeats, 1, 100_000)
        if self.prevalence is not None:
            _check_share("prevalence", self.prevalence, RAREST, 1 - RAREST, _PREVALENCE)
        for name, value in self.cuts.items():
            checks.number(name, value)
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError(f"{option('low', self.low)} is above {option('high', self.high)}.")
        if self.top is not None:
            _check_share("top", self.top, RAREST, 1, _TOP)
        if self.top is not None and self.consensus:
            raise InputError(
                f"{option('top')} chooses the raters who agree most with the others, so "
                f"{option('consensus', True)} cannot judge that choice. It needs a truth."
            )

    @property
    def cuts(self) -> dict[str, float]:
        """Those of the threshold and the band's ends that are fixed."""
        given = {"threshold": self.threshold, "low": self.low, "high": self.high}
        return {name: value for name, value in given.items() if value is not None}

    @property
    def band(self) -> list[str]:
        """The names of the band's ends that are fixed."""
        return [name for name in ("low", "high") if name in self.cuts]

    def design_of(self, table: Table, grouped: bool = False) -> Design:
        if isinstance(table, Group):
            return table.whole.subset(table.cases)
        self.check_table(table)
        return find_design(
            table, self.design, self.truth_source, self.cluster, not self.consensus, grouped
        )

    def check_table(self, ratings: Ratings) -> None:
        is_log = is_from_decide(expect_ratings(ratings))  # whose rule may ask no human
        if not (ratings.decision != ABSTAINED).any() and ratings.assisted is None and not is_log:
            raise InputError("the table holds no decision by any rater.")
        most = max(MAX_CASE_REPEATS // len(ratings.cases), 1)
        if self.repeats is not None and self.repeats > most:
            raise InputError(
                f"{option('repeats')} is {self.repeats:,}, and the limit for "
                f"{len(ratings.cases):,} cases is {most:,}. More would not change the result."
            )
        for name in self.cuts:
            if not ratings.machines:
                raise InputError(
                    f"{option(name)} needs machine scores. Name their column with "
                    f"{option('machine')}."
                )
        for name in ("prevalence", "threshold", "low"):
            if len(ratings.classes) > 2 and getattr(self, name) is not None:
                raise InputError(
                    f"{option(name)} needs two classes, and there are {len(ratings.classes):,}."
                )


def _check_share(name: str, value: Any, low: float, high: float, of_what: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{option(name)} is {value!r}. Give the share of {of_what}.")
