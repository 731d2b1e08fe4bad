"""Families of spin chains with several phases, whose ground states are found exactly."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.errors import InputError, check_index, check_number

MAX_SPINS = 16
_MOST_AMPLITUDES = 10**8
_MOST_DENSE = 128  # a larger matrix is quicker to solve by Lanczos's method

Seed = int | np.random.Generator | None


class GroundStates(NamedTuple):
    """The ground states of a spin chain at some points of its phase diagram.

    Attributes
    ----------
    vectors
        The amplitudes, of the shape (n_points, 2^n). `qurious.States` takes them.
    phases
        The name of each point's phase.
    points
        The two couplings of each point.
    names
        The names of those couplings.
    """

    vectors: NDArray
    phases: NDArray
    points: NDArray
    names: tuple[str, str]


def cluster_chain(
    n_spins: int = 10, points: int | ArrayLike = 300, random_state: Seed = None
) -> GroundStates:
    r"""Ground states of the cluster ring, which has four phases.

    .. math:: H = \sum_j Z_j - J_1 X_j X_{j+1} - J_2 X_{j-1} Z_j X_{j+1}

    The phases are "trivial", "ferromagnet", "antiferromagnet" and "cluster", which is the one that
    a symmetry protects. The labels are exact for a long ring, from free fermions. The borders are
    `|J1| = |1 + J2|`, and `J2 = 1` for `|J1| < 2`. The model is that of Caro et al.,
    arXiv:2111.05292.

    Parameters
    ----------
    n_spins
        The number of spins, from 3 to 16.
    points
        Rows of the couplings (J1, J2), or a number of them to draw, each from -4 to 4.
    random_state
        Seeds the points that are drawn.

    Returns
    -------
    GroundStates
        The states, their phases and their couplings.

    Examples
    --------
    >>> cluster_chain(6, [[0, 0], [3, 0], [0, 3]]).phases.tolist()
    ['trivial', 'ferromagnet', 'cluster']
    """
    points = _points(n_spins, points, [-4, -4], [4, 4], random_state)
    terms = [_chain(n_spins, letters, ring=True) for letters in ("Z", "XX", "XZX")]
    j1, j2 = points.T
    # The phase is the number of roots of 1 - J1 z + J2 z^2 inside the unit circle.
    one_root = abs(j1) > abs(1 + j2)
    phases = np.select(
        [one_root & (j1 > 0), one_root, abs(j2) > 1],
        ["ferromagnet", "antiferromagnet", "cluster"],
        "trivial",
    )
    vectors = ground_states(terms, np.c_[np.ones(len(points)), -points])
    return GroundStates(vectors, phases, points, ("J1", "J2"))


def annni_chain(
    n_spins: int = 10, points: int | ArrayLike = 300, random_state: Seed = None
) -> GroundStates:
    r"""Ground states of the open ANNNI chain, which has three phases.

    .. math:: H = \sum_j -X_j X_{j+1} + \kappa X_j X_{j+2} - h Z_j

    The phases are "ferromagnet", "paramagnet" and "antiphase". The labels are exact only on the
    axes: a long chain changes phase at h = 1 if kappa = 0, and at kappa = 1/2 if h = 0. Elsewhere
    they follow two approximate borders, and the thin floating phase counts as antiphase:

    .. math::

        h = \frac{1 - \kappa}{\kappa}
            \left(1 - \sqrt{\frac{1 - 3\kappa + 4\kappa^2}{1 - \kappa}}\right),
        \qquad h = 1.05 \sqrt{(\kappa - 0.5)(\kappa - 0.1)}

    Parameters
    ----------
    n_spins
        The number of spins, from 3 to 16.
    points
        Rows of (kappa, h), or a number of them to draw, with kappa from 0 to 1 and h from 0 to 2.
    random_state
        Seeds the points that are drawn.

    Returns
    -------
    GroundStates
        The states, their phases and their couplings.

    Examples
    --------
    >>> annni_chain(6, [[0.1, 0.1], [0.9, 0.1]]).phases.tolist()
    ['ferromagnet', 'antiphase']
    """
    points = _points(n_spins, points, [0, 0], [1, 2], random_state)
    kappa, h = points.T
    if (points < 0).any():
        raise InputError("The ANNNI chain's phases are given for kappa and h of 0 or more.")
    k = kappa.clip(max=0.5)
    ising = (2 - 4 * k) / (1 + np.sqrt((1 - 3 * k + 4 * k**2) / (1 - k)))  # also for kappa = 0
    floating = 1.05 * np.sqrt((kappa - 0.5).clip(min=0) * abs(kappa - 0.1))
    phases = np.select([h < ising, h < floating], ["ferromagnet", "antiphase"], "paramagnet")
    terms = [_chain(n_spins, letters, ring=False) for letters in ("XX", "XIX", "Z")]
    vectors = ground_states(terms, np.c_[-np.ones(len(points)), kappa, -h])
    return GroundStates(vectors, phases, points, ("kappa", "h"))


def ground_states(terms: Sequence[Mapping[str, float]], couplings: ArrayLike) -> NDArray:
    r"""Find the ground states of your own family of Hamiltonians, exactly.

    .. math:: H = \sum_k c_k T_k

    Where H keeps the product of all Z, each state has one value of it, even if both are equally
    low.

    Parameters
    ----------
    terms
        The operators T. Each is a dictionary from Pauli strings to coefficients, in which letter k
        is for qubit k.
    couplings
        A row of the numbers c for each state.

    Returns
    -------
    ndarray
        The vectors, of the shape (n_rows, 2^n).

    Raises
    ------
    InputError
        For more than 16 qubits, or more than 100 million amplitudes in all.

    Examples
    --------
    >>> ground_states([{"XX": -1.0}, {"ZI": -1.0, "IZ": -1.0}], [[0.0, 1.0]]).round(3) + 0
    array([[1., 0., 0., 0.]])
    """
    strings = [string for term in terms for string in term]
    n = len(strings[0]) if strings else 0
    if not n or any(len(string) != n or not set(string) <= set("IXYZ") for string in strings):
        raise InputError("terms must hold strings of I, X, Y and Z, all of one length.")
    check_number("The number of qubits", n, 1, MAX_SPINS)
    rows = np.asarray(couplings, float)
    if rows.ndim != 2 or rows.shape[1] != len(terms) or not np.isfinite(rows).all():
        raise InputError(f"couplings must be rows of {len(terms)} finite numbers, one for a term.")
    check_number("The number of states", len(rows), 1, _MOST_AMPLITUDES >> n)
    index, matrices = np.arange(2**n), [_matrix(term, n) for term in terms]
    keeps_parity = all((string.count("X") + string.count("Y")) % 2 == 0 for string in strings)
    sector_of = np.bitwise_count(index) % 2 * keeps_parity
    vectors = np.zeros((len(rows), 2**n), np.result_type(*(each.dtype for each in matrices)))
    energies = np.full(len(rows), np.inf)
    for sector in (index[sector_of == parity] for parity in np.unique(sector_of)):
        blocks = [matrix[sector][:, sector] for matrix in matrices]
        for row, weights in enumerate(rows):
            energy, vector = _lowest(
                sum(w * block for w, block in zip(weights, blocks, strict=True))
            )
            if energy < energies[row] - 1e-9:
                energies[row], vectors[row] = energy, 0
                vectors[row, sector] = vector
    return vectors


def _points(
    n_spins: int, points: int | ArrayLike, low: list[int], high: list[int], random_state: Seed
) -> NDArray:
    check_number("n_spins", check_index("n_spins", n_spins, 3), 3, MAX_SPINS)
    if np.ndim(points) == 0:
        n = check_index("points", points, 1)
        check_number("points", n, 1, _MOST_AMPLITUDES >> n_spins)
        return np.random.default_rng(random_state).uniform(low, high, (n, 2))
    rows = np.array(points, float)
    if rows.shape[1:] != (2,):
        raise InputError(f"points must be a number or rows of two couplings, not {rows.shape}.")
    return rows


def _chain(n: int, letters: str, ring: bool) -> dict[str, float]:
    """The sum of these letters over all their places."""
    first = letters.ljust(n, "I")
    return {
        first[n - j :] + first[: n - j]: 1.0 for j in range(n if ring else n - len(letters) + 1)
    }


def _matrix(term: Mapping[str, float], n: int) -> Any:
    from scipy import sparse

    index, total = np.arange(2**n), sparse.csr_array((2**n, 2**n))
    for string, coefficient in term.items():
        flips, signs = (
            sum(1 << n - 1 - q for q, letter in enumerate(string) if letter in letters)
            for letters in ("XY", "YZ")
        )
        phase = (1, 1j, -1, -1j)[string.count("Y") % 4]
        entries = coefficient * phase * (1.0 - 2 * (np.bitwise_count(index & signs) & 1))
        total = total + sparse.csr_array((entries, (index ^ flips, index)))
    return total


def _lowest(matrix: Any) -> tuple[float, NDArray]:
    from scipy.sparse.linalg import eigsh

    size = matrix.shape[0]
    if size <= _MOST_DENSE:
        values, vectors = np.linalg.eigh(matrix.toarray())
    elif not matrix.count_nonzero():
        values, vectors = np.zeros(1), np.eye(size, 1)
    else:
        start = np.random.default_rng(0).standard_normal(size)
        values, vectors = eigsh(matrix, 1, which="SA", v0=start, tol=1e-12)
    return values[0], vectors[:, 0]
