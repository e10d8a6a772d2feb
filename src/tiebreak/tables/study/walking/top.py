"""Asking only the best raters, who are ranked without the truth."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tiebreak.arrays import Bools, Floats
from tiebreak.rules import Kind, Rule
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.study.answers import NONE, TIE, Answers, Shortlist

Scorer = Callable[[Ratings, Bools | None], Floats]
"""Each rater's score from the answers to some cases: higher is better, and NaN is unknown."""


def shortlist(answers: Answers, scores: Floats, top: float) -> Shortlist:
    """The best share `top` of each role's raters, rounded up. Ties go by name."""
    active = np.bincount(answers.rater, answers.label != NONE, len(scores)) > 0
    order = np.lexsort([-np.nan_to_num(scores, nan=-np.inf).round(12), ~active])
    role, chosen = answers.raters["role"].to_numpy()[order], np.zeros(len(order), bool)
    for name in set(role):
        peers = order[(role == name) & active[order]]
        chosen[peers[: math.ceil(top * len(peers) - TIE)]] = True
    return Shortlist(np.argsort(order), chosen)


def shortlisted(answers: Answers, rule: Rule) -> Answers:
    """The chosen raters' answers. Where too few of them saw a case, its next best stand in."""
    if answers.shortlist is None:
        return answers
    key = ("shortlisted", *sorted((a.role, a.kind.name) for a in rule.agents if a.is_human))
    if key not in answers.cache:
        stand_ins = standing_in(answers, rule)
        alike = ("standing in", np.flatnonzero(stand_ins).tobytes())  # most rules need none
        if alike not in answers.cache:
            asked = answers.shortlist.chosen[answers.rater] | stand_ins
            answers.cache[alike] = replace(answers.only(asked), shortlist=None)
        answers.cache[key] = answers.cache[alike]
    kept: Answers = answers.cache[key]
    return kept


def standing_in(answers: Answers, rule: Rule) -> Bools:
    """By answer: those of raters who were not chosen, but without whom the rule has too few."""
    assert answers.shortlist is not None
    standing, chosen = answers.shortlist
    humans = [agent for agent in rule.agents if agent.is_human]
    answered = answers.label != NONE
    if answers.assisted is not None and any(agent.kind is Kind.ADVISED for agent in humans):
        answered = answers.assisted != NONE
    members = {agent.role: answers.members(agent.role) for agent in humans}
    places = Counter(agent.role for agent in humans)
    asked = was_chosen = chosen[answers.rater]
    for role in sorted(members, key=lambda role: members[role].sum()):
        need = sum(n for other, n in places.items() if (members[other] <= members[role]).all())
        fits = answered & members[role][answers.rater]
        short = need - np.bincount(answers.case[fits & asked], minlength=answers.n_cases)
        spare = np.flatnonzero(fits & ~asked & (short > 0)[answers.case])
        spare = spare[np.lexsort([standing[answers.rater[spare]], answers.case[spare]])]
        case = answers.case[spare]
        asked = asked.copy()
        asked[spare[np.arange(len(spare)) - np.searchsorted(case, case) < short[case]]] = True
    return np.asarray(asked & ~was_chosen)
