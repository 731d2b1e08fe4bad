"""QSVC on the fidelity kernel of ry(x) on each qubit, with the Qulacs executor.

Its projected kernel is many times slower, so it is left out.
"""

from sklearn.pipeline import make_pipeline
from squlearn import Executor
from squlearn.encoding_circuit import LayeredEncodingCircuit
from squlearn.kernel import QSVC, FidelityKernel

from benchmarks.suites.kernel_fit.problem import C, angles, qubits_for, timed


def prepare(name):
    qubits = qubits_for(name)
    encoding = LayeredEncodingCircuit(qubits)
    encoding.Ry("x")

    def make_model():
        return make_pipeline(
            angles(qubits), QSVC(FidelityKernel(encoding, Executor("qulacs")), C=C)
        )

    return timed(name, make_model)
