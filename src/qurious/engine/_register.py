"""One state vector in NumPy, holding only the qubits that are in play."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Gate

KEPT_BITS = {"keep0": 0, "keep1": 1}


class Register:
    """A qubit joins when a gate first acts on it, and leaves when it is post-selected.

    `state` has an axis for each qubit in `live`. Any other is a plain bit: 0, or as in `bits`.
    """

    def __init__(self) -> None:
        self.state: NDArray = np.ones((), np.complex128)
        self.live: list[int] = []
        self.bits: dict[int, int] = {}

    def apply(self, gate: Gate) -> None:
        """Apply a gate that reads no feature and no weight."""
        controls = dict(gate.controls)
        if any(q not in self.live and self.bits.get(q, 0) != bit for q, bit in controls.items()):
            return
        self._join(gate.qubits)
        if gate.name in KEPT_BITS:
            self._drop(gate.qubits[0], KEPT_BITS[gate.name])
            return
        free = [q for q in self.live if q not in controls]
        targets = [free.index(q) for q in gate.qubits]
        part = self.state[tuple(controls.get(q, slice(None)) for q in self.live)]
        part = part.transpose([*targets, *(i for i in range(len(free)) if i not in targets)])
        matrix = gate.matrix()
        if gate.moved:
            part[...] = (matrix @ part.reshape(len(matrix), -1)).reshape(part.shape)
            return
        for bits, factor in zip(np.ndindex(*[2] * len(targets)), matrix.diagonal(), strict=True):
            if factor != 1:
                part[bits] *= factor

    def vector(self, qubits: Sequence[int]) -> NDArray:
        """The amplitudes over `qubits`, which include every live one."""
        self._join(qubits)
        return self.state.transpose([self.live.index(q) for q in qubits]).ravel()

    def _join(self, qubits: Iterable[int]) -> None:
        if not (new := [q for q in qubits if q not in self.live]):
            return
        self.live = new + self.live
        grown = np.zeros([2] * len(self.live), np.complex128)
        grown[tuple(self.bits.get(q, 0) for q in new)] = self.state
        self.state = grown

    def _drop(self, qubit: int, bit: int) -> None:
        self.state = self.state.take(bit, axis=self.live.index(qubit))
        self.live.remove(qubit)
        self.bits[qubit] = bit
