import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime, minimize
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedShuffleSplit,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from qurious import Budget, Circuit, Cost, Simulator, VariationalClassifier, feature, weight
from qurious.data import arc_pattern, spin_chain
from qurious.devices import PhotonicBench
from qurious.errors import BudgetExceededError, InputError, TooLargeError
from qurious.models.variational._objective import Objective

X, Y = datasets.load_iris(return_X_y=True)


def model(*arguments, **options):
    return VariationalClassifier(*arguments, random_state=0, **options)


def held_out(estimator, X, y, n_splits=1):
    splits = StratifiedShuffleSplit(n_splits, test_size=0.3, random_state=0)
    return cross_val_score(estimator, X, y, cv=splits, error_score="raise").mean()


def digits(*wanted):
    X, y = datasets.load_digits(return_X_y=True)
    return X[np.isin(y, wanted)], y[np.isin(y, wanted)]


@parametrize_with_checks([VariationalClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "data",
    [
        (X, Y),
        datasets.load_wine(return_X_y=True),
        datasets.load_breast_cancer(return_X_y=True),
        digits(3, 8),
        digits(1, 2, 7, 9),
        datasets.make_classification(150, 300, n_informative=8, n_redundant=50, random_state=11),
    ],
    ids=["iris", "wine", "breast-cancer", "two digits", "four digits", "wide"],
)
def test_defaults_keep_up_with_logistic_regression(data):
    baseline = make_pipeline(StandardScaler(), LogisticRegression())
    assert held_out(model(), *data, 10) >= held_out(baseline, *data, 10) - 0.03


def test_newton_s_steps_reach_the_minimum_of_l_bfgs_with_fewer_circuits():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    newton, plain, thorough = (
        model(**options).fit(X, y, weights)
        for options in [{}, {"optimizer": "lbfgs"}, {"optimizer": "lbfgs", "tol": 1e-12}]
    )
    assert newton.loss_curve_[-1] == pytest.approx(thorough.loss_curve_[-1], abs=1e-5)
    assert_allclose(newton.predict_proba(X), thorough.predict_proba(X), atol=0.01)
    assert newton.cost_.circuits < plain.cost_.circuits / 2


@pytest.mark.parametrize("n_classes", [2, 3])
def test_l_bfgs_finds_the_minimum_that_scipy_does(n_classes):
    rows, y = X[: 50 * n_classes], Y[: 50 * n_classes]
    fitted = model(n_layers=1, optimizer="lbfgs", tol=1e-12).fit(rows, y)
    parts = fitted.ansatz_, fitted.readout_, "cross_entropy", 1.0, fitted.ansatz_.scaler(rows)
    objective = Objective(Simulator(), *parts, y, np.ones(len(y)), np.random.default_rng(0))
    every = np.arange(len(y))  # which takes the general route, through the device and NumPy
    found = minimize(objective.value_and_gradient, objective.draw(0.01), (every,), jac=True)
    assert fitted.loss_curve_[-1] == pytest.approx(found.fun, abs=1e-6)
    assert (np.diff(fitted.loss_curve_) <= 0).all()


def test_a_named_optimiser_can_curve_the_boundary_of_wide_rows():
    rings, y = datasets.make_circles(600, noise=0.08, factor=0.4, random_state=0)
    wide = np.column_stack([rings, np.random.default_rng(0).normal(size=(600, 6))])
    assert held_out(model(optimizer="adam"), wide, y, 3) > 0.7


@pytest.mark.parametrize("optimizer", ["auto", "lbfgs"])
def test_weights_that_no_score_reads_add_nothing_to_the_loss(optimizer):
    fitted = model(alpha=1e6, optimizer=optimizer).fit(X[50:], Y[50:])
    assert fitted.loss_curve_[-1] == pytest.approx(np.log(2), abs=0.01)


def test_the_default_width_fits_the_device():
    assert model(device=PhotonicBench(), max_iter=1).fit(X, Y).circuit_.n_qubits == 1


def test_a_boundary_curves_when_that_validates():
    rings = datasets.make_circles(200, noise=0.08, factor=0.5, random_state=3)
    assert held_out(model(), *rings) > 0.95
    assert held_out(model(entangle=False), *rings) < 0.9
    assert not model().fit(X, Y).curved_


def test_a_linear_boundary_that_overfits_does_not_keep_out_a_better_one():
    data = datasets.make_classification(300, 10, n_informative=5, n_classes=3, random_state=6)
    splits = StratifiedShuffleSplit(10, train_size=0.6, random_state=0)
    found = cross_validate(model(), *data, cv=splits, return_estimator=True)
    assert sum(fitted.curved_ for fitted in found["estimator"]) >= 5
    linear = cross_val_score(LogisticRegression(), *data, cv=splits)
    assert found["test_score"].mean() > linear.mean() + 0.04


def test_a_poor_start_does_not_keep_a_boundary_linear():
    moons = datasets.make_moons(150, noise=0.1, random_state=1)
    fits = [VariationalClassifier(random_state=seed).fit(*moons) for seed in range(20)]
    assert sum(fit.score(*moons) > 0.95 for fit in fits) >= 19


@pytest.mark.parametrize("circuit", ["vqc", "nevqc", "angle", "zz", "amplitude"])
def test_each_named_circuit_learns(circuit):
    assert held_out(model(circuit), X, Y) > 0.8


@pytest.mark.parametrize(("circuit", "low", "high"), [("vqc", 0.70, 0.78), ("nevqc", 0.93, 1)])
def test_only_nevqc_can_learn_a_narrow_arc(circuit, low, high):
    fitted = model(circuit).fit(*arc_pattern(np.pi / 4, 200, 0))
    assert low <= fitted.score(*arc_pattern(np.pi / 4, 4000, 1)) <= high


def test_vqc_measures_the_raw_vector():
    rows, labels = arc_pattern(np.pi / 2, 40, 0)
    fitted = model("vqc").fit(rows, labels)
    x = np.linspace(0, np.pi, 9)
    chance = fitted.predict_proba(3 * np.transpose([np.cos(x), np.sin(x)]))[:, 1]
    assert_allclose(chance, np.cos(fitted.weights_ - x) ** 2, atol=1e-9)


def test_quantum_states_can_be_the_data():
    states, phases = spin_chain(4, 100, 0)
    assert held_out(model("amplitude"), states, phases) > 0.9


def test_a_circuit_of_your_own():
    circuit = Circuit(2).ry(1, weight(0) * feature(2) + weight(1)).cx(1, 0)
    with pytest.warns(UserWarning, match="ignores the columns"):
        assert held_out(model(circuit), X[:100], Y[:100]) == 1


@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
@pytest.mark.parametrize("circuit", ["reuploading", "nevqc"])
def test_the_gradient_is_the_slope_of_the_loss(circuit, loss):
    fitted = model(circuit, loss=loss, n_qubits=2, max_iter=1).fit(X, Y)
    rng = np.random.default_rng(0)
    parts = fitted.ansatz_, fitted.readout_, loss, 2.0, fitted.ansatz_.scaler(X)
    objective = Objective(Simulator(), *parts, Y, rng.random(150), rng)
    theta = objective.draw()
    slope = approx_fprime(theta, objective.value, 1e-7)
    assert_allclose(objective.value_and_gradient(theta)[1], slope, atol=1e-4)


@pytest.mark.parametrize("optimizer", ["lbfgs", "natural", "adam", "spsa", "rotosolve"])
@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
def test_each_optimiser_learns_and_calls_back(optimizer, loss):
    seen = []
    fitted = model(
        optimizer=optimizer,
        loss=loss,
        max_iter=40 if optimizer == "rotosolve" else None,
        callback=lambda m: seen.append(m.n_iter_),
    ).fit(X, Y)
    assert fitted.score(X, Y) > 0.9
    assert seen == list(range(1, len(fitted.loss_curve_) + 1))
    stopped = model(optimizer=optimizer, callback=lambda m: m.n_iter_ == 3).fit(X, Y)
    assert (stopped.n_iter_, stopped.stop_reason_) == (3, "callback")


@pytest.mark.parametrize("names", [["b", "a", "c"], [9, 2, 4], [True, False, False]])
def test_labels_come_out_as_they_went_in(names):
    labels = np.array(names)[Y]
    predicted = model().fit(X, labels).predict(X)
    assert predicted.dtype == labels.dtype
    assert (predicted == labels).mean() > 0.93


@pytest.mark.parametrize(("n_classes", "n_qubits"), [(12, None), (6, 2), (4, 1)])
def test_every_class_can_be_predicted(n_classes, n_qubits):
    rows, labels = datasets.make_blobs(10 * n_classes, 8, centers=n_classes, random_state=0)
    assert set(model(n_qubits=n_qubits).fit(rows, labels).predict(rows)) == set(labels)


def test_partial_fit_meets_classes_one_at_a_time():
    labels, streamed = np.array(["m", "z", "a"])[Y], model()
    streamed.partial_fit(X[:50], labels[:50]).partial_fit(X[50:100], labels[50:100])
    assert list(streamed.classes_) == ["m", "z"]
    streamed = model().partial_fit(X[:100:2], labels[:100:2])
    for batch in np.random.default_rng(0).integers(150, size=(15, 30)):
        streamed.partial_fit(X[batch], labels[batch])
    assert list(streamed.classes_) == ["a", "m", "z"]
    assert (streamed.classes_[streamed.predict_proba(X).argmax(axis=1)] == labels).mean() > 0.85
    assert streamed.cost_.labels == 50 + 15 * 30


def test_a_refit_starts_afresh_and_a_warm_start_continues():
    first = model(max_iter=3).fit(X, Y)
    again = model(max_iter=3).fit(X[::2, :2], Y[::2] > 0).fit(X, Y)
    assert_array_equal(again.weights_, first.weights_)
    assert again.cost_ == first.cost_
    again.set_params(warm_start=True).fit(X, Y)
    assert again.n_iter_ == 6
    assert again.loss_curve_[3] < first.loss_curve_[-1]


def test_frames_of_any_type_and_index_give_the_same_model():
    whole = np.rint(X * 10)
    frame = pd.DataFrame(whole.astype("int16"), index=np.arange(150)[::-1], columns=list("abcd"))
    expected = model().fit(whole, Y).predict_proba(whole)
    assert_array_equal(model().fit(frame, pd.Series(Y, frame.index)).predict_proba(frame), expected)


def test_a_grid_search_in_two_processes():
    grid = GridSearchCV(model(), {"n_qubits": [1, 3], "n_layers": [1, 2]}, cv=2, n_jobs=2).fit(X, Y)
    assert_array_equal(pickle.loads(pickle.dumps(grid)).predict(X), grid.predict(X))
    assert grid.best_score_ > 0.9


def test_a_sampled_fit_is_seeded_and_charged():
    device = Simulator(shots=256)
    fitted = model(device=device).fit(X, Y)
    assert fitted.cost_ == device.cost + Cost(labels=150)
    assert_array_equal(model(device=device).fit(X, Y).weights_, fitted.weights_)
    spent = device.cost
    assert fitted.score(X, Y) > 0.9
    assert device.cost.shots > spent.shots
    assert_array_equal(fitted.predict_proba(X).argmax(axis=1), fitted.predict(X))


def test_a_budget_is_hard_and_leaves_a_model():
    fitted = model(device=Simulator(shots=1024), budget=Budget(shots=50_000)).fit(X[:100], Y[:100])
    assert 0 < fitted.cost_.shots <= 50_000
    assert fitted.score(X[:100], Y[:100]) > 0.95
    exact = model(budget=Budget(circuits=2000)).fit(X, Y)
    assert (exact.stop_reason_, exact.cost_.circuits <= 2000) == ("budget", True)
    with pytest.warns(ConvergenceWarning, match="learnt nothing"):
        model(budget=Budget(circuits=5)).fit(X, Y)
    with pytest.raises(BudgetExceededError, match="10 labels"):
        model(budget=Budget(labels=10)).fit(X, Y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"circuit": "nevq"}, "Did you mean 'nevqc'"),
        ({"circuit": Circuit(1).ry(0, feature(7))}, "reads 8 features"),
        ({"loss": "mse"}, "loss must be one of"),
        ({"optimizer": "cobyla"}, "optimizer must be one of"),
        ({"n_qubits": 0}, "n_qubits"),
        ({"alpha": -1}, "alpha"),
        ({"device": "aer"}, "device must be"),
        ({"budget": 100}, "budget must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        model(**options).fit(X, Y)


def test_more_qubits_than_the_limit_are_refused():
    with pytest.raises(TooLargeError, match="1,000 qubits at most"):
        model(n_qubits=4000).fit(X, Y)


@pytest.mark.parametrize(
    ("circuit", "options", "n_classes"),
    [
        ("reuploading", {}, 2),
        ("reuploading", {"loss": "squared_error"}, 3),
        ("nevqc", {}, 2),
        ("amplitude", {}, 3),
        ("angle", {"observable": {"XIII": 2.0, "IZIY": -1.0, "IIII": 0.5}}, 2),
        ("angle", {"observable": {"ZIII": 2.0, "IIII": 0.5}, "loss": "squared_error"}, 2),
    ],
)
def test_the_compiled_loss_is_the_general_one(circuit, options, n_classes):
    rng, y = np.random.default_rng(0), Y % n_classes
    fitted = model(circuit, max_iter=1, **options).fit(X, y)
    parts = fitted.ansatz_, fitted.readout_, fitted.loss_, 2.0, fitted.ansatz_.scaler(X)
    objective = Objective(Simulator(), *parts, y, rng.random(150), rng)
    theta = objective.draw()
    value, gradient = objective.value_and_gradient(theta, np.arange(150))
    assert objective.exact_loss(theta)[0] == pytest.approx(value, abs=1e-12)
    assert_allclose(objective.exact_loss(theta)[1], gradient, atol=1e-12)


def test_a_model_with_a_pool_can_be_pickled_and_go_on():
    pooled, rows = model(), [0, 1, 60, 61, 62]
    pooled.start_pool(X)
    pooled.update_pool(rows[:4], Y[rows[:4]])
    copy = pickle.loads(pickle.dumps(pooled))
    for each in (pooled, copy):
        each.update_pool(rows, Y[rows])
    assert_array_equal(copy.weights_, pooled.weights_)
