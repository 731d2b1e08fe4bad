"""Regression as a thin layer on the models' base: from one score to a number."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import column_or_1d

from qurious.errors import InputError
from qurious.models._base import QuantumModel
from qurious.models._evidence import Trend
from qurious.models._pool import PoolTraits
from qurious.models._trend import fit_trend

# A row gets more shots while their noise is above this share of the model's own error. Below it,
# they add about 2% to the squared error.
_SHOT_SHARE = 0.15
_LARGEST = 1e150  # the square of a larger target could overflow


@dataclass(eq=False, repr=False, kw_only=True)
class QuantumRegressor(RegressorMixin, QuantumModel):
    """The base of the regressors, which turns one score into a number.

    A subclass measures the score in `_scores`: the target, less `target_mean_`, over
    `target_scale_`. Its training sets those two, and `rmse_`, which is the error to expect.
    """

    robust: bool = True
    target_mean_: float = field(init=False)
    target_scale_: float = field(init=False)
    rmse_: float = field(init=False)
    _suits_pseudo_labels = False

    def predict(self, X: ArrayLike) -> NDArray:
        """Predict the target of each row, by running circuits on the device.

        They add to the device's `cost`, and not to the model's `cost_`.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.

        Returns
        -------
        ndarray
            The expected target of each row.

        Raises
        ------
        BudgetExceededError
            If the device's budget cannot pay for the circuits.
        """
        return self._values(self._checked_scores(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Predict these rows, and return R squared.

        Parameters
        ----------
        X
            The rows, as an array or data frame of shape (n_rows, n_columns), or as `States` or
            `Shadows`.
        y
            The true target of each row.
        sample_weight
            A weight for each row.

        Returns
        -------
        float
            The share of the targets' variance that the predictions explain. 1 is perfect, and 0 is
            no better than their mean.
        """
        return float(super().score(X, y, sample_weight))

    def pool_predict(self, rows: ArrayLike) -> NDArray:
        """The expected targets of these pool rows. What must be measured is charged to `cost_`."""
        return self._values(self._pool_scores(rows))

    def pool_traits(self) -> PoolTraits:
        """Return the `PoolTraits` that the active loop plans by."""
        return super().pool_traits()._replace(robust=self.robust)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rmse_")

    @abstractmethod
    def _pool_scores(self, rows: ArrayLike) -> NDArray:
        """`_scores`, for rows of the pool."""

    def _values(self, scores: NDArray) -> NDArray:
        return scores[:, 0] * self.target_scale_ + self.target_mean_

    def _trend(self, X: NDArray, y: NDArray, weights: NDArray, robust: bool) -> Trend:
        return fit_trend(self._standardised(X, weights), y, weights, robust)

    def _needs_more_shots(self, scores: NDArray, deviations: NDArray) -> NDArray:
        return deviations[:, 0] * self.target_scale_ > _SHOT_SHARE * self.rmse_

    def _check_targets(self, y: ArrayLike | None) -> NDArray:
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        return as_numbers(column_or_1d(y, warn=True))


def as_numbers(y: NDArray) -> NDArray:
    """Return a regressor's targets as floats, or say which is not a finite number."""
    if np.iscomplexobj(y.tolist()):
        raise InputError("Complex data not supported: a regressor's targets must be real numbers.")
    try:
        values = y.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"A regressor's targets must be numbers ({error}). For classes, use a classifier."
        ) from None
    if len(wrong := np.flatnonzero(~(abs(values) < _LARGEST))):
        raise InputError(
            f"A regressor's targets must be finite, with no NaN or inf, and under {_LARGEST:g} in "
            f"size, but target {wrong[0]} was {values[wrong[0]]}. Leave such rows out."
        )
    return values
