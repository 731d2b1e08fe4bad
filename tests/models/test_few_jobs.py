"""Every model sends few jobs to a device with a queue, and keeps to a budget of jobs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs, make_classification
from sklearn.model_selection import train_test_split

from qurious import (
    Budget,
    Circuit,
    HHLClassifier,
    KernelClassifier,
    KernelRegressor,
    Simulator,
    VariationalClassifier,
    VariationalRegressor,
    feature,
    weight,
)
from qurious.devices import Emulator, Ledger, Timing
from qurious.errors import BudgetExceededError
from qurious.models.kernel import QuantumKernel

queue = partial(Emulator, shots=1024, queued=True, timing=Timing(2.0, 0, 0.00035))
X, Y = make_blobs(90, centers=[[0, 0, 0], [4, 0, 1], [0, 4, -1]], random_state=0)
TRAIN, NEW = slice(30), slice(30, None)
WINE = train_test_split(*load_wine(return_X_y=True), test_size=0.3, random_state=0)
ANGLE = partial(VariationalClassifier, "angle", n_qubits=3, n_layers=2)
MODELS = {
    "tomography": KernelClassifier,
    "overlaps": partial(KernelClassifier, method="overlap"),
    "projected": partial(KernelClassifier, "projected"),
    "linear": partial(KernelClassifier, "linear"),
    "fourier": VariationalClassifier,
    "simulated": ANGLE,
    "hhl": HHLClassifier,
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Misaligned(Emulator):
    """Sets its last angle wrongly by `error` radians."""

    error: float = 0.0

    def _run(self, job, rng):
        settings = job.settings.copy()
        settings[:, -1] += self.error
        return super()._run(job._replace(settings=settings), rng)


@pytest.mark.parametrize("name", MODELS)
def test_a_fit_and_a_prediction_are_one_job_each(name):
    device = queue()
    model = MODELS[name](device=device, random_state=0).fit(X[TRAIN], Y[TRAIN])
    assert model.cost_.jobs == device.cost.jobs == 1
    exact = MODELS[name](random_state=0).fit(X[TRAIN], Y[TRAIN])
    assert model.score(X[NEW], Y[NEW]) >= exact.score(X[NEW], Y[NEW]) - 0.05
    assert device.cost.jobs == 2


@pytest.mark.parametrize("name", MODELS)
def test_a_devices_last_job_is_kept_for_the_prediction(name):
    device = queue(budget=Budget(jobs=2), readout_error=0.1)
    model = MODELS[name](device=device, random_state=0).fit(X[TRAIN], Y[TRAIN])
    assert len(model.predict(X[NEW])) == 60
    with pytest.raises(BudgetExceededError):
        model.predict(X[NEW])
    assert device.cost.jobs == 2


@pytest.mark.parametrize("kind", [KernelRegressor, VariationalRegressor])
def test_a_regressor_plans_as_a_classifier_does(kind):
    device, y = queue(), np.sin(X[:, 0] / 2) + X[:, 1] / 4
    model = kind(device=device, random_state=0).fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.8
    assert device.cost.jobs <= 4


@pytest.mark.parametrize("name", ["tomography", "overlaps", "simulated"])
def test_a_budget_of_jobs_gives_the_same_plan_without_a_queue(name):
    model = MODELS[name](device=Simulator(shots=1024), budget=Budget(jobs=1), random_state=0)
    assert model.fit(X[TRAIN], Y[TRAIN]).stop_reason_ != "budget"
    assert model.score(X[NEW], Y[NEW]) > 0.85


def test_without_a_queue_shots_are_saved_instead():
    model = KernelClassifier(random_state=0).fit(X[TRAIN], Y[TRAIN])
    for device in (patient := queue(), direct := queue(queued=False)):
        model.set_params(device=device).predict(X[NEW])
    assert direct.cost.jobs > patient.cost.jobs == 1
    assert direct.cost.shots < patient.cost.shots


def test_too_few_shots_for_all_the_rows_still_make_one_job():
    model = KernelClassifier(device=queue(), budget=Budget(shots=900), random_state=0)
    cost = model.fit(X[TRAIN], Y[TRAIN]).cost_
    assert (cost.jobs, model.stop_reason_) == (1, "budget")
    assert 800 < cost.shots <= 900


def test_a_kernel_too_wide_to_simulate_refuses_too_few_jobs_before_any_is_sent(monkeypatch):
    monkeypatch.setattr(QuantumKernel, "can_be_simulated", False)
    wide, device = np.random.default_rng(0).normal(size=(12, 22)), queue()
    model = KernelClassifier("projected", n_qubits=22, device=device, budget=Budget(jobs=1))
    with pytest.raises(BudgetExceededError, match="needs 2 jobs at least, but the budget has 1"):
        model.fit(wide, wide[:, 0] > 0)
    assert device.cost.jobs == 0


def test_a_kernel_too_wide_to_simulate_finds_its_angle_scale_in_one_job(monkeypatch):
    monkeypatch.setattr(QuantumKernel, "can_be_simulated", False)
    model = partial(KernelClassifier, encoding="zz", n_qubits=3, random_state=0)
    bisected, scanned = (
        model(device=queue(queued=queued)).fit(X[TRAIN], Y[TRAIN]) for queued in (False, True)
    )
    gains = [model.kernel_.encoding.scaler.gain for model in (scanned, bisected)]
    assert gains[0] == pytest.approx(gains[1], rel=0.2)
    assert (scanned.cost_.jobs, scanned.simulated_circuits_) == (2, 0)


def test_a_four_qubit_fit_takes_a_few_jobs_and_says_what_it_simulated():
    rows, new, labels, truth = WINE
    device = queue(depolarizing=0.005, readout_error=0.03)
    model = VariationalClassifier("angle", n_qubits=4, device=device, random_state=0)
    assert model.fit(rows, labels).score(new, truth) > 0.92
    assert device.cost.jobs <= 4
    assert device.cost.device_seconds < 120
    assert model.simulated_circuits_ > 10 * model.cost_.circuits


@pytest.mark.parametrize("optimizer", ["natural", "adam", "spsa", "rotosolve", "lbfgs"])
def test_a_named_trainer_takes_few_large_steps_on_the_device(optimizer):
    device = queue()
    model = ANGLE(optimizer=optimizer, device=device, random_state=0).fit(X[TRAIN], Y[TRAIN])
    assert model.score(X[NEW], Y[NEW]) > 0.85
    assert 2 < device.cost.jobs <= 40
    assert device.cost.device_seconds < 600
    assert model.cost_.shots >= 32 * model.cost_.circuits


@pytest.mark.parametrize("n_jobs", [2, 3, 6])
def test_a_named_trainer_leaves_a_job_to_predict_with(n_jobs):
    device = queue(budget=Budget(jobs=n_jobs))
    model = VariationalClassifier(optimizer="natural", device=device, random_state=0)
    assert model.fit(X[TRAIN], Y[TRAIN]).score(X[NEW], Y[NEW]) > 0.85


@pytest.mark.parametrize(("optimizer", "n_jobs"), [("natural", 10), ("spsa", 5), ("rotosolve", 5)])
def test_a_named_trainer_with_max_iter_is_not_helped_by_a_simulation(optimizer, n_jobs):
    model = ANGLE(optimizer=optimizer, max_iter=5, device=queue(), random_state=0)
    model.fit(X[TRAIN], Y[TRAIN])
    assert (model.n_iter_, model.cost_.jobs, model.simulated_circuits_) == (5, n_jobs, 0)


def test_a_budget_of_jobs_is_spent_on_whole_steps():
    options = {"optimizer": "natural", "max_iter": 50, "device": queue(), "random_state": 0}
    model = ANGLE(budget=Budget(jobs=7), **options).fit(X[TRAIN], Y[TRAIN])
    assert (model.n_iter_, model.cost_.jobs, model.stop_reason_) == (3, 6, "budget")
    with pytest.warns(match="no step"):
        assert ANGLE(budget=Budget(jobs=1), **options).fit(X[TRAIN], Y[TRAIN]).cost_.jobs == 0


def test_a_few_jobs_find_an_angle_that_the_device_sets_wrongly():
    circuit = Circuit(1)
    for k in range(4):  # too many angles for a Fourier surrogate
        circuit = circuit.ry(0, feature(0) / 4).ry(0, weight(k))
    x = np.random.default_rng(0).uniform(-1.5, 1.5, (200, 1))
    y, device = x[:, 0] > 0, Misaligned(shots=1024, queued=True, error=0.4)
    options = {"scale": False, "loss": "squared_error", "random_state": 0}
    unaware = VariationalClassifier(circuit, **options).fit(x, y).set_params(device=device)
    model = VariationalClassifier(circuit, device=device, **options).fit(x, y)
    assert unaware.score(x, y) < 0.92
    assert model.score(x, y) > 0.96
    assert 2 <= model.cost_.jobs <= 3


def test_a_non_linear_boundary_is_tried_on_a_simulation_and_judged_on_the_device():
    rows, y = make_classification(
        120, 2, n_redundant=0, n_classes=2, n_clusters_per_class=2, class_sep=2, random_state=0
    )
    y = np.where(abs(rows[:, 0]) < 1, 2, (rows[:, 0] * rows[:, 1] > 0).astype(int))
    clean, ruined = (
        VariationalClassifier(device=queue(depolarizing=noise), random_state=0).fit(rows, y)
        for noise in (0.0, 0.7)
    )
    assert (clean.curved_, ruined.curved_) == (True, False)
    assert clean.score(rows, y) > 0.8
    assert max(clean.cost_.jobs, ruined.cost_.jobs) <= 6


def test_each_partial_fit_is_a_job_or_two():
    model = ANGLE(device=queue(readout_error=0.05), random_state=0)
    with Ledger() as ledger:
        for batch in np.split(np.arange(90), 6):
            model.partial_fit(X[batch], Y[batch], classes=[0, 1, 2])
    assert 6 <= ledger.cost.jobs <= 12
    assert model.score(X, Y) > 0.85
