"""The votes so far, and when they are enough.

An answer is a label's number; with two classes, 0 is negative and 1 positive. Negative numbers
stand for labels that the caller need not tell apart: -1 to -k are the k such labels that have votes
already, and -(k + 1) is a further one. That keeps the states few, however many classes there are.
They are numbered in the order in which they would win a tie, so among labels that only humans
gave, -1 is the one given last.
"""

from functools import lru_cache
from itertools import count
from typing import NamedTuple

from tiebreak.rules.notation import Form


class Tally(NamedTuple):
    label: int
    votes: int
    by_human: bool


Votes = tuple[Tally, ...]
"""Where a tie is possible, the label that would win it comes first."""


@lru_cache(100_000)  # the rules of a search pass through the same votes
def add_vote(votes: Votes, label: int, by_human: bool, may_tie: bool) -> Votes:
    before = next((tally for tally in votes if tally.label == label), Tally(label, 0, False))
    others = [tally for tally in votes if tally is not before]
    if not may_tie:
        return tuple(sorted([*others, Tally(label, before.votes + 1, False)]))
    if by_human:
        place = 0
    elif before.by_human:
        place = votes.index(before)
    else:
        place = sum(tally.by_human for tally in others)
    others.insert(place, Tally(label, before.votes + 1, by_human or before.by_human))
    unnamed = count(-1, -1)
    return tuple(Tally(next(unnamed), t.votes, t.by_human) if t.label < 0 else t for t in others)


def winner(votes: Votes, form: Form) -> int | None:
    """The label that these votes decide for, or None if another agent must be asked."""
    unasked = len(form.order) - sum(tally.votes for tally in votes)
    if form.any_label:
        leading = max(votes, key=lambda tally: tally.votes)
        return leading.label if leading.votes >= form.quorum or not unasked else None
    positives = sum(tally.votes for tally in votes if tally.label == 1)
    if positives >= form.quorum:
        return 1
    return 0 if positives + unasked < form.quorum else None
