"""Intervals from resampling seeds."""

from collections.abc import Callable
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, stdtrit

from qurious.errors import InputError

# 2,000 resamples put 50 in each tail of a 95% interval. They are drawn in chunks to save memory.
_RESAMPLES, _CHUNK = 2000, 100
# A bootstrap cannot reach past the seeds' own range, and that misses the median of the
# population half of the time with two seeds, one time in eight with four, and one in 16 with five.
LEAST_SEEDS = 5
_ROUNDING = 1e-9


class Interval(NamedTuple):
    """An `estimate` and its bounds, `low` and `high`: numbers, or arrays of one shape."""

    estimate: Any
    low: Any
    high: Any

    @property
    def has_bounds(self) -> bool:
        """False if there were too few seeds for any."""
        return not np.isnan(self.low).any()

    @property
    def excludes_zero(self) -> bool:
        """Whether both bounds lie on the same side of zero."""
        return bool(self.low > _ROUNDING or self.high < -_ROUNDING)


def over_seeds(
    values: ArrayLike, of_mean: Callable[[NDArray], ArrayLike] = lambda means: means
) -> Interval:
    """`bootstrap` for a report: with too few seeds for a 95% interval, the bounds are NaN."""
    interval = bootstrap(values, of_mean)
    if np.shape(values)[0] >= LEAST_SEEDS:
        return interval
    return Interval(interval.estimate, interval.low * nan, interval.high * nan)


def bootstrap(
    values: ArrayLike,
    of_mean: Callable[[NDArray], ArrayLike] = lambda means: means,
    *,
    confidence: float = 0.95,
) -> Interval:
    """Find the mean of some results over seeds, with a bootstrap interval.

    Plain percentiles are too narrow for few seeds, so these are widened to match Student's t. The
    same values give the same interval. That of a single seed has no width, and no meaning.

    Parameters
    ----------
    values
        An entry for each seed, along the first axis. For a paired comparison, pass the differences.
    of_mean
        Turns a stack of means into a stack of some other figure, such as where each mean curve
        crosses a target. It may return infinity.
    confidence
        The share of repeated experiments whose interval should hold the true value.

    Returns
    -------
    Interval
        The estimate and its bounds.

    Examples
    --------
    >>> from qurious.report import bootstrap
    >>> gain = bootstrap([2, 3, 1, 4, 2, 3])
    >>> gain.estimate, gain.excludes_zero
    (2.5, True)
    """
    values = np.asarray(values, dtype=float)
    if not values.ndim or not (n := len(values)):
        raise InputError("values must hold an entry for each seed, but there was none.")
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, but it was {confidence!r}.")
    rng, mean = np.random.default_rng(0), values.mean(axis=0)
    centred, resampled = values - mean, []
    for _ in range(_RESAMPLES // _CHUNK):
        draws = rng.integers(n, size=(_CHUNK, n)) + n * np.arange(_CHUNK)[:, None]
        shares = np.bincount(draws.ravel(), minlength=_CHUNK * n).reshape(_CHUNK, n) / n
        resampled.append(of_mean(mean + np.tensordot(shares, centred, 1)))
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - confidence) / 2)) if n > 1 else 0
    low, high = np.quantile(np.concatenate(resampled), [tail, 1 - tail], axis=0, method="nearest")
    figures = np.asarray(of_mean(mean[None]))[0], low, high
    return Interval(*(figure if figure.ndim else float(figure) for figure in figures))
