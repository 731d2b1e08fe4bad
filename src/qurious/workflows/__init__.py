"""Whole jobs, callable from Python."""

from qurious.workflows._catalogue import DEVICES, MODELS, make_device, make_model
from qurious.workflows._learn import DEFAULT_MODEL, learn
from qurious.workflows._predict import Predictions, predict
from qurious.workflows._result import LearnResult
from qurious.workflows._run import Run, run
from qurious.workflows._split import Split, split

__all__ = [
    "DEFAULT_MODEL",
    "DEVICES",
    "MODELS",
    "LearnResult",
    "Predictions",
    "Run",
    "Split",
    "learn",
    "make_device",
    "make_model",
    "predict",
    "run",
    "split",
]
