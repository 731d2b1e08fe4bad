"""A run file's finished results, and its log of events."""

import json
import zlib
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

import numpy as np

from qurious.store._codec import Decoder, Encoder
from qurious.store._run_file import RunFile


def keep_result(file: RunFile, name: str, value: Any) -> None:
    """Keep `value` in a run file under `name`. It may be anything that a model file can hold."""
    encoder, packed = Encoder(), BytesIO()
    document = json.dumps([encoder.encode(value, name), encoder.instances]).encode()
    np.savez(packed, np.frombuffer(zlib.compress(document), np.uint8), *encoder.arrays)
    file.write("REPLACE INTO results VALUES (?, ?)", name, packed.getvalue())


def kept_result(file: RunFile, name: str) -> Any:
    """Return what `keep_result` kept under `name`, or None."""
    for (packed,) in file.read("SELECT packed FROM results WHERE name = ?", name):
        with file.decoding():
            document, *arrays = np.load(BytesIO(packed), allow_pickle=False).values()
            value, instances = json.loads(zlib.decompress(document))
            return Decoder(arrays, instances).decode(value)
    return None


def log_event(file: RunFile, event: Any) -> None:
    """Add plain data to a run file's log of events. It is on the disk when this returns."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    file.write("INSERT INTO events (time, json) VALUES (?, ?)", now, json.dumps(event))


def logged_events(file: RunFile) -> list[Any]:
    """Return the events in a run file's log, oldest first."""
    with file.decoding():
        return [json.loads(text) for (text,) in file.read("SELECT json FROM events ORDER BY id")]
