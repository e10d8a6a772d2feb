"""Advice from typed-in accuracies and kappas, under a model."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from tiebreak.advice.choices import DEFERRAL, Choices, is_backed, rules_to_search
from tiebreak.advice.headline import explained
from tiebreak.advice.normal_scores import best_band
from tiebreak.advice.prices import Prices
from tiebreak.advice.results import Row, Searched, advice, constant_answers
from tiebreak.advice.typed_team import TypedTeam
from tiebreak.arrays import Bools, Floats
from tiebreak.errors import InputError, option
from tiebreak.models import lure
from tiebreak.models.prediction import Prediction, predict
from tiebreak.models.registry import MODELS
from tiebreak.rules import Kind, Rule, find
from tiebreak.tables.policy import EVERY_CASE, Machine, Policy, Procedure
from tiebreak.tables.study.answers import TIE
from tiebreak.tables.study.objectives import best

MAX_HUMANS_WITH_CLASSES = 9  # the formulas take a second for nine, and half a minute for fourteen
_PROMISED = ("accuracy", "tpr", "fpr", "cost", "spend", "expected_cost")


def from_values(
    team: TypedTeam, model: str | None, choices: Choices, now: Rule | None, prices: Prices
) -> xr.Dataset:
    classes = len(team.labels)
    current = (now or Rule.parse("majority")).for_team(classes=classes)
    kinds = {agent.kind for agent in current.agents}
    if len(current.machines) > 1 or kinds & {Kind.TRIAGE, Kind.ADVISED}:
        raise InputError(f"the rule {current.name!r} needs a table of ratings.")
    if current.has_machine and team.machine is None:
        raise InputError(
            f"the current rule {current.name!r} needs the machine's accuracy, {option('p_m')}."
        )
    if classes > 2 and choices.max_humans > MAX_HUMANS_WITH_CLASSES:
        raise InputError(
            f"with more than two classes, typed values take a {option('max_humans')} of up to "
            f"{MAX_HUMANS_WITH_CLASSES}."
        )
    rules = rules_to_search(choices.max_humans, int(team.machine is not None), classes)
    model = _feasible_model(team, model)
    ds, advised = _advice(team, model, choices.among([*rules, current]), current, prices)
    procedure = Procedure(
        rule=advised["rule"],
        machines=(Machine(column="machine"),) * Rule.parse(advised["rule"]).has_machine,
        promised={name: float(advised[name]) for name in _PROMISED if name in advised},
    )
    ds = explained(ds, procedure, [*team.findings()], choices, now, prices)
    policy = Policy(groups={EVERY_CASE: procedure}, classes=team.labels)
    return ds.assign(policy=policy.to_json().decode())


def _advice(
    team: TypedTeam, model: str, choices: Choices, current: Rule, prices: Prices
) -> tuple[xr.Dataset, Row]:
    """The result, and its advised rule."""
    rules, two_classes = choices.rules, len(team.labels) == 2
    shares = np.full(len(team.labels), 1 / len(team.labels))
    if two_classes:
        shares = np.array([1 - team.prevalence, team.prevalence])
    found = _predict(team, model, [*rules, current])
    recalls = np.c_[1 - found.fpr, found.tpr] if two_classes else found.accuracy[:, None]
    results = zip([*rules, current], recalls, found.cost, strict=True)
    *rows, now = (_row(*each, shares, prices) for each in results)
    merit = -np.array([row["expected_cost"] for row in rows]) / prices.unit()

    def cheapest(among: Bools | bool) -> Row:
        return rows[int(best(np.where(among, merit, -np.inf), found.cost[:-1]))]

    eligible = listed = np.array([choices.admits(rule) for rule in rules])
    if prices.keeps_detection(team.prevalence):
        detected = recalls[:, shares.argmin()]
        eligible = listed & (detected[:-1] >= detected[-1] - TIE)
    options = {"advised": cheapest(eligible), "current": now}
    humans_alone = eligible & [not rule.has_machine for rule in rules]
    if Rule.parse(options["advised"]["rule"]).has_machine and humans_alone.any():
        options["human_only"] = cheapest(humans_alone)
    if (alone := find(rules, "machine")) is not None:
        options["machine"] = rows[alone]
    if alone is not None and two_classes:
        tpr, fpr, looks = best_band(*team.agents(), team.prevalence, prices)
        options["deferral"] = _row(DEFERRAL, np.array([1 - fpr, tpr]), looks, shares, prices)
    unhindered = cheapest(True)
    if all(unhindered["expected_cost"] < row["expected_cost"] for row in options.values()):
        options["ineligible"] = unhindered
    options |= constant_answers(team.labels, shares, prices)

    def searched(i: int) -> Searched:
        points = [(rows[i]["cost"], rows[i]["accuracy"])] if eligible[i] else []
        return Searched.of(rows[i], *np.reshape(points, (-1, 2)).T)

    used = team.agents()[0]
    ds = advice([searched(int(i)) for i in np.flatnonzero(listed)], options, prices).assign(
        saving=now["expected_cost"] - options["advised"]["expected_cost"],
        model=model,
        kappa_hh=used.kappa_hh,
        kappa_hm=used.kappa_hm,
        raters_priced=False,
    )
    return ds.assign(prevalence=team.prevalence) if two_classes else ds, options["advised"]


def _row(rule: Rule, recall: Floats, looks: float, shares: Floats, prices: Prices) -> Row:
    """`recall` is the chance of a right decision, by class. A wrong one is of any label alike."""
    if_right = prices.errors.diagonal()
    if_wrong = (prices.errors.sum(axis=1) - if_right) / (len(shares) - 1)
    loss = shares @ (recall * if_right + (1 - recall) * if_wrong)
    return {
        "rule": rule.usually_named.name,
        "accuracy": (shares * recall).sum(),
        **({"tpr": recall[1], "fpr": 1 - recall[0]} if len(shares) == 2 else {}),
        "cost": looks,
        "spend": looks * prices.look,
        "expected_cost": loss + looks * prices.look,
        "backed": is_backed(rule),
    }


def _predict(team: TypedTeam, model: str, rules: Sequence[Rule]) -> Prediction:
    positives, negatives = team.agents()
    if len(team.labels) == 2:
        return predict(model, rules, positives, negatives, team.prevalence)
    hh, hm = (team.same_errors.get(f"same_error_{pair}") for pair in ("hh", "hm"))
    classes = len(team.labels)
    return predict(model, rules, positives, classes=classes, same_error_hh=hh, same_error_hm=hm)


def _feasible_model(team: TypedTeam, named: str | None) -> str:
    """Shared difficulty fits real tables better. The opinion leader allows a few more kappas."""
    choices = ["shared-difficulty", "opinion-leader"] if named is None else [named]
    for model in choices:
        if _predict(team, model, [Rule.parse("human")]).feasible:
            return model
    if not lure.Lure.of({"classes": len(team.labels), **team.same_errors}).feasible:
        raise InputError(f"no agents give the same wrong answers so often. {lure.LIMITS}")
    used = team.agents()[0]
    measured = f", and the prevalence at which they were measured ({option('kappa_prevalence')})"
    raise InputError(
        f"no agents have these accuracies with κ_HH = {used.kappa_hh:.3g} and κ_HM = "
        f"{used.kappa_hm:.3g} on being right. {MODELS[choices[-1]].LIMITS} Check the kappas' "
        f"basis{measured if len(team.labels) == 2 else ''}."
    )
