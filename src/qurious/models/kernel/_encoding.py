"""From raw rows to the angles of registers: copies of one circuit that do not interact."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, expand_loads, feature, template, weight
from qurious.models._scaling import Scaler, Unscaled


@dataclass(frozen=True, eq=False)
class Encoding:
    """How a row becomes the angles of its registers, which are copies of one `circuit`.

    Register r takes its own share of the columns that `scaler` gives, and the weights `weights[r]`.
    """

    circuit: Circuit
    scaler: Scaler | Unscaled
    weights: NDArray
    is_complex: bool = False

    @property
    def n_registers(self) -> int:
        """The copies of the circuit that share a row."""
        return len(self.weights)

    @property
    def n_features(self) -> int:
        """The features of all the registers together."""
        return self.n_registers * self.circuit.n_features

    @cached_property
    def shares_weights(self) -> bool:
        """Whether all the registers have the same weights."""
        return bool((self.weights == self.weights[0]).all())

    def features(self, X: NDArray) -> NDArray:
        """The scaled rows, as (n_rows, n_registers, n_features). Spare features are zeros."""
        scaled = self.scaler(X)
        rows = np.zeros((len(X), self.n_features), complex if self.is_complex else float)
        rows[:, : scaled.shape[1]] = scaled
        return rows.reshape(len(X), self.n_registers, -1)

    def bindings(self, features: NDArray) -> tuple[Circuit, NDArray]:
        """The register with one column for each angle, and (n_rows, n_registers, n_angles).

        The registers' weights are in those angles, so one job can run them all.
        """
        n_rows, n_registers, width = features.shape
        expanded, rows = expand_loads(self.circuit, features.reshape(-1, width))
        circuit, angles, _ = template(expanded)
        if self.shares_weights:
            return circuit, angles.evaluate(rows, self.weights[0]).reshape(n_rows, n_registers, -1)
        parts = [angles.evaluate(rows[r::n_registers], w) for r, w in enumerate(self.weights)]
        return circuit, np.stack(parts, axis=1)


@lru_cache(maxsize=16)
def angle_register(n_qubits: int, entangle: bool) -> Circuit:
    """ry(w_j x_j) on qubit j, in two halves with cz on the pairs (0, 1), (2, 3), ... between them.

    Gates after the last feature would cancel in a fidelity, so the cz has to stand inside.
    """
    entangle = entangle and n_qubits > 1
    turns = Circuit(n_qubits)
    for q in range(n_qubits):
        turns = turns.ry(q, weight(q) * feature(q) / (1 + entangle))
    if not entangle:
        return turns
    circuit = turns
    for q in range(0, n_qubits - 1, 2):
        circuit = circuit.cz(q, q + 1)
    return circuit.then(turns)
