"""A case's answers as a source for the walk: drawn one by one, without replacement.

A named label comes with the hypergeometric chance. The others are known only by how many answers
each has had. A history of those has as many ways of happening as there are ways to give them
distinct labels and raters, and the chance of the next answer is the ratio of two such counts.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.rules import Agent, Answer
from tiebreak.tables.study.walking.patterns import Counts
from tiebreak.tables.study.walking.seating import Seating

Taken = tuple[int, ...]
"""A number of answers from each bench."""
Said = Mapping[Agent, list[tuple[Answer, Any]]]
"""For each agent whose answer is not drawn: the answers, and where each is given."""


class Drawn(NamedTuple):
    """What a walk remembers."""

    taken: Taken
    named: tuple[Taken, ...]
    others: tuple[Taken, ...]
    """The label that came last is first, as a rule numbers them."""


class Draws:
    def __init__(self, counts: Counts, seating: Seating, said: Said) -> None:
        self._counts, self._seating, self._said = counts, seating, said
        self._nobody: Taken = (0,) * counts.named.shape[1]
        self._alone = (counts.named.sum(axis=0) + counts.others.sum(axis=0)).max(axis=1) <= 1
        self._histories = {(): np.ones((len(counts.others) + 1, counts.named.shape[2]))}
        self._chances: dict[Any, Floats | None] = {}
        self.start = Drawn(self._nobody, (self._nobody,) * len(counts.named), ())
        self.spend: Any = 0.0
        """What the walk has paid so far, where the counts have prices."""

    def __call__(self, agent: Agent, drawn: Drawn) -> Iterator[tuple[Answer, Any, Drawn]]:
        if agent in self._said:
            yield from ((answer, where, drawn) for answer, where in self._said[agent])
            return
        for bench, each in self._seating.chances(drawn.taken):
            taken = _one_more(drawn.taken, bench)
            yield from self._named(drawn, bench, each, taken)
            if len(self._counts.others):
                yield from self._others(drawn, bench, each, taken)

    def _named(
        self, drawn: Drawn, bench: int, each: Floats, taken: Taken
    ) -> Iterator[tuple[Answer, Any, Drawn]]:
        counts = self._counts
        for label, before in enumerate(drawn.named):
            key = (drawn.taken, bench, label, before[bench])
            if key not in self._chances:
                left = np.maximum(counts.named[label, bench] - before[bench], 0)
                self._chances[key] = _possible(each * left)
            if (chance := self._chances[key]) is None:
                continue
            named = drawn.named
            if not self._alone[bench]:  # else it is now empty, and more paths merge if we forget
                named = (*named[:label], _one_more(before, bench), *named[label + 1 :])
            step: Any = chance
            if counts.price is not None and label < len(counts.price):
                step = _Paid(self, chance, counts.price[label, bench])
            yield label, step, Drawn(taken, named, drawn.others)

    def _others(
        self, drawn: Drawn, bench: int, each: Floats, taken: Taken
    ) -> Iterator[tuple[Answer, Any, Drawn]]:
        so_far = tuple(sorted(drawn.others))
        for i, before in enumerate((*drawn.others, self._nobody)):
            others = (_one_more(before, bench), *drawn.others[:i], *drawn.others[i + 1 :])
            key = (drawn.taken, bench, so_far, before)
            if key not in self._chances:
                now, then = self._ways(so_far)[-1], self._ways(tuple(sorted(others)))[-1]
                self._chances[key] = _possible(each * then / np.maximum(now, 1))
            if (chance := self._chances[key]) is not None:
                yield -1 - i, chance, Drawn(taken, drawn.named, others)

    def _ways(self, history: Any) -> Floats:
        """The ways in which the first 0, 1, 2, … of the other labels can give this history."""
        if history not in self._histories:
            ways = np.zeros_like(self._histories[()])
            for taken in set(history):
                at = history.index(taken)
                as_last = history.count(taken) * self._ways(history[:at] + history[at + 1 :])[:-1]
                for bench, answers in enumerate(taken):
                    for gone in range(answers):
                        as_last *= np.maximum(self._counts.others[:, bench] - gone, 0)
                ways[1:] += as_last
            self._histories[history] = ways.cumsum(axis=0)
        return self._histories[history]


class _Paid:
    """A chance that also books the rater's price, for whatever share of the walk takes it."""

    __array_ufunc__ = None  # so that NumPy leaves the product to us

    def __init__(self, draws: Draws, chance: Floats, price: Floats) -> None:
        self._draws, self._chance, self._price = draws, chance, price

    def __rmul__(self, reach: Floats) -> Floats:
        arrives = reach * self._chance
        self._draws.spend = self._draws.spend + arrives * self._price
        return arrives


def _one_more(taken: Taken, bench: int) -> Taken:
    return (*taken[:bench], taken[bench] + 1, *taken[bench + 1 :])


def _possible(chance: Floats) -> Floats | None:
    return chance if chance.any() else None
