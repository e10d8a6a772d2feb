"""The result of `evaluate` for one table."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from tiebreak.evaluation.assignments import assignments
from tiebreak.evaluation.comparison import Comparison
from tiebreak.evaluation.curves import confusion, threshold_curves
from tiebreak.evaluation.fits import model_fits
from tiebreak.evaluation.headline import Contrasts, headline_findings
from tiebreak.evaluation.kappas import Shared, human_kappas, rater_variables, undefined_kappas
from tiebreak.evaluation.promises import beside_promise, delivered_by, promise_of
from tiebreak.output.findings import encode
from tiebreak.resources import threads
from tiebreak.tables.policy import Procedure
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.study.candidates import AS_GIVEN
from tiebreak.tables.study.contrasts import (
    ESTIMATES,
    ROPE,
    Level,
    contrast,
    interval_variables,
    level,
    measures,
    missing,
)
from tiebreak.tables.study.searching.search import Result
from tiebreak.tables.study.study import Study

Variables = dict[str, Any]


class Evaluation(NamedTuple):
    dataset: xr.Dataset
    ratings: Ratings
    procedure: Procedure
    """The headline's rule, or its best assignment if that matters and the user named no rule."""
    rates: dict[str, Level]
    """The headline's rule, for comparing groups."""


def evaluation(comparison: Comparison) -> Evaluation:
    study, subject = comparison.study, comparison.subject
    shared = Shared.of(study)
    with threads(1) as pool:  # on a large table, the pairs take as long as all the rest
        kappa_hh = pool.submit(human_kappas, shared)
        contrasts, who = _contrasts(comparison), assignments(comparison)
        variables = study.facts() | _by_rule(comparison) | _machines(comparison)
        variables |= _headline(comparison, contrasts) | (who.variables(study) if who else {})
        variables |= rater_variables(study, shared, comparison.anchor_machine, kappa_hh.result())
    kappas = variables.keys() & {"kappa_hh", "kappa_hm"}
    on_decisions = {name: variables[name][1][:, 0] for name in kappas}
    variables |= model_fits(comparison, on_decisions)

    rates = delivered_by(subject.cross_validated, study.cases)
    advised, promised = subject, rates
    if who is not None and who.chosen is not None and not comparison.question.named:
        advised, promised = who.chosen.result, who.chosen.rates
    findings = headline_findings(comparison, contrasts, who, advised)
    if comparison.question.procedure is not None:
        beside, kept = beside_promise(rates, comparison.question.procedure.promised)
        variables, findings = variables | beside, kept + findings
    findings += [*study.findings, *undefined_kappas(shared, variables)]
    ds = xr.Dataset(variables | {"findings": encode(findings)})
    return Evaluation(ds, study.ratings, study.procedure(advised, promise_of(promised)), rates)


def _by_rule(comparison: Comparison) -> Variables:
    study, cases = comparison.study, comparison.study.cases
    rows, confusions, thresholds = [], [], []
    for rule in comparison.rules:
        result = comparison.result(rule)
        rows.append(_row(study, result))
        thresholds.append(study.fixed(result).thresholds)
        if cases.classes > 2:
            confusions.append(confusion(result, cases))
    names = {name: None for row in rows for name in row}
    columns = {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}
    variables: Variables = {name: ("rule", values) for name, values in columns.items()}
    variables["rule"] = [rule.name for rule in comparison.rules]
    variables["rule_words"] = "rule", [comparison.in_words(rule) for rule in comparison.rules]
    if any(len(each) > 1 for each in thresholds):
        machines = range(len(study.ratings.machines))
        table = np.array([[each.get(i) for i in machines] for each in thresholds], float)
        variables["machine_threshold"] = ("rule", "machine_column"), table
    if confusions:
        shares = np.array(confusions)
        present = np.where(cases.class_shares > 0, cases.class_shares, np.nan)
        labels = np.array(study.ratings.classes, object)
        variables |= {
            "label": labels,
            "decision": labels,
            "label_share": ("label", cases.class_shares),
            "recall": (("rule", "label"), shares.diagonal(axis1=1, axis2=2) / present),
            "confusion": (("rule", "label", "decision"), shares * study.n_cases),
        }
    curves = ["accuracy", "balanced_accuracy", *["tpr", "fpr"] * (cases.classes == 2), "cost"]
    curves += ["spend"] * (study.ratings.roles is not None)
    return variables | threshold_curves(comparison, {n: columns[f"tuned_{n}"] for n in curves})


def _row(study: Study, result: Result) -> dict[str, float | str]:
    cases = study.cases
    row: dict[str, float | str] = {}
    for prefix, decisions in {"cv": result.cross_validated, "tuned": result.in_sample}.items():
        rates = decisions.rates(cases)
        right = np.bincount(cases.truth, cases.weight * decisions.mean("right"), cases.classes)
        present = cases.class_shares > 0
        row[f"{prefix}_accuracy"] = float(rates.accuracy)
        row[f"{prefix}_balanced_accuracy"] = (right[present] / cases.class_shares[present]).mean()
        for name in (*("tpr", "fpr") * (cases.classes == 2), "cost", "spend"):
            row[f"{prefix}_{name}"] = float(getattr(rates, name))
    held_out = result.cross_validated
    doubt = missing(held_out)
    interval = level(held_out.right, doubt, cases, cases.sample).interval
    row["cv_accuracy_low"], row["cv_accuracy_high"] = np.clip(interval, 0, 1)
    if study.design.log is not None:
        row["cv_unsettled"] = held_out.share_unsettled(cases)
    if study.skills:
        threshold = AS_GIVEN if result.winner.verdicts else study.threshold(result)
        row |= {"tuned_threshold": threshold, "tuned_machine": study.machine(result)}
    if result.winner.rule.has_triage:
        fixed = study.fixed(result)
        ends = {"tuned_low": fixed.low, "tuned_high": fixed.high}
        row |= {name: end for name, end in ends.items() if end is not None}
    return row


def _contrasts(comparison: Comparison) -> Contrasts:
    cases, subject, rivals = comparison.study.cases, comparison.subject, comparison.rivals()
    distinct = {rival.winner.rule.written: rival for rival in rivals.values()}
    found = {rule: contrast(subject, rival, cases) for rule, rival in distinct.items()}
    differences = {part: found[rival.winner.rule.written] for part, rival in rivals.items()}
    return Contrasts(rivals, differences, list(measures(cases)))


def _headline(comparison: Comparison, contrasts: Contrasts) -> Variables:
    study, rivals = comparison.study, contrasts.rivals
    names = [comparison.rule_of(rival).name for rival in rivals.values()]
    dims, limits = ("against", "estimate", "measure"), list(measures(study.cases).values())
    variables: Variables = {
        **dict(zip(dims, [list(rivals), ESTIMATES, contrasts.measures], strict=True)),
        **interval_variables("difference", dims, list(contrasts.differences.values()), limits),
        "against_rule": ("against", names),
        "baseline": names[0],
        "subject": comparison.rule_of(comparison.subject).name,
        "objective": comparison.aim,
        "rules_named": bool(comparison.question.named),
        "tree_missing": study.refused.get("hct", "") if study.ratings.machines else "",
        "majority_missing": study.refused.get("majority", ""),
    }
    if comparison.tree is None:
        return variables
    paired = contrasts.differences["baseline"]
    if comparison.tree.written != comparison.subject.winner.rule.written:
        paired = contrast(comparison.result(comparison.tree), rivals["baseline"], study.cases)
    gains = [accuracy for accuracy, *_ in paired]
    return variables | {
        **interval_variables("gain", ("estimate",), gains, limit=1),
        "probability_of_gain": ("estimate", [gain.above(0) for gain in gains]),
        "probability_beyond_rope": ("estimate", [gain.above(ROPE) for gain in gains]),
    }


def _machines(comparison: Comparison) -> Variables:
    study, subject = comparison.study, comparison.subject
    result = subject if subject.winner.columns else comparison.anchor
    names = study.ratings.machines
    variables: Variables = {"machine_column": list(names)} if study.skills else {}
    if result is None:
        return variables
    shares = np.zeros(len(names))
    for candidate, share in zip(
        study.candidates_of(result.winner.rule), result.shares, strict=True
    ):
        shares[list(candidate.columns)] += share
    return variables | {
        "machine_share": ("machine_column", shares),
        "machine_flipped": ("machine_column", [name in study.ratings.flipped for name in names]),
        "machine_informs": study.informs(result),
        "threshold_fixed": not result.winner.is_open,
    }
