"""What strategies for numbers read, and how the model is trained on the answers."""

from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.active._state import BasePool
from qurious.active._teaching import BaseTeacher
from qurious.active.regression._surrogate import Surrogate
from qurious.models import Trend, as_numbers, fit_trend

_FEWEST_TO_FIT = 4  # labels; fewer say nothing of a length scale
# Length scales are fitted again as the labels grow by this factor. A model has to measure its rows
# again each time, so it is larger where that has a price.
_GROWTH, _COSTLY_GROWTH = 1.25, 2.0


class RegressionPool(BasePool):
    """What a strategy for a numeric target may know: the rows, the answers and the predictions.

    A strategy is a function `(pool, n)` that returns `n` of `pool.candidates`, best first. This
    is like a `Pool`, but has `predictions` in place of `proba`.
    """

    _fit: tuple[bytes, Trend] | None = None

    @property
    def y(self) -> NDArray[np.float64]:
        """The targets of `rows`."""
        return np.array(list(self.labels.values()), float)

    def predictions(self) -> NDArray[np.float64]:
        """Return the model's values for `candidates`, or zeros before any label."""
        candidates = self.candidates
        return self.model.pool_predict(candidates) if self.labels else np.zeros(len(candidates))

    @property
    def can_judge(self) -> bool:
        """Whether the surrogate has what it needs for an opinion: a label, and numbers."""
        return bool(self.labels) and self._has_numbers

    @property
    def surrogate(self) -> Surrogate:
        """The surrogate, up to date with the labels."""
        if self._is_behind:
            self._surrogate = Surrogate(self.features, self.rows, self.y, self._trend())
            self._is_behind = False
        return self._surrogate

    def _trend(self) -> Trend:
        """That of the answers up to the latest count at which length scales are fitted."""
        growth, n = _GROWTH if self.more_rows_are_free else _COSTLY_GROWTH, 1
        while (following := max(ceil(growth * n), _FEWEST_TO_FIT)) <= len(self.labels):
            n = following
        rows, y = self.rows[:n], self.y[:n]
        key = rows.tobytes() + y.tobytes()
        if self._fit is None or self._fit[0] != key:
            self._fit = key, fit_trend(self.features[rows], y, np.ones(n), robust=True)
        return self._fit[1]

    def _check_labels(self, labels: list[Any]) -> object:
        return as_numbers(np.array(labels, object))


class RegressionTeacher(BaseTeacher[RegressionPool]):
    """A guided model also gets the surrogate's length scales, and discounts its outliers."""

    _has_left_the_pool = False

    def _teach(self) -> None:
        pool = self.pool
        if self._has_left_the_pool:
            self._restart()
        self._has_left_the_pool = self._has_every_label()
        if self._has_left_the_pool:
            # Nothing is left to choose, so the model's own fit is the better one. It sees every
            # answer and weight at once, where the surrogate's length scales lag behind.
            y, self.relevance = np.zeros(len(pool.order)), None
            y[pool.rows] = pool.y
            pool.trainee.fit(pool.X, y, sample_weight=pool.weights)
            return
        if not (pool.is_guided and pool.can_judge) or len(pool.labels) < _FEWEST_TO_FIT:
            self._update(pool.rows, pool.y)
            return
        trust = pool.surrogate.trend.trust if pool.traits.robust else None
        self._update(pool.rows, pool.y, trust, pool.surrogate.relevance)

    def _has_every_label(self) -> bool:
        """Whether each row with any weight is labelled, and could be run again for nothing."""
        pool = self.pool
        n_rows = len(pool.order) if pool.weights is None else np.count_nonzero(pool.weights)
        is_free = pool.more_rows_are_free and not pool.deferred
        return len(pool.labels) == n_rows and pool.is_guided and is_free
