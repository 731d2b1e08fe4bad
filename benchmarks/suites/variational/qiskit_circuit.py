"""The problem's circuit in Qiskit, which sQUlearn builds on too."""

from math import prod

from qiskit.circuit import ParameterVector, QuantumCircuit

from benchmarks.suites.variational.problem import QUBITS, SHAPE, WIDTH, layers


def qiskit_circuit():
    circuit = QuantumCircuit(QUBITS)
    x, w = ParameterVector("x", WIDTH), ParameterVector("p", prod(SHAPE))
    layers(x, w, circuit.ry, circuit.cz)
    return circuit, list(x), list(w)
