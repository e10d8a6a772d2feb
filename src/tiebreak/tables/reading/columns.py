"""What the user says about a table, and the column names that need no saying."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile

from tiebreak.tables.ratings import SCORE_USED, plain

LAYOUTS = ("long", "raters-in-columns", "raters-in-rows")


def with_ids(*names: str) -> tuple[str, ...]:
    return tuple(name + end for name in names for end in ("", "_id", "id", "_name", "_no", "s"))


# Where a table has several of a role's names, the earliest here wins.
USUAL_NAMES = {
    "case": (*with_ids("case", "task", "item", "question", "image"), "unit_id", "id"),
    "rater": (
        *with_ids("rater", "worker", "annotator", "reader", "reviewer", "coder", "judge"),
        *with_ids("labeler", "labeller"),
        *("completed_by", "completed_by.email", "completed_by.id"),
    ),
    "decision": ("decision", "label", "answer", "response", "rating", "vote"),
    "probability": ("probability", "prob"),
    "assisted": ("assisted_decision",),
    "truth": ("truth", "ground_truth", "true_label", "gold", "gold_label", "gt"),
    "machine": (SCORE_USED, "machine", "machine_score", "model_score", "ai_score"),
    "order": ("order",),
}


def further_machines(names: Collection[str]) -> list[str]:
    """`machine2`, `machine3`, ... beside a `machine`, as `draw_decisions` writes a panel."""
    numbered = (f"machine{number}" for number in count(2))
    return list(takewhile(names.__contains__, numbered)) if "machine" in names else []


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. Any others go by their usual names."""

    named: dict[str, Sequence[str]]
    """By the option that named them."""

    def names(self, role: str) -> tuple[str, ...]:
        """The names that a column in this role may have, the preferred first."""
        return tuple(map(plain, self.named.get(role, ()))) or tuple(
            name for name in USUAL_NAMES.get(role, ()) if name not in self._claimed
        )

    def without(self, *roles: str) -> "Columns":
        """The same, with these roles left to their usual names."""
        return Columns(self.named | {role: [] for role in roles})

    def describes_cases(self, name: str) -> bool:
        """Whether a column of this plain name is known to hold a fact about the cases."""
        stem = name.rpartition(":")[0] or name  # NAME:LABEL
        return name in self._facts or stem in self._facts

    @cached_property
    def _facts(self) -> set[str]:
        return {
            name for role in ("truth", "machine", "weight", "keep") for name in self.names(role)
        }

    @cached_property
    def _claimed(self) -> set[str]:
        roles = (names for role, names in self.named.items() if role not in ("keep", "flip"))
        return {plain(name) for names in roles for name in names}

    @cached_property
    def known(self) -> set[str]:
        """Every column name that means something here."""
        return self._claimed.union(*USUAL_NAMES.values())
