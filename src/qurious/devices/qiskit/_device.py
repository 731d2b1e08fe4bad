"""Run jobs through a Qiskit sampler: transpiled once, split at the limits, retried a few times."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from qurious._lazy import import_extra
from qurious.circuits import Circuit, prune, to_qiskit
from qurious.devices._device import Device, Generator, Timing
from qurious.devices._estimates import Estimates, Job, readout
from qurious.devices._ledger import Cost
from qurious.devices.qiskit._backends import backend_of, find, is_hardware, name_of, sampler_for
from qurious.devices.qiskit._limits import check_noise, check_size
from qurious.devices.qiskit._stand_in import StandIn
from qurious.errors import DeviceError, InputError, check_index

# Assumed, for IBM's processors and the fake backends that imitate them.
_IBM_TIMING = Timing(job_seconds=2.0, shot_seconds=0.00035)
_FIRST_PAUSE_SECONDS = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class QiskitDevice(Device):
    """A Qiskit backend, a V2 sampler, or a name: "aer", "fake_manila", "ibm_torino"...

    `layout[k]` is the physical qubit for qubit k. A job holds at most `max_circuits` circuits and
    `max_executions` shots in all. Hardware is `paid`, and runs only under a budget.
    """

    backend: Any
    _: KW_ONLY
    shots: int = 1024
    layout: Sequence[int] | None = None
    optimization_level: int = 2
    max_circuits: int = 10_000
    max_executions: int = 10_000_000
    retries: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("shots", "max_circuits", "max_executions"):
            check_index(name, getattr(self, name), least=1)
        check_index("retries", self.retries)
        if self.optimization_level not in range(4):
            raise InputError(
                f"optimization_level must be 0, 1, 2 or 3, but it was {self.optimization_level!r}."
            )
        if self.timing == Timing() and name_of(self.backend).startswith(("ibm_", "fake_")):
            object.__setattr__(self, "timing", _IBM_TIMING)

    @classmethod
    def from_name(cls, name: str, **options: Any) -> Self:
        """As the constructor, but a wrong name is refused now, unless that needs a connection."""
        device = cls(name, **options)
        if not device.paid:
            backend_of(device._target)
        return device

    @property
    def description(self) -> str:
        kind = "processor" if self.paid else "simulator"
        if not isinstance(self.backend, str) and backend_of(self.backend) is None:
            return f"Qiskit sampler {type(self.backend).__name__}"
        return f"Qiskit {kind} {name_of(self.backend)}"

    @property
    def max_qubits(self) -> int | None:
        if self.layout is not None:
            return len(self.layout)
        # Asking a paid device would open a connection before its budget has been checked.
        return None if self.paid else getattr(backend_of(self._target), "num_qubits", None)

    @property
    def paid(self) -> bool:
        return is_hardware(self.backend)

    def quote(self, n_circuits: int, shots: int | None = None) -> Cost:
        whole, rest = divmod(n_circuits, size := self._job_size(self._effort(shots)))
        return sum([super().quote(size, shots)] * whole, super().quote(rest, shots))

    def stand_in(self) -> StandIn:
        """A noiseless simulator on which to try a job. A paid back end is not asked its width."""
        return StandIn(shots=self.shots, timing=self.timing, n_qubits=self.max_qubits)

    def stored_settings(self) -> dict[str, Any]:
        """For a model file: no live object, and no budget that would let the file spend money."""
        changes = {"backend": name_of(self.backend), "budget": None if self.paid else self.budget}
        return super().__getstate__() | changes

    def __getstate__(self) -> dict[str, Any]:
        if self.paid:
            raise DeviceError(
                f"The {self.description} is paid for, so it cannot be pickled or sent to another "
                "process, where its budget would start again. Use n_jobs=1, or qurious.save."
            )
        return super().__getstate__()

    def _submit(self, job: Job, rng: Generator | None) -> Estimates:
        """Submit each piece as its own job, and keep the finished ones if a later one fails."""
        if self.paid and self.times_affordable(Cost(0, 1, 1, 1.0)) == np.inf:
            raise DeviceError(
                f"The {self.description} is paid for, so it needs a budget: pass "
                "budget=Budget(shots=...) to the device, or --max-shots on the command line."
            )
        size, columns = self._job_size(job.shots), list(range(len(job.observables)))
        parts, finished = [], dict[object, Estimates]()
        try:
            for start in range(0, len(job.settings), size):
                rows = slice(start, start + size)
                piece = job._replace(settings=job.settings[rows])
                key = start, job.circuit, job.observables, job.shots, piece.settings.tobytes()
                estimates = self._salvaged.pop(key, None) or super()._submit(piece, rng)
                parts.append((rows, columns, estimates))
                finished[key] = replace(estimates, cost=Cost())
        except BaseException:
            self._salvaged.update(finished)
            raise
        return Estimates.assemble((len(job.settings), len(columns)), parts)

    def _run(self, job: Job, rng: Generator) -> Estimates:
        circuit, qubits, classes, outcomes = readout(job.circuit, job.observables)
        native = self._transpiled(circuit, qubits)
        columns = [int(parameter.name[1:]) for parameter in native.parameters]
        # Without parameters, IBM's sampler would run a table of empty settings only once.
        tables = [job.settings[:, columns]] if columns else [None] * len(job.settings)
        pubs = [(native, values, job.shots) for values in tables]
        arrays = self._sample(sampler_for(self._target, rng), pubs, self._quote(job))
        packed = np.concatenate([bits.array.reshape(-1, *bits.array.shape[-2:]) for bits in arrays])
        if packed.shape[:2] != (len(job.settings), job.shots):
            raise DeviceError(
                f"The {self.description} was asked for {len(job.settings)} circuits of "
                f"{job.shots} shots, but returned {packed.shape[0]} of {packed.shape[1]}."
            )
        seen = np.zeros(packed.shape[:2], np.int64)
        for byte in np.moveaxis(packed, -1, 0):
            seen = seen << 8 | byte
        counts = np.array([np.bincount(row, minlength=len(outcomes) + 1) for row in classes[seen]])
        return Estimates.from_counts(counts[:, :-1], outcomes, job.shots, self._quote(job))

    def _sample(self, sampler: Any, pubs: list[Any], cost: Cost) -> list[Any]:
        """A lost connection asks again for the same job. Only a job that failed is sent again."""
        handle, failure = None, None
        for attempt in range(self.retries + 1):
            if attempt:
                time.sleep(_FIRST_PAUSE_SECONDS * 2 ** (attempt - 1))
            if handle is None:
                self._ledger.check(cost)
            try:
                handle = handle or sampler.run(pubs)
                return [result.data.bits for result in handle.result()]
            except KeyboardInterrupt:
                if handle is not None:
                    self._ledger.charge(cost)
                    with suppress(Exception):
                        handle.cancel()
                raise
            except Exception as error:  # each provider has errors of its own
                failure = error
            if handle is not None and (attempt == self.retries or _has_failed(handle)):
                self._ledger.charge(cost)  # it may have been billed
                handle = None
        raise DeviceError(
            f"The {self.description} failed {self.retries + 1} times; last with: {failure}"
        ) from failure

    def _transpile(self, circuit: Circuit, qubits: tuple[int, ...]) -> Any:
        qiskit = import_extra("qiskit", "qiskit")
        if self.layout is not None and len(self.layout) < circuit.n_qubits:
            raise InputError(f"layout must name {circuit.n_qubits} qubits, but was {self.layout}.")
        pruned, present = prune(circuit, qubits)
        backend = backend_of(self._target)
        check_size(self.description, backend, pruned)
        layout = None if self.layout is None else [self.layout[q] for q in present]
        width = getattr(backend, "num_qubits", None)
        if layout and width and not set(layout) <= set(range(width)):
            raise InputError(f"layout must name qubits from 0 to {width - 1}, but was {layout}.")
        logical = to_qiskit(pruned)
        logical.add_register(bits := qiskit.ClassicalRegister(len(qubits), "bits"))
        # Our first qubit is an outcome's highest bit, and Qiskit's bit 0 its lowest.
        logical.measure([present.index(q) for q in reversed(qubits)], bits)
        try:
            native = qiskit.transpile(
                logical,
                backend,
                basis_gates=["rz", "sx", "x", "cx"] if backend is None else None,
                initial_layout=layout,
                optimization_level=self.optimization_level,
                seed_transpiler=0,
            )
        except qiskit.QiskitError as error:
            raise DeviceError(
                f"The {self.description} cannot run this circuit of {len(present)} qubits: "
                f"{error.message}"
            ) from error
        check_noise(self.description, backend, native, len(present))
        return native

    def _job_size(self, shots: int) -> int:
        if shots > self.max_executions:
            raise InputError(f"shots must be at most {self.max_executions:,}, but was {shots:,}.")
        return min(self.max_circuits, self.max_executions // shots)

    @cached_property
    def _target(self) -> Any:
        return find(self.backend) if isinstance(self.backend, str) else self.backend

    @cached_property
    def _transpiled(self) -> Callable[[Circuit, tuple[int, ...]], Any]:
        return lru_cache(maxsize=32)(self._transpile)

    @cached_property
    def _salvaged(self) -> dict[object, Estimates]:
        return {}


def _has_failed(handle: Any) -> bool:
    with suppress(Exception):
        status = handle.status()
        return getattr(status, "name", status) in ("ERROR", "CANCELLED")
    return False
