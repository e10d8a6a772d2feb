"""What earlier runs have left: whether a new config keeps it, and its tallies for the new grid."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from tiebreak.arrays import Ints
from tiebreak.output.results import open_result
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.lookup import Lookup
from tiebreak.sweeps.parts import DRAWS_VERSION, Sweep
from tiebreak.sweeps.simulators.base import Simulator
from tiebreak.sweeps.storage.drafts import State
from tiebreak.sweeps.storage.layout import Layout
from tiebreak.sweeps.storage.reading import Reader


class Stored:
    """A finished result, or a draft as far as its state vouches for it."""

    def __init__(self, path: Path, draft: bool = False, live: bool = False) -> None:
        state = State.read(path) if draft else None
        self.path, self.ds = path, open_result(path, live)
        try:
            self.reader = Reader(self.ds)
        except BaseException:
            self.ds.close()
            raise
        self.sweep, self.config = self.reader.sweep, self.reader.config
        self.tiles = [tile for _, tile in self.sweep.tiles()]
        self._ends = np.array([tile.end for tile in self.tiles])
        self.state = state or State(self.config.size)
        whole_tiles = int(self._ends[self._ends <= self.state.finished].max(initial=0))
        if whole_tiles != self.state.finished:  # another version cut other tiles
            self.state = State(whole_tiles)
        self.readable = self.state.finished
        """How many of the first cells may be read from the file."""
        self._lookup = Lookup(self.config.grid)
        self._read = lru_cache(4)(self.reader.tallies)

    def close(self) -> None:
        self.readable = 0
        self.ds.close()

    def holds(self, layout: Layout) -> bool:
        """Whether this is that result, perhaps with more variables."""
        asked, old = layout.dataset({}), self.ds
        return (
            all(self.config.attrs.get(k) == layout.attrs.get(k) for k in ("options", "figure"))
            and self.config.grid.values.keys() == layout.config.grid.values.keys()
            and all(name in old and old[name].dims == dims for name, dims in layout.dims.items())
            and all(
                n in old.coords and x.equals(old[n].variable) for n, x in asked.variables.items()
            )
        )

    def becomes(self, layout: Layout) -> bool:
        """Whether this draft is laid out exactly as that result."""
        attrs = (np.array_equal(self.ds.attrs.get(key, ""), x) for key, x in layout.attrs.items())
        return all(attrs) and self.ds.keys() == layout.dims.keys() and self.holds(layout)

    def loss(self, sweep: Sweep[Simulator]) -> str | None:
        """Why the new result would not hold all of this one, if it would not."""
        new, old = sweep.config, self.config
        if new.kind != old.kind or new.grid.values.keys() != old.grid.values.keys():
            before, after = (", ".join(config.grid.values) for config in (old, new))
            return f"its draws rest on the parameters {before}, and the config has {after}"
        for part in self.sweep.parts:
            if _twin(part, sweep) is None:
                held, asked = part.config.options.mechanism(), new.options.mechanism()
                differing = [key for key in held if held[key] != asked[key]]
                # The config may list several of this one, so any other difference says more.
                key = next((key for key in differing if key != new.options.AXIS), differing[0])
                return f"it has {key} = {held[key]!r}, and the config has {asked[key]!r}"
        if self.ds.attrs.get(DRAWS_VERSION, 1) < self.sweep.attrs.get(DRAWS_VERSION, 1):
            return (
                "an earlier version of tiebreak drew it, and this model's draws for a seed have "
                "changed since. It still opens, verifies and plots, but cannot be extended"
            )
        was, now = old.options, new.options
        for key, listed in was.contents().items():
            if dropped := [entry for entry in listed if entry not in now.contents()[key]]:
                return f"it has {dropped[0]!r} in {key}, which the config leaves out"
        if was.draws and now.draws and now.draws < was.draws:
            return f"it has {was.draws:,} {was.DRAWS}, and the config asks for fewer, {now.draws:,}"
        if was.precision and now.precision and now.precision > was.precision:
            return f"it has precision = {was.precision:g}, and the config asks for less"
        if lacking := Lookup(new.grid).lacking(old.grid):
            return f"it has {lacking}, which the config leaves out"
        if added := self.ds.keys() - Layout(self.sweep).derivable:
            return f"it has a variable {added.pop()!r} that the run would not write"
        whole_cells = any(part.sampler.block is None for part in sweep.parts)
        if whole_cells and self.sweep.labels["event"] != sweep.labels["event"]:
            return "its sampler would draw other numbers for other rules or comparisons"
        return None

    def recall(self, simulator: Simulator, tile: Tile) -> tuple[Ints, Ints]:
        """The draws that are stored for another sweep's tile, and their tallies in this order."""
        done = np.zeros(tile.size, np.int64)
        tallies = np.zeros((len(self.sweep.labels["event"]), tile.size), np.int64)
        if (part := _twin(simulator, self.sweep)) is None:
            return done, tallies
        places = tile.flat(self._lookup.places(tile.parameters))
        here = np.flatnonzero(places >= 0)
        there = places[here] + part * self.config.grid.size

        beyond = there - self.state.finished
        if (begun := (beyond >= 0) & (beyond < len(self.state.done))).any():
            done[here[begun]] = self.state.done[beyond[begun]]
            tallies[:, here[begun]] = self.state.tallies[:, beyond[begun]]
        here, there = here[there < self.readable], there[there < self.readable]
        holders = np.searchsorted(self._ends, there, "right")
        for holder in np.flatnonzero(np.bincount(holders)):
            held, (draws, counts) = holders == holder, self._read(self.tiles[holder])
            cells = there[held] - self.tiles[holder].offset
            done[here[held]], tallies[:, here[held]] = draws[cells], counts[:, cells]
        return done, tallies


def _twin(simulator: Simulator, sweep: Sweep[Simulator]) -> int | None:
    """Which part of `sweep` makes the same draws as `simulator`."""
    mechanisms = [part.config.options.mechanism() for part in sweep.parts]
    wanted = simulator.config.options.mechanism()
    return mechanisms.index(wanted) if wanted in mechanisms else None
