"""The command, with real worker processes, a real Dask scheduler and real kills."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest

from qurious.cli import main
from qurious.workflows.studies import Study

STUDY = """
data = ["moons"]
models = [{ name = "variational", n_qubits = 2, n_layers = 1 }]
seeds = 6
max_labels = 6
"""
TABLES = ("runs.csv", "curves.csv", "summary.csv", "differences.csv")


def study(capsys, *args):
    with pytest.raises(SystemExit) as stop:
        main(["study", *map(str, args)])
    return stop.value.code, *capsys.readouterr()


def tables(folder):
    return [(folder / name).read_bytes() for name in TABLES]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"
    path.write_text(STUDY)
    return path


@pytest.fixture(scope="module")
def unbroken(file):
    Study.from_toml(file).run(folder := file.with_name("unbroken"), n_jobs=1)
    return folder


def test_a_killed_study_leaves_no_workers_and_resumes(file, unbroken, tmp_path, capsys):
    command = [sys.executable, "-m", "qurious", "study", file, "--out", tmp_path, "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as parent:
        try:
            wait_for(lambda: len(list(tmp_path.glob("runs/*.json"))) > 4)
            psutil.Process(parent.pid).suspend()
            workers = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
    assert len(workers) >= 2
    wait_for(lambda: all(map(is_gone, workers)))
    n_saved = len(list(tmp_path.glob("runs/*.json"))) - 1

    status, out, _ = study(capsys, file, "--out", tmp_path, "--jobs", 1, "--json")
    assert (status, json.loads(out)["resumed"], json.loads(out)["runs"]) == (0, n_saved, 24)
    assert n_saved < 24
    assert tables(tmp_path) == tables(unbroken)
    assert (tmp_path / "report.html").read_bytes() == (unbroken / "report.html").read_bytes()


def test_ctrl_c_as_workers_start_prints_no_traceback(file, tmp_path):
    def has_workers():
        with suppress(psutil.Error):
            workers = [c for c in parent.children() if "tracker" not in str(c.cmdline())]
            # By then Python has its handler, and is still importing.
            return any(worker.cpu_times().user > 0.05 for worker in workers)

    command = [sys.executable, "-m", "qurious", "study", file, "--out", tmp_path, "--jobs", "2"]
    with psutil.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        try:
            wait_for(has_workers)
            os.killpg(parent.pid, signal.SIGINT)
            errors = parent.communicate(timeout=120)[1]
        except BaseException:
            parent.kill()
            raise
    assert "Stopped" in errors
    assert "KeyboardInterrupt" not in errors


def test_dask_survives_the_loss_of_a_worker(file, unbroken, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as cluster:
        address = cluster.scheduler_address
        options = ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--host", "127.0.0.1"]
        options += ["--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *options]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]

        def kill_one(done, total):
            if done == 4:
                workers[0].kill()

        try:
            cluster.wait_for_workers(2, timeout=120)
            Study.from_toml(file).run(tmp_path, scheduler=address, on_progress=kill_one)
            assert workers[0].wait(60) != 0
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert tables(tmp_path) == tables(unbroken)


def test_failed_runs_set_the_exit_status_and_spare_the_rest(tmp_path, capsys):
    file = tmp_path / "study.toml"
    models = '[{ name = "vqc", title = "<b>\\u001b" }]'
    file.write_text(f'data = ["spin-chain", "moons"]\nmodels = {models}\nseeds = 1\nmax_labels = 4')
    status, out, err = study(capsys, file, "--out", tmp_path / "out", "-j", 1)
    assert status == 1
    assert "2 of 8 runs failed" in err
    assert "\x1b" not in err
    assert "logistic, auto" in out
    runs = pd.read_csv(tmp_path / "out/runs.csv")
    assert runs.error.str.contains("complex").fillna(False).tolist() == [True] * 2 + [False] * 6
    assert runs.accuracy.isna().tolist() == [True] * 2 + [False] * 6
    assert "<b>" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_misspelt_key_is_one_message(tmp_path, capsys):
    (file := tmp_path / "study.toml").write_text('data = ["wine"]\nseed = 3')
    status, out, err = study(capsys, file, "--out", tmp_path / "out", "-j", 1)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "Did you mean 'seeds'?" in err
