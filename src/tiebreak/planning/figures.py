"""The figure of `plan`."""

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from tiebreak.output.charts import require_kind
from tiebreak.output.style import GREY, finish, literal, panel, styled


@styled
def power_curves(ds: xr.Dataset, *, title: str | None = None, ax: Axes | None = None) -> Figure:
    """Power against the number of cases, with a curve for each number of raters a case.

    Args:
        ds: What `plan` returns.
        title: In place of the usual one; "" for none.
        ax: Axes to draw in.

    Returns:
        The figure. Diamonds mark the cases that reach the power asked for.

    Examples:
        >>> import tiebreak as tb
        >>> figure = tb.plot.planning.power_curves(tb.plan(p_h=0.7, p_m=0.8, raters=3, seed=1))
    """
    require_kind(ds, "plan")
    ax, wanted = panel(ax, 5.2, 3.6), ds.attrs["power"]
    ax.axhline(wanted, color=GREY, linewidth=0.8, linestyle="--")
    for raters in ds["raters"].values.tolist():
        one = ds.sel(raters=raters).sortby("cases")
        if one["power"].notnull().any():
            label = f"{raters} rater{'s' * (raters > 1)} a case"
            (line,) = ax.plot(one["cases"], one["power"], ".-", label=label)
            ax.plot(one["cases_needed"], wanted, "D", color=line.get_color(), markersize=5)
    ax.set(xscale="log", xlabel="Cases", ylabel="Chance of showing the gain", ylim=(0, 1.02))
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    usual = (
        f"{ds.attrs['rule']} against {ds.attrs['baseline']}: {100 * ds['gain'].item():+.2g} points"
    )
    return finish(ax, title, literal(usual))
