"""A ranking as tables."""

import pandas as pd
import xarray as xr

from tiebreak.ranking.findings import short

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
    """The raters of one group, best first."""
    table = _along(ds, "rater", FIRST).sort_values("rank", kind="stable")
    for name in "rank", "panel_rank":
        table[name] = table[name].astype("Int64")
    return table


def case_table(ds: xr.Dataset) -> pd.DataFrame:
    """The final labels, least sure first. Cases without an answer lead."""
    sureness = [name for name in ("confidence", "consensus_support") if name in ds]
    table = _along(ds, "case", ["consensus", *sureness])
    if "consensus_probability" in ds and 0 < ds.sizes.get("label", 0) <= _MOST_LABELS:
        names = [f"consensus_probability:{label}" for label in ds["label"].values]
        table[names] = ds["consensus_probability"].transpose("case", "label").values
    if "label" not in ds.dims:
        words = {0: ds.negative_label, 1: ds.positive_label}
        table.insert(1, "label", table["consensus"].map(words))
    return table.sort_values(sureness, na_position="first", kind="stable")


def group_table(ds: xr.Dataset, raters: pd.DataFrame) -> pd.DataFrame:
    """One row of text for each group, from all groups' `raters`."""
    names, ranked = ds.indexes["group"], raters.dropna(subset="score").reset_index()
    of_group = ranked.groupby("group")
    counts = {
        "cases": pd.Series(ds["case_group"].values[ds["votes"].values > 0]).value_counts(),
        "ranked": of_group.size(),
        "above": ranked.loc[ranked["standing"] == "above", "group"].value_counts(),
        "below": ranked.loc[ranked["standing"] == "below", "group"].value_counts(),
    }
    table = pd.DataFrame({k: v.reindex(names, fill_value=0) for k, v in counts.items()})
    table = table.map("{:,}".format)
    table.insert(2, "median", _text(of_group["score"].median(), "{:.3f}"))
    table["best"] = of_group["rater"].first().map(short)
    table["worst"] = of_group["rater"].last().map(short)
    table["α"] = _text(ds["krippendorff_alpha"].to_series(), "{:z.2f}")
    if "label_accuracy" in ds and ds["label_accuracy"].count():
        table["labels right"] = _text(ds["label_accuracy"].to_series(), "{:.0%}")
    return table.astype(object).fillna("").rename_axis(short(ds.attrs["by"]))


def _text(values: "pd.Series[float]", pattern: str) -> "pd.Series[str]":
    return values.dropna().map(pattern.format)


def validation_tables(ds: xr.Dataset) -> dict[str, pd.DataFrame]:
    return {
        title: ds[names].to_dataframe(ds[names[0]].dims)
        for title, names in _VALIDATION.items()
        if names[0] in ds
    }


def _along(ds: xr.Dataset, dimension: str, first: list[str]) -> pd.DataFrame:
    """The variables that have only this dimension."""
    own = [name for name in ds.data_vars if ds.variables[name].dims == (dimension,)]
    columns = {name: ds.variables[name].values for name in (*first, *own)}
    return pd.DataFrame(columns, ds.indexes[dimension])
