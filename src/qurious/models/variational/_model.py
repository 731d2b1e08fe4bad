"""What the variational models share: the circuit, its read-out, and a round of training."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning

from qurious._blas import few_threads
from qurious.circuits import AngleTable, Circuit, Observable, PauliSum, as_observables
from qurious.devices import Ledger
from qurious.errors import InputError, check_number
from qurious.measurement import jobs_are_scarce
from qurious.models._base import QuantumModel
from qurious.models._pool import check_pool
from qurious.models._rows import takes_states
from qurious.models._scaling import Scaler
from qurious.models._simulation import SIMULATED_CIRCUITS
from qurious.models.variational._ansatz import LEAST_WIDE_QUBITS, design
from qurious.models.variational._given import (
    check_columns,
    default_observables,
    n_qubits_for,
    with_initial_weights,
    with_observables,
)
from qurious.models.variational._input_scale import LEAST_ROWS, best_scaler, scalers
from qurious.models.variational._memory import Memory
from qurious.models.variational._objective import GAINS, LEAST_SQUARES, Objective
from qurious.models.variational._prediction import measure_scores
from qurious.models.variational._trainers import Options
from qurious.models.variational._training import Progress, train


@dataclass(eq=False, repr=False)
class VariationalModel(QuantumModel):
    """The base of `VariationalClassifier` and `VariationalRegressor`: a circuit and its training.

    A subclass chooses the loss and the number of scores, and calls `_start` with them.
    `VariationalClassifier` describes the parameters.
    """

    circuit: str | Circuit = "reuploading"
    _: KW_ONLY
    observable: Observable | Sequence[Observable] | None = None
    train_coefficients: bool = False
    initial_weights: ArrayLike | None = None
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
    callback: Callable[[Any], bool | None] | None = None
    simulated_circuits_ = 0
    _training_state = ("_memory",)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the circuit afresh, or onwards with `warm_start`.

        A spent budget ends the training early, with the best model so far. A repeated row is
        measured once.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.
        y
            The class or target of each row.
        sample_weight
            A weight for each row. A weight of 2 is the same as a repeated row.

        Returns
        -------
        Self
            The model.

        Raises
        ------
        InputError
            If the rows or an option are not valid, or no column can change the observable.
        BudgetExceededError
            If there are more rows than the budget allows labels.
        """
        continuing = self.warm_start and self.__sklearn_is_fitted__()
        if not continuing:
            self._reset()
        rows, labels, weights = self._check_training_set(X, y, sample_weight, not continuing)
        weights = self._admit(rows, labels, weights)
        with self._spending(len(np.asarray(y))):
            self._train(rows, labels, weights)
        if self.stop_reason_ == "budget" and not self.n_iter_:
            message = "The budget allowed no step of training, so the model has learnt nothing."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def weigh_columns(self, relevance: NDArray | None) -> None:
        """Build a named circuit anew on the columns that matter. Training then starts afresh."""
        scaled = isinstance(self.ansatz_.scaler, Scaler) and isinstance(self.circuit, str)
        if scaled and self.initial_weights is None and self._can_afford_restart():
            self._memory = Memory(self._pool, relevance, surrogates=self._memory.surrogates)
            self._restart()

    def pool_gradients(self, rows: ArrayLike) -> NDArray:
        """Return the derivatives of these pool rows' scores by the weights.

        Their shape is (n_rows, n_scores, n_weights). What is measured is charged to `cost_`.
        """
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
    def circuit_(self) -> Circuit:
        """The circuit that is trained."""
        return self.ansatz_.circuit

    @property
    def observables_(self) -> list[dict[str, float]]:
        """What is measured, with any trained coefficients filled in."""
        sums = [dict(PauliSum.of(one).terms) for one in self.readout_.observables]
        tables = (AngleTable([*terms.values()], len(self.weights_), 0) for terms in sums)
        values = (table.evaluate(np.empty((1, 0)), self.weights_)[0].tolist() for table in tables)
        return [dict(zip(*pair, strict=True)) for pair in zip(sums, values, strict=True)]

    @abstractmethod
    def _admit(self, X: NDArray, y: NDArray, weights: NDArray) -> NDArray:
        """Call `_start` if these rows are the first, and return the weights to train them with."""

    @abstractmethod
    def _loss(self, n_scores: int) -> str:
        """The key in `GAINS` of the loss to minimise."""

    @abstractmethod
    def _targets(self, y: NDArray) -> NDArray:
        """The labels as `Objective` takes them."""

    def _add(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        admit: Callable[[NDArray, NDArray, NDArray], NDArray],
    ) -> Self:
        """`partial_fit`, with the task's `_admit`."""
        if first := not self.__sklearn_is_fitted__():
            self._reset()
        rows, labels, weights = self._check_training_set(X, y, sample_weight, first)
        weights = admit(rows, labels, weights)
        with self._spending(n_seen := self.cost_.labels + len(np.asarray(y))):
            return self._train(rows, labels, weights, n_seen)

    def _restart(self) -> None:
        """Forget the trained weights, because the columns have changed."""
        if self.__sklearn_is_fitted__():
            self._start(len(self.readout_.signs), self._pool, None)

    def _start_pool(self, X: NDArray) -> None:
        self._memory.pool = X
        self._options()  # refuses a bad option before any label is asked for
        self._design(1, X, None)

    def _takes_complex_rows(self) -> bool:
        return takes_states(self.circuit) or self.preparation_ is not None

    def _acts_on_states(self) -> bool:
        is_ansatz = isinstance(self.circuit, Circuit) and not self.circuit.features
        if (acts := is_ansatz or takes_states(self.circuit)) and jobs_are_scarce(self._device):
            raise InputError(
                "Where jobs are scarce, this circuit is trained on a simulation, which needs the "
                "states' amplitudes. If they are known, give them as an array. KernelClassifier "
                "and KernelRegressor only measure States, in two jobs."
            )
        return acts

    @cached_property
    def _memory(self) -> Memory:
        return Memory()

    @property
    def _pool(self) -> NDArray:
        return check_pool(self._memory.pool)

    def _scores(self, X: NDArray, rng: np.random.Generator, scan: bool = False) -> NDArray:
        trained = self.circuit_, self.weights_, self.readout_
        features = self.ansatz_.scaler(X)
        return measure_scores(self._device, *trained, features, self._needs_more_shots, rng, scan)

    def _pool_scores(self, rows: ArrayLike) -> NDArray:
        X = self._pool[np.asarray(rows, int)]
        with self._spending(), few_threads():
            if surrogate := self._memory.surrogate(self.curved_):
                at = surrogate.measure(self.ansatz_.scaler(X), self.weights_)
                return self.readout_.scores(at.values)
            return self._scores(X, self._generator(), scan=True)

    def _design(self, n_scores: int, X: NDArray, sample_weight: NDArray | None) -> None:
        loss = self._loss(n_scores)
        given = () if self.observable is None else as_observables(self.observable)
        # The weights that a user gives are for a circuit on all the columns.
        relevance = self._memory.relevance if self.initial_weights is None else None
        ansatz = design(
            self.circuit,
            X,
            partial(self._fit_scaler, X, sample_weight, relevance),
            n_classes=None if loss == LEAST_SQUARES else n_scores,
            n_qubits=n_qubits_for(self.circuit, given) if self.n_qubits is None else self.n_qubits,
            n_layers=self.n_layers,
            entangle=self.entangle,
            scale=self.scale,
            max_qubits=self._device.max_qubits,
            relevance=relevance,
            preparation=self.preparation_,
        )
        self._check_count(n_scores)
        is_own = isinstance(self.circuit, Circuit)
        if is_own or ansatz.circuit.n_qubits >= LEAST_WIDE_QUBITS:
            given = given or default_observables(ansatz.circuit, n_scores)
        if given or self.train_coefficients:
            normalise = loss != "squared_error"
            ansatz = with_observables(ansatz, given, n_scores, self.train_coefficients, normalise)
        if is_own:
            check_columns(ansatz.circuit, ansatz.readout(n_scores, 1.0).observables, X.shape[1])
        if is_own and isinstance(ansatz.scaler, Scaler):
            ansatz = replace(ansatz, scaler=scalers(ansatz.circuit, ansatz.scaler, X)[0])
        if self.initial_weights is not None:
            ansatz = with_initial_weights(ansatz, self.initial_weights)
        self.ansatz_ = ansatz

    def _check_count(self, n_scores: int) -> None:
        """Refuse a list of observables that does not fit. A pool may have classes yet to come."""
        n = 1 if self.observable is None else len(as_observables(self.observable))
        may_grow = self._memory.pool is not None and self._loss(n_scores) != LEAST_SQUARES
        if n not in (1, n_scores) and (n < n_scores or not may_grow):
            raise InputError(
                f"observable must be one observable, or a list of {n_scores}, but it had {n}."
            )

    def _start(self, n_scores: int, X: NDArray, sample_weight: NDArray | None) -> None:
        self._design(n_scores, X, sample_weight)
        self.loss_ = self._loss(n_scores)
        self.readout_ = self.ansatz_.readout(n_scores, GAINS[self.loss_])
        initial = self.ansatz_.initial
        self.weights_ = self.ansatz_.centre if initial is None else initial
        self._memory.n_when_scaled = 0
        self.curved_ = not (self.ansatz_.is_nonlinear.any() and self.ansatz_.is_usual)
        self.n_iter_, self.loss_curve_ = 0, list[float]()

    def _options(self, is_partial: bool = False) -> Options:
        return Options(
            self.loss, self.optimizer, self.max_iter, self.tol, self.learning_rate, self.batch_size,
            self.train_shots, is_partial,
        )  # fmt: skip

    def _pool_objective(self) -> Objective:
        """The last round's objective; before any, one of two scores and no rows."""
        loss, rows = self._loss(2), self.ansatz_.scaler(self._pool[:0])
        return self._memory.labelled or Objective(
            self._device, self.ansatz_, self.ansatz_.readout(2, GAINS[loss]), loss, 0.0,
            rows, np.zeros(0, int), np.zeros(0), self._generator(),
        )  # fmt: skip

    def _objective(self, X: NDArray, y: NDArray, weights: NDArray, alpha: float) -> Objective:
        return Objective(
            self._device, self.ansatz_, self.readout_, self.loss_, alpha, self.ansatz_.scaler(X),
            self._targets(y), weights, self._generator(), self.curved_,
        )  # fmt: skip

    def _choose_input_scale(self, objective: Objective, X: NDArray) -> Objective:
        """Suit the scale of a user's circuit to these labelled rows, if that is due.

        In the active loop it is chosen again when the labels have doubled.
        """
        memory, present = self._memory, self.ansatz_.scaler
        if not (isinstance(self.circuit, Circuit) and isinstance(present, Scaler)):
            return objective
        is_free = memory.pool is not None and self._device.exact and self._can_afford_restart()
        is_due = len(X) >= max(LEAST_ROWS, 2 * memory.n_when_scaled)
        if not is_due or (self.n_iter_ and not is_free):
            return objective
        memory.n_when_scaled = len(X)
        best = best_scaler(objective, present, X, X if memory.pool is None else memory.pool)
        if (best.gain, best.shift) == (present.gain, present.shift):
            return objective
        self.ansatz_, self.n_iter_, memory.incumbent = replace(self.ansatz_, scaler=best), 0, None
        return replace(objective, ansatz=self.ansatz_, X=best(X))

    def _train(
        self, X: NDArray, y: NDArray, sample_weight: NDArray, n_seen: int | None = None
    ) -> Self:
        """`n_seen` is for `partial_fit`: the rows of all its batches so far."""
        options, alpha = self._options(n_seen is not None), check_number("alpha", self.alpha)
        # A batch stands for all the rows seen so far, when it is weighed against the prior.
        alpha *= len(X) / n_seen if n_seen else 1
        objective = self._objective(X, y, sample_weight, alpha)
        memory = self._memory

        def report(progress: Progress) -> bool:
            self.weights_, self.readout_ = objective.unpack(progress.theta)
            self.curved_ = progress.nonlinear
            if not progress.is_step:
                return False
            self.n_iter_ += 1
            self.loss_curve_.append(progress.loss)
            return self.callback is not None and self.callback(self) is True

        with few_threads(), Ledger() as ledger:
            objective = self._choose_input_scale(objective, X)
            memory.labelled, memory.posterior = None if memory.pool is None else objective, None
            theta = objective.pack(self.weights_, self.readout_)
            self.stop_reason_ = train(objective, theta, options, memory, report, not self.n_iter_)
        self.simulated_circuits_ += int(ledger.other_costs.get(SIMULATED_CIRCUITS, 0))
        return self
