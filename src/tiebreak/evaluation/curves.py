"""Each rule on all the cases: at every threshold, or with more classes, by label."""

from typing import Any

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.evaluation.comparison import Comparison
from tiebreak.rules import Rule
from tiebreak.tables.study.candidates import THRESHOLD, Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.decisions import variants
from tiebreak.tables.study.preparing.admission import served_by
from tiebreak.tables.study.searching.search import Result
from tiebreak.tables.study.walking.outcomes import outcomes_of

CURVES = ("accuracy", "balanced_accuracy", "tpr", "fpr", "cost", "spend")


def threshold_curves(comparison: Comparison, tuned: dict[str, Floats]) -> dict[str, Any]:
    """`tuned` has each curve's value by rule, which stands wherever a rule has no threshold."""
    anchor, ranks = comparison.anchor, comparison.study.cases.ranks
    if anchor is None or THRESHOLD not in anchor.winner.cuts:
        return {name: ("rule", values) for name, values in tuned.items()}
    assert anchor.winner.machine is not None
    drawn = {
        row: found
        for row, rule in enumerate(comparison.rules)
        if (found := _with_anchors_machine(comparison, rule, anchor.winner))
    }
    machines = {anchor.winner.machine, *(candidate.machine for candidate, _ in drawn.values())}
    own = [ranks[machine].thresholds for machine in machines if machine is not None]
    thresholds = own[0] if len(own) == 1 else np.unique(np.concatenate(own))
    curves = {name: values[:, None].repeat(len(thresholds), 1) for name, values in tuned.items()}
    for row, (candidate, result) in drawn.items():
        assert candidate.machine is not None
        along = candidate.cuts.index(THRESHOLD)
        rates = comparison.study.search.whole.curve(candidate, result.cuts, along)
        at = np.arange(len(thresholds))
        if len(own) > 1:
            at = np.searchsorted(ranks[candidate.machine].thresholds, thresholds, "right") - 1
        for name, curve in curves.items():
            curve[row] = getattr(rates, name)[0, at]
        if not _known_everywhere(candidate, comparison.study.cases):
            for curve in curves.values():
                curve[row, at != result.cuts[along]] = np.nan
    best = anchor.cuts[anchor.winner.cuts.index(THRESHOLD)]
    return {
        "threshold": thresholds,
        "best_threshold": ranks[anchor.winner.machine].thresholds[best],
        **{name: (("rule", "threshold"), curve) for name, curve in curves.items()},
    }


def _with_anchors_machine(
    comparison: Comparison, rule: Rule, anchor: Candidate
) -> tuple[Candidate, Result] | None:
    """The rule with the anchor's machine if it can take it, and its other cuts at their best."""
    study, candidates = comparison.study, comparison.study.candidates_of(rule)
    if not any(THRESHOLD in each.cuts for each in candidates):
        return None
    result = comparison.result(rule)
    alike = [each for each in candidates if each.machine == anchor.machine]
    if alike and result.winner not in alike:
        result = study.search.in_sample(alike, comparison.objective(rule))
    return (result.winner, result) if THRESHOLD in result.winner.cuts else None


def _known_everywhere(candidate: Candidate, cases: Cases) -> bool:
    """A log may have the answers for its own threshold alone."""
    if candidate.is_open or cases.answers.later is None:
        return True
    opened = Candidate.of(candidate.rule, candidate.columns, cases.answers)
    return bool(served_by(opened, cases).all())


def confusion(result: Result, cases: Cases) -> Floats:
    """With more classes, the share of the cases by truth and decision."""
    decided = outcomes_of(result.winner, cases.answers).decided
    assert decided is not None
    case, label, chance = decided()
    weight, variant = np.zeros(cases.answers.n_cases), np.zeros(cases.answers.n_cases, np.intp)
    weight[cases.index] = cases.weight
    variant[cases.index] = variants(result.winner, cases, result.cuts)
    share = weight[case] * chance[variant[case], np.arange(len(case))]
    cell = cases.answers.truth[case].clip(0).astype(np.intp) * cases.classes + label.clip(0)
    return np.bincount(cell, share, cases.classes**2).reshape(cases.classes, -1).astype(float)
