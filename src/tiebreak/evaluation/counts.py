"""What rules would do with 1,000 cases, for readers who think in cases and not in rates."""

import pandas as pd
import xarray as xr

from tiebreak.tables.study.phrases import Interval

_CHANGED = {
    "cv_accuracy": "accuracy",
    "cv_tpr": "sensitivity",
    "cv_cost": "cost",
    "cv_spend": "spend",
}


def counts(ds: xr.Dataset, rules: list[str]) -> pd.DataFrame:
    """By rule: missed cases and false alarms, or wrong answers; human looks; and any spend."""
    rates = _rates(ds).loc[rules]
    table = {"wrong": 1 - rates["cv_accuracy"]}
    if "prevalence" in ds:
        missed = ds["prevalence"].item() * (1 - rates["cv_tpr"])
        table = {"missed": missed, "false alarms": table["wrong"] - missed}
    table["looks"] = rates["cv_cost"]
    if "cv_spend" in ds and (abs(ds["cv_spend"] - ds["cv_cost"]) > 1e-9).any():
        table["spend"] = rates["cv_spend"]
    return 1000 * pd.DataFrame(table)


def changes(ds: xr.Dataset) -> dict[str, Interval]:
    """The subject's counts minus the baseline's, with 95% intervals. `wrong` is all errors."""
    weights = {"wrong": ("accuracy", -1.0), "looks": ("cost", 1.0)}
    if "prevalence" in ds:
        share = ds["prevalence"].item()
        weights |= {"missed": ("sensitivity", -share), "false alarms": ("specificity", share - 1)}
    if "spend" in ds["measure"]:
        weights["spend"] = "spend", 1.0
    found = {}
    for name, (measure, weight) in weights.items():
        value, *ends = (1000 * weight * each for each in _change(ds, measure))
        found[name] = Interval(value, min(ends), max(ends))
    return found


def _change(ds: xr.Dataset, measure: str) -> Interval:
    labels = {"against": "baseline", "estimate": "cross_validated", "measure": measure}
    return Interval.of(ds, "difference", **labels)


def _rates(ds: xr.Dataset) -> pd.DataFrame:
    """A baseline that the result does not list is known by its difference from the subject."""
    rates = ds[[name for name in _CHANGED if name in ds]].to_dataframe()
    subject, baseline = ds["subject"].item(), ds["baseline"].item()
    if baseline not in rates.index:
        for name in _CHANGED.keys() & set(rates.columns):
            ours = ds[name].sel(rule=subject).item()
            # Without prices of their own, raters cost what their looks do.
            measure = _CHANGED[name] if _CHANGED[name] in ds["measure"] else "cost"
            rates.loc[baseline, name] = ours - _change(ds, measure).value
    return rates
