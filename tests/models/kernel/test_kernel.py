import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector, partial_trace
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from qurious import Circuit, KernelClassifier, Simulator, feature
from qurious.circuits import zz_encoding
from qurious.errors import InputError
from qurious.models.kernel import quantum_kernel
from qurious.models.kernel._alignment import _with_weights, alignment

rng = np.random.default_rng(0)
X = rng.normal(size=(7, 6)) / 2
STATES = rng.normal(size=(7, 4)) + 1j * rng.normal(size=(7, 4))
MANY = 10**7


def angle_states():
    """The default encoding of six columns, as one wide circuit."""
    for x in X:
        circuit = QuantumCircuit(6)
        for half in range(2):
            for q in range(6):
                circuit.ry(x[q] / 2, q)
            if not half:
                circuit.cz([0, 2, 4], [1, 3, 5])
        yield Statevector(circuit)


def fidelities(states):
    vectors = np.array([np.asarray(state) / np.linalg.norm(state) for state in states])
    return abs(vectors.conj() @ vectors.T) ** 2


def both_devices(rows, expected, *arguments, **options):
    np.testing.assert_allclose(
        quantum_kernel(rows, *arguments, **options)(rows), expected, atol=1e-10
    )
    device = Simulator(shots=MANY)
    sampled = quantum_kernel(
        rows, *arguments, device=device, train_shots=MANY, random_state=0, **options
    )
    np.testing.assert_allclose(sampled(rows), expected, atol=5e-3)
    np.testing.assert_allclose(sampled(rows[:2], rows), expected[:2], atol=5e-3)


@pytest.mark.parametrize("method", ["tomography", "overlap"])
@pytest.mark.parametrize("n_qubits", [2, 4, 6])
def test_registers_multiply_to_the_fidelity_of_one_wide_circuit(n_qubits, method):
    both_devices(X, fidelities(angle_states()), scale=False, n_qubits=n_qubits, method=method)


@pytest.mark.parametrize("method", ["tomography", "overlap"])
def test_any_circuit_can_be_the_encoding(method):
    rows, theirs = X[:, :3], zz_feature_map(3)
    expected = fidelities(Statevector(theirs.assign_parameters(x)) for x in rows)
    both_devices(rows, expected, encoding=zz_encoding(3), scale=False, method=method)


def test_tomography_takes_groups_of_unequal_size():
    circuit = Circuit(3).rx(0, feature(0)).ry(1, feature(1)).rx(2, feature(2)).cry(2, 0, feature(3))
    expected = fidelities(Simulator().states(circuit, X))
    both_devices(X[:, :4], expected, encoding=circuit, scale=False)


def test_the_control_is_a_product_of_cosines():
    expected = (np.cos((X[:, None] - X) / 2) ** 2).prod(axis=2)
    both_devices(X, expected, scale=False, entangle=False)
    both_devices(X, expected, scale=False, n_qubits=1)


@pytest.mark.parametrize("method", ["tomography", "overlap"])
def test_complex_rows_are_states(method):
    both_devices(STATES, fidelities(STATES), method=method)


def test_the_projected_kernel_compares_each_qubits_own_state():
    others = [[q for q in range(6) if q != kept] for kept in range(6)]
    reduced = np.array([[partial_trace(s, rest).data for rest in others] for s in angle_states()])
    distances = (abs(reduced[:, None] - reduced) ** 2).sum(axis=(2, 3, 4))
    bandwidth = quantum_kernel(X, "projected", scale=False).bandwidth
    both_devices(X, np.exp(-bandwidth * distances), "projected", scale=False)


def test_the_linear_kernel_keeps_lengths_and_signs():
    rows = np.vstack([X, np.zeros(6)])
    both_devices(rows, rows @ rows.T, "linear", scale=False)
    both_devices(STATES / 3, (STATES @ STATES.conj().T).real / 9, "linear")


@pytest.mark.parametrize("method", ["tomography", "overlap"])
def test_a_matrix_of_few_shots_is_valid(method):
    rows = np.random.default_rng(1).normal(size=(30, 4))
    gram = quantum_kernel(rows, device=Simulator(shots=8), method=method, random_state=0)(rows)
    assert np.isrealobj(gram)
    assert (gram == gram.T).all()
    assert np.linalg.eigvalsh(gram)[0] > -1e-10


@pytest.mark.parametrize(("shots", "each"), [(None, 1), (100, 5)])
def test_only_new_rows_are_paid_for(shots, each):
    device, rows = Simulator(shots=shots), X[:, :4]
    kernel = KernelClassifier(device=device).fit(rows[:6], [0, 1] * 3).kernel_
    paid = device.cost.circuits
    kernel(rows[[5, 5, 0, 3]].copy())
    assert device.cost.circuits == paid
    kernel(rows)
    assert device.cost.circuits == paid + each


def test_landmarks_for_all_rows_measure_each_pair_once():
    device = Simulator(shots=100)
    quantum_kernel(X, device=device, method="overlap", n_landmarks=7)(X)
    assert device.cost.circuits == 7 * 6 // 2


def test_it_plugs_into_svc_and_folds_share_their_measurements():
    rows, y = load_wine(return_X_y=True)
    device = Simulator(shots=1024)
    kernel = quantum_kernel(rows, device=device, random_state=0)
    assert cross_val_score(SVC(kernel=kernel), rows, y, cv=3).mean() > 0.93
    assert device.cost.circuits == 5 * kernel.encoding.n_registers * len(rows)


@pytest.mark.parametrize("encoding", ["angle", "zz", zz_encoding(4)])
def test_the_angle_scale_keeps_fidelities_from_vanishing_or_saturating(encoding):
    rows = np.random.default_rng(2).normal(size=(60, 12)) * 1000
    assert 0.2 < np.median(quantum_kernel(rows, encoding=encoding)(rows)) < 0.5


@pytest.mark.parametrize("kind", ["fidelity", "projected"])
def test_the_alignment_and_its_gradient(kind):
    kernel, shares = quantum_kernel(X, kind), np.full(7, 1 / 7)
    targets, centring = np.sign(X[:, :1]), np.eye(7) - shares

    def by_definition(weights):
        gram = centring @ _with_weights(kernel, weights)(X) @ centring
        ideal = centring @ targets @ targets.T @ centring
        return np.vdot(gram, ideal) / np.linalg.norm(gram) / np.linalg.norm(ideal)

    value, slopes = alignment(kernel, X, targets, shares)
    assert value == pytest.approx(by_definition(np.ones(8)))
    expected = [(by_definition(1 + h) - by_definition(1 - h)) / 2e-5 for h in 1e-5 * np.eye(8)]
    np.testing.assert_allclose(slopes.ravel(), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("rows", "message"), [(X[:, :5], "shape"), (X * 1j, "real"), (X + np.inf, "finite")]
)
def test_wrong_rows_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        quantum_kernel(X)(rows)
