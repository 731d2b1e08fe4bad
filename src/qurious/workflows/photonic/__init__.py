"""Calibrate a photonic bench, and rerun the photonic paper."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names

if TYPE_CHECKING:
    from qurious.workflows.photonic._calibrate import BenchCalibration, calibrate
    from qurious.workflows.photonic._reproduce import PhotonicReproduction, reproduce

__all__ = ["BenchCalibration", "PhotonicReproduction", "calibrate", "reproduce"]

__getattr__ = lazy_names(__name__)
