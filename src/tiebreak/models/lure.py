"""Which label a wrong agent gives.

Each case has one lure. A wrong agent gives it with chance l, and otherwise any wrong label with
equal chance. With u = 1 / (classes − 1), two wrong agents agree with chance u + (1 − u)ll′.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tiebreak.models.agents import Values, ratio

LIMITS = (
    "same_error_hh and same_error_hm cannot be below chance, u = 1 / (classes − 1), and "
    "same_error_hm − u can be at most √((1 − u)(same_error_hh − u))."
)
LURED = {True: "a human is lured", False: "a machine is lured"}
"""As coins, by whether the agent is human."""
_TYPED = 1e-9  # a third, to ten places, is still chance


class Lure(NamedTuple):
    wrong_labels: Values
    human: Values
    machine: Values
    feasible: Values

    @classmethod
    def of(cls, parameters: Mapping[str, Values]) -> "Lure":
        wrong_labels = parameters.get("classes", 2) - 1
        u = 1 / wrong_labels
        hh, hm = (
            (parameters.get(f"same_error_{pair}", u) - u) * (wrong_labels > 1)
            for pair in ("hh", "hm")
        )
        human = np.sqrt(ratio(np.maximum(hh, 0), 1 - u))
        most = (1 - u) * human
        machine = ratio(np.clip(hm, 0, most), most)
        feasible = (hh >= -_TYPED) & (hm >= -_TYPED) & (hm <= most + _TYPED)
        return cls(wrong_labels, human, machine, feasible)

    def pull(self, human: bool) -> Values:
        return self.human if human else self.machine

    def same_error(self, first_human: bool, second_human: bool) -> Values:
        u = 1 / self.wrong_labels
        return u + (1 - u) * self.pull(first_human) * self.pull(second_human)

    def chances(self, human: bool, in_play: int, lure: bool) -> list[Values]:
        """Of each of `in_play` wrong labels, the first perhaps the lure, and of any other."""
        each = (1 - self.pull(human)) / self.wrong_labels
        chances = [each] * in_play + [each * np.maximum(self.wrong_labels - in_play, 0)]
        return [each + self.pull(human), *chances[1:]] if lure else chances
