"""Temperature scaling (Guo et al., arXiv:1706.04599): one divisor for all of a model's logits."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

_LOG_RANGE = np.log([1 / 30, 1000])


def matching_temperature(logits: NDArray, chances: NDArray) -> float:
    """The temperature at which mean confidence equals the accuracy that `chances` expect."""
    accuracy = chances[np.arange(len(logits)), logits.argmax(axis=1)].mean()
    gaps = np.array(logits.T, order="C")  # classes first, so that sums over them are quick
    gaps -= gaps.max(axis=0)

    def excess(log_temperature: float) -> float:
        confidences = 1 / np.exp(gaps / np.exp(log_temperature)).sum(axis=0)
        return confidences.sum() / len(logits) - accuracy

    coldest, hottest = _LOG_RANGE
    if excess(hottest) >= 0:
        return float(np.exp(hottest))
    if excess(coldest) <= 0:
        return float(np.exp(coldest))
    return float(np.exp(brentq(excess, coldest, hottest, xtol=1e-3)))
