"""Telling a log from a study, where nobody has said which it is.

A table is a log if nearly every case's answers, in some order, are a finished run of one rule, or
if the recorded order shows that early answers brought later ones.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.output.findings import Severity, finding
from tiebreak.rules import NAMED, Rule
from tiebreak.rules.catalogue import fewest_humans, rules_up_to
from tiebreak.rules.replaying import NO_ANSWER
from tiebreak.tables.counts import Counts
from tiebreak.tables.design.inference import CREDIBLE, gap
from tiebreak.tables.design.logs import Collection, Log, Record
from tiebreak.tables.design.selection import picked_by_machine
from tiebreak.tables.design.stated_logs import log_of_rule
from tiebreak.tables.luck import LUCK, LUCK_OF_A_RULE
from tiebreak.tables.recorded import Labels, run
from tiebreak.tables.scores import shortest_threshold

FIT = 0.9
"""The share of cases that must follow a rule. Spot checks and unfinished cases leave some misfits,
and no ordinary table gets near this."""
DEPTH = 15
"""The most answers of a case that are followed in order."""
NOTABLE_SIGN = 0.1
"""A sign that is no commoner than this among the cases that went on biases nothing."""
_GLANCE = 500  # cases that stopped early, which rule most rules out


class _Fit(NamedTuple):
    log: Log
    order_lost: bool = False
    """Whether the rows were sorted since, so that the order must be told from the answers."""


def recognised_log(counts: Counts, stated: bool) -> Collection | None:
    """The log that the table seems to be. If the user has `stated` that it is one, never None."""
    sample = counts.thinned
    sizes = np.unique(sample.answers[sample.answers > 0])
    fit = None
    if len(sizes) > 1:
        record = Record(sample, min(DEPTH, int(sizes[-1])))
        fit = _finished_runs(record, stated) or _early_answers_bring_later(record)
    if fit is None and stated:
        fit = _Fit(Log(int(sizes[0]) if len(sizes) > 1 else 1))
    return None if fit is None else _collection(counts, fit)


def _collection(counts: Counts, fit: _Fit) -> Collection:
    ratings, (log, order_lost) = counts.ratings, fit
    if log.rule is None:
        return Collection(
            ratings, log, Record(counts, 1).later(log.first), None, (log_in_order(log.first),)
        )
    rule, record = log.rule, Record(counts, log.rule.humans)
    log, finished = _fitted(record, fit)
    later = record.later(log.first)
    if order_lost:  # the last answer of a finished run is its verdict; the others fit in any order
        verdict = _verdicts(record, rule, log.votes(counts), order_lost)
        turned = (finished & (counts.answers > log.first))[ratings.case]
        closing = np.flatnonzero(turned & (ratings.decision == verdict[ratings.case]))
        last = np.full(len(verdict), -1)
        last[ratings.case[closing]] = closing
        later[turned] = 0
        later[last[last >= 0]] = 1
    misfits = float((~finished & (counts.answers >= log.first)).mean())
    if rule.written == NAMED["majority"]:
        return Collection(ratings, log, later, None, (double_reading(misfits),))
    thresholds, flipped = list(log.thresholds), bool(ratings.flipped)
    note = log_of_rule(rule.name, thresholds, flipped, misfits=misfits, order_lost=order_lost)
    return Collection(ratings, log, later, None, (note,))


def _verdicts(record: Record, rule: Rule, votes: list[Labels], order_lost: bool) -> Labels:
    """The decision of each case that is a finished run, and NO_ANSWER for the others."""
    answers = record.answers
    verdict = np.full(answers.shape[1], NO_ANSWER, np.int16)
    for order in _winner_last(record, votes) if order_lost else [answers]:
        outcome = run(rule, order, votes)
        verdict = np.where(record.finished(outcome), outcome.decision, verdict)
    return verdict


def _winner_last(record: Record, votes: list[Labels]) -> Iterator[Labels]:
    """The answers with those of a possible winner last: if any order finishes a run, these do."""
    answers, given = record.answers, record.answers != NO_ANSWER
    if record.counts.two_classes:
        turn, total = np.arange(len(answers))[:, None], given.sum(axis=0)
        for winner in (0, 1):
            losers = total - (answers == winner).sum(axis=0)
            yield np.where(given, winner ^ (turn < losers), NO_ANSWER).astype(np.int16)
    else:
        support = sum(answers == other for other in (*answers, *votes))
        order = np.argsort(np.where(given, support, np.inf), axis=0, kind="stable")
        yield np.take_along_axis(answers, order, axis=0)


def _fitted(record: Record, fit: _Fit) -> tuple[Log, Bools]:
    """The log with the threshold that explains most cases, and the cases that it explains."""
    log, counts = fit.log, record.counts

    def finished(*votes: Labels) -> Bools:
        assert log.rule is not None
        return np.asarray(_verdicts(record, log.rule, list(votes), fit.order_lost) != NO_ANSWER)

    if not log.machines:
        return log, finished()
    (machine,) = log.machines
    if counts.ratings.machines[machine] in counts.ratings.verdicts:
        log = replace(log, thresholds=(None,))
        return log, finished(*log.votes(counts))
    scores = counts.scores[machine]
    if_no, if_yes = (finished(np.full(len(scores), label, np.int16)) for label in (0, 1))
    scored = ~np.isnan(scores)
    distinct, level = np.unique(scores[scored], return_inverse=True)
    explained = np.r_[0, np.bincount(level, (if_no * 1.0 - if_yes)[scored]).cumsum()]
    threshold = shortest_threshold(scores, float(np.r_[-np.inf, distinct][explained.argmax()]))
    return replace(log, thresholds=(threshold,)), np.where(scores > threshold, if_yes, if_no)


@cache
def _catalogue(humans: int, machine: bool, classes: int) -> list[Log]:
    rules = rules_up_to(humans, machine, classes=classes)
    return [Log(fewest_humans(rule), rule) for rule in rules]


def _possible_runs(record: Record) -> Iterator[_Fit]:
    """The rules that the numbers of answers, and a glance at the shortest cases, leave open."""
    counts, glances = record.counts, {}
    cases_by_size, machines = np.bincount(counts.answers), len(counts.scores)
    for log in _catalogue(record.depth, bool(machines), len(counts.ratings.classes)):
        assert log.rule is not None
        if not _has_room(log.rule, log.first, cases_by_size):
            continue
        if log.first not in glances:
            short = counts.answers == log.first
            some = short & (short.cumsum() % -(-short.sum() // _GLANCE) == 0)
            glances[log.first] = Record(counts.subset(some), log.first)
        for chosen in [(each,) for each in range(machines)] if log.rule.has_machine else [()]:
            fit = _Fit(replace(log, machines=chosen), order_lost=True)
            if _fitted(glances[log.first], fit)[1].mean() >= FIT:
                yield fit


def _has_room(rule: Rule, first: int, cases_by_size: Ints) -> bool:
    """Whether some cases stopped at `first` answers, and the rest have no more than its places."""
    longer = cases_by_size[first + 1 :]
    return bool(
        cases_by_size[first] and 0 < FIT * longer.sum() <= longer[: rule.humans - first].sum()
    )


def _finished_runs(record: Record, stated: bool) -> _Fit | None:
    """The rule, if any, that the cases' answers follow too closely for chance."""
    answers, found = record.counts.answers, []
    for fit in _possible_runs(record):
        log, finished = _fitted(record, fit)
        short, long = finished[answers == log.first], finished[answers > log.first]
        level = LUCK_OF_A_RULE if short.all() and long.all() else LUCK
        if min(short.mean(), long.mean()) >= FIT and (stated or _p_value(~short, long) < level):
            found.append((int((~finished & (answers >= log.first)).sum()), log))
    if not found:
        return None
    misfits, log = min(found, key=lambda each: (each[0], bool(each[1].machines)))
    # A spot-checked case can fit by its counts and not in order, but most of them fit neither.
    out_of_order = (~_fitted(record, _Fit(log))[1] & (answers >= log.first)).sum() - misfits
    return _Fit(log, bool(out_of_order > misfits) and record.counts.ratings.order != "stated")


def _p_value(stopped: Bools, went_on: Bools) -> float:
    """Fisher's test of whether a sign is commoner among the cases that went on.

    It is summed here because importing scipy.stats takes longer than most evaluations.
    """
    signs, cases = stopped.sum() + went_on.sum(), len(stopped) + len(went_on)
    as_many = np.arange(went_on.sum(), min(signs, len(went_on)) + 1)
    ways = _log_choose(len(went_on), as_many) + _log_choose(len(stopped), signs - as_many)
    return float(np.exp(ways - _log_choose(cases, signs)).sum())


def _log_choose(n: int, k: Ints) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _early_answers_bring_later(record: Record) -> _Fit | None:
    """The first turn after which going on depended on the answers so far, or on the machine."""
    counts = record.counts
    for first in range(1, record.depth):
        stopped, went_on = counts.answers == first, counts.answers > first
        if not stopped.any():
            continue
        for log, (early, later), among in _signs(record, first):
            if _brings_more(early, later, stopped & among, went_on & among, LUCK / record.depth):
                return _Fit(log)
        reached = stopped | went_on
        truth: Floats = np.where(counts.known, counts.truth, np.nan)[reached]
        if picked_by_machine(went_on[reached], truth, counts.confidence[:, reached], record.depth):
            return _Fit(Log(first))
    return None


def _brings_more(early: Bools, later: Bools, stopped: Bools, went_on: Bools, level: float) -> bool:
    """Whether a sign in the early answers is why some cases went on.

    Hard cases may simply have been given more raters. So either no case stopped on the sign, or
    the sign is stronger in the first answers than one turn later, which difficulty cannot cause.
    """
    fading = (early * 1.0 - later)[went_on]
    if early[stopped].any() and fading.sum() <= CREDIBLE * np.linalg.norm(fading):
        return False
    reached = stopped | went_on
    size, z = gap(early[reached], went_on[reached])
    return (
        size >= NOTABLE_SIGN and z > CREDIBLE and _p_value(early[stopped], early[went_on]) < level
    )


def _signs(record: Record, first: int) -> Iterator[tuple[Log, Bools, Bools | bool]]:
    """Reasons to ask another human, and the cases that can show each.

    A reason is looked for in the `first` answers, and in as many from one turn later.
    """
    counts = record.counts
    answers = np.stack([record.answers[:first], record.answers[1 : first + 1]])
    tree = Rule.parse("hct").for_team(classes=len(counts.ratings.classes))
    if first == 1 and _has_room(tree, first, np.bincount(counts.answers)):  # but for spot checks
        for machine in range(len(counts.scores)):
            log, finished = _fitted(record, _Fit(Log(first, tree, (machine,))))
            if finished[counts.answers == first].mean() >= FIT:
                yield log, answers[:, 0] != log.votes(counts)[0], True
    yield Log(first), (answers != answers[:, :1]).any(axis=1), True
    for label in (1, 0) if counts.two_classes else ():
        yield Log(first), (answers == label).any(axis=1), True
    # Wrong answers stand in for whatever the table does not show, such as a rater's doubt.
    yield Log(first), (answers != counts.truth).any(axis=1), counts.known


@finding(Severity.NOTE)
def log_in_order(first: int) -> str:
    return (
        f"Whether a case got answer number {first + 1} depended on earlier answers or on the "
        "machine, so the table is replayed as a log, in recorded order."
    )


@finding(Severity.NOTE)
def double_reading(misfits: float) -> str:
    but = f", from which {misfits:.1%} of the cases depart" if misfits else ""
    return (
        f"This is double reading with a third reader on disagreements{but}. The first two are "
        "drawn in either order, and the third counts only in the majority."
    )
