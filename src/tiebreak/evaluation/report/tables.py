"""An evaluation as tables of text, for people."""

from collections.abc import Mapping

import pandas as pd
import xarray as xr

from tiebreak.evaluation.counts import counts
from tiebreak.evaluation.groups import at_best_threshold, rivals
from tiebreak.evaluation.report import frames
from tiebreak.evaluation.report.prose import change, commonest_class, compares, rule_in_words
from tiebreak.output.summary import cut_off
from tiebreak.rules import Rule
from tiebreak.tables.study.phrases import Interval, shown, term

GROUPS_CAPTION = "The difference from the baseline, cross-validated, in points with 95% intervals"
_FITTED = {
    "fitted_p_h": "human accuracy",
    "fitted_p_m": "machine accuracy",
    "fitted_kappa_hh": "κ, two humans",
    "fitted_kappa_hm": "κ, human and machine",
    "fitted_same_error_hh": "same error, two humans",
    "fitted_same_error_hm": "same error, human and machine",
    "fitted_follow_right": "takes right advice",
    "fitted_follow_wrong": "takes wrong advice",
}


def per_thousand(ds: xr.Dataset, rules: list[str]) -> pd.DataFrame:
    """Errors and human looks in 1,000 cases, cross-validated, by rule in words."""
    table = counts(ds, rules).map("{:z,.0f}".format, na_action="ignore").fillna("")
    return table.set_axis(pd.Index([rule_in_words(ds, name) for name in rules], name="rule"))


def _heading(cut: str, ds: xr.Dataset) -> str:
    names = frames.flipped(ds)
    if not names:
        return cut
    some = "" if len(names) == ds.sizes["machine_column"] else f"{', '.join(names)} "
    return f"{cut} ({some}flipped)"


def rules_in_words(ds: xr.Dataset) -> pd.DataFrame:
    table = {term(ds, "accuracy"): shown(ds["cv_accuracy"], "{:.1%}")}
    answer, share = commonest_class(ds)
    always = [f"{share:.1%}"]
    if "cv_tpr" in ds:
        table[term(ds, "sensitivity")] = shown(ds["cv_tpr"], "{:.1%}")
        table[term(ds, "specificity")] = shown(1 - ds["cv_fpr"], "{:.1%}")
        always += [f"{answer == 'positive':.1%}", f"{answer != 'positive':.1%}"]
    table["humans"] = shown(ds["cv_cost"], "{:.2f}")
    if "spend" in ds:
        table["spend"] = shown(ds["cv_spend"], "{:,.2f}")
    for cut in ("low", "threshold", "high"):
        if f"tuned_{cut}" in ds and ds[f"tuned_{cut}"].notnull().any():
            table[_heading(cut, ds)] = _cut_offs(ds[f"tuned_{cut}"])
    if (chosen := ds["tuned_accuracy"] != ds["cv_accuracy"]).any():
        table["in sample (optimistic)"] = shown(ds["tuned_accuracy"].where(chosen), "{:.1%}")
    frame = pd.DataFrame(table, ds.indexes["rule"])
    frame.loc[f"always {answer}"] = [*always, "0.00", *[""] * (len(table) - len(always) - 1)]
    return frame


def _cut_offs(values: xr.DataArray) -> list[str]:
    return [cut_off(value) for value in values.values.tolist()]


def assignments_in_words(ds: xr.Dataset) -> pd.DataFrame:
    """The best first."""
    if "assignment" not in ds.dims:
        return pd.DataFrame()
    ds = ds.sortby([-ds["assignment_gain"].round(10), ds["assignment_spend"]])
    ends = (ds[f"assignment_gain{end}"].values for end in ("", "_low", "_high"))
    gains = map(Interval, *ends)
    table = {
        term(ds, "accuracy"): shown(ds["assignment_accuracy"], "{:.1%}"),
        "gain in points": [gain.points for gain in gains],
        "humans": shown(ds["assignment_cost"], "{:.2f}"),
    }
    if "spend" in ds["measure"]:
        table["spend"] = shown(ds["assignment_spend"], "{:,.2f}")
    if ds["assignment_threshold"].notnull().any():
        table[_heading("threshold", ds)] = _cut_offs(ds["assignment_threshold"])
    return pd.DataFrame(table, ds.indexes["assignment"])


def recall_in_words(ds: xr.Dataset, most: int = 20) -> pd.DataFrame:
    """For the `most` classes that the headline's rule finds least often, with its usual mistake."""
    if "recall" not in ds:
        return pd.DataFrame()
    subject = ds["subject"].item()
    ds = ds.isel(label=ds["label_share"].values > 0)
    ds = ds.isel(label=ds["recall"].sel(rule=subject).values.argsort(kind="stable")[:most])
    rules = [name for name in dict.fromkeys([subject, *rivals(ds).values()]) if name in ds["rule"]]
    table = {"share of cases": shown(ds["label_share"], "{:.1%}")}
    table |= {name: shown(ds["recall"].sel(rule=name), "{:.1%}") for name in rules}
    if "confusion" in ds:
        errors = ds["confusion"].sel(rule=subject).where(ds["label"] != ds["decision"], 0)
        mistaken = errors.idxmax("decision").where(errors.max("decision") > 0, "")
        table["most often taken for"] = mistaken.values.tolist()
    return pd.DataFrame(table, ds.indexes["label"].rename("class"))


def _changes(ds: xr.Dataset, against: str) -> dict[str, str]:
    measures = [
        name for name in ("accuracy", "sensitivity", "specificity") if name in ds["measure"]
    ]
    return {term(ds, measure): change(ds, against, measure).points for measure in measures}


def contrasts_in_words(ds: xr.Dataset) -> pd.DataFrame:
    """The subject against each other rule, once each."""
    subject = ds["subject"].item()
    rows = {f"{subject} minus {rule}": _changes(ds, role) for role, rule in rivals(ds).items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("rules")


def groups_in_words(groups: Mapping[str, xr.Dataset]) -> pd.DataFrame:
    """Each group's subject against its baseline."""
    rows = {
        name: _changes(ds, "baseline") | {"humans": f"{change(ds, 'baseline', 'cost').value:+z.2f}"}
        for name, ds in groups.items()
        if compares(ds)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("group")


def group_rates_in_words(ds: xr.Dataset) -> pd.DataFrame:
    """The headline's rule in each group, and its gain there."""
    names = {"accuracy": term(ds.isel(group=0), "accuracy"), "tpr": "found", "fpr": "false alarms"}
    table = {
        names[rate]: shown(ds["group_rate"].sel(rate=rate), "{:.1%}") for rate in ds["rate"].values
    }
    gains = ds[["difference", "difference_low", "difference_high"]].sel(
        against="baseline", estimate="cross_validated", measure="accuracy"
    )
    compared = (ds["subject"] != ds["baseline"]).values
    table["gain in points"] = [
        Interval(*gain).points if has else ""
        for gain, has in zip(gains.to_dataarray().values.T, compared, strict=True)
    ]
    return pd.DataFrame({"cases": shown(ds["n_cases"], "{:,.0f}")} | table, ds.indexes["group"])


def predictions_in_words(ds: xr.Dataset, fits: list[str]) -> pd.DataFrame:
    """Both models beside what was observed, for the rules that were not used to fit them."""
    if "predicted_accuracy" not in ds:
        return pd.DataFrame()
    fits = [fit for fit in fits if fit in ds["fit"]]
    ds = at_best_threshold(ds).isel(
        rule=[len(Rule.parse(name).agents) > 2 for name in ds["rule"].values]
    )
    if ds["predicted_accuracy"].sel(fit=fits).isnull().all():
        return pd.DataFrame()
    table = {"observed": shown(ds["accuracy"], "{:.1%}")}
    for model in ds["model"].values:
        for fit in fits:
            predicted = shown(ds["predicted_accuracy"].sel(model=model, fit=fit), "{:.1%}")
            heading = model if len(fits) == 1 else f"{model}, {fit.replace('_', ' ')}"
            table[heading] = [text or "no fit" for text in predicted]
    return pd.DataFrame(table, ds.indexes["rule"])


def fits_in_words(ds: xr.Dataset) -> pd.DataFrame:
    if "fit" not in ds.dims:
        return pd.DataFrame()
    rows = {
        ("pooled", 0): "all cases",
        ("by_class", 1): "positive cases",
        ("by_class", 0): "negative cases",
        ("paper", 0): "all cases, with the paper's κ on decisions",
    }
    frame = frames.fits(ds)
    if "truth" not in ds.dims:
        frame, rows = frame.assign(truth=0), {("pooled", 0): "all cases"}
    frame = frame.set_index(["fit", "truth"]).loc[list(rows)].rename(columns=_FITTED)
    return frame.set_axis(pd.Index(rows.values(), name="fitted to")).dropna(axis=1, how="all")
