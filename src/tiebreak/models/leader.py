"""The opinion-leader model of the confirmation-tree paper.

The first human leads. Each other agent copies the leader with probability α, and otherwise is right
with a chance of its own. With leader accuracy p, follower accuracy q and covariance c:

    α = c / (p(1 − p))
    P(follower right | leader right) = q + c/p
    P(follower right | leader wrong) = q − c/(1 − p)

The last two hold for a negative κ as well, which the paper leaves out.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools
from tiebreak.models.agents import (
    PAIR_LIMITS,
    Skill,
    Values,
    as_arrays,
    chance_disagreement,
    covariance,
    pair_exists,
    ratio,
)
from tiebreak.models.model import Model, Pattern, Rows, State
from tiebreak.models.roster import Draw
from tiebreak.rules.agents import HUMAN

LEADER, _LEADERS_DRAW = "opinion leader", Draw(HUMAN, 0)


class Chances(NamedTuple):
    """Of being right, where the leader is wrong and where the leader is right."""

    if_wrong: Values
    if_right: Values


class OpinionLeader(Model):
    LIMITS = PAIR_LIMITS
    TIE = None
    COUNTS_FROM_FORMULAS = False

    def feasible(self) -> Bools:
        p = self.skills[HUMAN].p
        return reduce(np.logical_and, (pair_exists(p, *skill) for skill in self.skills.values()))

    def fit(self) -> dict[str, Chances]:
        p = self.skills[HUMAN].p
        followers = {name: _follower(p, skill) for name, skill in self.skills.items()}
        return {LEADER: Chances(p, p)} | followers

    def states(self, agents: int) -> Iterator[State]:
        """The leader is wrong, or the leader is right."""
        p = self.skills[HUMAN].p
        for right, weight in enumerate((1 - p, p)):
            chances = {name: both[right] for name, both in self.numbers.items()}
            yield State(weight, chances | {LEADER: right})

    @classmethod
    def draw(cls, rows: Rows, draw: Draw) -> int:
        leader = rows.coin(_LEADERS_DRAW, (LEADER, "if_right"))
        if draw == _LEADERS_DRAW:
            return leader
        return rows.coin(draw, (draw.name, "if_wrong"), leader, (draw.name, "if_right"))

    @staticmethod
    def skill_of(draw: Draw) -> str:
        return LEADER if draw == _LEADERS_DRAW else draw.name

    @staticmethod
    def informs(skill: str) -> bool:
        return skill == LEADER

    def chances(self, questions: Sequence[tuple[Pattern, str]]) -> list[Values]:
        """The leader is always revealed first."""
        leader_is_right = LEADER, 1, 0
        return [self.numbers[skill][leader_is_right in pattern] for pattern, skill in questions]


def copy_probability(p_leader: Values, p_follower: Values, kappa: Values) -> Values:
    """The paper's α: the chance of copying that gives a leader and a follower this κ.

    Args:
        p_leader: The leader's accuracy.
        p_follower: The follower's accuracy, copied answers included.
        kappa: Their κ on being right.

    Returns:
        α, in the shape to which the arguments broadcast.

    Examples:
        >>> import tiebreak as tb
        >>> print(f"{tb.theory.copy_probability(0.7, 0.8, kappa=0.3):.3f}")
        0.271
    """
    p_leader, p_follower, kappa = as_arrays(p_leader, p_follower, kappa)
    return ratio(covariance(p_leader, p_follower, kappa), p_leader * (1 - p_leader))


def kappa_from_copying(p_leader: Values, p_follower: Values, alpha: Values) -> Values:
    """The κ on being right of a leader and a follower: the inverse of `copy_probability`.

    Args:
        p_leader: The leader's accuracy.
        p_follower: The follower's accuracy, copied answers included.
        alpha: The chance that the follower copies.

    Returns:
        κ, in the shape to which the arguments broadcast.

    Examples:
        >>> import tiebreak as tb
        >>> print(f"{tb.theory.kappa_from_copying(0.7, 0.8, alpha=0.5):.3f}")
        0.553
    """
    p_leader, p_follower, alpha = as_arrays(p_leader, p_follower, alpha)
    return ratio(2 * alpha * p_leader * (1 - p_leader), chance_disagreement(p_leader, p_follower))


def _follower(p_leader: Values, follower: Skill) -> Chances:
    c = covariance(p_leader, *follower)
    if_wrong, if_right = follower.p - ratio(c, 1 - p_leader), follower.p + ratio(c, p_leader)
    return Chances(if_wrong.clip(0, 1), if_right.clip(0, 1))
