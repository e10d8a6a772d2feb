"""Who is ranked, and on which of their answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tiebreak.arrays import Bools, Floats
from tiebreak.kernels.votes import GRID
from tiebreak.ranking.arithmetic import exactly_summable
from tiebreak.ranking.votes import Votes
from tiebreak.tables.ratings import ABSTAINED, Ratings


@dataclass(frozen=True, eq=False)
class Pool:
    ratings: Ratings
    """With the ranked machines as its last raters."""
    machines: tuple[str, ...]
    """Their names as raters."""
    everything: Votes
    votes: Votes
    """Without the answers that were asked for because earlier ones conflicted."""
    called_in: Votes | None
    """Those answers. They fall on hard cases, so they help the consensus and mark no rater."""
    stands_for: Floats | None
    """By case, with a mean of 1."""

    @classmethod
    def of(cls, ratings: Ratings, called_in: Bools | None, machines: dict[str, Floats]) -> "Pool":
        """`called_in` is by answer, and `machines` holds their labels by case, or NaN."""
        humans = len(ratings.raters)
        if machines:
            ratings = _with_machines(ratings, machines)
        voice = np.ones(len(ratings.raters))
        voice[humans:] = exactly_summable(1 / max(len(machines), 1), GRID)

        def votes(kept: Bools) -> Votes:
            at = slice(None) if kept.all() else kept
            columns = ratings.case[at], ratings.rater[at], ratings.decision[at]
            shape = len(ratings.cases), len(ratings.raters)
            return Votes.of(*columns, shape, len(ratings.classes), voice)

        decided, names = ratings.decision != ABSTAINED, tuple(ratings.raters[humans:])
        everything = votes(decided)
        weight = None if ratings.weight is None else ratings.weight / ratings.weight.mean()
        if called_in is None or not called_in.any():
            return cls(ratings, names, everything, everything, None, weight)
        later = np.append(called_in, np.zeros(len(decided) - len(called_in), bool))
        return cls(
            ratings, names, everything, votes(decided & ~later), votes(decided & later), weight
        )

    def with_one_machine(self) -> Iterator[tuple[int, "Pool"]]:
        """For each of several machines, its number and the pool in which it is the only one."""
        humans = len(self.names) - len(self.machines)
        for number in range(humans, len(self.names)) if len(self.machines) > 1 else ():
            kept = self.is_human | (np.arange(len(self.names)) == number)
            everything, votes = (each.only(kept) for each in (self.everything, self.votes))
            yield number, replace(self, everything=everything, votes=votes)

    @property
    def names(self) -> pd.Index:
        return self.ratings.raters

    @property
    def is_human(self) -> Bools:
        return np.arange(len(self.names)) < len(self.names) - len(self.machines)

    @property
    def humans(self) -> Votes:
        return self.votes.among(np.flatnonzero(self.is_human)) if self.machines else self.votes


def machine_answers(ratings: Ratings, thresholds: dict[str, float]) -> dict[str, Floats]:
    """By case, the labels of the machines that give verdicts or have a threshold."""
    answers = {}
    for name in ratings.machines:
        given = ratings.cases[name].to_numpy(float)
        if name in ratings.verdicts:
            answers[name] = np.where(given % 1 == 0, given, np.nan)  # a half is an abstention
        elif name in thresholds:
            answers[name] = np.where(np.isnan(given), np.nan, given > thresholds[name])
    return answers


def _with_machines(ratings: Ratings, machines: dict[str, Floats]) -> Ratings:
    labels, names = np.stack(list(machines.values()), 1), list(machines)
    case, machine = np.nonzero(~np.isnan(labels))
    while ratings.raters.isin(names).any():
        names = [f"{name} (machine)" for name in names]
    given = ratings.probability
    return replace(
        ratings,
        raters=ratings.raters.append(pd.Index(names)),
        case=np.concatenate([ratings.case, case], dtype=np.int32),
        rater=np.concatenate([ratings.rater, machine + len(ratings.raters)], dtype=np.int32),
        decision=np.append(ratings.decision, labels[case, machine].astype(ratings.decision.dtype)),
        probability=None if given is None else np.append(given, np.full(len(case), np.nan)),
        assisted=None,
        roles=None,
    )
