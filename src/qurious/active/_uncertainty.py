"""Ask where the model itself is unsure."""

from qurious.active._inputs import Rows
from qurious.active._opening import once_informed
from qurious.active._pool import Pool


@once_informed
def uncertainty(pool: Pool, n: int) -> Rows:
    """Highest 1 - max P(y | x): the rows whose likeliest class is least likely."""
    return pool.best(1 - pool.proba().max(axis=1), n)
