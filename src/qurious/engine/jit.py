"""How every Numba kernel in qurious is compiled: lazily, without the GIL, and cached.

Numba's documented options are enough to work. A few undocumented ones shorten the start of a
process, and each is used only if this version of Numba has it.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any], **options: object) -> Any:
    """A kernel that Python calls."""
    options |= {"nogil": True, **_if_known(no_cfunc_wrapper=True)}
    try:
        return njit(cache=True, error_model="numpy", **options)(function)
    except RuntimeError:  # no folder is writable
        return njit(error_model="numpy", **options)(function)


def compiled_bare(function: Callable[..., Any]) -> Any:
    """A kernel without Numba's runtime: quicker to load and to call, but it cannot allocate."""
    kernel = compiled(function, **(bare := _if_known(_nrt=False)))
    if bare:
        # Loading would first import the compiler and SciPy's BLAS, nearly half of a warm start.
        with suppress(AttributeError):
            cache = kernel._cache
            cache.load_overload = cache._guard_against_spurious_io_errors()(cache._load_overload)
    return kernel


def subroutine(function: Callable[..., Any]) -> Any:
    """A function that only kernels of the same file call. Without wrappers it compiles faster."""
    options = _if_known(no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return njit(error_model="numpy", **options)(function)


def _if_known(**options: bool) -> dict[str, bool]:
    known = getattr(getattr(njit(lambda: None), "targetdescr", None), "options", None)
    return {name: value for name, value in options.items() if hasattr(known, name)}
