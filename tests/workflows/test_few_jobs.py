"""Whole commands on a device with a queue, or under a limit on jobs."""

import json
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pytest
from bs4 import BeautifulSoup
from labelling_data import TABLE, TRUTH, answer

from qurious import Budget, Simulator
from qurious.cli import main
from qurious.devices import Emulator
from qurious.errors import InputError
from qurious.store import Measurements, RunFile
from qurious.workflows import learn, predict, rehearse
from qurious.workflows.labelling import Labelling

queue = partial(Emulator, shots=1024, queued=True)


def qurious(*args):
    with pytest.raises(SystemExit, match="0"):
        main(list(args))


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("data", "model", "most"), [("wine", "kernel", 2), ("iris", "variational", 8)]
)
def test_learn_sends_few_jobs_and_accounts_for_each(data, model, most):
    result = learn(data, model=model, device=(device := queue()))
    assert replace(result.total_cost, labels=0) == device.cost
    assert device.cost.jobs <= most
    with RunFile(result.model_path.with_name("run.sqlite")) as file:
        assert Measurements(file).spent == device.cost  # and none of the emulator's jobs
    assert result.active.accuracy > 0.9
    assert result.active.scoring_cost.jobs == 1
    assert len(result.active.accuracies) > 10
    assert any("earlier points are from" in note for note in result.notes)
    assert rehearse(data, model=model, device=device).learning.jobs == result.active.cost.jobs
    assert predict(result.model_path, data).cost.jobs == 1
    assert learn(data, model=model, device=device, resume=True).total_cost == result.total_cost


def test_a_run_that_goes_on_to_more_labels_measures_only_the_new_rows():
    first = learn("iris", device=(device := queue()), max_labels=6)
    later = learn("iris", device=device, max_labels=9, resume=True)
    assert later.resumed_circuits == first.active.cost.circuits
    assert later.active.cost.circuits == first.active.cost.circuits * 9 // 6
    assert later.lost_cost.circuits == 0


def test_the_terminal_the_report_and_json_give_scoring_apart_from_training(capsys):
    result = learn("iris", device=(device := Simulator(shots=100)), max_labels=5)
    assert replace(result.total_cost, labels=0) == device.cost
    scoring, found = result.active.scoring_cost, result.to_dict()
    assert found["total_cost"]["shots"] == sum(
        run[part]["shots"] for run in (found, found["random"]) for part in ("cost", "scoring_cost")
    )
    page = BeautifulSoup(result.report_path.read_text("utf-8"), "html.parser")
    row = page.find("th", string="Active learning: scoring 5 times").parent
    cells = [f"{count:,}" for count in (scoring.circuits, scoring.shots, scoring.jobs)]
    assert [cell.text for cell in row("td")] == cells

    qurious("learn", "iris", "--shots", "100", "--max-labels", "5", "--out", "again")
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["Active", "learning:", "scoring", "5", "times", *cells] in lines


def test_max_jobs_covers_the_whole_command(capsys):
    qurious("learn", "iris", "--shots", "500", "--max-labels", "15", "--max-jobs", "2", "--json")
    found = json.loads(capsys.readouterr().out)
    assert (found["cost"]["labels"], found["total_cost"]["jobs"]) == (15, 2)
    assert found["random"]["emulated"]
    qurious("predict", found["model_path"], "iris", "--max-jobs", "1")
    assert "in 1 job." in capsys.readouterr().err


def test_too_few_jobs_are_refused_before_any_is_sent():
    with pytest.raises(InputError, match=r"limit on jobs is 1\. Raise it to 2"):
        learn("iris", device=(device := queue()), budget=Budget(jobs=1))
    assert device.cost.jobs == 0


def test_scoring_that_needs_several_jobs_has_them_set_aside():
    @dataclass(frozen=True, eq=False, repr=False, kw_only=True)
    class SmallJobs(Emulator):
        def _job_size(self, shots):
            return 100

        def _emulator(self):
            return SmallJobs(shots=self.shots, queued=True)

    plan = partial(rehearse, "iris", max_labels=9, device=SmallJobs(shots=100, queued=True))
    forecast = plan(budget=Budget(jobs=4))
    assert (forecast.learning.jobs, forecast.scoring.jobs) == (1, 3)
    with pytest.raises(InputError, match="scoring needs 3"):
        plan(budget=Budget(jobs=3))


def test_labelling_uses_the_device_only_for_its_results():
    TABLE.to_csv("t.csv", index=False)
    start = partial(Labelling, source="t.csv", shots=500, check_share=0.6)
    with pytest.raises(InputError, match="need 2 jobs"):
        start(budget=Budget(jobs=1))
    with start(budget=Budget(jobs=2)) as session:
        answer(session, 24)
        assert session.status().cost.jobs == 0
        result = session.finish()
    assert result.status.cost.jobs == 2
    assert result.status.accuracy.value > 0.7
    assert np.mean(result.table.iloc[:, 2] == TRUTH) > 0.9
    with start() as session:  # the same results come from the run file
        assert session.finish().status.cost.jobs == 2
