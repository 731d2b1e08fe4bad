"""How much the budgets in force still allow, so that work can be planned to fit."""

from qurious.devices import Device


def affordable_shots(device: Device, n_circuits: int, shots: int, share: float = 1.0) -> int:
    """The most shots, from 1 to `shots`, at which `n_circuits` cost `share` of what is left."""
    floor = min(1 / share, device.times_affordable(device.quote(n_circuits, 1)))
    while shots > 1 and device.times_affordable(device.quote(n_circuits, shots)) < floor:
        shots = shots * 7 // 8
    return shots
