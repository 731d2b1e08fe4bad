import numpy as np
import pytest
from numpy.testing import assert_allclose

from qurious import Circuit, Simulator, circuits, feature
from qurious.errors import InputError

ANGLES = np.linspace(0, np.pi, 17)[:, None]


def test_vqc_has_the_papers_closed_form():
    values, jacobian = Simulator().gradient(circuits.vqc(), "Z", ANGLES, [0.4])
    assert_allclose(values, np.cos(2 * (0.4 - ANGLES[:, 0])), atol=1e-14)
    assert_allclose(jacobian, -2 * np.sin(2 * (0.4 - ANGLES)), atol=1e-14)


def test_nevqc_has_the_papers_closed_form():
    t1, t2 = 0.3, 1.1
    plus = (np.cos(t1 - ANGLES) * np.cos(t2)) ** 2 / 2
    minus = (np.sin(t1 - ANGLES) * np.sin(t2)) ** 2 / 2
    estimates = Simulator().measure(circuits.nevqc(), ["0I", "1I", "ZI"], ANGLES, [t1, t2])
    assert_allclose(estimates.joint, np.hstack([plus, minus, plus - minus]), atol=1e-14)
    assert_allclose(estimates.values[:, 2:], (plus - minus) / (plus + minus), atol=1e-13)


@pytest.mark.parametrize(
    "circuit", [circuits.vqc(3, 2), circuits.nevqc(3, 2), circuits.angle_encoding(7, 2)]
)
def test_every_feature_matters(circuit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=circuit.n_features) + np.eye(circuit.n_features + 1, circuit.n_features)
    observable = "X".ljust(circuit.n_qubits, "Z" if circuit.n_qubits == 2 else "I")
    *moved, still = Simulator().expectation(circuit, observable, X, rng.normal(size=20))
    assert np.abs(moved - still).min() > 1e-4


@pytest.mark.parametrize("width", [1, 2, 3, 5, 8, 13])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_amplitude_encoding_prepares_the_row(width, imaginary):
    rng = np.random.default_rng(width)
    X = rng.normal(size=(9, width)) + imaginary * rng.normal(size=(9, width))
    X[1, : width // 2] = 0
    circuit = circuits.amplitude_encoding(width)
    expected = np.pad(X, [(0, 0), (0, 2**circuit.n_qubits - width)])
    expected /= np.linalg.norm(X, axis=1, keepdims=True)
    assert_allclose(Simulator().states(circuit, X), expected, atol=1e-14)


def test_loads_can_be_controlled_and_undone():
    rng = np.random.default_rng(0)
    a, b = (row / np.linalg.norm(row) for row in rng.normal(size=(2, 4, 2)) @ [1, 1j])
    overlap = Circuit(2).load([0, 1], range(4)).then(Circuit(2).load([0, 1], range(4, 8)).inverse())
    hadamard_test = Circuit(3).h(0).then(overlap, [1, 2], {0: 1})
    values = Simulator().measure(hadamard_test, ["XII", "YII"], [[*a, *b]]).values[0]
    assert_allclose(values @ [1, 1j], np.vdot(b, a), atol=1e-14)


def test_rows_that_cannot_be_encoded_are_named():
    with pytest.raises(InputError, match="A row is all zeros"):
        Simulator().states(circuits.amplitude_encoding(2), [[1, 2], [0, 0]])
    with pytest.raises(InputError, match="Only amplitude encoding takes complex rows"):
        Simulator().states(Circuit(1).ry(0, feature(0)), [[1j]])
