"""The jobs of the command line as Python functions. Start with `learn` and `predict`."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names

if TYPE_CHECKING:
    from qurious.workflows._catalogue import DEFAULT_MODEL, DEVICES, MODELS, make_device, make_model
    from qurious.workflows._class_result import ClassResult
    from qurious.workflows._dry_run import Forecast
    from qurious.workflows._learn import learn, rehearse
    from qurious.workflows._numeric_result import NumericResult
    from qurious.workflows._output import check_output
    from qurious.workflows._predict import predict
    from qurious.workflows._predictions import Predictions
    from qurious.workflows._result import LearnResult
    from qurious.workflows._run import Run, run
    from qurious.workflows._settings import Settings
    from qurious.workflows._split import Split, split

__all__ = [
    "DEFAULT_MODEL",
    "DEVICES",
    "MODELS",
    "ClassResult",
    "Forecast",
    "LearnResult",
    "NumericResult",
    "Predictions",
    "Run",
    "Settings",
    "Split",
    "check_output",
    "learn",
    "make_device",
    "make_model",
    "predict",
    "rehearse",
    "run",
    "split",
]

__getattr__ = lazy_names(__name__)
