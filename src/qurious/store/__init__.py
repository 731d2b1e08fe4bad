"""Files that outlive a process."""

from qurious._atomic import write_atomically
from qurious.store._model_file import Bundle, load, load_bundle, save
from qurious.store._results import ResultFolder
from qurious.store._run_contents import (
    Measurements,
    keep_result,
    kept_result,
    log_event,
    logged_events,
)
from qurious.store._run_file import RunFile

__all__ = [
    "Bundle",
    "Measurements",
    "ResultFolder",
    "RunFile",
    "keep_result",
    "kept_result",
    "load",
    "load_bundle",
    "log_event",
    "logged_events",
    "save",
    "write_atomically",
]
