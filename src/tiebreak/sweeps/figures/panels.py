"""Laying a sweep out: a panel for each value of the parameters that are not its axes."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from textwrap import fill, wrap
from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import AutoLocator, FixedLocator, LogLocator, NullLocator

from tiebreak.errors import InputError
from tiebreak.output.style import literal, new_figure, set_by_user
from tiebreak.output.summary import shortened
from tiebreak.sweeps.figures import naming
from tiebreak.sweeps.figures.formulas import has_formulas
from tiebreak.sweeps.figures.reading import left_out, read
from tiebreak.sweeps.figures.space import (
    along,
    dimension,
    is_logarithmic,
    is_numeric,
    swept,
    thinning,
)

# More than a page can show. A larger sweep is thinned evenly.
MAX_ALONG_AXIS, MAX_POINTS, MAX_PANELS = 501, 10_000, 36
FEW_PANELS, MANY_PANELS = 4, 16
_SIDES = {1: 4.0, FEW_PANELS: 2.7, MANY_PANELS: 2.0, MAX_PANELS: 1.5}
"""The width of a panel in inches, by the most panels that get it."""
_MARGINS = 1.5  # inches, above and below the panels
_MOST_COLUMNS, _FEW_TICKS, _LONGEST_TICK = 8, 7, 24
_SLANTED: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}


class Panels:
    """The part of a result that a figure shows, in memory and in ascending order, and its axes."""

    def __init__(
        self,
        ds: xr.Dataset,
        axes: Sequence[str],
        variables: Iterable[str],
        ax: Axes | None,
        within: Sequence[str] = (),
        aspect: float = 1,
    ) -> None:
        """`axes` and the dimensions `within` vary inside a panel. `ax` is the user's own."""
        inner = {dimension(ds, name): name for name in reversed(axes)}
        self._outer = [dim for dim in swept(ds) if dim not in (*inner, *within)]
        if ax is not None and self._outer:
            dim = self._outer[0]
            raise InputError(
                f"`ax` holds one panel, and this figure has one for each {', '.join(self._outer)}. "
                f"Select one first, as in ds.sel({dim}={ds[dim].to_numpy().tolist()[0]!r})."
            )
        cells = thinning({dim: ds.sizes[dim] for dim in self._outer}, MAX_PANELS)
        for dim, name in inner.items():
            is_scatter = len(inner) < len(axes)
            cells |= thinning({dim: ds[name].size}, MAX_POINTS if is_scatter else MAX_ALONG_AXIS)
        self.has_formulas = has_formulas(ds)
        # Without formulas, a map's boundaries come from the stored accuracies.
        self.ds = read(ds, cells, variables if self.has_formulas else [*variables, "accuracy"])
        for name in inner.values():
            if is_numeric(ds[name]) and not self.ds[name].to_index().is_monotonic_increasing:
                self.ds = self.ds.sortby(name)
        self._settings = naming.fixed(ds, self.has_formulas, typeset=True)
        self._notes = [literal(cut) for cut in left_out(ds, self.ds)]
        if ds.attrs.get("unfinished"):
            self._notes.append("not finished yet")
        # The first dimension varies along a row.
        backwards = product(*(range(self.ds.sizes[dim]) for dim in reversed(self._outer)))
        self.places = [dict(zip(self._outer, place[::-1], strict=True)) for place in backwards]
        self.is_users, self._columns = ax is not None, self._choose_columns()
        self.axes = [ax] if ax else self._new_axes(aspect)

    @property
    def figure(self) -> Figure:
        figure = self.axes[0].get_figure(root=True)
        assert figure is not None
        return figure

    def __iter__(self) -> Iterator[tuple[Axes, xr.Dataset]]:
        return zip(self.axes, (self.ds.isel(place) for place in self.places), strict=True)

    def _is_table(self) -> bool:
        """Whether the first of several parameters can have a column for each of its values."""
        return len(self._outer) > 1 and self.ds.sizes[self._outer[0]] <= _MOST_COLUMNS

    def _choose_columns(self) -> int:
        total = len(self.places)
        if self._is_table():
            return self.ds.sizes[self._outer[0]]
        return total if total <= FEW_PANELS else math.ceil(math.sqrt(total))

    def _new_axes(self, aspect: float) -> list[Axes]:
        total, columns = len(self.places), self._columns
        rows = math.ceil(total / columns)
        side = next(inches for most, inches in _SIDES.items() if total <= most)
        figure = new_figure(max(columns * side + 0.8, 4.8), rows * side * aspect + _MARGINS)
        gap = 0.08 if total > 1 else 0.04  # keeps neighbours' tick labels apart
        figure.set_layout_engine(
            "compressed" if total <= FEW_PANELS else "constrained", w_pad=gap, h_pad=gap
        )
        grid = figure.add_gridspec(rows, columns)
        return [figure.add_subplot(grid[i]) for i in range(total)]

    def scale(self, x: str, y: str | None = None) -> None:
        """Give the panels the scales that suit these parameters."""
        for which, name in {"x": x, "y": y}.items() if y else [("x", x)]:
            values = self.ds[name]
            is_log, is_whole = is_logarithmic(values), values.dtype.kind == "i"
            for ax in self.axes:
                axis = ax.xaxis if which == "x" else ax.yaxis
                if is_log:
                    ax.set(**{f"{which}scale": "log"})
                if not is_numeric(values):
                    _named_ticks(axis, values)
                elif is_log or values.size == 1 or (is_whole and values.size <= _FEW_TICKS):
                    _plain_ticks(axis, values)

    def finish(self, x: str, y: str, title: str | None, usual: str) -> Figure:
        """Label the axes, the panels and the whole. `x` and `y` name what the axes show."""
        self._share_limits()
        self._label_axes(naming.axis_label(self.ds, x), naming.axis_label(self.ds, y))
        self._label_panels()
        if heading := usual if title is None else str(title):
            self._entitle(heading, with_settings=title is None or not self.is_users)
        return self.figure

    def _entitle(self, heading: str, with_settings: bool) -> None:
        """Wrapped here, since matplotlib parses mathematics word by word to wrap it."""
        size = mpl.rcParams["figure.titlesize"] if set_by_user("figure.titlesize") else "medium"
        if self.is_users:
            inches = self.axes[0].bbox.width / self.figure.dpi
        else:
            larger = FontProperties(size=size).get_size() / mpl.rcParams["font.size"]
            inches = 0.95 * self.figure.get_figwidth() / larger
        lines = [literal(_evenly(line, inches)) for line in heading.splitlines()]
        if with_settings:
            lines += [_broken(parts, inches) for parts in (self._settings, self._notes) if parts]
        if self.is_users:
            self.axes[0].set_title("\n".join(lines))
        else:
            self.figure.suptitle("\n".join(lines), size=size)

    def _share_limits(self) -> None:
        """Matplotlib's own sharing takes time that grows as the square of the panels."""
        filled = [ax for ax in self.axes if np.isfinite(ax.dataLim.get_points()).all()]
        if len(self.axes) > 1 and filled:  # a panel of infeasible cells has no limits of its own
            xs, ys = zip(*((ax.get_xlim(), ax.get_ylim()) for ax in filled), strict=True)
            xlim, ylim = ((min(map(min, each)), max(map(max, each))) for each in (xs, ys))
            for ax in self.axes:
                ax.set_xlim(xlim)
                ax.set_ylim(ylim)

    def _label_axes(self, x: str, y: str) -> None:
        letters = _letters(self.figure.get_figwidth() / self._columns - 0.3)
        for i, ax in enumerate(self.axes):
            is_lowest, is_leftmost = i + self._columns >= len(self.axes), i % self._columns == 0
            for axis, label, is_outer in (ax.xaxis, x, is_lowest), (ax.yaxis, y, is_leftmost):
                if isinstance(locator := axis.get_major_locator(), AutoLocator):
                    locator.set_params(steps=[1, 2, 5, 10])
                if is_outer:
                    axis.set_label_text(label if "$" in label else fill(label, letters))
                elif len(self.axes) > MANY_PANELS:
                    axis.set_visible(False)  # ticks are most of the time that a panel takes
                else:
                    axis.set_tick_params(labelbottom=False, labelleft=False)

    def _label_panels(self) -> None:
        """In a table of many panels, only the top row and the last column."""
        outer, columns = self._outer, self._columns
        is_table = len(self.axes) > FEW_PANELS and self._is_table()
        inches = self.figure.get_figwidth() / columns - 0.3
        height = (self.figure.get_figheight() - _MARGINS) / math.ceil(len(self.axes) / columns)
        for i, (ax, panel) in enumerate(self if outer else ()):
            settings = [naming.setting(panel, self._name(dim), typeset=True) for dim in outer]
            if not is_table:
                ax.set_title(_broken(settings, inches))
            if is_table and i < columns:
                ax.set_title(_broken(settings[:1], inches))
            if is_table and (i + 1) % columns == 0:
                side = {"rotation": 270, "ha": "left", "va": "center", "ma": "center"}
                ax.text(1.04, 0.5, _broken(settings[1:], height), side, transform=ax.transAxes)

    def _name(self, dim: str) -> str:
        axes = along(self.ds, dim)
        return axes[0] if len(axes) == 2 else dim


def _plain_ticks(axis: Axis, values: xr.DataArray) -> None:
    few = values.size <= _FEW_TICKS
    axis.set_major_locator(
        FixedLocator(values.to_numpy().tolist()) if few else LogLocator(subs=(1, 2, 5))
    )
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")


def _named_ticks(axis: Axis, names: xr.DataArray) -> None:
    """Categories stand at 0, 1, 2 and so on."""
    labels = [literal(shortened(name, _LONGEST_TICK)) for name in names.to_numpy()]
    is_slanted = axis is axis.axes.xaxis and sum(map(len, labels)) > _LONGEST_TICK
    axis.set_ticks(range(len(labels)), labels, **(_SLANTED if is_slanted else {}))


def _broken(parts: Iterable[str], inches: float) -> str:
    """A list on as many lines as this width needs. Only a part that fills a line is split."""
    most, lines = _letters(inches), [""]
    for part in parts:
        joined = lines[-1] + part
        lacks_fonts = "$" in joined and max(joined) > "ω"  # mathematics has none for other scripts
        if lines[-1] and (lacks_fonts or len(re.sub(r"\$.*?\$", "xxx", joined)) > most):
            lines.append("")
        lines[-1] += f"{part if '$' in part else fill(part, most)}, "
    return "\n".join(line.rstrip() for line in lines).removesuffix(",")


def _evenly(text: str, inches: float) -> str:
    """On as few lines as this width allows, of about one length, so that no word is left alone."""
    most = _letters(inches)
    lines = len(wrap(text, most))
    widths = range(max(map(len, ["x", *text.split()])), most)  # none that would split a word
    return fill(text, next((width for width in widths if len(wrap(text, width)) == lines), most))


def _letters(inches: float) -> int:
    return max(int(inches * 72 / (0.55 * mpl.rcParams["font.size"])), 12)
