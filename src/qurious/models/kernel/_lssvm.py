"""The least-squares support vector machine: [[0, 1'], [1, K + I / gamma]] (b, alpha) = (0, y).

A row of weight w has 1 / (gamma w) on the diagonal. Targets have one column for each machine.
The solution is the mean of a Gaussian process with the noise 1 / gamma and a flat prior on b.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import eigh, lapack

from qurious.errors import InputError

GAMMAS = np.logspace(-1, 4, 11)
_USUAL_GAMMA = 10.0
_TUNING_ROWS = 400


class Solution(NamedTuple):
    """f(x) = k(x, rows) @ alpha + offset. `loo` is each row's f, had that row been left out."""

    alpha: NDArray
    offset: NDArray
    loo: NDArray


def solve_lssvm(
    gram: ArrayLike, targets: ArrayLike, gamma: float, sample_weight: ArrayLike | None = None
) -> Solution:
    """Solve for targets of the shape (n_rows,) or (n_rows, n_machines)."""
    gram, y = np.asarray(gram, float), np.asarray(targets, float)
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
    alpha, offset, loo = System(gram, 1 / (gamma * weights)).solve(y.reshape(len(y), -1))
    return Solution(alpha.reshape(y.shape), offset.reshape(y.shape[1:]), loo.reshape(y.shape))


class System:
    """The inverse Cholesky factor of K + diag(noise), which grows by one row for each label."""

    def __init__(self, gram: NDArray, noise: NDArray) -> None:
        matrix = np.array(gram.T, order="F")
        matrix[np.diag_indices_from(matrix)] += noise
        lower, failed = lapack.dpotrf(matrix, lower=1, overwrite_a=1)
        if failed:
            raise InputError("The kernel matrix plus I / gamma is not positive. Lower gamma.")
        self.factor: NDArray = lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]

    def __len__(self) -> int:
        return len(self.factor)

    def append(self, entries: NDArray, noise: float) -> None:
        """Add a row, given its kernel with the earlier rows and then with itself.

        This is a rank-one update of the inverse, factor' factor.
        """
        n, shared = len(self), self.factor @ entries[:-1]
        pivot = np.sqrt(max(entries[-1] - shared @ shared, 0) + noise)
        grown = np.zeros((n + 1, n + 1))
        grown[:n, :n], grown[n] = self.factor, np.append(-shared @ self.factor, 1) / pivot
        self.factor = grown

    def solve(self, targets: NDArray) -> Solution:
        right = np.column_stack([np.ones(len(self)), targets])
        diagonal = np.einsum("ij,ij->j", self.factor, self.factor)
        return _with_offset(self.factor.T @ (self.factor @ right), diagonal, targets)

    def explained(self, cross: NDArray) -> tuple[NDArray, NDArray]:
        """(v, u) for each column of k(rows, x): the posterior covariance is k - v'v + u'u."""
        v, ones = self.factor @ cross, self.factor.sum(axis=1)
        return v, (1 - ones @ v) / np.linalg.norm(ones)


def choose_gamma(gram: NDArray, targets: NDArray, weights: NDArray) -> float:
    """The gamma with the best leave-one-out loss, all from one eigendecomposition.

    It is one over the labels' noise, so a share of many rows tells it as well as all of them.
    """
    some = spread_out(len(gram), _TUNING_ROWS)
    unit = weights.mean()  # only gamma times a weight counts
    gram, targets, weights = gram[np.ix_(some, some)], targets[some], weights[some] / unit
    root = np.sqrt(weights)[:, None]
    values, vectors = eigh(root * gram * root.T, driver="evd", check_finite=False)
    vectors *= root
    inverses = 1 / (np.maximum(values, 0)[:, None] + 1 / GAMMAS)
    right = vectors.T @ np.column_stack([np.ones(len(gram)), targets])
    loos = [
        _with_offset(vectors @ (inverse[:, None] * right), diagonal, targets).loo
        for inverse, diagonal in zip(inverses.T, (vectors**2 @ inverses).T, strict=True)
    ]
    return float(GAMMAS[best_gamma(np.array(loos), targets, weights)] / unit)


def best_gamma(loos: NDArray, targets: NDArray, weights: NDArray) -> int:
    """The position in `GAMMAS` of the best of these leave-one-out scores.

    Scores beyond their target are no fault. A prior decides while the labels are too few to.
    """
    shortfalls = (np.maximum(1 - loos * targets, 0) ** 2).sum(axis=2) @ weights / weights.sum()
    evidence = len(targets) / 2 * np.log(shortfalls + 0.05)
    return int(np.argmin(evidence + np.log(GAMMAS / _USUAL_GAMMA) ** 2 / 4))


def spread_out(n_rows: int, most: int) -> NDArray:
    """Up to `most` distinct row numbers in order, the same each time, in step with no pattern."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))


def _with_offset(solved: NDArray, diagonal: NDArray, targets: NDArray) -> Solution:
    """From A^-1 [1, y] and the diagonal of A^-1, where A = K + I / gamma."""
    ones, total = solved[:, :1], solved[:, 0].sum()
    offset = solved[:, 1:].sum(axis=0) / total
    alpha = solved[:, 1:] - ones * offset
    if len(targets) == 1:
        return Solution(alpha, offset, np.zeros_like(targets))
    return Solution(alpha, offset, targets - alpha / (diagonal[:, None] - ones**2 / total))
