import resource
import signal
from collections import Counter
from functools import partial

import numpy as np
import pytest
from killing import kill_after
from labelling_data import TRUTH, answer

from qurious import Simulator
from qurious.errors import DeviceError, QuriousError
from qurious.workflows import MODELS

RUN = Simulator._run


@pytest.fixture
def sampled(start, monkeypatch):
    monkeypatch.setitem(MODELS, "variational", partial(MODELS["variational"], max_iter=2))
    return partial(start, model="variational", n_qubits=1, shots=16)


def watch(monkeypatch, report):
    def watched(self, job, rng):
        seed = rng.bit_generator.seed_seq.entropy
        report(f"job {len(job.settings)} {seed} {hash(job.settings.tobytes())}")
        return RUN(self, job, rng)

    monkeypatch.setattr(Simulator, "_run", watched)


def test_fifty_kills_lose_no_answer_and_repeat_only_the_batch_in_flight(sampled, monkeypatch):
    def work(out, report):
        watch(monkeypatch, report)
        with sampled(out=out) as session:
            while question := session.question(patience=0.005):
                report(f"asked {question.row}")
                session.answer(question.row, TRUTH[question.row])
                report(f"saved {question.row}")

    with sampled(out="warm") as session:
        answer(session, 3)
    rng = np.random.default_rng(0)
    for out in map(str, range(10)):
        lines = []
        for _ in range(5):
            heard, killed = kill_after(
                partial(work, out), rng.integers(1, 9), rng.uniform(0, 0.004)
            )
            assert killed
            lines += heard
        watch(monkeypatch, lines.append)
        with sampled(out=out) as session:
            result, answers = session.finish(), session.answers
        saved = [int(line.split()[1]) for line in lines if line.startswith("saved")]
        assert all(answers[row] == TRUTH[row] for row in saved)
        assert not any(f"asked {row}" in lines[lines.index(f"saved {row}") :] for row in saved)
        jobs = Counter(line for line in lines if line.startswith("job"))
        assert jobs.total() - len(jobs) <= 5
        assert result.status.cost.circuits >= sum(int(job.split()[1]) for job in jobs.elements())


def test_a_failed_device_stops_the_questions_and_costs_one_batch(sampled, monkeypatch):
    def fail(job):
        sent.append(job)
        raise DeviceError("The laser is off.")

    watch(monkeypatch, (sent := []).append)
    with sampled() as session:
        answer(session, 6)
        row = session.question(patience=None).row
        watch(monkeypatch, fail)
        session.answer(row, TRUTH[row])
        with pytest.raises(DeviceError):
            session.finish()
        assert (session.question(), session.status().stop_reason) == (None, "The laser is off.")
    before = len(sent)
    watch(monkeypatch, sent.append)
    with sampled() as session:
        first = session.finish()
    assert (sent[before], first.status.cost.labels) == (sent[before - 1], 7)
    assert first.status.cost.circuits == sum(int(job.split()[1]) for job in sent)
    watch(monkeypatch, lambda job: pytest.fail("a finished run measured again"))
    with sampled() as session:
        again = session.finish()
    assert again.table.equals(first.table)
    assert again.status.cost == first.status.cost


def test_an_answer_that_a_full_disk_refuses_is_not_acknowledged(start):
    def work(report):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))
        session = start()
        with pytest.raises(QuriousError, match="could not be written"):
            answer(session, 100)
        report(len(session.answers))

    [n_saved], _ = kill_after(work, 1, 0)
    with start() as session:
        assert len(session.answers) == int(n_saved) > 0
