"""What the figures of an evaluation share: a panel for each group, and a look for each rule."""

from collections.abc import Callable
from itertools import product
from typing import Any

import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tiebreak.errors import InputError
from tiebreak.evaluation.groups import each_group
from tiebreak.output.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    finish,
    legend_below,
    literal,
    new_figure,
    panel,
)
from tiebreak.output.summary import shortened
from tiebreak.rules import NAMED, Rule
from tiebreak.rules.catalogue import is_human_majority

MAX_PANELS = 12
_LOOKS = {
    NAMED["hct"]: (BLUE, "o"),
    NAMED["majority"]: (RED, "^"),
    NAMED["human"]: (ORANGE, "v"),
    NAMED["machine"]: (GREY, "D"),
    NAMED["hierarchy"]: (GREEN, "s"),
    NAMED["polyarchy"]: (SKY, "P"),
}

Draw = Callable[[Axes, xr.Dataset], None]


class NothingToDraw(InputError):
    """The result lacks what a figure shows, such as machine scores."""


def look(rule: str) -> dict[str, Any]:
    colour, marker = _LOOKS.get(Rule.parse(rule).written, (PINK, "X"))
    return {"color": colour, "marker": marker}


def main_rules(ds: xr.Dataset) -> list[str]:
    """All but the larger majorities, which have a figure of their own."""
    names = [str(name) for name in ds["rule"].values]
    return [name for name in names if (crowd_size(name) or 0) <= 3] or names


def crowd_size(name: str) -> int | None:
    """The number of humans, if the rule is their simple majority."""
    rule = Rule.parse(name)
    return rule.humans if is_human_majority(rule) else None


def measure(ds: xr.Dataset) -> str:
    return "agreement" if ds["reference"] == "consensus" else "accuracy"


def has_machine(ds: xr.Dataset) -> bool:
    return "threshold" in ds.dims


def has_scores(ds: xr.Dataset) -> bool:
    """Whether the threshold has more than the three places that a machine's verdicts give it."""
    return ds.sizes.get("threshold", 0) > 3


def has_two_classes(ds: xr.Dataset) -> bool:
    return "prevalence" in ds


def asks_machine(ds: xr.Dataset, name: str) -> bool:
    """A rule that names its machine is known by its threshold."""
    is_tuned = "tuned_threshold" in ds and ds["tuned_threshold"].sel(rule=name).notnull()
    return Rule.parse(name).has_machine or bool(is_tuned)


def panels(
    ds: xr.Dataset,
    *draws: Draw,
    size: tuple[float, float],
    title: str | None,
    ax: Axes | None,
    needs: Callable[[xr.Dataset], bool] = lambda _: True,
) -> Figure:
    """Each drawing for each group that has what it `needs`, above one legend."""
    groups = [(name, one) for name, one in groups_of(ds).items() if needs(one)]
    cells = list(product(groups[:MAX_PANELS], draws))
    if not cells:
        raise NothingToDraw(
            "this result lacks the rules or the machine scores that the figure shows."
        )
    if len(cells) == 1:
        (name, one), draw = cells[0]
        ax = panel(ax, size[0], size[1] + 0.4)
        draw(ax, one)
        usual = _heading(name, ax)
        ax.set_title("")
        return finish(ax, title, usual)
    if ax is not None:
        raise InputError(
            "`ax` holds one panel, and this figure has one for each group. "
            f"Select one first, as in ds.sel(group={groups[0][0]!r})."
        )
    down = -(-len(cells) // 2)
    figure = new_figure(8.4, min(size[1], 3.4) * down + 0.4)
    entries: dict[str, Artist] = {}
    for place, ((name, one), draw) in enumerate(cells, 1):
        ax = figure.add_subplot(down, 2, place)
        draw(ax, one)
        ax.set_title(_heading(name, ax), wrap=True)
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        legend_below(figure, list(entries.values()), list(entries))
    cut = f"The first {MAX_PANELS} of {len(groups)} groups" if len(groups) > MAX_PANELS else ""
    if heading := cut if title is None else literal(title):
        figure.suptitle(heading, wrap=True)
    return figure


def groups_of(ds: xr.Dataset) -> dict[str, xr.Dataset]:
    if not isinstance(ds, xr.Dataset) or ds.attrs.get("kind") != "evaluation":
        raise InputError("this figure is drawn from the result of evaluate.")
    is_selected = "group" in ds.coords and "group" not in ds.dims  # and so still padded
    return each_group(ds.expand_dims("group") if is_selected else ds)


def _heading(group: str, ax: Axes) -> str:
    return ": ".join(filter(None, [literal(shortened(group)), ax.get_title()]))
