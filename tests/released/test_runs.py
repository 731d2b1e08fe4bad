"""Runs that the release wrote open whole. Nothing here needs today's code to ask as it asked."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from qurious import Budget
from qurious.workflows import learn
from qurious.workflows.labelling import Labelling
from qurious.workflows.studies import Study

UNFINISHED = {"shots": 64, "max_labels": 12, "budget": Budget(shots=16_000), "out": "unfinished"}


def rows_of(folder, table):
    with closing(sqlite3.connect(Path(folder, "run.sqlite"))) as database:
        return database.execute(f"SELECT * FROM {table}").fetchall()


@pytest.mark.parametrize(("name", "shots"), [("exact", None), ("finished", 64)])
def test_a_finished_run_is_reported_as_it_was(said, name, shots):
    model, batches = Path(name, "model.qurious").read_bytes(), rows_of(name, "batches")
    result = learn("table.csv", "kind", out=name, max_labels=8, shots=shots, resume=True)
    now = result.to_dict()
    for key in "accuracy", "queried", "stop_reason", "held_out_rows", "pool_rows", "classes":
        assert now[key] == said[name][key]
    assert now["cost"].items() >= said[name]["cost"].items()
    assert now["random"]["accuracy"] == said[name]["random"]["accuracy"]
    assert result.data.held_out.tolist() == said[name]["held_out"]
    assert (result.model_path.read_bytes(), rows_of(name, "batches")) == (model, batches)


def test_an_unfinished_run_goes_on_and_loses_nothing(said):
    before = rows_of("unfinished", "batches")
    result = learn("table.csv", "kind", resume=True, **UNFINISHED)
    after = [row[: len(before[0])] for row in rows_of("unfinished", "batches")]
    assert after[: len(before)] == before
    assert len(result.active.queried) > 1


def test_a_finished_study_is_reported_as_it_was(said):
    now = Study.from_toml("study.toml").run("study", n_jobs=1).to_dict()
    assert now["resumed"] == now["runs"] == said["study"]["runs"]
    for table in "summary", "differences":
        for row, then in zip(now[table], said["study"][table], strict=True):
            assert row.items() >= then.items()


@pytest.mark.parametrize("name", ["labelling", "labelling-sampled"])
def test_a_labelling_run_keeps_all_its_answers(said, name):
    then = said[name]
    with Labelling("unlabelled.csv", out=name) as session:
        assert list(map(list, session.answers.items())) == then["answers"]
        now = session.status().to_dict()
        assert (now["classes"], now["n_exported"]) == (then["classes"], then["n_exported"])
        assert now["cost"]["shots"] >= then["cost"]["shots"]
        row = session.question(patience=None).row
        session.answer(row, "a")
        assert (
            len(session.finish().table.query("origin == 'answered'")) == then["cost"]["labels"] + 1
        )
