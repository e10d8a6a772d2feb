"""Boolean circuits. A row is an event, with a bit for each trial.

Equal gates are built once, so rules share their common parts, and the truth drops out of a rule
that treats yes and no alike.
"""

from collections.abc import Hashable, Iterable
from functools import reduce
from typing import NamedTuple

NEVER, ALWAYS = 0, 1


class Gate(NamedTuple):
    """Row `a`, inverted if `flip`, where `given`; elsewhere row `b`."""

    given: int
    a: int
    b: int
    flip: bool = False


class Circuit:
    def __init__(self) -> None:
        self.makers: list[Hashable] = [False, True]
        """By row: a constant, a `Gate` on earlier rows, or whatever names an input."""
        self._rows: dict[Hashable, int] = {}

    def row(self, maker: Hashable) -> int:
        if maker not in self._rows:
            self._rows[maker] = len(self.makers)
            self.makers.append(maker)
        return self._rows[maker]

    def choose(self, given: int, a: int, b: int) -> int:
        if a == b or given == ALWAYS:
            return a
        if given == NEVER:
            return b
        return given if (a, b) == (ALWAYS, NEVER) else self.row(Gate(given, a, b))

    def differ(self, a: int, b: int) -> int:
        a, b = sorted((a, b))
        if a == b:
            return NEVER
        return b if a == NEVER else self.row(Gate(a, b, b, flip=True))

    def both(self, a: int, b: int) -> int:
        return self.choose(a, b, NEVER)

    def unless(self, a: int, b: int) -> int:
        return self.choose(b, NEVER, a)

    def any(self, rows: Iterable[int]) -> int:
        return reduce(lambda a, b: self.choose(a, ALWAYS, b), rows, NEVER)
