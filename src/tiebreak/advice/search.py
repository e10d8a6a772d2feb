"""The search of one group of cases. The saving is cross-validated over the whole of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from tiebreak.advice.choices import DEFERRAL, Choices, is_backed
from tiebreak.advice.prices import Prices
from tiebreak.advice.results import Row, Searched, advice, constant_answers
from tiebreak.arrays import Floats
from tiebreak.errors import InputError, option
from tiebreak.rules import Rule
from tiebreak.tables.design.inference import Bounds, Estimate
from tiebreak.tables.policy import Procedure
from tiebreak.tables.study import groups
from tiebreak.tables.study.answers import TIE
from tiebreak.tables.study.candidates import THRESHOLD, Candidate
from tiebreak.tables.study.contrasts import (
    ESTIMATES,
    Estimated,
    Level,
    contrast,
    interval_variables,
    measures,
    missing,
)
from tiebreak.tables.study.decisions import Decisions
from tiebreak.tables.study.objectives import Objective
from tiebreak.tables.study.searching.search import Result
from tiebreak.tables.study.study import Study

_SAME = 1e-9  # in merit: a switch must save more
_ALONE = Rule.parse("machine")


class Advised(NamedTuple):
    ds: xr.Dataset
    procedure: Procedure
    rates: dict[str, Level]
    """What groups are compared in."""


def search_study(
    study: Study, choices: Choices, current: Sequence[Candidate], prices: Prices
) -> Advised:
    """`study` knows the costs of errors."""
    return _Adviser(study, choices, current, prices).advise()


def current_candidates(study: Study, rule: Rule, threshold: float | None) -> list[Candidate]:
    candidates = study.candidates_of(rule)
    if not candidates:
        raise InputError(f"it has too few answers for the current rule, {rule.name!r}.")
    if threshold is None:
        return candidates
    first = candidates[0]
    if first.machine is None or THRESHOLD not in first.cuts:
        raise InputError(
            f"{option('current_threshold')} needs a current rule that asks for a machine's score."
        )
    scale = study.cases.ranks[first.machine]
    if first.threshold is not None and scale.locate(first.threshold) != scale.locate(threshold):
        flipped = " on flipped scores" * (
            study.ratings.machines[first.machine] in study.ratings.flipped
        )
        raise InputError(
            f"{option('current_threshold')} is {threshold}, but the log was kept at "
            f"{first.threshold}{flipped}."
        )
    return [each.at(threshold=threshold) for each in candidates]


@dataclass(frozen=True)
class _Adviser:
    study: Study
    choices: Choices
    current: Sequence[Candidate]
    prices: Prices

    def advise(self) -> Advised:
        study, cases, prices = self.study, self.study.cases, self.prices
        by_rule = list(filter(None, map(study.candidates_of, self.choices.listed)))
        if not by_rule:
            raise InputError(
                "the table supports no rule in which a human backs every decision. "
                f"{option('allow_unbacked', True)} admits the others."
            )
        results = self._results([each for candidates in by_rule for each in candidates])
        advised = results["advised"]
        options = {name: self._row(result) for name, result in results.items()}
        options |= constant_answers(study.ratings.classes, cases.class_shares, prices)
        variables = study.facts() | self._comparison(advised)
        variables["machine_informs"] = study.informs(advised)
        variables["rules_unsupported"] = len(self.choices.listed) - len(by_rule)
        if band := options.get("deferral"):
            variables |= {"band_from": band["low"], "band_to": band["high"]}
        variables["n_machines"] = len(study.ratings.machines)
        variables["truth_is_assumed"] = cases.unverified is not None
        ds = advice([self._searched(each) for each in by_rule], options, prices).assign(variables)
        rates = groups.rates_of(advised.cross_validated, cases)
        return Advised(ds, study.procedure(advised, self._promise(advised, rates)), rates)

    def _promise(self, advised: Result, searched: dict[str, Level]) -> dict[str, float]:
        """The policy runs one rule, where the search may have picked others on some folds.

        So it promises that rule's own results. Having won flatters them, so each interval
        takes in that of the whole search.
        """
        study, own = self.study, advised
        if advised is not self._now and advised.shares.max() < 1:
            own = study.search(study.candidates_of(advised.winner.rule), self._objective)
        row, rates = self._row(own), groups.rates_of(own.cross_validated, study.cases)
        promised = {name: row[name] for name in (*rates, "cost", "spend", "expected_cost")}
        for name, rate in rates.items():
            ends = np.clip([*rate.interval, *searched[name].interval], 0, 1)
            promised[f"{name}_low"], promised[f"{name}_high"] = ends.min(), ends.max()
        return promised

    def _results(self, candidates: list[Candidate]) -> dict[str, Result]:
        study, search = self.study, self.study.search
        advised = search(candidates, self._objective)
        now = self._now
        # A log shows what its rule delivers, so a switch that fails on unseen cases is no advice.
        may_stay = study.in_use in self.current and self.choices.admits(now.winner.rule)
        fails = may_stay and not self._is_cheaper(advised.cross_validated, now.cross_validated)
        if fails or study.fixed(advised) == study.fixed(now):
            advised = now
        results = {"advised": advised, "current": now}
        humans = [each for each in candidates if not each.rule.has_machine]
        if humans and advised.winner.columns:
            results["human_only"] = search(humans, self._objective)
        for name, rule in {"machine": _ALONE, "deferral": DEFERRAL}.items():
            if study.supports(rule):
                results[name] = search(study.candidates_of(rule), self._cheapest)
        others = [each for rule in self.choices.barred for each in study.candidates_of(rule)]
        others += candidates if self._objective.floor else []
        if others:
            best = search.in_sample(others, self._cheapest)
            rule = best.winner.rule
            shown = rule.written in (DEFERRAL.written, _ALONE.written)
            if self._is_cheaper(best.in_sample, advised.in_sample) and not shown:
                results["ineligible"] = search(study.candidates_of(rule), self._cheapest)
        return results

    @cached_property
    def _unit(self) -> float:
        own = self.study.cases.answers.prices
        return self.prices.unit(0 if own is None else own.max())

    @cached_property
    def _cheapest(self) -> Objective:
        return Objective(lambda rates: rates.mean("expected_cost", -1 / self._unit))

    @cached_property
    def _now(self) -> Result:
        return self.study.search(self.current, self._cheapest)

    @cached_property
    def _objective(self) -> Objective:
        prevalence = self.study.cases.prevalence
        if not self.prices.keeps_detection(prevalence):
            return self._cheapest
        return Objective(self._cheapest.merit, self.study.fixed(self._now), prevalence < 0.5)

    def _is_cheaper(self, ours: Decisions, theirs: Decisions) -> bool:
        first, second = (each.rates(self.study.cases) for each in (ours, theirs))
        return bool(self._cheapest.merit(first) > self._cheapest.merit(second) + _SAME)

    def _searched(self, candidates: list[Candidate]) -> Searched:
        """One rule at its best, and at every value that is open to its threshold or top cut."""
        search, objective = self.study.search, self._objective
        tuned = search.in_sample(candidates, objective)
        winner, cuts = tuned.winner, tuned.winner.cuts
        along = cuts.index(THRESHOLD) if THRESHOLD in cuts else len(cuts) - 1
        span = search.whole.limits(winner)[along] if cuts else slice(None)
        curve = search.whole.curve(winner, tuned.cuts, along)
        cost, accuracy = curve.cost[0, span], curve.accuracy[0, span]
        if objective.floor is not None:
            needed = objective.detection(self._now.in_sample.rates(self.study.cases))
            allowed = objective.detection(curve)[0, span] >= needed - TIE
            cost, accuracy = cost[allowed], accuracy[allowed]
        return Searched.of(self._row(tuned), cost, accuracy)

    def _row(self, result: Result) -> Row:
        rates, fixed = result.cross_validated.rates(self.study.cases), self.study.fixed(result)
        names = ["accuracy", "tpr", "fpr"] if self.study.cases.classes == 2 else ["accuracy"]
        cuts = {"threshold": fixed.threshold, "low": fixed.low, "high": fixed.high}
        return {
            "rule": fixed.rule.usually_named.name,
            **{name: float(getattr(rates, name)) for name in (*names, "cost", "spend")},
            "expected_cost": float(rates.expected_cost),
            "backed": is_backed(fixed.rule),
            "machine": self.study.machine(result),
            "flipped": any(
                self.study.ratings.machines[i] in self.study.ratings.flipped for i in fixed.columns
            ),
            **{name: np.nan if cut is None else cut for name, cut in cuts.items()},
        }

    def _comparison(self, advised: Result) -> dict[str, Any]:
        cases, now = self.study.cases, self._now
        savings = [
            self._saving(advised.in_sample, now.in_sample, cautious=False),
            self._saving(advised.cross_validated, now.cross_validated, cautious=True),
        ]
        limits, differences = measures(cases), contrast(advised, now, cases)
        return {
            "estimate": ESTIMATES,
            "measure": list(limits),
            **interval_variables("saving", ("estimate",), savings),
            **interval_variables(
                "difference", ("estimate", "measure"), differences, [*limits.values()]
            ),
        }

    def _saving(self, ours: Decisions, theirs: Decisions, cautious: bool) -> Estimated:
        """With bounds where an arbiter's answer is missing, or a truth was never checked."""
        if ours is theirs:
            return Estimate(0.0, 0.0, np.inf)
        cases, errors = self.study.cases, self.prices.errors
        price_of_error = np.ptp(errors, axis=1)[cases.truth]
        # An interval allows for an unseen case of size 1, so the unit is a typical error's price.
        unit = float(np.average(price_of_error, weights=cases.weight)) or self._unit

        def mean(avoided: Floats) -> Estimate:
            estimate = cases.sample.mean((avoided + theirs.spend - ours.spend) / unit, cautious)
            if cautious and cases.sample.agreed is not None:
                at_stake = 2 * abs(ours.right - theirs.right) * errors.max() / unit
                estimate = cases.sample.allow_for_agreement(estimate, at_stake)
            return estimate._replace(mean=estimate.mean * unit, error=estimate.error * unit)

        avoided, unsettled = theirs.loss - ours.loss, missing(ours, theirs)
        doubt = 0 if unsettled is None else unsettled * price_of_error
        if cases.unverified is not None:
            at_stake = abs(ours.right - theirs.right) * errors.max()
            avoided, doubt = (
                np.where(cases.unverified, 0, avoided),
                doubt + cases.unverified * at_stake,
            )
        if not np.any(doubt > TIE * unit):
            return mean(avoided)
        return Bounds(mean(avoided - doubt), mean(avoided + doubt))
