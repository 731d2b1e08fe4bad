"""The least-squares support vector machine: [[0, 1'], [1, K + I / gamma]] (b, alpha) = (0, y).

A row of weight w has 1 / (gamma w) on the diagonal. Targets have one column for each machine.
The solution is the mean of a Gaussian process with the noise 1 / gamma and a flat prior on b.
"""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import eigh, lapack

from qurious.errors import InputError, check_number

LEAST_GAMMA = 1e-30  # keeps 1 / gamma finite
_USUAL_GAMMA = 10.0  # the prior's centre: a noise variance of 0.1 on targets of -1 and 1
_TUNING_ROWS = 400  # enough to choose gamma, whose search is cubic in them


class Solution(NamedTuple):
    """f(x) = k(x, rows) @ alpha + offset. `loo` is each row's f, had that row been left out."""

    alpha: NDArray
    offset: NDArray
    loo: NDArray


class GammaSearch(NamedTuple):
    """The `gammas` to try, and the deviation of a prior on their logarithm.

    `misses(loos, targets)` is how far each leave-one-out score is from good enough. A mean squared
    miss far under `floor` is no better than that.
    """

    gammas: NDArray
    spread: float
    misses: Callable[[NDArray, NDArray], NDArray]
    floor: float

    def best(self, loos: NDArray, targets: NDArray, weights: NDArray) -> float:
        """The gamma with the best of these scores. The prior decides while labels are too few."""
        shortfalls = (self.misses(loos, targets) ** 2).sum(axis=2) @ weights / weights.sum()
        evidence = len(targets) / 2 * np.log(shortfalls + self.floor)
        prior = (np.log(self.gammas / _USUAL_GAMMA) / self.spread) ** 2 / 2
        return float(self.gammas[np.argmin(evidence + prior)])


def _shortfalls(loos: NDArray, targets: NDArray) -> NDArray:
    """A class's score that is beyond its target is no fault."""
    return np.maximum(abs(targets) - loos * np.sign(targets), 0)


FOR_CLASSES = GammaSearch(np.logspace(-1, 4, 11), 2**0.5, _shortfalls, floor=0.05)
# A smooth target may need a wide kernel and hardly any ridge.
FOR_VALUES = GammaSearch(np.logspace(-2, 8, 31), 3.0, np.subtract, floor=1e-10)


def solve_lssvm(
    gram: ArrayLike, targets: ArrayLike, gamma: float, sample_weight: ArrayLike | None = None
) -> Solution:
    r"""Solve a least-squares support vector machine for a given kernel matrix.

    .. math:: (K + I / \gamma) \, \alpha + b = y, \qquad \sum_i \alpha_i = 0

    Parameters
    ----------
    gram
        The kernel matrix K of the training rows.
    targets
        The targets y, of the shape (n_rows,) or (n_rows, n_machines).
    gamma
        One over the ridge penalty.
    sample_weight
        A weight above 0 for each row, which multiplies its gamma.

    Returns
    -------
    Solution
        A named tuple of `alpha`, the `offset` b, and each row's leave-one-out score `loo`.

    Raises
    ------
    InputError
        If the shapes disagree, or the matrix with its ridge is not positive.

    Examples
    --------
    >>> solve_lssvm(np.eye(2), [1, -1], gamma=1).alpha.round(2)
    array([ 0.5, -0.5])
    """
    gram, y = np.asarray(gram, float), np.asarray(targets, float)
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
    if gram.shape != (len(y), len(y)):
        raise InputError(f"gram must be {len(y)} x {len(y)}, but its shape was {gram.shape}.")
    if weights.shape != (len(y),) or not (weights > 0).all():
        raise InputError(f"sample_weight must be {len(y)} numbers above 0. Leave other rows out.")
    noise = 1 / (check_number("gamma", gamma, least=LEAST_GAMMA) * weights)
    alpha, offset, loo = System(gram, noise).solve(y.reshape(len(y), -1))
    return Solution(alpha.reshape(y.shape), offset.reshape(y.shape[1:]), loo.reshape(y.shape))


class System:
    """The inverse Cholesky factor of K + diag(noise), which grows by one row for each label."""

    def __init__(self, gram: NDArray, noise: NDArray | float) -> None:
        self.factor = _inverse_factor(gram, noise)
        self._diagonal = np.einsum("ij,ij->j", self.factor, self.factor)  # of the inverse

    def __len__(self) -> int:
        return len(self.factor)

    def first(self, n_rows: int | None) -> "System":
        """The system of the first rows alone, whose factor is a corner of this one."""
        part = copy(self)
        part.factor = self.factor[:n_rows, :n_rows]
        part._diagonal = np.einsum("ij,ij->j", part.factor, part.factor)
        return part

    def append(self, entries: NDArray, noise: NDArray | float) -> None:
        """Add rows, given their kernel with the earlier rows and then with one another.

        Each is a rank-one update of the inverse, factor' factor.
        """
        n = len(self)
        shared = entries[:, :n] @ self.factor.T
        grown = np.zeros((entries.shape[1],) * 2)
        grown[:n, :n] = self.factor
        grown[n:, n:] = corner = _inverse_factor(entries[:, n:] - shared @ shared.T, noise)
        grown[n:, :n] = -corner @ (shared @ self.factor)
        self.factor, self._diagonal = grown, np.einsum("ij,ij->j", grown, grown)

    def solve(self, targets: NDArray) -> Solution:
        """The solution for (n_rows, n_machines) targets."""
        solved = _with_ones(targets) @ self.factor.T @ self.factor
        return _with_offset(solved, self._diagonal, targets)

    def explained(self, cross: NDArray) -> tuple[NDArray, NDArray]:
        """(v, u) for each column of k(rows, x): the posterior covariance is k - v'v + u'u."""
        v, ones = self.factor @ cross, self.factor.sum(axis=1)
        return v, (1 - ones @ v) / np.linalg.norm(ones)

    def variance(self, cross: NDArray, prior: NDArray) -> NDArray:
        """The posterior variance for each column of k(rows, x), where `prior` is k(x, x)."""
        v, u = self.explained(cross)
        return np.maximum(prior + u**2 - np.einsum("ij,ij->j", v, v), 0)


class Tuner:
    """Chooses gamma by leave-one-out, for any targets, from one eigendecomposition.

    It is one over the labels' noise, so a share of many rows tells it as well as all of them.
    """

    def __init__(self, gram: NDArray, weights: NDArray, search: GammaSearch) -> None:
        self._search = search
        self._some = some = spread_out(len(gram), _TUNING_ROWS)
        self._unit = weights.mean()  # only gamma times a weight counts
        self._weights = weights[some] / self._unit
        root = np.sqrt(self._weights)[:, None]
        gram = root * (gram if len(some) == len(gram) else gram[np.ix_(some, some)]) * root.T
        values, vectors = eigh(gram, driver="evd", check_finite=False)
        self._vectors = vectors * root
        self._inverses = 1 / (np.maximum(values, 0) + 1 / search.gammas[:, None])
        self._diagonals = self._inverses @ (self._vectors**2).T

    def gamma(self, targets: NDArray) -> float:
        targets = targets[self._some]
        scaled = self._inverses[:, None] * (_with_ones(targets) @ self._vectors)
        solved = (scaled.reshape(-1, len(targets)) @ self._vectors.T).reshape(scaled.shape)
        loos = _with_offset(solved, self._diagonals, targets).loo
        return float(self._search.best(loos, targets, self._weights) / self._unit)


def spread_out(n_rows: int, most: int) -> NDArray:
    """Up to `most` distinct row numbers in order, the same each time, in step with no pattern."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))


def _inverse_factor(gram: NDArray, noise: NDArray | float) -> NDArray:
    matrix = np.array(gram.T, order="F")
    if not len(matrix):
        return matrix
    matrix.flat[:: len(matrix) + 1] += noise
    lower, failed = lapack.dpotrf(matrix, lower=1, overwrite_a=1)
    if failed:
        raise InputError("The kernel matrix plus I / gamma is not positive. Lower gamma.")
    return lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]


def _with_ones(targets: NDArray) -> NDArray:
    return np.concatenate([np.ones((1, len(targets))), targets.T])


def _with_offset(solved: NDArray, diagonal: NDArray, targets: NDArray) -> Solution:
    """From [1, y]' A^-1 and the diagonal of A^-1, for A = K + I / gamma or a stack of them."""
    sums, ones = solved.sum(axis=-1, keepdims=True), solved[..., :1, :]
    offset = sums[..., 1:, :] / sums[..., :1, :]
    alpha = solved[..., 1:, :] - ones * offset
    loo = np.zeros(alpha.shape)
    if len(targets) > 1:
        loo = targets.T - alpha / (diagonal[..., None, :] - ones**2 / sums[..., :1, :])
    return Solution(alpha.swapaxes(-1, -2), offset[..., 0], loo.swapaxes(-1, -2))
