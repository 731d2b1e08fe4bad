"""The overlaps of all pairs of vectors, each of which may be a product of several parts."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from qurious.engine._threads import in_parallel, n_threads
from qurious.engine._tiles import strip, workspace_size
from qurious.engine.lanes import WIDTH

_LONG = 4096  # longer vectors overflow the cache of the compiled loop, and BLAS is quicker
_STRIP = 128  # the columns that stay in cache while the rows pass
_WORK_PER_THREAD = 4_000_000  # multiplications, about 0.1 ms, which repays waking a thread


def products(a: NDArray, b: NDArray, squared: bool = False) -> NDArray:
    """Return the matrix of the overlaps of rows: their real parts, or their `squared` moduli.

    Both arrays are (n_parts, n_rows, dimension), and the overlaps of a row's parts multiply. When
    `a` is `b`, only half of the matrix is computed, and the result is exactly symmetric.
    """
    n, m, same = a.shape[1], b.shape[1], a is b
    if not n * m:
        return np.empty((n, m))
    if a.shape[2] > _LONG:
        if same and squared:
            return reduce(np.multiply, map(_own_fidelities, a))
        product = reduce(np.multiply, (p @ q.conj().T for p, q in zip(a, b, strict=True)))
        return abs(product) ** 2 if squared else product.real
    if n < min(m, _STRIP):  # columns have to be packed, so let the few be the columns
        return products(b, a, squared).T
    dtype = np.result_type(a, b)
    rows = np.ascontiguousarray(a.swapaxes(0, 1), dtype)
    columns = rows if same else np.ascontiguousarray(b.swapaxes(0, 1), dtype)
    floats, result = columns.reshape(m, -1).view(float), np.empty((n, m))
    n_shares = min(n_threads(), wanted) if (wanted := m * rows.size // _WORK_PER_THREAD) else 1
    # Few columns go in narrow strips, so that each thread has several. The longest come first.
    width = min(_STRIP, WIDTH * -(-m // (WIDTH * (1 if n_shares == 1 else 4 * n_shares))))

    def work(starts: Iterator[int]) -> None:
        workspace = np.empty(workspace_size(width, rows.size // n), dtype)
        for begin in starts:
            strip(rows, floats, begin, min(begin + width, m), same, squared, result, workspace)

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
