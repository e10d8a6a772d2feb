"""What the threshold does: Figs. 4 and S7, and accuracy along it."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tiebreak.evaluation.figures.panels import (
    Coloured,
    asks_machine,
    brief,
    has_machine,
    has_scores,
    has_two_classes,
    look,
    main_rules,
    measure,
    panels,
)
from tiebreak.output.style import GREEN, GREY, literal, styled
from tiebreak.rules import Rule

_MOST_THRESHOLDS = 1000
_ONE_POINT: dict[str, Any] = {
    "linestyle": "none",
    "markersize": 7,
    "markeredgecolor": "white",
    "markeredgewidth": 0.6,
    "zorder": 4,
}
_RING: dict[str, Any] = {"fillstyle": "none", "markersize": 9, "zorder": 5}


@styled
def error_rates(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw the rules in ROC space: the paper's Fig. 4.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.error_rates(tb.evaluate(tb.read_ratings(table)))
    """
    return panels(
        ds, partial(_roc, close=False), size=(5, 4.2), title=title, ax=ax, needs=has_two_classes
    )


@styled
def error_rates_near_tree(
    ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None
) -> Figure:
    """Draw the rules in ROC space, without the machine's own curve: Fig. S7.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.error_rates_near_tree(tb.evaluate(tb.read_ratings(table)))
    """
    return panels(
        ds, partial(_roc, close=True), size=(5, 4.2), title=title, ax=ax, needs=has_machine
    )


def _roc(ax: Axes, ds: xr.Dataset, close: bool) -> Coloured | None:
    coloured = None
    curves = _thinned(ds)[["fpr", "tpr", "cost"]]
    for name in main_rules(ds):
        curve, label = curves.sel(rule=name), literal(brief(name))
        tuned = [ds[rate].sel(rule=name).item() for rate in ("tuned_fpr", "tuned_tpr")]
        asks_humans = Rule.parse(name).humans > 0
        if not (has_scores(ds) and asks_machine(ds, name)):
            ax.plot(*tuned, label=label, **_ONE_POINT, **look(ds, name))
        elif asks_humans and name == ds["subject"]:
            dots = ax.scatter(curve["fpr"], curve["tpr"], 12, curve["cost"], linewidths=0, zorder=3)
            dots.set_label(f"{label}, by threshold")
            coloured = Coloured(dots, {"label": "humans a case"})
            ax.plot(*tuned, "ko", label="its best threshold", **_RING)
        elif asks_humans or not close:
            ax.plot(curve["fpr"], curve["tpr"], c=look(ds, name)["color"], linewidth=1, label=label)
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    if not close:
        ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.8)
        ax.set(xlim=(-0.02, 1), ylim=(0, 1.02))
    elif ds["baseline"].item() in ds["rule"]:
        baseline = ds.sel(rule=ds["baseline"].item())
        fpr, tpr = float(baseline["tuned_fpr"]), float(baseline["tuned_tpr"])
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
        ax.fill_between([-1, fpr], tpr, 2, color=GREEN, alpha=0.12, linewidth=0)
    return coloured


@styled
def threshold_curves(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Draw accuracy at every threshold, beside the baseline's.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.threshold_curves(tb.evaluate(tb.read_ratings(table)))
    """

    def draw(ax: Axes, one: xr.Dataset) -> None:
        curves = _thinned(one)
        curves = curves.isel(threshold=np.isfinite(curves["threshold"].values))
        for name in main_rules(one):
            if asks_machine(one, name) or name == one["baseline"]:
                accuracy = curves["accuracy"].sel(rule=name)
                line = "o-" if accuracy.count() == 1 else "-"
                style = {"c": look(one, name)["color"], "label": literal(brief(name))}
                ax.step(curves["threshold"], accuracy, line, where="post", **style)
        if np.isfinite(best := float(one["best_threshold"])):
            ax.axvline(best, color="black", linestyle="--", linewidth=0.8, label="best threshold")
        is_flipped = "machine_flipped" in one and bool(one["machine_flipped"].any())
        ax.set_xlabel("threshold on the negated scores" if is_flipped else "threshold")
        ax.set_ylabel(measure(one))
        ax.yaxis.set_major_formatter(PercentFormatter(1))

    return panels(ds, draw, size=(5.8, 3), title=title, ax=ax, needs=has_machine)


def _thinned(ds: xr.Dataset) -> xr.Dataset:
    """As many thresholds as the eye can tell apart, with the best among them."""
    if not has_machine(ds):
        return ds
    spread = np.linspace(0, ds.sizes["threshold"] - 1, _MOST_THRESHOLDS).astype(int)
    best = np.searchsorted(ds["threshold"], ds["best_threshold"].item())
    return ds.isel(threshold=np.union1d(spread, [best]))
