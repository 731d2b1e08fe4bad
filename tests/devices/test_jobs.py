"""A job's life, on a device with a queue that is written as the manual says."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from qurious import Budget, Circuit, Cost, Ledger, Simulator, feature, weight
from qurious.devices import Device, Handle, PhotonicBench, Request, Timing, emulator, journalled
from qurious.errors import BudgetExceededError, DeviceError, InputError
from qurious.measurement import Counts, Samples
from qurious.store import Measurements, RunFile

TURN, X = Circuit(1).ry(0, feature(0)), np.linspace(0, 3, 5)[:, None]


class PowerCut(BaseException):
    pass


@dataclass
class Ticket(Handle):
    name: str
    answer: tuple
    cuts: list

    @property
    def id(self):
        return self.name

    def wait(self):
        if self.cuts:
            raise self.cuts.pop()
        return self.answer


@dataclass(frozen=True, eq=False, kw_only=True)
class Queued(Device):
    """Runs ry on one qubit. `service` outlives the device, as a provider outlives a process."""

    service: dict
    cuts: list = field(default_factory=list)
    description, max_qubits, queued, paid = "queued test device", 1, True, True

    def _submit(self, submission, rng):
        samples = []
        for job in submission.jobs:
            ones = rng.binomial(job.shots, np.sin(job.settings / 2) ** 2)
            counts = Counts(slice(None), (0,), np.uint8([[0], [1]]), np.c_[job.shots - ones, ones])
            samples.append(Samples([counts], Cost()))
        self.service[submission.tag] = samples, submission.quote
        return self._attach(submission, None)

    def _attach(self, submission, handle_id):
        answer = self.service.get(submission.tag)
        return answer and Ticket(submission.tag, answer, self.cuts)


def test_a_job_is_found_again_after_a_crash(tmp_path):
    service = {}

    def attempt(*cuts):
        device = Queued(service=service, cuts=[*cuts], shots=99, random_state=0)
        with RunFile(tmp_path / "run") as file, journalled(journal := Measurements(file)):
            return device.expectation(TURN, "Z", X), device.cost, journal.spent, journal.lost

    with pytest.raises(PowerCut):
        attempt(PowerCut())
    unbroken = Queued(service={}, shots=99, random_state=0).expectation(TURN, "Z", X)
    assert_allclose(unbroken, np.cos(X[:, 0]), atol=0.3)
    for _ in range(2):
        values, cost, spent, lost = attempt()
        assert_array_equal(values, unbroken)
        assert len(service) == 1
        assert (cost, spent, lost) == (Cost(0, 5, 495, 0, 1), cost, Cost())


def test_bases_circuits_and_shifts_share_one_job_in_a_queue():
    device = emulator(Queued(service={}, shots=4000, timing=Timing(job_seconds=2)))
    tilted = TURN.rx(0, weight(0))
    requests = [Request(TURN, ["Z", "X"], X), Request(tilted, ["X", "Y", "Z"], X[:2], [0.4])]
    found = device.measure_all(requests, rng=np.random.default_rng(0))
    for request, estimates in zip(requests, found, strict=True):
        assert_allclose(estimates.values, Simulator().measure(*request).values, atol=0.06)
    assert found[0].cost + found[1].cost == device.cost == Cost(0, 16, 64_000, 2, 1)
    arguments = *requests[1], found[1], 1.0
    slope = device.pull_back(*arguments, rng=np.random.default_rng(0))
    assert_allclose(slope, Simulator().pull_back(*arguments), atol=0.1)
    assert device.cost.jobs == 2
    with pytest.raises(BudgetExceededError, match="allows 0 jobs"), Ledger(Budget(jobs=0)):
        device.measure_all(requests)


def test_capabilities_say_what_a_device_offers():
    exact, sampled = Simulator().capabilities, Simulator(shots=10).capabilities
    assert_allclose(exact.states(TURN, [[np.pi]]), [[0, 1]], atol=1e-15)
    assert [bool(offer) for offer in exact] == [True, True, False, False]
    assert [bool(offer) for offer in sampled] == [False, False, True, True]
    assert (Simulator().exact, Queued(service={}).exact) == (True, False)


def test_a_device_that_samples_asks_for_its_shots():
    with pytest.raises(InputError, match="needs shots"):
        Queued(service={}).expectation(TURN, "Z", X)


def test_an_emulator_keeps_the_width_and_the_prices_but_runs_nothing_there():
    device = Queued(service={}, shots=50, timing=Timing(2, 0, 0.1), budget=Budget(shots=0))
    assert emulator(device).measure(TURN, "Z", X).cost == device.quote(len(X))
    assert not device.service
    with pytest.raises(DeviceError, match="2 qubits: it has 1"):
        emulator(device).expectation(Circuit(2).h(0), "ZZ")


def test_other_costs_follow_the_open_ledgers():
    bench = PhotonicBench(random_state=0)
    with Ledger() as learning:
        bench.expectation(TURN, "Z", X)
        first = bench.travel_deg
        with Ledger(apart=True) as scoring:
            bench.expectation(TURN, "Z", X + 1)
    assert 0 < first < bench.travel_deg
    assert learning.other_costs == {"travel_deg": first}
    assert scoring.other_costs == pytest.approx({"travel_deg": bench.travel_deg - first})
