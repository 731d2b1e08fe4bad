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
from qurious.models.variational._gaussian_process import most_informative
from qurious.models.variational._learnt_circuit import LearntCircuit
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
    ("circuit", "table", "most_shots"),
    [
        ("vqc", datasets.load_breast_cancer, 40_000),
        ("nevqc", datasets.load_breast_cancer, 250_000),
        ("vqc", datasets.load_iris, 250_000),
        ("zz", datasets.load_wine, 250_000),
        ("amplitude", datasets.load_iris, 400_000),
    ],
)
def test_a_larger_circuit_stops_by_itself_near_exact_training(circuit, table, most_shots):
    rows, labels = table(return_X_y=True)
    fitted = model(circuit).fit(rows, labels)
    assert (fitted.stop_reason_, fitted.simulated_circuits_) == ("converged", 0)
    assert fitted.cost_.shots < most_shots
    assert fitted.cost_.circuits < 2000
    exact = model(circuit, device=None).fit(rows, labels).score(rows, labels)
    assert fitted.set_params(device=None).score(rows, labels) > exact - 0.03


@pytest.mark.parametrize("labels", [Y, 1 - Y])
def test_a_few_thousand_shots_teach_either_order_of_the_classes(labels):
    fitted = model("angle", loss="squared_error", budget=Budget(shots=3000)).fit(X, labels)
    assert (fitted.stop_reason_, 2900 < fitted.cost_.shots <= 3000) == ("budget", True)
    assert fitted.set_params(device=None).score(X, labels) > 0.88


def test_rounds_take_more_shots_where_starting_a_circuit_is_slow():
    def shots_each(**options):
        cost = model("angle", max_iter=1, **options).fit(X, Y).cost_
        return cost.shots / cost.circuits

    assert shots_each() < 8
    assert shots_each(train_shots=50) == 50
    assert 100 <= shots_each(device=Simulator(shots=1024, timing=Timing(0, 0.1, 1e-3))) < 250


def test_a_row_that_cannot_be_loaded_is_refused_before_any_shot():
    rows, device = X[:, :4] * (np.arange(len(X)) != 300)[:, None], Simulator(shots=1024)
    with pytest.raises(InputError, match="is all zeros"):
        model("amplitude", device=device).fit(rows, Y)
    assert device.cost.shots == 0


def test_the_learnt_circuit_has_the_values_and_slopes_of_the_real_one():
    circuit = Circuit(2).load([0], [0, 1]).hwp(1, weight(0) * feature(2)).cx(1, 0).ry(0, weight(1))
    rng, w = np.random.default_rng(0), np.array([0.4, -0.7])
    rows, learnt = rng.normal(size=(50, 3)), LearntCircuit(circuit, ("ZI",), 3)
    learnt.measure(
        Simulator(shots=100_000), learnt.candidates(rows[:40], w, 300, rng), 100_000, rng
    )
    values, slopes = Simulator().gradient(circuit, "ZI", rows[40:], w)
    assert_allclose(learnt.values(rows[40:], w)[:, 0], values, atol=0.01)
    assert_allclose(learnt.slopes(rows[40:], w)[:, 0], slopes, atol=0.03)


def test_circuits_are_chosen_for_what_the_earlier_choices_left_unknown():
    # Three candidates measure a, a again and b, where a matters twice as much as b.
    among, with_vector = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1.0]]), np.array([[2], [2], [1.0]])
    assert most_informative(among[None], with_vector[None], np.array([0.01]), 2) == [0, 2]
    assert most_informative(among[None], with_vector[None], np.array([100.0]), 2) == [0, 0]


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
