"""The terminal summary, and the details that it has no room for."""

from collections.abc import Mapping
from dataclasses import replace

import xarray as xr

from tiebreak.advice.report import tables
from tiebreak.output.findings import Finding, Severity, findings_of, texts
from tiebreak.output.page import Table
from tiebreak.output.summary import (
    SUMMARY_LINES,
    Part,
    columns,
    fitting,
    more_groups,
    paragraphs,
    where_the_rest_is,
)

_ANSWER = ("advised_rule", "settings", "keep_current", "saving")
_CAVEATS = ("costs_assumed", "trade_off", "close_call", "same_raters", "break_even")
ANSWER, WARNING, CAVEAT, TABLE, OTHER = range(5)
"""The order in which the parts get room."""
_GROUPS_SHOWN = (8, 5, 3)
_FEWEST_LINES = 16


def summary_and_details(
    ds: xr.Dataset, groups: Mapping[str, xr.Dataset], next_step: str, other_lines: int
) -> tuple[str, str]:
    """`other_lines` are those that the command prints beside the summary."""
    found = tables.overall_findings(ds)
    parts = [Part(paragraphs([each.text]), rank(each)) for each in headline(found)]
    if "group" in ds.dims:
        parts.append(Part(paragraphs([tables.rules_of_groups(groups)]), ANSWER))
        versions = [_first_groups(groups, ds.attrs["by"], n) for n in (len(groups), *_GROUPS_SHOWN)]
        rest = [f"{name}:\n{_all_about(one, found)}\n" for name, one in groups.items()]
    else:
        whole = tables.options(ds)
        rules = sum(not name.startswith("always ") for name in whole.frame.index)
        versions = [_printed(replace(whole, frame=whole.frame[:n])) for n in (None, rules, 2)]
        rest = [paragraphs(tables.options_in_words(ds))]
    room = max(SUMMARY_LINES - other_lines, _FEWEST_LINES) - next_step.count("\n") - 3
    for version in versions:  # the longest table that crowds out nothing that matters
        table = Part(f"\n{version}", ANSWER if "group" in ds.dims else TABLE)
        kept, left = fitting([*parts, table], room)
        if all(part.rank > TABLE for part in left):
            break
    more = where_the_rest_is(any(part.rank == WARNING for part in left))
    details = [part.text for part in left if part != table]
    if table in left or version != versions[0]:
        details.append(versions[0])
    details += [*rest, paragraphs(texts(found, Severity.NOTE))]
    summary = [*(part.text for part in kept), "", more, next_step]
    return "\n".join(summary), "\n".join(filter(None, details)).strip("\n")


def headline(found: list[Finding]) -> list[Finding]:
    levels = (Severity.WARNING, Severity.RESULT)
    return [each for level in levels for each in found if each.severity == level]


def rank(found: Finding) -> int:
    if found.severity == Severity.WARNING:
        return WARNING
    return ANSWER if found.code in _ANSWER else CAVEAT if found.code in _CAVEATS else OTHER


def _first_groups(groups: Mapping[str, xr.Dataset], by: str, count: int) -> str:
    shown = dict(list(groups.items())[:count])
    return _printed(tables.groups(shown, by)) + more_groups(len(groups) - len(shown))


def _all_about(group: xr.Dataset, said: list[Finding]) -> str:
    own = [each for each in findings_of(group) if each not in said]
    return f"{paragraphs(texts(own))}\n{_printed(tables.options(group))}"


def _printed(table: Table) -> str:
    return f"{table.caption}:\n{columns(table.frame)}"
