"""One procedure on the answers that it has: what is settled, and what waits for whom."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.live.cells import EMPTY, Codes
from tiebreak.live.staff import places_of
from tiebreak.rules import Kind, Rule
from tiebreak.rules.replaying import NO_ANSWER
from tiebreak.tables.policy import Procedure
from tiebreak.tables.recorded import Labels, run, triage_from, verdicts_from


def asks_machine(rule: Rule) -> bool:
    """Whether one votes, and does not only triage or advise."""
    return any(agent.kind is Kind.MACHINE for agent in rule.agents)


class Answers(NamedTuple):
    """Who fills each place for a human, and what they said. Each is as [place, case]."""

    rater: Codes
    label: Labels
    unaided: Labels
    """What an advised human had said before the advice."""

    @classmethod
    def none(cls, places: int, cases: int) -> "Answers":
        label, unaided = np.full((2, places, cases), EMPTY, np.int16)
        return cls(np.full((places, cases), EMPTY, np.int32), label, unaided)


@dataclass(frozen=True)
class Docket:
    """The cases of one group, with all that a rule needs to know of them."""

    procedure: Procedure
    rule: Rule
    labels: tuple[str, ...]
    cases: pd.Index
    raters: pd.Index
    answers: Answers
    scores: Floats
    """As [machine, case], after any flip. A verdict is its label's number."""
    suffixes: list[str]
    """What ends the names of each machine's columns in the log."""
    probabilities: Floats | None = None
    """Those of the machine that triages among more than two classes, as [case, class]."""

    @cached_property
    def verdicts(self) -> Labels:
        """As [machine, case]."""
        verdicts = np.empty(self.scores.shape, np.int16)
        for row, machine in enumerate(self.procedure.machines):
            verdicts[row] = verdicts_from(self.scores[row], machine.threshold, len(self.labels))
        return verdicts

    @cached_property
    def triaged(self) -> Labels | None:
        """The first machine's verdict where it is sure, if the rule asks for that."""
        if not self.rule.has_triage:
            return None
        scores = self.scores[0] if self.probabilities is None else self.probabilities
        return triage_from(scores, self.procedure.low, self.procedure.high)


class Settled(NamedTuple):
    decision: Labels
    """NO_ANSWER where the case waits."""
    humans_used: Labels
    """The places that were used are the first so many."""
    needs_human: Bools
    machine_backs: Bools
    """As [machine, case]: whether it was asked, and gave the decision."""


def settle(docket: Docket) -> Settled:
    """Without a score, a case is settled only if no score could change its decision."""
    result = _outcome(docket, slice(None), docket.verdicts)
    unscored = np.flatnonzero((docket.verdicts == NO_ANSWER).any(axis=0))
    if not (len(unscored) and asks_machine(docket.rule)):
        return result
    known = docket.verdicts[:, unscored]
    outcomes = [
        _outcome(docket, unscored, np.where(known == NO_ANSWER, guess, known))
        for guess in _guesses(docket, unscored)
    ]
    decisions, humans, waits, backs = map(np.array, zip(*outcomes, strict=True))
    certain = (decisions == decisions[0]).all(axis=0) & (decisions[0] < len(docket.labels))
    result.decision[unscored] = np.where(certain, decisions[0], NO_ANSWER)
    result.humans_used[unscored] = humans.max(axis=0)
    result.needs_human[unscored] = waits.any(axis=0)
    result.machine_backs[:, unscored] = certain & backs.any(axis=0)
    return result


def _guesses(docket: Docket, cases: Ints) -> list[Labels | int]:
    """Missing verdicts sway a case most if all are alike: for a label in play, or a new one."""
    if len(docket.labels) == 2:
        return [0, 1]
    new = len(docket.labels)
    in_play = np.concatenate([docket.answers.label[:, cases], docket.verdicts[:, cases]])
    return [new, *np.where(in_play == NO_ANSWER, new, in_play)]


def _outcome(docket: Docket, cases: Ints | slice, verdicts: Labels) -> Settled:
    """Of these cases, if the machines gave these `verdicts`. Only real ones back a decision."""
    rule, triaged = docket.rule, None if docket.triaged is None else docket.triaged[cases]
    replay = run(rule, docket.answers.label[:, cases], verdicts, triaged)
    needs_human = np.zeros(len(replay.decision), bool)
    for place in places_of(rule):
        needs_human |= replay.awaited[place]
    backs = (docket.verdicts[:, cases] == replay.decision) & (replay.decision != NO_ANSWER)
    for row, machine in zip(backs, rule.machines, strict=False):
        row &= replay.used.get(machine, False)
    if triaged is not None:
        backs[0] |= triaged >= 0
    return Settled(replay.decision, replay.humans_used, needs_human, backs)
