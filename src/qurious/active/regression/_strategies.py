"""The strategies for a numeric target. They keep the contract of those for classes."""

from collections.abc import Callable
from functools import wraps

import numpy as np
from numpy.typing import NDArray

from qurious._blas import few_threads
from qurious.active._geometry import squared_distances
from qurious.active._inputs import Rows
from qurious.active._opening import Strategy, cover, typical
from qurious.active._strategies import random
from qurious.active.regression._pool import RegressionPool
from qurious.models.kernel import Posterior

_CONSIDERED = 500  # open rows, in the seed's order; they stand for the pool
_MOST_PLANNED = 128  # questions of one batch; random rows fill a larger one nearly as well
_MOST_LABELS = 800  # past these a choice gains little, and its work is cubic in them
_N_TREES = 20

# The worth of asking about each row, from the rows' covariance and the noise of an answer.
Worth = Callable[[NDArray, float], NDArray]


def _after_first_label(strategy: Strategy) -> Strategy:
    """Begin with typical rows. With no numeric column, or many labels, random rows will do."""

    @wraps(strategy)
    def opened(pool: RegressionPool, n: int) -> Rows:
        if not pool.labels:
            return typical(pool, n)
        if not pool.can_judge or len(pool.labels) > _MOST_LABELS:
            return random(pool, n)
        with few_threads():
            return pool.filled(strategy(pool, n), n)

    return opened


@_after_first_label
def auto(pool: RegressionPool, n: int) -> Rows:
    """The largest fall in the surrogate's variance over the pool, most of all where it errs."""
    rows = _considered(pool)
    importance = pool.surrogate.local_errors(rows) ** 2
    return _plan(pool, rows, pool.surrogate.posterior(rows), _variance_removed(importance), n)


@_after_first_label
def error_reduction(pool: RegressionPool, n: int) -> Rows:
    """The largest fall in the model's mean variance over the pool (Cohn, 1996)."""
    rows = _considered(pool)
    return _plan(pool, rows, _posterior(pool, rows), _variance_removed(np.ones(len(rows))), n)


@_after_first_label
def uncertainty(pool: RegressionPool, n: int) -> Rows:
    """The model's largest variance (MacKay, 1992)."""
    rows = _considered(pool)
    return _plan(pool, rows, _posterior(pool, rows), lambda covariance, _: covariance.diagonal(), n)


@_after_first_label
def diverse(pool: RegressionPool, n: int) -> Rows:
    """Far from every answer, both in the columns and in the prediction (Wu et al., 2019)."""
    rows = pool.candidates[:_CONSIDERED]
    points, values = pool.features[rows], pool.model.pool_predict(rows)

    def gaps_to(others: NDArray, their_values: NDArray) -> NDArray:
        apart = squared_distances(points, others) * (values[:, None] - their_values) ** 2
        return apart.min(axis=1)

    gaps, chosen = gaps_to(pool.features[pool.rows], pool.y), list[int]()
    while len(chosen) < min(n, _MOST_PLANNED):
        chosen.append(pick := int(gaps.argmax()))
        gaps = np.minimum(gaps, gaps_to(points[[pick]], values[[pick]]))
        gaps[pick] = -1
    return rows[chosen]


@_after_first_label
def committee(pool: RegressionPool, n: int) -> Rows:
    """Where random trees disagree most. This costs no quantum measurement."""
    from sklearn.ensemble import ExtraTreesRegressor  # slow, and no other strategy needs it

    rows = pool.candidates[: max(_CONSIDERED, n)]
    forest = ExtraTreesRegressor(_N_TREES, random_state=pool.seed)
    forest.fit(pool.features[pool.rows], (pool.y - pool.y[0]) / (pool.y.std() or 1))
    spread = np.std([tree.predict(pool.features[rows]) for tree in forest], axis=0)
    return rows[np.argsort(-spread.round(9), kind="stable")[:n]]


def _considered(pool: RegressionPool) -> Rows:
    """Open rows, and the closed ones among the first, whose errors count as much as any."""
    first = pool.order[:_CONSIDERED]
    return np.r_[pool.candidates[:_CONSIDERED], first[~pool.is_open[first]]]


def _posterior(pool: RegressionPool, rows: Rows) -> Posterior:
    """The model's own if it has one with any spread, and else the surrogate's."""
    if pool.is_gaussian_process and np.ptp(pool.y):
        return pool.model.pool_posterior(rows, rows)
    return pool.surrogate.posterior(rows)


def _variance_removed(importance: NDArray) -> Worth:
    return lambda covariance, noise: covariance**2 @ importance / (covariance.diagonal() + noise)


def _plan(pool: RegressionPool, rows: Rows, posterior: Posterior, worth: Worth, n: int) -> Rows:
    """Choose one row at a time, as if the earlier ones were answered, so a batch is diverse."""
    unit = posterior.variance.max() + posterior.noise or 1.0
    covariance, noise = posterior.covariance / unit, max(posterior.noise / unit, 1e-9)
    is_open, chosen = pool.is_open[rows], list[int]()
    for left in reversed(range(min(n, _MOST_PLANNED))):
        scores = worth(covariance, noise)
        # Rounding lets the seed, and not the last bit of a sum, decide between equals.
        pick = int(np.where(is_open, (scores / (scores.max() or 1)).round(6), -np.inf).argmax())
        is_open[pick] = False
        chosen.append(pick)
        if left:
            column = covariance[pick]
            covariance -= np.outer(column, column / (abs(column[pick]) + noise))
    return rows[chosen]


#: The strategies for a numeric target, by name.
#:
#: - "auto": the row that most lowers the surrogate's variance over the pool, above all where its
#:   errors are large.
#: - "error_reduction", "uncertainty": the row that most lowers the mean variance, or that has the
#:   largest. That is the kernel model's variance or, for other models, the surrogate's.
#: - "diverse": the row furthest from every answer, in its columns and its prediction.
#: - "representative": the row that best covers the pool.
#: - "committee": the row on which random trees disagree most.
#: - "random": the control.
#:
#: Each round considers 500 open rows. Past 800 labels, all but "representative" choose at random.
REGRESSION_STRATEGIES: dict[str, Strategy] = {
    "auto": auto,
    "error_reduction": error_reduction,
    "uncertainty": uncertainty,
    "diverse": diverse,
    "representative": cover,
    "committee": committee,
    "random": random,
}
