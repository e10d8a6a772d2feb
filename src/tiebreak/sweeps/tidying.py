"""A sweep's result as a tidy table, for R or pandas."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd
import xarray as xr

from tiebreak.errors import InputError
from tiebreak.output.files import PathLike
from tiebreak.output.results import opened
from tiebreak.resources import free_memory
from tiebreak.sweeps.figures.formulas import has_formulas
from tiebreak.sweeps.grid import boxes
from tiebreak.sweeps.kinds import KINDS

_SPREAD = ("comparison", "truth")  # their labels become columns, or every row would be repeated
_ROWS_AT_ONCE = 2**15


def tidy(result: xr.Dataset | PathLike) -> pd.DataFrame:
    """A sweep's result as a table, with a row for each rule and cell.

    Args:
        result: A sweep's result, any selection from one, or the file that holds it.

    Returns:
        A column for each parameter and variable but `tally`, with regions as words. Several
        comparisons have a column each, such as `gain_hct_vs_human`.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.tidy(tb.exact(p_h=[0.6, 0.7], p_m=0.8))
        >>> table.loc[table.rule == "hct", ["p_h", "accuracy", "region"]]
           p_h  accuracy    region
        0  0.6     0.744  majority
        4  0.7     0.826      both
    """
    with opened(result) as ds:
        sizes = _row_sizes(ds)
        rows = math.prod(sizes.values())
        if rows * 8 * len(ds.variables) > free_memory():
            raise InputError(
                f"A table of {rows:,} rows does not fit in memory. Select fewer cells, or use "
                "`tiebreak export`, which streams to a file."
            )
        return _table(_with_model(ds), sizes)


def tidy_pieces(ds: xr.Dataset) -> Iterator[pd.DataFrame]:
    """The same rows, a bounded number at a time."""
    sizes, ds = _row_sizes(ds), _with_model(ds)
    for box in boxes(sizes, _ROWS_AT_ONCE):
        piece = ds.isel(box)
        yield _table(piece, _row_sizes(piece))


def _with_model(ds: xr.Dataset) -> xr.Dataset:
    """With a coordinate for it, unless results of several were joined under the first one's."""
    known = "model" in ds.attrs and "model" not in ds.coords and has_formulas(ds)
    return ds.assign_coords(model=ds.attrs["model"]) if known else ds


def _row_sizes(ds: xr.Dataset) -> dict[str, int]:
    """The dimensions that tell rows apart: those of cells, which every variable has, come first."""
    if str(ds.attrs.get("kind")) not in KINDS:
        raise InputError("This is not a sweep's result, from exact, simulate or run.")
    shapes = sorted((variable.dims for variable in _measures(ds).values()), key=len)
    sizes = {str(dim): ds.sizes[dim] for dims in shapes for dim in dims if dim not in _SPREAD}
    if not shapes or 0 in sizes.values():
        raise InputError("The result is empty.")
    return sizes


def _measures(ds: xr.Dataset) -> dict[str, xr.Variable]:
    return {str(name): ds.variables[name] for name in ds if name != "tally"}


def _table(ds: xr.Dataset, sizes: dict[str, int]) -> pd.DataFrame:
    """Parameters, then names, then measures."""
    numbers, texts, measures = {}, {}, {}
    for name, labels in ds.coords.variables.items():
        if name == "event" or not sizes.keys() >= set(labels.dims):
            continue
        if labels.dtype.kind in "UO":
            texts[str(name)] = _text_column(labels.to_base_variable(), sizes)
        else:
            numbers[str(name)] = _column(labels.to_base_variable(), sizes)
    for name, variable in _measures(ds).items():
        spread = [dim for dim in variable.dims if dim in _SPREAD]
        for place in product(*(range(ds.sizes[dim]) for dim in spread)):
            at = dict(zip(spread, place, strict=True))
            words = [_word(dim, ds[dim][i].item()) for dim, i in at.items()]
            column = _column(variable.isel(at), sizes)
            measures["_".join([name, *words])] = _in_words(column, variable.attrs)
    return pd.DataFrame(numbers | texts | measures, copy=False)


def _column(variable: xr.Variable, sizes: dict[str, int]) -> Any:
    return variable.compute().set_dims(sizes).to_numpy().flatten()


def _text_column(labels: xr.Variable, sizes: dict[str, int]) -> Any:
    """Repeating codes is far quicker than repeating text."""
    codes, texts = pd.factorize(labels.to_numpy().ravel())
    places = _column(labels.copy(data=codes.reshape(labels.shape)), sizes)
    return pd.array(texts, dtype="str").take(places, allow_fill=True)


def _word(dim: object, label: Any) -> str:
    return ("negative", "positive")[label] if dim == "truth" else label.replace(" - ", "_vs_")


def _in_words(values: Any, attrs: dict[Any, Any]) -> Any:
    """CF flags by their meanings."""
    if "flag_meanings" not in attrs:
        return values
    codes = pd.Index(attrs["flag_values"]).get_indexer(values)
    return pd.array(attrs["flag_meanings"].split(), dtype="str").take(codes, allow_fill=True)
