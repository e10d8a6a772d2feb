"""Work under way, and cutting what it lacks into jobs."""

from collections.abc import Iterator
from concurrent.futures import Future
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

    def send(self, workers: Workers, more: float = 0) -> Iterator[Sent]:
        """Send the next job each time that one is asked for. `more` such batches will follow."""
        for cells, job, seconds in self._jobs(workers, more):
            if (job.stop > job.start).any():
                trifling = workers.local and seconds < _TRIFLING_SECONDS
                submit = at_once if trifling else workers.submit
                yield Sent(cells, job.stop, submit(self.sampler, job), seconds)

    def receive(self, sent: Sent) -> None:
        self.tallies[:, sent.cells] += sent.tallies.result()
        self.done[sent.cells] = sent.stop

    def _jobs(self, workers: Workers, more: float) -> Iterator[tuple[slice, Job, float]]:
        """Runs of cells, or ranges of one long cell's blocks."""
        work, block, done, seconds = self.work, self.sampler.block, self.done.copy(), self.seconds()
        total = seconds.sum()
        left = total * (1 + more)
        if total <= workers.job_length(left):
            yield slice(None), Job(work.keys, work.inputs, done, work.target), total
            return
        ends = np.concatenate([[0], seconds.cumsum()])
        # Cells with one key share their draws, so they stay in one job.
        breaks = np.append(np.flatnonzero(work.keys[1:] != work.keys[:-1]) + 1, len(seconds))
        first = 0
        while first < len(seconds):
            fitting = np.searchsorted(ends, ends[first] + workers.job_length(left), "right") - 1
            after_first, after_fitting = np.searchsorted(breaks, [first, fitting], "right")
            last = int(breaks[max(after_first, after_fitting - 1)])
            cells, length = slice(first, last), ends[last] - ends[first]
            job = Job(work.keys[cells], work.inputs[:, cells], done[cells], work.target[cells])
            if last > fitting and block and length:
                for piece, share in _pieces(job, block, length, left, workers):
                    yield cells, piece, share
            else:
                yield cells, job, length
            first, left = last, left - length


def _pieces(
    job: Job, block: int, seconds: float, left: float, workers: Workers
) -> Iterator[tuple[Job, float]]:
    """A long job in ranges of whole blocks, each with its seconds."""
    start, stop = int(job.start.min()), int(job.stop.max())
    a_draw = seconds / (stop - start)
    while start < stop:
        blocks = max(int(workers.job_length(left) / a_draw) // block, 1)
        end = min((start // block + blocks) * block, stop)
        low, high = (np.clip(edge, job.start, job.stop) for edge in (start, end))
        yield job._replace(start=low, stop=high), (end - start) * a_draw
        start, left = end, left - (end - start) * a_draw
