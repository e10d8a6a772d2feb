"""What "best" means when a threshold or a rule is chosen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.errors import InputError, option, suggest
from tiebreak.tables.study.answers import TIE
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.rates import Rates

RARE = 1 / 3
"""Below this share of the cases, accuracy can be bought by overlooking a class."""

BARELY = 1e-6  # what merit counts for among choices that fall short

OBJECTIVES = ("accuracy", "balanced_accuracy", "cost", "auc", "keep_detection")


Merit = Callable[[Rates], Floats]


class Objective(NamedTuple):
    """A merit within ±1 to maximise, perhaps only among choices that detect enough."""

    merit: Merit
    floor: Candidate | None = None
    """The rule whose detection of the rarer class must be kept."""
    positives_are_rarer: bool = True
    has_ceiling: bool = True
    """Whether the merit rises with one total alone, so that a bound on that total bounds it."""

    def detection(self, rates: Rates) -> Floats:
        return rates.tpr if self.positives_are_rarer else 1 - rates.fpr

    def values(self, rates: Rates, needed: Floats | None) -> Floats:
        """Choices without the `needed` detection rank last, the nearest miss first."""
        merit = self.merit(rates)
        if needed is None:
            return merit
        shortfall = needed - self.detection(rates)
        return np.where(shortfall > TIE, BARELY * merit - 2 - shortfall, merit)


ACCURACY = Objective(lambda rates: rates.accuracy)


def is_rare(prevalence: float) -> bool:
    return min(prevalence, 1 - prevalence) < RARE - TIE


def spelt_objective(name: str) -> str:
    word = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    word = "balanced_accuracy" if word == "balanced" else word
    if word not in OBJECTIVES:
        raise InputError(f"objective {name!r} is not known. " + suggest(word, OBJECTIVES))
    return word


def objective_name(name: str | None, cases: Cases) -> str:
    """The objective that the user named, or the default for these cases."""
    if name is None:
        return "keep_detection" if cases.classes == 2 and is_rare(cases.prevalence) else "accuracy"
    name = spelt_objective(name)
    if cases.classes > 2 and name in ("auc", "keep_detection"):
        raise InputError(
            f"{option('objective', name)} needs two classes, and there are {cases.classes:,}. "
            "Choose accuracy, balanced_accuracy or cost."
        )
    return name


def named_objective(name: str, cases: Cases, floor: Candidate | None = None) -> Objective:
    """With more classes, balanced accuracy needs the cases' `balancing_costs`."""
    if name == "keep_detection":
        return Objective(ACCURACY.merit, floor, cases.prevalence < 0.5)
    if name == "balanced_accuracy" and cases.classes > 2:
        return Objective(lambda rates: 1 - rates.mean("loss"))
    positives = int(np.count_nonzero(cases.positive))
    sizes = positives, len(cases) - positives
    merits: dict[str, Merit] = {
        "accuracy": ACCURACY.merit,
        "balanced_accuracy": lambda rates: rates.balanced_accuracy,
        "cost": lambda rates: rates.mean("cost", -1),
        "auc": lambda rates: single_point_auc(rates.tpr, rates.fpr, *sizes),
    }
    return Objective(merits[name], has_ceiling=name in ("accuracy", "cost"))


def balancing_costs(cases: Cases) -> Floats:
    """The costs of errors whose mean is one minus the balanced accuracy."""
    shares = cases.class_shares
    by_truth = np.divide(1 / np.count_nonzero(shares), shares, where=shares > 0, out=0 * shares)
    return by_truth[:, None] * (1 - np.eye(cases.classes))


def single_point_auc(tpr: Floats, fpr: Floats, positives: int, negatives: int) -> Floats:
    """The binormal AUC through one point. A rate of 0 or 1 is moved inwards by half a case."""

    def probit(rate: Floats, cases: int) -> Floats:
        return ndtri(np.select([rate < TIE, rate > 1 - TIE], [0.5 / cases, 1 - 0.5 / cases], rate))

    auc: Floats = ndtr((probit(tpr, positives) - probit(fpr, negatives)) / np.sqrt(2))
    return auc


def is_highest(values: Floats) -> Bools:
    """Along the last axis, rounding apart."""
    return np.asarray(values >= values.max(axis=-1, keepdims=True) - TIE)


def best(values: Floats, cost: Floats) -> Ints:
    """Where the last axis has its highest value; among equals the cheapest, then the first."""
    first: Ints = is_highest(np.where(is_highest(values), -cost, -np.inf)).argmax(axis=-1)
    return first
