"""Running a rule on live cases: what is settled, and what waits for whom."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from tiebreak.arrays import Bools, Ints
from tiebreak.errors import InputError, option
from tiebreak.live import carrying, instructions
from tiebreak.live.cells import EMPTY, as_codes, as_column, as_text
from tiebreak.live.columns import OWN, WAITING, machine_suffixes, write_columns
from tiebreak.live.instructions import Thresholds
from tiebreak.live.logbook import Logbook
from tiebreak.live.places import by_case, fill_places
from tiebreak.live.settling import Answers, Docket, settle
from tiebreak.live.staff import Staff
from tiebreak.live.text import about_machines, about_raters
from tiebreak.output.files import PathLike
from tiebreak.output.findings import Finding, encode
from tiebreak.rules import RuleLike
from tiebreak.tables import extras
from tiebreak.tables.policy import BLANK, EVERY_CASE, Policy, Procedure
from tiebreak.tables.ratings import ABSTAINED, Ratings, expect_ratings, plain
from tiebreak.tables.reading import read_ratings
from tiebreak.tables.reading.formats import Source
from tiebreak.tables.recorded import Labels

if TYPE_CHECKING:
    import xarray as xr


def decide(
    ratings: Ratings | Source,
    threshold: Thresholds | None = None,
    rule: RuleLike | None = None,
    earlier: PathLike | pd.DataFrame | None = None,
    *,
    policy: "Policy | PathLike | xr.Dataset | None" = None,
    cases: Source | None = None,
    low: float | None = None,
    high: float | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Apply a rule to the answers so far.

    Args:
        ratings: What `read_ratings` returns; or a table, which is read as the policy says.
        threshold: The machine says positive when `score > threshold`. Several machines can each
            have their own, by name. Verdicts need none.
        rule: By default "hct", or the rule of `earlier` if no threshold or band is given.
        earlier: The last result, or its CSV file. Its answers keep their places, and other
            settings than its own are refused.
        policy: A policy.json, or a result of `advise` or `evaluate`, in place of other settings.
        cases: The table of cases and scores, where `ratings` is still to be read.
        low, high: Under a `triage/` rule, the machine alone decides scores up to `low` and above
            `high`. With more classes, where its highest probability is above `high`.
        overwrite: Decide afresh, and keep of `earlier` only what describes the cases.

    Returns:
        One row a case. `decision` is a label, "needs_human", or "needs_machine" where only a
        missing score can settle the case. `humans_used` and `backed_by` follow, `next_role` if the
        rule has roles, and then the log of what the rule used, which `read_ratings` reads.

    Examples:
        >>> import pandas as pd, tiebreak as tb
        >>> table = pd.DataFrame({"case": ["a", "b"], "ann": [1, 0], "machine": [0.9, 0.8]})
        >>> tb.decide(tb.read_ratings(table), threshold=0.5).decision.to_dict()
        {'a': 'positive', 'b': 'needs_human'}
    """
    if policy is not None:
        settings = {"threshold": threshold, "rule": rule, "low": low, "high": high}
        if given := [name for name, value in settings.items() if value is not None]:
            raise InputError(f"a policy has its own settings. Leave out {option(given[0])}.")
        policy = Policy.given(policy)
    ratings = extras.with_unused(_read(ratings, cases, policy))
    log = None if earlier is None else Logbook.read(earlier, ratings)
    state = None if overwrite else log
    if state is not None:
        ratings = carrying.with_unused(ratings, state)
    policy = policy or instructions.from_options(ratings, rule, threshold, low, high, state)

    decided, findings = _decide_groups(by_case(ratings), policy, state)
    about = _about_cases(ratings, policy, taken=set(decided.columns))
    if log is not None:
        if overwrite:
            carrying.refuse_to_drop(log, about)
        about, found = carrying.with_user_cells(about, log, overwrite)
        findings += found
        if clash := [name for name in about if name in decided]:
            raise InputError(f"this rule writes a column {clash[0]!r}. Rename that of {log.name}.")
    decided = pd.concat([decided, about], axis=1)
    if state is not None and (gone := state.case == EMPTY).any():
        decided = _stacked([decided, _typed(state.cells[gone], decided)]).sort_index()
    decided.attrs = {"policy": policy.model_dump_json(), "findings": encode(findings)}
    return decided


def _read(ratings: Ratings | Source, cases: Source | None, policy: Policy | None) -> Ratings:
    if policy is not None and not isinstance(ratings, Ratings):
        ratings = read_ratings(ratings, cases, **policy.reading_options())
    elif cases is not None:
        raise InputError(
            f"{option('cases')} goes to read_ratings, unless a policy reads the table."
        )
    ratings = expect_ratings(ratings)
    if ratings.tossed:
        raise InputError(f"a coin must not settle a live case. Leave out {option('coin_toss')}.")
    if clash := set(WAITING) & set(ratings.classes):
        raise InputError(f"{clash.pop()!r} marks a case that waits, so it cannot be a label.")
    if policy is not None and (len(policy.classes) > 2) != (len(ratings.classes) > 2):
        raise InputError(
            f"the policy is for {len(policy.classes)} classes, and the table was read with "
            f"{len(ratings.classes)}. Pass the table itself, which the policy then reads."
        )
    return ratings


def _groups(ratings: Ratings, policy: Policy) -> Iterator[tuple[str, Bools]]:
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


def _decide_groups(
    ratings: Ratings, policy: Policy, log: Logbook | None
) -> tuple[pd.DataFrame, list[Finding]]:
    labels = ratings.classes if log is None else log.labels
    suffixes, parts, findings = machine_suffixes(policy), [], []
    for group, members in _groups(ratings, policy):
        table, procedure = (
            ratings if members.all() else ratings.subset(members),
            policy.groups[group],
        )
        staff = Staff.of(table, policy, procedure)
        docket = _empty_docket(table, procedure, staff, labels, suffixes[group])
        logged = np.zeros(len(table.case), bool)
        if log is not None:
            findings += carrying.fill_from_log(docket, members, log, alone=policy.by is None)
            logged, found = carrying.logged_answers(docket, table, log)
            findings += found
        filled = fill_places(table, staff, docket.answers.rater, ~logged)
        _enter(docket.answers, table, filled, staff.advised)
        settled = settle(docket)
        columns = write_columns(docket, settled, staff.roles)
        if (unused := _unused(table, staff, docket.answers, settled.humans_used)).any():
            columns[extras.UNUSED] = extras.listed(replace(table, classes=labels), unused)
        parts.append(pd.DataFrame(columns, index=docket.cases, copy=False))
        findings += about_raters(table, staff, settled.needs_human, procedure.raters is not None)
        findings += about_machines(docket, group)
    return parts[0] if len(parts) == 1 else _stacked(parts).reindex(ratings.cases.index), findings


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


def _stacked(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The rows of all the parts. The one with most columns gives their order."""
    order = dict.fromkeys(
        name for part in sorted(parts, key=lambda p: -p.shape[1]) for name in part
    )
    return pd.concat(parts)[list(order)]


def _typed(cells: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    return cells.astype({name: like[name].dtype for name in cells if name in like})


def _about_cases(ratings: Ratings, policy: Policy, taken: set[str]) -> pd.DataFrame:
    """The other columns of the cases, for a later evaluation: groups, weights and the truth."""
    reserved = {*taken, "case", "truth", *map(plain, ratings.machines)}
    kept = [c for c in ratings.cases if plain(c) not in reserved and not OWN.fullmatch(plain(c))]
    about = {name: ratings.cases[name].array for name in kept}
    if ratings.weight is not None:
        about[extras.WEIGHT] = as_column(pa.array(ratings.weight).cast(pa.string()))
    elif weights := [name for name in kept if plain(name) in policy.weight_columns]:
        about[extras.WEIGHT] = about[weights[0]]
    truth = ratings.cases["truth"].to_numpy()
    if not np.isnan(truth).all():
        codes = np.nan_to_num(truth, nan=EMPTY).astype(int)
        about["truth"] = as_column(as_text(ratings.classes, codes))
    return pd.DataFrame(about, index=ratings.cases.index, copy=False)
