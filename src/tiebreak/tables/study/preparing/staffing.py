"""The raters, roles and machines of a table, and the ways to fill a rule with them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from math import comb

import numpy as np

from tiebreak.errors import option
from tiebreak.rules import Kind, Rule, RuleLike
from tiebreak.rules.agents import HUMAN, MACHINE
from tiebreak.tables.design import Design
from tiebreak.tables.role_names import as_role
from tiebreak.tables.study.answers import Answers
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.settings import Settings

MAX_MACHINE_CHOICES = 500
MAX_OPEN_PARTNERS = 4


class Unsupported(Exception):
    """Why a table cannot support a rule, in words that follow the rule's name."""


@dataclass(frozen=True)
class Staffing:
    design: Design
    answers: Answers
    settings: Settings

    @cached_property
    def roles(self) -> tuple[str, ...]:
        """Those that some rater has."""
        declared = self.design.ratings.roles
        return () if declared is None else tuple(sorted(set(declared["role"]) - {""}))

    def bind(self, rule: RuleLike) -> Rule:
        rule, ratings = Rule.parse(rule), self.design.ratings
        if all(agent.role in (HUMAN, MACHINE) for agent in rule.agents):
            return _for_classes(rule, ratings.machines, len(ratings.classes))
        humans = [*self.roles, *(as_role(str(name)) for name in ratings.raters)]
        return rule.for_team(humans, ratings.machines, len(ratings.classes))

    def candidates(self, rule: Rule) -> list[Candidate]:
        """One for each choice of machines for the places that name none."""
        self._check_humans(rule)
        found = [self._filled(rule, columns) for columns in self._machine_choices(rule)]
        if len(found[0].open_partners) > MAX_OPEN_PARTNERS:
            raise Unsupported(
                f"has more than {MAX_OPEN_PARTNERS + 1} thresholds to choose. "
                f"Fix them with {option('threshold')}."
            )
        return found

    @cached_property
    def in_use(self) -> Candidate | None:
        """What a log was kept under, where that is known."""
        log = self.design.log
        if log is None or log.rule is None or self.answers.later is None:
            return None
        return self._with_logged_cuts(Candidate.of(log.rule, log.machines, self.answers))

    def as_logged(self, rule: Rule) -> Candidate:
        """The rule with the log's machines and cuts, but for those that the user has fixed."""
        assert self.in_use is not None
        run, choices = self.in_use.columns, self._machine_choices(rule)
        columns = run if rule.written == self.in_use.rule.written else choices[0]
        columns = next((each for each in choices if each == run[: len(each)]), columns)
        logged = self._with_logged_cuts(Candidate.of(rule, columns, self.answers))
        return logged.at(**self.settings.cuts)

    def was_run(self, candidate: Candidate) -> bool:
        run = self.in_use
        return run is not None and (run.rule.written, run.columns, run.fixed, run.partners) == (
            candidate.rule.written,
            candidate.columns,
            candidate.fixed,
            candidate.partners,
        )

    def _with_logged_cuts(self, candidate: Candidate) -> Candidate:
        log = self.design.log
        assert log is not None and log.rule is not None
        pairs = zip(log.machines, log.thresholds, strict=False)
        candidate = candidate.with_thresholds({i: cut for i, cut in pairs if cut is not None})
        if not log.rule.has_triage:
            return candidate
        low = -np.inf if log.low is None else log.low
        return candidate.at(low=low, high=np.inf if log.high is None else log.high)

    def _filled(self, rule: Rule, columns: tuple[int, ...]) -> Candidate:
        return Candidate.of(rule, columns, self.answers).at(**self.settings.cuts)

    def _check_humans(self, rule: Rule) -> None:
        humans = [agent for agent in rule.agents if agent.is_human]
        advised = any(agent.kind is Kind.ADVISED for agent in humans)
        if self.settings.consensus and (advised or any(agent.role != HUMAN for agent in humans)):
            raise Unsupported(
                f"tells raters apart, and with {option('consensus', True)} they all take turns "
                "at judging each other."
            )
        if advised and self.answers.assisted is None:
            raise Unsupported(
                "needs the answers that raters gave after seeing the machine's, in a column "
                "`assisted_decision`."
            )

    def _machine_choices(self, rule: Rule) -> list[tuple[int, ...]]:
        names = self.design.ratings.machines
        if all(agent.is_human for agent in rule.agents):  # advice was given, so is not needed
            return [()]
        if not names:
            raise Unsupported(f"needs machine scores. Name their column with {option('machine')}.")
        named = [names.index(a.role) if a.role != MACHINE else None for a in rule.machines]
        if any(agent.role != MACHINE and agent.number for agent in rule.machines):
            raise Unsupported("names a machine twice, and a machine has one answer to a case.")
        free = [i for i in range(len(names)) if i not in named]
        ways = comb(len(free), named.count(None))
        if not ways:
            raise Unsupported(f"needs {len(named)} machines, and the table has {len(names)}.")
        if ways > MAX_MACHINE_CHOICES:
            raise Unsupported(
                f"could take its machines in {ways:,} ways, and the limit is "
                f"{MAX_MACHINE_CHOICES}. Name them, as in {'+'.join([HUMAN, *names[:2]])}:2."
            )
        choices = [
            tuple(next(rest) if column is None else column for column in named)
            for rest in map(iter, combinations(free, named.count(None)))
        ]
        if rule.has_triage:
            choices = [each for each in choices if self._has_scores(each[0])]
        if not choices:
            raise Unsupported("needs a machine's scores or probabilities, not just its verdicts.")
        return choices

    def _has_scores(self, machine: int) -> bool:
        ratings = self.design.ratings
        name = ratings.machines[machine]
        return name not in ratings.verdicts or name in ratings.machine_probabilities


@lru_cache(256)
def _for_classes(rule: Rule, machines: tuple[str, ...], classes: int) -> Rule:
    """A rule remembers its moves, which the next group or table then has too."""
    return rule.for_team((), machines, classes)
