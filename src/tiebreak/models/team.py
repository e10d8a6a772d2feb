"""A team's numbers in some cells: a model of who is right, and what is built on top of it."""

from collections.abc import Mapping
from functools import cached_property, reduce

import numpy as np

from tiebreak.arrays import Bools
from tiebreak.models import lure, scores
from tiebreak.models.agents import Skill, Values, chance_disagreement, ratio
from tiebreak.models.kappas import Accuracies, on_being_right
from tiebreak.models.lure import LURED, Lure
from tiebreak.models.model import Model, Pattern
from tiebreak.models.roster import COPIES, FOLLOWS, Draw, Roster
from tiebreak.rules.agents import HUMAN, MACHINE

Parameters = Mapping[str, Values]
"""Arrays with equally many axes, under the names that sweeps give them."""

FOLLOWS_IF = {True: f"{FOLLOWS} that is right", False: f"{FOLLOWS} that is wrong"}
_SLACK = 1e-10  # above the error of any model's chances, so that a κ at its limit is feasible


class Side:
    """The team on the cases of one class."""

    def __init__(self, team: "Team", given: Parameters, truth: int) -> None:
        self.given, self.roster, self.on_decisions = given, team.roster, team.on_decisions
        self.lure = team.lure if self.roster.classes > 2 else None
        skills = {
            role: Skill(*(given[name] for name in _names(role))) for role in self.roster.everyone
        }
        cuts = {}
        if self.roster.score:
            cuts = scores.cuts(
                given["auc_m"], given["threshold"], given["low"], given["high"], truth
            )
        self.model = team.model(skills, cuts)

    def feasible(self) -> Bools:
        possible = self.model.feasible()
        if self.lure:
            possible = possible & self.lure.feasible
        if self.roster.score:
            possible = possible & (self.given["low"] <= self.given["high"])
        if self.roster.panel:
            wanted, own = self._machines_apart
            varies = (own > 0) | (self.given["kappa_mm"] == 0) | (self.given["kappa_mm"] == 1)
            possible = possible & (wanted <= own + _SLACK) & (wanted >= -_SLACK) & varies
        return possible

    def coin(self, name: str) -> Values:
        if name == COPIES:
            return self._copying
        if self.lure and name in LURED.values():
            return self.lure.pull(human=name == LURED[True])
        return self.given["follow_right" if name == FOLLOWS_IF[True] else "follow_wrong"]

    @cached_property
    def kappa_mm(self) -> Values:
        """On being right, whatever basis it was given on."""
        if not (self.on_decisions and self.lure):
            return self.given["kappa_mm"]
        p = self.given["p_m"]
        return 1 - ratio((1 - self._copying**2) * self._one_right, chance_disagreement(p, p))

    @cached_property
    def _copying(self) -> Values:
        """Two machines differ only if one of them gives its own answer, which has chance 1 − c²."""
        wanted, own = self._machines_apart
        identical = self.given["kappa_mm"] == 1  # also where own answers never differ
        return np.where(identical, 1, np.sqrt(np.clip(ratio(own - wanted, own), 0, 1)))

    @cached_property
    def _machines_apart(self) -> tuple[Values, Values]:
        """How often two machines are to differ, and how often their own answers do."""
        p, own = self.given["p_m"], self._one_right
        if self.on_decisions and self.lure:
            own = own + (1 - self.lure.same_error(False, False)) * (1 - p - own / 2)
        return (1 - self.given["kappa_mm"]) * chance_disagreement(p, p), own

    @cached_property
    def _one_right(self) -> Values:
        split: Pattern = ((MACHINE, 1, 1),)
        return 2 * self.model.moments([split])[split]


class Team:
    def __init__(
        self,
        model: type[Model],
        roster: Roster,
        negatives: Parameters,
        positives: Parameters,
        on_decisions: bool = False,
    ) -> None:
        """Each class has its own `p_h` and so on, and its kappas on being right."""
        self.model, self.roster, self.on_decisions = model, roster, on_decisions
        self.prevalence, self._given = positives.get("prevalence", 0.5), positives
        positive = Side(self, positives, 1)
        self.sides = Side(self, negatives, 0) if roster.by_class else positive, positive
        """By truth. They are one object where the class makes no difference."""
        self._feasible: Bools | None = None

    @classmethod
    def of(
        cls, model: type[Model], roster: Roster, given: Parameters, on_decisions: bool = False
    ) -> "Team":
        """From a sweep's parameters. A κ that is not given is 0 on being right."""
        shared = dict(given)
        if roster.score:
            shared["p_m"] = scores.accuracy(given["auc_m"])
        accuracies: dict[str, Accuracies] = {}
        for role in roster.everyone:
            p, kappa = _names(role)
            who = p.removeprefix("p_")
            sens, spec = (p, p) if p in shared else (f"sens_{who}", f"spec_{who}")
            accuracies[role] = shared[sens], shared[spec]
            if role in roster.roles and "kappa_hh" in given:
                shared.setdefault(kappa, given["kappa_hh"])
        if on_decisions:
            shared |= _converted(shared, accuracies)
        zero = np.zeros((1,) * np.ndim(accuracies[HUMAN][0]))
        negatives, positives = dict(shared), dict(shared)
        for role, (sens, spec) in accuracies.items():
            p, kappa = _names(role)
            positives[p], negatives[p] = sens, spec
            positives[kappa] = negatives[kappa] = shared.get(kappa, zero)
        return cls(model, roster, negatives, positives, on_decisions)

    @property
    def feasible(self) -> Bools:
        if self._feasible is None:  # before Python 3.12, `cached_property` makes all threads wait
            self._feasible = reduce(np.logical_and, (side.feasible() for side in set(self.sides)))
        return self._feasible

    @cached_property
    def lure(self) -> Lure:
        return Lure.of(self._given)

    def price(self, role: str) -> Values:
        return self._given.get(f"price_{role}", 1)

    def overall(self, negative: Values, positive: Values) -> Values:
        """The mean over both classes."""
        if positive is negative:
            return positive
        return negative + self.prevalence * (positive - negative)


def coin_name(coin: Draw, lender_is_right: bool) -> str:
    """The name under which a `Side` has the chance of borrowing an answer."""
    return FOLLOWS_IF[lender_is_right] if coin.name == FOLLOWS else coin.name


def limits(model: type[Model], roster: Roster) -> str:
    """What makes a cell infeasible, in words."""
    sentences = {
        model.LIMITS: True,
        lure.LIMITS: roster.classes > 2,
        "kappa_mm cannot be below the κ that machines have through the model alone.": roster.panel,
        "low cannot be above high.": roster.score,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _names(role: str) -> tuple[str, str]:
    """Those of a role's accuracy and of its κ with an H."""
    if role in (HUMAN, MACHINE):
        return f"p_{role.lower()}", f"kappa_h{role.lower()}"
    return f"p_{role}", f"kappa_{role}"


def _converted(given: Parameters, accuracies: Mapping[str, Values]) -> dict[str, Values]:
    labels = Lure.of(given)
    pairs = {
        _names(role)[1]: (HUMAN, role, labels.same_error(True, role != MACHINE))
        for role in accuracies
    }
    # How alike the machines' errors are depends on their κ, so `Side` finishes this one.
    pairs["kappa_mm"] = MACHINE, MACHINE, 1
    cases = given.get("prevalence"), given.get("classes", 2)
    return {
        name: on_being_right(given[name], accuracies[a], accuracies[b], *cases, same_error)
        for name, (a, b, same_error) in pairs.items()
        if name in given
    }
