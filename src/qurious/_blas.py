"""Keep small linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_MOST_SERIAL_ROWS = 1200


@contextmanager
def few_threads(n_rows: int = 0) -> Iterator[None]:
    """On small matrices BLAS's threads wait longer than they work, and far longer under load."""
    with _controller().limit(limits=1 if n_rows <= _MOST_SERIAL_ROWS else None):
        yield


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
