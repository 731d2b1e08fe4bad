"""The four-qubit machine of Li, Liu, Xu and Du, Phys. Rev. Lett. 114, 140504 (2015).

The training vectors are the paper's. The gate sequence, gamma, the measured matrix and the
handwritten vectors are second-hand: they come from public reimplementations.
"""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from qurious.circuits import Circuit, feature
from qurious.errors import InputError
from qurious.models.hhl._parts import oracle, phase_estimation, prepare

#: The paper's features of a printed 6, whose label is +1, and a printed 9, whose label is -1.
TRAINING_VECTORS = ((0.987, 0.159), (0.354, 0.935))
#: The digits of `TRAINING_VECTORS`.
TRAINING_DIGITS = ("6", "9")

#: The gamma in the paper's matrix F = K / tr K + I / gamma. It is second-hand.
PAPER_GAMMA = 2.0
#: The matrix F from the kernel that the experiment measured. It is second-hand.
MEASURED_F = ((1.0065, 0.2425), (0.2425, 0.9935))
#: The matrix F without the experiment's errors. It is second-hand.
IDEAL_F = ((1.0, 0.24916), (0.24916, 1.0))
#: The features of the paper's eight handwritten digits. They are second-hand.
HANDWRITTEN_VECTORS = (
    (0.997, -0.072),
    (0.147, 0.989),
    (0.999, -0.030),
    (0.987, -0.161),
    (0.338, 0.941),
    (0.999, 0.025),
    (0.439, 0.899),
    (0.173, 0.985),
)
#: The digits of `HANDWRITTEN_VECTORS`.
HANDWRITTEN_DIGITS = ("6", "9", "6", "6", "9", "6", "9", "9")


def four_qubit_blocks(
    F: ArrayLike = MEASURED_F, training: ArrayLike = TRAINING_VECTORS
) -> dict[str, Circuit]:
    """Build `four_qubit_circuit` in its consecutive parts.

    Parameters
    ----------
    F
        The symmetric 2 x 2 matrix to invert.
    training
        The two training vectors, as rows.

    Returns
    -------
    dict
        A circuit for each part, by name. Only the last reads the query.

    Examples
    --------
    >>> list(four_qubit_blocks())
    ['labels', 'phase estimation', 'rotation', 'uncomputation', 'oracle', 'query']
    """
    matrix, rows = _two_by_two("F", F), _two_by_two("training", training)
    if not np.allclose(matrix, matrix.T):
        raise InputError(f"F must be symmetric, but it was {matrix.tolist()}.")
    empty, ancilla_set = Circuit(4), {3: 1}
    estimate = phase_estimation(matrix, Circuit(2).h(0).h(1), step=1.0)
    query = Circuit(4).ry(1, -2 * feature(0)).h(2)
    return {
        "labels": empty.then(prepare(np.array([1.0, -1.0])), [2]),
        "phase estimation": empty.then(estimate),
        "rotation": empty.cry(1, 3, np.pi / 2).cry(0, 3, np.pi / 4),
        "uncomputation": empty.then(estimate.inverse()),
        "oracle": empty.then(oracle(rows), [2, 1], ancilla_set),
        "query": empty.then(query, controls=ancilla_set).swap(0, 3),
    }


def four_qubit_circuit(
    F: ArrayLike = MEASURED_F, training: ArrayLike = TRAINING_VECTORS
) -> Circuit:
    """Build the four-qubit circuit of Li et al., which tells a handwritten 6 from a 9.

    It has two clock qubits, two training rows and no offset. The training vectors are the paper's.
    The gate sequence and the default matrix are second-hand, from public reimplementations. The
    labels are almost an eigenvector of that matrix, so the paper's digits do not test the
    inversion.

    Parameters
    ----------
    F
        The symmetric 2 x 2 matrix to invert.
    training
        The two training vectors, as rows.

    Returns
    -------
    Circuit
        Feature 0 is the query's angle, atan2(second, first), and qubit 0 is the carbon. The real
        part of the amplitude of 1000, like the observable "X000", is positive for the class of the
        first training vector.

    Raises
    ------
    InputError
        If an argument is not a finite 2 x 2 array, or `F` is not symmetric.

    References
    ----------
    Z. Li, X. Liu, N. Xu and J. Du, Phys. Rev. Lett. 114, 140504 (2015).

    Examples
    --------
    >>> from qurious import Simulator
    >>> first, second = HANDWRITTEN_VECTORS[0]  # a 6
    >>> states = Simulator().states(four_qubit_circuit(), [[np.arctan2(second, first)]])
    >>> print(states[0, 0b1000].real.round(3))
    0.218
    """
    return reduce(Circuit.then, four_qubit_blocks(F, training).values())


def _two_by_two(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values, float)
    if array.shape != (2, 2) or not np.isfinite(array).all():
        raise InputError(f"{name} must be a finite 2 x 2 array, but it was {array.tolist()}.")
    return array
