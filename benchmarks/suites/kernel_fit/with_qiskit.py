"""QSVC on the state-vector kernel of ry(x) on each qubit."""

from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit_machine_learning.algorithms import QSVC
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from sklearn.pipeline import make_pipeline

from benchmarks.suites.kernel_fit.problem import C, angles, qubits_for, timed


def statevector_kernel(qubits):
    circuit = QuantumCircuit(qubits)
    for q, x in enumerate(ParameterVector("x", qubits)):
        circuit.ry(x, q)
    return FidelityStatevectorKernel(feature_map=circuit, auto_clear_cache=False, enforce_psd=False)


def prepare(name):
    qubits = qubits_for(name)
    return timed(
        name,
        lambda: make_pipeline(angles(qubits), QSVC(quantum_kernel=statevector_kernel(qubits), C=C)),
    )
