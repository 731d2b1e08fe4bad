"""How well predictions match a numeric target."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 1000  # which put 25 in each tail of a 95% interval
_FEW_ROWS, _MOST_OF_THE_ERROR = 0.02, 0.6  # of normal errors, the largest 2% make up 15%


@dataclass(frozen=True)
class Residuals:
    """Predictions of a numeric target, and the scores that follow from their errors.

    Attributes
    ----------
    truth, predictions
        Each row's true and predicted value.
    """

    truth: NDArray
    predictions: NDArray

    @property
    def r2(self) -> float:
        """The share of the variance that is explained: 1 at best, and 0 for the rows' own mean."""
        return float(_r2(self.truth, self.predictions))

    @property
    def rmse(self) -> float:
        """The root of the mean squared error."""
        return float(np.sqrt(np.mean((self.predictions - self.truth) ** 2)))

    @property
    def mae(self) -> float:
        """The mean absolute error."""
        return float(np.mean(abs(self.predictions - self.truth)))

    @property
    def scores(self) -> tuple[float, float]:
        """R^2 and the root of the mean squared error."""
        return self.r2, self.rmse

    @property
    def trivial_scores(self) -> tuple[float, float]:
        """The `scores` of always predicting these rows' mean."""
        return 0.0, float(self.truth.std())

    @property
    def dominant(self) -> NDArray[np.intp]:
        """The few rows that make up most of the squared error, worst first; usually none."""
        squares = (self.predictions - self.truth) ** 2
        worst = np.argsort(-squares)[: round(_FEW_ROWS * len(squares))]
        enough = squares[worst].cumsum() > _MOST_OF_THE_ERROR * squares.sum()
        return worst[: enough.argmax() + 1 if enough.any() else 0]

    def r2_interval(self, n_independent: float) -> tuple[float, float]:
        """Return a 95% bootstrap interval, if the rows are worth this many independent ones."""
        size = _RESAMPLES, max(round(n_independent), 2)
        rows = np.random.default_rng(0).integers(len(self.truth), size=size)
        low, high = np.quantile(_r2(self.truth[rows], self.predictions[rows]), [0.025, 0.975])
        return min(float(low), self.r2), max(float(high), self.r2)


def _r2(truth: NDArray, predictions: NDArray) -> NDArray:
    """Along the last axis. Equal true values leave nothing to explain, and give 0."""
    variance, varies = truth.var(axis=-1), np.ptp(truth, axis=-1) > 0
    errors = np.mean((predictions - truth) ** 2, axis=-1)
    return np.where(varies, 1 - errors / np.where(varies, variance, 1), 0.0)
