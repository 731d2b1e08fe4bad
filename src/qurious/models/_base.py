"""What every model shares, whatever it predicts: the device, the budget, the seed and the rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from qurious.circuits import QuantumRows
from qurious.devices import Budget, Calibration, Cost, Device, Ledger, Simulator, calibrated
from qurious.errors import BudgetExceededError, InputError
from qurious.models._pool import PoolTraits, PseudoLabels
from qurious.models._rows import check_rows, group_repeats, warn_of_states
from qurious.models._scaling import Scaler, Unscaled
from qurious.models._weights import check_sample_weight
from qurious.models.quantum import PauliReader, ReadRows, TakesQuantumRows


@dataclass(eq=False, repr=False, kw_only=True)
class QuantumModel(TakesQuantumRows, BaseEstimator, ABC):
    """A scikit-learn estimator whose parameters are its dataclass fields.

    A task, such as `QuantumClassifier`, says what the targets are and what the scores mean. A
    family of models gives the scores. `_training_state` names its private attributes that a new
    fit must not inherit.
    """

    scale: bool = True
    device: Device | None = None
    budget: Budget | None = None
    random_state: Any = None
    reader: PauliReader | None = None
    cost_: Cost = field(init=False)
    calibration_ = Calibration(enabled=False)  # for a model saved before there was mitigation
    _training_state: ClassVar[tuple[str, ...]] = ()
    _suits_pseudo_labels: ClassVar[bool] = True

    def start_pool(self, X: ArrayLike) -> None:
        """Forget everything, and fix the scaling and the circuit from these unlabelled rows.

        They are the pool, whose labels the active loop may ask for. Later calls name them by
        position.
        """
        self._reset()
        self._pool_table = self._check_rows(self._read_to_train(X, first=True), reset=True)
        with self._spending():
            self._start_pool(self._pool_table)

    def update_pool(
        self,
        rows: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        pseudo: PseudoLabels | None = None,
    ) -> None:
        """Learn from all the pool rows labelled so far, keeping the measurements already paid for.

        `rows` are their positions in the pool, and `y` their labels. `pseudo` is given if some of
        the labels are pseudo-labels.
        """
        places, targets = np.asarray(rows, int), self._check_targets(y)
        check_consistent_length(places, targets)
        weights = check_sample_weight(sample_weight, len(places))
        with self._spending(pseudo.n_answers if pseudo else len(places)):
            self._update_pool(places, targets, weights, pseudo)

    def weigh_columns(self, relevance: NDArray | None) -> None:
        """Take the loop's advice on which columns matter. By default it is ignored."""

    def pool_traits(self) -> PoolTraits:
        """Return the `PoolTraits` that the active loop plans by."""
        return PoolTraits(
            costs_shots=not self._device.exact,
            suits_pseudo_labels=self._suits_pseudo_labels,
            budget=self.budget,
            ran_out=vars(self).get("stop_reason_") == "budget",
        )

    @abstractmethod
    def __sklearn_is_fitted__(self) -> bool:
        """Whether the model has learnt from labels. Starting a pool is not enough."""

    @abstractmethod
    def _start_pool(self, X: NDArray) -> None:
        """`start_pool`, with its rows checked and inside `_spending`."""

    @abstractmethod
    def _update_pool(
        self, rows: NDArray, y: NDArray, weights: NDArray, pseudo: PseudoLabels | None
    ) -> None:
        """`update_pool`, with its arguments checked and inside `_spending`."""

    @abstractmethod
    def _scores(self, X: NDArray, rng: np.random.Generator) -> NDArray:
        """Measure (n_rows, n_scores) for checked rows."""

    @abstractmethod
    def _check_targets(self, y: ArrayLike | None) -> NDArray:
        """Return `y` as a vector, or refuse it."""

    @abstractmethod
    def _needs_more_shots(self, scores: NDArray, deviations: NDArray) -> NDArray:
        """A mask of the rows whose prediction is spoilt by these deviations of their scores."""

    def _can_afford_restart(self) -> bool:
        """Whether the budgets could pay twice more for all that has been measured."""
        with self._spending():
            return self._device.times_affordable(self.cost_) >= 2

    def _takes_complex_rows(self) -> bool:
        return False

    def _checked_scores(self, X: ArrayLike) -> NDArray:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # which raises, but takes long to pass
        with self._predicting() as rng:
            return self._scores(self._check_rows(X), rng)

    @contextmanager
    def _predicting(self, stream: int = 1) -> Iterator[np.random.Generator]:
        """Start each call from one seed and one calibration, so every method gives one answer."""
        with calibrated(self.calibration_.for_prediction(self.cost_.shots)):
            yield np.random.default_rng([self.seed_, stream])

    def _reset(self) -> None:
        """Leave nothing of an earlier fit."""
        for name in list(vars(self)):
            if name.endswith("_") or name in ("_pool_table", *self._training_state):
                delattr(self, name)
        if not isinstance(self.device, Device | None):
            raise InputError(f"device must be a device such as Simulator(), not {self.device!r}.")
        if isinstance(self.random_state, np.random.Generator):
            self.seed_ = int(self.random_state.integers(2**31))
        else:
            draw = _remembered_seed if isinstance(self.random_state, int) else _seed
            self.seed_ = draw(self.random_state)
        self.cost_ = Cost()
        self.calibration_ = Calibration(bool(self._device.mitigation) or not self._device.noisy)

    @property
    def _device(self) -> Device:
        return self.device or self._default_device

    @cached_property
    def _default_device(self) -> Device:
        return Simulator()

    def _generator(self) -> np.random.Generator:
        """Fresh random numbers for each step of training, fixed by the seed and the work so far."""
        return np.random.default_rng([self.seed_, 0, self.cost_.labels, self.cost_.circuits])

    @contextmanager
    def _spending(self, n_labels: int | None = None) -> Iterator[None]:
        """Keep what is measured inside to `budget`, and add it to `cost_`.

        `n_labels`, if given, is the number of labels that the model has now had in all.
        """
        ledger = Ledger(self.budget)
        ledger.cost = self.cost_ if n_labels is None else replace(self.cost_, labels=n_labels)
        self._check_label_budget(ledger.cost.labels)
        try:
            with ledger, calibrated(self.calibration_):
                yield
        finally:
            self.cost_ = ledger.cost

    def _check_label_budget(self, n_labels: int) -> None:
        most = self.budget.labels if self.budget else None
        if most is not None and n_labels > most:
            raise BudgetExceededError(
                f"The budget allows {most:,} labels, but {n_labels:,} "
                "were given. ActiveLearner chooses which rows to spend them on."
            )

    def _check_rows(self, X: Any, reset: bool = False) -> NDArray:
        """The rows as numbers. Quantum rows that are new to a trained model are read here."""
        if isinstance(X, ReadRows):
            return X.table
        if self._has_reader:
            return self._read_to_predict(X)
        X = self._prepared(X) if isinstance(X, QuantumRows) else X
        rows = check_rows(self, X, reset, self._takes_complex_rows())
        if reset and not (self.preparation_ or self._reads_amplitudes()):
            warn_of_states(rows)
        return rows

    def _fit_scaler(
        self,
        X: NDArray,
        weights: NDArray | None,
        relevance: NDArray | None,
        n_components: int | None,
        gain: float,
        shift: float = 0.0,
    ) -> Scaler | Unscaled:
        """Standardised features, times `gain` plus `shift`; without `scale`, the raw columns."""
        if not self.scale:
            return Unscaled()
        return replace(Scaler.fit(X, weights, n_components, relevance), gain=gain, shift=shift)

    def _check_training_set(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Return distinct (row, target) pairs in a fixed order, each with its total weight.

        So a repeated row is measured once, and a weight of 2 is exactly a repeated row.
        """
        rows = self._check_rows(self._read_to_train(X, reset, y), reset)
        targets = self._check_targets(y)
        if len(rows) != len(targets):
            check_consistent_length(rows, targets)
        weights = check_sample_weight(sample_weight, len(rows))
        if not weights.all():
            rows, targets, weights = rows[weights > 0], targets[weights > 0], weights[weights > 0]
        first, groups = group_repeats(rows, targets)
        return rows[first], targets[first], np.bincount(groups, weights)


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31))


_remembered_seed = lru_cache(_seed)  # starting a RandomState takes as long as a step of training
