"""The headline's rule against its rivals: Figs. S3 and S4."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tiebreak.evaluation.figures.panels import (
    HOLLOW,
    asks_machine,
    brief,
    crowd_size,
    measure,
    panels,
)
from tiebreak.evaluation.groups import rivals
from tiebreak.output.style import BLUE, GREY, RED, literal, styled
from tiebreak.tables.study.contrasts import ROPE


@styled
def contrasts(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw the tree's gain over each rival, and the band in which it is negligible: Fig. S3.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.contrasts(tb.evaluate(tb.read_ratings(table)))
    """

    def draw(ax: Axes, one: xr.Dataset) -> None:
        shown = rivals(one)
        ax.axvspan(-100 * ROPE, 100 * ROPE, color=BLUE, alpha=0.12, linewidth=0)
        ax.axvline(0, color=GREY, linewidth=0.8)
        styles: dict[str, tuple[float, dict[str, Any]]] = {
            "cross_validated": (-0.12, {"label": "cross-validated", "color": BLUE}),
            "in_sample": (0.12, {"label": "in sample (optimistic)", "color": GREY, **HOLLOW}),
        }
        for estimate, (shift, style) in styles.items():
            found = one.sel(against=list(shown), estimate=estimate, measure="accuracy")
            value, low, high = (100 * found[f"difference{end}"] for end in ("", "_low", "_high"))
            rows = np.arange(len(shown)) + shift
            ax.hlines(rows, low, high, style["color"])
            ax.plot(value, rows, "o", **style)
        ax.set_yticks(
            range(len(shown)), [literal(f"against {brief(name)}") for name in shown.values()]
        )
        ax.set_ylim(len(shown) - 0.5, -0.5)
        ax.set_xlabel(
            f"gain of {literal(brief(one['subject'].item()))}, in points of {measure(one)}"
        )

    return panels(
        ds, draw, size=(5.8, 2.2), title=title, ax=ax, needs=lambda one: len(rivals(one)) > 0
    )


@styled
def crowd_sizes(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw majorities of growing size beside the tree and both models' predictions: Fig. S4.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.crowd_sizes(tb.evaluate(tb.read_ratings(table)))
    """

    def crowds(one: xr.Dataset) -> dict[int, str]:
        return dict(
            sorted((size, name) for name in one["rule"].values if (size := crowd_size(name)))
        )

    def draw(ax: Axes, one: xr.Dataset) -> None:
        sizes = list(crowds(one))
        majorities = one.sel(rule=list(crowds(one).values()))
        ax.plot(sizes, majorities["cv_accuracy"], "^-", color=RED, label="majority")
        models: list[str] = one["model"].values.tolist() if "predicted_accuracy" in one else []
        for model, line in zip(models, [":", "-."], strict=False):
            predicted = majorities["predicted_accuracy"].sel(model=model, fit="pooled")
            ax.plot(sizes, predicted, line, color=GREY, linewidth=1, label=f"{model} model")
        if asks_machine(one, one["subject"].item()):
            tree = one.sel(rule=one["subject"].item())
            label = literal(f"{brief(tree['rule'].item())}, cross-validated")
            ax.axhline(float(tree["cv_accuracy"]), color=BLUE, label=label)
            optimistic: dict[str, Any] = {"linewidth": 1, "label": "in sample (optimistic)"}
            ax.axhline(float(tree["tuned_accuracy"]), color=BLUE, linestyle="--", **optimistic)
        ax.set(xticks=sizes, xlabel="humans in the majority", ylabel=measure(one))
        ax.yaxis.set_major_formatter(PercentFormatter(1))

    return panels(
        ds, draw, size=(5.8, 3), title=title, ax=ax, needs=lambda one: len(crowds(one)) > 1
    )
