"""The result of `evaluate` as a summary, JSON, tables and a page."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import xarray as xr

from tiebreak.evaluation.groups import each_group
from tiebreak.evaluation.report import frames, prose
from tiebreak.evaluation.report.summary import NextSteps, summary_and_details
from tiebreak.output.findings import findings_between_groups, findings_of, records, texts
from tiebreak.output.page import Page
from tiebreak.output.report import Report, scalars
from tiebreak.tables import policy

Tabulate = Callable[[xr.Dataset], pd.DataFrame]
_SMALL_TABLES: dict[str, Tabulate] = {
    "rules": frames.rules,
    "gain": frames.gain,
    "contrasts": frames.contrasts,
    "assignments": frames.assignments,
    "promises": frames.promises,
    "recall": frames.recall,
    "confusion": frames.confusion,
    "fits": frames.fits,
    "predictions": frames.predictions,
}


def evaluation_report(
    ds: xr.Dataset, reading: Sequence[str] = (), steps: NextSteps | None = None
) -> Report:
    """`reading` says what was read, and goes on the page and into the JSON."""
    groups, between = each_group(ds), findings_between_groups(ds)
    summary, details = summary_and_details(ds, groups, steps or NextSteps(), len(reading))

    def page() -> Page:
        from tiebreak.evaluation.report.page import evaluation_page

        return evaluation_page(ds, reading, texts(between))

    if "group" in ds.dims:
        facts = {
            "groups": {name: _facts(one) for name, one in groups.items()},
            "skipped": [each.text for each in between if each.code == "group_skipped"],
            "findings": records(between),
            "group_rates": frames.group_rates(ds),
            "group_differences": frames.group_differences(ds),
        }
    else:
        facts = _facts(ds)
    facts |= {"read": list(reading), "seed": ds.attrs["seed"]}
    extras = {policy.FILE: ds["policy"].item().encode()} if "policy" in ds else {}
    return Report(
        "evaluate", ds, summary, facts, lambda: _tables(ds, groups), page, details, extras
    )


def _facts(ds: xr.Dataset) -> dict[str, Any]:
    by_label = {
        name: ds[name].to_series().to_dict() for name in ("left_out", "machine_share") if name in ds
    }
    return {
        "headline": prose.headline(ds),
        **scalars(ds.drop_vars("policy", errors="ignore")),
        **by_label,
        "findings": records(findings_of(ds)),
        "notes": prose.about(ds),
        "trade_off": prose.is_trade_off(ds),
        "machine_adds_nothing": prose.found(ds, "machine_adds_nothing") is not None,
        "commoner_class_accuracy": prose.commonest_class(ds)[1],
        "placement": prose.placement(ds),
        "median_kappas": prose.median_kappas(ds).to_dict("index"),
        **{name: tabulate(ds) for name, tabulate in _SMALL_TABLES.items()},
    }


def _tables(ds: xr.Dataset, groups: Mapping[str, xr.Dataset]) -> dict[str, pd.DataFrame]:
    every = _SMALL_TABLES | {"raters": frames.raters, "thresholds": frames.thresholds}
    stacked = {"groups": frames.group_rates(ds), "group-differences": frames.group_differences(ds)}
    for name, tabulate in every.items():
        frame = pd.concat({group: tabulate(one) for group, one in groups.items()}, names=["group"])
        stacked[name] = frame.reset_index("group", drop="group" not in ds.dims)
    return {name: each.reset_index(drop=True) for name, each in stacked.items() if not each.empty}
