"""Deciding each group of a policy's cases, from the table's answers and those of the log."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from tiebreak.arrays import Bools, Ints
from tiebreak.errors import InputError
from tiebreak.live import carrying, instructions
from tiebreak.live.cells import EMPTY, as_codes
from tiebreak.live.columns import machine_suffixes, write_columns
from tiebreak.live.logbook import Logbook
from tiebreak.live.places import by_case, fill_places
from tiebreak.live.settling import Answers, Docket, settle
from tiebreak.live.staff import Staff
from tiebreak.live.text import about_machines, about_raters
from tiebreak.output.findings import Finding
from tiebreak.tables import extras
from tiebreak.tables.policy import BLANK, EVERY_CASE, Policy, Procedure
from tiebreak.tables.ratings import ABSTAINED, Ratings
from tiebreak.tables.recorded import Labels


def decide_groups(
    ratings: Ratings, policy: Policy, log: Logbook | None
) -> tuple[pd.DataFrame, list[Finding]]:
    """The log's own columns, for the table's cases."""
    ratings = by_case(ratings)
    labels = ratings.classes if log is None else log.labels
    staffs, suffixes = Staff.by_group(ratings, policy), machine_suffixes(policy)
    parts, findings = [], []
    for group, members in members_by_group(ratings, policy):
        table, staff = ratings if members.all() else ratings.subset(members), staffs[group]
        docket = _empty_docket(table, policy.groups[group], staff, labels, suffixes[group])
        logged = np.zeros(len(table.case), bool)
        if log is not None:
            findings += carrying.fill_from_log(docket, members, log, alone=policy.by is None)
            logged, found = carrying.logged_answers(docket, table, log)
            findings += found
        part, found = _decide(docket, table, staff, unlogged=~logged)
        parts.append(part)
        findings += [*found, *about_machines(docket, group)]
    return parts[0] if len(parts) == 1 else stacked(parts).reindex(ratings.cases.index), findings


def stacked(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The rows of all the parts. The one with most columns gives their order."""
    order = dict.fromkeys(
        name for part in sorted(parts, key=lambda p: -p.shape[1]) for name in part
    )
    return pd.concat(parts)[list(order)]


def members_by_group(ratings: Ratings, policy: Policy) -> Iterator[tuple[str, Bools]]:
    """Of the groups that the table has."""
    if policy.by is None:
        yield EVERY_CASE, np.ones(len(ratings.cases), bool)
        return
    column = ratings.column(policy.by)
    group = as_codes(column.fillna(BLANK), pd.Index(policy.groups))
    if (group == EMPTY).any():
        case = int((group == EMPTY).argmax())
        value = repr(column.iloc[case]) if pd.notna(column.iloc[case]) else "blank"
        raise InputError(
            f"the policy has no rule where {policy.by} is {value}, as it is for case "
            f"{column.index[case]!r}. Decide such cases apart, or make a policy that covers them."
        )
    for number, name in enumerate(policy.groups):
        if (members := group == number).any():
            yield name, members


def _decide(
    docket: Docket, ratings: Ratings, staff: Staff, unlogged: Bools
) -> tuple[pd.DataFrame, list[Finding]]:
    filled = fill_places(ratings, staff, docket.answers.rater, unlogged)
    _enter(docket.answers, ratings, filled, staff.advised)
    settled = settle(docket)
    columns = write_columns(docket, settled, staff.roles)
    if (unused := _unused(ratings, staff, docket.answers, settled.humans_used)).any():
        columns[extras.UNUSED] = extras.listed(replace(ratings, classes=docket.labels), unused)
    were_chosen = docket.procedure.raters is not None
    findings = about_raters(ratings, staff, settled.needs_human, were_chosen)
    return pd.DataFrame(columns, index=docket.cases, copy=False), list(findings)


def _empty_docket(
    ratings: Ratings,
    procedure: Procedure,
    staff: Staff,
    labels: tuple[str, ...],
    suffixes: list[str],
) -> Docket:
    rule, cases = staff.rule, ratings.cases.index
    scores = np.array([instructions.scores_of(each, ratings) for each in procedure.machines])
    scores = scores.reshape(-1, len(cases))
    instructions.check(procedure, rule, ratings, scores)
    chances = None
    if rule.has_triage and rule.classes > 2:
        chances = instructions.probabilities_of(procedure.machines[0], ratings, len(labels))
    answers = Answers.none(rule.humans, len(cases))
    return Docket(procedure, rule, labels, cases, staff.names, answers, scores, suffixes, chances)


def _enter(answers: Answers, ratings: Ratings, filled: Ints, advised: Bools) -> None:
    """Copy the table's answers into the places that they have `filled`."""
    for turn, positions in enumerate(filled):
        cases = np.flatnonzero(positions != EMPTY)
        given = positions[cases]
        answers.rater[turn, cases] = ratings.rater[given]
        answers.label[turn, cases] = answers.unaided[turn, cases] = ratings.decision[given]
        if advised[turn] and ratings.assisted is not None:
            answers.label[turn, cases] = ratings.assisted[given]


def _unused(ratings: Ratings, staff: Staff, answers: Answers, humans_used: Labels) -> Bools:
    """By answer."""
    unused: Bools = ratings.decision != ABSTAINED
    if staff.not_human.any():
        unused &= ~staff.not_human[ratings.rater]
    for turn, rater in enumerate(answers.rater):
        unused &= np.where(turn < humans_used, rater, EMPTY)[ratings.case] != ratings.rater
    return unused
