"""Both models fitted to a table, and what they predict for its rules.

The result shows the fit of any human and the headline's machine. A rule with roles, other machines
or triage is predicted from its own agents, fitted in the same way.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.errors import InputError
from tiebreak.evaluation import moments
from tiebreak.evaluation.comparison import Comparison
from tiebreak.models.agents import Agents
from tiebreak.models.performance import performance
from tiebreak.models.registry import MODELS
from tiebreak.models.requirements import check_rules
from tiebreak.models.roster import Roster
from tiebreak.models.team import Team
from tiebreak.rules import Kind, Rule
from tiebreak.rules.agents import HUMAN, MACHINE
from tiebreak.tables.study.answers import Answers
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.study import NAMED_RULES
from tiebreak.tables.study.walking.outcomes import verdicts_of
from tiebreak.tables.study.walking.top import shortlisted

FITS = ["pooled", "by_class", "paper"]

Parameters = dict[str, Any]
"""Under the models' names, each a number or an array that broadcasts to [fit, truth]."""


class Cast(NamedTuple):
    """The table's agents that the models are fitted to."""

    machines: tuple[tuple[int, float | None], ...] = ()
    """Each one's column, and its threshold if it gives scores."""
    roles: tuple[str, ...] = ()
    band: tuple[float, float] | None = None
    reference: str | None = None
    """The role that stands in for `H` where a rule has none. Mixed roles fit one agent badly."""

    @property
    def role_names(self) -> dict[str, str]:
        """What the models call each role, since a user's "hh" would clash with theirs."""
        return {role: f"role{i}" for i, role in enumerate(self.roles)}


def model_fits(comparison: Comparison, kappas: Mapping[str, Floats]) -> dict[str, Any]:
    """The parameters by fit and class, and the predictions by model, rule and fit.

    The paper's fit takes the pooled accuracies, with the raters' mean `kappas` on decisions. More
    classes have the pooled fit alone.
    """
    cases = comparison.study.cases
    answers = shortlisted(cases.answers, NAMED_RULES["hct"])
    if not answers.pool[cases.index].all():  # a rule picked the cases that humans saw
        return {}
    usual = Cast(tuple(filter(None, [comparison.anchor_machine])))
    shown = fitted(cases, answers, usual)
    if cases.classes == 2:
        shown = _with_papers_fit(shown, kappas)
    fits = FITS[: len(shown["p_h"])]

    rows = defaultdict(list)
    for row, rule in enumerate(comparison.rules):
        if (cast := _cast_of(comparison, rule, usual, answers)) is not None:
            rows[cast].append(row)
    predicted = np.full((2, len(MODELS), len(comparison.rules), len(fits)), np.nan)
    for cast, own in rows.items():
        parameters = shown if cast == usual else fitted(cases, answers, cast)
        found = _predicted([comparison.rules[row] for row in own], cast, parameters, cases)
        predicted[:, :, own, : found.shape[-1]] = found
    dims = ("model", "rule", "fit")
    return _variables(shown, cases.classes) | {
        "model": list(MODELS),
        "fit": fits,
        "predicted_accuracy": (dims, predicted[0]),
        "predicted_cost": (dims, predicted[1]),
    }


def fitted(cases: Cases, answers: Answers, cast: Cast) -> Parameters:
    """The pooled fit, and with two classes that by class."""
    verdicts = [verdicts_of(answers, *machine) for machine in cast.machines]
    roles = {name: role for role, name in cast.role_names.items()}
    found: Parameters = moments.skills(cases, answers, verdicts, roles, cast.reference)
    if cases.classes > 2:
        found = {name: values[:1] for name, values in found.items()}
        found |= moments.same_errors(cases, answers, verdicts)
    if answers.assisted is not None and verdicts:
        found |= moments.following(cases, answers, verdicts[0])
    if cast.band is not None:
        ((column, threshold),), (low, high) = cast.machines, cast.band
        assert threshold is not None
        cuts = {"low": low, "threshold": threshold, "high": high}
        found |= moments.score_cuts(cases, column, cuts)
    return found


def _with_papers_fit(parameters: Parameters, kappas: Mapping[str, Floats]) -> Parameters:
    added = {}
    for name in parameters.keys() & Agents._fields:
        paper = parameters[name][0, 0]
        if name in kappas:
            defined = kappas[name][~np.isnan(kappas[name])]
            paper = defined.mean() if len(defined) else np.nan
        added[name] = np.vstack([parameters[name], [paper, paper]])
    return parameters | added


def _variables(parameters: Parameters, classes: int) -> dict[str, Any]:
    variables = {f"fitted_{name}": np.nan * parameters["p_h"] for name in Agents._fields}
    variables |= {f"fitted_{name}": values for name, values in parameters.items()}
    if classes > 2:
        return {n: ("fit", v[:, 0]) if np.ndim(v) else v for n, v in variables.items()}
    by_truth = {n: (("fit", "truth"), v) if np.ndim(v) else v for n, v in variables.items()}
    return by_truth | {"truth": [0, 1]}


def _cast_of(comparison: Comparison, rule: Rule, usual: Cast, answers: Answers) -> Cast | None:
    """None where the table lacks a parameter, or the models have no such team."""
    study, humans = comparison.study, [agent for agent in rule.agents if agent.is_human]
    if len(humans) > 1 and answers.pool[study.cases.index].max() < 2:  # nothing gives κ_HH
        return None
    if any(agent.kind is Kind.ADVISED for agent in humans) and not usual.machines:
        return None
    cast = usual._replace(roles=tuple(sorted({agent.role for agent in humans} - {HUMAN})))
    if all(agent.role != HUMAN for agent in humans):
        paired = (role for role in cast.roles if moments.has_pairs(study.cases, answers, role))
        cast = cast._replace(reference=next(paired, None))
    candidates, anchors = study.candidates_of(rule), dict(usual.machines)
    if not rule.has_triage and any(each.columns in ((), (*anchors,)) for each in candidates):
        return cast
    fixed = study.fixed(comparison.result(rule))
    thresholds = fixed.thresholds | anchors
    cast = cast._replace(machines=tuple((i, thresholds.get(i)) for i in fixed.columns))
    if not rule.has_triage:
        return cast
    if fixed.low is None or fixed.high is None or len(cast.machines) > 1:
        return None  # the models have scores for two classes and one machine
    return None if cast.machines[0][1] is None else cast._replace(band=(fixed.low, fixed.high))


def _predicted(rules: Sequence[Rule], cast: Cast, parameters: Parameters, cases: Cases) -> Floats:
    """Accuracy and cost, as [which, model, rule, fit]. NaN where a model does not allow the fit."""
    shape, names = parameters["p_h"].shape, cast.role_names
    found = np.full((2, len(MODELS), len(rules), shape[0]), np.nan)
    if any(np.isnan(parameters[f"p_{name}"]).any() for name in names.values()):
        return found  # as of arbiters, who see only disputes
    # A κ is undefined where someone is always right, and then makes no difference.
    given = {n: np.nan_to_num(v) for n, v in parameters.items() if np.ndim(v) or not np.isnan(v)}
    given |= {"classes": cases.classes, "prevalence": min(cases.prevalence, 1)}
    negatives, positives = (
        {name: np.broadcast_to(values, shape)[:, truth] * 1.0 for name, values in given.items()}
        for truth in (0, 1)
    )
    roster = replace(Roster.of(positives, (*names.values(),)), by_class=cases.classes == 2)
    known = {}
    for i, rule in enumerate(rules):
        roles = {agent: names[agent.role] for agent in rule.agents if agent.role in names}
        modelled = roster.bind(rule.recast(roles | dict.fromkeys(rule.machines, MACHINE)))
        try:
            check_rules([modelled], roster, given)
        except InputError:  # it is too large for the formulas
            continue
        known[i] = modelled
    for m, model in enumerate(MODELS.values()):
        if model.HAS_SCORES or not roster.score:
            team = Team(model, roster, negatives, positives)
            for i, each in zip(known, performance(team, [*known.values()]), strict=True):
                for which, values in enumerate([each.accuracy, each.cost]):
                    found[which, m, i] = np.where(team.feasible, values, np.nan)
    return found
