"""Qulacs for the states, on circuits built beforehand, and BLAS for their products."""

import numpy as np
from qulacs import QuantumCircuit, QuantumState

from benchmarks.suites.gram.problem import encode, fidelities, results, rows_of


def prepare(qubits, layers, rows):
    circuits, state = [QuantumCircuit(qubits) for _ in range(rows)], QuantumState(qubits)
    for c, x in zip(circuits, rows_of(qubits, rows), strict=True):
        encode(x, qubits, layers, c.add_RotY_gate, c.add_RotZ_gate, c.add_CZ_gate)

    def job():
        states = np.empty((rows, 2**qubits), complex)
        for row, circuit in enumerate(circuits):
            state.set_zero_state()
            circuit.update_quantum_state(state)
            states[row] = state.get_vector()
        return results(fidelities(states))

    return job
