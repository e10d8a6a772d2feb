"""Who said what about which case, in the form that rules are walked over."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.rules.agents import HUMAN
from tiebreak.tables.design.inference import ROUNDING
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.role_names import as_role
from tiebreak.tables.study.keys import Numbers, count_cells

NONE = -1
"""In place of a label: no answer, no truth or no verdict."""
TIE = ROUNDING
"""Merits and chances that are closer than this are equal."""


class Shortlist(NamedTuple):
    """By rater."""

    standing: Ints
    """0 for the best."""
    chosen: Bools


@dataclass(frozen=True, eq=False)
class Answers:
    """A case's pool holds the answers that might have come in any order: in a study, all of them.

    In a log, `later` answers were asked for because of earlier ones, and keep their order.
    """

    classes: int
    truth: Numbers
    """By case."""
    scores: Floats
    """As [machine, case], NaN where missing. With more classes, the highest probability."""
    verdicts: dict[int, Numbers]
    """By case, for the machines whose answer needs no threshold."""
    case: Numbers
    """This and the next four are by answer."""
    rater: Numbers
    label: Numbers
    assisted: Numbers | None = None
    later: Numbers | None = None
    """0 in the pool, and otherwise the answer's turn after it."""
    raters: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Each one's `role` and `price`, by name. Empty where raters cannot be told apart."""
    look_cost: float = 1
    """The price of a rater who has none of their own."""
    error_costs: Floats | None = None
    """As [truth, decision]. Without them, every error costs 1."""
    shortlist: Shortlist | None = None
    """Where only the best raters are to be asked."""
    cache: dict[Any, Any] = field(default_factory=dict, init=False)
    """What rules share, such as the patterns of answers."""
    costed: dict[Any, Any] = field(default_factory=dict, init=False)
    """The same for what depends on `error_costs`."""

    @classmethod
    def of(cls, ratings: Ratings, later: Numbers | None, look_cost: float) -> "Answers":
        columns = ratings.cases[list(ratings.machines)].to_numpy(float).T
        scores, verdicts = columns.copy(), {}
        for i, name in enumerate(ratings.machines):
            if name in ratings.verdicts:
                verdicts[i] = _labels(columns[i])
            if len(ratings.classes) > 2:
                chances = ratings.machine_probabilities.get(name)
                scores[i] = np.nan if chances is None else chances.max(axis=1)
        raters = ratings.roles
        if raters is None:
            raters = pd.DataFrame({"role": "", "price": np.nan}, ratings.raters)
        return cls(
            classes=len(ratings.classes),
            truth=_labels(ratings.cases["truth"].to_numpy(float)),
            scores=scores,
            verdicts=verdicts,
            case=ratings.case,
            rater=ratings.rater,
            label=ratings.decision,
            assisted=ratings.assisted,
            later=later,
            raters=raters,
            look_cost=look_cost,
        )

    @property
    def n_cases(self) -> int:
        return len(self.truth)

    def only(self, which: Bools | Ints) -> "Answers":
        """The same cases, with these of the answers."""
        return replace(
            self,
            case=self.case[which],
            rater=self.rater[which],
            label=self.label[which],
            assisted=None if self.assisted is None else self.assisted[which],
            later=None if self.later is None else self.later[which],
        )

    def for_cases(self, cases: Ints) -> "Answers":
        """With the truth and the machines of `cases`, to which `case` is yet to be renumbered."""
        verdicts = {machine: labels[cases] for machine, labels in self.verdicts.items()}
        return replace(
            self, truth=self.truth[cases], scores=self.scores[:, cases], verdicts=verdicts
        )

    def members(self, role: str) -> Bools:
        """By rater: who may stand in a place of this role. A rater's own name is a role too."""
        if role == HUMAN:
            return np.ones(len(self.raters), bool)
        declared: Bools = (self.raters["role"] == role).to_numpy()
        if declared.any():
            return declared
        return np.array([as_role(str(name)) == role for name in self.raters.index], bool)

    def has_machine(self, machine: int) -> Bools:
        """By case."""
        if machine in self.verdicts:
            return np.asarray(self.verdicts[machine] != NONE)
        return np.asarray(~np.isnan(self.scores[machine]))

    @cached_property
    def prices(self) -> Floats | None:
        """By rater, or None where every look costs `look_cost`."""
        if self.raters.empty:
            return None
        own = self.raters["price"].to_numpy(float)
        prices = np.where(np.isnan(own), self.look_cost, own)
        return None if (prices == self.look_cost).all() else prices

    @cached_property
    def tally(self) -> Ints:
        """Each pool's answers, as [2, case]: negative and positive, or else wrong and right."""
        label = self.label
        if self.classes > 2:
            label = np.where(label == NONE, NONE, label == self.truth[self.case])
        if self.later is not None:
            label = np.where(self.later == 0, label, NONE)
        return count_cells(self.case, label + 1, (self.n_cases, 3)).T[1:]

    @cached_property
    def pool(self) -> Ints:
        """The size of each case's pool."""
        return np.asarray(self.tally[0] + self.tally[1])


def _labels(values: Floats) -> Numbers:
    return np.where(np.isnan(values), NONE, values).astype(np.int16)
