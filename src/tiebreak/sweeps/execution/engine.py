"""The one mechanism behind every sweep: compute the draws that are missing.

The calling thread plans tiles, adds up what workers return, and stores finished tiles. It takes
results in the order that it sent the jobs, so what a cell has is always its first so many draws.
"""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, Protocol

import numpy as np

from tiebreak.arrays import Ints
from tiebreak.errors import InputError, option
from tiebreak.output.terminal import note
from tiebreak.resources import reuse_freed_memory, threads
from tiebreak.sweeps.execution.batches import Batch, Sent
from tiebreak.sweeps.execution.progress import Progress
from tiebreak.sweeps.execution.workers import Workers
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.parts import Sweep
from tiebreak.sweeps.simulators.base import Pilot, Simulator, Summary, Work

SECONDS_A_CELL = 3e-7  # roughly, to plan, summarise and store one
LONG_SECONDS = 30
SURVEY_STRIDE = 11  # a prime, so that it seldom keeps step with an axis
SUMMARISERS = 2  # tiles that are turned into variables at once; more would only wait for the GIL


class Store(Protocol):
    waits: bool
    """Whether taking a tile can leave a thread idle, as a disk does."""

    @property
    def finished(self) -> int:
        """How many of the grid's first cells are stored already."""

    def recall(self, tile: Tile, done: Ints, tallies: Ints) -> None:
        """Fill in what earlier runs drew for the tile."""

    def settled(self, tile: Tile) -> Ints:
        """The draws of the cells whose rules all have this precision already; 0 for the others."""

    def checkpoint(self, tile: Tile, done: Ints, tallies: Ints) -> None:
        """Hear of progress in the first unfinished tile."""

    def take(self, tile: Tile, summary: Summary) -> None:
        """Store a tile's variables. Several threads call this, in any order."""

    def finish(self, tile: Tile) -> None:
        """Hear that this tile and all before it have been taken."""


class Survey(NamedTuple):
    """Of the cells that are not finished. Times are one core's, by rough figures."""

    cells: int
    drawing_seconds: float

    @property
    def seconds(self) -> float:
        return self.drawing_seconds + self.cells * SECONDS_A_CELL


@dataclass(frozen=True)
class Engine:
    sweep: Sweep[Simulator]
    store: Store
    workers: Workers

    def compute(self) -> None:
        reuse_freed_memory()
        summaries: deque[tuple[Tile, Future[None]]] = deque()
        with ExitStack() as stack:
            progress = Progress(self.sweep.config.name, self._seconds_in_all)
            stack.callback(progress.close)
            stack.callback(lambda: [summary.cancel() for _, summary in summaries])
            # Beside busy workers, further threads would spend their time handing over the GIL.
            submit = self.workers.submit
            if self.store.waits or not self.workers.local:
                submit = stack.enter_context(threads(SUMMARISERS)).submit
            for tile, batch, sent in self._in_flight():
                if sent:
                    batch.receive(sent)
                elif tile.size == self.sweep.config.size:
                    self._summarise(tile, batch)
                    self.store.finish(tile)
                else:
                    summaries.append((tile, submit(self._summarise, tile, batch)))
                while summaries and (len(summaries) > SUMMARISERS or summaries[0][1].done()):
                    self._finish(*summaries.popleft())
                if sent and not summaries:
                    self.store.checkpoint(tile, batch.done, batch.tallies)
                overhead = tile.size * SECONDS_A_CELL + batch.work.pilot_seconds
                progress.advance(sent.seconds if sent else overhead)
            while summaries:
                self._finish(*summaries.popleft())

    def survey(self, rough: bool = True) -> Survey:
        """Unless `rough`, this also refuses a run in which a cell would lose draws."""
        cells, seconds, a_cell, skipping = 0, 0.0, 0.0, False
        for i, (simulator, tile) in enumerate(self._unfinished()):
            # Where cells have few draws, planning every tile twice would slow the run itself.
            if not skipping or i % SURVEY_STRIDE == 0:
                batch = self._batch(simulator, tile, rough)
                work = batch.work
                a_cell = (batch.seconds().sum() + work.pilot_seconds) / tile.size
                dearest = work.seconds(work.target).max() + work.pilot_seconds
                skipping = rough and 0 < dearest < SURVEY_STRIDE * SECONDS_A_CELL
            cells += tile.size
            seconds += a_cell * tile.size
        return Survey(cells, seconds)

    def advise(self, survey: Survey) -> None:
        shortcut = self.sweep.parts[0].shortcut
        if shortcut and survey.drawing_seconds > LONG_SECONDS * self.workers.size():
            note(shortcut)

    def pace(self) -> float:
        """The time that jobs really take on these workers, as a multiple of the rough figure."""
        batches = (
            self._batch(simulator, tile, rough=True) for simulator, tile in self._unfinished()
        )
        batch = next((batch for batch in batches if batch.seconds().any()), None)
        paces = []
        for _ in range(3):  # the first may compile
            started = time.perf_counter()
            for sent in islice(batch.send(self.workers), 1) if batch else ():
                sent.tallies.result()
                paces.append((time.perf_counter() - started) / sent.seconds)
        return min(paces, default=1)

    def _summarise(self, tile: Tile, batch: Batch) -> None:
        self.store.take(
            tile, self.sweep.parts[tile.part].summarise(tile, batch.done, batch.tallies)
        )

    def _finish(self, tile: Tile, summarised: Future[None]) -> None:
        summarised.result()
        self.store.finish(tile)

    def _seconds_in_all(self) -> float:
        survey = self.survey()
        self.advise(survey)
        return survey.seconds

    def _in_flight(self) -> Iterator[tuple[Tile, Batch, Sent | None]]:
        """Each job in turn, while a few more for each worker are under way. None ends a tile."""
        ahead: deque[tuple[Tile, Batch, Sent | None]] = deque()
        for simulator, tile in self._unfinished():
            batch = self._batch(simulator, tile)
            more = (self.sweep.config.size - tile.end) / tile.size
            for sent in chain(batch.send(self.workers, more), [None]):
                ahead.append((tile, batch, sent))
                while len(ahead) > 4 * self.workers.size():
                    yield ahead.popleft()
        while ahead:
            yield ahead.popleft()

    def _unfinished(self) -> Iterator[tuple[Simulator, Tile]]:
        return ((part, tile) for part, tile in self.sweep.tiles() if tile.end > self.store.finished)

    def _batch(self, simulator: Simulator, tile: Tile, rough: bool = False) -> Batch:
        batch = Batch(simulator, self._work(simulator, tile, rough))
        self.store.recall(tile, batch.done, batch.tallies)
        if rough:
            np.minimum(batch.done, batch.work.target, out=batch.done)
        if (batch.done > batch.work.target).any():
            raise InputError(
                f"Some cells would get fewer {simulator.config.options.DRAWS} than are stored. "
                f"Ask for more, choose another output, or use {option('overwrite', True)}."
            )
        if simulator.sampler.block is None and batch.done.any():
            redrawn = batch.done < batch.work.target
            batch.done[redrawn] = batch.tallies[:, redrawn] = 0
        return batch

    def _work(self, simulator: Simulator, tile: Tile, rough: bool) -> Work:
        if simulator.config.options.precision is None:
            return simulator.work(tile, None)
        settled = self.store.settled(tile)
        work = simulator.work(tile, Pilot(partial(self._pilot, simulator), settled > 0, rough))
        # Worked out again, on another CPU or by another release, a count may round the other way.
        np.copyto(work.target, settled, where=settled > 0)
        return work

    def _pilot(self, simulator: Simulator, work: Work) -> Ints:
        batch = Batch(simulator, work)
        for sent in list(batch.send(self.workers)):
            batch.receive(sent)
        return batch.tallies
