"""Rules applied to one case, as a state machine whose questions a model can answer.

A question is about one draw: whether an agent is right, which wrong label it gives, how a coin
falls. Labels are renumbered after each answer, so that only their equality counts, and an answer is
kept only while some rule may need it. The formulas walk the hearing of one rule. The counts sampler
pours trials through the hearing of all of them.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from tiebreak.errors import InputError
from tiebreak.models.roster import COPIES, FOLLOWS, TRIAGES, Borrowing, Draw, Origin, Roster
from tiebreak.models.scores import BANDS
from tiebreak.models.team import coin_name
from tiebreak.rules import UNSURE, Agent, Decide, Rule
from tiebreak.rules.agents import MACHINE
from tiebreak.rules.labels import essential_to, labels_in, renamed
from tiebreak.rules.rule import Ask

ALWAYS_SERVED = 9
"""A rule of up to so many agents is never too large."""
MAX_STEPS = 100_000

_UNNAMED = -1  # the answer of a wrong agent whose label is still to be drawn
_VERDICT, _TRIAGE = Draw(MACHINE), Draw(TRIAGES)


class Topic(IntEnum):
    RIGHT = 0
    """Answers: wrong, right."""
    COIN = 1
    """Answers: no, yes."""
    LABEL = 2
    """Answers: each of the wrong labels in play, and then a further one if there can be any."""
    BAND = 3
    """Answers: `BANDS`."""


class Question(NamedTuple):
    topic: Topic
    draw: Draw
    in_play: int = 0


class Asks(NamedTuple):
    """That the rule at this position turns to a human."""

    rule: int
    agent: Agent


Pair = tuple[Agent, Agent]


class Seen(NamedTuple):
    """The labels of a watched pair of agents."""

    pair: Pair
    labels: tuple[int, ...]


class Step:
    """A state. `agent` is a question, or else a note of what has happened, with one answer."""

    __slots__ = "agent", "following"

    def __init__(self, agent: Question | Asks | Seen, *following: "Step | Decide") -> None:
        self.agent, self.following = agent, list(following)


Known = dict[Origin, Any]
Positions = tuple[Ask | bool, ...]
"""Each rule's state, or whether it decided rightly."""


class Hearing:
    """It ends in `Decide(label)`, where bit i of the label says whether rule i was right."""

    def __init__(
        self, rules: Sequence[Rule], roster: Roster, truth: int, watched: tuple[Pair, ...] = ()
    ) -> None:
        """With more than two classes, `truth` is 0 and the lure 1."""
        self.rules, self.roster, self.truth = rules, roster, truth
        self._pairs = {pair: [roster.origin(agent) for agent in pair] for pair in watched}
        asked = {(agent.role, agent.number) for rule in rules for agent in rule.agents}
        self._idle = {pair for pair in watched if pair[1][:2] not in asked}
        self._origins = [[roster.origin(agent) for agent in rule.agents] for rule in rules]
        self._turns = [{agent: i for i, agent in enumerate(rule.agents)} for rule in rules]
        self._banded = any(rule.has_triage for rule in rules)
        self._fixed = 2 if roster.classes == 2 or roster.lure else 1
        self._steps: dict[Any, Step] = {}
        self._open: list[tuple[Step, Positions, Known, tuple[Pair, ...]]] = []
        self._starts = starts = tuple(rule.start for rule in rules)
        notes = [Asks(i, start.agent) for i, start in enumerate(starts) if start.agent.is_human]
        self.start = self._settle(starts, {}, watched, [*notes])
        limited = len(rules) > 1 or len(rules[0].agents) > ALWAYS_SERVED
        while self._open:
            step, positions, known, watching = self._open.pop()
            assert isinstance(step.agent, Question)
            for learnt in self._answers(step.agent, known):
                step.following.append(self._settle(positions, known | learnt, watching, []))
            if limited and len(self._steps) > MAX_STEPS:
                raise InputError(_too_large(rules))
        self._steps.clear()

    @staticmethod
    def after(step: Step, answer: int) -> Step | Decide:
        return step.following[answer]

    def _answers(self, question: Question, known: Known) -> Iterator[Known]:
        right, wrong = self.truth, 1 - self.truth
        if question.topic is Topic.RIGHT:
            yield {question.draw: wrong if self.roster.classes == 2 else _UNNAMED}
            yield {question.draw: right}
        elif question.topic is Topic.COIN:
            coin = question.draw._replace(name=COPIES if question.draw.name == COPIES else FOLLOWS)
            yield {coin: False}
            yield {coin: True}
        elif question.topic is Topic.LABEL:
            for other in range(1, min(question.in_play + 2, self.roster.classes)):
                yield {question.draw: other}
        else:
            label = {True: right, False: wrong, None: UNSURE}
            for band in BANDS.values():
                yield {_TRIAGE: label[band.triage_right], _VERDICT: label[band.verdict_right]}

    def _settle(
        self, before: Positions, known: Known, watching: tuple[Pair, ...], notes: list[Asks | Seen]
    ) -> Any:
        """Give every rule the answers that it waits for, and return the state that follows."""
        for pair in watching:
            if not any(self._missing(origin, known) for origin in self._pairs[pair]):
                notes.append(Seen(pair, tuple(known[origin] for origin in self._pairs[pair])))
                watching = tuple(other for other in watching if other != pair)
        positions = [self._advance(i, position, known, notes) for i, position in enumerate(before)]
        turns = [
            (self._turns[i][at.agent], i) for i, at in enumerate(positions) if isinstance(at, Ask)
        ]
        state: Step | Decide = Decide(sum((at is True) << i for i, at in enumerate(positions)))
        if watching or turns:
            wanted = self._wanted(turns, watching, fresh=not known and before == self._starts)
            state = self._step(positions, _needed(wanted, known), wanted, watching)
        for note in reversed(notes):
            state = self._steps.setdefault((note, state), Step(note, state))
        return state

    def _wanted(
        self, turns: list[tuple[int, int]], watching: tuple[Pair, ...], fresh: bool
    ) -> list[Origin]:
        """The answers that are still to be used, in an order in which few have to wait."""
        wanted: list[Origin] = []
        if watching and fresh and self._banded:  # the counts sampler splits by band first
            wanted.append(_TRIAGE)
        wanted += [self._pairs[pair][0] for pair in watching[:1]]  # and then by the first human
        wanted += [
            origin for pair in watching if pair in self._idle for origin in self._pairs[pair]
        ]
        for turn, i in sorted(turns):
            wanted += self._origins[i][turn:]
        return wanted + [origin for pair in watching for origin in self._pairs[pair]]

    def _advance(
        self, i: int, at: Ask | bool, known: Known, notes: list[Asks | Seen]
    ) -> Ask | bool:
        rule = self.rules[i]
        while isinstance(at, Ask):
            origin = self._origins[i][self._turns[i][at.agent]]
            if self._missing(origin, known):
                break
            following = rule.after(at, known[origin])
            if isinstance(following, Decide):
                return following.label == self.truth
            if following.agent.is_human:
                notes.append(Asks(i, following.agent))
            at = essential_to(self.truth, rule, following)
        return at

    def _missing(self, origin: Origin, known: Known) -> Question | None:
        """What to ask next to learn this answer. If nothing, it is in `known` afterwards."""
        if origin in known:
            if isinstance(origin, Draw) and known[origin] == _UNNAMED:
                return Question(Topic.LABEL, origin)
            return None
        if isinstance(origin, Draw):
            banded = self._banded and origin in (_VERDICT, _TRIAGE)
            return Question(Topic.BAND if banded else Topic.RIGHT, origin)
        coin = origin.coin
        if coin.name == FOLLOWS:
            if question := self._missing(origin.lender, known):
                return question
            coin = coin._replace(name=coin_name(coin, known[origin.lender] == self.truth))
        if origin.coin not in known:
            return Question(Topic.COIN, coin)
        source = origin.lender if known[origin.coin] else origin.own
        if not (question := self._missing(source, known)):
            known[origin] = known[source]
        return question

    def _step(
        self,
        positions: list[Ask | bool],
        known: Known,
        wanted: list[Origin],
        watching: tuple[Pair, ...],
    ) -> Step:
        in_play = 0
        if self.roster.classes > 2:
            positions, known, in_play = self._renumbered(positions, known)
        key = tuple(positions), frozenset(known.items()), watching
        if key not in self._steps:
            question = next(filter(None, (self._missing(origin, known) for origin in wanted)))
            if question.topic is Topic.LABEL:
                question = question._replace(in_play=in_play)
            self._steps[key] = Step(question)
            self._open.append((self._steps[key], key[0], known, watching))
        return self._steps[key]

    def _renumbered(
        self, positions: list[Ask | bool], known: Known
    ) -> tuple[list[Ask | bool], Known, int]:
        """With labels numbered by their first appearance; and how many wrong ones there are."""
        names = {label: label for label in range(_UNNAMED, self._fixed)}
        labels = {origin: x for origin, x in known.items() if not isinstance(x, bool)}
        voted = (label for at in positions if isinstance(at, Ask) for label in labels_in(at))
        for label in (*labels.values(), *voted):
            names.setdefault(label, len(names) - 1)
        positions = [renamed(at, names) if isinstance(at, Ask) else at for at in positions]
        return positions, known | {o: names[x] for o, x in labels.items()}, len(names) - 2


def _needed(wanted: list[Origin], known: Known) -> Known:
    """The part of `known` on which the wanted answers rest."""
    needed: Known = {}
    pending = wanted[::-1] if known else []
    while pending:
        origin = pending.pop()
        if origin in known:
            needed[origin] = known[origin]
        elif isinstance(origin, Borrowing):
            pending += origin
    return needed


def _too_large(rules: Sequence[Rule]) -> str:
    if len(rules) > 1:
        return (
            f"The counts sampler follows all the rules together, and these need more than "
            f"{MAX_STEPS:,} states, which is the limit. Give fewer rules, or sampler='decisions'."
        )
    return (
        f"rule {rules[0].name!r} needs more than {MAX_STEPS:,} states with this team, which is the "
        f"limit. Any rule of up to {ALWAYS_SERVED} agents works."
    )
