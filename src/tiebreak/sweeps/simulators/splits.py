"""Networks of binomial splits, for the counts sampler.

A bin holds the trials that agree on everything that still matters: what the rules have to know, and
what the next agent's chance depends on. So bins merge, and stay few.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Ints
from tiebreak.kernels.counts import NO_DRAW
from tiebreak.models.decimals import Values
from tiebreak.models.model import Model, Pattern, extended
from tiebreak.models.roster import Draw
from tiebreak.models.team import Team
from tiebreak.rules.agents import HUMAN, MACHINE
from tiebreak.rules.circuit import ALWAYS, NEVER, Gate
from tiebreak.sweeps.simulators.answers import POSITIVE
from tiebreak.sweeps.simulators.events import Events


class Network:
    """Its bins are the tallies, the start, one that nothing reads, and then the rest."""

    def __init__(self, events: int) -> None:
        self.events, self.start, self.bins = events, events, events + 2
        self.splits: list[tuple[int, int]] = []
        self._routes: list[Sequence[int]] = []
        self._rows: dict[Hashable, int] = {}
        self._numbers: dict[int, Callable[[Team], Values]] = {}
        self._questions: dict[int, dict[int, tuple[Pattern, str]]] = defaultdict(dict)

    def new_bin(self) -> int:
        self.bins += 1
        return self.bins - 1

    def split(self, source: int, chance: int, noes: Sequence[int], yeses: Sequence[int]) -> None:
        self.splits.append((source, chance))
        self._routes += noes, yeses

    def chance(self, name: Hashable, number: Callable[[Team], Values]) -> int:
        row = self._rows.setdefault(name, len(self._rows))
        self._numbers.setdefault(row, number)
        return row

    def chance_of_right(self, truth: int, history: Pattern, skill: str) -> int:
        row = self._rows.setdefault((truth, history, skill), len(self._rows))
        self._questions[truth][row] = history, skill
        return row

    @property
    def chances(self) -> int:
        return len(self._rows)

    def inputs(self, team: Team) -> list[Values]:
        rows = {row: number(team) for row, number in self._numbers.items()}
        for truth, asked in self._questions.items():
            rows |= zip(asked, team.sides[truth].model.chances([*asked.values()]), strict=True)
        return [rows[row] for row in range(len(rows))]

    def arrays(self) -> tuple[Ints, Ints]:
        """The splits and their routes, as `kernels.counts` takes them."""
        width = max(map(len, self._routes))
        padded = [[*route, *[self.events + 1] * (width - len(route))] for route in self._routes]
        return np.array(self.splits), np.reshape(padded, (-1, 2, width))


class _History(NamedTuple):
    truth: int = 0
    pattern: Pattern = ()
    first_right: bool = False
    """Only keeps bins apart, as they were when stored counts were drawn."""


_Known = tuple[tuple[int, int], ...]  # rows and their values


def of_circuit(events: Events, model: type[Model]) -> Network | None:
    """Reveal the circuit's inputs in turn, if they are only humans, one machine and the truth.

    For such a team this needs far fewer splits than a hearing, and stored results rest on it.
    """
    makers, counted = events.circuit.makers, list(events.tallied)
    inputs = {x: row for row, x in enumerate(makers[2:], 2) if not isinstance(x, Gate)}
    order = [POSITIVE, Draw(HUMAN), Draw(MACHINE), *(Draw(HUMAN, i) for i in range(1, len(inputs)))]
    if inputs.keys() - order:
        return None
    order = [draw for draw in order if draw in inputs]
    gates_at, needed_until = _schedule(makers, [inputs[draw] for draw in order])
    network = Network(len(counted))
    bins: dict[tuple[_Known, _History], int] = {
        (((NEVER, 0), (ALWAYS, 1)), _History()): network.start
    }
    for turn, draw in enumerate(order):
        after: dict[tuple[_Known, _History], int] = defaultdict(network.new_bin)
        row, skill = inputs[draw], model.skill_of(draw)
        fresh = [(i, x) for i, x in enumerate(counted) if x == row or x in gates_at[turn]]
        for (known, history), source in bins.items():
            outcomes = []
            for answer in 0, 1:
                values = dict(known) | {row: answer}
                for result, (given, a, b, flip) in gates_at[turn].items():
                    values[result] = values[a] ^ flip if values[given] else values[b]
                kept = tuple((r, x) for r, x in values.items() if needed_until[r] > turn)
                outcomes.append((kept, [i for i, event in fresh if values[event]]))
            chance, histories = NO_DRAW, [history] * 2
            if outcomes[0] != outcomes[1] and draw == POSITIVE:
                chance = network.chance(POSITIVE, lambda team: team.prevalence)
                histories = [_History(0), _History(1)]
            elif outcomes[0] != outcomes[1]:
                truth = history.truth * events.roster.by_class
                chance = network.chance_of_right(truth, history.pattern, skill)
                histories = [_told(history, draw, skill, right) for right in (False, True)]
            noes, yeses = (
                [*tallies, after[kept, told]]
                for (kept, tallies), told in zip(outcomes, histories, strict=True)
            )
            network.split(source, chance, noes, yeses)
        bins = after
    return network


def _told(history: _History, draw: Draw, skill: str, right: bool) -> _History:
    first = right if draw == Draw(HUMAN) else history.first_right
    return _History(history.truth, extended(history.pattern, skill, right), first)


def _schedule(
    makers: Sequence[Hashable], inputs: Sequence[int]
) -> tuple[dict[int, dict[int, Gate]], dict[int, int]]:
    """The gates that each input's turn completes, and the last turn at which each row is read."""
    ready = {NEVER: -1, ALWAYS: -1} | {row: turn for turn, row in enumerate(inputs)}
    gates_at: dict[int, dict[int, Gate]] = defaultdict(dict)
    needed_until: dict[int, int] = defaultdict(lambda: -1)
    for row, gate in enumerate(makers):
        if isinstance(gate, Gate):
            ready[row] = max(ready[operand] for operand in gate[:3])
            gates_at[ready[row]][row] = gate
            for operand in gate[:3]:
                needed_until[operand] = max(needed_until[operand], ready[row])
    return gates_at, needed_until
