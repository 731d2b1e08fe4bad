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
from qurious.workflows.studies._task import VERSION, Attachment, Task, to_json

Reply = str  # JSON: {"value": ...} or {"error": ..., "traceback": ...}


def failure(error: str, details: str = "") -> Reply:
    return json.dumps({"error": error, "traceback": details})


def attempt_here(task: Task) -> Reply:
    """Run a task as a worker would, but with the originals of what cannot be copied."""
    return _attempt(task.function, task.arguments, task.attachments, Attachment.copy)


def attempt_there(
    version: str, function: Callable[..., Any], settings: str, copies: Mapping[str, Any]
) -> Reply:
    """Run a task in a worker process."""
    if version != VERSION:
        return failure(f"A worker has qurious {VERSION}, not {version}. Install the same on all.")
    _prepare_worker()
    return _attempt(function, settings, copies, pickle.loads)


def _attempt(
    function: Callable[..., Any], settings: str, packed: Mapping[str, Any], unpack: Callable
) -> Reply:
    try:
        attachments = {key: unpack(each) for key, each in packed.items()}
        return to_json({"value": function(**json.loads(settings), **attachments)})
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
def _prepare_worker() -> None:
    # Limits are process-wide: restoring them would undo those of a task in another thread.
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
    gc.freeze()  # or each full collection would walk all that was imported


@cache  # joblib reuses its workers only while the initialiser stays the same
def initialiser(parent_id: int) -> Callable[[], None]:
    """A worker's initialiser. It leaves Ctrl-C to the parent, and ends the worker with the parent.

    A nested function travels by value, so it runs before the slow import of this package.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    def initialise() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=watch, daemon=True).start()

    return initialise
