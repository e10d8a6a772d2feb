"""A sweep along one parameter."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tiebreak.output.style import GREY, PALETTE, legend_below, legend_size, literal, styled
from tiebreak.rules import Rule
from tiebreak.sweeps.figures import outcomes, space
from tiebreak.sweeps.figures.panels import Panels
from tiebreak.sweeps.figures.reading import opened

_MEASURES = ("spearman", *space.RULE_MEASURES, "similarity", "gain")
_SERIES = ("rule", "comparison", "selector")  # the first that a measure has gives it its lines
MAX_MARKS = 40


@styled
def curves(
    ds: xr.Dataset,
    x: str | None = None,
    measure: str | None = None,
    title: str | None = None,
    *,
    rules: Sequence[str | Rule] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw a measure against one parameter. Lines are the formulas; points, estimates ± 2 errors.

    Args:
        ds: Any sweep. Swept parameters other than `x` become panels.
        x: The horizontal parameter.
        measure: accuracy, cost, spend, tpr, fpr, gain, spearman or similarity.
        title: In place of the usual one; "" for none.
        rules: The rules to draw; by default all.
        ax: Your own axes, for a figure of one panel.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.exact(p_h=[0.6, 0.7, 0.8, 0.9], p_m=0.8)
        >>> tb.plot.curves(ds, rules=["hct", "majority"]).savefig("curves.png")
    """
    ds = _of_rules(opened(ds), rules)
    if not (x or space.swept(ds)):  # a single cell
        x = next(name for name in space.parameters(ds) if space.is_numeric(ds[name]))
        ds = ds.expand_dims(x)
    else:
        (x,) = space.choose_axes(ds, x)
    measure = space.choose_measure(ds, measure, _MEASURES)
    series = _series(ds, measure, x)
    panels = Panels(ds, [x], [measure, f"{measure}_se", f"{measure}_exact"], ax, series, aspect=0.7)
    panels.scale(x)
    is_path = space.is_path(panels.ds, x)
    for each, panel in panels:
        if measure == "gain":
            each.axhline(0, color=GREY, linewidth=0.6, linestyle=":")
        for name, part, look in _split(panel, series):
            _curve(each, part, x, measure, is_path, look | {"label": name})
    _legend(panels)
    usual = "From the formulas"
    if f"{measure}_se" in panels.ds:
        usual = "Points: simulated, ± 2 standard errors."
        if is_path and _has_exact(panels.ds, measure):
            usual += " Lines: the formulas."
    if measure == "gain" and len(compared := outcomes.comparisons(ds)) == 1:
        usual = f"{compared[0].replace(' - ', ' minus ')}\n{usual}"
    return panels.finish(x, measure, title, usual)


def _has_exact(ds: xr.Dataset, measure: str) -> bool:
    return f"{measure}_exact" in ds and bool(ds[f"{measure}_exact"].notnull().any())


def _curve(
    ax: Axes, ds: xr.Dataset, x: str, measure: str, is_path: bool, look: dict[str, Any]
) -> None:
    is_simulated = f"{measure}_se" in ds
    if is_path and (not is_simulated or _has_exact(ds, measure)):
        formula = f"{measure}_exact" if is_simulated else measure
        ax.plot(ds[x], ds[formula], color=look["color"], linewidth=1)
        ds = ds.thin({space.dimension(ds, x): 1 + ds[x].size // MAX_MARKS})
    elif is_path:  # no formula: a dotted line only leads the eye
        ax.plot(ds[x], ds[measure], color=look["color"], linewidth=1, linestyle=":")
    places = space.positions(ds[x])
    error = 2 * ds[f"{measure}_se"] if is_simulated else None
    ax.errorbar(places, ds[measure], error, linestyle="", linewidth=0.8, markersize=3.5, **look)


@styled
def roc(
    ds: xr.Dataset,
    x: str | None = None,
    title: str | None = None,
    *,
    rules: Sequence[str | Rule] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw rules in ROC space, each traced along one parameter.

    Args:
        ds: A sweep with a prevalence, class accuracies or a machine with a score.
        x: The parameter to trace; `threshold` if it is swept. The others become panels.
        title: In place of the usual one; "" for none.
        rules: The rules to draw; by default all.
        ax: Your own axes, for a figure of one panel.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.exact(sens_h=0.7, spec_h=0.8, sens_m=[0.6, 0.7, 0.8], spec_m=0.9)
        >>> tb.plot.roc(ds).savefig("roc.png")
    """
    ds = _of_rules(opened(ds), rules)
    space.require(ds, "tpr", "Give the sweep a prevalence, or sensitivities and specificities.")
    x = x or ("threshold" if "threshold" in ds.coords and ds["threshold"].ndim == 1 else None)
    along = space.choose_axes(ds, x) if x or space.swept(ds) else []
    panels = Panels(ds, along, ["fpr", "tpr"], ax)
    for each in panels.axes:
        each.axline((0, 0), slope=1, color=GREY, linewidth=0.6, linestyle=":")
        each.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), box_aspect=None if ax else 1)
    path = _trace(panels, along, "fpr", "tpr")
    return panels.finish("fpr", "tpr", title, f"Rules in ROC space{path}")


@styled
def tradeoff(
    ds: xr.Dataset,
    x: str | None = None,
    measure: str | None = None,
    title: str | None = None,
    *,
    rules: Sequence[str | Rule] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw each rule's accuracy against what it costs, traced along one parameter.

    Args:
        ds: A sweep of rules.
        x: The parameter to trace. The others become panels.
        measure: spend, the default where the sweep has roles, or cost.
        title: In place of the usual one; "" for none.
        rules: The rules to draw; by default all.
        ax: Your own axes, for a figure of one panel.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> tb.plot.tradeoff(tb.exact(p_h=0.75, p_m=[0.7, 0.8, 0.9])).savefig("tradeoff.png")
    """
    ds = _of_rules(opened(ds), rules)
    measure = space.choose_measure(ds, measure, ["spend", "cost"])
    along = space.choose_axes(ds, x) if x or space.swept(ds) else []
    panels = Panels(ds, along, [measure, "accuracy"], ax, aspect=0.8)
    path = _trace(panels, along, measure, "accuracy")
    return panels.finish(measure, "accuracy", title, f"Accuracy and its cost{path}")


def _trace(panels: Panels, along: Sequence[str], across: str, up: str) -> str:
    """Draw each rule's path through the plane of two measures. Returns the words for that path."""
    ds = panels.ds
    is_path = all(space.is_path(ds, name) for name in along)
    for each, panel in panels:
        for name, rule, look in _split(panel, ["rule"]):
            xs, ys = (np.atleast_1d(rule[measure]) for measure in (across, up))
            xs, ys = xs[np.isfinite(xs + ys)], ys[np.isfinite(xs + ys)]
            each.plot(xs, ys, "-" if is_path else ".", color=look["color"], linewidth=1.2)
            each.plot(xs[-1:], ys[-1:], label=name, markersize=6, zorder=3, **look)
    _legend(panels)
    ends = [(name, ds[name].min().item(), ds[name].max().item()) for name in along if is_path]
    return "".join(f", as {n} runs from {a:g} to {b:g} (the mark)" for n, a, b in ends)


def _of_rules(ds: xr.Dataset, rules: Sequence[str | Rule] | None) -> xr.Dataset:
    if rules is None:
        return ds
    return ds.sel(
        rule=outcomes.choose_rules(ds, [rules] if isinstance(rules, str | Rule) else rules, "rules")
    )


def _series(ds: xr.Dataset, measure: str, x: str) -> list[str]:
    return [dim for dim in _SERIES if dim in ds[measure].dims and dim != x][:1]


def _split(ds: xr.Dataset, series: Sequence[str]) -> list[tuple[str, xr.Dataset, dict[str, Any]]]:
    """Each line's name, its part of the result, and a look of its own."""
    parts = [(literal(name), ds.sel({dim: name})) for dim in series for name in ds[dim].to_numpy()]
    return [
        (name, part, {"color": colour, "marker": marker})
        for (name, part), colour, marker in zip(
            parts or [("", ds)], cycle(PALETTE), cycle("osD^vPX"), strict=False
        )
    ]


def _legend(panels: Panels) -> None:
    handles, labels = panels.axes[0].get_legend_handles_labels()
    if handles and panels.is_users:
        panels.axes[0].legend(handles, labels, fontsize=legend_size())
    elif handles:
        legend_below(panels.figure, handles, labels)
