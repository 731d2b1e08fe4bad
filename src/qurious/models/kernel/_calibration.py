"""Probabilities from scores, by one factor that is fitted to the leave-one-out scores."""

import numpy as np
from numpy.typing import NDArray

_USUAL, _PRIOR_WEIGHT = 2.0, 2.0  # a typical factor, and the rows that this guess is worth


def fit_sharpness(loo: NDArray, targets: NDArray, weights: NDArray) -> float:
    """The s that makes softmax(s * scores) likeliest, under a weak prior that keeps it finite.

    One positive factor for all classes cannot make probabilities disagree with predictions.
    """
    # The only row of a class is always wrong when left out, which says nothing about new rows.
    own = np.ascontiguousarray(targets.T) > 0
    judged = own.sum(axis=1) @ own > 1
    gaps = np.ascontiguousarray(loo.T)  # classes first, so that sums over them are quick
    gaps = gaps - gaps.max(axis=0)
    weights = weights * judged / weights.mean()
    powers = np.array([np.ones_like(gaps), gaps, gaps**2])
    truth, sharpness = weights @ (gaps * own).sum(axis=0), _USUAL
    for _ in range(50):
        sums = (powers * np.exp(sharpness * gaps)).sum(axis=1)
        mean, square = sums[1:] / sums[0]
        slope = weights @ mean - truth + _PRIOR_WEIGHT * (1 / _USUAL - 1 / sharpness)
        step = slope / (weights @ (square - mean**2) + _PRIOR_WEIGHT / sharpness**2)
        sharpness = max(sharpness - step, sharpness / 2)
        if abs(step) < 1e-4:
            break
    return float(sharpness)
