"""How alike the agents are, and where that puts them on the map: Figs. S5 and S6."""

from collections.abc import Collection
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tiebreak.errors import InputError, option, suggest
from tiebreak.evaluation.figures.panels import Coloured, has_machine, panels
from tiebreak.output.charts import require_kind
from tiebreak.output.style import BLUE, GREY, styled
from tiebreak.sweeps.exact import exact
from tiebreak.sweeps.figures.maps import legend_handles, regions
from tiebreak.sweeps.figures.outcomes import COLOURS

_HH, _HM = r"$\kappa_\mathrm{HH}$", r"$\kappa_\mathrm{HM}$"
_BASES = {"decision": "κ on decisions", "correctness": "κ on being right"}
_FITS = {"pooled": "κ on being right", "paper": "the paper's variant, κ on decisions"}


@styled
def rater_kappas(
    ds: xr.Dataset, *, basis: str | None = None, title: str | None = None, ax: Axes | None = None
) -> Figure:
    """Draw each rater's κ with other raters against their κ with the machine: Fig. S5.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        basis: "decision" or "correctness". By default both, or on your own axes the second.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.rater_kappas(tb.evaluate(tb.read_ratings(table)))
    """
    bases = _chosen("basis", basis or ("correctness" if ax else None), _BASES)
    require_kind(ds, "evaluation")
    known = [each for each in bases if ds["kappa_hh"].sel(basis=each).notnull().any()]
    draws = [partial(_kappas, basis=each) for each in known]
    return panels(ds, *draws, size=(4.6, 3.4), title=title, ax=ax, needs=_has_kappas)


def _has_kappas(ds: xr.Dataset) -> bool:
    return bool(ds["kappa_hh"].notnull().any())


def _chosen(setting: str, given: str | None, choices: Collection[str]) -> Collection[str]:
    if given is not None and given not in choices:
        raise InputError(f"{option(setting, given)} is unknown. {suggest(given, choices)}")
    return [given] if given else choices


def _kappas(ax: Axes, ds: xr.Dataset, basis: str) -> Coloured | None:
    one = ds.sel(basis=basis)
    size = float(np.clip(3000 / ds.sizes["rater"], 2, 30))
    colour = one["rater_accuracy"] if one["rater_accuracy"].notnull().any() else None
    ax.set(title=_BASES[basis], xlabel=f"with other raters, {_HH}")
    if "kappa_hm" in one:
        dots = ax.scatter(one["kappa_hh"], one["kappa_hm"], size, colour, linewidths=0)
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim(), ylabel=f"with the machine, {_HM}")
        ax.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=1, label=f"{_HM} = {_HH}")
        return None if colour is None else Coloured(dots, {"label": "rater's accuracy"})
    if colour is not None:
        ax.scatter(one["kappa_hh"], colour, size, BLUE, linewidths=0)
        ax.set_ylabel("rater's accuracy")
    else:
        ax.hist(one["kappa_hh"].dropna("rater"), color=BLUE)
        ax.set_ylabel("raters")
    return None


@styled
def placement(
    ds: xr.Dataset, *, fit: str | None = None, title: str | None = None, ax: Axes | None = None
) -> Figure:
    """Draw the region map at the data's kappas, with a dot at its accuracies: Fig. S6.

    Args:
        ds: The result of `evaluate`. Each group gets a panel.
        fit: "pooled", by κ on being right, or "paper", by κ on decisions. By default both, or on
            your own axes the first.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for one table or group.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=200, seed=1)
        >>> figure = tb.plot.evaluation.placement(tb.evaluate(tb.read_ratings(table)))
    """
    fits = _chosen("fit", fit or ("pooled" if ax else None), _FITS)
    draws = [partial(_place, fit=each) for each in fits]
    return panels(ds, *draws, size=(4.2, 3.6), title=title, ax=ax, needs=_is_placed)


def _is_placed(ds: xr.Dataset) -> bool:
    if not (has_machine(ds) and "fit" in ds.dims):
        return False
    return bool((ds["fitted_kappa_hh"] + ds["fitted_kappa_hm"]).sel(fit="pooled").notnull().all())


def _place(ax: Axes, ds: xr.Dataset, fit: str) -> None:
    names = ("p_h", "p_m", "kappa_hh", "kappa_hm")
    p_h, p_m, kappa_hh, kappa_hm = (float(ds[f"fitted_{n}"].sel(fit=fit, truth=0)) for n in names)
    if np.isnan(kappa_hh + kappa_hm):
        ax.set(title=f"{_FITS[fit]}: undefined", xticks=[], yticks=[])
        return
    axis = np.linspace(0.5 if min(p_h, p_m) > 0.5 else 0, 1, 101)
    plane = exact(p_h=axis, p_m=axis, kappa_hh=kappa_hh, kappa_hm=kappa_hm)
    regions(plane, title="", ax=ax)
    seen = {to_rgba(COLOURS[code]) for code in np.unique(plane["region"])}
    for key in legend_handles():
        if isinstance(key, Patch) and key.get_facecolor() in seen:
            ax.fill([], [], facecolor=key.get_facecolor(), edgecolor=GREY, label=key.get_label())
    ax.set(xlabel="human accuracy", ylabel="machine accuracy")
    ax.plot(p_h, p_m, "wo", markeredgecolor="black", markersize=7, clip_on=False, label="This data")
    ax.set_title(f"{_FITS[fit]}\n{_HH} = {kappa_hh:.2f}, {_HM} = {kappa_hm:.2f}")
