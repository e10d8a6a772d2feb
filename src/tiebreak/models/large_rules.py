"""The polynomials of a large rule with many classes, worked out from its last turn to its first.

Most of such a rule's states come late. A walk reaches each of them with a long polynomial, while
what is still to come from them is a short one. Label 0 is the truth. Wrong labels that have votes
are numbered by their places in the rule's state, and any others follow.
"""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from tiebreak.models.decimals import Values
from tiebreak.models.lure import LURED
from tiebreak.models.model import Model
from tiebreak.models.monomials import Expansion, Polynomial, Symbols, add_product, product
from tiebreak.models.roster import FIRST_MACHINE, HIDDEN_MACHINE, Borrowing, Draw, Origin, Roster
from tiebreak.models.team import coin_name
from tiebreak.rules import Decide, Rule
from tiebreak.rules.agents import MACHINE
from tiebreak.rules.labels import essential_to, first_alike, labels_in, renamed
from tiebreak.rules.rule import Ask

_TRUTH, _UNKNOWN = 0, -1
_LURE, _HIDDEN, _FIRST = range(3)  # places among the marks
_CERTAIN: Polynomial = {0: 1}

Marks = tuple[int, ...]
"""The labels of the lure, of the hidden machine and of the first machine."""
Answers = dict[tuple[int, Marks], Polynomial]
"""The chance of each label, with the marks that are known once it is given."""
Outlook = dict[str | None, Polynomial]
"""From a state on: the humans asked of each role and, under None, the chance of being right."""


class _Move(NamedTuple):
    state: Ask
    places: dict[int, int]
    """For each wrong label with votes now, the first place that is as good as its own."""
    wanted: tuple[bool, ...]
    """Which marks an agent who is still to be asked depends on."""


def expand_backwards(
    rule: Rule, model: type[Model], roster: Roster, wrong_labels: Values
) -> Expansion:
    agents = _Agents(model, roster, wrong_labels)
    origins = {agent: roster.origin(agent) for agent in rule.agents}

    def move(state: Ask, label: int) -> _Move | bool:
        """What follows this answer: a move, or else whether the decision is right."""
        after = rule.after(state, label)
        if isinstance(after, Decide):
            return after.label == _TRUTH
        if isinstance(kept := essential_to(_TRUTH, rule, after), bool):
            return kept
        names = {old: new for new, old in enumerate(dict.fromkeys([_TRUTH, *labels_in(kept)]))}
        places = {old: names[first] for old, first in first_alike(kept, _TRUTH).items()}
        unasked = rule.agents[rule.agents.index(kept.agent) :]
        return _Move(renamed(kept, names), places, agents.wanted([origins[a] for a in unasked]))

    @cache
    def moves(state: Ask) -> list[_Move | bool]:
        """For the truth, each wrong label with votes, and any other."""
        voted = max(labels_in(state), default=0)
        return [move(state, label) for label in range(voted + 2)]

    @cache
    def outlook(state: Ask, marks: Marks) -> Outlook:
        total: Outlook = defaultdict(dict)
        if state.agent.is_human:
            total[state.agent.role] = dict(_CERTAIN)
        following = moves(state)
        other = len(following) - 1
        answers = agents.answers(origins[state.agent], marks, other - 1)
        for (label, known), chance in answers.items():
            made = following[min(label, other)]
            if made is True:
                add_product(total[None], chance, _CERTAIN)
            elif made is not False:
                ahead = outlook(made.state, _carried(known, made, label, other))
                for what, polynomial in ahead.items():
                    add_product(total[what], chance, polynomial)
        return total

    whole = outlook(rule.start, (1 if roster.lure else _UNKNOWN, _UNKNOWN, _UNKNOWN))
    outlook.cache_clear()  # it refers to itself, and would hold its memory until a collection
    asked = {role: agents.symbols.terms(x) for role, x in whole.items() if role is not None}
    return Expansion(agents.symbols.terms(whole[None]), asked)


def _carried(marks: Marks, move: _Move, answer: int, other: int) -> Marks:
    """The marks in the next state's numbers, as low as they can be, so that like states merge.

    `other` is the first label that had no votes before `answer` was given.
    """
    names = {_UNKNOWN: _UNKNOWN, _TRUTH: _TRUTH}
    carried = []
    for label, wanted in zip(marks, move.wanted, strict=True):
        if wanted and label not in names:
            has_votes = label < other or label == answer
            place = move.places[min(label, other)] if has_votes else len(move.places) + 1
            while place in carried:
                place += 1
            names[label] = place
        carried.append(names[label] if wanted else _UNKNOWN)
    return tuple(carried)


class _Agents:
    """How each agent may answer, given the marks and the number of wrong labels with votes."""

    def __init__(self, model: type[Model], roster: Roster, wrong_labels: Values) -> None:
        self.model, self.roster, self.wrong_labels = model, roster, wrong_labels
        self.symbols = Symbols()
        self._marked: dict[Origin, int] = {
            HIDDEN_MACHINE: _HIDDEN,
            roster.origin(FIRST_MACHINE): _FIRST,
        }
        self.answers = cache(self._answers)

    def wanted(self, origins: list[Origin]) -> tuple[bool, ...]:
        lenders = {origin.lender for origin in origins if isinstance(origin, Borrowing)}
        return True, *(marked in lenders or marked in origins for marked in self._marked)

    def _answers(self, origin: Origin, marks: Marks, voted: int) -> Answers:
        mark = self._marked.get(origin)
        if mark and marks[mark] != _UNKNOWN:
            return {(marks[mark], marks): _CERTAIN}
        if isinstance(origin, Draw):
            found = self._own(origin, marks, voted)
        else:
            found = self._borrowed(origin, marks, voted)
        if not mark:
            return found
        return {
            (label, (*known[:mark], label, *known[mark + 1 :])): chance
            for (label, known), chance in found.items()
        }

    def _own(self, draw: Draw, marks: Marks, voted: int) -> Answers:
        wrong, right = self._either(self.model.skill_of(draw), is_coin=False)
        found: Answers = defaultdict(dict, {(_TRUTH, marks): right})
        if self.roster.lure:
            not_lured, lured = self._either(LURED[draw.name != MACHINE], is_coin=True)
            found[marks[_LURE], marks], wrong = product(wrong, lured), product(wrong, not_lured)
        in_play = max(voted, *marks)
        for label in range(1, min(in_play + 2, self.roster.classes)):
            others = self.wrong_labels - in_play
            stands_for = 1 if label <= in_play else others * (others > 0)
            add_product(found[label, marks], wrong, {0: stands_for / self.wrong_labels})
        return found

    def _borrowed(self, origin: Borrowing, marks: Marks, voted: int) -> Answers:
        found: Answers = defaultdict(dict)
        for (lent, known), chance in self.answers(origin.lender, marks, voted).items():
            declines, takes = self._either(coin_name(origin.coin, lent == _TRUTH), is_coin=True)
            add_product(found[lent, known], chance, takes)
            for answer, own in self.answers(origin.own, known, voted).items():
                add_product(found[answer], product(chance, declines), own)
        return found

    def _either(self, name: str, is_coin: bool) -> list[Polynomial]:
        """The chances of no and of yes."""
        return [{self.symbols.of(name, is_coin, yes): 1} for yes in (False, True)]
