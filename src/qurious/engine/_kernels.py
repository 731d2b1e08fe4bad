"""The compiled kernel: it interprets a `Program`, so a new circuit compiles nothing.

States rest in memory as ordinary complex vectors. A stage gathers a tile of them into lanes,
applies its operations in cache, and scatters it back. The lanes are eight rows of a small state,
or three qubits of a large one. `i = (i - mask) & mask` counts through the bits of a mask.
"""

import math

import numpy as np
from numpy.typing import NDArray

from qurious.engine.jit import compiled, subroutine
from qurious.engine.lanes import (
    WIDTH,
    Lanes,
    as_complexes,
    as_floats,
    as_reals,
    conj,
    gather,
    pair,
    rint,
    scatter,
    spread,
)

# An operation is a row (kind, target bits, free bits, control values, first, stop).
ROTATE = 0  # the product of factors first..stop, in SU(2)
PHASE = 1  # factor `first`, about Z, or about ZZ if it has two targets
FLIP = 2  # X
DENSE = 3  # the matrix at entries[first], on the bit patterns at patterns[stop]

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
def _factors(
    starts: NDArray,
    coefficients: NDArray,
    symbols: NDArray,
    axes: NDArray,
    values: Lanes,
    out: Lanes,
) -> None:
    """Write (a, b) for each factor exp(-i t n.sigma / 2); `axes` has the (a, b) of -i n.sigma."""
    for factor in range(len(axes)):
        angle = spread(0.0)
        for t in range(starts[factor], starts[factor + 1]):
            term = spread(0.5 * coefficients[t])
            for position in range(symbols.shape[1]):
                term = term * values[symbols[t, position]]
            angle += term
        turns = rint(angle * (1 / math.pi))
        rest = angle - turns * _PI_0 - turns * _PI_1 - turns * _PI_2
        odd = turns - 2.0 * rint(0.5 * turns)
        sign, square = 1.0 - 2.0 * odd * odd, rest * rest
        cos = sin = spread(0.0)
        for k in range(20, -1, -2):
            cos = cos * square + _TAYLOR[k]
            sin = sin * square + _TAYLOR[k + 1]
        sin = sin * (rest * sign)
        out[2 * factor] = pair(cos * sign, sin * axes[factor, 0].imag)
        out[2 * factor + 1] = sin * axes[factor, 1]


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
def _forward(
    ops: NDArray,
    entries: NDArray,
    patterns: NDArray,
    factors: Lanes,
    fused: Lanes,
    psi: Lanes,
    spare: Lanes,
) -> None:
    for k in range(len(ops)):
        kind, target, free, value, first = ops[k, 0], ops[k, 1], ops[k, 2], ops[k, 3], ops[k, 4]
        if kind == FLIP:
            _flip(target, free, value, psi)
            continue
        if kind == DENSE:
            _dense(ops[k], entries, patterns, np.int64(0), psi, spare)
            continue
        a, b = factors[2 * first], factors[2 * first + 1]
        for factor in range(first + 1, ops[k, 5]):
            a, b = _rotate(factors[2 * factor], factors[2 * factor + 1], a, b)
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
    fused: Lanes,
    psi: Lanes,
    lam: Lanes,
    spare: Lanes,
    torques: Lanes,
) -> None:
    """Undo each operation on the state and its adjoint, adding up its torque.

    A torque is the (a, b) whose dot product with an axis is Re <lam| -i n.sigma |psi>.
    """
    for k in range(len(ops) - 1, -1, -1):
        kind, target, free, value, first = ops[k, 0], ops[k, 1], ops[k, 2], ops[k, 3], ops[k, 4]
        if kind >= FLIP:
            for state in (psi, lam):
                if kind == FLIP:
                    _flip(target, free, value, state)
                else:
                    _dense(ops[k], entries, patterns, np.int64(1), state, spare)
            continue
        a, b = conj(fused[2 * first]), fused[2 * first + 1] * -1.0
        about_z, about_xy = torques[2 * first].imag, torques[2 * first + 1]
        i = 0
        while True:
            low = i | value
            u, p = psi[low], lam[low]
            if kind == ROTATE:
                v, q = psi[low | target], lam[low | target]
                about_z += (p * conj(u) + conj(q) * v).imag
                about_xy += q * conj(u) - conj(p) * v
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
        torques[2 * first], torques[2 * first + 1] = pair(spread(0.0), about_z), about_xy


@subroutine
def _chain_rule(
    ops: NDArray,
    starts: NDArray,
    coefficients: NDArray,
    symbols: NDArray,
    axes: NDArray,
    n_weights: int,
    values: Lanes,
    factors: Lanes,
    torques: Lanes,
    gradient: Lanes,
) -> None:
    """Carry each torque back through its fused factors, and on to the weights in their angles."""
    for k in range(len(ops)):
        if ops[k, 0] >= FLIP:
            continue
        first = ops[k, 4]
        z, xy = torques[2 * first], torques[2 * first + 1]
        torques[2 * first] = torques[2 * first + 1] = spread(0j)
        for factor in range(ops[k, 5] - 1, first - 1, -1):
            slope = z.imag * axes[factor, 0].imag + (conj(xy) * axes[factor, 1]).real
            for t in range(starts[factor], starts[factor + 1]):
                for position in range(symbols.shape[1]):
                    if symbols[t, position] >= n_weights:
                        break
                    term = slope * coefficients[t]
                    for other in range(symbols.shape[1]):
                        if other != position:
                            term = term * values[symbols[t, other]]
                    gradient[symbols[t, position]] += term
            if factor > first:
                a, b = factors[2 * factor], factors[2 * factor + 1]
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
def _measure(inner: NDArray, outer: Lanes, tile: int, psi: Lanes, sums: Lanes) -> None:
    """An eigenvalue is `inner` of the position in the tile, times `outer` of the tile and lane."""
    for o in range(len(inner)):
        even = odd = spread(0.0)
        for i in range(0, inner.shape[1], 2):
            even += (psi[i] * conj(psi[i])).real * inner[o, np.uint64(i)]
            odd += (psi[i + 1] * conj(psi[i + 1])).real * inner[o, np.uint64(i + 1)]
        sums[o] += (even + odd) * outer[tile * len(inner) + o]


@subroutine
def _seed(inner: NDArray, outer: Lanes, tile: int, mix: Lanes, psi: Lanes, lam: Lanes) -> None:
    """lam = (the observables, weighted by `mix`) psi."""
    for i in range(inner.shape[1]):
        total = spread(0.0)
        for o in range(len(inner)):
            total += mix[o] * outer[tile * len(inner) + o] * inner[o, i]
        lam[i] = psi[i] * total


def workspace_size(n_values: int, n_factors: int, n_observables: int, tile_size: int) -> int:
    """The floats that `run` carves up."""
    return WIDTH * (1 + 2 * n_values + 2 * n_observables + 12 * n_factors + 6 * tile_size + 6)


@compiled
def run(
    task: int,
    begin: int,
    end: int,
    X: NDArray,
    w: NDArray,
    cotangents: NDArray,
    joint: NDArray,
    slopes: NDArray,
    state: NDArray,
    workspace: NDArray,
    n_qubits: int,
    n_weights: int,
    n_features: int,
    first_trained: int,
    stages: NDArray,
    ops: NDArray,
    starts: NDArray,
    coefficients: NDArray,
    symbols: NDArray,
    axes: NDArray,
    entries: NDArray,
    patterns: NDArray,
    inner: NDArray,
    outer_floats: NDArray,
) -> None:
    """Do `task` for rows begin..end.

    STATES evolves those rows of `state` in place. The others use `state` as scratch and add to
    `joint`, whose last column is the kept weight. JACOBIAN adds each row's derivatives of
    cotangents . (joint / kept) to `slopes`; GRADIENT adds their sum to its one row.
    """
    n_observables, size = inner.shape
    n_values, n_factors, last = n_weights + n_features + 1, len(axes), len(stages) - 1
    step = 1 if size == 1 << n_qubits else 0  # rows between one lane and the next
    n_rows = WIDTH if step else 1
    adjoint = n_rows << n_qubits
    in_cache = step == 1 and task != STATES

    at_gradient, at_sums = n_values, 2 * n_values
    at_mix, at = at_sums + n_observables, at_sums + 2 * n_observables
    floats, values = as_floats(workspace, 0), as_reals(workspace, 0)
    gradient, sums = as_reals(workspace, at_gradient), as_reals(workspace, at_sums)
    mix, outer = as_reals(workspace, at_mix), as_reals(outer_floats, 0)
    factors, fused = as_complexes(workspace, at), as_complexes(workspace, at + 4 * n_factors)
    torques = as_complexes(workspace, at + 8 * n_factors)
    # The odd gaps keep the same amplitude of each tile out of the same cache set.
    at += 12 * n_factors
    psi, lam = as_complexes(workspace, at), as_complexes(workspace, at + 2 * size + 3)
    spare = as_complexes(workspace, at + 4 * size + 6)

    for j in range(n_weights):
        values[j], gradient[j] = spread(w[j]), spread(0.0)
    values[n_values - 1] = spread(1.0)
    for j in range(2 * n_factors):
        torques[j] = spread(0j)

    for row in range(begin, end, n_rows):
        n_lanes = end - row if step and end - row < WIDTH else WIDTH
        for lane in range(n_lanes):
            for j in range(n_features):
                floats[(n_weights + j) * WIDTH + lane] = X[row + lane * step, j]
        _factors(starts, coefficients, symbols, axes, values, factors)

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
            start = 0
            for tile in range(stages[s, 5]):
                if not in_cache:
                    _gather(state, origin + start, local, lanes, size, psi)
                _forward(
                    ops[stages[s, 0] : stages[s, 1]], entries, patterns, factors, fused, psi, spare
                )
                if s == last and task != STATES:
                    _measure(inner, outer, tile, psi, sums)
                if not in_cache:
                    _scatter(state, origin + start, local, lanes, size, psi)
                start = (start - tiles) & tiles
        if task == STATES:
            continue
        for lane in range(n_lanes):
            for o in range(n_observables):
                joint[row + lane * step, o] += floats[(at_sums + o) * WIDTH + lane]
        if task == VALUES:
            continue

        # The quotient rule: d(joint / kept) = (d joint - ratio d kept) / kept.
        for lane in range(n_lanes):
            r, kept = row + lane * step, n_observables - 1
            scale = 1 / (joint[r, kept] + 1e-150)
            for o in range(kept):
                share = scale * (cotangents[r, o] if len(cotangents) else 1.0)
                floats[(at_mix + o) * WIDTH + lane] = share
                floats[(at_mix + kept) * WIDTH + lane] -= share * joint[r, o] * scale

        for s in range(last, -1, -1):
            local, tiles, lanes = stages[s, 2], stages[s, 3], stages[s, 4]
            first = stages[s, 0] if stages[s, 0] > first_trained else first_trained
            start = 0
            for tile in range(stages[s, 5]):
                if not in_cache:
                    _gather(state, start, local, lanes, size, psi)
                if s == last:
                    _seed(inner, outer, tile, mix, psi, lam)
                else:
                    _gather(state, adjoint + start, local, lanes, size, lam)
                _backward(
                    ops[first : stages[s, 1]], entries, patterns, fused, psi, lam, spare, torques
                )
                if first > first_trained:
                    _scatter(state, start, local, lanes, size, psi)
                    _scatter(state, adjoint + start, local, lanes, size, lam)
                start = (start - tiles) & tiles
            if first == first_trained:
                break
        trained, angles = ops[first_trained:], (starts, coefficients, symbols, axes)
        _chain_rule(trained, *angles, n_weights, values, factors, torques, gradient)

        if task == JACOBIAN or row + n_rows >= end:
            for lane in range(n_lanes if task == JACOBIAN else WIDTH):
                r = row + lane * step if task == JACOBIAN else 0
                # Reading a fresh page before writing it faults twice, and stalls the other threads.
                fresh = task == JACOBIAN and (step == 1 or lane == 0)
                for j in range(n_weights):
                    before = 0.0 if fresh else slopes[r, np.uint64(j)]
                    slopes[r, np.uint64(j)] = before + floats[(at_gradient + j) * WIDTH + lane]
            for j in range(n_weights):
                gradient[j] = spread(0.0)
