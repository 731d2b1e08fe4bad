"""Whole jobs, callable from Python."""

from qurious.workflows._catalogue import DEFAULT_MODEL, DEVICES, MODELS, make_device, make_model
from qurious.workflows._learn import learn
from qurious.workflows._predict import Predictions, predict
from qurious.workflows._rehearsal import Forecast, rehearse
from qurious.workflows._result import LearnResult
from qurious.workflows._run import Run, run
from qurious.workflows._split import Split, split

__all__ = [
    "DEFAULT_MODEL",
    "DEVICES",
    "MODELS",
    "Forecast",
    "LearnResult",
    "Predictions",
    "Run",
    "Split",
    "learn",
    "make_device",
    "make_model",
    "predict",
    "rehearse",
    "run",
    "split",
]
