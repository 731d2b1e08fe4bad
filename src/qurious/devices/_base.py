"""What a device is: its settings, its prices, and the hooks by which it runs a job."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from qurious.circuits import Circuit, Observable, as_observables
from qurious.devices._capabilities import Capabilities, Sampler
from qurious.devices._jobs import DirectRunner, JobRunner
from qurious.devices._ledger import Budget, Ledger
from qurious.devices._packing import Packer
from qurious.devices._queue import QueueRunner
from qurious.devices._service import Finished, Handle, JobFailedError, Service, Submission
from qurious.devices._size import CircuitSize, LargestCircuit, light_cone_size
from qurious.devices.mitigation import Mitigator, Noise, possible_sizes, with_references
from qurious.errors import InputError, check_index
from qurious.measurement import Cost, Estimates, Job, Outcomes, bases_of

if TYPE_CHECKING:
    from qurious.devices._device import Device

Generator = np.random.Generator


@dataclass(frozen=True)
class Timing:
    """The device time to charge for each job, circuit and shot.

    Parameters
    ----------
    job_seconds
        The time that it takes to load a job.
    circuit_seconds
        The time that it takes to set the angles of one circuit.
    shot_seconds
        The time of one shot.

    Examples
    --------
    >>> from qurious.devices import Simulator, Timing
    >>> device = Simulator(shots=1000, timing=Timing(job_seconds=2, shot_seconds=0.001))
    >>> device.quote(3).device_seconds
    5.0
    """

    job_seconds: float = 0.0
    circuit_seconds: float = 0.0
    shot_seconds: float = 0.0

    def __post_init__(self) -> None:
        if not all(0 <= seconds < np.inf for seconds in vars(self).values()):
            raise InputError(f"Times must be finite and not negative, but they were {self}.")


@lru_cache(maxsize=256, typed=True)
def _price(
    n_circuits: int, shots: int, per_job: float, per_circuit: float, per_shot: float
) -> Cost:
    total = n_circuits * shots
    seconds = per_job * bool(n_circuits) + per_circuit * n_circuits + per_shot * total
    return Cost(0, n_circuits, total, seconds, int(total > 0))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DeviceBase(ABC):
    """The half of `Device` that a subclass shapes. Its hooks run from `_run` to `_emulator`."""

    shots: int | None = None
    timing: Timing = Timing()
    budget: Budget | None = None
    random_state: int | None = None
    mitigation: str | None = "auto"

    def __post_init__(self) -> None:
        if self.shots is not None:
            check_index("shots", self.shots, least=1)
        if self.mitigation not in ("auto", None, False):  # a TOML file has no None
            raise InputError(f"mitigation must be 'auto' or None, but it was {self.mitigation!r}.")
        self._ledger.check(Cost())

    @property
    @abstractmethod
    def description(self) -> str:
        """A phrase that says what gave the numbers: a simulator, a twin or an instrument."""

    @cached_property
    def capabilities(self) -> Capabilities:
        """What it offers: state vectors, adjoint gradients or samples. See `Capabilities`."""
        runner = self._corrector() if self.mitigation else self._sender
        return Capabilities(sampler=Sampler(runner, self.queued, LargestCircuit(self._size)))

    @property
    def exact(self) -> bool:
        """Whether it takes no samples, so that values are free of noise."""
        return self.capabilities.sampler is None

    @property
    def max_qubits(self) -> int | None:
        """The width that a model should keep to when it chooses its own circuit, if any."""
        return None

    @property
    def paid(self) -> bool:
        """Whether each job is billed, so that none may run without a budget."""
        return False

    @property
    def queued(self) -> bool:
        """Whether each job waits in a queue, so that work is best sent in few, large jobs."""
        return False

    @property
    def physical(self) -> bool:
        """Whether it drives instruments in a lab."""
        return False

    @property
    def shot_deviation(self) -> float:
        """Roughly how far the value of a Pauli string from one shot is from its mean."""
        return 1.0

    @property
    def noisy(self) -> bool:
        """Whether it is known to have errors other than shot noise."""
        return self._noise is not None

    @property
    def simulates_mixed_states(self) -> bool:
        """Whether it holds a density matrix, and so needs the square of a state's memory."""
        return False

    @property
    def cost(self) -> Cost:
        """All that this device has spent so far, as a `Cost`."""
        return self._ledger.cost

    @property
    def largest_circuit(self) -> CircuitSize:
        """The most qubits and two-qubit layers of the circuits that it has sampled, as it ran them.

        That can be far less than a model has, since only gates that can change an outcome are run.
        """
        sampler = self.capabilities.sampler
        return sampler.largest.size if sampler else CircuitSize()

    @property
    def most_rows_a_circuit(self) -> int:
        """The most rows that it has run side by side. `largest_circuit` is that of one of them."""
        return self._packer.most_slots

    @property
    def waiting_jobs(self) -> list[str]:
        """A sentence for each paid job that is being waited for, on how to collect or cancel it."""
        return self._runner.advice if isinstance(self._runner, QueueRunner) else []

    def quote(
        self,
        n_circuits: int,
        shots: int | None = None,
        *,
        circuit: Circuit | None = None,
        observables: Observable | Sequence[Observable] | None = None,
    ) -> Cost:
        """Return the most that a request is expected to cost, without running it.

        The quote includes the reference circuits that mitigation may add, and assumes as few jobs
        as can hold the request.

        Parameters
        ----------
        n_circuits
            The number of rows, times the number of bases in which each is measured.
        shots
            The shots for each circuit. The default is the device's own.
        circuit
            The circuit that will be run. A wide processor runs several rows of a small circuit
            side by side, and only a quote that knows the circuit can allow for that saving.
        observables
            What will be measured on `circuit`. The default is Z on all its qubits.

        Returns
        -------
        Cost
            The circuits, shots, device time and jobs.

        Examples
        --------
        >>> from qurious.devices import Simulator, Timing
        >>> Simulator(shots=500, timing=Timing(job_seconds=2, shot_seconds=0.001)).quote(10)
        Cost(labels=0, circuits=10, shots=5000, device_seconds=7.0, jobs=1)
        """
        shots, noise = self._job_shots(shots), self._noise if self.mitigation else None
        if circuit is not None and self.queued and n_circuits and not circuit.loads:
            found = bases_of(circuit, as_observables(observables or "Z" * circuit.n_qubits))
            sizes = possible_sizes(n_circuits, shots, noise)
            if packed := self._packer.highest_price(found, sizes):
                return packed
        if noise:
            return with_references(self._tariff, n_circuits, shots, noise)
        return self._tariff(n_circuits, shots)

    def times_affordable(self, cost: Cost) -> float:
        """Return how many times the budgets in force could still pay `cost`.

        Those are the device's own, and that of any `Ledger` whose block is open.

        Parameters
        ----------
        cost
            What a piece of work costs, usually from `quote`.

        Returns
        -------
        float
            The number by the tightest limit, or infinity if nothing limits it.

        Examples
        --------
        >>> from qurious import Budget, Simulator
        >>> device = Simulator(shots=100, budget=Budget(shots=2500))
        >>> device.times_affordable(device.quote(10))
        2.5
        """
        return self._ledger.times_affordable(cost)

    def _run(self, job: Job, rng: Generator) -> Outcomes | Estimates:
        """Run one job now. A `queued` device writes `_submit` and `_attach` instead."""
        raise NotImplementedError(f"{type(self).__name__} must define _run, or be queued.")

    def _quote(self, job: Job) -> Cost:
        """The most that `job` can cost. This is also the place to refuse it."""
        return self._tariff(len(job.settings), job.shots)

    def _submit(self, submission: Submission, rng: Generator) -> Handle:
        """Put a submission in the queue, without waiting for it."""
        return Finished([self._run(job, rng) for job in submission.jobs], submission.quote)

    def _attach(self, submission: Submission, handle_id: str | None) -> Handle | None:
        """Find a submission by its id, or else by its tag. None says that it never arrived."""
        raise JobFailedError(
            f"A job may have reached the {self.description}, but cannot be found there again. It "
            "is charged in full. Another try will send it anew.",
            submission.quote,
        )

    def _quote_together(self, jobs: Sequence[Job]) -> Cost:
        """`_quote`, for the jobs of one submission."""
        return self._tariff(sum(len(job.settings) for job in jobs), jobs[0].shots)

    def _size(self, circuit: Circuit, measured: tuple[int, ...]) -> CircuitSize:
        """The size of a job's circuit as the device runs it."""
        return light_cone_size(circuit, measured)

    def _job_size(self, shots: int) -> int:
        """The most circuits of `shots` each that one submission may hold."""
        circuits, executions = self._job_limits
        return max(1, min(circuits, executions // shots)) if shots else circuits

    @property
    def _job_limits(self) -> tuple[int, int]:
        """The most circuits in one submission, and the most shots in all."""
        return sys.maxsize, sys.maxsize

    @property
    def _retries(self) -> int:
        """The further tries that a submission gets after a fault that may pass."""
        return 0

    @property
    def _noise(self) -> Noise | None:
        """The rough size of its errors, if it has any that mitigation should correct."""
        return None

    def _corrector(self) -> JobRunner:
        """What runs the jobs when `mitigation` is on."""
        if self._noise is None or self.shots is None:
            return self._sender
        quote = self._runner.quote
        return Mitigator(self._sender, self._noise, self.description, self._ledger, quote)

    def _packing_qubits(self) -> int:
        """The qubits of a queued device on which small circuits may run side by side, or 0."""
        return 0

    @property
    def _reads_bits(self) -> bool:
        """Whether one shot gives a value to every string of its basis, products included."""
        return self.shots is not None

    def _noisy_copy(self) -> Device | None:
        """A free imitation with its noise, if `_emulator` leaves that out to be quick."""
        return None

    def _emulator(self) -> Device | None:
        """A free imitation, if the device has a better one than a simulator of its width."""
        return None

    def _usual_shots(self, circuit: Circuit) -> int:
        """The shots to share out, on a device whose default depends on the circuit."""
        return self._job_shots(None)

    def _tariff(self, n_circuits: int, shots: int) -> Cost:
        """The price of circuits that run as they are, without mitigation or packing."""
        time = self.timing
        prices = shots, time.job_seconds, time.circuit_seconds, time.shot_seconds
        if n_circuits <= (size := self._job_size(shots)):
            return _price(n_circuits, *prices)
        return _price(size, *prices) * (n_circuits // size) + _price(n_circuits % size, *prices)

    def _job_shots(self, shots: int | None) -> int:
        if self.shots is None:
            return 0
        return int(self.shots) if shots is None else check_index("shots", shots, least=1)

    @cached_property
    def _runner(self) -> DirectRunner | QueueRunner:
        if not self.queued:
            return DirectRunner(self._ledger, self._rng, self._quote, self._run)
        hooks = self._quote_together, self._submit, self._attach, self._job_size
        return QueueRunner(self._ledger, self._rng, Service(*hooks, self._retries, self.paid))

    @cached_property
    def _packer(self) -> Packer:
        return Packer(self._runner, self._packing_qubits, self._tariff)

    @property
    def _sender(self) -> JobRunner:
        return self._packer if self.queued else self._runner

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self.budget)

    @cached_property
    def _rng(self) -> Generator:
        return np.random.default_rng(self.random_state)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __repr__(self) -> str:
        given = (f for f in fields(self) if f.repr and getattr(self, f.name) != f.default)
        arguments = ", ".join(f"{f.name}={getattr(self, f.name)!r}" for f in given)
        return f"{type(self).__name__}({arguments})"
