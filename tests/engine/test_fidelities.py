"""Gram matrices, by every method, against their definition."""

import numpy as np
import pytest
import twin
from hypothesis import assume, given, settings
from numpy.testing import assert_allclose
from wide_circuits import chain, inputs, layers, ring

from qurious import Circuit, Simulator, feature, weight
from qurious.engine import products


@pytest.mark.parametrize("imaginary", [0, 1j])
@pytest.mark.parametrize(
    ("parts", "n", "m", "size"),
    [(1, 1, 1, 2), (3, 2, 150, 4), (2, 131, 17, 9), (1, 270, 129, 16), (2, 5, 3, 8192)],
)
def test_products_equal_their_definition(parts, n, m, size, imaginary):
    rng = np.random.default_rng(0)
    a, b = (
        (rng.normal(size=(parts, k, size)) + imaginary * rng.normal(size=(parts, k, size)))
        / size**0.5
        for k in (n, m)
    )
    for other in (a, b, b.real):
        overlaps = np.einsum("pik,pjk->pij", a, other.conj()).prod(axis=0)
        assert_allclose(products(a, other), overlaps.real, atol=1e-12)
        assert_allclose(products(a, other, True), abs(overlaps) ** 2, atol=1e-12)
    gram = products(a, a, True)
    assert (gram == gram.T).all()


@settings(max_examples=25)
@given(twin.problems(most_qubits=5, most_checks=1))
def test_only_gates_that_cancel_are_left_out(problem):
    circuit, _, X, w = problem
    states = np.array([twin.state(circuit, x, w).ravel() for x in X[:3]])
    assume((norms := np.linalg.norm(states, axis=1)).min() > 1e-3)
    expected = abs(states.conj() @ states.T / np.outer(norms, norms)) ** 2
    assert_allclose(Simulator().fidelities(circuit, X[:3], w=w), expected, atol=1e-10)


def test_matrix_product_states_that_no_row_changes_are_all_alike():
    gram = Simulator(method="mps").fidelities(Circuit(1).h(0), np.zeros((3, 1)))
    assert_allclose(gram, np.ones((3, 3)))


@pytest.mark.parametrize("edges", [chain(7), ring(7)], ids=["chain", "ring"])
@pytest.mark.parametrize("n_layers", [1, 2, 3])
def test_matrix_products_overlap_exactly_in_blocks_of_any_size(edges, n_layers):
    circuit, (X, w) = layers(edges, n_layers), inputs(21)
    X[:8], w = X[:8] * 1e-8, w * 0  # all but unentangled, so one block could have smaller bonds
    states, device = Simulator().states(circuit, X, w), Simulator(method="mps")
    expected = abs(states.conj() @ states.T) ** 2
    gram = device.fidelities(circuit, X, w=w)
    assert_allclose(gram, expected, atol=1e-12)
    assert (gram == gram.T).all()
    for left, right in [(slice(1), slice(21)), (slice(3, 20), slice(12, 21)), (slice(0), slice(2))]:
        found = device.fidelities(circuit, X[left], X[right], w)
        assert_allclose(found, expected[left, right], atol=1e-12)


def test_a_deep_ending_that_all_rows_share_costs_nothing():
    circuit, X = Circuit(60), np.random.default_rng(0).normal(0, 0.2, size=(5, 60))
    for q in range(60):
        circuit = circuit.ry(q, feature(q))
    for k in range(180):
        circuit = circuit.ry(k % 60, weight(0)).ccx(k % 60, (k + 7) % 60, (k + 31) % 60)
    expected = (np.cos((X[:, None] - X) / 2) ** 2).prod(axis=2)
    assert_allclose(Simulator().fidelities(circuit, X, w=[1.0]), expected, atol=1e-12)
