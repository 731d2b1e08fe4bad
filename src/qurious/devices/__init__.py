"""Devices run circuits and keep the ledger."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names
from qurious.devices._device import Device, Timing
from qurious.devices._estimates import Estimates, Job, readout
from qurious.devices._journal import Journal, journalled
from qurious.devices._ledger import Budget, Cost, Ledger
from qurious.devices._simulator import Simulator

if TYPE_CHECKING:
    from qurious.devices.nmr import NMRProcessor
    from qurious.devices.photonic import PhotonicBench
    from qurious.devices.qiskit import QiskitDevice

__all__ = [
    "Budget",
    "Cost",
    "Device",
    "Estimates",
    "Job",
    "Journal",
    "Ledger",
    "NMRProcessor",
    "PhotonicBench",
    "QiskitDevice",
    "Simulator",
    "Timing",
    "journalled",
    "readout",
]

__getattr__ = lazy_names(
    __name__, NMRProcessor="nmr", PhotonicBench="photonic", QiskitDevice="qiskit"
)
