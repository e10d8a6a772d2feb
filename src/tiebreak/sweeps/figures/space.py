"""The space that a result spans, and what in it can be an axis.

A dimension is swept if it has several values. An axis is a coordinate along one such dimension.
On a grid each dimension is its own axis; points and linked parameters share a dimension.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from tiebreak.arrays import Floats
from tiebreak.errors import InputError, suggest
from tiebreak.sweeps.kinds import KINDS

LABELS = {"rule", "comparison", "truth", "event"}
"""The dimensions that tell a cell's numbers apart, and not one cell from another."""
RULE_MEASURES = ("accuracy", "cost", "spend", "tpr", "fpr")
_USUAL_AXES = ("p_h", "p_m", "alpha", "beta")


def sweep(ds: xr.Dataset) -> xr.Dataset:
    """A result with a coordinate for each dimension, and no dimension for a fixed parameter."""
    if not isinstance(ds, xr.Dataset) or ds.attrs.get("kind") not in KINDS:
        raise InputError("This figure needs the Dataset of a sweep, from exact, simulate or run.")
    if 0 in ds.sizes.values() or not ds.data_vars:
        raise InputError("This part of the result has no cells or variables. Select at least one.")
    ds = _with_points_in_a_row(ds)
    ds = ds.squeeze([dim for dim, size in ds.sizes.items() if size == 1 and dim not in LABELS])
    if "rule" in ds.coords and "rule" not in ds.dims:
        by_rule = [name for name in ds if str(name).split("_")[0] in RULE_MEASURES]
        ds = xr.merge([ds[by_rule].expand_dims("rule"), ds.drop_vars([*by_rule, "rule"])])
    return ds.assign_coords({dim: ds[dim] for dim in ds.dims if dim not in ds.coords})


def _with_points_in_a_row(ds: xr.Dataset) -> xr.Dataset:
    """Posterior draws by chain and draw are one set of points, and no plane to be mapped."""
    for values in ds.coords.values():
        if values.ndim > 1 and all(_numbers_points(ds[dim]) for dim in values.dims):
            return ds.stack(sample=values.dims, create_index=False).drop_vars(
                values.dims, errors="ignore"
            )
    return ds.reset_index([d for d in ds.dims if d in ds.indexes and ds.indexes[d].nlevels > 1])


def swept(ds: xr.Dataset) -> list[str]:
    """In the order in which the cells are stored."""
    widest = max((v.dims for v in ds.data_vars.values()), key=lambda dims: len({*dims} - LABELS))
    return [str(dim) for dim in widest if dim not in LABELS]


def parameters(ds: xr.Dataset) -> list[str]:
    return [str(name) for name, c in ds.coords.items() if not {name, *c.dims} & LABELS]


def along(ds: xr.Dataset, dim: str) -> list[str]:
    """The axes of a dimension, with a mere numbering of points last."""
    linked = [n for n in parameters(ds) if n != dim and ds[n].dims == (dim,) and varies(ds[n])]
    return [*linked, dim] if linked and _numbers_points(ds[dim]) else [dim, *linked]


def dimension(ds: xr.Dataset, axis: str) -> str:
    return str(ds[axis].dims[0])


def positions(values: xr.DataArray) -> Floats:
    """Where a parameter's values stand on an axis: categories at 0, 1, 2 and so on."""
    return np.asarray(values if is_numeric(values) else range(values.size), float)


def varies(values: xr.DataArray) -> bool:
    return bool((values.to_numpy() != values.to_numpy().flat[0]).any())


def is_numeric(values: xr.DataArray) -> bool:
    return values.dtype.kind in "iuf"


def _numbers_points(index: xr.DataArray) -> bool:
    if index.name == "point" or not is_numeric(index):
        return True
    return index.dtype.kind == "i" and "long_name" not in index.attrs


def natural_axes(ds: xr.Dataset) -> list[str]:
    """The numeric axes that can vary apart from each other, the best for a figure first."""
    grid, scattered = [], []
    for dim in swept(ds):
        axes = [name for name in along(ds, dim) if is_numeric(ds[name])]
        linked = [name for name in axes if name != dim]
        if len(linked) > 1 and axes[0] != dim and not is_path(ds, axes[0]):
            scattered += sorted(linked, key=lambda name: name not in _USUAL_AXES)
        else:
            grid += axes[:1]
    usual = [name for name in grid if name in _USUAL_AXES and ds[name].size > 2]
    grid.sort(key=lambda name: (name not in usual or len(usual) != 2, -ds[name].size))
    return grid + scattered if len(grid) > 1 else scattered + grid


def is_path(ds: xr.Dataset, axis: str) -> bool:
    """Whether a line can join the values of an axis: what is linked to it moves in step."""
    dim, values = dimension(ds, axis), ds[axis].to_numpy()
    if not is_numeric(ds[axis]) or np.unique(values).size < values.size:
        return False
    others = [n for n in along(ds, dim) if n != dim and is_numeric(ds[n])]
    steps = (np.diff(ds[name].to_numpy()[values.argsort()]) for name in others)
    return axis == dim or all((step >= 0).all() or (step <= 0).all() for step in steps)


def choose_axes(ds: xr.Dataset, *given: str | None) -> list[str]:
    """The axes that were asked for, and else the papers' own, or those with the most values."""
    names = [name for dim in swept(ds) for name in along(ds, dim)]
    if len(names) < len(given):
        raise InputError(
            f"This figure needs {len(given)} swept parameters, and the result has {len(names)}. "
            "Sweep another, or draw `curves`."
        )
    for name in given:
        if name is not None and (name not in names or given.count(name) > 1):
            raise InputError(
                f"{name!r} cannot be an axis. Choose each axis once, from {', '.join(names)}."
            )
    free = [name for name in dict.fromkeys([*natural_axes(ds), *names]) if name not in given]
    chosen = iter(sorted(free[: given.count(None)], key=names.index))
    return [name or next(chosen) for name in given]


def choose_measure(ds: xr.Dataset, given: str | None, possible: Sequence[str]) -> str:
    held = [name for name in possible if name in ds]
    if not held:
        raise InputError(f"This figure needs one of {', '.join(possible)}; the result has none.")
    if given is not None and given not in held:
        raise InputError(
            f"measure = {given!r} is not one that this figure can show. {suggest(given, held)}"
        )
    return given or held[0]


def require(ds: xr.Dataset, name: str, mend: str = "") -> None:
    if name not in ds:
        raise InputError(f"This figure needs the variable {name!r}, which the result lacks. {mend}")


def is_logarithmic(values: xr.DataArray) -> bool:
    """Whether the values are spaced more evenly by their logarithms, as 2, 5, 10, 100 are."""
    if not is_numeric(values) or values.size < 3 or not 0 < 10 * values.min() <= values.max():
        return False
    ordered = np.sort(values.to_numpy())
    plain, logarithmic = (np.diff(v).max() / np.ptp(v) for v in (ordered, np.log(ordered)))
    return bool(logarithmic < plain)


def thinning(sizes: Mapping[str, int], most: int, each: int | None = None) -> dict[str, slice]:
    """Even steps that leave at most `most` cells, and at most `each` along any one dimension.

    A file is read far faster by steps than by a list of places.
    """
    steps, counts, each = dict.fromkeys(sizes, 1), dict(sizes), each or most
    while math.prod(counts.values()) > most or max(counts.values(), default=0) > each:
        dim = max(counts, key=counts.__getitem__)
        least = math.ceil(sizes[dim] / min(counts[dim] - 1, each))
        to_the_end = (s for s in range(least, least * 3 // 2 + 1) if (sizes[dim] - 1) % s == 0)
        steps[dim] = next(to_the_end, least)
        counts[dim] = math.ceil(sizes[dim] / steps[dim])
    return {dim: slice(None, None, step) for dim, step in steps.items()}
