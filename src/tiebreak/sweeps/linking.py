"""A grid from the user's parameters. Sequences cross, and DataArrays broadcast by dimension."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from tiebreak.errors import InputError
from tiebreak.output.files import expand
from tiebreak.sweeps.axes import as_meant, read_axis, read_values
from tiebreak.sweeps.grid import Coordinate, Domain, Grid

POINT = "point"
_NETCDF_NAME = re.compile(r"\w[^/\x00-\x1f]{0,80}(?<! )")

Points = pd.DataFrame | Mapping[str, Any] | str | os.PathLike[str]
"""A table with a column for each parameter and a row for each cell, or its CSV file."""


def read_grid(
    given: Mapping[str, Any],
    domains: Mapping[str, Domain],
    labels: Mapping[str, Coordinate] | None = None,
) -> Grid:
    """The parameters among `given`, in the order of `domains`."""
    values, dims, arrays = {}, {}, {}
    for name in filter(given.__contains__, domains):
        value = given[name]
        if isinstance(value, xr.DataArray):
            arrays[name] = value
        if name in arrays and value.dims != (name,):
            values[name] = read_values(name, value, domains[name])
            dims[name] = tuple(map(str, value.dims))
        else:
            values[name] = read_axis(name, value, domains[name])
            dims[name] = (name,) * values[name].ndim
    grid = Grid(values, dims, _sizes(values, dims, domains))
    if arrays:
        grid = _aligned(grid, arrays)
    grid.labels.update(labels or {})
    for name in *grid.sizes, *grid.labels:
        if not _NETCDF_NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a dimension or label in a file. Rename it.")
    return grid


def _sizes(
    values: Mapping[str, NDArray[Any]],
    dims: Mapping[str, tuple[str, ...]],
    parameters: Collection[str],
) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for name, along in dims.items():
        for dim, length in zip(along, values[name].shape, strict=True):
            if dim in parameters and dims.get(dim) != (dim,):
                raise InputError(
                    f"{name} lies along a dimension {dim!r}, which is not the axis of the "
                    f"parameter {dim}. Rename that dimension, or give {name} as plain `.values`."
                )
            if sizes.setdefault(dim, length) != length:
                raise InputError(
                    f"{name} has {length:,} values along {dim!r}, and another parameter has "
                    f"{sizes[dim]:,}. To cross the two, give their dimensions different names."
                )
    return sizes


def _aligned(grid: Grid, arrays: Mapping[str, xr.DataArray]) -> Grid:
    """With the DataArrays in one order along each dimension, whose labels the grid then has."""
    values, dims = dict(grid.values), dict(grid.dims)
    indexes = {dim: pd.Index(values[dim]) for dim in grid.sizes if dim in values}
    indexes |= {dim: x.indexes[dim] for dim, x in arrays.items() if dim in x.indexes and x.ndim}
    for name, array in arrays.items():
        for axis, dim in enumerate(dims[name]):
            if dim in array.indexes:
                index = array.indexes[dim]
                order = _order(name, dim, index, indexes.setdefault(dim, index))
                values[name] = values[name].take(order, axis)
        ordered = tuple(dim for dim in grid.sizes if dim in dims[name])
        values[name] = values[name].transpose([dims[name].index(dim) for dim in ordered])
        dims[name] = ordered

    labels: dict[str, Coordinate] = {}
    for dim, index in indexes.items():
        for level in index.names if isinstance(index, pd.MultiIndex) else [None]:
            if (level or dim) not in values:
                labels[str(level or dim)] = (dim,), _storable(index.get_level_values(level or 0))
    return Grid(values, dims, grid.sizes, labels)


def read_points(points: Any) -> pd.DataFrame:
    try:
        if isinstance(points, str | os.PathLike):
            return _read_csv(expand(points))
        return pd.DataFrame(points)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"points cannot be read ({error}). Give a DataFrame, or a UTF-8 CSV file with commas "
            "and decimal points. It needs a column for each parameter and a row for each point."
        ) from None


def _read_csv(path: Path) -> pd.DataFrame:
    # Arrow reads floats exactly. NA may be a name.
    table = pd.read_csv(path, engine="pyarrow", keep_default_na=False, na_values=[""])
    if len(table.columns) == 1 and re.search("[;\t]", table.columns[0]):
        raise ValueError("its columns are not separated by commas")
    # pandas and R write a table's row names under an empty heading.
    table = table.rename(columns=str.strip).rename(columns={"": POINT, "Unnamed: 0": POINT})
    return table.dropna(how="all").reset_index(drop=True)  # spreadsheets leave rows of commas


def columns_of(table: pd.DataFrame) -> dict[str, xr.DataArray]:
    """Each column along the dimension `point`, which the rows' names label."""
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"points has two columns {twice!r}. Remove one.")
    if POINT in table:
        if repeated := table[POINT][table[POINT].duplicated()].tolist():
            raise InputError(
                f"points has two rows named {repeated[0]!r}. Rename one, or the column."
            )
        table = table.set_index(POINT)
    if table.empty:
        raise InputError("points is empty. Give a column for each parameter, and at least one row.")
    named = table.index.is_unique and table.index.nlevels == 1
    rows = xr.Coordinates({POINT: _storable(table.index) if named else np.arange(len(table))})
    return {str(name): xr.DataArray(_storable(x), rows, POINT) for name, x in table.items()}


def _order(name: str, dim: str, index: pd.Index, wanted: pd.Index) -> NDArray[np.intp]:
    """Where each of the `wanted` labels stands in `index`."""
    if index.dtype.kind == wanted.dtype.kind == "f":  # as an axis is rounded when it is read
        index, wanted = (pd.Index(as_meant(x.to_numpy())) for x in (index, wanted))
    if index.equals(wanted):
        return np.arange(len(index))
    if not (index.is_unique and wanted.is_unique) or (order := index.get_indexer(wanted)).min() < 0:
        raise InputError(
            f"{name} has other labels along {dim!r} than another parameter has. Align them, or "
            "to cross the two, give their dimensions different names."
        )
    return order


def _storable(column: "pd.Index[Any] | pd.Series[Any]") -> NDArray[Any]:
    values = column.to_numpy()
    return np.where(pd.isna(values), "", values).astype(str) if values.dtype == object else values
