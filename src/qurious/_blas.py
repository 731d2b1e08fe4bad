"""Keep small linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_MOST_SERIAL_ROWS = 1200


@contextmanager
def few_threads(n_rows: int = 0) -> Iterator[None]:
    """On small matrices BLAS's threads wait longer than they work, and far longer under load."""
    # The controller's own `limit` describes every library each time, which shows in a small fit.
    libraries = _controller().lib_controllers if n_rows <= _MOST_SERIAL_ROWS else []
    counts = {library: count for library in libraries if (count := library.num_threads) != 1}
    for library in counts:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in counts.items():
            library.set_num_threads(count)


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
