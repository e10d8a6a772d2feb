"""The first printed sheet: yes or no, what would change in 1,000 cases, the rule, one figure."""

from collections.abc import Mapping
from itertools import accumulate

import pandas as pd
import xarray as xr

from tiebreak.errors import option
from tiebreak.evaluation.counts import changes, counts
from tiebreak.evaluation.figures.outcomes import errors, group_gains
from tiebreak.evaluation.groups import each_group
from tiebreak.evaluation.report import prose
from tiebreak.evaluation.report.answers import UNTOLD, USELESS, Answer, answer, was_run
from tiebreak.output.findings import Severity, findings_between_groups, findings_of, texts
from tiebreak.output.page import Block, Chart, Diagram, Table
from tiebreak.rules import Rule
from tiebreak.rules.wording import named, stages
from tiebreak.tables.study.phrases import capital

MAX_GROUPS, LEAD_LINES = 8, 19  # more would not fit on one sheet
_LINES_A_GROUP, _LETTERS_A_LINE = 1.5, 100
CUT_OFFS = "cut_offs"
IN_FULL = ("error_changes", "effort", CUT_OFFS, "machine_chosen")
"""The findings whose gist the sheet's table and diagram give."""
_HEADINGS = {"missed": "missed cases", "wrong": "wrong answers", "looks": "human looks"}


def question(ds: xr.Dataset) -> str:
    groups = each_group(ds)
    if any(prose.found(one, "promises") for one in groups.values()):
        return "Does the policy keep its promise?"
    rules = [_rule(one) for one in groups.values()]
    if any(rule.has_machine for rule in rules) or UNTOLD in map(answer, groups.values()):
        is_tree = all(
            rule.written == Rule.parse("hct").written or not rule.has_machine for rule in rules
        )
        return "Would the confirmation tree help?" if is_tree else "Would the machine help?"
    if any(map(prose.compares, groups.values())):
        return "Would another way to combine the raters help?"
    return "How should these raters be combined?"


def lead(ds: xr.Dataset) -> list[str]:
    """The answer, then whatever could make it mislead, then its grounds."""
    groups = each_group(ds)
    answers = {name: answer(one) for name, one in groups.items()}
    if "group" in ds.dims:
        warnings = [
            *prose.warnings_across(groups),
            *texts(findings_between_groups(ds), Severity.WARNING),
        ]
        grounds = prose.across_groups(groups)
    else:
        warnings = texts(findings_of(ds), Severity.WARNING)
        grounds = texts((f for f in findings_of(ds) if f.code not in IN_FULL), Severity.RESULT)
    opening = _in_all(answers, "group" in ds.dims)
    if any(one["reference"] == "consensus" for one in groups.values()):
        opening += " Here an error is a disagreement with the other raters."
    if warnings:
        opening += " Read on before you rely on that."
    rest = [*warnings, *_worst(groups, answers), *grounds]
    return [opening, *_fitting(rest, len(groups) if "group" in ds.dims else 0)]


def _fitting(paragraphs: list[str], groups: int) -> list[str]:
    """The first that fit above the table of so many groups, and at least one."""
    room = LEAD_LINES - int(_LINES_A_GROUP * min(groups, MAX_GROUPS))
    lines = accumulate(2 + len(text) // _LETTERS_A_LINE for text in paragraphs)  # with a gap
    kept = paragraphs[: max(sum(used <= room for used in lines), 1)]
    return kept if kept == paragraphs else [*kept, "The rest is on the next page."]


def _in_all(answers: Mapping[str, Answer], are_groups: bool) -> str:
    kinds = list(answers.values())
    if len(set(kinds)) == 1:
        return kinds[0].sentence + (" That holds in every group." if are_groups else "")
    tally = pd.Series([kind.word for kind in kinds]).value_counts()
    if len(tally) == 1:
        return f"In every group the answer is: {tally.index[0]}."
    return f"It depends on the group: {', '.join(f'“{word}” in {n}' for word, n in tally.items())}."


def _worst(groups: Mapping[str, xr.Dataset], answers: Mapping[str, Answer]) -> list[str]:
    """The largest loss that an interval allows, where the difference is within noise."""
    answered = [name for name in groups if answers[name] not in (USELESS, UNTOLD)]
    more = {
        name: changes(groups[name])["wrong"] for name in answered if prose.compares(groups[name])
    }
    losses = {name: each.high for name, each in more.items() if each.low <= 0 < each.high}
    if not losses:
        return []
    name = max(losses, key=losses.__getitem__)
    where = f", in {name}" if name else ""
    return [f"At worst it makes {losses[name]:z.0f} more errors in 1,000 cases{where}."]


def blocks(ds: xr.Dataset) -> list[Block]:
    groups = each_group(ds)
    name, one = next(iter(groups.items()))
    rule = _rule(one)
    if "group" not in ds.dims:
        cut_offs = prose.found(ds, CUT_OFFS)
        how = f"{capital(named(rule))}. {cut_offs.text if cut_offs else ''}".strip()
        bars = Chart(
            errors(ds),
            "Shorter bars are better. The human looks that each rule takes are at the right.",
        )
        return [_one_table(ds), Diagram(stages(rule), how), bars]
    first = ds.isel(group=slice(MAX_GROUPS))
    is_shared = all(each["subject"] == one["subject"] for each in groups.values())
    how = capital(named(rule)) + ("." if is_shared else f", the rule for {name}. Groups differ.")
    return [group_table(first, len(groups)), Diagram(stages(rule), how), *group_chart(first)]


def _rule(ds: xr.Dataset) -> Rule:
    """The headline's rule, knowing which of its roles are machines."""
    rule = Rule.parse(ds["subject"].item())
    machines = [str(name) for name in ds["machine_column"].values] if "machine_column" in ds else []
    folded = {name.casefold() for name in machines}
    humans = [agent.role for agent in rule.agents if agent.role.casefold() not in folded]
    return rule.for_team(humans, machines, int(ds["n_classes"])) if machines else rule


def _one_table(ds: xr.Dataset) -> Table:
    roles = ("Baseline", "Now") if was_run(ds) else ("Now", "Proposed")
    rules = dict(zip(roles, (ds["baseline"].item(), ds["subject"].item()), strict=True))
    if not prose.compares(ds):
        rules = {"The rule": ds["subject"].item()}
    whole = counts(ds, list(rules.values())).round()
    table = whole.map(lambda count: "–" if pd.isna(count) else f"{count:z,.0f}")
    table.index = pd.Index([f"{role}: {prose.rule_in_words(ds, r)}" for role, r in rules.items()])
    caption = f"Expected in 1,000 cases like these.{_unsettled(ds)}"
    if prose.compares(ds):
        more = changes(ds)
        table.loc["Change"] = [f"{c:+z,.0f}" if pd.notna(c) else "" for c in whole.diff().iloc[1]]
        table.loc["95% interval of the change"] = [
            f"{more[c].low:+z,.0f}\xa0to\xa0{more[c].high:+z,.0f}" if c in more else ""
            for c in table
        ]
        caption += _now_is_the_baseline(ds)
    return Table(table.rename(columns=_HEADINGS).rename_axis("in 1,000 cases"), caption)


def _unsettled(ds: xr.Dataset) -> str:
    if "cv_unsettled" not in ds:
        return ""
    share = float(ds["cv_unsettled"].where(ds["rule"] == ds["subject"]).max())
    if not 1000 * share >= 0.5:  # which rounds to none
        return ""
    return (
        f" Up to {1000 * share:,.0f} lack an answer that the rule needs, and count as half right."
    )


def _now_is_the_baseline(ds: xr.Dataset) -> str:
    if was_run(ds):
        return ""
    return f" If you work in another way now, give that rule as {option('baseline')}."


def group_table(ds: xr.Dataset, total: int) -> Table:
    rows = {}
    for name, one in each_group(ds).items():
        pair = counts(one, list(dict.fromkeys([one["baseline"].item(), one["subject"].item()])))
        cells = {c: "\xa0→\xa0".join(f"{count:z,.0f}" for count in pair[c].dropna()) for c in pair}
        rows[name] = {"answer": answer(one).word} | cells
    table = pd.DataFrame.from_dict(rows, orient="index").rename(columns=_HEADINGS)
    arrow = "baseline → now" if was_run(one) else "now → under the proposed rule"
    some = f" These are the first {len(rows)} of {total} groups." if len(rows) < total else ""
    caption = f"Expected in 1,000 cases, {arrow}.{some}{_unsettled(ds)}{_now_is_the_baseline(one)}"
    return Table(table.rename_axis("group"), caption)


def group_chart(ds: xr.Dataset) -> list[Block]:
    if not any(map(prose.compares, each_group(ds).values())):
        return []
    caption = "Each line is a 95% interval. One that crosses zero, in grey, is within noise."
    return [Chart(group_gains(ds), caption)]
