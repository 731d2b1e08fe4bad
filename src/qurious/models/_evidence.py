"""Find the length scales and the noise of a numeric target, by a quick classical fit.

The fit is a Gaussian process with the kernel exp(-|relevance * difference|^2) and a flat prior on
its level. Its parameters maximise the evidence (Rasmussen and Williams, chapter 5). A quantum
kernel of small angles has that shape too, so they set its angles and cost no measurement.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.optimize import minimize

# The work is cubic in the rows, so many count in independent blocks, of which a few are fitted.
_MOST_IN_ONE, _BLOCK_ROWS, _FITTED_BLOCKS = 160, 110, 6
# Log-normal priors, each a median and the deviation of its logarithm. The rate is the sum of the
# squared relevances, and the noise is a share of the process's variance.
_USUAL_RATE, _RATE_SPREAD = 0.3, 1.5
_USUAL_NOISE, _NOISE_SPREAD = 0.05, 3.0
_COLUMN_SPREAD = 1.0  # of one column's rate about the common one, so few rows keep them alike
_LEAST_NOISE = 1e-8  # keeps the matrix positive
_LEAST_EXPONENT = -36.0  # smaller entries change nothing, and their products are slow to compute
# The evidence has one peak for a smooth, noisy target and one for a fine, exact one. These are
# starts for each: a rate and a noise, in deviations from their medians.
_SMOOTH, _FINE = [(-1.5, -1.0), (0.0, 0.0), (0.0, 1.2)], [(1.5, -0.5), (3.0, -0.5), (4.5, -0.5)]
_SAME_PEAK = 1.0  # deviations; a search that comes this near a peak will end on it
_TOLERANCE, _MOST_STEPS = 0.02, 60  # in log evidence, and of the search
CLEARLY_LESS = 0.9  # a smaller fall in an error may be chance


class Trend(NamedTuple):
    """`relevance` weighs each standardised column, and `noise` is that of a row of mean weight.

    `trust` is 1 for each row, but less for an outlier. `errors` are the rows' leave-one-out errors.
    `point` is where the search ended.
    """

    relevance: NDArray
    noise: float
    trust: NDArray
    errors: NDArray
    point: NDArray


def standard_scale(y: NDArray, weights: NDArray) -> tuple[float, float]:
    """The weighted mean and deviation of `y`. That of equal values is exactly 0."""
    shares = weights / weights.sum()
    origin = y[shares.argmax()]
    mean = origin + shares @ (y - origin)  # exact for equal values
    return float(mean), float(np.linalg.norm(np.sqrt(shares) * (y - mean)))


class TrendFit:
    """The evidence of some weighted rows, as a function of a point in the space of the priors.

    A point holds the common rate, the noise, and each column's own rate, in deviations from their
    medians.
    """

    def __init__(self, features: NDArray, y: NDArray, shares: NDArray, trust: NDArray) -> None:
        self._trust, self._weights, self._width = trust, shares * trust, features.shape[1]
        mean, self.scale = standard_scale(y, self._weights)
        order = np.random.default_rng(0).permutation(len(y))
        self._rows = np.array_split(
            order, 1 if len(y) <= _MOST_IN_ONE else -(-len(y) // _BLOCK_ROWS)
        )
        self._blocks = [
            _Block(features[rows], (y[rows] - mean) / (self.scale or 1), self._weights[rows])
            for rows in self._rows
        ]
        self._fitted = [block for block in self._blocks if np.ptp(block.y)][:_FITTED_BLOCKS]

    def afresh(self) -> Trend:
        smooth = self.onwards(self._best_start(_SMOOTH))

        def has_met_smooth(point: NDArray) -> bool:
            return bool(abs(point - smooth.point).max() < _SAME_PEAK)

        fine = self.at(_descend(self._loss, self._best_start(_FINE), has_met_smooth))
        misses = [self._weights @ trend.errors**2 for trend in (smooth, fine)]
        # Uneven noise, as of counts, looks like a fine pattern to the evidence, and a few rows can
        # be foretold by luck. So a fine pattern has to win in both ways.
        if misses[1] >= CLEARLY_LESS * misses[0]:
            return smooth
        return min(smooth, fine, key=lambda trend: self._loss(trend.point)[0])

    def onwards(self, start: NDArray) -> Trend:
        return self.at(_descend(self._loss, start))

    def at(self, point: NDArray) -> Trend:
        relevance, noise = self._parameters(point)
        errors = np.empty(len(self._trust))
        for rows, block in zip(self._rows, self._blocks, strict=True):
            errors[rows] = self.scale * block.errors(relevance, noise)
        return Trend(relevance, noise, self._trust, errors, point)

    def _best_start(self, starts: list[tuple[float, float]]) -> NDArray:
        points = np.pad(starts, [(0, 0), (0, self._width)])
        return min(points, key=lambda point: self._loss(point, n_blocks=1)[0])

    def _parameters(self, point: NDArray) -> tuple[NDArray, float]:
        logs = _RATE_SPREAD * point[0] + _COLUMN_SPREAD * point[2:]
        noise = _USUAL_NOISE * np.exp(_NOISE_SPREAD * point[1])
        return np.sqrt(_USUAL_RATE / self._width * np.exp(logs)), float(noise)

    def _loss(self, point: NDArray, n_blocks: int | None = None) -> tuple[float, NDArray]:
        parameters, total = self._parameters(point), np.zeros(len(point))
        for block in self._fitted[:n_blocks]:
            total += block.loss(*parameters)
        value, by_noise, by_rate = total[0], total[1], total[2:]
        common = [_RATE_SPREAD * by_rate.sum(), _NOISE_SPREAD * by_noise]
        return value + point @ point / 2, np.concatenate([common, _COLUMN_SPREAD * by_rate]) + point


def _descend(
    loss: Callable[[NDArray], tuple[float, NDArray]],
    start: NDArray,
    gives_up: Callable[[NDArray], bool] = lambda point: False,
) -> NDArray:
    """L-BFGS, in units in which the first step is a modest one for every parameter."""
    units, level = np.r_[0.5, 0.15, np.ones(len(start) - 2)], 1e4

    def scaled(point: NDArray) -> tuple[float, NDArray]:
        value, slopes = loss(point * units)
        # Its tolerance is relative, and the high level makes that an absolute one.
        return (value + level) / 10, slopes * units / 10

    def after_step(point: NDArray) -> None:
        if gives_up(point * units):
            raise StopIteration

    limits = np.column_stack([-6 / units, 6 / units])
    options = {"ftol": _TOLERANCE / level, "maxiter": _MOST_STEPS}
    found = minimize(
        scaled,
        start / units,
        jac=True,
        method="L-BFGS-B",
        bounds=limits,
        callback=after_step,
        options=options,
    )
    return found.x * units


class _Block(NamedTuple):
    features: NDArray
    y: NDArray
    weights: NDArray

    def loss(self, relevance: NDArray, noise: float) -> NDArray:
        """Minus the log evidence, then its slopes by the log noise and by each log rate."""
        points, freedom = self.features * relevance, len(self.y) - 1
        gram, precision, log_volume = _solve(points, noise / self.weights)
        alpha = precision @ self.y
        misfit = max(self.y @ alpha, 1e-300)
        precision -= np.outer(alpha, alpha * (freedom / misfit))
        by_noise = noise * (precision.diagonal() / self.weights).sum() / 2
        precision *= gram
        by_rate = ((precision @ points) * points).sum(axis=0) - precision.sum(axis=1) @ points**2
        return np.concatenate([[(freedom * np.log(misfit) + log_volume) / 2, by_noise], by_rate])

    def errors(self, relevance: NDArray, noise: float) -> NDArray:
        precision = _solve(self.features * relevance, noise / self.weights)[1]
        return precision @ self.y / np.maximum(precision.diagonal(), 1e-300)


def _solve(points: NDArray, noise: NDArray) -> tuple[NDArray, NDArray, float]:
    """The kernel matrix, and the precision and log determinant of the targets less their level."""
    squares = np.einsum("ij,ij->i", points, points)
    gram = 2 * points @ points.T
    gram -= squares
    gram -= squares[:, None]
    np.exp(gram.clip(_LEAST_EXPONENT, 0, out=gram), out=gram)
    matrix = gram.copy()
    matrix.flat[:: len(matrix) + 1] += noise + _LEAST_NOISE
    lower = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)[0]
    log_volume = 2 * np.log(lower.diagonal()).sum()
    factor = lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]
    precision = factor.T @ factor
    sums = precision.sum(axis=1)
    precision -= np.outer(sums, sums / sums.sum())
    return gram, precision, log_volume + np.log(sums.sum())
