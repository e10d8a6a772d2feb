"""The models' parameters, as a table gives them.

They are moments of each case's counts, so they hold however few cases two raters share: a random
pair of a case's agents disagrees with a known chance, and κ follows from the mean of that.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.models import scores
from tiebreak.models.agents import cohen_kappa
from tiebreak.tables.study.answers import NONE, Answers
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.keys import Numbers, distinct

_ANY_AUC = 0.75  # the cuts are placed by the table's own shares, so any would give the same


class _Agents(NamedTuple):
    """Those of one kind on each case: how many there are, and how many of them are right."""

    size: Ints
    right: Ints


def skills(
    cases: Cases,
    answers: Answers,
    verdicts: Sequence[Numbers],
    roles: Mapping[str, str],
    reference: str | None,
) -> dict[str, Floats]:
    """Accuracies and kappas under the models' names, as [fit, truth]: pooled, and by class.

    The machines with these `verdicts` count as alike. `roles` has the table's name for each. Each
    κ is with the raters of the role `reference`, or else with any rater.
    """
    kinds = {"h": _humans(cases, _of_role(answers, reference) if reference else answers)}
    kinds |= {name: _humans(cases, _of_role(answers, role)) for name, role in roles.items()}
    if verdicts:
        right = np.sum([says[cases.index] == cases.truth for says in verdicts], axis=0)
        kinds["m"] = _Agents(np.full(len(cases), len(verdicts)), right)
    # Cases that are alike in all of this count as one.
    group, example = distinct([cases.positive, *(each for kind in kinds.values() for each in kind)])
    kinds = {name: _Agents(size[example], right[example]) for name, (size, right) in kinds.items()}
    positive, weight = cases.positive[example], np.bincount(group, cases.weight)
    weights = weight * np.array([[np.ones_like(positive)] * 2, [~positive, positive]])

    humans = kinds["h"]
    found = {f"p_{name}": _accuracy(kind, weights) for name, kind in kinds.items()}
    found["kappa_hh"] = _kappa(humans, humans, humans.size, weights)
    for name, role in roles.items():
        in_both = kinds[name].size if reference in (None, role) else 0
        found[f"kappa_{name}"] = _kappa(humans, kinds[name], in_both, weights)
    if verdicts:
        found["kappa_hm"] = _kappa(humans, kinds["m"], 0, weights)
    if len(verdicts) > 1:
        found["kappa_mm"] = _kappa(kinds["m"], kinds["m"], len(verdicts), weights)
    return found


def score_cuts(cases: Cases, machine: int, cuts: Mapping[str, float]) -> dict[str, Floats]:
    """By truth: the model's cuts that divide each class as these divide the machine's scores."""
    given, truth = cases.answers.scores[machine, cases.index], np.array([0, 1])
    weights = cases.weight * (cases.truth == truth[:, None])
    found = {"auc_m": np.full(2, _ANY_AUC)}
    for name, cut in cuts.items():
        on_right_side = _mean((given > cut) == cases.positive, weights)
        found[name] = scores.score(_ANY_AUC, ndtri(on_right_side), truth)
    return found


def same_errors(cases: Cases, answers: Answers, verdicts: Sequence[Numbers]) -> dict[str, float]:
    """How often two agents who are both wrong give the same answer. The models start at chance."""
    weight = _answer_weights(cases, answers)
    wrong = np.flatnonzero((weight > 0) & (answers.label != answers.truth[answers.case]))
    case, label, weight = answers.case[wrong], answers.label[wrong], weight[wrong]
    cell, _ = distinct([case, label])
    of_pair = weight / (answers.pool[case] - 1).clip(1)
    alike, both = of_pair @ (np.bincount(cell)[cell] - 1), of_pair @ (answers.tally[0, case] - 1)
    found = {"same_error_hh": alike / both if both else np.nan}
    if verdicts:
        both = sum(weight @ (says[case] != answers.truth[case]) for says in verdicts)
        alike = sum(weight @ (says[case] == label) for says in verdicts)
        found["same_error_hm"] = alike / both if both else np.nan
    chance = 1 / (cases.classes - 1)
    return {name: float(np.maximum(value, chance)) for name, value in found.items()}


def following(cases: Cases, answers: Answers, says: Numbers) -> dict[str, float]:
    """How often raters who disagreed with the machine took its answer, if it was right or wrong."""
    advice = says[answers.case]
    disagreed = (answers.assisted != NONE) & (answers.label != advice)
    right = advice == answers.truth[answers.case]
    weights = _answer_weights(cases, answers) * disagreed * np.array([right, ~right])
    took = np.nan_to_num(_mean(np.asarray(answers.assisted == advice), weights))
    return {"follow_right": took[0], "follow_wrong": took[1]}


def has_pairs(cases: Cases, answers: Answers, role: str) -> bool:
    """Whether most cases have two raters of a role, from whom its own κ follows."""
    return bool(np.median(_of_role(answers, role).pool[cases.index]) >= 2)


def _of_role(answers: Answers, role: str) -> Answers:
    return answers.only(answers.members(role)[answers.rater])


def _humans(cases: Cases, answers: Answers) -> _Agents:
    pool, counted = answers.pool[cases.index], answers.tally[1, cases.index]
    return _Agents(pool, np.where(cases.positive, counted, pool - counted))


def _accuracy(agents: _Agents, weights: Floats) -> Floats:
    return _mean(agents.right / agents.size.clip(1), weights * (agents.size > 0))


def _kappa(ones: _Agents, others: _Agents, in_both: Ints | int, weights: Floats) -> Floats:
    """On being right, between one of each who are not the same agent."""
    pairs = ones.size * others.size - in_both
    split = ones.right * (others.size - others.right) + others.right * (ones.size - ones.right)
    weights = weights * (pairs > 0)
    accuracies = _accuracy(ones, weights), _accuracy(others, weights)
    return np.asarray(cohen_kappa(*accuracies, _mean(split / pairs.clip(1), weights))).round(9)


def _mean(values: Floats | Bools, weights: Floats) -> Floats:
    """For each row of weights, and NaN where they are all 0."""
    total = weights.sum(axis=-1)
    return np.round(weights @ values / np.where(total > 0, total, np.nan), 12)


def _answer_weights(cases: Cases, answers: Answers) -> Floats:
    """By answer: its case's weight, shared among the pool."""
    weight = np.bincount(cases.index, cases.weight, answers.n_cases) / answers.pool.clip(1)
    counted = (answers.label != NONE) & (True if answers.later is None else answers.later == 0)
    return np.asarray(weight[answers.case] * counted)
