"""Data from a formula: arcs of polarisation, and ground states of a spin chain."""

from math import pi

import numpy as np

from qurious.errors import InputError, check_index, check_number

MAX_SPINS = 10
Seed = int | np.random.Generator | None


def arc_pattern(
    width: float, n: int, random_state: Seed = None, centre: float = pi / 2
) -> tuple[np.ndarray, np.ndarray]:
    """Make polarisations that are labelled by whether they lie on an arc.

    Each row is (cos x, sin x), with x uniform on [0, pi). These are the patterns of Ding et al.,
    arXiv:2208.02104, whose text does not give the arcs' ends.

    Parameters
    ----------
    width
        The arc's width in radians, between 0 and pi.
    n
        The number of rows.
    random_state
        A seed or a NumPy generator.
    centre
        The middle of the arc. A polarisation repeats every pi, so the arc wraps round.

    Returns
    -------
    X
        The rows, of shape (n, 2).
    y
        +1 on the arc, and -1 elsewhere.

    Examples
    --------
    >>> from qurious.data import arc_pattern
    >>> X, y = arc_pattern(width=0.5, n=100, random_state=0)
    >>> X.shape, sorted(set(y.tolist()))
    ((100, 2), [-1, 1])
    """
    if not 0 < width < pi:
        raise InputError(f"width must be between 0 and pi radians, but it was {width!r}.")
    check_number("n", check_index("n", n, 1), 1, 10**8)
    x = np.random.default_rng(random_state).uniform(0, pi, n)
    distance = np.abs((x - centre + pi / 2) % pi - pi / 2)
    return np.column_stack([np.cos(x), np.sin(x)]), np.where(distance < width / 2, 1, -1)


def spin_chain(n_spins: int, n: int, random_state: Seed = None) -> tuple[np.ndarray, np.ndarray]:
    """Make ground states of an open spin chain, labelled by their phase.

    The Hamiltonian is `H = -sum S_i S_i+1 - h sum Z_i - D sum (X_i Y_i+1 - Y_i X_i+1)`, where
    `S = (X + Y)/sqrt 2`. For D < 1/2 a long chain is a ferromagnet below h = 1 and a paramagnet
    above. Here h is uniform on [0.2, 0.8] or [1.2, 1.8], and D on [0.15, 0.4].

    Parameters
    ----------
    n_spins
        The chain's length, from 2 to 10.
    n
        The number of states.
    random_state
        A seed or a NumPy generator.

    Returns
    -------
    states
        Complex amplitudes, of shape (n, 2**n_spins). Each row is the lowest state with an even
        number of down spins.
    phases
        "ferromagnet" or "paramagnet" for each state.

    Examples
    --------
    >>> from qurious.data import spin_chain
    >>> states, phases = spin_chain(n_spins=4, n=10, random_state=0)
    >>> states.shape
    (10, 16)
    """
    check_number("n_spins", check_index("n_spins", n_spins, 2), 2, MAX_SPINS)
    check_number("n", check_index("n", n, 1), 1, 10**8 >> n_spins)
    rng = np.random.default_rng(random_state)
    ordered = rng.permutation(n) % 2 == 0
    fields = rng.uniform(0.2, 0.8, n) + ~ordered
    phases = np.where(ordered, "ferromagnet", "paramagnet").astype(object)
    return ground_states(n_spins, fields, rng.uniform(0.15, 0.4, n)), phases


def ground_states(n_spins: int, fields: np.ndarray, twists: np.ndarray) -> np.ndarray:
    """The state for each h in `fields` and D in `twists`, with its first amplitude positive."""
    from scipy.linalg import eigh

    # The two parities are all but degenerate in the ferromagnet; fixing one keeps states smooth.
    basis = np.flatnonzero(np.bitwise_count(np.arange(2**n_spins)) % 2 == 0)
    field = np.diag(n_spins - 2.0 * np.bitwise_count(basis))
    coupling, twist = np.zeros((2, len(basis), len(basis)), dtype=complex)
    for bit in range(n_spins - 1):
        flipped = np.searchsorted(basis, basis ^ (3 << bit)), np.arange(len(basis))
        left, right = basis >> (bit + 1) & 1, basis >> bit & 1
        coupling[flipped] = 1j ** (1 - left - right)
        twist[flipped] = 2j * (left - right)
    states = np.zeros((len(fields), 2**n_spins), dtype=complex)
    for state, h, d in zip(states, fields, twists, strict=True):
        lowest = eigh(-coupling - h * field - d * twist, subset_by_index=(0, 0))[1][:, 0]
        state[basis] = lowest * np.exp(-1j * np.angle(lowest[0]))
    return states
