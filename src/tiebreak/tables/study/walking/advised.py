"""Rules in which some humans answer after seeing the machine's answer, and some alone.

One rater's two answers go together, so a case is copied for every choice of its advised raters.
In a copy, each of them has a role of their own and gives their assisted answer.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiebreak.arrays import Floats, Ints
from tiebreak.errors import InputError
from tiebreak.rules import Kind, Rule
from tiebreak.tables.study.answers import NONE, Answers
from tiebreak.tables.study.keys import count_cells
from tiebreak.tables.study.walking.seating import Benches, Seating

MAX_COPIED_ANSWERS = 20_000_000


class Copies(NamedTuple):
    rule: Rule
    """With a role in place of each `A`."""
    answers: Answers
    original: Ints
    """By copy: its case."""
    share: Floats
    """By copy: the chance of this choice, given its case."""


def copies_by_advised(rule: Rule, answers: Answers) -> Copies:
    advised = [agent for agent in rule.agents if agent.kind is Kind.ADVISED]
    roles = {agent: f"\0advised {agent.number}" for agent in advised}  # no user's role has a NUL
    original = np.arange(answers.n_cases)
    for role in roles.values():
        answers, case = _with_one_advised(answers, role, rule)
        original = original[case]
    rule = rule.recast(roles)
    places = [agent for agent in rule.agents if agent.is_human]
    benches = Benches.of(answers, places)
    sizes = count_cells(
        answers.case, benches.bench, (answers.n_cases, benches.count), answers.label != NONE
    )
    ways = Seating(benches, places, sizes.T).assignments()
    return Copies(rule, answers, original, ways / np.bincount(original, ways).clip(1)[original])


def _with_one_advised(answers: Answers, role: str, rule: Rule) -> tuple[Answers, Ints]:
    """A copy of a case for each of its assisted answers, and the case of each copy."""
    assert answers.assisted is not None
    chosen = np.flatnonzero(answers.assisted != NONE)
    case = answers.case[chosen].astype(np.intp)
    counts = np.bincount(answers.case, minlength=answers.n_cases)
    sizes = counts[case]
    if sizes.sum() > MAX_COPIED_ANSWERS:
        raise InputError(
            f"rule {rule.name!r} mixes advised and unadvised humans, and this table has more than "
            f"{MAX_COPIED_ANSWERS:,} ways to combine them. Ask fewer advised humans, or only those."
        )
    copy = np.arange(len(chosen)).repeat(sizes)
    within = np.arange(len(copy)) - (sizes.cumsum() - sizes)[copy]
    source = np.argsort(answers.case, kind="stable")[
        (counts.cumsum() - counts)[case][copy] + within
    ]
    copied, is_chosen = answers.only(source).for_cases(case), source == chosen[copy]
    assert copied.assisted is not None
    raters = answers.raters
    doubles = raters.assign(role=role).set_axis([role] * len(raters))
    copied = replace(
        copied,
        case=copy,
        rater=copied.rater + is_chosen * len(raters),
        label=np.where(is_chosen, copied.assisted, copied.label),
        assisted=np.where(is_chosen, NONE, copied.assisted),
        raters=pd.concat([raters, doubles]),
    )
    return copied, case
