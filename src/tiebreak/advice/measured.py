"""Advice from a table, as a whole or group by group."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import xarray as xr

from tiebreak.advice.choices import MAX_HUMANS, Choices, rules_to_search
from tiebreak.advice.groups import across_groups
from tiebreak.advice.headline import explained
from tiebreak.advice.prices import Prices
from tiebreak.advice.search import Advised, current_candidates, search_study
from tiebreak.errors import InputError, option
from tiebreak.output.findings import Finding, encode, findings_of
from tiebreak.rules import Rule
from tiebreak.rules.agents import HUMAN
from tiebreak.tables.design import Design
from tiebreak.tables.policy import EVERY_CASE, Policy
from tiebreak.tables.ratings import ABSTAINED, Ratings
from tiebreak.tables.study import groups
from tiebreak.tables.study.keys import distinct
from tiebreak.tables.study.objectives import ACCURACY
from tiebreak.tables.study.preparing.admission import Request
from tiebreak.tables.study.preparing.preparation import prepare
from tiebreak.tables.study.settings import Settings, Table
from tiebreak.tables.study.study import NAMED_RULES, Study
from tiebreak.tables.study.walking.top import Scorer

_MOST_HUMANS = np.array([MAX_HUMANS] * 4 + [14, 12, 11])
"""By the number of different answers that a case has. One more human takes minutes."""


def from_table(
    ratings: Ratings,
    by: str | None,
    settings: Settings,
    choices: Choices,
    now: Rule | None,
    threshold: float | None,
    prices: Prices,
) -> xr.Dataset:
    if not settings.consensus:  # whose rules ask at most three raters
        _refuse_too_many_humans(ratings, choices.max_humans, settings.top or 1)
    scorer: Scorer | None = None
    if settings.top is not None:
        from tiebreak.ranking import blind_scores  # slow to import

        scorer = blind_scores

    def prepared(table: Table) -> Study:
        design = settings.design_of(table)
        own = choices.among(_rules_for(design, choices, settings))
        request = Request([now] if now else [], [*NAMED_RULES.values(), *own.listed], own.barred)
        return prepare(design, request, settings, scorer).with_error_costs(prices.errors)

    def advised(study: Study) -> Advised:
        run = study.in_use if study.design.log else None  # a policy by group ran a rule in each
        current = run.rule if run and not now else shared
        own = choices.among([*_rules_for(study.design, choices, settings), study.bind(current)])
        found = search_study(study, own, current_candidates(study, current, threshold), prices)
        priced = ratings.roles is not None and ratings.roles["price"].notna().any()
        ds = found.ds.assign(raters_priced=priced)
        return found._replace(
            ds=explained(ds, found.procedure, study.findings, choices, now, prices)
        )

    if by is None:
        studies = {EVERY_CASE: prepared(ratings)}
        shared = now or _baseline(studies)
        results = {EVERY_CASE: advised(studies[EVERY_CASE])}
        ds = results[EVERY_CASE].ds
    else:
        tables = groups.split(ratings, by, settings)
        studies, unprepared = groups.attempt(tables, lambda _, table: prepared(table))
        shared = now or _baseline(studies)
        results, unadvised = groups.attempt(studies, lambda _, study: advised(study))
        ds = _joined(results, [*unprepared, *unadvised]).assign_attrs(by=by)
    procedures = {name: each.procedure for name, each in results.items()}
    policy = Policy.of(next(iter(studies.values())).ratings, procedures, by)
    return ds.assign(policy=policy.to_json().decode()).assign_attrs(seed=settings.seed)


def _refuse_too_many_humans(ratings: Ratings, max_humans: int, kept: float) -> None:
    """`kept` is the share of the raters who are asked."""
    if max_humans <= _MOST_HUMANS.min():
        return
    given = ratings.decision != ABSTAINED
    case = ratings.case[given]
    labels = np.bincount(case[distinct([case, ratings.decision[given]])[1]])
    asked = (np.bincount(case) * kept).round().clip(max=max_humans)
    too_many = asked > _MOST_HUMANS.take(labels, mode="clip")
    if too_many.any():
        most_labels = labels[too_many].max()
        most = int(_MOST_HUMANS.take(most_labels, mode="clip"))
        raise InputError(
            f"a case has {most_labels} different answers, and rules of more than {most} humans "
            f"then take too long to search. Give {option('max_humans', most)} or less."
        )


def _rules_for(design: Design, choices: Choices, settings: Settings) -> list[Rule]:
    ratings = design.ratings
    declared = () if ratings.roles is None or settings.consensus else ratings.roles["role"]
    rules = rules_to_search(
        choices.max_humans,
        len(ratings.machines),
        len(ratings.classes),
        tuple(sorted(set(declared) - {"", HUMAN})),
        triage=bool(set(ratings.machines) - ratings.verdicts or ratings.machine_probabilities),
        assisted=ratings.assisted is not None,
    )
    return [rule for rule in rules if _can_be_seen(rule, design)]


def _can_be_seen(rule: Rule, design: Design) -> bool:
    """An arbiter sees only disputes, and a log that went by roles shows no draw of any human."""
    roles = [agent.role for agent in rule.agents]
    if design.arbiter_role in roles:
        return roles.index(design.arbiter_role) == len(roles) - 1 >= 2
    run = design.log and design.log.rule
    return (
        not (run and run.humans) or HUMAN not in roles or any(a.role == HUMAN for a in run.agents)
    )


def _baseline(studies: Mapping[str, Study]) -> Rule:
    """What a log shows, or else `evaluate`'s baseline. Groups share one that all can support."""
    own = [(each.in_use or each.human_baseline(ACCURACY)).rule for each in studies.values()]
    usual = Counter(rule.written for rule in own)
    support = {rule.written: sum(each.supports(rule) for each in studies.values()) for rule in own}
    return max(own, key=lambda rule: (support[rule.written], usual[rule.written]))


def _joined(results: Mapping[str, Advised], skipped: list[Finding]) -> xr.Dataset:
    variables, compared = groups.compare({name: each.rates for name, each in results.items()})
    ds = groups.join({name: each.ds for name, each in results.items()}).assign(variables)
    found = across_groups({name: findings_of(each.ds) for name, each in results.items()})
    return ds.assign_attrs(findings=encode([*found, *skipped, *compared]))
