"""The result of `advise`, which has the same form for a table and for typed-in values."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from tiebreak.advice.prices import Prices
from tiebreak.arrays import Floats
from tiebreak.errors import InputError, option
from tiebreak.tables.study.answers import TIE

ALWAYS = "always_"
OPTION_NAMES = {
    "advised": "advised",
    "current": "now",
    "human_only": "humans only",
    "machine": "machine alone",
    "deferral": "machine, a human if unsure",
    "ineligible": "best of those not eligible",
}
_EFFORT_STEP = 0.01  # humans a case; the frontier keeps one point for each step

Row = dict[str, Any]
"""One way of deciding: its `rule`, its settings, and how it does."""


class Searched(NamedTuple):
    """A rule at its best, and the most accurate of its eligible settings at each step of effort."""

    row: Row
    cost: Floats
    accuracy: Floats

    @classmethod
    def of(cls, best: Row, cost: Floats, accuracy: Floats) -> "Searched":
        step = (cost / _EFFORT_STEP + TIE).astype(np.intp)
        most = np.full(step.max(initial=0) + 1, -np.inf)
        np.maximum.at(most, step, accuracy)
        kept = accuracy >= most[step] - TIE
        return cls(best | {"eligible": bool(len(cost))}, cost[kept], accuracy[kept])


def constant_answers(classes: Sequence[str], shares: Floats, prices: Prices) -> dict[str, Row]:
    """Giving every case the same label, with nobody asked."""
    rows = {}
    for label, (name, loss) in enumerate(zip(classes, shares @ prices.errors, strict=True)):
        rates = {"tpr": float(label), "fpr": float(label)} if len(classes) == 2 else {}
        rows[ALWAYS + name] = {"rule": ALWAYS + name, "accuracy": shares[label], **rates}
        rows[ALWAYS + name] |= {"cost": 0.0, "spend": 0.0, "expected_cost": loss, "backed": False}
    return rows


def advice(rules: Sequence[Searched], options: Mapping[str, Row], prices: Prices) -> xr.Dataset:
    searched = pd.DataFrame(each.row for each in rules).set_index("rule")
    if not searched["eligible"].any():
        raise InputError(
            "no rule that was searched detects the rarer class as often as the current one. Raise "
            f"{option('max_humans')}, or price the errors with {option('fp_cost')} and "
            f"{option('fn_cost')}."
        )
    shown = pd.DataFrame(options.values(), pd.Index(options, name="option"))
    if "machine" in shown:  # which the constant answers lack
        shown = shown.fillna({"machine": "", "flipped": False}).astype({"flipped": bool})
    advised, current = options["advised"], options["current"]
    low, high = _price_range(searched, advised["rule"], prices)
    crossing = _crossing(shown, "advised", prices)["current"]
    unchanged = advised["rule"] == current["rule"] and advised["cost"] == current["cost"]
    frames = [searched, shown.add_prefix("option_"), _frontier(rules).add_prefix("frontier_")]
    variables: dict[str, Any] = {
        str(name): (frame.index.name, values.to_numpy(str if values.dtype == "str" else None))
        for frame in frames
        for name, values in frame.items()
    }
    variables |= {
        "best_rule": advised["rule"],
        "break_even": crossing if 0 < crossing < np.inf and not unchanged else np.nan,
        "lowest_price": low,
        "highest_price": high,
        "look_cost": prices.look,
        **_error_costs(prices.errors),
        "costs_assumed": prices.assumed,
    }
    return xr.Dataset(variables, {frame.index.name: frame.index.tolist() for frame in frames})


def table_along(ds: xr.Dataset, dim: str, prefix: str = "") -> pd.DataFrame:
    """The variables of one group that lie along `dim`, without the padding that groups bring."""
    columns = {
        str(n).removeprefix(prefix): v.values
        for n, v in ds.data_vars.variables.items()
        if v.dims == (dim,)
    }
    frame = pd.DataFrame(columns, pd.Index(ds[dim].values, name=dim))
    return frame.dropna(subset="cost") if "cost" in frame else frame


def _error_costs(errors: Floats) -> dict[str, float]:
    wrong = errors[~np.eye(len(errors), dtype=bool)]
    costs = {"error_cost": wrong[0] if np.ptp(wrong) == 0 else np.nan}
    return costs | ({"fp_cost": errors[0, 1], "fn_cost": errors[1, 0]} if len(errors) == 2 else {})


def _effort(rows: pd.DataFrame, prices: Prices) -> "pd.Series[float]":
    """What a case costs more if a look costs one more, and all raters' prices rise in step."""
    return rows["spend"] / prices.look if prices.look else rows["cost"]


def _crossing(rows: pd.DataFrame, ours: str, prices: Prices) -> "pd.Series[float]":
    """The price of a look at which each row costs what ours does. NaN at equal effort."""
    effort = _effort(rows, prices)
    more = effort - effort[ours]
    dearer = rows["expected_cost"] - rows["expected_cost"][ours]
    crossing: pd.Series[float] = prices.look - dearer / more.where(more.abs() > TIE)
    return crossing


def _price_range(rules: pd.DataFrame, advised: str, prices: Prices) -> tuple[float, float]:
    """The prices of a look between which no other rule, set as it is, becomes cheaper."""
    if advised not in rules.index:
        return np.nan, np.nan
    crossing = _crossing(rules, advised, prices)[rules["eligible"]].dropna()
    effort = _effort(rules, prices)
    busier = (effort > effort[advised])[crossing.index]
    lowest = np.max(crossing[busier].to_numpy(), initial=0)
    return float(lowest), float(np.min(crossing[~busier].to_numpy(), initial=np.inf))


def _frontier(rules: Sequence[Searched]) -> pd.DataFrame:
    """The points that no other beats in accuracy with as little effort."""
    every = pd.DataFrame(
        {
            "cost": np.concatenate([each.cost for each in rules]),
            "accuracy": np.concatenate([each.accuracy for each in rules]),
            "rule": [each.row["rule"] for each in rules for _ in each.cost],
        }
    )
    every = every.round(10).sort_values(["cost", "accuracy"], ascending=[True, False])
    beaten = every["accuracy"] <= every["accuracy"].cummax().shift()
    return every[~beaten].reset_index(drop=True).rename_axis("point")
