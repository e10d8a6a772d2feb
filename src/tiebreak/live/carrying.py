"""Carrying on from a log: what it holds stands, and nothing may change its decisions unnoticed."""

import math

import numpy as np
import pandas as pd

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.errors import InputError, option
from tiebreak.live.cells import EMPTY, Codes, differ
from tiebreak.live.logbook import Logbook, Part
from tiebreak.live.settling import Docket
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.tables import extras
from tiebreak.tables.policy import Procedure
from tiebreak.tables.ratings import Ratings

MOST_CHANGED = 0.5
"""Up to this share of changed answers or scores are corrections. More are another reading."""
_SAME_CUT, _SAME_SCORE = 1e-14, 1e-6  # a spreadsheet keeps 15 digits, and a float32 seven


@finding(Severity.WARNING)
def log_stands(what: str, count: int, example: str) -> str:
    return (
        f"The table and the log differ in {what} for {count:,} case{'s' * (count > 1)}, such as "
        f"{example!r}. What is logged stands."
    )


def with_unused(ratings: Ratings, log: Logbook) -> Ratings:
    """The table with the log's raters, and with its unused answers where it has only what is new.

    A table that still has a case's first logged answer is taken to have all that stand.
    """
    ratings = extras.with_raters(ratings, log.raters)
    if extras.UNUSED not in log.cells:
        return ratings
    first = np.full(len(ratings.cases), EMPTY, np.int32)
    for part in log.parts:
        if part.docket.rule.humans:
            here = part.case != EMPTY
            first[part.case[here]] = part.docket.answers.rater[0, here]
    row = np.full(len(first), EMPTY)
    row[log.case[log.case != EMPTY]] = np.flatnonzero(log.case != EMPTY)
    row[ratings.case[first[ratings.case] == ratings.rater]] = EMPTY
    cells = log.cells[extras.UNUSED].array.take(row, allow_fill=True)
    return extras.with_listed(ratings, pd.Series(cells), before=True)


def fill_from_log(docket: Docket, members: Bools, log: Logbook, alone: bool) -> list[Finding]:
    """Give an empty docket the log's answers, and the scores that they met.

    `members` are its cases among the table's. `alone` says that its procedure is for every case,
    and so for those that only the log has.
    """
    position = np.append(np.where(members, members.cumsum() - 1, EMPTY), EMPTY)
    findings: list[Finding] = []
    for part in log.parts:
        rows = np.flatnonzero(position[part.case] != EMPTY)
        if len(rows) or alone:
            _refuse_other_settings(part.docket, docket, log)
        if len(rows):
            cases = position[part.case[rows]]
            ours, logged = docket.answers, part.docket.answers
            ours.rater[:, cases] = logged.rater[:, rows]
            ours.label[:, cases] = logged.label[:, rows]
            ours.unaided[:, cases] = logged.unaided[:, rows]
            findings += _keep_scores(docket, cases, part, rows, log)
    return findings


def _keep_scores(
    docket: Docket, cases: Ints, part: Part, rows: Ints, log: Logbook
) -> list[Finding]:
    """A logged score stands once its case has begun, and until then only if there is no other."""
    logged, findings = part.docket, []
    begun = ((logged.answers.rater != EMPTY).any(axis=0) | part.settled)[rows]
    for machine, scores in enumerate(docket.scores):
        before, now = logged.scores[machine, rows], scores[cases]
        if not log.records_flips:
            _refuse_other_flip(before, now, log)
        stands = ~np.isnan(before) & (begun | np.isnan(now))
        compared = stands & ~np.isnan(now)
        changed = compared & ~np.isclose(before, now, rtol=_SAME_SCORE, atol=0)
        findings += _changes("scores", docket.cases, cases[changed], compared.sum(), log)
        scores[cases[stands]] = before[stands]
        if machine == 0 and docket.probabilities is not None and logged.probabilities is not None:
            docket.probabilities[cases[stands]] = logged.probabilities[rows[stands]]
    return findings


def logged_answers(docket: Docket, ratings: Ratings, log: Logbook) -> tuple[Bools, list[Finding]]:
    """Which of the table's answers the docket has, and whether any are not as they were."""
    logged, changed, compared = np.zeros(len(ratings.case), bool), [ratings.case[:0]], 0
    for rater, unaided in zip(docket.answers.rater, docket.answers.unaided, strict=True):
        theirs = np.flatnonzero(rater[ratings.case] == ratings.rater)
        logged[theirs] = True
        case = ratings.case[theirs]
        said = unaided[case]
        changed.append(case[(said != EMPTY) & (said != ratings.decision[theirs])])
        compared += int(np.count_nonzero(said != EMPTY))
    return logged, _changes("answers", docket.cases, np.concatenate(changed), compared, log)


def with_user_cells(
    about: pd.DataFrame, log: Logbook, overwrite: bool
) -> tuple[pd.DataFrame, list[Finding]]:
    """The columns that describe the cases, with whatever the user has typed into the log's."""
    findings, about = [], about.copy()
    for name, logged in _to_keep(log, overwrite).reindex(about.index).items():
        if name not in about:
            about[name] = logged
            continue
        ours = about[name]
        about[name] = ours.fillna(logged) if overwrite else logged.fillna(ours)
        changed = differ(ours, logged) & ours.notna().to_numpy() & logged.notna().to_numpy()
        if changed.any() and not overwrite:
            findings.append(log_stands(repr(name), int(changed.sum()), about.index[changed][0]))
    return about, findings


def refuse_to_drop(log: Logbook, about: pd.DataFrame) -> None:
    """Starting again drops the cases that only the log has, but nothing that a user typed."""
    for name, cells in _to_keep(log, overwrite=True)[log.case == EMPTY].items():
        if (name == "truth" or name not in about) and cells.notna().any():
            raise InputError(
                f"{log.name} holds {name!r} for cases that the table lacks, such as "
                f"{cells.first_valid_index()!r}, and starting again would lose it. Move the log."
            )


def _to_keep(log: Logbook, overwrite: bool) -> pd.DataFrame:
    """Which machines go unused is for the new rule to say."""
    about = log.about
    unused = [name for name in about.columns if name.startswith(extras.UNUSED_MACHINE)]
    return about.drop(columns=unused) if overwrite else about


def _refuse(log: Logbook, reason: str) -> None:
    raise InputError(
        f"{log.name} {reason}, so its settled decisions could change. Run it as before, or decide "
        f"every case afresh with {option('overwrite', True)}."
    )


def _refuse_other_settings(logged: Docket, now: Docket, log: Logbook) -> None:
    before, after = logged.procedure, now.procedure
    if logged.rule.written != now.rule.written or len(before.machines) != len(after.machines):
        _refuse(log, f"was kept with {option('rule', before.rule)}, and this is {after.rule!r}")
    for old, new in zip(before.machines, after.machines, strict=True):
        if old.flipped != new.flipped and log.records_flips:
            given = "with" if old.flipped else "without"
            _refuse(log, f"was kept {given} {option('flip_machine', True)}")
    for (name, old_cut), (_, new_cut) in zip(_cuts(before), _cuts(after), strict=True):
        if not _same_cut(old_cut, new_cut):
            given = (
                f"without {option(name)}" if old_cut is None else f"with {option(name, old_cut)}"
            )
            flipped = ", on flipped scores" * any(each.flipped for each in before.machines)
            _refuse(log, f"was kept {given}{flipped}")
    if before.raters is not None and after.raters is None:
        _refuse(log, f"was kept with the chosen raters of a {option('policy')}")


def _same_cut(old: float | None, new: float | None) -> bool:
    if old is None or new is None:
        return old is new
    return math.isclose(old, new, rel_tol=_SAME_CUT)


def _cuts(procedure: Procedure) -> list[tuple[str, float | None]]:
    thresholds = [("threshold", machine.threshold) for machine in procedure.machines]
    return [*thresholds, ("low", procedure.low), ("high", procedure.high)]


def _refuse_other_flip(before: Floats, now: Floats, log: Logbook) -> None:
    """For logs of format 1, which do not say."""
    telling = np.abs(before * now) > 0
    if telling.any() and np.allclose(before[telling], -now[telling]):
        _refuse(log, f"has the negatives of these scores (see {option('flip_machine', True)})")


def _changes(
    what: str, cases: pd.Index, changed: Ints | Codes, compared: int, log: Logbook
) -> list[Finding]:
    """`changed` has the case of each answer or score that is not as it was."""
    if not len(changed):
        return []
    example = cases[changed.min()]
    if len(changed) > MOST_CHANGED * compared:
        _refuse(log, f"has other {what} than the table for most cases, such as {example!r}")
    return [log_stands(what, len(np.unique(changed)), example)]
