"""The variational quantum classifier."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import unique_labels

from qurious._blas import few_threads
from qurious.circuits import Circuit
from qurious.errors import InputError, check_choice, check_number
from qurious.models._classifier import QuantumClassifier
from qurious.models._pool import PoolTraits, PseudoLabels, check_pool
from qurious.models._rows import takes_states
from qurious.models._scaling import Scaler
from qurious.models._weights import weigh_classes
from qurious.models.variational._ansatz import design
from qurious.models.variational._bayes import posterior_of
from qurious.models.variational._memory import Memory
from qurious.models.variational._objective import GAINS, Objective
from qurious.models.variational._prediction import measure_scores
from qurious.models.variational._readout import Readout
from qurious.models.variational._trainers import Options
from qurious.models.variational._training import Progress, train


@dataclass(eq=False, repr=False)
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
    optimizer : "lbfgs", "natural", "adam", "spsa" or "rotosolve". "auto" is L-BFGS or
        Gauss-Newton on an exact device, L-BFGS on a small circuit's measured surrogate, a posterior
        for up to four weights, and else the natural gradient
    max_iter, tol, learning_rate, batch_size, train_shots : None suits them to the device
    class_weight : "balanced", or a dictionary from classes to the weights of their rows
    device, budget : where circuits run, and hard limits on what training spends
    warm_start : `fit` continues from the last fit
    callback : called with the model after every step; returning True stops the training

    Attributes
    ----------
    circuit_, weights_, readout_, classes_, cost_, n_iter_, loss_curve_, stop_reason_
    """

    circuit: str | Circuit = "reuploading"
    _: KW_ONLY
    n_qubits: int | None = None
    n_layers: int | None = None
    entangle: bool = True
    loss: str = "auto"
    alpha: float = 1.0
    optimizer: str = "auto"
    max_iter: int | None = None
    tol: float = 1e-5
    learning_rate: float | None = None
    batch_size: int | None = None
    train_shots: int | None = None
    warm_start: bool = False
    callback: Callable[["VariationalClassifier"], bool | None] | None = None
    _training_state = ("_memory",)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train afresh, or onwards with `warm_start`. A spent budget ends the training early."""
        continuing = self.warm_start and hasattr(self, "classes_")
        if not continuing:
            self._reset()
        rows, labels, weights = self._check_training_set(X, y, sample_weight, not continuing)
        self._add_classes(np.unique(labels), rows, weights)
        weights = weigh_classes(self.class_weight, labels, weights)
        with self._spending(len(np.asarray(y))):
            self._train(rows, labels, weights)
        if self.stop_reason_ == "budget" and not self.n_iter_:
            message = "The budget allowed no step of training, so the model has learnt nothing."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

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
        if isinstance(self.class_weight, str):
            raise InputError(
                "partial_fit sees one batch, so it cannot balance the classes. "
                "Give class_weight as a dictionary."
            )
        first = not hasattr(self, "classes_")
        if first:
            self._reset()
        rows, labels, weights = self._check_training_set(X, y, sample_weight, first)
        self._add_classes(
            np.unique(labels) if classes is None else _union(labels, classes), rows, weights
        )
        weights = weigh_classes(self.class_weight, labels, weights)
        with self._spending(n_seen := self.cost_.labels + len(np.asarray(y))):
            return self._train(rows, labels, weights, n_seen)

    def weigh_columns(self, relevance: NDArray | None) -> None:
        """Build a named circuit anew on the columns that matter. Training then starts afresh."""
        scaled = isinstance(self.ansatz_.scaler, Scaler) and isinstance(self.circuit, str)
        if scaled and self._can_afford_restart():
            self._memory = Memory(self._pool, relevance, surrogates=self._memory.surrogates)
            self._n_when_calibrated = 0
            if hasattr(self, "classes_"):
                self._start(self.classes_, self._pool, None)

    def calibrate_pool(self, rows: NDArray, chances: NDArray) -> None:
        """Measure these rows, unless that costs shots and was done lately."""
        if self._memory.surrogate(self.curved_) or self._is_calibration_due():
            self._calibrate(self._pool_scores(rows), chances)

    def pool_traits(self) -> PoolTraits:
        return super().pool_traits()._replace(is_bayesian=self.pool_is_bayesian)

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """The probabilities of these pool rows. What must be measured is charged to `cost_`."""
        if not self.pool_is_bayesian:
            return self._probabilities(self._pool_scores(rows))
        with self._spending(), few_threads():
            posterior = posterior_of(self._pool_objective(), self._memory, self.train_shots)
            chance = posterior.chance(self.ansatz_.scaler(self._pool[np.asarray(rows, int)]))
        return np.column_stack([1 - chance, chance])

    def pool_gradients(self, rows: ArrayLike) -> NDArray:
        """The derivatives of these rows' scores by the weights: (n_rows, n_classes, n_weights)."""
        features = self.ansatz_.scaler(self._pool[np.asarray(rows, int)])
        objective = replace(
            self._pool_objective(), X=features, readout=self.readout_, rng=self._generator(),
            nonlinear=self.curved_,
            penalise_only=bool(self._device.capabilities.adjoint),
            surrogate=self._memory.surrogate(self.curved_),
        )  # fmt: skip
        shots = self.train_shots or min(self._device.shots or 1, 8)
        with self._spending():
            return objective.jacobian(self.weights_, shots)

    @property
    def pool_is_bayesian(self) -> bool:
        """Whether `pool_proba` is a posterior predictive, which is useful with no labels at all."""
        n_classes = len(getattr(self, "classes_", ()))
        return self._memory.pool is not None and self._options().infers(self.ansatz_, n_classes)

    @property
    def circuit_(self) -> Circuit:
        return self.ansatz_.circuit

    def _start_pool(self, X: NDArray) -> None:
        self._memory.pool = X
        self._options()  # refuses a bad option before any label is asked for
        self._design(2, X, None)

    def _update_pool(
        self, rows: NDArray, y: NDArray, weights: NDArray, pseudo: PseudoLabels | None
    ) -> None:
        """Train onwards on all the labelled rows, or afresh if they need another circuit."""
        X = self._pool[rows]
        classes, known = np.unique(y), getattr(self, "classes_", np.array([]))
        # Growing keeps what was learnt, which matters if the budget ends in this round.
        grows = self.loss_ == "cross_entropy" if len(known) else False
        if grows and set(known) < set(classes) and len(classes) <= self.circuit_.n_qubits:
            self._add_classes(classes, X, None)
        elif not np.array_equal(classes, known):
            self._start(classes, self._pool, None)
        if pseudo is None:  # pseudo-labels were drawn with the classes' weights in mind already
            weights = weigh_classes(self.class_weight, y, weights)
        self._train(X, y, weights)

    def _takes_complex_rows(self) -> bool:
        return takes_states(self.circuit)

    @cached_property
    def _memory(self) -> Memory:
        return Memory()

    @property
    def _pool(self) -> NDArray:
        return check_pool(self._memory.pool)

    def _scores(self, X: NDArray, rng: np.random.Generator, scan: bool = False) -> NDArray:
        trained = self.circuit_, self.weights_, self.readout_
        return measure_scores(self._device, *trained, self.ansatz_.scaler(X), rng, scan)

    def _pool_scores(self, rows: ArrayLike) -> NDArray:
        X = self._pool[np.asarray(rows, int)]
        with self._spending(), few_threads():
            if surrogate := self._memory.surrogate(self.curved_):
                at = surrogate.measure(self.ansatz_.scaler(X), self.weights_)
                return self.readout_.scores(at.values)
            return self._scores(X, self._generator(), scan=True)

    def _logits(self, scores: NDArray) -> NDArray:
        # Under the squared error, 1 + score is twice the chance of the observable's +1 outcome.
        return scores if self.loss_ == "cross_entropy" else np.log(np.maximum(1 + scores, 1e-12))

    def _design(self, n_classes: int, X: NDArray, sample_weight: NDArray | None) -> None:
        check_choice("loss", self.loss, ["auto", *GAINS])
        self.ansatz_ = design(
            self.circuit,
            X,
            partial(self._fit_scaler, X, sample_weight, self._memory.relevance),
            n_classes=n_classes,
            n_qubits=self.n_qubits,
            n_layers=self.n_layers,
            entangle=self.entangle,
            scale=self.scale,
            max_qubits=self._device.max_qubits,
            relevance=self._memory.relevance,
        )

    def _loss(self, n_classes: int) -> str:
        if self.loss != "auto":
            return self.loss
        as_in_paper = self.circuit in ("vqc", "nevqc") and n_classes <= 2
        return "squared_error" if as_in_paper else "cross_entropy"

    def _start(self, classes: NDArray, X: NDArray, sample_weight: NDArray | None) -> None:
        self._design(len(classes), X, sample_weight)
        self.loss_ = self._loss(len(classes))
        self.readout_ = Readout.start(self.circuit_, len(classes), GAINS[self.loss_])
        self.weights_ = self.ansatz_.centre
        self.curved_ = not self.ansatz_.is_nonlinear.any()
        self.classes_, self.n_iter_, self.loss_curve_ = classes, 0, list[float]()

    def _add_classes(self, classes: NDArray, X: NDArray, sample_weight: NDArray | None) -> None:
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

    def _options(self, is_partial: bool = False) -> Options:
        return Options(
            self.loss, self.optimizer, self.max_iter, self.tol, self.learning_rate, self.batch_size,
            self.train_shots, is_partial,
        )  # fmt: skip

    def _pool_objective(self) -> Objective:
        """The last round's objective; before any, one of two classes and no rows."""
        loss, rows = self._loss(2), self.ansatz_.scaler(self._pool[:0])
        return self._memory.labelled or Objective(
            self._device, self.ansatz_, Readout.start(self.circuit_, 2, GAINS[loss]), loss, 0.0,
            rows, np.zeros(0, int), np.zeros(0), self._generator(),
        )  # fmt: skip

    def _train(
        self, X: NDArray, y: NDArray, sample_weight: NDArray, n_seen: int | None = None
    ) -> Self:
        """`n_seen` is for `partial_fit`: the rows of all its batches so far."""
        options, alpha = self._options(n_seen is not None), check_number("alpha", self.alpha)
        # A batch stands for all the rows seen so far, when it is weighed against the prior.
        alpha *= len(X) / n_seen if n_seen else 1
        objective = Objective(
            self._device, self.ansatz_, self.readout_, self.loss_, alpha, self.ansatz_.scaler(X),
            np.searchsorted(self.classes_, y), sample_weight, self._generator(), self.curved_,
        )  # fmt: skip
        memory = self._memory
        memory.labelled, memory.posterior = None if memory.pool is None else objective, None

        def report(progress: Progress) -> bool:
            self.weights_, self.readout_ = objective.unpack(progress.theta)
            self.curved_ = progress.nonlinear
            self.n_iter_ += 1
            self.loss_curve_.append(progress.loss)
            return self.callback is not None and self.callback(self) is True

        with few_threads():
            theta = objective.pack(self.weights_, self.readout_)
            self.stop_reason_ = train(objective, theta, options, memory, report, not self.n_iter_)
        return self


def _union(known: NDArray, more: ArrayLike) -> NDArray:
    """Both sets of labels, sorted; `unique_labels` refuses a mix of text and numbers."""
    unique_labels(known, np.asarray(more))
    return np.union1d(known, more)
