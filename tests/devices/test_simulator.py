from dataclasses import dataclass

import numpy as np
import pytest
import twin
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

from qurious import Circuit, Simulator, engine, feature, weight
from qurious.circuits import nevqc
from qurious.devices import Device, Estimates
from qurious.errors import DeviceError, InputError

TURN = Circuit(1).ry(0, feature(0) + weight(0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Noiseless(Device):
    """Has no shortcuts and reports on a scale of its own, as an instrument would."""

    description = "noiseless test device"

    def _run(self, job, rng):
        weights = 37 * engine.expectations(job.circuit, job.observables, job.settings, np.empty(0))
        joint, kept = weights[:-1].T, weights[-1:].T
        return Estimates(joint, kept + 0 * joint, 0 * joint, self._quote(job))


@given(twin.problems(most_checks=2))
def test_parameter_shift_is_exact(problem):
    for shifted, adjoint in zip(
        Noiseless().gradient(*problem), Simulator().gradient(*problem), strict=True
    ):
        assert_allclose(shifted, adjoint, atol=1e-8)


@given(twin.problems(most_checks=1))
def test_parameter_shift_pulls_back_several_bases(problem):
    circuit, observable, X, w = problem
    observables = [observable, "X" * circuit.n_qubits, "Z" * circuit.n_qubits]
    cotangents = np.random.default_rng(0).normal(size=(len(X), 3))
    shifted, adjoint = (
        device.pull_back(
            circuit, observables, X, w, device.measure(circuit, observables, X, w), cotangents
        )
        for device in (Noiseless(), Simulator())
    )
    assert_allclose(shifted, adjoint, atol=1e-8)


@given(twin.problems(most_checks=2))
def test_samples_agree_with_exact_values(problem):
    circuit, observable, X, w = problem
    observables = [observable, "Z" * circuit.n_qubits]
    exact = Simulator().measure(circuit, observables, X, w)
    sampled = Simulator(shots=10**6, random_state=0).measure(circuit, observables, X, w)
    assert_allclose(sampled.kept, exact.kept, atol=0.003)
    assert (abs(sampled.values - exact.values) < 5 * np.sqrt(sampled.variance)).all()


def test_the_reported_variance_is_the_real_one():
    estimates = Simulator(shots=400, random_state=0).measure(
        nevqc(), "ZI", np.ones((5000, 1)), [0.3, 1.1]
    )
    assert estimates.variance.mean() == pytest.approx(estimates.values.var(), rel=0.08)


def test_samples_are_counts_and_follow_the_seed():
    X = np.ones((50, 1))
    values = Simulator(shots=4, random_state=0).expectation(TURN, "Z", X, [0])
    assert set(values) <= {-1, -0.5, 0, 0.5, 1}
    assert len(set(values)) > 1
    assert_array_equal(values, Simulator(shots=4, random_state=0).expectation(TURN, "Z", X, [0]))
    device = Simulator(shots=4)
    first, second = (
        device.expectation(TURN, "Z", X, [0], rng=np.random.default_rng(1)) for _ in "ab"
    )
    assert_array_equal(first, second)
    with pytest.raises(DeviceError, match="no states"):
        device.states(TURN, X, [0])


@pytest.mark.parametrize("device", [Simulator(), Simulator(shots=10)])
def test_qubit_zero_is_leftmost(device):
    values = device.measure(Circuit(3).x(0), ["100", "001", "ZII", "IIZ"]).values
    assert_allclose(values, [[1, 0, -1, 1]], atol=1e-15)


@pytest.mark.parametrize("device", [Simulator(), Simulator(shots=10)])
def test_no_rows_give_no_values(device):
    values, jacobian = device.gradient(TURN, "Z", np.empty((0, 1)), [0])
    assert (values.shape, jacobian.shape) == ((0,), (0, 1))


def test_noise_has_its_closed_form():
    device = Simulator(shots=10**7, depolarizing=0.1, readout_error=0.05, random_state=0)
    values = device.measure(Circuit(2).x(0).cx(0, 1), ["ZI", "IZ"]).values
    assert_allclose(values, [[-(0.9**3), -(0.9**3)]], atol=1e-3)
    device = Simulator(shots=10**7, readout_error=0.2, random_state=0)
    bell = Circuit(2).h(0).cx(0, 1).postselect(1)
    assert_allclose(device.expectation(bell, "ZI"), 0.6**2, atol=2e-3)


@pytest.mark.parametrize("noise", [{}, {"depolarizing": 0.05, "readout_error": 0.02}])
def test_unjoined_qubits_are_sampled_apart_to_the_same_distribution(noise):
    circuit = Circuit(5).ry(0, 1).cx(0, 3).ry(1, feature(0)).ry(2, 0.7).ry(4, 2)
    observables, X = ["ZIIII", "IZIII", "IIIZI", "II0I1", "IIIII"], np.full((4000, 1), 1.3)
    device = Simulator(shots=50, random_state=0, **noise)
    apart = device.measure(circuit, observables, X)
    # One observable on every qubit joins them all.
    together = device.measure(circuit, [*observables, "ZZZZZ"], X).values[:, :-1]
    assert apart.cost.shots == 4000 * 50
    assert_allclose(apart.values.mean(axis=0), together.mean(axis=0), atol=0.012)
    assert_allclose(50 * np.cov(apart.values.T), 50 * np.cov(together.T), atol=0.1)


def test_post_selection_that_never_passes():
    circuit = Circuit(2).x(1).postselect(1, 0)
    with pytest.raises(InputError, match="never passes for row 0"):
        Simulator().expectation(circuit, "ZI")
    estimates = Simulator(shots=10).measure(circuit, "ZI")
    assert (estimates.kept, estimates.values, estimates.variance) == (0, 0, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ZZ", [[0]], [0]), "each of the 1 qubits"),
        (("z", [[0]], [0]), "one of I, X, Y, Z"),
        (("Z", [0, 1], [0]), r"shape was \(2,\)"),
        (("Z", [[0]], None), "w must be a vector of 1"),
        (("Z", [[0], [np.nan]], [0]), r"X\[1, 0\] was nan"),
        (("Z", [["a"]], [0]), "array of numbers"),
    ],
)
def test_bad_calls_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Simulator().expectation(TURN, *arguments)


@pytest.mark.parametrize(
    "options",
    [{"shots": 0}, {"shots": 1.5}, {"depolarizing": 0.1}, {"shots": 1, "readout_error": 2}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=list(options)[-1]):
        Simulator(**options)


def test_mistyped_requests_are_named():
    with pytest.raises(InputError, match="An observable must"):
        Simulator().expectation(Circuit(1), ["Z", "X"])
    with pytest.raises(InputError, match="shots must be at most"):
        Simulator(shots=10**19).expectation(Circuit(1), "Z")


@pytest.mark.parametrize("method", ["expectation", "gradient", "input_gradient"])
def test_a_seed_in_place_of_a_generator_is_refused(method):
    device = Simulator(shots=10)
    with pytest.raises(InputError, match="default_rng"):
        getattr(device, method)(TURN, "Z", [[0.1]], [0.2], rng=0)
    assert device.cost.shots == 0
