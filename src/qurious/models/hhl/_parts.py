"""The pieces of a quantum support vector machine, each a circuit of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import block_diag, dft

from qurious.circuits import Circuit, Gate
from qurious.errors import InputError

# Longer vectors are prepared block by block, so that their gates take linear memory.
BLOCK_QUBITS = 5
# A clock of these sizes is beyond hardware, and a few dense gates simulate faster than many plain.
_FUSED_CLOCKS = range(6, 9)
_FUSED_BITS = 4  # clock qubits that each dense block of the rotation covers


def qubits_for(size: int) -> int:
    """The qubits that hold `size` amplitudes."""
    return max(1, (size - 1).bit_length())


def prepare(vector: NDArray) -> Circuit:
    """Take |0...0> to a real vector, padded and normalised. A zero vector leaves it alone."""
    n = qubits_for(len(vector))
    target = np.zeros(2**n)
    target[: len(vector)] = vector
    if not target.any():
        return Circuit(n)
    if n == 1:
        return Circuit(1).ry(0, 2 * np.arctan2(target[1], target[0]))
    if n > BLOCK_QUBITS:
        return _weighted(target.reshape(-1, 2**BLOCK_QUBITS))
    # A reflection, in whichever of the two bisecting mirrors is free of cancellation.
    sign = np.copysign(1.0, target[0])
    mirror = target / np.linalg.norm(target)
    mirror[0] += sign
    matrix = sign * (np.outer(mirror, mirror / abs(mirror[0])) - np.eye(2**n))
    return Circuit(n, (_dense(range(n), matrix),))


def multiplex(branches: Sequence[Circuit]) -> Circuit:
    """Run `branches[i]` on the last qubits where the first ones hold the number i."""
    n, width = qubits_for(len(branches)), branches[0].n_qubits
    gates = []
    for i, branch in enumerate(branches):
        number = tuple((q, i >> (n - 1 - q) & 1) for q in range(n))
        for gate in branch.gates:
            controls = number + tuple((n + q, bit) for q, bit in gate.controls)
            gates.append(replace(gate, qubits=tuple(n + q for q in gate.qubits), controls=controls))
    return Circuit(n + width, tuple(gates))


def rotations(angles: NDArray) -> Circuit:
    """Turn the last qubit by ry(angles[i]) where the first ones hold the number i."""
    turns = [Circuit(1).ry(0, angle) for angle in angles]
    if qubits_for(len(angles)) in _FUSED_CLOCKS:
        blocks = np.reshape([turn.gates[0].matrix() for turn in turns], (-1, 2**_FUSED_BITS, 2, 2))
        width = _FUSED_BITS + 1
        turns = [Circuit(width, (_dense(range(width), block_diag(*block)),)) for block in blocks]
    return multiplex(turns)


def oracle(rows: NDArray) -> Circuit:
    """The training-data oracle: |i>|0> to |i>|x_i>, where |x_i> is row i at unit length."""
    return multiplex([prepare(row) for row in rows])


def kernel_circuit(rows: ArrayLike) -> Circuit:
    r"""Build the circuit whose first register holds the kernel matrix of these rows.

    It prepares :math:`\sum_i |x_i| \, |i\rangle |x_i\rangle`, normalised. The density matrix of the
    first register alone is then :math:`K / \operatorname{tr} K`.

    Parameters
    ----------
    rows
        Real vectors, of shape (n_rows, n_columns).

    Returns
    -------
    Circuit
        Its first register has ceil(log2(n_rows)) qubits, and one at least.

    Raises
    ------
    InputError
        If the rows are not finite, or are all zeros.

    Examples
    --------
    >>> from qurious import Simulator
    >>> state = Simulator().states(kernel_circuit([[1.0, 0.0], [0.6, 0.8]])).real.reshape(2, 2)
    >>> (state @ state.T).round(2).tolist()
    [[0.5, 0.3], [0.3, 0.5]]
    """
    table = np.asarray(rows, float)
    if table.ndim != 2 or not table.any() or not np.isfinite(table).all():
        raise InputError("rows must be a finite (n_rows, n_features) array that is not all zeros.")
    return _weighted(table)


def _weighted(rows: NDArray) -> Circuit:
    write = oracle(rows)
    return Circuit(write.n_qubits).then(prepare(np.linalg.norm(rows, axis=1))).then(write)


def phase_estimation(matrix: NDArray, clock: Circuit, step: float) -> Circuit:
    """Write each eigenvalue / `step` of a symmetric matrix on a clock, modulo its size.

    The clock's qubits come first, and `clock` prepares them. The exponentials are computed
    classically, and enter as dense gates. The matrix's register may be left in its eigenbasis,
    which the inverse of this circuit undoes.
    """
    m, n = clock.n_qubits, qubits_for(len(matrix))
    values, vectors = np.linalg.eigh(matrix)
    angles = np.pi * np.outer(0.5 ** np.arange(m), values) / step
    unusual = abs(values - values[len(values) // 2]) > 1e-12 * abs(values).max()
    if n > BLOCK_QUBITS and qubits_for(int(unusual.sum())) < n:
        before, powers = _in_eigenbasis(vectors, angles, unusual)
    else:
        before, powers = [], _exponentials(vectors, angles)
    return Circuit(m + n, (*before, *clock.gates, *powers, *_inverse_fourier(m).gates))


def _exponentials(vectors: NDArray, angles: NDArray) -> list[Gate]:
    """Clock qubit q turns the phase of each eigenvector by its entry of `angles[q]`."""
    m, n, powers = len(angles), qubits_for(len(vectors)), []
    for q, turns in enumerate(angles):
        power = np.eye(2**n, dtype=complex)
        corner = power[: len(vectors), : len(vectors)]
        corner.real, corner.imag = ((vectors * f(turns)) @ vectors.T for f in (np.cos, np.sin))
        powers.append(_dense(range(m, m + n), power, ((q, 1),)))
    return powers


def _in_eigenbasis(vectors: NDArray, angles: NDArray, unusual: NDArray) -> tuple[list[Gate], ...]:
    """The gates into that basis, and the exponentials there.

    A kernel of few features leaves most eigenvalues equal. With the others numbered first, an
    exponential is one phase and a small gate.
    """
    m, n, few = len(angles), qubits_for(len(vectors)), qubits_for(int(unusual.sum()))
    order, basis = np.argsort(~unusual, kind="stable"), np.eye(2**n)
    basis[: len(order), : len(order)] = vectors[:, order]
    first, powers = tuple((q, 0) for q in range(m, m + n - few)), list[Gate]()
    for q, turns in enumerate(angles[:, order]):
        small = np.diag(np.exp(1j * (turns[: 2**few] - turns[-1])))
        powers += Circuit(m).p(q, turns[-1]).gates
        powers.append(_dense(range(m + n - few, m + n), small, ((q, 1), *first)))
    return [_dense(range(m, m + n), basis.T)], powers


@cache
def _inverse_fourier(n: int) -> Circuit:
    if n in _FUSED_CLOCKS:
        return Circuit(n, (_dense(range(n), dft(2**n, "sqrtn")),))
    circuit = Circuit(n)
    for q in range(n // 2):
        circuit = circuit.swap(q, n - 1 - q)
    for q in reversed(range(n)):
        for control in range(n - 1, q, -1):
            circuit = circuit.cp(control, q, -np.pi / 2 ** (control - q))
        circuit = circuit.h(q)
    return circuit


def _dense(
    qubits: Iterable[int], matrix: NDArray, controls: tuple[tuple[int, int], ...] = ()
) -> Gate:
    """`Circuit.unitary` without its cubic check, for matrices that are unitary by construction."""
    return Gate(
        "unitary", tuple(qubits), None, controls, np.asarray(matrix, complex, "C").tobytes()
    )
