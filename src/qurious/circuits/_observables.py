"""Observables: strings with one letter a qubit, from I, X, Y, Z and the projectors 0 and 1."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_EIGENVALUES = {"I": (1.0, 1.0), "Z": (1.0, -1.0), "0": (1.0, 0.0), "1": (0.0, 1.0)}


def support(observables: Sequence[str]) -> set[int]:
    """The qubits on which any of the observables acts."""
    return {q for observable in observables for q, letter in enumerate(observable) if letter != "I"}


def eigenvalues(diagonal: str, qubits: Sequence[int]) -> NDArray[np.float64]:
    """The factor that `qubits` give to a diagonal observable, for each of their 2^m outcomes."""
    values: NDArray = np.ones(1)
    for q in qubits:
        values = np.outer(values, _EIGENVALUES[diagonal[q]]).ravel()
    return values
