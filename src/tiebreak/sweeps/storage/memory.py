"""The store of a result that is only returned: it has no past and keeps no checkpoints."""

import numpy as np
import xarray as xr

from tiebreak.arrays import Ints
from tiebreak.errors import command
from tiebreak.output.terminal import note
from tiebreak.resources import free_memory
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.parts import Sweep
from tiebreak.sweeps.simulators.base import Source, Summary
from tiebreak.sweeps.storage.layout import Layout

_TRIFLING_BYTES = 10**6


class InMemory:
    finished, waits = 0, False

    def __init__(self, sweep: Sweep[Source]) -> None:
        self._sweep = sweep
        if sweep.config.size > 1:  # a lone cell is its own example
            self._allocate(Layout(sweep))

    def _allocate(self, layout: Layout) -> None:
        if layout.bytes > _TRIFLING_BYTES:
            mend = f"Use fewer points, or {command('run')}, which streams to a file."
            layout.require(free_memory(), "memory", mend)
        self.layout = layout
        self.arrays = {name: np.empty(layout.shape(name), t) for name, t in layout.dtypes.items()}

    def recall(self, tile: Tile, done: Ints, tallies: Ints) -> None:
        pass

    def settled(self, tile: Tile) -> Ints:
        return np.zeros(tile.size, np.int64)

    def checkpoint(self, tile: Tile, done: Ints, tallies: Ints) -> None:
        pass

    def take(self, tile: Tile, summary: Summary) -> None:
        cells = self._sweep.config.size
        if cells == 1:
            self._allocate(Layout(self._sweep, summary))
        for name, array in self.arrays.items():
            array.reshape(-1, cells)[:, tile.offset : tile.end] = summary[name][1]

    def finish(self, tile: Tile) -> None:
        pass

    def dataset(self, quiet: bool = False) -> xr.Dataset:
        if not quiet and "feasible" in self.arrays and not self.arrays["feasible"].any():
            note(self._sweep.parts[0].why_infeasible)
        return self.layout.dataset(self.arrays)
