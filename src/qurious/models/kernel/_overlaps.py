"""Kernel matrices from embedded rows, by BLAS."""

import numpy as np
from numpy.typing import NDArray

_TILE = 192  # two tiles of this side stay in the second-level cache


def fidelities(a: NDArray, b: NDArray) -> NDArray:
    """The product over registers of |<a|b>|^2, for states (n_registers, n_rows, dimension).

    When `a` is `b`, only half of the matrix is computed.
    """
    n, m = a.shape[1], b.shape[1]
    result = np.empty((n, m))
    side = max(_TILE, min(2 * a.shape[2], 1024))
    tall, wide = (
        (side, side) if a is b else (side**2 // min(m or 1, side), side**2 // min(n or 1, side))
    )
    for i in range(0, n, tall):
        rows = a[:, i : i + tall].conj()
        for j in range(i if a is b else 0, m, wide):
            columns = b[:, j : j + wide].swapaxes(1, 2)
            product = rows[0] @ columns[0]
            for left, right in zip(rows[1:], columns[1:], strict=True):
                product *= left @ right
            tile = product.real**2
            if np.iscomplexobj(product):
                tile += product.imag**2
            result[i : i + tall, j : j + wide] = tile
            if a is b and j > i:
                result[j : j + wide, i : i + tall] = tile.T
    return result
