"""The compiled kernel that evolves a chain's matrix product states, in eight lanes.

It passes to and fro along the chain. At each bond it multiplies the two tensors, applies their
gates, and parts them again by Gram-Schmidt with pivoting, which stops at the rank that is needed.

A tensor is stored as (near bond, bit, far bond), where near is towards the bond in hand. A pass
takes the tensors off one stack and puts them on the other, so both directions are the same code.

A row can also run *alone*. Every lane of its tensors then holds the same number, and the lanes
share out the columns of the matrix that is being parted.
"""

import math

import numpy as np
from numpy.typing import NDArray

from qurious.engine.jit import compiled_bare, subroutine
from qurious.engine.lanes import (
    WIDTH,
    Lanes,
    as_complexes,
    as_floats,
    as_reals,
    conj,
    spread,
    store,
)

_ONE_QUBIT = np.array([np.eye(2), [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], np.diag([1, -1])])
_GENERATORS = np.array([-1j * np.kron(p, q) for p in _ONE_QUBIT for q in _ONE_QUBIT])
_PARTNERS = abs(_GENERATORS).argmax(axis=2)  # the column of each row's one entry
_ENTRIES = _GENERATORS.sum(axis=2)
_GATE_ROOM = 33  # a 4 x 4 matrix, the next one, and a rotation's cosine and sine


@subroutine
def _gate(first: int, stop: int, paulis: NDArray, turns: NDArray, workspace: NDArray) -> None:
    """Start the workspace with the product of those rotations."""
    gate, floats = as_complexes(workspace, 0), as_floats(workspace, 64)
    for entry in range(16):
        gate[entry] = spread(1 + 0j if entry % 5 == 0 else 0j)
    for k in range(first, stop):
        for lane in range(WIDTH):
            turn = turns[lane if lane < len(turns) else 0, k]
            floats[lane], floats[WIDTH + lane] = turn.real, turn.imag
        cos, sin, pauli = gate[32].real, gate[32].imag, np.uint64(paulis[k])
        for row in range(4):
            factor, partner = sin * _ENTRIES[pauli, row], _PARTNERS[pauli, row]
            for j in range(4):
                gate[16 + 4 * row + j] = gate[4 * row + j] * cos + gate[4 * partner + j] * factor
        for entry in range(16):
            gate[entry] = gate[16 + entry]


@subroutine
def _join(a: int, b: int, c: int, centre: Lanes, ahead: Lanes, gate: Lanes, out: Lanes) -> None:
    """The gate on (a, bit, b) times (b, bit, c), with a column for each second bit and c."""
    for z in range(c):
        for x in range(a):
            v0 = v1 = v2 = v3 = spread(0j)
            for y in range(b):
                low, high = centre[2 * x * b + y], centre[(2 * x + 1) * b + y]
                zero, one = ahead[2 * y * c + z], ahead[(2 * y + 1) * c + z]
                v0, v1, v2, v3 = v0 + low * zero, v1 + low * one, v2 + high * zero, v3 + high * one
            for k in range(4):
                value = gate[4 * k] * v0 + gate[4 * k + 1] * v1
                value += gate[4 * k + 2] * v2 + gate[4 * k + 3] * v3
                out[(k % 2 * c + z) * 2 * a + k // 2 * a + x] = value


@subroutine
def _pivot(
    height: int, width: int, together: int, spare: float, norms: Lanes, matrix: Lanes, out: Lanes
) -> bool:
    """Normalise each row's longest column. All are floats here. Whether any row had one.

    A row has so many lanes `together`. If its columns weigh no more than `spare`, it gets zeros.
    """
    found = False
    for first in range(0, WIDTH, together):
        total, longest = 0.0, first
        for lane in range(first, first + together):
            for at in range(lane, width * WIDTH, WIDTH):
                total += norms[at]
                if norms[at] > norms[longest]:
                    longest = at
        scale = 1 / math.sqrt(norms[longest]) if total > spare else 0.0
        found |= total > spare
        start = 2 * (longest - longest % WIDTH) * height + longest % WIDTH
        for k in range(2 * height):
            if together == 1:
                out[k * WIDTH + first] = scale * matrix[start + k * WIDTH]
            else:
                store(out, k * WIDTH, spread(scale * matrix[start + k * WIDTH]))
    return found


@subroutine
def _share_out(n_lines: int, length: int, source: Lanes, out: Lanes) -> None:
    """Give each lane every eighth entry of a lone row's lines, and zeros at the end. Floats."""
    padded = -(-length // WIDTH) * WIDTH
    for line in range(n_lines):
        for k in range(padded):
            at, to = 2 * WIDTH * (line * length + k), 2 * (line * padded + k) - k % WIDTH
            out[to], out[to + WIDTH] = (
                (source[at], source[at + WIDTH]) if k < length else (0.0, 0.0)
            )


@subroutine
def _collect(n_lines: int, length: int, floats: Lanes, out: Lanes) -> None:
    """Undo `_share_out`."""
    padded = -(-length // WIDTH) * WIDTH
    for line in range(n_lines):
        for k in range(length):
            at = 2 * (line * padded + k) - k % WIDTH
            out[line * length + k] = spread(complex(floats[at], floats[at + WIDTH]))


@subroutine
def _remove(
    height: int, width: int, unit: Lanes, matrix: Lanes, shares: Lanes, norms: Lanes
) -> None:
    """Take each column's share of `unit` out of it, and weigh what is left."""
    for column in range(width):
        start, share, norm = column * height, spread(0j), spread(0.0)
        for k in range(height):
            share += conj(unit[k]) * matrix[start + k]
        for k in range(height):
            matrix[start + k] = rest = matrix[start + k] - unit[k] * share
            norm += (rest * conj(rest)).real
        shares[column], norms[column] = share, norm


def workspace_size(max_bond: int) -> int:
    """The floats that `run_chain` carves up."""
    return WIDTH * (2 * _GATE_ROOM + 2 * max_bond + 16 * max_bond**2 + 1)


def stack_size(n_sites: int, max_bond: int) -> int:
    """The floats in each of the two stacks, with room for one column too many."""
    return WIDTH * (4 * max_bond * (n_sites * max_bond + 1) + 1)


@compiled_bare
def run_chain(
    starts: NDArray,
    paulis: NDArray,
    turns: NDArray,
    spare: float,
    max_bond: int,
    workspace: NDArray,
    stacks: NDArray,
    bonds: NDArray,
) -> int:
    """Evolve the rows of `turns`, which has exp(i t / 2) for each rotation's angle t.

    A single row runs alone. The v-th visit to a bond applies rotations `starts[v]` to
    `starts[v + 1]`. Each is about the `paulis` 4 P + Q, with P on the site behind, and drops a
    weight of `spare` at most. After p passes the tensors are in `stacks[p % 2]`, and their near
    bonds in `bonds[p % 2]`. Returns their number of entries, or 0 if a bond would pass `max_bond`.
    """
    n, at_norms = bonds.shape[1], 2 * _GATE_ROOM
    at_centre = at_norms + 2 * max_bond
    at_matrix = at_centre + 4 * max_bond * max_bond
    at_spare, alone = at_matrix + 8 * max_bond * max_bond, len(turns) == 1
    gate, norms = as_complexes(workspace, 0), as_reals(workspace, at_norms)
    centre, matrix = as_complexes(workspace, at_centre), as_complexes(workspace, at_matrix)
    for site in range(n):
        start = as_complexes(stacks[0], 4 * site)
        start[0], start[1], bonds[0, site] = spread(1 + 0j), spread(0j), 1
    used = 2 * n
    for turn in range((len(starts) - 1) // (n - 1)):
        source, target, near = stacks[turn % 2], stacks[1 - turn % 2], bonds[turn % 2]
        a, b = near[n - 1], near[n - 2]
        top, used = used - 2 * b, 0
        for k in range(2 * b):
            centre[k] = as_complexes(source, 2 * top)[k]
        for site in range(n - 1):
            c, visit = near[n - 3 - site] if site < n - 2 else 1, turn * (n - 1) + site
            top -= 2 * b * c
            _gate(starts[visit], starts[visit + 1], paulis, turns, workspace)
            ahead, z, at_shares = as_complexes(source, 2 * top), c, at_centre
            if alone:
                _share_out(2 * b, c, as_floats(source, 2 * top), as_floats(workspace, at_spare))
                ahead, z, at_shares = as_complexes(workspace, at_spare), -(-c // WIDTH), at_spare
            _join(a, b, z, centre, ahead, gate, matrix)
            for column in range(2 * z):
                norms[column] = spread(0.0)
                for k in range(2 * a * column, 2 * a * (column + 1)):
                    norms[column] += (matrix[k] * conj(matrix[k])).real
            weights, entries = as_floats(workspace, at_norms), as_floats(workspace, at_matrix)
            shape, rank = (2 * a, 2 * z, WIDTH if alone else 1), np.int64(0)
            while _pivot(*shape, spare, weights, entries, as_floats(target, 2 * used)):
                if rank == max_bond:
                    return 0
                shares = as_complexes(workspace, at_shares + 4 * rank * z)
                _remove(2 * a, 2 * z, as_complexes(target, 2 * used), matrix, shares, norms)
                used, rank = used + 2 * a, rank + 1
            if alone:
                _collect(2 * rank, c, as_floats(workspace, at_spare), centre)
            bonds[1 - turn % 2, site], a, b = rank, rank, c
        for k in range(2 * a):
            as_complexes(target, 2 * used)[k] = centre[2 * (k % a) + k // a]
        used, bonds[1 - turn % 2, n - 1] = used + 2 * a, 1
    return used
