"""sQUlearn's low-level QNN on its Qulacs executor."""

from squlearn import Executor
from squlearn.encoding_circuit import QiskitEncodingCircuit
from squlearn.observables import SinglePauli
from squlearn.qnn.lowlevel_qnn import LowLevelQNN

from benchmarks.suites.variational.problem import QUBITS, WIDTH, Problem
from benchmarks.suites.variational.qiskit_circuit import qiskit_circuit


def prepare(**settings):
    parts = QiskitEncodingCircuit(qiskit_circuit()[0]), SinglePauli(QUBITS, 0), Executor("qulacs")
    network = LowLevelQNN(*parts, num_features=WIDTH, caching=False)
    return Problem(**settings).job(
        lambda X, w: network.evaluate(X, w, [], "f")["f"],
        lambda X, w, pull: pull @ network.evaluate(X, w, [], "dfdp")["dfdp"],
    )
