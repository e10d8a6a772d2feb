"""A rule's outcomes as polynomials in the chances of being right.

Within a hidden state, the chance of a path is a product of those chances. So one walk with symbols
in their place serves every state and cell, and the model has only to average a few products.
"""

from dataclasses import replace
from functools import cache, lru_cache
from threading import Lock
from typing import Any

import numpy as np

from tiebreak.models.decimals import Values
from tiebreak.models.hearing import Asks, Hearing, Question, Topic
from tiebreak.models.large_rules import expand_backwards
from tiebreak.models.lure import Lure
from tiebreak.models.model import Model
from tiebreak.models.monomials import Expansion, Monomial, Polynomial, Symbols, Terms
from tiebreak.models.roster import Roster
from tiebreak.models.scores import BANDS
from tiebreak.rules import Rule, walk
from tiebreak.rules.agents import MACHINE

MOST_WALKED = 6
"""With many classes, a rule of more agents is expanded backwards.

That would serve any rule, but rounds otherwise. A small rule's accuracy is often a short decimal,
whose last digit then decides how many trials a `precision` has had in stored results.
"""

_ONE_AT_A_TIME = Lock()  # or each of the threads that share a grid would do the same work

_Factor = tuple[Monomial, Values]
"""A symbol and None, or 0 and a number."""


class _Chance:
    """A polynomial as `walk` takes it."""

    __slots__ = ("terms",)

    def __init__(self, terms: Polynomial) -> None:
        self.terms = terms

    def __mul__(self, factor: _Factor) -> "_Chance":
        monomial, number = factor
        if number is not None:
            return _Chance({term: x * number for term, x in self.terms.items()})
        return _Chance({t + monomial: x for t, x in self.terms.items()}) if monomial else self

    def __add__(self, other: "_Chance") -> "_Chance":
        terms = self.terms.copy()
        for term, x in other.terms.items():
            terms[term] = terms[term] + x if term in terms else x
        return _Chance(terms)


def expand(
    rule: Rule, model: type[Model], roster: Roster, truth: int, lure: Lure | None
) -> Expansion:
    """The chances of wrong labels do not depend on the hidden state, so they can be numbers."""
    if roster.panel and len(rule.machines) < 2:  # one machine of a panel is like a machine alone
        roster = replace(roster, panel=False)
    if lure is None:
        return _with_two_classes(rule, model, roster, truth)
    if len(rule.agents) > MOST_WALKED:
        return _large(rule, model, roster, lure.wrong_labels)
    if all(np.size(x) == 1 for x in lure):  # plain floats are far quicker than arrays of one
        lure = Lure(*(np.asarray(x).item() for x in lure))
    return _walked(_hearing(rule, roster), model, lure)


@lru_cache(64)
def _hearing(rule: Rule, roster: Roster) -> Hearing:
    return Hearing([rule], roster, truth=0)


@lru_cache(1024)
def _with_two_classes(rule: Rule, model: type[Model], roster: Roster, truth: int) -> Expansion:
    return _walked(Hearing([rule], roster, truth), model, None)


def _large(rule: Rule, model: type[Model], roster: Roster, wrong_labels: Values) -> Expansion:
    distinct, position = np.unique(wrong_labels, return_inverse=True)
    with _ONE_AT_A_TIME:
        found = _backwards(rule, model, roster, tuple(distinct.tolist()))
    if len(distinct) == 1:
        return found

    def by_cell(terms: Terms) -> Terms:
        by_agents = {
            agents: [(coins, x[position] if np.ndim(x) else x) for coins, x in tosses]
            for agents, tosses in terms.by_agents.items()
        }
        return Terms(by_agents, terms.coins)

    return Expansion(by_cell(found.right), {role: by_cell(x) for role, x in found.asked.items()})


@lru_cache(16)
def _backwards(
    rule: Rule, model: type[Model], roster: Roster, wrong_labels: tuple[int, ...]
) -> Expansion:
    counts = np.array(wrong_labels) if len(wrong_labels) > 1 else wrong_labels[0]
    return expand_backwards(rule, model, roster, counts)


def _walked(hearing: Hearing, model: type[Model], lure: Lure | None) -> Expansion:
    roster, symbols = hearing.roster, Symbols()

    def factors(question: Question | Asks) -> list[_Factor]:
        if not isinstance(question, Question):
            return [(0, None)]
        topic, draw, in_play = question
        if topic is Topic.BAND:
            return [(symbols.of(band, is_coin=False, yes=True), None) for band in BANDS]
        if topic is Topic.LABEL:
            assert lure
            chances = lure.chances(draw.name != MACHINE, in_play, roster.lure)
            return [(0, x if np.ndim(x) else float(x)) for x in chances][: roster.classes - 1]
        name = draw.name if topic is Topic.COIN else model.skill_of(draw)
        return [(symbols.of(name, topic is Topic.COIN, yes), None) for yes in (False, True)]

    @cache
    def source(question: Any, _: None) -> list[tuple[int, Values, None]]:
        return [(answer, factor, None) for answer, factor in enumerate(factors(question))]

    nothing = _Chance({})
    outcome = walk(hearing, source, None, _Chance({0: 1}))
    asked: dict[str, _Chance] = {}
    steps: dict[Any, _Chance] = outcome.asked
    for note, chance in steps.items():
        if isinstance(note, Asks):
            asked[note.agent.role] = asked.get(note.agent.role, nothing) + chance
    right = symbols.terms(outcome.decisions.get(1, nothing).terms)
    return Expansion(right, {role: symbols.terms(chance.terms) for role, chance in asked.items()})
