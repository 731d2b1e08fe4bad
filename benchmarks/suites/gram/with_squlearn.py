"""sQUlearn's fidelity kernel on its Qulacs executor, without its cache of earlier calls."""

from squlearn import Executor
from squlearn.encoding_circuit import QiskitEncodingCircuit
from squlearn.kernel import FidelityKernel

from benchmarks.suites.gram.problem import results, rows_of
from benchmarks.suites.gram.qiskit_circuit import qiskit_circuit


def prepare(qubits, layers, rows):
    X, encoding = rows_of(qubits, rows), QiskitEncodingCircuit(qiskit_circuit(qubits, layers))
    return lambda: results(FidelityKernel(encoding, Executor("qulacs")).evaluate(X))
