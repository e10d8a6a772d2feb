"""One parameter's values, as the user wrote them: a number, a sequence or a span."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.errors import InputError
from tiebreak.sweeps.grid import Domain

MAX_AXIS = 10_000_000

_PLACES = 10
_NOISE = 5e-14  # a value this near a decimal of so many places is that decimal
_NOISE_FROM_ABOVE = 4e-15  # by which a range that descends from 1 misses zero
_STEP_SLACK = 1e-9  # the share of a step by which rounding may fall short of `stop`


def read_axis(name: str, given: Any, domain: Domain) -> NDArray[Any]:
    """A number, or the distinct values of a sequence or a span."""
    plain = type(given) is float and not domain.whole and given == round(given, _PLACES)
    if plain and domain.low <= given <= domain.high:  # quickly, for loops over single cells
        return np.array(given + 0.0)
    values = read_values(name, _span(name, given) if isinstance(given, Mapping) else given, domain)
    if values.ndim > 1:
        raise InputError(
            f"{name} = {given!r:.60} cannot be used. Give a number, a flat list or a DataArray."
        )
    if values.size > 1:
        ordered = np.sort(values)
        if (repeated := ordered[1:][ordered[1:] == ordered[:-1]]).size:
            raise InputError(f"{name} lists {repeated[0]:.15g} more than once. Remove the repeat.")
    return values


def read_values(name: str, given: Any, domain: Domain) -> NDArray[Any]:
    values = _numbers(name, given)
    if values.size == 0:
        raise InputError(f"{name} is empty. Give at least one value.")
    if domain.low <= 0:  # a descending or signed range misses zero by its rounding error
        noise = _NOISE if values.min() < 0 else _NOISE_FROM_ABOVE * min(values.max(), 1)
        values = np.where(np.abs(values) < noise, 0.0, values)
    fits = (values >= domain.low) & (values <= domain.high)
    if domain.whole:
        fits &= values == np.floor(values)
    if not fits.all():
        raise InputError(_out_of_range(name, values[~fits].flat[0], domain))
    return values.astype(np.int64) if domain.whole else values


def _out_of_range(name: str, value: float, domain: Domain) -> str:
    kind, style = ("whole number", ",.0f") if domain.whole else ("number", "g")
    wanted = f"a {kind} from {domain.low:{style}} to {domain.high:{style}}"
    if domain.high == 1 and 2 < value <= 100:
        wanted += f", such as {value / 100:g} for {value:g}%"
    if np.isnan(value):
        return f"{name} = nan: a value is missing. Give {wanted}."
    return f"{name} = {value:.15g} is out of range. Give {wanted}."


def _numbers(name: str, given: Any) -> Floats:
    if isinstance(given, range):  # before it is spelt out
        _check_length(name, len(given))
    try:
        values = np.asarray(given)
        if values.dtype.kind in "bcmM":  # truth values, complex numbers and times
            raise TypeError
        if values.dtype == np.float32:  # as it prints: 0.7, and not 0.699999988
            values = values.astype(str)
        values = values.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{name} = {_culprit(given)} cannot be used. Give a number such as 0.5, or a flat list."
        ) from None
    _check_length(name, values.size)
    return as_meant(values)


def _culprit(given: Any) -> str:
    """Of a column, the first entry that is no number; of anything else, its start."""
    if isinstance(given, xr.DataArray) and given.ndim == 1 and given.size:
        entries = given.to_numpy().tolist()
        row = int(pd.isna(pd.to_numeric(pd.Series(entries, dtype=object), "coerce")).argmax())
        return f"{entries[row]!r:.60}, in row {row + 1},"
    return f"{given!r:.60}"


def as_meant(values: Floats) -> Floats:
    """The decimals that the user meant: `linspace`'s 0.5700000000000001 is 0.57."""
    with np.errstate(all="ignore"):
        decimal = values.round(_PLACES)
        meant = (np.abs(values - decimal) < _NOISE) & (decimal != 0)
    return np.asarray(np.where(meant, decimal, values) + 0.0)  # and −0 is 0


def _span(name: str, span: Mapping[str, Any]) -> Floats:
    """The values of {start, stop, step} or {start, stop, num}, with `stop` included."""
    if set(span) not in ({"start", "stop", "step"}, {"start", "stop", "num"}):
        raise InputError(
            f"{name} has the keys {', '.join(map(str, span))}. Give start, stop and step (or num)."
        )
    numbers = {key: _numbers(f"{name}.{key}", value) for key, value in span.items()}
    if not all(x.ndim == 0 and np.isfinite(x) for x in numbers.values()):
        raise InputError(
            f"{name} = {dict(span)} cannot be used. Give one finite number for each key."
        )
    start, stop = float(numbers["start"]), float(numbers["stop"])
    if "num" in span:
        count = read_axis(f"{name}.num", span["num"], Domain(1, MAX_AXIS, whole=True))
        return np.linspace(start, stop, int(count))
    step = float(numbers["step"])
    if step == 0 or (stop - start) / step < 0:
        raise InputError(
            f"{name}: step = {step:g} never leads from {start:g} to {stop:g}. Change the step."
        )
    steps = (stop - start) / step
    _check_length(name, steps)
    return start + step * np.arange(int(steps + _STEP_SLACK) + 1, dtype=float)


def _check_length(name: str, length: float) -> None:
    if length > MAX_AXIS:
        raise InputError(
            f"{name} has {length:,.0f} values, and the limit is {MAX_AXIS:,}. Use a larger step."
        )
