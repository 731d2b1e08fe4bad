"""Simulate an HHL circuit stage by stage, in the eigenbasis of its matrix.

There, phase estimation acts on each eigenvector's clock alone, and its Fourier transform is an
FFT. Eigenvectors with one eigenvalue share a clock. What post-selection discards is never held.
"""

from typing import TypeGuard
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Inversion, InversionCircuit, Observables
from qurious.engine._options import Options

# Every circuit of one system starts with the same stages, so they are run once.
_solved = WeakKeyDictionary[Inversion, tuple[float, NDArray]]()


def runs_in_stages(
    circuit: Circuit, observables: Observables, X: NDArray, options: Options
) -> TypeGuard[InversionCircuit]:
    """Whether `expectations` takes this circuit as it is, without its gates."""
    return (
        isinstance(circuit, InversionCircuit)
        and observables == (circuit.observable,)
        and options.method == "auto"
        and X.dtype == float
    )


def staged_expectations(circuit: InversionCircuit, X: NDArray) -> NDArray:
    """The weight of its observable jointly with being kept, then the kept weight: (2, n_rows)."""
    if circuit.inversion not in _solved:
        _solved[circuit.inversion] = _solve(circuit.inversion)
    (success, solution), found = _solved[circuit.inversion], np.ones((2, len(X)))
    if circuit.overlap is None:
        found[0] = success
        return found
    table, share = circuit.overlap
    data, queries = solution @ table / np.linalg.norm(table), X[:, : table.shape[1]]
    overlaps = queries @ data / np.sqrt(np.einsum("ij,ij->i", queries, queries))
    found[0] = 2 * np.sqrt(share * (1 - share)) * overlaps
    found[1] = share + (1 - share) * (data @ data)
    return found


def _solve(inversion: Inversion) -> tuple[float, NDArray]:
    """The chance that the flag is 1, and the register's state once the clock is 0 again too."""
    start = inversion.vector / np.linalg.norm(inversion.vector)
    parts, chances = start @ inversion.eigenvectors, _readings(inversion)
    # Undoing the estimation leaves each eigenvector with the mean of its flag's amplitudes.
    gains, successes = chances @ inversion.amplitudes, chances @ inversion.amplitudes**2
    solution = gains[-1] * start + inversion.eigenvectors @ (parts * (gains[:-1] - gains[-1]))
    return successes[-1] + parts**2 @ (successes[:-1] - successes[-1]), solution


def _readings(inversion: Inversion) -> NDArray:
    """The chance of each reading of the clock, with a row for each eigenvalue."""
    size = len(inversion.window)
    clocks = np.ones((len(inversion.ticks), size), complex)
    clocks[:, 1:] = np.exp(2j * np.pi / size * inversion.ticks)[:, None]
    clocks = np.fft.fft(clocks.cumprod(axis=1) * inversion.window, norm="ortho")
    return clocks.real**2 + clocks.imag**2
