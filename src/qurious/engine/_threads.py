"""One level of parallelism: serial kernels that release the GIL, under a thread pool."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from numba import config


def n_threads() -> int:
    """The usable cores, capped as joblib and Dask cap their workers."""
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(config.NUMBA_NUM_THREADS, int(cap) if cap.isdigit() else 1 << 16))


def in_parallel(work: Callable[[int], None], n_shares: int) -> None:
    """Call `work(share)` for each share, the first in this thread."""
    others = [_pool().submit(work, share) for share in range(1, n_shares)]
    work(0)
    for other in others:
        other.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(config.NUMBA_NUM_THREADS, thread_name_prefix="qurious")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
