"""The peers' own optimisers, driving our sampled simulator. That changes no shot count."""

from functools import partial
from types import SimpleNamespace

import numpy as np

from qurious import Simulator

_MOST_SAMPLES = 2000


def qiskit(race, name, **options):
    """Qiskit Machine Learning's classifiers measure every row for every loss or gradient."""
    from qiskit_machine_learning import optimizers
    from qiskit_machine_learning.utils import algorithm_globals

    start, least = race.begin(), (np.inf, None)
    algorithm_globals.random_seed = race.seed

    def loss(w):
        nonlocal least
        value = np.mean((race.values(w) - race.y) ** 2)
        least = least if least[0] < value else (value, w.copy())
        race.judge(race.accuracy(least[1]))
        return value

    def gradient(w):
        race.judge(race.accuracy(w))
        values, slopes = race.slopes(w)
        return 2 * (values - race.y) @ slopes / len(values)

    optimizer = getattr(optimizers, name)(maxiter=2000, **options)
    optimizer.minimize(loss, start, gradient if name == "ADAM" else None)


def pennylane(race, stepsize):
    """`ShotAdaptiveOptimizer` takes one expectation, so each shot is given a random row.

    It is charged only for the samples that it uses, and not for gates outside the light cone.
    """
    import pennylane as qml

    spent, w = np.zeros(2, int), race.begin()
    # It divides by each weight's variance, so it is given only the weights that have an effect.
    active = abs(Simulator().gradient(race.circuit, "ZIII", race.X, w)[1]).max(axis=0) > 1e-9

    class OnRows(qml.ShotAdaptiveOptimizer):
        def _single_shot_qnode_gradients(self, qnode, args, kwargs):
            self.lipschitz = 2.0
            rows = race.rng.integers(len(race.y), size=min(self.max_shots, _MOST_SAMPLES))
            values, slopes = race.slopes(w, rows, 1)
            spent[:] += 2 * np.minimum(self.s[0], len(rows)).sum() + len(rows)
            return [2 * (values - race.y[rows])[:, None] * slopes[:, active]]

    optimizer = OnRows(min_shots=10, stepsize=stepsize)
    while True:
        with np.errstate(invalid="ignore"):
            w[active] = optimizer.step(SimpleNamespace(device=None), qml.numpy.array(w[active]))
        race.judge(race.accuracy(w), tuple(spent))


def squlearn(race, batch_size, **limits):
    """Adam on mini-batches, with the shots set by `ShotsFromRSTD`, as `train_mini_batch` does."""
    from squlearn.optimizers import Adam
    from squlearn.qnn.util import ShotsFromRSTD

    w, optimizer, control, shots = race.begin(), Adam({"lr": 0.1}), ShotsFromRSTD(**limits), []
    control.set_executor(SimpleNamespace(set_shots=shots.append))
    while True:
        for rows in np.array_split(race.rng.permutation(len(race.y)), len(race.y) // batch_size):
            control.set_shots_for_loss()
            values = race.values(w, rows, shots[-1])
            squares = (values - race.y[rows]) ** 2
            variance = 4 * squares @ (1 - values**2)
            control.set_shots_for_grad(value=squares.sum() + 1e-9, variance=variance)
            values, slopes = race.slopes(w, rows, shots[-1])
            w = optimizer.step(x=w, grad=2 * (values - race.y[rows]) @ slopes)
            race.judge(race.accuracy(w))


PEERS = {
    "qiskit": {
        "Qiskit ML COBYLA": partial(qiskit, name="COBYLA"),
        "Qiskit ML SPSA": partial(qiskit, name="SPSA"),
        "Qiskit ML NFT": partial(qiskit, name="NFT", maxfev=4000),
        "Qiskit ML Adam": partial(qiskit, name="ADAM", lr=0.2),
    },
    "pennylane": {
        "PennyLane shot-adaptive, step 0.07": partial(pennylane, stepsize=0.07),
        "PennyLane shot-adaptive, step 0.2": partial(pennylane, stepsize=0.2),
    },
    "squlearn": {
        "sQUlearn, its own limits": partial(squlearn, batch_size=4),
        "sQUlearn, 8 to 64 shots": partial(squlearn, batch_size=4, min_shots=8, max_shots=64),
    },
}
