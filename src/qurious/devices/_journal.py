"""Pay for each job once, even if the process dies.

A seeded run sends the same jobs every time. So a run that starts again, and is given the recorded
answers, retraces the first one exactly and then goes on from where that one stopped.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, per_circuit
from qurious.devices._estimates import Estimates, Job
from qurious.devices._ledger import Cost


class Journal(Protocol):
    """Somewhere that outlives the process, for jobs and their answers."""

    def recall(self, key: bytes) -> tuple[NDArray, Cost] | None:
        """The values and the cost that were recorded under `key`, if any."""

    def begin(self, quote: Cost) -> int:
        """Note that a job is about to be sent, so that it counts if it never comes back."""

    def record(self, ticket: int, key: bytes, values: NDArray, cost: Cost) -> None:
        """Keep the answer to the job that `begin` gave `ticket` to."""


_open: ContextVar[tuple[Journal, Counter[bytes]] | None] = ContextVar("journal", default=None)


@contextmanager
def journalled(journal: Journal) -> Iterator[None]:
    """Answer the block's sampled jobs from `journal` where it can, and record all the others."""
    token = _open.set((journal, Counter()))
    try:
        yield
    finally:
        _open.reset(token)


def run_once(
    job: Job, seed: int, quote: Cost, run: Callable[[], Estimates]
) -> tuple[Estimates, bool]:
    """The answer to `job`, and whether the open journal gave it in place of `run`."""
    if (opened := _open.get()) is None:
        return run(), False
    journal, sent = opened
    content = _content(job, seed)
    # A job that is sent twice is measured twice, as it would be without a journal.
    sent[content] += 1
    key = content + sent[content].to_bytes(8)
    if recalled := journal.recall(key):
        values, cost = recalled
    else:
        ticket = journal.begin(quote)
        fresh = run()
        # Both paths give one memory layout, on which the last bit of a later sum can depend.
        values = np.array([fresh.joint, fresh.kept, fresh.variance], float, order="C")
        journal.record(ticket, key, values, cost := fresh.cost)
    return Estimates(values[0], values[1], values[2], cost), recalled is not None


def _content(job: Job, seed: int) -> bytes:
    digest = sha256(_digest(job.circuit))
    digest.update(repr((job.settings.shape, job.observables, int(job.shots), seed)).encode())
    # Another machine's arithmetic may differ in the last bits, which no device can resolve.
    digest.update((job.settings.round(8) + 0.0).tobytes())
    return digest.digest()[:16]


@per_circuit
def _digest(circuit: Circuit) -> bytes:
    return sha256(repr((circuit.n_qubits, circuit.gates)).encode()).digest()
