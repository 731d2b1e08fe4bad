"""Submit jobs to a Qiskit sampler, with each circuit transpiled once."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from qurious._lazy import import_extra
from qurious.circuits import Circuit, prune, to_qiskit
from qurious.devices._device import Device, Generator, Timing
from qurious.devices.qiskit._backends import backend_of, find, is_hardware, name_of, sampler_for
from qurious.devices.qiskit._handle import SamplerHandle, provider_errors
from qurious.devices.qiskit._limits import check_noise, check_size
from qurious.errors import DeviceError, InputError, check_index
from qurious.measurement import Cost, Job

# Assumed, for IBM's processors and the fake backends that imitate them.
_IBM_TIMING = Timing(job_seconds=2.0, shot_seconds=0.00035)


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
        whole, rest = divmod(n_circuits, size := self._job_size(self._job_shots(shots)))
        return sum([super().quote(size, shots)] * whole, super().quote(rest, shots))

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

    def _quote(self, job: Job) -> Cost:
        if self.paid and self.times_affordable(Cost(0, 1, 1, 1.0)) == np.inf:
            raise DeviceError(
                f"The {self.description} is paid for, so it needs a budget: pass "
                "budget=Budget(shots=...) to the device, or --max-shots on the command line."
            )
        return super()._quote(job)

    def _submit(self, job: Job, rng: Generator) -> SamplerHandle:
        native = self._transpiled(*job.on_gates)
        columns = [int(parameter.name[1:]) for parameter in native.parameters]
        # Without parameters, IBM's sampler would run an empty table of bindings only once.
        tables = [job.settings[:, columns]] if columns else [None] * len(job.settings)
        sampler = sampler_for(self._target, rng)
        with provider_errors(self.description):
            running = sampler.run([(native, values, job.shots) for values in tables])
        handle_id = str(running.job_id()) if self.paid else None
        return SamplerHandle(handle_id, running, job, self._quote(job), self.description)

    @property
    def _retries(self) -> int:
        return self.retries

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
