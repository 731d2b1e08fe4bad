"""Any Qiskit backend or V2 sampler, as a device."""

from qurious.devices.qiskit._device import QiskitDevice

__all__ = ["QiskitDevice"]
