"""Devices run circuits and keep the ledger."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names
from qurious.devices._base import Timing
from qurious.devices._capabilities import Capabilities
from qurious.devices._device import Device, Request
from qurious.devices._emulator import Emulator, emulator
from qurious.devices._journal import Journal, Receipt, journalled
from qurious.devices._ledger import Budget, Ledger
from qurious.devices._service import Handle, JobFailedError, ProviderError, Submission
from qurious.devices._simulator import Simulator
from qurious.devices._size import CircuitSize
from qurious.devices.mitigation import Calibration, Noise, calibrated
from qurious.measurement import Cost, Estimates, Job, readout

if TYPE_CHECKING:
    from qurious.devices.nmr import NMRProcessor
    from qurious.devices.photonic import PhotonicBench
    from qurious.devices.qiskit import QiskitDevice

__all__ = [
    "Budget",
    "Calibration",
    "Capabilities",
    "CircuitSize",
    "Cost",
    "Device",
    "Emulator",
    "Estimates",
    "Handle",
    "Job",
    "JobFailedError",
    "Journal",
    "Ledger",
    "NMRProcessor",
    "Noise",
    "PhotonicBench",
    "ProviderError",
    "QiskitDevice",
    "Receipt",
    "Request",
    "Simulator",
    "Submission",
    "Timing",
    "calibrated",
    "emulator",
    "journalled",
    "readout",
]

__getattr__ = lazy_names(__name__)
