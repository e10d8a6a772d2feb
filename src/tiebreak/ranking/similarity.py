"""The similarity paper's measure: each rater's agreement with the other raters."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels import agreement
from tiebreak.ranking.arithmetic import ratio_or_nan
from tiebreak.ranking.votes import ANSWERS_A_THREAD, Range, Votes, workers
from tiebreak.tables.ratings import Ratings

_DENSE = 0.1  # from this share of the table filled, comparing 64 cases a word is faster
_GRADES = 2**30  # of a probability
_CENTROID_ROUNDS, _FIRST_LOADING, _LEAST_LOADING = 8, 0.375, 0.02


class Pairs(NamedTuple):
    """Each rater, set against every partner who shares a case. Partners count by their voice."""

    partners: Floats
    similarity: Floats
    """The mean over partners of the agreement with each."""
    thinness: Floats
    """The sum over partners of 1 / cases shared."""
    independence: Floats
    """The share of a vote that is the rater's own: 1 / (1 + copiers on a typical case)."""
    matrix: Floats
    """The agreement of each two watched raters."""


def compare(votes: Votes, watched: Ints | None = None, copiers: bool = True) -> Pairs:
    """Compare all pairs of raters, in memory that grows only with the number of raters."""
    raters, graded = votes.n_raters, votes.classes == _GRADES
    habits, loadings, shared = np.empty((raters, 0)), np.zeros(raters), np.ones(raters)
    if copiers:
        shared = np.maximum(votes.tally.cases, 1)
        habits = votes.tally.said / shared[:, None]
        loadings = _loadings(votes, habits, shared)
    words = np.empty((0, 0, 0), np.int64)
    if votes.density > _DENSE * votes.bits**0.5 and not graded:
        cases = votes.n_cases // votes.tables
        words = np.zeros((-(-cases // 64), 1 + votes.bits, raters), np.int64)
        agreement.pack(*votes.by_case, votes.bits, cases, words)
    slot, matrix = np.full(raters, -1), np.empty((0, 0))
    if watched is not None:
        slot[watched], matrix = np.arange(len(watched)), np.full((len(watched),) * 2, np.nan)
    out = np.empty((raters, 4))
    lists = votes.by_case.arrays, votes.by_rater.arrays
    table = (*lists, votes.raters_a_table, votes.bits, _GRADES - 1 if graded else 1, words)

    def task(some: Range) -> None:
        agreement.compare(some, *table, votes.voice, habits, loadings, slot, out, matrix)

    # Many small tasks, since some raters have far more partners than others.
    answers = len(votes.by_case.item) if votes.tables == 1 else 0
    edges = votes.by_rater.start.searchsorted(range(ANSWERS_A_THREAD, answers, ANSWERS_A_THREAD))
    with workers(len(edges) + 1) as apply:
        list(apply(task, pairwise([0, *edges.tolist(), raters])))

    partners, disagreement, thinness, copied = out.T
    similarity = 1 - ratio_or_nan(disagreement, partners)
    return Pairs(partners, similarity, thinness, 1 / (1 + copied / shared), matrix)


def _loadings(votes: Votes, habits: Floats, shared: Floats) -> Floats:
    """By rater: a loading on the one common factor that would explain their agreement.

    If that factor is all that links two raters, they agree by their `habits` (the share of each
    label among their answers) plus the product of their loadings. So the surplus of a rater's
    agreement is their own loading times the others' mean one, which is the centroid method.
    """

    def of_others(values: Floats) -> Floats:
        return votes.for_raters(votes.sum_by_table(values)) - values

    surplus = votes.tally.allies / shared - chance_agreement(votes)
    most = np.sqrt(np.maximum(1 - np.einsum("rl,rl->r", habits, habits), 0))
    work, loadings = votes.tally.cases * votes.voice, np.full(len(shared), _FIRST_LOADING)
    others_work = np.maximum(of_others(work), 1)
    for _ in range(_CENTROID_ROUNDS):
        others = np.maximum(of_others(work * loadings) / others_work, _LEAST_LOADING)
        loadings = (loadings + np.maximum(np.minimum(surplus / others, most), -most)) / 2
    # Err on the side of skill, by about a standard error.
    return np.asarray(loadings * (1 + 0.5 / np.sqrt(shared)))


def chance_agreement(votes: Votes) -> Floats:
    """By rater: the agreement with the others that their habits of answering explain."""
    shape = votes.tables, votes.raters_a_table
    said, voice = votes.tally.said.reshape(*shape, votes.classes), votes.voice.reshape(shape)
    cases = votes.tally.cases.reshape(shape)
    pool = np.einsum("trl,tr->tl", said, voice)  # exact, since voices lie on a grid
    agreeing = np.einsum("trl,tl->tr", said, pool) - voice * np.einsum("trl,trl->tr", said, said)
    pairs = cases * (pool.sum(1, keepdims=True) - voice * cases)
    return np.asarray(agreeing / np.maximum(pairs, 1e-9)).ravel()


def continuous_similarity(ratings: Ratings, probability: Floats) -> Floats:
    """Fig. S4: two probabilities agree by 1 − |p − q|, and answers of 0.5 count."""
    given = ~np.isnan(probability)
    grade = np.rint(probability[given] * (_GRADES - 1))
    shape = len(ratings.cases), len(ratings.raters)
    votes = Votes.of(ratings.case[given], ratings.rater[given], grade, shape, _GRADES)
    return compare(votes, copiers=False).similarity
