"""The exact simulator, through the call that users make."""

from benchmarks.suites.gradient.problem import Problem
from qurious import Circuit, Simulator, feature, weight


def prepare(shots=None, **settings):
    problem = Problem(**settings)
    circuit = Circuit(problem.qubits)
    for layer in range(problem.layers):
        for q in range(problem.qubits):
            k = 2 * (layer * problem.qubits + q)
            circuit = circuit.ry(q, feature(q)).rz(q, weight(k)).ry(q, weight(k + 1))
        for pair in problem.pairs:
            circuit = circuit.cx(*pair) if problem.ring else circuit.cz(*pair)
    device, w = Simulator(shots=shots, random_state=0), problem.w.ravel()
    return lambda: problem.results(*device.gradient(circuit, problem.pauli, problem.X, w))
