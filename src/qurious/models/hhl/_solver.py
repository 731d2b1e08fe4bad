"""The HHL solver: phase estimation with signed eigenvalues, a rotation, and uncomputation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import floor

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import nnls

from qurious.circuits import Circuit, Inversion
from qurious.errors import InputError, check_index
from qurious.models.hhl._parts import phase_estimation, prepare, rotations

# The smallest eigenvalue, in ticks, that is inverted to within 0.8%, and to within 0.4%.
_RESOLVED, _WELL_RESOLVED = 1.5, 2.5
MOST_CLOCK_QUBITS = 16  # the rotation has a gate for each of 2^n readings


@dataclass(frozen=True)
class EigenvalueClock:
    """The register that reads a matrix's eigenvalues, in two's complement.

    The solver inverts each eigenvalue to within 0.4% with the clock that `fit` chooses, and to
    within 0.8% with any clock that `resolves` it. Smaller eigenvalues are damped.

    Attributes
    ----------
    n_qubits
        The size of the register.
    step
        The eigenvalue that one tick stands for.
    ticks
        The size, in ticks, of the smallest eigenvalue that is inverted.

    Examples
    --------
    >>> clock = EigenvalueClock.fit(smallest=1.0, largest=3.0)
    >>> clock.n_qubits, clock.resolves(1.0), clock.resolves(0.5)
    (5, True, False)
    """

    n_qubits: int
    step: float
    ticks: float

    @staticmethod
    def fit(smallest: float, largest: float, n_qubits: int | None = None) -> EigenvalueClock:
        """Return a clock for eigenvalues of either sign, between these sizes.

        Parameters
        ----------
        smallest, largest
            Bounds on the sizes of the eigenvalues.
        n_qubits
            The size of the register, from 2 to 16. None takes as many as the bounds need.

        Raises
        ------
        InputError
            If the bounds are not positive, finite and in order.
        """
        check_clock(n_qubits)
        if not 0 < smallest <= largest < np.inf:
            raise InputError(
                "smallest must be above 0 and largest must be finite and no smaller, "
                f"but they were {smallest} and {largest}."
            )
        if n_qubits is None:
            sizes = range(4, MOST_CLOCK_QUBITS)
            enough = (n for n in sizes if _top(n) * smallest >= _WELL_RESOLVED * largest)
            n_qubits = next(enough, MOST_CLOCK_QUBITS)
        room = _top(n_qubits) * smallest / largest
        if room < _RESOLVED - 1e-9:
            return EigenvalueClock(n_qubits, smallest / room, _RESOLVED)
        # Halfway between two ticks, an eigenvalue falls on those two alone.
        ticks = floor(room - 0.5 + 1e-9) + 0.5
        return EigenvalueClock(n_qubits, smallest / ticks, ticks)

    @property
    def constant(self) -> float:
        """C, where the solver multiplies each eigenvector by C / eigenvalue."""
        return self.step * _constant(self.ticks)

    def resolves(self, eigenvalue: float) -> bool:
        """Whether an eigenvalue of this size is inverted, and not damped."""
        return eigenvalue >= self.ticks * self.step * (1 - 1e-9)

    def estimation(self, matrix: NDArray) -> Circuit:
        """Return the circuit of phase estimation, on the clock and then the matrix's register."""
        return phase_estimation(matrix, prepare(_window(self.n_qubits)), self.step)

    def inversion(self, vector: NDArray, eigenvectors: NDArray, eigenvalues: NDArray) -> Inversion:
        """Return `estimation` and `rotation` as stages. Other vectors have the last eigenvalue."""
        constants = _window(self.n_qubits), _amplitudes(self.n_qubits, self.ticks)
        return Inversion(vector, eigenvectors, eigenvalues / self.step, *constants)

    def rotation(self, flag: int, test: int | None = None) -> Circuit:
        """Turn the qubit `flag` to 1, which is success, by an amount that the clock sets.

        Where the qubit `test` is 0, it is turned all the way.
        """
        return _rotation(self.n_qubits, self.ticks, flag, test)


def check_clock(n_qubits: int | None) -> None:
    if n_qubits is not None and check_index("n_clock_qubits", n_qubits, 2) > MOST_CLOCK_QUBITS:
        raise InputError(
            f"n_clock_qubits must be {MOST_CLOCK_QUBITS} at most, but it was {n_qubits}."
        )


def widest_ratio(n_qubits: int) -> float:
    """The largest condition number that a clock of this size resolves."""
    return _top(n_qubits) / _RESOLVED


def solver_circuit(matrix: ArrayLike, vector: ArrayLike, clock: EigenvalueClock) -> Circuit:
    """Build the HHL circuit that solves :math:`A x = v`.

    It leaves :math:`C A^{-1} v / |v|` on the matrix's register, where :math:`C` is
    `clock.constant`. It post-selects the clock on 0 and the flag on 1, so the state's squared norm
    is the chance of success.

    Parameters
    ----------
    matrix
        A real symmetric matrix, whose eigenvalues may have either sign.
    vector
        The right side.
    clock
        An `EigenvalueClock` that suits the matrix's eigenvalues.

    Returns
    -------
    Circuit
        Its qubits are the clock, the matrix's register and the flag.

    Raises
    ------
    InputError
        If the matrix is not symmetric, the vector is all zeros, or their sizes differ.

    References
    ----------
    A. Harrow, A. Hassidim and S. Lloyd, "Quantum algorithm for linear systems of equations",
    arXiv:0811.3171.

    Examples
    --------
    >>> from qurious import Simulator
    >>> clock = EigenvalueClock.fit(1.0, 2.0)
    >>> (state,) = Simulator().states(solver_circuit([[2, 0], [0, -1]], [0.6, 0.8], clock))
    >>> print((state.reshape(-1, 2, 2)[0, :, 1].real / clock.constant).round(2))
    [ 0.3 -0.8]
    """
    A, v = np.asarray(matrix, float), np.asarray(vector, float)
    if v.ndim != 1 or not v.any() or not np.isfinite(v).all():
        raise InputError("vector must be a finite vector that is not all zeros.")
    if A.shape != (len(v), len(v)) or not np.isfinite(A).all() or not np.allclose(A, A.T):
        raise InputError(f"matrix must be finite, symmetric and {len(v)} x {len(v)}.")
    estimation, m = clock.estimation(A), clock.n_qubits
    flag = estimation.n_qubits
    circuit = Circuit(flag + 1).then(prepare(v), range(m, flag)).then(estimation)
    return invert(circuit, estimation, clock)


def invert(
    circuit: Circuit, estimation: Circuit, clock: EigenvalueClock, test: int | None = None
) -> Circuit:
    """Rotate, and undo `estimation`. Where the qubit `test` is 0, the rotation always succeeds."""
    flag = estimation.n_qubits
    # Estimation and uncomputation cancel by themselves, so only the rotation needs the control.
    circuit = circuit.then(clock.rotation(flag, test)).postselect(flag, 1)
    # What came before the clock started is undone after it has gone, on a far smaller state.
    gates, n = estimation.gates, estimation.n_qubits
    start = next(i for i, gate in enumerate(gates) if min(gate.touched) < clock.n_qubits)
    circuit = circuit.then(Circuit(n, gates[start:]).inverse())
    for q in range(clock.n_qubits):
        circuit = circuit.postselect(q, 0)
    return circuit.then(Circuit(n, gates[:start]).inverse())


def _top(n_qubits: int) -> float:
    """The highest tick to use: nearer to the wrap-around, signs would mix."""
    return max(2 ** (n_qubits - 1) - 3, 2 ** (n_qubits - 2))


def _constant(ticks: float) -> float:
    """As large as it can be without the limit of a full turn spoiling the fit."""
    return min(0.85 * ticks, ticks - 0.375)


@lru_cache(maxsize=16)
def _window(n_qubits: int) -> NDArray:
    """Harrow, Hassidim and Lloyd's sine window, under which readings stray far less."""
    size = 2**n_qubits
    return np.sqrt(2 / size) * np.sin(np.pi * (np.arange(size) + 0.5) / size)


@lru_cache(maxsize=16)
def _rotation(n_qubits: int, ticks: float, flag: int, test: int | None) -> Circuit:
    turns = rotations(2 * np.arcsin(_amplitudes(n_qubits, ticks)))
    places = [*range(n_qubits), flag]
    if test is None:
        return Circuit(flag + 1).then(turns, places)
    return Circuit(test + 1).then(turns, places, {test: 1}).then(Circuit(1).x(0), [flag], {test: 0})


@lru_cache(maxsize=16)
def _amplitudes(n_qubits: int, ticks: float) -> NDArray:
    """The flag's amplitude for each reading. It depends on the clock alone, and on no data.

    An eigenvalue is read as several ticks, so it is their mean amplitude that must be C / it.
    """
    size, constant = 2**n_qubits, _constant(ticks)
    readings = np.fft.fftfreq(size, 1 / size)
    inverse = np.divide(1, readings, out=np.zeros(size), where=readings != 0)
    # DecisionValues have a variance of 1/4, and the cubic term takes out the bias that this gives.
    amplitudes = np.clip(constant * (inverse - inverse**3 / 4), -1, 1)
    # Near the smallest eigenvalue that is not enough, so fit how far each falls short of 1.
    near = np.arange(max(1, int(ticks) - 2), min(int(ticks) + 12, size // 2))
    values = np.linspace(ticks, np.clip(_top(n_qubits), ticks, ticks + 14), 100)
    waves = _window(n_qubits) * np.exp(2j * np.pi * np.outer(values, np.arange(size)) / size)
    response = abs(np.fft.fft(waves)) ** 2 * values[:, None] / (size * constant)
    amplitudes[near], amplitudes[-near] = 1, -1
    shortfall = nnls(response[:, near] - response[:, -near], response @ amplitudes - 1)[0]
    amplitudes[near] = np.maximum(1 - shortfall, -1)
    amplitudes[-near] = -amplitudes[near]
    return amplitudes
