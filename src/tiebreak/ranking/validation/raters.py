"""Checking blind scores against the truth: Figs. 3, S1, S3, S4 and S10 of the similarity paper."""

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.kernels.votes import TIED
from tiebreak.models.similarity import similarity_to_benchmark
from tiebreak.ranking.arithmetic import mean, ratio_or_nan
from tiebreak.ranking.pool import Pool
from tiebreak.ranking.statistics import robust_line, spearman_test
from tiebreak.ranking.variables import Variables
from tiebreak.ranking.votes import Votes

METRICS = ["accuracy", "balanced_accuracy"]
ENOUGH_CASES = 20  # the paper finds that 20 to 30 cases tell raters apart


def validate(pool: Pool, truth: Ints, measures: dict[str, Floats], consensus: Ints) -> Variables:
    """The measures against the truth, which is -1 where it is not known."""
    votes = pool.everything
    known, right = truth[votes.case] >= 0, votes.label == truth[votes.case]
    ranked = ~np.isnan(measures["score"])
    compared = ranked & (votes.total(known) >= ENOUGH_CASES)
    compared = compared if compared.sum() >= 3 else ranked
    of_all, of_others = votes.plurality_is_right(truth)
    targets = _observed(pool, truth, of_all)
    benchmark = ratio_or_nan(votes.total(np.nan_to_num(of_others)), votes.total(of_others >= 0))
    by_rater = targets | _expected(targets["accuracy"], benchmark, votes.classes)

    def lead(values: Floats) -> Floats:
        """Fig. S3: for each case, how far its right raters outscore its wrong ones."""
        values = values[votes.rater]
        sides = [known & ~np.isnan(values) & (right == side) for side in (True, False)]
        means = [_case_mean(votes, np.nan_to_num(values), side) for side in sides]
        return means[0] - means[1]

    # Where the consensus is tied, lots are drawn among the labels with most votes.
    consensus_right = np.where((consensus == TIED) | (truth < 0), of_all, consensus == truth)
    return {
        **{name: ("rater", values) for name, values in by_rater.items()},
        "metric": METRICS,
        "compared": ("rater", compared),
        "consensus_accuracy": ("metric", performance(consensus_right, truth, votes.classes)),
        "majority_accuracy": ("metric", performance(of_all, truth, votes.classes)),
        "share_right": ("case", _case_mean(votes, right * 1.0, known)),
        "majority_right": ("case", of_all),
        "right_lead": (("measure", "case"), [lead(values) for values in measures.values()]),
        **_correlations({k: np.where(compared, v, np.nan) for k, v in measures.items()}, targets),
    }


def performance(right: Floats, truth: Ints, classes: int) -> list[float]:
    """The `METRICS`, from the chance of being right on each case, or NaN."""
    counted = ~np.isnan(right)
    hits, cases = (np.bincount(truth[counted], each, classes) for each in (right[counted], None))
    return [mean(right), float(balanced(hits, cases))]


def balanced(hits: Floats | Ints, cases: Floats | Ints) -> Floats:
    """The mean recall of the classes along the last axis that were seen, if two were or more."""
    seen = np.count_nonzero(cases, axis=-1)
    return ratio_or_nan((hits / np.maximum(cases, 1)).sum(-1), seen * (seen > 1))


def _case_mean(votes: Votes, values: Floats, among: Bools) -> Floats:
    count = np.bincount(votes.case[among], minlength=votes.n_cases)
    return ratio_or_nan(votes.case_total(values * among), count)


def _observed(pool: Pool, truth: Ints, plurality_right: Floats) -> dict[str, Floats]:
    """Each rater's performance, on all cases and on those that the majority gets right or wrong."""
    votes, ratings = pool.everything, pool.ratings
    known, right = truth[votes.case] >= 0, votes.label == truth[votes.case]

    def accuracy(cases: Bools) -> Floats:
        return ratio_or_nan(votes.total(right & cases), votes.total(cases))

    cell, shape = votes.rater * votes.classes + truth[votes.case], (votes.n_raters, votes.classes)
    hits, cases = (
        np.bincount(cell[kept], minlength=shape[0] * shape[1]).reshape(shape)
        for kept in (right, known)
    )
    found = {
        "accuracy": accuracy(known),
        "balanced_accuracy": balanced(hits, cases),
        "kind_accuracy": accuracy((plurality_right == 1)[votes.case]),
        "wicked_accuracy": accuracy((plurality_right == 0)[votes.case]),
    }
    if ratings.probability is not None:
        error = (ratings.probability - ratings.cases["truth"].to_numpy(float)[ratings.case]) ** 2
        rater, error = ratings.rater[~np.isnan(error)], error[~np.isnan(error)]
        sums = (np.bincount(rater, weights, votes.n_raters) for weights in (error, None))
        found["brier"] = ratio_or_nan(*sums)
    return found


def _expected(accuracy: Floats, majority: Floats, classes: int) -> dict[str, Floats]:
    """The similarities that these accuracies would give if errors were independent (Eqs. 1, 3)."""

    def similarity(benchmark: Floats) -> Floats:
        wrong_apart = (1 - accuracy) * (1 - benchmark) * (classes - 2) / (classes - 1)
        return np.asarray(similarity_to_benchmark(accuracy, benchmark) - wrong_apart)

    others = ratio_or_nan(np.nansum(accuracy) - accuracy, np.count_nonzero(accuracy >= 0) - 1)
    return {
        "similarity_expected": similarity(others),
        "majority_similarity_expected": similarity(majority),
    }


def _correlations(measures: dict[str, Floats], targets: dict[str, Floats]) -> Variables:
    """Every measure that needs no truth against every target that does."""
    found = [
        [[*spearman_test(x, y), *robust_line(x, y)] for y in targets.values()]
        for x in measures.values()
    ]
    names = ["spearman", "spearman_p", "line_slope", "line_intercept"]
    columns = zip(names, np.moveaxis(np.array(found), -1, 0), strict=True)
    return {
        "measure": list(measures),
        "target": list(targets),
        **{name: (("measure", "target"), values) for name, values in columns},
    }
