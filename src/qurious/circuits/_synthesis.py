"""Amplitude encoding in 2^n - n - 1 two-qubit gates (Bergholm et al., arXiv:quant-ph/0410066).

The tree of `_loading.py` is quicker to simulate, but each of its rotations has many controls. Here
the state is undone one qubit at a time, by a gate on that qubit for each value of the earlier ones.
Up to phases, which the earlier qubits then take on, that needs only one cz between two such gates.
"""

import numpy as np
from numpy.typing import NDArray

from qurious.circuits._angles import Angle, feature
from qurious.circuits._circuit import Circuit, per_circuit
from qurious.circuits._gates import Gate
from qurious.circuits._loading import amplitudes

_MOST_BRANCHES = 128  # every rotation's angle is a sum over them all


def synthesise_loads(circuit: Circuit, X: NDArray) -> tuple[Circuit, NDArray]:
    """Return a circuit that makes the same states up to a global phase, and the rows it takes.

    Only a load that has no controls, and acts on qubits that are still `|0>`, is replaced.
    """
    if not (circuit.loads and (loads := _fresh_loads(circuit))):
        return circuit, X
    angles = [_angles(amplitudes(X[:, gate.features], len(gate.qubits))) for gate in loads.values()]
    return _synthesised(circuit), np.hstack([X[:, : circuit.n_features], *angles])


def by_gray_code(run: list[Gate]) -> list[Gate] | None:
    """cx and one-qubit rotations for a run of ry or p that differ only in their controls' values.

    A level of the tree is such a run. With k controls it takes 2^k cx for ry, and twice as many
    for p (Mottonen et al., arXiv:quant-ph/0407010). Returns None where that would not pay.
    """
    first, k = run[0], len(run[0].controls)
    if (
        first.name not in ("ry", "p")
        or len(run) < 2
        or not 1 < 2**k <= min(4 * len(run), _MOST_BRANCHES)
    ):
        return None
    angles = [Angle.of(0)] * 2**k
    for gate in run:
        branch = sum(value << k - 1 - i for i, (_, value) in enumerate(gate.controls))
        angles[branch] = Angle.sum([angles[branch], gate.angle or Angle.of(0)])
    *controls, target = first.touched
    if first.name == "ry":
        return _multiplexed("ry", angles, controls, target)
    # p(t) is rz(t) times a phase of t / 2, which is a diagonal gate on the controls.
    gates, phases = _multiplexed("rz", angles, controls, target), [t / 2 for t in angles]
    while controls:
        pairs, target = list(zip(phases[::2], phases[1::2], strict=True)), controls.pop()
        gates += _multiplexed("rz", [b - a for a, b in pairs], controls, target)
        phases = [(a + b) / 2 for a, b in pairs]
    return [*gates, Gate("p", (target,), 2 * phases[0]), Gate("rz", (target,), -2 * phases[0])]


def _multiplexed(name: str, angles: list[Angle], controls: list[int], target: int) -> list[Gate]:
    """The rotation by `angles[i]` where the controls spell i."""
    gates, n = [], len(angles)
    for step in range(n):
        code = step ^ step >> 1
        signed = (t * ((-1) ** (i & code).bit_count() / n) for i, t in enumerate(angles))
        gates.append(Gate(name, (target,), Angle.sum(signed)))
        if controls:
            changed = min((~step & step + 1).bit_length(), len(controls))
            gates.append(Gate("x", (target,), controls=((controls[-changed], 1),)))
    return gates


@per_circuit
def _fresh_loads(circuit: Circuit) -> dict[int, Gate]:
    loads, used = {}, set[int]()
    for i, gate in enumerate(circuit.gates):
        if gate.name == "load" and not gate.controls and used.isdisjoint(gate.qubits):
            loads[i] = gate
        used.update(gate.touched)
    # An unload is the inverse of the tree, on other states too, so its load must stay a tree.
    return {} if any(gate.name == "unload" for gate in circuit.loads) else loads


@per_circuit
def _synthesised(circuit: Circuit) -> Circuit:
    gates, column = list[Gate](), circuit.n_features
    for i, gate in enumerate(circuit.gates):
        if i not in _fresh_loads(circuit):
            gates.append(gate)
            continue
        for level, target in enumerate(gate.qubits):
            for step in range(2**level):
                if step:  # the nearest qubit controls every other cz, the next one in four, ...
                    control = gate.qubits[level - (step & -step).bit_length()]
                    gates.append(Gate("z", (target,), controls=((control, 1),)))
                for name in "rz", "ry", "rz":
                    gates.append(Gate(name, (target,), feature(column)))
                    column += 1
    return Circuit(circuit.n_qubits, tuple(gates))


def _angles(states: NDArray) -> NDArray:
    """Three Euler angles for each one-qubit gate, in the order of `_synthesised`."""
    undoing, states = list[NDArray](), states.astype(complex)
    while states.shape[1] > 1:
        a, b = states[:, ::2], states[:, 1::2]
        sizes = np.hypot(abs(a), abs(b))
        a = np.where(sizes > 0, a, 1)
        turns = (
            _matrices(a.conj(), b.conj(), -b, a) / np.where(sizes > 0, sizes, 1)[..., None, None]
        )
        gates, phases = _demultiplex(turns)
        undoing += gates
        states = sizes * phases[..., 0]
    u = np.stack(undoing[::-1], axis=1).conj().swapaxes(2, 3)
    u /= np.sqrt(np.linalg.det(u))[..., None, None]
    total, difference = np.angle(u[..., 1, 1]), np.angle(u[..., 1, 0])
    tilt = 2 * np.arctan2(abs(u[..., 1, 0]), abs(u[..., 1, 1]))
    return np.stack([total - difference, tilt, total + difference], axis=2).reshape(len(u), -1)


def _demultiplex(gates: NDArray) -> tuple[list[NDArray], NDArray]:
    """One-qubit gates that, with cz between them, apply diag(phases[:, i]) gates[:, i].

    `gates` is (n_rows, 2^k, 2, 2), where i is the value of k controls.
    """
    if gates.shape[1] == 1:
        return [gates[:, 0]], np.ones((len(gates), 1, 2))
    off, on = np.split(gates, 2, axis=1)
    # Choose phases that make off on' a reflection, u Z u'. Then off = u v, and on = u Z v.
    ratio = off @ _adjoint(on)
    unit = 1 / np.sqrt(np.linalg.det(ratio))
    a, b = (ratio[..., 0, k] * unit for k in (0, 1))
    turn = np.exp(-1j * np.angle(a))
    phases = np.stack([unit * turn, -unit / turn], axis=2)
    cos = np.sqrt((1 + abs(a)) / 2)
    u = _matrices(cos, -(sin := b * turn / (2 * cos)), sin.conj(), cos)
    first, left_over = _demultiplex(_adjoint(u) @ (phases[..., None] * off))
    second, last = _demultiplex(u * left_over.conj()[..., None, :])
    return first + second, np.concatenate([last * phases, last], axis=1)


def _matrices(*entries: NDArray) -> NDArray:
    return np.stack(entries, axis=-1).reshape(*entries[0].shape, 2, 2)


def _adjoint(matrices: NDArray) -> NDArray:
    return matrices.conj().swapaxes(-1, -2)
