"""Damped Gauss-Newton steps, for a linear boundary between two classes on an exact device.

That problem is nearly logistic regression, so a few such steps do the work of dozens of L-BFGS's,
and the `variational` benchmark is up to 2.7 times as fast for them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from qurious.models.variational._objective import ALL, Objective, Point
from qurious.models.variational._optimizers import Report, Schedule

# With more parameters, or more of them times rows, L-BFGS's many cheap steps are quicker.
_MOST_FREE, _MOST_SLOPES = 150, 40_000
# Nearly a full step at first; past the most, no step helps.
_FIRST_DAMPING, _MOST_DAMPING = 0.02, 1e6


def suits_newton(objective: Objective) -> bool:
    linear = bool(objective.held.any()) and objective.loss == "cross_entropy"
    small = len(objective.free) <= min(_MOST_FREE, _MOST_SLOPES / len(objective.X))
    adjoint = objective.device.capabilities.adjoint is not None
    return adjoint and len(objective.readout.signs) == 2 and linear and small


def newton(objective: Objective, theta: NDArray, schedule: Schedule, report: Report) -> None:
    """Levenberg and Marquardt's method: damp more after a failed step, and less after a gain."""
    free, damping = objective.free, _FIRST_DAMPING
    regularisation, metric = objective.prior[1][free], objective.step_sizes[free] ** -2
    here = objective.look(theta := objective.settled(theta))
    while True:
        gradient, curvature = _quadratic(objective, here)
        while True:
            trial = theta.copy()
            trial[free] -= dposv(curvature + np.diag(regularisation + damping * metric), gradient)[
                1
            ]
            there = objective.look(trial)
            if there.value <= here.value:
                break
            if (damping := 4 * damping) > _MOST_DAMPING:
                return
        report(trial, there.value)
        if here.value - there.value <= schedule.tol:
            return
        theta, here, damping = trial, there, damping / 4


def _quadratic(objective: Objective, here: Point) -> tuple[NDArray, NDArray]:
    """The gradient by the free parameters, and the curvature if log odds were linear in them."""
    free, (low, high) = objective.free, here.readout.scale
    weights = here.weights[: objective.circuit.n_weights]
    by_weight = objective.pull_back(weights, ALL, here.at, high - low, None, per_row=True)
    value, one = here.read[:, 0], np.ones(len(here.read))
    slopes = np.concatenate([by_weight.T[free[:-4]], [-value, value, -one, one]])
    errors = here.errors[:, 1]
    gradient = slopes.dot(here.shares * errors) + here.pull[free]
    slopes *= np.sqrt(here.shares * abs(errors) * (1 - abs(errors)))
    return gradient, slopes.dot(slopes.T)
