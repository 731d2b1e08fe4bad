"""Matrices here are small, so BLAS's threads gain little, and on a busy machine lose tenfold."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    with _libraries().limit(limits=1, user_api="blas"):
        yield
