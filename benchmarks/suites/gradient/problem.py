"""The job that every contender does.

Each layer applies ry(x[q]), rz(w[layer, q, 0]) and ry(w[layer, q, 1]) to every qubit q, then a
chain of cz or a ring of cx. A row's value is the mean of Z on qubit 0, or on all qubits at once.
"""

import numpy as np


class Problem:
    def __init__(self, qubits: int, layers: int, rows: int, ring: bool, all_z: bool) -> None:
        self.qubits, self.layers, self.ring = qubits, layers, ring
        self.pairs = [(q, (q + 1) % qubits) for q in range(qubits if ring else qubits - 1)]
        self.observed = list(range(qubits if all_z else 1))
        self.pauli = ("Z" * len(self.observed)).ljust(qubits, "I")
        # RandomState, because its stream is the same in every version of NumPy.
        random = np.random.RandomState(0)
        self.X = random.uniform(-np.pi, np.pi, (rows, qubits))
        self.w = random.uniform(-np.pi, np.pi, (layers, qubits, 2))
        self.y = random.choice([-1.0, 1.0], rows)

    def results(self, values: np.ndarray, jacobian: np.ndarray) -> dict:
        """The loss and its gradient, from each row's value and derivatives."""
        errors, n = values - self.y, len(values)
        loss, gradient = errors.dot(errors) / n, errors.dot(jacobian) * (2 / n)
        return {"values": values, "loss": loss, "gradient": gradient}
