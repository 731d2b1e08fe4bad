"""Propose, from the labels, which columns matter.

A candidate is a set of columns. It is judged by the evidence of a Gaussian-process regression on
those columns, which is quick, less the logarithm of the number of sets of its size. So a set counts
only if it explains the labels better than the luckiest of its kind would.
"""

from math import lgamma, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from qurious.active._geometry import squared_distances

# The kernels that are tried, as (rate, noise): exp(-rate * mean squared difference) + noise.
_KERNELS = [(0.15, 0.3), (0.15, 0.03), (0.3, 1.0), (0.5, 0.1), (1.5, 0.1), (5.0, 0.1), (15.0, 0.1)]
_SCREENING_KERNEL = 0.4, 0.2
_KEPT_SHARE = 0.7  # of the columns, in each round of elimination
_MOST_SWAPS = 8
_MOST_PAIRED = 500  # columns among which every pair is screened
_LEAST_CORRELATION = 0.1  # squared; less than this may be chance


class _Candidate(NamedTuple):
    score: float
    columns: tuple[int, ...]
    kernel: tuple[float, float]


def propose_columns(
    points: NDArray, truth: NDArray, unlabelled: NDArray
) -> tuple[NDArray, float] | None:
    """Each column's share of the distance under the best set, and that set's log prior.

    `truth` has a one-hot column for each labelled point. Returns None if all columns do best.
    """
    varying = np.flatnonzero(np.ptp(unlabelled, axis=0) > 0)
    if len(varying) < 2:
        return None
    search = _Search(points[:, varying], 2 * truth.T - 1)
    chosen = sorted(search.best_subset())
    if len(chosen) == len(varying):
        return None
    # A column that echoes a chosen one averages out its noise, so it stays in proportion.
    standard = unlabelled[:, varying] - unlabelled[:, varying].mean(axis=0)
    standard /= np.linalg.norm(standard, axis=0)
    echoes = ((standard.T @ standard[:, chosen]) ** 2).max(axis=1)
    shares = np.zeros(points.shape[1])
    shares[varying] = np.where(echoes < _LEAST_CORRELATION, 0, echoes)
    return shares / shares.sum(), -search.penalty(len(chosen))


class _Search:
    def __init__(self, points: NDArray, targets: NDArray) -> None:
        self._points, self._targets, self._width = points, targets, points.shape[1]

    def penalty(self, size: int) -> float:
        """Minus the log prior of one set, when each size is likelier than the next."""
        n_sets = lgamma(self._width + 1) - lgamma(size + 1) - lgamma(self._width - size + 1)
        return n_sets + log(size * (size + 1))

    def best_subset(self) -> tuple[int, ...]:
        """Start from the best of three proposals, then add and drop columns while that pays."""
        best = max(map(self._tuned, [self._by_elimination(), self._best_pair(), self._best_one()]))
        for _ in range(_MOST_SWAPS):
            ranked = np.argsort(-self._slopes(best.columns, best.kernel)[1], kind="stable").tolist()
            inside = [column for column in ranked if column in best.columns]
            moves = [(*best.columns, column) for column in ranked if column not in inside][:2]
            moves += [tuple(inside[:-1])] * (len(inside) > 1)
            better = max(self._judged(columns, best.kernel) for columns in moves)
            if better.score <= best.score:
                break
            best = better
        return best.columns

    def _by_elimination(self) -> tuple[int, ...]:
        """Drop the columns that the evidence wants least, and return the best set on the way."""
        columns, path = tuple(range(self._width)), []
        while True:
            evidence, slopes = self._slopes(columns, _SCREENING_KERNEL)
            path.append((evidence - self.penalty(len(columns)), columns))
            if len(columns) == 1:
                return max(path[1:])[1]
            ranked = sorted(columns, key=lambda column: -slopes[column])
            columns = tuple(ranked[: max(int(_KEPT_SHARE * len(columns)), 1)])

    def _best_pair(self) -> tuple[int, ...]:
        """The two columns whose product goes best with the labels. Alone, each may show nothing."""
        centred = self._points[:, :_MOST_PAIRED] - self._points[:, :_MOST_PAIRED].mean(axis=0)
        strength = np.zeros((centred.shape[1],) * 2)
        for residuals in (self._targets - self._targets.mean(axis=0)).T:
            weighted = centred * residuals[:, None]
            strength += (weighted.T @ centred) ** 2 / ((weighted**2).T @ centred**2 + 1e-9)
        np.fill_diagonal(strength, -1)
        return tuple(map(int, np.unravel_index(strength.argmax(), strength.shape)))

    def _best_one(self) -> tuple[int, ...]:
        """The column along which neighbours most often share a class, however fine the pattern."""
        # Equal values must not be left in the order in which they were asked about.
        shuffled = np.random.default_rng(0).permutation(len(self._points))
        classes = self._targets.argmax(axis=1)[shuffled]
        in_order = classes[np.argsort(self._points[shuffled], axis=0, kind="stable")]
        return (int((in_order[1:] == in_order[:-1]).sum(axis=0).argmax()),)

    def _tuned(self, columns: tuple[int, ...]) -> _Candidate:
        return max(self._judged(columns, kernel) for kernel in _KERNELS)

    def _judged(self, columns: tuple[int, ...], kernel: tuple[float, float]) -> _Candidate:
        evidence = self._fit(self._gram(columns, kernel[0]), kernel[1])[0]
        return _Candidate(evidence - self.penalty(len(columns)), columns, kernel)

    def _slopes(
        self, columns: tuple[int, ...], kernel: tuple[float, float]
    ) -> tuple[float, NDArray]:
        """The evidence of these columns, and its derivative by every column's rate."""
        gram, points = self._gram(columns, kernel[0]), self._points
        evidence, lower, alpha = self._fit(gram, kernel[1])
        inverse = lapack.dpotri(lower, lower=1)[0]
        inverse += np.tril(inverse, -1).T
        pulls = (alpha @ alpha.T * (len(alpha) / np.vdot(alpha, self._targets)) - inverse) * gram
        return evidence, ((pulls @ points) * points).sum(axis=0) - pulls.sum(axis=1) @ points**2

    def _gram(self, columns: tuple[int, ...], rate: float) -> NDArray:
        points = self._points[:, columns]
        return np.exp(-rate / len(columns) * squared_distances(points, points))

    def _fit(self, gram: NDArray, noise: float) -> tuple[float, NDArray, NDArray]:
        """The log evidence at its best scale, the Cholesky factor, and the dual coefficients."""
        n, matrix = len(gram), gram + 1
        matrix.flat[:: n + 1] += noise
        lower = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)[0]
        alpha = lapack.dpotrs(lower, self._targets, lower=1)[0]
        scale = np.vdot(alpha, self._targets) / alpha.size
        evidence = -np.log(lower.diagonal()).sum() - n / 2 * np.log(scale)
        return float(evidence * max(alpha.shape[1] - 1, 1)), lower, alpha
