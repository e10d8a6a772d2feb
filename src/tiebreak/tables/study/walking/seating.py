"""Which of a case's raters stands in which of a rule's places.

Raters who may stand in the same places form a bench. In a study, every assignment of distinct
raters that fills all the places is equally likely. In a log, a place is filled from the pool while
it has someone who fits, and then by the earliest unused later answer that fits.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.rules import Agent, Kind
from tiebreak.rules.agents import HUMAN
from tiebreak.tables.study.answers import NONE, Answers
from tiebreak.tables.study.keys import Numbers, distinct, joint_key

_FOLLOWED = 15  # later answers of a case, unless the rule is longer still


@dataclass(frozen=True)
class Benches:
    """The benches of a table, for any rule with these roles."""

    answers: Answers
    roles: tuple[str, ...]
    """But `H`, which everyone has."""
    advised: bool
    """Whether an answer given after seeing the machine's takes the place of the rater's own."""
    depth: int

    @classmethod
    def of(cls, answers: Answers, places: Sequence[Agent]) -> "Benches":
        roles = tuple(sorted({place.role for place in places} - {HUMAN}))
        advised = any(place.kind is Kind.ADVISED for place in places)
        wanted = cls(answers, roles, advised, max(_FOLLOWED, len(places)))
        benches: Benches = answers.cache.setdefault(wanted.key, wanted)
        return benches

    @property
    def key(self) -> Hashable:
        return self.roles, self.advised, self.depth

    @property
    def count(self) -> int:
        return len(self.turns)

    @cached_property
    def is_one_pool(self) -> bool:
        plain = not self.roles and not self.advised and self.answers.later is None
        return plain or not len(self.answers.case)

    @cached_property
    def label(self) -> Numbers:
        """By answer."""
        answers = self.answers
        if not self.advised or answers.assisted is None:
            return answers.label
        unaided = NONE if answers.later is None else answers.label
        return np.where(answers.assisted == NONE, unaided, answers.assisted)

    @property
    def bench(self) -> Ints | int:
        """By answer."""
        return 0 if self.is_one_pool else self._sorted[0]

    @cached_property
    def turns(self) -> list[int]:
        """By bench, in rising order: 0 in the pool, and else the turn after it."""
        if self.is_one_pool:
            return [0]
        later, example = self.answers.later, self._sorted[1]
        return [0] * len(example) if later is None else [int(turn) for turn in later[example]]

    def open_to(self, place: Agent) -> frozenset[int]:
        """The benches from which a place can be filled."""
        if self.is_one_pool:
            return frozenset([0])
        example = self._sorted[1]
        fits = np.array(self.turns) <= self.depth
        if place.role != HUMAN:
            fits &= self._members[place.role][self.answers.rater[example]]
        if self.advised:
            fits &= self._was_advised[example] == (place.kind is Kind.ADVISED)
        return frozenset(map(int, np.flatnonzero(fits)))

    @cached_property
    def _members(self) -> dict[str, Bools]:
        return {role: self.answers.members(role) for role in self.roles}

    @cached_property
    def _was_advised(self) -> Bools:
        assisted = self.answers.assisted
        return np.zeros(len(self.label), bool) if assisted is None else assisted != NONE

    @cached_property
    def _sorted(self) -> tuple[Ints, Ints]:
        """Each answer's bench, and an answer from each bench."""
        answers, columns = self.answers, []
        if answers.later is not None:
            columns.append(np.minimum(answers.later, self.depth + 1))
        if self.roles:
            columns.append(joint_key(list(self._members.values()))[answers.rater])
        if self.advised:
            columns.append(self._was_advised)
        return distinct(columns)


class Seating:
    """The chance that each rater fills a place, on cases with these `sizes[bench, case]`."""

    def __init__(self, benches: Benches, places: Sequence[Agent], sizes: Floats) -> None:
        self._sizes, self._turns = sizes, benches.turns
        self._is_log = benches.answers.later is not None
        self._open = [benches.open_to(place) for place in places]
        self._known: dict[tuple[int, ...], list[tuple[int, Floats]]] = {}

    def chances(self, taken: tuple[int, ...]) -> list[tuple[int, Floats]]:
        """Each bench, and the chance of one of its raters, once so many of each are `taken`."""
        if taken not in self._known:
            left = self._sizes - np.array(taken)[:, None]
            found = (self._in_log if self._is_log else self._in_study)(sum(taken), left)
            self._known[taken] = [(bench, chance) for bench, chance in found if chance.any()]
        return self._known[taken]

    def assignments(self) -> Floats:
        """In how many ways each case can fill all the places."""
        return _ways(self._open, self._sizes)

    def _in_study(self, place: int, left: Floats) -> Iterator[tuple[int, Floats]]:
        if len(set(self._open[place:])) == 1:  # no later place depends on who fills this one
            seats = left[list(self._open[place])].sum(axis=0)
            chance = (seats >= len(self._open) - place) / np.maximum(seats, 1)
            yield from ((bench, chance * (left[bench] > 0)) for bench in self._open[place])
            return
        ways = np.maximum(_ways(self._open[place:], left), 1)
        for bench in self._open[place]:
            fewer = left - (np.arange(len(left)) == bench)[:, None]
            yield bench, (left[bench] > 0) * _ways(self._open[place + 1 :], fewer) / ways

    def _in_log(self, place: int, left: Floats) -> Iterator[tuple[int, Floats]]:
        unfilled = np.ones(left.shape[1], bool)
        for turn in sorted({self._turns[bench] for bench in self._open[place]}):
            benches = [bench for bench in self._open[place] if self._turns[bench] == turn]
            seats = left[benches].sum(axis=0)
            chance = unfilled / np.maximum(seats, 1)
            yield from ((bench, chance * (left[bench] > 0)) for bench in benches)
            unfilled &= seats <= 0


def _ways(places: Sequence[frozenset[int]], left: Floats) -> Floats:
    """Roles are nested (rater, role, anyone), so the narrowest can choose first."""
    ways = np.ones(left.shape[1])
    filled: Counter[frozenset[int]] = Counter()
    for benches in sorted(places, key=len):
        gone = sum(count for narrower, count in filled.items() if narrower <= benches)
        ways *= np.maximum(left[list(benches)].sum(axis=0) - gone, 0)
        filled[benches] += 1
    return ways
