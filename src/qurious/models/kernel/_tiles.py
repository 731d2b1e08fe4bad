"""The compiled loop behind kernel matrices, where BLAS would need many passes over the result.

It takes overlaps, multiplies them over the parts and squares them without leaving the registers,
which makes Gram matrices of up to 8 qubits 2 to 6 times as fast as with BLAS.
Rows are (n_rows, n_parts, dimension). Four rows meet sixteen columns at a time.
"""

import numpy as np
from numpy.typing import NDArray

from qurious.engine.jit import compiled_bare, subroutine
from qurious.engine.lanes import WIDTH, Lanes, as_floats, as_lanes, spread

SIDE, PANEL = 128, 2 * WIDTH  # rows and columns that stay in cache, and columns held in registers


def scratch_for(rows: NDArray, width: int) -> NDArray:
    """Room for one block of results, then for one strip of columns, and to align them."""
    return np.zeros(WIDTH * 17 + width * rows[0].size, rows.dtype)


@subroutine
def _block(a: NDArray, first: int, panel: Lanes, start: int, out: Lanes) -> None:
    n, n_parts, size = a.shape
    i0, i1, i2, i3 = first, min(first + 1, n - 1), min(first + 2, n - 1), min(first + 3, n - 1)
    zero = spread(a[0, 0, 0] * 0.0)
    for k in range(8):
        out[k] = zero + 1.0
    for part in range(n_parts):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zero
        for k in range(size):
            at, j = start + 2 * (part * size + k), np.uint64(k)
            left, right = panel[at], panel[at + 1]
            x0, x1, x2, x3 = a[i0, part, j], a[i1, part, j], a[i2, part, j], a[i3, part, j]
            s0, s1, s2, s3 = s0 + left * x0, s1 + right * x0, s2 + left * x1, s3 + right * x1
            s4, s5, s6, s7 = s4 + left * x2, s5 + right * x2, s6 + left * x3, s7 + right * x3
        out[0], out[1], out[2], out[3] = out[0] * s0, out[1] * s1, out[2] * s2, out[3] * s3
        out[4], out[5], out[6], out[7] = out[4] * s4, out[5] * s5, out[6] * s6, out[7] * s7


@compiled_bare
def strip(
    a: NDArray,
    b: NDArray,
    begin: int,
    end: int,
    same: bool,
    squared: bool,
    result: NDArray,
    scratch: NDArray,
) -> None:
    """Fill columns `begin` to `end`. Real and complex rows each compile their own form."""
    depth = 2 if np.iscomplexobj(a) else 1
    panel, out = as_lanes(scratch, 16), as_lanes(scratch, 0)
    length = b.shape[1] * b.shape[2]
    packed, found, flat = as_floats(scratch, 16), as_floats(scratch, 0), b.reshape(len(b), length)
    for j in range(end - begin):
        for k in range(length):
            at = ((j // PANEL * length + k) * 2 + j % PANEL // WIDTH) * depth * WIDTH + j % WIDTH
            packed[at] = flat[begin + j, k].real
            if depth == 2:
                packed[at + WIDTH] = -flat[begin + j, k].imag
    for top in range(0, end if same else len(a), SIDE):
        bottom = min(top + SIDE, len(a))
        for left in range(begin, end, PANEL):
            for i in range(top, min(bottom, left + PANEL) if same else bottom, 4):
                _block(a, i, panel, (left - begin) // PANEL * 2 * length, out)
                for row in range(min(4, bottom - i)):
                    line = result[i + row, left : left + PANEL]
                    for j in range(len(line)):
                        at = (2 * row + (j >> 3)) * depth * WIDTH + (j & 7)
                        real, imag = found[at], found[at + WIDTH] if depth == 2 else 0.0
                        line[j] = real * real + imag * imag if squared else real
        for j in range(begin, end if same else begin):
            for i in range(top, min(bottom, j)):
                result[np.uint64(j), np.uint64(i)] = result[np.uint64(i), np.uint64(j)]
