"""Noise that follows a gate, as an exact channel and as random Pauli errors."""

from itertools import product
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.engine._rotations import X, Y, Z

_LEAST_SIGNAL = 1e-6  # a channel that leaves less would need errors without end

# A Pauli error, as an axis or 0 for each of a channel's qubits, and its Poisson rate. Each time
# that it may occur, the Pauli operators that anticommute with it shrink by exp(-2 rate).
PauliErrors = list[tuple[tuple[int, ...], float]]


class Depolarizing(NamedTuple):
    """Noise that, with `probability`, leaves the `qubits` together fully mixed."""

    qubits: tuple[int, ...]
    probability: float

    def matrix(self) -> NDArray:
        """Return its action on a density matrix, indexed by the qubits' kets and then bras."""
        trace = np.eye(size := 2 ** len(self.qubits)).ravel()
        mixing = np.outer(trace, trace) / size
        return (1 - self.probability) * np.eye(size**2) + self.probability * mixing

    def pauli_errors(self) -> PauliErrors:
        """Return the Pauli errors that have the same effect, each with its rate."""
        rate = _rate(1 - self.probability) * 2 / 4 ** len(self.qubits)
        return [(axes, rate) for axes in product(range(4), repeat=len(self.qubits)) if any(axes)]


class Relaxation(NamedTuple):
    """Noise that leaves a qubit the share `population` of its 1, and `coherence` of its X and Y."""

    qubits: tuple[int, ...]
    population: float
    coherence: float

    def matrix(self) -> NDArray:
        """Return its action on the qubit's density matrix."""
        matrix = np.diag([1, self.coherence, self.coherence, self.population])
        matrix[0, 3] = 1 - self.population
        return matrix

    def pauli_errors(self) -> PauliErrors:
        """Return Pauli errors that shrink X, Y and Z as it does, without its drift towards 0."""
        flips = _rate(sqrt(self.population))
        return [((X,), flips), ((Y,), flips), ((Z,), max(0, _rate(self.coherence) - flips))]


#: Any noise that can follow a gate.
Channel = Depolarizing | Relaxation


def _rate(signal: float) -> float:
    return -log(max(signal, _LEAST_SIGNAL)) / 2
