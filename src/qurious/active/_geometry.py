"""Place any pool in a space where distances mean something, without labels."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from qurious.models import Scaler

_SPARSE_DIMENSIONS = 32


def standardise(X: Any) -> NDArray[np.float64]:
    """Return the numeric columns of `X` scaled as our models do, with gaps at the median."""
    if sparse.issparse(X):
        left, scales, _ = randomized_svd(X.astype(float), _SPARSE_DIMENSIONS, random_state=0)
        return left * scales
    table = pd.DataFrame(X if X.ndim < 3 else X.reshape(len(X), -1)).infer_objects()
    table = table.select_dtypes(["number", "bool"])
    if table.empty:
        return np.zeros((len(table), 1))
    if any(dtype.kind == "c" for dtype in table.dtypes):
        return _states(table.to_numpy(complex))
    values = table.to_numpy(float, copy=True, na_value=np.nan)
    gaps = ~np.isfinite(values)
    for column in np.flatnonzero(gaps.any(axis=0)):
        known = values[~gaps[:, column], column]
        values[gaps[:, column], column] = np.median(known) if len(known) else 0
    return np.ascontiguousarray(Scaler.fit(values)(values))


def squared_distances(A: NDArray[np.float64], B: NDArray[np.float64]) -> NDArray[np.float64]:
    """scikit-learn's version spends longer on checks than on these small products."""
    squares = (-2 * A) @ B.T
    squares += np.einsum("ij,ij->i", A, A)[:, None]
    squares += np.einsum("ij,ij->i", B, B)
    return np.maximum(squares, 0, out=squares)


def _states(X: NDArray[np.complex128]) -> NDArray[np.float64]:
    # A state's overall phase means nothing, so turn each to face the pool's main direction.
    main = randomized_svd(np.abs(X), 1, random_state=0)[2][0]
    turned = X * np.exp(-1j * np.angle(X @ main))[:, None]
    return np.hstack([turned.real, turned.imag])
