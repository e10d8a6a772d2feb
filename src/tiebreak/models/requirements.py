"""Which settings a team and its rules need, and which do not go together."""

import math
from collections import Counter
from collections.abc import Collection, Iterable

from tiebreak.errors import InputError
from tiebreak.models.hearing import ALWAYS_SERVED
from tiebreak.models.registry import MODELS
from tiebreak.models.roster import Roster
from tiebreak.rules import Kind, Rule

MAX_AGENTS_WITH_CLASSES = 15
MAX_WAYS, MAX_WAYS_WITH_CLASSES = 2000, 64


def check_team(roster: Roster, given: Collection[str], model: str) -> None:
    for role in ["h", "m", *roster.roles] if roster.machine else ["h", *roster.roles]:
        _check_accuracy(role, given)
    if not roster.score and (cuts := [x for x in ("threshold", "low", "high") if x in given]):
        raise InputError(f"{cuts[0]} cuts a machine's score. Give auc_m in place of p_m.")
    if roster.panel and not roster.machine:
        raise InputError("kappa_mm is between machines, and p_m is missing.")
    if roster.classes > 2 and roster.by_class:
        name = next(name for name in given if name.startswith(("sens_", "auc_")))
        raise InputError(
            f"{name} needs two classes, and there are up to {roster.classes:,}. "
            f"Give p_{name.split('_', 1)[1]} in its place."
        )
    if roster.score and roster.panel:
        raise InputError("auc_m is of one machine, and kappa_mm of several. Give p_m for a panel.")
    if roster.score and not MODELS[model].HAS_SCORES:
        able = " or ".join(repr(name) for name, each in MODELS.items() if each.HAS_SCORES)
        raise InputError(f"auc_m needs model = {able}. The {model} model has no scores.")


def check_rules(rules: Iterable[Rule], roster: Roster, given: Collection[str]) -> None:
    for rule in rules:
        if trouble := _trouble(rule, roster, given):
            raise InputError(f"rule {rule.name!r} {trouble}")


def ways(rule: Rule) -> int:
    """The combinations of how many of each kind are right, which the formulas' time follows.

    Advised humans and a panel's machines count twice, since some of them borrow their answers.
    """
    counts = Counter((agent.role, agent.kind) for agent in rule.agents)
    borrow = {Kind.ADVISED, Kind.MACHINE} if len(rule.machines) > 1 else {Kind.ADVISED}
    return math.prod((n + 1) ** (2 if kind in borrow else 1) for (_, kind), n in counts.items())


def _check_accuracy(role: str, given: Collection[str]) -> None:
    whole, sens, spec, auc = (f"{name}_{role}" for name in ("p", "sens", "spec", "auc"))
    found = [name for name in (whole, sens, spec, auc) if name in given]
    if found not in ([whole], [sens, spec], [auc]):
        trouble = f"Got {' and '.join(found)}" if found else f"{whole} is missing"
        score = ", or auc_m" if role == "m" else ""
        raise InputError(f"{trouble}. Give either {whole}, or both {sens} and {spec}{score}.")


def _trouble(rule: Rule, roster: Roster, given: Collection[str]) -> str | None:
    if rule.has_triage and not roster.score:
        return "routes cases by the machine's score, which needs auc_m and two classes."
    if rule.has_machine and not roster.machine:
        return (
            "has a machine, and p_m is missing. Give either p_m, or both sens_m and spec_m, or "
            "auc_m; or list rules without a machine."
        )
    if len(rule.machines) > 1 and roster.score:
        return f"has {len(rule.machines)} machines, and auc_m is of one. Give p_m and kappa_mm."
    if len(rule.machines) > 1 and not roster.panel:
        return f"has {len(rule.machines)} machines. Give kappa_mm, the κ between two of them."
    advised = any(agent.kind is Kind.ADVISED for agent in rule.agents)
    if advised and not ("follow_right" in given and "follow_wrong" in given):
        return (
            "has an advised human. Give follow_right and follow_wrong: the chance of taking a "
            "right and a wrong machine's answer in place of their own."
        )
    if roster.classes > 2 and len(rule.agents) > MAX_AGENTS_WITH_CLASSES:
        return (
            f"has {len(rule.agents)} agents. With more than two classes the limit is "
            f"{MAX_AGENTS_WITH_CLASSES}, and any rule of up to {ALWAYS_SERVED} works."
        )
    most = MAX_WAYS if roster.classes == 2 else MAX_WAYS_WITH_CLASSES
    if len(rule.agents) > ALWAYS_SERVED and ways(rule) > most:
        return (
            f"mixes too many kinds of agent for its size: they can be right in {ways(rule):,} "
            f"ways, and the limit is {most:,}. Any rule of up to {ALWAYS_SERVED} agents works."
        )
    return None
