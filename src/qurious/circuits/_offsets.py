"""Derivatives by a row's features, as derivatives by further weights.

Each feature gets a weight added to it. Where those offsets are 0 the circuit is the same, so
whatever can differentiate by weights, by the adjoint method or by shifts, can do so by inputs.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits._angles import Angle, feature, weight
from qurious.circuits._circuit import Circuit, per_circuit
from qurious.circuits._loading import expand_loads, pull_back_loads, without_zeros
from qurious.errors import DeviceError, InputError


class InputOffsets(NamedTuple):
    """`circuit`, `X` and `w` give the values that `original` gives for `rows`.

    The offsets follow the first `n_weights` entries of `w`.
    """

    circuit: Circuit
    X: NDArray
    w: NDArray
    original: Circuit
    rows: NDArray
    n_weights: int

    @staticmethod
    def of(
        circuit: Circuit, X: NDArray, w: NDArray, *, exact: bool, frozen: bool
    ) -> "InputOffsets":
        """Return the circuit, rows and weights with offsets of zero added to the features.

        `exact` is the device's. If `frozen`, the gates' own weights need no derivatives.
        """
        if X.dtype.kind == "c":
            raise InputError("Derivatives by the rows need real rows, but they were complex.")
        if circuit.loads and not exact:
            raise DeviceError(
                "Derivatives by amplitudes need the exact Simulator(): where amplitudes are small, "
                "they would be all shot noise. Encode the rows as angles instead."
            )
        rows = without_zeros(circuit, X) if circuit.loads else X
        plain, columns = expand_loads(circuit, rows)
        if frozen:
            columns = np.hstack([columns[:, : plain.n_features], np.tile(w, (len(X), 1))])
        padded = np.concatenate([w, np.zeros(plain.n_features)])
        return InputOffsets(_offset(plain, len(w), frozen), columns, padded, circuit, rows, len(w))

    def by_inputs(self, jacobian: NDArray) -> NDArray:
        """Each row's derivatives by its features, from those by `w`."""
        return pull_back_loads(self.original, self.rows, jacobian[:, self.n_weights :])


@per_circuit
def _offset(circuit: Circuit, first: int, frozen: bool) -> Circuit:
    """Add weight `first + i` to feature i. Frozen weights become further features."""

    def old(j: int) -> Angle:
        return feature(circuit.n_features + j) if frozen else weight(j)

    def offset(i: int) -> Angle:
        return feature(i) + weight(first + i)

    gates = [
        replace(gate, angle=gate.angle.substitute(old, offset)) if gate.angle else gate
        for gate in circuit.gates
    ]
    return Circuit(circuit.n_qubits, tuple(gates))
