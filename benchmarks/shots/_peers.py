"""The peers' own optimisers, driving our sampled simulator. That changes no shot count.

None is charged for the gates that cannot affect what is measured.
"""

from functools import partial
from types import SimpleNamespace

import numpy as np

_MOST_SAMPLES = 2000


def qiskit(race, name, shots, **options):
    """Qiskit Machine Learning's models measure every row for every loss or gradient."""
    from qiskit_machine_learning import optimizers
    from qiskit_machine_learning.utils import algorithm_globals

    start, free, least = race.start(), race.objective.free, (np.inf, None)
    algorithm_globals.random_seed = race.seed

    def whole(part):
        start[free] = part
        return start.copy()

    def loss(part):
        nonlocal least
        value = race.objective.value(whole(part), shots=shots)
        least = least if least[0] < value else (value, whole(part))
        race.judge(least[1])
        return value

    def gradient(part):
        race.judge(whole(part))
        return race.objective.value_and_gradient(whole(part), shots=shots)[1][free]

    optimizer = getattr(optimizers, name)(maxiter=2000, **options)
    optimizer.minimize(loss, start[free], gradient if name == "ADAM" else None)


def shot_adaptive(race, stepsize):
    """`ShotAdaptiveOptimizer` takes one expectation, so each shot is given a random row.

    It is charged only for the samples that it uses.
    """
    import pennylane as qml

    objective, spent, theta = race.objective, np.zeros(2, int), race.start()
    free, n_weights = objective.free, len(objective.unpack(theta)[0])

    class OnRows(qml.ShotAdaptiveOptimizer):
        def _single_shot_qnode_gradients(self, qnode, args, kwargs):
            self.lipschitz = 2.0
            rows = race.rng.integers(len(race.y), size=min(self.max_shots, _MOST_SAMPLES))
            spent[:] += 2 * np.minimum(self.s[0], len(rows))[free < n_weights].sum() + len(rows)
            # It divides by each parameter's variance, which must not be exactly zero.
            return [_row_gradients(objective, theta, rows)[:, free] + 1e-9 * rows[:, None]]

    optimizer = OnRows(min_shots=10, stepsize=stepsize)
    while True:
        theta[free] = optimizer.step(SimpleNamespace(device=None), qml.numpy.array(theta[free]))
        race.judge(theta, tuple(spent))


def _row_gradients(objective, theta, rows):
    """Each row's gradient of the loss, from one shot a circuit."""
    weights, readout = objective.unpack(theta)
    at = objective.measure(weights, rows, 1)
    errors = objective.losses(readout.scores(at.values), objective.truth[rows])[1]
    by_weight = objective.pull_back(weights, rows, at, readout.pull_back(errors), 1, per_row=True)
    return np.hstack([by_weight, errors * readout.read(at.values), errors])[:, : len(theta)]


def adam(race, stepsize, n_rows, shots):
    """Parameter shift on mini-batches. The values, which are few, get at least 16 shots."""
    import pennylane as qml

    objective, theta, optimizer = race.objective, race.start(), qml.AdamOptimizer(stepsize)
    for rows in race.batches(n_rows):
        gradient = _gradient(objective, theta, rows, max(shots, 16), shots)
        [theta] = optimizer.apply_grad([gradient], [qml.numpy.array(theta)])
        race.judge(theta := np.asarray(theta))


def _gradient(objective, theta, rows, value_shots, shots):
    weights, readout = objective.unpack(theta)
    at = objective.measure(weights, rows, value_shots)
    errors = objective.losses(readout.scores(at.values), objective.truth[rows])[1] / len(rows)
    by_weight = objective.pull_back(weights, rows, at, readout.pull_back(errors), shots)
    by_readout = (errors * readout.read(at.values)).sum(axis=0), errors.sum(axis=0)
    centre, regularisation = objective.prior
    return np.r_[by_weight, *by_readout][: len(theta)] + regularisation * (theta - centre)


def spsa(race, a, n_rows, shots):
    """Both sides of a step see the same mini-batch."""
    import pennylane as qml

    np.random.seed(race.seed)  # noqa: NPY002 (it draws from NumPy's global generator)
    theta, optimizer = qml.numpy.array(race.start()), qml.SPSAOptimizer(A=20, a=a, c=0.3)
    for rows in race.batches(n_rows):
        theta = optimizer.step(
            lambda t, rows=rows: np.float64(race.objective.value(np.asarray(t), rows, shots)), theta
        )
        race.judge(np.asarray(theta))


def rotosolve(race, n_rows, shots):
    """Its closed-form step on one angle after another, each with a mini-batch of its own."""
    import pennylane as qml

    objective, theta, batches = race.objective, race.start(), race.batches(n_rows)
    frequency = 2 if race.model.circuit == "vqc" else 1
    while True:
        for pick in np.eye(len(theta))[objective.free]:
            loss = partial(_moved, objective, theta, pick, next(batches), shots)
            theta = theta + pick * qml.RotosolveOptimizer.min_analytic(loss, frequency, None)[0]
            race.judge(theta)


def _moved(objective, theta, direction, rows, shots, distance):
    return objective.value(theta + distance * direction, rows, shots)


def squlearn(race, least, most):
    """Adam on mini-batches, with the shots set by `ShotsFromRSTD`, as `train_mini_batch` does."""
    from squlearn.optimizers import Adam
    from squlearn.qnn.util import ShotsFromRSTD

    objective, theta, shots = race.objective, race.start(), []
    optimizer, control = Adam({"lr": 0.1}), ShotsFromRSTD(min_shots=least, max_shots=most)
    control.set_executor(SimpleNamespace(set_shots=shots.append))
    for rows in race.batches(4):
        control.set_shots_for_loss()
        weights, readout = objective.unpack(theta)
        values = objective.measure(weights, rows, shots[-1]).values
        losses, errors = objective.losses(readout.scores(values), objective.truth[rows])
        variance = np.sum(readout.pull_back(errors) ** 2 * (1 - values**2))
        control.set_shots_for_grad(value=losses.sum() + 1e-9, variance=variance)
        gradient = _gradient(objective, theta, rows, shots[-1], shots[-1])
        race.judge(theta := optimizer.step(x=theta, grad=len(rows) * gradient))


def _variants(trainer, name, *settings):
    return {name.format(*values): lambda race, v=values: trainer(race, *v) for values in settings}


# The likeliest winners come first, so that the others can be given up early.
PEERS = {
    "pennylane": {
        **_variants(shot_adaptive, "shot-adaptive, step {}", [0.07], [0.2], [0.5]),
        **_variants(
            adam,
            "Adam, step {}, {} rows, {} shots",
            *[(0.1, 4, 32), (0.1, 4, 4), (0.1, 4, 1), (0.04, 2, 8), (0.2, 8, 8), (0.1, 2, 1024)],
        ),
        **_variants(spsa, "SPSA, a = {}, {} rows, {} shots", (0.5, 16, 16), (1.5, 16, 256)),
        **_variants(rotosolve, "Rotosolve, {} rows, {} shots", (32, 16)),
    },
    "squlearn": _variants(squlearn, "Adam, {} to {} shots", (8, 64), (100, 5000)),
    "qiskit": {
        "NFT, 32 shots": partial(qiskit, name="NFT", shots=32, maxfev=4000),
        "COBYLA, 1024 shots": partial(qiskit, name="COBYLA", shots=1024),
        "Adam, 2 shots": partial(qiskit, name="ADAM", shots=2, lr=0.2),
    },
}
