"""Figures for a reader who is no statistician, and for teams that the paper does not cover."""

from functools import partial
from textwrap import fill

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tiebreak.arrays import Floats
from tiebreak.evaluation.counts import changes, counts
from tiebreak.evaluation.figures.panels import (
    Coloured,
    NothingToDraw,
    brief,
    groups_of,
    label_right,
    measure,
    panels,
)
from tiebreak.evaluation.groups import rivals
from tiebreak.output.charts import interval_rows, require_kind
from tiebreak.output.style import ORANGE, SKY, finish, literal, panel, styled
from tiebreak.output.summary import shortened
from tiebreak.rules.wording import in_words
from tiebreak.tables.study.phrases import capital

MAX_ROWS, MAX_ROWS_A_GROUP, MAX_CLASSES = 24, 10, 20
_ERRORS = {"missed": ORANGE, "false alarms": SKY, "wrong": ORANGE}


@styled
def errors(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw the errors and the human looks in 1,000 cases, of the headline's rule and its rivals.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> ds = tb.evaluate(tb.read_ratings(table))
        >>> figure = tb.plot.evaluation.errors(ds)
    """

    def draw(ax: Axes, one: xr.Dataset) -> None:
        table = counts(one, _compared(one))
        kinds = table.filter(list(_ERRORS))
        rows, total = np.arange(len(table)), np.zeros(len(table))
        for name, count in kinds.items():
            bars = ax.barh(rows, count, 0.6, total, color=_ERRORS[str(name)])
            bars.set_label(name if kinds.shape[1] > 1 else None)
            total = total + count.to_numpy()
        # The sheet's table rounds each kind, and a reader adds those up.
        ax.bar_label(bars, [f"{each:z,.0f}" for each in kinds.round().sum(axis=1)], padding=3)
        ax.set_yticks(rows, [_in_words(one, name) for name in table.index])
        ax.set(ylim=(len(table) - 0.5, -0.5), xmargin=0.13)
        ax.set_xlabel(f"{_errors_called(one)} in 1,000 cases")
        label_right(ax, "human looks", [f"{each:z,.0f}" for each in table["looks"]])

    return panels(ds, draw, size=(7, 2.2), title=title, ax=ax)


def _errors_called(ds: xr.Dataset) -> str:
    return "errors" if measure(ds) == "accuracy" else "disagreements"


def _compared(ds: xr.Dataset) -> list[str]:
    listed = [str(name) for name in ds["rule"].values]
    others = [name for name in rivals(ds).values() if name in listed] or listed[:4]
    return list(dict.fromkeys([ds["subject"].item(), ds["baseline"].item(), *others]))


def _in_words(ds: xr.Dataset, name: str) -> str:
    listed = ds["rule_words"].values[ds["rule"].values == name] if "rule_words" in ds else []
    words = capital(str(listed[0]) if len(listed) else in_words(name))
    return literal(fill(words, 38, max_lines=3, placeholder="…"))


@styled
def group_gains(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw, in one panel, how many errors the headline's rule saves in each group.

    Args:
        ds: The result of `evaluate`.
        title: In place of the usual one; "" for none.
        ax: Your own axes.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> tables = {n: tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=n) for n in (1, 2)}
        >>> ds = tb.evaluate({f"site {n}": tb.read_ratings(each) for n, each in tables.items()})
        >>> figure = tb.plot.evaluation.group_gains(ds)
    """
    groups = groups_of(ds)
    added = {
        name: changes(one)["wrong"]
        for name, one in groups.items()
        if one["subject"] != one["baseline"]
    }
    if not added:
        raise NothingToDraw("no group has a rule to compare with its baseline.")
    names = list(added)[:MAX_ROWS]
    ax = panel(ax, 7, 0.9 + 0.22 * len(names))
    gains = [(-value, -high, -low) for value, low, high in map(added.__getitem__, names)]
    interval_rows(ax, [shortened(name) for name in names], gains)
    what = _errors_called(next(iter(groups.values())))
    ax.set_xlabel(f"← more {what}      change in 1,000 cases      fewer {what} →")
    return finish(ax, title, _some("first", len(names), len(added)))


@styled
def assignments(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw the gain over the baseline of each way to put raters or roles in the rule's places.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> ds = tb.evaluate(tb.read_ratings(table))
        >>> figure = tb.plot.evaluation.assignments(ds)
    """
    require_kind(ds, "evaluation")
    most = MAX_ROWS_A_GROUP if "group" in ds.dims else MAX_ROWS

    def draw(ax: Axes, one: xr.Dataset) -> None:
        gains = 100 * one[[f"assignment_gain{end}" for end in ("", "_low", "_high")]].to_dataframe()
        best = gains.sort_values("assignment_gain", ascending=False, kind="stable").head(most)
        interval_rows(ax, [brief(name) for name in best.index], best.to_numpy().tolist())
        ax.set_title(_some("best", len(best), len(gains)))
        ax.set_xlabel(f"gain in points of {measure(one)}")

    height = 0.8 + 0.22 * min(ds.sizes.get("assignment", 0), most)
    return panels(
        ds, draw, size=(5.8, height), title=title, ax=ax, needs=lambda one: "assignment" in one.dims
    )


def _some(which: str, shown: int, total: int) -> str:
    """A title, if rows are left out."""
    return f"The {which} {shown} of {total}" if shown < total else ""


@styled
def confusion(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw what the headline's rule decides for each true class, where there are more than two.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, classes=3, trials=200, seed=1)
        >>> ds = tb.evaluate(tb.read_ratings(table))
        >>> figure = tb.plot.evaluation.confusion(ds)
    """
    require_kind(ds, "evaluation")
    draw = partial(_confusion, most=MAX_ROWS_A_GROUP if "group" in ds.dims else MAX_CLASSES)
    return panels(
        ds, draw, size=(5.8, 4.8), title=title, ax=ax, needs=lambda one: "confusion" in one
    )


def _confusion(ax: Axes, ds: xr.Dataset, most: int) -> Coloured:
    cases = ds["confusion"].sel(rule=ds["subject"].item()).transpose("label", "decision")
    shares = cases / cases.sum("decision").where(cases.sum("decision") > 0)
    wrong = cases.where(cases["label"] != cases["decision"]).sum("decision")
    kept = cases["label"].values[np.sort((-wrong.values).argsort(kind="stable")[:most])]
    shares = shares.sel(label=kept, decision=kept)
    # On a plain scale the diagonal would be all that shows.
    tiles = ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1))
    names = [literal(shortened(name, 22)) for name in kept]
    ax.set_xticks(range(len(kept)), names, rotation=0 if len("".join(names)) < 30 else 90)
    ax.set_yticks(range(len(kept)), names)
    ax.set(xlabel="decision", ylabel="true class" if measure(ds) == "accuracy" else "consensus")
    if len(kept) <= most // 2:
        _write_shares(ax, shares.values)
    if len(kept) < cases.sizes["label"]:
        ax.set_title(f"The {len(kept)} of {cases.sizes['label']} classes with most errors")
    scale = {"ticks": [0, 0.05, 0.2, 0.5, 1], "format": PercentFormatter(1, decimals=0)}
    return Coloured(tiles, {"label": "share of the class", **scale})


def _write_shares(ax: Axes, shares: Floats) -> None:
    for (row, column), share in np.ndenumerate(shares):
        if share >= 0.005:
            colour = "white" if share > 0.35 else "black"
            ax.text(column, row, f"{share:.0%}", ha="center", va="center", size="small", c=colour)
