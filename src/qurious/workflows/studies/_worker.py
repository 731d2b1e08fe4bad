"""What happens in the process that runs a task."""

import gc
import json
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import psutil
from threadpoolctl import threadpool_limits

from qurious.errors import QuriousError
from qurious.workflows.studies._task import VERSION, Task, to_json

Reply = str  # JSON: {"value": ...} or {"error": ..., "traceback": ...}


def failure(error: str, details: str = "") -> Reply:
    return json.dumps({"error": error, "traceback": details})


def attempt_here(task: Task) -> Reply:
    """Run a task as a worker would, but with the originals of what cannot be copied."""
    given = task.attachments.items()
    copies = {key: each.pickled for key, each in given if each.pickled is not None}
    originals = {key: each.value for key, each in given if each.pickled is None}
    return _attempt(task.function, task.arguments, copies, originals)


def attempt_there(
    version: str, function: Callable[..., Any], settings: str, copies: Mapping[str, Any]
) -> Reply:
    """Run a task in a worker process."""
    if version != VERSION:
        return failure(f"A worker has qurious {VERSION}, not {version}. Install the same on all.")
    _settle_in()
    return _attempt(function, settings, copies, {})


def _attempt(
    function: Callable[..., Any], settings: str, copies: Mapping[str, Any], originals: dict
) -> Reply:
    try:
        attachments = {key: pickle.loads(pickled) for key, pickled in copies.items()}
        return to_json({"value": function(**json.loads(settings), **attachments, **originals)})
    except Exception as error:
        kind = "" if isinstance(error, QuriousError) else f"{type(error).__name__}: "
        return failure(f"{kind}{error}", traceback.format_exc())


@contextmanager
def one_thread() -> Iterator[None]:
    """BLAS rounds differently on each number of threads, so every task runs on one."""
    before = os.environ.get("OMP_NUM_THREADS")
    os.environ["OMP_NUM_THREADS"] = "1"  # the engine's cap
    try:
        with threadpool_limits(1):
            yield
    finally:
        del os.environ["OMP_NUM_THREADS"]
        if before is not None:
            os.environ["OMP_NUM_THREADS"] = before


@cache
def _settle_in() -> None:
    # Limits are process-wide: restoring them would undo those of a task in another thread.
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
    gc.freeze()  # or each full collection would walk all that was imported


@cache  # joblib reuses its workers only while the initialiser stays the same
def follower(parent_id: int) -> Callable[[], None]:
    """A worker's initialiser. It leaves Ctrl-C to the parent, and ends the worker with the parent.

    A nested function travels by value, so it runs before the slow import of this package.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    def follow() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=watch, daemon=True).start()

    return follow
