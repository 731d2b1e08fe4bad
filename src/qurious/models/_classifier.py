"""Classification as a thin layer on the models' base: from scores to classes and probabilities."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import assert_all_finite

from qurious.errors import InputError
from qurious.measurement import could_be_overtaken, spare_jobs
from qurious.models._base import QuantumModel
from qurious.models._pool import PoolTraits
from qurious.models._temperature import matching_temperature
from qurious.models._weights import ClassWeight, check_class_weight

_FEWEST_TO_CALIBRATE = 12  # labels; with fewer, the shots would buy little


@dataclass(eq=False, repr=False, kw_only=True)
class QuantumClassifier(ClassifierMixin, QuantumModel):
    """The base of the classifiers, which turns a score for each class into predictions.

    A subclass measures the scores in `_scores`, with a column for each of `classes_`. A softmax
    turns them into probabilities. The page on the architecture has a whole small subclass.

    Parameters
    ----------
    scale, device, budget, random_state, reader, class_weight
        As for `KernelClassifier`. A subclass applies `scale` and `class_weight` itself.
    """

    class_weight: ClassWeight = None
    classes_: NDArray = field(init=False)
    temperature_ = 1.0
    _n_when_calibrated = 0

    def decision_function(self, X: ArrayLike) -> NDArray:
        """Measure each row's score for each class.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.

        Returns
        -------
        ndarray
            The scores, of shape (n_rows, n_classes). With two classes there is one for each row,
            which is positive for `classes_[1]`.
        """
        scores = self._checked_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> NDArray:
        """Measure each row's probability of each class.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.

        Returns
        -------
        ndarray
            The probabilities, of shape (n_rows, n_classes), in the order of `classes_`.
        """
        return self._probabilities(self._checked_scores(X))

    def predict(self, X: ArrayLike) -> NDArray:
        """Predict the class of each row, by running circuits on the device.

        They add to the device's `cost`, and not to the model's `cost_`. On a simulated device a
        fitted model draws the same shots in every call, so `predict`, `predict_proba` and
        `decision_function` agree.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.

        Returns
        -------
        ndarray
            The likeliest class of each row.

        Raises
        ------
        BudgetExceededError
            If the device's budget cannot pay for the circuits.
        """
        best = self._checked_scores(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Predict these rows, and return the accuracy.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.
        y
            The true class of each row.
        sample_weight
            A weight for each row.

        Returns
        -------
        float
            The share of the rows whose class is predicted rightly.
        """
        return float(super().score(X, y, sample_weight))

    @abstractmethod
    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """The probabilities of these pool rows, in the order of `classes_`."""

    def calibrate_pool(self, rows: NDArray, chances: NDArray) -> None:
        """Take the loop's advice on how sure to be. By default it is ignored."""

    def pool_traits(self) -> PoolTraits:
        """Return the `PoolTraits` that the active loop plans by."""
        return super().pool_traits()._replace(class_weight=self.class_weight)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def _needs_more_shots(self, scores: NDArray, deviations: NDArray) -> NDArray:
        return could_be_overtaken(scores, deviations)

    def _logits(self, scores: NDArray) -> NDArray:
        return scores

    def _probabilities(self, scores: NDArray) -> NDArray:
        return softmax(self._logits(scores) / self.temperature_, axis=1)

    def _calibrate(self, scores: NDArray, chances: NDArray) -> None:
        self.temperature_ = matching_temperature(self._logits(scores), chances)
        self._n_when_calibrated = self.cost_.labels

    def _is_calibration_due(self) -> bool:
        """Where measuring costs shots, calibration waits until the labels have grown by half.

        It never takes the last job of a budget.
        """
        if not self.pool_traits().costs_shots:
            return True
        wanted = max(1.5 * self._n_when_calibrated, _FEWEST_TO_CALIBRATE)
        with self._spending():
            return self.cost_.labels >= wanted and spare_jobs(self._device) > 0

    def _reset(self) -> None:
        super()._reset()
        check_class_weight(self.class_weight)
        self._n_when_calibrated = 0

    def _check_targets(self, y: ArrayLike | None) -> NDArray:
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        labels = y if isinstance(y, np.ndarray) and y.ndim == 1 else column_or_1d(y, warn=True)
        if labels.dtype.kind not in "biuUS":
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        return labels


def union_of_classes(known: NDArray, more: ArrayLike) -> NDArray:
    """Both sets of labels, sorted; `unique_labels` refuses a mix of text and numbers."""
    unique_labels(known, np.asarray(more))
    return np.union1d(known, more)
