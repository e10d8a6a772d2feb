"""Select raters on some cases and test them on the rest: the paper's Figs. 4, 6, S5, S6 and S8.

A repeat sets up to 60 random cases aside and tests on all the others, so that every size of
training set has the same test set. Its training sets are the first 0, 5, 10... of those cases.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels import selection as kernel
from tiebreak.kernels.simd import LANES, scratch
from tiebreak.ranking import fitting
from tiebreak.ranking.arithmetic import ratio_or_nan
from tiebreak.ranking.model import OWN_LABELS
from tiebreak.ranking.validation.groups import draw_groups
from tiebreak.ranking.validation.training import Signs, Training
from tiebreak.ranking.variables import Variables
from tiebreak.ranking.votes import Lists, Votes
from tiebreak.resources import threads
from tiebreak.tables.clusters import Clusters

SHARES = (0.05, 0.25, 0.5)
SELECTIONS = ["top 5%", "top 25%", "top 50%", "all", "bottom 50%", "bottom 25%", "bottom 5%"]
REPEATS, _FEWEST_REPEATS = 1000, 20
_MOST_TRAINING, _STEP = 60, 5
_WORK = 3e7  # over all repeats: about four times that of the paper's largest table
_MOST_A_BATCH, _NUMBERS_A_BATCH = 250, 400_000  # repeats, and the length of their longest arrays
_TIE_BREAK = 1e-9


class Splits(NamedTuple):
    """The cases of some repeats."""

    training: Ints
    held: Lists
    """What is kept out of the test set: the training cases, with the rest of their clusters."""
    probes: Ints
    """Negative, then positive test cases on which to try trios; -1 for none."""


@dataclass(frozen=True, eq=False)
class Experiment:
    votes: Votes
    methods: list[str]
    sizes: Ints
    truth: Ints
    """By case: 0 or 1, and -1 for a case that takes no part. With more classes, all are 1."""
    marked: Lists
    """By case, the answers as 0 or 1, equal to `truth` where they are right."""
    totals: Ints
    """By rater: wrong and right answers to negative cases, then to positive ones."""
    cluster: Ints
    """By case. Without clusters, each case is its own."""
    clusters: Lists
    signs: Signs | None
    """The answers as ±1 by case and rater, where that is all that the scores need."""

    @classmethod
    def of(
        cls, votes: Votes, truth: Ints, methods: list[str], clusters: Clusters | None
    ) -> "Experiment":
        known, marked = np.where(votes.tally.shared, truth, -1), votes.by_case
        right = votes.label == truth[votes.case]
        if votes.classes > 2:
            known, marked = np.where(known < 0, -1, 1), Lists(marked.start, 2 * votes.rater + right)
        cases, side = np.flatnonzero(known >= 0), known[votes.case]
        cell = (4 * votes.rater + 2 * side + right)[side >= 0]
        totals = np.bincount(cell, minlength=4 * votes.n_raters).reshape(-1, 4)
        sizes = np.arange(0, min(_MOST_TRAINING, 2 * len(cases) // 3) + 1, _STEP)
        cluster = clusters.code if clusters else np.arange(votes.n_cases)
        lists, signs = Lists.of(cluster[cases], cases, np.zeros_like(cases), votes.n_cases, 0), None
        complete = (votes.tally.voices[cases] == votes.n_raters).all()
        if methods == ["similarity"] and votes.classes == 2 and complete:
            signs = np.zeros((votes.n_cases, votes.n_raters), np.float32)
            signs[votes.case, votes.rater] = 2 * votes.label - 1
        return cls(votes, methods, sizes, known, marked, totals, cluster, lists, signs)

    @property
    def dense(self) -> bool:
        """Whether three random raters often meet on a training case."""
        filled = self.votes.density > 0.5 or self.signs is not None
        return filled and bool(self.votes.answered.max() > 2)

    def _training_set(self) -> tuple[float, float, float]:
        """About how many answers the largest one has, how many raters, and confusions to fit."""
        answers = float(self.sizes[-1] * self.votes.answered[self.truth >= 0].mean())
        raters, classes = min(answers, self.votes.n_raters), self.votes.classes
        columns = classes if classes <= fitting.MOST_CLASSES else OWN_LABELS
        return answers, raters, raters * columns**2 if "clarity" in self.methods else 0

    def affordable_repeats(self) -> int:
        """`REPEATS`, or fewer where so many raters or classes would make it slow."""
        answers, raters, confusions = self._training_set()
        pairs = min(answers**2 / self.sizes[-1], raters**2)
        work = answers + 3 * (raters + confusions) + pairs / 15  # their measured costs, in answers
        return int(np.clip(_WORK // work, _FEWEST_REPEATS, REPEATS))

    def batch(self) -> int:
        """How many repeats are scored at once."""
        answers, raters, confusions = self._training_set()
        fitted = max(answers, confusions, raters * self.votes.classes) if self.signs is None else 0
        longest = max(fitted, self.votes.n_raters, len(self.sizes) * raters)
        return int(np.clip(_NUMBERS_A_BATCH // longest, 1, _MOST_A_BATCH))

    def split(self, repeats: int, rng: np.random.Generator) -> Splits:
        """Set random clusters aside, as many as it takes to fill the largest training set."""
        most, members = self.sizes[-1], np.diff(self.clusters.start)
        deck = np.flatnonzero(members)
        drawn = np.empty((repeats, min(most, len(deck))), np.int64)
        kernel.deal(deck, rng.random((repeats, drawn.shape[1])), drawn)
        needed = members[drawn].cumsum(1) - members[drawn] < most
        position, cases = self.clusters.take(drawn[needed])
        if members.max() > 1:
            cases = cases[np.argsort(position + rng.random(len(cases)))]
        held = Lists(np.append(0, (members[drawn] * needed).sum(1).cumsum()), cases)

        classes = [np.flatnonzero(self.truth == side) for side in (0, 1)]
        shape = repeats, kernel.PROBES
        probes = np.hstack([rng.choice(c if len(c) else [-1], shape) for c in classes])
        aside = self.cluster[probes][:, None] == np.where(needed, drawn, -1)[..., None]
        probes[aside.any(1)] = -1
        return Splits(cases[held.start[:-1, None] + np.arange(most)], held, probes)

    def run(self, repeats: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Sums by method and size: the kernel's, and those for the ends of pools of three."""
        splits = self.split(repeats, rng)
        training = Training(self.votes, splits.training, self.sizes)
        pools = np.tile(np.arange(self.votes.n_raters), (repeats, 1))
        if self.signs is not None:
            scores = training.similarities(self.signs, None)
        elif self.dense:
            scores = training.scores(self.methods, pools)
        else:  # most raters have no part in a repeat
            pools, present = training.raters()
            scores = np.where(present[:, None], training.scores(self.methods, pools), -np.inf)
        luck = _TIE_BREAK * rng.random(pools.shape)[:, None]

        shape = len(self.methods), len(self.sizes)
        out, tested = np.zeros((*shape, len(SELECTIONS), 5, LANES)), np.empty((*pools.shape, 4))
        table = self.marked.arrays, self.truth, self.totals, splits.held.arrays, splits.probes
        rows, running = (scratch(pools.shape[1] + 1, 3 * LANES, float) for _ in range(2))
        for score, sums in zip(scores, out.reshape(len(out), -1, 5 * LANES), strict=True):
            choice = pools, np.argsort(luck - score), _windows(np.isfinite(score).sum(-1))
            kernel.try_selections(*table, *choice, rows, running, tested, sums)
        if not self.dense:
            return out, np.zeros((*shape, 2, 4))
        trios = draw_groups(self.votes, 3, repeats, rng)
        if self.signs is not None:
            scores = training.similarities(self.signs, trios)
        else:
            scores = training.scores(self.methods, trios)
        return out, _ends_of_three(scores, np.take_along_axis(tested, trios[..., None], 1), rng)


def select(
    votes: Votes,
    truth: Ints,
    methods: list[str],
    clusters: Clusters | None,
    repeats: int | None,
    rng: np.random.Generator,
) -> Variables:
    """The whole experiment, or nothing where the table has too few cases for it."""
    experiment = Experiment.of(votes, truth, methods, clusters)
    if len(experiment.sizes) < 2 or repeats == 0:
        return {}
    repeats = repeats or experiment.affordable_repeats()
    batches = np.diff([*range(0, repeats, experiment.batch()), repeats]).tolist()
    with threads() as executor:
        parts = list(executor.map(experiment.run, batches, rng.spawn(len(batches))))
    whole, ends = (np.sum(sums, 0) for sums in zip(*parts, strict=True))
    dims = "selector", "training", "selection", "metric"
    found = {
        "selector": methods,
        "training": experiment.sizes,
        "selection": SELECTIONS,
        "repeats": repeats,
        "selected_accuracy": (dims, _of_raters(whole[..., 0, :4])),
        "selected_trio_accuracy": (dims, _of_trios(whole, experiment.truth)),
    }
    if experiment.dense:
        found["one_of_three_accuracy"] = ("selector", "training", "end", "metric"), _of_raters(ends)
    return found


def _windows(scored: Ints) -> Ints:
    """Where each of the `SELECTIONS` starts and ends, among this many raters ordered best first."""
    raters = np.arange(scored.max() + 1)[:, None]
    count = np.minimum(np.maximum(np.rint(raters * SHARES), 1), raters).astype(np.int64)
    low = np.hstack([np.zeros_like(count), np.zeros_like(raters), raters - count[:, ::-1]])
    high = np.hstack([count, raters, raters.repeat(len(SHARES), 1)])
    return np.stack([low, high], -1).take(scored, 0)


def _ends_of_three(scores: Floats, tested: Floats, rng: np.random.Generator) -> Floats:
    """By method and size, the summed test results of each repeat's best and worst member."""
    scored, scores = np.isfinite(scores), scores + _TIE_BREAK * rng.random((len(tested), 1, 3))
    picks = np.stack([scores.argmax(-1), np.where(scored, scores, np.inf).argmin(-1)], -1)
    results = tested[np.arange(len(tested))[:, None, None], picks]
    return np.asarray((results * scored.max(-1)[..., None, None]).sum(1))


def _of_raters(sums: Floats) -> Floats:
    return ratio_or_nan(sums[..., 0::2], sums[..., 1::2])


def _of_trios(sums: Floats, truth: Ints) -> Floats:
    """The probes are half of each class, so accuracy weighs them by how common the class is."""
    right, tried = sums[..., 1::2, :].sum(-1), sums[..., 2::2, :].sum(-1)
    cases = np.bincount(truth[truth >= 0], minlength=2)
    return np.stack(
        [ratio_or_nan(right @ cases, tried @ cases), ratio_or_nan(right, tried).mean(-1)], -1
    )
