"""The rows and the circuit, with 40% of the rows held out.

The circuit has three layers of ry(b + w . x) on every qubit, with chains of cz between them.

- "same-steps": both sides train every weight, from one start, by the same steps of Adam. The mean
  of Z over all the qubits is read, so every weight counts. The decision values must agree.
- "same-fit": our default fit, which `peer.py` repeats: the same gates, loss and tolerance.
- "other-work-usual": our default fit, while the peer trains the whole circuit by L-BFGS.
- "other-work-early": the same, but the peer is told a logistic regression's training accuracy, and
  stops within 1 point of it.
"""

import numpy as np

LAYERS, WIDTH = 3, 4
STEPS, LEARNING_RATE = 100, 0.05
_FILES = {"wine": "wine_data.csv", "cancer": "breast_cancer.csv", "iris": "iris.csv"}


class Problem:
    """Wine and cancer: class 1 against the rest, by four principal components.

    Iris has its own columns and three classes. Two rings need a non-linear boundary.
    """

    def __init__(self, table: str, qubits: int, folder: str) -> None:
        rng = np.random.RandomState(0)
        if table == "rings":
            y, angles = np.arange(400) % 2, rng.uniform(0, 2 * np.pi, 400)
            X = np.transpose([np.cos(angles), np.sin(angles)] * rng.normal(1 + y, 0.2))
        else:
            rows = np.loadtxt(f"{folder}/{_FILES[table]}", delimiter=",", skiprows=1)
            rows = rng.permutation(rows)
            X, y = rows[:, :-1], rows[:, -1].astype(int)
        n = int(0.6 * len(y))
        if X.shape[1] > WIDTH:
            X, y = (X - X[:n].mean(axis=0)) / X[:n].std(axis=0), (y == 1).astype(int)
            X = X @ np.linalg.svd(X[:n], full_matrices=False)[2][:WIDTH].T
            X /= X[:n].std(axis=0) * WIDTH**0.5
        self.X, self.X_test, self.y, self.y_test = X[:n], X[n:], y[:n], y[n:]
        self.qubits = qubits
        self.centre = np.zeros((LAYERS, qubits, X.shape[1] + 1))
        self.centre[0, :, 0] = np.pi / 2
        self.start = rng.normal(self.centre, 0.3)

    def results(self, predictions: np.ndarray) -> dict:
        return {"accuracy": round(float(np.mean(predictions == self.y_test)), 3)}

    def values(self, decisions: np.ndarray) -> dict:
        return {"values": decisions, **self.results(decisions > 0)}


def layers(x, w, widths, ry, cz):
    """Apply the circuit by a peer's `ry(angle, qubit)` and `cz(first, second)`.

    Layer k acts on the first `widths[k]` qubits. `w` has a row of weights for each ry.
    """
    angles = iter(w[:, 0] + w[:, 1:] @ x)
    for layer, width in enumerate(widths):
        for q in range(min(width, widths[0] - 1) if layer else 0):
            cz(q, q + 1)
        for q in range(width):
            ry(next(angles), q)
