"""A log is a table in which earlier answers decided whether another human was asked."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Ints
from tiebreak.output.findings import Finding
from tiebreak.rules import Rule
from tiebreak.rules.replaying import NO_ANSWER, Replay
from tiebreak.tables.counts import Counts
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.recorded import Labels, verdicts_from


@dataclass(frozen=True)
class Log:
    first: int
    """How many answers a case gets whatever they say."""
    rule: Rule | None = None
    """The rule that was run, where it is known."""
    machines: tuple[int, ...] = ()
    """For each of `rule.machines`, its position among the table's machines."""
    thresholds: tuple[float | None, ...] = ()
    """Beside `machines`, and None for one that gives verdicts, or only triages or advises."""
    low: float | None = None
    high: float | None = None

    def votes(self, counts: Counts) -> list[Labels]:
        """What each of the rule's machines said, by case."""
        classes = len(counts.ratings.classes)
        pairs = zip(self.machines, self.thresholds, strict=True)
        return [verdicts_from(counts.scores[machine], cut, classes) for machine, cut in pairs]


class Collection(NamedTuple):
    """How a table's answers were collected."""

    ratings: Ratings
    log: Log | None = None
    later: Ints | None = None
    """By answer: 0 if it might have come in any order, else its place among those that followed."""
    arbiter_role: str | None = None
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Record:
    """The first answers to each case, in recorded order."""

    counts: Counts
    depth: int

    @cached_property
    def turn(self) -> Ints:
        """By answer, and -1 for an abstention."""
        return self.counts.ratings.turns().astype(np.int64)

    @cached_property
    def answers(self) -> Labels:
        """As [turn, case]."""
        ratings, wanted = self.counts.ratings, (self.turn >= 0) & (self.turn < self.depth)
        table = np.full((self.depth, len(ratings.cases)), NO_ANSWER, np.int16)
        table[self.turn[wanted], ratings.case[wanted]] = ratings.decision[wanted]
        return table

    def later(self, pool: int) -> Ints:
        return np.maximum(self.turn + 1 - pool, 0)

    def finished(self, run: Replay) -> Bools:
        """The cases that a run decided with their very last answer."""
        return np.asarray((run.decision != NO_ANSWER) & (run.humans_used == self.counts.answers))
