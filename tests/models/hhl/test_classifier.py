import pickle
from contextlib import ExitStack
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
import twin
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from qurious import ActiveLearner, Budget, HHLClassifier, Simulator, load, save
from qurious.circuits import expand_loads
from qurious.devices import Ledger
from qurious.errors import BudgetExceededError, InputError, TooLargeError
from qurious.workflows import learn

WINE = datasets.load_wine(return_X_y=True)
CANCER = datasets.load_breast_cancer(return_X_y=True)


def split(data, seed=0, n_rows=31):
    return train_test_split(*data, train_size=n_rows, stratify=data[1], random_state=seed)


def model(*arguments, **options):
    return HHLClassifier(*arguments, random_state=0, **options)


def textbook(rows, signs, weights, gamma, queries):
    ones = np.ones((len(rows), 1))
    F = np.block([[0, ones.T], [ones, rows @ rows.T + np.diag(1 / (gamma * weights))]])
    b, *alpha = np.linalg.solve(F, np.r_[0, signs])
    return b + queries @ rows.T @ alpha


@parametrize_with_checks([HHLClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "data",
    [
        datasets.load_iris(return_X_y=True),
        WINE,
        CANCER,
        datasets.load_digits(n_class=4, return_X_y=True),
    ],
    ids=["iris", "wine", "breast-cancer", "four digits"],
)
@pytest.mark.parametrize("n_clock_qubits", [None, 6])
def test_31_rows_agree_with_the_exact_solve_and_keep_up_with_logistic(data, n_clock_qubits):
    agreed, lead = [], []
    for seed in range(3):
        X, X_test, y, y_test = split(data, seed)
        fitted = model(n_clock_qubits).fit(X, y)
        exact, found = fitted.exact_decision_function(X_test), fitted.predict(X_test)
        agreed.append(np.mean(found == (exact > 0 if exact.ndim == 1 else exact.argmax(axis=1))))
        logistic = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
        lead.append(np.mean(found == y_test) - logistic.score(X_test, y_test))
    assert np.mean(agreed) >= 0.99
    assert np.mean(lead) >= -0.04


@pytest.mark.parametrize(("n_rows", "width"), [(2, 1), (3, 2), (8, 4), (21, 40), (70, 3)])
def test_raw_weighted_rows_give_the_textbook_values(n_rows, width):
    rng = np.random.default_rng(n_rows)
    X = 1 + rng.normal(size=(n_rows, width)) * rng.uniform(0.1, 3, (n_rows, 1))
    signs, weights = np.where(np.arange(n_rows) % 3, -1, 1), rng.uniform(0.2, 3, n_rows)
    queries, gamma = np.r_[rng.normal(size=(9, width)), [[0] * width]], 0.5 / n_rows
    fitted = model(gamma=gamma, scale=False).fit(X, signs, weights)
    expected = textbook(X, signs, weights, gamma, queries)
    assert_allclose(fitted.exact_decision_function(queries), expected, atol=1e-9)
    assert_allclose(fitted.decision_function(queries), expected, atol=0.005 * abs(expected).max())


def test_each_system_is_the_ridge_regression_of_its_pair():
    X, X_test, y, _ = split(WINE)
    fitted = model().fit(X, y)
    rows, queries = fitted.scaler_(X), fitted.scaler_(X_test)
    for system, (i, j) in zip(fitted.systems_, combinations(range(3), 2), strict=True):
        members = np.isin(y, [i, j])
        ridge = Ridge(1 / system.gamma).fit(rows[members], np.where(y[members] == j, 1, -1))
        z = np.linalg.solve(system.matrix, system.right_side)
        assert_allclose(system.queries(queries) @ z, ridge.predict(queries), atol=1e-9)
        assert np.linalg.eigvalsh(system.matrix)[0] < 0


def test_the_whole_circuit_on_the_slow_twin():
    X, y, query = np.array([[0.3], [2.0], [-1.0]]), np.array([-1, 1, -1]), np.array([[1.5]])
    (system,) = model(4, scale=False).fit(X, y).systems_
    circuit, (row,) = expand_loads(system.circuit, system.features(query))
    weights = (abs(twin.state(circuit, row)) ** 2).reshape(-1, 2).sum(axis=0)
    found = (weights[0] - weights[1]) * np.linalg.norm(system.features(query)) / system.gain
    assert_allclose(found, textbook(X, y, np.ones(3), system.gamma, query), rtol=0.03)


@pytest.mark.parametrize(
    ("n_rows", "width", "options"),
    [
        (2, 1, {}),
        (9, 2, {"n_clock_qubits": 2}),
        (12, 40, {"n_clock_qubits": 5}),
        (33, 33, {"scale": False}),
        (70, 3, {"gamma": 3.0}),
    ],
)
@pytest.mark.filterwarnings("ignore:The clock is too coarse")
def test_the_stages_give_what_the_gates_do(n_rows, width, options):
    rng = np.random.default_rng(n_rows)
    X, weights = rng.normal(size=(n_rows + 5, width)), rng.uniform(0.2, 3, n_rows)
    X[:, -1] = X[:, 0]  # so that the kernel has less than full rank
    by_stage, by_gate = (
        model(device=Simulator(method=method), **options).fit(
            X[:n_rows], np.arange(n_rows) % 2, weights
        )
        for method in ("auto", "state_vector")
    )
    assert by_stage.success_probability_ == pytest.approx(by_gate.success_probability_, abs=1e-11)
    assert_allclose(by_stage.decision_function(X), by_gate.decision_function(X), atol=1e-10)
    assert by_stage.device.cost == by_gate.device.cost
    (system,) = by_stage.systems_
    staged, plain = (
        Simulator().measure(circuit, [system.observable], system.features(by_stage.scaler_(X)))
        for circuit in (system.staged_circuit(), system.circuit)
    )
    assert_allclose([staged.joint, staged.kept], [plain.joint, plain.kept], atol=1e-11)


def test_the_order_of_rows_does_not_matter_to_the_circuit():
    X, X_test, y, _ = split(CANCER)
    values = []
    for seed in range(3):
        # `fit` sorts the rows, but a pool keeps them as they are.
        order, pooled = np.random.default_rng(seed).permutation(len(X)), model()
        pooled.start_pool(X[order])
        pooled.update_pool(np.arange(len(X)), y[order])
        values.append(pooled.decision_function(X_test))
    assert_allclose(values, [model().fit(X, y).decision_function(X_test)] * 3, atol=1e-9)


def test_no_classical_solve_and_every_answer_comes_from_the_device():
    X, X_test, y, _ = split(WINE)
    device = Simulator()
    with ExitStack() as stack:
        for name in ("solve", "lstsq", "inv", "pinv", "cholesky"):
            for module in ("numpy.linalg", "scipy.linalg"):
                stack.enter_context(patch(f"{module}.{name}", side_effect=AssertionError))
        learner = ActiveLearner(model(device=device), "uncertainty", random_state=0).fit(
            X, y, max_labels=12
        )
        before = device.cost.circuits
        learner.predict(X_test)
    assert device.cost.circuits - before == 3 * len(X_test)


def test_left_out_values_are_those_of_a_fit_without_the_row():
    X = np.random.default_rng(0).normal(size=(13, 3))
    y, options = np.arange(12) % 2, {"gamma": 2.0, "scale": False}
    fitted = HHLClassifier(**options).fit(X[:12], y)
    expected = fitted.exact_decision_function(X)
    found = fitted.systems_[0].left_out(X, expected)
    for row in range(12):
        without = HHLClassifier(**options).fit(np.delete(X[:12], row, 0), np.delete(y, row))
        (expected[row],) = without.exact_decision_function(X[[row]])
    assert_allclose(found, expected, atol=1e-9)


def test_the_success_probability_is_that_of_the_inversion():
    X, _, y, _ = split(WINE)
    fitted, expected = model().fit(X, y), []
    for system in fitted.systems_:
        z = np.linalg.solve(system.matrix, system.right_side)
        expected.append(system.clock.constant**2 * (z @ z) / len(system.rows))
    assert_allclose(fitted.success_probabilities_, expected, rtol=0.05)
    assert fitted.success_probability_ == fitted.success_probabilities_.min()


@pytest.mark.parametrize("gap", [0.3, 1.0])
def test_probabilities_of_two_normal_classes_are_those_of_logistic_regression(gap):
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    X = rng.normal(size=(1000, 2))
    X[:, 0] += gap * (2 * y - 1)
    chances = model().fit(X, y).predict_proba(X)[:, 1]
    assert abs(chances - LogisticRegression().fit(X, y).predict_proba(X)[:, 1]).mean() < 0.015


def test_resources_grow_with_rows_and_features():
    def resources(n_rows, width):
        X = np.random.default_rng(0).normal(size=(n_rows, width))
        return model(6).fit(X, np.arange(n_rows) % 2).resources_

    small, tall, wide = resources(7, 3), resources(31, 3), resources(7, 15)
    assert (small.qubits, tall.qubits, wide.qubits) == (6 + 3 + 2 + 2, 15, 15)
    assert (tall.gates, wide.gates) == (small.gates + 24, small.gates + 12)
    assert small.least_shots < small.most_shots < tall.most_shots


def test_shots_give_the_precision_asked_for_and_go_to_uncertain_rows():
    X, X_test, y, _ = split(CANCER)
    exact, device = model().fit(X, y), Simulator(shots=1024)
    values, sampled = exact.decision_function(X_test), model(device=device).fit(X, y)
    least, most = sampled.resources_.least_shots, sampled.resources_.most_shots
    found = sampled.decision_function(X_test)
    assert np.mean((found > 0) == (values > 0)) > 0.98
    assert least < device.cost.shots / len(X_test) < most / 4
    assert_array_equal(sampled.predict(X_test), found > 0)

    typical = np.repeat(X[[abs(exact.decision_function(X)).argmin()]], 400, axis=0)
    (system,) = sampled.systems_
    lengths = (system.features(sampled.scaler_(np.r_[typical[:1], X])) ** 2).sum(axis=1)
    spread = sampled.set_params(shots=most).decision_function(typical).std()
    assert spread == pytest.approx(0.05 * np.sqrt(lengths[0] / lengths[1:].mean()), rel=0.15)


def test_predictions_keep_within_a_budget():
    X, X_test, y, y_test = split(WINE)
    fitted = model(device=Simulator(shots=1024)).fit(X, y)
    least = fitted.resources_.least_shots * len(X_test)
    with Ledger(Budget(shots=2 * least)) as ledger:
        assert fitted.score(X_test, y_test) > 0.85
    assert 1.7 * least < ledger.cost.shots <= 2 * least
    with Ledger(Budget(shots=least // 2)) as ledger, pytest.raises(BudgetExceededError):
        fitted.predict(X_test)
    assert ledger.cost.shots == 0


def test_a_budget_of_shots_lasts_for_all_the_labels():
    learner = ActiveLearner(
        model(device=Simulator(shots=1024)),
        "uncertainty",
        budget=Budget(shots=200_000),
        random_state=0,
    ).fit(*CANCER, max_labels=20)
    assert len(learner.queried_) == 20
    assert learner.cost_.circuits > 5 * len(CANCER[0])
    assert learner.cost_.shots <= 200_000


def test_a_pool_pays_only_for_the_pairs_that_changed():
    X, y = WINE
    pooled, everything, rows = model(), np.arange(len(X)), [0, 1, 60, 61]
    pooled.start_pool(X)
    spent = []
    for more in ([], [140], [141], []):
        rows += more
        before = pooled.cost_.circuits
        pooled.update_pool(rows, y[rows])
        chances = pooled.pool_proba(everything)
        assert_allclose(chances, pooled.predict_proba(X), atol=1e-12)
        spent.append(pooled.cost_.circuits - before)
    assert spent == [n_pairs * (len(X) + 1) for n_pairs in (1, 2, 2, 0)]


@pytest.mark.parametrize("shots", [None, 1024])
def test_learn_on_wine_and_the_model_file(tmp_path, shots):
    result = learn("wine", model="hhl", shots=shots, max_labels=12, out=tmp_path)
    assert result.active.accuracy > 0.85
    X, X_test, y, _ = split(WINE)
    fitted = model(device=Simulator(shots=shots)).fit(X, np.array(["a", "b", "c"])[y])
    values = fitted.decision_function(X_test)
    save(fitted, tmp_path / "wine.qurious")
    pickled = pickle.dumps(fitted)
    assert len(pickled) < 30_000
    for copy in (load(tmp_path / "wine.qurious"), pickle.loads(pickled)):
        assert_allclose(copy.decision_function(X_test), values, atol=1e-12)


def test_300_rows():
    X, X_test, y, _ = split(CANCER, n_rows=300)
    fitted = model().fit(X, y)
    assert fitted.resources_.qubits > 20
    exact = fitted.exact_decision_function(X_test)
    assert_allclose(fitted.decision_function(X_test), exact, atol=0.005)


def test_too_many_rows_point_to_active_learning():
    X = np.random.default_rng(0).normal(size=(2048, 3))
    with pytest.raises(TooLargeError, match=r"2,048 rows.*GiB.*active learning"):
        model().fit(X, X[:, 0] > 0)
    with pytest.raises(TooLargeError, match="64 classes"):
        model().fit(X, np.arange(len(X)) % 65)


def test_rows_that_are_all_the_same_give_the_commoner_class():
    fitted = model().fit(np.ones((5, 2)), ["a", "b", "b", "b", "a"])
    assert_allclose(fitted.decision_function([[1, 1], [3, -2]]), 0.2, rtol=0.01)


def test_the_clock_follows_gamma_or_warns():
    X, X_test, y, _ = split(CANCER)
    fitted = model(gamma=8).fit(X, y)
    assert fitted.systems_[0].clock.n_qubits > 7
    exact = fitted.exact_decision_function(X_test)
    assert_allclose(fitted.decision_function(X_test), exact, atol=0.01)
    with pytest.warns(ConvergenceWarning, match="too coarse"):
        model(6, gamma=8).fit(X, y)


@pytest.mark.parametrize(
    "options",
    [
        {"n_clock_qubits": 1},
        {"n_clock_qubits": 40},
        {"gamma": 0},
        {"gamma": "auto"},
        {"precision": np.nan},
        {"shots": 0},
        {"memory_gib": -1},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        model(**options).fit(*WINE)


def test_depolarizing_noise_is_refused_with_its_size_before_anything_runs():
    device = Simulator(shots=8, depolarizing=0.01)
    with pytest.raises(TooLargeError, match=r"14 qubits needs a density matrix of 8\.00 GiB"):
        HHLClassifier(device=device).fit(np.eye(6, 3), [0, 1] * 3)
    assert device.cost.circuits == 0
