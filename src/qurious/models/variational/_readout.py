"""From a circuit's expectations to one score for each class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, cycle, islice, product

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Observables, PauliSum, defer


@dataclass(frozen=True, eq=False)
class Readout:
    """The score of class c is scale[c] * <observables[columns[c]]> + offset[c].

    Two classes read the same observable with opposite `signs`, which their scales start from.
    """

    observables: Observables
    columns: NDArray
    signs: NDArray
    scale: NDArray
    offset: NDArray

    @staticmethod
    def start(circuit: Circuit, n_classes: int, gain: float, given: Observables = ()) -> Readout:
        """The classes take the `given` observables in turn, or else the usual ones."""
        choices = given or _paulis(circuit)
        if n_classes == 2 and len(given) < 2:
            return _readout(choices, np.array([0, 0]), np.array([-1.0, 1.0]), gain)
        return _readout(choices, np.arange(n_classes), np.ones(n_classes), gain)

    def grown(self, circuit: Circuit, is_old: NDArray, gain: float, given: Observables) -> Readout:
        """Make room for new classes, at the positions where `is_old` is false."""
        columns, signs = np.empty(len(is_old), int), np.ones(len(is_old))
        columns[~is_old] = len(self.observables) + np.arange((~is_old).sum())
        columns[is_old], signs[is_old] = self.columns, self.signs
        readout = _readout(given or _paulis(circuit), columns, signs, gain)
        readout.scale[is_old], readout.offset[is_old] = self.scale, self.offset
        return readout

    def tuned(self, scale: NDArray, offset: NDArray) -> Readout:
        """Return the same read-out with these scales and offsets."""
        return Readout(self.observables, self.columns, self.signs, scale, offset)

    def read(self, values: NDArray) -> NDArray:
        """Return the value of each class's observable, as (n_rows, n_classes)."""
        return values.T.take(self.columns, axis=0).T

    def scores(self, values: NDArray) -> NDArray:
        """Turn the (n_rows, n_observables) values into (n_rows, n_classes) scores."""
        return self.read(values) * self.scale + self.offset

    def pull_back(self, by_score: NDArray) -> NDArray:
        """Turn derivatives by the scores into derivatives by the observables."""
        return by_score.dot(
            np.equal.outer(self.columns, range(len(self.observables))) * self.scale[:, None]
        )


def _readout(
    choices: Iterable[str | PauliSum], columns: NDArray, signs: NDArray, gain: float
) -> Readout:
    observables = tuple(islice(cycle(choices), columns.max() + 1))
    return Readout(observables, columns, signs, gain * signs, np.zeros(len(signs)))


def _paulis(circuit: Circuit) -> Iterator[str]:
    """Every Pauli string on the qubits not post-selected: those of Z first, short before long."""
    n = circuit.n_qubits
    free = [q for q in range(n) if defer(circuit).keep[q] == "I"] or [0]
    for alphabet in ("Z", "XYZ"):
        for size in range(1, len(free) + 1):
            for qubits in combinations(free, size):
                for letters in product(alphabet, repeat=size):
                    if alphabet == "Z" or set(letters) != {"Z"}:
                        chosen = dict(zip(qubits, letters, strict=True))
                        yield "".join(chosen.get(q, "I") for q in range(n))
