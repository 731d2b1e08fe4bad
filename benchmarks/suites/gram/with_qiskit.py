"""Qiskit Machine Learning's state-vector kernel, which prepares each row once."""

from qiskit_machine_learning.kernels import FidelityStatevectorKernel

from benchmarks.suites.gram.problem import results, rows_of
from benchmarks.suites.gram.qiskit_circuit import qiskit_circuit


def prepare(qubits, layers, rows):
    X = rows_of(qubits, rows)
    kernel = FidelityStatevectorKernel(
        feature_map=qiskit_circuit(qubits, layers), enforce_psd=False
    )
    return lambda: results(kernel.evaluate(X))
