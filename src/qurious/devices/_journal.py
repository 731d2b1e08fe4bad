"""Pay for each job once, even if the process dies.

A seeded run sends the same jobs every time. So a run that starts again, and is given the recorded
answers, retraces the first one exactly and then goes on from where that one stopped.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, per_circuit
from qurious.measurement import Cost, Estimates, Job


class Journal(Protocol):
    """Somewhere that outlives the process, for jobs and their answers."""

    def recall(self, key: bytes) -> tuple[NDArray, Cost] | None:
        """The values and the cost that were recorded under `key`, if any."""

    def begin(self, quote: Cost) -> int:
        """Note that a job is about to be sent, so that it counts if it never comes back."""

    def hold(self, ticket: int, key: bytes, handle_id: str) -> None:
        """Keep the id by which the job can be found again, before anything waits for it."""

    def pending(self, key: bytes) -> tuple[int, str] | None:
        """The ticket and the id that `hold` kept under `key`, if any."""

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


class JournalEntry:
    """One job's place in the open journal. If none is open, it knows nothing and keeps nothing."""

    def __init__(self, job: Job, seed: int) -> None:
        self._journal: Journal | None = None
        if opened := _open.get():
            self._journal, sent = opened
            # A job that is sent twice is measured twice, as it would be without a journal.
            sent[content := _content(job, seed)] += 1
            self._key = content + sent[content].to_bytes(8)

    def recall(self) -> Estimates | None:
        """The answer, if the job has finished before."""
        recalled = self._journal and self._journal.recall(self._key)
        return _estimates(*recalled) if recalled else None

    def pending(self) -> str | None:
        """The id of the job's handle, if it was submitted before and never answered."""
        if not (held := self._journal and self._journal.pending(self._key)):
            return None
        self._ticket, handle_id = held
        return handle_id

    def begin(self, quote: Cost) -> None:
        if self._journal:
            self._ticket = self._journal.begin(quote)

    def hold(self, handle_id: str | None) -> None:
        if self._journal and handle_id:
            self._journal.hold(self._ticket, self._key, handle_id)

    def record(self, fresh: Estimates) -> Estimates:
        """Keep the answer, and return it in the memory layout that `recall` would give."""
        if not self._journal:
            return fresh
        # The last bit of a later sum can depend on that layout.
        values = np.array([fresh.joint, fresh.kept, fresh.variance], float, order="C")
        self._journal.record(self._ticket, self._key, values, fresh.cost)
        return _estimates(values, fresh.cost)


def _estimates(values: NDArray, cost: Cost) -> Estimates:
    return Estimates(values[0], values[1], values[2], cost)


def _content(job: Job, seed: int) -> bytes:
    digest = sha256(_digest(job.circuit))
    digest.update(repr((job.settings.shape, job.observables, int(job.shots), seed)).encode())
    # Another machine's arithmetic may differ in the last bits, which no device can resolve.
    digest.update((job.settings.round(8) + 0.0).tobytes())
    return digest.digest()[:16]


@per_circuit
def _digest(circuit: Circuit) -> bytes:
    return sha256(repr((circuit.n_qubits, circuit.gates)).encode()).digest()
