"""Work under way, and cutting what it lacks into jobs."""

from collections.abc import Iterator
from concurrent.futures import Future
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Ints
from tiebreak.sweeps.execution.workers import Workers, at_once
from tiebreak.sweeps.simulators.base import Job, Simulator, Work

_TRIFLING_SECONDS = 5e-5


class Sent(NamedTuple):
    cells: slice
    stop: Ints
    tallies: Future[Ints]
    seconds: float


class Batch:
    """Some cells, with the draws that each has so far and their tallies."""

    def __init__(self, simulator: Simulator, work: Work) -> None:
        self.sampler, self.work = simulator.sampler, work
        self.done = np.zeros(len(work.keys), np.int64)
        self.tallies = np.zeros((len(simulator.labels["event"]), len(work.keys)), np.int64)

    def seconds(self) -> Floats:
        return self.work.seconds(self.work.target - self.done)

    def send(self, workers: Workers) -> Iterator[Sent]:
        """Send the next job each time that one is asked for."""
        for cells, job, seconds in self._jobs(workers):
            trifling = workers.local and seconds < _TRIFLING_SECONDS
            submit = at_once if trifling else workers.submit
            yield Sent(cells, job.stop, submit(self.sampler, job), seconds)

    def receive(self, sent: Sent) -> None:
        self.tallies[:, sent.cells] += sent.tallies.result()
        self.done[sent.cells] = sent.stop

    def _jobs(self, workers: Workers) -> Iterator[tuple[slice, Job, float]]:
        """Jobs of similar length: runs of cells, or ranges of one long cell's blocks."""
        work, block, done, seconds = self.work, self.sampler.block, self.done.copy(), self.seconds()
        shortest, longest = workers.job_seconds
        if (total := seconds.sum()) <= shortest:
            if (work.target > done).any():
                yield slice(None), Job(work.keys, work.inputs, done, work.target), total
            return
        ends = np.concatenate([[0], seconds.cumsum()])
        # Several jobs a worker, so that they finish together.
        length = min(max(ends[-1] / workers.size() / 8, shortest), longest)
        # Cells with one key share their draws, so they stay in one job.
        breaks = np.append(np.flatnonzero(work.keys[1:] != work.keys[:-1]) + 1, len(seconds))
        first = 0
        while first < len(seconds):
            fitting = np.searchsorted(ends, ends[first] + length, "right") - 1
            after_first, after_fitting = np.searchsorted(breaks, [first, fitting], "right")
            last = int(breaks[max(after_first, after_fitting - 1)])
            cells, total = slice(first, last), ends[last] - ends[first]
            job = Job(work.keys[cells], work.inputs[:, cells], done[cells], work.target[cells])
            if last > fitting and block and (job.stop > job.start).any():
                start, stop = int(job.start.min()), int(job.stop.max())
                rate = total / (stop - start)
                step = max(int(length / rate) // block, 1) * block
                cuts = range(start // step * step + step, stop, step)
                for cut in pairwise(chain([start], cuts, [stop])):
                    a, b = (np.clip(edge, job.start, job.stop) for edge in cut)
                    yield cells, job._replace(start=a, stop=b), (cut[1] - cut[0]) * rate
            elif (job.stop > job.start).any():
                yield cells, job, total
            first = last
