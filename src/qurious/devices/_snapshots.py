"""Measure copies of known states on an ideal simulator, without a circuit to load them.

Loading n qubits takes 2^n gates, which are far slower to plan and run than the measurement itself.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.devices._ledger import Bill, Ledger
from qurious.measurement import Cost

# For X, Y and Z, the bras of the eigenvalues +1 and -1.
_BRAS = np.array([[[1, 1], [1, -1]], [[1, -1j], [1, 1j]], np.eye(2) * 2**0.5]) / 2**0.5
_TOGETHER = 4  # qubits that one matrix product turns
_CACHED_AMPLITUDES = 1 << 15


class Snapshots(NamedTuple):
    """`quote` prices a number of circuits with a number of shots."""

    ledger: Ledger
    quote: Callable[[int, int], Cost]

    def __call__(
        self, vectors: NDArray, bases: NDArray, shots: int, rng: np.random.Generator
    ) -> NDArray:
        """The bits of the first qubits, as (n_states, n_settings, shots, n_qubits).

        Each row of `bases` is a setting, with an axis for each of those qubits. It is charged as
        one circuit for every state.
        """
        with Bill(self.ledger, self.quote(len(vectors) * len(bases), shots)):
            draws = rng.random((len(vectors), len(bases), shots))
            outcomes, n = np.empty(draws.shape, np.uint32), bases.shape[1]
            step = max(_CACHED_AMPLITUDES // vectors.shape[1], 1)
            for setting, axes in enumerate(bases):
                groups = np.split(_BRAS[axes], range(_TOGETHER, n, _TOGETHER))
                turns = [reduce(np.kron, group).T for group in groups]
                for start in range(0, len(vectors), step):
                    totals = _chances(vectors[start : start + step], turns, n).cumsum(axis=1)
                    for row, total in enumerate(totals, start):
                        outcomes[row, setting] = total.searchsorted(draws[row, setting] * total[-1])
        return (outcomes[..., None] >> np.arange(n, dtype=np.uint32)[::-1] & 1).astype(np.uint8)


def _chances(vectors: NDArray, turns: list[NDArray], n_qubits: int) -> NDArray:
    """Each product turns the leading qubits and moves them last, so the unread ones end first."""
    for turn in turns:
        vectors = vectors.reshape(len(vectors), len(turn), -1).swapaxes(1, 2) @ turn
    return (vectors.real**2 + vectors.imag**2).reshape(len(vectors), -1, 2**n_qubits).sum(axis=1)
