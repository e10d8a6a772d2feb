"""Advice from typed-in accuracies and kappas, under a model."""

import numpy as np
import xarray as xr

from tiebreak.advice.choices import DEFERRAL, Choices, is_backed, rules_to_search
from tiebreak.advice.headline import explained
from tiebreak.advice.normal_scores import best_band
from tiebreak.advice.prices import Prices
from tiebreak.advice.results import ROUNDING, Row, Searched, advice, constant_answers
from tiebreak.advice.typed_team import TypedTeam
from tiebreak.arrays import Bools
from tiebreak.errors import InputError, option
from tiebreak.rules import Kind, Rule, find
from tiebreak.tables.policy import EVERY_CASE, Machine, Policy, Procedure
from tiebreak.tables.ratings import TWO_CLASSES
from tiebreak.tables.study.objectives import best
from tiebreak.theory import MODELS, predict


def from_values(
    team: TypedTeam, model: str | None, choices: Choices, now: Rule | None, prices: Prices
) -> xr.Dataset:
    current = (now or Rule.parse("majority")).for_team()
    if len(current.machines) > 1 or any(
        a.kind in (Kind.TRIAGE, Kind.ADVISED) for a in current.agents
    ):
        raise InputError(f"the rule {current.name!r} needs a table of ratings.")
    rules = rules_to_search(choices.max_humans, machines=int(team.machine is not None))
    ds = _predicted(team, model, choices.among([*rules, current]), current, prices)
    advised = Rule.parse(ds["best_rule"].item())
    procedure = Procedure(
        rule=advised.name,
        machines=(Machine(column="machine"),) * advised.has_machine,
        promised={
            name: float(ds[f"option_{name}"].sel(option="advised"))
            for name in ("accuracy", "tpr", "fpr", "cost", "spend", "expected_cost")
        },
    )
    ds = explained(
        ds.assign(raters_priced=False), procedure, [*team.findings()], choices, now, prices
    )
    return ds.assign(policy=Policy(groups={EVERY_CASE: procedure}).to_json().decode())


def _predicted(
    team: TypedTeam, model: str | None, choices: Choices, current: Rule, prices: Prices
) -> xr.Dataset:
    if current.has_machine and team.machine is None:
        raise InputError(
            f"the current rule {current.name!r} needs the machine's accuracy, {option('p_m')}."
        )
    positives, negatives = team.classes()
    model, prevalence = _feasible_model(team, model), team.prevalence
    rules = choices.rules
    every = [*rules, current]
    predicted = predict(model, every, positives, negatives, prevalence)
    results = zip(every, predicted.tpr, predicted.fpr, predicted.cost, strict=True)
    *rows, now = (_row(*each, prevalence, prices) for each in results)
    paid = np.array([row["expected_cost"] for row in rows])

    def cheapest(among: Bools) -> Row:
        merit = np.where(among, -paid / max(prices.errors.max(), 100 * prices.look), -np.inf)
        return rows[int(best(merit, predicted.cost[:-1]))]

    listed = np.array([choices.admits(rule) for rule in rules])
    eligible = listed.copy()
    if prices.keeps_detection(prevalence):
        detected = predicted.tpr if prevalence < 0.5 else -predicted.fpr
        eligible &= detected[:-1] >= detected[-1] - ROUNDING
    options = {"advised": cheapest(eligible), "current": now}
    humans_alone = eligible & [not rule.has_machine for rule in rules]
    if Rule.parse(options["advised"]["rule"]).has_machine and humans_alone.any():
        options["human_only"] = cheapest(humans_alone)
    if (alone := find(rules, "machine")) is not None:
        options["machine"] = rows[alone]
        band = best_band(positives, negatives, prevalence, prices)
        options["deferral"] = _row(DEFERRAL, *band, prevalence, prices)
    unhindered = cheapest(eligible | True)
    if all(unhindered["expected_cost"] < row["expected_cost"] for row in options.values()):
        options["ineligible"] = unhindered
    options |= constant_answers(TWO_CLASSES, np.array([1 - prevalence, prevalence]), prices)
    searched = [
        Searched.of(
            rows[i],
            *(np.array([rows[i][name]])[: int(eligible[i])] for name in ("cost", "accuracy")),
        )
        for i in np.flatnonzero(listed)
    ]
    return advice(searched, options, prices).assign(
        saving=now["expected_cost"] - options["advised"]["expected_cost"],
        prevalence=prevalence,
        model=model,
        kappa_hh=positives.kappa_hh,
        kappa_hm=positives.kappa_hm,
    )


def _row(
    rule: Rule, tpr: float, fpr: float, looks: float, prevalence: float, prices: Prices
) -> Row:
    missed, false_alarms = prevalence * (1 - tpr), (1 - prevalence) * fpr
    loss = missed * prices.errors[1, 0] + false_alarms * prices.errors[0, 1]
    loss += (
        prevalence * tpr * prices.errors[1, 1] + (1 - prevalence) * (1 - fpr) * prices.errors[0, 0]
    )
    return {
        "rule": rule.usually_named.name,
        "accuracy": 1 - missed - false_alarms,
        "tpr": tpr,
        "fpr": fpr,
        "cost": looks,
        "spend": looks * prices.look,
        "expected_cost": loss + looks * prices.look,
        "backed": is_backed(rule),
    }


def _feasible_model(team: TypedTeam, named: str | None) -> str:
    """Shared difficulty fits real tables better. The opinion leader allows a few more kappas."""
    choices = ["shared-difficulty", "opinion-leader"] if named is None else [named]
    positives, negatives = team.classes()
    for model in choices:
        if predict(model, [Rule.parse("human")], positives, negatives).feasible:
            return model
    raise InputError(
        f"no agents have these accuracies with κ_HH = {positives.kappa_hh:.3g} and κ_HM = "
        f"{positives.kappa_hm:.3g} on being right. {MODELS[choices[-1]].LIMITS} Check the kappas' "
        f"basis, and the prevalence at which they were measured ({option('kappa_prevalence')})."
    )
