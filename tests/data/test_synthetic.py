from functools import reduce
from math import pi

import numpy as np
import pytest

from qurious.data import arc_pattern, spin_chain
from qurious.errors import InputError

PAULI = {"I": np.eye(2), "X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": [[1, 0], [0, -1]]}
PAULI["S"] = np.add(PAULI["X"], PAULI["Y"]) / np.sqrt(2)


def total(term, n):
    """The sum of a Pauli string over every position along an open chain."""
    strings = (("I" * at + term).ljust(n, "I") for at in range(n - len(term) + 1))
    return sum(reduce(np.kron, [np.array(PAULI[p]) for p in string]) for string in strings)


@pytest.mark.parametrize("centre", [pi / 2, 0.1])
def test_the_arc_is_where_the_overlap_with_its_centre_is_large(centre):
    X, y = arc_pattern(pi / 4, 4000, 0, centre)
    overlap = np.abs(X @ [np.cos(centre), np.sin(centre)])
    np.testing.assert_array_equal(y, np.where(overlap > np.cos(pi / 8), 1, -1))
    assert np.mean(y == 1) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("n", [3, 5])
def test_states_match_the_hamiltonian_built_from_paulis(n):
    coupling, field, twist = total("SS", n), total("Z", n), total("XY", n) - total("YX", n)
    for state, phase in zip(*spin_chain(n, 4, 0), strict=True):
        # H state = E state is linear in h, D and E, so the state gives away its own h and D.
        terms, known = np.array([field @ state, twist @ state, state]), -coupling @ state
        h, d, _ = np.linalg.lstsq(terms.view(float).T, known.view(float))[0]
        assert abs(h - {"ferromagnet": 0.5, "paramagnet": 1.5}[phase]) <= 0.3
        assert 0.15 <= d <= 0.4
        hamiltonian = -coupling - h * field - d * twist
        lowest = np.linalg.eigh(hamiltonian - 10 * total("Z" * n, n))[1][:, 0]
        assert abs(np.vdot(lowest, state)) == pytest.approx(1)


def test_phases_differ_in_order_and_no_global_phase_makes_a_state_real():
    states, phases = spin_chain(4, 40, 0)
    order = np.einsum("ri,ij,rj->r", states.conj(), total("SS", 4), states).real
    assert order[phases == "ferromagnet"].min() > order[phases == "paramagnet"].max()
    assert np.abs((states**2).sum(axis=1)).max() < 0.95
    np.testing.assert_array_equal(states, spin_chain(4, 40, 0)[0])


@pytest.mark.parametrize(
    ("make", "first", "n"), [(arc_pattern, 90, 5), (arc_pattern, 1, 0), (spin_chain, 40, 5)]
)
def test_bad_arguments(make, first, n):
    with pytest.raises(InputError, match="must be"):
        make(first, n)
