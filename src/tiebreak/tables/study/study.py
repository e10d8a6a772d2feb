"""A table's cases, and the rules that can be compared fairly on them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from tiebreak.arrays import Bools, Floats
from tiebreak.output.findings import Finding
from tiebreak.rules import NAMED, Rule, RuleLike, find
from tiebreak.tables.design import Design
from tiebreak.tables.policy import Procedure
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.scores import shortest_threshold
from tiebreak.tables.study.answers import Answers
from tiebreak.tables.study.candidates import HIGH, LOW, THRESHOLD, Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.objectives import Objective
from tiebreak.tables.study.preparing.staffing import Staffing
from tiebreak.tables.study.searching.folds import FOLDS, draw_folds
from tiebreak.tables.study.searching.search import Result, Search
from tiebreak.tables.study.settings import Settings
from tiebreak.tables.study.walking.top import Scorer, shortlist

NAMED_RULES = {name: Rule.parse(name) for name in NAMED}
_BY_LUCK = 0.01  # how often machines that only guess may be said to beat chance
CASE_REPEATS = 1_500_000  # more cases need fewer repeats to settle
_RANKED_ANSWERS, _MOST_RANKINGS = 3_000_000, 100  # with `top`, each training set ranks the raters


@dataclass(frozen=True)
class Study:
    """What `prepare` makes of a table."""

    team: Staffing
    cases: Cases
    candidates: dict[str, list[Candidate]]
    """By written-out rule."""
    refused: dict[str, str]
    left_out: dict[str, int]
    skills: dict[int, float]
    """By machine: the z by which it beats chance."""
    n_positives: int
    findings: list[Finding]
    scorer: Scorer | None = None

    @property
    def design(self) -> Design:
        return self.team.design

    @property
    def ratings(self) -> Ratings:
        return self.design.ratings

    @property
    def settings(self) -> Settings:
        return self.team.settings

    @property
    def roles(self) -> tuple[str, ...]:
        return self.team.roles

    @property
    def in_use(self) -> Candidate | None:
        """The rule that a log was kept under, if the table supports it."""
        run = self.team.in_use
        return self.candidates_of(run.rule)[0] if run and self.supports(run.rule) else None

    def bind(self, rule: RuleLike) -> Rule:
        return self.team.bind(rule)

    def supports(self, rule: RuleLike) -> bool:
        return bool(self.candidates_of(rule))

    def candidates_of(self, rule: RuleLike) -> list[Candidate]:
        """Empty, if the table does not support the rule."""
        if (written := Rule.parse(rule).written) in self.candidates:
            return self.candidates[written]
        everyone = list(self.candidates.values())
        position = find((each[0].rule for each in everyone), rule)
        return [] if position is None else everyone[position]

    def with_error_costs(self, costs: Floats) -> "Study":
        """With the cost of each decision, as [truth, decision]."""
        answers = replace(self.cases.answers, error_costs=np.asarray(costs, float))
        answers.cache.update(self.cases.answers.cache)
        return replace(self, cases=replace(self.cases, answers=answers))

    @property
    def n_cases(self) -> int:
        return len(self.ratings.cases) - sum(self.left_out.values())

    @property
    def repeats(self) -> int:
        most = min(self.settings.most_repeats, CASE_REPEATS // len(self.cases))
        if self.settings.top is not None:
            rankings = min(_MOST_RANKINGS, _RANKED_ANSWERS // len(self.ratings.case))
            most = min(most, rankings // FOLDS)
        return self.settings.repeats or max(most, 1)

    @property
    def small_human_rules(self) -> list[Candidate]:
        """Those of the named human-only rules that the table supports."""
        rules = [rule for rule in NAMED_RULES.values() if not rule.has_machine]
        return [each for rule in rules for each in self.candidates_of(rule)]

    @cached_property
    def search(self) -> Search:
        cases, audited = self.cases, self.design.audit.stratum
        audited = None if audited is None else audited[cases.row]
        folds = draw_folds(cases.truth, cases.cluster, audited, self.repeats, self.settings.seed)
        return Search(cases, folds, None if self.settings.top is None else self._recruit)

    def human_baseline(self, objective: Objective) -> Candidate:
        """The majority, else the best human rule; in a log without either, the rule in use."""
        if majority := self.candidates_of("majority"):
            return majority[0]
        if self.design.arbiter_role is not None and self.in_use:
            return self.in_use
        others = [self.in_use] if self.in_use else next(iter(self.candidates.values()))
        return self.search.in_sample(self.small_human_rules or others, objective).winner

    def fixed(self, result: Result) -> Candidate:
        """The winner with its cuts as they are printed. Typed back in, they decide cases alike."""
        winner, scores = result.winner, self.cases.answers.scores

        def printed(machine: int | None, index: int) -> float:
            assert machine is not None
            exact = float(self.cases.ranks[machine].thresholds[index])
            return shortest_threshold(scores[machine], exact)

        own = zip(winner.cuts, winner.fixed, result.cuts, strict=False)
        cuts = {cut: printed(winner.machine, at) for cut, value, at in own if value is None}
        if THRESHOLD in cuts:  # `at` would give it to the partners too
            winner = replace(winner, threshold=cuts[THRESHOLD])
        low, high = cuts.get(LOW, winner.low), cuts.get(HIGH, winner.high)
        if low is not None and high is not None and low > high:  # rounded past one that is fixed
            low, high = (high, high) if LOW in cuts else (low, low)
        partners = zip(winner.open_partners, result.cuts[len(winner.cuts) :], strict=False)
        return winner.at(low=low, high=high).with_thresholds(
            {c: printed(c, i) for c, i in partners}
        )

    def threshold(self, result: Result) -> float:
        """NaN where the rule has none."""
        threshold = None if result.winner.verdicts else self.fixed(result).threshold
        return np.nan if threshold is None else threshold

    def machine(self, result: Result) -> str:
        """The columns of the winner's machines."""
        return "+".join(self.ratings.machines[column] for column in result.winner.columns)

    def procedure(self, result: Result, promised: Mapping[str, float] | None = None) -> Procedure:
        """What `decide` needs to run the winner."""
        fixed = self.fixed(result)
        columns = fixed.columns or range(len(self.ratings.machines))[: fixed.rule.has_machine]
        return Procedure.of(
            self.ratings,
            fixed.rule,
            {self.ratings.machines[column]: fixed.thresholds.get(column) for column in columns},
            low=fixed.low,
            high=fixed.high,
            raters=self.chosen_raters,
            promised=promised,
        )

    @property
    def chosen_raters(self) -> list[str] | None:
        """With `top`: the best on all the cases, the very best first."""
        if (chosen := self.cases.answers.shortlist) is None:
            return None
        order = np.argsort(chosen.standing)
        return [str(name) for name in self.ratings.raters[order[chosen.chosen[order]]]]

    def informs(self, result: Result) -> bool:
        """Whether one of the winner's machines credibly beats chance, allowing for the choice."""
        skills = [self.skills[column] for column in result.winner.columns]
        return any(z > -ndtri(_BY_LUCK / len(self.skills)) for z in skills)

    def facts(self) -> dict[str, Any]:
        """The variables that say what was analysed."""
        facts = {
            "n_cases": self.n_cases,
            "n_classes": self.cases.classes,
            "repeats": self.repeats,
            "reference": "consensus" if self.settings.consensus else "truth",
            "design": self.design.kind,
            "reason": list(self.left_out),
            "left_out": ("reason", list(self.left_out.values())),
            "notes": "\n".join(each.text for each in self.findings),
        }
        if self.cases.classes > 2:
            return facts
        prevalence = round(self.cases.prevalence, 12)
        return facts | {"n_positives": self.n_positives, "prevalence": prevalence}

    def _recruit(self, held_out: Bools) -> Answers:
        """Cases without a truth help to rank, unless they belong with a case that is held out."""
        assert self.scorer is not None and self.settings.top is not None
        rows, clusters = self.cases.row[held_out], self.design.clusters
        training = np.ones(len(self.ratings.cases), bool)
        training[rows if clusters is None else np.isin(clusters.code, clusters.code[rows])] = False
        answers, scores = self.cases.answers, self.scorer(self.ratings, training)
        return replace(answers, shortlist=shortlist(answers, scores, self.settings.top))
