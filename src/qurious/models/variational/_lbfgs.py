"""Limited-memory BFGS, as in Nocedal and Wright's Numerical Optimization, sections 7.2 and 3.5.

SciPy's takes longer over a step than a small circuit does. This one has the same constants and the
same rule for stopping.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.engine.jit import compiled_bare
from qurious.models.variational._objective import Objective
from qurious.models.variational._optimizers import Report, Schedule

_FIRST_STEP = 0.02  # of the step sizes; a long one would wrap angles round, into a poor minimum
_MEMORY, _MOST_TRIALS = 10, 20  # steps that shape the next one, and points tried along one line
# Wolfe's conditions: a step gains this share of what its slope foretold, and flattens it to this.
_ENOUGH, _FLATTER = 1e-3, 0.9
_LONGER = 4  # times the last advance, while the slope stays steep


class _Point(NamedTuple):
    """A point at `length` along a line, where the objective has `slope` in that direction."""

    length: float
    slope: float
    theta: NDArray
    value: float
    gradient: NDArray


def lbfgs(objective: Objective, theta: NDArray, schedule: Schedule, report: Report) -> None:
    """Descend on all the rows, until a step gains less than `schedule.tol`."""
    metric, trials = np.zeros(len(theta)), count(1)
    metric[objective.free] = (_FIRST_STEP * objective.step_sizes[objective.free]) ** 2
    steps, changes = np.empty((2, _MEMORY, len(theta)))
    direction, scratch, n_known = np.empty(len(theta)), np.empty((2, _MEMORY)), 0

    def evaluate(point: NDArray) -> tuple[float, NDArray]:
        if schedule.counts_trials and next(trials) > schedule.max_iter:
            raise StopIteration
        return objective.value_and_gradient(point, shots=schedule.shots)

    value, gradient = evaluate(theta := objective.settled(theta))
    for _ in range(schedule.max_iter):
        slope = _direction(gradient, metric, steps, changes, n_known, scratch, direction)
        if not slope < 0:
            return
        start, first = (
            _Point(0.0, slope, theta, value, gradient),
            1 if n_known else (-slope) ** -0.5,
        )
        if (end := _line_search(evaluate, start, direction, first)) is start:
            return
        if end.slope > slope:  # which is positive curvature
            np.subtract(end.theta, theta, out=steps[n_known % _MEMORY])
            np.subtract(end.gradient, gradient, out=changes[n_known % _MEMORY])
            n_known += 1
        _, _, theta, value, gradient = end
        report(theta, value)
        if start.value - value <= schedule.tol * max(abs(start.value), 1):
            return


def _line_search(
    evaluate: Callable[[NDArray], tuple[float, NDArray]],
    start: _Point,
    direction: NDArray,
    length: float,
) -> _Point:
    """A point that meets Wolfe's conditions, or else the lowest found, which may be `start`."""
    low, high = start, None
    for _ in range(_MOST_TRIALS):
        value, gradient = evaluate(theta := start.theta + length * direction)
        here, before = _Point(length, float(gradient.dot(direction)), theta, value, gradient), low
        if value > min(start.value + _ENOUGH * length * start.slope, low.value):
            high = here
        elif here.slope >= _FLATTER * start.slope:
            return here
        else:
            low = here
        length = _between(low, high) if high else length + _LONGER * (length - before.length)
    return low


def _between(low: _Point, high: _Point) -> float:
    """The minimum of the parabola through two points, kept away from both."""
    span = high.length - low.length
    fall = -low.slope * span
    share = fall / (2 * max(high.value - low.value + fall, fall))
    return low.length + span * max(share, 0.1)


@compiled_bare
def _direction(
    gradient: NDArray,
    metric: NDArray,
    steps: NDArray,
    changes: NDArray,
    n_known: int,
    scratch: NDArray,
    direction: NDArray,
) -> float:
    """Fill `direction` by the two-loop recursion, and return the slope along it.

    Step k and the change that it made in the gradient are in the rows k % `_MEMORY`.
    """
    size, oldest, scale = len(gradient), max(n_known - _MEMORY, 0), 1.0
    for j in range(size):
        direction[j] = -gradient[j]
    for known in range(n_known - 1, oldest - 1, -1):
        k, curvature, along, length = known % _MEMORY, 0.0, 0.0, 0.0
        for j in range(size):
            curvature += steps[k, j] * changes[k, j]
            along += steps[k, j] * direction[j]
            length += metric[j] * changes[k, j] ** 2
        scratch[0, k], scratch[1, k] = curvature, along / curvature
        scale = curvature / length if known == n_known - 1 else scale
        for j in range(size):
            direction[j] -= along / curvature * changes[k, j]
    for j in range(size):
        direction[j] *= scale * metric[j]
    for known in range(oldest, n_known):
        k, along = known % _MEMORY, 0.0
        for j in range(size):
            along += changes[k, j] * direction[j]
        along = scratch[1, k] - along / scratch[0, k]
        for j in range(size):
            direction[j] += along * steps[k, j]
    slope = 0.0
    for j in range(size):
        slope += gradient[j] * direction[j]
    return slope
