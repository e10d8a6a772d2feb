"""How tiles' summaries make up a labelled Dataset."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tiebreak.errors import InputError, suggest
from tiebreak.output.variables import __version__
from tiebreak.sweeps.options import Options
from tiebreak.sweeps.parts import Sweep
from tiebreak.sweeps.simulators.base import Source, Summary

_UNITS = "bytes", "kB", "MB", "GB", "TB", "PB"


class Layout:
    """A result's variables, as the summary of some of its cells shows them."""

    def __init__(self, sweep: Sweep[Source], example: Summary | None = None) -> None:
        self.sweep, self.config = sweep, (config := sweep.config)
        example = example or sweep.parts[0].example(next(config.tiles(1)))
        self.derivable = set(example)
        if unknown := set(config.variables or ()) - self.derivable:
            name = min(unknown)
            raise InputError(f"This sweep has no variable {name!r}. {suggest(name, example)}")
        ours = {*example, *sweep.labels, config.options.AXIS}
        if taken := {*config.grid.sizes, *config.grid.labels}.intersection(ours):
            raise InputError(
                f"{min(taken)!r} has a meaning of its own in the result. Rename yours."
            )
        if config.variables is not None:
            kept = {*config.variables, "feasible", "tally", config.options.DRAWS}
            example = {name: entry for name, entry in example.items() if name in kept}

        self.sizes = {dim: len(labels) for dim, labels in sweep.labels.items()} | config.sizes
        self.dims = {name: (*dims, *config.sizes) for name, (dims, _) in example.items()}
        self.dtypes = {name: values.dtype for name, (_, values) in example.items()}
        self.bytes = config.size * sum(x.nbytes // x.shape[-1] for _, x in example.values())
        self.attrs = sweep.attrs | {"kind": config.kind, "tiebreak_version": __version__}
        self.added_coords: dict[str, xr.Variable] = {}
        """What the user had added to an earlier result, as are the attributes below."""
        self.added_attrs: dict[str, dict[str, Any]] = {}

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(self.sizes[dim] for dim in self.dims[name])

    def attrs_of(self, name: str) -> dict[str, Any]:
        own = name in self.config.grid.labels
        attrs: dict[str, Any] = {"long_name": name} if own else self.config.options.attributes(name)
        return attrs | self.added_attrs.get(name, {})

    def dataset(self, arrays: Mapping[str, NDArray[Any]]) -> xr.Dataset:
        if not self.config.sizes and not self.added_attrs:
            ds = self._one_cell(arrays)
        else:
            variables = {name: (self.dims[name], x) for name, x in arrays.items()}
            ds = xr.Dataset(variables, self.sweep.labels | self.config.coords)
            for name, variable in ds.variables.items():
                variable.attrs = self.attrs_of(str(name))
        ds.attrs = self.attrs
        return ds.assign_coords(self.added_coords) if self.added_coords else ds

    def blank(self) -> xr.Dataset:
        """The result with zeros for its values. It takes no memory."""
        zeros = {name: np.zeros((), dtype) for name, dtype in self.dtypes.items()}
        return self.dataset(
            {name: np.broadcast_to(x, self.shape(name)) for name, x in zeros.items()}
        )

    @property
    def axes(self) -> str:
        return " × ".join(f"{length:,} {dim}" for dim, length in self.config.sizes.items())

    def require(self, room: int, place: str, mend: str) -> None:
        """Refuse a result that needs more than `room` bytes."""
        if self.bytes > room:
            raise InputError(
                f"The grid is too large: {self.axes} is {self.config.size:,} cells, which need "
                f"{in_units(self.bytes)} of {place}, and {in_units(room)} is free. {mend}"
            )

    def _one_cell(self, arrays: Mapping[str, NDArray[Any]]) -> xr.Dataset:
        """Building a Dataset takes as long as the rest of a lone cell, so a like one is copied."""
        options, parameters = self.config.options, self.config.grid.values
        # A loop may vary these, and no description depends on their values.
        varying = {"seed": None if options.seed is None else 0, options.DRAWS: 0, "precision": 0}
        ds = _template(
            options.model_copy(update=varying),
            tuple((dim, tuple(labels)) for dim, labels in self.sweep.labels.items()),
            tuple((name, self.dims[name]) for name in arrays),
            tuple(parameters),
        ).copy()
        variables = ds.variables
        for name, values in (*parameters.items(), *arrays.items()):
            variables[name].data = values
        return ds


@lru_cache(16)
def _template(
    options: Options,
    labels: tuple[tuple[str, tuple[Any, ...]], ...],
    dims: tuple[tuple[str, tuple[str, ...]], ...],
    parameters: tuple[str, ...],
) -> xr.Dataset:
    coords: dict[str, Any] = {dim: list(x) for dim, x in labels}
    variables = {name: (d, np.zeros([len(coords[dim]) for dim in d])) for name, d in dims}
    ds = xr.Dataset(variables, coords | dict.fromkeys(parameters, 0))
    for name, variable in ds.variables.items():
        variable.attrs = options.attributes(str(name))
    return ds


def in_units(size: float) -> str:
    power = min(int(math.log10(max(size, 1))) // 3, len(_UNITS) - 1)
    return f"{size / 1000**power:,.1f} {_UNITS[power]}" if power else f"{size:.0f} bytes"
