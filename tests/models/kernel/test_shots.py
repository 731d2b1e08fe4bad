import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from qurious import Budget, KernelClassifier, Ledger, Simulator
from qurious.devices import Timing
from qurious.errors import BudgetExceededError, InputError

X, X_test, y, y_test = train_test_split(
    *load_breast_cancer(return_X_y=True), test_size=0.4, random_state=11
)


def sampled(device=None, **options):
    return KernelClassifier(device=device or Simulator(shots=1024), random_state=0, **options)


def test_a_tenth_of_the_circuits_and_a_hundredth_of_the_shots():
    model, pairs = sampled().fit(X, y), len(X) * (len(X) - 1) / 2
    assert model.cost_.circuits <= pairs / 10
    assert model.cost_.shots <= 1024 * pairs / 100
    noiseless = KernelClassifier().fit(X, y).score(X_test, y_test)
    assert model.score(X_test, y_test) >= noiseless - 0.02


def test_training_and_prediction_spend_their_shots_near_the_boundary():
    model = sampled(n_qubits=4).fit(X, y)
    exact, known = KernelClassifier().fit(X, y), model.kernel_.readings
    margins, more = abs(exact.decision_function(known.X)), known.shots > known.shots.min()
    assert margins[more].mean() < 0.9 * margins[~more].mean()
    spent = []
    for rows in np.array_split(X_test[np.argsort(abs(exact.decision_function(X_test)))], 4):
        with Ledger() as ledger:
            model.predict(rows)
        spent.append(ledger.cost.shots)
    assert spent[0] > 3 * spent[-1]


@pytest.mark.parametrize(
    ("name", "limit", "options"),
    [
        ("shots", 30_000, {}),
        ("shots", 3000, {}),
        ("shots", 30_000, {"method": "overlap"}),
        ("circuits", 300, {}),
        ("device_seconds", 8, {}),
    ],
)
def test_a_budget_is_kept_and_leaves_a_model(name, limit, options):
    device = Simulator(shots=1024, timing=Timing(1, 0.01, 1e-5))
    model = sampled(device, budget=Budget(**{name: limit}), **options).fit(X, y)
    assert limit / 2 < getattr(device.cost, name) <= limit
    assert (model.cost_.shots, model.stop_reason_) == (device.cost.shots, "budget")
    assert model.score(X_test, y_test) > 0.85


def test_a_budget_around_an_exact_fit_takes_rows_from_every_class():
    rare = np.arange(len(X)) < 3
    with Ledger(Budget(circuits=100)):
        model = KernelClassifier().fit(X, rare)
    assert len(model.support_vectors_) == 100 // model.kernel_.encoding.n_registers
    assert not np.isnan(model.loo_decision_[:3]).any()


def test_a_budget_that_buys_nothing_is_an_error():
    with pytest.raises(BudgetExceededError, match="10 shots"):
        sampled(budget=Budget(shots=10)).fit(X, y)


@pytest.mark.parametrize("options", [{}, {"kernel": "projected"}])
def test_a_model_trained_exactly_predicts_on_a_sampled_device(options):
    model, device = KernelClassifier(random_state=0, **options).fit(X, y), Simulator(shots=1024)
    expected = model.predict(X_test[:40])
    assert np.mean(model.set_params(device=device).predict(X_test[:40]) == expected) > 0.9
    assert device.cost.shots


def test_exact_overlaps_do_not_move_to_a_sampled_device():
    model = KernelClassifier(encoding="zz").fit(X, y).set_params(device=Simulator(shots=1024))
    with pytest.raises(InputError, match="Fit it on that device"):
        model.predict(X_test)


def test_it_bears_gate_and_readout_noise():
    device = Simulator(shots=1024, depolarizing=0.01, readout_error=0.03)
    assert sampled(device, n_qubits=2).fit(X, y).score(X_test, y_test) > 0.92


def test_many_rows_go_in_parts_unless_a_budget_must_refuse_them_whole():
    model, many = sampled(n_registers=1, n_qubits=4).fit(X, y), np.tile(X_test, (40, 1))
    assert np.mean(model.predict(many) == np.tile(y_test, 40)) > model.score(X_test, y_test) - 0.02
    # This pays for the first round of one part, but not of both.
    budget = Budget(circuits=5 * len(many) - 1)
    with Ledger(budget) as ledger, pytest.raises(BudgetExceededError):
        model.predict(many)
    assert ledger.cost.circuits == 0
