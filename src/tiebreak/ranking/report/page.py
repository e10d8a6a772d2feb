"""The page of a ranking. Figure numbers are those of the similarity paper."""

from collections.abc import Sequence

import pandas as pd
import xarray as xr

from tiebreak.output.findings import Finding, Severity, texts
from tiebreak.output.page import Block, Bullets, Chart, Page, Section, Table
from tiebreak.ranking import figures as plot
from tiebreak.ranking.report.sentences import labels_located, main_metric
from tiebreak.ranking.report.tables import (
    FIRST,
    RATES,
    case_table,
    group_table,
    validation_tables,
)

_METHODS = {
    "clarity": (
        "The score comes from a model in which cases are hard or easy, and each rater has a skill "
        "and habits of their own. Raters are compared on a common mix of cases, and shrunk towards "
        "the pool where they answered few. Raters who copy each other share one vote. Where the "
        "truth of some cases is known, it corrects the scores and the labels."
    ),
    "similarity": (
        "The score is the similarity paper's: the share of cases on which two raters agree, "
        "averaged over a rater's partners. Unlike the default method, it rewards a lean towards "
        "one answer that the pool shares, and easy cases."
    ),
}
_SURENESS = {
    "confidence": "Confidence is the chance that the label is right.",
    "similarity": "Support is the share of the votes.",
    "clarity": "Support is the chance that a large panel of these raters would give the label.",
}
# The sheet leaves out what takes a statistician, or a terminal.
_TECHNICAL = ("blind_ranking_checked", "labels_located", "group_at_end")
_QUEUE_SHOWN, _GROUPS_ON_SHEET = 10, 12


def build(
    ds: xr.Dataset, raters: pd.DataFrame, findings: Sequence[Finding], reading: Sequence[str]
) -> Page:
    grouped, scored = "by" in ds.attrs, bool(ds["score"].count())
    lead = [each for each in findings if _on_sheet(each)]
    rest = [each for each in findings if each not in lead and each.code != "labels_located"]
    of_groups = [each for each in rest if "group" in each.numbers]
    rest = [each for each in rest if "group" not in each.numbers]
    sheet: list[Block] = []
    sections = [
        _labels(ds),
        Section("More findings, and limits", [Bullets(texts(rest))]),
        _raters(ds, raters),
        Section("Method and input", [_METHODS[ds.method], Bullets(reading)]),
    ]
    if grouped:
        table = Table(
            group_table(ds, raters), "Raters credibly above and below each group's median."
        )
        if ds.sizes["group"] <= _GROUPS_ON_SHEET:
            sheet.append(table)
        else:
            sections.insert(0, Section("The groups", [table]))
    if scored:
        caption = (
            "A dot for each rater in each group."
            if grouped
            else "Each rater's score, best first. A bar is a 95% interval; where it clears the "
            "median, the rater is credibly above or below it."
        )
        sheet.append(Chart(plot.scores(ds), caption))
    appendix = [_agreement(ds)] if scored and not grouped else []
    if appendix and "spearman" in ds and ds["blind_score"].count():
        appendix = [_individuals(ds), _selection(ds), _groups(ds), *appendix]
    if of_groups:
        appendix = [Section("Group by group", [Bullets(texts(of_groups))])]
    sections = [section for section in sections if section.blocks != [Bullets([])]]
    appendix = [section for section in appendix if section.blocks]
    return Page("Who are the good raters?", texts(lead), sections, sheet, appendix)


def _on_sheet(found: Finding) -> bool:
    if "group" in found.numbers:
        return found.code == "audit_contradicts"
    return found.severity != Severity.NOTE and found.code not in _TECHNICAL


def _labels(ds: xr.Dataset) -> Section:
    sure = "confidence" if "confidence" in ds else "consensus_support"
    if "confidence" in ds and not (ds["confidence"] < 1).any():
        return Section("The final labels", ["The truth of every case is known, and is its label."])
    queue = case_table(ds).head(_QUEUE_SHOWN).filter(["case_group", "consensus", sure, "votes"])
    if "label" not in ds.dims:
        queue["consensus"] = queue["consensus"].map({0: ds.negative_label, 1: ds.positive_label})
    names = {"case_group": "group", "consensus": "label", "consensus_support": "support"}
    caption = "The least sure labels. " + _SURENESS.get(sure, _SURENESS[ds.method])
    table = Table(queue.rename(columns=names), caption)
    return Section("The final labels", [labels_located("rank-cases.csv").text, table])


def _raters(ds: xr.Dataset, raters: pd.DataFrame) -> Section:
    wanted = [*FIRST, "work_share", *RATES]
    wanted += ["blind_score"] * (ds.score_measures == "accuracy")
    wanted += ["panel", "panel_rank"] * bool(ds["panel"].max() > 1)
    caption = "Standing says who is credibly above or below the median of their panel."
    table = raters.filter(wanted).rename(columns={"score_low": "low", "score_high": "high"})
    return Section("Every rater", [Table(table, caption, {"work_share": "{:.1%}"})])


def _agreement(ds: xr.Dataset) -> Section:
    distributions = "How the raters differ, and how often pairs of them agree (Fig. S1)."
    network = (
        "Each rater is joined to the three they agree with most, and better raters are nearer the "
        "centre (Fig. S2). Beside it, similarity against agreement with the majority (Fig. S9)."
    )
    charts = [
        Chart(plot.distributions(ds), distributions),
        Chart(plot.agreement(ds), network),
    ]
    credit = (
        'Figure numbers are those of "How to detect high-performing individuals and groups: '
        'Decision similarity predicts accuracy" (Science Advances, 2019).'
    )
    return Section("Who agrees with whom", [credit, *charts])


def _individuals(ds: xr.Dataset) -> Section:
    metric = main_metric(ds)
    scatter = "Each measure against true performance, with a robust line (Figs. 3, S4 and S10)."
    cases = (
        "How far a case's right raters outscore its wrong ones, on kind cases, which the majority "
        "gets right, and on wicked ones (Fig. S3)."
    )
    table = validation_tables(ds)["correlations"].reset_index()
    table = table.replace({"measure": {"_": " "}, "target": {"_": " "}}, regex=True)
    blocks: list[Block] = [
        "Everything here is of the blind score, which the truth had no part in.",
        Chart(plot.validation(ds, metric), scatter),
        Chart(plot.kind_and_wicked(ds), cases),
        Table(table, "All correlations.", {"spearman_p": "{:.2g}"}),
    ]
    return Section("Does agreement find the accurate raters?", blocks)


def _selection(ds: xr.Dataset) -> Section:
    captions = {
        "selected_accuracy": "Raters chosen on training cases, tested on others (Figs. 4 and S5).",
        "selected_trio_accuracy": "The majority of three of those raters (Figs. 6 and S8).",
        "one_of_three_accuracy": "The best and the worst of a random pool of three (Fig. S6).",
    }
    metric = main_metric(ds)
    blocks: list[Block] = [
        Chart(plot.selection(ds, metric, name), caption)
        for name, caption in captions.items()
        if name in ds and ds[name].sel(metric=metric).count()
    ]
    if blocks:
        blocks.insert(0, f"Means over {int(ds['repeats']):,} random splits of the cases.")
    return Section("How many cases does it take?", blocks)


def _groups(ds: xr.Dataset) -> Section:
    metric = main_metric(ds)
    table = pd.DataFrame(
        {
            "members": [", ".join(members) for members in ds["group_members"].values],
            "similarity": ds["group_similarity"].values,
            metric: ds["group_accuracy"].sel(metric=metric).values,
        },
        pd.Index(ds["end"].values, name="group"),
    )
    blocks: list[Block] = [Table(table, "The two ends of the ranking, deciding by majority.")]
    if ds["sampled_slope"].sel(metric=metric).count():
        caption = "Random groups: their members' similarity and their performance (Figs. 5 and S7)."
        blocks.append(Chart(plot.groups(ds, metric), caption))
    return Section("Groups", blocks)
