"""Slow, obvious twins of the ranking. A table is a frame of cases by raters, NaN where blank."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
from scipy.special import expit, softmax


def agreement(a, b):
    return (1 - (a - b).abs().clip(upper=1)).mean()


def similarity(table):
    """The mean, over every other rater who shares a case, of the agreement with that rater."""
    return pd.Series(
        {
            name: pd.Series([agreement(own, table[o]) for o in table if o != name]).mean()
            for name, own in table.items()
        }
    )


def majority(table):
    return (np.sign(table.mean(axis=1) - 0.5) + 1) / 2


def majority_similarity(table):
    return pd.Series({n: agreement(table[n], majority(table.drop(columns=n))) for n in table})


def group_similarity(table):
    return pd.Series([agreement(table[a], table[b]) for a, b in combinations(table, 2)]).mean()


def performance(says_yes, truth):
    """Accuracy and balanced accuracy."""
    right = 1 - (says_yes - truth).abs()
    return right.mean(), (right[truth == 0].mean() + right[truth == 1].mean()) / 2


def panels(table):
    """The sets of raters who are linked by shared cases."""
    found = []
    for _, case in table.iterrows():
        linked = set(case.dropna().index)
        for panel in [panel for panel in found if panel & linked]:
            found.remove(panel)
            linked |= panel
        found.append(linked)
    return {frozenset(panel) for panel in found if len(panel) > 1}


def selection(answers, truth, size, repeats, rng):
    """The paper's procedure on a complete array, with one row of test accuracies for each repeat.

    The columns: the top quarter, the bottom quarter, a trio of the top quarter, and the best and
    the worst of a pool of three.
    """
    rows, (cases, raters) = [], answers.shape

    def order(training, pool):
        part = answers[np.ix_(training, pool)]
        return pool[np.argsort(-(part[:, :, None] == part[:, None]).sum((0, 2)), kind="stable")]

    for _ in range(repeats):
        shuffled, pool = rng.permutation(cases), rng.permutation(raters)
        right = (answers == truth[:, None])[shuffled[60:]]
        ranked, three = order(shuffled[:size], pool), order(shuffled[:size], pool[:3])
        top, bottom = ranked[: raters // 4], ranked[-(raters // 4) :]
        trio = right[:, rng.choice(top, 3, replace=False)].sum(1) >= 2
        ends = right[:, three[[0, -1]]].mean(0)
        rows.append([right[:, top].mean(), right[:, bottom].mean(), trio.mean(), *ends])
    return np.array(rows)


def clarity(answers, classes, rounds):
    """The default model's EM on dense arrays, from [case, rater] labels with -1 for none.

    Gives each case's chance of each class. Axes are r (rater), k (answer), t (class) and l (level).
    """
    said, same = np.eye(classes + 1)[answers][..., :classes], np.eye(classes)
    raters, other = answers.shape[1], 1 - same
    clear, ease = np.array([0.8, 1.2]), np.array([-0.5, 0.5])
    of_bias = np.array([[-1.0], [1.0]]) if classes == 2 else same
    terms = np.concatenate(
        [np.tile(clear[:, None], (classes, 1, 1)), of_bias[:, None] + [[0], [0]]], 2
    )
    size = terms.shape[2]
    curves, mean, spread, own = np.eye(size)[[0] * raters], np.eye(size)[0], 0.7, 20
    unsure, offset = np.zeros((raters, size, size)), np.zeros((raters, classes))
    errors = np.tile(other / (classes - 1), (raters, 1, 1))
    cases = np.outer((said.sum(1) / said.sum((1, 2))[:, None]).sum(0), [0.5, 0.5])

    def chance_of_right():
        return expit(np.einsum("tlp,rp->rtl", terms, curves) + ease + offset[..., None])

    for turn in range(rounds):
        prior = np.outer(cases.sum(1) + 5, cases.sum(0) + 10)
        right = chance_of_right()
        chance = same[..., None] * right[:, None] + errors[..., None] * (1 - right[:, None])
        discount = np.einsum("tlp,rpq,tlq->rtl", terms, unsure, terms) * right * (1 - right) / 2
        evidence = np.einsum("crk,rktl->ctl", said, np.log(chance) - discount[:, None])
        trust = np.minimum(1, 4 / said.sum((1, 2)))[:, None, None] if turn == 0 else 1
        belief = softmax(trust * evidence + np.log(prior), (1, 2))
        cases, counts = belief.sum(0), np.einsum("crk,ctl->rktl", said, belief)
        if classes > 2:
            wrong = counts.sum(3) * other
            pool = (wrong.sum(0) + 0.5) * other / ((wrong.sum(0) + 0.5) * other).sum(0)
            made = wrong.sum(1)
            habit = (wrong.sum(2) + 3) / (made @ pool.T + 3)
            usual, offset = (
                habit[..., None] * pool / (habit @ pool)[:, None],
                np.log(habit / (habit @ pool)),
            )
            errors = (wrong + own * usual) / (made + own)[:, None]
            apart = 1 - (usual**2).sum(1)
            luck = (belief.sum(2) ** 2).sum(1).mean() * made * apart
            excess = ((((wrong - made[:, None] * usual) ** 2).sum(1) - luck) / (made + 3)).sum()
            room = 5 + ((made**2 * apart - luck).clip(0) / (made + 3)).sum()
            own = np.clip(room / max(excess, 1e-9) - 1, 3, 100)
        right, seen = chance_of_right(), counts.sum(1)
        tight = np.array([0.7] + [spread] * (size - 1)) ** -2
        curvature = np.einsum("rtl,tlp,tlq->rpq", seen * right * (1 - right), terms, terms)
        unsure = np.linalg.inv(curvature + np.diag(tight))
        pull = np.einsum("rtl,tlp->rp", np.einsum("rttl->rtl", counts) - seen * right, terms)
        curves = curves + np.einsum("rpq,rq->rp", unsure, pull + tight * (mean - curves)).clip(
            -1, 1
        )
        learnt = (1 - np.einsum("rpp->rp", unsure) * tight)[:, 1:].sum()
        spread = np.sqrt((((curves - mean)[:, 1:] ** 2).sum() + 5 * 0.5**2) / (learnt + 5))
        mean = curves.mean(0)
        mean[1:] -= mean[1:].mean() * (classes > 2)
    return belief.sum(2)


def alpha(table):
    """Krippendorff's nominal α, from the matrix of coincidences."""
    pairs = [
        (a, b, 1 / (len(given) - 1))
        for given in (row.dropna() for _, row in table.iterrows())
        for a, b in permutations(given, 2)
    ]
    matrix = pd.DataFrame(pairs).pivot_table(2, 0, 1, "sum", fill_value=0).to_numpy()
    total, margins = matrix.sum(), matrix.sum(0)
    return 1 - (total - np.trace(matrix)) * (total - 1) / (total**2 - margins @ margins)


def plurality_is(labels, label):
    """The chance that `label` has most votes, with lots drawn in a tie."""
    counts = labels.value_counts()
    if counts.empty or pd.isna(label):
        return np.nan
    return (counts.get(label, 0) == counts.max()) / (counts == counts.max()).sum()


def case_effects(hits, ridge):
    """Each rater's summed ease, from a [case, rater] frame of hits, by ridge regression."""
    seen = hits.stack().dropna()
    cases, raters = (pd.get_dummies(seen.index.get_level_values(i)) * 1.0 for i in (0, 1))
    design = np.hstack([cases, raters])
    penalty = np.diag(np.r_[np.zeros(cases.shape[1]), np.full(raters.shape[1], ridge)])
    effects = np.linalg.solve(design.T @ design + penalty, design.T @ seen.to_numpy())
    return raters.T @ (cases @ effects[: cases.shape[1]] - hits.mean(axis=1).mean())


def large_panel(votes, belief, imagined, rng, draws=4000):
    """One case's chance of each label's having the largest share, by drawing the shares."""
    shares = rng.gamma(votes + imagined, size=(draws, *imagined.shape))
    return belief @ np.eye(len(votes))[shares.argmax(2)].mean(0)
