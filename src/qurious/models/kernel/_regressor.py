"""The quantum kernel regressor."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from qurious.engine import row_chunks
from qurious.models._evidence import standard_scale
from qurious.models._regressor import QuantumRegressor
from qurious.models.kernel._design import KernelConfig
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._lssvm import FOR_VALUES, System
from qurious.models.kernel._model import KernelModel
from qurious.models.kernel._shots import Scorer
from qurious.models.kernel._solver import Posterior
from qurious.models.kernel._training import Batch


@dataclass(eq=False, repr=False)
class KernelRegressor(KernelModel, QuantumRegressor):
    r"""Gaussian-process regression over a quantum kernel.

    This is kernel ridge regression with a free intercept, and with a standard deviation for each
    prediction:

    .. math:: f(x) = b + \sum_i \alpha_i \, k(x_i, x)

    Parameters
    ----------
    kernel, encoding, n_qubits, n_layers, n_registers, entangle, scale, weights, align
        The kernel and its circuit, as for `KernelClassifier`.
    method, n_landmarks, train_shots, reader, device, budget, random_state
        How it is measured, as for `KernelClassifier`. By default a regressor takes four times the
        shots, since noise in any row blurs a value.
    angle_scale
        The radians for one standard deviation of a column. By default each column gets its own,
        fitted to the targets.
    gamma
        One over the ridge penalty. By default it is chosen by leave-one-out.
    robust
        Whether a target that is far from what the other rows predict counts less.

    Attributes
    ----------
    kernel_
        The fitted `QuantumKernel`, which gives matrices when called.
    loo_prediction_
        Each training row's prediction, had it been left out, in the order given. It is NaN for a
        row that has no weight, or that a budget left unmeasured.
    rmse_
        The root of the weighted mean square of the leave-one-out errors.
    dual_coef_, intercept_
        The coefficients and the intercept, for (target - `target_mean_`) / `target_scale_`.
    support_vectors_, gamma_, cost_, simulated_circuits_, stop_reason_
        As for `KernelClassifier`.

    Examples
    --------
    >>> X = np.linspace(0, 6, 40)[:, None]
    >>> mean, deviation = KernelRegressor().fit(X, np.sin(X[:, 0])).predict([[1.0]], True)
    >>> print(mean.round(2))
    [0.84]
    """

    _gamma_search = FOR_VALUES

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add labelled rows, measure only those, and return the model.

        The first batch fixes the scaling and the encoding.
        """
        self._resume()
        return self._add(X, y, sample_weight, self._learn)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Return each row's expected target, and with `return_std` its standard deviation too.

        That is the deviation of a new label from the prediction, so it includes the labels' noise.
        It is NaN for a model of one row.
        """
        if not return_std:
            return super().predict(X)
        check_is_fitted(self)
        rows = self._check_rows(X)
        with self._predicting() as rng:
            found = self._measured(rows, self._scorer_with_variance, rng, self._is_moved)
        variance = self.amplitude_ * (found[:, 1] + self.noise_)
        if self._is_moved:  # training on samples would have counted their noise already
            variance += (self.target_scale_ * found[:, 2]) ** 2
        return self._values(found), np.sqrt(
            variance if len(self.dual_coef_) > 1 else variance * np.nan
        )

    def pool_posterior(self, rows: ArrayLike, others: ArrayLike = ()) -> Posterior:
        """Return the `Posterior` at these pool rows and with `others`, in the target's units."""
        mean, variance, covariance, _ = super().pool_posterior(rows, others)
        spreads = (self.amplitude_ * each for each in (variance, covariance, self.noise_))
        return Posterior(self._values(mean)[:, None], *spreads)

    def _admit(self, X: NDArray, y: NDArray, weights: NDArray, first: bool) -> NDArray:
        is_free = self.scale and self.angle_scale is None and self.weights is None
        are_angles = not (self.kernel == "linear" or np.iscomplexobj(X) or self._reads_amplitudes())
        fits_angles = first and is_free and are_angles
        if not (fits_angles or self.robust):
            return super()._admit(X, y, weights, first)
        trend = self._trend(X, y, weights, self.robust)
        if first:
            self._start(X, weights, y, trend.relevance if fits_angles else None)
        return weights * trend.trust

    def _config(self, relevance: NDArray | None) -> KernelConfig:
        return replace(super()._config(relevance), regression=True)

    def _targets(self, y: NDArray) -> NDArray:
        return y[:, None]

    def _learn(self, batch: Batch) -> None:
        mean, scale = standard_scale(batch.y, batch.weights)
        targets = (batch.y[:, None] - mean) / (scale or 1)
        kept = self._fit_targets(batch, targets, batch.weights)
        weights, errors = batch.weights[kept], (targets - self._loo)[kept, 0]
        self.target_mean_, self.target_scale_ = mean, scale
        self.rmse_ = scale * float(np.sqrt(np.average(errors**2, weights=weights)))
        self.noise_ = 1 / (self.gamma_ * weights.mean())
        if len(self.dual_coef_) == len(errors):
            # An error over its alpha is the variance that the process expected of it.
            amplitude = abs(errors * self.dual_coef_[:, 0]).mean()
            self.amplitude_ = scale**2 * float(amplitude)
            self.support_noise_ = 1 / (self.gamma_ * weights)
        else:  # each landmark stands for its share of the rows
            self.amplitude_ = self.rmse_**2 / self.noise_
            n = len(self.dual_coef_)
            self.support_noise_ = np.full(n, self.noise_ * n / len(errors))

    def _publish_loo(self, scores: NDArray) -> None:
        self.loo_prediction_ = self._values(scores)

    def _scorer_with_variance(self, kernel: QuantumKernel, support: NDArray) -> Scorer:
        """From readings to two columns: the score, and the posterior's variance."""
        system = System(kernel.between(support, support), self.support_noise_)

        def score(readings: NDArray) -> NDArray:
            parts = []
            for chunk in row_chunks(len(readings), 16 * len(system)):
                cross = kernel.between(support, rows := kernel.embed(readings[chunk]))
                variance = system.variance(cross, kernel.diagonal(rows))
                parts.append(np.c_[cross.T @ self.dual_coef_ + self.intercept_, variance])
            return np.concatenate(parts)

        return score
