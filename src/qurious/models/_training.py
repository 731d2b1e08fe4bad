"""One round of variational training: its options, its starting point and its stages."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.errors import BudgetExceededError
from qurious.models._memory import Memory
from qurious.models._objective import Objective
from qurious.models._optimizers import OPTIMIZERS, Schedule, lbfgs
from qurious.models._options import Options

_FOLDS = 3
_FEW_BENDS = 40
_FEW_MISTAKES = 0.03
_MANY_MISTAKES = 0.1
_ROWS_TO_COMPARE_STARTS = 32


class Progress(NamedTuple):
    theta: NDArray
    loss: float
    curved: bool


def train(
    objective: Objective,
    theta: NDArray,
    options: Options,
    memory: Memory,
    report: Callable[[Progress], bool],
    fresh: bool,
) -> str:
    """Call `report` after each step until it returns True, and return why training stopped.

    Exact L-BFGS first learns a nearly straight boundary, and curves it only if that validates.
    Other trainers cannot afford the check, and curve only where few weights could overfit.
    """
    n_steps, reason = 0, "converged"

    def step(best: NDArray, loss: float) -> None:
        nonlocal theta, n_steps, reason
        theta, n_steps = best, n_steps + 1
        reason = "max_iter" if n_steps == schedule.max_iter else reason
        if report(Progress(theta, float(loss), objective.curved)):
            reason = "callback"
        if reason != "converged":
            raise StopIteration

    if len(objective.readout.signs) == 1 or not len(theta):
        return reason
    try:
        if options.automatic and not objective.device.exact and memory.can_respond(objective):
            objective = replace(objective, response=memory.respond(objective, options.train_shots))
        schedule = options.schedule(objective)
        validating = schedule.optimizer == "lbfgs" and objective.exact
        if not validating and not objective.response and objective.ansatz.bends.sum() <= _FEW_BENDS:
            objective = replace(objective, curved=True)
        start = _best_start(objective, schedule) if fresh else theta
        OPTIMIZERS[schedule.optimizer](objective, start, schedule, step)
        if validating and reason == "converged" and not objective.curved:
            mistakes = objective.mistakes(theta)
            objective = replace(objective, curved=True, response=None)
            if not objective.device.exact:
                if (
                    mistakes < _MANY_MISTAKES * objective.sample_weight.sum()
                    or not memory.can_respond(objective)
                ):
                    return reason
                objective = replace(
                    objective, response=memory.respond(objective, options.train_shots)
                )
            if _validates(objective, start := objective.draw(), schedule, mistakes):
                # Its first steps are worse than the model in hand, so only the last is reported.
                step(*_minimum(objective, start, schedule))
    except BudgetExceededError:
        return "budget"
    except StopIteration:
        pass
    return reason


def _best_start(objective: Objective, schedule: Schedule) -> NDArray:
    starts = [objective.draw() for _ in range(objective.ansatz.n_starts)]
    if len(starts) == 1:
        return starts[0]
    sample = objective.subset(objective.rng.permutation(len(objective.X))[:_ROWS_TO_COMPARE_STARTS])
    if not objective.exact:
        return min(starts, key=lambda start: sample.value(start, shots=schedule.shots))
    # A few steps tell a start on a plateau from one above a valley.
    trials = [_minimum(sample, start, schedule._replace(max_iter=5)) for start in starts]
    return min(trials, key=lambda trial: trial[1])[0]


def _minimum(objective: Objective, start: NDArray, schedule: Schedule) -> tuple[NDArray, float]:
    last = start, np.inf

    def keep(theta: NDArray, loss: float) -> None:
        nonlocal last
        last = theta, loss

    lbfgs(objective, start, schedule, keep)
    return last


def _validates(objective: Objective, start: NDArray, schedule: Schedule, mistakes: float) -> bool:
    """Whether fits from `start` make clearly fewer than `mistakes` on rows that they never saw."""
    weights = objective.sample_weight
    if mistakes <= _FEW_MISTAKES * weights.sum():
        return False
    # Beat the count by its own standard error, so that luck alone seldom does.
    allowed = mistakes - np.sqrt(mistakes * weights.mean())
    folds = objective.rng.permutation(len(weights)) % _FOLDS
    for fold in range(_FOLDS):
        if allowed <= 0:
            break
        theta, _ = _minimum(objective.subset(folds != fold), start, schedule)
        allowed -= objective.subset(folds == fold).mistakes(theta)
    return allowed > 0
