from unittest.mock import patch

import numpy as np
import pytest
import twin
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import unitary_group

from qurious import Circuit, Simulator, feature, weight
from qurious.circuits import bases, reuploading
from qurious.engine import _folding, _routes
from qurious.engine._lowering import lower


def folded(circuit, diagonals, _):
    with patch.object(_routes, "_LEAST_QUBITS", 0):
        programs = [program for d in diagonals for program in _routes._folded(circuit, d)]
    if len(programs) < len(diagonals):
        reject()
    return programs


def layers(n_qubits, n_layers, pairs, gate="cz"):
    circuit = Circuit(n_qubits)
    for layer in range(n_layers):
        for q in range(n_qubits):
            circuit = circuit.ry(q, feature(q % 3) + q).rx(q, weight(layer * n_qubits + q))
        for pair in pairs:
            circuit = getattr(circuit, gate)(*pair)
    return circuit


def chain(n):
    return [(q, q + 1) for q in range(n - 1)]


def n_wires(circuit):
    operations = _folding.fold(lower(circuit, keep_phase=False), "Z" * circuit.n_qubits)
    return operations and (1 + max(q for op in operations for q in op.touched)) // 2


@settings(max_examples=60)
@given(twin.problems(most_qubits=8, most_gates=16), st.booleans())
def test_any_gates_fold_to_the_twin_s_values_and_gradients(problem, one_by_one):
    circuit, observable, X, w = problem
    groups = _folding._groups

    def apart(operations, order):
        """Every gate that can be a bond becomes one."""
        dense = any(len(operation.moved) > 1 for operation in operations)
        return [[q] for q in order] if one_by_one and not dense else groups(operations, order)

    with patch("qurious.engine._run.route", folded), patch.object(_folding, "_groups", apart):
        values, jacobian = Simulator().gradient(circuit, observable, X, w)
    assert_allclose(values, [twin.expectation(circuit, observable, x, w) for x in X], atol=1e-10)
    assert_allclose(jacobian[-1], twin.gradient(circuit, observable, X[-1], w), atol=1e-6)


def test_a_dense_gate_leaves_the_tape_of_closed_wires_alone():
    dense = unitary_group.rvs(4, random_state=0)
    circuit = Circuit(3).ry(0, weight(0)).ry(1, weight(1)).unitary([1, 2], dense)
    x, w = np.empty((1, 0)), np.array([0.4, 1.1])
    with patch("qurious.engine._run.route", folded):
        _, jacobian = Simulator().gradient(circuit, "ZZZ", x, w)
    assert_allclose(jacobian[0], twin.gradient(circuit, "ZZZ", x[0], w), atol=1e-8)


@pytest.mark.parametrize(
    ("circuit", "wires"),
    [
        (layers(20, 3, chain(20)), 4),
        (layers(20, 3, chain(20)[::-1], "cx"), 4),
        (layers(20, 2, [*chain(20), (19, 0)], "cx"), 5),
        (layers(20, 3, [(7 * a % 20, 7 * b % 20) for a, b in chain(20)]), 5),
        (layers(20, 30, chain(20)[::2], "cx"), 2),
    ],
    ids=["chain", "backwards", "ring", "shuffled", "deep pairs"],
)
def test_wires_follow_the_depth_and_not_the_width(circuit, wires):
    assert n_wires(circuit) <= wires


def test_a_deep_chain_is_not_folded():
    assert n_wires(layers(20, 12, chain(20))) is None


@pytest.mark.parametrize("gate", ["cz", "cx"])
def test_a_wide_ring_is_folded_unasked(gate):
    circuit, rng = layers(14, 2, [*chain(14), (13, 0)], gate), np.random.default_rng(0)
    X, w, observable = rng.normal(size=(11, 3)), rng.normal(size=28), "ZXY0Z1ZZZZZZXZ"
    (basis,) = bases(circuit, (observable,))
    (program,) = _routes.route(basis.circuit, basis.diagonals, len(X).bit_length())
    assert program.n_qubits <= 10
    values, jacobian = Simulator().gradient(circuit, observable, X, w)
    assert_allclose(values, [twin.expectation(circuit, observable, x, w) for x in X], atol=1e-13)
    assert_allclose(jacobian[-1], twin.gradient(circuit, observable, X[-1], w), atol=1e-9)


@pytest.mark.parametrize("per_row", [False, True])
def test_observables_measured_apart_equal_those_measured_together(per_row):
    circuit, rng, device = reuploading(3, 10, 3), np.random.default_rng(0), Simulator()
    observables = ("ZIIIIIIIII", "IIIIZIIIII", "IIIIIIIZ0I", "ZZZZZZZZZZ")
    X, w, cotangents = (rng.normal(size=s) for s in [(70, 3), circuit.n_weights, (70, 4)])
    assert len(_routes.route(circuit, observables, len(X).bit_length())) == 4

    def results():
        at = device.measure(circuit, observables, X, w)
        return at.values, device.pull_back(
            circuit, observables, X, w, at, cotangents, per_row=per_row
        )

    with patch("qurious.engine._run.route", lambda c, d, _: [_routes._whole(c, d)]):
        together = results()
    for ours, expected in zip(results(), together, strict=True):
        assert_allclose(ours, expected, atol=1e-12)
