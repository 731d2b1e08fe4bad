"""How every Numba kernel in qurious is compiled: lazily, without the GIL, and cached."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Any:
    """A kernel that Python calls."""
    return _cached(njit(nogil=True, **_OPTIONS)(function), FunctionCache)


def compiled_bare(function: Callable[..., Any]) -> Any:
    """A kernel without Numba's runtime: quicker to load and to call, but it cannot allocate."""
    return _cached(njit(nogil=True, _nrt=False, **_OPTIONS)(function), _BareCache)


# A function that only kernels of the same file call. Leaving out its wrappers compiles faster.
subroutine = njit(no_cpython_wrapper=True, **_OPTIONS)


class _BareCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Skip importing the compiler and SciPy's BLAS, nearly half of a new process's start."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _cached(kernel: Any, cache: type[FunctionCache]) -> Any:
    with suppress(RuntimeError):  # no folder is writable
        kernel._cache = cache(kernel.py_func)
    return kernel
