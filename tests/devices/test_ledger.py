import copy
import pickle

import numpy as np
import pytest

from qurious import Budget, Cost, Ledger, Simulator
from qurious.circuits import nevqc, vqc
from qurious.devices import Timing
from qurious.errors import BudgetExceededError, InputError

X = np.linspace(0, 1, 7)[:, None]


def test_exact_simulation_spends_circuits_but_no_shots():
    device = Simulator()
    device.gradient(vqc(), "Z", X, [0])
    assert device.cost == Cost(circuits=7)


def test_each_basis_and_shift_is_charged_with_its_discarded_shots():
    device = Simulator(shots=100, timing=Timing(job_seconds=2, shot_seconds=0.01))
    assert device.measure(vqc(), ["Z", "X", "0"], X, [0], shots=10).cost.shots == 2 * 7 * 10
    assert device.cost.device_seconds == pytest.approx(2 * 2 + 1.4)
    with Ledger() as ledger:
        device.gradient(nevqc(), "ZI", X, [0.1, 0.2])
    assert (ledger.cost.circuits, ledger.cost.shots) == (5 * 7, 5 * 7 * 100)
    assert device.cost.circuits == 2 * 7 + 5 * 7


def test_ledgers_nest_and_can_stand_apart():
    device = Simulator()
    with Ledger(Budget(circuits=7)) as outer:
        with Ledger() as inner:
            device.expectation(vqc(), "Z", X, [0])
        with Ledger(apart=True) as scoring:
            device.expectation(vqc(), "Z", X[:2], [0])
    assert [ledger.cost.circuits for ledger in (outer, inner, scoring, device)] == [7, 7, 2, 9]


@pytest.mark.parametrize(
    "budget", [Budget(circuits=20), Budget(shots=209), Budget(device_seconds=20.5)]
)
def test_a_request_past_the_budget_spends_nothing(budget):
    device = Simulator(shots=10, timing=Timing(circuit_seconds=1), budget=budget)
    with pytest.raises(BudgetExceededError, match="The budget allows"):
        device.gradient(vqc(), "Z", X, [0])
    assert device.cost == Cost()
    device.gradient(vqc(), "Z", X[:6], [0])
    assert device.cost.circuits == 18


def test_copies_share_the_ledger_and_pickles_leave_it_out():
    device = Simulator(shots=10, random_state=3)
    copy.deepcopy({"device": device})["device"].expectation(vqc(), "Z", X, [0])
    assert device.cost.shots == 70
    restored = pickle.loads(pickle.dumps(device))
    assert (repr(restored), restored.cost) == ("Simulator(shots=10, random_state=3)", Cost())


@pytest.mark.parametrize("limit", [-1, "10", float("nan")])
def test_bad_budgets_are_refused(limit):
    with pytest.raises(InputError, match="Budget shots"):
        Budget(shots=limit)
