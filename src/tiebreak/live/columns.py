"""The log's own columns: written from a docket, and read back into one."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.arrays import Floats
from tiebreak.live.cells import EMPTY, TEXT, as_codes, as_column, as_numbers, as_text, as_verdicts
from tiebreak.live.settling import Answers, Docket, Settled
from tiebreak.live.staff import places_of, role_asked
from tiebreak.rules import Kind, Rule
from tiebreak.rules.agents import ADVISED, HUMAN, MACHINE
from tiebreak.tables.extras import UNUSED
from tiebreak.tables.policy import Machine, Policy, Procedure
from tiebreak.tables.ratings import SCORE_USED

NEEDS_HUMAN, NEEDS_MACHINE = "needs_human", "needs_machine"
WAITING = (NEEDS_HUMAN, NEEDS_MACHINE)
OUTCOME = ("decision", "humans_used", "backed_by")
ANSWER = re.compile(r"(assisted_)?decision_\d+")
RATER = re.compile(r"rater_\d+")
ROLE = re.compile(r"role_\d+")
SETTING = re.compile(r"rule|chosen_raters|(threshold|flipped)(_.+)?")
OWN = re.compile(
    rf"{'|'.join(OUTCOME)}|next_role|{UNUSED}|{SCORE_USED}([_:].+)?|"
    + "|".join(each.pattern for each in (ANSWER, RATER, ROLE, SETTING))
)
"""What any rule may write, beside the `low` and `high` of triage."""


def write_columns(docket: Docket, settled: Settled, roles: pd.Index | None) -> dict[str, Any]:
    """In the log's order. `roles` has one for each of the docket's raters, if any has."""
    decision, humans, needs_human, machine_backs = settled
    labels, places, answers = docket.labels, places_of(docket.rule), docket.answers
    used = np.arange(len(places))[:, None] < humans
    rater, label, unaided = (np.where(used, each, EMPTY) for each in answers)
    backers = [as_text(docket.raters, row) for row in np.where(label == decision, rater, EMPTY)]
    for suffix, backs in zip(docket.suffixes, machine_backs, strict=True):
        backers.append(as_text([suffix[1:] or "machine"], np.where(backs, 0, EMPTY)))
    outcome = np.where(decision != EMPTY, decision, len(labels) + ~needs_human)
    columns = {
        "decision": _column([*labels, *WAITING], outcome),
        "humans_used": humans.astype(np.int64),
        "backed_by": as_column(_joined(backers)),
    }
    asked = [role_asked(place) for place in places]
    if set(asked) - {HUMAN}:
        first_open = (answers.rater != EMPTY).argmin(axis=0)
        columns["next_role"] = _column(asked, np.where(needs_human, first_open, EMPTY))
    columns |= dict(_settings(docket))
    for turn, place in enumerate(places):
        columns[f"rater_{turn + 1}"] = _column(docket.raters, rater[turn])
        columns[f"decision_{turn + 1}"] = _column(labels, unaided[turn])
        if place.kind is Kind.ADVISED:
            columns[f"assisted_decision_{turn + 1}"] = _column(labels, label[turn])
        if roles is not None and set(asked) - {HUMAN, ADVISED}:
            columns[f"role_{turn + 1}"] = _column(roles, rater[turn])
    return columns


def _column(words: Any, codes: np.ndarray) -> Any:
    return as_column(as_text(words, codes))


def _joined(parts: list[Any]) -> Any:
    """`r1 + machine`, from the parts that are not null."""
    joined, plus = parts[0], pa.scalar(" + ", TEXT)
    for part in parts[1:]:
        joined = pc.coalesce(pc.binary_join_element_wise(joined, part, plus), joined, part)
    return joined


def _settings(docket: Docket) -> Iterator[tuple[str, Any]]:
    procedure, labels, suffixes = docket.procedure, docket.labels, docket.suffixes
    yield "rule", procedure.rule
    for suffix, machine, scores in zip(suffixes, procedure.machines, docket.scores, strict=True):
        yield f"threshold{suffix}", np.nan if machine.threshold is None else machine.threshold
        if len(labels) == 2:
            yield f"{SCORE_USED}{suffix}", scores
        elif docket.probabilities is not None and suffix == suffixes[0]:
            for label, chances in zip(labels, docket.probabilities.T, strict=True):
                yield f"{SCORE_USED}{suffix}:{label}", chances
        else:
            yield (
                f"{SCORE_USED}{suffix}",
                _column(labels, np.nan_to_num(scores, nan=EMPTY).astype(int)),
            )
        yield f"flipped{suffix}", "yes" if machine.flipped else "no"
    if docket.rule.has_triage:
        yield "low", np.nan if procedure.low is None else procedure.low
        yield "high", np.nan if procedure.high is None else procedure.high
    if procedure.raters is not None:
        yield "chosen_raters", str(len(procedure.raters))


def machine_suffixes(policy: Policy) -> dict[str, list[str]]:
    """By group. Machines go by their names, unless the whole log has just one `M` a group."""
    named = any(
        [machine.role for machine in each.bound().machines] not in ([], [MACHINE])
        for each in policy.groups.values()
    )
    return {
        group: [f"_{machine.column}" if named else "" for machine in procedure.machines]
        for group, procedure in policy.groups.items()
    }


def read_docket(log: pd.DataFrame, labels: tuple[str, ...], raters: pd.Index) -> Docket:
    """The docket of rows that share their settings. Raises KeyError or ValueError if it is none."""
    procedure, suffixes = _read_procedure(log.iloc[0].dropna(), log.columns)
    rule, words = procedure.bound(classes=len(labels)), pd.Index(labels)
    answers = Answers.none(rule.humans, len(log))
    for turn, place in enumerate(places_of(rule)):
        answers.rater[turn] = as_codes(log[f"rater_{turn + 1}"], raters)
        answers.label[turn] = answers.unaided[turn] = as_codes(log[f"decision_{turn + 1}"], words)
        if place.kind is Kind.ADVISED:
            answers.label[turn] = as_codes(log[f"assisted_decision_{turn + 1}"], words)
    scores, chances = _read_scores(log, suffixes, labels, rule.has_triage)
    return Docket(procedure, rule, labels, log.index, raters, answers, scores, suffixes, chances)


def _read_procedure(row: pd.Series, columns: pd.Index) -> tuple[Procedure, list[str]]:
    """From the filled cells of a row; and the suffixes of its machines."""
    rule = Rule.parse(row["rule"])
    flips = (name.removeprefix("flipped") for name in row.index if name.startswith("flipped"))
    suffixes = [each for each in flips if f"threshold{each}" in columns]
    if "threshold" in row and "flipped" not in columns:  # format 1 did not record the flip
        suffixes = [""] if rule.has_machine else []

    def number(column: str) -> float | None:
        return float(row[column]) if column in row else None

    machines = tuple(
        Machine(
            column=suffix[1:] or "machine",
            flipped=row.get(f"flipped{suffix}") == "yes",
            threshold=number(f"threshold{suffix}"),
        )
        for suffix in suffixes
    )
    low, high = (number("low"), number("high")) if rule.has_triage else (None, None)
    raters = () if "chosen_raters" in row else None
    procedure = Procedure(rule=row["rule"], machines=machines, low=low, high=high, raters=raters)
    return procedure, suffixes


def _read_scores(
    log: pd.DataFrame, suffixes: list[str], labels: tuple[str, ...], triage: bool
) -> tuple[Floats, Floats | None]:
    scores, probabilities = np.empty((len(suffixes), len(log))), None
    for row, suffix in zip(scores, suffixes, strict=True):
        column = f"{SCORE_USED}{suffix}"
        if len(labels) == 2:
            row[:] = as_numbers(log[column])
        elif triage and suffix == suffixes[0]:
            probabilities = np.stack([as_numbers(log[f"{column}:{each}"]) for each in labels], 1)
            row[:] = np.where(np.isnan(probabilities).any(axis=1), np.nan, probabilities.argmax(1))
        else:
            row[:] = as_verdicts(log[column], labels)
    return scores, probabilities
