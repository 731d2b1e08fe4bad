"""Model-based training: the default where every circuit is paid for.

Each round runs a few dozen circuits and adds them to a Gaussian process of the circuit's outputs.
Gauss-Newton steps then lower the loss on that model, at no cost. The next circuits are those that
would tell the most about the next step. Shots grow from round to round, and training ends when the
last few rounds have gained little.
"""

from collections import deque
from dataclasses import replace
from math import pi
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import expand_loads, trained_coefficients
from qurious.devices import Cost, Estimates
from qurious.measurement import affordable_shots, bases_of, jobs_are_scarce, worthwhile_shots
from qurious.models.variational._learnt_circuit import Bindings, LearntCircuit
from qurious.models.variational._objective import Objective, Point
from qurious.models.variational._optimizers import Report, Schedule

# Each trained gate's slope varies with each input, and a few hundred measurements can follow only
# so many pairs. Beyond that the natural gradient, which runs far more circuits, ends better.
_MOST_PAIRS = 800
_CIRCUITS = 32  # of a round, in each basis: a tenth of what the process remembers
# Early rounds gain more from new circuits than from shots, and later ones need precision.
_FIRST_SHOTS, _GROWTH = 3, 1.14
_ROWS = 256  # drawn afresh for each round; more would only take time
_N_STEPS = 2  # of a round; more would chase the model's errors
# Added to an angle's curvature, and falling with this power of the round as the model improves.
_DAMPING, _DAMPING_DECAY = 0.33, 0.33
_READOUT_DAMPING = 0.002  # the loss depends on the read-out in a known way, so it needs little
_LONGEST_STEP = 1.5  # radians; the model knows little of what is further away
_AVERAGE = 10  # the parameters are averaged over about the last one part in this many of the rounds
# Training ends when this many rounds gain less than this for each round so far, since each costs
# more than the last. It goes on while a circuit's shot noise would add `_MOST_BLUR` to the loss.
_PATIENCE, _LEAST_GAIN, _MOST_BLUR = 5, 0.0004, 0.012


def suits_model_based(objective: Objective) -> bool:
    """Whether the circuit is small enough, with fixed observables, and there are jobs to spare."""
    circuit = objective.circuit
    n_trained = sum(bool(gate.angle and gate.angle.weights) for gate in circuit.gates)
    n_inputs = sum(
        bool(gate.angle.features) if gate.angle else len(gate.features) for gate in circuit.gates
    )
    return (
        0 < n_trained * max(n_inputs, 1) <= _MOST_PAIRS
        and not trained_coefficients(objective.readout.observables)
        and not jobs_are_scarce(objective.device)
    )


def model_based(objective: Objective, theta: NDArray, schedule: Schedule, report: Report) -> None:
    """One round a step. What is reported is an average, in which later steps weigh more."""
    device, rng, observables = objective.device, objective.rng, objective.readout.observables
    expand_loads(objective.circuit, objective.X)  # refuses any row that cannot be loaded
    learnt = LearntCircuit(objective.circuit, observables, objective.X.shape[1])
    bindings = learnt.candidates(objective.X, objective.unpack(theta)[0], _CIRCUITS, rng)
    n_circuits = _CIRCUITS * len(bases_of(objective.circuit, observables))
    most = schedule.shots or device.shots or 1
    shots: float = schedule.shots or worthwhile_shots(device, n_circuits, _FIRST_SHOTS, most)
    averages = deque([theta], _PATIENCE + 1)
    for step in range(1, schedule.max_iter + 1):
        affordable = schedule.shots or affordable_shots(device, n_circuits, round(shots))
        learnt.measure(device, bindings, affordable, rng)
        model = _LossModel(objective, learnt, _DAMPING / step**_DAMPING_DECAY)
        if step == 1:
            theta = model.oriented(theta)
        here = model.near(theta)
        for _ in range(_N_STEPS):
            here = model.improved(here)
        theta = here.theta
        averages.append(averages[-1] + (theta - averages[-1]) * (_AVERAGE + 1) / (_AVERAGE + step))
        report(averages[-1], loss := model.look(averages[-1]).value)
        may_end = step > 2 * _PATIENCE and (shots == most or here.blur < _MOST_BLUR)
        if may_end and model.look(averages[0]).value - loss < _LEAST_GAIN * step:
            return
        bindings, shots = model.next_circuits(here), min(shots * _GROWTH, most)


class _Quadratic(NamedTuple):
    """The loss near `theta`, with a damped Gauss-Newton `curvature`.

    `by_value` holds the gradient's derivatives by each row's values. `blur` is what the shot noise
    of the last circuits would add to the loss.
    """

    theta: NDArray
    point: Point
    gradient: NDArray
    curvature: NDArray
    by_value: NDArray
    blur: float


class _LossModel:
    """The loss of some random rows, if the circuit is as it has been learnt."""

    def __init__(self, objective: Objective, learnt: LearntCircuit, damping: float) -> None:
        rows = objective.rng.permutation(len(objective.X))[:_ROWS]
        share = objective.sample_weight[rows].sum() / objective.sample_weight.sum()
        self._sample = replace(objective.subset(rows), alpha=objective.alpha * share)
        self._learnt, self._leverage = learnt, objective.ansatz.leverage * learnt.speeds.max() ** 2
        self._damping = objective.prior[1] + _READOUT_DAMPING
        self._damping[: len(self._leverage)] += damping * self._leverage

    def look(self, theta: NDArray) -> Point:
        values = self._learnt.values(self._sample.X, self._sample.unpack(theta)[0])
        at = Estimates(values, np.ones(values.shape), np.zeros(values.shape), Cost())
        return self._sample.look(theta, at=at)

    def oriented(self, theta: NDArray) -> NDArray:
        """With each observable's last gate turned by half a period, if that lowers the loss.

        That reverses its sign, which small steps could do only by way of a flat region.
        """
        chain = self._learnt.chain(self._sample.X, self._sample.unpack(theta)[0])
        for slopes in chain[np.concatenate(self._learnt.last_gates)]:
            turn = np.pad(pi * slopes / (slopes @ slopes or 1), (0, len(theta) - len(slopes)))
            theta = min(theta, theta + turn, key=lambda trial: self.look(trial).value)
        return theta

    def near(self, theta: NDArray, point: Point | None = None) -> _Quadratic:
        """`point` is what `look` gives there, if that is known."""
        sample, point = self._sample, point or self.look(theta)
        eye = np.eye(point.errors.shape[1])
        by_observable = point.readout.pull_back(eye)
        by_weight = by_observable @ self._learnt.slopes(sample.X, point.weights)
        by_readout = point.read[:, :, None] * eye, np.tile(eye, (len(sample.X), 1, 1))
        slopes = np.dstack([by_weight, *by_readout])[..., : len(theta)]
        if sample.loss == "cross_entropy":
            chances = point.errors + sample.truth
            second = chances[:, :, None] * (eye - chances[:, None])
        else:
            second = 2 * eye / len(eye)
        second = second * point.shares[:, None, None]
        bent, flat = second @ slopes, slopes.reshape(-1, len(theta))
        return _Quadratic(
            theta,
            point,
            (point.errors * point.shares[:, None]).ravel() @ flat + point.pull,
            flat.T @ bent.reshape(flat.shape) + np.diag(self._damping),
            by_observable.T @ bent,
            np.diag(by_observable.T @ second.sum(axis=0) @ by_observable) @ self._learnt.noise / 2,
        )

    def improved(self, here: _Quadratic) -> _Quadratic:
        """After one step, which is shortened until it lowers the loss."""
        move = np.linalg.solve(here.curvature, here.gradient)
        length = np.sqrt(self._leverage @ move[: len(self._leverage)] ** 2)
        for share in 1, 0.4, 0.16:
            trial = here.theta - share * move / max(1, length / _LONGEST_STEP)
            if (there := self.look(trial)).value < here.point.value:
                return self.near(trial, there)
        return here

    def next_circuits(self, here: _Quadratic) -> Bindings:
        """Those that most lower the loss that an error in the next step would cause."""
        point, X, rng = here.point, self._sample.X, self._sample.rng
        by_slope = point.readout.pull_back(point.errors * point.shares[:, None])
        metric = np.linalg.inv(np.linalg.cholesky(here.curvature)).T
        return self._learnt.choose(
            X, point.weights, here.by_value, by_slope, metric, _CIRCUITS, rng
        )
