"""The tables that the terminal and the page show."""

import math
from collections import Counter
from collections.abc import Callable, Mapping

import pandas as pd
import xarray as xr

from tiebreak.advice.findings import named
from tiebreak.advice.results import ALWAYS, OPTION_NAMES, table_along
from tiebreak.output.findings import Finding, findings_between_groups, findings_of
from tiebreak.output.page import Table
from tiebreak.tables.policy import EVERY_CASE
from tiebreak.tables.study.phrases import Interval, term

_CONSTANTS_SHOWN, _RULES_NAMED = 2, 4


def by_group(ds: xr.Dataset) -> dict[str, xr.Dataset]:
    if "group" not in ds.dims:
        return {EVERY_CASE: ds}
    return {str(name): ds.isel(group=i, drop=True) for i, name in enumerate(ds["group"].values)}


def overall_findings(ds: xr.Dataset) -> list[Finding]:
    return findings_between_groups(ds) if "group" in ds.dims else findings_of(ds)


def shown_options(ds: xr.Dataset) -> pd.DataFrame:
    """All but the dearer of many constant answers."""
    options = table_along(ds, "option", "option_")
    constants = options["expected_cost"][options.index.str.startswith(ALWAYS)]
    return options.drop(constants.sort_values().index[_CONSTANTS_SHOWN:])


def option_name(option: str) -> str:
    return OPTION_NAMES.get(option, f"always {option.removeprefix(ALWAYS)}")


def performance(ds: xr.Dataset, rows: pd.DataFrame, usual: "pd.Series[float]") -> pd.DataFrame:
    """How options or rules do, as text. Costs get the digits that the `usual` ones need."""
    columns = {
        "expected cost": rows["expected_cost"].map(_aligned(usual)),
        term(ds, "accuracy"): rows["accuracy"].map("{:.1%}".format),
    }
    if "tpr" in rows:
        columns[term(ds, "sensitivity")] = rows["tpr"].map("{:.1%}".format)
        columns[term(ds, "specificity")] = (1 - rows["fpr"]).map("{:z.1%}".format)
    columns["humans"] = rows["cost"].map("{:.2f}".format)
    return pd.DataFrame(columns)


def options(ds: xr.Dataset) -> Table:
    rows = shown_options(ds)
    table = performance(ds, rows, rows["expected_cost"][["advised", "current"]])
    caption = "Per case"
    if "estimate" in ds.dims:
        caption += ", cross-validated with the choice of rule and threshold"
    return Table(table.rename(index=option_name), caption)


def options_in_words(ds: xr.Dataset) -> list[str]:
    rules = shown_options(ds)["rule"]
    return [
        f"{option_name(option).capitalize()}: {named(rules[option])}."
        for option in ("human_only", "ineligible")
        if option in rules
    ]


def per_thousand(ds: xr.Dataset) -> Table:
    rows = table_along(ds, "option", "option_").loc[["current", "advised"]]
    consensus = term(ds, "accuracy") != "accuracy"
    counts = {"Disagreements" if consensus else "Wrong decisions": 1 - rows["accuracy"]}
    if "tpr" in rows:
        share = float(ds["prevalence"])
        counts = {
            "Missed cases": share * (1 - rows["tpr"]),
            "False alarms": (1 - share) * rows["fpr"],
        }
    counts |= {"Human looks": rows["cost"], "Total cost": rows["expected_cost"]}
    frame = (1000 * pd.DataFrame(counts).T).set_axis(["now", "under the advice"], axis=1)
    judged = ", as judged by the other raters" if consensus else ""
    return Table(frame.map(_count).rename_axis(" "), f"In every 1,000 cases{judged}")


def _count(amount: float) -> str:
    return f"{amount:z,.0f}" if abs(amount) >= 3 else f"{amount:z.1f}"


def _aligned(amounts: "pd.Series[float]") -> Callable[[float], str]:
    """A format that gives the largest of these three digits."""
    decimals = max(0, 2 - math.floor(math.log10(amounts.abs().max() or 1)))
    return f"{{:z,.{decimals}f}}".format


def groups(results: Mapping[str, xr.Dataset], by: str, counts: bool = False) -> Table:
    """One row a group, with its costs, or else with `counts` of errors and looks."""
    paid = {name: ds["option_expected_cost"].to_series() for name, ds in results.items()}
    money = _aligned(pd.Series([costs["current"] for costs in paid.values()]))
    rows = {}
    for name, ds in results.items():
        row = {"cost now": money(paid[name]["current"]), "then": money(paid[name]["advised"])}
        if counts:
            change = per_thousand(ds).frame.drop("Total cost")
            row = {str(what).lower(): "\u00a0→\u00a0".join(two) for what, two in change.iterrows()}
        saving, low, high = map(money, Interval.of(ds, "saving", estimate="cross_validated"))
        rows[name] = {
            "advised": ds["best_rule"].item(),
            **row,
            "saving": f"{saving} ({low} to {high})",
        }
    per = (
        "Counts per 1,000 cases, now → advised. Savings per case"
        if counts
        else "Per case, cross-validated"
    )
    return Table(pd.DataFrame(rows.values(), pd.Index(rows, name=by)), f"{per}, with 95% intervals")


def rules_of_groups(results: Mapping[str, xr.Dataset]) -> str:
    advised = Counter(ds["best_rule"].item() for ds in results.values())
    rules = [named(rule) for rule, _ in advised.most_common(_RULES_NAMED)]
    if len(advised) > _RULES_NAMED:
        rules.append("and others")
    current, *others = {ds["option_rule"].sel(option="current").item() for ds in results.values()}
    against = "the rule that each group ran" if others else named(current)
    opening = "The advice is" if len(rules) == 1 else "The advised rules are"
    return f"{opening} {'; '.join(rules)}. Savings are against {against}."


def group_differences(ds: xr.Dataset) -> pd.DataFrame:
    """Each pair of groups once."""
    names = [f"group_difference{end}" for end in ("", "_low", "_high")]
    frame = ds[names].to_dataframe(["group", "other_group", "rate"])
    frame = frame[frame.index.get_level_values(0) < frame.index.get_level_values(1)]
    return frame.set_axis(["difference", "low", "high"], axis=1)


def differences_in_words(ds: xr.Dataset) -> Table:
    """A row for each pair of groups, and a column for each rate."""
    frame = group_differences(ds).dropna()
    points = pd.Series([Interval(*row).points for row in frame.to_numpy()], frame.index, str)
    names = {"accuracy": "accuracy", "tpr": "sensitivity", "fpr": "false-positive rate"}
    table = points.unstack("rate").filter(list(names)).rename(columns=names)
    caption = (
        "The advised rules' rates in one group less those in another, in points with 95% intervals"
    )
    return Table(table.rename_axis(["group", "less"]), caption)
