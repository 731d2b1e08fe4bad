"""The job that every contender does: |<x|z>|^2 for all pairs of rows, from the rows themselves.

Each layer applies ry(x[q]) and rz(x[q]) to every qubit q; a chain of cz stands between layers.
"""

import numpy as np


def rows_of(qubits: int, rows: int) -> np.ndarray:
    # RandomState, because its stream is the same in every version of NumPy.
    return np.random.RandomState(0).normal(0, qubits**-0.5, (rows, qubits))


def encode(x, qubits, layers, ry, rz, cz) -> None:
    """Call `ry(qubit, angle)`, `rz(qubit, angle)` and `cz(qubit, qubit)` in the circuit's order."""
    for layer in range(layers):
        for q in range(qubits - 1 if layer else 0):
            cz(q, q + 1)
        for q in range(qubits):
            ry(q, x[q])
            rz(q, x[q])


def fidelities(states):
    """For the peers that give only states, in NumPy or in JAX."""
    overlaps = states @ states.conj().T
    return overlaps.real**2 + overlaps.imag**2


def results(gram) -> dict:
    """Entries from all over the matrix; the whole would be slow to hand back."""
    step = len(gram) // 25
    return {"entries": np.asarray(gram)[::step, 1::step]}
