"""Find out what a run will cost before paying for it."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from qurious.active import ActiveLearner
from qurious.data import load_dataset
from qurious.devices import Budget, Cost, Device, Simulator, Timing
from qurious.workflows._catalogue import DEFAULT_MODEL, make_device, make_model
from qurious.workflows._run import run
from qurious.workflows._split import split

_TRAINING_SHARE = 0.75


class Forecast(NamedTuple):
    """What learning, and one scoring of the held-out rows, cost on a stand-in for `device`."""

    device: str
    learning: Cost
    scoring: Cost


def rehearse(
    source: str | os.PathLike[str],
    label: str | None = None,
    *,
    model: str = DEFAULT_MODEL,
    n_qubits: int | None = None,
    strategy: str = "auto",
    max_labels: int | None = None,
    batch_size: int = 1,
    budget: Budget | None = None,
    device: str | Device = "simulator",
    shots: int | None = None,
    seed: int = 0,
    held_out: float = 0.3,
    read_options: Mapping[str, Any] | None = None,
    on_round: Callable[[str, ActiveLearner], object] = lambda stage, learner: None,
) -> Forecast:
    """Run what `learn` would on a simulator. The device is not touched, and nothing is written."""
    real = make_device(device, shots=shots)
    data = split(load_dataset(source, label, **(read_options or {})), seed, held_out)
    result = run(
        data,
        make_model(model, data.X[data.pool], device=stand_in(real), n_qubits=n_qubits),
        strategy,
        max_labels=max_labels,
        batch_size=batch_size,
        budget=training_share(budget) if is_costly(real) else budget,
        curve=False,
        callback=lambda learner: on_round("Rehearsal", learner),
    )
    return Forecast(real.description, result.cost, result.scoring_cost)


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


def stand_in(device: Device) -> Simulator:
    """A noiseless simulator that takes the same shots, and charges the same time for them."""
    if device.shots is None:
        return Simulator()
    one, more_circuits, more_shots = (
        device.quote(*size).device_seconds for size in [(1, 1), (2, 1), (1, 2)]
    )
    parts = 2 * one - more_circuits, more_circuits - more_shots, more_shots - one
    return Simulator(shots=device.shots, timing=Timing(*(max(part, 0.0) for part in parts)))
