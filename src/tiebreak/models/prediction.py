"""`predict`: the formulas on plain arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tiebreak.arrays import Bools, Floats
from tiebreak.errors import InputError
from tiebreak.models.agents import Agents
from tiebreak.models.decimals import ROUNDING
from tiebreak.models.performance import performance
from tiebreak.models.registry import model_named
from tiebreak.models.requirements import check_rules
from tiebreak.models.roster import Roster
from tiebreak.models.team import Team
from tiebreak.rules import RuleLike


class Prediction(NamedTuple):
    """`feasible` by cell; the others by rule and cell, and NaN where the cell is infeasible."""

    feasible: Bools
    accuracy: Floats
    cost: Floats
    tpr: Floats
    fpr: Floats


def predict(
    model: str,
    rules: RuleLike | Iterable[RuleLike],
    positives: Agents,
    negatives: Agents | None = None,
    prevalence: ArrayLike = 0.5,
    *,
    classes: ArrayLike = 2,
    same_error_hh: ArrayLike | None = None,
    same_error_hm: ArrayLike | None = None,
    kappa_mm: ArrayLike | None = None,
    follow_right: ArrayLike | None = None,
    follow_wrong: ArrayLike | None = None,
) -> Prediction:
    """The performance of rules under a model, for numbers or arrays that broadcast.

    `tb.exact` gives the same with labels, and also takes roles and scores.

    Args:
        model: "opinion-leader" or "shared-difficulty".
        rules: One rule or several, each as text or as a `Rule`.
        positives: The agents on positive cases, or on all cases.
        negatives: The agents on negative cases, if they differ.
        prevalence: The share of positive cases.
        classes: The number of classes.
        same_error_hh: The chance that two wrong humans give the same answer; by default, chance.
        same_error_hm: The same for a human and a machine.
        kappa_mm: κ on being right between two machines.
        follow_right: The chance that an `A` who disagrees with a right machine takes its answer.
        follow_wrong: The same where the machine is wrong.

    Returns:
        `feasible` in the shape to which the numbers broadcast, and `accuracy`, `cost`, `tpr` and
        `fpr` with the rules along a first axis. With more than two classes, the last two are NaN.

    Examples:
        >>> import tiebreak as tb
        >>> agents = tb.theory.Agents(p_h=0.7, p_m=0.8)
        >>> found = tb.theory.predict("opinion-leader", ["hct", "majority"], agents)
        >>> found.accuracy.round(3).tolist(), found.cost.round(2).tolist()
        ([0.826, 0.784], [1.38, 2.42])
    """
    optional = {
        "prevalence": prevalence,
        "classes": classes,
        "same_error_hh": same_error_hh,
        "same_error_hm": same_error_hm,
        "kappa_mm": kappa_mm,
        "follow_right": follow_right,
        "follow_wrong": follow_wrong,
    }
    shared = {name: x for name, x in optional.items() if x is not None}
    if not all(isinstance(agents, Agents) for agents in (positives, negatives or positives)):
        raise InputError("Give the agents as `tb.theory.Agents(p_h, p_m, kappa_hh, kappa_hm)`.")
    given = [agents._asdict() | shared for agents in (negatives or positives, positives)]
    shape = _shape_of(given)
    sides = [{name: _checked(name, x, len(shape)) for name, x in side.items()} for side in given]
    roster = replace(Roster.of(sides[1]), by_class=negatives is not None)
    if roster.by_class and roster.classes > 2:
        raise InputError(f"negatives needs two classes, and there are up to {roster.classes:,}.")
    bound = [roster.bind(rule) for rule in ([rules] if isinstance(rules, RuleLike) else rules)]
    if not bound:
        raise InputError("rules is empty. Name at least one, such as 'hct'.")
    check_rules(bound, roster, sides[1])
    team = Team(model_named(model), roster, sides[0], sides[1])
    feasible = np.broadcast_to(team.feasible, shape or 1)
    for side in sides:
        feasible = feasible & ~np.isnan(side["p_h"]) & ~np.isnan(side["p_m"])
    results = performance(team, bound)

    def stacked(measure: str, defined: Bools) -> Floats:
        rows = [np.where(defined, getattr(result, measure), np.nan) for result in results]
        return np.reshape(rows, (len(rows), *shape))

    has_rates = feasible & (sides[1]["classes"] == 2)
    return Prediction(
        feasible.reshape(shape),
        stacked("accuracy", feasible),
        stacked("cost", feasible),
        stacked("tpr", has_rates),
        stacked("fpr", has_rates),
    )


def _shape_of(sides: Iterable[Mapping[str, ArrayLike]]) -> tuple[int, ...]:
    shapes = [(name, np.shape(x)) for side in sides for name, x in side.items()]
    try:
        return np.broadcast_shapes(*(shape for _, shape in shapes))
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in dict.fromkeys(shapes) if shape)
        raise InputError(f"These shapes do not broadcast together: {listed}.") from None


def _checked(name: str, given: ArrayLike, axes: int) -> Floats:
    """As an array with so many axes. A κ that is out of range is only infeasible."""
    values = np.array(given, float, ndmin=max(axes, 1))
    if name == "classes":
        unfit, wanted = ~(values >= 2) | (values != values.round()), "a whole number from 2"
    else:
        unfit, wanted = (values < -ROUNDING) | (values > 1 + ROUNDING), "a number from 0 to 1"
    if unfit.any() and not name.startswith("kappa"):
        raise InputError(f"{name} = {values[unfit][0]:.15g} is out of range. Give {wanted}.")
    return values
