"""The searches that one evaluation needs, and the part that each rule plays in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tiebreak.errors import InputError
from tiebreak.evaluation.promises import as_promised, only_its_raters
from tiebreak.evaluation.question import MACHINE, MAJORITY, TREE, Question, with_arbiter
from tiebreak.rules import Rule, find
from tiebreak.rules.wording import in_words
from tiebreak.tables.design import Design
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.objectives import (
    Objective,
    balancing_costs,
    best,
    named_objective,
    objective_name,
)
from tiebreak.tables.study.phrases import with_code
from tiebreak.tables.study.preparing.admission import FEW_HUMANS, Request
from tiebreak.tables.study.preparing.preparation import prepare
from tiebreak.tables.study.searching.search import Result
from tiebreak.tables.study.searching.training import Training
from tiebreak.tables.study.settings import Settings
from tiebreak.tables.study.study import NAMED_RULES, Study
from tiebreak.tables.study.walking.top import Scorer


@dataclass(frozen=True)
class Comparison:
    study: Study
    question: Question
    rules: Sequence[Rule]
    """Those that the result lists."""
    aim: str
    prescribed: Rule | None = None
    """The rule of the policy."""
    _searched: dict[str, Result] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, design: Design, question: Question, settings: Settings, scorer: Scorer | None
    ) -> "Comparison":
        named, procedure = question.named, question.procedure
        usual = question.usual_rules(design, settings)
        required = [*named, *filter(None, [question.baseline])]
        if procedure is not None and design.log is None:
            design = only_its_raters(design, procedure)
            required.insert(0, Rule.parse(procedure.rule))
        if named:
            request = Request(
                required, welcome=[rule for rule in usual if rule.humans <= FEW_HUMANS]
            )
        else:
            request = Request(required, wanted=usual)
        study = prepare(design, request, settings, scorer)
        prescribed = None
        if procedure is not None:
            study, prescribed = as_promised(study, procedure)
        aim = objective_name(question.objective, study.cases)
        if aim == "balanced_accuracy" and study.cases.classes > 2:
            study = study.with_error_costs(balancing_costs(study.cases))

        listed = [study.bind(rule) for rule in named or usual if study.supports(rule)]
        run = study.in_use.rule if study.in_use else None
        if design.arbiter_role is not None and study.supports(MAJORITY):
            run = None  # the majority is that rule
        for rule in [prescribed] if named else [prescribed, run, question.baseline]:
            if rule is not None and find(listed, rule) is None:
                listed.append(study.bind(rule))
        if settings.band and not any(each[0].rule.has_triage for each in study.candidates.values()):
            why = study.refused.get("triage/human", "is not one that this table can show.")
            raise InputError(f"a band is for triage, and the rule 'triage/human' {why}")
        return cls(study, question, listed, aim, prescribed)

    def against(self, baseline: Rule | None) -> "Comparison":
        """With this baseline, unless the user has named one."""
        if self.question.baseline or baseline is None or not self.study.supports(baseline):
            return self
        return replace(self, question=self.question._replace(baseline=baseline))

    def result(self, rule: Rule) -> Result:
        if rule.written in self._searched:
            return self._searched[rule.written]
        found = self.study.search(self.study.candidates_of(rule), self.objective(rule))
        if found.cross_validated is not found.in_sample:  # the others are quick to make again
            self._searched[rule.written] = found
        return found

    def aim_of(self, rule: Rule) -> str:
        """What a rule's threshold is chosen by.

        A machine alone asks nobody, and held to the humans' detection it would look worse than it
        is. The fewest humans would always be, among human rules, the single one, and in triage an
        empty band.
        """
        if not rule.humans and self.aim in ("cost", "keep_detection"):
            return "accuracy"
        band_is_open = rule.has_triage and len(self.study.settings.band) < 2
        if self.aim == "cost" and (band_is_open or not rule.has_machine):
            return "accuracy"
        return self.aim

    def objective(self, rule: Rule) -> Objective:
        floor = self._human_baseline if self.baseline.is_open else self.baseline
        return named_objective(
            self.aim_of(rule), self.study.cases, None if floor.is_open else floor
        )

    def rule_of(self, result: Result) -> Rule:
        """The winner's rule as the user spelt it."""
        position = find(self.rules, result.winner.rule)
        return result.winner.rule if position is None else self.rules[position]

    def in_words(self, rule: Rule) -> str:
        """Where there are arbiters, the majority's third human is one of them."""
        run = self.study.in_use
        is_run = self.study.design.arbiter_role and rule.written == MAJORITY.written
        return in_words(run.rule if run and is_run else rule)

    def named(self, rule: Rule) -> str:
        return with_code(self.in_words(rule), rule)

    @cached_property
    def baseline(self) -> Candidate:
        named = self.question.baseline
        return self.study.candidates_of(named)[0] if named else self._human_baseline

    @cached_property
    def tree(self) -> Rule | None:
        """What `gain` is about. Where the baseline has an arbiter, so has the tree."""
        role = self.study.design.arbiter_role
        tree = TREE if role is None else with_arbiter(role)
        return self.study.bind(tree) if self.study.supports(tree) else None

    @cached_property
    def was_run(self) -> Rule | None:
        """The listed rule that a log was kept under."""
        run = self.study.in_use
        if run is not None and self.study.design.arbiter_role is not None:
            run = self._human_baseline
        position = None if run is None else find(self.rules, run.rule)
        return None if position is None else self.rules[position]

    @cached_property
    def subject(self) -> Result:
        """What the headline is about: the rule that was run, or the nearest listed to the tree.

        Where the rule that was run is the baseline, the headline is what would replace it.
        """
        if self.prescribed is not None:
            return self.result(self.prescribed)
        run, tree = self.was_run, self.tree or TREE
        hybrids = [rule for rule in self.rules if rule.has_machine]
        if run is not None:
            replaceable = self.tree and hybrids and not run.has_machine
            if not replaceable or run.written != self.baseline.rule.written:
                return self.result(run)
        if hybrids:
            return self.result(
                min(hybrids, key=lambda r: (r.written != tree.written, not r.humans))
            )
        small = [rule for rule in self.rules if rule.humans <= FEW_HUMANS] or self.rules
        candidates = [self.study.candidates_of(rule)[0] for rule in small]
        return self.study.search(candidates, self.objective(small[0]))

    @cached_property
    def anchor(self) -> Result | None:
        """Whose machine and threshold the result is laid out by: the tree's, listed or not."""
        for rule in filter(None, [self.tree, self.subject.winner.rule, MACHINE]):
            if any(each.voters for each in self.study.candidates_of(rule)):
                return self.result(rule)
        return None

    def rivals(self) -> dict[str, Result]:
        """What the subject is compared with, by its part."""
        study, rivals = self.study, {"baseline": self.result(self.baseline.rule)}
        for name in ("human", "machine", "assisted"):
            if study.supports(name):
                rivals[name] = self.result(NAMED_RULES[name])
        if self.subject.winner.rule.has_machine and study.small_human_rules:
            # Chosen in sample, which can only favour it over the tree.
            found = study.search.in_sample(study.small_human_rules, self.human_objective)
            rivals["best_human"] = self.result(found.winner.rule)
        return rivals

    @cached_property
    def anchor_machine(self) -> tuple[int, float | None] | None:
        return None if self.anchor is None else self.study.fixed(self.anchor).first_voter

    @property
    def human_objective(self) -> Objective:
        return named_objective(self.aim_of(MAJORITY), self.study.cases)

    @cached_property
    def _human_baseline(self) -> Candidate:
        return self.study.human_baseline(self.human_objective)


def shared_baseline(groups: Sequence[Comparison]) -> Rule | None:
    """The majority, or else the human rule that does best over all the groups that have one."""
    studies = [each.study for each in groups if each.study.small_human_rules]
    if all(study.supports(MAJORITY) for study in studies) or groups[0].study.design.arbiter_role:
        return None  # each group comes to the same
    shared = [
        candidate
        for candidate in studies[0].small_human_rules
        if all(study.supports(candidate.rule) for study in studies)
    ]
    totals = np.zeros((2, len(shared)))
    for each in groups:
        if each.study.small_human_rules:
            whole, objective = Training(each.study.cases), each.human_objective
            tuned = [whole.tune(candidate, objective) for candidate in shared]
            totals += each.study.n_cases * np.array([(t.value[0], t.effort[0]) for t in tuned]).T
    return shared[int(best(*totals / sum(study.n_cases for study in studies)))].rule
