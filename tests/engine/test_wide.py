"""Methods for wide circuits: against the twin where it fits, and Aer and closed forms beyond."""

from itertools import combinations, product

import numpy as np
import pytest
import twin
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import binom
from wide_circuits import by_aer, chain, heavy_hex, inputs, layers, one_qubit_paulis, ring, string

from qurious import Circuit, Simulator, feature, weight
from qurious.circuits import prune
from qurious.errors import DeviceError, InputError, TooLargeError


@st.composite
def two_qubit_circuits(draw):
    """Rich in Clifford gates, so that they cancel and swap in every way."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    circuit = Circuit(n := int(rng.integers(2, 6)))
    for _ in range(rng.integers(40)):
        a, b = rng.permutation(n)[:2]
        step = twin.random_circuit(rng, n, 1)
        match rng.integers(5):
            case 0:
                circuit = circuit.cx(a, b)
            case 1:
                circuit = circuit.cx(a, b).rz(b, twin.random_angle(rng)).cx(a, b)
            case 2:
                circuit = getattr(circuit, rng.choice(["h", "s", "x"]))(a)
            case _ if len(step.gates[0].touched) < 3 and len(step.gates[0].entries) <= 64:
                circuit = circuit.then(step)
    observables = ["".join(rng.choice(list("IIIXYZ01"), n)) for _ in range(5)]
    X = rng.normal(size=(rng.choice([2, 9]), twin.N_FEATURES))
    return circuit, observables, X, rng.normal(size=twin.N_WEIGHTS)


@pytest.mark.parametrize("method", ["sweep", "mps"])
@settings(max_examples=20)
@given(two_qubit_circuits())
def test_values_shots_and_fidelities_agree_with_the_twin(method, drawn):
    circuit, observables, X, w = drawn
    states = [twin.state(circuit, x, w) for x in X[[0, -1]]]
    values = [[twin.measure(psi, name) for name in observables] for psi in states]
    exact, sampled = Simulator(method=method), Simulator(method=method, shots=2000, random_state=0)
    assert_allclose(exact.measure(circuit, observables, X, w).values[[0, -1]], values, atol=1e-9)
    assert_allclose(sampled.measure(circuit, observables, X[[0, -1]], w).values, values, atol=0.11)
    fidelity = abs(np.vdot(*states)) ** 2
    gram = exact.fidelities(circuit, X, w=w)
    assert_allclose(gram[np.ix_([0, -1], [0, -1])], [[1, fidelity], [fidelity, 1]], atol=1e-9)
    assert_allclose(exact.fidelities(circuit, X[:1], X, w), gram[:1], atol=1e-9)


@settings(max_examples=25)
@given(twin.problems(most_qubits=6, most_checks=1))
def test_a_matrix_product_state_takes_any_gate_and_post_selection(problem):
    values, slopes = Simulator(method="mps").gradient(*problem)
    expected = Simulator(method="state_vector").gradient(*problem)
    assert_allclose(values, expected[0], atol=1e-8)
    assert_allclose(slopes, expected[1], atol=1e-7)


@pytest.mark.parametrize("coupling", [1.0, 0.0])
def test_gradients_go_through_compression_even_where_nothing_is_entangled_yet(coupling):
    circuit, (X, w) = layers(ring(8), 5), inputs(2)
    observables = [*one_qubit_paulis(8)[::5], "ZZIIIIIZ", "0IIIIZI1"]
    X, w, cotangents = X * coupling, w * coupling, np.arange(14.0).reshape(2, 7)
    found = []
    for device in (Simulator(method="mps"), Simulator(method="state_vector")):
        at = device.measure(circuit, observables, X, w)
        found.append(device.pull_back(circuit, observables, X, w, at, cotangents, per_row=True))
    assert abs(found[1]).max() > 0.1
    assert_allclose(*found, atol=1e-6)


@pytest.mark.parametrize(("edges", "n_layers"), [(chain(60), 3), (ring(30), 2)])
def test_wide_circuits_agree_with_aer(edges, n_layers):
    circuit, (X, w) = layers(edges, n_layers), inputs(3, scale=0.3)
    n = circuit.n_qubits
    observables = [*one_qubit_paulis(n), "Z" * n, string(n, X=[0, 4], Y=[n - 1], Z=[5])]
    expected = by_aer(circuit, observables, X[2], w)
    for method, shots in product(["auto", "sweep", "mps"], [None, 600]):
        device = Simulator(method=method, shots=shots, random_state=0)
        values = device.measure(circuit, observables, X[2 if shots else 0 :], w).values
        assert_allclose(values[-1], expected, atol=0.18 if shots else 1e-6)


@pytest.mark.parametrize(("n_layers", "shots"), [(1, None), (3, None), (2, 500), (4, 500)])
def test_heavy_hex_agrees_with_each_light_cone(n_layers, shots):
    edges, (X, w) = heavy_hex(5), inputs(1)
    circuit = layers(edges, n_layers)
    # The pruning sees that rzz gates commute, and so leaves a cone that the state vector can hold.
    plain = Circuit(57)
    for before, gate in zip(circuit.gates[-1:] + circuit.gates, circuit.gates, strict=False):
        if gate.name == "rz" and before.controls:
            plain = plain.rzz(*before.touched, gate.angle)
        elif not gate.controls:
            plain = plain.then(Circuit(57, (gate,)))
    supports = [*edges, *([q] for q in range(57))]
    device = Simulator(shots=shots, random_state=0)
    found = device.measure(circuit, [string(57, Z=some) for some in supports], X, w).values[0]
    for value, some in list(zip(found, supports, strict=True))[::12]:
        cone, present = prune(plain, some)
        name = string(len(present), Z=[present.index(q) for q in some])
        expected = Simulator(method="state_vector").expectation(cone, name, X, w)
        assert_allclose(value, expected[0], atol=0.18 if shots else 1e-9)


@pytest.mark.parametrize("method", ["sweep", "mps"])
def test_shots_keep_correlations_across_a_hundred_qubits(method):
    circuit = Circuit(100).ry(0, 1.0).x(99)
    for q in range(99):
        circuit = circuit.cx(q, q + 1)
    observables = [string(100, Z=[0, 99]), string(100, Z=[0, 50]), "0" * 99 + "1"]
    device = Simulator(method=method, shots=4000, random_state=0)
    values = device.measure(circuit, observables).values[0]
    assert values[:2].tolist() == [-1, 1]
    assert values[2] == pytest.approx(np.cos(0.5) ** 2, abs=0.03)


@pytest.mark.parametrize("method", ["auto", "sweep", "mps"])
def test_wide_fidelities_match_a_closed_form(method):
    circuit, X = Circuit(80), np.random.default_rng(0).normal(0, 0.1, size=(21, 80))
    for q in range(80):
        circuit = circuit.h(q)
    for a, b in chain(80):
        circuit = circuit.rzz(a, b, feature(a))
    # On an open chain, the parities of the edges are independent and even-handed.
    expected = (np.cos((X[:, None] - X)[..., :79] / 2) ** 2).prod(axis=2)
    device = Simulator(method=method)
    assert_allclose(device.fidelities(circuit, X), expected, atol=1e-12)
    assert device.cost.circuits == 21


def test_the_gradient_of_a_wide_parity_matches_differences():
    circuit, (X, w) = layers(ring(40), 2), inputs(2, scale=0.1)
    _, slopes = Simulator().gradient(circuit, "Z" * 40, X, w)
    ahead, behind = (Simulator().expectation(circuit, "Z" * 40, X, w + d) for d in (1e-6, -1e-6))
    assert_allclose(slopes.sum(axis=1), (ahead - behind) / 2e-6, rtol=1e-5)


def test_a_deep_circuit_with_little_entanglement_is_compressed():
    circuit, (X, w) = layers(chain(28), 12, coupling=0.01), inputs(1)
    observables = ["Z" * 28, *one_qubit_paulis(28)[::9]]
    expected = by_aer(circuit, observables, X[0], w)
    # Gradients take the general matrix product state, where values take the chain's kernel.
    assert_allclose(Simulator().measure(circuit, observables, X, w).values[0], expected, atol=1e-6)
    assert_allclose(Simulator().gradient(circuit, "Z" * 28, X, w)[0], expected[0], atol=1e-6)


@pytest.mark.parametrize(("coupling", "n_layers"), [(0.05, 7), (0.05, 8), (3.0, 7)])
def test_deep_chains_agree_with_the_state_vector(coupling, n_layers):
    """Wide enough for a sweep to work in tiles, and the chain's kernel to compress or give up."""
    circuit, (X, w) = layers(chain(15), n_layers, coupling), inputs(9, scale=0.3)
    paulis, exact = [*one_qubit_paulis(15), "Z" * 15], Simulator(method="state_vector")
    values, gram = exact.measure(circuit, paulis, X, w).values, exact.fidelities(circuit, X, w=w)
    for method, rows in [("mps", slice(2 if coupling > 1 else 9)), ("sweep", slice(2))]:
        device = Simulator(method=method)
        assert_allclose(device.measure(circuit, paulis, X[rows], w).values, values[rows], atol=1e-6)
        assert_allclose(device.fidelities(circuit, X[rows], w=w), gram[rows, rows], atol=1e-6)


@pytest.mark.parametrize("n_layers", [4, 5, 6])
def test_a_sweep_of_one_row_gives_any_strings(n_layers):
    circuit, (X, w) = layers(chain(13), n_layers), inputs(1)
    rng = np.random.default_rng(n_layers)
    names = ["".join(rng.choice(list("IIIIIIXYZ01"), 13)) for _ in range(8)]
    found, expected = (
        Simulator(method=method).measure(circuit, [*names, *one_qubit_paulis(13)], X, w).values
        for method in ("sweep", "state_vector")
    )
    assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize(("n_rows", "coupling"), [(1, 0.3), (2, 3.0), (9, 0.3), (4, 3.0)])
def test_a_deep_chain_runs_rows_alone_where_they_are_few_or_entangled(n_rows, coupling):
    circuit, (X, w) = layers(chain(13), 8, coupling), inputs(n_rows, scale=0.5)
    ours, exact = Simulator(method="mps"), Simulator(method="state_vector")
    names = [*one_qubit_paulis(13), "Z" * 13]
    found, expected = (one.measure(circuit, names, X, w).values for one in (ours, exact))
    assert_allclose(found, expected, atol=1e-6)
    assert_allclose(*(one.fidelities(circuit, X, w=w) for one in (ours, exact)), atol=1e-6)


def test_shots_of_a_weak_chain_are_right_and_do_not_depend_on_earlier_rows():
    circuit, names = layers(chain(24), 8, coupling=0.1), one_qubit_paulis(24)[-24:]
    (X, w), device = inputs(1, scale=0.3), Simulator(shots=2000)

    def drawn(rows):
        return device.measure(circuit, names, rows, w, rng=np.random.default_rng(0)).values

    first = drawn(X)
    assert_allclose(first, Simulator().measure(circuit, names, X, w).values, atol=0.08)
    drawn(X + 12)  # too entangled for small bonds
    assert (drawn(X) == first).all()


def test_a_sampled_simulator_keeps_to_the_method_that_it_is_given():
    circuit = Circuit(12)
    for layer, q in product(range(8), range(11)):
        circuit = circuit.ry(q, 1 + layer).cz(q, q + 1)
    # The engine would rather run these fixed gates once, as a state vector.
    circuit, names = circuit.postselect(11, 0).ry(0, feature(0)), one_qubit_paulis(12)[-12:-1]
    device = Simulator(method="mps", max_bond=1, truncate=True, shots=10)
    device.measure(circuit, names, np.ones((600, 1)))
    assert device.truncation_error > 0
    with pytest.raises(InputError, match="'contraction' cannot do this"):
        Simulator(method="contraction", shots=10).measure(Circuit(2).h(0).cx(0, 1), ["ZI", "IZ"])


def test_too_much_entanglement_is_refused_with_the_bond_that_it_needs():
    circuit, (X, w) = layers(chain(12), 8), inputs(2)
    device = Simulator(method="mps", max_bond=8)
    with pytest.raises(TooLargeError, match=r"bond dimension of \d+ .* up to 64 .*max_bond is 8"):
        device.expectation(circuit, "Z" * 12, X, w)
    assert device.cost.circuits == 0


def test_truncation_reports_a_bound_on_its_error():
    circuit, (X, w), paulis = layers(chain(12), 8), inputs(2), one_qubit_paulis(12)
    exact, errors = Simulator(), []
    expected = exact.measure(circuit, paulis, X, w).values
    for max_bond in (4, 16):
        device = Simulator(method="mps", max_bond=max_bond, truncate=True)
        errors.append(abs(device.measure(circuit, paulis, X, w).values - expected).max())
        assert device.truncation_error / 1000 < errors[-1] <= device.truncation_error
        assert "exact" not in device.description
    assert errors[0] > 10 * errors[1]
    assert exact.truncation_error == 0


def test_the_harshest_truncation_of_a_long_deep_chain_stays_normalised():
    circuit, (X, w) = layers(chain(100), 16), inputs(2)
    device = Simulator(max_bond=1, truncate=True)
    assert_allclose(device.fidelities(circuit, X, w=w).diagonal(), 1)
    assert device.truncation_error == 2


def test_one_simulation_of_three_bases_is_charged_as_three_circuits():
    device = Simulator()
    found = device.measure(layers(chain(30), 2), one_qubit_paulis(30), *inputs(5))
    assert found.cost.circuits == device.cost.circuits == 15


def test_a_noisy_simulator_draws_errors_as_the_density_matrix_has_them():
    circuit, (X, w) = layers(ring(4), 2).h(1).crx(1, 3, weight(0)).swap(0, 2), inputs(1)
    observables, noise = (
        [*one_qubit_paulis(4), "ZZZZ"],
        {"depolarizing": 0.02, "readout_error": 0.03},
    )
    by_shot = Simulator(method="sweep", shots=40_000, random_state=0, **noise)
    expected = Simulator(shots=10**10, random_state=0, **noise).measure(circuit, observables, X, w)
    assert_allclose(by_shot.measure(circuit, observables, X, w).values, expected.values, atol=0.02)


def test_wrong_requests_name_their_cause():
    with pytest.raises(InputError, match="Did you mean 'mps'"):
        Simulator(method="mpss")
    with pytest.raises(InputError, match="max_bond"):
        Simulator(max_bond=0)
    with pytest.raises(InputError, match="'sweep' cannot do this"):
        Simulator(method="sweep").expectation(Circuit(3).h(0).h(1).ccx(0, 1, 2), "IIZ")
    with pytest.raises(TooLargeError, match="60 qubits needs"):
        Simulator(method="state_vector").expectation(layers(chain(60), 2), "Z" * 60, *inputs(1))
    with pytest.raises(DeviceError, match="no fidelities"):
        Simulator(shots=10).fidelities(Circuit(1), [[0.0]])


def test_the_bound_on_truncation_holds_after_post_selection():
    circuit, (X, w) = layers(chain(12), 7), inputs(2)
    for q in (*range(6), *range(7, 12)):
        circuit = circuit.postselect(q, q % 2)
    device, middle = Simulator(method="mps", max_bond=16, truncate=True), "IIIIIIZIIIII"
    error = device.expectation(circuit, middle, X, w) - Simulator().expectation(
        circuit, middle, X, w
    )
    assert 0 < abs(error).max() <= device.truncation_error


@pytest.mark.parametrize("device", [Simulator(), Simulator(shots=200, random_state=0)], ids=repr)
@pytest.mark.parametrize("n_qubits", [29, 60])
def test_a_wide_circuit_of_fixed_angles_needs_no_state_vector(device, n_qubits):
    circuit = Circuit(n_qubits).ry(0, 1.0)
    for q in range(1, n_qubits):
        circuit = circuit.cx(q - 1, q)
    rows, both = np.zeros((32, 0)), "Z" + "I" * (n_qubits - 2) + "Z"
    assert_allclose(device.expectation(circuit, both, rows), 1)
    last = circuit.postselect(0, 1).x(n_qubits - 1)
    assert_allclose(device.expectation(last, both, rows), -1)


@pytest.mark.parametrize("gate", ["rzz", "crx", "cp"])
def test_gates_that_fan_out_from_a_qubit_agree_with_the_state_vector(gate):
    circuit, (X, w) = Circuit(7), inputs(3)
    for _ in range(2):
        for a in range(7):
            circuit = circuit.ry(a, feature(0) + a)
        for a, b in combinations(range(7), 2):
            circuit = getattr(circuit, gate)(a, b, (a - 2 * b) * weight(0) / 9 + feature(0)).t(b)
    ours, exact = (Simulator(method=name) for name in ("mps", "state_vector"))
    found, expected = (one.gradient(circuit, "XIZIIYI", X, w) for one in (ours, exact))
    assert_allclose(np.column_stack(found), np.column_stack(expected), atol=1e-6)


def test_gates_on_all_pairs_of_a_wide_circuit_can_keep_small_bonds():
    circuit = Circuit(30)
    for q in range(30):
        circuit = circuit.h(q)
    for a, b in combinations(range(30), 2):
        circuit = circuit.rzz(a, b, feature(0))
    # The state is a phase of the number of ones alone, so its overlaps are a binomial sum.
    phases = np.exp(0.02j * ((30 - 2 * np.arange(31)) ** 2 - 30) / 4)
    gram = Simulator(method="mps").fidelities(circuit, [[0.1], [0.12]])
    assert gram[0, 1] == pytest.approx(abs(binom(30, 0.5).pmf(range(31)) @ phases) ** 2, abs=1e-6)
