"""From one group's result to its findings. Whatever would make the advice mislead comes first."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from tiebreak.advice import findings
from tiebreak.advice.choices import Choices
from tiebreak.advice.prices import Prices
from tiebreak.advice.results import ALWAYS, table_along
from tiebreak.output.findings import Finding, encode
from tiebreak.output.report import scalars
from tiebreak.rules import Rule
from tiebreak.tables.policy import Procedure
from tiebreak.tables.study.phrases import Interval, term

CHEAPER = ("constant_is_cheaper", "ineligible_is_cheaper")
_SAME_COST = 1e-9
_OTHER_LOOKS = 0.05  # humans a case, beyond which the figures are plainly not of one rule
_FALLS = 0.0005  # the least that rounds to a tenth of a point


def explained(
    ds: xr.Dataset,
    procedure: Procedure,
    evidence: list[Finding],
    choices: Choices,
    now: Rule | None,
    prices: Prices,
) -> xr.Dataset:
    ds = ds.assign(
        current_assumed=now is None,
        keeps_detection=prices.keeps_detection(float(ds.get("prevalence", 0.5))),
        max_humans=choices.max_humans,
        allow_unbacked=choices.allow_unbacked,
    )
    found = _Headline(ds, procedure, len(prices.errors)).findings(evidence)
    return ds.assign(findings=encode(found), notes="\n".join(each.text for each in evidence))


@dataclass(frozen=True)
class _Headline:
    ds: xr.Dataset
    procedure: Procedure
    classes: int

    def findings(self, about_the_evidence: list[Finding]) -> list[Finding]:
        return [*self._cheaper_ways(), *about_the_evidence, *self._advice(), *self._basis()]

    @cached_property
    def _fact(self) -> dict[str, Any]:
        return scalars(self.ds)

    @cached_property
    def _options(self) -> pd.DataFrame:
        return table_along(self.ds, "option", "option_")

    @cached_property
    def _cheaper(self) -> pd.DataFrame:
        """The options that cost less than the advised rule, the cheapest first."""
        costs = self._options["expected_cost"]
        cheaper: pd.DataFrame = self._options[costs < costs["advised"] * (1 - _SAME_COST)]
        return cheaper.sort_values("expected_cost")

    @cached_property
    def _paid(self) -> float:
        return float(self._options["expected_cost"]["advised"])

    @property
    def _is_measured(self) -> bool:
        return "n_cases" in self.ds

    @property
    def _positives_are_rarer(self) -> bool:
        return bool(self._fact["prevalence"] < 0.5)

    @property
    def _current_is_a_guess(self) -> bool:
        """A log or an arbiter's table shows the rule in use."""
        return bool(self._fact["current_assumed"] and self._fact.get("design", "study") == "study")

    def _cheaper_ways(self) -> Iterator[Finding]:
        """The cheapest constant answer and ineligible rule, if they beat the advice."""
        found: dict[str, Finding] = {}
        for name, row in self._cheaper.iterrows():
            if str(name).startswith(ALWAYS):
                label = str(name).removeprefix(ALWAYS)
                each = findings.constant_is_cheaper(label, row["expected_cost"], self._paid)
            elif reason := self._objection(row):
                each = findings.ineligible_is_cheaper(
                    row["rule"], row["expected_cost"], self._paid, reason
                )
            else:
                continue
            found.setdefault(each.code, each)
        yield from (found[code] for code in CHEAPER if code in found)

    def _objection(self, row: pd.Series) -> str | None:
        """Why a rule may not be advised."""
        rule = Rule.parse(row["rule"])
        if row.name == "human_only":
            return None
        if rule.has_triage and not self._is_measured:
            return "band"
        if not row["backed"] and not self._fact["allow_unbacked"]:
            return "unbacked"
        if rule.humans > self._fact["max_humans"]:
            return "size"
        if self._fact["keeps_detection"]:
            now = self._options.loc["current"]
            lost = now["tpr"] - row["tpr"] if self._positives_are_rarer else row["fpr"] - now["fpr"]
            if lost > _SAME_COST or row.name == "ineligible":
                return "detection"
        return None

    def _advice(self) -> Iterator[Finding]:
        ds, (advised, current) = self.ds, self._options["rule"][["advised", "current"]]
        in_sample = ds["saving"].sel(estimate="in_sample") if self._is_measured else ds["saving"]
        unchanged = advised == current and abs(float(in_sample)) <= _SAME_COST * self._paid
        if self._is_measured:
            yield from self._doubts(unchanged)
        yield findings.advised_rule(advised, self._paid, self._standing(unchanged))
        sentences, raters = self.procedure.in_words(self.classes), self.procedure.raters
        if self._is_measured and (sentences or raters):
            yield findings.settings(sentences, None if raters is None else list(raters))
        if unchanged:
            yield findings.keep_current(self._current_is_a_guess)
        else:
            yield from self._gains(current)
        looks, own = self._options["cost"]["advised"], self.procedure.promised["cost"]
        if abs(looks - own) > _OTHER_LOOKS:
            yield findings.close_call(own, float(looks))
        if self._is_measured and not self._fact["n_machines"]:
            yield findings.no_machine()
        yield from self._about_prices()

    def _about_prices(self) -> Iterator[Finding]:
        if pd.notna(self._fact["lowest_price"]):
            unit, high = self._price_unit, self._fact["highest_price"]
            low, relative = self._fact["lowest_price"] / unit, self._prices_are_relative
            yield findings.price_range(
                low, high / unit if high < np.inf else None, relative, self._is_measured
            )
        if self._fact["costs_assumed"]:
            kept = None
            if self._fact["keeps_detection"]:
                kept = term(self.ds, "sensitivity" if self._positives_are_rarer else "specificity")
            yield findings.costs_assumed(self._fact["error_cost"], self._fact["look_cost"], kept)

    def _standing(self, unchanged: bool) -> str:
        """What can truly be said of the advised rule, beside the figures that are shown."""
        if self._fact.get("truth_is_assumed"):
            return "as_recorded"
        if self._cheaper.empty:
            return "current" if unchanged and pd.isna(self._fact["lowest_price"]) else "cheapest"
        rules = self._cheaper[~self._cheaper.index.str.startswith(ALWAYS)]
        beaten = any(self._objection(row) is None for _, row in rules.iterrows())
        return "in_sample" if beaten else "eligible"

    def _doubts(self, unchanged: bool) -> Iterator[Finding]:
        saving = Interval.of(self.ds, "saving", estimate="cross_validated")
        if saving.high < 0 and not unchanged:
            yield findings.current_is_cheaper(-saving.value)
        elif saving.low <= 0 and not unchanged:
            yield findings.within_noise(-saving.low)
        if "human_only" in self._options.index:
            without = self._options.loc["human_only"]
            if not self._fact["machine_informs"]:
                yield findings.machine_adds_nothing(str(without["rule"]))
            elif "human_only" in self._cheaper.index:
                cost = self._options["expected_cost"]["human_only"]
                yield findings.humans_are_cheaper(str(without["rule"]), cost, self._paid)

    def _gains(self, current: str) -> Iterator[Finding]:
        ds, options = self.ds, self._options
        paid = float(options["expected_cost"]["current"])
        assumed = self._current_is_a_guess
        if self._is_measured:
            amount, *interval = Interval.of(ds, "saving", estimate="cross_validated")
            yield findings.saving(current, amount, paid, interval, assumed)
            if self.procedure.raters is not None:
                yield findings.same_raters()
            yield findings.optimism(float(ds["saving"].sel(estimate="in_sample")))
        else:
            yield findings.saving(current, float(ds["saving"]), paid, None, assumed)
        changes = self._changes()
        yield findings.changes({name: [100 * x for x in each] for name, each in changes.items()})
        kinds = list(changes.items())[self.classes == 2 :]
        if falls := {name: -100 * each[0] for name, each in kinds if each[-1] < -_FALLS}:
            yield findings.trade_off(falls)
        if pd.isna(self._fact["break_even"]):
            yield findings.break_even(None, "advised" if self._paid <= paid else "current", False)
        else:
            effort = options["spend" if self._fact["look_cost"] else "cost"]
            side = "more" if effort["advised"] < effort["current"] else "less"
            price = self._fact["break_even"] / self._price_unit
            yield findings.break_even(price, side, self._prices_are_relative)

    def _changes(self) -> dict[str, list[float]]:
        """By measure: the change, and from a table the ends of its interval."""
        measures = ["accuracy", "sensitivity", "specificity"][: 3 if self.classes == 2 else 1]
        if self._is_measured:
            change = partial(Interval.of, self.ds, "difference", estimate="cross_validated")
            return {term(self.ds, name): list(change(measure=name)) for name in measures}
        rates = self._options.loc[["current", "advised"]].filter(["accuracy", "tpr", "fpr"])
        rises = rates.diff().iloc[1].to_numpy() * [1, 1, -1][: len(measures)]
        return {name: [rise] for name, rise in zip(measures, rises, strict=True)}

    @property
    def _prices_are_relative(self) -> bool:
        """Where raters have prices of their own, there is no one price of a look."""
        return bool(self._fact["raters_priced"] and self._fact["look_cost"] > 0)

    @property
    def _price_unit(self) -> float:
        return self._fact["look_cost"] if self._prices_are_relative else 1

    def _basis(self) -> Iterator[Finding]:
        fact, errors, prevalence = self._fact, {}, None
        if self.classes == 2:
            errors = {"a false positive": fact["fp_cost"], "a false negative": fact["fn_cost"]}
            prevalence = fact["prevalence"]
        elif pd.notna(fact["error_cost"]):
            errors = {"and an error": fact["error_cost"]}
        yield findings.costs(fact["look_cost"], errors, prevalence, fact["raters_priced"])
        rules, unsupported = self.ds.sizes["rule"], fact.get("rules_unsupported", 0)
        yield findings.search(rules, unsupported, fact["max_humans"], fact["allow_unbacked"])
        if self._current_is_a_guess:
            yield findings.current_assumed(self._options["rule"]["current"])
        if not self._is_measured:
            yield findings.predicted(self._fact["model"], "deferral" in self._options.index)
