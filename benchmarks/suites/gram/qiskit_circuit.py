"""The problem's circuit in Qiskit, which sQUlearn builds on too."""

from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector

from benchmarks.suites.gram.problem import encode


def qiskit_circuit(qubits, layers):
    c, x = QuantumCircuit(qubits), ParameterVector("x", qubits)
    encode(x, qubits, layers, lambda q, t: c.ry(t, q), lambda q, t: c.rz(t, q), c.cz)
    return c
