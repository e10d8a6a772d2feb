"""Two standard normals, each cut in two: from their correlation to the covariance and back."""

from typing import NamedTuple

import numpy as np

from tiebreak.models.decimals import Values

FARTHEST = 60
"""A cut that is as good as infinite."""
NEARLY_ZERO = 1e-100
_MOST_STEPS, _SOLVED = 60, 1e-14  # halving alone reaches the last digit in so many


class Cuts(NamedTuple):
    """The events X < h and Y < k."""

    h: Values
    k: Values
    base: Values
    """The part of Owen's formula for their joint chance that does not depend on the correlation."""
    independent: Values

    @classmethod
    def at(cls, h: Values, k: Values) -> "Cuts":
        from scipy.special import ndtr

        below_h, below_k = ndtr(h), ndtr(k)
        return cls(h, k, (below_h + below_k - (h * k < 0)) / 2, below_h * below_k)

    def covariance(self, correlation: Values) -> Values:
        from scipy.special import owens_t

        h, k, base, independent = self
        spread = np.sqrt(1 - correlation**2) + 1e-150  # never 0, even times a cut that nearly is
        both = (
            base
            - owens_t(h, (k - correlation * h) / (h * spread))
            - owens_t(k, (h - correlation * k) / (k * spread))
        )
        return both - independent


def cut(chance: Values) -> Values:
    """Φ⁻¹, kept finite and off zero so that Owen's formula needs no special cases."""
    from scipy.special import ndtri

    return np.where(chance == 0.5, NEARLY_ZERO, np.clip(ndtri(chance), -FARTHEST, FARTHEST))


def correlation(h: Values, k: Values, wanted: Values, limit: Values) -> tuple[Values, Values]:
    """The correlation, at most `limit` in size, that comes nearest to the covariance `wanted`.

    Also gives by how much the size of `wanted` is beyond reach, which is negative if it is not.
    """
    sign, size = np.sign(wanted), np.abs(wanted)
    cuts = Cuts.at(h, np.where(sign < 0, -k, k))  # negating Y negates both ρ and the covariance
    beyond = size - cuts.covariance(limit)
    inside = (size > 0) & (beyond < 0)
    angle = np.where(inside | (size == 0), 0, np.arcsin(limit))
    if inside.any():
        *of_cuts, size, high = (
            np.broadcast_to(x, angle.shape)[inside] for x in (*cuts, size, np.arcsin(limit))
        )
        angle[inside] = _angle(Cuts(*of_cuts), size, high)
    return sign * np.minimum(np.sin(angle), limit), beyond


def _angle(cuts: Cuts, wanted: Values, high: Values) -> Values:
    """Newton's method in θ = arcsin ρ, where the slope is bounded, kept inside a bracket.

    SciPy's vectorised root finder would cost more than the rest of a small sweep.
    """
    found, unsolved = high / 2, np.arange(len(high))
    angle, low = found, np.zeros(len(high))
    for _ in range(_MOST_STEPS):
        rho = np.sin(angle)
        excess = cuts.covariance(rho) - wanted
        going = np.abs(excess) >= _SOLVED
        if not going.any():
            break
        low, high = np.where(excess < 0, angle, low), np.where(excess < 0, high, angle)
        h, k = cuts.h, cuts.k
        exponent = (h * h + k * k - 2 * h * k * rho) / (2 * np.cos(angle) ** 2)
        step = angle - excess * 2 * np.pi * np.exp(np.clip(exponent, 0, 600))  # no overflow
        angle = np.where((low < step) & (step < high), step, (low + high) / 2)
        if not going.all():
            cuts = Cuts(*(x[going] for x in cuts))
            unsolved, angle, low, high, wanted = (
                x[going] for x in (unsolved, angle, low, high, wanted)
            )
        found[unsolved] = angle
    return found
