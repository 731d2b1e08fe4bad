"""Run tasks on a Dask cluster. Everything travels over its connections, so no disk is shared."""

import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import cache
from itertools import islice
from typing import Any

from qurious._lazy import import_extra
from qurious.errors import InputError, QuriousError
from qurious.workflows.studies._local import DIED, Replies
from qurious.workflows.studies._task import VERSION, Attachment, Task
from qurious.workflows.studies._worker import Reply, attempt_there, failure

# Dask would wait 30 s on a wrong address, and a scheduler that is up answers at once.
_CONNECT_SECONDS = 10
# Enough to occupy a large cluster, and to make an adaptive one grow, in bounded memory.
_MOST_IN_FLIGHT = 4096


def on_cluster(tasks: Sequence[Task], address: Any) -> Replies:
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "scheduler must be the address of a running Dask scheduler, such as "
            f"tcp://127.0.0.1:8786, but {address!r} gave: {error}"
        ) from error

    @cache
    def upload(attachment: Attachment) -> Any:
        # Scattered data would die with its worker. The scheduler can repeat a task.
        with warnings.catch_warnings(action="ignore"):  # Dask advises scattering
            return client.submit(bytes, attachment.pickled, pure=False)

    def submit(task: Task) -> Any:
        copies = {key: upload(each) for key, each in task.attachments.items()}
        call = VERSION, task.function, task.arguments, copies
        future = client.submit(attempt_there, *call, pure=False)
        in_flight[future.key] = task
        return future

    in_flight: dict[str, Task] = {}
    with client:
        futures = map(submit, tasks)
        finished = distributed.as_completed(islice(futures, _MOST_IN_FLIGHT), loop=client.loop)
        for future in finished:
            yield in_flight.pop(future.key), _reply(future, distributed.KilledWorker)
            future.release()
            finished.update(list(islice(futures, 1)))


def _reply(future: Any, killed: type[Exception]) -> Reply:
    try:
        return future.result()
    except killed:
        return failure(DIED)
    except (CancelledError, OSError) as error:
        raise QuriousError(
            "The Dask scheduler was lost. Finished runs are saved: start it, and run this again."
        ) from error
    except Exception as error:
        return failure(f"A worker could not start the task. {type(error).__name__}: {error}")
