"""The compiled split step: each spin's exact rotation, then the couplings' diagonal.

A slice turns spin j by exp(-i v . sigma), where v is its channel's field (x, y) and its own offset
z, each as half an angle. A matrix rests as rows of lanes, eight columns to a vector.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.engine.jit import compiled, subroutine
from qurious.engine.lanes import WIDTH, as_complexes, as_floats, as_reals, conj, spread

Lanes = Any


@subroutine
def _copy(matrix: NDArray, work: NDArray, skip: int, back: bool) -> None:
    """Move a matrix into its lanes, or `back`."""
    floats, blocks = as_floats(work, skip), max(1, len(matrix) // WIDTH)
    for row in range(len(matrix)):
        for column in range(len(matrix)):
            at = 2 * WIDTH * (row * blocks + column // WIDTH) + column % WIDTH
            if back:
                matrix[row, column] = complex(floats[at], floats[at + WIDTH])
            else:
                floats[at], floats[at + WIDTH] = matrix[row, column].real, matrix[row, column].imag


@subroutine
def _cos_sinc(square: float) -> tuple[float, float]:
    """cos t and sin t / t, from t^2."""
    angle = math.sqrt(square) + 1e-300
    return math.cos(angle), math.sin(angle) / angle


@subroutine
def _scale(diagonal: NDArray, blocks: int, rows: Lanes) -> None:
    for row in range(len(diagonal)):
        for i in range(row * blocks, (row + 1) * blocks):
            rows[i] = rows[i] * diagonal[row]


@compiled
def forward(
    fields: NDArray, channels: NDArray, offsets: NDArray, diagonal: NDArray, matrix: NDArray
) -> None:
    """Multiply `matrix` from the left, in place, by every slice of `fields` (slices, channels)."""
    blocks = max(1, len(matrix) // WIDTH)
    size = len(matrix) * blocks
    work = np.zeros((2 * size + 1) * WIDTH)
    _copy(matrix, work, 0, False)
    rows = as_complexes(work, 0)
    for k in range(len(fields)):
        for j in range(len(offsets)):
            x, y, z = fields[k, channels[j]].real, fields[k, channels[j]].imag, offsets[j]
            cos, sinc = _cos_sinc(x * x + y * y + z * z)
            a, b = spread(complex(cos, -sinc * z)), spread(complex(sinc * y, -sinc * x))
            bit = size >> (j + 1)
            for half in range(size // 2):
                low = half + (half & -bit)
                u, v = rows[low], rows[low + bit]
                rows[low], rows[low + bit] = a * u - conj(b) * v, b * u + conj(a) * v
        _scale(diagonal, blocks, rows)
    _copy(matrix, work, 0, True)


@compiled
def backward(
    fields: NDArray,
    channels: NDArray,
    offsets: NDArray,
    undo: NDArray,
    product: NDArray,
    adjoint: NDArray,
    slopes: NDArray,
) -> None:
    """Add to `slopes` the derivatives (d/dx + i d/dy) of Re tr(adjoint^H product).

    `product` is what `forward` gave, and `undo` the inverse of its diagonal. Both matrices are
    walked back slice by slice, so nothing is stored.
    """
    blocks = max(1, len(product) // WIDTH)
    size = len(product) * blocks
    work = np.zeros((4 * size + 4) * WIDTH)
    _copy(product, work, 0, False)
    _copy(adjoint, work, 2 * size, False)
    rows, duals = as_complexes(work, 0), as_complexes(work, 2 * size)
    total, parts = as_reals(work, 4 * size), as_floats(work, 4 * size)
    for k in range(len(fields) - 1, -1, -1):
        _scale(undo, blocks, rows)
        _scale(undo, blocks, duals)
        for j in range(len(offsets)):
            x, y, z = fields[k, channels[j]].real, fields[k, channels[j]].imag, offsets[j]
            square = x * x + y * y + z * z
            cos, sinc = _cos_sinc(square)
            a, b = spread(complex(cos, sinc * z)), spread(complex(-sinc * y, sinc * x))
            bit = size >> (j + 1)
            # The torque Im tr(adjoint^H sigma product), about each axis.
            tx = ty = tz = spread(0.0)
            for half in range(size // 2):
                low = half + (half & -bit)
                u, v, p, q = rows[low], rows[low + bit], duals[low], duals[low + bit]
                across = conj(q) * u - p * conj(v)
                tx, ty, tz = (
                    tx + across.imag,
                    ty + across.real,
                    tz + (conj(p) * u - conj(q) * v).imag,
                )
                rows[low], rows[low + bit] = a * u - conj(b) * v, b * u + conj(a) * v
                duals[low], duals[low + bit] = a * p - conj(b) * q, b * p + conj(a) * q
            # dR R^H = -i sigma . (cos sinc dv + sinc^2 v x dv + bend (v . dv) v), exactly.
            bend = (1 - cos * sinc) / square if square > 1e-12 else 2 / 3
            along = bend * (x * tx + y * ty + z * tz)
            total[0] = cos * sinc * tx + sinc * sinc * (z * ty - y * tz) + x * along
            total[1] = cos * sinc * ty + sinc * sinc * (x * tz - z * tx) + y * along
            slope = 0j
            for lane in range(WIDTH):
                slope += complex(parts[lane], parts[WIDTH + lane])
            slopes[k, channels[j]] += slope
    work[0] = 0.0  # the pointers do not keep `work` alive
