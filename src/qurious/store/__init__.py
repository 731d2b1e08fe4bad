"""Model files, and the run files from which an interrupted run goes on."""

from typing import TYPE_CHECKING

from qurious._atomic import write_atomically
from qurious._lazy import lazy_names
from qurious.store._results import ResultFolder
from qurious.store._run_file import RunFile

if TYPE_CHECKING:
    from qurious.store._codec import check_storable
    from qurious.store._measurements import Measurements
    from qurious.store._model_file import Bundle, load, load_bundle, save
    from qurious.store._run_contents import (
        keep_result,
        kept_result,
        log_event,
        logged_events,
    )

__all__ = [
    "Bundle",
    "Measurements",
    "ResultFolder",
    "RunFile",
    "check_storable",
    "keep_result",
    "kept_result",
    "load",
    "load_bundle",
    "log_event",
    "logged_events",
    "save",
    "write_atomically",
]

__getattr__ = lazy_names(__name__)
