"""Running a rule on live cases: what is settled, and what waits for whom."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tiebreak.errors import InputError, option
from tiebreak.live import carrying, instructions
from tiebreak.live.cells import EMPTY, TEXT, as_column, as_text
from tiebreak.live.columns import OWN, WAITING
from tiebreak.live.groups import decide_groups, members_by_group, stacked
from tiebreak.live.instructions import Thresholds
from tiebreak.live.logbook import Logbook
from tiebreak.output.files import PathLike
from tiebreak.output.findings import encode
from tiebreak.rules import RuleLike
from tiebreak.tables import extras
from tiebreak.tables.policy import Policy
from tiebreak.tables.ratings import Ratings, expect_ratings, plain
from tiebreak.tables.reading import read_ratings
from tiebreak.tables.reading.formats import Source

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

    decided, findings = decide_groups(ratings, policy, state)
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
        decided = stacked([decided, _typed(state.cells[gone], decided)]).sort_index()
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


def _typed(cells: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    return cells.astype({name: like[name].dtype for name in cells if name in like})


def _about_cases(ratings: Ratings, policy: Policy, taken: set[str]) -> pd.DataFrame:
    """The other columns of the cases, for a later evaluation: groups, weights and the truth."""
    reserved = {*taken, "case", "truth", *map(plain, ratings.machines)}
    kept = [c for c in ratings.cases if plain(c) not in reserved and not OWN.fullmatch(plain(c))]
    about = {name: ratings.cases[name].array for name in kept}
    for name in _unused_machines(ratings, policy):
        about[extras.UNUSED_MACHINE + name] = _as_cells(ratings, name, name in ratings.verdicts)
    if ratings.weight is not None:
        about[extras.WEIGHT] = as_column(pa.array(ratings.weight).cast(TEXT))
    elif weights := [name for name in kept if plain(name) in policy.weight_columns]:
        about[extras.WEIGHT] = about[weights[0]]
    if ratings.cases["truth"].count():
        about["truth"] = _as_cells(ratings, "truth", are_labels=True)
    return pd.DataFrame(about, index=ratings.cases.index, copy=False)


def _unused_machines(ratings: Ratings, policy: Policy) -> list[str]:
    """Those that the rule of some group does not ask."""
    groups = [group for group, _ in members_by_group(ratings, policy)]
    asked = [
        {instructions.column_of(machine, ratings) for machine in policy.groups[group].machines}
        for group in groups
    ]
    return [name for name in ratings.machines if any(name not in each for each in asked)]


def _as_cells(ratings: Ratings, column: str, are_labels: bool) -> Any:
    values = ratings.cases[column].to_numpy(float)
    if are_labels:
        return as_column(as_text(ratings.classes, np.nan_to_num(values, nan=EMPTY).astype(int)))
    return as_column(pa.array(values, from_pandas=True).cast(TEXT))
