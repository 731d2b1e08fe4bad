"""Probabilities from scores, by one factor that is fitted to the leave-one-out scores."""

import numpy as np
from numpy.typing import NDArray

_USUAL, _PRIOR_WEIGHT = 2.0, 2.0


def fit_sharpness(loo: NDArray, targets: NDArray, weights: NDArray) -> float:
    """The s that makes softmax(s * scores) likeliest, under a weak prior that keeps it finite.

    One positive factor for all classes cannot make probabilities disagree with predictions.
    """
    # The only row of a class is always wrong when left out, which says nothing about new rows.
    judged = (targets > 0) @ (targets > 0).sum(axis=0) > 1
    gaps = (loo - loo.max(axis=1, keepdims=True))[judged]
    weights = weights[judged] / weights.mean()
    truth, sharpness = weights @ gaps[targets[judged] > 0], _USUAL
    for _ in range(50):
        chances = np.exp(sharpness * gaps)
        chances /= chances.sum(axis=1, keepdims=True)
        mean, square = (chances * gaps).sum(axis=1), (chances * gaps**2).sum(axis=1)
        slope = weights @ mean - truth + _PRIOR_WEIGHT * (1 / _USUAL - 1 / sharpness)
        step = slope / (weights @ (square - mean**2) + _PRIOR_WEIGHT / sharpness**2)
        sharpness = max(sharpness - step, sharpness / 2)
        if abs(step) < 1e-4:
            break
    return float(sharpness)
