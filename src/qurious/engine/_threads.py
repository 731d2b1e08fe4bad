"""One level of parallelism: serial kernels that release the GIL, under a thread pool."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from numba import config


def n_threads() -> int:
    """Return the number of usable cores, capped by `OMP_NUM_THREADS` as joblib and Dask set it."""
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(config.NUMBA_NUM_THREADS, int(cap) if cap.isdigit() else 1 << 16))


def in_parallel(work: Callable[[Iterator[int]], None], items: range, n_workers: int) -> None:
    """Call `work(queue)` in this thread and in others.

    They all draw `items` from one queue, so a thread that is held up delays no other.
    """
    queue = iter(items)
    others = [_pool().submit(work, queue) for _ in range(1, n_workers)]
    work(queue)
    for other in others:
        other.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(config.NUMBA_NUM_THREADS, thread_name_prefix="qurious")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
