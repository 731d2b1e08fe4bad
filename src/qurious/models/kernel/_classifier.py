"""The quantum kernel classifier."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.circuits import Circuit
from qurious.devices import Budget, Device
from qurious.errors import check_choice
from qurious.models._base import QuantumClassifier, check_labels
from qurious.models.kernel._calibration import fit_sharpness
from qurious.models.kernel._encoding import design
from qurious.models.kernel._lssvm import System, choose_gamma
from qurious.models.kernel._overlaps import fidelities


class Posterior(NamedTuple):
    """The Gaussian process behind the scores. All classes share one covariance.

    `mean` is (n_rows, n_classes), fitted to +1 for a row's own class and -1 for the others.
    `variance` is (n_rows,) and `covariance` (n_rows, n_others); neither includes `noise`.
    """

    mean: NDArray
    variance: NDArray
    covariance: NDArray
    noise: float


class KernelClassifier(QuantumClassifier):
    """f_c(x) = b_c + sum_i alpha_ic k(x_i, x): a least-squares SVM over a quantum kernel."""

    def __init__(
        self,
        kernel: str = "fidelity",
        *,
        encoding: str | Circuit = "auto",
        n_qubits: int | None = None,
        entangle: bool = True,
        gamma: float | None = None,
        device: Device | None = None,
        budget: Budget | None = None,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.encoding = encoding
        self.n_qubits = n_qubits
        self.entangle = entangle
        self.gamma = gamma
        self.device = device
        self.budget = budget
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._reset()
        rows, labels, weights = self._check_training_set(X, y, sample_weight, True)
        self._start(rows, weights)
        self._learn(np.arange(len(rows)), labels, weights, len(np.asarray(y)))
        return self

    def start_pool(self, X: ArrayLike) -> None:
        """Forget everything, and fix the scaling from these unlabelled rows."""
        self._reset()
        self._start(self._check_rows(X, reset=True), None)

    def update_pool(self, rows: ArrayLike, y: ArrayLike) -> None:
        """Learn from all the pool rows labelled so far."""
        labels = check_labels(y)
        self._learn(np.asarray(rows, int), labels, np.ones(len(labels)), len(labels))

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """The probabilities of these pool rows."""
        return self._probabilities(self._cross[:, rows].T @ self.dual_coef_ + self.intercept_)

    def pool_posterior(self, rows: ArrayLike, others: ArrayLike) -> Posterior:
        """The posterior at these pool rows, and their covariance with the pool rows `others`."""
        rows, others = np.asarray(rows, int), np.asarray(others, int)
        (v, u), (vo, uo) = (self._system.explained(self._cross[:, r]) for r in (rows, others))
        prior = fidelities(self._states[:, rows], self._states[:, others])
        return Posterior(
            self._cross[:, rows].T @ self.dual_coef_ + self.intercept_,
            np.maximum(1 - (v**2).sum(axis=0) + u**2, 0),
            prior - v.T @ vo + np.outer(u, uo),
            1 / self.gamma_,
        )

    def _takes_complex_rows(self) -> bool:
        return True

    def _embed(self, X: NDArray) -> NDArray:
        circuit, settings = self.encoding_.settings(self.encoding_.features(X))
        flat = settings.swapaxes(0, 1).reshape(-1, settings.shape[2])
        states = self._device.states(circuit, flat).reshape(settings.shape[1], len(X), -1)
        return states if states.imag.any() else np.ascontiguousarray(states.real)

    def _start(self, X: NDArray, weights: NDArray | None) -> None:
        check_choice("kernel", self.kernel, ["fidelity"])
        self.encoding_ = design(
            self.encoding, X, weights, n_qubits=self.n_qubits, entangle=self.entangle
        )
        with self._spending():
            self._states = self._embed(X)
        self._rows, self._cross = np.empty(0, int), np.empty((0, len(X)))

    def _learn(self, rows: NDArray, labels: NDArray, weights: NDArray, n_labels: int) -> None:
        with self._spending(n_labels):
            kept = len(self._rows) if np.array_equal(rows[: len(self._rows)], self._rows) else 0
        new = fidelities(self._states[:, rows[kept:]], self._states)
        self._rows, self._cross = rows, np.vstack([self._cross[:kept], new])
        self.classes_, codes = np.unique(labels, return_inverse=True)
        targets, gram = 2 * np.eye(len(self.classes_))[codes] - 1, self._cross[:, rows]
        self.gamma_ = self.gamma or choose_gamma(gram, targets, weights)
        self._system = System(gram, 1 / (self.gamma_ * weights))
        self.dual_coef_, self.intercept_, loo = self._system.solve(targets)
        self.loo_decision_ = loo[:, 1] if len(self.classes_) == 2 else loo
        self.sharpness_ = fit_sharpness(loo, targets, weights)
        self.support_ = self._states[:, rows]

    def _scores(self, X: NDArray, rng: np.random.Generator) -> NDArray:
        return fidelities(self._embed(X), self.support_) @ self.dual_coef_ + self.intercept_

    def _probabilities(self, scores: NDArray) -> NDArray:
        return super()._probabilities(self.sharpness_ * scores)
