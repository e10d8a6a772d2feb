"""Finding a grid's cells by their parameter values, whatever dimensions they lie along."""

import math
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiebreak.arrays import Bools, Ints
from tiebreak.sweeps.grid import Grid, Tile


class Lookup:
    """A grid is the product of groups of linked parameters, so each group is searched alone."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.groups: list[list[str]] = []
        for name, dims in grid.dims.items():
            linked = [g for g in self.groups if any({*dims} & {*grid.dims[other]} for other in g)]
            self.groups = [group for group in self.groups if group not in linked]
            self.groups.append([*(other for group in linked for other in group), name])

    def places(self, parameters: Mapping[str, NDArray[Any]]) -> Ints:
        """The first cell that has each of the broadcast `parameters`; negative where none has."""
        return np.asarray(sum(self._places(g, parameters) for g in range(len(self.groups))))

    def lacking(self, other: Grid) -> str | None:
        """In words, the values of another grid that this one leaves out, if there are any."""
        for g, names in enumerate(self.groups):
            lost = self._places(g, other.parameters) < 0
            if lost.any():
                rows = _rows([other.parameters[name] for name in names])[lost.ravel()].unique()
                first = zip(names, np.atleast_1d(rows[0]), strict=True)
                more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
                return ", ".join(f"{name} = {value:.15g}" for name, value in first) + more
        return None

    def _places(self, group: int, parameters: Mapping[str, NDArray[Any]]) -> Ints:
        rows, offsets = self._tables[group]
        wanted = [parameters[name] for name in self.groups[group]]
        found = rows.get_indexer(_rows(wanted)).reshape(np.broadcast(*wanted).shape)
        return np.where(found >= 0, offsets[found], -self.grid.size)  # negative in any sum

    @cached_property
    def _tables(self) -> list[tuple[pd.Index, Ints]]:
        """Each group's distinct rows, and how far each one moves a cell along the grid."""
        tables, lengths = [], list(self.grid.sizes.values()) or [1]
        strides = [math.prod(lengths[axis + 1 :]) for axis in range(len(lengths))]
        for names in self.groups:
            columns = [self.grid.parameters[name] for name in names]
            steps: Any = np.indices(np.broadcast(*columns).shape, sparse=True)
            offsets = np.ravel(sum(x * stride for x, stride in zip(steps, strides, strict=True)))
            rows = _rows(columns)
            first = ~rows.duplicated()
            tables.append((rows[first], offsets[first]))
        return tables


class Repeats:
    """The cells whose parameters, apart from the `ignored`, are those of an earlier cell."""

    def __init__(self, grid: Grid, ignored: Collection[str]) -> None:
        self._grid, self._masks = grid, []
        for names in Lookup(grid).groups:
            kept = [grid.parameters[name] for name in names if name not in ignored]
            if len(names) == len(kept) == 1 and grid.dims[names[0]] in ((), (names[0],)):
                continue  # an ordinary axis has no repeats
            shape = np.broadcast(*(grid.parameters[name] for name in names)).shape
            self._masks.append(_rows([np.zeros(shape, bool), *kept]).duplicated().reshape(shape))

    def of(self, tile: Tile) -> Bools:
        repeated = np.zeros(tile.shape, bool)
        for mask in self._masks:
            repeated |= self._grid.within(mask, tile.slices)
        return repeated.ravel()


def _rows(columns: list[NDArray[Any]]) -> pd.Index:
    flat = [column.ravel() for column in np.broadcast_arrays(*columns)]
    return pd.Index(flat[0]) if len(flat) == 1 else pd.MultiIndex.from_arrays(flat)
