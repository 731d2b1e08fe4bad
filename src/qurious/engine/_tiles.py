"""The compiled loop behind Gram matrices, where BLAS would need many passes over the result.

Rows are (n_rows, n_parts, dimension). Eight rows meet eight columns at a time, and their overlaps
are multiplied over the parts and squared without leaving the cache.
"""

import numpy as np
from numpy.typing import NDArray

from qurious.engine.jit import compiled_bare, subroutine
from qurious.engine.lanes import (
    WIDTH,
    Lanes,
    as_floats,
    as_lanes,
    as_reals,
    fence,
    pair,
    read_column,
    spread,
    store,
    transpose,
)

_AT_RESULTS, _AT_COLUMNS = 2 * WIDTH, 3 * WIDTH  # in the workspace, after a tile's overlaps


def workspace_size(n_columns: int, length: int) -> int:
    """The numbers, of the rows' own type, that `strip` carves up."""
    return WIDTH * (_AT_COLUMNS + 1) + n_columns * length


@subroutine
def _add(sums: Lanes, column: Lanes, x: complex) -> Lanes:
    """Add a term. Three real products make a complex one, which `_overlap` puts together."""
    if isinstance(x, float):
        return sums[0] + column * x, sums[1], sums[2]
    # Without the fence, the sum is taken first and then spread, in a unit that multiplies too.
    real, imag = fence(spread(x.real)), spread(x.imag)
    mixed = (column.real - column.imag) * (real + imag)
    return sums[0] + column.real * real, sums[1] + column.imag * imag, sums[2] + mixed


@subroutine
def _overlap(sums: Lanes, x: complex) -> Lanes:
    if isinstance(x, float):
        return sums[0]
    return pair(sums[0] + sums[1], sums[0] - sums[1] - sums[2])


@subroutine
def _tile(a: NDArray, top: int, panel: Lanes, out: Lanes) -> None:
    """The overlaps of eight rows with the panel's eight columns."""
    n, n_parts, size = a.shape
    i0, i1, i2, i3 = _row(top, 0, n), _row(top, 1, n), _row(top, 2, n), _row(top, 3, n)
    i4, i5, i6, i7 = _row(top, 4, n), _row(top, 5, n), _row(top, 6, n), _row(top, 7, n)
    x = a[0, 0, 0]
    for i in range(WIDTH):
        out[i] = spread(x * 0.0) + 1.0
    for p in range(n_parts):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread(0.0), spread(0.0), spread(0.0)
        for j in range(size):
            column, k = panel[p * size + j], np.uint64(j)
            s0, s1 = _add(s0, column, a[i0, p, k]), _add(s1, column, a[i1, p, k])
            s2, s3 = _add(s2, column, a[i2, p, k]), _add(s3, column, a[i3, p, k])
            s4, s5 = _add(s4, column, a[i4, p, k]), _add(s5, column, a[i5, p, k])
            s6, s7 = _add(s6, column, a[i6, p, k]), _add(s7, column, a[i7, p, k])
        out[0], out[1] = out[0] * _overlap(s0, x), out[1] * _overlap(s1, x)
        out[2], out[3] = out[2] * _overlap(s2, x), out[3] * _overlap(s3, x)
        out[4], out[5] = out[4] * _overlap(s4, x), out[5] * _overlap(s5, x)
        out[6], out[7] = out[6] * _overlap(s6, x), out[7] * _overlap(s7, x)


@subroutine
def _row(top: int, i: int, n: int) -> np.uint64:
    """Unsigned, which spares the index a check. The last row stands in for any after it."""
    return np.uint64(min(top + i, n - 1))


@compiled_bare
def strip(
    a: NDArray,
    b: NDArray,
    begin: int,
    end: int,
    same: bool,
    squared: bool,
    result: NDArray,
    workspace: NDArray,
) -> None:
    """Fill columns begin..end of `result`, or those above the diagonal and their mirror images.

    `b` is flat floats, (n_rows, length). Real and complex rows each compile their own form.
    """
    (n, m), length = result.shape, b.shape[1]
    overlaps, found = as_lanes(workspace, 0), as_reals(workspace, _AT_RESULTS)
    floats = as_floats(workspace, _AT_RESULTS)
    for left in range(begin, end, WIDTH):
        packed = as_reals(workspace, _AT_COLUMNS + (left - begin) // WIDTH * length)
        for k in range(length):
            packed[k] = read_column(b, left, m - 1, k)
    for top in range(0, end if same else n, WIDTH):
        for left in range(max(begin, top) if same else begin, end, WIDTH):
            panel = as_lanes(workspace, _AT_COLUMNS + (left - begin) // WIDTH * length)
            _tile(a, top, panel, overlaps)
            for i in range(WIDTH):
                whole = overlaps[i] + 0j
                real, imag = whole.real, whole.imag
                found[i] = real * real + imag * imag if squared else real
            if top + WIDTH <= n and left + WIDTH <= m and not (same and top == left):
                for i in range(WIDTH):
                    store(result, (top + i) * m + left, found[i])
                if same:
                    mirror = left * m + top, m, 2 * m, 4 * m
                    transpose(floats, (0, WIDTH, 2 * WIDTH, 4 * WIDTH), result, mirror)
                continue
            for i in range(top, min(top + WIDTH, n)):
                for j in range(max(left, i) if same else left, min(left + WIDTH, m)):
                    result[i, j] = value = floats[(i - top) * WIDTH + j - left]
                    if same:
                        result[j, i] = value
