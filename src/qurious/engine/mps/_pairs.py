"""The compiled kernel that overlaps one matrix product state with eight others at a time.

States come in blocks of eight rows, as `_kernel` leaves them on its stack: the tensors one after
another, each as (near bond, bit, far bond), where the far bond joins it to the tensor before.
"""

import numpy as np
from numpy.typing import NDArray

from qurious.engine.jit import compiled_bare, subroutine
from qurious.engine.lanes import WIDTH, Lanes, as_complexes, as_floats, conj, spread


@subroutine
def _times(m: int, n: int, size: int, left: Lanes, right: Lanes, out: Lanes) -> None:
    """An (m, size) matrix times the transpose of an (n, size) one, two lines by two."""
    for i in range(0, m, 2):
        below = min(i + 1, m - 1)
        for j in range(0, n, 2):
            beside = min(j + 1, n - 1)
            s0 = s1 = s2 = s3 = spread(0j)
            for k in range(size):
                a, b = left[i * size + k], left[below * size + k]
                c, d = right[j * size + k], right[beside * size + k]
                s0, s1, s2, s3 = s0 + a * c, s1 + a * d, s2 + b * c, s3 + b * d
            out[i * n + j], out[i * n + beside] = s0, s1
            out[below * n + j], out[below * n + beside] = s2, s3


def workspace_size(n_entries: int, max_bond: int) -> int:
    """The floats that `run_pairs` carves up, for blocks of at most `n_entries`."""
    return WIDTH * (2 * n_entries + 6 * max_bond**2 + 1)


@compiled_bare
def run_pairs(
    block: int,
    first_ket: int,
    stacks: NDArray,
    starts: NDArray,
    rows: NDArray,
    bonds: NDArray,
    max_bond: int,
    found: NDArray,
    workspace: NDArray,
) -> None:
    """Write the fidelities of one block's states with those of the blocks from `first_ket` on.

    Block k has the entries from `starts[k]` of `stacks`, the near bonds `bonds[k]`, and the rows
    from `rows[k]`. Column 0 of `found` is the row `rows[first_ket]`. If that is row 0, `found` is
    symmetric, and each pair is worked out once.
    """
    environment, floats = as_complexes(workspace, 0), as_floats(workspace, 0)
    half, at_bra = as_complexes(workspace, 2 * max_bond * max_bond), 6 * max_bond * max_bond
    source, copy = as_floats(stacks, 2 * starts[block]), as_complexes(workspace, at_bra)
    for row in range(rows[block], rows[block + 1]):
        for k in range(starts[block + 1] - starts[block]):
            at = 2 * WIDTH * k + row - rows[block]
            copy[k] = spread(complex(source[at], -source[at + WIDTH]))
        for other in range(first_ket if first_ket else block, len(bonds)):
            environment[0], a, b, bra, ket = spread(1 + 0j), np.int64(1), np.int64(1), 0, 0
            for site in range(bonds.shape[1]):
                c, d = bonds[block, site], bonds[other, site]
                kets = as_complexes(stacks, 2 * (starts[other] + ket))
                _times(2 * d, a, b, kets, environment, half)
                _times(c, d, 2 * a, as_complexes(workspace, at_bra + 2 * bra), half, environment)
                a, b, bra, ket = c, d, bra + 2 * a * c, ket + 2 * b * d
            environment[0] = environment[0] * conj(environment[0])
            for column in range(rows[other], rows[other + 1]):
                found[row, column - rows[first_ket]] = fidelity = floats[column - rows[other]]
                if not first_ket:
                    found[column, row] = fidelity
