import numpy as np
import pytest
from numpy.testing import assert_allclose

from qurious import Budget, Circuit, Simulator, circuits, feature, weight
from qurious.models.variational._pruning import pruned
from qurious.models.variational._surrogate import is_small, measure_surrogate

x, (a, b) = feature(0), map(weight, range(2))
CASES = {
    "vqc": (circuits.vqc(), ("Z",), 9),
    "nevqc": (circuits.nevqc(), ("ZI",), 27),
    "controlled": (Circuit(2).h(0).cry(0, 1, a * x + 1).rzz(0, 1, b).h(0), ("ZI", "XX"), 30),
    "a qubit each": (Circuit(3).ry(0, x + a).rx(1, b).hwp(2, a * b), ("ZII", "IZI", "IIZ"), 3),
}


@pytest.mark.parametrize(("circuit", "observables", "n_circuits"), CASES.values(), ids=CASES)
def test_a_few_bindings_give_every_value_and_gradient(circuit, observables, n_circuits):
    rng, device = np.random.default_rng(0), Simulator()
    surrogate = measure_surrogate(device, circuit, observables, None, rng)
    assert device.cost.circuits == n_circuits
    X, w, factors = rng.normal(size=(9, 1)), rng.normal(size=2), rng.random((9, len(observables)))
    fitted, true = surrogate.measure(X, w), device.measure(circuit, observables, X, w)
    assert_allclose(fitted.values, true.values, atol=1e-3)
    slopes = device.pull_back(circuit, observables, X, w, true, factors)
    assert_allclose(surrogate.pull_back(X, w, fitted, factors), slopes, atol=1e-2)


@pytest.mark.parametrize("shots", [8, 2000])
def test_noise_is_filtered_and_too_few_shots_are_topped_up(shots):
    rng, angles = np.random.default_rng(1), np.linspace(0, 3, 20)[:, None]
    surrogate = measure_surrogate(Simulator(shots=shots), circuits.vqc(), ("Z",), None, rng)
    assert len(surrogate.frequencies) <= 3
    values = surrogate.measure(angles, np.array([0.4])).values
    assert_allclose(values, np.cos(2 * (0.4 - angles)), atol=0.08)


def test_the_grid_is_fitted_to_the_budget():
    device = Simulator(shots=1024, budget=Budget(shots=1000))
    measure_surrogate(device, circuits.vqc(), ("Z",), None, np.random.default_rng(0))
    assert 400 < device.cost.shots <= 1000


def test_many_angles_and_amplitudes_are_not_small():
    assert not is_small(circuits.vqc(4, 3), ("ZIII",))
    assert not is_small(circuits.amplitude_encoding(2).ry(0, a), ("Z",))


@pytest.mark.parametrize(("observable", "n_gates"), [("ZII", 3), ("XII", 5)])
def test_a_pruned_circuit_has_the_same_values(observable, n_gates):
    whole = Circuit(3).ry(0, x).ry(1, x).ry(2, b).rx(0, a * x).hwp(0, a).ry(0, b).cz(0, 1)
    part, X, w = pruned(whole, (observable,), [True, False]), [[0.3], [2.0]], [0, 0.7]
    assert len(part.gates) == n_gates
    assert_allclose(*(Simulator().expectation(c, observable, X, w) for c in (part, whole)))
