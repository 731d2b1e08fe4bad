import numpy as np
import pytest
import twin
from numpy.testing import assert_allclose
from scipy.stats import ortho_group

from qurious import Simulator
from qurious.errors import InputError
from qurious.models.hhl import EigenvalueClock, solver_circuit


def indefinite(size, condition, seed):
    """Eigenvalues of both signs from 0.3 up, and a right side spread evenly over all of them."""
    rng = np.random.default_rng(seed)
    sizes = 0.3 * np.r_[1, condition, condition ** rng.random(size - 2)]
    vectors = ortho_group.rvs(size, random_state=rng)
    return (vectors * sizes * (-1) ** (np.arange(size) + seed)) @ vectors.T, vectors.sum(axis=1)


def solution(state, clock, size):
    return state.reshape(2**clock.n_qubits, -1, 2)[0, :size, 1]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    ("size", "condition", "n_qubits", "error"),
    [(2, 3, 4, 0.008), (5, 19, 6, 0.008), (11, 19, None, 0.004), (37, 50, None, 0.004)],
)
def test_indefinite_systems_in_sign_and_norm(size, condition, n_qubits, error, seed):
    A, v = indefinite(size, condition, seed)
    clock = EigenvalueClock.fit(0.3, 0.3 * condition, n_qubits)
    (state,) = Simulator().states(solver_circuit(A, v, clock))
    expected = clock.constant * np.linalg.solve(A, v) / np.linalg.norm(v)
    assert np.linalg.norm(solution(state, clock, size) - expected) < error * np.linalg.norm(
        expected
    )
    assert_allclose(np.vdot(state, state), expected @ expected, rtol=2 * error)


def test_the_slow_twin_solves_it_too():
    A, v = indefinite(3, 3, 0)
    clock = EigenvalueClock.fit(0.3, 0.9, 4)
    found = solution(twin.state(solver_circuit(A, v, clock)), clock, 3)
    assert_allclose(found * np.linalg.norm(v) / clock.constant, np.linalg.solve(A, v), atol=0.03)


def test_a_coarse_clock_says_so():
    assert EigenvalueClock.fit(1, 19, 6).resolves(1)
    assert not EigenvalueClock.fit(1, 20, 6).resolves(1)
    assert EigenvalueClock.fit(1, 1000).resolves(1)


def test_bad_input_is_named():
    clock = EigenvalueClock.fit(1, 2)
    with pytest.raises(InputError, match="symmetric"):
        solver_circuit([[1, 2], [3, 4]], [1, 0], clock)
    with pytest.raises(InputError, match="not all zeros"):
        solver_circuit(np.eye(2), [0, 0], clock)
    with pytest.raises(InputError, match="smallest"):
        EigenvalueClock.fit(0, 2)
    with pytest.raises(InputError, match="from 2 up"):
        EigenvalueClock.fit(1, 2, 1)


@pytest.mark.parametrize("rank", [0, 5, 16, 32])
def test_a_matrix_of_mostly_equal_eigenvalues_is_solved_with_small_gates(rank):
    rng = np.random.default_rng(rank)
    roots, v = ortho_group.rvs(70, random_state=rng)[:, :rank], rng.normal(size=70)
    A = np.eye(70) + (roots * rng.choice([-4, -2.5, 1, 3], rank)) @ roots.T
    clock = EigenvalueClock.fit(1, 4)
    circuit = solver_circuit(A, v, clock)
    (state,) = Simulator().states(circuit)
    expected = clock.constant * np.linalg.solve(A, v) / np.linalg.norm(v)
    assert np.linalg.norm(solution(state, clock, 70) - expected) < 0.004 * np.linalg.norm(expected)
    assert max(len(gate.qubits) for gate in circuit.gates if gate.controls) < 7
