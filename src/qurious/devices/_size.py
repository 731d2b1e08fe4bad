"""How large the circuits are that a device is really sent."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qurious.circuits import Circuit, per_circuit, prune
from qurious.measurement import Job


class CircuitSize(NamedTuple):
    """The size of a circuit as a device runs it. See `Device.largest_circuit`.

    Attributes
    ----------
    n_qubits
        The qubits that it uses.
    two_qubit_depth
        Its layers of gates on more than one qubit.
    """

    n_qubits: int = 0
    two_qubit_depth: int = 0

    @classmethod
    def of(cls, steps: Iterable[Sequence[int]]) -> "CircuitSize":
        """Return the size of a circuit, given the qubits of each gate and measurement in order."""
        depths: dict[int, int] = {}
        for qubits in steps:
            depth = max(depths.get(q, 0) for q in qubits) + (len(qubits) > 1)
            depths |= dict.fromkeys(qubits, depth)
        return cls(len(depths), max(depths.values(), default=0))


@dataclass
class LargestCircuit:
    """The greatest width and the greatest depth so far, as `size_of` gives them."""

    size_of: Callable[[Circuit, tuple[int, ...]], CircuitSize]
    size: CircuitSize = CircuitSize()  # noqa: RUF009

    def include(self, job: Job) -> None:
        if (size := self.size_of(*job.on_gates)) != self.size:
            self.size = CircuitSize(*map(max, size, self.size))


@per_circuit
def light_cone_size(circuit: Circuit, measured: tuple[int, ...]) -> CircuitSize:
    pruned, qubits = prune(circuit, measured)
    gates = (gate.touched for gate in pruned.gates)
    return CircuitSize.of([*gates, *([q] for q in range(len(qubits)))])
