"""Telling an enriched set from an audit: was the truth sought by class, or by what a case shows?"""

import numpy as np
import pandas as pd
from scipy.special import xlogy

from tiebreak.arrays import Floats
from tiebreak.tables.counts import Counts
from tiebreak.tables.design.inference import CREDIBLE
from tiebreak.tables.design.strata import Stratum, log_likelihood
from tiebreak.tables.scores import percentile

_LEVELS = 4  # of the votes and of the scores, which divide the strata into cells
_STEPS = 300  # of EM, for two shares and a small table


def explained_by_class(counts: Counts, strata: list[Stratum]) -> bool:
    """Whether the unchecked cases are just another mix of the two classes.

    Both accounts are fitted to the same cells, and the strata's must be credibly the better.
    """
    if not counts.two_classes:
        return False
    cases = np.concatenate([stratum.cases for stratum in strata])
    stratum = np.repeat(np.arange(len(strata)), [len(each.cases) for each in strata])
    votes, cell = counts.share(counts.yeses)[cases], stratum
    for sign in (votes, *(percentile(scores[cases]) for scores in counts.scores[:1])):
        cell = _LEVELS * cell + np.round((_LEVELS - 1) * np.nan_to_num(sign)).astype(int)
    cell = pd.factorize(cell)[0]
    by_truth = np.bincount(3 * cell + counts.truth[cases] + 1, minlength=3 * (cell.max() + 1))
    table = by_truth.reshape(-1, 3).astype(float)  # unknown, negative, positive
    unchecked, checked = table[:, 0], table[:, 1:]
    if not checked.sum(axis=0).all():
        return False
    by_class, hidden = _fit_by_class(checked, unchecked)
    if not _resemble_their_class(hidden, checked, np.bincount(cell, votes) / np.bincount(cell)):
        return False
    of_cells = log_likelihood(table.sum(axis=1), checked.sum(axis=1))
    of_strata = log_likelihood(np.bincount(stratum), np.bincount(stratum, counts.known[cases]))
    by_strata = 2 * (of_cells.sum() - of_strata.sum())
    return bool(by_class < by_strata + CREDIBLE**2 * (len(strata) - 1))


def _resemble_their_class(hidden: Floats, checked: Floats, votes: Floats) -> bool:
    """With few checked cases of a class, the fit can put it wherever the unchecked cases are."""
    commoner = hidden.sum(axis=0).argmax()
    of_classes = votes @ checked / checked.sum(axis=0)
    distances = abs(np.average(votes, weights=hidden[:, commoner]) - of_classes)
    return bool(distances.argmin() == commoner)


def _fit_by_class(checked: Floats, unchecked: Floats) -> tuple[float, Floats]:
    """The deviance and the unchecked as [cell, class], if each class had its own rate."""
    hidden = np.outer(unchecked, [0.5, 0.5])
    for _ in range(_STEPS):
        cases = checked + hidden
        rate = checked.sum(axis=0) / cases.sum(axis=0)
        expected = cases * (1 - rate)
        hidden = expected * (unchecked / expected.sum(axis=1).clip(1e-300))[:, None]
    seen, fitted = np.c_[checked, unchecked], np.c_[cases * rate, expected.sum(axis=1)]
    return float(2 * (xlogy(seen, seen) - xlogy(seen, fitted)).sum()), hidden
