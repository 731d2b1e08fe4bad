"""Damped Gauss-Newton steps, for a linear boundary between two classes on an exact device.

That problem is nearly logistic regression, so a few such steps do the work of dozens of L-BFGS's.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv
from scipy.special import expit

from qurious.models.variational._exact import MOST_SLOPES
from qurious.models.variational._objective import Objective
from qurious.models.variational._optimizers import Report, Schedule

_MOST_FREE = 150  # parameters; with more, L-BFGS's many cheap steps are quicker
# Nearly a full step at first; past the most, no step helps.
_FIRST_DAMPING, _MOST_DAMPING = 0.02, 1e6


def suits_newton(objective: Objective) -> bool:
    linear = bool(objective.held.any()) and objective.loss == "cross_entropy"
    small = len(objective.free) <= min(_MOST_FREE, MOST_SLOPES / len(objective.X))
    adjoint = objective.device.capabilities.adjoint is not None
    return adjoint and len(objective.readout.signs) == 2 and linear and small


def newton(objective: Objective, theta: NDArray, schedule: Schedule, report: Report) -> None:
    """Levenberg and Marquardt's method: damp more after a failed step, and less after a gain."""
    free, damping = objective.free, _FIRST_DAMPING
    regularisation, metric = objective.prior[1][free], objective.step_sizes[free] ** -2
    value, gradient = objective.value_and_gradient(theta := objective.settled(theta))
    while True:
        curvature = _curvature(objective, theta)
        while True:
            trial, matrix = theta.copy(), curvature + np.diag(regularisation + damping * metric)
            trial[free] -= dposv(matrix, gradient[free])[1]
            lower, slope = objective.value_and_gradient(trial)
            if lower <= value:
                break
            if (damping := 4 * damping) > _MOST_DAMPING:
                return
        report(trial, lower)
        if value - lower <= schedule.tol:
            return
        theta, value, gradient, damping = trial, lower, slope, damping / 4


def _curvature(objective: Objective, theta: NDArray) -> NDArray:
    """That by the free parameters, if log odds were linear in them. `theta` was just evaluated."""
    last = objective.exact_loss
    assert last
    low, high, low_offset, high_offset = theta[-4:].tolist()
    slopes = np.ones((len(objective.free), len(last.values)))
    slopes[:-4] = last.slopes.T[objective.free[:-4]] * (high - low)
    slopes[-4], slopes[-3], slopes[-2] = -last.values, last.values, -1
    chances = expit((high - low) * last.values + (high_offset - low_offset))
    return (slopes * (objective.shares * chances * (1 - chances))).dot(slopes.T)
