from pathlib import Path

import numpy as np
import pytest

from qurious import Budget, Simulator
from qurious.circuits import zz_encoding
from qurious.devices import NMRProcessor, PhotonicBench, QiskitDevice, emulator
from qurious.errors import DeviceError, QuriousError, TooLargeError
from qurious.workflows import learn, predict, rehearse

SETTINGS = {"model": "kernel", "max_labels": 12, "shots": 200}
BENCH = Path(__file__).parents[2] / "examples/bench.toml"


@pytest.mark.parametrize(
    "device",
    [
        QiskitDevice("ibm_nowhere"),
        NMRProcessor(),
        PhotonicBench.from_toml(BENCH, rehearse=False, mitigation=None),
    ],
    ids=["ibm", "nmr", "bench"],
)
def test_a_dry_run_charges_the_devices_time_and_does_not_touch_it(device):
    forecast = rehearse("pattern-1", device=device, model="vqc", max_labels=2, held_out=0.02)
    scoring = forecast.scoring
    quote = device.quote(scoring.circuits, scoring.shots // scoring.circuits)
    assert scoring.device_seconds == pytest.approx(quote.device_seconds, rel=0.5)
    assert (device.cost.circuits, forecast.device) == (0, device.description)
    assert forecast.emulator != forecast.device


def test_a_dry_run_foretells_the_cost_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forecast = rehearse("iris", device="ibm_nowhere", **SETTINGS)
    assert not list(tmp_path.iterdir())
    assert forecast.learning.device_seconds > 0
    assert forecast.learning.shots == pytest.approx(
        learn("iris", device="aer", **SETTINGS).active.cost.shots, rel=0.1
    )


@pytest.mark.parametrize("device", ["photonic", QiskitDevice("aer", layout=[0, 1])], ids=str)
def test_a_dry_run_plans_for_the_devices_width(device, tmp_path):
    settings = {"device": device, "max_labels": 4, "strategy": "random"}
    real = learn("iris", out=tmp_path, **settings).active.cost
    assert rehearse("iris", **settings).learning.circuits == real.circuits
    with pytest.raises(QuriousError, match="qubit"):
        rehearse("iris", n_qubits=4, **settings)


def test_a_paid_device_does_not_start_without_a_budget(tmp_path):
    with pytest.raises(DeviceError, match="--max-shots"):
        learn("iris", device="ibm_nowhere", out=tmp_path, **SETTINGS)


def test_a_costly_budget_covers_everything_that_runs_there(tmp_path, monkeypatch):
    device = Simulator(shots=200, budget=Budget(shots=30_000))
    monkeypatch.setattr(Simulator, "physical", property(lambda self: self is device))
    result = learn("iris", device=device, max_labels=12, out=tmp_path)
    assert device.cost.shots == result.active.cost.shots + result.active.scoring_cost.shots > 0
    assert len(result.active.accuracies) == 1
    assert any("not on the device" in note for note in result.notes)


@pytest.mark.parametrize("model", ["kernel", "variational"])
def test_a_model_predicts_on_another_device_within_a_budget(model, tmp_path):
    path = learn("iris", model=model, max_labels=12, out=tmp_path).model_path
    sampled = predict(path, "iris", shots=500, budget=Budget(shots=10**6))
    assert 0 < sampled.cost.shots <= 10**6
    assert (sampled.predictions == predict(path, "iris").predictions).mean() > 0.93
    with pytest.raises(DeviceError, match="needs a budget"):
        predict(path, "iris", device="ibm_nowhere")


@pytest.mark.parametrize("noisy", [False, True])
def test_an_emulator_refuses_a_job_that_would_take_it_many_minutes(noisy):
    request = zz_encoding(40, 10, all_pairs=False), ["Z" * 40, "Z" + "I" * 39], np.ones((9000, 40))
    device = QiskitDevice("fake_fez", shots=100_000, mitigation=None, max_executions=10**9)
    free = emulator(device, noisy=noisy)
    with pytest.raises(TooLargeError, match="minutes to emulate"):
        free.measure(*request)
