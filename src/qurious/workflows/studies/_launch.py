"""Start worker processes. This module imports nothing slow, so it can get them going first."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker

# What joblib is told about starting workers. Left empty, each is a new interpreter.
POOL_OPTIONS: dict[str, object] = {}


def preload_workers() -> None:
    """Import what a run needs in a second process, and from now on fork workers from that one.

    Called before a program's own imports, it hides the workers' behind them. As with
    `multiprocessing`, the main script must then be safe to import. Only Linux forks reliably.
    """
    if sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1:
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload([f"{__package__}._trial", f"{__package__}._local"])
        with ctrl_c_held():
            forkserver.ensure_running()
        POOL_OPTIONS["context"] = multiprocessing.get_context("forkserver")


@contextmanager
def ctrl_c_held() -> Iterator[None]:
    """Put Ctrl-C off until workers are launched. They inherit the block, so it spares them too."""
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the block
    pressed = []
    # The block holds only for this thread, and another may take the signal.
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)
