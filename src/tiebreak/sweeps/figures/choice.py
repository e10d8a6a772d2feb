"""The figure that suits a sweep's result."""

import inspect
import json
import math
from collections.abc import Callable, Sequence
from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tiebreak.errors import InputError, suggest
from tiebreak.rules import Rule
from tiebreak.sweeps.figures.illustrations import agreement, groups, populations
from tiebreak.sweeps.figures.lines import curves, roc, tradeoff
from tiebreak.sweeps.figures.maps import difference, regions, similarity
from tiebreak.sweeps.figures.outcomes import Compared, rule_names
from tiebreak.sweeps.figures.panels import MANY_PANELS
from tiebreak.sweeps.figures.reading import opened
from tiebreak.sweeps.figures.space import natural_axes, swept

_DRAWINGS: list[Callable[..., Figure]] = [
    regions,
    difference,
    roc,
    tradeoff,
    curves,
    similarity,
    agreement,
    populations,
    groups,
]
FIGURES = {draw.__name__: draw for draw in _DRAWINGS}


def figure(
    ds: xr.Dataset,
    *,
    type: str | None = None,
    x: str | None = None,
    y: str | None = None,
    compare: Compared | None = None,
    measure: str | None = None,
    rules: Sequence[str | Rule] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the figure that the result's config asked for, or else the one that suits it.

    The arguments from `type` to `rules` are the keys of a config's [figure] table. Any of them
    replaces that table.

    Args:
        ds: Any sweep.
        type: The function of `tb.plot` to call, such as "regions" or "roc".
        x: The horizontal parameter, or the one that is traced.
        y: The vertical parameter of a map.
        compare: The two rules of a map.
        measure: What a difference or a curve shows.
        rules: The rules to draw as lines.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for a figure of one panel.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> tb.plot.figure(tb.exact(p_h=[0.6, 0.7, 0.8], p_m=0.75)).savefig("figure.png")
    """
    ds = opened(ds)
    asked = _given(type=type, x=x, y=y, compare=compare, measure=measure, rules=rules)
    options = (asked or json.loads(ds.attrs.get("figure", "{}"))) | _given(title=title, ax=ax)
    name = options.pop("type", None) or _suited(ds, options)
    if name not in FIGURES:
        raise InputError(f"There is no figure of type {name!r}. {suggest(name, FIGURES)}")
    if unknown := options.keys() - inspect.signature(FIGURES[name]).parameters.keys():
        raise InputError(f"A figure of type {name!r} takes no {min(unknown)!r}. Leave it out.")
    return FIGURES[name](ds, **options)


def _given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def _suited(ds: xr.Dataset, options: dict[str, Any]) -> str:
    axes = natural_axes(ds)
    if not options.keys() & {"measure", "y", "compare"} and _traces_threshold(ds, options.get("x")):
        return "roc"
    is_map = "y" in options or (len(axes) > 1 and "rules" not in options)
    if not is_map or len(rule_names(ds)) == 1:
        return "curves"
    if "spearman" in ds:
        return "similarity"
    return "difference" if "measure" in options else "regions"


def _traces_threshold(ds: xr.Dataset, x: str | None) -> bool:
    """Whether the threshold is the main axis, and the others make few enough panels to read."""
    main = x or next(iter(natural_axes(ds)), None)
    if main != "threshold" or "threshold" not in ds.coords:
        return False
    return math.prod(ds.sizes[dim] for dim in swept(ds)) <= MANY_PANELS * ds["threshold"].size
