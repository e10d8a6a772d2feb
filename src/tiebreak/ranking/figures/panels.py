"""What the figures of a ranking share."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tiebreak.errors import InputError, command, suggest
from tiebreak.output.style import finish, legend_below, literal, new_figure
from tiebreak.ranking.validation.raters import METRICS

LABELS = {
    "similarity": "Similarity",
    "majority_similarity": "Similarity to the majority",
    "continuous_similarity": "Similarity of probabilities",
    "accuracy": "True accuracy",
    "balanced_accuracy": "True balanced accuracy",
}
_WIDTH, _MOST_ACROSS = 7.5, 3


def score_label(ds: xr.Dataset, blind: bool = False) -> str:
    if ds.method == "similarity":
        return LABELS["similarity"]
    if blind or ds.attrs.get("score_measures") != "accuracy":
        return "Agreement with a large panel"
    return "Accuracy" if "label" in ds.dims else "Balanced accuracy"


def measure(ds: xr.Dataset, name: str) -> xr.DataArray:
    """A measure that needs no truth. In results of the first release, the score is one."""
    return ds["blind_score" if name == "score" and "blind_score" in ds else name]


def correlation(rho: float) -> str:
    return "No correlation defined" if np.isnan(rho) else f"Spearman {rho:.2f}"


def require(ds: xr.Dataset, variable: str, metric: str | None = None) -> str:
    """Refuse a result that lacks what a figure needs. Gives the metric, by default the score's."""
    if metric is not None and metric not in METRICS:
        raise InputError(f"metric = {metric!r} is unknown. {suggest(metric, METRICS)}")
    if variable not in ds:
        raise InputError(
            f"this result has no {variable}. It needs {command('rank')} on a table with truth."
        )
    if "group" in ds["score"].dims:
        first = str(ds["group"].values[0])
        raise InputError(f"this figure is of one group. Choose it with ds.sel(group={first!r}).")
    return metric or METRICS["label" not in ds.dims]


def panels(ax: Axes | None, count: int, height: float, shared: bool = True) -> list[Axes]:
    """The user's axes alone, or else all the panels of a new figure."""
    if ax is not None:
        return [ax]
    rows = -(-count // _MOST_ACROSS)
    figure = new_figure(_WIDTH if count > 1 else 5, height * rows)
    return list(figure.subplots(rows, count // rows, sharey=shared, squeeze=False).flat)


def finish_panels(grid: list[Axes], title: str | None) -> Figure:
    """With the legend of the first panel. An empty title also clears those of the panels."""
    for axes in grid if title == "" else ():
        axes.set_title("")
    if len(grid) == 1:
        return finish(grid[0], title)
    figure = grid[0].get_figure(root=True)
    assert figure is not None
    if title:
        figure.suptitle(literal(title))
    if handles := grid[0].get_legend_handles_labels()[0]:
        legend_below(figure, handles)
    return figure
