"""The page: one sheet for someone who is no statistician, and then what it rests on."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from tiebreak.advice import figures
from tiebreak.advice.report import tables, text
from tiebreak.advice.results import table_along
from tiebreak.output.findings import Finding, findings_of, texts
from tiebreak.output.page import Block, Bullets, Chart, Diagram, Page, Section, Table
from tiebreak.output.summary import Part, cut_off, fitting
from tiebreak.rules import Rule
from tiebreak.rules.wording import in_words, stages
from tiebreak.tables.study.phrases import capital

TITLE = "Which rule should you use?"
_CHEAPER = {
    "constant_is_cheaper": "At these costs, one answer for every case",
    "ineligible_is_cheaper": "A rule that is not eligible",
}
_DOUBTS = {"within_noise", "current_is_cheaper"}
_FOR_SPECIALISTS = ("break_even", "trade_off")
# What fits on the first printed sheet.
_WIDTH, _LEAD_LINES = 86, 14
_GROUPS_SHOWN, _LINES_A_GROUP, _LEAD_AND_GROUP_LINES = 8, 2.3, 29


def advice_page(ds: xr.Dataset, groups: Mapping[str, xr.Dataset], reading: Sequence[str]) -> Page:
    found = tables.overall_findings(ds)
    plain = [each for each in found if not _is_for_later(each)]
    if "constant_is_cheaper" in {each.code for each in plain}:
        plain = [each for each in plain if each.code != "ineligible_is_cheaper"]
    parts = [_paragraph(each.text, _rank(each)) for each in text.headline(plain)]
    room = _LEAD_LINES
    if "group" in ds.dims:
        parts.append(_paragraph(tables.rules_of_groups(groups), text.ANSWER))
        room = _LEAD_AND_GROUP_LINES - math.ceil(_LINES_A_GROUP * min(len(groups), _GROUPS_SHOWN))
    kept, left = fitting(parts, room)
    warned = any(part.rank == text.WARNING for part in left)
    verdict = _verdict(groups) + (" Read the warnings on the next page too." if warned else "")
    lead = [verdict, *(" ".join(part.text.split()) for part in kept)]
    rest = [each.text for each in found if " ".join(each.text.split()) not in lead]
    basis = Section("What this rests on", [Bullets([*rest, *reading])])
    if "group" in ds.dims:
        return _of_groups(ds, groups, lead, basis, found)
    caption = "Lower is cheaper. Each grey dot is a rule that was tried."
    sheet: list[Block] = [
        tables.per_thousand(ds),
        _diagram(ds["best_rule"].item(), "The advised rule"),
    ]
    sheet.append(Chart(figures.frontier(ds, title=""), caption))
    prices = Chart(
        figures.cost_by_price(ds, title=""),
        "Two rules break even at the price where their lines cross.",
    )
    choice = Section("The choice", [tables.options(ds), *tables.options_in_words(ds), prices])
    sections = [basis, choice] if warned else [choice, basis]
    return Page(TITLE, lead, sections, sheet, [_accuracy(ds), _every_rule(ds)])


def _paragraph(sentences: str, rank: int) -> Part:
    """With the lines that it takes in print, and the gap below it."""
    lines = textwrap.fill(sentences, _WIDTH, break_on_hyphens=False, break_long_words=False)
    return Part(f"{lines}\n", rank)


def _rank(found: Finding) -> int:
    """The verdict says that something is cheaper, but not that its costs were only assumed."""
    if found.code == "costs_assumed":
        return text.ANSWER
    return text.CAVEAT if found.code in _CHEAPER else text.rank(found)


def _is_for_later(found: Finding) -> bool:
    """What the sheet's verdict and table say already, or only a specialist asks."""
    if found.code == "in_groups":
        return found.numbers["code"] in {*_CHEAPER, *_DOUBTS}
    return found.code in _FOR_SPECIALISTS


def _verdict(groups: Mapping[str, xr.Dataset]) -> str:
    """Yes or no, after a word on anything that is cheaper than the advice."""
    found = [{each.code: each.numbers for each in findings_of(one)} for one in groups.values()]
    reasons = {
        each["ineligible_is_cheaper"]["reason"] for each in found if "ineligible_is_cheaper" in each
    }
    subjects = dict(_CHEAPER)
    if reasons <= {"unbacked", "band"}:
        subjects["ineligible_is_cheaper"] = (
            "Letting the machine decide cases with no human behind it"
        )
    opening = ""
    for code, what in subjects.items():
        if not opening and (cheaper := sum(code in each for each in found)):
            where = " in some groups" if cheaper < len(found) else ""
            opening = f"{what} is cheaper than the advice{where}"
    clear = [each["saving"] for each in found if "saving" in each and not _DOUBTS & set(each)]
    if len(groups) > 1:
        answer = f"switching clearly saves money in {len(clear)} of {len(groups)} groups"
    elif clear and clear[0]["amount"] > 0:
        answer = f"switch: the advised rule costs {clear[0]['amount'] / clear[0]['paid']:.0%} less"
    else:
        answer = "there is no reason to switch"
    return f"{opening}. Short of that, {answer}." if opening else f"{capital(answer)}."


def _of_groups(
    ds: xr.Dataset,
    groups: Mapping[str, xr.Dataset],
    lead: list[str],
    basis: Section,
    said: list[Finding],
) -> Page:
    by = ds.attrs["by"]
    rules = ds["best_rule"].to_series().value_counts()
    commonest = "The advised rule" if len(rules) == 1 else "The rule that is advised most often"
    first = dict(list(groups.items())[:_GROUPS_SHOWN])
    table, chart = _table_and_chart(ds.isel(group=slice(_GROUPS_SHOWN)), first)
    sections = [basis]
    if len(first) < len(groups):
        some = f"{table.caption}. These are the first {len(first)} of {len(groups)} groups"
        table = replace(table, caption=some)
        sections.append(Section("Every group", _table_and_chart(ds, groups)))
    sheet: list[Block] = [table, _diagram(str(rules.index[0]), commonest), chart]
    compared = Section("The groups compared", [tables.differences_in_words(ds)])
    appendix = [
        Section(
            f"{by}: {name}",
            [
                Bullets(texts(each for each in findings_of(one) if each not in said)),
                tables.options(one),
            ],
        )
        for name, one in groups.items()
    ]
    return Page(TITLE, lead, sections, sheet, [compared, *appendix])


def _table_and_chart(ds: xr.Dataset, groups: Mapping[str, xr.Dataset]) -> tuple[Table, Chart]:
    caption = "A saving is clear where its whole line is right of 0."
    table = tables.groups(groups, ds.attrs["by"], counts=True)
    return table, Chart(figures.savings(ds, title=""), caption)


def _diagram(rule: str, caption: str) -> Diagram:
    return Diagram(stages(Rule.parse(rule)), caption)


def _accuracy(ds: xr.Dataset) -> Section:
    caption = (
        f"The line is the best that eligible rules reach with each effort{_optimistic(ds)}. "
        "Where errors differ in cost, the cheapest rule gives up accuracy to avoid the dearer ones."
    )
    return Section(
        "Accuracy against effort", [Chart(figures.frontier(ds, "accuracy", title=""), caption)]
    )


def _every_rule(ds: xr.Dataset) -> Section:
    """With only the columns that tell rules apart, or it would be wider than a printed page."""
    rules = table_along(ds, "rule").sort_values("expected_cost").dropna(axis=1, how="all")
    table = tables.performance(ds, rules, rules["expected_cost"].head(1))
    if "spend" in rules and not np.allclose(rules["spend"], ds["look_cost"].item() * rules["cost"]):
        table["spend"] = rules["spend"].map("{:,.2f}".format)
    for cut in rules.columns.intersection(["threshold", "low", "high"]):
        table[cut] = rules[cut].map(cut_off)
    if "machine" in rules and len({*rules["machine"]} - {""}) > 1:
        table["machine"] = rules["machine"]
    if not rules["eligible"].all():
        table["eligible"] = rules["eligible"].astype(bool)
    caption = f"The cheapest first{_optimistic(ds)}."
    if "flipped" in rules and rules["flipped"].any():
        caption += " Thresholds are of flipped (negated) scores."
    words = pd.Index([in_words(rule) for rule in rules.index])
    return Section("Every rule searched", [Table(table.set_index([words, rules.index]), caption)])


def _optimistic(ds: xr.Dataset) -> str:
    return ", in sample (optimistic)" if "estimate" in ds.dims else ""
