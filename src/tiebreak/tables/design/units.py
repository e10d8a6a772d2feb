"""The variance of a mean over independent units: clusters, or the cases of a consensus.

Clusters get the CR2 variance with the degrees of freedom of Bell and McCaffrey (2002).
"""

from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Ints

_ONE_CLUSTER = 0.25  # the most that a share can vary


class Units(NamedTuple):
    """Independent groups of entries. Centring shrinks their residuals, and `factor` undoes that."""

    unit: Ints | None
    factor: Floats | float
    freedom: float
    unmeasured: float = 0
    """The variance of a mean that rests on one cluster."""

    @classmethod
    def of_clusters(cls, cluster: Ints, weight: Floats, centred_by: Ints) -> "Units":
        """CR2, which is unbiased if the entries turn out to be independent and equally variable.

        The clusters' residuals then have the covariance diag(own) + basis.T @ mixing @ basis.
        """
        classes = np.flatnonzero(np.bincount(centred_by, weight))
        weights = np.where(centred_by == classes[:, None], weight, 0)
        share = sum_by(cluster, weights / weights.sum(axis=1, keepdims=True))
        squares = sum_by(cluster, weights**2)
        own, basis, eye = squares.sum(axis=0), np.r_[share, squares], np.eye(len(classes))
        mixing = np.block([[np.diag(squares.sum(axis=1)), -eye], [-eye, 0 * eye]])
        lost = (mixing @ basis * basis).sum(axis=0)
        measured = own + lost > 1e-9 * own
        if not measured.any():
            return cls(cluster, 0, 1, _ONE_CLUSTER)
        factor = np.divide(own, own + lost, out=np.zeros(len(own)), where=measured)
        crossed = mixing @ (basis * factor @ basis.T)
        square = factor**2 @ (own * (own + 2 * lost)) + np.trace(crossed @ crossed)
        return cls(cluster, factor, max(own[measured].sum() ** 2 / square, 1))

    def variance(self, residuals: Floats) -> float:
        squares = (sum_by(self.unit, np.atleast_2d(residuals)) ** 2).mean(axis=0)
        return float((self.factor * squares).sum()) + self.unmeasured


def sum_by(group: Ints | None, values: Floats, size: int = 0) -> Floats:
    """Sums over the last axis within groups. Without groups, the values themselves."""
    if group is None:
        return values
    sums = [np.bincount(group, row, size) for row in values.reshape(-1, len(group))]
    return np.reshape(sums, (*values.shape[:-1], -1))
