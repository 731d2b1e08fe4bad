"""One split of one job, and the rule of arrival that every trainer is held to."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from benchmarks.shots._jobs import JOBS, split
from qurious import Simulator
from qurious.devices import Ledger

SHOTS = 1024
_TOLERANCE = 0.02
_HOLD = 1.5
_DIVERGED = 1e6
_SPACING = 1.1  # a trainer is scored each time that its shots have grown by this factor
_MOST_STEPS, _MOST_CIRCUITS = 1000, 150_000


class Finished(Exception):
    """The trainer has arrived, or has spent too much."""


class Race:
    """Every trainer minimises the same `objective`: one circuit, read-out, loss and set of rows.

    It arrives when its parameters, scored exactly on held-out rows, come within 2 points of
    `target`, and stay there until it has spent half as much again or stops by itself. The target
    is the score of noiseless training, unless it is given.
    """

    def __init__(self, job, seed, target=None):
        load, model = JOBS[job]
        self.seed, self.model = seed, clone(model).set_params(random_state=seed)
        self.X, self.X_test, self.y, self.y_test = split(load, seed)
        self._exact = clone(self.model).set_params(max_iter=None if target is None else 1)
        self._exact.fit(self.X, self.y)
        self.target = self._exact.score(self.X_test, self.y_test) if target is None else target
        objective = self._exact._objective(self.X, self.y, np.ones(len(self.y)), model.alpha)
        untrained = objective.unpack(objective.prior[0])[1]
        gain = 4.0 if objective.loss == "cross_entropy" else 1.0
        self._objective = replace(
            objective, readout=untrained.tuned(gain * untrained.signs, untrained.offset)
        )

    def run(self, trainer, beaten=(np.inf, np.inf)):
        """The shots and circuits on arrival. It is given up once both are above `beaten`."""
        self.device, self.rng = Simulator(shots=SHOTS), np.random.default_rng(self.seed)
        self.objective = replace(self._objective, device=self.device, rng=self.rng)
        self._arrival, self._beaten, self._scored, self._n_steps = None, beaten, 0, 0
        with suppress(Finished):
            trainer(self)
        return self._arrival or (np.inf, np.inf)

    def start(self):
        """Weights near zero, where gradients are large, and the untrained read-out."""
        return self.objective.draw(0.3)

    def batches(self, size):
        """The rows of each step, from shuffled passes without end."""
        while True:
            yield from np.array_split(self.rng.permutation(len(self.y)), len(self.y) // size)

    def judge(self, theta, spent=None):
        """Call after each step. `spent` is (shots, circuits), if not what the device counted."""
        spent = spent or (self.device.cost.shots, self.device.cost.circuits)
        self._n_steps += 1
        if not abs(theta).max() < _DIVERGED:
            raise Finished
        if spent[0] < _SPACING * self._scored:
            return
        self._scored = spent[0]
        self._exact.weights_, self._exact.readout_ = self.objective.unpack(theta)
        with Ledger(apart=True):
            score = self._exact.score(self.X_test, self.y_test)
        self._arrival = (self._arrival or spent) if score >= self.target - _TOLERANCE else None
        if self._arrival:
            if spent[0] >= _HOLD * self._arrival[0]:
                raise Finished
        elif (
            self._n_steps > _MOST_STEPS
            or spent[1] > _MOST_CIRCUITS
            or all(np.greater(spent, self._beaten))
        ):
            raise Finished
