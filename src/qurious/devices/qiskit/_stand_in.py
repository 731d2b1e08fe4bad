"""A simulator in a back end's place."""

from dataclasses import dataclass

from qurious.circuits import prune
from qurious.devices._device import Generator
from qurious.devices._estimates import Estimates, Job, readout
from qurious.devices._simulator import Simulator
from qurious.devices.qiskit._limits import check_width


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StandIn(Simulator):
    """A simulator that has only `n_qubits`, so models choose the circuits that they would there."""

    n_qubits: int | None = None

    @property
    def max_qubits(self) -> int | None:
        return self.n_qubits

    def _run(self, job: Job, rng: Generator) -> Estimates:
        circuit, qubits, _, _ = readout(job.circuit, job.observables)
        check_width("back end", self.n_qubits, prune(circuit, qubits)[0])
        return super()._run(job, rng)
