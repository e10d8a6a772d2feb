"""What a rule makes of each case, exactly, over all ordered draws of its distinct raters.

A machine whose threshold is still open gives a variant for each thing that it could say. Those
of the cut machine are its bands, from the lowest scores up. Each open partner doubles them.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from math import comb
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.errors import InputError
from tiebreak.rules import UNSURE, Agent, Kind, walk
from tiebreak.tables.design.units import sum_by
from tiebreak.tables.study.answers import NONE, TIE, Answers
from tiebreak.tables.study.candidates import HIGH, LOW, THRESHOLD, Candidate
from tiebreak.tables.study.keys import Numbers
from tiebreak.tables.study.walking.advised import copies_by_advised
from tiebreak.tables.study.walking.draws import Draws, Said
from tiebreak.tables.study.walking.patterns import Counts, LabelPatterns, Patterns, TwoClassPatterns
from tiebreak.tables.study.walking.seating import Benches, Seating
from tiebreak.tables.study.walking.top import shortlisted

MAX_PATHS = 10_000
"""Of a walk with more classes, at one time. Eleven humans need 3,000 at most."""
_VALUES_AT_ONCE, _FEWEST_AT_ONCE = 10_000_000, 100  # numbers, and patterns, of one walk


class Measures(NamedTuple):
    right: Floats
    """The chance of a right decision. Half of what is `unsettled` counts."""
    cost: Floats
    spend: Floats
    loss: Floats
    """The expected cost of errors."""
    unsettled: Floats
    """The chance that the rule asks for an answer that the table lacks."""

    @property
    def expected_cost(self) -> Floats:
        return self.loss + self.spend


class Decided(NamedTuple):
    """With more classes: the chance, as [variant, entry], that a case gets a label."""

    case: Ints
    label: Ints
    chance: Floats


@dataclass(frozen=True)
class Outcomes:
    pattern: Ints
    """By case."""
    measures: Measures
    """As [variant, pattern]."""
    decided: Callable[[], Decided] | None = None


def outcomes_of(candidate: Candidate, answers: Answers) -> Outcomes:
    """The same for every value of the candidate's cuts, and worked out once."""
    key = _key(candidate, answers)
    if key not in answers.cache:
        asked = shortlisted(answers, candidate.rule)
        kinds = {agent.kind for agent in candidate.rule.agents}
        mixed = {Kind.HUMAN, Kind.ADVISED} <= kinds and answers.later is None
        answers.cache[key] = (_over_advised if mixed else _walked)(candidate, asked)
    outcomes: Outcomes = answers.cache[key]
    if answers.error_costs is None:
        return outcomes
    if key not in answers.costed:
        answers.costed[key] = _with_error_costs(outcomes, answers.error_costs, answers)
    costed: Outcomes = answers.costed[key]
    return costed


def work_out_lightly(candidates: Iterable[Candidate], answers: Answers) -> None:
    """For many rules with roles of their own: keep their measures, and none of their patterns."""
    by_roles = defaultdict(list)
    for candidate in candidates:
        if _key(candidate, answers) not in answers.cache:
            by_roles[frozenset(agent.role for agent in candidate.rule.agents)].append(candidate)
    for alike in by_roles.values():
        scratch = replace(answers)
        for candidate in alike:
            key, found = _key(candidate, answers), outcomes_of(candidate, scratch)
            answers.cache[key] = answers.costed[key] = replace(found, decided=None)
        scratch.cache.clear()  # it refers to itself, so would wait for the garbage collector


def _key(candidate: Candidate, answers: Answers) -> Hashable:
    return candidate.rule.written, candidate.cuts, *_given(candidate, answers).items()


def _given(candidate: Candidate, answers: Answers) -> dict[Agent, tuple[int, float | None]]:
    """The column and any threshold of each machine whose answers are already settled."""
    fixed, machines = dict(candidate.partners), candidate.voters
    if candidate.rule.has_triage:
        machines = {candidate.rule.machines[0]: candidate.columns[0]} | machines
    return {
        agent: (column, fixed.get(column))
        for agent, column in machines.items()
        if (column in answers.verdicts or fixed.get(column) is not None)
        and not (candidate.verdicts and column == candidate.machine)
    }


def verdicts_of(answers: Answers, machine: int, threshold: float | None) -> Numbers:
    if threshold is None:
        return answers.verdicts[machine]
    return np.where(answers.has_machine(machine), answers.scores[machine] > threshold, NONE)


def _walked(candidate: Candidate, answers: Answers) -> Outcomes:
    places = [agent for agent in candidate.rule.agents if agent.is_human]
    benches, given = Benches.of(answers, places), _given(candidate, answers)
    key = (benches.key, *given.values())
    if key not in answers.cache:
        kind = TwoClassPatterns if answers.classes == 2 else LabelPatterns
        answers.cache[key] = kind.of(benches, [verdicts_of(answers, *g) for g in given.values()])
    patterns: Patterns = answers.cache[key]

    step = max(_VALUES_AT_ONCE // _width(candidate, len(places), patterns), _FEWEST_AT_ONCE)
    parts = [
        _walk(candidate, benches, list(given), patterns.counts(slice(start, start + step)))
        for start in range(0, len(patterns), step)
    ]
    own, positive, settled, cost, spend = np.concatenate(parts, axis=-1)
    unsettled = np.where(settled > 1 - TIE, 0, 1 - settled)

    if isinstance(patterns, TwoClassPatterns):
        right = np.asarray(np.where(patterns.truth == 1, positive, own), float)
        decided = None
    else:
        cells = patterns
        right, decided = own, lambda: Decided(cells.case, cells.label, own[:, cells.of_cell])
        spend = spend if answers.prices is None else cells.over_labels(spend)
    if answers.prices is None:
        spend = cost * answers.look_cost
    elif places and unsettled.any():  # an arbiter whose answer is missing would have been paid
        spend = spend + unsettled * answers.prices[answers.members(places[-1].role)].mean()
    right = right + unsettled / 2
    return Outcomes(patterns.of_case, Measures(right, cost, spend, 1 - right, unsettled), decided)


def _walk(candidate: Candidate, benches: Benches, given: list[Agent], counts: Counts) -> Floats:
    """The chances of the labels 0 and 1 and of any, the looks and their price.

    Each is as [variant, pattern].
    """
    places = [agent for agent in candidate.rule.agents if agent.is_human]
    sizes = counts.named.sum(axis=0) + counts.others.sum(axis=0)
    draws = Draws(counts, Seating(benches, places, sizes), _said(candidate, given, counts))
    outcome = walk(candidate.rule, draws, draws.start, 1.0)
    decided = outcome.decisions
    found = decided.get(0, 0), decided.get(1, 0), sum(decided.values()), outcome.cost, draws.spend
    results = np.empty((len(found), candidate.variants, sizes.shape[1]))
    for row, values in zip(results, found, strict=True):
        row[:] = values
    return results


def _width(candidate: Candidate, humans: int, patterns: Patterns) -> int:
    """About how many numbers a walk holds for each pattern."""
    labels = patterns.most_labels
    if isinstance(patterns, TwoClassPatterns):
        return (humans + 1) ** 2 * candidate.variants
    paths = sum(comb(max(humans - 2, 0), others) * (others + 2) for others in range(labels))
    if paths > MAX_PATHS:
        raise InputError(
            f"rule {candidate.rule.name!r} is too large to follow exactly, since a case has up to "
            f"{labels} different answers. Any rule of up to eleven humans works."
        )
    return paths + labels * (humans + 1) ** 2


def _said(candidate: Candidate, given: list[Agent], counts: Counts) -> Said:
    """What each agent says who is not drawn, as [variant, pattern]."""
    variant = np.arange(candidate.variants)[:, None]
    partners, band = np.divmod(variant, candidate.bands)
    above = {cut: band > i for i, cut in enumerate(candidate.cuts)}
    labels: dict[Agent, Any] = dict(zip(given, counts.given, strict=True))
    for agent, column in candidate.voters.items():
        if column in candidate.open_partners:
            labels[agent] = partners >> candidate.open_partners.index(column) & 1
        elif agent not in labels:
            labels[agent] = above[THRESHOLD]

    said: dict[Agent, Any] = {}
    if candidate.rule.has_triage:
        triage, first = candidate.rule.agents[0], candidate.rule.machines[0]
        sure = above[HIGH] | ~above[LOW] if LOW in above else above[HIGH]
        labels[triage] = np.where(sure, above[HIGH] if LOW in above else labels[first], NONE)
        said[triage] = [(UNSURE, ~sure)]
    for agent, label in labels.items():
        masks = [(named, label == named) for named in range(len(counts.named))]
        said[agent] = said.get(agent, []) + [each for each in masks if each[1].any()]
    return said


def _over_advised(candidate: Candidate, answers: Answers) -> Outcomes:
    """Where some answer after the machine and some alone: the mean over who the former are."""
    copies = copies_by_advised(candidate.rule, answers)
    each = _walked(replace(candidate, rule=copies.rule), copies.answers)
    filled = np.bincount(copies.original, copies.share, answers.n_cases)
    right, cost, spend, loss, unsettled = (
        sum_by(copies.original, values[:, each.pattern] * copies.share, answers.n_cases)
        for values in each.measures
    )

    def decided() -> Decided:
        assert each.decided is not None
        copy, label, chance = each.decided()
        return Decided(copies.original[copy], label, chance * copies.share[copy])

    measures = Measures(right, cost, spend, loss, np.where(filled > 0, unsettled, 1))
    return Outcomes(np.arange(answers.n_cases), measures, decided if each.decided else None)


def _with_error_costs(found: Outcomes, costs: Floats, answers: Answers) -> Outcomes:
    truth = answers.truth
    if found.decided is None:
        label = np.zeros(found.measures.right.shape[1], np.intp)
        label[found.pattern] = truth == 1
        right = found.measures.right
        loss = right * costs[label, label] + (1 - right) * costs[label, 1 - label]
        return replace(found, measures=found.measures._replace(loss=loss))
    # The labels themselves now matter, so each case is a pattern of its own.
    case, label, chance = found.decided()
    by_case = Measures(*(values[:, found.pattern] for values in found.measures))
    loss = sum_by(case, chance * costs[truth[case], label], answers.n_cases)
    loss += by_case.unsettled * (costs.max(axis=1) + costs.diagonal())[truth] / 2
    return Outcomes(np.arange(answers.n_cases), by_case._replace(loss=loss), found.decided)
