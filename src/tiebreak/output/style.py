"""What all figures share. A figure of one panel is written like this:

@styled
def frontier(ds, *, title=None, ax=None) -> Figure:
    ax = panel(ax, 5.2, 4)
    ax.plot(..., label=literal(name))
    return finish(ax, title, "The usual title")
"""

import io
import math
import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec

import matplotlib as mpl
from cycler import cycler
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from tiebreak.errors import InputError
from tiebreak.output.files import expand, write
from tiebreak.output.fonts import cover

P = ParamSpec("P")

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, YELLOW, GREY = "#56B4E9", "#CC79A7", "#F0E442", "#777777"
PALETTE = [BLUE, ORANGE, GREEN, RED, SKY, PINK, GREY, YELLOW]

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": "medium",
    "axes.titley": 1.0,  # or matplotlib measures every tick to place a title
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "svg.hashsalt": "tiebreak",  # in place of random identifiers
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class StyledFigure(Figure):
    """A figure that saves in the style it was drawn in, and shows in a notebook without pyplot."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with mpl.rc_context(_our_settings()):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi="figure")
        return image.getvalue()


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Draw in our style wherever the user has set none, and in theirs alone on their own `ax`."""

    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        ax = kwargs.get("ax")
        if ax is not None and not isinstance(ax, Axes):
            raise InputError(f"`ax` must be one matplotlib Axes, not {type(ax).__name__}.")
        with mpl.rc_context(_our_settings() if ax is None else {}):
            figure = draw(*args, **kwargs)
            cover(ax or figure)
        return figure

    return in_style


def set_by_user(setting: Any) -> bool:
    """Whether an entry of `rcParams` differs from matplotlib's default."""
    return bool(mpl.rcParams[setting] != mpl.rcParamsDefault[setting])


def _our_settings() -> dict[Any, Any]:
    ours = {setting: value for setting, value in STYLE.items() if not set_by_user(setting)}
    if set_by_user("figure.dpi"):  # which saving follows by default
        ours.pop("savefig.dpi", None)
    return ours


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches, unless the user has set a size."""
    size = None if set_by_user("figure.figsize") else (width, height)
    figure = StyledFigure(figsize=size, layout="constrained")
    FigureCanvasAgg(figure)  # which remembers the sizes of texts from one use to the next
    return figure


def panel(ax: Axes | None, width: float, height: float) -> Axes:
    """The user's axes, or else those of a new figure."""
    return ax or new_figure(width, height).add_subplot()


def finish(ax: Axes, title: str | None = None, usual: str = "", *, legend: bool = True) -> Figure:
    """Title a lone panel, add a legend of what is labelled in it, and give its figure.

    A `title` of None stands for the `usual` one, and "" for none. The legend of a figure of ours
    goes below the panel; in the user's figure it stays inside their axes.
    """
    figure = ax.get_figure(root=True)
    assert figure is not None
    if heading := usual if title is None else literal(title):
        ax.set_title(heading, wrap=True)
    handles, labels = ax.get_legend_handles_labels()
    if legend and handles:
        if isinstance(figure, StyledFigure):
            legend_below(figure, handles, labels)
        else:
            ax.legend(handles, labels, fontsize=legend_size())
    return figure


def legend_below(
    figure: Figure,
    handles: Sequence[Artist],
    labels: Sequence[str] | None = None,
    *,
    columns: int = 6,
) -> None:
    """One legend under all the panels, in as many of `columns` as fit the figure's width."""
    labels = labels or [str(handle.get_label()) for handle in handles]
    for rows in range(math.ceil(len(handles) / columns), len(handles) + 1):
        across = math.ceil(len(handles) / rows)
        legend = figure.legend(
            handles, labels, loc="outside lower center", ncols=across, fontsize=legend_size()
        )
        cover(legend)
        if across == 1 or legend.get_window_extent().width <= 0.97 * figure.bbox.width:
            return
        legend.remove()


def legend_size() -> str | None:
    return None if set_by_user("legend.fontsize") or mpl.rcParams["font.size"] < 9 else "small"


def literal(text: object) -> str:
    """Users' text, without control characters, and safe from being read as `$mathematics$`."""
    plain = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", str(text)).replace("$", r"\$")
    # Legends leave out a label that starts with an underscore.
    return f"\N{ZERO WIDTH SPACE}{plain}" if plain.startswith("_") else plain


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure, whole or not at all. The same figure gives the same PNG, SVG or PDF.

    Args:
        figure: Any matplotlib figure.
        path: Its suffix names the format, such as .png, .svg or .pdf. A file that is there already
            is replaced only if tiebreak wrote it.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.exact(p_h=[0.6, 0.7, 0.8], p_m=0.75)
        >>> tb.plot.save_figure(tb.plot.curves(ds), "curves.pdf")
    """
    suffix = expand(path).suffix[1:].lower()
    if suffix not in figure.canvas.get_supported_filetypes():
        raise InputError(f"{path} does not name a figure format. End it in .png, .svg or .pdf.")
    if suffix == "pgf" and not shutil.which(latex := mpl.rcParams["pgf.texsystem"]):
        raise InputError(f"A .pgf figure needs {latex}, which is not installed. Try .pdf.")
    write(path, rendered(figure, suffix))


def fix_layout(figure: Figure, dpi: float | None = None) -> None:
    """Lay a figure out for good, at the resolution of its image, by default that of `savefig`.

    While a figure has a layout engine, even the one named "none", each file of it is drawn twice.
    """
    no_engine: dict[Any, Any] = {"figure.autolayout": False, "figure.constrained_layout.use": False}
    with mpl.rc_context(_our_settings() | no_engine):
        if (resolution := dpi or mpl.rcParams["savefig.dpi"]) != "figure":
            figure.set_dpi(resolution)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)


def rendered(
    figure: Figure, suffix: str, metadata: Mapping[str, str] | None = None, dpi: int | None = None
) -> bytes:
    """A figure's file, without the date that would make each one differ."""
    image = io.BytesIO()
    fields = {**_UNDATED.get(suffix, {}), **(metadata or {})}
    with mpl.rc_context(_our_settings()):
        figure.savefig(image, format=suffix, dpi=dpi, metadata=fields or None)
    return image.getvalue()
