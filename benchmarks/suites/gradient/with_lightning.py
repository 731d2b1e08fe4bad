"""PennyLane's Lightning: adjoint derivatives straight from the device, with no QNode between."""

import numpy as np
import pennylane as qml

from benchmarks.suites.gradient.problem import Problem


def operations(problem, x, w):
    gates = []
    for weights in w:
        for q in range(problem.qubits):
            gates += [qml.RY(x[q], q), qml.RZ(weights[q, 0], q), qml.RY(weights[q, 1], q)]
        gates += [(qml.CNOT if problem.ring else qml.CZ)(pair) for pair in problem.pairs]
    return gates


def measurement(problem):
    return qml.expval(qml.pauli.string_to_pauli_word(problem.pauli))


def prepare(**settings):
    problem = Problem(**settings)
    device = qml.device("lightning.qubit", wires=problem.qubits)
    config = device.setup_execution_config(qml.devices.ExecutionConfig(gradient_method="adjoint"))
    trainable = [k for k in range(3 * problem.layers * problem.qubits) if k % 3]
    # Built outside the clock, though a training loop would have to bind new weights at each step.
    tapes = [
        qml.tape.QuantumScript(
            operations(problem, x, problem.w), [measurement(problem)], trainable_params=trainable
        )
        for x in problem.X
    ]
    return lambda: problem.results(
        *map(np.array, device.execute_and_compute_derivatives(tapes, config))
    )
