"""Quantum states as rows: vectors, density matrices or the circuits that prepare them."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits._angles import feature
from qurious.circuits._circuit import Circuit
from qurious.circuits._import import from_qiskit
from qurious.circuits._library import amplitude_encoding
from qurious.circuits._rows import QuantumRows
from qurious.errors import InputError

_TOLERANCE = 1e-4  # of a norm or a trace; it lets in states that were saved in single precision
_DECIMALS = 13  # a global phase changes only the digits after these
# The amplitude that is made positive is the first with this share of the largest. No state's
# symmetry gives that ratio, so rounding cannot decide the choice.
_LEADING_SHARE = 0.618


class Preparation(NamedTuple):
    """`circuit` makes the states at `rows` on its first qubits, one from each row of `X`."""

    rows: NDArray
    circuit: Circuit
    X: NDArray


class States(QuantumRows):
    """Quantum states, as the rows for a model. Their global phases are dropped.

    Parameters
    ----------
    states
        State vectors of the shape (n_states, 2^n), or density matrices of the shape (n_states,
        2^n, 2^n), in which qubit 0 is the leftmost bit. Or a list of circuits with no free
        parameters, ours or Qiskit's, which may be wide. A list of Qiskit's `Statevector` or
        `DensityMatrix` is converted from Qiskit's bit order, but their bare arrays are not.

    Attributes
    ----------
    kind
        "vectors", "density matrices" or "circuits".

    Raises
    ------
    InputError
        For states of different sizes, and for one that is not normalised or not physical.

    Notes
    -----
    On a Qiskit device, or a simulator with gate noise, a vector is loaded with 2^n - n - 1
    two-qubit gates before routing. A density matrix is loaded as a pure state of up to 2n qubits.

    Examples
    --------
    >>> States([[1, 0, 0, 0], [0, 0.6, 0.8j, 0]])
    <States: 2 vectors of 2 qubits>
    """

    def __init__(self, states: Any) -> None:
        if isinstance(states, States):
            states = states._items
        if not np.iterable(states) or not len(items := [*map(_from_qiskit, states)]):
            raise InputError(
                "states must be a list or an array with one state or more, "
                f"but it was {states!r:.60}."
            )
        if any(isinstance(item, Circuit) for item in items):
            self.kind, n_qubits = "circuits", _check_circuits(items)
        else:
            items = [_as_array(item, row) for row, item in enumerate(items)]
            n_qubits = _check_shapes(items)
            is_pure = items[0].ndim == 1
            self.kind = "vectors" if is_pure else "density matrices"
            check = _check_vector if is_pure else _check_density
            items = [_tidied(check(item, row)) for row, item in enumerate(items)]
        super().__init__(items, n_qubits)

    def to_numpy(self) -> NDArray:
        """Return the vectors or the density matrices as one array, which is real if they all are.

        Raises `InputError` for circuits.
        """
        if self.kind == "circuits":
            raise InputError("These states are circuits. Simulator().states gives their vectors.")
        return np.array(self._items.tolist())

    def preparations(self) -> list[Preparation]:
        """Return the states in groups, each of which one parametrised circuit prepares.

        Circuits that differ only in their angles form a group. Amplitudes are loaded, and a
        density matrix is loaded as a pure state of more qubits.
        """
        if self.kind != "circuits":
            X = self.to_numpy()
            X = X if self.kind == "vectors" else _purified(X)
            return [Preparation(np.arange(len(self)), amplitude_encoding(X.shape[1]), X)]
        groups = defaultdict[tuple, list[int]](list)
        for row, circuit in enumerate(self._items):
            groups[tuple((g.name, g.qubits, g.controls, g.entries) for g in circuit.gates)] += [row]
        return [_parametrised(np.array(rows), self._items[rows]) for rows in groups.values()]

    def __repr__(self) -> str:
        return f"<States: {len(self):,} {self.kind} of {self.n_qubits} qubits>"


def _from_qiskit(item: Any) -> Any:
    """Qiskit is recognised by its attributes, so that it is not imported for nothing."""
    if hasattr(item, "num_clbits"):
        return from_qiskit(item)
    return item.reverse_qargs().data if hasattr(item, "reverse_qargs") else item


def _check_circuits(items: list[Any]) -> int:
    for row, item in enumerate(items):
        if not isinstance(item, Circuit):
            raise InputError(f"states must all be circuits if one is, but state {row} was not.")
        if item.n_features or item.n_weights:
            raise InputError(
                f"The circuit of state {row} has free parameters. Give each angle as a number."
            )
        if item.n_qubits != items[0].n_qubits:
            raise InputError(
                f"states must have the same number of qubits, but state 0 has "
                f"{items[0].n_qubits} and state {row} has {item.n_qubits}."
            )
    return items[0].n_qubits


def _as_array(item: Any, row: int) -> NDArray:
    try:
        array = np.array(item, complex)
    except (TypeError, ValueError) as error:
        raise InputError(f"State {row} must be an array of numbers or a circuit: {error}") from None
    if not np.isfinite(array).all():
        raise InputError(f"State {row} must be finite, but it has NaN or inf.")
    return array[:, 0] if array.shape[1:] == (1,) else array  # a ket may be a column


def _check_shapes(items: list[NDArray]) -> int:
    shape = items[0].shape
    for row, item in enumerate(items):
        if item.shape != shape:
            raise InputError(
                f"states must all have one shape, but state 0 has {shape} and state {row} has "
                f"{item.shape}."
            )
    size = shape[0] if shape else 0
    if shape not in [(size,), (size, size)] or size < 2 or size & (size - 1):
        raise InputError(
            "states must have the shape (n_states, 2^n) or (n_states, 2^n, 2^n), but it was "
            f"{(len(items), *shape)}.{'' if shape else ' Put a single state in a list.'}"
        )
    return size.bit_length() - 1


def _check_vector(vector: NDArray, row: int) -> NDArray:
    if abs((norm := np.linalg.norm(vector)) - 1) > _TOLERANCE:
        raise InputError(
            f"Each state must be normalised, but state {row} has a norm of {norm:.6g}. "
            "Divide each vector by its norm."
        )
    sizes = abs(vector)
    leading = vector[np.argmax(sizes >= _LEADING_SHARE * sizes.max())]
    return vector * (abs(leading) / leading / norm)


def _check_density(matrix: NDArray, row: int) -> NDArray:
    if abs(matrix - matrix.conj().T).max() > _TOLERANCE:
        raise InputError(f"A density matrix must be Hermitian, but that of state {row} is not.")
    if abs((trace := matrix.trace().real) - 1) > _TOLERANCE:
        raise InputError(
            f"Each state must be normalised, but state {row} has a trace of {trace:.6g}. "
            "Divide each matrix by its trace."
        )
    try:
        np.linalg.cholesky(matrix + _TOLERANCE * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        raise InputError(
            f"A density matrix must have no negative eigenvalue, but that of state {row} has "
            f"{np.linalg.eigvalsh(matrix)[0]:.3g}."
        ) from None
    return matrix / trace


def _tidied(array: NDArray) -> NDArray:
    array = array.round(_DECIMALS) + 0.0  # which turns -0 into 0
    array = array if array.imag.any() else array.real.copy()
    array.flags.writeable = False
    return array


def _purified(matrices: NDArray) -> NDArray:
    """Pure states whose first qubits are in these mixed states, with as few others as will do."""
    chances, vectors = np.linalg.eigh(matrices)
    rank = int((chances > 1e-10).sum(axis=1).max())
    kept = 1 << (rank - 1).bit_length()
    roots = np.sqrt(chances[:, None, -kept:].clip(min=0))
    return (vectors[:, :, -kept:] * roots).reshape(len(matrices), -1)


def _parametrised(rows: NDArray, circuits: NDArray) -> Preparation:
    gates = list(circuits[0].gates)
    turning = [i for i, gate in enumerate(gates) if gate.angle]
    for column, i in enumerate(turning):
        gates[i] = replace(gates[i], angle=feature(column))
    angles = [[circuit.gates[i].angle.constant for i in turning] for circuit in circuits]
    return Preparation(rows, Circuit(circuits[0].n_qubits, tuple(gates)), np.array(angles, float))
