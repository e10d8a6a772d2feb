"""Who takes part in a case, whatever their numbers are, and how each answer comes about."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tiebreak.models.decimals import Values
from tiebreak.rules import Agent, Kind, Rule, RuleLike
from tiebreak.rules.agents import HUMAN, MACHINE

# These hold spaces, which the name of a role cannot.
COPIES, FOLLOWS, TRIAGES = "copies the hidden machine", "follows advice", "is sure"


class Draw(NamedTuple):
    """One random thing about a case: an agent's own answer, a coin, or the triage of a score."""

    name: str
    number: int = 0


class Borrowing(NamedTuple):
    """An answer that is the lender's if a coin comes up, and otherwise the agent's own."""

    coin: Draw
    lender: "Origin"
    own: Draw


Origin = Draw | Borrowing

FIRST_HUMAN, SECOND_HUMAN = Agent(HUMAN, 0, Kind.HUMAN), Agent(HUMAN, 1, Kind.HUMAN)
FIRST_MACHINE, SECOND_MACHINE = Agent(MACHINE, 0, Kind.MACHINE), Agent(MACHINE, 1, Kind.MACHINE)
HIDDEN_MACHINE = Draw(MACHINE, -1)


@dataclass(frozen=True)
class Roster:
    roles: tuple[str, ...] = ()
    machine: bool = True
    panel: bool = False
    """Whether machines may give the answer of a hidden one."""
    score: bool = False
    by_class: bool = False
    """Whether anyone's chances differ between positive and negative cases."""
    classes: int = 2
    """The most that any cell has."""
    lure: bool = False

    @classmethod
    def of(cls, parameters: Mapping[str, Values], roles: tuple[str, ...] = ()) -> "Roster":
        """From parameters under the names that sweeps give them."""
        classes = int(np.max(parameters["classes"])) if "classes" in parameters else 2
        return cls(
            roles,
            machine=has_machine(parameters),
            panel="kappa_mm" in parameters,
            score="auc_m" in parameters,
            by_class=any(name.startswith(("sens_", "auc_")) for name in parameters),
            classes=classes,
            lure=classes > 2 and "same_error_hh" in parameters,
        )

    @property
    def humans(self) -> tuple[str, ...]:
        return HUMAN, *self.roles

    @property
    def everyone(self) -> tuple[str, ...]:
        return (*self.humans, MACHINE) if self.machine else self.humans

    def bind(self, rule: RuleLike) -> Rule:
        return _bound(rule, self.roles, self.classes)

    def origin(self, agent: Agent) -> Origin:
        own = Draw(agent.role, agent.number)
        if agent.kind is Kind.TRIAGE:
            return Draw(TRIAGES)
        if agent.kind is Kind.ADVISED:
            return Borrowing(Draw(FOLLOWS, agent.number), self.origin(FIRST_MACHINE), own)
        if agent.kind is Kind.MACHINE and self.panel:
            return Borrowing(Draw(COPIES, agent.number), HIDDEN_MACHINE, own)
        return own


@lru_cache(256)
def _bound(rule: RuleLike, roles: tuple[str, ...], classes: int) -> Rule:
    """A rule remembers the moves that it has worked out, so the same one serves every call."""
    return Rule.parse(rule).for_team(roles, classes=classes)


def has_machine(parameters: Collection[str]) -> bool:
    return any(name in parameters for name in ("p_m", "sens_m", "spec_m", "auc_m"))
