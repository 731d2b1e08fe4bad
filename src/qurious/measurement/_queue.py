"""Jobs as a cost. A wait in a queue can take hours, so plans then trade shots for fewer jobs."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple, Protocol

from qurious.circuits import Circuit, Observable
from qurious.errors import BudgetExceededError
from qurious.measurement._cost import Cost


class Prices(Protocol):
    """What planning needs to know of a device."""

    @property
    def shots(self) -> int | None: ...

    @property
    def queued(self) -> bool: ...

    def quote(self, n_circuits: int, shots: int | None = None) -> Cost: ...

    def times_affordable(self, cost: Cost) -> float: ...


class _Packs(Prices, Protocol):
    def quote(
        self,
        n_circuits: int,
        shots: int | None = None,
        *,
        circuit: Circuit | None = None,
        observables: Sequence[Observable] | None = None,
    ) -> Cost: ...


class CircuitPrices(NamedTuple):
    """A device's prices for one circuit, which are lower if it runs several rows side by side."""

    device: _Packs
    circuit: Circuit
    observables: Sequence[Observable]

    @property
    def shots(self) -> int | None:
        """The device's usual shots."""
        return self.device.shots

    @property
    def queued(self) -> bool:
        """Whether the device has a queue."""
        return self.device.queued

    def quote(self, n_circuits: int, shots: int | None = None) -> Cost:
        """Return `Device.quote` for this circuit."""
        device, circuit, observables = self
        return device.quote(n_circuits, shots, circuit=circuit, observables=observables)

    def times_affordable(self, cost: Cost) -> float:
        """Return how many times the budgets could still pay `cost`."""
        return self.device.times_affordable(cost)


def jobs_are_scarce(device: Prices) -> bool:
    """Whether to plan for few jobs: the device has a queue, or a budget limits its jobs."""
    return device.queued or (device.shots is not None and jobs_left(device) < inf)


def jobs_left(device: Prices) -> float:
    """The jobs that the budgets in force still allow; infinity if none limits them."""
    return device.times_affordable(Cost(jobs=1))


def spare_jobs(device: Prices) -> float:
    """The jobs that optional work may take. The last is kept, since a prediction needs one."""
    return max(jobs_left(device) - 1, 0)


def require_jobs(device: Prices, n_jobs: int, what: str) -> None:
    """Raise `BudgetExceededError` unless `n_jobs` are left, so that `what` is not half done."""
    if (left := jobs_left(device)) < n_jobs:
        raise BudgetExceededError(
            f"{what} needs {n_jobs:,} job{'s' * (n_jobs > 1)} at least, but the budget has "
            f"{max(int(left), 0):,} left."
        )
