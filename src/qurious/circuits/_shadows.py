"""Records of Pauli measurements as rows."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from qurious.circuits._rows import QuantumRows
from qurious.errors import InputError

_ALLOWED = {
    "bases": (3, "0, 1 or 2, for X, Y or Z"),
    "bits": (2, "0 for the eigenvalue +1, or 1 for -1"),
}


class Shadows(QuantumRows):
    """Classical shadows (Huang, Kueng and Preskill, arXiv:2002.08953), as the rows for a model.

    A snapshot measures each qubit of one copy of a state. The bases need not be random.

    Parameters
    ----------
    bases
        The axis of each measurement, of the shape (n_states, n_snapshots, n_qubits), with 0, 1 and
        2 for X, Y and Z. In a list of (n_snapshots, n_qubits) arrays, each state may have its own
        number of snapshots.
    bits
        The outcomes, in the same shape: 0 for the eigenvalue +1, and 1 for -1.

    Raises
    ------
    InputError
        For shapes that disagree, and for a code that is out of range.

    Examples
    --------
    >>> Shadows([[[0, 2], [1, 1]], [[2, 2]]], [[[0, 1], [1, 1]], [[0, 0]]])
    <Shadows: 2 states of 2 qubits, 1 to 2 snapshots each>
    """

    def __init__(self, bases: Any, bits: Any) -> None:
        axes, outcomes = _per_state("bases", bases), _per_state("bits", bits)
        if len(axes) != len(outcomes):
            raise InputError(
                f"bases and bits must be for the same states, but bases has {len(axes):,} and bits "
                f"has {len(outcomes):,}."
            )
        n_qubits = axes[0].shape[1]
        for row, (codes, outcome) in enumerate(zip(axes, outcomes, strict=True)):
            if codes.shape != outcome.shape:
                raise InputError(
                    f"bases and bits must have one shape, but for state {row} they have "
                    f"{codes.shape} and {outcome.shape}."
                )
            if codes.shape[1] != n_qubits:
                raise InputError(
                    f"States must have the same number of qubits, but state 0 has {n_qubits} and "
                    f"state {row} has {codes.shape[1]}."
                )
            codes += codes + outcome
            codes.flags.writeable = False
        super().__init__(axes, n_qubits)

    @classmethod
    def from_pennylane(cls, results: Iterable[Any]) -> Self:
        """Make `Shadows` from PennyLane's measurements.

        Parameters
        ----------
        results
            For each state, the (bits, recipes) of `qml.classical_shadow`, or a `ClassicalShadow`.
        """
        pairs = [(r.bits, r.recipes) if hasattr(r, "recipes") else r for r in results]
        if any(len(pair) != 2 or np.ndim(pair[0]) != 2 for pair in pairs):
            raise InputError(
                "results must have, for each state, bits and recipes of the shape (n_snapshots, "
                "n_qubits). Put a single state's result in a list."
            )
        return cls([recipes for _, recipes in pairs], [bits for bits, _ in pairs])

    @classmethod
    def from_qiskit(cls, results: Iterable[Any], bases: Any) -> Self:
        """Make `Shadows` from Qiskit's samples, with a snapshot for every shot.

        Classical bit k must hold qubit k, which is then our qubit k. A setting is one choice of an
        axis for every qubit.

        Parameters
        ----------
        results
            An item for each state: the result of one pub, or its `BitArray`, with a parameter
            binding for each setting. Or a list with one result, `BitArray` or dictionary of counts
            for each setting.
        bases
            The axes, of the shape (n_states, n_settings, n_qubits), or (n_settings, n_qubits) if
            all the states share them. Column k is for qubit k.

        Examples
        --------
        >>> Shadows.from_qiskit([[{"00": 3, "11": 2}, {"01": 5}]], [[2, 2], [0, 1]])
        <Shadows: 1 states of 2 qubits, 10 snapshots each>
        """
        found = [_settings(result) for result in results]
        shared = len(bases) and np.ndim(bases[0]) == 1
        chosen = _per_state("bases", [bases] * len(found) if shared else bases)
        if (given := [*map(len, chosen)]) != (measured := [*map(len, found)]):
            raise InputError(
                "bases must have a row for each setting of each state, but the results have "
                f"{measured!s:.60} settings, and bases has {given!s:.60}."
            )
        pairs = zip(chosen, found, strict=True)
        repeated = [axes.repeat([*map(len, shots)], axis=0) for axes, shots in pairs]
        return cls(repeated, [np.concatenate(shots) for shots in found])

    @property
    def n_snapshots(self) -> NDArray:
        """The number of snapshots of each state."""
        return np.array([len(codes) for codes in self._items], int)

    def snapshots(self, row: int) -> tuple[NDArray, NDArray]:
        """Return the bases and the bits of one state, each of the shape (n_snapshots, n_qubits)."""
        return self._items[row] >> 1, self._items[row] & 1

    def __repr__(self) -> str:
        counts = self.n_snapshots if len(self) else [0]
        each = " to ".join(f"{n:,}" for n in sorted({min(counts), max(counts)}))
        return f"<Shadows: {len(self):,} states of {self.n_qubits} qubits, {each} snapshots each>"


def _per_state(name: str, given: Any) -> list[NDArray]:
    """Checked copies in bytes, made one at a time so that large records take little memory."""
    (limit, meaning), arrays = _ALLOWED[name], []
    wanted = f"{name} must have the shape (n_states, n_snapshots, n_qubits), with none of them 0"
    for row, item in enumerate(given if np.iterable(given) else ()):
        try:
            array = np.asarray(item)
        except ValueError:
            raise InputError(
                f"{wanted}, but the snapshots of state {row} differ in their numbers of qubits."
            ) from None
        if array.ndim != 2 or not array.size:
            raise InputError(f"{wanted}, but state {row} has the shape {array.shape}.")
        is_valid = np.any([array == code for code in range(limit)], axis=0)
        if not is_valid.all():
            wrong = array[~is_valid].tolist()[0]
            raise InputError(f"{name} must be {meaning}, but state {row} has {wrong!r}.")
        arrays.append(array.astype(np.uint8))
    if not arrays:
        raise InputError(f"{wanted}, but it has no states.")
    return arrays


def _settings(result: Any) -> list[NDArray]:
    """(n_shots, n_qubits) bits for each setting in one of Qiskit's results."""
    if isinstance(result, Mapping):
        seen = [[int(bit) for bit in key.replace(" ", "")[::-1]] for key in result]
        return [np.repeat(seen, list(result.values()), axis=0)]
    if hasattr(result, "join_data"):
        result = result.join_data()
    if hasattr(result, "num_bits"):
        bits = np.unpackbits(result.array, axis=-1)[..., ::-1][..., : result.num_bits]
        return list(bits.reshape(-1, result.num_shots, result.num_bits))
    if isinstance(result, str) or not np.iterable(result):
        raise InputError(f"results must hold Qiskit's samples or counts, not {result!r:.60}.")
    return [setting for part in result for setting in _settings(part)]
