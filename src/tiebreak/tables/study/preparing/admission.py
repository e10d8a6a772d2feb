"""Which rules a table can support, and on which cases. All rules are compared on the same cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats
from tiebreak.errors import InputError, option
from tiebreak.rules import Kind, Rule
from tiebreak.tables.design.selection import score_traits, unlike
from tiebreak.tables.luck import NEGLIGIBLE
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.preparing.staffing import Staffing, Unsupported
from tiebreak.tables.study.walking.outcomes import outcomes_of
from tiebreak.tables.study.walking.top import standing_in

SMALL = 0.1
"""The share of the cases that rules may cost, without being asked for by name."""
FEW_HUMANS = 3
"""A rule with no more is small: a team could really use it."""


class Request(NamedTuple):
    """The rules to compare, by what they may cost."""

    required: Sequence[Rule]
    """Taken at the cost of any cases that can be left out without bias."""
    wanted: Sequence[Rule] = ()
    """Taken if they cost only a small share of the cases."""
    welcome: Sequence[Rule] = ()
    """Taken if they cost no further case."""


@dataclass
class Admission:
    """Admits rules one after another, leaving out the cases that they cannot decide."""

    cases: Cases
    team: Staffing
    kept: Bools = field(init=False)
    admitted: dict[str, list[Candidate]] = field(default_factory=dict)
    """By written-out rule: one candidate for each choice of machines that it may use."""
    refused: dict[str, str] = field(default_factory=dict)
    """By rule: why it was not admitted."""

    def __post_init__(self) -> None:
        self.kept = np.ones(len(self.cases), bool)

    def grant(self, request: Request) -> None:
        for rule in request.required:
            if not self._admit(self.team.bind(rule), most=1):
                raise InputError(f"rule {rule.name!r} {self.refused[rule.name]}")
        in_use = [self.team.in_use.rule] if self.team.in_use else []
        for rules, most in (([*in_use, *request.wanted], SMALL), (request.welcome, 0)):
            for rule in rules:
                try:
                    self._admit(self.team.bind(rule), most)
                except InputError:  # nobody named it, and it is not for this team or task
                    continue
        if not self.admitted:
            raise InputError(" ".join(f"Rule {name!r} {why}" for name, why in self.refused.items()))

    def shared_cases(self) -> tuple[Cases, dict[str, int]]:
        """The cases that every admitted rule can decide, and a count of the others."""
        cases, everyone = self.cases, [c for each in self.admitted.values() for c in each]
        unscored = self._unscored(everyone)
        reasons = {"no machine score": unscored, "too few ratings": ~unscored}
        lost = {why: cases.count(mask & ~self.kept) for why, mask in reasons.items()}
        machines = {column for candidate in everyone for column in candidate.columns}
        return (cases if self.kept.all() else cases.take(self.kept)).ranked(machines), lost

    def _admit(self, rule: Rule, most: float) -> bool:
        """Take the rule, unless the cases left out would then pass the share `most`, or mislead."""
        if rule.written in self.admitted:
            return True
        try:
            self._check_shortlist(rule, most)
            candidates = self._candidates(rule)
        except Unsupported as why:
            self.refused[rule.name] = str(why)
            return False
        unscored = self._unscored(candidates)
        served = ~unscored & np.logical_and.reduce([served_by(c, self.cases) for c in candidates])
        kept = self.kept & served
        if (kept != self.kept).any() and (
            objection := self._objection(candidates[0], kept, unscored, most)
        ):
            if not self.team.was_run(candidates[0]) or unscored[self.kept].any():
                self.refused[rule.name] = self._need(rule, served, unscored) + objection
                return False
            kept = self.kept  # the cases that still wait for a human stay in, and give bounds
        self.kept, self.admitted[rule.written] = kept, candidates
        return True

    def _candidates(self, rule: Rule) -> list[Candidate]:
        """In a log, a rule gets the log's own machines and cuts unless the answers allow others."""
        candidates, run = self.team.candidates(rule), self.team.in_use
        if run is None or not run.columns or not candidates[0].columns:
            return candidates
        if rule.written == run.rule.written:
            return [self.team.as_logged(rule)]
        anywhere = [each for each in candidates if served_by(each, self.cases).mean() > 1 - SMALL]
        return anywhere or [self.team.as_logged(rule)]

    def _check_shortlist(self, rule: Rule, most: float) -> None:
        answers = self.cases.answers
        if answers.shortlist is None:
            return
        if (chosen := int(answers.shortlist.chosen.sum())) < rule.humans:
            raise Unsupported(f"needs {rule.humans} raters, and {option('top')} keeps {chosen}.")
        if most < 1 and rule.humans > FEW_HUMANS:
            short = np.unique(answers.case[standing_in(answers, rule)])
            if len(short) > SMALL * answers.n_cases:
                raise Unsupported(f"needs more of the best raters than {len(short):,} cases have.")

    def _unscored(self, candidates: Sequence[Candidate]) -> Bools:
        answers = self.cases.answers
        lacking = np.zeros(answers.n_cases, bool)
        for column in {column for each in candidates for column in each.columns}:
            lacking |= ~answers.has_machine(column)
        return lacking[self.cases.index]

    def _need(self, rule: Rule, served: Bools, unscored: Bools) -> str:
        roles = sorted({agent.role for agent in rule.agents if agent.is_human})
        answers = f"{rule.humans} rater{'s' * (rule.humans != 1)}"
        answers += f" ({', '.join(roles)})" if roles != ["H"] else ""
        if any(agent.kind is Kind.ADVISED for agent in rule.agents):
            answers += " with assisted answers"
        if self.cases.answers.later is not None:
            answers = "answers that the log never asked for"
        lacks = {"a machine score": unscored, answers: ~served & ~unscored}
        counts = {what: self.cases.count(mask) for what, mask in lacks.items() if mask.any()}
        return "needs " + ", and ".join(
            f"{what}, which {'all' if lacks[what].all() else f'{count:,}'} of the cases lack"
            for what, count in counts.items()
        )

    def _objection(
        self, candidate: Candidate, kept: Bools, unscored: Bools, most: float
    ) -> str | None:
        cases, lost = self.cases, ~kept
        sides = cases.positive.astype(np.intp)
        weights = np.bincount(sides, cases.weight)
        worst = (np.bincount(sides, cases.weight * lost)[weights > 0] / weights[weights > 0]).max()
        if worst == 1:
            return "."
        log = None if cases.answers.later is None else cases.design.log
        stopped = np.zeros_like(lost)  # cases that the log ended, or has yet to go on with
        if log is not None:
            begun = np.bincount(cases.answers.case, minlength=cases.answers.n_cases) >= log.first
            stopped = lost & self.kept & begun[cases.index] & ~unscored
        unfinished = log is not None and (log.rule is None or self.team.was_run(candidate))
        if most and worst <= NEGLIGIBLE and (unfinished or not stopped.any()):
            return None
        if stopped.any():
            return ". The log picked those cases, so the others alone would mislead."
        if lost.mean() > most:
            return f". Name it in {option('rules')} to evaluate it on the others."
        if cause := unlike(_traits(cases), lost, cases.cluster):
            return (
                f". Those cases differ from the others in {cause}, so the others alone would "
                "mislead. To study just the others, remove those cases from the table."
            )
        return None


def served_by(candidate: Candidate, cases: Cases) -> Bools:
    """The cases whose answers are enough, wherever the open cuts are put.

    An arbiter's answer may be missing, since the results then have bounds.
    """
    answers, humans = cases.answers, [agent for agent in candidate.rule.agents if agent.is_human]
    readers = sum(agent.role != cases.design.arbiter_role for agent in humans)
    if readers < len(humans) and answers.later is not None:
        return np.asarray(answers.pool[cases.index] >= readers)
    outcomes = outcomes_of(candidate, answers)
    settled, pattern = outcomes.measures.unsettled == 0, cases.pick(outcomes.pattern)
    if candidate.is_open or candidate.machine is None:
        return np.asarray(settled.all(axis=0)[pattern])
    scores = answers.scores[candidate.machine, cases.index]
    return np.asarray(settled[sum(scores > cut for cut in candidate.fixed), pattern])


def _traits(cases: Cases) -> Iterator[tuple[str, Floats]]:
    answers, index = cases.answers, cases.index
    share = answers.tally[1, index] / np.maximum(answers.pool[index], 1)
    yield "how often raters are right", abs(share - cases.positive)
    if cases.classes == 2:
        yield "their truth", cases.truth.astype(float)
        yield "what raters answer", share
    for machine, scores in enumerate(answers.scores[:, index]):
        if machine in answers.verdicts:
            right = answers.verdicts[machine][index] == cases.truth
            known = answers.has_machine(machine)[index]
            yield "how often the machine is right", np.where(known, right, np.nan)
        else:
            yield from (("their machine scores", trait) for trait in score_traits(scores))
