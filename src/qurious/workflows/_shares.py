"""Divide one budget between learning and scoring, where it has to cover both."""

import sys
from collections.abc import Callable
from dataclasses import astuple, replace
from functools import partial
from typing import Any, NamedTuple

from qurious.devices import Budget, Device, Emulator, Ledger, emulator
from qurious.errors import BudgetExceededError, InputError, TooLargeError
from qurious.workflows._run import Run
from qurious.workflows._settings import Settings
from qurious.workflows._split import Split

# The rest of a costly device's budget pays for scoring the model once.
_TRAINING_SHARE = 0.75


class Shares(NamedTuple):
    """The arguments of `run` that limit its learning, the jobs of its scoring, and the two."""

    budget: Budget | None
    scoring_jobs: int | None = None
    total: Budget | None = None


def is_costly(device: Device) -> bool:
    """Whether its time is real, so that controls and learning curves must not run on it."""
    return device.paid or device.physical


def shares(
    data: Split,
    settings: Settings,
    device: Device,
    rehearse: Callable[[Shares], tuple[Run, Device]] | None = None,
) -> Shares:
    """A limit on jobs covers scoring on any device, and so do the others on a costly one.

    Limits on jobs, and all those of a paid device, are first tried out by `rehearse`, which is
    `rehearsal` unless it is given. So training is never paid for if scoring then could not be.

    Raises `InputError` if scoring's jobs leave none for learning, and `BudgetExceededError` if a
    paid device's other limits would end the run before its score.
    """
    rehearse = rehearse or partial(rehearsal, data, settings, device)
    budget, total = settings.budget, None
    if is_costly(device) and (total := _tightest(budget, device.budget)):
        limits = {
            name: limit and type(limit)(_TRAINING_SHARE * limit)
            for name, limit in vars(total).items()
        }
        budget = Budget(**limits | {"labels": total.labels, "jobs": total.jobs})
    if budget is None or budget.jobs is None or device.exact:
        if budget and device.paid:
            rehearse(Shares(budget, None, total))
        return Shares(budget, None, total)
    n_scoring = 1
    if budget.jobs > n_scoring:
        learning = replace(budget, jobs=budget.jobs - 1)
        try:
            rehearse(Shares(learning, 1, total))
        except BudgetExceededError:  # count the jobs that scoring takes if they are not limited
            unlimited = Shares(learning, sys.maxsize, total and replace(total, jobs=None))
            n_scoring = rehearse(unlimited)[0].scoring_cost.jobs
    if budget.jobs <= n_scoring:
        raise InputError(
            f"Learning needs 1 job at least and scoring needs {n_scoring:,}, but the limit on jobs "
            f"is {budget.jobs:,}. Raise it to {n_scoring + 1:,}."
        )
    return Shares(replace(budget, jobs=budget.jobs - n_scoring), n_scoring, total)


def rehearsal(
    data: Split,
    settings: Settings,
    device: Device,
    limits: Shares,
    noisy: bool = False,
    **options: Any,
) -> tuple[Run, Device]:
    """Learn and score on an emulator of `device`, and return that run and the emulator.

    If the circuit is too large to simulate, the emulator is a blank one, which counts costs.
    """

    def run_on(free: Device) -> tuple[Run, Device]:
        try:
            with Ledger(apart=True):
                return settings.train(data, free, curve=False, **options, **limits._asdict()), free
        except BudgetExceededError as refusal:
            raise BudgetExceededError(
                "The limits are too low to train the model and score it, so nothing is sent. "
                f"{refusal}"
            ) from refusal

    try:
        return run_on(emulator(device, noisy=noisy))
    except TooLargeError:
        if not isinstance(plain := emulator(device), Emulator):
            raise
    return run_on(replace(plain, blank=True))


def _tightest(*budgets: Budget | None) -> Budget | None:
    """The lowest of each limit, or None if there is no budget."""
    if not (given := [astuple(budget) for budget in budgets if budget]):
        return None
    return Budget(*(min({*limits} - {None}, default=None) for limits in zip(*given, strict=True)))
