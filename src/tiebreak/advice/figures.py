"""Figures from the result of `advise`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tiebreak.advice.results import ALWAYS, OPTION_NAMES, table_along
from tiebreak.errors import InputError, suggest
from tiebreak.output.charts import interval_rows, require_kind
from tiebreak.output.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    finish,
    literal,
    panel,
    styled,
)
from tiebreak.output.summary import shortened

_MARKS = {
    "advised": (BLUE, "*", 15),
    "current": (RED, "^", 8),
    "human_only": (ORANGE, "v", 6),
    "machine": (SKY, "D", 6),
    "deferral": (GREEN, "s", 6),
    "ineligible": (PINK, "P", 7),
}
_CONSTANT = ("black", "X", 7)
_FARTHEST = 20  # times the price of a look; a break-even beyond that would hide the rest
_HEADROOM = 1.6  # rules that are dearer than so many times the current one would flatten the rest


@styled
def frontier(
    ds: xr.Dataset,
    measure: str = "expected_cost",
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """What each amount of human effort buys, and where the advised and the current rule stand.

    Args:
        ds: The result of `advise`, or one group of it.
        measure: "expected_cost" or "accuracy".
        title: In place of the usual one; "" for none.
        ax: Your own axes to draw in.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> figure = tb.plot.advice.frontier(tb.advise(p_h=0.8, p_m=0.85))
    """
    _check(ds)
    if measure not in ("expected_cost", "accuracy"):
        raise InputError(
            f"{measure!r} is no measure. {suggest(measure, ['expected_cost', 'accuracy'])}"
        )
    ax = panel(ax, 6.2, 3.7)
    rules = table_along(ds, "rule")
    eligible = rules["eligible"].astype(bool)
    for some, fill, label in [
        (eligible, "full", "rules searched"),
        (~eligible, "none", "not eligible"),
    ]:
        if some.any():
            place = rules["cost"][some], rules[measure][some]
            ax.plot(*place, ".", color=GREY, fillstyle=fill, markeredgewidth=0.5, label=label)
    if measure == "accuracy":
        best = table_along(ds, "point", "frontier_")
        consensus = "reference" in ds and ds["reference"] == "consensus"
        ax.set_ylabel("agreement" if consensus else "accuracy")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        best = rules[eligible].sort_values("cost")
        best = best.assign(expected_cost=best["expected_cost"].cummin())
        ax.set_ylabel("expected cost a case")
    effort, reached = np.r_[best["cost"], rules["cost"].max()], best[measure].to_numpy()
    ax.step(
        np.maximum.accumulate(effort),
        np.r_[reached, reached[-1]],
        where="post",
        color="black",
        linewidth=0.8,
        label="best eligible for the effort",
    )
    options = list(_options(ds))
    ceiling = _HEADROOM * max(row["expected_cost"] for _, row, _ in options[:2])
    for label, row, (colour, marker, size) in options:
        hidden = row["rule"].startswith(ALWAYS) if measure == "accuracy" else row[measure] > ceiling
        if not hidden:
            ax.plot(row["cost"], row[measure], marker, color=colour, markersize=size, label=label)
    ax.set_xlabel("human looks a case")
    if measure == "expected_cost" and ceiling:
        ax.set_ylim(0, min(ceiling * 1.05, ax.get_ylim()[1]))
    return finish(ax, title, f"{ax.get_ylabel().capitalize()} against effort")


@styled
def cost_by_price(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Each option's expected cost as the price of a human look changes and its settings do not.

    Args:
        ds: The result of `advise`, or one group of it.
        title: In place of the usual one; "" for none.
        ax: Your own axes to draw in.

    Returns:
        The figure. Raters' own prices change in step with that of a look.

    Examples:
        >>> import tiebreak as tb
        >>> figure = tb.plot.advice.cost_by_price(tb.advise(p_h=0.8, p_m=0.85))
    """
    _check(ds)
    ax = panel(ax, 6.2, 3.7)
    look, break_even = float(ds["look_cost"]), float(ds["break_even"])
    break_even = np.nan if look and break_even > _FARTHEST * look else break_even
    prices = np.array([0, 1.5 * np.nanmax([2 * look, break_even]) or 1])
    ceiling = 0
    for place, (label, row, (colour, _, _)) in enumerate(_options(ds)):
        effort = row["spend"] / look if look and "spend" in row else row["cost"]
        costs = row["expected_cost"] + (prices - look) * effort
        if place < 2:
            ceiling = max(ceiling, _HEADROOM * costs.max())
        if costs.min() <= ceiling:
            ax.plot(prices, costs, "-" if place < 2 else "--", color=colour, label=label)
    ax.axvline(look, color="black", linewidth=0.8, label="your price")
    if not np.isnan(break_even):
        ax.axvline(break_even, color="black", linestyle=":", linewidth=1, label="break-even")
    ax.set(xlabel="price of a human look", ylabel="expected cost a case", xlim=prices)
    return finish(ax, title, "Cost against the price of a look")


@styled
def savings(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Each group's cross-validated saving, with its 95% interval.

    Args:
        ds: The result of `advise` with `by`.
        title: In place of the usual one; "" for none.
        ax: Your own axes to draw in.

    Returns:
        The figure.

    Examples:
        >>> import pandas as pd, tiebreak as tb
        >>> table = pd.DataFrame({"truth": [0, 1] * 10, "site": ["a"] * 10 + ["b"] * 10})
        >>> table = table.assign(ann=[0, 1, 0, 0] * 5, bob=[0, 1, 1, 1] * 5).rename_axis("case")
        >>> figure = tb.plot.advice.savings(tb.advise(tb.read_ratings(table), by="site", repeats=2))
    """
    require_kind(ds, "advice")
    if "group" not in ds.dims:
        raise InputError("this figure is drawn from the result of advise with `by`.")
    found = ds[["saving", "saving_low", "saving_high"]].sel(estimate="cross_validated", drop=True)
    rows = found.to_dataframe()
    ax = panel(ax, 6.2, 0.8 + 0.2 * len(rows))
    interval_rows(ax, [shortened(name) for name in rows.index], rows.to_numpy().tolist())
    ax.set_xlabel("saving a case")
    return finish(ax, title, "Saving by group")


def _check(ds: xr.Dataset) -> None:
    require_kind(ds, "advice")
    if "group" in ds.dims:
        first = str(ds["group"].values[0])
        raise InputError(f"this figure shows one group. Choose it, as in ds.sel(group={first!r}).")


def _options(ds: xr.Dataset) -> Iterator[tuple[str, pd.Series, tuple[str, str, int]]]:
    """Each one's label, results and mark: advised, current, the others, the cheapest constant."""
    options = table_along(ds, "option", "option_")
    for name in options.index.intersection(list(_MARKS), sort=False):
        yield OPTION_NAMES[name], options.loc[name], _MARKS[name]
    for name, row in (
        options.drop(list(_MARKS), errors="ignore").nsmallest(1, "expected_cost").iterrows()
    ):
        yield literal(f"always {shortened(str(name).removeprefix(ALWAYS))}"), row, _CONSTANT
