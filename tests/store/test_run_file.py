import sqlite3
from contextlib import closing

import numpy as np
import pytest
from killing import kill_after

from qurious import Circuit, Ledger, Simulator, feature
from qurious.devices import journalled
from qurious.errors import InputError, QuriousError
from qurious.store import Measurements, RunFile, log_event, logged_events


@pytest.fixture
def path(tmp_path):
    with RunFile(tmp_path / "run.sqlite") as file:
        file.note("command", "test")
    return file.path


def test_a_second_process_is_refused_and_harms_nothing(path):
    def second(report):
        with pytest.raises(InputError, match="in use by another process"):
            RunFile(path)
        report("refused")

    with RunFile(path) as file:
        log_event(file, 1)
        assert kill_after(second, 1, 0)[0] == ["refused"]
        log_event(file, 2)
    with RunFile(path) as file:
        assert logged_events(file) == [1, 2]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("script", "cause"),
    [("PRAGMA user_version = 2", "has format 2"), ("PRAGMA application_id = 7", "not a qurious")],
)
def test_other_databases_are_refused_and_left_alone(path, script, cause):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        RunFile(path)
    assert path.read_bytes() == before


def test_text_and_a_cut_file_are_named(path):
    for content, cause in (path.read_bytes()[:5000], "damaged"), (b"notes" * 99, "not a qurious"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause), RunFile(path) as file:
            file.fact("command")
        assert path.read_bytes() == content


def test_a_draft_leaves_no_trace(path):
    for place in path, path.parent / "new/folder/run.sqlite":
        with RunFile(place) as file:
            file.restart(command="draft")
            assert file.fact("command") == "draft"
    with RunFile(path) as file:
        assert file.fact("command") == "test"
    assert list(path.parent.iterdir()) == [path]


def test_a_draft_outlives_a_first_write_that_fails(path):
    with RunFile(path) as file:
        file.restart(command="new")
        file.read("PRAGMA max_page_count = 20")
        with pytest.raises(QuriousError, match="disk is full"):
            log_event(file, "x" * 10**6)
        log_event(file, "fits")
    with RunFile(path) as file:
        assert (file.fact("command"), logged_events(file)) == ("new", ["fits"])


def test_the_journal_answers_the_same_job_and_no_other(path):
    circuit, X = Circuit(1).ry(0, feature(0)), np.array([[1.0], [2.0]])

    def measure(circuit=circuit, X=X, seed=0, shots=100, times=1):
        device = Simulator(shots=shots)
        with RunFile(path) as file, journalled(Measurements(file)), Ledger() as ledger:
            for _ in range(times):
                values = device.expectation(circuit, "Z", X, rng=np.random.default_rng(seed))
        return values.tolist(), ledger.resumed_circuits, device.cost.circuits

    plain = Simulator(shots=100).expectation(circuit, "Z", X, rng=np.random.default_rng(0)).tolist()
    assert measure() == (plain, 0, 2)
    assert measure(X=X + 1e-14) == (plain, 2, 2)
    assert measure(times=2) == (plain, 2, 4)
    for change in {"circuit": circuit.h(0)}, {"X": X + 1e-6}, {"seed": 1}, {"shots": 99}:
        assert measure(**change)[1] == 0
