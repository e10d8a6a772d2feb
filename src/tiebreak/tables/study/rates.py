"""What a way of deciding comes to on some cases."""

from collections.abc import Callable

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.tables.study.answers import TIE
from tiebreak.tables.study.cases import Cases

GAINS = ("right", "hits")
"""The totals of which more is better. Of the others, less is."""


class Rates:
    """Each rate rests on a weighted `total` over the cases, which is summed only if it is needed.

    The totals are those that `terms` knows. `negatives` and `positives` are the classes' weights.
    """

    def __init__(
        self, total: Callable[[str], Floats], negatives: Floats | float, positives: Floats | float
    ) -> None:
        self._total, self._negatives, self._positives = total, negatives, positives

    def mean(self, name: str, factor: float = 1) -> Floats:
        """A total for each unit of weight, times `factor`."""
        return self._total(name) * (factor / (self._negatives + self._positives))

    @property
    def accuracy(self) -> Floats:
        return self.mean("right")

    @property
    def tpr(self) -> Floats:
        return self._total("hits") * (1 / np.maximum(self._positives, TIE))

    @property
    def fpr(self) -> Floats:
        return self._total("false_alarms") * (1 / np.maximum(self._negatives, TIE))

    @property
    def balanced_accuracy(self) -> Floats:
        return (self.tpr - self.fpr + 1) / 2

    @property
    def cost(self) -> Floats:
        return self.mean("cost")

    @property
    def spend(self) -> Floats:
        return self.mean("spend")

    @property
    def expected_cost(self) -> Floats:
        return self.mean("expected_cost")


def terms(name: str, measure: Callable[[str], Floats], cases: Cases) -> tuple[Floats, Floats]:
    """The values and the weights that make a total. `measure` gives one of `Measures` by name."""
    if name == "hits":
        return measure("right"), cases.positive_weight
    if name == "false_alarms":
        return 1 - measure("right"), cases.weight - cases.positive_weight
    return measure(name), cases.weight
