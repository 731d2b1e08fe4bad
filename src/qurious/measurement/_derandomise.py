"""Choose the bases in which to measure many Pauli strings (Huang et al., arXiv:2103.07510)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from qurious.measurement._paulis import PauliStrings

_SWEEPS = 2  # over the qubits: one to choose each axis, and one to choose again given the others


def choose_bases(
    strings: PauliStrings, worth: Callable[[NDArray], NDArray], n_settings: int
) -> NDArray:
    """Return the bases in which to measure Pauli strings, as (n_settings, n_qubits) axes.

    The most useful comes first. There are fewer if no more would help.

    `worth(counts)` is the gain from measuring each string once more, after so many settings that
    gave it. Each qubit in turn takes the axis that gains most if the later ones are random.
    """
    factors, n = strings.factors, strings.n_qubits
    places = [np.nonzero(factors // 3 == qubit) for qubit in range(n)]
    counts, chosen = np.zeros(len(strings)), list[NDArray]()
    while len(chosen) < n_settings and (gains := worth(counts)).any():
        # A long string is unlikely in random bases, so one trial starts from the best string.
        best = factors[gains.argmax()]
        trials = np.array(
            [_sweep(factors, places, gains, at) for at in (best[:0], best[best >= 0])]
        )
        given = strings.measured_by(trials)
        winner = np.argmax(given @ gains)
        chosen.append(trials[winner])
        counts += given[winner]
    return np.array(chosen, np.uint8).reshape(-1, n)


def even_bases(strings: PauliStrings, n_settings: int) -> NDArray:
    """Settings that measure all the strings as evenly as they can."""
    return choose_bases(strings, lambda counts: 1 / (counts + 0.5) ** 2, n_settings)


def covering_bases(strings: PauliStrings) -> NDArray:
    """Settings that measure every string once at least."""
    return choose_bases(strings, lambda counts: 1.0 * (counts == 0), len(strings))


def _sweep(
    factors: NDArray, places: list[tuple[NDArray, ...]], gains: NDArray, start: NDArray
) -> NDArray:
    """One setting, from a start in which only the factors `start` are chosen."""
    chances = np.append(np.full(3 * len(places), 1 / 3), 1.0)  # the last is the identity's
    by_qubit = chances[:-1].reshape(-1, 3)
    by_qubit[start // 3] = 0
    chances[start] = 1
    for _ in range(_SWEEPS):
        for qubit, (rows, columns) in enumerate(places):
            by_qubit[qubit] = 1
            expected = gains[rows] * chances[factors[rows]].prod(axis=1)
            by_axis = np.bincount(factors[rows, columns] % 3, expected, minlength=3)
            by_qubit[qubit] = np.arange(3) == by_axis.argmax()
    return by_qubit.argmax(axis=1)
