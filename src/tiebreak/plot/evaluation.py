"""Figures of the result of `evaluate`, the confirmation-tree paper's among them."""

from tiebreak.evaluation.figures.agents import placement, rater_kappas
from tiebreak.evaluation.figures.outcomes import assignments, confusion, errors, group_gains
from tiebreak.evaluation.figures.rivals import contrasts, crowd_sizes
from tiebreak.evaluation.figures.rules import at_best_auc, at_lowest_cost, rule_accuracy
from tiebreak.evaluation.figures.thresholds import (
    error_rates,
    error_rates_near_tree,
    threshold_curves,
)

__all__ = [
    "assignments",
    "at_best_auc",
    "at_lowest_cost",
    "confusion",
    "contrasts",
    "crowd_sizes",
    "error_rates",
    "error_rates_near_tree",
    "errors",
    "group_gains",
    "placement",
    "rater_kappas",
    "rule_accuracy",
    "threshold_curves",
]
