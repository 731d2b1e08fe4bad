"""Any circuit as constant one-qubit matrices, rz and cz.

Each gate is a diagonal between two changes of basis. A diagonal is a sum of Z strings, and a
string is an rz between cx gates. Angles are affine: a constant, then a factor for each column of a
parameter binding.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import pi
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cossin, hadamard, schur

from qurious.circuits import Circuit, Gate

TINY = 1e-9  # a smaller angle or matrix entry is rounding error
_H = hadamard(2) / np.sqrt(2)
_Y_BASIS = np.diag([1, 1j]) @ _H


class Step(NamedTuple):
    """cz on two wires, or on one wire either a `matrix` or rz of an affine `angle`."""

    wires: tuple[int, ...]
    matrix: NDArray | None = None
    angle: NDArray | None = None


def cx(control: int, target: int) -> list[Step]:
    return [Step((target,), _H), Step((control, target)), Step((target,), _H)]


def is_diagonal(matrix: NDArray) -> bool:
    return bool(np.abs(matrix - np.diag(np.diagonal(matrix))).max() < TINY)


def lower(circuit: Circuit) -> tuple[list[Step], list[int]]:
    """The steps of a job's circuit, and the wire on which each qubit ends: swaps only rename."""
    builder, wires = _Builder(1 + circuit.n_features), list(range(circuit.n_qubits))
    for gate in circuit.gates:
        if gate.name == "swap" and not gate.controls:
            a, b = gate.qubits
            wires[a], wires[b] = wires[b], wires[a]
        else:
            builder.gate(gate.placed(dict(enumerate(wires))))
    return builder.finish(), wires


class _Builder:
    """Holds back a diagonal and the one-qubit matrices after it, so that neighbours merge."""

    def __init__(self, width: int) -> None:
        self._units = np.eye(width)
        self._steps: list[Step] = []
        self._matrices: dict[int, NDArray] = {}
        # exp(i c Z_target Z_others), as c by target and the bit mask of the others.
        self._strings: dict[int, dict[int, NDArray]] = defaultdict(dict)

    def gate(self, gate: Gate) -> None:
        if gate.name == "swap":
            a, b = gate.qubits
            outer = Gate("x", (a,), controls=((b, 1),))
            for part in (outer, Gate("x", (b,), controls=(*gate.controls, (a, 1))), outer):
                self.gate(part)
        elif gate.angle and gate.angle.features:
            # U(t) = exp(i t G) U(0), where U(0) is the identity for all but a half-wave plate.
            self._controlled(gate, gate.matrix(0), 0)
            self._controlled(gate, gate.matrix(1) @ gate.matrix(0), 1 + min(gate.angle.features))
        elif gate.controls or gate.name == "rzz":
            self._controlled(gate, gate.matrix(), 0)
        else:
            self._dense(gate.qubits, gate.matrix())

    def finish(self) -> list[Step]:
        self._flush()
        return self._steps + [Step((q,), matrix) for q, matrix in self._matrices.items()]

    def _controlled(self, gate: Gate, matrix: NDArray, column: int) -> None:
        """`matrix` to the power of an affine angle's `column`, where the controls hold."""
        if np.abs(matrix - np.eye(len(matrix))).max() < TINY:
            return
        angles, basis = _eigen(matrix)
        phases = np.zeros([2] * len(gate.controls) + [len(matrix)])
        phases[tuple(value for _, value in gate.controls)] = angles
        self._dense(gate.qubits, basis.conj().T)
        self._diagonal(gate.touched, phases.ravel(), column)
        self._dense(gate.qubits, basis)

    def _dense(self, qubits: Sequence[int], matrix: NDArray) -> None:
        """The quantum Shannon decomposition (Shende, Bullock and Markov, 2006)."""
        first, *rest = qubits
        if not rest:
            self._matrices[first] = matrix @ self._matrices.get(first, np.eye(2))
        elif is_diagonal(matrix):
            self._diagonal(qubits, np.angle(np.diagonal(matrix)))
        else:
            half = len(matrix) // 2
            left, angles, right = cossin(matrix, half, half, separate=True)
            self._either(first, rest, *right)
            self._dense([first], _Y_BASIS.conj().T)
            self._diagonal([*rest, first], np.outer(angles, [-1, 1]).ravel())
            self._dense([first], _Y_BASIS)
            self._either(first, rest, *left)

    def _either(self, chooser: int, qubits: list[int], if_0: NDArray, if_1: NDArray) -> None:
        angles, basis = _eigen(if_0 @ if_1.conj().T)
        self._dense(qubits, np.exp(0.5j * angles)[:, None] * basis.conj().T @ if_1)
        self._diagonal([*qubits, chooser], np.outer(angles, [0.5, -0.5]).ravel())
        self._dense(qubits, basis)

    def _diagonal(self, qubits: Sequence[int], phases: NDArray, column: int = 0) -> None:
        """diag(exp(i phases)), with the phases multiplied by an affine angle's `column`."""
        for q in qubits:
            if not is_diagonal(self._matrices.get(q, np.eye(2))):
                self._flush()
                self._steps.append(Step((q,), self._matrices.pop(q)))
        for subset, size in enumerate(hadamard(len(phases)) @ phases / len(phases)):
            members = [q for i, q in enumerate(qubits) if subset >> (len(qubits) - 1 - i) & 1]
            if members and abs(size) > TINY:
                strings, mask = self._strings[members[-1]], sum(1 << q for q in members[:-1])
                strings[mask] = strings.get(mask, 0) + size * self._units[column]

    def _flush(self) -> None:
        for target, strings in self._strings.items():
            slow = [mask for mask in strings if not self._add_quickly(target, mask, strings[mask])]
            held = 0
            for mask in [*sorted(slow, key=_gray_rank), 0]:
                for q in range((held ^ mask).bit_length()):
                    self._steps += cx(q, target) if (held ^ mask) >> q & 1 else []
                held = mask
                if mask:
                    self._steps.append(Step((target,), angle=-2 * strings[mask]))
        self._strings.clear()

    def _add_quickly(self, target: int, mask: int, size: NDArray) -> bool:
        """Add a string if it needs no cx: a lone Z, or ZZ in whole quarters of pi."""
        quarters = round(size[0] / (pi / 4))
        whole = np.abs(size - quarters * pi / 4 * self._units[0]).max() < TINY
        if not mask:
            self._steps.append(Step((target,), angle=-2 * size))
        elif whole and mask.bit_count() == 1:
            pair = (mask.bit_length() - 1, target)
            self._steps += [Step(pair)] * (quarters % 2) + [
                Step((q,), angle=-2 * size) for q in pair
            ]
        else:
            return bool(whole and not quarters)
        return True


def _eigen(matrix: NDArray) -> tuple[NDArray, NDArray]:
    """A unitary's eigenphases and basis. Gates about one axis get the very same basis."""
    if is_diagonal(matrix):
        return np.angle(np.diagonal(matrix)), np.eye(len(matrix))
    triangle, basis = schur(matrix, "complex")
    basis = basis * np.exp(-1j * np.angle(basis[0]))
    order = np.lexsort((-basis[1].imag.round(9), -basis[1].real.round(9)))
    return np.angle(np.diagonal(triangle))[order], basis[:, order]


def _gray_rank(mask: int) -> int:
    """The place of `mask` in the Gray code, where neighbours differ by one cx."""
    return mask and mask ^ _gray_rank(mask >> 1)
