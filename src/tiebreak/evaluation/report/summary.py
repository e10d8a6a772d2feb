"""The terminal summary, and the details that it has no room for."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import xarray as xr

from tiebreak.evaluation.groups import rivals
from tiebreak.evaluation.report import prose, tables
from tiebreak.evaluation.report.answers import YES, answer
from tiebreak.output.findings import Finding, Severity, findings_between_groups, findings_of
from tiebreak.output.summary import (
    SUMMARY_LINES,
    Part,
    columns,
    fitting,
    more_groups,
    paragraphs,
    where_the_rest_is,
)
from tiebreak.tables import policy
from tiebreak.tables.study.phrases import term

_ANSWERS = ("gain", "best_human_rule", "no_rival", "rule_run", "assignments_differ", "promises")
_SPARE = ("against_humans", "machine_chosen")
_ROWS, _GROUP_ROWS, _FEWEST_LINES = 6, 8, 22
ANSWER, WARNING, RESULT, TABLE, SPARE, NOTE = range(6)


class NextSteps(NamedTuple):
    """What the next command is made of."""

    table: str = "RATINGS"
    """The arguments that read the table."""
    options: str = ""
    """The others that were given, but `-o`."""
    output: Path | None = None


def summary_and_details(
    ds: xr.Dataset, groups: Mapping[str, xr.Dataset], steps: NextSteps, notes: int
) -> tuple[str, str]:
    """The summary leaves room on the screen for so many lines of `notes` about the reading."""
    if "group" in ds.dims:
        parts = _about_groups(ds, groups)
        rest = [
            f"== {name} ==\n{paragraphs(prose.headline(one))}\n\n"
            f"{_titled('Cross-validated', tables.rules_in_words(one))}\n\n"
            + "".join(f"{table}\n\n" for table in _team_tables(one))
            + paragraphs(prose.about(one))
            for name, one in groups.items()
        ]
        rest.insert(0, _titled(tables.GROUPS_CAPTION, tables.groups_in_words(groups)))
    else:
        parts, rest = _about_one(ds), _details(ds)
    closing = _next_step(groups, steps)
    lines = max(SUMMARY_LINES - notes - (steps.output is not None), _FEWEST_LINES)
    kept, left = fitting(parts, lines - len(closing) - 2)
    more = where_the_rest_is(any(part.rank == WARNING for part in left))
    body = "\n".join(part.text for part in kept).replace("\n\n\n", "\n\n").rstrip("\n")
    summary = "\n".join([body, "", more, *closing])
    details = ["\n".join(part.text for part in left).strip("\n"), *rest]
    return summary, "\n\n".join(filter(None, details))


def _about_one(ds: xr.Dataset) -> list[Part]:
    found = findings_of(ds)
    parts = {level: [_part(each) for each in found if each.severity == level] for level in Severity}
    listed = [str(name) for name in ds["rule"].values]
    rules = [ds["subject"].item(), ds["baseline"].item()]
    rules += [name for name in rivals(ds).values() if name in listed]
    rules += listed if ds["rules_named"] else []
    frame = tables.per_thousand(ds, list(dict.fromkeys(rules))[:_ROWS])
    shown = [Part(f"\n{columns(frame.rename_axis('In 1,000 cases'))}\n", TABLE)]
    if who := prose.found(ds, "assignments_differ"):  # the other table is of their average
        frame = tables.assignments_in_words(ds.sel(assignment=who.numbers["assignments"]))
        best = frame.filter(regex="^(?!threshold)").iloc[:_ROWS].rename_axis("Who stands where")
        shown.insert(0, Part(f"\n{columns(best)}\n", TABLE))
    return [*parts[Severity.WARNING], *parts[Severity.RESULT], *shown, *parts[Severity.NOTE]]


def _about_groups(ds: xr.Dataset, groups: Mapping[str, xr.Dataset]) -> list[Part]:
    frame = tables.group_rates_in_words(ds)
    more = more_groups(len(frame) - _GROUP_ROWS)
    between = [_part(each) for each in findings_between_groups(ds)]
    kept = {name: one for name, one in groups.items() if prose.found(one, "promises")}
    short = [name for name, one in kept.items() if _falls_short(one)]
    promised = f"The policy falls short of its promise in {', '.join(short) or 'no group'}."
    return [
        *(Part(paragraphs([text]), WARNING) for text in prose.warnings_across(groups)),
        *(part for part in between if part.rank == WARNING),
        *([Part(paragraphs([promised]), ANSWER)] if kept else []),
        *(Part(paragraphs([text]), ANSWER) for text in prose.across_groups(groups)),
        *(Part(part.text, ANSWER) for part in between if part.rank != WARNING),
        Part(f"\n{columns(frame.iloc[:_GROUP_ROWS])}{more}", ANSWER),
    ]


def _part(found: Finding) -> Part:
    rank = {Severity.WARNING: WARNING, Severity.RESULT: RESULT, Severity.NOTE: NOTE}[found.severity]
    rank = ANSWER if found.code in _ANSWERS else SPARE if found.code in _SPARE else rank
    return Part(paragraphs([found.text]), rank)


def _details(ds: xr.Dataset) -> list[str]:
    fitted = f"The {term(ds, 'accuracy')} in sample, and what two models of raters predict"
    return [
        _titled("Cross-validated", tables.rules_in_words(ds)),
        paragraphs(prose.rules_explained(ds)),
        _titled("Differences in points, with 95% intervals", tables.contrasts_in_words(ds)),
        *_team_tables(ds),
        _titled(fitted, tables.predictions_in_words(ds, ["pooled"])),
        paragraphs([*prose.posterior(ds), *prose.kappas(ds)]),
    ]


def _team_tables(ds: xr.Dataset) -> list[str]:
    found = [
        _titled("Who stands where, against the baseline", tables.assignments_in_words(ds)),
        _titled("Recall, in the classes found least often", tables.recall_in_words(ds)),
    ]
    return [table for table in found if table]


def _titled(heading: str, table: pd.DataFrame) -> str:
    return "" if table.empty else f"{heading}:\n{columns(table)}"


def _falls_short(ds: xr.Dataset) -> bool:
    kept = prose.found(ds, "promises")
    return kept is not None and bool(kept.numbers["short"])


def _is_worth_running(ds: xr.Dataset) -> bool:
    """Whether the policy's rule is new, and clearly better."""
    doubts = ("machine_adds_nothing", "simpler_is_better")
    if any(prose.found(ds, code) for code in doubts) or ds["design"].item() == "log":
        return False
    if who := prose.found(ds, "assignments_differ"):
        return bool(who.numbers["chosen_gain"][1] > 0)
    return answer(ds) == YES


def _next_step(groups: Mapping[str, xr.Dataset], steps: NextSteps) -> list[str]:
    if not all(map(_is_worth_running, groups.values())):
        return [
            "Next, find the rule with the lowest cost at your prices:",
            f"  tiebreak advise {steps.table}",
        ]
    if steps.output is None:
        again = " ".join(filter(None, [steps.table, steps.options]))
        return [
            "Next, write the report, and the policy that `tiebreak decide` runs:",
            f"  tiebreak evaluate {again} -o evaluation",
        ]
    written = shlex.quote(str(steps.output / policy.FILE))
    return [
        "Next, run it on new cases:",
        f"  tiebreak decide NEW.csv --policy {written} -o decisions.csv",
    ]
