"""Rules side by side: Figs. 3, S8 and S9."""

from textwrap import fill
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tiebreak.evaluation.figures.panels import (
    HOLLOW,
    brief,
    has_machine,
    has_two_classes,
    label_right,
    look,
    main_rules,
    measure,
    panels,
)
from tiebreak.output.style import GREY, literal, styled
from tiebreak.rules import Rule
from tiebreak.tables.study.objectives import best, single_point_auc

_SIZE = (5.8, 2.8)
_FARTHEST_GUESS = 0.3  # below the rules; any further off, and it would squeeze them together


@styled
def rule_accuracy(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw each rule's accuracy and cost, in sample and cross-validated: the paper's Fig. 3.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.rule_accuracy(tb.evaluate(tb.read_ratings(table)))
    """

    def draw(ax: Axes, one: xr.Dataset) -> None:
        one = one.sel(rule=main_rules(one))
        _dots(ax, one, one["cv_accuracy"], one["cv_cost"])
        colours = [look(one, name)["color"] for name in one["rule"].values]
        ax.hlines(range(len(colours)), one["cv_accuracy_low"], one["cv_accuracy_high"], colours)
        ax.plot([], [], "o-", color="black", label="cross-validated")
        if has_machine(one):
            tuned = one["tuned_accuracy"].where(one["tuned_threshold"].notnull())
            rows = np.arange(len(tuned)) + 0.28
            ax.plot(tuned, rows, "ko", markersize=4, label="in sample (optimistic)", **HOLLOW)
        _guessing(ax, one)

    return panels(ds, draw, size=_SIZE, title=title, ax=ax)


@styled
def at_lowest_cost(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw the rules at the threshold with which the tree asks the fewest humans: Fig. S8.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.at_lowest_cost(tb.evaluate(tb.read_ratings(table)))
    """

    def draw(ax: Axes, one: xr.Dataset) -> None:
        one = _at_best(one, -one["cost"])
        _dots(ax, one, one["accuracy"], one["cost"])
        _guessing(ax, one)

    return panels(ds, draw, size=_SIZE, title=title, ax=ax, needs=has_machine)


@styled
def at_best_auc(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw single-point AUC: Fig. S9. The machine has a whole curve, and is left out.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.at_best_auc(tb.evaluate(tb.read_ratings(table)))
    """

    def draw(ax: Axes, one: xr.Dataset) -> None:
        one = one.isel(rule=[Rule.parse(name).humans > 0 for name in one["rule"].values])
        positives = int(one["n_positives"])
        sizes = max(positives, 1), max(int(one["n_cases"]) - positives, 1)
        auc = one["tpr"].copy(data=single_point_auc(one["tpr"].values, one["fpr"].values, *sizes))
        one = _at_best(one.assign(auc=auc), auc)
        _dots(ax, one, one["auc"], one["cost"], pattern="{:.3f}")
        ax.set_xlabel("single-point AUC")

    return panels(
        ds,
        draw,
        size=_SIZE,
        title=title,
        ax=ax,
        needs=lambda one: has_two_classes(one) and Rule.parse(one["subject"].item()).humans > 0,
    )


def _at_best(ds: xr.Dataset, merit: xr.DataArray) -> xr.Dataset:
    """The main rules at the threshold that gives the tree its highest `merit`."""
    if has_machine(ds):
        tree = {"rule": ds["subject"].item()}
        ds = ds.isel(
            threshold=best(merit.sel(tree).fillna(-np.inf).values, ds["cost"].sel(tree).values)
        )
    return ds.sel(rule=main_rules(ds))


def _dots(
    ax: Axes, ds: xr.Dataset, values: xr.DataArray, cost: xr.DataArray, pattern: str = "{:.1%}"
) -> None:
    """A row for each rule, with its humans at the right and the tree's saving above."""
    names = [str(name) for name in ds["rule"].values]
    above: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "size": "small"}
    for row, (name, value) in enumerate(zip(names, values.values, strict=True)):
        ax.plot(value, row, **look(ds, name))
        ax.annotate(pattern.format(value), (value, row), (0, 5), in_layout=False, **above)
    ax.set_yticks(range(len(names)), [literal(brief(name)) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.9)
    ax.margins(x=0.1)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    label_right(ax, "humans a case", [f"{each:.2f}" for each in cost.values])
    subject, baseline = ds["subject"].item(), ds["baseline"].item()
    if subject != baseline and {subject, baseline} <= set(names) and cost.sel(rule=baseline) > 0:
        saved = 1 - float(cost.sel(rule=subject) / cost.sel(rule=baseline))
        fewer = "fewer" if saved >= 0 else "more"
        saving = f"{brief(subject)} asks {abs(saved):.0%} {fewer} humans than {brief(baseline)}"
        ax.set_title(literal(fill(saving, 48)))


def _guessing(ax: Axes, ds: xr.Dataset) -> None:
    shares = [ds["prevalence"], 1 - ds["prevalence"]] if has_two_classes(ds) else ds["label_share"]
    guess = float(np.max(shares))
    if guess > ax.get_xlim()[0] - _FARTHEST_GUESS:
        ax.axvline(
            guess, color=GREY, linestyle="--", linewidth=1, label="always the commonest class"
        )
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel(measure(ds))
