"""A team as the user describes it: accuracies and kappas."""

from collections.abc import Iterator
from dataclasses import dataclass

from tiebreak import checks
from tiebreak.errors import InputError, option, suggest
from tiebreak.models.kappas import on_being_right
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.theory import Agents

Skill = tuple[float, float]
"""Sensitivity and specificity."""

_BASES = {"decision": "decision", "decisions": "decision", "correctness": "correctness"}


@finding(Severity.NOTE)
def independent_errors(pair: str) -> str:
    return f"{pair} are taken to err independently, as no κ was given."


@finding(Severity.NOTE)
def kappa_converted(pair: str, typed: float, used: float, prevalence: float) -> str:
    return (
        f"{pair}: κ = {typed:g} on decisions, at a prevalence of {100 * prevalence:.3g}%, is "
        f"{used:.3f} on being right."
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

    def __post_init__(self) -> None:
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
            checks.number("kappa_prevalence", self.kappa_prevalence, 1e-8, 1 - 1e-8)
            if not self._converts:
                raise InputError(f"{option('kappa_prevalence')} needs a κ on decisions to convert.")

    def classes(self) -> tuple[Agents, Agents]:
        """The agents on positive and on negative cases, with κ on being right."""
        machine = self.machine or (0.5, 0.5)
        kappas = self._used(self.kappa_hh, self.humans), self._used(self.kappa_hm, machine)
        positives, negatives = (
            Agents(*pair, *kappas) for pair in zip(self.humans, machine, strict=True)
        )
        return positives, negatives

    def findings(self) -> Iterator[Finding]:
        if self._converts and self.kappa_prevalence is None and self.prevalence != 0.5:
            yield kappa_prevalence_assumed(self.prevalence)
        used = self.classes()[0]
        pairs = [("Two humans", self.kappa_hh, used.kappa_hh)]
        if self.machine is not None:
            pairs.append(("A human and the machine", self.kappa_hm, used.kappa_hm))
        for pair, typed, kappa in pairs:
            if typed is None:
                yield independent_errors(pair)
            elif self._converts:
                yield kappa_converted(pair, typed, kappa, self.measured_at)

    @property
    def measured_at(self) -> float:
        return self.kappa_prevalence or self.prevalence

    @property
    def _converts(self) -> bool:
        return self.basis != "correctness" and (self.kappa_hh, self.kappa_hm) != (None, None)

    def _used(self, kappa: float | None, partner: Skill) -> float:
        if kappa is None or not self._converts:
            return kappa or 0.0
        return float(on_being_right(kappa, self.humans, partner, self.measured_at))
