"""Which columns of a table with a row for each case are raters.

A column is taken, set aside with a word to the user, or refused because it could be either.
Poor agreement alone earns only a warning, since `rank` is there to find those who guess.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools
from tiebreak.errors import InputError, option
from tiebreak.output.findings import Finding
from tiebreak.tables.luck import LUCK
from tiebreak.tables.reading import wording
from tiebreak.tables.reading.wide import names
from tiebreak.tables.reading.wide.agreement import Agreement, Comparison
from tiebreak.tables.reading.wide.grid import FRACTION, MOSTLY, Grid
from tiebreak.tables.reading.wide.names import Name
from tiebreak.tables.reading.wide.panel import Panel
from tiebreak.tables.reading.wide.tallies import refuse_vote_counts
from tiebreak.tables.reading.wording import SHOWN, listing

PERHAPS_LUCK = 0.1
"""A column that equals a vote is in doubt if a flawless rater would do so less often than this."""
SMALL_PANEL = 10
"""A larger one is bound to have raters who guess, and has its facts before or after them."""
CROWD = 200
"""Among more raters than this, only a small panel's worth at either end is weighed."""
FEW_WORDS = 3
"""How many more words than the raters' a column may have, and still be one's own answers."""
SOME_ANSWERS = 0.1
"""A column with this share of answers, and few other words, may be a rater's."""


class Bar(NamedTuple):
    """How far below the raters' agreement that of a column must lie, for it to stand out."""

    share: float
    standard_errors: float

    def is_missed_by(self, found: Comparison) -> bool:
        is_beyond_luck = found.usual - found.own > self.standard_errors * found.error
        return is_beyond_luck and found.own < self.share * found.usual


BAR_IF_ALIKE, BAR_IF_UNLIKE = Bar(0.25, 3), Bar(0.5, 1.5)
UNRELATED = 1.5
"""A column is unrelated to the raters if its κ is within so many standard errors of 0."""


class RaterColumns(NamedTuple):
    taken: Bools
    findings: tuple[Finding, ...] = ()


def find_raters(grid: Grid, table: str) -> RaterColumns:
    """The raters among columns of which the user has said nothing."""
    judge = _Judge(grid)
    refuse_vote_counts(grid, judge.kinds != Name.OTHER, table)
    taken = judge.raters.copy()
    by_name = np.isin(judge.kinds, [Name.OTHER, Name.REMARK])
    set_aside = {grid.names[i]: "name" for i in np.flatnonzero(by_name & judge.holds_answers)}
    if not grid.sizes[taken].any():
        return RaterColumns(taken, _findings(set_aside, []))

    weighed = ~by_name & (grid.sizes > 0)
    if taken.sum() > CROWD:
        weighed[np.flatnonzero(taken)[SMALL_PANEL:-SMALL_PANEL]] = False
    derived = [column for column in np.flatnonzero(weighed).tolist() if judge.is_derived(column)]
    taken[derived] = weighed[derived] = False
    set_aside |= {grid.names[column]: "derived" for column in derived}
    agreement = Agreement(judge.panel.classes, taken & judge.panel.raters)
    named = {name: i for i, name in enumerate(grid.names) if name and weighed[i]}
    poor = {name: found for name, i in named.items() if (found := judge.shortfall(i, agreement))}
    doubts = {name: why for name, i in named.items() if (why := judge.doubt(i, poor.get(name)))}
    if doubts:
        everyone = [name for i, name in enumerate(grid.names) if taken[i] or name in doubts]
        raise _ambiguous(table, doubts, [grid.names[i] for i in derived], everyone)
    return RaterColumns(taken, _findings(set_aside, list(poor)))


def _findings(set_aside: dict[str, str], poor: list[str]) -> tuple[Finding, ...]:
    found = [wording.columns_set_aside(set_aside)] if set_aside else []
    return (*found, wording.raters_in_doubt(poor)) if poor else tuple(found)


def _ambiguous(
    table: str, doubts: dict[str, str], derived: list[str], everyone: list[str]
) -> InputError:
    reasons = "; ".join(f"{name!r} {reason}" for name, reason in list(doubts.items())[:4])
    if derived:
        reasons += f" (computed from the raters: {listing(derived)})"
    as_raters = option("rater_columns", everyone if len(everyone) <= SHOWN else None)
    return InputError(
        f"{table} has {'columns' if len(doubts) > 1 else 'a column'} that may or may not be a "
        f"rater: {reasons}. If it is none, give {option('keep', list(doubts))}, or name it as the "
        f"{option('truth')} or a {option('machine')}. If it is, list all raters: {as_raters}."
    )


def _kinds_of_name(grid: Grid) -> np.ndarray:
    """Where no plainly named column holds answers, the raters are `score_1`, `score_2`, ..."""
    kinds = np.array([names.as_rater(name) for name in grid.names])
    is_plain = kinds == Name.PLAIN
    if not (grid.mean(grid.answer_tokens(is_plain))[is_plain] >= MOSTLY).any():
        kind = Name.SUSPECT if Name.SUSPECT in kinds else Name.REMARK
        next_best = np.flatnonzero(kinds == kind)
        naming = names.Naming([grid.names[i] for i in next_best])
        kinds[[i for i in next_best if not naming.is_unlike(grid.names[i])]] = Name.PLAIN
    return kinds


class _Judge:
    """Weighs one column at a time against the panel of those that look like raters."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.kinds = grid, _kinds_of_name(grid)
        is_plain = self.kinds == Name.PLAIN
        self.answers = grid.answer_tokens(is_plain)
        self.share = grid.mean(self.answers)
        self.holds_answers = self.share >= MOSTLY
        families = {grid.families[i] for i in np.flatnonzero(is_plain & self.holds_answers)}
        in_family = np.array([bool(each) and each in families for each in grid.families])
        self.raters = is_plain & (self.holds_answers | in_family | (grid.sizes == 0))
        self._luck: dict[int, float] = {}

    @cached_property
    def panel(self) -> Panel:
        return Panel(self.grid, self.raters & (self.share > 0))

    def is_derived(self, column: int) -> bool:
        panel = self.panel
        if panel.is_count_or_mean(column):
            return True
        if self.kinds[column] != Name.SUSPECT:
            return self._luck_of_vote(column) < LUCK
        is_vote = self.share[column] == 1 and panel.luck_of_vote(column) is not None
        return is_vote or panel.copies_a_rater(column) or panel.marks_agreement(column)

    def _luck_of_vote(self, column: int) -> float:
        """The chance that a flawless rater would equal a vote as this column does, or else 1."""
        if column not in self._luck:
            luck = self.panel.luck_of_vote(column) if self.share[column] == 1 else None
            tries = max(1, 2 * self.panel.raters.sum() / SMALL_PANEL)  # one of many may be lucky
            self._luck[column] = 1 if luck is None else luck * tries
        return self._luck[column]

    def shortfall(self, column: int, agreement: Agreement) -> Comparison | None:
        """Its κ and the raters', if it seems to be one but agrees far less than they do."""
        if not self.panel.raters[column]:
            return None
        if self._unlike_in(column):
            bar = BAR_IF_UNLIKE
        elif self._naming.is_alike(self.grid.names[column]) or self._is_amid_a_large_panel(column):
            return None
        else:
            bar = BAR_IF_UNLIKE if self._stands_apart(column) else BAR_IF_ALIKE
        found = agreement.compare(column)
        return found if found and bar.is_missed_by(found) else None

    def doubt(self, column: int, shortfall: Comparison | None) -> str | None:
        """Why the column could be a rater as well as not."""
        if self.kinds[column] == Name.SUSPECT:
            is_all_answers = self.share[column] == 1
            return "holds answers, but is not named like a rater" if is_all_answers else None
        if self._luck_of_vote(column) < PERHAPS_LUCK:
            return "equals a vote of the others in every row"
        if self.panel.raters[column]:
            return self._doubt_of_rater(column, shortfall)
        return None if self.raters[column] else self._doubt_of_fact(column)

    def _doubt_of_rater(self, column: int, shortfall: Comparison | None) -> str | None:
        if self.panel.marks_agreement(column):
            return "says in every row whether the others agree"
        if not (shortfall and (unlike := self._unlike_in(column))):
            return None
        if abs(shortfall.own) > UNRELATED * shortfall.own_error and not self._is_a_flag(column):
            return None
        return (
            f"is unlike the raters in its {unlike}, and agrees with them far less than they do "
            f"with each other (κ = {shortfall.own:.2f} against {shortfall.usual:.2f})"
        )

    @cached_property
    def _naming(self) -> names.Naming:
        return names.Naming([self.grid.names[i] for i in np.flatnonzero(self.panel.raters)])

    @cached_property
    def _users(self) -> np.ndarray:
        return self.grid.users(self.panel.raters)

    def _unlike_in(self, column: int) -> str | None:
        """Its "labels", such as yes and no beside 1 and 0, or its "name"."""
        tokens, _ = self.grid.tally(column)
        has_own_words = self.grid.known[tokens].all() and (self._users[tokens] == 1).all()
        if (has_own_words and len(tokens) <= 2) or self._is_a_flag(column):
            return "labels"
        return "name" if self._naming.is_unlike(self.grid.names[column]) else None

    def _is_a_flag(self, column: int) -> bool:
        """Whether it has only 1 and 0, or the like, where most raters have more classes."""
        tokens, _ = self.grid.tally(column)
        if len(tokens) != 2 or not self.grid.known[tokens].all():
            return False
        return bool(np.count_nonzero(self._users > MOSTLY * self.panel.raters.sum()) > 2)

    def _is_amid_a_large_panel(self, column: int) -> bool:
        raters = np.flatnonzero(self.panel.raters)
        return bool(len(raters) > SMALL_PANEL and raters[0] < column < raters[-1])

    def _stands_apart(self, column: int) -> bool:
        """Whether other columns lie between it and the raters, who are side by side."""
        own, places = self.grid.positions[column], np.array(self.grid.positions)[self.raters]
        others = places[places != own]
        are_side_by_side = len(others) > 1 and np.ptp(others) < len(others)
        return bool(are_side_by_side and np.abs(others - own).min() > 1)

    def _doubt_of_fact(self, column: int) -> str | None:
        tokens, counts = self.grid.tally(column)
        if tokens[counts.argmax()] == FRACTION:
            follows = self.panel.is_followed_by(column)
            return "holds probabilities that follow the answers" if follows else None
        is_other = ~self.answers[tokens]
        is_code = is_other.sum() <= FEW_WORDS and counts[is_other].max() > 1
        if is_code and self.share[column] >= SOME_ANSWERS:
            codes = listing(self.grid.words(tokens[is_other]))
            return f"holds {codes} beside answers (see {option('abstain')})"
        if len(tokens) > len(self.panel.labels) + FEW_WORDS:
            return None
        words = self.grid.words(tokens[is_other])
        raters = np.flatnonzero(self.panel.raters)
        is_among_raters = len(tokens) > 1 and counts.max() > 1 and raters[0] < column < raters[-1]
        if (
            is_among_raters
            or not names.ANSWER_WORDS.isdisjoint(words)
            or self.panel.is_followed_by(column)
            or self.panel.has_peer_outside(column)
        ):
            return f"may hold answers in other words, {listing(words, 4)}"
        return None
