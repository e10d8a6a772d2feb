"""How rules perform for a team.

For the tree and the majority under the opinion-leader model, this gives Eqs. 1-5 of the
confirmation-tree paper.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats
from tiebreak.models.decimals import ROUNDING, Values, with_ties
from tiebreak.models.model import Pattern, State, shares
from tiebreak.models.monomials import Terms
from tiebreak.models.polynomials import expand
from tiebreak.models.team import Side, Team
from tiebreak.rules import Rule


class Performance(NamedTuple):
    """In arrays that span only the axes on which they depend."""

    accuracy: Values
    cost: Values
    spend: Values
    tpr: Values
    tnr: Values

    @property
    def fpr(self) -> Values:
        return 1 - self.tnr


def performance(team: Team, rules: Sequence[Rule], costs: bool = True) -> list[Performance]:
    """`rules` are bound to the team's roster. Without `costs`, cost and spend are 0."""
    negatives, positives = team.sides
    if negatives is positives:  # then so are both classes, for a rule that treats labels alike
        mirrored = [rule for rule in rules if not rule.treats_labels_alike]
        found = _evaluated(team, positives, [*product(rules, [1]), *product(mirrored, [0])], costs)
        on_positives, others = found[: len(rules)], iter(found[len(rules) :])
        on_negatives = [
            same if rule.treats_labels_alike else next(others)
            for rule, same in zip(rules, on_positives, strict=True)
        ]
    else:
        on_negatives, on_positives = (
            _evaluated(team, side, [*product(rules, [truth])], costs)
            for truth, side in enumerate(team.sides)
        )
    return [
        Performance._make([*map(team.overall, negative, positive), positive[0], negative[0]])
        for negative, positive in zip(on_negatives, on_positives, strict=True)
    ]


def advantage(team: Team, pair: Sequence[Rule], difference: Values, where: Values) -> Floats:
    """`difference`, one rule's accuracy minus another's, with every tie in `where` set to 0."""
    roster = team.roster
    takes_roots = roster.classes > 2 or (roster.panel and any(len(r.machines) > 1 for r in pair))
    if team.model.TIE is not None or takes_roots:
        return np.where(np.abs(difference) < (team.model.TIE or ROUNDING), 0.0, difference)
    negatives, positives = (side.given for side in team.sides)
    names = list(dict.fromkeys([*positives, "prevalence"]))

    def exactly(*values: Values) -> Values:
        positive = dict(zip(names, values, strict=False))
        negative = dict(zip(names, values[-len(names) :], strict=True))
        exact = Team(team.model, roster, negative, positive)
        ours, theirs = performance(exact, pair, costs=False)
        return ours.accuracy - theirs.accuracy

    sides = [positives, negatives] if roster.by_class else [positives]
    arguments = [side.get(name, team.prevalence) for side in sides for name in names]
    return with_ties(exactly, arguments, difference, where)


def _evaluated(
    team: Team, side: Side, cases: Sequence[tuple[Rule, int]], costs: bool
) -> list[tuple[Values, Values, Values]]:
    """For each rule and truth: the chance of the right decision, the cost and the spend."""
    expansions = [expand(rule, team.model, team.roster, truth, side.lure) for rule, truth in cases]
    if not costs:
        expansions = [expansion._replace(asked={}) for expansion in expansions]
    wanted = [terms for right, asked in expansions for terms in (right, *asked.values())]
    moments = side.model.moments(list({a for terms in wanted for a in terms.by_agents if a}))
    chances = _chances_of_coins(side, frozenset().union(*(terms.coins for terms in wanted)))

    def value(terms: Terms) -> Values:
        parts = []
        for agents, tosses in terms.by_agents.items():
            coefficient = _total([x * chances[coins] if coins else x for coins, x in tosses])
            parts.append(_times(coefficient, moments[agents]) if agents else coefficient)
        return _total(parts)

    results = []
    for right, asked in expansions:
        humans = {role: value(terms) for role, terms in asked.items()}
        spend = [team.price(role) * x for role, x in humans.items() if team.roster.roles]
        results.append((value(right).clip(0, 1), _total([*humans.values()]), _total(spend)))
    return results


def _chances_of_coins(side: Side, patterns: frozenset[Pattern]) -> dict[Pattern, Values]:
    if not patterns:
        return {}
    names = sorted({name for pattern in patterns for name, _, _ in pattern})
    return dict(shares(State(1, {name: side.coin(name) for name in names}), patterns))


def _times(coefficient: Values, x: Values) -> Values:
    return x if isinstance(coefficient, int) and coefficient == 1 else coefficient * x


def _total(parts: list[Values]) -> Values:
    return sum(parts[1:], parts[0]) if parts else 0
