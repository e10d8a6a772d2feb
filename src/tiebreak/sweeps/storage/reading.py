"""Reading a result by label, a tile at a time, however the user has sorted or sliced it."""

from itertools import product
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tiebreak.arrays import Ints
from tiebreak.errors import InputError
from tiebreak.output.results import NETCDF
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.parts import simulated


class Reader:
    def __init__(self, ds: xr.Dataset) -> None:
        self.ds, self.config = ds, Config.of(ds)
        if self.config.options.seed is None:
            raise InputError("This result comes from the formulas alone, so it holds no draws.")
        self.sweep = simulated(self.config)
        # Where each stored label stands among the simulator's: a result may hold only some rules.
        self._held: dict[str, list[int]] = {}
        for dim, labels in self.sweep.labels.items():
            stored = np.atleast_1d(ds[dim]).tolist() if dim in ds.coords else []
            if foreign := [label for label in stored if label not in labels]:
                raise InputError(
                    f"The result has the {dim} {foreign[0]!r}, which its options do not give."
                )
            self._held[dim] = [labels.index(label) for label in stored]
        draws, events = self.config.options.DRAWS, len(self.sweep.labels["event"])
        if sorted(self._held["event"]) != list(range(events)) or not {"tally", draws} <= {*ds}:
            raise InputError(f"The result needs its `tally` and `{draws}` whole, and lacks some.")

    def holds(self, name: str, dims: tuple[str, ...]) -> bool:
        return name in self.ds and all(self._held[dim] for dim in dims)

    def positions(self, dims: tuple[str, ...]) -> list[int]:
        """Which rows of a summary the result holds, in the order of `rows`."""
        shape = [len(self.sweep.labels[dim]) for dim in dims]
        places = product(*(self._held[dim] for dim in dims))
        return [int(np.ravel_multi_index(place, shape)) if dims else 0 for place in places]

    def rows(self, tile: Tile, name: str, dims: tuple[str, ...]) -> NDArray[Any]:
        """A variable's values, with a row for each label of `dims` and a column a cell."""
        variable = self.ds.variables[name]
        sizes = {dim: len(self._held[dim]) for dim in dims} | tile.sizes
        if not set(variable.dims) <= set(sizes):
            raise InputError(
                f"{name} has dimensions that the sweep did not give it, as after renaming or "
                f"concatenating: {variable.dims}. Select one result."
            )
        if variable.dtype.kind not in "biuf":
            raise InputError(f"The result's {name} does not hold numbers.")
        with NETCDF:
            box = variable.isel(tile.slices, missing_dims="ignore").compute(scheduler="synchronous")
        return np.ascontiguousarray(box.set_dims(sizes).to_numpy().reshape(-1, tile.size))

    def tallies(self, tile: Tile) -> tuple[Ints, Ints]:
        """Each cell's number of draws, and its tallies in the simulator's order."""
        draws = self._counts(tile, self.config.options.DRAWS, ())[0]
        tallies, held = self._counts(tile, "tally", ("event",)), self._held["event"]
        return draws, tallies if held == sorted(held) else tallies[np.argsort(held)]

    def _counts(self, tile: Tile, name: str, dims: tuple[str, ...]) -> Ints:
        values = self.rows(tile, name, dims)
        if values.dtype.kind == "f" and not _are_whole(values):
            raise InputError(
                f"The result's {name} is not all whole numbers, as after averaging or masking."
            )
        return values.astype(np.int64)


def _are_whole(values: NDArray[Any]) -> bool:
    return bool(np.all(np.isfinite(values) & (values == values.round())))
