"""How every Numba kernel in qurious is compiled: lazily, without the GIL, and cached."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    """A kernel that Python calls."""
    kernel = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        dispatcher = kernel(function)
        dispatcher.enable_caching()
    except RuntimeError:  # no folder is writable
        return kernel(function)
    return dispatcher


# A function that only kernels of the same file call. Leaving out its wrappers compiles faster.
subroutine = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
