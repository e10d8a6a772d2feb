"""From a circuit to the program of the kernel that draws every decision.

Every draw has a stream of its own, so it is the same whichever rules are scored beside it.
"""

import zlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from tiebreak.kernels.decisions import DIFFICULTY_PURPOSE, INSTRUCTION, Code
from tiebreak.models.decimals import Values
from tiebreak.models.model import Model, Number
from tiebreak.models.roster import COPIES, Draw, Origin
from tiebreak.models.scores import NOT_FOOLED, SURE
from tiebreak.models.team import FOLLOWS_IF, Team
from tiebreak.rules.agents import HUMAN, MACHINE
from tiebreak.rules.circuit import ALWAYS, NEVER, Gate
from tiebreak.sweeps.simulators.answers import POSITIVE, Coin, SameLabel, TeamAnswers
from tiebreak.sweeps.simulators.samplers import DecisionSampler

_WRITE_SHORTS = Code.LEVELS, Code.LABEL, Code.PICK
_READ_BITS = dict.fromkeys(Code, ("given",)) | {
    Code.GATE: ("given", "a", "b"),
    Code.COUNT: ("given", "a"),
}
_FIRST_PURPOSES = {POSITIVE: 2, Draw(HUMAN): 3, Draw(MACHINE): 4}


def purpose(draw: Draw) -> int:
    """The number of a draw's stream. Stored results rest on it."""
    if draw.name in (SURE, NOT_FOOLED):  # cuts of one score
        draw = Draw(MACHINE)
    if draw in _FIRST_PURPOSES:
        return _FIRST_PURPOSES[draw]
    if draw.name == HUMAN:
        return 4 + draw.number
    return (zlib.crc32(draw.name.encode()) << 16) + 1000 + draw.number


class Program:
    """Instructions for some rows of a circuit, and for nothing that those do not need."""

    def __init__(self, answers: TeamAnswers, model: type[Model]) -> None:
        self.answers, self.model, self.by_class = answers, model, answers.roster.by_class
        self._short_rows = 0
        self._instructions: list[dict[str, Any]] = []
        self._inputs: dict[Hashable, tuple[int, Callable[[Team], Values]]] = {}
        self._made = {NEVER: NEVER, ALWAYS: ALWAYS}  # by row of the circuit
        self._emitted: dict[Hashable, int] = {}  # by instruction

    @property
    def input_rows(self) -> int:
        return len(self._inputs)

    def inputs(self, team: Team) -> list[Values]:
        return [number(team) for _, number in self._inputs.values()]

    def count(self, events: Sequence[int]) -> None:
        for tally, row in enumerate(events):
            maker = self.answers.circuit.makers[row]
            if isinstance(maker, Gate) and maker.flip and maker.a == maker.b:
                given, a = self.bits(maker.given), self.bits(maker.a)  # the gate needs no row
            else:
                given, a = self.bits(row), NEVER
            self._instructions.append({"code": Code.COUNT, "given": given, "a": a, "out": tally})

    def sampler(self, keep: Sequence[int] = ()) -> tuple[DecisionSampler, dict[int, int]]:
        """The sampler, and where each row of bits lies. Only those to `keep` stay there.

        Reusing the others' memory keeps a block in the processor's nearest cache.
        """
        last_read = dict.fromkeys((NEVER, ALWAYS, *keep), len(self._instructions))
        for i, op in reversed(list(enumerate(self._instructions))):
            for field in _READ_BITS[op["code"]]:
                last_read.setdefault(op.get(field, NEVER), i)
        program = np.zeros(len(self._instructions), INSTRUCTION)
        places, free, used = {NEVER: NEVER, ALWAYS: ALWAYS}, list[int](), 2
        for i, op in enumerate(self._instructions):
            read = {field: op.get(field, NEVER) for field in _READ_BITS[op["code"]]}
            placed = op | {field: places[row] for field, row in read.items()}
            if op["code"] not in (Code.COUNT, Code.DIFFICULTY, *_WRITE_SHORTS):
                places[op["out"]] = placed["out"] = free.pop() if free else used
                used = max(used, placed["out"] + 1)
            free += [places[row] for row in set(read.values()) if last_read[row] == i]
            for field, value in placed.items():
                program[field][i] = value
        events = int(np.count_nonzero(program["code"] == Code.COUNT))
        return DecisionSampler(program, used, self._short_rows, events), places

    def bits(self, row: int) -> int:
        """The program's row for a row of the circuit."""
        makers, pending = self.answers.circuit.makers, [row]
        while pending:  # a large rule is too deep for recursion
            maker = makers[pending[-1]]
            operands = maker[:3] if isinstance(maker, Gate) else ()
            if missing := [x for x in operands if x not in self._made]:
                pending += missing
            elif (made := pending.pop()) not in self._made:
                self._made[made] = self._make(maker)
        return self._made[row]

    def label(self, origin: Origin) -> int:
        """The row of shorts with the label that the agent gives if wrong."""
        if not isinstance(origin, Draw):
            given, a, b = self.bits(self.answers.borrows(origin)), *map(self.label, origin[1:])
            return self._emit(Code.PICK, given=given, a=a, b=b)
        lured, human = NEVER, origin.name != MACHINE
        if self.answers.roster.lure:
            pull = self._input(("lure", human), lambda team: team.lure.pull(human))
            lured = self._coin(origin._replace(name=f"{origin.name} is lured"), pull, NEVER, pull)
        labels = self._input("wrong labels", lambda team: team.lure.wrong_labels)
        stream = purpose(origin._replace(name=f"label of {origin.name}"))
        return self._emit(Code.LABEL, given=lured, labels=labels, purpose=stream)

    def coin(
        self, draw: Draw, chance: Number, given: int | None = None, if_given: Number | None = None
    ) -> int:
        numbers = self._numbers(chance), self._numbers(if_given or chance)
        return self._by_class(
            [self._coin(draw, a, given or NEVER, b) for a, b in zip(*numbers, strict=True)]
        )

    def probit(self, draw: Draw, skill: str) -> int:
        self._emit(Code.DIFFICULTY, purpose=DIFFICULTY_PURPOSE)
        numbers = {field: self._numbers((skill, field)) for field in ("cut", "loading", "noise")}
        truth = self.bits(self.answers.positive()) if self.by_class else NEVER
        levels = self._emit(Code.LEVELS, given=truth, **numbers)
        return self._emit(Code.PROBIT, given=truth, a=levels, purpose=purpose(draw), **numbers)

    def _make(self, maker: Hashable) -> int:
        if isinstance(maker, Gate):
            given, a, b = (self._made[row] for row in maker[:3])
            return self._emit(Code.GATE, given=given, a=a, b=b, flip=-maker.flip)
        if isinstance(maker, SameLabel):
            return self._emit(Code.SAME, a=self.label(maker.a), b=self.label(maker.b))
        if isinstance(maker, Coin):
            return self._borrowing(maker)
        if maker == POSITIVE:
            prevalence = self._input(POSITIVE, lambda team: team.prevalence)
            return self._coin(POSITIVE, prevalence, NEVER, prevalence)
        assert isinstance(maker, Draw)
        return self.model.draw(self, maker)

    def _borrowing(self, maker: Coin) -> int:
        def chance(name: str, truth: int) -> int:
            return self._input((name, truth), lambda team: team.sides[truth].coin(name))

        if maker.coin.name == COPIES:
            chances = [chance(COPIES, truth * self.by_class) for truth in (0, 1)]
            return self._by_class([self._coin(maker.coin, x, NEVER, x) for x in chances])
        if_wrong, if_right = (chance(FOLLOWS_IF[right], 1) for right in (False, True))
        return self._coin(maker.coin, if_wrong, self.bits(maker.lender_right), if_right)

    def _coin(self, draw: Draw, chance: int, given: int, if_given: int) -> int:
        stream = purpose(draw)
        return self._emit(Code.COIN, given=given, chance=chance, if_given=if_given, purpose=stream)

    def _by_class(self, rows: Sequence[int]) -> int:
        negative, positive = rows
        if negative == positive:
            return positive
        truth = self.bits(self.answers.positive())
        return self._emit(Code.GATE, given=truth, a=positive, b=negative)

    def _numbers(self, number: Number) -> tuple[int, ...]:
        """Its row of the inputs on negative and on positive cases."""
        skill, field = number

        def row(truth: int) -> int:
            return self._input(
                (number, truth), lambda team: getattr(team.sides[truth].model.numbers[skill], field)
            )

        return row(0), row(int(self.by_class))

    def _input(self, name: Hashable, number: Callable[[Team], Values]) -> int:
        return self._inputs.setdefault(name, (len(self._inputs), number))[0]

    def _emit(self, code: Code, **fields: Any) -> int:
        """The row that an instruction fills. One that is there already is not added again."""
        key = code, *fields.items()
        if key not in self._emitted:
            out = len(self._instructions) + 2
            if code in _WRITE_SHORTS:
                out, self._short_rows = self._short_rows, self._short_rows + 1
            self._emitted[key] = out
            self._instructions.append({"code": code, "out": out} | fields)
        return self._emitted[key]
