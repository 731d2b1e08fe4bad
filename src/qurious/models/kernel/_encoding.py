"""From raw rows to the angles of registers: copies of one circuit that do not interact."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qurious import circuits
from qurious.circuits import Circuit, check_index, expand_loads, feature, template, weight
from qurious.errors import check_choice
from qurious.models._ansatz import takes_states
from qurious.models._scaling import Scaler, Unscaled

NAMES = ("auto", "angle", "zz", "amplitude")
_USUAL_QUBITS = 4


@dataclass(frozen=True, eq=False)
class Encoding:
    """Register r takes its own share of the scaled columns, and the weights `weights[r]`."""

    circuit: Circuit
    scaler: Scaler | Unscaled
    weights: NDArray
    is_complex: bool = False

    @property
    def n_registers(self) -> int:
        return len(self.weights)

    def features(self, X: NDArray) -> NDArray:
        """(n_rows, n_registers, n_features). A last register that is not full gets zeros."""
        shape = len(X), self.n_registers, self.circuit.n_features
        scaled = self.scaler(X)[:, : shape[1] * shape[2]]
        rows = np.zeros((len(X), shape[1] * shape[2]), complex if self.is_complex else float)
        rows[:, : scaled.shape[1]] = scaled
        return rows.reshape(shape)

    def settings(self, features: NDArray) -> tuple[Circuit, NDArray]:
        """The register with one column for each angle, and (n_rows, n_registers, n_angles)."""
        parts = []
        for rows, weights in zip(features.swapaxes(0, 1), self.weights, strict=True):
            expanded, rows = expand_loads(self.circuit, rows)
            circuit, angles, _ = template(expanded)
            parts.append(angles.evaluate(rows, weights))
        return circuit, np.stack(parts, axis=1)


@lru_cache(maxsize=16)
def angle_register(n_qubits: int, entangle: bool) -> Circuit:
    """ry(w_j x_j) on qubit j, in two halves with a chain of cz between them.

    Gates after the last feature would cancel in a fidelity, so the chain has to stand inside.
    """
    entangle = entangle and n_qubits > 1
    turns = Circuit(n_qubits)
    for q in range(n_qubits):
        turns = turns.ry(q, weight(q) * feature(q) / (1 + entangle))
    circuit = turns
    for q in range(n_qubits - 1 if entangle else 0):
        circuit = circuit.cz(q, q + 1)
    return circuit.then(turns) if entangle else turns


def design(
    choice: str | Circuit,
    X: NDArray,
    sample_weight: NDArray | None,
    *,
    n_qubits: int | None,
    entangle: bool,
) -> Encoding:
    """Suit an encoding to unlabelled rows."""
    check_choice("encoding, if not a Circuit,", choice, NAMES)
    width = X.shape[1]
    if np.iscomplexobj(X) or takes_states(choice):
        circuit = circuits.amplitude_encoding(width)
        return Encoding(circuit, Unscaled(), np.ones((1, 0)), np.iscomplexobj(X))
    n = _USUAL_QUBITS if n_qubits is None else check_index("n_qubits", n_qubits, least=1)
    circuit = angle_register(n, entangle)
    n_features = max(width, n)
    scaler = replace(Scaler.fit(X, sample_weight, n_features), gain=1.5 / n_features**0.5)
    return Encoding(circuit, scaler, np.ones((-(-n_features // n), circuit.n_weights)))
