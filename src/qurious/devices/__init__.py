"""Devices run circuits and keep the ledger."""

from qurious.devices._device import Device, Timing
from qurious.devices._estimates import Estimates, Job, readout
from qurious.devices._ledger import Budget, Cost, Ledger
from qurious.devices._simulator import Simulator

__all__ = [
    "Budget",
    "Cost",
    "Device",
    "Estimates",
    "Job",
    "Ledger",
    "Simulator",
    "Timing",
    "readout",
]
