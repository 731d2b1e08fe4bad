"""What all the classifiers share: input checks, the device, the ledger and the predictions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from qurious.devices import Budget, Cost, Device, Ledger, Simulator
from qurious.errors import BudgetExceededError, InputError
from qurious.models._pool import PoolTraits
from qurious.models._temperature import matching_temperature
from qurious.models._weights import ClassWeight, check_class_weight, check_sample_weight

_FEWEST_TO_CALIBRATE = 12  # labels; with fewer, the shots would buy little


class QuantumClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Subclasses take the first four of these as parameters, and give a score for each class."""

    class_weight: ClassWeight
    device: Device | None
    budget: Budget | None
    random_state: Any
    classes_: NDArray
    cost_: Cost
    n_features_in_: int
    temperature_ = 1.0
    _suits_pseudo_labels = True
    _n_when_calibrated = 0

    def decision_function(self, X: ArrayLike) -> NDArray:
        """A score for each class; with two classes, one that is positive for `classes_[1]`."""
        scores = self._checked_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> NDArray:
        """The probability of each class, in the order of `classes_`."""
        return self._probabilities(self._checked_scores(X))

    def predict(self, X: ArrayLike) -> NDArray:
        """The likeliest class of each row."""
        best = self._checked_scores(X).argmax(axis=1)
        return self.classes_[best]

    def pool_traits(self) -> PoolTraits:
        """What the active loop plans by."""
        return PoolTraits(
            costs_shots=bool(self.device and not self.device.exact),
            suits_pseudo_labels=self._suits_pseudo_labels,
            budget=self.budget,
            class_weight=self.class_weight,
            ran_out=vars(self).get("stop_reason_") == "budget",
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    @abstractmethod
    def _scores(self, X: NDArray, rng: np.random.Generator) -> NDArray:
        """Measure (n_rows, n_classes) scores for checked rows."""

    def _logits(self, scores: NDArray) -> NDArray:
        return scores

    def _probabilities(self, scores: NDArray) -> NDArray:
        return softmax(self._logits(scores) / self.temperature_, axis=1)

    def _calibrate(self, scores: NDArray, chances: NDArray) -> None:
        self.temperature_ = matching_temperature(self._logits(scores), chances)
        self._n_when_calibrated = self.cost_.labels

    def _is_calibration_due(self) -> bool:
        """Where measuring costs shots, calibration waits until the labels have grown by half."""
        wanted = max(1.5 * self._n_when_calibrated, _FEWEST_TO_CALIBRATE)
        return self.cost_.labels >= wanted or not self.pool_traits().costs_shots

    def _can_afford_restart(self) -> bool:
        """Whether the budgets could pay twice more for all that has been measured."""
        with self._spending():
            return self._device.times_affordable(self.cost_) >= 2

    def _takes_complex_rows(self) -> bool:
        return False

    def _checked_scores(self, X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        # The same seed for each call, so that simulated shots give all three methods one answer.
        return self._scores(self._check_rows(X), np.random.default_rng([self.seed_, 1]))

    def _reset(self) -> None:
        """Leave nothing of an earlier fit."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if not isinstance(self.device, Device | None):
            raise InputError(f"device must be a device such as Simulator(), not {self.device!r}.")
        check_class_weight(self.class_weight)
        if isinstance(self.random_state, np.random.Generator):
            self.seed_ = int(self.random_state.integers(2**31))
        else:
            draw = _remembered_seed if isinstance(self.random_state, int) else _seed
            self.seed_ = draw(self.random_state)
        self.cost_, self._n_when_calibrated = Cost(), 0

    @property
    def _device(self) -> Device:
        return self.device or Simulator()

    def _generator(self) -> np.random.Generator:
        """Fresh random numbers for each step of training, fixed by the seed and the work so far."""
        return np.random.default_rng([self.seed_, 0, self.cost_.labels, self.cost_.circuits])

    @contextmanager
    def _spending(self, n_labels: int | None = None) -> Iterator[None]:
        """Hold the block to `budget`, and add it to `cost_`. `n_labels` is the new total."""
        ledger = Ledger(self.budget)
        ledger.cost = self.cost_ if n_labels is None else replace(self.cost_, labels=n_labels)
        if (
            self.budget
            and self.budget.labels is not None
            and ledger.cost.labels > self.budget.labels
        ):
            raise BudgetExceededError(
                f"The budget allows {self.budget.labels:,} labels, but {ledger.cost.labels:,} "
                "were given. ActiveLearner chooses which rows to spend them on."
            )
        try:
            with ledger:
                yield
        finally:
            self.cost_ = ledger.cost

    def _check_rows(self, X: ArrayLike, reset: bool = False) -> NDArray:
        if not hasattr(self, "feature_names_in_") and _is_clean(X):
            # scikit-learn's own checks would pass, but take longer than a small circuit.
            self.n_features_in_ = X.shape[1] if reset else self.n_features_in_
            if X.shape[1] == self.n_features_in_:
                return X
        if not (self._takes_complex_rows() and np.asarray(X).dtype.kind == "c"):
            return validate_data(self, X, reset=reset, dtype=np.float64, order="C")
        rows = np.asarray(X, np.complex128)
        if rows.ndim != 2 or not rows.size:
            raise InputError(f"X must have the shape (n_rows, n_features), but was {rows.shape}.")
        assert_all_finite(rows, input_name="X")
        validate_data(self, X, reset=reset, skip_check_array=True)
        return rows

    def _check_training_set(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Return distinct (row, label) pairs in a fixed order, each with its total weight.

        So a repeated row is measured once, and a weight of 2 is exactly a repeated row.
        """
        rows, labels = self._check_rows(X, reset), check_labels(y)
        check_consistent_length(rows, labels)
        weights = check_sample_weight(sample_weight, len(rows))
        rows, labels, weights = rows[weights > 0], labels[weights > 0], weights[weights > 0]
        pairs = np.column_stack([rows, np.unique(labels, return_inverse=True)[1]])
        as_bytes = np.ascontiguousarray(pairs).view(f"V{pairs[0].nbytes}").ravel()
        _, first, groups = np.unique(as_bytes, return_index=True, return_inverse=True)
        return rows[first], labels[first], np.bincount(groups, weights)


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31))


_remembered_seed = lru_cache(_seed)  # starting a RandomState takes as long as a step of training


def _is_clean(X: Any) -> TypeGuard[NDArray]:
    plain = type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.flags.c_contiguous
    return plain and X.size > 0 and bool(np.isfinite(X).all())


def check_labels(y: ArrayLike | None) -> NDArray:
    """Return `y` as a vector of class labels."""
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None.")
    labels = y if isinstance(y, np.ndarray) and y.ndim == 1 else column_or_1d(y, warn=True)
    if labels.dtype.kind not in "biuUS":
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
    return labels
