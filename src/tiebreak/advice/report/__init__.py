"""The result of `advise` as a summary, JSON, tables, a page and a policy."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from tiebreak.advice.report import tables, text
from tiebreak.advice.report.tables import by_group
from tiebreak.advice.results import table_along
from tiebreak.output.findings import Severity, findings_of, records, texts
from tiebreak.output.page import Page
from tiebreak.output.report import Report, scalars
from tiebreak.tables import policy
from tiebreak.tables.study.phrases import Interval


def advice_report(
    ds: xr.Dataset, reading: Sequence[str] = (), folder: Path | None = None
) -> Report:
    """`reading` says what was read. `folder` is where the files will go."""
    groups = by_group(ds)

    def page() -> Page:
        from tiebreak.advice.report.page import advice_page

        return advice_page(ds, groups, reading)

    def files() -> dict[str, pd.DataFrame]:
        if "group" not in ds.dims:
            return _tables(ds)
        own = {name: _tables(one) for name, one in groups.items()}
        keys = next(iter(own.values()))
        joined = {
            key: pd.concat({g: each[key] for g, each in own.items()}, names=["group"])
            for key in keys
        }
        return joined | {"group-differences": tables.group_differences(ds)}

    if "group" in ds.dims:
        facts: dict[str, Any] = {
            "by": ds.attrs["by"],
            "findings": records(tables.overall_findings(ds)),
            "groups": {name: _facts(one) for name, one in groups.items()},
            "group_differences": tables.group_differences(ds),
        }
    else:
        facts = _facts(ds)
    other_lines = len("\n".join(reading).splitlines()) + (folder is not None)
    summary, details = text.summary_and_details(ds, groups, _next_step(ds, folder), other_lines)
    extras = {policy.FILE: ds["policy"].item().encode()}
    return Report("advise", ds, summary, facts | {"read": reading}, files, page, details, extras)


def _tables(ds: xr.Dataset) -> dict[str, pd.DataFrame]:
    found = {
        "options": table_along(ds, "option", "option_"),
        "rules": table_along(ds, "rule").sort_values("expected_cost"),
        "frontier": table_along(ds, "point", "frontier_"),
    }
    return found | ({"saving": table_along(ds, "estimate")} if "estimate" in ds.dims else {})


def _facts(ds: xr.Dataset) -> dict[str, Any]:
    found = findings_of(ds)
    facts = scalars(ds) | {
        "headline": texts(found, Severity.WARNING, Severity.RESULT),
        "notes": texts(found, Severity.NOTE),
        "findings": records(found),
    }
    del facts["policy"]
    if "estimate" in ds.dims:
        saving = Interval.of(ds, "saving", estimate="cross_validated")
        facts["within_noise"] = saving.low <= 0 <= saving.high
        facts["left_out"] = ds["left_out"].to_series().to_dict()
    return facts | _tables(ds)


def _next_step(ds: xr.Dataset, folder: Path | None) -> str:
    if "estimate" not in ds.dims:
        command = "tiebreak advise RATINGS --cases CASES -o advice"
        return f"Next, check it on a table of your own cases:\n  {command}"
    opening = (
        "Next, run it on new cases:"
        if folder
        else "Next, add `-o advice` to write the policy, and run it on new cases:"
    )
    path = shlex.quote(str((folder or Path("advice")) / policy.FILE))
    return f"{opening}\n  tiebreak decide RATINGS --cases CASES --policy {path} -o decisions.csv"
