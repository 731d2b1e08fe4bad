"""Ask where the model itself is unsure."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from qurious.active._inputs import Rows
from qurious.active._opening import after_opening, once_informed
from qurious.active._pool import Pool

_SHORTLIST_FACTOR = 5
_GRADIENT_ROWS = 500


@once_informed
def uncertainty(pool: Pool, n: int) -> Rows:
    """Highest 1 - max P(y | x): the rows whose likeliest class is least likely."""
    return pool.least_sure(n, lambda proba: proba.max(axis=1))


@once_informed
def margin(pool: Pool, n: int) -> Rows:
    """Smallest gap between the two likeliest classes."""
    return pool.least_sure(n)


@once_informed
def entropy(pool: Pool, n: int) -> Rows:
    """Highest -sum P ln P."""
    return pool.least_sure(n, lambda proba: -entr(proba).sum(axis=1))


@once_informed
def diverse(pool: Pool, n: int) -> Rows:
    """The smallest margin, then each time the uncertain row that is farthest from those chosen."""
    shortlist = pool.least_sure(_SHORTLIST_FACTOR * n)
    points, gaps = pool.features[shortlist], np.full(len(shortlist), np.inf)
    chosen = [0]
    while len(chosen) < n:
        gaps = np.minimum(gaps, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        gaps[chosen[-1]] = -1
        chosen.append(int(gaps.argmax()))
    return shortlist[chosen]


@after_opening
def model_change(pool: Pool, n: int) -> Rows:
    """The longest expected step that the answer would make the model take."""
    return pool.best(_expected_errors(pool.proba()) * _sensitivity(pool), n)


def _expected_errors(proba: NDArray) -> NDArray:
    """The mean length of (probabilities - answer), which a loss's gradient is proportional to."""
    squares = (proba**2).sum(axis=1, keepdims=True)
    return (proba * np.sqrt(np.maximum(squares - 2 * proba + 1, 0))).sum(axis=1)


def _sensitivity(pool: Pool) -> NDArray:
    """How far the model moves for a unit error at each candidate."""
    rows = pool.candidates
    if pool.is_gaussian_process:
        _, variance, _, noise = pool.model.pool_posterior(rows, rows[:0])
        return np.sqrt(variance) / (variance + noise)
    if pool.is_differentiable:
        parts = np.array_split(rows, 1 + len(rows) // _GRADIENT_ROWS)
        squares = [(pool.model.pool_gradients(part) ** 2).sum(axis=(1, 2)) for part in parts]
        return np.sqrt(np.concatenate(squares))
    return np.sqrt(1 + (pool.features[rows] ** 2).sum(axis=1))
