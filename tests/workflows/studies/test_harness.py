import json
import os
import subprocess
import sys
from importlib.metadata import version
from threading import Lock

import pytest
from threadpoolctl import threadpool_limits
from workflows.studies import chores

from qurious.errors import InputError
from qurious.workflows.studies import Attachment, Task, run_tasks


def squares(*numbers):
    return [Task(chores.square, {"x": x}) for x in numbers]


def test_outcomes_keep_their_order_and_are_the_same_when_resumed(tmp_path):
    first = run_tasks(squares(3, 1, 3), tmp_path, n_jobs=1)
    second = run_tasks(squares(2, 3), tmp_path, n_jobs=1)
    assert [o.value for o in first] == [{"square": x, "list": [0, 1]} for x in (9, 1, 9)]
    assert [(o.value["square"], o.resumed) for o in second] == [(4, False), (9, True)]
    assert second[1].value == first[0].value


def test_a_name_follows_the_function_the_arguments_and_the_version():
    def name(function=chores.square, digest="a", version="1", **settings):
        return Task(function, settings, {"data": Attachment(object(), digest)}, version).name

    assert name(x=1, y=(2,)) == name(y=[2], x=1)
    names = [name(x=1), name(x=2), name(chores.inverse, x=1), name(digest="b", x=1)]
    assert len({*names, name(version="2", x=1)}) == 5
    assert Task(chores.square, {}).version == version("qurious")


def test_a_failure_is_recorded_and_retried_and_stops_nothing(tmp_path):
    tasks = [Task(chores.inverse, {"x": x}) for x in (0, 2)]
    for resumed in (False, True):
        failed, fine = run_tasks(tasks, tmp_path, n_jobs=1)
        assert (failed.error, failed.resumed) == ("ZeroDivisionError: division by zero", False)
        assert (fine.value, fine.resumed) == (0.5, resumed)
    assert "1 / x" in json.loads((tmp_path / f"{tasks[0].name}.json").read_text())["traceback"]


@pytest.mark.parametrize("damage", [b"", b'{"format": 1, "na', b"[]", b"\xff", b'{"value": 0}'])
def test_a_damaged_file_is_run_again(tmp_path, damage):
    (task,) = squares(3)
    (tmp_path / f"{task.name}.json").write_bytes(damage)
    assert run_tasks([task], tmp_path, n_jobs=1)[0].value["square"] == 9


def test_an_interruption_keeps_all_that_was_reported(tmp_path):
    def stop(done, total):
        if (done, total) == (2, 4):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_tasks(squares(1, 2, 3, 4), tmp_path, n_jobs=1, on_progress=stop)
    outcomes = run_tasks(squares(1, 2, 3, 4), tmp_path, n_jobs=1)
    assert [o.resumed for o in outcomes] == [True, True, False, False]


def test_a_result_that_cannot_be_saved_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="could not be written"):
        run_tasks(squares(1), tmp_path / "file", n_jobs=1)


def test_each_task_has_its_own_copy_of_an_attachment():
    basket = {"basket": Attachment([], "empty")}
    outcomes = run_tasks([Task(chores.append, {"x": x}, basket) for x in (1, 2)], n_jobs=1)
    assert [o.value for o in outcomes] == [[1], [2]]


def test_what_cannot_be_pickled_stays_in_this_process():
    task = Task(chores.process_id, {}, {"port": Attachment(Lock(), "port")})
    assert run_tasks([task], n_jobs=2)[0].value == os.getpid()


def test_tasks_run_on_one_thread_and_the_caller_gets_its_own_back(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with threadpool_limits(2):
        assert run_tasks([Task(chores.n_threads, {})], n_jobs=1)[0].value == 1
        assert (chores.n_threads(), os.environ["OMP_NUM_THREADS"]) == (2, "2")


def test_a_worker_with_another_version_refuses(tmp_path):
    """Workers start with this process's search path, on which they find another version first."""
    (tmp_path / "qurious-0.0.dist-info").mkdir()
    (tmp_path / "qurious-0.0.dist-info/METADATA").write_text("Name: qurious\nVersion: 0.0\n")
    script = (
        "import statistics, sys; from qurious.workflows.studies import Task, run_tasks;"
        "sys.path.insert(0, sys.argv[1]);"
        "print(run_tasks([Task(statistics.fmean, {'data': [1]})], n_jobs=2)[0].error)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert "A worker has qurious 0.0" in printed


def test_only_the_task_that_kills_its_worker_fails():
    *fine, fatal = run_tasks([*squares(1, 2), Task(chores.die, {})], n_jobs=2)
    assert [o.value["square"] for o in fine] == [1, 4]
    assert "died" in fatal.error


@pytest.mark.parametrize(
    ("task", "n_jobs", "message"),
    [
        (Task(lambda: 1, {}), 1, "importable"),
        (Task(chores.square, {"x": {1}}), 1, "JSON"),
        (Task(chores.square, {"x": 1}), 0, "n_jobs"),
    ],
)
def test_mistakes_are_named(task, n_jobs, message):
    with pytest.raises(InputError, match=message):
        run_tasks([task], n_jobs=n_jobs)


def test_a_wrong_scheduler_address_is_named():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="running Dask scheduler"):
        run_tasks(squares(1), scheduler="tpc://127.0.0.1:1")
