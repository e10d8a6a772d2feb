"""The result of `plan` as a summary, JSON, tables and a page."""

import shlex

import pandas as pd
import xarray as xr

from tiebreak.output.findings import Severity, findings_of, records, texts
from tiebreak.output.page import Block, Bullets, Chart, Page, Section, Table
from tiebreak.output.report import Report, scalars
from tiebreak.output.summary import (
    SUMMARY_LINES,
    Part,
    columns,
    fitting,
    paragraphs,
    where_the_rest_is,
)

_ANSWER, _SIZES, _DESIGNS, _NOTES = range(4)  # the order in which parts get room
_METHOD = (
    "Power is the share of simulated studies in which the 95% interval that evaluate gives for the "
    "gain, at a threshold fixed beforehand, lies above zero. Raters do not see each other's "
    "answers, and each rule is scored over all ordered draws of a case's raters."
)


def plan_report(ds: xr.Dataset, sizes_asked: bool = False, other_lines: int = 0) -> Report:
    findings = findings_of(ds)
    lead = [*texts(findings, Severity.RESULT), *texts(findings, Severity.WARNING)]
    notes = texts(findings, Severity.NOTE)
    designs = ds[["cases_needed", "ratings_needed"]].to_dataframe().dropna().astype(int)
    power = ds[["power", "power_se"]].to_dataframe()
    by_size = _power_in_words(ds)
    summary, details = _summary_and_details(ds, lead, designs, notes, sizes_asked, other_lines)
    facts = {
        **ds.attrs,
        **scalars(ds.drop_vars("findings")),
        "designs": designs,
        "power_by_size": power,
        "findings": records(findings),
    }

    def page() -> Page:
        from tiebreak.planning.figures import power_curves

        caption = "The chance of showing the gain. Diamonds mark the cases that are needed."
        sections = [
            Section("Power by size", [Table(by_size, "The chance of showing the gain.")]),
            Section("Assumptions and method", [Bullets(notes), _METHOD]),
        ]
        sheet: list[Block] = []
        if len(designs):
            sheet.append(Table(_designs_in_words(designs), "What each design needs."))
        if ds["gain"] > 0:  # or every curve would lie on the axis
            sheet.append(Chart(power_curves(ds), caption))
        return Page("How large must the study be?", lead, sections, sheet)

    tables = {"designs": designs, "power": power}
    return Report("plan", ds, summary, facts, lambda: tables, page, details)


def _summary_and_details(
    ds: xr.Dataset,
    lead: list[str],
    designs: pd.DataFrame,
    notes: list[str],
    sizes_asked: bool,
    other_lines: int,
) -> tuple[str, str]:
    """`other_lines` are those that the command prints beside the summary."""
    by_size = Part(f"\nThe chance of showing the gain:\n{columns(_power_in_words(ds))}", _SIZES)
    parts = [Part(paragraphs(lead), _ANSWER)]
    if len(designs) > 1:
        parts.append(Part(f"\n{columns(_designs_in_words(designs))}", _DESIGNS))
    if sizes_asked:
        parts.append(by_size)
    if notes:
        parts.append(Part(f"\n{paragraphs(notes)}", _NOTES))
    closing = ["", where_the_rest_is()]
    if len(designs):
        rule, baseline = (shlex.quote(ds.attrs[name]) for name in ("rule", "baseline"))
        compared = f"--rule {rule} --baseline {baseline}"
        closing += ["Next, run the study, and then:", f"  tiebreak evaluate RATINGS {compared}"]
    kept, left = fitting(parts, SUMMARY_LINES - other_lines - len(closing))
    if not sizes_asked:
        left.append(by_size)
    summary = "\n".join([*(part.text for part in kept), *closing])
    return summary, "\n".join(part.text for part in left).strip("\n")


def _designs_in_words(designs: pd.DataFrame) -> pd.DataFrame:
    shown = designs.map("{:,}".format).set_axis(["cases", "ratings"], axis=1)
    return shown.rename(index=str).rename_axis("raters a case")


def _power_in_words(ds: xr.Dataset) -> pd.DataFrame:
    frame = pd.DataFrame(ds["power"].to_pandas()).dropna(axis=1)
    headings = ["1 rater" if raters == 1 else f"{raters} raters" for raters in frame]
    return frame.map("{:.0%}".format).rename(index="{:,}".format).set_axis(headings, axis=1)
