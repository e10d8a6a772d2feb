"""A team as the user describes it: accuracies, kappas and the labels that it gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tiebreak import checks
from tiebreak.errors import InputError, option, suggest
from tiebreak.models.agents import Agents
from tiebreak.models.kappas import on_being_right
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.tables.ratings import TWO_CLASSES, Ratings
from tiebreak.tables.reading.labels import MAX_CLASSES
from tiebreak.tables.study.settings import RAREST

Skill = tuple[float, float]
"""Sensitivity and specificity."""

_BASES = ("decision", "decisions", "correctness")


@finding(Severity.NOTE)
def independent_errors(pair: str) -> str:
    return f"{pair} are taken to err independently, as no κ was given."


@finding(Severity.NOTE)
def kappa_converted(pair: str, typed: float, used: float, prevalence: float | None) -> str:
    at = "" if prevalence is None else f", at a prevalence of {100 * prevalence:.3g}%,"
    return f"{pair}: κ = {typed:g} on decisions{at} is {used:.3f} on being right."


@finding(Severity.NOTE)
def errors_at_random(classes: int) -> str:
    return (
        f"Wrong answers are taken to fall on any of the other {classes - 1:,} labels alike. Real "
        f"ones bunch, which {option('same_error_hh')} and {option('same_error_hm')} allow for."
    )


@finding(Severity.WARNING)
def kappa_prevalence_assumed(prevalence: float) -> str:
    return (
        f"This takes κ to have been measured where {100 * prevalence:.3g}% of cases are positive, "
        f"as in practice. If it comes from a study with another share, give "
        f"{option('kappa_prevalence')}: the advice can reverse."
    )


def skill(
    agent: str, accuracy: float | None, sens: float | None, spec: float | None
) -> Skill | None:
    """The skill of the humans ("h") or of the machine ("m"), if it was given."""
    for name, value in {"p": accuracy, "sens": sens, "spec": spec}.items():
        if value is not None:
            checks.number(f"{name}_{agent}", value, 0, 1)
    if sens is None and spec is None:
        return None if accuracy is None else (accuracy, accuracy)
    if accuracy is not None or sens is None or spec is None:
        one, first, second = (option(f"{name}_{agent}") for name in ("p", "sens", "spec"))
        raise InputError(f"give either {one}, or both {first} and {second}.")
    return sens, spec


def empty_table(classes: int | Sequence[str] | None) -> Ratings:
    """One that knows only the labels: these, or so many that count from 0."""
    none = np.empty(0, np.int32)
    table = Ratings(pd.DataFrame(), pd.Index([]), none, none, none)
    listed = [str(each).strip() for each in np.ravel(2 if classes is None else classes)] or ["2"]
    if listed == ["2"]:
        return replace(table, labels={"0": 0, "1": 1, "no": 0, "yes": 1})
    if len(listed) == 1 and listed[0].isdecimal():
        listed = [str(i) for i in range(checks.whole("classes", int(listed[0]), 2, MAX_CLASSES))]
    different = {label.casefold() for label in listed if label}
    if not 2 < len(different) == len(listed) <= MAX_CLASSES:
        raise InputError(
            f"{option('classes')} takes from 3 to {MAX_CLASSES:,} different labels, or how many "
            "there are. For two classes, leave it out."
        )
    return replace(table, classes=tuple(listed))


@dataclass(frozen=True)
class TypedTeam:
    humans: Skill
    machine: Skill | None
    kappa_hh: float | None
    kappa_hm: float | None
    basis: str | None
    prevalence: float
    kappa_prevalence: float | None
    """That of the cases on which the kappas were measured, where the user has said."""
    labels: tuple[str, ...] = TWO_CLASSES
    same_errors: dict[str, float] = field(default_factory=dict)
    """Those of `same_error_hh` and `same_error_hm` that were given."""

    def __post_init__(self) -> None:
        for name, chance in self.same_errors.items():
            checks.number(name, chance, 0, 1)
            if len(self.labels) == 2:
                raise InputError(f"{option(name)} needs more than two {option('classes')}.")
        if "same_error_hm" in self.same_errors and self.machine is None:
            raise InputError(
                f"{option('same_error_hm')} needs the machine's accuracy, {option('p_m')}."
            )
        for name, kappa in {"kappa_hh": self.kappa_hh, "kappa_hm": self.kappa_hm}.items():
            if kappa is None:
                continue
            checks.number(name, kappa, -1, 1)
            if self.basis is None:
                raise InputError(
                    f"{option(name)} needs {option('kappa_basis')}: 'decision' if it is the usual "
                    "κ between two sets of answers, or 'correctness' if it is κ on being right, "
                    "which is much lower."
                )
        if self.basis is not None and self.basis not in _BASES:
            choices = suggest(self.basis, ["decision", "correctness"])
            raise InputError(f"{option('kappa_basis', self.basis)} is not known. {choices}")
        if self.kappa_hm is not None and self.machine is None:
            raise InputError(f"{option('kappa_hm')} needs the machine's accuracy, {option('p_m')}.")
        if self.kappa_prevalence is not None:
            checks.number("kappa_prevalence", self.kappa_prevalence, RAREST, 1 - RAREST)
            if not self._converts:
                raise InputError(f"{option('kappa_prevalence')} needs a κ on decisions to convert.")

    def agents(self) -> tuple[Agents, Agents]:
        """On positive and on negative cases, with κ on being right."""
        machine = self.machine or (0.5, 0.5)
        kappa_hh = self._used(self.kappa_hh, self.humans, "same_error_hh")
        kappa_hm = self._used(self.kappa_hm, machine, "same_error_hm")
        positives, negatives = (
            Agents(p_h, p_m, kappa_hh, kappa_hm)
            for p_h, p_m in zip(self.humans, machine, strict=True)
        )
        return positives, negatives

    def findings(self) -> Iterator[Finding]:
        if self._converts and self.kappa_prevalence is None and self.prevalence != 0.5:
            yield kappa_prevalence_assumed(self.prevalence)
        used = self.agents()[0]
        pairs = [("Two humans", self.kappa_hh, used.kappa_hh)]
        if self.machine is not None:
            pairs.append(("A human and the machine", self.kappa_hm, used.kappa_hm))
        for pair, typed, kappa in pairs:
            if typed is None:
                yield independent_errors(pair)
            elif self._converts:
                yield kappa_converted(pair, typed, kappa, self._measured_at)
        if len(self.labels) > 2 and not self.same_errors:
            yield errors_at_random(len(self.labels))

    @property
    def _measured_at(self) -> float | None:
        """None with more classes, which are equally common."""
        return None if len(self.labels) > 2 else self.kappa_prevalence or self.prevalence

    @property
    def _converts(self) -> bool:
        return self.basis != "correctness" and (self.kappa_hh, self.kappa_hm) != (None, None)

    def _used(self, kappa: float | None, partner: Skill, same_error: str) -> float:
        if kappa is None or not self._converts:
            return kappa or 0.0
        classes = len(self.labels)
        alike = self.same_errors.get(same_error, 1 / (classes - 1))
        return float(on_being_right(kappa, self.humans, partner, self._measured_at, classes, alike))
