"""When more numeric labels are not worth asking for, judged with no test set and no measurement."""

import numpy as np

from qurious._blas import few_threads
from qurious.active.regression._pool import RegressionPool

#: The most labels that a run asks for, unless it is given a limit of its own.
DEFAULT_LIMIT = 300
_LEAST_LABELS, _LABELS_PER_COLUMN = 30, 2  # before anything is judged
_LEAST_TO_GIVE_UP = 50
_LEAST_GAIN = (
    0.012  # of R^2, over the latest half of the labels; about as much is then left to gain
)
_LEAST_SKILL = 8.0  # the log likelihood ratio of the surrogate's errors against the mean's
_SAMPLE = 400  # rows, which stand for the pool


@few_threads()
def advice(pool: RegressionPool) -> str | None:
    """A sentence that says why more labels are not worth asking for, or None while they may be."""
    n = len(pool.labels)
    if not pool.can_judge or n < _LEAST_LABELS:
        return None
    if _skill(pool) < _LEAST_SKILL:
        # Near the mean, predictions can settle long before a pattern is found.
        most = min(DEFAULT_LIMIT, len(pool.order) - int(pool.skipped.sum()))
        if n < max(most, _LEAST_TO_GIVE_UP):
            return None
        return (
            f"Nothing could be learnt for sure: over {n:,} labels, the columns did not foretell "
            "the answers clearly better than their mean."
        )
    if n < _LABELS_PER_COLUMN * pool.features.shape[1] or (gain := _gain(pool)) > _LEAST_GAIN:
        return None
    return f"More labels no longer help: the last {n // 2:,} added about {gain:.3f} to R²."


def _skill(pool: RegressionPool) -> float:
    trust, y = pool.surrogate.trend.trust, pool.y
    if not np.ptp(y):
        return 0.0
    variance = np.average((y - np.average(y, weights=trust)) ** 2, weights=trust)
    return len(y) / 2 * float(np.log(variance / max(pool.surrogate.error, 1e-30 * variance)))


def _gain(pool: RegressionPool) -> float:
    """What the latest half of the labels added to R^2.

    If the surrogate is right about its own uncertainty, the squared error falls on average by the
    square of the change in its predictions.
    """
    surrogate, rows, n = pool.surrogate, pool.order[:_SAMPLE], len(pool.labels)
    now, before = surrogate.predict(rows), surrogate.predict(rows, n - n // 2)
    return float(np.mean((now - before) ** 2) / (now.var() + surrogate.error))
