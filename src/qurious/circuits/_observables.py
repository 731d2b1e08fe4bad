"""Observables: strings with one letter a qubit, and weighted sums of those.

The letters are I, X, Y, Z and the projectors 0 and 1.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from numbers import Complex
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qurious._lazy import import_extra
from qurious.circuits._angles import Angle
from qurious.circuits._circuit import Circuit
from qurious.errors import InputError

_ROUNDING = 1e-10  # of the largest coefficient: a smaller imaginary part is rounding error
_EIGENVALUES = {"I": (1.0, 1.0), "Z": (1.0, -1.0), "0": (1.0, 0.0), "1": (0.0, 1.0)}
_OTHER_PROJECTORS = {  # a SparseObservable's, as sums
    "+": [("I", 0.5), ("X", 0.5)],
    "-": [("I", 0.5), ("X", -0.5)],
    "r": [("I", 0.5), ("Y", 0.5)],
    "l": [("I", 0.5), ("Y", -0.5)],
}


@dataclass(frozen=True)
class PauliSum:
    """A sum of strings, each times its coefficient: a number, or an expression of weights."""

    terms: tuple[tuple[str, Angle], ...]

    @staticmethod
    def of(observable: Observable) -> PauliSum:
        """Convert a string, a mapping from strings to coefficients, or a Qiskit operator.

        A `SparsePauliOp`, `Pauli` or `SparseObservable` is read in Qiskit's order, with qubit 0
        rightmost. Raises `InputError` unless it is Hermitian and its coefficients read no feature.
        """
        if isinstance(observable, PauliSum):
            return observable
        totals: dict[str, Any] = defaultdict(float)
        for string, coefficient in _pairs(observable):
            if not (isinstance(string, str) and isinstance(coefficient, Complex | Angle)):
                raise InputError(
                    "A term must be a string, and its coefficient must be a number or an "
                    f"expression of weight(j), but one was {string!r}: {coefficient!r}."
                )
            totals[string] += coefficient
        if not totals:
            raise InputError("An observable needs at least one term.")
        size = max(0 if isinstance(c, Angle) else abs(c) for c in totals.values())
        for string, c in totals.items():
            if c.features if isinstance(c, Angle) else not abs(c.imag) <= _ROUNDING * size < np.inf:
                raise InputError(
                    f"The coefficient of {string} must be real, finite and the same for every row, "
                    f"but it was {c}."
                )
        return PauliSum(tuple((s, Angle.of(getattr(c, "real", c))) for s, c in totals.items()))

    def __hash__(self) -> int:
        return hash(tuple([string for string, _ in self.terms]))  # hashing angles is slow

    def __repr__(self) -> str:
        return f"PauliSum({dict(self.terms)})"


#: A string of I, X, Y, Z, 0 and 1 with qubit 0 leftmost, a dictionary from such strings to their
#: coefficients, or a Qiskit operator in Qiskit's order.
Observable: TypeAlias = str | Mapping[str, complex | Angle] | PauliSum | Any
#: Observables as `as_observables` returns them.
Observables: TypeAlias = tuple[str | PauliSum, ...]


def is_qiskit_operator(value: object) -> bool:
    """Whether it is one of the operators that `PauliSum.of` reads, without importing Qiskit."""
    return type(value).__name__ in ("Pauli", "SparseObservable", "SparsePauliOp")


def as_observables(given: Any) -> Observables:
    """One observable or several, as strings and sums."""
    if type(given) not in (tuple, list) and (
        isinstance(given, str | Mapping) or is_qiskit_operator(given) or not np.iterable(given)
    ):
        given = (given,)
    return tuple([one if isinstance(one, str) else PauliSum.of(one) for one in given])


def trained_coefficients(observables: Iterable[str | PauliSum]) -> list[int]:
    """The indices of the weights in the sums' coefficients."""
    sums = (one for one in observables if isinstance(one, PauliSum))
    return sorted({j for one in sums for _, coefficient in one.terms for j in coefficient.weights})


def count_weights(circuit: Circuit, observables: Observables) -> int:
    """One more than the highest weight index, in the gates or in a sum's coefficients."""
    return max([circuit.n_weights - 1, *trained_coefficients(observables)]) + 1


def strings_in(observables: Iterable[str | PauliSum]) -> list[str]:
    """The strings, and those of the sums."""
    return [s for one in observables for s in ([one] if isinstance(one, str) else dict(one.terms))]


def support(observables: Iterable[str | PauliSum]) -> set[int]:
    """The qubits on which any of the observables acts."""
    return {q for string in strings_in(observables) for q, one in enumerate(string) if one != "I"}


def eigenvalues(diagonal: str, qubits: Sequence[int]) -> NDArray[np.float64]:
    """The factor that `qubits` give to a diagonal observable, for each of their 2^m outcomes."""
    values: NDArray = np.ones(1)
    for q in qubits:
        values = np.outer(values, _EIGENVALUES[diagonal[q]]).ravel()
    return values


def _pairs(observable: Observable) -> Iterable[tuple[str, Any]]:
    if isinstance(observable, str):
        return [(observable, 1.0)]
    if isinstance(observable, Mapping):
        return observable.items()
    if not is_qiskit_operator(observable):
        raise InputError(
            'An observable must be a string such as "ZI", a dictionary such as '
            f'{{"ZZ": 1.0, "XI": 0.5}} or a SparsePauliOp, but it was {observable!r:.60}.'
        )
    if type(observable).__name__ == "SparseObservable":
        return _sparse_pairs(observable)
    operator = import_extra("qiskit.quantum_info", "qiskit").SparsePauliOp(observable)
    if operator.parameters:
        raise InputError(
            f"Each coefficient of an operator must be a number, but it has "
            f"{list(operator.parameters)}. "
            'To train one, write a dictionary such as {"ZZ": weight(0)}.'
        )
    return [(label[::-1], coefficient) for label, coefficient in operator.to_list()]


def _sparse_pairs(observable: Any) -> Iterator[tuple[str, complex]]:
    """Its projectors on 0 and 1 stay whole, where Qiskit would expand n of them into 2^n terms."""
    for letters, qubits, coefficient in observable.to_sparse_list() or [("", [], 0)]:
        for parts in product(*(_OTHER_PROJECTORS.get(one, [(one, 1)]) for one in letters)):
            own = dict(zip(qubits, (letter for letter, _ in parts), strict=True))
            string = "".join(own.get(q, "I") for q in range(observable.num_qubits))
            yield string, coefficient * prod(factor for _, factor in parts)
