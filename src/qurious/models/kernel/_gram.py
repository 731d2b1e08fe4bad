"""Kernel matrices from embedded rows (n_parts, n_rows, dimension); and their repair."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.engine import in_parallel, n_threads
from qurious.errors import InputError
from qurious.models.kernel._tiles import PANEL, SIDE, scratch_for, strip

_LONG = 4096  # longer vectors overflow the cache of the compiled loop, and BLAS is quicker
_WORK_PER_THREAD = 4_000_000  # multiplications, about 0.1 ms, which repays waking a thread


def products(a: NDArray, b: NDArray, squared: bool = False) -> NDArray:
    """The real part of the product over the parts of <a|b>, or its squared modulus.

    When `a` is `b`, only half of the matrix is computed, and the result is exactly symmetric.
    """
    n, m, same = a.shape[1], b.shape[1], a is b
    if not n * m:
        return np.empty((n, m))
    if a.shape[2] > _LONG:
        if same and squared:
            return reduce(np.multiply, map(_own_fidelities, a))
        product = reduce(np.multiply, (p @ q.conj().T for p, q in zip(a, b, strict=True)))
        return abs(product) ** 2 if squared else product.real
    if n < min(m, PANEL):  # columns have to be packed, so let the few be the columns
        return products(b, a, squared).T
    dtype = np.result_type(a, b)
    rows = np.ascontiguousarray(a.swapaxes(0, 1), dtype)
    columns = rows if same else np.ascontiguousarray(b.swapaxes(0, 1), dtype)
    result = np.empty((n, m))
    n_shares = min(n_threads(), 1 + m * rows.size // _WORK_PER_THREAD)
    # Few columns go in narrow strips, so that each thread has several. The longest come first.
    width = min(SIDE, PANEL * -(-m // (PANEL * (1 if n_shares == 1 else 8 * n_shares))))

    def work(starts: Iterator[int]) -> None:
        scratch = scratch_for(columns, width)
        for begin in starts:
            strip(rows, columns, begin, min(begin + width, m), same, squared, result, scratch)

    in_parallel(work, range(0, m, width)[::-1], n_shares)
    return result


def _own_fidelities(states: NDArray) -> NDArray:
    """With states p + iq and m = p q', the overlaps are (p + q)(p + q)' - m - m' + i (m - m').

    That is one real product and a symmetric one: 3/8 of the arithmetic of a complex product.
    """
    if not np.iscomplexobj(states):
        return (states @ states.T) ** 2
    mixed, real = np.zeros((2, len(states), len(states)))
    step = min(max(8 * len(states), 512), _LONG)  # with few rows, the copies then stay in cache
    for start in range(0, states.shape[1], step):
        block = states[:, start : start + step]
        p, q = block.real.copy(), block.imag.copy()
        mixed += p @ q.T
        p += q
        real += p @ p.T
    turned = mixed.T.copy()
    real -= mixed + turned
    mixed -= turned
    return np.add(np.square(real, out=real), np.square(mixed, out=mixed), out=real)


def gaussian(a: NDArray, b: NDArray, bandwidth: float) -> NDArray:
    """exp(-bandwidth |a - b|^2), over all the parts."""
    left, right = (e.swapaxes(0, 1).reshape(e.shape[1], len(e) * e.shape[2]) for e in (a, b))
    result = left @ (left if a is b else right).T
    result *= 2
    result -= np.add.outer((left**2).sum(axis=1), (right**2).sum(axis=1))
    result *= bandwidth
    return np.exp(np.minimum(result, 0, out=result), out=result)


def repair_gram(gram: ArrayLike) -> NDArray:
    """The nearest real, symmetric matrix with no negative eigenvalue. A valid one is unchanged."""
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
