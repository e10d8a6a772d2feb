"""A ranking as tables."""

import pandas as pd
import xarray as xr

from tiebreak.ranking.findings import short
from tiebreak.ranking.grouping import each_group

FIRST = ["rank", "score", "score_low", "score_high", "standing", "shared_cases"]
RATES = {
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "positive_agreement": "on positives",
    "negative_agreement": "on negatives",
}
"""The variables that two classes add, and their short headings."""
_MOST_LABELS = 32  # with a column each
_VALIDATION = {
    "correlations": ["spearman", "spearman_p", "line_slope", "line_intercept"],
    "selection": ["selected_accuracy", "selected_trio_accuracy"],
    "one_of_three": ["one_of_three_accuracy"],
    "group_correlations": ["sampled_spearman", "sampled_slope", "sampled_intercept"],
    "pool": ["consensus_accuracy", "majority_accuracy"],
}


def rater_table(ds: xr.Dataset) -> pd.DataFrame:
    """The raters, best first, and group by group if there are any."""
    if "case_group" in ds and "group" in ds.dims:
        return pd.concat({k: rater_table(v) for k, v in each_group(ds).items()}, names=["group"])
    table = _along(ds, "rater").sort_values("rank", kind="stable")
    table = table.astype({"rank": "Int64", "panel_rank": "Int64"})
    return table[[*FIRST, *table.columns.drop(FIRST)]]


def case_table(ds: xr.Dataset) -> pd.DataFrame:
    """The final labels, least sure first. Cases without an answer lead."""
    table = _along(ds, "case")
    if "consensus_probability" in ds and 0 < ds.sizes.get("label", 0) <= _MOST_LABELS:
        names = [f"consensus_probability:{label}" for label in ds["label"].values]
        table[names] = ds["consensus_probability"].transpose("case", "label").values
    sureness = [name for name in ("confidence", "consensus_support") if name in ds]
    first = ["consensus", *sureness]
    if "label" not in ds.dims:
        table["label"] = table["consensus"].map({0: ds.negative_label, 1: ds.positive_label})
        first.insert(1, "label")
    table = table.sort_values(sureness, na_position="first", kind="stable")
    return table[[*first, *table.columns.drop(first)]]


def group_table(ds: xr.Dataset) -> pd.DataFrame:
    """One row of text for each group."""
    rows = {}
    for name, one in each_group(ds).items():
        raters = rater_table(one).dropna(subset="score")
        rows[name] = {
            "cases": f"{int((one['votes'] > 0).sum()):,}",
            "ranked": f"{len(raters):,}",
            "median": f"{raters['score'].median():.3f}" if len(raters) else "",
            "above": f"{(raters['standing'] == 'above').sum():,}",
            "below": f"{(raters['standing'] == 'below').sum():,}",
            "best": short(raters.index[0]) if len(raters) else "",
            "worst": short(raters.index[-1]) if len(raters) else "",
            "α": _text(one["krippendorff_alpha"], "{:z.2f}"),
        }
        if "label_accuracy" in ds and ds["label_accuracy"].count():
            rows[name]["labels right"] = _text(one["label_accuracy"], "{:.0%}")
    return pd.DataFrame.from_dict(rows, "index").rename_axis(short(ds.attrs["by"]))


def _text(value: xr.DataArray, pattern: str) -> str:
    return "" if value.isnull() else pattern.format(float(value))


def validation_tables(ds: xr.Dataset) -> dict[str, pd.DataFrame]:
    return {
        title: ds[names].to_dataframe(ds[names[0]].dims)
        for title, names in _VALIDATION.items()
        if names[0] in ds
    }


def _along(ds: xr.Dataset, dimension: str) -> pd.DataFrame:
    columns = {name: v.values for name, v in ds.data_vars.items() if v.dims == (dimension,)}
    return pd.DataFrame(columns, ds.indexes[dimension])
