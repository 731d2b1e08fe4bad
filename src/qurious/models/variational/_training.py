"""One round of variational training: where it measures, its starting point and its stages."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.errors import BudgetExceededError
from qurious.measurement import times_affordable
from qurious.models.variational._bayes import infer_parameters
from qurious.models.variational._memory import Memory
from qurious.models.variational._objective import Objective
from qurious.models.variational._optimizers import Schedule
from qurious.models.variational._response import MOST_SETTINGS
from qurious.models.variational._trainers import TRAINERS, Options, plan_steps

_FOLDS = 3  # of cross-validation; each is a whole non-linear fit
_FEW_BENDS = 40  # so few non-linear weights can be trained without cross-validation
# The share of training rows that a linear boundary must get wrong before a non-linear one is tried,
# where trying is free and where it costs shots.
_FEW_MISTAKES, _MANY_MISTAKES = 0.03, 0.1
_ROWS_TO_CURVE = 20  # fewer rows cannot show that a non-linear boundary is better
_TRIAL_SHOTS, _CHECK_SHOTS = 64, 128  # for each circuit of such a trial, and to count its mistakes
_ROWS_TO_COMPARE, _STEPS_TO_COMPARE = 32, 5  # enough to tell a plateau from the side of a valley
_NEAR = 0.5  # of the usual spread of a start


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

    L-BFGS without noise first learns a straight boundary, and curves it only if that proves better.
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
    n_new, memory.n_trained = len(objective.X) - memory.n_trained, len(objective.X)
    adjoint = objective.device.capabilities.adjoint
    try:
        if options.infers(objective.ansatz, len(objective.readout.signs)):
            theta, loss = infer_parameters(objective, memory, options.train_shots)
            return "callback" if report(Progress(theta, loss, curved=True)) else reason
        if options.automatic and not adjoint and memory.can_respond(objective):
            objective = replace(objective, response=memory.respond(objective, options.train_shots))
        schedule = plan_steps(options, objective, None if memory.pool is None else max(n_new, 0))
        validating = schedule.optimizer in ("newton", "lbfgs") and objective.noiseless
        if not validating and not objective.response:
            curved = objective.curved or bool(objective.ansatz.bends.sum() <= _FEW_BENDS)
            objective = replace(objective, curved=curved, pliant=adjoint is not None)
        start = _best_start(objective, schedule) if fresh else theta.copy()
        start[np.flatnonzero(objective.held)] = 0
        if schedule.optimizer == "natural":
            schedule = schedule._replace(curvature=memory.curvature(len(start)))
        TRAINERS[schedule.optimizer].minimize(objective, start, schedule, step)
        if validating and reason == "converged" and not objective.curved:
            mistakes = objective.mistakes(theta)
            objective = replace(objective, curved=True, response=None)
            # Its first steps are worse than the model in hand, so only the last is reported.
            if better := _curve(objective, mistakes, options, memory):
                step(*better)
    except BudgetExceededError:
        return "budget"
    except StopIteration:
        pass
    return reason


def _best_start(objective: Objective, schedule: Schedule) -> NDArray:
    if not objective.noiseless and schedule.optimizer in ("natural", "rotosolve"):
        # Gradients are large near zero, and a few shots cannot tell one random start from another.
        return objective.draw(1.0 if objective.ansatz.n_starts == 1 else _NEAR)
    starts = [objective.draw() for _ in range(objective.ansatz.n_starts)]
    if len(starts) == 1:
        return starts[0]
    sample = objective.subset(objective.rng.permutation(len(objective.X))[:_ROWS_TO_COMPARE])
    if not objective.noiseless:
        return min(starts, key=lambda start: sample.value(start, shots=schedule.shots))
    brief = schedule._replace(optimizer="lbfgs", max_iter=_STEPS_TO_COMPARE)
    return min((_minimum(sample, start, brief) for start in starts), key=lambda trial: trial[1])[0]


def _minimum(objective: Objective, start: NDArray, schedule: Schedule) -> tuple[NDArray, float]:
    last = start, np.inf

    def keep(theta: NDArray, loss: float) -> None:
        nonlocal last
        last = theta, loss

    TRAINERS[schedule.optimizer].minimize(objective, start, schedule, keep)
    return last


def _curve(
    objective: Objective, mistakes: NDArray, options: Options, memory: Memory
) -> tuple[NDArray, float] | None:
    """A curved fit and its loss, if it makes clearly fewer than the straight fit's `mistakes`."""
    weights, device = objective.sample_weight, objective.device
    sampler = device.capabilities.sampler
    if mistakes.sum() <= (_MANY_MISTAKES if sampler else _FEW_MISTAKES) * weights.sum():
        return None
    if sampler and not memory.knows(objective):
        # A trial costs far more than the straight fit, so a failed one waits for twice the rows.
        too_soon = len(weights) < max(_ROWS_TO_CURVE, 2 * memory.n_when_curved)
        if too_soon or times_affordable(device, MOST_SETTINGS, _TRIAL_SHOTS) < 2:
            return None
        memory.n_when_curved = len(weights)
    if sampler and memory.can_respond(objective):
        objective = replace(objective, response=memory.respond(objective, options.train_shots))
    start, schedule = objective.draw(), plan_steps(options, objective)
    if objective.noiseless:
        validated = _validated(objective, start, schedule, mistakes)
        return None if validated is None else _minimum(objective, validated, schedule)
    if objective.ansatz.bends.sum() > _FEW_BENDS:
        return None
    theta, loss = _minimum(objective, start, schedule)
    fewer = objective.mistakes(theta, min(device.shots or 1, _CHECK_SHOTS))
    return (theta, loss) if _lead(mistakes.sum(), fewer.sum(), weights) > 1 else None


def _validated(
    objective: Objective, start: NDArray, schedule: Schedule, mistakes: NDArray
) -> NDArray | None:
    """A fit from `start`, if such fits make clearly fewer mistakes on rows that they never saw.

    A lead of one standard error settles it. A far wider or poorer one does so in fewer folds.
    """
    folds = objective.rng.permutation(len(objective.X)) % _FOLDS
    fits, count = [], 0.0
    for fold in range(_FOLDS):
        fits.append(_minimum(objective.subset(folds != fold), start, schedule))
        count += objective.subset(folds == fold).mistakes(fits[-1][0]).sum()
        lead = _lead(mistakes[folds <= fold].sum(), count, objective.sample_weight)
        if abs(lead - 1) >= _FOLDS - 1 - fold:
            break
    return min(fits, key=lambda fit: fit[1])[0] if lead > 1 else None


def _lead(straight: float, curved: float, weights: NDArray) -> float:
    """The mistakes saved, in standard errors of their count."""
    return (straight - curved) / np.sqrt(max(straight, weights.mean()) * weights.mean())
