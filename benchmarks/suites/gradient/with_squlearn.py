"""sQUlearn's low-level QNN on its Qulacs executor."""

from qiskit.circuit import ParameterVector
from squlearn import Executor
from squlearn.encoding_circuit import QiskitEncodingCircuit
from squlearn.observables import CustomObservable
from squlearn.qnn.lowlevel_qnn import LowLevelQNN

from benchmarks.suites.gradient.problem import Problem
from benchmarks.suites.gradient.qiskit_circuit import qiskit_circuit


def prepare(**settings):
    problem = Problem(**settings)
    x, w = ParameterVector("x", problem.qubits), ParameterVector("p", problem.w.size)
    network = LowLevelQNN(
        QiskitEncodingCircuit(qiskit_circuit(problem, x, w)),
        CustomObservable(problem.qubits, problem.pauli),
        Executor("qulacs"),
        num_features=problem.qubits,
        caching=False,  # or a repeat would only look its answer up
    )

    def job():
        found = network.evaluate(problem.X, problem.w.ravel(), [], "f", "dfdp")
        return problem.results(found["f"], found["dfdp"])

    return job
