"""Random groups of raters, their similarity and their accuracy: the paper's Figs. 5 and S7."""

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.kernels.votes import judge_groups
from tiebreak.ranking.statistics import robust_line, spearman
from tiebreak.ranking.validation.raters import balanced
from tiebreak.ranking.variables import Variables
from tiebreak.ranking.votes import Votes

SIZES, SAMPLED = (3, 9), 100
_DRAWS = 5 * SAMPLED
_FEWEST_COMMON_CASES = 10


def sample_groups(votes: Votes, truth: Ints, rng: np.random.Generator) -> Variables:
    """Distinct random groups of 3 and of 9, each on the cases that all its members decided."""
    found = np.full((len(SIZES), SAMPLED, 5), np.nan)
    for rows, size in zip(found, SIZES, strict=True):
        groups = draw_groups(votes, size, _DRAWS, rng)
        first = np.unique(groups, axis=0, return_index=True)[1]
        scored = _judge(votes, truth, groups[np.sort(first)[:SAMPLED]])
        rows[: len(scored)] = scored
    similarity, accuracy = found[..., 0], found[..., 1:].reshape(len(SIZES), SAMPLED, 2, 2)
    fits = [
        [[[spearman(x, y), *robust_line(x, y)] for y in by_metric] for by_metric in by_decider]
        for x, by_decider in zip(similarity, np.moveaxis(accuracy, 1, -1), strict=True)
    ]
    names = ["sampled_spearman", "sampled_slope", "sampled_intercept"]
    columns = zip(names, np.moveaxis(np.array(fits), -1, 0), strict=True)
    return {
        "sampled_size": list(SIZES),
        "decider": ["majority", "member"],
        "sampled_similarity": (("sampled_size", "sampled_group"), similarity),
        "sampled_accuracy": (("sampled_size", "sampled_group", "decider", "metric"), accuracy),
        **{name: (("sampled_size", "decider", "metric"), values) for name, values in columns},
    }


def draw_groups(votes: Votes, size: int, count: int, rng: np.random.Generator) -> Ints:
    """Sorted random groups, each from the raters of one case, so that sparse tables have some."""
    cases = np.flatnonzero(votes.answered >= size)
    if not len(cases):
        return np.empty((0, size), np.int64)
    drawn = rng.choice(cases, count)
    position, item = votes.by_case.take(drawn)
    # Sorted within each case, so that the order of the table's rows does not matter.
    raters = np.sort(position * votes.n_raters + (item >> votes.bits)) % votes.n_raters
    places = np.empty((size, count), np.int64)
    lasts = votes.answered[drawn] + np.arange(-size, 0)[:, None]
    for i, last in enumerate(lasts):  # Floyd's sample
        place = rng.integers(last + 1)
        places[i] = np.where((places[:i] == place).any(0), last, place)
    return np.sort(raters[places + np.searchsorted(position, np.arange(count))].T.copy())


def _judge(votes: Votes, truth: Ints, groups: Ints) -> Floats:
    """For each group: its similarity, then the `METRICS` of its majority and of its members."""
    sums = np.zeros((len(groups), votes.classes, 4))
    judge_groups(*votes.by_rater, votes.bits, groups, truth, sums)
    size = groups.shape[1]
    sums /= [1, size * (size - 1), 1, size]
    cases, alike, *right = sums[sums[..., 0].sum(1) >= _FEWEST_COMMON_CASES].transpose(2, 0, 1)
    columns = [alike.sum(1) / cases.sum(1)]
    for hits in right:
        columns += [hits.sum(1) / cases.sum(1), balanced(hits, cases)]
    return np.stack(columns, 1)
