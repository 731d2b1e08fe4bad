import numpy as np
import pytest
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector
from sklearn.datasets import load_breast_cancer, make_moons
from sklearn.model_selection import train_test_split

from qurious import ActiveLearner, Budget, Circuit, KernelClassifier, Simulator, feature
from qurious.circuits import zz_encoding
from qurious.devices import Emulator
from qurious.models.kernel import quantum_kernel

CANCER = train_test_split(*load_breast_cancer(return_X_y=True), test_size=0.4, random_state=3)
MOONS = train_test_split(*make_moons(500, noise=0.2, random_state=1), test_size=0.4, random_state=0)


def sampled(**options):
    return KernelClassifier(device=Simulator(shots=1024), random_state=0, **options)


@pytest.mark.parametrize("data", [CANCER, MOONS], ids=["cancer", "moons"])
@pytest.mark.parametrize("options", [{"encoding": "zz"}, {"method": "overlap"}], ids=str)
def test_a_hundredth_of_the_shots_loses_under_two_points(data, options):
    X, X_test, y, y_test = data
    model, pairs = sampled(**options).fit(X, y), len(X) * (len(X) - 1) / 2
    assert model.cost_.shots <= 1024 * pairs / 100
    assert model.cost_.circuits <= pairs / 7
    exact = KernelClassifier(**options).fit(X, y)
    assert model.score(X_test, y_test) >= exact.score(X_test, y_test) - 0.02


@pytest.mark.parametrize(("spread", "is_smooth"), [(0.05, True), (2 * np.pi, False)])
def test_rows_are_measured_only_where_the_surrogate_fails(spread, is_smooth):
    X, device = np.random.default_rng(0).uniform(0, spread, (150, 2)), Simulator(shots=1024)
    options = {"scale": False, "method": "overlap", "n_landmarks": 16, "random_state": 0}
    kernel = quantum_kernel(X, encoding=zz_encoding(2), device=device, **options)
    theirs = zz_feature_map(2)
    states = np.array([Statevector(theirs.assign_parameters(x)).data for x in X])
    errors = kernel(X) - abs(states.conj() @ states.T) ** 2
    assert (device.cost.circuits < 0.7 * 16 * len(X)) == is_smooth
    assert np.sqrt(np.mean(errors**2)) < (0.02 if is_smooth else 0.15)


@pytest.mark.parametrize(("n_rows", "n_columns"), [(60, 1), (600, 2)])
def test_a_sampled_linear_kernel_tells_a_row_from_its_negative(n_rows, n_columns):
    X = np.random.default_rng(0).normal(size=(n_rows + 200, n_columns))
    models = sampled(kernel="linear"), KernelClassifier("linear")
    found, exact = (m.fit(X[200:], X[200:, 0] > 0).score(X[:200], X[:200, 0] > 0) for m in models)
    assert found >= exact - 0.02 > 0.85


def test_a_whole_turn_of_a_controlled_rotation_is_another_state():
    X = np.arange(8)[:, None] * np.pi / 2
    options = {"scale": False, "method": "overlap", "train_shots": 4000, "random_state": 0}
    encoding = Circuit(2).h(0).cry(0, 1, feature(0))
    kernel = quantum_kernel(X, encoding=encoding, device=Simulator(shots=4000), **options)
    np.testing.assert_allclose(kernel(X), np.cos((X - X.T) / 4) ** 4, atol=0.1)


def test_a_prediction_rests_on_its_own_shots():
    X, X_test, y, y_test = MOONS
    model = sampled(encoding="zz").fit(X, y)
    model.set_params(device=Simulator(shots=1024, readout_error=0.5, mitigation=None))
    assert model.score(X_test, y_test) < 0.65


@pytest.mark.parametrize("options", [{"encoding": "zz"}, {"kernel": "linear"}], ids=str)
def test_an_active_run_pays_for_its_labels_and_not_for_the_pool(options):
    X, X_test, y, y_test = CANCER
    short, long = (
        ActiveLearner(sampled(**options), random_state=0).fit(X, y, max_labels=n) for n in (15, 45)
    )
    assert 2 * short.cost_.shots < long.cost_.shots < 80_000
    assert short.score(X_test, y_test) > 0.85


def test_an_active_run_on_a_queue_is_one_job():
    X, X_test, y, y_test = CANCER
    model = KernelClassifier(
        encoding="zz", device=Emulator(shots=1024, queued=True), random_state=0
    )
    learner = ActiveLearner(model, random_state=0).fit(X, y, max_labels=15)
    assert learner.cost_.jobs == 1
    assert learner.score(X_test, y_test) > 0.85


@pytest.mark.parametrize("budget", [Budget(shots=60_000), Budget(circuits=3000)], ids=str)
@pytest.mark.parametrize("options", [{"encoding": "zz"}, {"kernel": "linear"}], ids=str)
def test_a_survey_leaves_enough_of_the_devices_own_budget_to_predict(options, budget):
    X, X_test, y, y_test = CANCER
    device = Simulator(shots=1024, budget=budget)
    model = KernelClassifier(device=device, random_state=0, **options).fit(X, y)
    assert model.score(X_test[:150], y_test[:150]) > 0.85


@pytest.mark.parametrize("budget", [Budget(shots=40_000), Budget(circuits=500)], ids=str)
def test_a_small_budget_pays_for_a_dozen_labels(budget):
    X, X_test, y, y_test = CANCER
    learner = ActiveLearner(sampled(encoding="zz"), budget=budget, random_state=0)
    assert learner.fit(X, y, max_labels=12).cost_.labels == 12
    assert learner.score(X_test, y_test) > 0.85


def test_a_noisy_device_is_surveyed_as_cheaply():
    X, X_test, y, y_test = MOONS
    device = Simulator(shots=1024, readout_error=0.04, mitigation=None)
    model = KernelClassifier(encoding="zz", device=device, random_state=0).fit(X, y)
    assert model.cost_.circuits <= len(X) ** 2 / 14
    assert model.score(X_test, y_test) > 0.9


def test_the_angle_scale_of_two_qubits_aims_above_the_fidelity_of_unrelated_states():
    X, X_test, y, y_test = MOONS
    assert KernelClassifier(encoding=zz_encoding(2)).fit(X, y).score(X_test, y_test) > 0.85
