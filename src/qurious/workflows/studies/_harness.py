"""Run many tasks, and keep what is finished."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from numbers import Integral
from typing import Any

from joblib import effective_n_jobs

from qurious.errors import InputError
from qurious.store import ResultFolder
from qurious.workflows.studies._cluster import on_cluster
from qurious.workflows.studies._local import Replies, in_this_process, on_cores
from qurious.workflows.studies._task import Outcome, Task


def run_tasks(
    tasks: Iterable[Task],
    folder: str | os.PathLike[str] | None = None,
    *,
    n_jobs: int = -1,
    scheduler: Any = None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> list[Outcome]:
    """Return an `Outcome` for each task, in order. One that fails does not stop the others.

    Parameters
    ----------
    tasks
        Each `Task` to do. Every one runs on one thread, so its result is the same anywhere.
    folder
        Where each outcome is saved as it arrives. A later call runs only the tasks that are
        missing or that failed. With None, nothing is saved.
    n_jobs
        The number of local processes, as joblib counts them: -1 is every core.
    scheduler
        A Dask scheduler's address, or a cluster object, to use instead.
    on_progress
        Called with the number of tasks done and the number in all.

    Examples
    --------
    >>> from statistics import fmean
    >>> tasks = [Task(fmean, {"data": [seed, 1]}) for seed in range(3)]
    >>> [outcome.value for outcome in run_tasks(tasks, n_jobs=1)]
    [0.5, 1.0, 1.5]
    """
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(
            f"n_jobs must be a number of processes, or -1 for every core, but it was {n_jobs!r}."
        )
    tasks = list(tasks)
    distinct = {task.name: task for task in tasks}
    saved = None if folder is None else ResultFolder(folder)
    outcomes = {}
    for name, task in distinct.items():
        if saved and "value" in (record := saved.read(name) or {}):
            outcomes[name] = Outcome(task, record["value"], resumed=True)
    on_progress(len(outcomes), len(distinct))

    missing = [task for name, task in distinct.items() if name not in outcomes]
    with _saving(saved) as save:
        for replies in _share_out(missing, n_jobs, scheduler):
            with closing(replies):
                for task, reply in replies:
                    save(task, record := json.loads(reply))
                    outcomes[task.name] = Outcome(task, record.get("value"), record.get("error"))
                    on_progress(len(outcomes), len(distinct))
    return [outcomes[task.name] for task in tasks]


@contextmanager
def _saving(folder: ResultFolder | None) -> Iterator[Callable[[Task, dict[str, Any]], None]]:
    """Wait for the disk while the next task runs, but never fall more than one record behind."""
    pending: list[Future[None]] = []

    def save(task: Task, record: dict[str, Any]) -> None:
        if pending:
            pending.pop().result()
        if folder:
            about = {"function": task.path, "settings": json.loads(task.arguments)}
            pending.append(writer.submit(folder.write, task.name, about | record))

    with ThreadPoolExecutor(1) as writer:
        yield save
    if pending:
        pending.pop().result()


def _share_out(tasks: list[Task], n_jobs: int, scheduler: Any) -> Iterator[Replies]:
    portable = [task for task in tasks if task.portable]
    if portable and scheduler is not None:
        yield on_cluster(portable, scheduler)
    elif portable and (n_workers := effective_n_jobs(n_jobs)) > 1:
        yield on_cores(portable, max(2, min(n_workers, len(portable))))
    else:
        yield in_this_process(portable)
    yield in_this_process([task for task in tasks if not task.portable])
