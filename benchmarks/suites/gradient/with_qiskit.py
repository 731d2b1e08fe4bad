"""Qiskit Machine Learning's EstimatorQNN, exact, with reverse-mode gradients."""

from qiskit.circuit import ParameterVector
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import SparsePauliOp
from qiskit_algorithms.gradients import ReverseEstimatorGradient
from qiskit_machine_learning.neural_networks import EstimatorQNN

from benchmarks.suites.gradient.problem import Problem
from benchmarks.suites.gradient.qiskit_circuit import qiskit_circuit


def prepare(**settings):
    problem = Problem(**settings)
    x, w = ParameterVector("x", problem.qubits), ParameterVector("w", problem.w.size)
    network = EstimatorQNN(
        circuit=qiskit_circuit(problem, x, w),
        observables=SparsePauliOp(problem.pauli[::-1]),
        input_params=list(x),
        weight_params=list(w),
        estimator=StatevectorEstimator(),
        gradient=ReverseEstimatorGradient(),
        default_precision=0.0,
    )
    inputs = problem.X, problem.w.ravel()
    return lambda: problem.results(
        network.forward(*inputs)[:, 0], network.backward(*inputs)[1][:, 0]
    )
