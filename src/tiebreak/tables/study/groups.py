"""Several groups of cases, or several tables, as one result with a `group` dimension."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import stdtrit

from tiebreak.arrays import Bools
from tiebreak.errors import InputError, option
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.tables.design.inference import Estimate
from tiebreak.tables.policy import BLANK
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.contrasts import Level, interval_variables, level, missing
from tiebreak.tables.study.decisions import Decisions
from tiebreak.tables.study.settings import Group, Settings

MAX_GROUPS = 100
_BY_LUCK = 0.05  # how often groups that are alike may be said to differ
_REASONS_SHOWN = 5
_RATES = {
    "accuracy": "accuracy",
    "tpr": "share of positive cases found",
    "fpr": "false-positive rate",
}

Given = TypeVar("Given")
Made = TypeVar("Made")


@finding(Severity.WARNING)
def group_skipped(group: str, reason: str) -> str:
    return f"{group} is not evaluated: {reason}"


@finding(Severity.RESULT)
def groups_differ(
    rate: str, groups: tuple[str, str], values: tuple[float, float], low: float, high: float
) -> str:
    return (
        f"The {_RATES[rate]} differs between groups: {values[0]:.1%} in {groups[0]} against "
        f"{values[1]:.1%} in {groups[1]} (by {100 * low:.1f} to {100 * high:.1f} points)."
    )


@finding(Severity.RESULT)
def groups_alike(largest_possible: float) -> str:
    return (
        "No two groups clearly differ in their errors, though gaps of up to "
        f"{100 * largest_possible:.0f} points remain possible."
    )


def split(ratings: Ratings, by: str, settings: Settings) -> dict[str, Group]:
    """The groups, each of which `prepare` takes."""
    whole = settings.design_of(ratings, grouped=True)
    return {name: Group(whole, cases) for name, cases in cases_by(ratings, by).items()}


def cases_by(ratings: Ratings, by: str) -> dict[str, Bools]:
    """The cases that have each value of a column."""
    code, names = pd.factorize(ratings.column(by).astype("str").fillna(BLANK), sort=True)
    if len(names) > MAX_GROUPS:
        raise InputError(
            f"{option('by', by)} has {len(names):,} values, and the limit is {MAX_GROUPS}. "
            f"To keep a patient's cases together, use {option('cluster')}."
        )
    return {name: code == i for i, name in enumerate(names)}


def attempt(
    groups: Mapping[str, Given], make: Callable[[str, Given], Made]
) -> tuple[dict[str, Made], list[Finding]]:
    """What can be made of each group, and why nothing can of the others."""
    made, skipped = {}, []
    for name, group in groups.items():
        try:
            made[str(name)] = make(str(name), group)
        except InputError as error:
            skipped.append(group_skipped(str(name), str(error)))
    if not made:
        raise InputError("no group can be evaluated.\n" + reasons(skipped[:_REASONS_SHOWN]))
    return made, skipped


def reasons(skipped: Iterable[Finding]) -> str:
    """A line for each group."""
    return "\n".join("{group}: {reason}".format_map(each.numbers) for each in skipped)


def join(results: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """One result along `group`. What a group lacks is NaN there, or empty text."""
    labels: dict[Any, pd.Index] = {}
    fullest: dict[Any, xr.Variable] = {}
    for ds in sorted(results.values(), key=lambda ds: -ds.sizes.get("rule", 0)):
        for dim, index in ds.indexes.items():
            known = labels.setdefault(dim, index)
            labels[dim] = known if known.equals(index) else known.union(index, sort=False)
        for name in ds.data_vars:
            if name not in fullest or ds.variables[name].ndim > fullest[name].ndim:
                fullest[name] = ds.variables[name]
    variables = {}
    for name, like in fullest.items():
        rows = [_padded(ds, name, like, labels) for ds in results.values()]
        variables[name] = ("group", *like.dims), np.stack(rows)
    return xr.Dataset(variables, {"group": np.array(list(results), object), **labels})


def _padded(ds: xr.Dataset, name: str, like: xr.Variable, labels: dict[Any, pd.Index]) -> Any:
    shape = {dim: len(labels[dim]) for dim in like.dims}
    is_text = like.dtype.kind in "OUT"
    own = ds.variables.get(name)
    if own is not None and all(ds.indexes[dim].equals(labels[dim]) for dim in own.dims):
        values = own.values if own.dims == like.dims else own.set_dims(shape).values
        return values.astype(object) if is_text else values
    padded = np.full(tuple(shape.values()), "" if is_text else np.nan, object if is_text else float)
    if own is not None:
        places = {
            dim: labels[dim].get_indexer(ds.indexes[dim]) if dim in own.dims else np.arange(size)
            for dim, size in shape.items()
        }
        padded[np.ix_(*places.values())] = own.set_dims({d: len(p) for d, p in places.items()})
    return padded


def rates_of(decisions: Decisions, cases: Cases) -> dict[str, Level]:
    """What groups are compared in."""
    right, doubt, samples = decisions.right, missing(decisions), cases.samples
    rates = {"accuracy": level(right, doubt, cases, samples["accuracy"])}
    if cases.classes == 2:
        rates["tpr"] = level(right, doubt, cases, samples["sensitivity"])
        rates["fpr"] = level(1 - right, doubt, cases, samples["specificity"])
    return rates


def compare(rates: Mapping[str, Mapping[str, Level]]) -> tuple[dict[str, Any], list[Finding]]:
    """Each group's rates and their differences, and for each rate the clearest gap, if any.

    Groups are taken as independent (Welch). A gap is reported only if it holds after allowing for
    the number of pairs and rates (Bonferroni).
    """
    groups = list(rates)
    names = [name for name in _RATES if all(name in each for each in rates.values())]
    listed = [[each[name] for name in names] for each in rates.values()]
    worst, best = _side(listed, "worst"), _side(listed, "best")
    least, most = _minus(worst, best), _minus(best, worst)
    own = np.eye(len(groups), dtype=bool)[..., None]
    low, high = (np.where(own, 0, end).clip(-1, 1) for end in (least.interval[0], most.interval[1]))
    dims = ("group", "other_group", "rate")
    values = np.array([[each.mean for each in row] for row in listed])
    variables = interval_variables("group_rate", ("group", "rate"), listed)
    variables = {name: (by, ends.clip(0, 1)) for name, (by, ends) in variables.items()} | {
        "rate": names,
        "other_group": np.array(groups, object),
        "group_difference": (dims, values[:, None] - values),
        "group_difference_low": (dims, low),
        "group_difference_high": (dims, high),
    }
    if len(groups) < 2:
        return variables, []
    tests = len(groups) * (len(groups) - 1) * len(names)
    margin = least.mean - least.error * stdtrit(least.freedom, 1 - _BY_LUCK / tests)
    findings = []
    for k, name in enumerate(names):
        i, j = np.unravel_index(margin[..., k].argmax(), margin.shape[:2])
        if margin[i, j, k] > 0:
            pair = (groups[i], groups[j]), (values[i, k], values[j, k])
            findings.append(groups_differ(name, *pair, low[i, j, k], high[i, j, k]))
    return variables, findings or [groups_alike(float(high.max()))]


def _side(levels: list[list[Level]], side: str) -> Estimate:
    """Their "worst" or "best" estimates as arrays. One without bounds is both."""
    numbers = np.array([[getattr(each, side, each) for each in row] for row in levels])
    return Estimate(*np.moveaxis(numbers, -1, 0))


def _minus(ours: Estimate, theirs: Estimate) -> Estimate:
    """Each of ours less each of theirs, as [ours, theirs, rate]."""
    first, second = ours.error[:, None] ** 2, theirs.error**2
    spread = first**2 / ours.freedom[:, None] + second**2 / theirs.freedom
    freedom = np.divide((first + second) ** 2, spread, out=np.ones(spread.shape), where=spread > 0)
    return Estimate(ours.mean[:, None] - theirs.mean, np.sqrt(first + second), freedom)
