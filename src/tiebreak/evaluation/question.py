"""What the user asks `evaluate` to compare, and the rules that it lists unasked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiebreak.errors import InputError, option
from tiebreak.rules import Rule
from tiebreak.tables.design import Design
from tiebreak.tables.policy import Procedure
from tiebreak.tables.study.settings import Settings
from tiebreak.tables.study.study import NAMED_RULES

TREE, MAJORITY, MACHINE = (NAMED_RULES[name] for name in ("hct", "majority", "machine"))
LARGER_MAJORITIES = [Rule.parse(f"majority{size}") for size in range(5, 16, 2)]
_LARGEST_WITH_MORE_CLASSES = 7  # by default, since each further two humans take six times as long


class Question(NamedTuple):
    """What the user asked to compare."""

    named: Sequence[Rule]
    baseline: Rule | None
    objective: str | None
    procedure: Procedure | None = None
    """What a policy prescribes for these cases."""

    def check_band(self, settings: Settings) -> None:
        rules = [*self.named, *filter(None, [self.baseline])]
        if settings.band and self.named and not any(rule.has_triage for rule in rules):
            raise InputError(
                f"{option(settings.band[0])} fixes the band of a triage rule, and none is among "
                f"{option('rules')}. Add one, such as 'triage/hct'."
            )

    def usual_rules(self, design: Design, settings: Settings) -> list[Rule]:
        """Those that are listed by default, as far as the table supports them."""
        rules = list(NAMED_RULES.values())
        if (role := design.arbiter_role) is not None:
            rules.insert(0, with_arbiter(role))
        if settings.band:
            rules += [Rule.parse("triage/hct"), Rule.parse("triage/human")]
        largest = np.inf if len(design.ratings.classes) == 2 else _LARGEST_WITH_MORE_CLASSES
        return rules + [rule for rule in LARGER_MAJORITIES if rule.humans <= largest]


def with_arbiter(role: str) -> Rule:
    """The tree whose ties go to the arbiter, as the readers' do."""
    return TREE.recast({TREE.agents[-1]: role})
