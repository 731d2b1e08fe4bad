"""default.qubit under JAX `jit`, with `vmap` over rows and shifts. Counts are binomial draws.

PennyLane's own sampler and shift rule are far slower than this.
"""

import jax
import numpy as np
import pennylane as qml

from benchmarks.suites.gradient.problem import Problem
from benchmarks.suites.gradient.with_lightning import measurement, operations
from benchmarks.suites.shift import SHOTS
from benchmarks.suites.shift.rule import from_counts, shifted

jax.config.update("jax_enable_x64", True)


def prepare(**settings):
    problem, rng = Problem(**settings), np.random.default_rng(0)

    @qml.qnode(qml.device("default.qubit", wires=problem.qubits), interface="jax")
    def run(x, w):
        operations(problem, x, w)
        return measurement(problem)

    table = jax.jit(jax.vmap(jax.vmap(run, (None, 0)), (0, None)))
    return lambda: from_counts(problem, np.asarray(table(problem.X, shifted(problem))), SHOTS, rng)
