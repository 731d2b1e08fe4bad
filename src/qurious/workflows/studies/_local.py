"""Run tasks on this machine."""

import os
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np
from joblib import Parallel, delayed, parallel_config

from qurious.workflows.studies._launch import POOL_OPTIONS, ctrl_c_held
from qurious.workflows.studies._task import VERSION, Task
from qurious.workflows.studies._worker import (
    Reply,
    attempt_here,
    attempt_there,
    failure,
    initialiser,
    one_thread,
)

Replies = Generator[tuple[Task, Reply], None, None]
DIED = "The worker process died, perhaps for lack of memory."


def in_this_process(tasks: Sequence[Task]) -> Replies:
    if tasks:
        with one_thread():
            for task in tasks:
                yield task, attempt_here(task)


def on_cores(tasks: Sequence[Task], n_jobs: int) -> Replies:
    """A dying worker takes the pool with it, so each task in flight is then tried alone."""
    waiting = iter(tasks)
    while True:
        in_flight: dict[str, Task] = {}
        try:
            yield from _in_pool(waiting, in_flight, n_jobs)
            return
        except BrokenExecutor:
            suspects = list(in_flight.values())
        for task in suspects:
            try:
                yield from _in_pool([task], {}, n_jobs)
            except BrokenExecutor:
                yield task, failure(DIED)


def _in_pool(tasks: Iterable[Task], in_flight: dict[str, Task], n_jobs: int) -> Replies:
    def calls() -> Iterator[Any]:
        for task in tasks:
            in_flight[task.name] = task
            # As arrays, large attachments reach the workers once, through a memory map.
            copies = {
                key: np.frombuffer(each.pickled or b"", np.uint8)
                for key, each in task.attachments.items()
            }
            yield delayed(_named)(task.name, VERSION, task.function, task.arguments, copies)

    with ExitStack() as stack:
        options = POOL_OPTIONS | {"initializer": initialiser(os.getpid())}
        with ctrl_c_held(), parallel_config("loky", inner_max_num_threads=1, **options):
            replies = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(calls())
            stack.callback(_cancel, replies)
        for name, reply in replies:
            yield in_flight.pop(name), reply


def _cancel(replies: Generator[Any, None, None]) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib remarks on the cancelled tasks
        replies.close()


def _named(name: str, *call: Any) -> tuple[str, Reply]:
    return name, attempt_there(*call)
