"""Pay for each job once, even if the process dies.

A seeded run sends the same jobs every time. So a run that starts again, and is given the recorded
answers, retraces the first one exactly and then goes on from where that one stopped.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256
from math import inf
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, per_circuit
from qurious.measurement import Cost, Estimates, Job


class Receipt(NamedTuple):
    """What a journal keeps of a job in a queue, so that another process can find it.

    Attributes
    ----------
    tag
        The name that it was sent with.
    id
        The service's own name for it, once that is known.
    facts
        The `facts` of its `Handle`.
    """

    tag: str
    id: str | None = None
    facts: Any = None


class Journal(Protocol):
    """What `journalled` needs: a store of jobs and their answers that outlives the process.

    `qurious.store.Measurements` is one, in a run file.
    """

    def recall(self, key: bytes) -> tuple[NDArray, Cost] | None:
        """The values and the cost that were recorded under `key`, if any."""

    def spare_seconds(self, quote: Cost) -> float:
        """The device time that the whole run has left after `quote`. Raises if it does not fit."""

    def begin(self, quote: Cost, key: bytes, receipt: Receipt | None) -> int:
        """Number a job that is about to be sent, so that it counts if it never comes back."""

    def hold(self, number: int, receipt: Receipt) -> None:
        """Replace the receipt of a job that began with one."""

    def pending(self, key: bytes) -> tuple[int, Receipt] | None:
        """The number and the receipt of a job that began under `key` and has not ended."""

    def record(self, number: int, key: bytes, values: NDArray, cost: Cost) -> None:
        """End a job with its answer."""

    def close(self, number: int, cost: Cost) -> None:
        """End a job that gave no answer, at its true cost."""

    def retry(self, number: int, key: bytes) -> None:
        """Note that a job that was closed is to be sent again under `key`."""

    def retried(self, key: bytes) -> Cost:
        """The cost of the tries that an earlier process noted under `key`."""


_open: ContextVar[tuple[Journal, Counter[bytes]] | None] = ContextVar("journal", default=None)


@contextmanager
def journalled(journal: Journal | None) -> Iterator[None]:
    """Record the sampled jobs of a `with` block, so that none is ever paid for twice.

    When the same code runs again, finished jobs are answered from the journal, and a job that was
    left in a queue is collected. Only then are new ones sent.

    Parameters
    ----------
    journal
        Usually `Measurements(RunFile(path))`, from `qurious.store`. None keeps the block's jobs out
        of any journal that is open.

    Notes
    -----
    A journal knows a job by its circuits, its angles and its shots. So code that resumes must make
    the same calls, with seeded models, the same limits and a new device. An independent repeat
    needs a file of its own. If a paid job is waiting and the code asks for another one instead,
    that raises `DeviceError` and sends nothing. Asking a second time gives the waiting job up.

    Only the jobs of the thread that opened the block are recorded. Without a journal, a device
    keeps just the request that was interrupted, for the same call in the same process.

    Examples
    --------
    >>> from qurious import Circuit, Ledger, Simulator
    >>> from qurious.devices import journalled
    >>> from qurious.store import Measurements, RunFile
    >>> for attempt in range(2):
    ...     with RunFile("run.sqlite") as file, journalled(Measurements(file)), Ledger() as ledger:
    ...         _ = Simulator(shots=100, random_state=0).expectation(Circuit(1).h(0), "Z")
    ...     print(ledger.resumed_circuits)
    0
    1
    """
    token = _open.set(None if journal is None else (journal, Counter()))
    try:
        yield
    finally:
        _open.reset(token)


def is_journalled() -> bool:
    return _open.get() is not None


def spare_seconds(quote: Cost) -> float:
    """`Journal.spare_seconds` of the open journal, or infinity if there is none."""
    return opened[0].spare_seconds(quote) if (opened := _open.get()) else inf


class JournalEntry:
    """The place in the open journal of jobs that are sent together.

    If no journal is open, it knows nothing and keeps nothing.
    """

    def __init__(self, jobs: Sequence[Job], seed: int) -> None:
        self._journal: Journal | None = None
        if opened := _open.get():
            self._journal, self._times_sent = opened
            # A job that is sent twice is measured twice, as it would be without a journal.
            self._content = fingerprint(jobs, seed)
            self._times_sent[self._content] += 1
            self._key = self._content + self._times_sent[self._content].to_bytes(8)
            self._shapes = [(len(job.settings), len(job.observables)) for job in jobs]

    def recall(self) -> list[Estimates] | None:
        """The answers, if the jobs have finished before. The first has the cost of all."""
        recalled = self._journal and self._journal.recall(self._key)
        return self._unpacked(*recalled) if recalled else None

    def pending(self) -> Receipt | None:
        """Their receipt, if they were sent before and never answered."""
        if not (held := self._journal and self._journal.pending(self._key)):
            return None
        self._number, receipt = held
        return receipt

    def begin(self, quote: Cost, receipt: Receipt | None = None) -> None:
        if self._journal:
            self._number = self._journal.begin(quote, self._key, receipt)

    def hold(self, receipt: Receipt) -> None:
        if self._journal:
            self._journal.hold(self._number, receipt)

    def close(self, cost: Cost) -> None:
        if self._journal:
            self._journal.close(self._number, cost)

    def retry(self) -> None:
        if self._journal:
            self._journal.retry(self._number, self._key)

    def retried(self) -> Cost:
        return self._journal.retried(self._key) if self._journal else Cost()

    def vacate(self) -> None:
        """Let the same jobs have this place again, since their caller got no answer."""
        if self._journal:
            self._times_sent[self._content] -= 1

    def record(self, answers: list[Estimates]) -> list[Estimates]:
        """Keep the answers, and return them in the memory layout that `recall` would give."""
        if not self._journal:
            return answers
        # The last bit of a later sum can depend on that layout.
        tables = [np.array([a.joint, a.kept, a.variance], float).reshape(3, -1) for a in answers]
        values = np.hstack(tables)
        self._journal.record(self._number, self._key, values, answers[0].cost)
        return self._unpacked(values, answers[0].cost)

    def _unpacked(self, values: NDArray, cost: Cost) -> list[Estimates]:
        values, answers = values.reshape(3, -1), list[Estimates]()
        for shape in self._shapes:
            size = shape[0] * shape[1]
            joint, kept, variance = np.ascontiguousarray(values[:, :size]).reshape(3, *shape)
            answers.append(Estimates(joint, kept, variance, Cost() if answers else cost))
            values = values[:, size:]
        return answers


def fingerprint(jobs: Sequence[Job], seed: int) -> bytes:
    """Sixteen bytes that are the same whenever the jobs and the seed are."""
    digest = sha256()
    for job in jobs:
        digest.update(_digest(job.circuit))
        digest.update(repr((job.settings.shape, job.observables, int(job.shots), seed)).encode())
        digest.update(b"read-out corrected" if job.corrects_readout else b"")
        # Another machine's arithmetic may differ in the last bits, which no device can resolve.
        digest.update((job.settings.round(8) + 0.0).tobytes())
    return digest.digest()[:16]


@per_circuit
def _digest(circuit: Circuit) -> bytes:
    return sha256(repr((circuit.n_qubits, circuit.gates)).encode()).digest()
