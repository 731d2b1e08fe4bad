"""Estimate every row's overlaps with the landmarks from those of a few rows.

An overlap is a smooth function of the angles of its two states, so each measurement says something
of its neighbours. The surrogate is a Gaussian process over one row's angles. Its mean is a Gaussian
of the distance to the landmark, with a rate for each angle. How far the truth lies from that mean,
and how quickly it varies, is fitted beside the known shot noise. Nothing is simulated, so the
surrogate learns a device's steady errors too, and its variance shows where it cannot be trusted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from qurious.engine import row_chunks
from qurious.models.kernel._gram import gaussian
from qurious.models.kernel._lssvm import spread_out

_FITTED_PAIRS = 4000  # enough to fix the mean's rates
_RATE_DEVIATION = 1.0  # of the prior on the logarithm of a rate, about their common value
_STEPS = 40  # of L-BFGS; more move the mean by much less than its error
# The residual's rates, as multiples of the mean's. With the last, no row says anything of another.
_ROUGHNESS = 0.5, 2, 8, 32, 1e6
_AMPLITUDES = np.logspace(-3, 9, 25)  # the residual's variance, over that of the shot noise


class Survey(NamedTuple):
    """The `overlaps` of some states with the first of them, which are the landmarks.

    `angles` is (n_registers, n_states, n_angles) and `overlaps` is (n_registers, n_states,
    n_landmarks). `noise` is the mean variance of one overlap. `turns` has, for each angle, the
    number of turns after which every overlap repeats.
    """

    angles: NDArray
    overlaps: NDArray
    noise: float
    turns: NDArray


class _Residual(NamedTuple):
    """A Gaussian process for what the mean misses, in the eigenvectors `axes` of its covariance.

    `weights` give its mean, and `gains` the fall in its variance. `loss` is minus twice its log
    likelihood.
    """

    loss: float
    roughness: float
    variance: float
    axes: NDArray
    weights: NDArray
    gains: NDArray


class Surrogate:
    """The posterior of the overlaps, given a survey. Unless it `pools`, each row stands alone."""

    def __init__(self, survey: Survey, pools: bool) -> None:
        self._rates, self._height, self._floor = _fit_mean(survey)
        self._turns = survey.turns
        self._points = self._placed(survey.angles)
        self._landmarks = self._points[:, : survey.overlaps.shape[2]]
        residuals = survey.overlaps - self._mean(self._points)
        tried = _ROUGHNESS if pools else _ROUGHNESS[-1:]
        fits = [_fit_residuals(self._points, residuals, survey.noise, r) for r in tried]
        self._residual = min(fits, key=lambda fit: fit.loss)

    def __call__(self, angles: NDArray) -> tuple[NDArray, NDArray]:
        """For (n_registers, n_rows, n_angles): the overlaps, and a variance for each state."""
        n_registers, n_states, n_angles = self._points.shape
        chunks = row_chunks(angles.shape[1], 24 * n_registers * (n_states + n_angles))
        means, variances = zip(*(self._at(self._placed(angles[:, c])) for c in chunks), strict=True)
        return np.concatenate(means, axis=1), np.concatenate(variances, axis=1)

    def _at(self, points: NDArray) -> tuple[NDArray, NDArray]:
        _, roughness, variance, axes, weights, gains = self._residual
        near = _gaussians(points, self._points, roughness) @ axes
        left = variance - (near**2 * gains[:, None]).sum(axis=2)
        return self._mean(points) + near @ weights, left.clip(min=0)

    def _mean(self, points: NDArray) -> NDArray:
        return self._height * _gaussians(points, self._landmarks, 1.0) + self._floor

    def _placed(self, angles: NDArray) -> NDArray:
        """Each angle on a circle, once round which is its period."""
        radii, angles = np.sqrt(self._rates), angles / self._turns
        return np.concatenate([radii * np.cos(angles), radii * np.sin(angles)], axis=2)


def _fit_mean(survey: Survey) -> tuple[NDArray, float, float]:
    """The rates, height and floor of height exp(-rates . chords^2) + floor, for all registers."""
    angles, overlaps, noise, turns = survey
    register, state, landmark = np.unravel_index(
        spread_out(overlaps.size, _FITTED_PAIRS), overlaps.shape
    )
    squares = 2 - 2 * np.cos((angles[register, state] - angles[register, landmark]) / turns)
    seen = overlaps[register, state, landmark]

    def loss(parameters: NDArray) -> tuple[float, NDArray]:
        (height, floor), logs = parameters[:2], parameters[2:]
        shape = np.exp(-squares @ (rates := np.exp(logs)))
        misses, spread = height * shape + floor - seen, (logs - logs.mean()) / _RATE_DEVIATION
        variance = np.mean(misses**2) + noise / len(seen)
        pulls = misses / variance
        by_logs = spread / _RATE_DEVIATION - height * rates * ((pulls * shape) @ squares)
        value = len(seen) * np.log(variance) + spread @ spread
        return value / 2, np.r_[pulls @ shape, pulls.sum(), by_logs]

    # Start where a typical pair has the overlap that was seen.
    rate = -np.log(seen.mean().clip(0.01, 0.99)) / (squares.sum(axis=1).mean() or 1)
    start = np.r_[1, 0, np.full(squares.shape[1], np.log(rate))]
    bounds = [(0, 2), (-1, 1)] + [(np.log(rate) - 10, np.log(rate) + 10)] * squares.shape[1]
    found = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": _STEPS}).x
    return np.exp(found[2:]), found[0], found[1]


def _fit_residuals(
    points: NDArray, residuals: NDArray, noise: float, roughness: float
) -> _Residual:
    """The covariance is a product: of the Gaussian between states, and that between landmarks."""
    among, m = _gaussians(points, points, roughness), residuals.shape[2]
    (left, axes), (right, across) = np.linalg.eigh(among), np.linalg.eigh(among[:, :m, :m])
    shapes = (left[:, :, None] * right[:, None]).clip(min=0)
    turned = axes.swapaxes(1, 2) @ residuals @ across
    losses = []
    for variance in (variances := noise * _AMPLITUDES):
        totals = variance * shapes + noise
        losses.append(np.sum(np.log(totals) + turned**2 / totals))
    variance = variances[np.argmin(losses)]
    shares = variance * right[:, None] / (variance * shapes + noise)
    weights, gains = (shares * turned) @ across.swapaxes(1, 2), shares * variance * right[:, None]
    return _Residual(min(losses), roughness, variance, axes, weights, gains.mean(axis=2))


def _gaussians(a: NDArray, b: NDArray, rate: float) -> NDArray:
    return np.array([gaussian(p[None], q[None], rate) for p, q in zip(a, b, strict=True)])
