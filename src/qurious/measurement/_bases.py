"""Group observables into bases, so that they share their shots."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qurious.circuits import Circuit, per_circuit
from qurious.errors import InputError

_AXES = str.maketrans("01", "ZZ")
_ROTATED = str.maketrans("XY", "ZZ")


class Basis(NamedTuple):
    """One basis: a `circuit` that ends in its rotations, and the observables that it measures.

    `diagonals` are those observables after the rotations, and `columns` are their numbers.
    """

    circuit: Circuit
    diagonals: tuple[str, ...]
    columns: list[int]


@per_circuit
def bases(circuit: Circuit, observables: tuple[str, ...]) -> list[Basis]:
    """Return a short list of bases that between them measure all the observables."""
    return [
        Basis(_rotated(circuit, axes), tuple(observables[c].translate(_ROTATED) for c in cs), cs)
        for axes, cs in first_fit(observables, circuit.n_qubits)
    ]


def first_fit(observables: Sequence[str], n_qubits: int) -> list[tuple[dict[int, str], list[int]]]:
    """Each group's axis for each qubit, and the positions of its observables."""
    if not observables:
        raise InputError("At least one observable is needed.")
    groups: list[tuple[dict[int, str], list[int]]] = []
    for column, observable in enumerate(observables):
        check_string(observable, n_qubits)
        wanted = {q: axis for q, axis in enumerate(observable.translate(_AXES)) if axis != "I"}
        for axes, columns in groups:
            if all(axes.get(q, axis) == axis for q, axis in wanted.items()):
                axes.update(wanted)
                columns.append(column)
                break
        else:
            groups.append((wanted, [column]))
    return groups


def _rotated(circuit: Circuit, axes: dict[int, str]) -> Circuit:
    for q, axis in sorted(axes.items()):
        if axis != "Z":
            circuit = circuit.h(q) if axis == "X" else circuit.rx(q, np.pi / 2)
    return circuit


def check_string(observable: str, n_qubits: int) -> None:
    """Raise `InputError` unless it has a known letter for each qubit."""
    if not (
        isinstance(observable, str)
        and len(observable) == n_qubits
        and set(observable) <= set("IXYZ01")
    ):
        raise InputError(
            f"An observable must have one of I, X, Y, Z, 0 or 1 for each of the {n_qubits} qubits, "
            f"such as {'Z'.ljust(n_qubits, 'I')!r}, but it was {observable!r}."
        )
