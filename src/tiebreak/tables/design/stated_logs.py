"""The logs that `decide` writes, which say what was run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tiebreak.arrays import Floats
from tiebreak.errors import InputError, option
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.rules import Kind, Rule
from tiebreak.rules.agents import HUMAN, MACHINE
from tiebreak.rules.catalogue import fewest_humans
from tiebreak.rules.wording import named
from tiebreak.tables.counts import Counts
from tiebreak.tables.design.logs import Collection, Log, Record
from tiebreak.tables.luck import NEGLIGIBLE
from tiebreak.tables.ratings import ABSTAINED, Ratings, plain
from tiebreak.tables.recorded import Labels, run, triage_from


def stated_log(ratings: Ratings) -> Collection | None:
    rules = _rules(ratings)
    if not rules:
        return None
    first = min(map(fewest_humans, rules))
    record = Record(Counts(_as_used(ratings)), max(1, *(rule.humans for rule in rules)))
    unknown = Collection(ratings, Log(first), record.later(min(first, 1)))
    if len(rules) > 1:
        return unknown._replace(findings=(log_of_several_rules([rule.name for rule in rules]),))
    (rule,) = rules
    applied = _applied(ratings, Log(first, rule))
    if applied is None:
        return unknown._replace(findings=(log_cannot_be_replayed(rule.name),))
    ratings, log, findings = applied
    counts = Counts(ratings)
    votes, triage = log.votes(counts), _triage(counts, log) if rule.has_triage else None
    as_run = run(rule, record.answers, votes, triage)
    scored = ~np.isnan(counts.scores[list(log.machines)]).any(axis=0)
    if ((as_run.humans_used < record.counts.answers) & scored).mean() > NEGLIGIBLE:  # other scores
        return unknown._replace(findings=(log_cannot_be_replayed(rule.name),))
    # The first answers are a pool only if the rule would have done the same in another order.
    humans = {(agent.role, agent.kind) for agent in rule.agents if agent.is_human}
    turned = np.r_[record.answers[:first][::-1], record.answers[first:]]
    any_order = humans <= {(HUMAN, Kind.HUMAN)} and np.array_equal(
        run(rule, turned, votes, triage).decision, as_run.decision
    )
    note = log_of_rule(rule.name, list(log.thresholds), bool(ratings.flipped), log.low, log.high)
    return Collection(ratings, log, record.later(first * any_order), None, (note, *findings))


def _rules(ratings: Ratings) -> list[Rule]:
    """The distinct rules in the column `rule`, or none if that is somebody else's column."""
    if ratings.order != "stated" or "rule" not in ratings.cases:
        return []
    team = [*ratings.raters, *([] if ratings.roles is None else ratings.roles["role"].unique())]
    try:
        rules = [Rule.parse(name) for name in ratings.cases["rule"].dropna().unique()]
        bound = [_bound(rule, team, ratings) for rule in rules]
    except InputError:
        return []
    return list({rule.written: rule for rule in bound}.values())


def _bound(rule: Rule, team: list[str], ratings: Ratings) -> Rule:
    """A role that the rule never got to ask appears nowhere else in its log."""
    known = {name.casefold() for name in (*team, *ratings.machines)}
    unasked = [agent.role for agent in rule.agents if agent.role.casefold() not in known]
    return rule.for_team([*team, *unasked], ratings.machines, len(ratings.classes))


def _as_used(ratings: Ratings) -> Ratings:
    """Where a rule took an assisted answer, that is the one that counts."""
    if ratings.assisted is None:
        return ratings
    used = np.where(ratings.assisted == ABSTAINED, ratings.decision, ratings.assisted)
    return replace(ratings, decision=used)


def _applied(ratings: Ratings, log: Log) -> tuple[Ratings, Log, list[Finding]] | None:
    """The log with its machines and cut-offs. Scores cut at several thresholds become verdicts."""
    assert log.rule is not None
    roles, triage = [agent.role for agent in log.rule.machines], log.rule.has_triage
    # Another group of the same log may have used other machines.
    answering = (name for name in ratings.machines if ratings.cases[name].notna().any())
    unnamed = (name for name in answering if name not in roles)
    names = [next(unnamed, None) if role == MACHINE else role for role in roles]
    voters = [agent in log.rule.agents for agent in log.rule.machines]
    low, high = (np.unique(_numbers(ratings, end)) for end in ("low", "high"))
    if triage:
        if len(low) > 1 or len(high) > 1:
            return None
        log = replace(log, low=_or_none(low[0]), high=_or_none(high[0]))
    machines, thresholds, findings = [], [], []
    for name, is_voter in zip(names, voters, strict=True):
        if name is None:
            return None
        cuts = _numbers(ratings, f"threshold_{name}", "threshold")
        distinct = np.unique(cuts[~np.isnan(cuts)])
        if len(distinct) > 1 and not triage:
            scores = ratings.cases[name].to_numpy(float)
            verdicts = np.where(np.isnan(scores), np.nan, scores > cuts)
            cases = ratings.cases.assign(**{name: verdicts})
            ratings = replace(ratings, cases=cases, verdicts=ratings.verdicts | {name})
            findings.append(log_of_several_thresholds(name, len(distinct)))
        elif is_voter and name not in ratings.verdicts and len(distinct) != 1:
            return None
        machines.append(ratings.machines.index(name))
        as_given = name in ratings.verdicts or len(distinct) != 1
        thresholds.append(None if as_given else float(distinct[0]))
    return ratings, replace(log, machines=tuple(machines), thresholds=tuple(thresholds)), findings


def _triage(counts: Counts, log: Log) -> Labels | None:
    ratings, first = counts.ratings, log.machines[0]
    if counts.two_classes:
        return triage_from(counts.scores[first], log.low, log.high)
    chances = ratings.machine_probabilities.get(ratings.machines[first])
    return None if chances is None else triage_from(chances, None, log.high)


def _numbers(ratings: Ratings, *names: str) -> Floats:
    """The first of these columns that the log has, with NaN for what is no number."""
    present = {plain(column) for column in ratings.cases}
    name = next((name for name in names if plain(name) in present), None)
    if name is None:
        return np.full(len(ratings.cases), np.nan)
    code, texts = pd.factorize(ratings.column(name), use_na_sentinel=False)
    return np.array([_number(text) for text in texts])[code]


def _number(text: str) -> float:
    try:
        return float(text)  # exact, which `pd.to_numeric` is not in the last digit
    except (TypeError, ValueError):
        return np.nan


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


@finding(Severity.NOTE)
def log_of_rule(
    rule: str,
    thresholds: list[float | None],
    flipped: bool,
    low: float | None = None,
    high: float | None = None,
    misfits: float = 0,
    order_lost: bool = False,
) -> str:
    cuts = " and ".join(repr(each) for each in thresholds if each is not None)
    at = f" at threshold {cuts}{' on flipped scores' * flipped}" if cuts else ""
    ends = [
        f"{end} {value!r}" for end, value in (("low", low), ("high", high)) if value is not None
    ]
    band = f", with {' and '.join(ends)}" if ends else ""
    but = f", from which {misfits:.1%} of the cases depart" if misfits else ""
    order = "the order that the rule implies" if order_lost else "recorded order"
    return f"This is a log of the rule {rule}{at}{band}{but}. It is replayed in {order}."


@finding(Severity.NOTE)
def log_of_several_thresholds(machine: str, thresholds: int) -> str:
    return (
        f"The scores of {machine!r} were cut at {thresholds:,} different thresholds, so its "
        "verdicts are taken as they were used."
    )


@finding(Severity.WARNING)
def log_of_several_rules(rules: list[str]) -> str:
    return (
        f"This log mixes the rules {', '.join(rules)}, so no one rule was run on all its cases. "
        f"{option('by', 'rule')} gives each one's results."
    )


@finding(Severity.WARNING)
def log_cannot_be_replayed(rule: str) -> str:
    return (
        f"This is a log of {named(rule)}, but it does not hold the scores and the one set of "
        f"cut-offs that were used. Leave {option('machine')} out, and if groups had their own "
        f"cut-offs, name them with {option('by')}."
    )
