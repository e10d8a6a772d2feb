"""Results as netCDF files."""

import mmap
import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from numbers import Real
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

from tiebreak.errors import InputError
from tiebreak.output.files import PathLike, anything, expand, replacing

if TYPE_CHECKING:
    import netCDF4
    import xarray as xr

NEWEST_FORMAT = 2
SMALL_BYTES = 50_000_000
_STAMP = "tiebreak_version"
_DAMAGE = (OSError, RuntimeError, ValueError, AttributeError, KeyError, TypeError)


class _ProcessLock:
    """A lock that a lazy Dataset can carry to another process, which then uses its own."""

    def __init__(self) -> None:
        lock = RLock()
        self.acquire, self.release = lock.acquire, lock.release

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()

    def __reduce__(self) -> str:
        return "NETCDF"


NETCDF = _ProcessLock()
"""Held around every call into netCDF, which is not thread-safe. xarray locks only some of them."""


def open_result(path: PathLike, live: bool = False) -> "xr.Dataset":
    """Open a stored result without loading it. A `live` one may be open for writing meanwhile."""
    path = expand(path)
    try:
        with NETCDF:
            ds = _open(path, live)
    except _DAMAGE as error:
        reason = _locking_trouble(path) or getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be opened as a netCDF result ({reason}).") from None
    version = ds.attrs.get("format_version", 0)
    if isinstance(version, Real) and float(version) > NEWEST_FORMAT:
        ds.close()
        raise InputError(f"{path} was written by a later version of tiebreak. Upgrade to read it.")
    return ds


@contextmanager
def opened(result: "xr.Dataset | PathLike") -> Iterator["xr.Dataset"]:
    """A result, or the file that holds it. What is wrong with a file is told with its name."""
    import xarray as xr

    if isinstance(result, xr.Dataset):
        yield result
        return
    if not isinstance(result, str | os.PathLike):
        raise InputError(f"A result is a Dataset or a .nc file, not a {type(result).__name__}.")
    with open_result(result) as ds:
        try:
            yield ds
        except RuntimeError as error:
            if not str(error).startswith("NetCDF"):  # the library has no exception of its own
                raise
            raise InputError(f"{result} is damaged ({error}).") from None


def is_result(path: Path) -> bool:
    """Whether tiebreak wrote the file, even if it has been cut short since."""
    try:
        with open_result(path) as ds:
            return _STAMP in ds.attrs
    except InputError:
        with path.open("rb") as file:
            head = file.read(2**20)
        return head.startswith(b"\x89HDF") and _STAMP.encode() in head


def save(ds: "xr.Dataset", path: PathLike, overwrite: bool = False) -> None:
    """Write a result as netCDF, which `xarray.open_dataset` reads.

    Args:
        ds: The result of any function of tiebreak.
        path: The file to write. Nobody ever sees half of it.
        overwrite: Replace whatever is there. Otherwise a file is replaced only by an equal result,
            or by a sweep with the same options that keeps all its variables and grid points.

    Returns:
        Nothing.

    Examples:
        >>> import tiebreak as tb, xarray as xr
        >>> tb.save(tb.exact(p_h=[0.6, 0.7], p_m=0.8), "sweep.nc")
        >>> xr.load_dataset("sweep.nc").accuracy.dims
        ('rule', 'p_h')
    """
    import xarray as xr

    if not isinstance(ds, xr.Dataset):
        raise InputError(f"save takes a Dataset and then a path, not a {type(ds).__name__}.")
    path = expand(path)
    with NETCDF:
        if not overwrite and path.is_file() and path.stat().st_size and not _keeps(ds, path):
            raise InputError(
                f"{path} holds something else, which saving would replace. "
                "Choose another name, or pass overwrite=True."
            )
        with replacing(path, anything) as draft:
            _write(ds, draft)


@contextmanager
def begun(ds: "xr.Dataset", path: Path, size: int) -> Iterator["netCDF4.Dataset"]:
    """A new file that holds `ds`, open for variables that will make it `size` bytes."""
    import netCDF4
    from xarray.backends import NetCDF4DataStore

    with NETCDF, _explaining_locks(path), netCDF4.Dataset(path, "w") as file:
        # `to_netcdf` would import Dask's scheduler wherever it is installed.
        store = NetCDF4DataStore(file)  # type: ignore[no-untyped-call]
        ds.dump_to_store(store, encoding=_text_encoding(ds, size))
        yield file


def _write(ds: "xr.Dataset", path: Path) -> None:
    chunked = any(variable.chunks for variable in ds.variables.values())
    with _explaining_locks(path):
        # A stored encoding would cut labels that are longer than the ones it was read with.
        rest: Any = ds.drop_encoding().to_netcdf(
            path, engine="netcdf4", encoding=_text_encoding(ds, ds.nbytes), compute=not chunked
        )
    if rest is not None:
        rest.compute(scheduler="synchronous")  # other threads would wait for the lock


def _text_encoding(ds: "xr.Dataset", size: int) -> dict[Hashable, dict[str, str]]:
    """Text in a file that may count as large has a fixed width; see `_open`."""
    texts = [name for name, x in ds.variables.items() if x.dtype.kind == "U"]
    return {name: {"dtype": "S1"} for name in texts if size > SMALL_BYTES / 2}


@contextmanager
def _explaining_locks(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if reason := _locking_trouble(path):
            raise InputError(f"Cannot write in {path.parent}: {reason}.") from error
        raise


def _keeps(new: "xr.Dataset", path: Path) -> bool:
    try:
        with opened(path) as old:
            if _STAMP not in old.attrs:
                return old.identical(new)
            if "options" not in old.attrs:  # nothing says how it was made, so its values must tell
                return all(name in new and old[name].equals(new[name]) for name in old.variables)
            return (
                all(old.attrs.get(key) == new.attrs.get(key) for key in ("kind", "options"))
                and all(name in new and {*old[name].dims} <= {*new[name].dims} for name in old)
                and _has_cells(new, old)
            )
    except InputError:
        return False


def _has_cells(new: "xr.Dataset", old: "xr.Dataset") -> bool:
    """Parameters may lie along another's dimension, so labels alone do not tell."""
    if any(not new[name].ndim for name in new.coords if name not in old.coords):
        return False  # another parameter
    there = new.coords.to_dataset()
    for dim, index in new.indexes.items():
        if dim in old.coords and not index.equals(old.indexes.get(dim)):
            if not (index.is_unique and old[dim].isin(index).all()):
                return False
            there = there.sel({dim: old[dim].variable.compute()})
    return all(n in there and there[n].variable.equals(old[n].variable) for n in old.coords)


def _open(path: Path, live: bool) -> "xr.Dataset":
    """As memory, wherever opening the file itself is not safe.

    HDF5 locks out the readers of a file that is being written. It also shares a file among a
    process's handles, such as the user's and ours, and crashes on strings of variable length once
    one handle is closed. Our large files have no such strings, but those of version 0.1 do.
    """
    import xarray as xr

    def lazily(source: Any) -> xr.Dataset:
        return xr.open_dataset(source, engine="netcdf4", cache=False, lock=NETCDF)

    size = path.stat().st_size
    if size <= SMALL_BYTES:
        return lazily(path.read_bytes() if size else path)
    with path.open("rb") as file:
        mapped = lazily(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
    if live or any(_is_variable_text(x) for x in mapped.variables.values()):
        return mapped
    mapped.close()
    return lazily(path)  # since mapped pages count as the process's memory, and cannot be pickled


def _is_variable_text(variable: "xr.Variable") -> bool:
    return variable.dtype.kind in "UO" and "char_dim_name" not in variable.encoding


def _locking_trouble(path: Path) -> str | None:
    """netCDF calls every failure to lock a file an "HDF error"."""
    with suppress(ImportError, OSError), path.open("rb") as file:
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return "another program has it open for writing"
        except OSError:
            return "its file system has no locks; set HDF5_USE_FILE_LOCKING=FALSE to do without"
    return None
