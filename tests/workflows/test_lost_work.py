"""Nothing that `learn` has paid for is replaced by less, and damaged files are never trusted."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from qurious import Budget, Simulator, load
from qurious.errors import InputError, QuriousError
from qurious.store import Measurements, RunFile
from qurious.workflows import LearnResult, learn

MODEL, REPORT, RUN = (Path("out", name) for name in ("model.qurious", "report.html", "run.sqlite"))
PAGE = "<!DOCTYPE html><html>A short report, since plots are slow to draw.</html>"


@pytest.fixture
def go(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(LearnResult, "to_html", lambda self: PAGE)
    return partial(learn, "iris", out="out", resume=True)


def interrupt(stage, learner):
    raise KeyboardInterrupt


def execute(statement):
    with closing(sqlite3.connect(RUN)) as database, database:
        database.execute(statement)


def test_a_run_that_stopped_by_itself_takes_only_a_limit_past_that_point(go):
    n_labels = len(go().active.queried)
    before = MODEL.read_bytes(), RUN.read_bytes()
    with pytest.raises(InputError, match=f"is now 3, and the run has {n_labels} labels"):
        go(max_labels=3)
    assert (MODEL.read_bytes(), RUN.read_bytes()) == before
    assert len(go(max_labels=n_labels + 1).active.queried) == n_labels + 1


def test_a_finished_run_is_still_guarded_after_an_interrupted_extension(go):
    go(max_labels=8)
    before = MODEL.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        go(max_labels=9, on_round=interrupt)
    with pytest.raises(InputError, match="max_labels was 9 and is now 3"):
        go(max_labels=3)
    assert MODEL.read_bytes() == before


@pytest.mark.parametrize("path", [MODEL, REPORT])
@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:50] + bytes(9) + b[59:]],
    ids=["cut", "empty", "zeroed"],
)
def test_a_damaged_model_or_report_is_written_again(go, path, damage):
    go(max_labels=4)
    whole, heard = path.read_bytes(), []
    path.write_bytes(damage(whole))
    assert go(max_labels=4, on_note=heard.append).written == (path,)
    assert path.read_bytes() == whole
    assert "damaged, so it is written again" in heard[-1]


def test_a_damaged_result_is_computed_again_but_replaces_no_whole_model(go):
    go = partial(go, max_labels=4, shots=32)
    first = go()
    execute("UPDATE results SET packed = substr(packed, 1, 2000)")
    with pytest.raises(InputError, match=r"is damaged, but .*model\.qurious' is whole"):
        go()
    MODEL.unlink()
    again = go()
    assert (again.scores, again.lost_cost.circuits) == (first.scores, 0)
    assert load(MODEL).cost_ == first.active.learner.model_.cost_


def test_a_damaged_batch_is_measured_again_and_counts_as_lost(go):
    go = partial(go, max_labels=4, shots=32)
    with pytest.raises(KeyboardInterrupt):
        go(on_round=interrupt)
    execute("UPDATE batches SET answer = x'0102' WHERE id = 1")
    result = go()
    assert result.lost_cost.circuits > 0
    assert result.scores == go(out="unbroken").scores


def test_a_run_file_damaged_anywhere_gives_its_result_or_a_message(go):
    go = partial(go, max_labels=3, shots=32)
    first, rng = go(), np.random.default_rng(0)
    whole, n_refused = RUN.read_bytes(), 0
    used = np.flatnonzero(np.frombuffer(whole, np.uint8))
    for at in [*used[:700:35], *rng.choice(used, 30)]:
        for damaged in whole[:at], whole[:at] + b"\xff\x00\xfe" + whole[at + 3 :]:
            RUN.write_bytes(damaged)
            try:
                assert go().scores == first.scores
            except QuriousError:
                n_refused += 1
    assert n_refused > 50


def test_on_a_costly_device_a_raised_limit_covers_all_that_was_ever_sent(go, monkeypatch):
    monkeypatch.setattr(Simulator, "physical", True)
    for limit in 30_000, 50_000:
        result = go(shots=200, max_labels=40, budget=Budget(shots=limit))
        with RunFile(RUN) as file:
            spent = Measurements(file).spent.shots
        costs = result.active.cost, result.active.scoring_cost, result.lost_cost
        assert spent == sum(cost.shots for cost in costs) <= limit
