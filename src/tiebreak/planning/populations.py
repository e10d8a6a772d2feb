"""The cases that a study would meet: drawn from the model, or like those of a pilot."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.errors import InputError, option
from tiebreak.output.findings import Finding
from tiebreak.planning import findings as found
from tiebreak.planning.power import Differences
from tiebreak.resources import threads
from tiebreak.rules import Kind, Rule
from tiebreak.rules.agents import HUMAN, MACHINE
from tiebreak.sweeps.draws import draw_decisions
from tiebreak.sweeps.exact import exact
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.reading import read_ratings
from tiebreak.tables.study.objectives import ACCURACY
from tiebreak.tables.study.preparing.admission import Request
from tiebreak.tables.study.preparing.preparation import prepare
from tiebreak.tables.study.searching.search import Result
from tiebreak.tables.study.settings import Settings
from tiebreak.tables.study.study import NAMED_RULES, Study

MODEL = "shared-difficulty"
_ANSWERS, _FEWEST_CASES, _MOST_CASES = 1_000_000, 40_000, 200_000  # of a drawn population
_USUAL_PANELS = (3, 4, 5, 7, 10)
_KAPPAS_TRIED = 21
_NO_ROLE = "without a role"
_CUTS = {"threshold": 0.5, "low": 0, "high": 1}  # as in sweeps

Team = Mapping[str, Any]
"""The model's settings, as `exact` takes them."""
Pair = Sequence[Rule]


class Population(NamedTuple):
    by_raters: dict[int, Differences | None]
    """None where a case has too few raters for the rules."""
    gain: float
    findings: list[Finding]


def from_model(team: Team, pair: Pair, panels: Sequence[int] | None, seed: int) -> Population:
    """Many cases are drawn and scored as `evaluate` would, and then held to the exact gain."""
    panels = _panels(pair, panels)
    with_roles = sum(role != HUMAN for role, _ in _places(pair))
    size = int(np.clip(_ANSWERS // max(panels), _FEWEST_CASES, _MOST_CASES))
    humans = max(max(panels) - with_roles, 1)
    table = draw_decisions(**team, model=MODEL, rules=pair, humans=humans, trials=size, seed=seed)
    gain = float(exact(**team, model=MODEL, rules=pair, compare=pair)["gain"])
    machines = [name for name in table.columns if name.startswith("machine")]
    roles = None
    if "role" in table:  # in a sweep an H has no role, and in a table it is anyone
        roles = dict(table[["rater", "role"]].drop_duplicates().astype(str).to_numpy())
        roles = {rater: _NO_ROLE if role == HUMAN else role for rater, role in roles.items()}
    classes = int(team.get("classes") or 2)
    ratings = read_ratings(
        table.drop(columns="role", errors="ignore"),
        machine=machines or None,
        roles=roles,
        classes=list(range(classes)) if classes > 2 else None,
    )
    cast = [_on_drawn_table(rule, machines, roles is not None) for rule in pair]
    cuts = {k: team.get(k, usual) for k, usual in _CUTS.items()} if "auc_m" in team else {}
    settings = Settings(
        **cuts, repeats=1, cluster=False, design="study", truth_source="independent"
    )
    number = np.array([_number_among_plain_humans(name) for name in ratings.raters])

    def with_panel(raters: int) -> Differences | None:
        if raters < len(_places(pair)):
            return None
        panel = ratings.answers_at(np.flatnonzero(number[ratings.rater] <= raters - with_roles))
        study = prepare(panel, Request(cast), settings)
        return _differences(study, *_results(study, cast)).with_gain(gain)

    with threads() as pool:
        return Population(dict(zip(panels, pool.map(with_panel, panels), strict=True)), gain, [])


def from_pilot(
    pilot: Ratings, pair: Pair, panels: Sequence[int] | None, settings: Settings
) -> Population:
    """The gain is the pilot's own. The model says how other numbers of raters spread it."""
    study = prepare(pilot, Request(pair, welcome=[NAMED_RULES["machine"]]), settings)
    pair = [study.bind(rule) for rule in pair]
    panels, results = _panels(pair, panels), _results(study, pair)
    values = _lead(*results)
    estimate = study.cases.sample.mean(values)
    gain, (low, high) = estimate.mean, estimate.interval
    findings = [*study.findings, found.pilot_gain(study.n_cases, gain, low, high)]
    if low <= 0 < gain:
        findings.append(found.pilot_is_unsure(low, high))

    fit = _fitted(study, results)
    if team := fit and _nearest_feasible(fit, pair):
        by_raters = from_model(
            team, [*map(_with_any_machine, pair)], panels, settings.seed
        ).by_raters
        findings.append(found.team_assumed(dict(team), fitted=True))
    else:
        raters = int(np.median(np.bincount(study.ratings.case)[study.cases.row]))
        by_raters = {raters: _differences(study, *results)}
        findings.append(found.pilots_own_panel(raters))

    factor = 1.0
    if study.cases.cluster is not None:
        apart = replace(study.cases.sample, cluster=None).mean(values)
        factor = max((estimate.error / apart.error) ** 2, 1)
        findings.append(found.clustered_like_the_pilot(factor))
    return Population(
        {n: d and replace(d.with_gain(gain), cases_a_unit=factor) for n, d in by_raters.items()},
        gain,
        findings,
    )


def _places(pair: Pair) -> set[tuple[str, int]]:
    return {(a.role, a.number) for rule in pair for a in rule.agents if a.is_human}


def _panels(pair: Pair, panels: Sequence[int] | None) -> Sequence[int]:
    """Each place that either rule has for a human needs a rater of its own."""
    fewest = max(len(_places(pair)), 1)
    if panels is None:
        return [fewest, *(raters for raters in _USUAL_PANELS if raters > fewest)]
    if max(panels) < fewest:
        raise InputError(
            f"these rules need {fewest} raters a case, and {option('raters')} is at most "
            f"{max(panels)}."
        )
    return panels


def _fitted(study: Study, results: Sequence[Result]) -> Team | None:
    """The model as `evaluate` fits it, for humans of one kind and one machine."""
    from tiebreak.evaluation.fits import Cast, fitted  # which typed values do without

    cases, rules = study.cases, [result.winner.rule for result in results]
    if any(rule.has_triage or len(rule.machines) > 1 for rule in rules):
        return None
    if (
        any(role != HUMAN for role, _ in _places(rules))
        or not cases.answers.pool[cases.index].all()
    ):
        return None
    if any(rule.has_machine for rule in rules) and study.supports("machine"):  # it may only advise
        results = [*results, study.search.in_sample(study.candidates_of("machine"), ACCURACY)]
    machines = [study.fixed(result).first_voter for result in results if result.winner.voters]
    fit = fitted(cases, cases.answers, Cast(tuple(machines[:1])))
    team = {"classes": cases.classes} if cases.classes > 2 else {"prevalence": cases.prevalence}
    for name, values in fit.items():
        if cases.classes > 2 or not np.ndim(values):
            team[name] = np.ravel(values)[0]
        elif name.startswith("p_"):
            team[f"spec_{name[2:]}"], team[f"sens_{name[2:]}"] = values[-1]
        else:  # sweeps take one κ for both classes
            team[name] = values[-1] @ cases.class_shares
    if np.isnan(team["kappa_hh"]):  # no case has two answers
        return None
    if team["kappa_hh"] <= 0:  # independent humans, give or take the pilot's luck
        team |= dict.fromkeys(team.keys() & {"kappa_hh", "kappa_hm"}, 0)
    return {name: value for name, value in team.items() if not np.isnan(value)}


def _nearest_feasible(team: Team, pair: Pair) -> Team | None:
    """A pilot's machine may seem to share more with the humans than the model allows."""
    kappas = np.unique(team.get("kappa_hm", 0) * np.linspace(0, 1, _KAPPAS_TRIED))
    swept = {**team, "kappa_hm": kappas} if "kappa_hm" in team else team
    feasible = exact(**swept, model=MODEL, rules=[*map(_with_any_machine, pair)])["feasible"].values
    if not feasible.any():
        return None
    return {**team, "kappa_hm": max(kappas[feasible], key=abs)} if "kappa_hm" in team else team


def _with_any_machine(rule: Rule) -> Rule:
    return Rule.parse(rule.recast(dict.fromkeys(rule.machines, MACHINE)).written)


def _number_among_plain_humans(rater: str) -> int:
    """From 1, in a drawn table. Those with a role get 0, since every panel has them."""
    return int(rater[1:]) if rater[0] == HUMAN and rater[1:].isdigit() else 0


def _on_drawn_table(rule: Rule, machines: Sequence[str], has_roles: bool) -> Rule:
    places = {agent: machines[agent.number] for agent in rule.machines if agent.role == MACHINE}
    if has_roles:
        alone = (a for a in rule.agents if (a.role, a.kind) == (HUMAN, Kind.HUMAN))
        places |= dict.fromkeys(alone, _NO_ROLE)
    return rule.recast(places)


def _results(study: Study, pair: Pair) -> list[Result]:
    return [study.search(study.candidates_of(rule), ACCURACY) for rule in pair]


def _lead(ours: Result, theirs: Result) -> Floats:
    """As [repeat, case]."""
    return ours.cross_validated.right - theirs.cross_validated.right


def _differences(study: Study, ours: Result, theirs: Result) -> Differences:
    lead = ours.in_sample.right[0] - theirs.in_sample.right[0]
    return Differences.of(lead, study.cases.weight, study.cases.class_shares)
