from concurrent.futures import wait
from contextlib import contextmanager

import pytest

from tiebreak.sweeps import running
from tiebreak.sweeps.execution.batches import Batch
from tiebreak.sweeps.storage import drafts


@pytest.fixture
def jobs(monkeypatch):
    """How many draws each job was asked for."""
    sizes, cut = [], Batch._jobs

    def counted(*arguments):
        for cells, job, seconds in cut(*arguments):
            if draws := int((job.stop - job.start).sum()):
                sizes.append(draws)
            yield cells, job, seconds

    monkeypatch.setattr(Batch, "_jobs", counted)
    return sizes


@pytest.fixture
def faulty(monkeypatch):
    """Make a kernel wrong, so that its result agrees with itself and only the formulas can tell."""

    def install(fault):
        start = Batch.__init__

        def with_fault(self, simulator, work):
            start(self, simulator, work)

            def sampler(job):
                return fault(simulator.sampler(job), job)

            self.sampler, sampler.block = sampler, simulator.sampler.block

        monkeypatch.setattr(Batch, "__init__", with_fault)

    return install


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(running, "draw", lambda *_: None)


@pytest.fixture
def interrupted(monkeypatch):
    """A block whose run gets Ctrl-C just after the first checkpoint that is `enough`."""

    @contextmanager
    def block(enough=lambda state: state.finished or state.done.any()):
        checkpoint = drafts.Draft.checkpoint

        def interrupt(self, state):
            wait([self._committed])
            checkpoint(self, state)
            if enough(state):
                raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(drafts, "CHECKPOINT_SECONDS", 0)
            patch.setattr(drafts.Draft, "checkpoint", interrupt)
            yield

    return block
