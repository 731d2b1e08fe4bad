"""One round of variational training: where it measures, its starting point and its stages."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.errors import BudgetExceededError
from qurious.measurement import jobs_are_scarce, spare_jobs, times_affordable
from qurious.models.variational._bayes import infer_parameters
from qurious.models.variational._correction import CorrectedSimulation, can_be_simulated
from qurious.models.variational._memory import Memory
from qurious.models.variational._objective import Objective
from qurious.models.variational._optimizers import Schedule
from qurious.models.variational._surrogate import MOST_BINDINGS
from qurious.models.variational._trainers import TRAINERS, Options, plan_steps

_FOLDS = 3  # of cross-validation; each is a whole non-linear fit
_FEW_NONLINEAR = 40  # so few non-linear weights can be trained without cross-validation
# The share of training rows that a linear boundary must get wrong before a non-linear one is tried,
# where trying is free and where it costs shots.
_FEW_MISTAKES, _MANY_MISTAKES = 0.03, 0.1
# With few weights, one start in six ends near the linear fit. So a fit that still gets this share
# of its rows wrong is given more starts.
_STUCK, _MORE_STARTS = 0.07, 2
_ROWS_FOR_NONLINEAR = 20  # fewer rows cannot show that a non-linear boundary is better
_TRIAL_SHOTS, _CHECK_SHOTS = 64, 128  # for each circuit of such a trial, and to count its mistakes
_ROWS_TO_COMPARE, _STEPS_TO_COMPARE = 32, 5  # enough to tell a plateau from the side of a valley
# Of the usual spread of a start. Nearer zero, a model of the circuit is quicker to learn.
_NEAR, _NEARER = 0.5, 0.3
_MOST_CHECKS = 3  # of a simulated fit on the device; the second seldom finds a difference
_INTERRUPTED = ("budget", "callback")


class Progress(NamedTuple):
    """The parameters after a step, or else after a correction from the device."""

    theta: NDArray
    loss: float
    nonlinear: bool
    is_step: bool = True


class _Fit(NamedTuple):
    """The arguments of `minimum`."""

    objective: Objective
    theta: NDArray
    schedule: Schedule


def train(
    objective: Objective,
    theta: NDArray,
    options: Options,
    memory: Memory,
    report: Callable[[Progress], bool],
    fresh: bool,
) -> str:
    """Call `report` after each step until it returns True, and return why training stopped.

    Where jobs are scarce, a trainer that is named but not given `max_iter` has few steps, so it
    starts from the result of the automatic training.
    """
    if objective.n_classes == 1 or not len(theta):
        return "converged"
    n_new, memory.n_trained = len(objective.X) - memory.n_trained, len(objective.X)
    if options.automatic or options.max_iter or not _may_simulate(objective):
        return _train(objective, theta, options, memory, report, fresh, n_new)
    last = Progress(theta, np.inf, objective.nonlinear)

    def keep(progress: Progress) -> bool:
        nonlocal last
        return report(last := progress)

    automatic = replace(options, optimizer="auto", batch_size=None, learning_rate=None)
    if (reason := _train(objective, theta, automatic, memory, keep, fresh, n_new)) in _INTERRUPTED:
        return reason
    objective = replace(objective, nonlinear=last.nonlinear)
    return _train(
        objective, last.theta, replace(options, refines=True), memory, report, False, n_new
    )


def _train(
    objective: Objective,
    theta: NDArray,
    options: Options,
    memory: Memory,
    report: Callable[[Progress], bool],
    fresh: bool,
    n_new: int,
) -> str:
    """Without noise, a linear boundary is learnt first, and a non-linear one may then replace it.

    It does only if it proves better. Noisy trainers cannot afford the check, so they are non-linear
    only with few weights, which cannot overfit.
    """
    n_steps, reason = 0, "converged"

    def step(best: NDArray, loss: float) -> None:
        nonlocal theta, n_steps, reason
        theta, n_steps = best, n_steps + 1
        if n_steps == schedule.max_iter:
            reason = "budget" if n_steps < (options.max_iter or 0) else "max_iter"
        if report(Progress(theta, float(loss), objective.nonlinear)):
            reason = "callback"
        if reason != "converged":
            raise StopIteration

    adjoint = objective.device.capabilities.adjoint
    try:
        if options.infers(objective.ansatz, objective.n_classes):
            theta, loss = infer_parameters(objective, memory, options.train_shots)
            return "callback" if report(Progress(theta, loss, nonlinear=True)) else reason
        if options.automatic and not adjoint:
            objective = _with_surrogate(objective, options, memory)
        schedule = plan_steps(options, objective, None if memory.pool is None else max(n_new, 0))
        validating = schedule.optimizer in ("newton", "lbfgs") and objective.noiseless
        if not (validating or objective.surrogate or options.refines):
            nonlinear = objective.nonlinear or _has_few_nonlinear(objective)
            objective = replace(objective, nonlinear=nonlinear, penalise_only=adjoint is not None)
        start = _best_start(objective, schedule) if fresh else theta.copy()
        start[np.flatnonzero(objective.held)] = 0
        if schedule.optimizer == "natural":
            schedule = schedule._replace(curvature=memory.curvature(len(start)))
        with suppress(StopIteration):
            TRAINERS[schedule.optimizer].minimize(objective, start, schedule, step)
        if isinstance(objective.surrogate, CorrectedSimulation) and reason != "callback":
            for theta, loss in _corrections(objective, theta, schedule, memory):  # noqa: B020
                report(Progress(theta, loss, objective.nonlinear, is_step=False))
            objective = replace(objective, surrogate=memory.simulation(objective))
        if validating and reason == "converged" and not objective.nonlinear:
            linear = _Fit(objective, theta, schedule)
            objective = replace(objective, nonlinear=True, surrogate=None)
            # Its first steps are worse than the model in hand, so only the last is reported.
            if better := _try_nonlinear(objective, linear, options, memory):
                step(*better)
    except BudgetExceededError:
        return "budget"
    except StopIteration:
        pass
    return reason


def _may_simulate(objective: Objective) -> bool:
    request = objective.circuit, objective.readout.observables
    return jobs_are_scarce(objective.device) and can_be_simulated(*request)


def _with_surrogate(objective: Objective, options: Options, memory: Memory) -> Objective:
    """The objective on a stand-in for a sampled device, if there is one that serves."""
    if memory.can_measure_surrogate(objective):
        surrogate = memory.measured_surrogate(objective, options.train_shots)
        return replace(objective, surrogate=surrogate)
    if _may_simulate(objective):
        return replace(objective, surrogate=memory.simulation(objective))
    return objective


def _corrections(
    objective: Objective, theta: NDArray, schedule: Schedule, memory: Memory, n_kept: int = 0
) -> Iterator[tuple[NDArray, float]]:
    """Check a simulated fit on the device, and yield a new fit each time that the two differ.

    Checks after the first leave `n_kept` jobs, besides the one for a prediction.
    """
    for _ in range(_MOST_CHECKS):
        if not memory.correct_simulation(objective, theta, schedule.shots):
            return
        corrected = replace(objective, surrogate=memory.simulation(objective))
        theta, _ = minimum(corrected, theta, schedule)
        yield theta, corrected.value(theta)
        if spare_jobs(objective.device) <= n_kept:
            return


def _best_start(objective: Objective, schedule: Schedule) -> NDArray:
    is_frugal = schedule.optimizer in ("model_based", "natural", "rotosolve")
    if not objective.noiseless and (is_frugal or jobs_are_scarce(objective.device)):
        # Gradients are large near zero, and a few shots cannot tell one random start from another.
        reach = _NEARER if schedule.optimizer == "model_based" else _NEAR
        return objective.draw(1.0 if objective.ansatz.n_starts == 1 else reach)
    starts = [objective.draw() for _ in range(objective.ansatz.n_starts)]
    if len(starts) == 1:
        return starts[0]
    sample = objective.subset(objective.rng.permutation(len(objective.X))[:_ROWS_TO_COMPARE])
    if not objective.noiseless:
        return min(starts, key=lambda start: sample.value(start, shots=schedule.shots))
    brief = schedule._replace(optimizer="lbfgs", max_iter=_STEPS_TO_COMPARE)
    return min((minimum(sample, start, brief) for start in starts), key=lambda trial: trial[1])[0]


def minimum(objective: Objective, start: NDArray, schedule: Schedule) -> tuple[NDArray, float]:
    last = start, np.inf

    def keep(theta: NDArray, loss: float) -> None:
        nonlocal last
        last = theta, loss

    TRAINERS[schedule.optimizer].minimize(objective, start, schedule, keep)
    return last


def _try_nonlinear(
    objective: Objective, linear: _Fit, options: Options, memory: Memory
) -> tuple[NDArray, float] | None:
    """A non-linear fit and its loss, if it clearly makes fewer than the linear fit's mistakes."""
    weights, device = objective.sample_weight, objective.device
    sampler, mistakes = device.capabilities.sampler, linear.objective.mistakes(linear.theta)
    costs_shots = sampler and not _may_simulate(objective)
    if mistakes.sum() <= (_MANY_MISTAKES if costs_shots else _FEW_MISTAKES) * weights.sum():
        return None
    if sampler and not memory.knows(objective):
        # A trial costs far more than the linear fit, so a failed one waits for twice the rows.
        too_soon = len(weights) < max(_ROWS_FOR_NONLINEAR, 2 * memory.n_when_tried)
        if too_soon or times_affordable(device, MOST_BINDINGS, _TRIAL_SHOTS) < 2:
            return None
        memory.n_when_tried = len(weights)
    if sampler:
        objective = _with_surrogate(objective, options, memory)
    simulated = isinstance(objective.surrogate, CorrectedSimulation)
    too_many = not _has_few_nonlinear(objective)
    if (simulated and spare_jobs(device) < 2) or (too_many and not objective.noiseless):
        return None
    start, schedule = objective.draw(), plan_steps(options, objective)
    # The deeper circuit has more noise, so a fit that the device has not seen is judged there.
    judged_on_device = simulated or not objective.noiseless
    if too_many or not judged_on_device:
        if (validated := _validated(_Fit(objective, start, schedule), linear)) is None:
            return None
        start = validated
    theta, loss = fit = minimum(objective, start, schedule)
    if not judged_on_device:
        return fit
    if simulated:
        if objective.mistakes(theta).sum() >= mistakes.sum():
            return None
        *_, (theta, loss) = fit, *_corrections(objective, theta, schedule, memory, n_kept=1)
    fewer = replace(objective, surrogate=None).mistakes(theta, min(device.shots or 1, _CHECK_SHOTS))
    # A simulated fit has won once already, so the device need only agree.
    least = 0 if simulated else 1
    return (theta, loss) if _margin(mistakes.sum(), fewer.sum(), weights) > least else None


def _validated(nonlinear: _Fit, linear: _Fit) -> NDArray | None:
    """A non-linear fit, if such fits beat linear ones on rows that neither saw.

    They must win by one standard error. Folds are skipped once the margin is far from that.
    """
    objective, start, schedule = nonlinear
    folds = objective.rng.permutation(len(objective.X)) % _FOLDS
    fits, count, to_beat = [], 0.0, 0.0
    for fold in range(_FOLDS):
        seen, unseen = folds != fold, folds == fold
        fits.append(_best_fit(objective.subset(seen), start, schedule))
        count += objective.subset(unseen).mistakes(fits[-1][0]).sum()
        refitted, _ = minimum(linear.objective.subset(seen), linear.theta, linear.schedule)
        to_beat += linear.objective.subset(unseen).mistakes(refitted).sum()
        margin = _margin(to_beat, count, objective.sample_weight)
        if abs(margin - 1) >= _FOLDS - 1 - fold:
            break
    return min(fits, key=lambda fit: fit[1])[0] if margin > 1 else None


def _best_fit(objective: Objective, start: NDArray, schedule: Schedule) -> tuple[NDArray, float]:
    """The `minimum` from `start`, or from other starts if that one seems stuck."""
    best = minimum(objective, start, schedule)
    for _ in range(_MORE_STARTS if _has_few_nonlinear(objective) else 0):
        if objective.mistakes(best[0]).sum() <= _STUCK * objective.sample_weight.sum():
            break
        best = min(best, minimum(objective, objective.draw(), schedule), key=lambda fit: fit[1])
    return best


def _has_few_nonlinear(objective: Objective) -> bool:
    return bool(objective.ansatz.is_nonlinear.sum() <= _FEW_NONLINEAR)


def _margin(linear: float, nonlinear: float, weights: NDArray) -> float:
    """The mistakes saved, in standard errors of their count."""
    return (linear - nonlinear) / np.sqrt(max(linear, weights.mean()) * weights.mean())
