"""Whole jobs on a paid processor: IBM's client over an in-memory service."""

import signal
from dataclasses import astuple
from functools import partial
from threading import Event, main_thread
from unittest.mock import patch

import pytest
from ibm_service import connect, interrupt
from numpy.testing import assert_array_equal
from pages import printed
from qiskit_ibm_runtime import Batch
from sklearn.datasets import load_iris

from qurious import Budget, Simulator
from qurious.cli import main
from qurious.devices import QiskitDevice
from qurious.errors import BudgetExceededError, DeviceError, QuriousError, TooLargeError
from qurious.workflows import learn, predict, rehearse
from qurious.workflows.labelling import Labelling
from qurious.workflows.studies import Study

SETTINGS = {"max_labels": 12, "budget": Budget(device_seconds=120)}
FAULT = {"status": "Failed", "reason": "Internal error", "reason_code": 9999}


@pytest.fixture
def ibm(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    backend, server = connect(tmp_path / "service")
    with patch("qiskit_ibm_runtime.QiskitRuntimeService") as account:
        account().backend.return_value = backend  # under whatever name
        yield backend, server


def test_a_run_is_rehearsed_interrupted_and_resumed_for_the_price_quoted(ibm, tmp_path):
    backend, server = ibm

    def go():
        device = QiskitDevice(Batch(backend=backend))
        return learn("iris", device=device, out=tmp_path / "run", resume=True, **SETTINGS)

    forecast = rehearse("iris", device=QiskitDevice(backend), **SETTINGS)
    assert (server.jobs, forecast.has_noise, forecast.accuracy > 0.8) == ([], True, True)
    for n_jobs in (1, 2):
        with interrupt(server, n_jobs):
            go()
    result = go()
    spent = result.active.cost + result.active.scoring_cost
    assert astuple(spent + result.lost_cost)[1:] == astuple(spent)[1:] == server.bill
    quoted = forecast.learning + forecast.scoring
    assert quoted.jobs == spent.jobs <= 4
    assert quoted.shots == pytest.approx(spent.shots, rel=0.15)

    def use():
        device = QiskitDevice(backend)
        return predict(result.model_path, "iris", device=device, budget=Budget(jobs=1))

    with interrupt(server, spent.jobs + 1):
        use()
    assert_array_equal(use().predictions[::50], result.data.classes)
    assert len(server.jobs) == spent.jobs + 1
    assert not list((tmp_path / "state").rglob("*.sqlite"))


def test_ctrl_c_on_the_command_line_says_how_to_resume_or_cancel(ibm, tmp_path, capsys):
    _, server = ibm
    interrupt(server)
    command = ["learn", "iris", "--device", "ibm_nowhere", "--max-device-seconds", "60"]
    with pytest.raises(SystemExit, match="130"):
        main([*command, "--max-labels", "5", "--out", str(tmp_path / "run")])
    said = capsys.readouterr().err
    assert "--resume" in said
    assert "job('job000').cancel()" in said
    assert 0 < server.jobs[0]["max_execution_time"] <= 60


def test_a_dry_run_says_what_is_really_sent():
    forecast = rehearse("iris", device="fake_manila", model="variational", n_qubits=4, max_labels=6)
    assert forecast.largest_circuit == (3, 0)
    assert "has 4 qubits, but the widest circuit that was run has 3" in forecast.notes[0]
    assert not rehearse("iris", device="ibm_nowhere", max_labels=6).has_noise


def test_a_variational_run_goes_on_through_a_fault_and_new_calibrations(tmp_path):
    def go(n_jobs):
        def calibrate(properties):
            qubits = properties["qubits"]
            qubits[:] = qubits[n_jobs:] + qubits[:n_jobs]

        backend, server = connect(tmp_path / "service")
        server.calibrate, server.endings = calibrate, [(FAULT, 2)] * (not server.jobs)
        interrupt(server, n_jobs)
        settings = SETTINGS | {"model": "variational", "strategy": "random", "resume": True}
        return learn("iris", device=QiskitDevice(backend), out=tmp_path / "run", **settings), server

    for n_jobs in (2, 3):
        with pytest.raises(KeyboardInterrupt), patch("time.sleep"):
            go(n_jobs)
    result, server = go(0)
    assert astuple(result.active.cost + result.active.scoring_cost)[1:] == server.bill


def test_a_dry_run_scores_with_what_the_limits_leave_as_the_run_does(ibm, tmp_path):
    device = QiskitDevice(ibm[0], budget=Budget(shots=10**6))
    settings = {"device": device, "max_labels": 8, "budget": Budget(shots=24_000)}
    forecast, done = rehearse("iris", **settings), learn("iris", out=tmp_path / "run", **settings)
    assert (forecast.learning + forecast.scoring).shots == device.cost.shots <= 24_000
    assert done.active.scoring_cost.circuits == forecast.scoring.circuits


@pytest.mark.parametrize(
    ("budget", "message"),
    [(Budget(jobs=2), "scoring needs"), (Budget(device_seconds=4), "too low")],
)
def test_limits_that_cannot_pay_for_scoring_are_refused_before_any_job(
    ibm, tmp_path, budget, message
):
    device = QiskitDevice(ibm[0], max_circuits=40)
    with pytest.raises(QuriousError, match=message):
        learn("iris", device=device, max_labels=4, budget=budget, out=tmp_path / "run")
    assert not ibm[1].jobs


def label(folder, rows, **limits):
    """One session on a paid device, which answers these rows of a small table."""
    X, y = load_iris(return_X_y=True, as_frame=True)
    X[::5].to_csv(table := folder / "flowers.csv", index=False)
    with Labelling(table, device="ibm_nowhere", budget=Budget(**limits), out=folder / "l") as run:
        for row in rows:
            run.answer(row, f"kind {y[5 * row]}")
        return run.finish()


def test_labelling_on_with_a_higher_limit_pays_for_no_earlier_session_again(ibm, tmp_path):
    server = ibm[1]
    assert label(tmp_path, [0, 1, 10, 11], shots=12_000).status.cost.jobs == 2
    assert label(tmp_path, [20, 21]).shortfall
    n_jobs, last = len(server.jobs), label(tmp_path, [], shots=60_000)
    assert (last.shortfall, len(server.jobs)) == (None, n_jobs + 2)
    assert astuple(last.status.cost)[1:] == server.bill
    assert not label(tmp_path, [], shots=90_000).shortfall
    assert len(server.jobs) == n_jobs + 2


def test_labelling_counts_a_cancelled_job_against_its_limit(ibm, tmp_path):
    ibm[1].endings = [({"status": "Cancelled"}, 0)]
    with pytest.raises(DeviceError, match="cancelled"):
        label(tmp_path, [0, 1, 10, 11], jobs=2)
    assert "paid for earlier" in label(tmp_path, []).shortfall
    assert len(ibm[1].jobs) == 2


def test_ctrl_c_while_labelling_waits_for_a_job_says_how_to_cancel_it(ibm, tmp_path):
    def press_ctrl_c(call, moment):
        if call == "status":
            server.hook = lambda call, moment: None
            signal.pthread_kill(main_thread().ident, signal.SIGINT)
            Event().wait(120)  # as a queue would

    # A shell starts a background process with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    server, server.hook = ibm[1], press_ctrl_c
    with pytest.raises(KeyboardInterrupt) as caught:
        label(tmp_path, [0, 1, 10, 11], jobs=2)
    assert "job('job000').cancel()" in caught.value.__notes__[0]
    assert (label(tmp_path, []).shortfall, len(server.jobs)) == (None, 2)


def test_a_study_scores_each_run_once_and_collects_the_job_that_it_left(ibm, tmp_path):
    def go():
        devices = [QiskitDevice(ibm[0], budget=Budget(jobs=40))]
        study = Study(
            ["iris"], devices=devices, seeds=1, max_labels=6, random=False, baseline=False
        )
        return study.run(tmp_path / "study", n_jobs=1)

    with interrupt(ibm[1], 2):
        go()
    assert not go().failures
    assert len(ibm[1].jobs) == 2


def test_ocr_takes_a_limit_and_collects_the_job_that_it_left(ibm, tmp_path, capsys):
    printed("69").save(page := tmp_path / "page.png")
    command = ["ocr", str(page), "--model", "paper", "--device", "ibm_nowhere", "--max-jobs", "2"]
    interrupt(ibm[1], 2)
    with pytest.raises(SystemExit, match="130"):
        main(command)
    with pytest.raises(SystemExit, match="0"):
        main(command)
    assert (capsys.readouterr().out, len(ibm[1].jobs)) == ("69\n", 2)


def test_a_circuit_that_only_the_processor_can_run_is_priced_and_run_without_control(ibm, tmp_path):
    backend, server = ibm
    settings = {"model": "projected", "feature_map": "zz", "n_qubits": 4, "max_labels": 12}
    device = QiskitDevice(backend, budget=Budget(jobs=4))
    go = partial(learn, "iris", device=device, out=tmp_path / "run", **settings)
    with patch.object(Simulator, "_run", side_effect=TooLargeError("It needs a bond of 4,096.")):
        with pytest.raises(BudgetExceededError, match="too low"):
            go(budget=Budget(device_seconds=4))
        assert server.jobs == []
        forecast, result = rehearse("iris", device="ibm_nowhere", **settings), go()
    assert result.active.accuracy > 0.5
    assert "random" not in result.to_dict()
    assert astuple(result.total_cost)[1:] == server.bill
    assert "Random selection is left out" in result.report_path.read_text()
    assert forecast.accuracy is None
    assert (forecast.learning + forecast.scoring).shots == pytest.approx(server.bill[1], rel=0.05)


def test_higher_limits_wait_until_the_job_in_the_queue_has_been_used(ibm, tmp_path):
    def go(seconds, max_labels):
        limits = {"budget": Budget(device_seconds=seconds), "max_labels": max_labels}
        return learn("iris", device=QiskitDevice(ibm[0]), out=tmp_path, resume=True, **limits)

    with interrupt(ibm[1]):
        go(30, 6)
    result = go(200, 8)
    assert (len(result.active.queried), result.lost_cost.jobs, len(ibm[1].jobs)) == (6, 0, 2)
    assert "resume once more" in result.notes[0]
    assert len(go(200, 8).active.queried) == 8


def test_a_dry_run_under_limits_trains_once():
    def heard(stage, learner):
        learners.add(learner)

    learners = set()
    for budget in Budget(jobs=3), Budget(device_seconds=120):
        learners.clear()
        rehearse("iris", device="ibm_nowhere", max_labels=4, budget=budget, on_round=heard)
        assert len(learners) == 1
