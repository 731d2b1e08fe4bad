"""Outcome probabilities, from a state vector or, under noise, from a density matrix."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, per_circuit, prune
from qurious.engine._memory import require_memory, row_chunks
from qurious.engine._run import require_qubits, states

_NO_WEIGHTS = np.empty(0)


def probabilities(
    circuit: Circuit, qubits: tuple[int, ...], X: NDArray, depolarizing: float = 0.0
) -> NDArray:
    """The distribution over `qubits` (ascending) of a circuit without post-selection or weights.

    After each gate, each qubit that it touched is fully mixed with probability `depolarizing`.
    """
    simulated, present = _simulated(circuit, qubits, depolarizing)
    unread = tuple(1 + i for i, q in enumerate(present) if q not in qubits)
    result = np.empty((len(X), 2 ** len(qubits)))
    for rows in row_chunks(len(X), 64 << simulated.n_qubits):
        final = states(simulated, X[rows], _NO_WEIGHTS)
        if depolarizing:
            weights = final[:, :: 2 ** len(present) + 1].real.clip(min=0)
        else:
            weights = final.real**2 + final.imag**2
        result[rows] = weights.reshape(-1, *[2] * len(present)).sum(unread).reshape(len(final), -1)
    return result


@per_circuit
def _simulated(
    circuit: Circuit, qubits: tuple[int, ...], depolarizing: float
) -> tuple[Circuit, list[int]]:
    n = circuit.n_qubits
    if not depolarizing:
        require_qubits(n)
        return prune(circuit, qubits)
    require_memory(32 << 2 * n, f"The density matrix of {n} noisy qubits")
    # A density matrix is a state of 2n qubits, and the channel a matrix on a qubit and its mirror.
    trace = np.eye(2).ravel()
    channel = (1 - depolarizing) * np.eye(4, dtype=complex) + depolarizing * np.outer(
        trace, trace
    ) / 2
    mirror = {q: n + q for q in range(n)}
    gates = []
    for gate in circuit.gates:
        gates += [gate, _conjugate(gate).placed(mirror)]
        gates += [Gate("unitary", (q, n + q), entries=channel.tobytes()) for q in gate.touched]
    return Circuit(2 * n, tuple(gates)), list(range(n))


def _conjugate(gate: Gate) -> Gate:
    if gate.angle is None:
        return replace(gate, name="unitary", entries=gate.matrix().conj().tobytes())
    return gate if gate.name in ("ry", "hwp") else gate.inverse()
