"""The objective on the exact simulator, with all that no step changes worked out beforehand.

A small circuit is simulated in less time than it takes to check and plan a request, or to find a
loss with NumPy. This gives what `Objective.value_and_gradient` would, without either.
"""

from __future__ import annotations

from math import exp, log
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Observables, expand_loads, per_circuit, trained_coefficients
from qurious.engine.jit import compiled_bare
from qurious.measurement import Basis, sums

if TYPE_CHECKING:
    from qurious.models.variational._objective import Objective

# Up to so many rows times weights, it is quicker to keep every row's derivatives from one pass than
# to make a second pass for their sum.
MOST_SLOPES = 40_000


class ExactLoss:
    """Call it with the parameters for the value and the gradient. Each call charges the device.

    After a call that took one pass, `values` and `slopes` hold each row's value and derivatives.
    """

    def __init__(self, objective: Objective) -> None:
        self._device, readout = objective.device, objective.readout
        circuit, X = expand_loads(objective.circuit, objective.X)
        self._X, self._n_weights = np.require(X, float, ["C", "W"]), circuit.n_weights
        (self._basis,), by_observable = _plan(circuit, readout.observables)
        self._is_one_pass = len(by_observable) == 2 and len(X) * circuit.n_weights <= MOST_SLOPES
        self._cotangents = np.empty((len(X), len(by_observable) - 1))
        # The read-out, where it is not among the parameters.
        self._fixed = np.concatenate([readout.scale, readout.offset])
        self._is_trained = objective.loss != "squared_error"
        truth = objective.truth if self._is_trained else 2 * objective.truth - 1
        self._arguments = (
            by_observable.take(readout.columns, axis=1),
            np.array(truth, float, order="C"),
            objective.shares,
            objective.loss == "cross_entropy",
            *objective.prior,
            np.empty((2, len(readout.columns))),
            self._cotangents,
        )

    @staticmethod
    def suits(objective: Objective) -> bool:
        """Whether the device is exact, and one basis measures fixed observables."""
        circuit, observables = objective.circuit, objective.readout.observables
        if objective.surrogate or not objective.device.capabilities.adjoint:
            return False
        return not trained_coefficients(observables) and len(_plan(circuit, observables)[0]) == 1

    def __call__(self, theta: NDArray) -> tuple[float, NDArray]:
        simulator = self._device.capabilities.adjoint
        assert simulator
        request, gradient = (self._basis, self._X, theta[: self._n_weights]), np.empty(len(theta))
        if self._is_one_pass:
            joint, self.slopes = simulator.differentiate(*request, None, True)
            self.values = joint[0]
        else:
            joint = simulator.weights(*request)
        if self._is_trained:
            last = slice(-len(self._fixed), None)
            readout, by_readout = theta[last], gradient[last]
        else:
            readout, by_readout = self._fixed, np.zeros(len(self._fixed))
        value = _loss(joint, theta, readout, *self._arguments, gradient, by_readout)
        if self._is_one_pass:
            gradient[: self._n_weights] += self._cotangents[:, 0].dot(self.slopes)
        else:
            by_weight = simulator.differentiate(*request, self._cotangents, False)[1]
            gradient[: self._n_weights] += by_weight
        return value, gradient


@per_circuit
def _plan(circuit: Circuit, observables: Observables) -> tuple[list[Basis], NDArray]:
    """The bases, and each observable as a sum of the first one's strings and the identity."""
    plan = sums(circuit, observables, False)
    return plan.bases, plan.matrix(np.empty(0))[[*plan.bases[0].columns, -1]]


@compiled_bare
def _loss(
    joint: NDArray,
    theta: NDArray,
    readout: NDArray,
    matrix: NDArray,
    truth: NDArray,
    shares: NDArray,
    is_cross_entropy: bool,
    centre: NDArray,
    regularisation: NDArray,
    scratch: NDArray,
    cotangents: NDArray,
    gradient: NDArray,
    by_readout: NDArray,
) -> float:
    """The objective, from the strings' `joint` weights, which `matrix` turns into observables.

    It fills `cotangents` with the derivatives by the strings and `gradient` with the prior's, and
    adds those by the scales and offsets to `by_readout`.
    """
    n_strings, n_scores, value = len(joint) - 1, matrix.shape[1], 0.0
    for j in range(len(theta)):
        gradient[j] = regularisation[j] * (theta[j] - centre[j])
        value += gradient[j] * (theta[j] - centre[j]) / 2
    for row in range(len(shares)):
        best, total, loss, scale = -np.inf, 0.0, 0.0, 1 / joint[n_strings, row]
        for c in range(n_scores):
            read = matrix[n_strings, c]
            for s in range(n_strings):
                read += matrix[s, c] * joint[s, row] * scale
            scratch[0, c], scratch[1, c] = read, read * readout[c] + readout[n_scores + c]
            best = max(best, scratch[1, c])
        if is_cross_entropy:  # the scores become probabilities
            for c in range(n_scores):
                behind = scratch[1, c] - best
                scratch[1, c] = exp(behind) if behind else 1.0
                total, loss = total + scratch[1, c], loss - truth[row, c] * behind
            loss += log(total)
        for s in range(n_strings):
            cotangents[row, s] = 0.0
        for c in range(n_scores):
            if is_cross_entropy:
                error = scratch[1, c] / total - truth[row, c]
            else:
                error = 2 * (scratch[1, c] - truth[row, c]) / n_scores
                loss += error * (scratch[1, c] - truth[row, c]) / 2
            error *= shares[row]
            by_readout[c] += error * scratch[0, c]
            by_readout[n_scores + c] += error
            for s in range(n_strings):
                cotangents[row, s] += error * readout[c] * matrix[s, c]
        value += shares[row] * loss
    return value
