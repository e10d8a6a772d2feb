"""The similarity paper's explanatory figures, each drawn from the bundled sweep of its number."""

import math

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tiebreak.errors import InputError
from tiebreak.output.style import BLUE, GREY, RED, finish, literal, new_figure, panel, styled
from tiebreak.sweeps.figures.outcomes import rule_names
from tiebreak.sweeps.figures.reading import opened, read
from tiebreak.sweeps.figures.space import swept
from tiebreak.theory import majority_accuracy, similarity_in_pool, similarity_to_benchmark


@styled
def agreement(ds: xr.Dataset, title: str | None = None) -> Figure:
    """Draw how decision similarity rises with accuracy: the similarity paper's Fig. 1.

    Args:
        ds: A sweep of `hct` over `p_h`, the individual, and `p_m`, the benchmark rater.
        title: A title for the figure.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.exact(p_h=[0.6, 0.7, 0.8], p_m=[0.6, 0.9], rules="hct")
        >>> tb.plot.agreement(ds).savefig("agreement.png")
    """
    ds = _expect(ds, ["p_h", "p_m"], "hct")
    figure = new_figure(8, 3.8)
    if title:
        figure.suptitle(literal(title), wrap=True)
    one, pool = figure.subplots(1, 2)
    p = ds.p_h.to_numpy()
    for benchmark, shade in zip(ds.p_m.to_numpy(), np.linspace(0.85, 0, ds.p_m.size), strict=True):
        colour = colormaps["viridis"](shade)
        one.plot(p, similarity_to_benchmark(p, benchmark), color=colour, label=f"{benchmark:g}")
        # The tree asks a second human exactly when the two disagree.
        one.plot(p, 2 - ds.cost.sel(rule="hct", p_m=benchmark), "o", color=colour, markersize=3)
    one.legend(title="Benchmark's accuracy", ncols=2, reverse=True, alignment="left")
    one.set_title("A. To one benchmark (lines: Eq. 1; points: simulated)", loc="left")
    pool.plot(p, similarity_in_pool(p), "o-", color=BLUE, markersize=4)
    pool.set_title(f"B. Within a pool of these {len(p)} raters (Eq. 3)", loc="left")
    for ax in one, pool:
        ax.set(xlabel="Individual accuracy", ylabel="Decision similarity")
    return figure


@styled
def groups(ds: xr.Dataset, title: str | None = None, *, ax: Axes | None = None) -> Figure:
    """Draw the accuracy of three equal raters by their similarity: the similarity paper's Fig. 5A.

    Args:
        ds: A sweep of `majority` and `human` over `p_h`.
        title: A title for the figure.
        ax: Your own axes.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.exact(p_h=[0.6, 0.7, 0.8], p_m=0.5)
        >>> tb.plot.groups(ds).savefig("groups.png")
    """
    ds = _expect(ds, ["p_h"], "majority", "human")
    ax, p = panel(ax, 5.2, 4.2), ds.p_h.to_numpy()
    alike = 3 - ds.cost.sel(rule="majority")  # the third is asked exactly when two disagree
    for rule, formula, label, face in (
        ("majority", majority_accuracy(p), "Majority of three", BLUE),
        ("human", p, "Average member", "white"),
    ):
        ax.plot(similarity_to_benchmark(p, p), formula, color=BLUE, linewidth=1)
        ax.plot(
            alike, ds.accuracy.sel(rule=rule), "o", color=BLUE, markerfacecolor=face, label=label
        )
    ax.set(xlabel="Decision similarity within the group", ylabel="Accuracy")
    ax.legend(title="Points: simulated. Lines: the formulas.", loc="lower right", alignment="left")
    return finish(ax, title, legend=False)


@styled
def populations(ds: xr.Dataset, title: str | None = None, *, ax: Axes | None = None) -> Figure:
    """Draw the Beta distributions of raters' accuracy: the similarity paper's Fig. 2A.

    Args:
        ds: A sweep over `alpha` and `beta`.
        title: A title for the figure; "" for none.
        ax: Your own axes.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.simulate_similarity(alpha=[2, 6], beta=[2, 6], cases=10, pools=10, seed=1)
        >>> tb.plot.populations(ds).savefig("populations.png")
    """
    ds = _expect(ds, ["alpha", "beta"])
    ax, p = panel(ax, 7, 7), np.linspace(0.002, 0.998, 120)
    for column, row in np.ndindex(ds.alpha.size, ds.beta.size):
        a, b = ds.alpha[column].item(), ds.beta[row].item()
        scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        density = np.exp(scale + (a - 1) * np.log(p) + (b - 1) * np.log1p(-p))
        left, floor = column - 0.43, row - 0.4
        colour = RED if a > b else BLUE if a < b else GREY
        height = 0.8 * density / max(density.max(), 4)
        ax.fill_between(
            left + 0.86 * p, floor, floor + height, color=colour, alpha=0.75, linewidth=0
        )
        ax.plot([column, column], [floor, floor + 0.8], "k--", linewidth=0.5)
    ax.set_xticks(range(ds.alpha.size), [f"{a:g}" for a in ds.alpha.to_numpy()])
    ax.set_yticks(range(ds.beta.size), [f"{b:g}" for b in ds.beta.to_numpy()])
    ax.set(xlabel="α", ylabel="β", xmargin=0.01, ymargin=0.01)
    key = (
        "Densities of accuracy from 0 to 1, with chance dashed. Tall ones are scaled down.\n"
        "Orange populations are better than chance on average, and blue ones worse."
    )
    return finish(ax, title and f"{title}\n{key}", key)


def _expect(ds: xr.Dataset, axes: list[str], *rules: str) -> xr.Dataset:
    ds = opened(ds)
    if swept(ds) != axes or not set(rules) <= set(rule_names(ds)):
        with_rules = f", with the rules {', '.join(rules)}" if rules else ""
        raise InputError(f"This figure needs a sweep over just {' and '.join(axes)}{with_rules}.")
    return read(ds, {}, ["accuracy", "cost"])
