"""Both models fitted to a table, and what they predict for its rules.

The parameters are moments of each case's counts, so they hold however few cases two raters share:
a random pair of a case's raters disagrees with a known chance, and κ follows from the mean of that.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats
from tiebreak.errors import InputError
from tiebreak.evaluation.comparison import Comparison
from tiebreak.rules import Kind, Rule
from tiebreak.rules.agents import HUMAN, MACHINE
from tiebreak.tables.study.answers import NONE, TIE, Answers
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.keys import Numbers, distinct
from tiebreak.tables.study.study import NAMED_RULES
from tiebreak.tables.study.walking.top import shortlisted
from tiebreak.theory import MODELS, Agents, cohen_kappa, predict

FITS = ["pooled", "by_class", "paper"]


class _Kinds(NamedTuple):
    """The cases that are alike in all that the moments need, as one entry."""

    weight: Floats
    positive: Bools
    pool: Floats
    right: Floats
    machine_right: Bools

    @classmethod
    def of(cls, cases: Cases, answers: Answers, says: Numbers | None) -> "_Kinds":
        pool, counted = answers.pool[cases.index], answers.tally[1, cases.index]
        right = np.where(cases.positive, counted, pool - counted)
        machine_right = (
            np.zeros(len(pool), bool) if says is None else says[cases.index] == cases.truth
        )
        traits = [cases.positive, pool, right, machine_right]
        kind, example = distinct(traits)
        return cls._make([np.bincount(kind, cases.weight), *(each[example] for each in traits)])

    def moments(self, among: Bools | bool = True) -> Agents:
        share = self.right / np.maximum(self.pool, 1)
        split = 2 * share * (self.pool - self.right) / np.maximum(self.pool - 1, 1)

        def mean(values: Floats | Bools, fewest: int = 1) -> float:
            return _mean(values, self.weight * among * (self.pool >= fewest))

        p_h, p_m, p_pairs = mean(share), mean(self.machine_right), mean(share, 2)
        kappa_hm = cohen_kappa(p_h, p_m, mean(abs(share - self.machine_right)))
        kappa_hh = cohen_kappa(p_pairs, p_pairs, mean(split, 2))
        return Agents(p_h, p_m, round(kappa_hh, 9), round(kappa_hm, 9))


def model_fits(
    comparison: Comparison, says: Numbers | None, kappas: dict[str, Any]
) -> dict[str, Any]:
    """The parameters by fit and class, and the predictions by model, rule and fit.

    The paper's fit takes the pooled accuracies, with the raters' mean `kappas` on decisions. More
    classes have the pooled fit alone.
    """
    cases = comparison.study.cases
    answers = shortlisted(cases.answers, NAMED_RULES["hct"])
    kinds = _Kinds.of(cases, answers, says)
    if not kinds.pool.all():  # a rule picked the cases that humans saw
        return {}
    pooled = kinds.moments()
    parameters, further = np.array([[pooled, pooled]]), _advice(cases, answers, says)
    if cases.classes == 2:
        paper = Agents(
            pooled.p_h, pooled.p_m, *(_mean_kappa(kappas, n) for n in Agents._fields[2:])
        )
        by_class = [kinds.moments(kinds.positive == side) for side in (False, True)]
        parameters = np.array([[pooled, pooled], by_class, [paper, paper]])
    else:
        further |= _same_errors(cases, answers, says)
    if says is None:
        parameters[..., 1::2] = np.nan

    variables: dict[str, Any] = {"model": list(MODELS), "fit": FITS[: len(parameters)]}
    for name, values in zip(Agents._fields, parameters.transpose(2, 0, 1), strict=True):
        by_truth = ("fit", "truth"), values
        variables[f"fitted_{name}"] = by_truth if cases.classes == 2 else ("fit", values[:, 0])
    variables |= {"truth": [0, 1]} if cases.classes == 2 else {}
    variables |= {f"fitted_{name}": value for name, value in further.items()}
    # Without pairs of answers to give κ_HH, nothing can be said about rules that ask two humans.
    rules = [_as_modelled(comparison, rule, kinds.pool.max(), further) for rule in comparison.rules]
    return variables | _predictions(rules, parameters, cases, further)


def _predictions(
    rules: Sequence[Rule | None], parameters: Floats, cases: Cases, further: dict[str, float]
) -> dict[str, Any]:
    usable = np.where(np.isnan(parameters), [0.5, 0.5, 0, 0], parameters)
    negatives, positives = (Agents(*each) for each in usable.transpose(1, 2, 0))
    settings: dict[str, Any] = {name: v for name, v in further.items() if not np.isnan(v)}
    if cases.classes == 2:
        settings |= {"negatives": negatives, "prevalence": cases.prevalence}
    else:
        settings["classes"] = cases.classes
    known = np.array([rule is not None for rule in rules])
    values = np.full((2, len(MODELS), len(rules), len(parameters)), np.nan)
    for i, model in enumerate(MODELS if known.any() else ()):
        try:
            found = predict(model, [*filter(None, rules)], positives, **settings)
        except InputError:  # a rule too large for the formulas
            break
        values[:, i, known] = found.accuracy, found.cost
    dims = ("model", "rule", "fit")
    return {"predicted_accuracy": (dims, values[0]), "predicted_cost": (dims, values[1])}


def _as_modelled(
    comparison: Comparison, rule: Rule, largest_pool: float, further: dict[str, float]
) -> Rule | None:
    """The models know interchangeable humans and the one machine that they were fitted to."""
    anchor, columns = comparison.anchor, comparison.study.candidates_of(rule)
    humans = [agent for agent in rule.agents if agent.is_human]
    advised = any(agent.kind is Kind.ADVISED for agent in humans)
    if rule.has_triage or len(rule.machines) > 1 or any(agent.role != HUMAN for agent in humans):
        return None
    if (len(humans) > 1 and largest_pool < 2) or (advised and "follow_right" not in further):
        return None
    fitted = () if anchor is None else anchor.winner.columns[:1]
    if rule.has_machine and not advised and all(each.columns != fitted for each in columns):
        return None
    return rule.recast(dict.fromkeys(rule.machines, MACHINE))


def _mean(values: Floats | Bools, weight: Floats) -> float:
    return round(float(weight @ values / max(weight.sum(), TIE)), 12)


def _mean_kappa(kappas: dict[str, Any], name: str) -> float:
    on_decisions = kappas[name][1][:, 0] if name in kappas else np.empty(0)
    defined = on_decisions[~np.isnan(on_decisions)]
    return float(defined.mean()) if len(defined) else np.nan


def _answer_weights(cases: Cases, answers: Answers) -> Floats:
    """By answer: its case's weight, shared among the pool."""
    weight = np.bincount(cases.index, cases.weight, answers.n_cases) / answers.pool.clip(1)
    counted = (answers.label != NONE) & (True if answers.later is None else answers.later == 0)
    return np.asarray(weight[answers.case] * counted)


def _same_errors(cases: Cases, answers: Answers, says: Numbers | None) -> dict[str, float]:
    """How often two agents who are both wrong give the same answer. The models start at chance."""
    weight = _answer_weights(cases, answers)
    wrong = np.flatnonzero((weight > 0) & (answers.label != answers.truth[answers.case]))
    case, label, weight = answers.case[wrong], answers.label[wrong], weight[wrong]
    cell, _ = distinct([case, label])
    of_pair = weight / (answers.pool[case] - 1).clip(1)
    alike, both = of_pair @ (np.bincount(cell)[cell] - 1), of_pair @ (answers.tally[0, case] - 1)
    found = {"same_error_hh": alike / both if both else np.nan}
    if says is not None:
        both = weight @ (says[case] != answers.truth[case])
        found["same_error_hm"] = weight @ (says[case] == label) / both if both else np.nan
    chance = 1 / (cases.classes - 1)
    return {name: float(np.maximum(value, chance)) for name, value in found.items()}


def _advice(cases: Cases, answers: Answers, says: Numbers | None) -> dict[str, float]:
    """How often raters who disagreed with the machine took its answer, if it was right or wrong."""
    if answers.assisted is None or says is None:
        return {}
    advice = says[answers.case]
    weight = (
        _answer_weights(cases, answers) * (answers.assisted != NONE) * (answers.label != advice)
    )
    took, right = answers.assisted == advice, advice == answers.truth[answers.case]
    return {
        "follow_right": _mean(took, weight * right),
        "follow_wrong": _mean(took, weight * ~right),
    }
