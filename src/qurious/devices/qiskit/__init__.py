"""Any Qiskit backend or V2 sampler, as a device."""

from qurious.devices.qiskit._device import QiskitDevice
from qurious.devices.qiskit._stand_in import StandIn

__all__ = ["QiskitDevice", "StandIn"]
