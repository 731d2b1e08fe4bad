"""Optimisers. Each calls `report(theta, loss)` after every step, with its best parameters so far.

`report` raises StopIteration to end the training.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.models.variational._objective import ALL, Objective, Rows

Report = Callable[[NDArray, float], None]


class Schedule(NamedTuple):
    """What a trainer is to do. The natural gradient chooses any batch or shots left None.

    It also starts with the last `n_new` rows, plans on `share` of the budget that is left, and goes
    on from `curvature`, which it updates in place. With `counts_trials`, each point that L-BFGS
    tries counts towards `max_iter`.
    """

    optimizer: str
    max_iter: int
    tol: float
    learning_rate: float
    batch_size: int | None
    shots: int | None
    n_new: int = 0
    share: float = 1.0
    curvature: NDArray | None = None
    counts_trials: bool = False


def adam(objective: Objective, theta: NDArray, schedule: Schedule, report: Report) -> None:
    """Adam, with Kingma and Ba's constants. Noisy steps are averaged, the later weighing more."""
    first, second, average = np.zeros((3, len(theta)))
    for step, rows in enumerate(batches(objective, schedule), start=1):
        loss, gradient = objective.value_and_gradient(theta, rows, schedule.shots)
        first = 0.9 * first + 0.1 * gradient
        second = 0.999 * second + 0.001 * gradient**2
        direction = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)
        theta = theta - schedule.learning_rate * direction
        noiseless = rows is ALL and objective.noiseless
        average = theta if noiseless else average + (theta - average) * 4 / (step + 3)
        report(average, loss)
        if noiseless and abs(gradient).max() < schedule.tol:
            return


def spsa(objective: Objective, theta: NDArray, schedule: Schedule, report: Report) -> None:
    """Simultaneous perturbation, with Spall's gains: two losses a step, for any parameters."""
    size, patience = 0.0, 0.1 * schedule.max_iter
    for step, rows in enumerate(batches(objective, schedule), start=1):
        signs, reach = objective.rng.choice([-1.0, 1.0], len(theta)), 0.1 / step**0.101
        signs[np.flatnonzero(objective.held)] = 0
        sides = [theta + reach * signs, theta - reach * signs]
        up, down = objective.values(sides, rows, schedule.shots)
        slope = (up - down) / (2 * reach)
        # Dividing by the typical slope makes the rate an angle, whatever the loss's scale.
        size += (slope**2 - size) / min(step, 50)
        rate = schedule.learning_rate * ((1 + patience) / (step + patience)) ** 0.602
        theta = theta - rate * slope / (np.sqrt(size) + 1e-12) * signs
        report(theta, (up + down) / 2)


def batches(objective: Objective, schedule: Schedule) -> Iterator[Rows]:
    """The rows of each step, from shuffled passes."""
    n_rows, size = len(objective.X), schedule.batch_size
    queue = np.empty(0, int)
    for _ in range(schedule.max_iter):
        if size is None or size >= n_rows:
            yield ALL
            continue
        if len(queue) < size:
            queue = np.concatenate([queue, objective.rng.permutation(n_rows)])
        yield queue[:size]
        queue = queue[size:]
