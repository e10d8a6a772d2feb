"""The labels in a rule's state, for callers that care only which answers are equal.

With many classes, most states of a large rule differ only in who would win a tie that cannot come
about, or that the caller does not care about. Forgetting that cuts them a hundredfold.
"""

from collections.abc import Mapping
from itertools import groupby

from tiebreak.rules.agents import Agent
from tiebreak.rules.rule import Ask, Rule
from tiebreak.rules.voting import Tally


def labels_in(state: Ask) -> list[int]:
    return [tally.label for tally in state.votes]


def renamed(state: Ask, names: Mapping[int, int]) -> Ask:
    return Ask(state.agent, tuple(Tally(names[t.label], t.votes, t.by_human) for t in state.votes))


def essential(rule: Rule, state: Ask) -> Ask:
    """A state that goes on and decides as `state` does.

    A human's vote moves a label to the front. So a label's place counts only while machines alone
    can make it the winner.
    """
    if rule.classes == 2 or not state.votes:
        return state
    machines = sum(not agent.is_human for agent in _unasked(rule, state))
    most = max(tally.votes for tally in state.votes)
    contenders = [tally for tally in state.votes if tally.votes + machines >= most]
    if not machines:
        contenders = [contenders[0]._replace(by_human=False)]
    kept = {tally.label for tally in contenders}
    rest = sorted((t.votes, t.label) for t in state.votes if t.label not in kept)
    return Ask(state.agent, (*contenders, *(Tally(label, votes, False) for votes, label in rest)))


def essential_to(label: int, rule: Rule, state: Ask) -> Ask | bool:
    """A state that asks the same humans, and decides for `label` just when `state` does.

    If no human is left and the end is certain, this is whether the rule decides for `label`.
    """
    if rule.classes == 2 or not state.votes:
        return state
    votes, unasked = state.votes, _unasked(rule, state)
    place = next((i for i, tally in enumerate(votes) if tally.label == label), None)
    if not any(agent.is_human for agent in unasked):
        own = 0 if place is None else votes[place].votes
        lead = own - max((tally.votes for tally in votes if tally.label != label), default=0)
        if abs(lead) > len(unasked):
            return lead > 0
    votes = essential(rule, state).votes
    place = next((i for i, tally in enumerate(votes) if tally.label == label), len(votes))
    ahead, own_tally, behind = votes[:place], votes[place : place + 1], votes[place + 1 :]
    behind = tuple(Tally(tally.label, tally.votes, False) for tally in behind)
    return Ask(state.agent, (*sorted(ahead, key=_rank), *own_tally, *sorted(behind, key=_rank)))


def first_alike(state: Ask, label: int) -> dict[int, int]:
    """For each rival of `label` in a state from `essential_to`, the first that is its equal."""
    runs = groupby(state.votes, key=lambda tally: (tally.label == label, *tally[1:]))
    groups = [[tally.label for tally in run] for _, run in runs]
    return {rival: group[0] for group in groups for rival in group if rival != label}


def _unasked(rule: Rule, state: Ask) -> tuple[Agent, ...]:
    return rule.agents[rule.has_triage + sum(tally.votes for tally in state.votes) :]


def _rank(tally: Tally) -> tuple[bool, int, int]:
    return not tally.by_human, -tally.votes, tally.label
