"""Whom a table's answers can compare, and whom they cannot."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Bools, Ints
from tiebreak.kernels.votes import link
from tiebreak.ranking.pool import Pool
from tiebreak.ranking.votes import Lists, Votes

RANKED, ABSENT = "ranked", "gave no answer"
# Why a rater has no score. The first that applies is the one given.
REASONS = {
    ABSENT: "an empty column, or only abstentions",
    "only settles disputes": "they were asked only where earlier answers conflicted, so they see "
    "the hard cases and always side with somebody; without the truth that shows no skill",
    "is checked only in disputes": "somebody else saw their cases only after a conflict, which is "
    "no fair sample of their work",
    "shares no case": "nobody else answered their cases, so there is nothing to compare them with",
    "has one partner only": "when two raters alone differ, nothing shows which of them is right",
    "everybody always agrees": "no answer sets one rater apart from another",
    "is the only check": "each of their cases pairs them with one of the other raters, who never "
    "meet each other, so nothing shows which side is right; the others are ranked against them",
}
# Why a score is withheld, though the answers would give one.
REFERENCE, TOO_FEW = "is the reference", "has too few cases"
WITHHELD = {
    REFERENCE: "the truth seems to be their own answers",
    TOO_FEW: "this group is too small for the truth to calibrate, as it does the others",
}


class Limits(NamedTuple):
    status: NDArray[np.object_]
    """By rater: `RANKED`, or why not."""
    panel: Ints
    """By rater: 1 for the largest set of raters linked by cases, and so on; 0 for those in none."""

    def without(self, raters: Bools, reason: str) -> "Limits":
        status = np.where(raters & (self.status == RANKED), reason, self.status)
        return self._replace(status=status)


def find_limits(pool: Pool, weighted: bool) -> Limits:
    """`weighted` is for a method that trusts some raters more than others."""
    votes, tally = pool.votes, pool.votes.tally
    panel = _panels(votes)
    alone, two = panel == 0, np.bincount(panel)[panel] == 2
    unanimous = bool((tally.allies == tally.cases).all())
    checker = _checkers(votes, np.where(two, 0, panel)) if weighted else np.zeros_like(two)
    applies = [
        pool.everything.workload == 0,
        votes.workload == 0,
        alone & (pool.everything.tally.cases > 0),
        alone,
        two,
        unanimous,
        checker,
    ]
    reason = np.select(applies, list(range(1, len(REASONS) + 1)))
    return Limits(np.array([RANKED, *REASONS], object)[reason], panel)


def _panels(votes: Votes) -> Ints:
    sharing = votes.tally.cases > 0
    # Machines that meet only each other are linked, though they share no case with anyone.
    busy = int((sharing | (votes.voice < 1)).sum())
    component = _components(votes.by_case, votes.bits, votes.n_raters, busy)
    by_size = np.argsort(-np.bincount(component, sharing), kind="stable")
    return np.where(sharing, by_size.argsort()[component] + 1, 0)


def _components(linked: Lists, bits: int, nodes: int, busy: int) -> Ints:
    """For each node, the first that these lists join it to. At most `busy` are joined at all."""
    first = np.arange(nodes)
    link(*linked, bits, first, busy - 1)
    return first


def _checkers(votes: Votes, panel: Ints) -> Bools:
    """The checkers, in each panel whose cases all pair one of a few checkers with one of many.

    Only a loop of an odd number of raters, as in any case with three, shows whose the errors are.
    Without one the model would put them all on the many, and the checkers would vouch for
    themselves.
    """
    (start, item), raters = votes.by_case, len(panel)
    if not (votes.answered == 2).any():
        return np.zeros(raters, bool)
    looped = np.zeros(panel.max(initial=0) + 1, bool)
    looped[panel[item[start[:-1][votes.answered > 2]] >> votes.bits]] = True
    unlooped = (panel > 0) & ~looped[panel]
    if not unlooped.any():
        return unlooped
    first = start[:-1][votes.answered == 2]
    a, b = item[first] >> votes.bits, item[first + 1] >> votes.bits
    # With two copies of each rater and every link crossing over, only an odd loop joins the copies.
    crossing = np.column_stack([a, b + raters, b, a + raters]).ravel()
    pairs = Lists(np.arange(0, len(crossing) + 1, 2), crossing)
    side = _components(pairs, 0, 2 * raters, 2 * raters)
    members = np.bincount(side[:raters], minlength=2 * raters)
    return np.asarray(unlooped & (2 * members[side[:raters]] < members[side[raters:]]))
