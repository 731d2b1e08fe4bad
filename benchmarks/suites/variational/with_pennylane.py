"""PennyLane's default.qubit on JAX, compiled once for all the fits."""

import jax
import numpy as np
import pennylane as qml

from benchmarks.suites.variational.problem import QUBITS, Problem, layers

jax.config.update("jax_enable_x64", True)


def prepare(**settings):
    @qml.qnode(qml.device("default.qubit", wires=QUBITS), interface="jax", diff_method="backprop")
    def value(x, w):
        layers(x, w, qml.RY, lambda *pair: qml.CZ(pair))
        return qml.expval(qml.Z(0))

    forward = jax.jit(jax.vmap(value, in_axes=(0, None)))
    backward = jax.jit(jax.grad(lambda X, w, pull: pull @ forward(X, w), argnums=1))
    return Problem(**settings).job(lambda X, w: np.asarray(forward(X, w)), backward)
