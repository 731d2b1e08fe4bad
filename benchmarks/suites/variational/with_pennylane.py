"""PennyLane's default.qubit on JAX."""

from functools import partial

import jax.numpy as jnp
import pennylane as qml

from benchmarks.suites.variational.peer import prepare_job
from benchmarks.suites.variational.problem import layers


def z_values(x, w, widths):
    @qml.qnode(qml.device("default.qubit", widths[0]), interface="jax", diff_method="backprop")
    def run():
        layers(x, w, widths, qml.RY, lambda *pair: qml.CZ(pair))
        return [qml.expval(qml.Z(q)) for q in range(widths[-1])]

    return jnp.stack(run())


prepare = partial(prepare_job, z_values)
