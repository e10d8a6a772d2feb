"""A ranking for the terminal: what fits on one screen, and the rest."""

from collections.abc import Callable, Sequence

import pandas as pd
import xarray as xr

from tiebreak.output.findings import Finding, Severity
from tiebreak.output.summary import (
    SUMMARY_LINES,
    Part,
    columns,
    fitting,
    paragraphs,
    where_the_rest_is,
)
from tiebreak.ranking.findings import short
from tiebreak.ranking.report.tables import RATES, group_table
from tiebreak.tables.study.groups import MAX_GROUPS

_BEST_SHOWN, _WORST_SHOWN, _BEST_IN_DETAIL, _WORST_IN_DETAIL, _GROUPS_SHOWN = 5, 3, 30, 20, 12
_MUST, _ANSWER, _TABLE, _CAVEAT, _CHECK, _OTHER = range(6)  # the order in which parts get room
# With the warnings, these come before the table.
_LEAD = ("raters_ranked", "groups_ranked", "standings", "poor_work", "group_at_end")
_CAVEATS = ("no_score", "separate_panels", "scored_on_disputes", "scored_on_own_cases")


def summarise(ds: xr.Dataset, raters: pd.DataFrame, findings: Sequence[Finding]) -> tuple[str, str]:
    """The summary and the details."""
    text: Callable[[pd.DataFrame], str]
    if raters.index.nlevels > 1:
        rows, text = group_table(ds, raters).rename(index=short), columns
        ends = [(_GROUPS_SHOWN, 0), (MAX_GROUPS, 0)]
    else:
        rows, text = raters[raters["rank"].notna()], _leaderboard
        ends = [(_BEST_SHOWN, _WORST_SHOWN), (_BEST_IN_DETAIL, _WORST_IN_DETAIL)]
    brief, full = (Part(_cut(rows, top, bottom, text), _TABLE) for top, bottom in ends)
    by_group = [each for each in findings if not _is_brief(each)]
    findings = [each for each in findings if _is_brief(each)]
    first = [each for each in findings if each.severity == Severity.WARNING or each.code in _LEAD]
    last = [each for each in findings if each not in first]
    tables = [brief] if len(rows) else []
    shown, rest = fitting([*map(_part, first), *tables, *map(_part, last)], SUMMARY_LINES - 1)
    details = [part.text for part in [*rest, *map(_part, by_group)] if part != brief]
    if tables and full not in shown:
        details.append(full.text)
    closing = [where_the_rest_is()] if details else []
    return "\n".join([part.text for part in shown] + closing), "\n".join(details).strip("\n")


def _is_brief(found: Finding) -> bool:
    return "group" not in found.numbers or found.severity == Severity.WARNING


def _part(found: Finding) -> Part:
    if "group" in found.numbers:  # the table of groups comes first
        rank = _CAVEAT
    elif found.severity == Severity.WARNING or found.code == "labels_located":
        rank = _MUST
    elif found.severity == Severity.RESULT:
        rank = _CHECK if found.code == "blind_ranking_checked" else _ANSWER
    else:
        rank = _CAVEAT if found.code in _CAVEATS else _OTHER
    return Part(paragraphs([found.text]), rank)


def _leaderboard(rows: pd.DataFrame) -> str:
    board = {
        "rank": rows["rank"].map("{:,}".format),
        "score": rows["score"].map("{:.3f}".format),
        "95% interval": [f"{r.score_low:.3f} to {r.score_high:.3f}" for r in rows.itertuples()],
        "standing": rows["standing"],
        "shared": rows["shared_cases"].map("{:,}".format),
    }
    rates = {head: rows[name].map("{:.3f}".format) for name, head in RATES.items() if name in rows}
    return columns(pd.DataFrame(board | rates).rename(index=short))


def _cut(rows: pd.DataFrame, top: int, bottom: int, text: Callable[[pd.DataFrame], str]) -> str:
    """The first and last rows between blank lines, and how many lie between them."""
    if (hidden := len(rows) - top - bottom) <= 1:
        return f"\n{text(rows)}\n" if len(rows) else ""
    lines = text(pd.concat([rows.head(top), rows.tail(bottom)])).splitlines()
    return "\n".join(["", *lines[: top + 1], f"  ... {hidden:,} more", *lines[top + 1 :], ""])
