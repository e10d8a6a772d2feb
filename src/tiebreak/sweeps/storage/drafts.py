"""A result on its way to disk, which survives being killed at any moment.

A draft is a netCDF file whose space is all laid out before the first tile is written, so writing
never touches its structure. A small state file beside it, replaced atomically, says how many cells
are finished and holds the tallies of the tile under way. Whatever lies beyond is ignored.
"""

import os
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import netCDF4
import numpy as np

from tiebreak.arrays import Ints
from tiebreak.errors import InputError
from tiebreak.output.files import anything, replacing
from tiebreak.output.results import NETCDF, begun
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.simulators.base import Summary
from tiebreak.sweeps.storage.layout import Layout

CHECKPOINT_SECONDS = 1.0


class State(NamedTuple):
    finished: int
    done: Ints = np.zeros(0, np.int64)
    """The draws of the cells that follow the finished ones, with their `tallies`."""
    tallies: Ints = np.zeros((0, 0), np.int64)

    @classmethod
    def read(cls, draft: Path) -> "State":
        try:
            with draft.with_suffix(".state").open("rb") as file, np.load(file) as stored:
                return cls(int(stored["finished"]), stored["done"], stored["tallies"])
        except Exception as error:  # what a damaged archive raises depends on where the damage is
            raise InputError(f"Its record of progress cannot be read ({error}).") from None

    def commit(self, draft: Path) -> None:
        """The draft reaches the disk first, so that a state never claims more than is there."""
        with draft.open("r+b") as file:
            os.fsync(file)
        with replacing(draft.with_suffix(".state"), anything) as path, path.open("wb") as file:
            np.savez(file, finished=self.finished, done=self.done, tallies=self.tallies)


class Draft:
    def __init__(self, path: Path, layout: Layout) -> None:
        self.path, self._dims = path, layout.dims
        with self._writing(), NETCDF:
            if not path.with_suffix(".state").exists():
                _lay_out(path, layout)
                State(0).commit(path)
            self._file = netCDF4.Dataset(path, "r+")
            self._file.set_auto_maskandscale(False)
        self._due = time.monotonic() + CHECKPOINT_SECONDS
        # The work goes on while the disk catches up.
        self._committer = ThreadPoolExecutor(1)
        self._committed: Future[None] = self._committer.submit(lambda: None)

    def write(self, tile: Tile, summary: Summary) -> None:
        with self._writing(), NETCDF:
            # After an interruption a thread may come late, when the handle is another file's.
            if not self._file.isopen():
                return
            for name in self._dims:
                (dims, values), variable = summary[name], self._file[name]
                place = (*[slice(None)] * len(dims), *tile.slices.values())
                box = [*variable.shape[: len(dims)], *tile.sizes.values()]
                variable[place or ...] = values.reshape(box)

    def checkpoint(self, state: State) -> None:
        if time.monotonic() >= self._due and self._committed.done():
            with self._writing(), NETCDF:
                self._committed.result()
                self._file.sync()
            frozen = State(state.finished, state.done.copy(), state.tallies.copy())
            self._committed = self._committer.submit(frozen.commit, self.path)
            self._due = time.monotonic() + CHECKPOINT_SECONDS

    def close(self) -> None:
        self._committer.shutdown()
        with self._writing(), NETCDF:
            self._file.close()
            self._committed.result()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, OSError) as error:  # netCDF reports a full disk as an "HDF error"
            raise OSError(
                f"Cannot write in {self.path.parent} ({error}). If the disk is full, make room and "
                "run the same command: it carries on from the last checkpoint."
            ) from error


def _lay_out(path: Path, layout: Layout) -> None:
    with begun(layout.dataset({}), path, layout.bytes) as file:
        for name, dtype in layout.dtypes.items():
            stored = np.dtype(np.int8) if dtype == np.bool_ else dtype
            variable = file.createVariable(name, stored, layout.dims[name], fill_value=False)
            # xarray keeps booleans as bytes, marked with this attribute.
            variable.setncatts(
                layout.attrs_of(name) | ({"dtype": "bool"} if dtype == np.bool_ else {})
            )
            variable[(0,) * variable.ndim or ...] = 0  # the first write reserves all its space
