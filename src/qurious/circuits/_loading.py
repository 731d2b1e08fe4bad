"""Amplitude encoding as a tree of controlled rotations, whose angles become extra features."""

import numpy as np
from numpy.typing import NDArray

from qurious.circuits._angles import feature
from qurious.circuits._circuit import Circuit, per_circuit
from qurious.circuits._gates import Gate
from qurious.errors import InputError

_TINY = 1e-8  # of a row's norm; the error that this makes equals the rounding that it amplifies


def expand_loads(circuit: Circuit, X: NDArray) -> tuple[Circuit, NDArray]:
    """Return an equal circuit without load gates, and the real rows that it takes."""
    loads, is_complex = circuit.loads, X.dtype.kind == "c"
    if is_complex and X[:, _angle_features(circuit)].imag.any():
        raise InputError(
            "X must be real where a column sets an angle, but it was complex. "
            "Only amplitude encoding takes complex rows."
        )
    if not loads:
        return circuit, np.ascontiguousarray(X.real) if is_complex else X
    trees = [_tree_angles(X[:, gate.features], len(gate.qubits)) for gate in loads]
    return _expanded(circuit, is_complex), np.hstack([X.real[:, : circuit.n_features], *trees])


def amplitudes(rows: NDArray, n_qubits: int) -> NDArray:
    """The rows, padded to the size of a state. They need not be normalised."""
    if not rows.any(axis=1).all():  # its number would mislead, since models reorder their rows
        raise InputError(
            "A row is all zeros, which amplitude encoding cannot normalise. "
            "X.any(axis=1) is False for such rows. Drop them, or add a constant column."
        )
    return np.pad(rows, [(0, 0), (0, 2**n_qubits - rows.shape[1])])


def without_zeros(circuit: Circuit, X: NDArray) -> NDArray:
    """Rows whose amplitudes of 0 are made tiny, since the tree's angles have no derivative at 0."""
    X = X.copy()
    for gate in circuit.loads:
        amplitudes = X[:, gate.features]
        tiny = _TINY * np.linalg.norm(amplitudes, axis=1, keepdims=True)
        X[:, gate.features] = np.where(abs(amplitudes) < tiny, tiny, amplitudes)
    return X


def pull_back_loads(circuit: Circuit, X: NDArray, slopes: NDArray) -> NDArray:
    """Turn derivatives by the rows that `expand_loads` gave into those by the real rows `X`."""
    gradient, column = np.zeros(X.shape), circuit.n_features
    gradient[:, :column] = slopes[:, :column]
    for gate in circuit.loads:
        n, width = len(gate.qubits), len(gate.features)
        sizes = [np.pad(X[:, gate.features], [(0, 0), (0, 2**n - width)])]
        while len(sizes) <= n:
            sizes.append(np.hypot(sizes[-1][:, ::2], sizes[-1][:, 1::2]))
        by_size = np.zeros((len(X), 1))
        for level in range(n):
            used = _n_splits(width, n, level)
            whole, halves = sizes[n - level][:, :used], sizes[n - level - 1][:, : 2 * used]
            cos, sin = halves[:, ::2] / whole, halves[:, 1::2] / whole
            along, across = by_size[:, :used], 2 * slopes[:, column : column + used] / whole
            by_size = np.dstack([along * cos - across * sin, along * sin + across * cos])
            by_size, column = by_size.reshape(len(X), 2 * used), column + used
        np.add.at(gradient.T, list(gate.features), by_size[:, :width].T)
    return gradient


@per_circuit
def _angle_features(circuit: Circuit) -> list[int]:
    return sorted({i for gate in circuit.gates if gate.angle for i in gate.angle.features})


@per_circuit
def _expanded(circuit: Circuit, is_complex: bool) -> Circuit:
    gates: list[Gate] = []
    column = circuit.n_features
    for gate in circuit.gates:
        if not gate.features:
            gates.append(gate)
            continue
        tree = _tree(gate, column, is_complex)
        column += len(tree)
        gates += tree if gate.name == "load" else [step.inverse() for step in reversed(tree)]
    return Circuit(circuit.n_qubits, tuple(gates))


def _n_splits(n_features: int, n_qubits: int, level: int) -> int:
    """The nodes of one level that hold more than padding."""
    return -(-n_features // 2 ** (n_qubits - level))


def _tree(gate: Gate, column: int, is_complex: bool) -> list[Gate]:
    """The rotations, in the order of `_tree_angles`."""
    steps = [("rz", gate.qubits[0], gate.controls)] if is_complex else []
    for level, target in enumerate(gate.qubits):
        paths = [
            tuple((q, node >> (level - 1 - i) & 1) for i, q in enumerate(gate.qubits[:level]))
            for node in range(_n_splits(len(gate.features), len(gate.qubits), level))
        ]
        for name in ("ry", "p") if is_complex else ("ry",):
            steps += [(name, target, gate.controls + path) for path in paths]
    return [
        Gate(name, (target,), feature(column + i), controls)
        for i, (name, target, controls) in enumerate(steps)
    ]


def _tree_angles(rows: NDArray, n_qubits: int) -> NDArray:
    """Each node shares its weight between its halves, and sets the second half's phase."""
    is_complex, n_features = rows.dtype.kind == "c", rows.shape[1]
    padded = amplitudes(rows, n_qubits)
    sizes = np.abs(padded) if is_complex else padded
    phases = np.angle(padded)
    levels: list[NDArray] = []
    for level in reversed(range(n_qubits)):
        used = _n_splits(n_features, n_qubits, level)
        if is_complex:
            levels.append((phases[:, 1::2] - phases[:, ::2])[:, :used])
        levels.append(2 * np.arctan2(sizes[:, 1::2], sizes[:, ::2])[:, :used])
        sizes, phases = np.hypot(sizes[:, ::2], sizes[:, 1::2]), phases[:, ::2]
    if is_complex:
        levels.append(-2 * phases)
    return np.hstack(levels[::-1])
