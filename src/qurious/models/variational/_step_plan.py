"""How many rows and shots a step of stochastic training takes, by the device's costs."""

from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray

from qurious.measurement import affordable_shots
from qurious.models.variational._objective import Objective
from qurious.models.variational._optimizers import Schedule

# Rows a step: fewer are too noisy, and more teach little more.
_LEAST_GRADIENTS, _MOST_GRADIENTS = 3, 32
_ROWS_PER_GRADIENT = 3  # values are cheap, so look at more rows than are differentiated
_VALUE_SHOTS = 6  # times a shifted circuit's: noise in a value would bias the loss's slope
_LEAST_SHOTS = 4  # with fewer, a value's variance cannot be estimated
_PLANNED_STEPS = 30  # a budget must last for this many, by when most of the learning is done
_SHOTS_PER_CIRCUIT = 48.0  # assumed worth of a circuit, on a device that gives no timing
_FIRST_EVEN_SHOTS = 16.0  # a typical value, until gradients have been measured
_SIGNAL_STEPS = 4  # the size of the gradients is a running mean over about this many steps


class StepPlan:
    """A step measures `n_rows` with `value_shots`, and shifts `n_gradients` of them with `shots`.

    Suppose that shot noise equals the gradients' spread between rows at `even` shots, and that
    starting a circuit costs as much as `overhead` shots. With s shots, variance times cost is
    (1 + even / s)(overhead + s), which is least at s = sqrt(even * overhead). The batch grows until
    its circuits take as long as the wait for the step's two jobs.
    """

    def __init__(self, objective: Objective, schedule: Schedule) -> None:
        self._device = device = objective.device
        self._schedule, self._even, self._signal = schedule, _FIRST_EVEN_SHOTS, 0.0
        self._n_shifts = max(device.n_shifts(objective.circuit, objective.readout.observables), 1)
        one, two, long = (device.quote(*job).device_seconds for job in ((1, 1), (2, 1), (1, 1001)))
        wait, per_shot = 2 * one - two, (long - one) / 1000
        per_circuit = two - one - per_shot
        if per_shot > 0:
            self._overhead = max(
                (per_circuit + wait / (_MOST_GRADIENTS * self._n_shifts)) / per_shot, 1
            )
        else:
            self._overhead = np.inf if one else _SHOTS_PER_CIRCUIT
        row_seconds = self._n_shifts * (per_circuit + per_shot * self._wanted_shots())
        worthwhile = 2 * wait / row_seconds if row_seconds > 0 else np.inf if wait else 0
        n_gradients = ceil(np.clip(worthwhile, _LEAST_GRADIENTS, _MOST_GRADIENTS))
        self.n_gradients = min(schedule.batch_size or n_gradients, len(objective.X))
        self.n_rows = min(_ROWS_PER_GRADIENT * self.n_gradients, len(objective.X))

        # A budget that would end the training early is better spent on more steps of fewer shots.
        step_circuits = self.n_gradients * self._n_shifts + self.n_rows * _VALUE_SHOTS
        planned = min(schedule.max_iter, _PLANNED_STEPS) * step_circuits
        self._most = max(
            affordable_shots(device, planned, device.shots or 1, schedule.share), _LEAST_SHOTS
        )

    @property
    def shots(self) -> int:
        return self._schedule.shots or min(self._wanted_shots(), self._most)

    @property
    def value_shots(self) -> int:
        return min(_VALUE_SHOTS * self.shots, max(self._device.shots or 1, self.shots))

    def adapt(self, gradients: NDArray, cotangents: NDArray, variance: NDArray) -> None:
        """Learn the gradients' size from rows just measured; `variance` is that of their values."""
        if not self._device.capabilities.sampler or not (
            scale := (cotangents**2).sum() * self._n_shifts / 2
        ):
            return
        noise = variance.mean() * self.value_shots / 2
        signal = (gradients**2).sum() / scale - noise / self.shots
        self._signal += (signal - self._signal) / _SIGNAL_STEPS if self._signal else signal
        # A signal lost in the noise raises the shots by degrees.
        self._even = noise / max(self._signal, noise / (2 * self._even))

    def _wanted_shots(self) -> int:
        best = max(sqrt(self._even * self._overhead), _LEAST_SHOTS)
        return round(min(best, self._device.shots or 1))
