"""What a run file holds besides plain facts: measurements, finished results and a log of events."""

import json
import zlib
from datetime import UTC, datetime
from io import BytesIO
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Cost
from qurious.store._codec import Decoder, Encoder
from qurious.store._run_file import RunFile

# Waiting for the disk takes longer than a simulated job, so a power cut may undo this much work.
_SYNC_SECONDS = 0.1


class Measurements:
    """A run file's journal of sampled jobs."""

    def __init__(self, file: RunFile) -> None:
        self._file = file
        self._synced = monotonic()
        self._used = Cost()

    @property
    def spent(self) -> Cost:
        """All that the run has ever sent. A job that never came back counts at its quote."""
        query = "SELECT total(circuits), total(shots), total(seconds) FROM batches"
        [(circuits, shots, seconds)] = self._file.read(query)
        return Cost(0, int(circuits), int(shots), seconds)

    @property
    def lost(self) -> Cost:
        """The part of `spent` that this journal has neither recalled nor recorded."""
        spent, used = self.spent, self._used
        seconds = round(spent.device_seconds - used.device_seconds, 6) + 0.0
        return Cost(0, spent.circuits - used.circuits, spent.shots - used.shots, seconds)

    def recall(self, key: bytes) -> tuple[NDArray, Cost] | None:
        query = "SELECT answer, circuits, shots, seconds FROM batches WHERE key = ?"
        for answer, circuits, shots, seconds in self._file.read(query, key):
            self._used += (cost := Cost(0, circuits, shots, seconds))
            return np.lib.format.read_array(BytesIO(zlib.decompress(answer))), cost
        return None

    def begin(self, quote: Cost) -> int:
        statement = "INSERT INTO batches (circuits, shots, seconds) VALUES (?, ?, ?)"
        return self._file.write(statement, *_amounts(quote), sync=False)

    def hold(self, ticket: int, key: bytes, handle_id: str) -> None:
        self._file.note(f"handle {key.hex()}", [ticket, handle_id])

    def pending(self, key: bytes) -> tuple[int, str] | None:
        held = self._file.fact(f"handle {key.hex()}")
        return held and tuple(held)

    def record(self, ticket: int, key: bytes, values: NDArray, cost: Cost) -> None:
        np.lib.format.write_array(answer := BytesIO(), values, allow_pickle=False)
        sync = monotonic() - self._synced > _SYNC_SECONDS
        self._file.write(
            "UPDATE batches SET key = ?, answer = ?, circuits = ?, shots = ?, seconds = ?"
            " WHERE id = ?",
            *(key, zlib.compress(answer.getbuffer(), 1), *_amounts(cost), ticket),
            sync=sync,
        )
        self._used += cost
        if sync:
            self._synced = monotonic()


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
    return [json.loads(text) for (text,) in file.read("SELECT json FROM events ORDER BY id")]
