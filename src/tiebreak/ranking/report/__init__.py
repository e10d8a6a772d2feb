"""The result of `rank` as a summary, JSON, tables and a page."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from tiebreak.output.findings import Finding, Severity, findings_of, records, texts
from tiebreak.output.page import Page
from tiebreak.output.report import Report, scalars
from tiebreak.ranking.findings import short
from tiebreak.ranking.grouping import each_group
from tiebreak.ranking.report import sentences
from tiebreak.ranking.report.summary import summarise
from tiebreak.ranking.report.tables import case_table, rater_table, validation_tables


def report(ds: xr.Dataset, reading: Sequence[Finding] = (), folder: Path | None = None) -> Report:
    """`reading` is what reading the table found, and `folder` where the files will be written."""
    groups = each_group(ds)
    of_group = {name: rater_table(one) for name, one in groups.items()}
    found = {k: [*findings_of(v), *sentences.answer(v, of_group[k])] for k, v in groups.items()}
    if "by" not in ds.attrs:
        raters, findings = of_group[""], found[""]
    else:
        raters = pd.concat(of_group, names=["group"])
        findings = _of_groups(ds, raters, found)
    findings.append(sentences.labels_located(str(folder / "rank-cases.csv") if folder else None))
    findings.sort(key=lambda each: list(Severity).index(each.severity))

    def page() -> Page:
        from tiebreak.ranking.report.page import build

        return build(ds, raters, findings, texts(reading))

    def tables() -> dict[str, pd.DataFrame]:
        return {"raters": raters, "cases": case_table(ds), **validation_tables(ds)}

    summary, details = summarise(ds, raters, findings)
    facts = _facts(ds, groups, raters, [*findings, *reading])
    return Report("rank", ds, summary, facts, tables, page, details)


def _of_groups(
    ds: xr.Dataset, raters: pd.DataFrame, found: dict[str, list[Finding]]
) -> list[Finding]:
    """What all groups found is said once, and the rest under each group's name."""
    first, *others = found.values()
    common = [each for each in first if all(each in theirs for theirs in others)]
    own = [
        _in_group(each, name)
        for name, theirs in found.items()
        for each in theirs
        if each not in common
    ]
    opening = sentences.groups_ranked(len(found), ds.attrs["by"], sentences.meaning(ds))
    common = [each for each in common if each.code != "raters_ranked"]
    return [opening, *_changes_of_side(raters), *common, *own]


def _in_group(found: Finding, name: str) -> Finding:
    """That one group shows nothing is no warning about the others."""
    severity = Severity.NOTE if found.code == "cannot_tell" else found.severity
    numbers = {"group": name, **found.numbers}
    return Finding(found.code, severity, numbers, f"{short(name)}: {found.text}")


def _changes_of_side(raters: pd.DataFrame) -> Iterator[Finding]:
    rows = raters["standing"].reset_index()
    above, below = (
        rows[rows["standing"] == side].drop_duplicates("rater") for side in ("above", "below")
    )
    if len(both := above.merge(below, on="rater")):
        rater, high, low = both.iloc[0][["rater", "group_x", "group_y"]]
        yield sentences.standing_differs(rater, high, low, len(both))


def _facts(
    ds: xr.Dataset, groups: dict[str, xr.Dataset], raters: pd.DataFrame, findings: list[Finding]
) -> Mapping[str, Any]:
    facts = {
        "method": ds.method,
        "score_measures": ds.score_measures,
        "headline": texts(findings, Severity.WARNING, Severity.RESULT),
        "notes": texts(findings, Severity.NOTE),
    }
    if "by" in ds.attrs:
        facts["by"] = {name: _of_pool(one) for name, one in groups.items()}
    else:
        facts |= _of_pool(ds)
    facts |= {"findings": records(findings), "raters": raters, "cases": case_table(ds)}
    return facts | ({"validation": validation_tables(ds)} if "spearman" in ds else {})


def _of_pool(ds: xr.Dataset) -> dict[str, Any]:
    facts = scalars(ds.drop_vars("findings"))
    if "group_members" in ds:
        names = ("members", "similarity")
        facts["groups"] = {
            end: {name: ds[f"group_{name}"].sel(end=end) for name in names}
            for end in ds["end"].values
        }
    return facts
