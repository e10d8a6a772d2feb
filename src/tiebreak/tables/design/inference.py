"""How sure a result is. The unit of evidence is the case, or the cluster where there are clusters.

With two rules on the same cases, the paper's model `accuracy ~ 0 + strategy + (1 | case)` reduces
to the mean of the per-case differences, whose posterior under a flat prior is Student's t. Its
median is the mean, and its highest density interval is the usual interval.

Audits get the variance of two-phase sampling for stratification, with Satterthwaite's degrees of
freedom.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.tables.design.units import Units, sum_by
from tiebreak.tables.luck import LUCK

CREDIBLE = float(-ndtri(LUCK))
"""The z beyond which a table is taken to have a fault."""
ROUNDING = 1e-11
"""Results closer than this are the same."""
UNSEEN = 0.5
"""A table that happens to show only ties may hide this much of a case that differs."""
_REPEATS_FOR_SPREAD = 50
_UPPER_END = 0.975  # of a 95% interval


class Estimate(NamedTuple):
    """A mean with its standard error and degrees of freedom: numbers, or arrays of them."""

    mean: Any
    error: Any
    freedom: Any

    @property
    def interval(self) -> tuple[Any, Any]:
        reach = self.error * stdtrit(self.freedom, _UPPER_END)
        return self.mean - reach, self.mean + reach

    def above(self, bound: float) -> float:
        """The posterior probability that the value exceeds `bound`."""
        if self.error == 0:
            return float(self.mean > bound)
        return float(stdtr(self.freedom, (self.mean - bound) / self.error))


class Bounds(NamedTuple):
    """A value that the table does not determine: the estimates at its worst and at its best."""

    worst: Estimate
    best: Estimate

    @property
    def mean(self) -> float:
        return float(self.worst.mean + self.best.mean) / 2

    @property
    def interval(self) -> tuple[float, float]:
        return self.worst.interval[0], self.best.interval[1]

    def above(self, bound: float) -> float:
        """Of the probabilities that the table allows, the one that commits to least."""
        return float(np.clip(0.5, self.worst.above(bound), self.best.above(bound)))


def from_sums(count: ArrayLike, total: ArrayLike, squares: ArrayLike, ties: ArrayLike) -> Estimate:
    """The mean of equally weighted cases, `ties` of which are 0, for any array of tables."""
    count, total = np.asarray(count), np.asarray(total)
    mean, freedom = total / count, np.maximum(count - 1, 1)
    spread = (squares - total * mean) / freedom
    constant = spread < ROUNDING
    unseen = UNSEEN * np.where(constant, 1, ties / count) / count
    return Estimate(mean, np.sqrt(np.where(constant, 0, spread) / count + unseen**2), freedom)


@dataclass(frozen=True)
class Sample:
    """How some entries were drawn, which is all that an interval needs beside their values."""

    weight: Floats
    cluster: Ints | None = None
    case: Ints | None = None
    """Where several entries stand for one case, as in a consensus."""
    fixed: Ints | None = None
    """Each entry's class, if the weights set the classes' shares, which are then not estimated."""
    stratum: Ints | None = None
    """Where the entries are an audit."""
    checked: Floats | None = None
    """By stratum, the share that was audited, or 1 where the rest was not counted."""
    members: Bools | None = None
    """The entries that a mean is of, if not all."""
    agreed: Bools | None = None
    """The entries whose truth may be just the raters' agreed answer, where luck could hide that."""
    near_misses: Bools | None = None
    """No more of the `agreed` truths are wrong than there are of these."""

    def among(self, members: Bools) -> "Sample":
        return replace(self, members=members)

    def mean(self, values: Floats, cautious: bool = True) -> Estimate:
        """What `values`, as [entry] or [repeat, entry], say about their mean.

        Repeats reuse the same cases, so the variance is that of a single repeat. Unless it is to
        be the paper's, it is `cautious` and allows for two more things: the luck of the choice,
        seen in how repeats differ, and half a case that differs where the table shows only ties.
        """
        values = np.atleast_2d(values)
        by_repeat = values @ self._share
        mean = float(by_repeat.mean())
        if self._is_simple:
            _, error, freedom = self._simple(values[:_REPEATS_FOR_SPREAD], mean, cautious)
        else:
            error, freedom = self._weighted(values, mean, cautious)
        error = np.hypot(error, by_repeat.std() if cautious else 0)
        return Estimate(mean if abs(mean) > ROUNDING else 0.0, float(error), float(freedom))

    def allow_for_agreement(self, estimate: Estimate, at_stake: Floats) -> Estimate:
        """Widen an interval by what wrong `agreed` truths could do, each moving `at_stake`."""
        if self.agreed is None or self.near_misses is None:
            return estimate
        stakes = np.atleast_2d(at_stake).mean(axis=0) * self.agreed
        reach = min(self._share @ stakes, self._share @ self.near_misses * stakes.max())
        return estimate._replace(error=float(np.hypot(estimate.error, reach / ndtri(_UPPER_END))))

    def _simple(self, values: Floats, mean: float, cautious: bool) -> Estimate:
        seen = values if self.members is None else values[:, self._rows]
        count = seen.shape[1]
        scatter = np.einsum("ij,ij->", seen, seen) / len(seen)
        squares = scatter + 2 * count * mean * (mean - seen.mean())  # about the mean of all repeats
        if not cautious and squares - count * mean**2 < ROUNDING * count:
            return Estimate(mean, 0, max(count - 1, 1))
        ties = np.count_nonzero(abs(seen[0]) < ROUNDING) if cautious else 0
        return from_sums(count, count * mean, squares, ties)

    def _weighted(self, values: Floats, mean: float, cautious: bool) -> tuple[float, float]:
        share, centre = self._share, np.array([mean])
        if self.fixed is not None:
            totals = np.bincount(self.fixed, share * values.mean(axis=0))
            centre = (totals / np.bincount(self.fixed, share).clip(ROUNDING))[self.fixed]
        residuals = share * (values[:_REPEATS_FOR_SPREAD] - centre)
        if self.stratum is not None:
            return self._audited(residuals, values[0])
        variance, freedom = self._units.variance(residuals), self._units.freedom
        typical = self._typical_share
        constant = variance < ROUNDING * typical
        ties = 1 if constant else share @ (abs(values[0]) < ROUNDING)
        unseen = UNSEEN * ties * typical if cautious else 0
        return float(np.hypot(0 if constant else np.sqrt(variance), unseen)), freedom

    def _audited(self, residuals: Floats, values: Floats) -> tuple[float, float]:
        """Each stratum may hide half a case of its own weight, in the paper's estimate too."""
        assert self.stratum is not None and self.checked is not None
        strata = len(self.checked)
        size = np.bincount(self.stratum, minlength=strata).clip(1)
        squares = np.bincount(self.stratum, (residuals**2).mean(axis=0), strata)
        between = (sum_by(self.stratum, residuals, strata) ** 2).mean(axis=0) / size
        freedom = np.maximum(size - 1, 1)
        within = (squares - between) * size / freedom
        weight = self.weight / self._mass
        typical = np.bincount(self.stratum, weight, strata) / size
        differs = (self._share > 0) & (abs(values) >= ROUNDING)
        ties = 1 - np.bincount(self.stratum, differs, strata) / size
        unseen = (UNSEEN * np.where(within <= ROUNDING * typical**2, 1, ties) * typical) ** 2
        if self._unit is not None:
            return np.sqrt(self._units.variance(residuals) + unseen.sum()), self._units.freedom
        parts = within + between * self.checked + unseen
        return np.sqrt(parts.sum()), parts.sum() ** 2 / (parts**2 / freedom).sum()

    @cached_property
    def _mass(self) -> float:
        return float(self.weight.sum() if self.members is None else self.weight @ self.members)

    @cached_property
    def _share(self) -> Floats:
        return (self.weight if self.members is None else self.weight * self.members) / self._mass

    @cached_property
    def _rows(self) -> Ints:
        return np.flatnonzero(self._share)

    @cached_property
    def _is_simple(self) -> bool:
        if any(each is not None for each in (self._unit, self.fixed, self.stratum)):
            return False
        return bool(np.ptp(self.weight) == 0)

    @property
    def _unit(self) -> Ints | None:
        return self.case if self.cluster is None else self.cluster

    @cached_property
    def _typical_share(self) -> float:
        """That of a case: one over Kish's effective number of cases."""
        return float((sum_by(self.case, self._share) ** 2).sum())

    @cached_property
    def _units(self) -> Units:
        if self.cluster is None and self.stratum is None:
            cases = 1 / self._typical_share
            return Units(self.case, cases / max(cases - 1, 1), max(cases - 1, 1))
        assert self._unit is not None
        centred_by = np.zeros(len(self.weight), np.int64) if self.fixed is None else self.fixed
        return Units.of_clusters(self._unit, self._share, centred_by)


def either_way(
    sample: Sample, differences: Floats, unverified: Bools | None, cautious: bool = True
) -> Estimate | Bounds:
    """A difference in being right, whatever the truth of the `unverified` entries is."""
    if cautious and sample.agreed is not None:
        return sample.allow_for_agreement(sample.mean(differences), 2 * abs(differences))
    if unverified is None or (abs(differences[..., unverified]) < ROUNDING).all():
        return sample.mean(differences, cautious)
    worst, best = (np.where(unverified, side * abs(differences), differences) for side in (-1, 1))
    return Bounds(sample.mean(worst, cautious), sample.mean(best, cautious))


class Gap(NamedTuple):
    """How far the mean of some cases lies above that of the others."""

    size: float
    z: float


def gap(
    values: Floats | Bools, some: Bools, weight: Floats | None = None, cluster: Ints | None = None
) -> Gap:
    """Test whether `values` differ between `some` cases and the others."""
    weight = np.ones(len(some)) if weight is None else weight
    if not (weight @ some > 0 and weight @ ~some > 0):
        return Gap(0, 0)
    member = some - np.average(some, weights=weight)
    contrast = weight * member / (weight @ member**2)
    centred = values - np.average(values, weights=weight)
    size = float(contrast @ centred)
    if abs(size) < ROUNDING:
        return Gap(size, 0)
    residuals = contrast * (centred - size * member)
    # Each variance can collapse: the first where spreads differ, the second in a small group.
    shuffled = contrast @ contrast * np.average(centred**2, weights=weight)
    z = abs(size) / np.sqrt(max(shuffled, residuals @ residuals))
    if cluster is not None:
        units = Units.of_clusters(cluster, abs(contrast), some.astype(np.int64))
        error = max(np.sqrt(units.variance(residuals)), ROUNDING)
        z = min(z, -ndtri(stdtr(units.freedom, -abs(size) / error)))
    return Gap(size, float(np.copysign(z, size)))
