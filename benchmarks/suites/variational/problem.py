"""Tell a table's class 1 from the rest by four principal components, with 40% of rows held out.

Peers get our default circuit (three layers of ry(b + w . x) on four qubits, cz between), our start
and L-BFGS on the cross-entropy. They stop as soon as they classify the training rows within 1 point
of a logistic regression. So does ours, but in the "-default" cases it trains as it does for users:
until it converges, and then through a cross-validated trial of a curved boundary.
"""

import numpy as np
from scipy.optimize import minimize

QUBITS, LAYERS, WIDTH = 4, 3, 4
SHAPE = LAYERS, QUBITS, WIDTH + 1
_GAIN = 8.0


class Problem:
    def __init__(self, path: str) -> None:
        table = np.random.RandomState(0).permutation(np.loadtxt(path, delimiter=",", skiprows=1))
        n, X, y = int(0.6 * len(table)), table[:, :-1], np.where(table[:, -1] == 1, 1, -1)
        X = (X - X[:n].mean(axis=0)) / X[:n].std(axis=0)
        X = X @ np.linalg.svd(X[:n], full_matrices=False)[2][:WIDTH].T
        X /= X[:n].std(axis=0) * WIDTH**0.5
        self.X, self.X_test, self.y, self.y_test = X[:n], X[n:], y[:n], y[n:]
        margins = np.column_stack([self.X, np.ones(n)]) * self.y[:, None]
        linear = minimize(lambda w: np.logaddexp(0, -margins @ w).sum(), np.zeros(WIDTH + 1)).x
        self.enough = np.mean(margins @ linear > 0) - 0.01

    def results(self, predictions: np.ndarray) -> dict:
        return {"accuracy": round(float(np.mean(predictions == self.y_test)), 3)}

    def job(self, forward, backward):
        """`forward(X, w)` gives <Z> on qubit 0, and `backward(X, w, c)` the gradient of c . <Z>."""
        start = np.zeros(SHAPE)
        start[0, :, 0] = np.pi / 2

        def loss(w):
            margins = _GAIN * self.y * forward(self.X, w)
            if np.mean(margins > 0) >= self.enough:
                raise _Arrived(w)
            pull = -_GAIN * self.y / (1 + np.exp(margins)) / len(margins)
            return np.logaddexp(0, -margins).mean(), np.asarray(backward(self.X, w, pull))

        def fit_and_predict():
            try:
                w = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", tol=1e-3).x
            except _Arrived as arrival:
                (w,) = arrival.args
            return self.results(np.sign(forward(self.X_test, w)))

        return fit_and_predict


class _Arrived(Exception):
    pass


def layers(x, w, ry, cz):
    """Apply the circuit through a peer's own `ry(angle, qubit)` and `cz(first, second)`."""
    for layer in range(LAYERS):
        for q in range(QUBITS - 1 if layer else 0):
            cz(q, q + 1)
        for q in range(QUBITS):
            k = (layer * QUBITS + q) * (WIDTH + 1)
            ry(sum((w[k + 1 + j] * x[j] for j in range(WIDTH)), w[k]), q)
