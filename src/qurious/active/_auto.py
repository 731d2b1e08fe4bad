"""The default strategy."""

import numpy as np

from qurious.active._inputs import Rows
from qurious.active._opening import once_informed
from qurious.active._pool import Pool


@once_informed
def auto(pool: Pool, n: int) -> Rows:
    """Smallest gap between the two likeliest classes, which is `uncertainty` for two classes."""
    ranked = np.sort(pool.proba(), axis=1)
    return pool.best(ranked[:, -2] - ranked[:, -1], n)
