"""Calibrate a photonic bench, and rerun the photonic paper."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names

if TYPE_CHECKING:
    from qurious.workflows.photonic._calibrate import Calibration, calibrate
    from qurious.workflows.photonic._reproduce import Reproduction, reproduce

__all__ = ["Calibration", "Reproduction", "calibrate", "reproduce"]

__getattr__ = lazy_names(
    __name__,
    Calibration="_calibrate",
    calibrate="_calibrate",
    Reproduction="_reproduce",
    reproduce="_reproduce",
)
