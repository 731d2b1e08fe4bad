"""The variational quantum classifier."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import unique_labels

from qurious.circuits import Circuit
from qurious.devices import Budget, Device
from qurious.errors import check_choice
from qurious.models._ansatz import design, takes_states
from qurious.models._base import QuantumClassifier, check_labels
from qurious.models._objective import GAINS, Objective
from qurious.models._optimizers import Schedule
from qurious.models._readout import Readout
from qurious.models._training import Progress, check_amount, plan_training, train


class VariationalClassifier(QuantumClassifier):
    """score_c(x) = scale_c <O_c> + offset_c, measured after a trained circuit U(x, w).

    Parameters
    ----------
    circuit : "reuploading", "vqc", "nevqc", "angle", "zz", "amplitude" or a Circuit
    n_qubits, n_layers : the size of a named circuit; None suits them to the data
    entangle : False gives the entanglement-free control
    scale : False hands the columns to the circuit as they are
    loss : "cross_entropy" or "squared_error"; "auto" is the first, but for two classes with
        "vqc" or "nevqc"
    alpha : the strength of the pull towards a linear boundary, like 1 / C in logistic regression
    optimizer : "lbfgs", "adam" or "spsa"; "auto" is L-BFGS if the device is exact, and else Adam
    max_iter, tol, learning_rate, batch_size, train_shots : None suits them to the device
    device, budget : where circuits run, and hard limits on what training spends
    warm_start : `fit` continues from the last fit
    callback : called with the model after every step; returning True stops the training

    Attributes
    ----------
    circuit_, weights_, readout_, classes_, cost_, n_iter_, loss_curve_, stop_reason_
    """

    def __init__(
        self,
        circuit: str | Circuit = "reuploading",
        *,
        n_qubits: int | None = None,
        n_layers: int | None = None,
        entangle: bool = True,
        scale: bool = True,
        loss: str = "auto",
        alpha: float = 1.0,
        optimizer: str = "auto",
        max_iter: int | None = None,
        tol: float = 1e-5,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        train_shots: int | None = None,
        device: Device | None = None,
        budget: Budget | None = None,
        warm_start: bool = False,
        callback: Callable[["VariationalClassifier"], bool | None] | None = None,
        random_state: Any = None,
    ) -> None:
        self.circuit = circuit
        self.n_qubits = n_qubits
        self.n_layers = n_layers
        self.entangle = entangle
        self.scale = scale
        self.loss = loss
        self.alpha = alpha
        self.optimizer = optimizer
        self.max_iter = max_iter
        self.tol = tol
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.train_shots = train_shots
        self.device = device
        self.budget = budget
        self.warm_start = warm_start
        self.callback = callback
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train afresh, or onwards with `warm_start`. A spent budget ends the training early."""
        continuing = self.warm_start and hasattr(self, "classes_")
        if not continuing:
            self._reset()
        rows, labels, weights = self._check_training_set(X, y, sample_weight, not continuing)
        self._meet(np.unique(labels), rows, weights)
        return self._train(rows, labels, weights, len(np.asarray(y)))

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Take a few small steps on one batch. The first batch fixes the scaling.

        A class may turn up in any batch; naming them all in the first gives each its own qubit.
        """
        first = not hasattr(self, "classes_")
        if first:
            self._reset()
        rows, labels, weights = self._check_training_set(X, y, sample_weight, first)
        self._meet(np.unique(labels) if classes is None else _union(labels, classes), rows, weights)
        return self._train(rows, labels, weights, self.cost_.labels + len(np.asarray(y)), True)

    def start_pool(self, X: ArrayLike) -> None:
        """Forget everything; the scaling will come from these unlabelled rows."""
        self._reset()
        self._pool = self._check_rows(X, reset=True)
        self._plan(partial=False)
        self._design(2, self._pool, None)

    def update_pool(self, rows: ArrayLike, y: ArrayLike) -> None:
        """Train onwards on all the labelled rows, or afresh if they need another circuit."""
        labels, X = check_labels(y), self._pool[np.asarray(rows, int)]
        check_consistent_length(X, labels)
        classes, known = np.unique(labels), getattr(self, "classes_", np.array([]))
        # Growing keeps what was learnt, which matters if the budget ends in this round.
        grows = self.loss_ == "cross_entropy" if len(known) else False
        if grows and set(known) < set(classes) and len(classes) <= self.circuit_.n_qubits:
            self._meet(classes, X, None)
        elif not np.array_equal(classes, known):
            self._start(classes, self._pool, None)
        self._train(X, labels, np.ones(len(X)), len(X))

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """Measure the probabilities of these pool rows, and charge them to `cost_`."""
        with self._spending():
            scores = self._scores(self._pool[np.asarray(rows, int)], self._generator())
        return self._probabilities(scores)

    @property
    def circuit_(self) -> Circuit:
        return self.ansatz_.circuit

    def _takes_complex_rows(self) -> bool:
        return takes_states(self.circuit)

    def _scores(self, X: NDArray, rng: np.random.Generator) -> NDArray:
        features, observables = self.ansatz_.scaler(X), self.readout_.observables
        measured = self._device.measure(
            self.circuit_, observables, features, self.weights_, rng=rng
        )
        return self.readout_.scores(measured.values)

    def _probabilities(self, scores: NDArray) -> NDArray:
        if self.loss_ == "cross_entropy":
            return super()._probabilities(scores)
        # Twice the chance of each observable's +1 outcome.
        chances = np.maximum(1 + scores, 1e-12)
        return chances / chances.sum(axis=1, keepdims=True)

    def _design(self, n_classes: int, X: NDArray, sample_weight: NDArray | None) -> None:
        check_choice("loss", self.loss, ["auto", *GAINS])
        self.ansatz_ = design(
            self.circuit,
            X,
            sample_weight,
            n_classes=n_classes,
            n_qubits=self.n_qubits,
            n_layers=self.n_layers,
            entangle=self.entangle,
            scale=self.scale,
        )

    def _start(self, classes: NDArray, X: NDArray, sample_weight: NDArray | None) -> None:
        self._design(len(classes), X, sample_weight)
        as_in_paper = self.circuit in ("vqc", "nevqc") and len(classes) <= 2
        usual = "squared_error" if as_in_paper else "cross_entropy"
        self.loss_ = usual if self.loss == "auto" else self.loss
        self.readout_ = Readout.start(self.circuit_, len(classes), GAINS[self.loss_])
        self.weights_ = self.ansatz_.centre
        self.curved_ = not self.ansatz_.bends.any()
        self.classes_, self.n_iter_, self.loss_curve_ = classes, 0, list[float]()

    def _meet(self, classes: NDArray, X: NDArray, sample_weight: NDArray | None) -> None:
        """Start, or make room for any class that is new."""
        if not hasattr(self, "classes_"):
            self._start(classes, X, sample_weight)
            return
        classes, gain = _union(self.classes_, classes), GAINS[self.loss_]
        if len(self.classes_) == 1:
            self.readout_ = Readout.start(self.circuit_, len(classes), gain)
        else:
            self.readout_ = self.readout_.grown(
                self.circuit_, np.isin(classes, self.classes_), gain
            )
        self.classes_ = classes

    def _plan(self, partial: bool) -> Schedule:
        return plan_training(
            self._device, partial, self.optimizer, self.max_iter, self.tol,
            self.learning_rate, self.batch_size, self.train_shots,
        )  # fmt: skip

    def _train(
        self, X: NDArray, y: NDArray, sample_weight: NDArray, n_labels: int, partial: bool = False
    ) -> Self:
        schedule, alpha = self._plan(partial), check_amount("alpha", self.alpha)
        # A batch stands for all the rows seen so far, when it is weighed against the prior.
        alpha *= len(X) / n_labels if partial else 1
        objective = Objective(
            self._device, self.ansatz_, self.readout_, self.loss_, alpha, self.ansatz_.scaler(X),
            np.searchsorted(self.classes_, y), sample_weight, self._generator(), self.curved_,
        )  # fmt: skip

        def report(progress: Progress) -> bool:
            self.weights_, self.readout_ = objective.unpack(progress.theta)
            self.curved_ = progress.curved
            self.n_iter_ += 1
            self.loss_curve_.append(progress.loss)
            return self.callback is not None and self.callback(self) is True

        theta = objective.pack(self.weights_, self.readout_)
        with self._spending(n_labels):
            self.stop_reason_ = train(objective, theta, schedule, report, fresh=not self.n_iter_)
        return self


def _union(known: NDArray, more: ArrayLike) -> NDArray:
    """Both sets of labels, sorted; `unique_labels` refuses a mix of text and numbers."""
    unique_labels(known, np.asarray(more))
    return np.union1d(known, more)
