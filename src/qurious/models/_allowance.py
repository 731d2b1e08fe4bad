"""How much the budgets in force still allow, so that work can be planned to fit."""

from math import inf

from qurious.devices import Cost, Device


def times_affordable(device: Device, cost: Cost) -> float:
    """How many times over the tightest budget could still pay `cost`; infinity if there is none."""
    times = inf
    # Asking by `check` would not do: the active loop takes any refusal as the end of its run.
    for ledger in device._ledger._payers():
        for name in ("circuits", "shots", "device_seconds"):
            limit, needed = getattr(ledger.budget, name, None), getattr(cost, name)
            if limit is not None and needed:
                times = min(times, (limit - getattr(ledger.cost, name)) / needed)
    return times


def affordable_shots(device: Device, n_circuits: int, shots: int, share: float = 1.0) -> int:
    """The most shots, from 1 to `shots`, at which `n_circuits` cost `share` of what is left."""
    floor = min(1 / share, times_affordable(device, device.quote(n_circuits, 1)))
    while shots > 1 and times_affordable(device, device.quote(n_circuits, shots)) < floor:
        shots = shots * 7 // 8
    return shots
