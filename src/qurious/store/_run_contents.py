"""What a run file holds besides plain facts: measurements, finished results and a log of events."""

import json
import zlib
from datetime import UTC, datetime
from io import BytesIO
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Budget, Cost, Ledger
from qurious.errors import BudgetExceededError, DamagedFileError
from qurious.store._codec import Decoder, Encoder
from qurious.store._run_file import RunFile

# Waiting for the disk takes longer than a simulated job, so a power cut may undo this much work.
_SYNC_SECONDS = 0.1


class Measurements:
    """A run file's journal of sampled jobs.

    Ledgers count only the jobs that the present process sends or recalls. With a `budget`, a new
    job must fit it, and every open ledger's, together with the recorded jobs not recalled.
    """

    def __init__(self, file: RunFile, budget: Budget | None = None) -> None:
        self.file, self._budget = file, budget
        self._synced = monotonic()
        self._used, self._unused = Cost(), self._total("WHERE key NOT NULL")

    @property
    def spent(self) -> Cost:
        """All that the run has ever sent. A job that never came back counts at its quote."""
        return self._total()

    @property
    def lost(self) -> Cost:
        """The part of `spent` that this journal has neither recalled nor recorded."""
        return _less(self.spent, self._used)

    def recall(self, key: bytes) -> tuple[NDArray, Cost] | None:
        query = "SELECT answer, circuits, shots, seconds FROM batches WHERE key = ?"
        for answer, circuits, shots, seconds in self.file.read(query, key):
            cost = Cost(0, circuits, shots, seconds)
            try:
                with self.file.decoding():
                    values = np.lib.format.read_array(BytesIO(zlib.decompress(answer)))
            except DamagedFileError:  # it is measured again, and this copy counts as lost
                self.file.write("UPDATE batches SET key = NULL WHERE key = ?", key)
                return None
            self._used, self._unused = self._used + cost, _less(self._unused, cost)
            return values, cost
        return None

    def begin(self, quote: Cost) -> int:
        if self._budget is not None and self._unused.circuits:
            self._check(quote)
        statement = "INSERT INTO batches (circuits, shots, seconds) VALUES (?, ?, ?)"
        return self.file.write(statement, *_amounts(quote), sync=False)

    def hold(self, ticket: int, key: bytes, handle_id: str) -> None:
        self.file.note(f"handle {key.hex()}", [ticket, handle_id])

    def pending(self, key: bytes) -> tuple[int, str] | None:
        held = self.file.fact(f"handle {key.hex()}")
        return held and tuple(held)

    def record(self, ticket: int, key: bytes, values: NDArray, cost: Cost) -> None:
        np.lib.format.write_array(answer := BytesIO(), values, allow_pickle=False)
        sync = monotonic() - self._synced > _SYNC_SECONDS
        self.file.write(
            "UPDATE batches SET key = ?, answer = ?, circuits = ?, shots = ?, seconds = ?"
            " WHERE id = ?",
            *(key, zlib.compress(answer.getbuffer(), 1), *_amounts(cost), ticket),
            sync=sync,
        )
        self._used += cost
        if sync:
            self._synced = monotonic()

    def _check(self, quote: Cost) -> None:
        ledger, unused = Ledger(self._budget), self._unused
        ledger.cost = self._used
        try:
            ledger.check(unused + quote)
        except BudgetExceededError as error:
            raise BudgetExceededError(
                f"{error} That includes {unused.circuits:,} circuits and {unused.shots:,} shots "
                "that this run measured earlier and could not reuse."
            ) from None

    def _total(self, condition: str = "") -> Cost:
        query = f"SELECT total(circuits), total(shots), total(seconds) FROM batches {condition}"
        [(circuits, shots, seconds)] = self.file.read(query)
        return Cost(0, int(circuits), int(shots), seconds)


def _less(whole: Cost, part: Cost) -> Cost:
    seconds = round(whole.device_seconds - part.device_seconds, 6) + 0.0
    return Cost(0, whole.circuits - part.circuits, whole.shots - part.shots, seconds)


def _amounts(cost: Cost) -> tuple[int, int, float]:
    return int(cost.circuits), int(cost.shots), float(cost.device_seconds)


def keep_result(file: RunFile, name: str, value: Any) -> None:
    """Keep anything that a model file could hold."""
    encoder, packed = Encoder(), BytesIO()
    document = json.dumps([encoder.encode(value, name), encoder.instances]).encode()
    np.savez(packed, np.frombuffer(zlib.compress(document), np.uint8), *encoder.arrays)
    file.write("REPLACE INTO results VALUES (?, ?)", name, packed.getvalue())


def kept_result(file: RunFile, name: str) -> Any:
    """What `keep_result` kept under `name`, or None."""
    for (packed,) in file.read("SELECT packed FROM results WHERE name = ?", name):
        with file.decoding():
            document, *arrays = np.load(BytesIO(packed), allow_pickle=False).values()
            value, instances = json.loads(zlib.decompress(document))
            return Decoder(arrays, instances).decode(value)
    return None


def log_event(file: RunFile, event: Any) -> None:
    """Add plain data to the log. It is on the disk when this returns."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    file.write("INSERT INTO events (time, json) VALUES (?, ?)", now, json.dumps(event))


def logged_events(file: RunFile) -> list[Any]:
    """The log, oldest first."""
    with file.decoding():
        return [json.loads(text) for (text,) in file.read("SELECT json FROM events ORDER BY id")]
