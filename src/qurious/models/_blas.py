"""Keep small linear algebra on one thread."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_MOST_SERIAL_ROWS = 1200


def few_threads(n_rows: int) -> AbstractContextManager[object]:
    """On small matrices BLAS's threads wait longer than they work, and far longer under load."""
    return _controller().limit(limits=1) if n_rows <= _MOST_SERIAL_ROWS else nullcontext()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
