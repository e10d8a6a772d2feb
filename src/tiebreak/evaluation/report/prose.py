"""An evaluation in sentences: its findings, and what the papers would say of it."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from tiebreak.evaluation.groups import at_best_threshold, rule_named
from tiebreak.output.findings import Finding, Severity, findings_of, texts
from tiebreak.output.summary import shortened
from tiebreak.rules import Rule
from tiebreak.rules.wording import in_words
from tiebreak.tables.study.phrases import Interval, as_subject, term, with_code
from tiebreak.theory import Region, region

_NAMES_SHOWN = 6
_BEATS = {
    Region.NEITHER: "neither the majority nor the machine",
    Region.MACHINE: "the machine but not the majority",
    Region.MAJORITY: "the majority but not the machine",
    Region.BOTH: "both the majority and the machine",
}


def change(
    ds: xr.Dataset, against: str, measure: str, estimate: str = "cross_validated"
) -> Interval:
    return Interval.of(ds, "difference", against=against, measure=measure, estimate=estimate)


def found(ds: xr.Dataset, code: str) -> Finding | None:
    return next((each for each in findings_of(ds) if each.code == code), None)


def headline(ds: xr.Dataset) -> list[str]:
    """The answer. Whatever would make it mislead comes before it."""
    return texts(findings_of(ds), Severity.WARNING, Severity.RESULT)


def about(ds: xr.Dataset) -> list[str]:
    """Which cases the results rest on, and how they were treated."""
    return texts(findings_of(ds), Severity.NOTE)


def rules_explained(ds: xr.Dataset) -> list[str]:
    """What the name of each rule in a table stands for."""
    listed = zip(ds["rule"].values, ds["rule_words"].values, strict=True)
    return [f"{name}: {words}." for name, words in listed]


def rule_in_words(ds: xr.Dataset, name: str) -> str:
    """With its code. A baseline need not be among the rules that the result lists."""
    listed = ds["rule_words"].values[ds["rule"].values == name]
    rule = Rule.parse(name)
    return with_code(listed[0] if len(listed) else in_words(rule), rule)


def compares(ds: xr.Dataset) -> bool:
    return bool(ds["subject"].item() != ds["baseline"].item())


def is_trade_off(ds: xr.Dataset) -> bool:
    gain = found(ds, "gain")
    return gain is not None and bool(gain.numbers["trade_off"])


def verdict(ds: xr.Dataset) -> str:
    """The headline in a few words, for a list of groups."""
    subject, gain = rule_in_words(ds, ds["subject"].item()), found(ds, "gain")
    if gain is None:
        return f"The best of the rules compared is {subject}"
    _, low, high = gain.numbers["change"]
    fewer = ", and asks fewer humans" if change(ds, "baseline", "cost").high < 0 else ""
    verb = "beats" if low > 0 else "loses to" if high < 0 else "is within noise of"
    return (
        f"{as_subject(subject)} {verb} {gain.numbers['baseline']} in "
        f"{term(ds, 'accuracy')}{', with a trade-off' if is_trade_off(ds) else ''}{fewer}"
    )


def across_groups(groups: Mapping[str, xr.Dataset]) -> list[str]:
    """Each verdict once, with the groups that it holds for."""
    return _with_groups({name: [f"{verdict(ds)}."] for name, ds in groups.items()})


def warnings_across(groups: Mapping[str, xr.Dataset]) -> list[str]:
    """The same for warnings, and for the findings that would change what a group does."""
    said = {name: texts(findings_of(ds), Severity.WARNING) for name, ds in groups.items()}
    for name, ds in groups.items():
        if found(ds, "assignments_differ"):
            said[name].append("Who stands where matters.")
        if simpler := found(ds, "simpler_is_better"):
            said[name].append(f"{as_subject(simpler.numbers['rule'])} does better still.")
    return _with_groups(said)


def _with_groups(said: Mapping[str, list[str]]) -> list[str]:
    holds_for = defaultdict(list)
    for name, sentences in said.items():
        for sentence in sentences:
            holds_for[sentence].append(name)

    def listed(names: list[str]) -> str:
        if len(names) == len(said) > 1:
            return "In every group"
        comma = "; " if any("," in name for name in names) else ", "
        shown, more = comma.join(map(shortened, names[:_NAMES_SHOWN])), len(names) - _NAMES_SHOWN
        return f"{shown} and {more} more" if more > 0 else shown

    return [f"{listed(names)}: {sentence}" for sentence, names in holds_for.items()]


def commonest_class(ds: xr.Dataset) -> tuple[str, float]:
    """The answer that is right most often without looking, and how often."""
    if "label_share" in ds:
        return str(ds["label_share"].idxmax().item()), float(ds["label_share"].max())
    prevalence = float(ds["prevalence"])
    return "positive" if prevalence > 0.5 else "negative", max(prevalence, 1 - prevalence)


def posterior(ds: xr.Dataset) -> list[str]:
    if "gain" not in ds:
        return []
    gain, chances = Interval.of(ds, "gain", estimate="in_sample"), ds.sel(estimate="in_sample")
    direction, beyond = (float(chances[f"probability_{of}"]) for of in ("of_gain", "beyond_rope"))
    return [
        f"The paper's Bayesian comparison of the tree, in sample: median {100 * gain.value:+z.2f} "
        f"points, 95% HDI {gain.ends}; probability of a gain {direction:.3f}, and of one beyond "
        f"the ±1 point ROPE {beyond:.3f}."
    ]


def median_kappas(ds: xr.Dataset) -> pd.DataFrame:
    """Over the raters for whom they are defined, by basis."""
    frame = ds[[name for name in ("kappa_hh", "kappa_hm") if name in ds]].to_dataframe()
    if "kappa_hm" in frame:
        frame["difference"] = frame["kappa_hm"] - frame["kappa_hh"]
    return frame.groupby("basis", sort=False).median()


def kappas(ds: xr.Dataset) -> list[str]:
    names = {"kappa_hh": "κ_HH", "kappa_hm": "κ_HM", "difference": "κ_HM − κ_HH"}
    bases = {"decision": "on decisions", "correctness": "on being right"}
    parts = [
        ", ".join(
            [bases[str(basis)], *(f"{names[str(n)]} {v:.3f}" for n, v in row.dropna().items())]
        )
        for basis, row in median_kappas(ds).dropna(how="all").iterrows()
    ]
    return [f"Medians over raters: {'; '.join(parts)}."] if parts else []


def placement(ds: xr.Dataset) -> list[str]:
    """What the region map says that the tree beats, and what it did beat."""
    rules = [rule_named(ds, name) for name in ("hct", "majority", "machine")]
    if None in rules or "predicted_accuracy" not in ds or "truth" not in ds.dims:
        return []

    def beats(accuracy: xr.DataArray) -> str:
        tree, majority, machine = accuracy.sel(rule=rules).values
        leads = np.round(tree - np.array([majority, machine]), 9)
        code = region(np.isfinite(leads).all(), *leads)
        return _BEATS.get(Region(int(code)), "an unknown set, as the model has no such kappas")

    predicted = ds["predicted_accuracy"].sel(model="opinion-leader")
    return [
        f"On the region map the tree beats {beats(predicted.sel(fit='pooled'))}. "
        f"Placed as in the paper, by κ on decisions, it beats {beats(predicted.sel(fit='paper'))}. "
        f"Observed in sample, it beats {beats(at_best_threshold(ds)['accuracy'])}."
    ]
