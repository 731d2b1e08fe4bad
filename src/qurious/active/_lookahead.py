"""Ask what would teach the most about the other rows, in closed form for Gaussian scores.

A label at row i moves the scores of row j by cov(i, j) / (var(i) + noise) times its surprise.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, softmax

from qurious._blas import few_threads
from qurious.active._guide import Belief
from qurious.active._inputs import Rows
from qurious.active._opening import after_opening
from qurious.active._pool import Pool

# The worth of asking each row, from the belief and its covariance with the rows at some positions.
Worth = Callable[[Belief, NDArray, Rows], NDArray]

_N_JUDGED = 64
_MOST_PLANNED = 64
SHARPNESS = 2.0  # turns scores fitted to +1 and -1 into logits


@after_opening
def posterior(pool: Pool, n: int) -> Rows:
    """The knowledge gradient: the expected gain from rows that an answer moves across a border."""
    return plan(pool, pool.belief(), knowledge_gradient, n)


@after_opening
def error_reduction(pool: Pool, n: int) -> Rows:
    """The largest expected fall in the model's own estimate of its error (Roy and McCallum)."""
    return plan(pool, pool.belief(), expected_confidence, n)


def knowledge_gradient(belief: Belief, covariance: NDArray, judged: Rows) -> NDArray:
    moves = abs(covariance) / np.sqrt(belief.variance + belief.noise)[:, None] + 1e-12
    z = -belief.half_gaps[judged] / moves
    # Most terms are lost in the rounding of the largest.
    gains, near = np.zeros_like(z), z > z.max() - 7
    z = z[near]
    gains[near] = z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return np.einsum("ij,ij->i", moves, gains)


def expected_confidence(belief: Belief, covariance: NDArray, judged: Rows) -> NDArray:
    """Each row's two likeliest answers stand for all of them."""
    gains = covariance / (belief.variance + belief.noise)[:, None]
    likeliest = np.argsort(-belief.mean, axis=1)[:, :2]
    chances = softmax(SHARPNESS * np.take_along_axis(belief.mean, likeliest, axis=1), axis=1)
    total = np.zeros(len(gains))
    for answers, chance in zip(likeliest.T, chances.T, strict=True):
        surprise = 2 * np.eye(belief.mean.shape[1])[answers] - 1 - belief.mean
        # Classes first, so that the sums over them run along whole rows.
        after = belief.mean[judged].T[:, None] + surprise.T[:, :, None] * gains
        total += chance * (1 / np.exp(SHARPNESS * (after - after.max(axis=0))).sum(axis=0)).sum(1)
    return total


@few_threads()
def plan(pool: Pool, belief: Belief, worth: Worth, n: int) -> Rows:
    """Choose one row at a time, as if the earlier ones were answered, so a batch is diverse."""
    is_open = pool.is_open[belief.rows]
    doubt = belief.half_gaps / np.sqrt(belief.variance + 1e-12)
    judged = np.argsort(doubt.round(9), kind="stable")[:_N_JUDGED]
    covariance, told, chosen = belief.covariance(judged), list[NDArray](), []
    for left in reversed(range(min(n, is_open.sum(), _MOST_PLANNED))):
        scores = worth(belief, covariance, judged)
        pick = np.where(is_open, (scores / (scores.max() or 1)).round(9), -np.inf).argmax()
        is_open[pick] = False
        chosen.append(pick)
        if left:
            column = belief.covariance(np.array([pick]))[:, 0] - sum(t * t[pick] for t in told)
            told.append(step := column / np.sqrt(belief.variance[pick] + belief.noise))
            covariance = covariance - np.outer(step, step[judged])
            belief = belief._replace(variance=np.maximum(belief.variance - step**2, 0))
    # The most doubtful of the rest fill a larger batch, and then the rows outside the belief.
    by_doubt = np.argsort(doubt, kind="stable")
    rows = belief.rows[[*chosen, *by_doubt[is_open[by_doubt]][:n]]]
    return pool.filled(rows, n)
