"""TensorCircuit-NG on JAX."""

import tensorcircuit as tc

from benchmarks.suites.gram.jitted import jitted_job
from benchmarks.suites.gram.problem import encode, rows_of

tc.set_backend("jax")
tc.set_dtype("complex128")


def prepare(qubits, layers, rows):
    def state(x):
        c = tc.Circuit(qubits)
        encode(
            x, qubits, layers, lambda q, t: c.ry(q, theta=t), lambda q, t: c.rz(q, theta=t), c.cz
        )
        return c.state()

    return jitted_job(rows_of(qubits, rows), state)
