from unittest.mock import patch

import numpy as np
import pytest
import twin
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import unitary_group

from qurious import Circuit, Simulator, engine, feature
from qurious.circuits import Angle, Gate, reuploading
from qurious.engine._register import Register
from qurious.errors import InputError, TooLargeError


def bound(circuit, x, w):
    """The circuit with every angle made a constant."""
    gates = [
        Gate(g.name, g.qubits, Angle.of(twin.angle_value(g.angle, x, w)), g.controls)
        if g.angle
        else g
        for g in circuit.gates
    ]
    return Circuit(circuit.n_qubits, tuple(gates))


def with_prefix(problem, seed):
    circuit, observable, X, w = problem
    rng = np.random.default_rng(seed)
    start = twin.random_circuit(rng, circuit.n_qubits, rng.integers(40), rng.integers(5))
    return bound(start, X[0], w).then(circuit), observable, X, w


def always(module):
    return patch(f"qurious.engine.{module}.shares_prefix", return_value=True)


def relay(n_qubits):
    """Pass ry(1)|0> down a chain, losing half the runs at each link; then turn it by feature 0."""
    circuit = Circuit(n_qubits).ry(0, 1.0)
    for q in range(n_qubits - 1):
        circuit = circuit.cx(q, q + 1).h(q).postselect(q, 0)
    return circuit.ry(n_qubits - 1, feature(0))


@given(twin.problems(9, 10, most_gates=12, most_checks=1), st.integers(0, 2**32))
def test_expectations_match_the_twin(problem, seed):
    circuit, observable, X, w = with_prefix(problem, seed)
    with always("_methods"):
        measured = Simulator().measure(circuit, [observable], X[:3], w)
    assert_allclose(
        measured.values[:, 0], [twin.expectation(circuit, observable, x, w) for x in X[:3]], 0, 1e-9
    )
    assert_allclose(measured.kept[0, 0], np.linalg.norm(twin.state(circuit, X[0], w)) ** 2)


@given(twin.problems(9, 10, most_gates=12, most_checks=1), st.integers(0, 2**32))
def test_probabilities_match_the_twin(problem, seed):
    circuit, _, X, w = with_prefix(problem, seed)
    circuit = bound(circuit, X[0], w).rx(3, feature(1)).cx(3, 7)
    with always("_outcomes"):
        chances = engine.probabilities(circuit, (0, 3, 7), X[:2])
    unread = tuple(set(range(circuit.n_qubits)) - {0, 3, 7})
    expected = [(abs(twin.state(circuit, x)) ** 2).sum(unread).ravel() for x in X[:2]]
    assert_allclose(chances, expected, atol=1e-12)


@given(twin.problems(most_qubits=4, most_checks=6))
def test_the_register_matches_the_twin_as_qubits_leave_and_return(problem):
    circuit, _, X, w = problem
    register = Register()
    for gate in bound(circuit, X[0], w).gates:
        register.apply(gate)
    vector = register.vector(range(circuit.n_qubits))
    assert_allclose(vector, twin.state(circuit, X[0], w).ravel(), atol=1e-12)


def test_a_wide_dense_gate_is_shared_without_being_forced():
    matrix = unitary_group.rvs(256, random_state=0)
    circuit = (
        Circuit(10)
        .h(9)
        .then(Circuit(8).unitary(range(8), matrix), [5, 0, 3, 8, 1, 2, 7, 6], {9: 1})
    )
    circuit, X = circuit.ry(3, feature(0)), np.linspace(0, 3, 9)[:, None]
    assert engine.shares_prefix(circuit, (3,), len(X))
    values = Simulator().expectation(circuit, "IIIZIIIIII", X)
    assert_allclose(values, [twin.expectation(circuit, "IIIZIIIIII", x) for x in X], atol=1e-12)


def test_post_selected_qubits_take_no_memory():
    X = np.linspace(0, 3, 7)[:, None]
    measured = Simulator().measure(relay(60), ["I" * 59 + "Z"], X)
    assert_allclose(measured.values, np.cos(1 + X), atol=1e-12)
    assert_allclose(measured.kept, 2.0**-59)


def test_sampling_discards_the_runs_that_fail():
    circuit, X, shots = relay(12), np.linspace(0, 3, 200)[:, None], 10**8
    assert engine.shares_prefix(circuit, (11,), len(X))
    measured = Simulator(shots=shots, random_state=0).measure(circuit, ["I" * 11 + "Z"], X)
    assert_allclose(measured.kept, 2.0**-11, rtol=0.03)
    errors = (measured.values - np.cos(1 + X)) / np.sqrt(measured.variance)
    assert 0.8 < np.sqrt(np.mean(errors**2)) < 1.2
    assert measured.cost.shots == shots * len(X)


@pytest.mark.parametrize("shots", [None, 100])
def test_the_leading_gates_run_once_for_all_calls(shots):
    circuit, device = relay(30), Simulator(shots=shots)
    with patch.object(Register, "apply", autospec=True, side_effect=Register.apply) as apply:
        for n_rows in (1, 50):
            device.expectation(circuit, "I" * 29 + "Z", np.zeros((n_rows, 1)))
    assert apply.call_count == len(circuit.gates) - 1


def test_other_circuits_stay_with_the_kernel():
    layer = Circuit(12)
    for q in range(12):
        layer = layer.h(q)
    trained = layer.then(reuploading(12, 4, 2))
    assert not engine.shares_prefix(trained, tuple(range(12)), 10**6)
    assert not engine.shares_prefix(relay(6), (5,), 10**6)


def test_refusals_are_the_same():
    with pytest.raises(InputError, match="never passes"):
        Simulator().expectation(Circuit(30).postselect(0, 1).then(relay(30)), "I" * 30, [[0.0]])
    wide = Circuit(60).h(0)
    for q in [*range(59)] * 12:
        wide = wide.ry(q, 1.0).cx(q, q + 1)
    with pytest.raises(TooLargeError, match="qubits"):
        Simulator().expectation(wide, "I" * 59 + "Z")
