"""Whom a rule can ask."""

from enum import StrEnum
from typing import NamedTuple

HUMAN, MACHINE, ADVISED = "H", "M", "A"


class Kind(StrEnum):
    """Text, since states are hashed by the million and a plain `Enum` does that in Python."""

    HUMAN = "a human who answers alone"
    ADVISED = "a human who has seen the answer of the rule's first machine"
    MACHINE = "a machine's verdict"
    TRIAGE = "a machine's verdict where it is sure, and otherwise UNSURE"


class Agent(NamedTuple):
    """One place in a rule. The same role and number are the same person or machine in any rule."""

    role: str
    """`H`, `M`, or the name of a role, a rater or a machine. An advised human is an `H`."""
    number: int
    """How many agents of this role come earlier."""
    kind: Kind

    @property
    def is_human(self) -> bool:
        return self.kind in (Kind.HUMAN, Kind.ADVISED)
