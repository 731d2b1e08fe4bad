"""Every default, or the peers' kernel on the peers' features."""

from sklearn.pipeline import make_pipeline

from benchmarks.suites.kernel_fit.problem import C, angles, qubits_for, timed
from qurious import Circuit, KernelClassifier, feature


def prepare(name, same):
    if not same:
        return timed(name, KernelClassifier)
    encoding = Circuit(qubits := qubits_for(name))
    for q in range(qubits):
        encoding = encoding.ry(q, feature(q))
    options = {"encoding": encoding, "gamma": C, "scale": False}
    return timed(
        name, lambda: make_pipeline(angles(qubits), KernelClassifier("fidelity", **options))
    )
