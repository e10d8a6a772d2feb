"""One rule against another on the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tiebreak.arrays import Floats
from tiebreak.tables.design.inference import Bounds, Estimate, Sample, either_way
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.decisions import Decisions
from tiebreak.tables.study.searching.search import Result

ESTIMATES = ["in_sample", "cross_validated"]
ROPE = 0.01
"""Gains within this of zero are, for practical purposes, none."""


@dataclass(frozen=True)
class AsRecorded:
    """A rate by the table's truth, with bounds that hold whatever the unverified truths are."""

    mean: float
    worst: Estimate
    best: Estimate

    @property
    def interval(self) -> tuple[float, float]:
        return Bounds(self.worst, self.best).interval


Estimated = Estimate | Bounds
Level = Estimated | AsRecorded


def measures(cases: Cases) -> dict[str, float]:
    """What is compared, and the most that it can differ by, where an interval is cut."""
    return dict.fromkeys(cases.samples, 1.0) | dict.fromkeys(_efforts(cases), np.inf)


def _efforts(cases: Cases) -> list[str]:
    return ["cost"] if cases.answers.prices is None else ["cost", "spend"]


def contrast(ours: Result, theirs: Result, cases: Cases) -> list[list[Estimated]]:
    """Ours minus theirs, as [estimate][measure]. The interval in sample is the paper's."""
    return [
        differences(ours.in_sample, theirs.in_sample, cases, cautious=False),
        differences(ours.cross_validated, theirs.cross_validated, cases, cautious=True),
    ]


def differences(
    ours: Decisions, theirs: Decisions, cases: Cases, cautious: bool
) -> list[Estimated]:
    """For each of `measures`."""
    gains, doubt = ours.right - theirs.right, missing(ours, theirs)
    found = [bounded(gains, doubt, cases, each, cautious) for each in cases.samples.values()]
    for effort in _efforts(cases):
        found.append(cases.sample.mean(getattr(ours, effort) - getattr(theirs, effort), cautious))
    return found


def missing(*decisions: Decisions) -> Floats | None:
    """How far answers that the table lacks could move being right, up or down, in all of these."""
    unsettled = [chance for each in decisions if (chance := each.unsettled) is not None]
    return sum(unsettled[1:], unsettled[0]) / 2 if unsettled else None


def bounded(
    gains: Floats,
    doubt: Floats | None,
    cases: Cases,
    sample: Sample | None = None,
    cautious: bool = True,
) -> Estimated:
    """The mean of `gains`, whatever the missing answers and the unverified truths are."""
    sample = sample or cases.sample
    if doubt is None:
        return either_way(sample, gains, cases.unverified, cautious)
    ends = [gains - doubt, gains + doubt]
    # Where agreed answers may stand for the truth, the missing one may be right against them.
    if cautious and sample.agreed is not None:
        at_stake = 2 * (abs(gains) + doubt)
        return Bounds(*(sample.allow_for_agreement(sample.mean(end), at_stake) for end in ends))
    if cases.unverified is not None:
        ends = [np.where(cases.unverified, abs(gains) + doubt, end) for end in ends]
    worst, best = (either_way(sample, end, cases.unverified, cautious) for end in ends)
    return Bounds(
        worst.worst if isinstance(worst, Bounds) else worst,
        best.best if isinstance(best, Bounds) else best,
    )


def level(chance: Floats, doubt: Floats | None, cases: Cases, sample: Sample) -> Level:
    """The mean `chance` of being right, or wrong."""
    if doubt is None and cases.unverified is None:
        return sample.mean(chance)
    ends = [chance, chance] if doubt is None else [chance - doubt, chance + doubt]
    if cases.unverified is None:
        return Bounds(*map(sample.mean, ends))
    worst, best = (sample.mean(np.where(cases.unverified, i, end)) for i, end in enumerate(ends))
    return AsRecorded(sample.mean(chance).mean, worst, best)


def interval_variables(
    name: str, dims: tuple[str, ...], estimates: Any, limit: ArrayLike = np.inf
) -> dict[str, Any]:
    """Nested lists of estimates as the variables NAME, NAME_low and NAME_high, within ±`limit`."""
    mean, *ends = np.moveaxis(np.array(_numbers(estimates), float), -1, 0)
    low, high = np.clip(ends, -np.asarray(limit), limit)
    return {name: (dims, mean), f"{name}_low": (dims, low), f"{name}_high": (dims, high)}


def _numbers(estimates: Level | Sequence[Any]) -> list[Any]:
    if isinstance(estimates, Level):
        return [estimates.mean, *estimates.interval]
    return [_numbers(each) for each in estimates]
