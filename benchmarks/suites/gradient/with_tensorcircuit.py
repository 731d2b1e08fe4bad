"""TensorCircuit-NG on JAX: the whole network, only its light cone, or a scan over layers."""

import tensorcircuit as tc

from benchmarks.suites.gradient.jitted import jitted_job, scanned_state
from benchmarks.suites.gradient.problem import Problem

tc.set_backend("jax")
tc.set_dtype("complex128")


def prepare(form, **settings):
    problem = Problem(**settings)

    def circuit(x, w, state=None):
        c = tc.Circuit(problem.qubits, inputs=state)
        for weights in w:
            for q in range(problem.qubits):
                c.ry(q, theta=x[q])
                c.rz(q, theta=weights[q, 0])
                c.ry(q, theta=weights[q, 1])
            for pair in problem.pairs:
                (c.cx if problem.ring else c.cz)(*pair)
        return c

    def row_value(x, w):
        if form == "scan":
            end = scanned_state(problem, lambda state, w: circuit(x, [w], state).state(), w)
            c = circuit(x, [], end)
        else:
            c = circuit(x, w)
        cone = form == "light-cone"
        return c.expectation_ps(z=problem.observed, reuse=not cone, enable_lightcone=cone).real

    return jitted_job(problem, row_value)
