"""Pay once: faults at every step of a job's life, with IBM's own client."""

import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import astuple
from itertools import chain, count
from pathlib import Path
from unittest.mock import patch

import ibm_service
import numpy as np
import pytest
from ibm_service import connect, interrupt
from numpy.testing import assert_allclose, assert_array_equal
from qiskit_ibm_runtime import Batch, SamplerV2, Session
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.fake_provider import FakeFractionalBackend

from qurious import Budget, Circuit, Cost, KernelClassifier, Simulator, feature
from qurious.devices import QiskitDevice, emulator, journalled
from qurious.errors import BudgetExceededError, DeviceError
from qurious.store import Measurements, RunFile

TURN, X = Circuit(1).ry(0, feature(0)), np.array([[0.0], [1.0], [3.0]])


@pytest.fixture(autouse=True)
def no_pauses():
    with patch("time.sleep"):
        yield


@pytest.fixture
def ibm(tmp_path):
    return connect(tmp_path / "service")


def device_on(backend, **options):
    defaults = {"shots": 200, "budget": Budget(jobs=9), "random_state": 0, "optimization_level": 0}
    return QiskitDevice(backend, **defaults | options)


def spent(cost):
    return astuple(cost)[1:]


def fault_at(step, error, times):
    """A hook that raises from its `step`-th call on, so many `times`."""
    calls = count()

    def hook(call, moment):
        if step <= next(calls) < step + times and call != "usage":  # which has a stand-by figure
            raise error

    return hook


@pytest.mark.parametrize(
    ("error", "times", "is_journalled"),
    [
        (KeyboardInterrupt(), 1, True),
        (KeyboardInterrupt(), 1, False),
        (RequestsApiError("Connection aborted"), 1, False),
        (RequestsApiError("Connection aborted"), 7, True),
        (ConnectionError("No route"), 7, False),
    ],
    ids=["crash", "ctrl-c", "lost reply", "outage", "outage in a notebook"],
)
def test_a_fault_at_any_step_costs_no_second_execution(tmp_path, error, times, is_journalled):
    def run(folder, hook):
        """Two jobs on a budget of two. With a journal, each try is as a new process."""
        (backend, server), device = connect(folder), None
        server.hook = hook
        for _ in range(8):
            if is_journalled or device is None:
                device = device_on(backend, max_circuits=2, budget=Budget(jobs=2))
            with suppress(DeviceError, KeyboardInterrupt):
                if not is_journalled:
                    return device.expectation(TURN, "Z", X), server.bill, device.cost
                with RunFile(folder / "run") as file, journalled(journal := Measurements(file)):
                    values = device.expectation(TURN, "Z", X)
                    assert journal.spent == device.cost
                    return values, server.bill, device.cost
        raise AssertionError("It never finished.")

    steps = []
    expected, bill, _ = run(tmp_path / "unbroken", lambda *step: steps.append(step))
    assert_allclose(expected, np.cos(X[:, 0]), atol=0.2)
    assert (bill, len(steps)) == ((3, 600, 6, 2), 16)
    for step in range(len(steps)):
        values, charged, cost = run(tmp_path / str(step), fault_at(step, error, times))
        assert_array_equal(values, expected)
        assert charged == spent(cost) == bill, steps[step]


KILLED = """
import os, sys
from ibm_service import connect, interrupt
from qurious import Budget, Circuit
from qurious.devices import QiskitDevice, journalled
from qurious.store import Measurements, RunFile

backend, server = connect(sys.argv[1])
server.hook = lambda *step: step == ("submit", "after") and os.kill(os.getpid(), 9)
with RunFile(sys.argv[2]) as file, journalled(Measurements(file)):
    QiskitDevice(backend, budget=Budget(jobs=1), random_state=0).expectation(Circuit(1).x(0), "Z")
"""


def test_a_process_killed_before_it_hears_the_id_still_collects_its_job(ibm, tmp_path):
    (backend, server), path = ibm, tmp_path / "run"
    command = [sys.executable, "-c", KILLED, server.folder, path]
    assert (
        subprocess.run(command, cwd=Path(ibm_service.__file__).parent).returncode == -signal.SIGKILL
    )
    device = QiskitDevice(backend, budget=Budget(jobs=1), random_state=0)
    with RunFile(path) as file, journalled(journal := Measurements(file)):
        assert device.expectation(Circuit(1).x(0), "Z") == -1
        assert spent(journal.spent) == spent(device.cost) == server.bill == (1, 1024, 3, 1)


def test_ctrl_c_leaves_the_job_running_and_says_what_to_do(ibm):
    backend, server = ibm
    device, server.hook = device_on(backend), fault_at(2, KeyboardInterrupt(), 1)
    with pytest.raises(KeyboardInterrupt) as caught:
        device.expectation(TURN, "Z", X)
    [note] = caught.value.__notes__
    assert "make the same call again" in note
    assert "job('job000').cancel()" in note
    assert (device.cost.shots, device.cost.jobs) == (600, 1)


@pytest.mark.parametrize(
    ("state", "seconds", "message"),
    [
        ({"status": "Cancelled"}, 0, "was cancelled"),
        ({"status": "Cancelled", "reason": "RAN TOO LONG", "reason_code": 1305}, 9, "more device"),
        ({"status": "Failed", "reason": "Bad gate", "reason_code": 1517}, 0, "Bad gate"),
        ({"status": "Failed", "reason": "Failed validation"}, 0, "validation"),
    ],
)
def test_a_final_failure_is_not_sent_again_until_asked(ibm, tmp_path, state, seconds, message):
    backend, server = ibm
    server.endings = [(state, seconds)]
    with RunFile(tmp_path / "run") as file:
        device = device_on(backend)
        with pytest.raises(DeviceError, match=message), journalled(Measurements(file)):
            device.expectation(TURN, "Z", X)
        assert spent(device.cost) == spent(Measurements(file).spent) == server.bill
        assert len(server.jobs) == 1
        with pytest.raises(BudgetExceededError), journalled(Measurements(file, Budget(jobs=1))):
            device_on(backend).expectation(TURN, "Z", X)
        with journalled(journal := Measurements(file)):
            device_on(backend).expectation(TURN, "Z", X)
        assert (spent(journal.spent), journal.lost) == (server.bill, device.cost)


def test_the_services_own_fault_gets_another_try(ibm):
    backend, server = ibm
    server.endings = [({"status": "Failed", "reason": "Internal error", "reason_code": 9999}, 0)]
    assert (device := device_on(backend)).expectation(TURN, "Z", X)[0] == 1
    assert spent(device.cost) == server.bill == (3, 600, 3, 2)


@pytest.mark.parametrize(("status", "n_tries"), [(400, 1), (503, 3)])
def test_a_submission_that_never_arrives_costs_nothing(ibm, status, n_tries):
    (backend, server), tries = ibm, []

    def refuse(call, moment):
        if call == "submit":
            tries.append(call)
            raise RequestsApiError("No", status)

    device, server.hook = device_on(backend), refuse
    with pytest.raises(DeviceError, match="did not accept"):
        device.expectation(TURN, "Z", X)
    assert (len(tries), spent(device.cost)) == (n_tries, (0, 0, 0, 0))


def test_twirling_rounds_the_shots_up_and_the_users_options_stay(ibm):
    backend, server = ibm
    options = {"twirling": {"enable_measure": True}, "environment": {"job_tags": ["mine"]}}
    sampler = SamplerV2(mode=backend, options=options)
    with pytest.raises(BudgetExceededError):
        device_on(sampler, shots=1000, budget=Budget(shots=3000)).expectation(TURN, "Z", X)
    found = (device := device_on(sampler, shots=1000)).measure(TURN, "Z", X)
    assert_allclose(found.values[:, 0], np.cos(X[:, 0]), atol=0.1)
    assert_allclose(found.kept, 1)
    assert device.cost.shots == server.bill[1] == 3 * 1024
    assert (server.jobs[0]["tags"][0], sampler.options.environment.job_tags) == ("mine", ["mine"])


def test_shots_past_the_back_ends_limit_are_shared_among_copies(tmp_path):
    backend, server = connect(tmp_path, max_shots=400)
    device = device_on(backend, shots=1000)
    assert_allclose(device.expectation(TURN, "Z", X), np.cos(X[:, 0]), atol=0.15)
    assert spent(device.cost) == server.bill == (9, 9 * 334, 4, 1)


def test_the_service_enforces_the_device_time_that_is_left(ibm):
    backend, server = ibm
    device = device_on(backend, budget=Budget(device_seconds=60), max_circuits=2)
    device.expectation(TURN, "Z", X[:1])
    device.expectation(TURN, "Z", np.r_[X, X[:1]])
    device_on(backend).expectation(TURN, "Z", X)
    assert [job["max_execution_time"] for job in server.jobs] == [60, 28, 28, None]


@pytest.mark.parametrize("kind", [Batch, Session])
def test_a_batch_or_a_session_takes_the_jobs_all_at_once(ibm, kind):
    (backend, server), calls = ibm, []
    server.hook = lambda call, moment: moment == "after" and calls.append(call)
    with kind(backend=backend) as mode:
        device = device_on(mode, max_circuits=1)
        device.expectation(TURN, "Z", X)
    assert calls[:4] == ["submit", "submit", "submit", "status"]
    assert [job["session_id"] for job in server.jobs] == ["session"] * 3
    with pytest.raises(DeviceError, match="session is closed"):
        device.expectation(TURN, "Z", X)


def test_fractional_rzz_takes_any_angle(tmp_path):
    backend, _ = connect(tmp_path, FakeFractionalBackend)
    circuit = Circuit(2).h(0).ry(1, 0.7).rzz(0, 1, 2 * feature(0)).rx(1, 1).rzz(0, 1, -2.0)
    arguments = circuit, ["XI", "YZ", "IY"], np.linspace(-4, 4, 9)[:, None]
    found = device_on(backend, shots=4000, optimization_level=2).measure(*arguments)
    assert_allclose(found.values, Simulator().measure(*arguments).values, atol=0.07)


def test_a_journal_needs_no_seed_to_find_a_paid_job(ibm, tmp_path):
    def script():
        device = device_on(backend, random_state=None)
        with RunFile(tmp_path / "run") as file, journalled(Measurements(file)):
            return [device.expectation(TURN, "Z", X) for _ in range(2)]

    backend, server = ibm
    with interrupt(server, 2):
        script()
    script()
    assert len(server.jobs) == 2


def test_a_call_that_is_made_again_keeps_its_place_in_the_journal(ibm, tmp_path):
    backend, server = ibm
    device = device_on(backend, max_circuits=2)
    with RunFile(tmp_path / "run") as file:
        with journalled(journal := Measurements(file)):
            with interrupt(server, 2):
                device.expectation(TURN, "Z", X)
            device.expectation(TURN, "Z", X)
        assert spent(journal.spent) == spent(device.cost) == server.bill
        with journalled(Measurements(file)):
            device_on(backend, max_circuits=2).expectation(TURN, "Z", X)
        assert (len(server.jobs), journal.lost) == (2, Cost())


def test_a_prediction_that_a_budget_shaped_is_planned_the_same_after_ctrl_c(ibm):
    (backend, server), rows = ibm, np.linspace(0, 3, 12)[:, None]
    model = KernelClassifier(n_qubits=1, random_state=0).fit(rows, rows[:, 0] > 1.5)
    model.set_params(device=(device := device_on(backend, shots=4000, budget=Budget(shots=30_000))))
    with interrupt(server):
        model.predict(rows)
    assert model.predict(rows)[[0, -1]].tolist() == [False, True]
    assert spent(device.cost) == server.bill
    assert (len(server.jobs), device.times_affordable(device.cost) < 1) == (1, True)


def test_a_resumed_run_has_spent_what_the_first_had_on_a_second_try(ibm, tmp_path):
    def script():
        device = device_on(backend, budget=Budget(shots=1500))
        with RunFile(tmp_path / "run") as file, journalled(journal := Measurements(file)):
            device.expectation(TURN, "Z", X)
            device.expectation(TURN, "Z", X, shots=int(device.times_affordable(Cost(shots=3))))
            return device.cost, journal.lost

    backend, server = ibm
    server.endings = [({"status": "Failed", "reason": "Internal error", "reason_code": 9999}, 2)]
    with interrupt(server, 3):
        script()
    cost, lost = script()
    assert (spent(cost), lost) == (server.bill, Cost())
    assert (cost.shots, cost.jobs) == (1500, 3)


def test_what_earlier_processes_lost_comes_off_the_limits(ibm, tmp_path):
    def script(budget):
        with RunFile(tmp_path / "run") as file, journalled(Measurements(file, budget)):
            device_on(backend, budget=budget, max_circuits=n_circuits).expectation(TURN, "Z", X)

    (backend, server), n_circuits = ibm, 3
    server.endings = [({"status": "Cancelled"}, 40)]
    with pytest.raises(DeviceError, match="cancelled"):
        script(Budget(device_seconds=60))
    n_circuits = 1
    with pytest.raises(BudgetExceededError, match="could not reuse"):
        script(Budget(jobs=3))
    script(Budget(device_seconds=61))
    assert [job["max_execution_time"] for job in server.jobs] == [60, 7, 7, 7]


def test_a_second_try_may_take_only_the_time_that_the_first_left(ibm):
    backend, server = ibm
    server.endings = [({"status": "Failed", "reason": "Internal error", "reason_code": 9999}, 40)]
    device_on(backend, budget=Budget(device_seconds=60)).expectation(TURN, "Z", X)
    assert [job["max_execution_time"] for job in server.jobs] == [60, 20]


def test_a_job_is_collected_and_read_as_it_was_sent_after_a_new_calibration(tmp_path):
    def script(folder, misread, readout_ns):
        def calibrate(properties):
            for entry in chain(*properties["qubits"]):
                if entry["name"].startswith(("readout_error", "prob_meas")):
                    entry["value"] = misread
                elif entry["name"] == "readout_length":
                    entry["value"] = readout_ns

        backend, server = connect(tmp_path / folder)
        server.calibrate = calibrate
        device = device_on(backend, budget=Budget(device_seconds=4), shots=1000)
        with RunFile(tmp_path / folder / "run") as file, journalled(Measurements(file)):
            if folder == "resumed" and not server.jobs:
                interrupt(server)
            return device.measure(TURN, "Z", X).joint

    with pytest.raises(KeyboardInterrupt):
        script("resumed", 0.01, 5e3)
    assert_array_equal(script("resumed", 0.2, 9e5), script("unbroken", 0.01, 5e3))


def test_usage_that_is_still_being_added_up_is_waited_for(ibm):
    backend, server = ibm
    device, server.n_pending = device_on(backend, budget=Budget(device_seconds=60)), 4
    device.expectation(TURN, "Z", X)
    assert spent(device.cost) == server.bill
    overlong = {"status": "Cancelled", "reason": "RAN TOO LONG", "reason_code": 1305}
    server.endings, server.n_pending = [(overlong, 57)], 99
    with pytest.raises(DeviceError, match="more device time"):
        device.expectation(TURN, "Z", X)
    assert spent(device.cost) == server.bill


def test_a_job_whose_reply_was_cut_short_is_found_though_it_is_listed_late(ibm):
    (backend, server), listing = ibm, ibm[1].jobs_get
    late = iter([{"jobs": [], "count": 0}] * 2)
    server.jobs_get = lambda **options: next(late, None) or listing(**options)

    def cut(*step):
        if step == ("submit", "after"):
            try:
                int("", 16)  # as urllib3 reads the length of a chunk that never came
            except ValueError as error:
                raise RequestsApiError("Connection broken") from error

    device, server.hook = device_on(backend), cut
    device.expectation(TURN, "Z", X)
    assert spent(device.cost) == server.bill == (3, 600, 3, 1)


def test_a_lost_job_is_looked_for_in_the_back_ends_own_instance(ibm, tmp_path):
    (backend, server), (_, other) = ibm, connect(tmp_path / "other")
    device, server.hook = device_on(backend), fault_at(1, KeyboardInterrupt(), 1)
    with pytest.raises(KeyboardInterrupt):
        device.expectation(TURN, "Z", X)
    other._instance = "other"
    backend.service._api_clients["other"] = backend.service._active_api_client = other
    device.expectation(TURN, "Z", X)
    assert len(server.jobs) == 1


def test_a_service_that_reports_no_usage_is_charged_its_quote(ibm):
    backend, server = ibm
    server.job_metadata = None
    (device := device_on(backend)).expectation(TURN, "Z", X)
    assert device.cost.device_seconds == pytest.approx(2 + 600 * 0.00026, abs=0.03)


def test_the_quote_that_plans_go_by_covers_twirling_and_a_long_delay(ibm):
    backend, server = ibm
    options = {"twirling": {"enable_measure": True}, "execution": {"rep_delay": 0.0005}}
    device, server.job_metadata = device_on(SamplerV2(backend, options), mitigation=None), None
    device.expectation(TURN, "Z", X)
    assert device.quote(3).shots == server.bill[1] == 3 * 256
    assert device.cost.device_seconds <= device.quote(3).device_seconds < 2.5


def test_a_processor_without_a_budget_quotes_for_a_circuit_but_runs_nothing(ibm):
    device = device_on(ibm[0], budget=None)
    assert device.quote(500, circuit=TURN) == device.quote(500)  # five qubits are too few to pack
    with pytest.raises(DeviceError, match="needs a budget"):
        device.measure(TURN, "Z", X.repeat(200, axis=0))
    assert not ibm[1].jobs


def test_the_noisy_copy_is_billed_as_the_sampler_would_be(tmp_path):
    backend, server = connect(tmp_path, FakeFractionalBackend, max_shots=700)
    options = {"twirling": {"enable_measure": True}, "execution": {"rep_delay": 0.0005}}
    server.job_metadata = None
    device = device_on(SamplerV2(Batch(backend), options), shots=2000, max_circuits=40)
    circuit = Circuit(2).h(0).ry(1, 0.7).rzz(0, 1, 2 * feature(0)).rx(1, 1)
    arguments = circuit, ["XI", "YZ"], np.linspace(-4, 4, 9)[:, None]
    (copy := emulator(device, noisy=True)).measure(*arguments)
    assert not server.jobs
    found = device.measure(*arguments)
    assert_allclose(found.values, Simulator().measure(*arguments).values, atol=0.15)
    assert (copy.cost, copy.largest_circuit) == (device.cost, device.largest_circuit)
    assert (device.cost.shots, device.cost.jobs) == server.bill[1::2]
    assert copy.max_qubits == device.max_qubits == 5


@pytest.mark.parametrize(("then", "n_jobs"), [(200, 1), (300, 2)], ids=["collected", "given up"])
def test_another_plan_does_not_abandon_a_waiting_job_unless_it_insists(ibm, tmp_path, then, n_jobs):
    def go(shots):
        with RunFile(tmp_path / "run.sqlite") as file, journalled(journal := Measurements(file)):
            device_on(ibm[0], shots=shots).measure(TURN, "Z", X)
            return journal.waiting

    with interrupt(ibm[1]):
        go(200)
    with pytest.raises(DeviceError, match=r"in the queue \(job000\)"):
        go(300)
    assert (go(then), len(ibm[1].jobs)) == ({}, n_jobs)
