"""Products of chances, each kept as one integer, so that multiplying them is adding."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from tiebreak.models.decimals import Values
from tiebreak.models.model import Pattern

Monomial = int
"""It has a byte for the exponent of each symbol, and one for that of its complement."""
Polynomial = dict[Monomial, Values]


class Terms(NamedTuple):
    """A polynomial, gathered by the patterns of agents that a model can average."""

    by_agents: dict[Pattern, list[tuple[Pattern, Values]]]
    """For each, patterns of coins and their coefficients."""
    coins: frozenset[Pattern]


class Expansion(NamedTuple):
    right: Terms
    asked: dict[str, Terms]
    """The number of humans asked, by role."""


class Symbols:
    """The chances that an agent of some skill is right, and that some coin comes up."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, bool], int] = {}

    def of(self, name: str, is_coin: bool, yes: bool) -> Monomial:
        place = self._places.setdefault((name, is_coin), len(self._places))
        return 1 << 8 * (2 * place + (not yes))

    def terms(self, polynomial: Polynomial) -> Terms:
        of_coins = sum(0xFFFF << 16 * place for (_, coin), place in self._places.items() if coin)
        pattern = cache(self._pattern)
        gathered = defaultdict(list)
        for monomial, x in polynomial.items():
            gathered[monomial & ~of_coins].append((pattern(monomial & of_coins), x))
        coins = {monomial & of_coins for monomial in polynomial} - {0}
        return Terms({pattern(m): x for m, x in gathered.items()}, frozenset(map(pattern, coins)))

    def _pattern(self, monomial: Monomial) -> Pattern:
        exponents = monomial.to_bytes(2 * len(self._places), "little")
        counts = zip(self._places, exponents[::2], exponents[1::2], strict=True)
        return tuple(sorted((name, yes, no) for (name, _), yes, no in counts if yes or no))


def add_product(total: Polynomial, a: Polynomial, b: Polynomial) -> None:
    for first, x in a.items():
        for second, y in b.items():
            total[first + second] = total.get(first + second, 0) + x * y


def product(a: Polynomial, b: Polynomial) -> Polynomial:
    total: Polynomial = {}
    add_product(total, a, b)
    return total
