"""Ask what would teach the most about the other rows, in closed form for Gaussian scores.

A label at row i moves the scores of row j by cov(i, j) / (var(i) + noise) times its surprise.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, softmax

from qurious._blas import few_threads
from qurious.active._inputs import Rows
from qurious.active._opening import after_opening
from qurious.active._pool import Pool
from qurious.active._ranking import highest, margins
from qurious.active._sites import information, moderation

_SHORTLIST = 256  # the most uncertain rows, among which the best question is sought
_N_JUDGED = 64  # the most uncertain of those, by whose gain a question is judged
_MOST_PLANNED = 64
_COPY = 0.001  # a row left with less of its variance is a copy of one that was chosen
SHARPNESS = 2.0  # turns scores fitted to +1 and -1 into logits
_FOCUS = 4.0  # on the surrogate's logits, so that only rows near a boundary count


class Belief(NamedTuple):
    """Gaussian scores for `rows`. `covariance(i)` gives the columns for positions i in `rows`.

    An answer is taken to measure its row's scores with the variance `noise`.
    """

    rows: Rows
    mean: NDArray
    variance: NDArray
    covariance: Callable[[Rows], NDArray]
    noise: NDArray

    @property
    def half_gaps(self) -> NDArray:
        """How far each row's best score is from a tie with its second."""
        return margins(self.mean) / 2


# The worth of asking each row, from the belief and its covariance with the rows at some positions.
Worth = Callable[[Belief, NDArray, Rows], NDArray]


def model_belief(pool: Pool) -> Belief:
    """The model's posterior at its most uncertain rows, or else the surrogate's.

    Pseudo-labels count as answers in the model's, which makes it far too sure.
    """
    if not pool.is_gaussian_process or (pool.uses_pseudo_labels and pool.surrogate_teaches):
        return surrogate_belief(pool)
    rows, posterior = pool.least_sure(_SHORTLIST), pool.trainee.pool_posterior
    mean, variance, _, noise = posterior(rows, rows[:0])
    return Belief(
        rows, mean, variance, lambda i: posterior(rows, rows[i])[2], np.full(len(rows), noise)
    )


def surrogate_belief(pool: Pool) -> Belief:
    """The surrogate's logits over `SHARPNESS`, with the covariance of its likeliest process."""
    processes, watched, logits = pool.surrogate.processes, pool.surrogate.watched, pool.decisions
    places = highest(
        np.where(pool.is_open[watched], -margins(logits.T).round(9), -np.inf), _SHORTLIST
    )
    best, logits = int(processes.evidence.argmax()), logits[:, places]
    variance = processes.variance[best, places]
    noise = 1 / information(softmax(logits, axis=0), variance) - variance
    scale = moderation(variance) / SHARPNESS

    def covariance(i: Rows) -> NDArray:
        return processes.covariance(best, places, places[i]) * scale[i] * scale[:, None]

    mean = logits.T / SHARPNESS
    return Belief(watched[places], mean, variance * scale**2, covariance, noise * scale**2)


@after_opening
def posterior(pool: Pool, n: int) -> Rows:
    """The knowledge gradient: the expected gain from rows that an answer moves across a border."""
    return plan(pool, model_belief(pool), knowledge_gradient, n)


@after_opening
def error_reduction(pool: Pool, n: int) -> Rows:
    """The largest expected fall in the model's own estimate of its error (Roy and McCallum)."""
    return plan(pool, model_belief(pool), expected_confidence, n)


def knowledge_gradient(belief: Belief, covariance: NDArray, judged: Rows) -> NDArray:
    moves = abs(covariance) / np.sqrt(belief.variance + belief.noise)[:, None] + 1e-12
    z = -belief.half_gaps[judged] / moves
    # Most terms are lost in the rounding of the largest.
    gains, near = np.zeros_like(z), z > z.max() - 7
    z = z[near]
    gains[near] = z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return np.einsum("ij,ij->i", moves, gains)


def variance_reduction(belief: Belief, covariance: NDArray, judged: Rows) -> NDArray:
    """The variance that an answer takes from rows near a boundary, if it is in doubt itself."""
    near = 1 - (softmax(_FOCUS * SHARPNESS * belief.mean, axis=1) ** 2).sum(axis=1) + 1e-12
    return near * (covariance**2 @ near[judged])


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
    certainty = belief.half_gaps / np.sqrt(belief.variance + 1e-12)
    judged = np.argsort(certainty.round(9), kind="stable")[:_N_JUDGED]
    covariance, told, chosen = belief.covariance(judged), list[NDArray](), []
    least = _COPY * belief.variance
    for left in reversed(range(min(n, _MOST_PLANNED))):
        if not is_open.any():
            break
        scores = worth(belief, covariance, judged)
        pick = np.where(is_open, (scores / (scores.max() or 1)).round(9), -np.inf).argmax()
        is_open[pick] = False
        chosen.append(pick)
        if left:
            column = belief.covariance(np.array([pick]))[:, 0] - sum(t * t[pick] for t in told)
            # As if the answer gave the scores exactly, which leaves nothing to ask of a near copy.
            told.append(step := column / np.sqrt(belief.variance[pick] + 1e-9))
            covariance = covariance - np.outer(step, step[judged])
            belief = belief._replace(variance=np.maximum(belief.variance - step**2, 0))
            is_open &= belief.variance >= least
    # The most uncertain of the rest fill a larger batch, and then the rows outside the belief.
    least_sure = np.argsort(certainty, kind="stable")
    rows = belief.rows[[*chosen, *least_sure[is_open[least_sure]][:n]]]
    return pool.filled(rows, n)
