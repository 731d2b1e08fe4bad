from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest

from qurious import Budget, Simulator
from qurious.devices import NMRProcessor, PhotonicBench, QiskitDevice, emulator
from qurious.errors import DeviceError, QuriousError
from qurious.workflows import learn, predict, rehearse
from qurious.workflows._rehearsal import is_costly

SETTINGS = {"model": "kernel", "max_labels": 12, "shots": 200}
BENCH = Path(__file__).parents[2] / "examples/bench.toml"


@pytest.mark.parametrize(
    "device",
    [QiskitDevice("ibm_nowhere"), NMRProcessor(), PhotonicBench.from_toml(BENCH, rehearse=False)],
    ids=["ibm", "nmr", "bench"],
)
def test_an_emulator_charges_the_devices_time(device):
    assert not is_costly(emulator(device))
    assert emulator(device).quote(7, 30).device_seconds == pytest.approx(
        device.quote(7, 30).device_seconds
    )


def test_a_rehearsal_foretells_the_cost_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forecast = rehearse("iris", device="ibm_nowhere", **SETTINGS)
    assert not list(tmp_path.iterdir())
    assert forecast.learning.device_seconds > 0
    assert forecast.learning.shots == pytest.approx(
        learn("iris", **SETTINGS).active.cost.shots, rel=0.5
    )


@pytest.mark.parametrize("device", ["photonic", QiskitDevice("aer", layout=[0, 1])], ids=str)
def test_a_rehearsal_plans_for_the_devices_width(device, tmp_path):
    settings = {"device": device, "max_labels": 4, "strategy": "random"}
    real = learn("iris", out=tmp_path, **settings).active.cost
    assert rehearse("iris", **settings).learning.circuits == real.circuits
    with pytest.raises(QuriousError, match="qubit"):
        rehearse("iris", n_qubits=4, **settings)


def test_a_paid_device_does_not_start_without_a_budget(tmp_path):
    with pytest.raises(DeviceError, match="--max-shots"):
        learn("iris", device="ibm_nowhere", out=tmp_path, **SETTINGS)


def test_a_paid_budget_covers_everything_that_runs_there(tmp_path):
    spent = []

    @dataclass(frozen=True, eq=False, kw_only=True)
    class Paid(Simulator):
        paid = True

        def _run(self, job, rng):
            spent.append(len(job.settings) * job.shots)
            return super()._run(job, rng)

    with (
        patch("qurious.workflows._comparison.make_device", lambda _, shots: Paid(shots=shots)),
        patch("qurious.store._codec.is_ours", lambda _: True),
    ):
        result = learn("iris", budget=Budget(shots=30_000), out=tmp_path, **SETTINGS)
    assert sum(spent) == result.active.cost.shots + result.active.scoring_cost.shots <= 30_000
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
