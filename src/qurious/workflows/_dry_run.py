"""Find out what a run will cost before paying for it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from qurious.active import ActiveLearner
from qurious.devices import Budget, Cost, Device, emulator
from qurious.workflows._catalogue import make_device
from qurious.workflows._settings import Settings
from qurious.workflows._split import Split

# The rest of a costly device's budget pays for scoring the model once.
_TRAINING_SHARE = 0.75


class Forecast(NamedTuple):
    """What learning, and one scoring of the held-out rows, cost on an `emulator` of `device`."""

    device: str
    emulator: str
    learning: Cost
    scoring: Cost


def forecast(
    data: Split, settings: Settings, on_round: Callable[[str, ActiveLearner], object]
) -> Forecast:
    real = make_device(settings.device, shots=settings.shots)
    device = emulator(real)
    budget = training_share(settings.budget) if is_costly(real) else settings.budget
    callback = partial(on_round, "Dry run")
    result = settings.train(data, device, budget=budget, curve=False, callback=callback)
    return Forecast(real.description, device.description, result.cost, result.scoring_cost)


def is_costly(device: Device) -> bool:
    """Whether its time is real, so that controls and learning curves must not run on it."""
    return device.paid or device.physical


def training_share(budget: Budget | None) -> Budget | None:
    """The part of a costly device's budget that leaves enough to score the model."""
    if budget is None:
        return None
    limits = {
        name: limit and type(limit)(_TRAINING_SHARE * limit) for name, limit in vars(budget).items()
    }
    return Budget(**limits | {"labels": budget.labels})
