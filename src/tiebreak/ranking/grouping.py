"""The rankings of several groups of cases as one result with a `group` dimension."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from tiebreak.output.findings import findings_of
from tiebreak.ranking.limits import ABSENT
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.study.groups import join


def combine(results: Mapping[str, xr.Dataset], ratings: Ratings, by: str) -> xr.Dataset:
    """A case is in one group only, so variables by case stay as they are, beside `case_group`."""
    by_case, by_group = [], {}
    for name, ds in results.items():
        own = [variable for variable, values in ds.items() if "case" in values.dims]
        by_case.append(ds[own].assign(case_group=("case", np.full(ds.sizes["case"], name, object))))
        # Joining lines the groups up by their coordinates, so these get one for the while.
        numbered = {dim: np.arange(size) for dim, size in ds.sizes.items() if dim not in ds.coords}
        by_group[name] = ds.drop_dims("case").assign_coords(numbered)
    cases = xr.concat(
        by_case, "case", data_vars="all", coords="minimal", compat="override", join="outer"
    )
    if "truth" in cases and "label" in next(iter(results.values())).dims:
        cases["truth"] = cases["truth"].fillna("")
    joined = join(by_group).drop_vars(["member", "sampled_group"], errors="ignore")
    ds = xr.merge([joined, cases.sel(case=ratings.cases.index.rename("case"))], join="outer")
    notes = [f"{name}: {each.text}" for name, one in results.items() for each in findings_of(one)]
    attrs = next(iter(results.values())).attrs | {"by": by, "notes": "\n".join(notes)}
    if "confidence" in ds:  # groups too small to calibrate have no scores
        attrs["score_measures"] = "accuracy"
        ds = ds.drop_vars(["positive_agreement", "negative_agreement"], errors="ignore")
    return ds.assign_attrs(attrs)


def each_group(ds: xr.Dataset) -> dict[str, xr.Dataset]:
    """Each group's result, with its own cases and raters. One table is the group ""."""
    if "by" not in ds.attrs or "group" not in ds.dims:
        return {"": ds}
    groups, of_case = {}, pd.Index(ds["group"].values).get_indexer(ds["case_group"].values)
    present = ds["standing"].transpose("group", "rater").values != ABSENT
    for i, name in enumerate(ds["group"].values):
        groups[str(name)] = ds.isel(group=i, case=of_case == i, rater=present[i], drop=True)
    return groups
