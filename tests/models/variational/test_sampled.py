import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets
from sklearn.model_selection import train_test_split

from qurious import (
    ActiveLearner,
    Budget,
    Circuit,
    Simulator,
    VariationalClassifier,
    feature,
    weight,
)
from qurious.devices import Timing
from qurious.errors import InputError
from qurious.models.variational._natural import _sample
from qurious.models.variational._objective import Objective
from qurious.models.variational._optimizers import Schedule
from qurious.models.variational._step_plan import StepPlan

X, X_TEST, Y, Y_TEST = train_test_split(
    *datasets.load_breast_cancer(return_X_y=True), random_state=0
)


def model(*arguments, **options):
    options.setdefault("device", Simulator(shots=1024))
    return VariationalClassifier(*arguments, random_state=0, **options)


def objective_on(device, n_rows=100):
    fitted = model("angle", n_layers=2, device=None, max_iter=1).fit(X[:50], Y[:50])
    rng, features = np.random.default_rng(0), fitted.ansatz_.scaler(X[:n_rows])
    parts = fitted.ansatz_, fitted.readout_, "cross_entropy", 0.0, features, Y[:n_rows]
    return Objective(device, *parts, rng.uniform(0.5, 2, n_rows), rng)


@pytest.mark.parametrize(("n_classes", "width"), [(2, 300), (3, 8), (10, 40)])
def test_the_default_circuit_needs_three_bindings_for_any_table(n_classes, width):
    rows, labels = datasets.make_blobs(300, width, centers=n_classes, cluster_std=4, random_state=0)
    fitted = model().fit(rows[:200], labels[:200])
    assert (fitted.cost_.circuits, fitted.cost_.shots) == (3, 3072)
    assert fitted.score(rows[200:], labels[200:]) > 0.93
    assert fitted.device.cost.shots < 3072 + 100 * 1024 / 3


def test_a_sampled_boundary_curves_when_it_must():
    rows, labels = datasets.make_circles(200, noise=0.08, factor=0.5, random_state=3)
    fitted = model().fit(rows[:120], labels[:120])
    assert (fitted.curved_, fitted.cost_.circuits) == (True, 3 + 3**6)
    assert fitted.score(rows[120:], labels[120:]) > 0.92


@pytest.mark.parametrize(
    ("optimizer", "table"),
    [("natural", datasets.load_breast_cancer), ("rotosolve", datasets.load_wine)],
)
def test_a_larger_circuit_gets_the_trainer_that_suits_and_stops_by_itself(optimizer, table):
    rows, labels = table(return_X_y=True)
    fitted = model("angle", n_layers=3).fit(rows, labels)
    assert (fitted.stop_reason_, fitted.cost_.shots < 250_000) == ("converged", True)
    assert fitted.cost_ == model("angle", n_layers=3, optimizer=optimizer).fit(rows, labels).cost_
    noiseless = model("angle", n_layers=3, device=None).fit(rows, labels)
    assert fitted.score(rows, labels) > noiseless.score(rows, labels) - 0.07


def test_gradients_bought_for_a_few_rows_are_unbiased():
    objective = objective_on(Simulator(), 12)
    theta, plan = objective.draw(), StepPlan(objective, Schedule("natural", 1, 0, 0, 3, None))
    draws = np.array([_sample(objective, theta, np.arange(12), plan)[1] / 12 for _ in range(400)])
    error = draws.mean(axis=0) - objective.value_and_gradient(theta)[1]
    assert (abs(error) <= 4 * draws.std(axis=0) / 20 + 1e-9).all()


def test_a_step_follows_the_cost_model():
    def step(*seconds):
        device = Simulator(shots=1024, timing=Timing(*seconds))
        return model("angle", device=device, optimizer="natural", max_iter=1).fit(X, Y).cost_

    by_shot, by_circuit, by_job = step(0, 0, 1e-3), step(0, 1, 1e-3), step(60, 0, 1e-3)
    assert by_circuit.shots / by_circuit.circuits > 10 * by_shot.shots / by_shot.circuits
    assert by_job.circuits > 5 * by_shot.circuits


@pytest.mark.parametrize(("circuit", "most"), [("reuploading", 5000), ("vqc", 200_000)])
def test_a_shot_budget_lasts_for_all_the_labels(circuit, most):
    learner = ActiveLearner(
        model(circuit), "uncertainty", budget=Budget(shots=200_000), random_state=0
    )
    learner.fit(X, Y, max_labels=25)
    assert (len(learner.queried_), learner.cost_.shots <= most) == (25, True)
    assert learner.score(X_TEST, Y_TEST) > 0.8


def test_rotosolve_refuses_a_shared_weight():
    circuit = Circuit(1).ry(0, weight(0)).rx(0, feature(0)).ry(0, weight(0))
    with pytest.raises(InputError, match="weight 0 is in several"):
        model(circuit, optimizer="rotosolve").fit(X, Y)


@pytest.mark.parametrize("device", [None, Simulator(shots=100_000)])
def test_pool_gradients_are_the_slopes_of_the_scores(device):
    fitted = model(device=device)
    fitted.start_pool(X[:, :3])
    fitted.update_pool(range(12), np.arange(12) % 3)
    slopes, before = fitted.pool_gradients([20, 21]), fitted.weights_
    assert slopes.shape == (2, 3, len(before))
    fitted.set_params(device=None)
    scores = fitted.decision_function(X[20:22, :3])
    fitted.weights_ = before + 1e-6 * (np.arange(len(before)) == 1)
    moved = (fitted.decision_function(X[20:22, :3]) - scores) / 1e-6
    assert_allclose(slopes[:, :, 1], moved, rtol=0.02, atol=1e-3)
