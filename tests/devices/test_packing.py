"""Small circuits run side by side on a wide processor, for less time and no more error."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from sklearn.datasets import load_iris

from qurious import (
    Budget,
    Circuit,
    KernelClassifier,
    Simulator,
    VariationalClassifier,
    feature,
    weight,
)
from qurious.devices import Calibration, Emulator, Noise, QiskitDevice, Timing, calibrated, emulator
from qurious.errors import BudgetExceededError
from qurious.measurement import affordable_shots

X = np.random.default_rng(0).uniform(0, np.pi, (301, 2))
# Qubit 0 is outside the light cone. Qubit 1 has <Z> = cos(x0), and qubit 2 cos(x0) cos(x1 + w).
CIRCUIT = Circuit(3).rx(0, feature(1)).ry(1, feature(0)).ry(2, feature(1) + weight(0)).cx(1, 2)
NAMES = ["IZI", "IIZ"]
EXACT = np.c_[np.cos(X[:, 0]), np.cos(X).prod(axis=1)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Recorder(Emulator):
    sent: list = field(default_factory=list)

    def _submit(self, submission, rng):
        self.sent.extend(submission.jobs)
        return super()._submit(submission, rng)


def wide(**options):
    usual = {"shots": 150, "n_qubits": 40, "packing_qubits": 40, "timing": Timing(2, 0.005, 3e-4)}
    return Recorder(queued=True, random_state=0, **usual | options)


def test_each_row_gets_its_own_values_and_the_ledger_counts_what_was_sent():
    found = (device := wide()).measure(CIRCUIT, NAMES, X, [0])
    assert 0.7 < np.mean((found.values - EXACT) ** 2) / found.variance.mean() < 1.3
    assert found.variance.mean() < np.mean(1 - EXACT**2) / 150
    [job] = device.sent
    assert (job.circuit.n_qubits, len(job.settings), device.most_rows_a_circuit) == (20, 31, 10)
    assert found.cost == device.cost == device.quote(31, job.shots)
    assert device.cost.device_seconds < device.quote(len(X)).device_seconds / 4


def test_gradients_and_several_bases_share_one_job():
    device = wide()
    _, slopes = device.gradient(CIRCUIT, {"IIZ": 1.0, "IIX": 0.5}, X, [0])
    expected = -np.cos(X[:, 0]) * np.sin(X[:, 1]) + 0.5 * np.cos(X[:, 1])
    assert np.sqrt(np.mean((slopes[:, 0] - expected) ** 2)) < 0.08
    assert (device.cost.jobs, device.most_rows_a_circuit) == (2, 10)


def test_a_budget_is_held_to_the_cost_of_the_packed_circuits():
    assert wide(budget=Budget(circuits=31)).measure(CIRCUIT, NAMES, X, [0]).cost.circuits == 31
    with pytest.raises(BudgetExceededError):
        (device := wide(budget=Budget(circuits=30))).measure(CIRCUIT, NAMES, X, [0])
    assert not device.sent


@pytest.mark.parametrize(
    ("options", "circuit", "n_rows"),
    [
        ({"shots": 20_000}, CIRCUIT, 30),  # precise enough to show the worse qubits
        ({}, CIRCUIT, 30),  # too little time to save
        ({}, CIRCUIT.h(0).cz(0, 1).postselect(0), 301),
        ({}, CIRCUIT.cx(0, 1).cx(0, 2), 301),  # a triangle needs swaps
        ({"packing_qubits": 7}, CIRCUIT, 301),
        ({"timing": Timing()}, CIRCUIT, 301),
    ],
)
def test_rows_run_alone_where_sharing_would_not_pay(options, circuit, n_rows):
    device = wide(**options)
    assert device.measure(circuit, NAMES, X[:n_rows], [0]).cost == device.quote(n_rows)


def test_a_back_end_is_as_accurate_in_a_fraction_of_the_time():
    errors, seconds = [], []
    for options in {}, {"packing": False}:
        device = QiskitDevice("fake_sherbrooke", shots=200, random_state=0, **options)
        errors.append(np.mean((device.measure(CIRCUIT, NAMES, X, [0]).values - EXACT) ** 2))
        seconds.append(device.cost.device_seconds)
        imitated = emulator(device).measure(CIRCUIT, NAMES, X, [0]).cost
        assert imitated.circuits == device.cost.circuits
    assert errors[0] < 1.05 * errors[1]
    assert seconds[0] < seconds[1] / 5


def test_a_layout_keeps_a_circuit_on_its_qubits():
    device = QiskitDevice("fake_sherbrooke", shots=200, layout=[0, 1, 2], mitigation=None)
    assert device.measure(CIRCUIT, NAMES, X, [0]).cost.circuits == len(X)


def test_a_model_gains_without_knowing():
    rows, labels = load_iris(return_X_y=True)
    packed, alone = (
        KernelClassifier(device=wide(shots=1024, packing_qubits=n), random_state=0) for n in (40, 0)
    )
    packed.fit(rows, labels), alone.fit(rows, labels)
    assert packed.cost_.device_seconds < alone.cost_.device_seconds / 2
    assert packed.set_params(device=Simulator(shots=1024)).score(rows, labels) > 0.93


@pytest.mark.parametrize("noise", [None, Noise(0.01, 0.02)])
@pytest.mark.parametrize("n_rows", [3, 40, 301])
def test_a_quote_that_knows_the_circuit_is_a_close_bound(noise, n_rows):
    device = wide(shots=400, mitigation="auto", expected_noise=noise)
    names = [*NAMES, "IXI"]
    quote = device.quote(2 * n_rows, circuit=CIRCUIT, observables=names)
    with calibrated(Calibration()):
        cost = device.measure(CIRCUIT, names, X[:n_rows], [0]).cost
    assert cost.shots <= quote.shots < 1.2 * cost.shots
    assert cost.device_seconds <= quote.device_seconds < 1.2 * cost.device_seconds


@pytest.mark.parametrize("kind", [VariationalClassifier, KernelClassifier])
def test_a_model_spends_a_limit_at_the_price_of_packed_circuits(kind):
    X, y = load_iris(return_X_y=True)
    model = kind(device=wide(shots=400), random_state=0).fit(X, y)
    model.set_params(device=(free := wide(shots=400))).predict(X)
    limit = Budget(device_seconds=1.3 * free.cost.device_seconds)
    model.set_params(device=(limited := wide(shots=400, budget=limit))).predict(X)
    assert limited.cost == free.cost


def test_a_tight_limit_buys_shots_and_not_only_the_loading_of_a_job():
    device = wide(packing_qubits=0, budget=Budget(device_seconds=4.2))
    seconds = device.quote(10, affordable_shots(device, 10, 1000, share=0.5)).device_seconds
    assert 2.9 < seconds < 3.2
