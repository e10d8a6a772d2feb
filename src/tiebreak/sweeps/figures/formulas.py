"""A result's formulas, between its cells as well as in them."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from tiebreak.errors import InputError
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.exact import evaluate_formulas
from tiebreak.sweeps.figures.space import swept, thinning

if TYPE_CHECKING:  # the module loads matplotlib, which `export` does without
    from tiebreak.sweeps.figures.outcomes import Pair

_CHECKED_CELLS = 400

Places = Mapping[str, xr.Variable]
"""For each swept dimension, places along it. 2.5 lies half-way between two cells."""


def has_formulas(ds: xr.Dataset) -> bool:
    """Whether the options that the result records are those of all its cells.

    They need not be: results that were concatenated keep only the first one's.
    """
    if ds.attrs["kind"] != "rules":
        return False
    try:
        config = Config.of(ds)
    except InputError:
        return False
    if not set(swept(ds)) <= set(config.sizes):
        return False
    stored = "accuracy_exact" if "accuracy_exact" in ds else "accuracy"
    if "model" in ds.coords or "variables" in ds.attrs or stored not in ds:
        return True
    sample = ds[[stored]].isel(thinning(config.sizes, _CHECKED_CELLS))
    expected = evaluate_formulas(Config.of(sample), quiet=True)["accuracy"]
    differences = sample[stored].variable - expected.sel(rule=sample["rule"].to_numpy()).variable
    return not (abs(differences.to_numpy()) > 1e-6).any()


class Formulas:
    """Those of a result of one model."""

    def __init__(self, ds: xr.Dataset) -> None:
        self._config = Config.of(ds.isel(dict.fromkeys(swept(ds), 0)))
        self.parameters = {name: ds[name].variable for name in self._config.grid.values}

    def at(self, places: Places, pairs: "Sequence[Pair]" = ()) -> xr.Dataset:
        """The exact values at these places, with the `gain` of each pair."""
        values = {
            name: xr.DataArray(_between(stored, places))
            for name, stored in self.parameters.items()
            if stored.ndim
        }
        return evaluate_formulas(self._config.changed(compare=pairs or None, **values), quiet=True)


def _between(values: xr.Variable, places: Places) -> xr.Variable:
    """A coordinate at `places`, by linear interpolation."""
    neighbours = []
    for dim, size in values.sizes.items():
        place = places[str(dim)]
        below = place.astype(int)
        neighbours.append(
            [(below, 1 - (place - below)), ((below + 1).clip(max=size - 1), place - below)]
        )
    total = sum(
        values[tuple(index for index, _ in corner)] * prod(weight for _, weight in corner)
        for corner in product(*neighbours)
    )
    assert isinstance(total, xr.Variable)
    return total.copy(data=np.clip(total.data, values.data.min(), values.data.max()))
