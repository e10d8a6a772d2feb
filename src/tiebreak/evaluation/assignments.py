"""Who stands where: the headline's rule with each choice of raters, or of roles, in its places."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product
from math import perm
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from tiebreak.arrays import Bools
from tiebreak.evaluation.comparison import Comparison
from tiebreak.evaluation.promises import delivered_by
from tiebreak.rules import Kind, Rule
from tiebreak.rules.agents import HUMAN
from tiebreak.rules.notation import LETTERS
from tiebreak.tables.role_names import as_role
from tiebreak.tables.study.answers import NONE
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.contrasts import Estimated, Level, bounded, interval_variables
from tiebreak.tables.study.decisions import apply
from tiebreak.tables.study.preparing.admission import SMALL, served_by
from tiebreak.tables.study.searching.search import Result, Search
from tiebreak.tables.study.study import Study
from tiebreak.tables.study.walking.outcomes import work_out_lightly

FEW_RATERS = 8
MAX_ASSIGNMENTS = 60
"""Of raters, and of roles. The tree has 56 for eight raters."""
LEVEL = 0.01
"""How often raters who are alike may be said to differ."""
_CASE_REPEATS, _MOST_REPEATS = 30_000, 30  # each has a search, and more would not move its gain


class Scored(NamedTuple):
    """A search among assignments, on the cases that their raters saw."""

    result: Result
    gain: Estimated
    """Over the baseline, whose raters stay in any order."""
    rates: dict[str, Level]
    spend: float

    @property
    def rule(self) -> Rule:
        return self.result.winner.rule


class Assignments(NamedTuple):
    each: list[Scored]
    differing: Sequence[Scored] = ()
    """Those of roles, if they credibly differ; or else those of raters, if they do."""
    chosen: Scored | None = None
    """The best of these, with that choice inside the cross-validation."""

    @property
    def best(self) -> Scored:
        if self.chosen is not None:
            return next(one for one in self.differing if one.rule == self.chosen.rule)
        return max(self.each, key=lambda one: (round(one.gain.mean, 10), -one.spend))

    def variables(self, study: Study) -> dict[str, Any]:
        columns = {
            "accuracy": [one.rates["accuracy"].mean for one in self.each],
            "cost": [one.rates["cost"].mean for one in self.each],
            "spend": [one.spend for one in self.each],
            "threshold": [study.threshold(one.result) for one in self.each],
        }
        gains = [one.gain for one in self.each]
        return {
            "assignment": [one.rule.name for one in self.each],
            **{f"assignment_{name}": ("assignment", values) for name, values in columns.items()},
            **interval_variables("assignment_gain", ("assignment",), gains, limit=1),
            "assignments_differ": self.chosen is not None,
            "best_assignment": self.best.rule.name,
        }


def assignments(comparison: Comparison) -> Assignments | None:
    """None unless a few declared roles, or a few raters, see nearly all the cases."""
    study, rule = comparison.study, comparison.subject.winner.rule
    places = [agent for agent in rule.agents if agent.is_human]
    if study.design.log or study.settings.consensus or study.settings.top or comparison.prescribed:
        return None
    if not places or any((agent.role, agent.kind) != (HUMAN, Kind.HUMAN) for agent in places):
        return None
    found = Assignments([])
    for teams in _teams(study, len(places)):
        recast = (rule.recast(dict(zip(places, team, strict=True))) for team in teams)
        served = _served(comparison, recast)
        each = [_scored(comparison, [candidate], which) for candidate, which in served.items()]
        found.each.extend(each)
        if each and found.chosen is None and _differ(comparison, served):
            everywhere = np.logical_and.reduce(list(served.values()))
            found = Assignments(found.each, each, _scored(comparison, list(served), everywhere))
    return found if found.each else None


def _teams(study: Study, places: int) -> Iterator[Iterable[tuple[str, ...]]]:
    """The ways to fill the places with roles, and then with raters."""
    answers, taken = study.cases.answers, {*LETTERS, *study.ratings.machines}
    roles = [role for role in study.roles if role not in taken]
    if len(roles) ** places <= MAX_ASSIGNMENTS:
        yield product(roles, repeat=places)
    enough = (1 - SMALL) * len(study.cases)
    if np.count_nonzero(np.bincount(answers.rater) >= enough) < 2:
        return
    used = np.bincount(study.cases.index, minlength=answers.n_cases) > 0
    counted = used[answers.case] & (answers.label != NONE)
    seen = np.bincount(answers.rater[counted], minlength=len(answers.raters))
    names = [as_role(str(name)) for name in answers.raters.index[seen >= enough]]
    if len(names) <= FEW_RATERS and perm(len(names), places) <= MAX_ASSIGNMENTS:
        yield permutations([name for name in names if name not in {*taken, *roles}], places)


def _served(comparison: Comparison, rules: Iterable[Rule]) -> dict[Candidate, Bools]:
    """Those that can decide most cases, with these cases; or none, if they cannot be compared."""
    cases, served = comparison.study.cases, {}
    candidates = [replace(comparison.subject.winner, rule=rule) for rule in rules]
    work_out_lightly(candidates, cases.answers)
    for candidate in candidates:
        if (which := served_by(candidate, cases)).mean() >= 1 - 2 * SMALL:
            served[candidate] = which
    if len(served) < 2:
        return {}
    shared = cases.truth[np.logical_and.reduce(list(served.values()))]
    return served if len(shared) and np.ptp(shared) else {}


def _scored(comparison: Comparison, among: list[Candidate], which: Bools) -> Scored:
    study = comparison.study
    repeats = min(max(_CASE_REPEATS // len(study.cases), 1), _MOST_REPEATS)
    cases = study.cases if which.all() else study.cases.take(which)
    search = Search(cases, study.search.folds[:repeats, which])
    result = search(among, comparison.objective(comparison.subject.winner.rule))
    rival = comparison.result(comparison.baseline.rule).cross_validated
    baseline = replace(rival, index=rival.index[:repeats, which])
    gain = bounded(result.cross_validated.right - baseline.right, None, cases)
    spend = float(result.cross_validated.rates(cases).spend)
    return Scored(result, gain, delivered_by(result.cross_validated, cases), spend)


def _differ(comparison: Comparison, served: dict[Candidate, Bools]) -> bool:
    """At the headline's threshold, allowing for the number of pairs (Bonferroni)."""
    cases = comparison.study.cases
    distinct = {}  # with two classes, the tree is as accurate whichever of its humans is first
    for candidate, which in served.items():
        right = apply(candidate, cases, comparison.subject.cuts).right[0]
        distinct[hash(right.round(9).tobytes())] = right, which
    pairs = list(combinations(distinct.values(), 2))
    for (ours, here), (theirs, there) in pairs:
        both = here & there
        sample = cases.sample if both.all() else cases.sample.among(both)
        mean, error, freedom = sample.mean(ours - theirs)
        if abs(mean) > error * stdtrit(freedom, 1 - LEVEL / 2 / len(pairs)):
            return True
    return False
