"""Take the skew and the far outliers out of each column, without seeing a label.

Both are judged on a column's distinct values. So indicators and small counts are left alone, and
a code for a missing value, such as -9999, is one outlier however many rows hold it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

_MOST_ROWS = 4096  # a sample of this many shows a column's shape
_LEAST_VALUES = 20  # with fewer distinct values, any column can look skewed
_LEVELS = np.linspace(0.025, 0.975, 21)
_LOWER_QUARTILE, _MEDIAN, _UPPER_QUARTILE = 5, 10, 15  # the nearest of those
_IN_A_TAIL = (_LEVELS[1:] < 0.2) | (_LEVELS[:-1] > 0.8)  # for each gap between levels
_NORMAL = ndtri(_LEVELS) / np.linalg.norm(ndtri(_LEVELS))
# The share of the quantiles' variance that a normal shape leaves unexplained. It is 0.03 for a
# uniform column, 0.14 for an exponential one, and 0.27 for a log-normal one with sigma = 1.
_SKEWED = 0.18
_KNEES = np.geomspace(1e-4, 1, 9)  # where a logarithm may turn linear, in interquartile ranges
# Fences stand this many times as far from the median as three quarters of the values do. For a
# normal column that is 8 standard deviations.
_FENCE = 7.0


@dataclass(frozen=True, eq=False)
class Warp:
    """Replace the `skewed` columns by asinh((x - origin) / knee), then clip all to their fences.

    That function is a logarithm away from `origin`, but it takes values of either sign.
    """

    skewed: NDArray
    origin: NDArray
    knee: NDArray
    low: NDArray
    high: NDArray

    @staticmethod
    def fit(X: NDArray) -> Warp | None:
        """The warp that these rows need, or None if they need none."""
        step = -(-len(X) // _MOST_ROWS)
        values, counts = _distinct(X[::step])
        quantiles = _quantiles(values, counts)
        # Two clusters are not normal either, but their widest gap is not in a tail.
        has_tail = _IN_A_TAIL[np.diff(quantiles).argmax(axis=1)]
        is_skewed = (counts >= _LEAST_VALUES) & has_tail & (_misfit(quantiles) > _SKEWED)
        skewed, origin, knee = np.flatnonzero(is_skewed), np.zeros(0), np.zeros(0)
        if len(skewed):
            helps, origin, knee = _best_logarithms(quantiles[skewed])
            skewed, origin, knee = skewed[helps], origin[helps], knee[helps]
            values[skewed] = np.arcsinh((values[skewed] - origin[:, None]) / knee[:, None])
            quantiles = _quantiles(values, counts)

        middle = quantiles[:, _MEDIAN]
        deviations = np.sort(abs(values - middle[:, None]))
        reach = _FENCE * deviations[np.arange(len(counts)), 3 * (counts - 1) // 4]
        reach[counts < 3] = np.inf
        warp = Warp(skewed, origin, knee, middle - reach, middle + reach)
        return warp if len(skewed) or (warp.low > X).any() or (warp.high < X).any() else None

    def __call__(self, X: NDArray) -> NDArray:
        rows = np.array(X, float)
        rows[:, self.skewed] = np.arcsinh((rows[:, self.skewed] - self.origin) / self.knee)
        return rows.clip(self.low, self.high, out=rows)


def _distinct(X: NDArray) -> tuple[NDArray, NDArray]:
    """A row for each column: its distinct values in order, then infinities. And their counts."""
    values = np.sort(np.array(X.T, float, order="C"))
    repeats = values[:, 1:] == values[:, :-1]
    if repeats.any():
        values[:, 1:][repeats] = np.inf
        values.sort()
    return values, len(X) - repeats.sum(axis=1)


def _quantiles(values: NDArray, counts: NDArray) -> NDArray:
    """Those of the first `counts` values of each sorted row."""
    places, rows = (counts - 1)[:, None] * _LEVELS, np.arange(len(values))[:, None]
    whole = places.astype(int)
    below, above = values[rows, whole], values[rows, whole + (places > whole)]
    return below + (above - below) * (places - whole)


def _misfit(quantiles: NDArray) -> NDArray:
    """1 - r^2 of the normal quantile plot."""
    centred = quantiles - quantiles[..., :1]
    centred /= np.maximum(centred[..., -1:], 1e-300)
    centred -= centred.mean(axis=-1, keepdims=True)
    return 1 - (centred @ _NORMAL) ** 2 / np.maximum((centred**2).sum(axis=-1), 1e-300)


def _best_logarithms(quantiles: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """For each column: whether some asinh halves its misfit, and the best one's origin and knee.

    The origin is at one end for a skewed column, and in the middle for one with two long tails.
    """
    first, second, middle, last_but_one, last = quantiles[:, [0, 1, _MEDIAN, -2, -1]].T
    ends = [first, first - (second - first) / 2, last, last + (last - last_but_one) / 2]
    origins = np.repeat(np.column_stack([*ends, middle]), len(_KNEES), axis=1)
    spreads = quantiles[:, _UPPER_QUARTILE] - quantiles[:, _LOWER_QUARTILE]
    knees = np.outer(spreads, np.tile(_KNEES, len(ends) + 1))
    misfits = _misfit(np.arcsinh((quantiles[:, None] - origins[..., None]) / knees[..., None]))
    best = np.arange(len(quantiles)), misfits.argmin(axis=1)
    return 2 * misfits[best] < _misfit(quantiles), origins[best], knees[best]
