"""How every kernel is compiled: serial, free of the GIL, and cached on disk.

Serial kernels under a thread pool are safe to call from any thread or forked child, which Numba's
own `parallel=True` is not.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from tiebreak.kernels.cache import DisposableCache

Function = TypeVar("Function", bound=Callable[..., Any])

_ONLY_KERNELS_CALL = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = DisposableCache(function)  # as `cache=True` would, with Numba's own class
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call, into each of its callers."""
    return cast(Function, numba.njit(forceinline=True, **_ONLY_KERNELS_CALL)(function))


def subroutine(function: Function) -> Function:
    """Compile a long function that only kernels call.

    It counts no references to its arrays, which would take two atomic steps for each in every call.
    The inline functions that it calls inherit that, so none may allocate or return an array.
    """
    return cast(Function, numba.njit(_nrt=False, **_ONLY_KERNELS_CALL)(function))
