"""Choosing a rule, machines, thresholds and raters on some cases, and scoring that on others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.tables.study.answers import Answers
from tiebreak.tables.study.candidates import THRESHOLD, Candidate
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.decisions import Decisions, apply, joined
from tiebreak.tables.study.objectives import Objective, Rates
from tiebreak.tables.study.searching.folds import FOLDS, Folds, held_out_by
from tiebreak.tables.study.searching.training import Training

_CASES_AT_ONCE = 10_000  # repeats are taken in batches that stay in the processor's cache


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
    whole: Training
    folds: Folds
    recruit: Callable[[Bools], Answers] | None = None
    """With `top`: the answers with the raters who are chosen when these cases are held out."""
    _recruited: dict[tuple[int, int], Answers] = field(default_factory=dict, init=False)

    def in_sample(self, candidates: Sequence[Candidate], objective: Objective) -> Result:
        """The search without its cross-validation, which is right only if there is no choice."""
        if len(candidates) == 1 and not candidates[0].is_open:
            winner = candidates[0]
            cuts = np.array([first for first, _ in self.whole.limits(winner)], np.intp)
        else:
            (chosen,), all_cuts = self.whole.choose(candidates, objective)
            winner, cuts = candidates[chosen], all_cuts[:, 0]
        decisions = apply(winner, self.whole.cases, cuts)
        return Result(winner, cuts, decisions, decisions, np.ones(1))

    def __call__(self, candidates: Sequence[Candidate], objective: Objective) -> Result:
        result = self.in_sample(candidates, objective)
        recruits = self.recruit is not None and any(each.rule.humans for each in candidates)
        if len(candidates) == 1 and not result.winner.is_open and not recruits:
            return result
        cases = self._coarse([*candidates, *filter(None, [objective.floor])])
        validate = self._with_recruits if recruits else self._in_batches
        chosen, decisions = validate(cases, candidates, objective)
        shares = np.bincount(chosen, minlength=len(candidates)) / len(chosen)
        return result._replace(cross_validated=decisions, shares=shares)

    def curve(self, result: Result) -> Rates:
        """The winner on all cases, at every value that is open to its threshold or top cut."""
        winner = result.winner
        along = winner.cuts.index(THRESHOLD) if THRESHOLD in winner.cuts else len(winner.cuts) - 1
        rates = self.whole.curve(winner, result.cuts, along)
        span = slice(*self.whole.limits(winner)[along]) if winner.cuts else slice(None)
        return Rates._make(v if v is None or len(v) == 1 else v[span] for v in rates)

    def _in_batches(
        self, cases: Cases, candidates: Sequence[Candidate], objective: Objective
    ) -> tuple[Ints, Decisions]:
        step = max(1, _CASES_AT_ONCE // len(cases))
        found = [
            Training(cases, self.folds[start : start + step]).choose(candidates, objective)
            for start in range(0, len(self.folds), step)
        ]
        chosen, cuts = (np.concatenate(each, axis=-1) for each in zip(*found, strict=True))
        held_out, winners = held_out_by(self.folds), np.unique(chosen)
        if len(winners) == 1:
            return chosen, apply(candidates[winners[0]], cases, cuts[:, held_out])
        parts, chosen_for = [], chosen[held_out]
        for winner in winners:
            at = np.flatnonzero(chosen_for == winner)
            theirs = replace(cases, cluster=None).take(at % len(cases))
            parts.append((at, apply(candidates[winner], theirs, cuts[:, held_out.flat[at]])))
        return chosen, joined(parts, self.folds.shape)

    def _with_recruits(
        self, cases: Cases, candidates: Sequence[Candidate], objective: Objective
    ) -> tuple[Ints, Decisions]:
        chosen, parts = [], []
        for repeat, held, answers in self._recruits():
            theirs = replace(cases, answers=answers, cluster=None)
            winner, cuts = 0, np.zeros((0, 1), np.intp)
            if len(candidates) > 1 or candidates[0].cuts:
                (winner,), cuts = Training(theirs.take(~held)).choose(candidates, objective)
            chosen.append(winner)
            at = repeat * len(cases) + np.flatnonzero(held)
            parts.append((at, apply(candidates[winner], theirs.take(held), cuts)))
        return np.array(chosen), joined(parts, self.folds.shape)

    def _recruits(self) -> Iterator[tuple[int, Bools, Answers]]:
        assert self.recruit is not None
        for repeat, fold in np.ndindex(len(self.folds), FOLDS):
            if (held := self.folds[repeat] == fold).any():
                if (repeat, fold) not in self._recruited:
                    self._recruited[repeat, fold] = self.recruit(held)
                yield repeat, held, self._recruited[repeat, fold]

    def _coarse(self, candidates: Sequence[Candidate]) -> Cases:
        """The cases as training sets see them: of very many scores, only a fine grid."""
        cases = self.whole.cases
        keep = {value for each in candidates for value in each.fixed if value is not None}
        used = {column for each in candidates for column in (each.machine, *each.open_partners)}
        scales = {
            i: s.coarse(cases.positive, [*keep]) for i, s in cases.scales.items() if i in used
        }
        return replace(cases, scales=scales)
