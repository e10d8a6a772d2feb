"""Choosing a rule, machines, thresholds and raters on some cases, and scoring that on others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.tables.study.answers import Answers
from tiebreak.tables.study.candidates import Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.decisions import Decisions, apply, joined
from tiebreak.tables.study.objectives import Objective
from tiebreak.tables.study.searching.folds import FOLDS, Folds, held_out, held_out_by
from tiebreak.tables.study.searching.training import Training

_CHOICES_AT_ONCE = 1_000_000  # candidates times training sets, each of which holds a few numbers


class Result(NamedTuple):
    """What a search found on all the cases, and how the same search does on cases it never saw."""

    winner: Candidate
    cuts: Ints
    """The index of each of its cuts, and then of each open partner's threshold."""
    in_sample: Decisions
    cross_validated: Decisions
    shares: Floats
    """How often each candidate won a training set."""


@dataclass(frozen=True)
class Search:
    cases: Cases
    folds: Folds
    recruit: Callable[[Bools], Answers] | None = None
    """With `top`: the answers with the raters who are chosen when these cases are held out."""

    @cached_property
    def whole(self) -> Training:
        return Training(self.cases)

    def in_sample(self, candidates: Sequence[Candidate], objective: Objective) -> Result:
        """The search without its cross-validation, which is right only if there is no choice."""
        winner = candidates[0]
        if _leave_a_choice(candidates):
            (chosen,), all_cuts = self.whole.choose(candidates, objective)
            winner, cuts = candidates[chosen], all_cuts[:, 0]
        else:
            cuts = np.array([span.start for span in self.whole.limits(winner)], np.intp)
        decisions = apply(winner, self.cases, cuts)
        return Result(winner, cuts, decisions, decisions, np.ones(1))

    def __call__(self, candidates: Sequence[Candidate], objective: Objective) -> Result:
        result = self.in_sample(candidates, objective)
        recruits = self.recruit is not None and any(each.rule.humans for each in candidates)
        if not recruits and not _leave_a_choice(candidates):
            return result
        cases = self._coarse([*candidates, *filter(None, [objective.floor])])
        validate = self._with_recruits if recruits else self._with_everyone
        chosen, decisions = validate(cases, candidates, objective)
        shares = np.bincount(chosen, minlength=len(candidates)) / len(chosen)
        return result._replace(cross_validated=decisions, shares=shares)

    def _with_everyone(
        self, cases: Cases, candidates: Sequence[Candidate], objective: Objective
    ) -> tuple[Ints, Decisions]:
        step = max(_CHOICES_AT_ONCE // len(candidates), 1)
        found = [
            Training(cases, self._held[start : start + step]).choose(candidates, objective)
            for start in range(0, len(self._held), step)
        ]
        chosen, cuts = (np.concatenate(each, axis=-1) for each in zip(*found, strict=True))
        judge, winners = held_out_by(self.folds), np.unique(chosen)
        if len(winners) == 1:
            return chosen, apply(candidates[winners[0]], cases, cuts.take(judge, axis=1))
        parts, chosen_for = [], chosen[judge]
        for winner in winners:
            at = np.flatnonzero(chosen_for == winner)
            theirs = replace(cases, cluster=None).take(at % len(cases))
            parts.append((at, apply(candidates[winner], theirs, cuts.take(judge.take(at), axis=1))))
        return chosen, joined(parts, self.folds.shape)

    def _with_recruits(
        self, cases: Cases, candidates: Sequence[Candidate], objective: Objective
    ) -> tuple[Ints, Decisions]:
        chosen, parts = [], []
        for repeat, held, answers in self._recruits:
            theirs = replace(cases, answers=answers, cluster=None)
            winner, cuts = 0, np.zeros((0, 1), np.intp)
            if len(candidates) > 1 or candidates[0].cuts:
                (winner,), cuts = Training(theirs.take(~held)).choose(candidates, objective)
            chosen.append(winner)
            at = repeat * len(cases) + np.flatnonzero(held)
            parts.append((at, apply(candidates[winner], theirs.take(held), cuts)))
        return np.array(chosen), joined(parts, self.folds.shape)

    @cached_property
    def _held(self) -> Ints:
        return held_out(self.folds)

    @cached_property
    def _recruits(self) -> list[tuple[int, Bools, Answers]]:
        """For each training set: its repeat, the cases that it holds out, and its answers."""
        assert self.recruit is not None
        sets = ((r, folds == fold) for r, folds in enumerate(self.folds) for fold in range(FOLDS))
        return [(repeat, held, self.recruit(held)) for repeat, held in sets if held.any()]

    def _coarse(self, candidates: Sequence[Candidate]) -> Cases:
        """The cases as training sets see them: of very many scores, only a fine grid."""
        cases = self.cases
        keep = {value for each in candidates for value in each.fixed if value is not None}
        used = {column for each in candidates for column in (each.machine, *each.open_partners)}
        ranks = {i: cases.ranks[i].coarse(cases.positive, [*keep]) for i in used if i is not None}
        return replace(cases, ranks=ranks)


def _leave_a_choice(candidates: Sequence[Candidate]) -> bool:
    return len(candidates) > 1 or candidates[0].is_open
