"""The compiled kernel: it interprets a `Program`, so a new circuit compiles nothing.

States rest in memory as ordinary complex vectors. A stage gathers a tile of them into lanes,
applies its operations in cache, and scatters it back. The lanes are eight rows of a small state,
or three qubits of a large one. A contraction (see `_contraction`) always stays in lanes, and its
result is its first amplitude. `i = (i - mask) & mask` counts through the bits of a mask.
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
    gather,
    pair,
    read_column,
    rint,
    scatter,
    spread,
    total,
)

# An operation is a row (kind, target bits, free bits, control values, first, stop, mark).
ROTATE = 0  # the product of factors first..stop, in SU(2); none before `mark` is trained
PHASE = 1  # factor `first`, about Z, or about ZZ if it has two targets
FLIP = 2  # X
DENSE = 3  # the matrix at entries[first], on the bit patterns at patterns[stop]
CONTRACT = 4  # two targets' amplitudes, weighted by entries[first], add up in 00; taped at `mark`

STATES, VALUES, JACOBIAN, GRADIENT = range(4)


# Pi in three parts, the first two so short that their multiples are exact.
_PI_0 = float(np.float32(math.pi))
_PI_1 = float(np.float32(math.pi - _PI_0))
_PI_2 = math.pi - _PI_0 - _PI_1 + math.sin(math.pi)
_TAYLOR = np.array([(-1) ** (k // 2) / math.factorial(k) for k in range(22)])


@subroutine
def _rotate(a: Lanes, b: Lanes, u: Lanes, v: Lanes) -> Lanes:
    """[[a, -b*], [b, a*]] times (u, v). It also multiplies two such matrices."""
    return a * u - conj(b) * v, b * u + conj(a) * v


@subroutine
def _add_polynomials(
    starts: NDArray, coefficients: NDArray, symbols: NDArray, values: Lanes, out: Lanes
) -> None:
    for k in range(len(starts) - 1):
        summed = out[k]
        for t in range(starts[k], starts[k + 1]):
            term = values[symbols[t, 0]] * coefficients[t]
            for position in range(2, symbols.shape[1]):
                term = term * values[symbols[t, position]]
            summed += term * values[symbols[t, 1]]
        out[k] = summed


@subroutine
def _turn(angle: Lanes) -> Lanes:
    """exp(i angle)."""
    turns = rint(angle * (1 / math.pi))
    rest = angle - turns * _PI_0 - turns * _PI_1 - turns * _PI_2
    odd = turns - 2.0 * rint(0.5 * turns)
    sign, square = 1.0 - 2.0 * odd * odd, rest * rest
    cos = sin = spread(0.0)
    for k in range(20, -1, -2):
        cos = cos * square + _TAYLOR[k]
        sin = sin * square + _TAYLOR[k + 1]
    return pair(cos * sign, sin * (rest * sign))


@subroutine
def _factor(k: int, sources: NDArray, axes: NDArray, turns: Lanes) -> Lanes:
    """The (a, b) of exp(-i t n.sigma / 2). `axes` has that of -i n.sigma, `turns` exp(i t / 2)."""
    turn = turns[sources[k]]
    return pair(turn.real, turn.imag * axes[k, 0].imag), turn.imag * axes[k, 1]


@subroutine
def _dense(
    op: NDArray, entries: NDArray, patterns: NDArray, undo: int, psi: Lanes, spare: Lanes
) -> None:
    free, value, matrix, first = op[2], op[3], op[4], op[5] + 1
    size = patterns[op[5]]
    along, down = (size, 1) if undo else (1, size)
    sign = -1.0 if undo else 1.0
    i = 0
    while True:
        for column in range(size):
            spare[column] = psi[i | value | patterns[first + column]]
        for row in range(size):
            by_real = by_imag = spread(0j)
            for column in range(size):
                entry = entries[np.uint64(matrix + row * down + column * along)]
                by_real += spare[column] * entry.real
                by_imag += spare[column] * entry.imag
            psi[i | value | patterns[first + row]] = by_real + by_imag * complex(0.0, sign)
        i = (i - free) & free
        if i == 0:
            return


@subroutine
def _flip(target: int, free: int, value: int, psi: Lanes) -> None:
    i = 0
    while True:
        low, high = i | value, i | value | target
        psi[low], psi[high] = psi[high], psi[low]
        i = (i - free) & free
        if i == 0:
            return


@subroutine
def _contract(op: NDArray, entries: NDArray, psi: Lanes, tape: Lanes) -> None:
    targets, free, at = op[1], op[2], op[6]
    i = 0
    while True:
        summed, bits = spread(0j), 0
        for k in range(4):
            tape[at + k] = psi[i | bits]
            summed += psi[i | bits] * entries[np.uint64(op[4] + k)].real
            psi[i | bits], bits = spread(0j), (bits - targets) & targets
        psi[i], at, i = summed, at + 4, (i - free) & free
        if i == 0:
            return


@subroutine
def _expand(op: NDArray, entries: NDArray, psi: Lanes, lam: Lanes, tape: Lanes) -> None:
    """Take the state back through `_contract`, and its adjoint through the transpose."""
    targets, free, at = op[1], op[2], op[6]
    i = 0
    while True:
        summed, bits = lam[i], 0
        for k in range(4):
            psi[i | bits], lam[i | bits] = tape[at + k], summed * entries[np.uint64(op[4] + k)].real
            bits = (bits - targets) & targets
        at, i = at + 4, (i - free) & free
        if i == 0:
            return


@subroutine
def _forward(
    ops: NDArray,
    entries: NDArray,
    patterns: NDArray,
    sources: NDArray,
    axes: NDArray,
    turns: Lanes,
    fused: Lanes,
    psi: Lanes,
    spare: Lanes,
) -> None:
    for k in range(len(ops)):
        kind, target, free, value, first = ops[k, 0], ops[k, 1], ops[k, 2], ops[k, 3], ops[k, 4]
        if kind >= FLIP:
            if kind == FLIP:
                _flip(target, free, value, psi)
            elif kind == DENSE:
                _dense(ops[k], entries, patterns, np.int64(0), psi, spare)
            else:
                _contract(ops[k], entries, psi, spare)
            continue
        a, b = _factor(np.uint64(first), sources, axes, turns)
        for factor in range(first + 1, ops[k, 5]):
            c, d = _factor(np.uint64(factor), sources, axes, turns)
            a, b = _rotate(c, d, a, b)
        fused[2 * first], fused[2 * first + 1] = a, b
        i = 0
        while True:
            low = i | value
            if kind == ROTATE:
                psi[low], psi[low | target] = _rotate(a, b, psi[low], psi[low | target])
            else:
                odd = (low & target != 0) & (low & target != target)
                psi[low] = psi[low] * (conj(a) if odd else a)
            i = (i - free) & free
            if i == 0:
                break


@subroutine
def _backward(
    ops: NDArray,
    entries: NDArray,
    patterns: NDArray,
    sources: NDArray,
    axes: NDArray,
    turns: Lanes,
    fused: Lanes,
    psi: Lanes,
    lam: Lanes,
    spare: Lanes,
    slopes: Lanes,
) -> None:
    """Undo each operation on the state and its adjoint, and add to the slopes of its angles.

    The derivative by a rotation about n is Re <lam| -i n.sigma |psi>, which is linear in n. So one
    sweep gives it for every axis, as (z, xy): the last factor's derivative is that vector along
    its own axis, and rotating the vector back through a factor gives the derivative before it.
    """
    for k in range(len(ops) - 1, -1, -1):
        kind, target, free, value, first = ops[k, 0], ops[k, 1], ops[k, 2], ops[k, 3], ops[k, 4]
        if kind == CONTRACT:
            _expand(ops[k], entries, psi, lam, spare)
            continue
        if kind >= FLIP:
            for state in (psi, lam):
                if kind == FLIP:
                    _flip(target, free, value, state)
                else:
                    _dense(ops[k], entries, patterns, np.int64(1), state, spare)
            continue
        a, b = conj(fused[2 * first]), fused[2 * first + 1] * -1.0
        about_z, xy = spread(0.0), spread(0j)
        i = 0
        while True:
            low = i | value
            u, p = psi[low], lam[low]
            if kind == ROTATE:
                v, q = psi[low | target], lam[low | target]
                about_z += (p * conj(u) + conj(q) * v).imag
                xy += q * conj(u) - conj(p) * v
                psi[low], psi[low | target] = _rotate(a, b, u, v)
                lam[low], lam[low | target] = _rotate(a, b, p, q)
            else:
                odd = (low & target != 0) & (low & target != target)
                about_z += (p * conj(u)).imag * (-1.0 if odd else 1.0)
                phase = conj(a) if odd else a
                psi[low], lam[low] = u * phase, p * phase
            i = (i - free) & free
            if i == 0:
                break
        z = pair(spread(0.0), about_z)
        for factor in range(ops[k, 5] - 1, ops[k, 6] - 1, -1):
            f = np.uint64(factor)
            slopes[sources[f]] += z.imag * axes[f, 0].imag + (conj(xy) * axes[f, 1]).real
            if factor > ops[k, 6]:
                a, b = _factor(f, sources, axes, turns)
                z, xy = _rotate(z, xy, a, b)
                z, xy = _rotate(conj(a), b * -1.0, z, xy)


@subroutine
def _gather(state: NDArray, start: int, local: int, lanes: int, size: int, tile: Lanes) -> None:
    offset = 0
    for i in range(size):
        tile[i] = gather(state, start + offset, lanes)
        offset = (offset - local) & local


@subroutine
def _scatter(state: NDArray, start: int, local: int, lanes: int, size: int, tile: Lanes) -> None:
    offset = 0
    for i in range(size):
        scatter(state, start + offset, lanes, tile[i])
        offset = (offset - local) & local


@subroutine
def _measure(
    inner: NDArray, outer: Lanes, flips: NDArray, tile: int, psi: Lanes, sums: Lanes
) -> None:
    """An observable takes amplitude i to `i ^ flips[o, 0]`, times 1j if `flips[o, 1]`.

    It also multiplies it by `inner` of its position in the tile, and `outer` of the tile and lane.
    """
    for o in range(len(inner)):
        even = odd = spread(0.0)
        if not flips[o, 0]:
            for i in range(0, inner.shape[1], 2):
                even += (psi[i] * conj(psi[i])).real * inner[o, np.uint64(i)]
                odd += (psi[i + 1] * conj(psi[i + 1])).real * inner[o, np.uint64(i + 1)]
        else:
            summed = spread(0j)
            for i in range(inner.shape[1]):
                summed += psi[i ^ flips[o, 0]] * conj(psi[i]) * inner[o, i]
            even = summed.imag if flips[o, 1] else summed.real
        sums[o] += (even + odd) * outer[tile * len(inner) + o]


@subroutine
def _seed(
    inner: NDArray, outer: Lanes, flips: NDArray, tile: int, mix: Lanes, psi: Lanes, lam: Lanes
) -> None:
    """lam = (the observables, weighted by `mix`) psi."""
    for i in range(inner.shape[1]):
        summed = spread(0.0)
        for o in range(len(inner)):
            summed += mix[o] * outer[tile * len(inner) + o] * (0.0 if flips[o, 0] else inner[o, i])
        lam[i] = psi[i] * summed
    for o in range(len(inner)):
        share, flip = mix[o] * outer[tile * len(inner) + o], flips[o, 0]
        for i in range(inner.shape[1] if flip else 0):
            term = psi[i] * (share * inner[o, i])
            lam[i ^ flip] += pair(term.imag * -1.0, term.real) if flips[o, 1] else term


def workspace_size(
    n_values: int, n_angles: int, n_factors: int, n_observables: int, tile_size: int, n_spare: int
) -> int:
    """The floats that `run` carves up."""
    n_complex = n_angles + 2 * n_factors + 2 * tile_size + n_spare
    return WIDTH * (2 * n_values + n_angles + 2 * n_observables + 2 * n_complex + 7)


@compiled_bare
def run(
    task: int,
    begin: int,
    end: int,
    X: NDArray,
    w: NDArray,
    cotangents: NDArray,
    joint: NDArray,
    derivatives: NDArray,
    state: NDArray,
    workspace: NDArray,
    sizes: NDArray,
    stages: NDArray,
    ops: NDArray,
    starts: NDArray,
    coefficients: NDArray,
    symbols: NDArray,
    trained: NDArray,
    sources: NDArray,
    axes: NDArray,
    entries: NDArray,
    patterns: NDArray,
    inner: NDArray,
    flips: NDArray,
    outer_floats: NDArray,
) -> None:
    """Do `task` for rows begin..end.

    STATES evolves those rows of `state` in place. The others use `state` as scratch and fill those
    columns of `joint`, whose last row is the kept weight. JACOBIAN writes each row's derivatives of
    cotangents . (joint / kept) in `derivatives`; GRADIENT writes their sum in its one row.
    """
    n_qubits, n_weights, n_features, n_angles = sizes[0], sizes[1], sizes[2], sizes[3]
    n_fixed, first_trained, contracted = sizes[4], sizes[5], sizes[6]
    n_observables, size = inner.shape
    n_values, last = n_weights + n_features + 1, len(stages) - 1
    step = 1 if size == 1 << n_qubits else 0  # rows between one lane and the next
    n_rows = WIDTH if step else 1
    adjoint = n_rows << n_qubits
    in_cache = step == 1 and task != STATES

    at_gradient = n_values + n_angles
    at_sums = at_gradient + n_values
    at_mix, at = at_sums + n_observables, at_sums + 2 * n_observables
    floats, values = as_floats(workspace, 0), as_reals(workspace, 0)
    slopes, gradient = as_reals(workspace, n_values), as_reals(workspace, at_gradient)
    sums, mix = as_reals(workspace, at_sums), as_reals(workspace, at_mix)
    turns, fused = as_complexes(workspace, at), as_complexes(workspace, at + 2 * n_angles)
    # The odd gaps keep the same amplitude of each tile out of the same cache set.
    at += 2 * n_angles + 4 * len(axes)
    psi, lam = as_complexes(workspace, at), as_complexes(workspace, at + 2 * size + 3)
    spare, outer = as_complexes(workspace, at + 4 * size + 6), as_reals(outer_floats, 0)

    for j in range(len(trained)):
        values[trained[j]], gradient[j] = spread(w[trained[j]]), spread(0.0)
    values[n_values - 1] = spread(1.0)

    for row in range(begin, end, n_rows):
        n_lanes = end - row if step and end - row < WIDTH else WIDTH
        final = row + (n_lanes - 1) * step
        for j in range(n_features):
            values[n_weights + j] = read_column(X, row, final, j)
        known = n_fixed if row > begin else 0
        for k in range(n_angles):
            slopes[k] = spread(0.0)
        angles = as_reals(workspace, n_values + known)  # in the memory of the slopes
        _add_polynomials(starts[known : n_angles + 1], coefficients, symbols, values, angles)
        for k in range(known, n_angles):
            turns[k], slopes[k] = _turn(0.5 * slopes[k]), spread(0.0)

        origin = row << n_qubits if task == STATES else 0
        if in_cache:
            for i in range(size):
                psi[i] = spread(0j)
            psi[0] = spread(1 + 0j)
        elif task != STATES:
            for i in range(adjoint):
                state[np.uint64(i)] = 0j
            state[0] = 1 + 0j
        for o in range(n_observables):
            sums[o] = mix[o] = spread(0.0)

        for s in range(last + 1):
            local, tiles, lanes = stages[s, 2], stages[s, 3], stages[s, 4]
            start, some = np.int64(0), ops[stages[s, 0] : stages[s, 1]]
            for tile in range(stages[s, 5]):
                if not in_cache:
                    _gather(state, origin + start, local, lanes, size, psi)
                _forward(some, entries, patterns, sources, axes, turns, fused, psi, spare)
                if contracted:
                    sums[0], sums[1] = psi[0].real, spread(1.0)
                elif s == last and task != STATES:
                    _measure(inner, outer, flips, tile, psi, sums)
                if not in_cache:
                    _scatter(state, origin + start, local, lanes, size, psi)
                start = (start - tiles) & tiles
        if task == STATES:
            continue
        for o in range(n_observables):
            sums[o] = sums[o] if step else spread(total(sums[o]))
            for lane in range(n_lanes if step else 1):
                joint[o, np.uint64(row + lane)] = floats[(at_sums + o) * WIDTH + lane]
        if task == VALUES:
            continue

        # The quotient rule: d(joint / kept) = (d joint - ratio d kept) / kept.
        kept = n_observables - 1
        scale = spread(1.0) / (sums[kept] + 1e-150)
        for o in range(kept):
            for lane in range(n_lanes):
                r = np.uint64(row + lane * step)
                floats[(at_mix + o) * WIDTH + lane] = cotangents[r, o] if len(cotangents) else 1.0
            mix[o] = mix[o] * scale
            mix[kept] = mix[kept] - mix[o] * sums[o] * scale

        for s in range(last, -1, -1):
            local, tiles, lanes = stages[s, 2], stages[s, 3], stages[s, 4]
            first = stages[s, 0] if stages[s, 0] > first_trained else first_trained
            start, some = np.int64(0), ops[first : stages[s, 1]]
            for tile in range(stages[s, 5]):
                if not in_cache:
                    _gather(state, start, local, lanes, size, psi)
                if s == last:
                    _seed(inner, outer, flips, tile, mix, psi, lam)
                else:
                    _gather(state, adjoint + start, local, lanes, size, lam)
                if contracted:  # the value is linear in this state, where others are quadratic
                    lam[0] = pair(0.5 * mix[0], spread(0.0))
                _backward(
                    some, entries, patterns, sources, axes, turns, fused, psi, lam, spare, slopes
                )
                if first > first_trained:
                    _scatter(state, start, local, lanes, size, psi)
                    _scatter(state, adjoint + start, local, lanes, size, lam)
                start = (start - tiles) & tiles
            if first == first_trained:
                break

        _add_polynomials(starts[n_angles:], coefficients, symbols, values, gradient)
        for j in range(len(trained) if task == JACOBIAN else 0):
            gradient[j], at = gradient[j] if step else spread(total(gradient[j])), at_gradient + j
            for lane in range(n_lanes if step else 1):
                derivatives[np.uint64(row + lane), trained[j]] = floats[at * WIDTH + lane]
            gradient[j] = spread(0.0)
    for j in range(len(trained) if task == GRADIENT else 0):
        derivatives[0, trained[j]] = total(gradient[j])
