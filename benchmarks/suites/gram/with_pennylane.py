"""PennyLane's default.qubit on JAX. States and one product are far faster than `qml.kernels`."""

import pennylane as qml

from benchmarks.suites.gram.jitted import jitted_job
from benchmarks.suites.gram.problem import encode, rows_of


def prepare(qubits, layers, rows):
    @qml.qnode(qml.device("default.qubit", wires=qubits), interface="jax")
    def state(x):
        encode(
            x,
            qubits,
            layers,
            lambda q, t: qml.RY(t, q),
            lambda q, t: qml.RZ(t, q),
            lambda *w: qml.CZ(w),
        )
        return qml.state()

    return jitted_job(rows_of(qubits, rows), state)
