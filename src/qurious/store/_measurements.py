"""A run file's journal of sampled jobs: one row of the table `batches` for each."""

import json
import zlib
from dataclasses import replace
from io import BytesIO
from math import inf
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Budget, Cost, Ledger, Receipt
from qurious.errors import BudgetExceededError, DamagedFileError, DeviceError
from qurious.store._run_file import RunFile

# Waiting for the disk takes longer than a simulated job, so a power cut may undo this much work.
_SYNC_SECONDS = 0.1
# A job in a queue has this before its key, and its receipt in the place of an answer.
_QUEUED = b"queued "
# A failed job that gets another try has this before its key, and its own number after it.
_RETRIED = b"retried "
_KEY_BYTES = 24


class Measurements:
    """A journal that keeps each sampled job's result in a run file, so that none is paid for twice.

    Give it to `qurious.devices.journalled`. Seeded code in that block sends the same jobs every
    time, and the journal answers each one that it has seen. It recognises a job by its circuit,
    angles, observables, shots and seed.

    Parameters
    ----------
    file
        The open run file.
    budget
        If given, a new job must fit this, and every open ledger's budget, together with all the
        others that the run has ever sent. Ledgers by themselves count only the jobs that the
        present process sends or recalls.

    Notes
    -----
    Results are flushed to the disk if 0.1 s has passed since the last flush. So a power cut can
    cost only that much simulation, and the note of the job that was under way.

    Examples
    --------
    >>> from numpy.random import default_rng
    >>> from qurious import Circuit, Ledger, Simulator, feature
    >>> from qurious.devices import journalled
    >>> from qurious.store import Measurements, RunFile
    >>> circuit, device = Circuit(1).ry(0, feature(0)), Simulator(shots=100)
    >>> for attempt in range(2):
    ...     with RunFile("run.sqlite") as file, journalled(Measurements(file)), Ledger() as ledger:
    ...         estimates = device.measure(circuit, ["Z"], [[0.5]], rng=default_rng(0))
    ...     print(ledger.resumed_circuits)
    0
    1
    """

    def __init__(self, file: RunFile, budget: Budget | None = None) -> None:
        self.file, self._budget = file, budget
        self._synced = monotonic()
        self._used, self._used_rows = Cost(), set[int]()
        self._asked_for = set[int]()  # the rows that this process has begun, or found waiting

    @property
    def spent(self) -> Cost:
        """All that the run has ever sent. A job that never came back counts at its quote."""
        [(circuits, shots, seconds, jobs)] = self.file.read(
            "SELECT total(circuits), total(shots), total(seconds), count(*) FROM batches"
        )
        return Cost(0, int(circuits), int(shots), seconds, jobs)

    @property
    def lost(self) -> Cost:
        """The part of `spent` that this journal has neither recalled nor seen to its end."""
        lost = self.spent - self._used
        return replace(lost, device_seconds=round(lost.device_seconds, 6) + 0.0)

    @property
    def waiting(self) -> dict[int, Receipt]:
        """The paid jobs that were sent to a queue and have not been collected, by their numbers."""
        with self.file.decoding():
            rows = self._find(_QUEUED, _QUEUED + b"\xff" * _KEY_BYTES)
            return {number: Receipt(*json.loads(receipt)) for number, receipt, _ in rows}

    def recall(self, key: bytes) -> tuple[NDArray, Cost] | None:
        """Return the values and the cost that were recorded under `key`, or None."""
        for number, answer, cost in self._find(key):
            try:
                with self.file.decoding():
                    values = np.lib.format.read_array(BytesIO(zlib.decompress(answer)))
            except DamagedFileError:  # it is measured again, and this copy counts as lost
                self.file.write("UPDATE batches SET key = NULL WHERE key = ?", key)
                return None
            self._use(number, cost)
            return values, cost
        return None

    def spare_seconds(self, quote: Cost) -> float:
        """Return the device time that is left after `quote`. Raises if that does not fit."""
        if self._budget is None:
            return inf
        ledger, needed = Ledger(self._budget), (lost := self.lost) + quote
        ledger.cost = self._used
        try:
            if quote != Cost():
                ledger.check(needed)
        except BudgetExceededError as error:
            if not lost.jobs:
                raise
            raise BudgetExceededError(
                f"{error} That includes {lost.circuits:,} circuits and {lost.shots:,} shots "
                "that this run paid for earlier and could not reuse."
            ) from None
        return ledger.times_affordable(Cost(device_seconds=1.0)) - needed.device_seconds

    def begin(self, quote: Cost, key: bytes, receipt: Receipt | None) -> int:
        """Note a job that is about to be sent, and return its number."""
        if receipt is None:  # a queue has checked all of a request's jobs together
            self.spare_seconds(quote)
        else:
            self._refuse_to_abandon(key)
        held = (_QUEUED + key, json.dumps(receipt)) if receipt else (None, None)
        number = self.file.write(
            "INSERT INTO batches (key, answer, circuits, shots, seconds) VALUES (?, ?, ?, ?, ?)",
            *(*held, *_amounts(quote)),
            sync=receipt is not None,
        )
        self._asked_for.add(number)
        return number

    def hold(self, number: int, receipt: Receipt) -> None:
        """Replace the receipt of a job that is in a queue."""
        if receipt.id:
            statement = "UPDATE batches SET answer = ? WHERE id = ?"
            self.file.write(statement, json.dumps(receipt), number)

    def pending(self, key: bytes) -> tuple[int, Receipt] | None:
        """Return the number and the receipt of an unfinished job under `key`, or None."""
        for number, receipt, _ in self._find(_QUEUED + key):
            self._asked_for.add(number)
            with self.file.decoding():
                return number, Receipt(*json.loads(receipt))
        return None

    def record(self, number: int, key: bytes, values: NDArray, cost: Cost) -> None:
        """End a job with its answer."""
        np.lib.format.write_array(answer := BytesIO(), values, allow_pickle=False)
        sync = monotonic() - self._synced > _SYNC_SECONDS
        self._end(number, key, zlib.compress(answer.getbuffer(), 1), cost, sync)
        if sync:
            self._synced = monotonic()

    def close(self, number: int, cost: Cost) -> None:
        """End a job that gave no answer, at its true cost."""
        if cost.jobs:
            self._end(number, None, None, cost, True)
        else:
            self.file.write("DELETE FROM batches WHERE id = ?", number)

    def retry(self, number: int, key: bytes) -> None:
        """Note that a job that was closed is to be sent again under `key`."""
        own = _RETRIED + key + number.to_bytes(8)
        self.file.write("UPDATE batches SET key = ? WHERE id = ?", own, number)

    def retried(self, key: bytes) -> Cost:
        """Return the cost of the failed tries that an earlier process noted under `key`."""
        total = Cost()
        for number, _, cost in self._find(_RETRIED + key, _RETRIED + key + b"\xff"):
            if number not in self._used_rows:
                self._use(number, cost)
                total += cost
        return total

    def _refuse_to_abandon(self, key: bytes) -> None:
        """A run that retraces its steps meets its waiting jobs before it needs a new one.

        If it does not, its plan has changed. That is refused once, and then taken to be meant.
        """
        left = {n: receipt for n, receipt in self.waiting.items() if n not in self._asked_for}
        if left and self.file.fact("refused") != key.hex():
            self.file.note("refused", key.hex())
            names = ", ".join(receipt.id or receipt.tag for receipt in left.values())
            raise DeviceError(
                f"An earlier try left paid work in the queue ({names}), but this one needs other "
                "circuits or shots, so nothing is sent. To collect that work, use the settings "
                "and limits that sent it. To give it up and pay again, repeat this try."
            )
        for number in left:
            self.file.write("UPDATE batches SET key = NULL WHERE id = ?", number)

    def _use(self, number: int, cost: Cost) -> None:
        if number not in self._used_rows:
            self._used_rows.add(number)
            self._used += cost

    def _end(
        self, number: int, key: bytes | None, answer: bytes | None, cost: Cost, sync: bool
    ) -> None:
        self.file.write(
            "UPDATE batches SET key = ?, answer = ?, circuits = ?, shots = ?, seconds = ?"
            " WHERE id = ?",
            *(key, answer, *_amounts(cost), number),
            sync=sync,
        )
        self._use(number, Cost(0, *_amounts(cost), 1))

    def _find(self, key: bytes, last: bytes | None = None) -> list[tuple[int, bytes, Cost]]:
        """The rows under `key`, or under any key from that to `last`."""
        query = "SELECT id, answer, circuits, shots, seconds FROM batches WHERE key BETWEEN ? AND ?"
        return [
            (row[0], row[1], Cost(0, row[2], row[3], row[4], 1))
            for row in self.file.read(query, key, last or key)
        ]


def _amounts(cost: Cost) -> tuple[int, int, float]:
    return int(cost.circuits), int(cost.shots), float(cost.device_seconds)
