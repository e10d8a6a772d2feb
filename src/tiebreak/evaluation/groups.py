"""The evaluations of several groups as one result, and each one's part of it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from tiebreak.output.findings import Finding, encode
from tiebreak.rules import Rule, find
from tiebreak.tables.study.groups import compare, join, reasons

if TYPE_CHECKING:
    from tiebreak.evaluation.results import Evaluation

CURVE_POINTS = 50_000
"""For each rule and over all groups; or three for each distinct score, if that is more."""
CONFUSION_CELLS = 2_000_000
"""For each rule and over all groups. Beyond these, `recall` stands alone."""
_MARKERS = {
    "rule": "cv_accuracy",
    "assignment": "assignment_cost",
    "machine_column": "machine_share",
    "label": "label_share",
    "promise": "promised",
}
"""For each dimension, a variable that is NaN just where a group lacks the entry."""
_OPTIONAL = {
    "gain": ("gain", "probability_"),
    "machine_share": ("tuned_threshold", "tuned_machine", "kappa_hm", "machine_", "threshold_"),
    "assignment_cost": ("assignments_", "best_assignment"),
    "fitted_p_h": ("fitted_", "predicted_"),
}
"""The variables that a group lacks if it lacks the first."""


def combine(found: Mapping[str, "Evaluation"], skipped: Sequence[Finding]) -> xr.Dataset:
    """The attribute `findings` holds those about the groups together."""
    results = _on_shared_thresholds({name: each.dataset for name, each in found.items()})
    if sum(ds.sizes.get("label", 0) ** 2 for ds in results.values()) > CONFUSION_CELLS:
        results = {name: ds.drop_dims("decision", errors="ignore") for name, ds in results.items()}
    variables, findings = compare({name: each.rates for name, each in found.items()})
    ds = join(results).assign(variables)
    return ds.assign_attrs(findings=encode([*skipped, *findings]), skipped=reasons(skipped))


def _on_shared_thresholds(results: dict[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """All groups' scores, thinned evenly if need be, and each group's best. Values stay exact."""
    curved = {name: ds for name, ds in results.items() if "threshold" in ds.dims}
    if not curved:
        return results
    own = {name: ds["threshold"].values for name, ds in curved.items()}
    every = np.unique(np.concatenate(list(own.values())))
    room = max(CURVE_POINTS, 3 * len(every)) // len(results)
    if len(every) > room:
        spread = every[np.linspace(0, len(every) - 1, room).astype(int)]
        every = np.union1d(spread, [ds["best_threshold"].item() for ds in curved.values()])
    # Between two of a group's own scores, no decision changes.
    at = {name: np.searchsorted(scores, every, "right") - 1 for name, scores in own.items()}
    return results | {
        name: ds.isel(threshold=at[name]).assign_coords(threshold=every)
        for name, ds in curved.items()
    }


def each_group(ds: xr.Dataset) -> dict[str, xr.Dataset]:
    """Each group's result without the padding that `combine` gave it. One table is the group ""."""
    if "group" not in ds.dims:
        return {"": ds}
    ds = ds.drop_dims(["rate", "other_group"], errors="ignore")
    return {
        str(name): _unpadded(ds.isel(group=i, drop=True))
        for i, name in enumerate(ds["group"].values)
    }


def _unpadded(ds: xr.Dataset) -> xr.Dataset:
    if "threshold" in ds.dims and np.isnan(ds["best_threshold"].item()):
        ds = ds.isel(threshold=0, drop=True).drop_vars("best_threshold")
    own = {"against": ds["against_rule"].values != "", "rater": ds["rater_answers"].values > 0}
    for dim, name in _MARKERS.items():
        if name in ds:
            own[dim] = ~np.isnan(ds[name].values)
    ds = ds.isel(own).drop_dims([dim for dim in _MARKERS if dim in own and not own[dim].any()])
    lacking = []
    for marker, prefixes in _OPTIONAL.items():
        if marker not in ds or np.isnan(ds[marker].values.astype(float)).all():
            lacking += [name for name in ds if str(name).startswith(prefixes)]
    return ds.drop_vars(lacking)


def rule_named(ds: xr.Dataset, name: str) -> str | None:
    """The result's own spelling of a rule, if it has that rule."""
    spellings = [str(each) for each in ds["rule"].values]
    position = find(map(Rule.parse, spellings), name)
    return None if position is None else spellings[position]


def at_best_threshold(ds: xr.Dataset) -> xr.Dataset:
    """The curves' values where the tree does best, which is where the models are fitted."""
    if "threshold" not in ds.dims:
        return ds
    return ds.sel(threshold=ds["best_threshold"].item(), drop=True)


def rivals(ds: xr.Dataset) -> dict[str, str]:
    """The other rules that the subject was compared with, each once, by role."""
    rules = ds["against_rule"].to_series().drop_duplicates()
    return {str(role): rule for role, rule in rules.items() if rule != ds["subject"]}
