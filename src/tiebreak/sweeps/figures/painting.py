"""Putting cells and boundaries on the panels of a map."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D

from tiebreak.arrays import Floats
from tiebreak.models.regions import Region
from tiebreak.output.style import set_by_user
from tiebreak.sweeps.figures import space
from tiebreak.sweeps.figures.boundaries import boundaries
from tiebreak.sweeps.figures.outcomes import COLOURS, Pair
from tiebreak.sweeps.figures.panels import FEW_PANELS, MANY_PANELS, Panels

TIE_LINE: dict[str, Any] = {"color": "black", "linewidth": 0.8, "label": "Exact boundary"}
LIMIT_LINE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "label": "Limit of feasibility"}
_NO_LABEL: dict[str, Any] = {"label": None}  # or a legend of the user's would list every line
_INK_OF_DOTS = 8000  # square points, for all the dots of a panel
CODES = ScalarMappable(Normalize(-0.5, len(COLOURS) - 0.5), ListedColormap([*COLOURS.values()]))


def diverging(values: Floats) -> ScalarMappable:
    """Blue below zero and red above it. Values of one sign get the whole of that colour."""
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.size else (0, 0)
    if low * high > 0:
        name = "Reds" if low > 0 else "Blues_r"
    else:
        name, high = "RdBu_r", max(-low, high) or 1
        low = -high
    colours = colormaps[name].with_extremes(bad=COLOURS[Region.NEITHER])
    return ScalarMappable(Normalize(low, high), colours)


def heat_map(
    panels: Panels, x: str, y: str, values: xr.DataArray, scale: ScalarMappable, label: str
) -> None:
    colour(panels, x, y, values, scale)
    if values.isnull().any():
        label += (
            " (grey: no value yet)" if panels.ds.attrs.get("unfinished") else " (grey: no value)"
        )
    if not panels.is_users and not set_by_user("figure.figsize"):  # a bar in place of a legend
        panels.figure.set_size_inches(panels.figure.get_size_inches() + np.array([0.7, -0.7]))
    slimness = max(30, 6 * panels.figure.get_figheight())  # so that a tall bar is no wider
    panels.axes[0].figure.colorbar(scale, ax=panels.axes, label=label, shrink=0.8, aspect=slimness)


def colour(panels: Panels, x: str, y: str, values: xr.DataArray, scale: ScalarMappable) -> None:
    """Tiles where the axes make a grid, and dots where they do not."""
    ds, count = panels.ds, len(panels.axes)
    look: dict[str, Any] = {"cmap": scale.cmap, "norm": scale.norm}
    dims = dict.fromkeys(space.dimension(ds, name) for name in (y, x))
    paint = partial(_tiles, is_small=count > MANY_PANELS) if is_grid(ds, x, y) else _dots
    panels.scale(x, y)
    for ax, place in zip(panels.axes, panels.places, strict=True):
        paint(ax, ds[x], ds[y], values.variable.isel(place).transpose(*dims).to_numpy(), look)
        if not panels.is_users:
            ax.spines[:].set_visible(True)
            ax.set_box_aspect(1 if count <= FEW_PANELS else None)


def is_grid(ds: xr.Dataset, x: str, y: str) -> bool:
    are_apart = space.dimension(ds, x) != space.dimension(ds, y)
    return are_apart and all(name in ds.dims or space.is_path(ds, name) for name in (x, y))


def _dots(ax: Axes, x: xr.DataArray, y: xr.DataArray, plane: Any, look: dict[str, Any]) -> None:
    places = (values.copy(data=space.positions(values)) for values in (y, x))
    ys, xs = (each.to_numpy().ravel() for each in xr.broadcast(*places))
    size = float(np.clip(_INK_OF_DOTS / xs.size, 4, 30))
    ax.scatter(
        xs, ys, size, plane.ravel(), edgecolors="0.3", linewidths=0.2, plotnonfinite=True, **look
    )


def _tiles(
    ax: Axes, x: xr.DataArray, y: xr.DataArray, plane: Any, look: dict[str, Any], is_small: bool
) -> None:
    xs, ys = _edges(ax.xaxis, x), _edges(ax.yaxis, y)
    if is_small and all(np.allclose(np.diff(edges, 2), 0) for edges in (xs, ys)):
        # Saving a mesh as SVG or PDF clears a bitmap of the whole figure, once for each panel.
        extent = xs[0], xs[-1], ys[0], ys[-1]
        ax.imshow(plane, origin="lower", extent=extent, aspect="auto", interpolation="none", **look)
    else:
        ax.pcolormesh(xs, ys, plane, rasterized=True, **look)


def _edges(axis: Axis, values: xr.DataArray) -> Floats:
    """Half-way between the values, on the axis' own scale."""
    scale = axis.get_transform()
    at = np.pad(scale.transform(space.positions(values)), 1, "reflect", reflect_type="odd")
    return np.asarray(scale.inverted().transform((at[1:] + at[:-1]) / 2))


def draw_boundaries(panels: Panels, x: str, y: str, pairs: Sequence[Pair]) -> list[Artist]:
    """Returns a handle for each kind of line that was drawn."""
    if not is_grid(panels.ds, x, y) or not all(space.is_numeric(panels.ds[n]) for n in (x, y)):
        return []
    drawn = {}
    for ax, (ties, limit) in zip(panels.axes, boundaries(panels, x, y, pairs), strict=True):
        for lines, look in [*((tie, TIE_LINE) for tie in ties), (limit, LIMIT_LINE)]:
            if lines:
                ax.add_collection(LineCollection(lines, **look | _NO_LABEL), autolim=False)
                drawn[look["label"]] = look
    return [Line2D([], [], **drawn[label]) for label in sorted(drawn)]
