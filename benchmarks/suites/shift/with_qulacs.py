"""Qulacs, changing one parameter between runs. Counts are binomial draws."""

import numpy as np
from qulacs import Observable, QuantumState

from benchmarks.suites.gradient.problem import Problem
from benchmarks.suites.gradient.with_qulacs import row_circuit
from benchmarks.suites.shift import SHOTS
from benchmarks.suites.shift.rule import from_counts


def prepare(**settings):
    problem, rng = Problem(**settings), np.random.default_rng(0)
    circuits = [row_circuit(problem, x) for x in problem.X]
    observable, state = Observable(problem.qubits), QuantumState(problem.qubits)
    observable.add_operator(1, " ".join(f"Z {q}" for q in problem.observed))
    angles = list(enumerate((-problem.w).ravel().tolist()))

    def value(circuit, k, shift):
        circuit.set_parameter(k, angles[k][1] - shift)
        state.set_zero_state()
        circuit.update_quantum_state(state)
        circuit.set_parameter(*angles[k])
        return observable.get_expectation_value(state).real

    def job():
        moves = [(0, 0), *((k, sign * np.pi / 2) for sign in (1, -1) for k, _ in angles)]
        for circuit in circuits:
            for pair in angles:
                circuit.set_parameter(*pair)
        exact = np.array([[value(circuit, *move) for move in moves] for circuit in circuits])
        return from_counts(problem, exact, SHOTS, rng)

    return job
