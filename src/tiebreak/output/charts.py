"""What the figures of several analyses share."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from tiebreak.errors import InputError
from tiebreak.output.style import BLUE, GREY, RED, literal

_ANALYSES = {"evaluation": "evaluate", "advice": "advise", "plan": "plan"}


def require_kind(ds: xr.Dataset, kind: str) -> None:
    """Refuse anything but a result of this kind."""
    if not isinstance(ds, xr.Dataset) or ds.attrs.get("kind") != kind:
        raise InputError(f"this figure is drawn from the result of {_ANALYSES[kind]}.")


def interval_rows(
    ax: Axes, names: Sequence[str], gains: Sequence[tuple[float, float, float]]
) -> None:
    """A row for each gain, given as value, low and high. One that is within noise is grey."""
    value, low, high = np.transpose(gains)
    rows, colours = range(len(names)), np.select([low > 0, high < 0], [BLUE, RED], GREY).tolist()
    ax.hlines(rows, low, high, colours)
    ax.scatter(value, rows, c=colours, zorder=3)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(rows, [literal(name) for name in names])
    ax.set_ylim(len(rows) - 0.5, -0.5)
