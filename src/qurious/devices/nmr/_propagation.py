"""A pulse's propagator: the fast split step, and the dense exponential that checks it.

`rf_hz` has shape (slices, channels). An entry x + iy adds pi (x X + y Y) to each spin of its
channel, so its size is the nutation frequency.
"""

from collections.abc import Sequence
from functools import cache, reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm

from qurious.circuits import Circuit, Gate
from qurious.devices.nmr import _kernels
from qurious.devices.nmr._molecule import Molecule
from qurious.engine import row_chunks

FINE = 3  # substeps that bring the split step's infidelity below 1e-6


class SplitStep:
    """Strang splitting of the couplings from all that acts on one spin.

    Offsets and fields turn each spin exactly, so the error comes only through the couplings, which
    are hundreds of times slower. It falls with the square of `substeps`.
    """

    def __init__(self, molecule: Molecule, slice_seconds: float, substeps: int = 1) -> None:
        step = slice_seconds / substeps
        self._substeps, self._gain = substeps, np.pi * step
        self._spins = molecule.channels, self._gain * molecule.offsets_hz
        self._half = np.exp(-0.5j * step * molecule.coupling_energies)

    def propagator(self, rf_hz: NDArray) -> NDArray:
        return self.path(rf_hz, [len(rf_hz)])[0]

    def path(self, rf_hz: NDArray, stops: Sequence[int]) -> NDArray:
        """The propagator after each of these rising numbers of slices."""
        fields, whole, product = self._fields(rf_hz), self._half**2, np.diag(self._half)
        found = np.empty((len(stops), *product.shape), complex)
        for k, (start, stop) in enumerate(pairwise([0, *(self._substeps * n for n in stops)])):
            _kernels.forward(fields[start:stop], *self._spins, whole, product)
            found[k] = product
        return self._half.conj()[:, None] * found

    def slopes(self, rf_hz: NDArray, propagator: NDArray, adjoint: NDArray) -> NDArray:
        """d/dx + i d/dy of Re tr(adjoint^H propagator), for each entry of `rf_hz`."""
        fields, half = self._fields(rf_hz), self._half[:, None]
        slopes = np.zeros_like(fields)
        ends = (np.ascontiguousarray(half * end) for end in (propagator, adjoint))
        _kernels.backward(fields, *self._spins, self._half**-2, *ends, slopes)
        return self._gain * slopes.reshape(-1, self._substeps, fields.shape[1]).sum(axis=1)

    def _fields(self, rf_hz: NDArray) -> NDArray:
        return np.repeat(self._gain * np.asarray(rf_hz, complex), self._substeps, axis=0)


def dense_propagator(molecule: Molecule, rf_hz: NDArray, slice_seconds: float) -> NDArray:
    """The product of `scipy.linalg.expm` of each slice's whole Hamiltonian."""
    drift = np.diag(np.pi * molecule.signs @ molecule.offsets_hz + molecule.coupling_energies)
    transverse, product = paulis(molecule.n_spins)[:, :2], np.eye(len(drift), dtype=complex)
    for rows in row_chunks(len(rf_hz), 64 * drift.size):
        felt = rf_hz[rows][:, molecule.channels]
        radio = np.pi * np.tensordot(np.stack([felt.real, felt.imag], axis=2), transverse)
        for step in expm(-1j * slice_seconds * (drift + radio)):
            product = step @ product
    return product


def on_spin(matrix: NDArray, spin: int, n_spins: int) -> NDArray:
    """A one-spin operator as a matrix on them all."""
    return reduce(np.kron, [np.eye(2**spin), matrix, np.eye(2 ** (n_spins - spin - 1))])


@cache
def paulis(n_spins: int) -> NDArray:
    """X, Y and Z of each spin, (n, 3, 2^n, 2^n)."""
    axes = [Gate(axis, (0,)).matrix() for axis in "xyz"]
    return np.array([[on_spin(axis, j, n_spins) for axis in axes] for j in range(n_spins)])


def circuit_unitary(circuit: Circuit, binding: Sequence[float] = ()) -> NDArray:
    """The matrix of a small circuit whose angles are constants, or features of `binding`."""
    n = circuit.n_qubits
    product = np.eye(2**n, dtype=complex).reshape([2] * n + [-1])
    for gate in circuit.gates:
        angle = binding[min(gate.angle.features)] if gate.angle and gate.angle.features else None
        matrix = gate.matrix(angle)
        moved = np.moveaxis(product, gate.touched, range(len(gate.touched)))
        part = moved[tuple(value for _, value in gate.controls)]
        part[...] = (matrix @ part.reshape(len(matrix), -1)).reshape(part.shape)
    return product.reshape(2**n, -1)


def z_rotations(molecule: Molecule, angles: NDArray) -> NDArray:
    """The diagonal of rz(angles[..., j]) on every spin j."""
    return np.exp(-0.5j * angles @ molecule.signs.T)


def gate_fidelity(target: NDArray, actual: NDArray) -> float:
    """The average gate fidelity (|tr(target^H actual)|^2 + d) / (d^2 + d)."""
    d = len(target)
    return float((abs(np.vdot(target, actual)) ** 2 + d) / (d * d + d))
