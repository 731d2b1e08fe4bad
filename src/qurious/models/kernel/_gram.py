"""Kernel matrices from embedded rows (n_parts, n_rows, dimension); and their repair."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.errors import InputError


def gaussian(a: NDArray, b: NDArray, bandwidth: float) -> NDArray:
    """exp(-bandwidth |a - b|^2), over all the parts."""
    left, right = (e.swapaxes(0, 1).reshape(e.shape[1], len(e) * e.shape[2]) for e in (a, b))
    result = left @ (left if a is b else right).T
    result *= 2
    result -= np.add.outer((left**2).sum(axis=1), (right**2).sum(axis=1))
    result *= bandwidth
    return np.exp(np.minimum(result, 0, out=result), out=result)


def repair_gram(gram: ArrayLike) -> NDArray:
    """Turn a measured kernel matrix into a valid one.

    Returns
    -------
    ndarray
        The nearest real, symmetric matrix with no negative eigenvalue. A valid one is unchanged.

    Raises
    ------
    InputError
        If `gram` is not square.

    Examples
    --------
    >>> repair_gram([[1.0, 1.2], [1.2, 1.0]]).round(2)
    array([[1.1, 1.1],
           [1.1, 1.1]])
    """
    matrix = np.real(gram).astype(float)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise InputError(f"gram must be a square matrix, but its shape was {matrix.shape}.")
    matrix = (matrix + matrix.T) / 2
    values, vectors = np.linalg.eigh(matrix)
    negative = values < -1e-12 * abs(values).max(initial=0)
    excess = vectors[:, negative] * np.sqrt(-values[negative])
    return matrix + excess @ excess.T


def inverse_root(gram: NDArray, noise: float) -> NDArray:
    """W such that (k W)(k W)' is the repaired matrix, where k holds overlaps with the landmarks.

    Negative directions go. Those below `noise`, or below the negative ones in size, are mostly
    error, so they are damped rather than magnified.
    """
    values, vectors = np.linalg.eigh(gram)
    return vectors * (values > 0) / np.sqrt(np.maximum(values, max(noise, -values[0])))
