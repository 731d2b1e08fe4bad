"""The simulation methods, on every task, against the slow twin. See also `test_wide.py`."""

import numpy as np
import pytest
import twin
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from qurious import Circuit, Simulator, feature, weight
from qurious.engine._expectations import separately
from qurious.engine._kernels import GRADIENT, JACOBIAN, VALUES
from qurious.engine._methods import METHODS, Request
from qurious.errors import TooLargeError
from qurious.measurement import bases

# Either side of a block of lanes, and enough for each method to cut the rows its own way.
ROW_COUNTS = [0, 1, 7, 8, 9, 65, 500, 1500]
N_DISTINCT = 2


def layers(n_qubits, n_layers):
    circuit = Circuit(n_qubits)
    for _ in range(n_layers):
        for q in range(n_qubits):
            circuit = circuit.ry(q, feature(q % 3))
        for q in range(n_qubits - 1):
            circuit = circuit.cz(q, q + 1)
    return circuit


def each_z(n_qubits):
    return [("I" * q + "Z").ljust(n_qubits, "I") for q in range(n_qubits)]


@st.composite
def requests(draw):
    """Layers of random gates between neighbours, so that light cones differ in size."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = int(rng.integers(6, 13))
    circuit = Circuit(n)
    for q in range(n * rng.integers(2) * 6):  # leading gates that all rows share
        circuit = circuit.ry(q % n, rng.normal()).cz(q % n, (q + 1) % n)
    for layer in range(rng.integers(1, 5)):
        for q in range(n):
            circuit = circuit.ry(q, twin.random_angle(rng))
        for q in range(layer % 2, n - 1, 2):
            circuit = circuit.then(twin.random_circuit(rng, 2, 1).cz(0, 1), [q, q + 1])
    observables = each_z(n)[: rng.integers(n + 1)]
    observables += ["".join(rng.choice(list("IIIIZZ01"), n)) for _ in range(rng.integers(1, 4))]
    distinct, w = rng.normal(size=(N_DISTINCT, twin.N_FEATURES)), rng.normal(size=twin.N_WEIGHTS)
    picks = rng.integers(N_DISTINCT, size=rng.choice(ROW_COUNTS))
    cotangents = rng.normal(size=(len(picks), len(observables)))
    return circuit, tuple(observables), distinct, picks, w, cotangents


def expected(circuit, observables, distinct, picks, w, cotangents, step=1e-6):
    """The twin's values and each row's gradient. It is slow, so it meets each distinct row once."""

    def values(weights):
        states = [twin.state(circuit, x, weights) for x in distinct]
        return np.array([[twin.measure(psi, o) for o in observables] for psi in states])[picks]

    slopes = [(values(w + d) - values(w - d)) / (2 * step) for d in step * np.eye(len(w))]
    return values(w), np.einsum("wro,ro->rw", slopes, cotangents)


def routes(circuit, request):
    """Each method on all the observables, and then the methods in turn on one observable each."""
    methods = [METHODS[name] for name in ("state_vector", "contraction")]
    yield from filter(None, (method(circuit, request) for method in methods))
    alone = [request._replace(observables=(diagonal,)) for diagonal in request.observables]
    offers = [list(filter(None, (method(circuit, one) for method in methods))) for one in alone]
    for turn in range(len(methods)):
        yield separately([some[(turn + o) % len(some)] for o, some in enumerate(offers)])


@settings(max_examples=16)
@given(requests())
def test_every_route_does_every_task_for_any_rows_and_observables(drawn):
    circuit, observables, distinct, picks, w, cotangents = drawn
    X, (values, jacobian) = distinct[picks], expected(*drawn)
    for task, slopes in [(VALUES, None), (JACOBIAN, jacobian), (GRADIENT, jacobian.sum(axis=0))]:
        for route in routes(circuit, Request(observables, len(X), task != VALUES)):
            joint, found = route.run(task, X, w, cotangents)
            assert_allclose((joint[:-1] / joint[-1]).T, values, atol=1e-10)
            if slopes is not None:
                assert_allclose(found, slopes, atol=1e-5, strict=True)

    device = Simulator()
    at = device.measure(circuit, observables, X, w)
    assert_allclose(at.values, values, atol=1e-10)
    arguments = circuit, observables, X, w, at, cotangents
    assert_allclose(device.pull_back(*arguments, per_row=True), jacobian, atol=1e-5)
    assert_allclose(device.pull_back(*arguments), jacobian.sum(axis=0), atol=1e-5)


@settings(max_examples=15)
@given(twin.problems(most_qubits=8), st.integers(0, 2**32))
def test_strings_of_many_bases_are_simulated_at_once_and_charged_apart(problem, seed):
    circuit, _, X, w = problem
    rng, picks = np.random.default_rng(seed), np.zeros(len(X), int)
    names = ["".join(rng.choice(list("IIXYYZ01"), circuit.n_qubits)) for _ in range(6)]
    cotangents, device = rng.normal(size=(len(X), len(names))), Simulator()
    values, jacobian = expected(circuit, names, X[:1], picks, w, cotangents)
    at = device.measure(circuit, names, X[picks], w)
    found = device.pull_back(circuit, names, X[picks], w, at, cotangents, per_row=True)
    assert_allclose(at.values, values, atol=1e-10)
    assert_allclose(found, jacobian, atol=1e-5)
    assert device.cost.circuits == 2 * len(X) * len(bases(circuit, tuple(names)))


def test_z_on_each_of_twelve_qubits_for_five_hundred_rows():
    circuit, X = layers(12, 6), np.random.default_rng(0).normal(size=(500, 3))
    values = Simulator().measure(circuit, each_z(12), X).values
    for row in (0, 499):
        psi = twin.state(circuit, X[row])
        assert_allclose(values[row], [twin.measure(psi, z) for z in each_z(12)], atol=1e-12)


@pytest.mark.parametrize("shots", [None, 10**8])
def test_memory_is_checked_on_the_light_cone(shots):
    X, device = np.random.default_rng(0).normal(size=(3, 3)), Simulator(shots=shots, random_state=0)
    values = device.measure(layers(100, 3), each_z(100)[:2], X).values
    narrow = [[twin.expectation(layers(6, 3), z, x) for z in each_z(6)[:2]] for x in X]
    assert_allclose(values, narrow, atol=1e-3 if shots else 1e-12)


def test_a_method_that_fits_is_taken_where_the_state_would_not():
    circuit = Circuit(60)
    for q in range(60):
        circuit = circuit.ry(q, weight(0) * feature(0))
    for q in range(59):
        circuit = circuit.cx(q, q + 1)
    # After the chain, Z on qubit q is the product of the cosines up to q.
    values = Simulator().measure(circuit, each_z(60), [[0.2]], [1.0]).values
    assert_allclose(values[0], np.cos(0.2) ** np.arange(1, 61))
    _, slopes = Simulator().gradient(circuit, each_z(60)[-1], [[0.2]], [1.0])
    assert_allclose(slopes, [[-60 * 0.2 * np.sin(0.2) * np.cos(0.2) ** 59]])


@pytest.mark.parametrize("device", [Simulator(max_bond=16), Simulator(shots=10, max_bond=16)])
@pytest.mark.parametrize("observables", [["Z" * 40], ["Z" * 40, "0" * 40]])
def test_forty_qubits_in_depth_are_refused_with_their_size(device, observables):
    with pytest.raises(TooLargeError, match=r"40 qubits needs \d+ TiB.*bond dimension"):
        device.measure(layers(40, 24), observables, np.ones((1, 3)))
    assert device.cost.circuits == 0
