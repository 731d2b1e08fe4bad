import numpy as np
import pytest

from qurious import Budget, Circuit, Simulator, feature
from qurious.devices import Timing
from qurious.errors import BudgetExceededError
from qurious.measurement import could_be_overtaken, measure_adaptively

CIRCUIT = Circuit(1).ry(0, feature(0))


def sign_is_uncertain(at):
    return could_be_overtaken(at.values * [-1, 1], np.sqrt(at.variance) * [1, 1])


def measured(device, angles, is_uncertain=sign_is_uncertain, circuit=CIRCUIT):
    def measure(rows, shots):
        observable = "Z".ljust(circuit.n_qubits, "I")
        return device.measure(circuit, [observable], angles[rows, None], shots=shots)

    return measure_adaptively(device, len(angles), measure, is_uncertain)


def test_signs_are_as_right_as_with_every_shot_for_far_fewer():
    angles, device = np.linspace(0, np.pi, 2000), Simulator(shots=1024, random_state=0)
    at = measured(device, angles)
    assert at.cost == device.cost
    assert at.cost.shots < 0.3 * 1024 * len(angles)
    clear = abs(np.cos(angles)) > 4 / np.sqrt(1024)
    # Stopping at three deviations gets one of these rows wrong in about one run of sixty.
    assert (np.sign(at.values[clear, 0]) != np.sign(np.cos(angles[clear]))).sum() <= 1


def test_pooled_rounds_have_the_variance_of_all_their_kept_shots():
    halved = Circuit(2).ry(0, feature(0)).h(1).postselect(1)
    device = Simulator(shots=1000, random_state=0)
    at = measured(device, np.full(4000, 1.0), lambda at: np.ones(len(at.kept), bool), halved)
    assert at.cost.shots == 4000 * 1000
    assert at.values.var() == pytest.approx(np.sin(1) ** 2 / 500, rel=0.1)
    assert at.variance.mean() == pytest.approx(np.sin(1) ** 2 / 500, rel=0.02)


def test_an_exact_device_or_a_slow_queue_gets_one_round():
    for device in (Simulator(), Simulator(shots=1024, timing=Timing(60, 0, 1e-4))):
        assert measured(device, np.linspace(0, 3, 50)).cost.circuits == 50


def test_a_budget_ends_the_later_rounds_only():
    angles = np.full(10, np.pi / 2)
    assert measured(Simulator(shots=1024, budget=Budget(shots=400)), angles).cost.shots == 320
    with pytest.raises(BudgetExceededError):
        measured(Simulator(shots=1024, budget=Budget(shots=300)), angles)
