"""Probabilities of outcomes, from a state vector or, under noise, a density matrix."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, per_circuit, prune
from qurious.engine._memory import require_memory, row_chunks
from qurious.engine._prefix import chances_after_prefix, marginal, shares_prefix
from qurious.engine._run import states

_NO_WEIGHTS = np.empty(0)


def probabilities(
    circuit: Circuit, qubits: tuple[int, ...], X: NDArray, depolarizing: float = 0.0
) -> NDArray:
    """The distribution over `qubits` (ascending) of a circuit without weights.

    After each gate, each qubit that it touched is fully mixed with probability `depolarizing`.
    Without that noise the circuit may post-select, and a row then sums to its chance of passing.
    """
    if not depolarizing and shares_prefix(circuit, qubits, len(X)):
        parts = chances_after_prefix(circuit, qubits, X, _NO_WEIGHTS)
    else:
        parts = _from_zero(circuit, qubits, X, depolarizing)
    result = np.empty((len(X), 2 ** len(qubits)))
    for rows, chances in parts:
        result[rows] = chances
    return result


def _from_zero(
    circuit: Circuit, qubits: tuple[int, ...], X: NDArray, depolarizing: float
) -> Iterator[tuple[slice, NDArray]]:
    simulated, present = _simulated(circuit, qubits, depolarizing)
    for rows in row_chunks(len(X), 64 << simulated.n_qubits):
        final = states(simulated, X[rows], _NO_WEIGHTS)
        if depolarizing:
            weights = final[:, :: 2 ** len(present) + 1].real.clip(min=0)
        else:
            weights = final.real**2 + final.imag**2
        yield rows, marginal(weights, present, qubits)


@per_circuit
def _simulated(
    circuit: Circuit, qubits: tuple[int, ...], depolarizing: float
) -> tuple[Circuit, list[int]]:
    if not depolarizing:
        return prune(circuit, qubits)
    n = circuit.n_qubits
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
