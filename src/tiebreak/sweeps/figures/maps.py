"""Maps of a sweep over two parameters."""

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from tiebreak.errors import InputError
from tiebreak.models.regions import Region
from tiebreak.output.style import legend_below, literal, styled
from tiebreak.rules import Rule
from tiebreak.sweeps.figures import naming, outcomes, painting, space
from tiebreak.sweeps.figures.outcomes import COLOURS, Compared
from tiebreak.sweeps.figures.panels import Panels
from tiebreak.sweeps.figures.reading import opened

REGION_COLOURS = {region.name.lower(): COLOURS[region] for region in Region}
"""The colour of each region, by the name that the `region` variable's flags give it."""

_OF_A_LEAD = ("accuracy", "accuracy_se", "accuracy_exact", "gain", "gain_se", "trials", "pools")


@styled
def regions(
    ds: xr.Dataset,
    x: str | None = None,
    y: str | None = None,
    compare: Compared | None = None,
    title: str | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Map where the tree beats the majority and the machine, or where one rule beats another.

    Lines are the formulas' boundaries. A cell in which they give an exact tie is coloured by them.

    Args:
        ds: A sweep of rules. Swept parameters that are not `x` or `y` become panels.
        x: The horizontal parameter.
        y: The vertical parameter.
        compare: Two rules to compare, in place of the tree and its two rivals.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for a map of one panel. `legend_handles` gives its legend.

    Returns:
        The figure.

    Examples:
        >>> import numpy as np, tiebreak as tb
        >>> axis = np.linspace(0.5, 1, 21)
        >>> tb.plot.regions(tb.exact(p_h=axis, p_m=axis)).savefig("regions.png")
    """
    ds = opened(ds)
    x, y = space.choose_axes(ds, x, y)
    if compare is None and "region" in ds:
        panels = Panels(ds, (x, y), ["region", "region_exact", "accuracy_exact"], ax)
        codes, legend = outcomes.tree_codes(panels.ds), outcomes.TREE_LEGEND
        pairs, usual = outcomes.tree_rivals(ds), "What the confirmation tree beats"
    else:
        pair = outcomes.choose_pair(ds, compare)
        panels = Panels(ds, (x, y), _OF_A_LEAD, ax)
        codes, legend = outcomes.pair_codes(panels.ds, pair), outcomes.pair_legend(pair)
        pairs, usual = [pair], f"Accuracy of {pair[0]} against {pair[1]}"
    painting.colour(panels, x, y, codes, painting.CODES)
    lines = painting.draw_boundaries(panels, x, y, pairs)
    if ax is None:
        seen = set(np.unique(codes).tolist())
        handles = [*_patches({code: legend[code] for code in legend if code in seen}), *lines]
        legend_below(panels.figure, handles, columns=2 if len(panels.axes) == 1 else 6)
    return panels.finish(x, y, title, usual)


def legend_handles(compare: Compared | None = None) -> list[Artist]:
    """The legend of a `regions` map, for a figure of your own.

    Args:
        compare: The two rules, if the map compares two.

    Returns:
        A labelled handle for each colour, and then for each kind of line.

    Examples:
        >>> import tiebreak as tb
        >>> from matplotlib.figure import Figure
        >>> ax = Figure().add_subplot()
        >>> figure = tb.plot.regions(tb.exact(p_h=[0.6, 0.8], p_m=[0.6, 0.8]), ax=ax, title="")
        >>> legend = ax.legend(handles=tb.plot.legend_handles()[:4])
        >>> legend.texts[0].get_text()
        'Beats both'
    """
    if isinstance(compare, str | Rule) or (compare and len(compare) != 2):
        raise InputError(f"compare = {compare!r} is not two rules.")
    names = [rule if isinstance(rule, str) else rule.name for rule in compare or ()]
    legend = outcomes.pair_legend((names[0], names[1])) if names else outcomes.TREE_LEGEND
    finished = {code: text for code, text in legend.items() if code != outcomes.UNFINISHED}
    return [
        *_patches(finished),
        Line2D([], [], **painting.TIE_LINE),
        Line2D([], [], **painting.LIMIT_LINE),
    ]


@styled
def difference(
    ds: xr.Dataset,
    compare: Compared | None = None,
    measure: str = "accuracy",
    x: str | None = None,
    y: str | None = None,
    title: str | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Map one rule's measure minus another's.

    Args:
        ds: A sweep of rules. Swept parameters that are not `x` or `y` become panels.
        compare: The two rules; by default the sweep's first comparison.
        measure: accuracy, cost, spend, tpr or fpr.
        x: The horizontal parameter.
        y: The vertical parameter.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for a map of one panel.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.exact(p_h=[0.6, 0.7, 0.8], p_m=[0.6, 0.7, 0.8])
        >>> tb.plot.difference(ds, ("hct", "majority"), "cost").savefig("cost.png")
    """
    ds = opened(ds)
    x, y = space.choose_axes(ds, x, y)
    pair = outcomes.choose_pair(ds, compare)
    measure = space.choose_measure(ds, measure, space.RULE_MEASURES)
    is_accuracy = measure == "accuracy"  # the one measure whose ties are drawn
    panels = Panels(ds, (x, y), [measure, "accuracy_exact"] if is_accuracy else [measure], ax)
    values = outcomes.difference_of(panels.ds, measure, pair)
    painting.heat_map(
        panels, x, y, values, painting.diverging(values.to_numpy()), f"Difference in {measure}"
    )
    painting.draw_boundaries(panels, x, y, [pair] if is_accuracy else [])
    return panels.finish(x, y, title, f"{naming.label(ds, measure)}: {pair[0]} minus {pair[1]}")


@styled
def similarity(
    ds: xr.Dataset,
    x: str | None = None,
    y: str | None = None,
    title: str | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Map how well similarity ranks raters by accuracy: the similarity paper's Fig. 2B.

    Args:
        ds: A result of `simulate_similarity`. Other swept parameters become panels.
        x: The horizontal parameter.
        y: The vertical parameter.
        title: In place of the usual one; "" for none.
        ax: Your own axes, for a map of one panel.

    Returns:
        The figure.

    Examples:
        >>> import tiebreak as tb
        >>> ds = tb.simulate_similarity(alpha=[2, 6], beta=[2, 6], cases=25, pools=100, seed=1)
        >>> tb.plot.similarity(ds).savefig("similarity.png")
    """
    ds = opened(ds)
    x, y = space.choose_axes(ds, x, y)
    space.require(ds, "spearman", "It is for results of simulate_similarity.")
    panels = Panels(ds, (x, y), ["spearman"], ax)
    scale = painting.diverging(np.array([-1.0, 1.0]))
    painting.heat_map(panels, x, y, panels.ds["spearman"], scale, "Mean Spearman correlation")
    return panels.finish(x, y, title, naming.subject(ds))


def _patches(legend: dict[int, str]) -> list[Artist]:
    return [
        Patch(facecolor=COLOURS[code], edgecolor="0.4", linewidth=0.5, label=literal(text))
        for code, text in legend.items()
    ]
