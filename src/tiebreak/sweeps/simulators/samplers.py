"""What a worker runs: a sampler takes some cells and a range of draws, and returns their tallies.

Samplers hold only small arrays, so they travel to a cluster's workers as they are.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Ints
from tiebreak.kernels import counts, decisions
from tiebreak.kernels.decisions import Code, Sheet
from tiebreak.kernels.simd import LANES, scratch
from tiebreak.sweeps.simulators.base import Job


@dataclass(frozen=True, eq=False)
class DecisionSampler:
    program: NDArray[Any]
    bit_rows: int
    short_rows: int
    events: int
    block: int = decisions.BLOCK

    def allocate(self) -> Sheet:
        return Sheet.allocate(
            self.bit_rows, self.short_rows, Code.DIFFICULTY in self.program["code"]
        )

    def __call__(self, job: Job) -> Ints:
        tallies = np.zeros((self.events, len(job.keys)), np.int64)
        program, *cells = plain(self.program, *job, tallies)
        decisions.count_events(program, self.allocate(), *cells)
        return tallies


@dataclass(frozen=True, eq=False)
class CountSampler:
    splits: Ints
    routes: Ints
    bins: int
    events: int
    block: None = None

    def __call__(self, job: Job) -> Ints:
        tallies = np.zeros((self.events, len(job.keys)), np.int64)
        trials = job.stop - job.start
        arrays = plain(self.splits, self.routes, job.keys, job.inputs, trials, tallies)
        counts.split_trials(scratch(self.bins, LANES, float), *arrays)
        return tallies


def plain(*arrays: NDArray[Any]) -> list[Any]:
    """Contiguous and writable, or Numba would compile the kernel once more for their layout."""
    return [a if a.flags.carray else a.copy() for a in arrays]
