"""The terms that all models share.

Within one class of cases, humans are right with chance p_h and the machine with chance p_m. Their
dependence is Cohen's κ on being right. Two agents with accuracies p and q disagree by chance with
probability d = p(1 − q) + (1 − p)q, and with κ they disagree with probability d(1 − κ). The
covariance of their being right is therefore κd/2.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Bools
from tiebreak.models.decimals import Values as Values
from tiebreak.models.decimals import settled
from tiebreak.models.residues import Residues

PAIR_LIMITS = (
    "A high κ needs similar accuracies, a negative κ needs accuracies near 0.5, "
    "and an accuracy of 0 or 1 needs κ = 0."
)


class Agents(NamedTuple):
    """The humans and the machine within one class of cases. The fields broadcast together.

    Args:
        p_h: The chance that a human is right.
        p_m: The chance that the machine is right.
        kappa_hh: Cohen's κ on being right between two humans.
        kappa_hm: The same between a human and the machine.

    Examples:
        >>> import tiebreak as tb
        >>> tb.theory.Agents(0.7, 0.8, kappa_hh=0.3)
        Agents(p_h=0.7, p_m=0.8, kappa_hh=0.3, kappa_hm=0.0)
    """

    p_h: Values
    p_m: Values
    kappa_hh: Values = 0.0
    kappa_hm: Values = 0.0


class Skill(NamedTuple):
    """One kind of agent within one class of cases: its accuracy, and its κ with an `H`."""

    p: Values
    kappa: Values


def as_arrays(*values: Values) -> list[Values]:
    """Lists become arrays. Numbers, Series and DataArrays stay as they are."""
    return [np.array(x) if isinstance(x, Sequence) else x for x in values]


def ratio(numerator: Values, denominator: Values) -> Values:
    """A quotient whose numerator is 0 wherever its denominator is; it is 0 there too."""
    if isinstance(denominator, Residues):
        return numerator / denominator
    return numerator / np.where(denominator == 0, 1, denominator)


def chance_disagreement(p: Values, q: Values) -> Values:
    return p * (1 - q) + (1 - p) * q


def covariance(p: Values, q: Values, kappa: Values) -> Values:
    return kappa * chance_disagreement(p, q) / 2


def cohen_kappa(p: Values, q: Values, disagreement: Values) -> Values:
    """Cohen's κ of two agents, from three rates.

    Args:
        p: How often the first says yes, or is right.
        q: How often the second does.
        disagreement: How often exactly one of them does.

    Returns:
        κ, or NaN where chance allows no disagreement.

    Examples:
        >>> import tiebreak as tb
        >>> print(tb.theory.cohen_kappa(0.5, 0.5, disagreement=0.25))
        0.5
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        return 1 - np.divide(disagreement, chance_disagreement(*as_arrays(p, q)))


def pair_exists(p: Values, q: Values, kappa: Values) -> Bools:
    """Whether any two agents can have these accuracies and this κ: their 2×2 table is not negative.

    An agent who is always or never right varies with nobody, so only κ = 0 fits them.
    """
    independent = kappa == 0
    vary = ((p > 0) & (p < 1)) & ((q > 0) & (q < 1)) & ~independent
    room = settled(_smallest_entry, (p, q, kappa), where=vary)
    return np.asarray(independent | (vary & (room >= 0)))


def _smallest_entry(p: Values, q: Values, kappa: Values) -> Values:
    not_p, not_q = 1 - p, 1 - q
    only_p, only_q = p * not_q, not_p * q
    shift = kappa / 2 * (only_p + only_q)
    return np.minimum(np.minimum(p * q, not_p * not_q) + shift, np.minimum(only_p, only_q) - shift)
