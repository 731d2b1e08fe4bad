"""Divide one budget between learning and scoring, where it has to cover both."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import astuple, replace
from functools import partial
from typing import Any, NamedTuple

from qurious.devices import Budget, Device, Emulator, Ledger, Timing, emulator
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


def _imitates_paid(device: Device) -> bool:
    """Whether it is free, but has a processor's queue and prices, as a fake back end does."""
    return device.queued and device.timing != Timing() and not is_costly(device)


def shares(
    data: Split,
    settings: Settings,
    device: Device,
    rehearse: Callable[[Shares], tuple[Run, Device]] | None = None,
) -> Shares:
    """A limit on jobs covers scoring on any device, and so do the others on a costly one.

    A fake back end follows the paid device that it imitates. But it refuses no limits that can pay
    for learning alone: scoring then comes on top, as on any free device, and `uncovered` says so.

    Limits on jobs, and all those of a paid device, are first tried out by `rehearse`, which is
    `rehearsal` unless it is given. So training is never paid for if scoring then could not be.

    Raises `InputError` if scoring's jobs leave none for learning, and `BudgetExceededError` if a
    paid device's other limits would end the run before its score.
    """
    # Only a noisy copy prices each shot as a fake back end does, and so agrees with its dry run.
    rehearse = rehearse or partial(rehearsal, data, settings, device, noisy=_imitates_paid(device))
    total = _tightest(settings.budget, device.budget)
    if _imitates_paid(device):
        with suppress(BudgetExceededError):
            return _divide(settings.budget, total, device, rehearse)
    return _divide(settings.budget, total if is_costly(device) else None, device, rehearse)


def uncovered(settings: Settings, device: Device, limits: Shares) -> Iterator[str]:
    """Say so if a fake back end goes on under limits that the real processor would refuse."""
    if _imitates_paid(device) and settings.budget and limits.total is None:
        yield (
            "The limits are too low to pay for both learning and scoring, so a real processor "
            "would send nothing. This one is free, so they apply to learning, and scoring comes on "
            "top. Raise them to rehearse a real run."
        )


def _divide(
    budget: Budget | None,
    total: Budget | None,
    device: Device,
    rehearse: Callable[[Shares], tuple[Run, Device]],
) -> Shares:
    """`shares`, where `total` is the budget that has to cover scoring too, if any."""
    if total:
        limits = {
            name: limit and type(limit)(_TRAINING_SHARE * limit)
            for name, limit in vars(total).items()
        }
        budget = Budget(**limits | {"labels": total.labels, "jobs": total.jobs})
    if budget is None or budget.jobs is None or device.exact:
        if total and (device.paid or _imitates_paid(device)):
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
