"""The problem's circuit in Qiskit, which sQUlearn builds on too."""

from qiskit import QuantumCircuit


def qiskit_circuit(problem, x, w):
    circuit = QuantumCircuit(problem.qubits)
    weights = iter(w)
    for _ in range(problem.layers):
        for q in range(problem.qubits):
            circuit.ry(x[q], q)
            circuit.rz(next(weights), q)
            circuit.ry(next(weights), q)
        for pair in problem.pairs:
            (circuit.cx if problem.ring else circuit.cz)(*pair)
    return circuit
