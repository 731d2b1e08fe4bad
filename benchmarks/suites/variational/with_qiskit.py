"""Qiskit Machine Learning's EstimatorQNN, exact, with reverse-mode gradients."""

from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import SparsePauliOp
from qiskit_algorithms.gradients import ReverseEstimatorGradient
from qiskit_machine_learning.neural_networks import EstimatorQNN

from benchmarks.suites.variational.problem import QUBITS, Problem
from benchmarks.suites.variational.qiskit_circuit import qiskit_circuit


def prepare(**settings):
    circuit, x, w = qiskit_circuit()
    network = EstimatorQNN(
        circuit=circuit, observables=SparsePauliOp("Z".rjust(QUBITS, "I")), input_params=x,
        weight_params=w, estimator=StatevectorEstimator(), gradient=ReverseEstimatorGradient(),
        default_precision=0.0,
    )  # fmt: skip
    return Problem(**settings).job(
        lambda X, w: network.forward(X, w)[:, 0],
        lambda X, w, pull: pull @ network.backward(X, w)[1][:, 0],
    )
