"""Which of a case's answers fills which of a rule's places for humans.

Answers are taken in recorded order, and one is passed over if the places have no room for it beside
those before it. The earliest then go to the earliest places that they may fill. So with one kind of
human this is plain order, and a senior who happens to answer first still breaks the tie.
"""

import numpy as np
import pandas as pd

from tiebreak.arrays import Bools, Ints
from tiebreak.live.cells import EMPTY, Codes
from tiebreak.live.staff import Staff, role_asked
from tiebreak.rules.agents import HUMAN
from tiebreak.tables.ratings import ABSTAINED, Ratings, turns_within


def by_case(ratings: Ratings) -> Ratings:
    """With each case's answers together, in their recorded order."""
    if (ratings.case[1:] >= ratings.case[:-1]).all():
        return ratings
    # Sorting values is many times quicker than a stable argsort.
    size = np.int64(len(ratings.case))
    return ratings.answers_at(np.sort(ratings.case * size + np.arange(size)) % size)


def fill_places(ratings: Ratings, staff: Staff, logged: Codes, unlogged: Bools) -> Ints:
    """The answer that fills each place, by its position in `ratings`, as [place, case].

    The answers must be `by_case`. `logged` holds, in the same form, the raters who have their
    places already. These stay EMPTY, and only `unlogged` answers are taken.
    """
    usable = ratings.decision != ABSTAINED
    if ratings.assisted is not None and staff.advised.any():
        usable |= ratings.assisted != ABSTAINED
    if not staff.is_heard.all():
        usable &= staff.is_heard[ratings.rater]
    answers = np.flatnonzero(usable & unlogged)
    if all(role_asked(place) == HUMAN for place in staff.places):
        return _in_plain_order(ratings.case, answers, logged)
    return _by_fit(ratings, staff, logged, answers)


def _in_plain_order(case: Codes, answers: Ints, logged: Codes) -> Ints:
    places, cases = logged.shape
    bounds = np.searchsorted(case, np.arange(cases + 1, dtype=case.dtype))
    if len(answers) < len(case):
        bounds = np.searchsorted(answers, bounds)
    turn = np.arange(places)[:, None] - (logged != EMPTY).sum(axis=0)
    filled = np.full(logged.shape, EMPTY)
    is_filled = (turn >= 0) & (turn < np.diff(bounds))
    filled[is_filled] = answers[(bounds[:-1] + turn)[is_filled]]
    return filled


def _by_fit(ratings: Ratings, staff: Staff, logged: Codes, answers: Ints) -> Ints:
    """Cases whose answers are of the same kinds have one lineup, which is worked out once."""
    answers, kind, kinds = _by_kind(ratings, staff, logged, answers)
    case, lineups = ratings.case[answers], _Lineups(kinds, len(logged))
    lineup = (logged != EMPTY).sum(axis=0)
    taken, count = np.full(logged.shape, EMPTY), np.zeros(len(lineup), np.intp)
    turn = turns_within(case)
    for now in range(turn.max(initial=-1) + 1):
        next_up = np.flatnonzero(turn == now)
        cases = case[next_up]
        move, moves = pd.factorize(lineup[cases] * len(kinds) + kind[next_up])
        after = np.array([lineups.after(*divmod(each, len(kinds))) for each in moves])[move]
        joins = after != lineup[cases]
        lineup[cases], joined = after, cases[joins]
        taken[count[joined], joined] = answers[next_up[joins]]
        count[joined] += 1
    filled = np.full(logged.shape, EMPTY)
    nth, whose = np.nonzero(taken != EMPTY)
    filled[np.array(lineups.arrangements)[lineup[whose], nth], whose] = taken[nth, whose]
    return filled


def _by_kind(
    ratings: Ratings, staff: Staff, logged: Codes, answers: Ints
) -> tuple[Ints, Ints, list[Bools]]:
    """The answers that might be used, the kind of each, and the places that each kind may fill."""
    unaided = ratings.decision[answers] != ABSTAINED
    aided = ratings.assisted is not None and ratings.assisted[answers] != ABSTAINED
    case, post = ratings.case[answers].astype(np.intp), staff.post[ratings.rater[answers]]
    spare = post == EMPTY
    for turn in np.flatnonzero(staff.spare > 0):
        peers = post == turn
        in_log = ((logged != EMPTY) & (staff.post[logged] == turn)).sum(axis=0)
        spare[peers] = in_log[case[peers]] + turns_within(case[peers]) < staff.spare[turn]
    shape = len(staff.places) + 1, 2, 2, 2
    kind, codes = pd.factorize(np.ravel_multi_index((post + 1, spare, unaided, aided), shape))
    kinds = [
        staff.may_fill(own - 1, bool(is_spare)) & (np.where(staff.advised, advised, alone) > 0)
        for own, is_spare, alone, advised in zip(*np.unravel_index(codes, shape), strict=True)
    ]
    room = np.array([places.sum() for places in kinds], np.intp)
    early = turns_within(case * len(kinds) + kind) < room[kind]
    return answers[early], kind[early], kinds


class _Lineups:
    """The distinct states of a case, numbered: the places that are logged, and the kinds since.

    The first states have no kinds, so that their number is that of the logged places.
    """

    def __init__(self, kinds: list[Bools], places: int) -> None:
        self.kinds, self.places = kinds, places
        self.states: list[tuple[int, ...]] = [(logged,) for logged in range(places + 1)]
        self.arrangements = [np.full(places, EMPTY) for _ in self.states]

    def after(self, state: int, kind: int) -> int:
        """The state with one more answer, or the same if there is no room for it."""
        logged, *lineup = following = (*self.states[state], kind)
        places = _arrange(np.array([self.kinds[each][logged:] for each in lineup]))
        if places is None:
            return state
        self.states.append(following)
        self.arrangements.append(np.pad(logged + places, (0, self.places - len(places))))
        return len(self.states) - 1


def _arrange(allowed: Bools) -> Ints | None:
    """A place for each answer, given which are allowed as [answer, place], if there is a way."""
    answers, places = allowed.shape
    if answers > places:
        return None
    if allowed.diagonal().all():
        return np.arange(answers)
    from scipy.optimize import linear_sum_assignment  # slow to import, and only roles get here

    earliness = np.outer(np.arange(answers, 0, -1), np.arange(places, 0, -1) ** 2)
    try:
        return linear_sum_assignment(np.where(allowed, -earliness, np.inf))[1]
    except ValueError:
        return None
