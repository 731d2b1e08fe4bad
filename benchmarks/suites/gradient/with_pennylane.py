"""PennyLane's default.qubit on JAX, with backpropagation."""

import pennylane as qml

from benchmarks.suites.gradient.jitted import jitted_job, scanned_state
from benchmarks.suites.gradient.problem import Problem
from benchmarks.suites.gradient.with_lightning import measurement, operations


def prepare(form, **settings):
    problem = Problem(**settings)
    wires = range(problem.qubits)

    @qml.qnode(qml.device("default.qubit", wires=wires), interface="jax", diff_method="backprop")
    def run(x, w, state=None, measure=True):
        if state is not None:
            qml.StatePrep(state, wires)
        operations(problem, x, w)
        return measurement(problem) if measure else qml.state()

    def scanned(x, w):
        return run(x, [], scanned_state(problem, lambda state, w: run(x, [w], state, False), w))

    return jitted_job(problem, scanned if form == "scan" else run)
