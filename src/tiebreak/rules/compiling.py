"""A rule's states as a circuit, which is all that the sampler of decisions sees of a rule."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple, Protocol

from tiebreak.rules.agents import Agent
from tiebreak.rules.circuit import ALWAYS, NEVER, Circuit
from tiebreak.rules.labels import essential, labels_in, renamed
from tiebreak.rules.rule import UNSURE, Ask, Decide, Rule


class Answers(Protocol):
    """Rows of a circuit that say how the agents answer."""

    circuit: Circuit

    def positive(self) -> int: ...

    def right(self, agent: Agent) -> int: ...

    def same(self, a: Agent, b: Agent) -> int: ...

    def unsure(self) -> int:
        """That triage passes the case on. Where it does, it does not count as `right`."""


class Compiled(NamedTuple):
    right: int
    asks: dict[Agent, int]
    """For each of the rule's humans in turn, the event that they are asked."""


def compile_rule(rule: Rule, answers: Answers) -> Compiled:
    circuit, voters = answers.circuit, rule.agents[rule.has_triage :]
    start = rule.after(rule.start, UNSURE) if rule.has_triage else rule.start
    assert isinstance(start, Ask)
    truths = (1, 0) if rule.classes == 2 else ()
    counts = [found for truth in truths if (found := _counts(rule, start, truth))]
    if len(counts) == 2:
        on_positives, on_negatives = (_by_counting(each, voters, answers) for each in counts)
        right, *asked = (
            a if a == b else circuit.choose(answers.positive(), a, b)
            for a, b in zip(on_positives, on_negatives, strict=True)
        )
    else:
        right, *asked = _by_matching(rule, start, voters, answers)
    if rule.has_triage:
        right = circuit.choose(answers.unsure(), right, answers.right(rule.agents[0]))
        asked = [circuit.both(answers.unsure(), row) for row in asked]
    asks = zip(voters, asked + [NEVER] * len(voters), strict=False)
    return Compiled(right, {agent: row for agent, row in asks if agent.is_human})


class _Counts(NamedTuple):
    """States that amount to how many voters have been right."""

    undecided: list[range]
    """Before each turn, the counts at which the rule goes on."""
    enough: int
    """The count that makes the decision right."""


def _counts(rule: Rule, start: Ask, truth: int) -> _Counts | None:
    """None if the states hold more than that, as they do where a tie goes to the last voter."""
    undecided, wins, losses = [], [], []
    states = {0: start}
    while states:
        undecided.append(range(min(states), max(states) + 1))
        following: dict[int, Ask] = {}
        for count, state in states.items():
            for right in 0, 1:
                after = rule.after(state, truth if right else 1 - truth)
                if isinstance(after, Ask):
                    if following.setdefault(count + right, after) != after:
                        return None
                elif after.label == truth:
                    wins.append(count + right)
                else:
                    losses.append(len(undecided) - count - right)
        states = following
    # Counted over all the voters, a wrong decision must never reach the count of a right one.
    most_if_wrong = len(undecided) - min(losses)
    return _Counts(undecided, min(wins)) if most_if_wrong < min(wins) else None


def _by_counting(counts: _Counts, voters: tuple[Agent, ...], answers: Answers) -> list[int]:
    """The event of a right decision, and of each voter being asked; no gates for a machine's."""
    circuit = answers.circuit

    @cache
    def at_least(rows: tuple[int, ...], count: int) -> int:
        if not 0 < count <= len(rows):
            return ALWAYS if count <= 0 else NEVER
        return circuit.choose(rows[-1], at_least(rows[:-1], count - 1), at_least(rows[:-1], count))

    def first(turns: int) -> tuple[int, ...]:
        """Machines go last, so that rules share the counters of their humans."""
        return tuple(map(answers.right, sorted(voters[:turns], key=lambda a: not a.is_human)))

    def asked(turn: int, undecided: range) -> int:
        if not voters[turn].is_human:
            return NEVER
        if turn == 2 and undecided == range(1, 2):  # one gate, and the same event that κ counts
            return circuit.differ(*first(turn))
        return circuit.differ(
            *(at_least(first(turn), n) for n in (undecided.start, undecided.stop))
        )

    right = at_least(first(len(counts.undecided)), counts.enough)
    return [right, *(asked(turn, each) for turn, each in enumerate(counts.undecided))]


def _by_matching(rule: Rule, start: Ask, voters: tuple[Agent, ...], answers: Answers) -> list[int]:
    """The same for a rule that treats labels alike, from which answers are equal.

    Each state has a row, and its labels are called by their places in it. What stands in a place
    differs from trial to trial, so a place has rows too: whether its label is each later voter's,
    and whether it is right.
    """
    circuit = answers.circuit
    reach, asked, wins = {start: ALWAYS}, [ALWAYS], []
    places: list[dict[Agent | None, int]] = []
    for turn, voter in enumerate(voters):
        own = {None: answers.right(voter)} | {v: answers.same(voter, v) for v in voters[turn + 1 :]}
        arrivals: dict[Ask, list[int]] = defaultdict(list)
        decisions: dict[int | None, list[int]] = defaultdict(list)
        moves: dict[int, dict[int | None, list[int]]] = defaultdict(lambda: defaultdict(list))
        for state, row in reach.items():
            count = min(len(labels_in(state)) + 1, rule.classes)
            *special, usual = (_move(rule, state, label) for label in range(count))
            cases = [
                (m, circuit.both(row, places[i][voter]))
                for i, m in enumerate(special)
                if m != usual
            ]
            cases.append((usual, circuit.unless(row, circuit.any(hit for _, hit in cases))))
            for (following, sources), hit in cases:
                if following is None:
                    decisions[sources[0]].append(hit)
                    continue
                arrivals[following].append(hit)
                for place, source in enumerate(sources):
                    moves[place][source].append(hit)
        held = {None: own} | dict(enumerate(places))
        ends = {source: circuit.any(rows) for source, rows in decisions.items()}
        wins += [circuit.both(row, held[source][None]) for source, row in ends.items()]
        if not (reach := {state: circuit.any(rows) for state, rows in arrivals.items()}):
            break
        asked.append(circuit.unless(asked[-1], circuit.any(ends.values())))
        places = []
        for sources_of_place in moves.values():
            commonest, *others = sorted(sources_of_place, key=lambda s: -len(sources_of_place[s]))
            rows = {fact: held[commonest][fact] for fact in own}
            for source in others:
                moved = circuit.any(sources_of_place[source])
                rows = {f: circuit.choose(moved, held[source][f], row) for f, row in rows.items()}
            places.append(rows)
    return [circuit.any(wins), *asked]


def _move(rule: Rule, state: Ask, label: int) -> tuple[Ask | None, list[int | None]]:
    """The next state, and from which place each of its labels comes; None is the voter's own.

    A decision has no next state, and one label.
    """
    after = rule.after(state, label)
    if isinstance(after, Decide):
        return None, [None if after.label == label else after.label]
    labels = labels_in(after := essential(rule, after))
    places = {old: new for new, old in enumerate(labels)}
    return renamed(after, places), [None if old == label else old for old in labels]
