"""A sweep that is running, or was stopped, as a Dataset of what it has so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from tiebreak.errors import InputError
from tiebreak.output.results import opened
from tiebreak.output.terminal import note
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.storage.stored import Stored
from tiebreak.sweeps.storage.workspace import SUFFIX, Workspace


@contextmanager
def latest(path: Path) -> Iterator[xr.Dataset]:
    """The result at `path` or, while there is none or if `path` is its workspace, the draft."""
    if path.is_dir() and path.suffix != SUFFIX:
        raise InputError(f"{path} is a folder. Name a result in it, which ends in .nc.")
    target = path.with_suffix(".nc") if path.suffix == SUFFIX else path
    workspace = Workspace(target)
    drafts = workspace.drafts()
    if drafts and not path.is_file():
        with _so_far(drafts[0]) as ds:
            yield ds
        return
    if drafts:
        note(f"This is the last finished result. For the run under way, plot {workspace.folder}.")
    with opened(target) as ds:
        Config.of(ds)  # which refuses anything but a sweep
        yield ds


def _so_far(draft: Path) -> xr.Dataset:
    """Laid out as the finished result. A cell not yet reached is feasible, with 0 draws."""
    stored = Stored(draft, draft=True, live=True)
    state, under_way = stored.state, {}
    for tile in stored.tiles:
        if tile.offset == state.finished and tile.size == len(state.done):
            simulator = stored.sweep.parts[tile.part]
            summary = simulator.summarise(tile, state.done, state.tallies)
            under_way = {name: x.reshape(-1, tile.size) for name, (_, x) in summary.items()}
            under_way["feasible"] = tile.flat(simulator.feasible(tile))[None]
    ds = stored.ds.assign_attrs(unfinished=1)
    for name, array in stored.ds.items():
        patched = _Patched(array.variable, stored, under_way.get(str(name)))
        ds[name] = xr.Variable(array.dims, indexing.LazilyIndexedArray(patched), array.attrs)
    ds.set_close(stored.close)
    return ds


class _Patched(BackendArray):
    """A draft's variable: the finished cells, then those under way, then blanks. It is lazy."""

    def __init__(self, variable: xr.Variable, stored: Stored, under_way: NDArray[Any] | None):
        self.shape, self.dtype = variable.shape, variable.dtype
        self._variable, self._under_way = variable, under_way
        self._cells, self._finished = stored.config.size, stored.state.finished

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        values = self._variable[key].to_numpy()
        along = (np.atleast_1d(np.arange(n)[k]) for n, k in zip(self.shape, key, strict=True))
        places = np.ravel_multi_index(np.ix_(*along), self.shape) if key else 0
        rows, cells = np.divmod(np.reshape(places, values.shape), self._cells)
        blank = {"f": np.nan, "b": True}.get(self.dtype.kind, 0)
        values = np.where(cells < self._finished, values, blank).astype(self.dtype)
        if self._under_way is not None:
            cells = cells - self._finished
            begun = (cells >= 0) & (cells < self._under_way.shape[1])
            values[begun] = self._under_way[rows[begun], cells[begun]]
        return values
