"""The state of live cases, in words."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tiebreak.arrays import Bools
from tiebreak.errors import option
from tiebreak.live.columns import NEEDS_HUMAN, NEEDS_MACHINE, WAITING
from tiebreak.live.settling import Docket, asks_machine
from tiebreak.live.staff import Staff
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.rules.agents import ADVISED, HUMAN
from tiebreak.rules.replaying import IN_BAND, NO_ANSWER
from tiebreak.rules.wording import named
from tiebreak.tables.ratings import TWO_CLASSES, Ratings

_MOST_LABELS, _MOST_NOTES = 6, 16
_FEW_CASES = 100  # fewer may all be of one class
_ROLES = {HUMAN: "any human", ADVISED: "a human who sees the machine's answer"}


@finding(Severity.RESULT)
def rule_in_use(group: str, rule: str, settings: list[str]) -> str:
    return " ".join([f"Rule{f' for {group}' if group else ''}: {rule}.", *settings])


@finding(Severity.RESULT)
def machine_calls(machine: str, label: str, share: float, cases: int) -> str:
    who = "The machine" if machine == "machine" else f"The machine {machine!r}"
    called = label if label in TWO_CLASSES else repr(label)
    return f"{who} calls {share:.0%} of its {cases:,} cases {called}."


@finding(Severity.WARNING)
def threshold_misses(machine: str, low: float, high: float, flipped: bool) -> str:
    scores = "flipped (negated) scores" if flipped else "scores"
    return (
        f"The {scores} in {machine!r} run from {low:.4g} to {high:.4g}, all on one side of the "
        "threshold, so it gives every case the same answer. Check the threshold's scale and sign."
    )


@finding(Severity.WARNING)
def raters_without_a_place(raters: list[str], answers: int, chosen: bool) -> str:
    others = len(raters) - _MOST_LABELS
    names = ", ".join(map(repr, raters[:_MOST_LABELS])) + f" and {others:,} more" * (others > 0)
    why = f"Give them a role with {option('roles')}."
    if chosen:
        why = "The policy chose other raters."
    return (
        f"The rule has no place for {names}, who gave {answers:,} answer{'s' * (answers > 1)} to "
        f"cases that still wait. {why}"
    )


@finding(Severity.RESULT)
def decided_by_triage(share: float, positive: float | None) -> str:
    calls = "" if positive is None else f", and calls {positive:.0%} of all cases positive"
    return f"The machine alone decides {share:.0%} of the cases{calls}."


def about_machines(docket: Docket, group: str) -> Iterator[Finding]:
    """The settings, and what the machines say under them, which shows up a missed flip."""
    rule, procedure, labels = docket.rule, docket.procedure, docket.labels
    yield rule_in_use(group, named(rule), procedure.in_words(rule.classes))
    if docket.triaged is not None and len(sure := docket.triaged[docket.triaged != NO_ANSWER]):
        positive = float(np.mean(sure == 1)) if rule.classes == 2 else None
        yield decided_by_triage(float(np.mean(sure != IN_BAND)), positive)
    if asks_machine(rule):
        told = zip(procedure.machines, docket.scores, docket.verdicts, strict=True)
        for machine, scores, verdicts in told:
            counts = np.bincount(verdicts[verdicts != NO_ANSWER], minlength=2)
            if cases := int(counts.sum()):
                label = 1 if rule.classes == 2 else int(counts.argmax())
                yield machine_calls(machine.column, labels[label], counts[label] / cases, cases)
            is_cut = machine.threshold is not None and np.isfinite(machine.threshold)
            if is_cut and counts.max() == cases >= _FEW_CASES and not machine.scale:
                ends = float(np.nanmin(scores)), float(np.nanmax(scores))
                yield threshold_misses(machine.column, *ends, machine.flipped)


def about_raters(ratings: Ratings, staff: Staff, waits: Bools, chosen: bool) -> Iterator[Finding]:
    """Answers that can never count, since their cases would otherwise wait with no reason given."""
    if staff.has_place.all():
        return
    answers = np.bincount(ratings.rater[waits[ratings.case]], minlength=len(staff.names))
    answers[staff.has_place | staff.not_human] = 0
    if answers.any():
        yield raters_without_a_place(staff.names[answers > 0].tolist(), int(answers.sum()), chosen)


def summary(decided: pd.DataFrame) -> str:
    """How many cases are settled, what the others wait for, and under which settings."""
    count = decided["decision"].value_counts()
    settled = count.drop(list(WAITING), errors="ignore")
    if settled.index.isin(TWO_CLASSES).all():
        settled = settled.reindex(TWO_CLASSES[::-1], fill_value=0)
    else:  # "233 2" would say nothing
        settled = settled.rename(repr)
    labels = _counts(settled) if settled.any() else ""
    lines = [
        f"Settled {settled.sum():,} of {len(decided):,} cases{labels and ': '}{labels}. "
        f"Human answers used: {decided['humans_used'].sum():,}."
    ]
    if NEEDS_HUMAN in count:
        roles = ""
        if "next_role" in decided:
            awaited = decided["next_role"][decided["decision"] == NEEDS_HUMAN].fillna(HUMAN)
            roles = (
                f" ({_counts(awaited.value_counts().rename(lambda r: f'for {_ROLES.get(r, r)}'))})"
            )
        lines.append(f"Waiting for a human: {count[NEEDS_HUMAN]:,}{roles}.")
    if NEEDS_MACHINE in count:
        lines.append(f"Waiting for a machine score: {count[NEEDS_MACHINE]:,}.")
    found = json.loads(decided.attrs["findings"])
    warnings = [each["text"] for each in found if each["severity"] == Severity.WARNING]
    notes = [each["text"] for each in found if each["severity"] != Severity.WARNING]
    if len(notes) > _MOST_NOTES:
        notes = [*notes[:_MOST_NOTES], "The log has the settings of the other groups."]
    return "\n".join([*warnings, *lines, *notes])


def _counts(counts: pd.Series) -> str:
    shown = [f"{count:,} {name}" for name, count in counts.head(_MOST_LABELS).items()]
    others = counts.iloc[_MOST_LABELS:].sum()
    return ", ".join(shown + [f"{others:,} other"] * bool(others))
