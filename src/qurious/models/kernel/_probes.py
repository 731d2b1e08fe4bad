"""What is measured for each row, and how those readings become a vector for the kernel.

A probe's `read` gives one row of estimates for each row of bindings. Its `embed` turns their
values into (n_parts, n_rows, dimension); the kernel is a product over the parts.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import pi

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qurious.circuits import Circuit, entangled_groups, feature, per_circuit
from qurious.devices import Device, Estimates
from qurious.engine import seconds_of_expectations
from qurious.errors import InputError

Generator = np.random.Generator
_REAL_GATES = {"h", "x", "z", "swap", "ry", "hwp", "keep0", "keep1", "parity"}
_MOST_TOMOGRAPHY_QUBITS = 4  # a group of n qubits takes 3^n bases
_MOST_DENSE_QUBITS = 16  # with more, a sparse matrix averages the readings more quickly
_TRIAL_ROWS = 16  # for which a simulation is timed
# The angles of rz and then ry that bring each axis to Z.
_TURNS = {"X": (0, -pi / 2), "Y": (-pi / 2, -pi / 2), "Z": (0, 0)}


@dataclass(frozen=True, eq=False)
class Tomography:
    """Measures every Pauli expectation of each group of entangled qubits.

    The fidelity of two groups is the dot product of those, over 2^n. All the groups of a register
    are measured in the same circuits. A `real` state has no terms with an odd number of Y, so those
    are left out.
    """

    groups: tuple[tuple[int, ...], ...]
    real: bool

    @staticmethod
    def of(circuit: Circuit, kernel: str, is_complex: bool = False) -> Tomography:
        """The tomography that this kind of kernel needs of this circuit."""
        singles = [(q,) for q in range(circuit.n_qubits)]
        groups = singles if kernel == "projected" else entangled_groups(circuit)
        if (size := max(map(len, groups))) > _MOST_TOMOGRAPHY_QUBITS:
            raise InputError(
                f'method="tomography" suits {_MOST_TOMOGRAPHY_QUBITS} entangled qubits at most, '
                f'but this encoding has {size}. Use method="overlap".'
            )
        real = not is_complex and {gate.name for gate in circuit.gates} <= _REAL_GATES | {"load"}
        return Tomography(tuple(groups), real)

    @cached_property
    def bases(self) -> list[str]:
        """The bases. Each gives a letter to the first, second, ... qubit of every group."""
        every = ["".join(b) for b in product("XYZ", repeat=max(map(len, self.groups)))]
        return [basis for basis in every if not (self.real and basis.count("Y") % 2)]

    @property
    def n_circuits(self) -> int:
        """The circuits that one register of one row takes."""
        return len(self.bases)

    def read(
        self, device: Device, circuit: Circuit, bindings: NDArray, shots: int | None, rng: Generator
    ) -> Estimates:
        """Measure each row in every basis. The bases are angles too, so it is all one job."""
        place = {q: i for group in self.groups for i, q in enumerate(group)}
        turns = np.array([[_TURNS[b[place[q]]] for q in sorted(place)] for b in self.bases])
        turns = turns[:, :, 1 - self._is_twisted :].reshape(len(turns), -1)
        table = _side_by_side(bindings[:, :, None], turns)
        measured = device.measure(*self.request(circuit), table, shots=shots, rng=rng)
        return _by_row(measured, len(bindings))

    def request(self, circuit: Circuit) -> tuple[Circuit, list[str]]:
        """The circuit and the observables that `read` sends to the device."""
        return _turned(circuit, self._is_twisted), self._layout[0]

    def embed(self, values: NDArray) -> NDArray:
        """Each group's vector of Pauli expectations, whose first entry is the identity's."""
        averages = self._layout[1]
        readings = values.reshape(-1, averages.shape[1])
        vectors = (averages @ readings.T).T.reshape(len(readings), len(self.groups), -1)
        vectors[..., 0] = 1
        vectors *= np.array([[2 ** (-len(group) / 2)] for group in self.groups])
        return vectors.reshape(len(values), -1, vectors.shape[-1]).swapaxes(0, 1)

    def seconds_a_row(self, circuit: Circuit) -> float:
        """Roughly how long an exact simulator takes to `read` one row of this template."""
        request = _turned(circuit, not self.real), tuple(self._layout[0]), _TRIAL_ROWS
        return self.n_circuits * seconds_of_expectations(*request) / _TRIAL_ROWS

    @cached_property
    def _is_twisted(self) -> bool:
        return "Y" in "".join(self.bases)

    @cached_property
    def _layout(self) -> tuple[list[str], NDArray | csr_array]:
        """The products of Z to observe, and the map that averages the readings of each Pauli."""
        n_qubits = sum(map(len, self.groups))
        subsets = [
            (g, kept)
            for g, group in enumerate(self.groups)
            for kept in list(product((False, True), repeat=len(group)))[1:]
        ]
        observables = []
        for g, kept in subsets:
            on = {q for q, keep in zip(self.groups[g], kept, strict=True) if keep}
            observables.append("".join("Z" if q in on else "I" for q in range(n_qubits)))
        columns, entries = {"": 0}, []
        for reading, (basis, (g, kept)) in enumerate(product(self.bases, subsets)):
            pauli = "".join(b if keep else "I" for b, keep in zip(basis, kept, strict=False))
            if not (self.real and pauli.count("Y") % 2):
                entries.append((reading, g, columns.setdefault(pauli.rstrip("I"), len(columns))))
        readings, groups, paulis = np.transpose(entries)
        cells = groups * len(columns) + paulis
        shape = len(self.groups) * len(columns), len(self.bases) * len(subsets)
        averages = csr_array((1 / np.bincount(cells)[cells], (cells, readings)), shape)
        return observables, averages if n_qubits > _MOST_DENSE_QUBITS else averages.toarray()


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Measures each register's overlap with some landmarks. Nyström's method gives the rest.

    A fidelity is the chance of all zeros after U(x) and the inverse of U(landmark). A `signed`
    overlap is Re <landmark|x>, from a Hadamard test with one more qubit. `landmarks` are their
    bindings, and `whitening[r]` is the inverse root of register r's matrix among them.
    """

    landmarks: NDArray
    whitening: NDArray
    signed: bool

    @property
    def n_circuits(self) -> int:
        """The circuits that one register of one row takes."""
        return len(self.landmarks)

    def read(
        self, device: Device, circuit: Circuit, bindings: NDArray, shots: int | None, rng: Generator
    ) -> Estimates:
        """Measure each row's overlap with every landmark."""
        pairs = _side_by_side(bindings[:, :, None], self.landmarks.swapaxes(0, 1))
        return _by_row(overlap(device, circuit, pairs, self.signed, shots, rng), len(bindings))

    def request(self, circuit: Circuit) -> tuple[Circuit, list[str]]:
        """The circuit and the observables that `read` sends to the device."""
        return _overlap_request(circuit, self.signed)

    def embed(self, values: NDArray) -> NDArray:
        """Each register's vector, in coordinates whose dot product is the kernel."""
        return values.reshape(len(values), len(self.whitening), -1).swapaxes(0, 1) @ self.whitening


def overlap(
    device: Device,
    circuit: Circuit,
    pairs: NDArray,
    signed: bool,
    shots: int | None,
    rng: Generator,
) -> Estimates:
    """One overlap for each row of `pairs`, which holds the bindings of both its states."""
    return device.measure(*_overlap_request(circuit, signed), pairs, shots=shots, rng=rng)


def _overlap_request(circuit: Circuit, signed: bool) -> tuple[Circuit, list[str]]:
    observable = "I" * circuit.n_qubits + "X" if signed else "0" * circuit.n_qubits
    return _compared(circuit, signed), [observable]


def uses_tomography(circuit: Circuit, kernel: str, method: str) -> bool:
    """Up to pairs of qubits, a few bases tell more than any few landmarks can."""
    if method == "auto" and kernel == "fidelity":
        return max(map(len, entangled_groups(circuit))) <= 2
    return kernel == "projected" or method == "tomography"


@per_circuit
def _turned(circuit: Circuit, twisted: bool) -> Circuit:
    for q in range(circuit.n_qubits):
        if twisted:
            circuit = circuit.rz(q, feature(circuit.n_features))
        circuit = circuit.ry(q, feature(circuit.n_features))
    return circuit


@per_circuit
def _compared(circuit: Circuit, signed: bool) -> Circuit:
    """`circuit` has one column for each angle; its second copy reads the columns after those."""
    n, width = circuit.n_qubits, circuit.n_features
    gates = [
        replace(gate, angle=feature(width + min(gate.angle.features)))
        if gate.angle and gate.angle.features
        else gate
        for gate in circuit.gates
    ]
    other = Circuit(n, tuple(gates))
    if not signed:
        return circuit.then(other.inverse())
    return Circuit(n + 1).h(n).then(circuit, controls={n: 0}).then(other, controls={n: 1})


def _side_by_side(left: NDArray, right: NDArray) -> NDArray:
    """Broadcast all but the last axes, join along that one, and give a flat table."""
    shape = np.broadcast_shapes(left.shape[:-1], right.shape[:-1])
    sides = [np.broadcast_to(side, (*shape, side.shape[-1])) for side in (left, right)]
    return np.concatenate(sides, axis=-1).reshape(-1, left.shape[-1] + right.shape[-1])


def _by_row(measured: Estimates, n_rows: int) -> Estimates:
    arrays = measured.joint, measured.kept, measured.variance
    joint, kept, variance = (array.reshape(n_rows, -1) for array in arrays)
    return Estimates(joint, kept, variance, measured.cost)
