"""Figures for a reader who is no statistician, and for teams that the paper does not cover."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tiebreak.evaluation.counts import changes, counts
from tiebreak.evaluation.figures.panels import NothingToDraw, groups_of, measure, panels
from tiebreak.evaluation.groups import rivals
from tiebreak.output.style import BLUE, GREY, ORANGE, RED, SKY, finish, literal, panel, styled
from tiebreak.output.summary import shortened
from tiebreak.rules.wording import in_words
from tiebreak.tables.study.phrases import Interval, capital

MAX_ROWS, MAX_CLASSES = 24, 20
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
        rows, total = np.arange(len(table)), np.zeros(len(table))
        for name in (name for name in _ERRORS if name in table):
            bars = ax.barh(rows, table[name], 0.6, total, color=_ERRORS[name])
            bars.set_label(name if "missed" in table else "_only")
            total = total + table[name].to_numpy()
        ax.bar_label(bars, [f"{each:z,.0f}" for each in total], padding=3)
        ax.set_yticks(rows, [_in_words(one, name) for name in table.index])
        ax.set(ylim=(len(table) - 0.5, -0.5), xmargin=0.13)
        ax.set_xlabel(
            f"{'errors' if measure(one) == 'accuracy' else 'disagreements'} in 1,000 cases"
        )
        looks = ax.secondary_yaxis("right")
        looks.set_yticks(rows, [f"{each:z,.0f}" for each in table["looks"]])
        looks.set_ylabel("human looks")

    return panels(ds, draw, size=(7, 2.2), title=title, ax=ax)


def _compared(ds: xr.Dataset) -> list[str]:
    listed = [str(name) for name in ds["rule"].values]
    others = [name for name in rivals(ds).values() if name in listed] or listed[:4]
    return list(dict.fromkeys([ds["subject"].item(), ds["baseline"].item(), *others]))


def _in_words(ds: xr.Dataset, name: str) -> str:
    listed = ds["rule_words"].values[ds["rule"].values == name] if "rule_words" in ds else []
    return fill(literal(capital(str(listed[0]) if len(listed) else in_words(name))), 38)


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
    saved = {
        name: Interval(-more.value, -more.high, -more.low)
        for name, one in groups.items()
        if one["subject"] != one["baseline"] and (more := changes(one)["wrong"])
    }
    if not saved:
        raise NothingToDraw("no group has a rule to compare with its baseline.")
    ax = panel(ax, 7, 0.9 + 0.22 * min(len(saved), MAX_ROWS))
    usual = _intervals(ax, saved)
    what = "errors" if measure(next(iter(groups.values()))) == "accuracy" else "disagreements"
    ax.set_xlabel(f"← more {what}      change in 1,000 cases      fewer {what} →")
    return finish(ax, title, usual)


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

    def draw(ax: Axes, one: xr.Dataset) -> None:
        names = one.sortby(-one["assignment_gain"])["assignment"].values
        gains = {name: Interval.of(one, "assignment_gain", assignment=name) for name in names}
        ax.set_title(_intervals(ax, {n: Interval(*np.multiply(100, g)) for n, g in gains.items()}))
        ax.set_xlabel(f"gain over the baseline, in points of {measure(one)}")

    height = 0.6 + 0.22 * min(ds.sizes.get("assignment", 0), MAX_ROWS)
    return panels(
        ds, draw, size=(5.8, height), title=title, ax=ax, needs=lambda one: "assignment" in one.dims
    )


def _intervals(ax: Axes, gains: Mapping[str, Interval]) -> str:
    """A row for each gain, grey where it is within noise. Returns a title if some are left out."""
    shown = list(gains.items())[:MAX_ROWS]
    for row, (_, gain) in enumerate(shown):
        colour = BLUE if gain.low > 0 else RED if gain.high < 0 else GREY
        ax.plot([gain.low, gain.high], [row, row], color=colour)
        ax.plot(gain.value, row, "o", color=colour)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(range(len(shown)), [literal(shortened(name)) for name, _ in shown])
    ax.set_ylim(len(shown) - 0.5, -0.5)
    return f"The first {len(shown)} of {len(gains)}" * (len(shown) < len(gains))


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

    def draw(ax: Axes, one: xr.Dataset) -> None:
        cases = one["confusion"].sel(rule=one["subject"].item()).transpose("label", "decision")
        shares = cases / cases.sum("decision").where(cases.sum("decision") > 0)
        wrong = cases.where(cases["label"] != cases["decision"]).sum("decision")
        kept = cases["label"].values[np.sort((-wrong.values).argsort(kind="stable")[:MAX_CLASSES])]
        shares = shares.sel(label=kept, decision=kept)
        tiles = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        names = [literal(shortened(name, 24)) for name in kept]
        ax.set_xticks(range(len(kept)), names, rotation=45, ha="right", rotation_mode="anchor")
        ax.set_yticks(range(len(kept)), names)
        ax.set(
            xlabel="decision", ylabel="true class" if measure(one) == "accuracy" else "consensus"
        )
        ax.figure.colorbar(tiles, ax=ax, label="share of the class", format=PercentFormatter(1))
        for (row, column), share in np.ndenumerate(shares.values) if len(kept) <= 10 else ():
            if share >= 0.005:
                colour = "white" if share > 0.55 else "black"
                ax.text(
                    column, row, f"{share:.0%}", ha="center", va="center", size="small", c=colour
                )
        if len(kept) < cases.sizes["label"]:
            ax.set_title(f"The {len(kept)} of {cases.sizes['label']} classes with most errors")

    return panels(
        ds, draw, size=(5.6, 4.2), title=title, ax=ax, needs=lambda one: "confusion" in one
    )
