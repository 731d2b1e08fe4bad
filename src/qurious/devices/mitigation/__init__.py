"""Correct a device's noise and drift, from reference settings that ride in the same jobs."""

from qurious.devices.mitigation._calibration import Calibration, calibrated, open_calibration
from qurious.devices.mitigation._mitigator import Mitigator, possible_sizes, with_references
from qurious.devices.mitigation._noise import Noise

__all__ = [
    "Calibration",
    "Mitigator",
    "Noise",
    "calibrated",
    "open_calibration",
    "possible_sizes",
    "with_references",
]
