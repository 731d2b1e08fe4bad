"""Many Pauli strings at once, and their values: exact from states, or estimated from shadows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Shadows
from qurious.errors import InputError

EXACT = 1e14  # the shots that an exact value counts as, so that one formula serves all values


class Tally(NamedTuple):
    """The `sums` of Pauli strings' outcomes, each +1 or -1, and their `counts`.

    Both have the shape (n_states, n_strings).
    """

    sums: NDArray
    counts: NDArray

    @staticmethod
    def exact(values: NDArray) -> Tally:
        """Return a tally that stands for exact `values`, as if from very many shots."""
        return Tally(values * EXACT, np.full(values.shape, EXACT))

    @property
    def means(self) -> NDArray:
        """Each string's mean outcome for each state, or 0 where it was never measured."""
        return self.sums / np.maximum(self.counts, 1e-300)

    @property
    def overall_means(self) -> NDArray:
        """Each string's mean over the outcomes of all the states."""
        return self.sums.sum(axis=0) / np.maximum(self.counts.sum(axis=0), 1e-300)

    def add(self, rows: NDArray | slice, more: Tally) -> None:
        """Add the outcomes in `more` to these rows, in place."""
        self.sums[rows] += more.sums
        self.counts[rows] += more.counts

    def take(self, rows: NDArray | slice) -> Tally:
        """Return the tally of these rows."""
        return Tally(self.sums[rows], self.counts[rows])


@dataclass(frozen=True, eq=False)
class PauliStrings:
    """A list of Pauli strings, each on a few qubits.

    `factors` has a row for each: 3 * qubit + axis for its letters, in rising order after any -1s.
    """

    n_qubits: int
    factors: NDArray

    @staticmethod
    def on(
        n_qubits: int, supports: Iterable[Iterable[int]], others: Sequence[str] = ()
    ) -> PauliStrings:
        """All the strings that act on exactly the qubits of a support, and the `others`."""
        rows = [
            row
            for qubits in supports
            for row in product(*(range(3 * q, 3 * q + 3) for q in sorted(set(qubits))))
        ]
        for name in others:
            if len(name) != n_qubits or not set(name) <= set("IXYZ") or set(name) == {"I"}:
                raise InputError(
                    f"An observable must have one of I, X, Y or Z for each of the {n_qubits} "
                    f"qubits, and not I for all, but it was {name!r}."
                )
            rows.append(tuple(3 * q + "XYZ".index(a) for q, a in enumerate(name) if a != "I"))
        width = max(map(len, rows))
        padded = [(-1,) * (width - len(row)) + row for row in dict.fromkeys(rows)]
        return PauliStrings(n_qubits, np.array(padded))

    def __len__(self) -> int:
        return len(self.factors)

    def take(self, strings: NDArray) -> PauliStrings:
        """Return the strings with these numbers."""
        return PauliStrings(self.n_qubits, self.factors[strings])

    @cached_property
    def lengths(self) -> NDArray:
        """The number of qubits that each string acts on."""
        return (self.factors >= 0).sum(axis=1)

    def terms(self, string: int) -> list[tuple[str, int]]:
        """The letter and the qubit of each factor of one string."""
        return [("XYZ"[f % 3], f // 3) for f in self.factors[string].tolist() if f >= 0]

    def images(self, qubits: NDArray, axes: Sequence[int] = (0, 1, 2)) -> NDArray:
        """Where each string goes if qubit q becomes `qubits[q]` and axis a becomes `axes[a]`.

        A string whose image is not among these stays where it is.
        """
        moved = np.append(np.add.outer(3 * np.asarray(qubits), axes), -1)[self.factors]
        found = map(self._places.get, map(tuple, np.sort(moved).tolist()), range(len(self)))
        return np.fromiter(found, int, len(self))

    def measured_by(self, bases: NDArray) -> NDArray:
        """(n_settings, n_strings): which strings each row of axes, one for each qubit, gives."""
        matches = (bases[:, :, None] == np.arange(3)).reshape(len(bases), -1)
        return np.c_[matches, np.ones(len(bases), bool)][:, self.factors].all(axis=2)

    @cached_property
    def _places(self) -> dict[tuple[int, ...], int]:
        return {row: i for i, row in enumerate(map(tuple, self.factors.tolist()))}


def tally_shadows(shadows: Shadows, strings: PauliStrings) -> Tally:
    """Add up each string's outcomes over the snapshots whose bases give it.

    Their mean has less noise than the usual estimate, which divides by the number that random
    bases would be expected to give. Snapshots are packed 64 to a word.
    """
    tally = Tally(*np.empty((2, len(shadows), len(strings))))
    columns = np.ascontiguousarray(strings.factors.T)
    for row in range(len(shadows)):
        bases, bits = shadows.snapshots(row)
        chosen = (bases.T[:, None] == np.arange(3, dtype=np.uint8)[:, None]).reshape(-1, len(bases))
        # The last line of each table stands for the identity.
        matches, flips = _packed(chosen, True), _packed(bits.T.repeat(3, axis=0), False)
        match, odd = matches.take(columns[0], axis=1), flips.take(columns[0], axis=1)
        for column in columns[1:]:
            match &= matches.take(column, axis=1)
            odd ^= flips.take(column, axis=1)
        tally.counts[row] = counts = np.bitwise_count(match).sum(axis=0, dtype=np.uint32)
        tally.sums[row] = counts - 2.0 * np.bitwise_count(match & odd).sum(axis=0, dtype=np.uint32)
    return tally


def _packed(lines: NDArray, last: bool) -> NDArray:
    """(n_words, n_lines + 1), from lines of bits and one more line that is all `last`."""
    padded = np.zeros((len(lines) + 1, -(-lines.shape[1] // 64) * 64), bool)
    padded[:-1, : lines.shape[1]], padded[-1, : lines.shape[1]] = lines, last
    return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint64).T)


def pauli_values(states: NDArray, strings: PauliStrings) -> NDArray:
    """Return the strings' exact values, (n_states, n_strings), in vectors or density matrices.

    A string takes `|i>` to a phase times `|i ^ flips>`, so strings with equal flips share work.
    """
    factors, index = strings.factors, np.arange(states.shape[1])
    bits, axes = (factors >= 0) << (strings.n_qubits - 1 - factors // 3), factors % 3
    flips, signs = (bits * (axes < 2)).sum(axis=1), (bits * (axes > 0)).sum(axis=1)
    phases = 1j ** (axes == 1).sum(axis=1)
    values = np.empty((len(states), len(strings)))
    for flip in np.unique(flips):
        # Each pair of entries that the flips exchange adds up to twice the real part of one.
        half = index[index & (1 << int(flip).bit_length() >> 1) == 0]
        some = np.flatnonzero(flips == flip)
        table = (2.0 if flip else 1.0) * (
            1.0 - 2 * (np.bitwise_count(signs[some, None] & half) & 1)
        )
        if states.ndim == 2:
            entries = states.take(half, axis=1) * states.take(half ^ flip, axis=1).conj()
        else:
            entries = states[:, half, half ^ flip]
        values[:, some] = (entries @ table.T * phases[some]).real
    return values
