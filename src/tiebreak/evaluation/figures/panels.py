"""What the figures of an evaluation share: a panel for each group, and a look for each rule."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colorizer import ColorizingArtist
from matplotlib.figure import Figure

from tiebreak.errors import InputError
from tiebreak.evaluation.groups import each_group
from tiebreak.output.charts import require_kind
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

MAX_GROUPS = 12
MAX_PANEL_HEIGHT = 3.4  # inches, where there are several
_LONGEST_RULE = 32
HOLLOW: dict[str, Any] = {"markerfacecolor": "white", "linestyle": "none"}
_LOOKS = {
    NAMED["hct"]: (BLUE, "o"),
    NAMED["majority"]: (RED, "^"),
    NAMED["human"]: (ORANGE, "v"),
    NAMED["machine"]: (GREY, "D"),
    NAMED["hierarchy"]: (GREEN, "s"),
    NAMED["polyarchy"]: (SKY, "P"),
}
_OTHER_LOOKS = [(PINK, "X"), ("black", "*"), ("saddlebrown", "p"), ("indigo", "<"), ("olive", ">")]


class Coloured(NamedTuple):
    """What a panel has coloured by a number. A figure's panels share one scale and one bar."""

    cells: ColorizingArtist
    bar: dict[str, Any]
    """The options of the colour bar, such as its label."""


Draw = Callable[[Axes, xr.Dataset], Coloured | None]


class NothingToDraw(InputError):
    """The result lacks what a figure shows, such as machine scores."""


def look(ds: xr.Dataset, rule: str) -> dict[str, Any]:
    """The paper's rules always look the same, and each other rule of a result differs."""
    written = {name: Rule.parse(name).written for name in [*main_rules(ds), rule]}
    others = [name for name in written if written[name] not in _LOOKS]
    if rule in others:
        colour, marker = _OTHER_LOOKS[others.index(rule) % len(_OTHER_LOOKS)]
    else:
        colour, marker = _LOOKS[written[rule]]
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


def brief(rule: str) -> str:
    """A rule's code for an axis. Where it is long, each role keeps a share of the room."""
    if len(rule) <= _LONGEST_RULE:
        return rule
    roles = rule.split("+")
    letters = max(_LONGEST_RULE // len(roles), 12)
    return "+".join(shortened(role, letters) for role in roles)


def label_right(ax: Axes, heading: str, labels: Sequence[str]) -> None:
    """A column of figures beside the rows. A second axis would take longer than all the rest."""
    for row, label in enumerate(labels):
        ax.annotate(
            label, (1, row), (5, 0), ("axes fraction", "data"), "offset points", va="center"
        )
    letters = max(map(len, labels))
    beside: dict[str, Any] = {"rotation": 90, "ha": "left", "va": "center"}
    ax.annotate(
        heading, (1, 0.5), (1.2 + 0.62 * letters, 0), "axes fraction", "offset fontsize", **beside
    )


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
    cells = list(product(groups[:MAX_GROUPS], draws))
    if not cells:
        raise NothingToDraw(
            "this result lacks the rules or the machine scores that the figure shows."
        )
    if len(cells) == 1:
        (name, one), draw = cells[0]
        ax = panel(ax, size[0], size[1] + 0.4)
        _colour_bar([ax], [draw(ax, one)])
        usual = _heading(name, ax)
        ax.set_title("")
        return finish(ax, title, usual)
    if ax is not None:
        raise InputError(
            "`ax` holds one panel, and this figure has one for each group. "
            f"Select one first, as in ds.sel(group={groups[0][0]!r})."
        )
    down = math.ceil(len(cells) / 2)
    figure = new_figure(8.4, min(size[1], MAX_PANEL_HEIGHT) * down + 0.4)
    figure.set_layout_engine("constrained", h_pad=0.08)
    entries: dict[str, Artist] = {}
    coloured = []
    for place, ((name, one), draw) in enumerate(cells, 1):
        ax = figure.add_subplot(down, 2, place)
        coloured.append(draw(ax, one))
        ax.set_title(_heading(name, ax), {"x": 1, "ha": "right"} if _is_narrow(ax) else {})
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    _colour_bar(figure.axes, coloured)
    if entries:
        legend_below(figure, list(entries.values()), list(entries))
    cut = f"The first {MAX_GROUPS} of {len(groups)} groups" if len(groups) > MAX_GROUPS else ""
    if heading := cut if title is None else literal(title):
        figure.suptitle(heading, wrap=True)
    return figure


def groups_of(ds: xr.Dataset) -> dict[str, xr.Dataset]:
    require_kind(ds, "evaluation")
    is_selected = "group" in ds.coords and "group" not in ds.dims  # and so still padded
    return each_group(ds.expand_dims("group") if is_selected else ds)


def _colour_bar(axes: list[Axes], coloured: Sequence[Coloured | None]) -> None:
    if not (shown := [each for each in coloured if each]):
        return
    limits = [limit for each in shown for limit in each.cells.get_clim()]
    for each in shown:
        each.cells.set_clim(min(limits), max(limits))
    cells, bar = shown[0]
    rows = math.ceil(len(axes) / 2)
    axes[0].figure.colorbar(cells, ax=axes, shrink=0.8 / rows, **bar)


def _is_narrow(ax: Axes) -> bool:
    """Whether long names of rows leave so little width that a centred title would be cut off."""
    rows = ax.get_yticklabels() if ax.yaxis_inverted() else []
    return any(len(name.get_text()) > _LONGEST_RULE // 2 for name in rows)


def _heading(group: str, ax: Axes) -> str:
    return "\n".join(filter(None, [literal(shortened(group)), ax.get_title()]))
