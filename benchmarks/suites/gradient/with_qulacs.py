"""Qulacs with its adjoint method. Each row keeps a circuit, so that features take no gradient."""

import numpy as np
from qulacs import Observable, ParametricQuantumCircuit, QuantumState

from benchmarks.suites.gradient.problem import Problem


def row_circuit(problem, x):
    circuit = ParametricQuantumCircuit(problem.qubits)
    for _ in range(problem.layers):
        for q in range(problem.qubits):
            circuit.add_RY_gate(q, -x[q])  # Qulacs turns the other way: exp(+i t Y / 2)
            circuit.add_parametric_RZ_gate(q, 0)
            circuit.add_parametric_RY_gate(q, 0)
        for pair in problem.pairs:
            (circuit.add_CNOT_gate if problem.ring else circuit.add_CZ_gate)(*pair)
    return circuit


def prepare(**settings):
    problem = Problem(**settings)
    circuits = [row_circuit(problem, x) for x in problem.X]
    observable = Observable(problem.qubits)
    observable.add_operator(1, " ".join(f"Z {q}" for q in problem.observed))
    state = QuantumState(problem.qubits)
    angles = list(enumerate((-problem.w).ravel().tolist()))

    def job():
        values, jacobian = [], []
        for circuit in circuits:
            for k, angle in angles:
                circuit.set_parameter(k, angle)
            state.set_zero_state()
            circuit.update_quantum_state(state)
            values.append(observable.get_expectation_value(state))
            jacobian.append(circuit.backprop(observable))
        return problem.results(np.real(values), -np.array(jacobian))

    return job
