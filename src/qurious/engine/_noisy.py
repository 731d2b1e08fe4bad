"""A circuit with noise after its gates: its density matrix, or its shots one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, per_circuit
from qurious.engine._channels import Channel, Depolarizing
from qurious.engine._choice import Simulation, sweeps
from qurious.engine._faults import faults
from qurious.engine._memory import require_memory, row_chunks
from qurious.engine._prefix import marginal
from qurious.engine._rotations import Rotation, expand, simplify
from qurious.engine._run import states

#: The sets of qubits whose bits must come from one shot.
Supports = tuple[tuple[int, ...], ...]
_NO_WEIGHTS = np.empty(0)


@dataclass(frozen=True, eq=False)
class NoisyCircuit:
    """A circuit with noise: `channels[k]` follow its gate k.

    The circuit has no weights, loads or post-selection.
    """

    circuit: Circuit
    channels: Sequence[Sequence[Channel]]

    def on(self, qubits: Sequence[int]) -> "NoisyCircuit":
        """Return the part on `qubits`, which no gate joins to any other."""
        places = {old: new for new, old in enumerate(qubits)}
        own = [k for k, gate in enumerate(self.circuit.gates) if gate.qubits[0] in places]

        def placed(channel: Channel) -> Channel:
            return channel._replace(qubits=tuple([places[q] for q in channel.qubits]))

        gates = tuple(self.circuit.gates[k].placed(places) for k in own)
        channels = [[*map(placed, self.channels[k])] for k in own]
        return NoisyCircuit(Circuit(len(qubits), gates), channels)

    def probabilities(self, qubits: tuple[int, ...], X: NDArray) -> NDArray:
        """Return the exact distribution over `qubits` (ascending), for each row."""
        n, doubled = self.circuit.n_qubits, self._doubled
        result = np.empty((len(X), 2 ** len(qubits)))
        for rows in row_chunks(len(X), 64 << 2 * n):
            diagonals = states(doubled, X[rows], _NO_WEIGHTS)[:, :: 2**n + 1].real.clip(min=0)
            result[rows] = marginal(diagonals, list(range(n)), qubits)
        return result

    def trajectories(self, supports: Supports) -> Simulation | None:
        """Return an offer as `sampling` does, priced for one shot, or None if no sweep can run it.

        Each shot has its own random Pauli errors. They are exact for depolarising noise, but leave
        out relaxation's drift towards 0.
        """
        steps, numbers = list[Rotation | Channel](), count()
        for gate, channels in zip(self.circuit.gates, self.channels, strict=True):
            if (some := expand(gate)) is None:
                return None
            steps += [s._replace(number=next(numbers)) if s.quarters is None else s for s in some]
            steps += channels
        n = self.circuit.n_qubits
        form = simplify((step for step in steps if isinstance(step, Rotation)), n)
        return sweeps().shots(form, supports, faults(steps, n))

    @cached_property
    def _doubled(self) -> Circuit:
        """A density matrix is a state of 2n qubits, and a channel a matrix on some and mirrors."""
        n = self.circuit.n_qubits
        require_memory(32 << 2 * n, f"The density matrix of {n} noisy qubits")
        mirror, gates = {q: n + q for q in range(n)}, []
        for gate, channels in zip(self.circuit.gates, self.channels, strict=True):
            gates += [gate, _conjugate(gate).placed(mirror)]
            for channel in channels:
                both = (*channel.qubits, *(n + q for q in channel.qubits))
                gates.append(Gate("unitary", both, entries=(channel.matrix() + 0j).tobytes()))
        return Circuit(2 * n, tuple(gates))


@per_circuit
def depolarized(circuit: Circuit, probability: float) -> NoisyCircuit:
    """After each gate, each qubit that it touched is fully mixed with `probability`."""
    channels = [[Depolarizing((q,), probability) for q in gate.touched] for gate in circuit.gates]
    return NoisyCircuit(circuit, channels)


def _conjugate(gate: Gate) -> Gate:
    if gate.angle is None:
        return replace(gate, name="unitary", entries=gate.matrix().conj().tobytes())
    return gate if gate.name in ("ry", "hwp") else gate.inverse()
