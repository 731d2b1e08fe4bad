"""The sweep's compiled kernels. Each interprets a `Program` for eight runs at a time.

`run_states` holds the state vector of the wires under way, with a bit of the index for each.
`run_paulis` holds their density matrix, as the expectation of every Pauli string, with two bits
for each wire: I, X, Y, Z. It can also take one run at a time, with two wires in the lanes and in
the lowest bit. `i = (i - free) & free` counts through the bits of a mask.

A stage is a row (first operation, stop, outer bits). Its operations run on one tile of the vector
after another, each tile with its own value of the outer bits, so that a tile stays in the cache.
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
    pair,
    spread,
    transpose,
)

# An operation is a row (kind, vector, free bits, first wire's shift, second's, first, stop).
JOIN = 0  # a wire starts in |0>, and rotations first..stop turn it
TURN = 1  # those rotations of one wire
PAIR = 2  # rotation `first`, of two wires
LEAVE = 3  # a wire is measured; in `run_paulis`, see `_take`
SWAP = 4  # in `run_paulis`, two wires change places with the two in the lanes

_X, _Y, _Z = 1, 2, 3


@subroutine
def _at(index: int) -> int:
    """Where an entry lies. The gaps keep entries a power of two apart out of one cache set.

    The place of two indices that share no bit is the sum of their places.
    """
    return index + (index >> 6) + (index >> 12)


def span(n_entries: int) -> int:
    """The room that a vector takes, with its gaps."""
    return _at.py_func(n_entries) + 1


@subroutine
def _read_turns(
    turns: NDArray, sides: NDArray, rows: NDArray, flips: NDArray, run: int, lane: int, out: Lanes
) -> None:
    """Put the run's exp(i t / 2) of each rotation in one lane. A flip changes the sign of t."""
    for k in range(turns.shape[1]):
        u = np.uint64(k)
        turn = turns[np.uint64(rows[run, np.uint64(sides[u])]), u]
        sign = 1.0 - 2.0 * flips[np.uint64(run), u] if len(flips) else 1.0
        out[2 * WIDTH * k + lane], out[2 * WIDTH * k + WIDTH + lane] = turn.real, sign * turn.imag


@subroutine
def _fuse(first: int, stop: int, axes: NDArray, turns: Lanes) -> Lanes:
    """The product [[a, -b*], [b, a*]] of those rotations."""
    a, b = spread(1 + 0j), spread(0j)
    for k in range(first, stop):
        cos, sin, axis = turns[k].real, turns[k].imag, axes[np.uint64(k), 0]
        if axis == _Z:
            a, b = a * conj(turns[k]), b * turns[k]
        elif axis == _Y:
            a, b = a * cos - b * sin, b * cos + a * sin
        else:
            a, b = a * cos - b * sin * 1j, b * cos - a * sin * 1j
    return a, b


@subroutine
def _entry(axis: int, bit: int) -> complex:
    """The entry that is not zero in row `bit` of a Pauli matrix."""
    if axis == _X:
        return 1 + 0j
    return complex(1 - 2 * bit, 0) if axis == _Z else complex(0, 2 * bit - 1)


@subroutine
def _pair_state(free: int, a: int, b: int, p: int, q: int, turn: Lanes, psi: Lanes) -> None:
    """cos - i sin P Q, on the bits a and b."""
    cos, sin = turn.real, turn.imag * -1j
    m0, m1 = sin * (_entry(p, 0) * _entry(q, 0)), sin * (_entry(p, 1) * _entry(q, 0))
    m2, m3 = sin * (_entry(p, 0) * _entry(q, 1)), sin * (_entry(p, 1) * _entry(q, 1))
    moved = (0 if p == _Z else a) | (0 if q == _Z else b)
    from0, from1, from2, from3 = _at(moved), _at(moved ^ a), _at(moved ^ b), _at(moved ^ a ^ b)
    to1, to2, i = _at(a), _at(b), 0
    while True:
        j = _at(i)
        v0 = psi[j] * cos + psi[j + from0] * m0
        v1 = psi[j + to1] * cos + psi[j + from1] * m1
        v2 = psi[j + to2] * cos + psi[j + from2] * m2
        v3 = psi[j + to1 + to2] * cos + psi[j + from3] * m3
        psi[j], psi[j + to1], psi[j + to2], psi[j + to1 + to2] = v0, v1, v2, v3
        i = (i - free) & free
        if i == 0:
            return


@subroutine
def _turn_state(kind: int, free: int, one: int, a: Lanes, b: Lanes, psi: Lanes) -> None:
    """Apply [[a, -b*], [b, a*]]. A wire that leaves takes its 0 times a and its 1 times b."""
    i = 0
    while True:
        j = _at(i)
        u = psi[j]
        if kind == JOIN:
            psi[j], psi[j + one] = a * u, b * u
        elif kind == TURN:
            v = psi[j + one]
            psi[j], psi[j + one] = a * u - conj(b) * v, b * u + conj(a) * v
        else:
            psi[j] = u * a.real + psi[j + one] * b.real
        i = (i - free) & free
        if i == 0:
            return


@subroutine
def _weights(free: int, one: int, psi: Lanes) -> Lanes:
    """The chances of 0 and of 1, as a complex number."""
    of_zero = of_one = spread(0.0)
    i = 0
    while True:
        u, v = psi[_at(i)], psi[_at(i) + one]
        of_zero += (u * conj(u)).real
        of_one += (v * conj(v)).real
        i = (i - free) & free
        if i == 0:
            return pair(of_zero, of_one)


@subroutine
def _draw(draws: NDArray, bits: NDArray, first: int, end: int, column: int, chances: Lanes) -> None:
    """Draw each lane's bit, and replace its `_weights` by the factors that keep that outcome."""
    for lane in range(WIDTH):
        run = np.uint64(first + lane if first + lane < end else end - 1)
        zero, one = chances[lane], chances[WIDTH + lane]
        bits[run, np.uint64(column)] = found = draws[run, np.uint64(column)] * (zero + one) < one
        scale = 1 / math.sqrt(one if found else zero)
        chances[lane], chances[WIDTH + lane] = scale * (1 - found), scale * found


def states_workspace(n_rotations: int, size: int) -> int:
    """The floats that `run_states` carves up."""
    return WIDTH * (2 * (1 + n_rotations + span(size)) + 1)


@compiled_bare
def run_states(
    begin: int,
    end: int,
    workspace: NDArray,
    stages: NDArray,
    ops: NDArray,
    axes: NDArray,
    turns: NDArray,
    sides: NDArray,
    rows: NDArray,
    flips: NDArray,
    draws: NDArray,
    bits: NDArray,
    chances: NDArray,
) -> None:
    """Do runs begin..end. Run r takes rotation k from the row `rows[r, sides[k]]` of `turns`.

    With uniform `draws`, it writes the outcome of the n-th wire to leave in `bits[r, n]`. With
    none, it writes the probability that all are 0 in `chances[r]`.
    """
    floats, spare = as_floats(workspace, 0), as_complexes(workspace, 0)
    held, start = as_complexes(workspace, 2), 2 + 2 * turns.shape[1]
    for first in range(begin, end, WIDTH):
        for lane in range(WIDTH):
            run = first + lane if first + lane < end else end - 1
            last = first + lane - WIDTH
            if last < begin or len(flips) or not len(draws) or rows[run, 0] != rows[last, 0]:
                _read_turns(turns, sides, rows, flips, run, lane, as_floats(workspace, 2))
        as_complexes(workspace, start)[0], n_left = spread(1 + 0j), np.int64(0)
        for s in range(len(stages)):
            outer, tile = stages[s, 2], np.int64(0)
            while True:
                psi = as_complexes(workspace, start + 2 * _at(tile))
                for k in range(stages[s, 0], stages[s, 1]):
                    kind, free, bit, at = ops[k, 0], ops[k, 2] & ~outer, 1 << ops[k, 3], ops[k, 5]
                    if kind == PAIR:
                        p, q = axes[at, 0], axes[at, 1]
                        _pair_state(free, bit, 1 << ops[k, 4], p, q, held[at], psi)
                    elif kind != LEAVE:
                        a, b = _fuse(at, ops[k, 6], axes, held)
                        _turn_state(kind, free, _at(bit), a, b, psi)
                    elif len(draws):
                        spare[0] = _weights(free, _at(bit), psi)
                        _draw(draws, bits, first, end, n_left, floats)
                        _turn_state(kind, free, _at(bit), spare[0], spare[0] * -1j, psi)
                        n_left += 1
                tile = (tile - outer) & outer
                if tile == 0:
                    break
        amplitude = as_complexes(workspace, start)[0]
        spare[0] = amplitude * conj(amplitude)
        for lane in range(WIDTH if len(chances) else 0):
            if first + lane < end:
                chances[np.uint64(first + lane)] = floats[lane]


@subroutine
def _turn_paulis(kind: int, free: int, shift: int, a: Lanes, b: Lanes, r: Lanes) -> None:
    """Turn the Bloch vector of one wire."""
    x, y, z = _at(_X << shift), _at(_Y << shift), _at(_Z << shift)
    plus, minus = conj(a * a) + b * b, conj(a * a) - b * b
    tilt, back = conj(a) * b * 2.0, a * b * 2.0
    upright = (a * conj(a)).real - (b * conj(b)).real
    i = 0
    while True:
        j = _at(i)
        if kind == JOIN:
            r[j + x], r[j + y], r[j + z] = r[j] * tilt.real, r[j] * tilt.imag, r[j] * upright
        else:
            u, v, w = r[j + x], r[j + y], r[j + z]
            r[j + x] = u * minus.real - v * plus.imag + w * tilt.real
            r[j + y] = u * minus.imag + v * plus.real + w * tilt.imag
            r[j + z] = w * upright - u * back.real - v * back.imag
        i = (i - free) & free
        if i == 0:
            return


@subroutine
def _mix(u: int, v: int, cos: Lanes, sin: Lanes, r: Lanes) -> None:
    r[u], r[v] = r[u] * cos - r[v] * sin, r[v] * cos + r[u] * sin


@subroutine
def _pair_paulis(free: int, a: int, b: int, p: int, q: int, turn: Lanes, r: Lanes) -> None:
    """A rotation about P Q mixes each string that anticommutes with it with their product."""
    cos, sin = (turn * turn).real, (turn * turn).imag
    after_p, after_q = (p % 3 + 1) << a, (q % 3 + 1) << b
    both = p << a | q << b
    first, second, third, fourth = after_p, after_p | q << b, after_q, after_q | p << a
    u0, u1, u2, u3 = _at(first), _at(second), _at(third), _at(fourth)
    v0, v1, v2, v3 = _at(first ^ both), _at(second ^ both), _at(third ^ both), _at(fourth ^ both)
    i = 0
    while True:
        j = _at(i)
        _mix(j + u0, j + v0, cos, sin, r)
        _mix(j + u1, j + v1, cos, sin, r)
        _mix(j + u2, j + v2, cos, sin, r)
        _mix(j + u3, j + v3, cos, sin, r)
        i = (i - free) & free
        if i == 0:
            return


@subroutine
def _take(free: int, letter: int, plain: float, weight: float, source: Lanes, out: Lanes) -> None:
    """Trace a wire out against `plain` times I plus `weight` times a Pauli operator."""
    i = 0
    while True:
        out[_at(i)] = source[_at(i)] * plain + source[_at(i | letter)] * weight
        i = (i - free) & free
        if i == 0:
            return


@subroutine
def _swap(free: int, a: int, b: int, r: Lanes, floats: Lanes) -> None:
    """Transpose squares of 16 by 16 numbers: each quarter in place, and then two change places."""
    x, y, z, last = _at(1 << a), _at(2 << a), _at(1 << b), _at(2 << b)
    i = 0
    while True:
        for j in (_at(i), _at(i) + 1, _at(i) + last, _at(i) + last + 1):
            square = WIDTH * j, WIDTH * x, WIDTH * y, WIDTH * z
            transpose(floats, square, floats, square)
        for k in range(WIDTH):
            j = _at(i) + (k & 1) * x + (k >> 1 & 1) * y + (k >> 2) * z
            r[j + 1], r[j + last] = r[j + last], r[j + 1]
        i = (i - free) & free
        if i == 0:
            return


def paulis_workspace(n_rotations: int, n_entries: int) -> int:
    """The floats that `run_paulis` carves up."""
    return WIDTH * (n_entries + 2 * n_rotations + 1)


@compiled_bare
def run_paulis(
    begin: int,
    end: int,
    workspace: NDArray,
    stages: NDArray,
    ops: NDArray,
    axes: NDArray,
    turns: NDArray,
    values: NDArray,
    n_runs: int,
) -> None:
    """Fill columns begin..end of `values`, `n_runs` at a time: eight, or one.

    They are the workspace's first entries, and the first vector follows them. A LEAVE is (kind,
    source, free bits, the Pauli operator's digit in place, destination, twice the weight of I,
    twice that of the Pauli operator).
    """
    start = 2 * turns.shape[1]
    held, floats = as_complexes(workspace, 0), as_floats(workspace, 0)
    for first in range(begin, end, n_runs):
        n_lanes = min(n_runs, end - first)
        for lane in range(WIDTH):
            row = np.uint64(first + min(lane, n_lanes - 1))
            for k in range(turns.shape[1]):
                turn = turns[row, np.uint64(k)]
                floats[2 * WIDTH * k + lane] = turn.real
                floats[2 * WIDTH * k + WIDTH + lane] = turn.imag
        as_reals(workspace, start + len(values))[0] = spread(1.0)
        for s in range(len(stages)):
            outer, tile = stages[s, 2], np.int64(0)
            while True:
                for k in range(stages[s, 0], stages[s, 1]):
                    kind, free, shift, at = ops[k, 0], ops[k, 2] & ~outer, ops[k, 3], ops[k, 5]
                    r = as_reals(workspace, start + ops[k, 1] + _at(tile))
                    if kind == PAIR:
                        _pair_paulis(free, shift, ops[k, 4], axes[at, 0], axes[at, 1], held[at], r)
                    elif kind == SWAP:
                        same = as_floats(workspace, start + ops[k, 1] + _at(tile))
                        _swap(free, shift, ops[k, 4], r, same)
                    elif kind == LEAVE:
                        out = as_reals(workspace, start + ops[k, 4])
                        _take(free, shift, 0.5 * ops[k, 5], 0.5 * ops[k, 6], r, out)
                    else:
                        a, b = _fuse(at, ops[k, 6], axes, held)
                        _turn_paulis(kind, free, shift, a, b, r)
                tile = (tile - outer) & outer
                if tile == 0:
                    break
        for lane in range(n_lanes):
            for o in range(len(values)):
                values[o, np.uint64(first + lane)] = floats[(start + o) * WIDTH + lane]
