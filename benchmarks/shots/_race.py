"""One split of one job, and the rule of arrival that every trainer is held to."""

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split

from qurious import Simulator, VariationalClassifier

SHOTS = 1024
_TOLERANCE = 0.02
_HOLD = 1.5
_MOST_CIRCUITS = 150_000


def _digits(*wanted):
    X, y = datasets.load_digits(return_X_y=True)
    return X[np.isin(y, wanted)], y[np.isin(y, wanted)]


JOBS = {
    "breast-cancer-vqc": (lambda: datasets.load_breast_cancer(return_X_y=True), "vqc", 3),
    "digits-3-5-vqc": (lambda: _digits(3, 5), "vqc", 3),
    "digits-4-9-angle": (lambda: _digits(4, 9), "angle", 4),
}


class Finished(Exception):
    """The trainer has arrived, or has spent too much."""


class Race:
    """Every trainer has the same four-qubit circuit, rows and squared error.

    It arrives when its weights, scored exactly on held-out rows, come within 2 points of noiseless
    training, and stay there until it has spent half as much again or stops by itself.
    """

    def __init__(self, job, seed):
        load, circuit, n_layers = JOBS[job]
        X, y = load()
        self.split = train_test_split(X, y, test_size=0.4, random_state=seed, stratify=y)
        X, X_test, y, y_test = self.split
        self.options = {"circuit": circuit, "n_layers": n_layers, "loss": "squared_error"}
        exact = VariationalClassifier(**self.options, random_state=seed).fit(X, y)
        self.seed, self.circuit, self.best = seed, exact.circuit_, exact.score(X_test, y_test)
        self.X, self.X_test = exact.ansatz_.scaler(X), exact.ansatz_.scaler(X_test)
        self.y, self.y_test = (np.where(labels == y.max(), 1, -1) for labels in (y, y_test))

    def begin(self):
        """A fresh device, and weights near zero, where gradients are large."""
        self.device, self.arrival = Simulator(shots=SHOTS, random_state=self.seed), None
        self.rng = np.random.default_rng(self.seed)
        return self.rng.normal(0, 0.3, self.circuit.n_weights)

    def values(self, w, rows=slice(None), shots=None):
        return self.device.expectation(self.circuit, "ZIII", self.X[rows], w, shots=shots)

    def slopes(self, w, rows=slice(None), shots=None):
        return self.device.gradient(self.circuit, "ZIII", self.X[rows], w, shots=shots)

    def accuracy(self, w):
        values = Simulator().expectation(self.circuit, "ZIII", self.X_test, w)
        return np.mean(np.sign(values) == self.y_test)

    def judge(self, accuracy, spent=None):
        """`spent` is (shots, circuits), if not what the device counted."""
        spent = spent or (self.device.cost.shots, self.device.cost.circuits)
        self.arrival = (self.arrival or spent) if accuracy >= self.best - _TOLERANCE else None
        if spent[1] > _MOST_CIRCUITS or (self.arrival and spent[0] >= _HOLD * self.arrival[0]):
            raise Finished
