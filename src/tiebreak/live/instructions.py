"""What to run: a policy, or else the same thing from options or from the log."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from tiebreak import checks
from tiebreak.arrays import Floats
from tiebreak.errors import InputError, command, option, suggest
from tiebreak.live.cells import as_numbers, as_verdicts
from tiebreak.live.logbook import Logbook
from tiebreak.live.settling import asks_machine
from tiebreak.rules import Kind, Rule, RuleLike
from tiebreak.rules.agents import HUMAN, MACHINE
from tiebreak.tables.policy import EVERY_CASE, Machine, Policy, Procedure
from tiebreak.tables.ratings import Ratings, plain
from tiebreak.tables.role_names import as_role
from tiebreak.tables.scales import is_on_scale

Thresholds = float | Mapping[str, float]


def from_options(
    ratings: Ratings,
    rule: RuleLike | None,
    threshold: Thresholds | None,
    low: float | None,
    high: float | None,
    log: Logbook | None,
) -> Policy:
    """A threshold or a band goes with a rule and a flip. Without one, the log's settings hold."""
    flipped = set(ratings.flipped)
    logged = None
    if log is not None and threshold is None and low is None and high is None:
        if len(log.parts) > 1:
            raise InputError(f"{log.name} has settings for each group. Give {option('policy')}.")
        logged = log.parts[0].docket
        rule = rule or logged.procedure.rule
    bound = _for_team(Rule.parse(rule or "hct"), ratings)
    columns = _machine_columns(bound, ratings)
    if logged is not None and logged.rule.written == bound.written:
        before = dict(zip(columns, logged.procedure.machines, strict=False))
        threshold = {c: m.threshold for c, m in before.items() if m.threshold is not None}
        flipped |= {column for column, machine in before.items() if machine.flipped}
        low, high = logged.procedure.low, logged.procedure.high
    thresholds = _thresholds(bound, columns, threshold, ratings)
    procedure = Procedure(
        rule=bound.name,
        machines=tuple(
            Machine(column=column, flipped=column in flipped, threshold=thresholds.get(column))
            for column in columns
        ),
        low=None if low is None else checks.number("low", low),
        high=None if high is None else checks.number("high", high),
    )
    return Policy(groups={EVERY_CASE: procedure}, classes=ratings.classes)


def _for_team(rule: Rule, ratings: Ratings) -> Rule:
    roles = [] if ratings.roles is None else ratings.roles["role"].unique().tolist()
    names = []
    if any(agent.role not in (HUMAN, MACHINE) for agent in rule.agents):
        names = [as_role(name) for name in ratings.raters.tolist()]
    rule = rule.for_team([*roles, *names], ratings.machines, len(ratings.classes))
    for agent in rule.agents:
        if agent.number and agent.role not in (HUMAN, MACHINE, *roles):
            raise InputError(
                f"the rule {rule.name!r} names {agent.role!r} twice, who has one answer to a case."
            )
    return rule


def check(procedure: Procedure, rule: Rule, ratings: Ratings, scores: Floats) -> None:
    """Refuse settings that do not fit their rule, whether typed or in a file."""
    low, high = procedure.low, procedure.high
    if len(procedure.machines) != len(rule.machines) and (
        procedure.machines or _reads_scores(rule)
    ):
        raise InputError(f"the rule {rule.name!r} needs {len(rule.machines)} machine columns.")
    if not rule.has_triage and (low, high) != (None, None):
        raise InputError(
            f"{option('low')} and {option('high')} need a rule such as 'triage/{rule}'."
        )
    if rule.has_triage and (low, high) == (None, None):
        ends = f"{option('low')}, {option('high')} or both" if rule.classes == 2 else option("high")
        raise InputError(f"the rule {rule.name!r} needs {ends}, to say where the machine is sure.")
    if low is not None and rule.classes > 2:
        raise InputError(f"with more than two classes, triage takes only {option('high')}.")
    if low is not None and high is not None and low > high:
        raise InputError(f"{option('low', low)} is above {option('high', high)}. Exchange them.")
    for machine, given in zip(procedure.machines, scores, strict=True):
        needs_verdicts = rule.classes == 2 and machine.threshold is None and asks_machine(rule)
        if needs_verdicts and not np.isin(given[~np.isnan(given)], (0, 0.5, 1)).all():
            raise InputError(
                f"{machine.column!r} holds scores, and the policy was made for verdicts, which are "
                f"another scale. Run its rule with {option('rule', rule.name)} and a "
                f"{option('threshold')}, or make a policy from a table of such scores."
            )
    advised = any(agent.kind is Kind.ADVISED for agent in rule.agents)
    if advised and ratings.assisted is None and len(ratings.case):
        raise InputError(
            f"the rule {rule.name!r} takes answers given after seeing the machine's. "
            "Put them in a column `assisted_decision`."
        )


def scores_of(machine: Machine, ratings: Ratings) -> Floats:
    """The machine's scores as its threshold means them, however the table was read."""
    column = column_of(machine, ratings)
    given = _as_numbers(ratings, column)
    if len(ratings.classes) > 2:
        return given
    are_verdicts = column in ratings.verdicts
    if column in ratings.flipped:
        if not machine.flipped:
            raise InputError(f"the policy does not flip {column!r}. Read it without a flip.")
        given = 1 - given if are_verdicts else -given
    if not is_on_scale(given, machine.scale):
        raise InputError(
            f"the scores in {column!r} run from {np.nanmin(given):.4g} to {np.nanmax(given):.4g}, "
            f"and the policy was made for another scale, {machine.scale[0]:.4g} to "
            f"{machine.scale[-1]:.4g}. Convert them, or make a new policy with {command('advise')}."
        )
    if not machine.flipped:
        return given
    # A flip exchanges verdicts, unless the cut-off was chosen for negated scores that look so.
    for_scores = bool(machine.scale) if machine.threshold is None else machine.threshold <= 0
    return 1 - given if are_verdicts and not for_scores else 0 - given


def probabilities_of(machine: Machine, ratings: Ratings, labels: int) -> Floats:
    """As [case, label]. The labels after the table's own are those that only a log has."""
    column = column_of(machine, ratings)
    if column not in ratings.machine_probabilities:
        raise InputError(
            f"triage needs to know how sure {column!r} is. Give its probabilities, in columns such "
            f"as '{column}:{ratings.classes[0]}'."
        )
    return np.pad(
        ratings.machine_probabilities[column], ((0, 0), (0, labels - len(ratings.classes)))
    )


def column_of(machine: Machine, ratings: Ratings) -> str:
    for column in ratings.cases:
        if plain(column) == plain(machine.column):
            return str(column)
    if len(ratings.machines) == 1 and "machine" in (machine.column, *ratings.machines):
        return ratings.machines[0]  # a column with a usual name is known only as "machine"
    raise InputError(
        f"the policy needs the machine column {machine.column!r}, which no table has. "
        f"Give the table of cases with {option('cases')}."
    )


def _as_numbers(ratings: Ratings, column: str) -> Floats:
    """A column that was not read as a machine's is still text."""
    cells = ratings.cases[column]
    if column in ratings.machines:
        return cells.to_numpy(float)
    if len(ratings.classes) == 2:
        with suppress(ValueError):
            return as_numbers(cells)
    elif cells.dropna().isin(ratings.classes).all():
        return as_verdicts(cells, ratings.classes)
    raise InputError(f"read the table with {option('machine', column)}, or pass its path.")


def _reads_scores(rule: Rule) -> bool:
    return any(not agent.is_human for agent in rule.agents)


def _machine_columns(rule: Rule, ratings: Ratings) -> list[str]:
    """The column of each of the rule's machines. Each `M` takes the next that is not named."""
    roles = [machine.role for machine in rule.machines]
    unnamed = [column for column in ratings.machines if column not in roles]
    wanted = roles.count(MACHINE)
    # Of columns that were found by their usual names, the first will do. Named ones are all meant.
    has_spare = len(unnamed) > wanted and "machine" not in ratings.options
    if wanted in (0, len(unnamed)) or has_spare:
        return [unnamed.pop(0) if role == MACHINE else role for role in roles]
    if not _reads_scores(rule):
        return []
    raise InputError(
        f"the rule {rule.name!r} needs {'one column' if wanted == 1 else f'{wanted} columns'} of "
        f"machine scores, and there are {len(unnamed)}. Give a table of {option('cases')}, name "
        f"columns with {option('machine')}, or choose a rule without the machine, such as "
        f"{option('rule', 'majority')}."
    )


def _thresholds(
    rule: Rule, columns: list[str], threshold: Thresholds | None, ratings: Ratings
) -> dict[str, float]:
    scored = [column for column in columns if column not in ratings.verdicts]
    if isinstance(threshold, Mapping):
        for name in threshold:
            if name not in ratings.machines:
                raise InputError(f"{name!r} is no machine. {suggest(name, ratings.machines)}")
        given = dict(threshold)
    else:  # One number is for the machines that give scores, if any do.
        given = {} if threshold is None else dict.fromkeys(scored or columns, threshold)
    if rule.classes > 2:
        return {}
    for column in scored if asks_machine(rule) else ():
        if column not in given or pd.isna(given[column]):
            raise InputError(
                f"the rule {rule.name!r} needs {option('threshold')}, the score above which "
                f"{column!r} says positive. {command('evaluate')} finds it from cases whose truth "
                "is known."
            )
    return {column: checks.number("threshold", value) for column, value in given.items()}
