"""Find the best few of many scores without sorting them all."""

import numpy as np
from numpy.typing import NDArray

from qurious.active._inputs import Rows


def highest(scores: NDArray, n: int) -> Rows:
    """The positions of the `n` highest scores, best first. Ties go to the earlier, and NaN last."""
    keys, places = -scores, np.arange(len(scores))
    if 0 < n < len(keys):
        places = np.flatnonzero(~(keys > np.partition(keys, n - 1)[n - 1]))
    return places[np.argsort(keys[places], kind="stable")[:n]]


def margins(scores: NDArray) -> NDArray:
    """How far each row's highest score is above its second."""
    first, second = scores[:, 0], np.full(len(scores), -np.inf)
    for column in scores.T[1:]:
        first, second = np.maximum(first, column), np.maximum(second, np.minimum(first, column))
    return first - second
