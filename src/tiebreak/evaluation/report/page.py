"""report.html for `evaluate`: one sheet with the answer, its grounds, and the paper's figures."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from tiebreak.evaluation.figures import agents, outcomes, rivals, rules, thresholds
from tiebreak.evaluation.figures.panels import MAX_GROUPS, NothingToDraw
from tiebreak.evaluation.groups import each_group
from tiebreak.evaluation.report import prose, sheet, tables
from tiebreak.output.page import Block, Bullets, Chart, Page, Section, Table

_PANELS_A_PAGE = 6
_METHOD = (
    "Each rule is worked out exactly over all ordered draws of distinct raters, averaged within "
    "and then across cases. Thresholds are chosen on four fifths of the cases and scored on the "
    "other fifth, in repeated stratified cross-validation. Intervals reflect the number of cases, "
    "not of repeats, and hold for new cases with these raters."
)
_TERMS = [
    "Figure numbers are those of “The hybrid confirmation tree: A robust strategy for hybrid "
    "intelligence”, by Berger and others (2026).",
    "In sample: chosen and scored on the same cases, which flatters a rule. Cross-validated: "
    "scored on cases that played no part in the choice.",
    "Hierarchy: two humans must both say positive. Polyarchy: either is enough.",
    "κ (kappa): agreement beyond chance, from 0 for none to 1. κ_HH is between two humans, and "
    "κ_HM between a human and the machine.",
    "HDI: the narrowest range that holds the true gain with 95% probability. ROPE: the "
    "differences, within ±1 point, that are too small to matter.",
]
_CAPTIONS: dict[Callable[[xr.Dataset], Figure], str] = {
    outcomes.assignments: "The gain over the baseline with these raters in the rule's places, in "
    "the order asked. M is the machine. A 95% interval that crosses zero is within noise.",
    outcomes.confusion: "What the proposed rule decides for each class. The diagonal is right.",
    rules.rule_accuracy: "Fig. 3. Each rule with its 95% interval, and the humans that it asks.",
    thresholds.error_rates: "Fig. 4. True against false positive rate, in sample. Up and to the "
    "left is better.",
    rivals.contrasts: "Fig. S3. Differences with 95% intervals. Within the band, ±1 point, a "
    "difference is too small to matter.",
    rivals.crowd_sizes: "Fig. S4. Majorities of more and more humans, and what both models "
    "predict.",
    agents.rater_kappas: "Fig. S5. One dot a rater. The paper's κ is on decisions; the models' κ "
    "is on being right.",
    agents.placement: "Fig. S6. The data's place on the opinion-leader model's map, by κ on being "
    "right, and in the paper's variant by κ on decisions.",
    thresholds.error_rates_near_tree: "Fig. S7. Error rates close up. In the shaded corner a rule "
    "makes fewer errors of both kinds than the baseline.",
    rules.at_lowest_cost: "Fig. S8. Each rule, in sample, at the threshold with which the tree "
    "asks the fewest humans.",
    rules.at_best_auc: "Fig. S9. Single-point AUC, in sample, at the threshold that gives the tree "
    "its highest.",
    thresholds.threshold_curves: "Every threshold, in sample. Where the top is flat, the exact "
    "threshold matters little.",
}


class _Parts:
    """Blocks of the page. Groups share each table and each figure."""

    def __init__(self, ds: xr.Dataset) -> None:
        self.ds, self.groups = ds, each_group(ds)

    def said(self, say: Callable[[xr.Dataset], list[str]]) -> list[str]:
        if "group" not in self.ds.dims:
            return say(self.ds)
        return [f"{name}: {' '.join(text)}" for name, g in self.groups.items() if (text := say(g))]

    def table(self, tabulate: Callable[[xr.Dataset], pd.DataFrame], caption: str) -> list[Block]:
        frames = {name: f for name, one in self.groups.items() if not (f := tabulate(one)).empty}
        if not frames:
            return []
        frame = pd.concat(frames, names=["group"]) if "group" in self.ds.dims else frames[""]
        return [Table(frame, caption)]

    def chart(self, draw: Callable[[xr.Dataset], Figure], panels_a_group: int = 1) -> list[Block]:
        """The figure, if this result can fill it. Many groups get one for each printed page."""
        caption, parts = _CAPTIONS[draw], [self.ds]
        if "group" in self.ds.dims:
            count, step = len(self.groups), _PANELS_A_PAGE // panels_a_group
            starts = range(0, min(count, MAX_GROUPS), step)
            parts = [self.ds.isel(group=slice(start, start + step)) for start in starts]
            if count > MAX_GROUPS:
                caption += f" The first {MAX_GROUPS} of {count} groups are drawn."
        charts: list[Block] = []
        for part in parts:
            with suppress(NothingToDraw):
                charts.append(Chart(draw(part), caption))
        return charts


def evaluation_page(ds: xr.Dataset, reading: Sequence[str], between: Sequence[str]) -> Page:
    """`reading` says what was read, and `between` how groups differ or were skipped."""
    parts = _Parts(ds)
    grounds = _of_groups(parts, between) if "group" in ds.dims else _of_one(parts)
    notes = [] if "group" in ds.dims else prose.about(ds)
    return Page(
        sheet.question(ds),
        sheet.lead(ds),
        _sections(grounds | {"Data and method": [Bullets([*reading, *notes]), _METHOD]}),
        sheet.blocks(ds),
        _sections(_appendix(parts)),
    )


def _sections(blocks: dict[str, list[Block]]) -> list[Section]:
    return [Section(heading, each) for heading, each in blocks.items() if each]


def _of_one(parts: _Parts) -> dict[str, list[Block]]:
    return {"The answer in full": [Bullets(prose.headline(parts.ds))], **_details(parts)}


def _of_groups(parts: _Parts, between: Sequence[str]) -> dict[str, list[Block]]:
    ds, groups = parts.ds, parts.groups
    rates = tables.group_rates_in_words(ds)
    said = [*prose.warnings_across(groups), *prose.across_groups(groups), *between]
    every = [sheet.group_table(ds, len(groups))] if len(groups) > sheet.MAX_GROUPS else []
    caption = "The proposed rule in each group, and its gain with a 95% interval."
    return {"The groups side by side": [Bullets(said), *every, Table(rates, caption)]}


def _details(parts: _Parts) -> dict[str, list[Block]]:
    meanings = (text for one in parts.groups.values() for text in prose.rules_explained(one))
    return {
        "Who stands where": [
            *parts.chart(outcomes.assignments),
            *parts.table(
                lambda one: tables.assignments_in_words(one).head(10), "The best, up to ten."
            ),
        ],
        "Class by class": [
            *parts.chart(outcomes.confusion),
            *parts.table(tables.recall_in_words, "The share found, in the classes found least."),
        ],
        "How each rule does": [
            Bullets(list(dict.fromkeys(meanings))),
            *parts.table(
                tables.rules_in_words, "Cross-validated. A threshold is the best on all cases."
            ),
            *parts.table(
                tables.contrasts_in_words, "Cross-validated, in points, with 95% intervals."
            ),
        ],
    }


def _appendix(parts: _Parts) -> dict[str, list[Block]]:
    """The paper's figures, in its order."""
    chart, said, table = parts.chart, parts.said, parts.table
    both_fits = partial(tables.predictions_in_words, fits=["pooled", "by_class"])
    of_groups: dict[str, list[Block]] = {}
    if "group" in parts.ds.dims:
        in_full = said(lambda one: [*prose.headline(one), *prose.about(one)])
        of_groups = {"Each group's answer in full": [Bullets(in_full)], **_details(parts)}
    return {
        **of_groups,
        "The paper's terms": [Bullets(_TERMS)],
        "Accuracy and effort": [*chart(rules.rule_accuracy), *said(prose.posterior)],
        "Trading one error for the other": chart(thresholds.error_rates),
        "How sure the gain is": chart(rivals.contrasts),
        "Larger majorities": chart(rivals.crowd_sizes),
        "How alike the agents are": [*chart(agents.rater_kappas, 2), *said(prose.kappas)],
        "What the models predict": [
            *chart(agents.placement, 2),
            *said(prose.placement),
            *table(both_fits, "Both models' predictions, beside what was observed in sample."),
            *table(tables.fits_in_words, "What the models were given."),
        ],
        "Other thresholds and objectives": [
            *chart(thresholds.error_rates_near_tree),
            *chart(rules.at_lowest_cost),
            *chart(rules.at_best_auc),
            *chart(thresholds.threshold_curves),
        ],
    }
