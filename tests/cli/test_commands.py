"""The command line, end to end."""

import json
import os
import signal
import subprocess
import sys
from importlib.metadata import version
from io import StringIO

import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from qurious import load
from qurious.active import STRATEGIES
from qurious.cli import main
from qurious.workflows import MODELS

QURIOUS = [sys.executable, "-m", "qurious"]
MARKUP, FORMULA = "[/b]:smile:<script>\x1b[2J", "=1+1"
X, y = make_blobs(40, centers=[[0, 0], [9, 9]], random_state=0)
TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": [(MARKUP, FORMULA)[k] for k in y]})
QUICK = ["--label", "kind", "--max-labels", "8", "--batch-size", "4", "--qubits", "2"]


@pytest.fixture
def qurious(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("t.csv", index=False)

    def qurious(*args):
        return invoke(args)

    return qurious


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    TABLE.to_csv(folder / "t.csv", index=False)
    with pytest.raises(SystemExit, match="0"):
        main(["learn", str(folder / "t.csv"), "--out", str(folder), *QUICK])
    return folder / "model.qurious"


def test_learn_prints_the_comparison_and_keeps_the_files_text_inert(qurious, tmp_path):
    table = TABLE.assign(**{MARKUP: ["x", "y"] * 20})
    table.loc[0, "kind"] = "\x1b]0;lone\x07"
    table.to_csv("\x1b[31m.csv", index=False, sep=";", decimal=",")
    code, out, err = qurious("learn", "\x1b[31m.csv", *QUICK, "--out", "new/folder")
    assert code == 0
    for text in "Active learning", "Random selection", "Logistic regression", "12 held-out rows":
        assert text in out
    for text in "Balanced", "Always the commonest class", "95% interval", "Recall  Precision":
        assert text in out
    for text in "decimal commas", "[/b]:smile:", "8/8 labels":
        assert text in err
    assert "\x1b" not in out + err
    assert "<script>" not in (tmp_path / "new/folder/report.html").read_text()


def test_learn_prints_json_and_keeps_its_budget(qurious):
    args = "--json", "--shots", "8", "--max-shots", "3000", "--model", "vqc"
    code, out, _ = qurious("learn", "iris", *args)
    result = json.loads(out)
    assert (code, result["held_out_rows"], result["resumed_circuits"]) == (0, 45, 0)
    assert list(result["cost"]) == ["labels", "circuits", "shots", "device_seconds", "jobs"]
    assert 0 < result["cost"]["shots"] <= 3000
    assert "3,000 shots" in result["stop_reason"]


def test_learn_passes_on_the_training_options(qurious):
    code, _, err = qurious(
        "learn", "t.csv", *QUICK, "--no-pseudo-labels", "--class-weight", "=1+1=3"
    )
    assert (code, "pseudo-labels" in err) == (0, False)
    assert load("t-run/model.qurious").class_weight == {MARKUP: 1, FORMULA: 3}


def test_learn_replaces_nothing_without_force(qurious, tmp_path):
    (tmp_path / "t-run").mkdir()
    report = tmp_path / "t-run/report.html"
    report.write_text("mine")
    code, _, err = qurious("learn", "t.csv", *QUICK)
    assert (code, report.read_text(), err.count("\n")) == (2, "mine", 1)
    assert "--force" in err
    assert qurious("learn", "t.csv", *QUICK, "--force")[0] == 0
    assert "Random selection" in report.read_text()


def test_predict_adds_two_columns_to_each_row(qurious, model):
    TABLE[["b", "a"]].assign(id=range(40)).to_csv("new.tsv", index=False, sep="\t")
    code, out, _ = qurious("predict", model, "new.tsv", "--delimiter", "tab")
    frame = pd.read_csv(StringIO(out))
    assert (code, list(frame)) == (0, ["b", "a", "id", "prediction", "confidence"])
    assert list(frame.prediction == f"'{FORMULA}") == list(y == 1)
    assert frame.confidence.between(0.5, 1).all()
    assert "\x1b" not in out
    exact = json.loads(qurious("predict", model, "new.tsv", "--json")[1])
    assert exact["predictions"] == list(TABLE.kind)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("lern iris", "'learn'"),
        ("learn irs", "Did you mean 'iris'"),
        ("learn t.csv", "The columns are"),
        ("learn t.csv --label kind --numeric", "must hold numbers"),
        ("learn t.csv --label a --threshold 99", "No value of 'a' is > 99"),
        ("learn iris --model vcq", "Did you mean 'vqc'"),
        ("learn iris --strategy best", "strategy must be one of"),
        ("learn iris --device moon", "device must be one of"),
        ("learn iris --max-labels 0", "--max-labels"),
        ("learn iris --class-weight setosa", "a class and its weight"),
        ("learn iris --class-weight setossa=2", "Did you mean 'setosa'"),
        ("learn iris --class-weight setosa=0", "more than 0"),
        ("learn iris --held-out 30", "between 0 and 1"),
        ("learn spin-chain --model vqc", "complex amplitudes"),
        ("learn iris --max-circuits 1", "too small to train"),
        ("learn iris --qubits 4000", "1,000 qubits"),
        ("learn iris --out t.csv/run", "cannot be written"),
        ("predict t.csv t.csv", "not a qurious model"),
        ("predict MODEL iris", "lacks 2 columns"),
        ("predict MODEL spin-chain", "not trained on rows like"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_writes_nothing(qurious, model, tmp_path, args, cause):
    code, out, err = qurious(*(model if arg == "MODEL" else arg for arg in args.split()))
    assert (code, out) == (2, "")
    assert cause in err
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_help_names_every_choice_and_the_version_is_the_packages(qurious):
    _, out, _ = qurious("learn", "--help")
    assert all(name in out for name in [*MODELS, *STRATEGIES])
    assert f"rows: {', '.join(STRATEGIES)}." in " ".join(out.split())
    assert qurious("--version")[:2] == (0, f"qurious {version('qurious')}\n")


@pytest.mark.parametrize(
    ("args", "status", "unwanted"),
    [
        ("--help", 0, {"typer", "rich", "numpy"}),
        ("learn --help", 0, {"rich", "numpy"}),
        ("learn iris --device moon", 2, {"numpy"}),
        ("learn t.csv", 2, {"numpy"}),
        ("learn t.csv --label knd --out new", 2, {"numba", "sklearn"}),
        ("label t.csv --strategy best", 2, {"numpy"}),
        ("predict t.csv t.csv", 2, {"pandas", "numba"}),
        ("reproduce nmr --out t-run", 2, {"numpy"}),
        ("pulse cnot", 2, {"numpy"}),
        ("learn wine --max-labels 3", 0, {"matplotlib", "PIL", "sklearn.ensemble"}),
    ],
)
def test_commands_wait_for_no_library_that_they_do_not_need(args, status, unwanted, model):
    (model.parent / "t-run").mkdir(exist_ok=True)
    (model.parent / "t-run/report.html").touch()
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [*QURIOUS, *args.split()], capture_output=True, env=environment, cwd=model.parent
    )
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines() if line}
    assert done.returncode == status
    assert "qurious.cli" in imported
    assert not imported & unwanted


def test_a_closed_pipe_ends_quietly(model):
    command = [*QURIOUS, "predict", model, model.with_name("t.csv")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_ctrl_c_ends_quietly_and_writes_nothing(qurious, tmp_path, monkeypatch):
    monkeypatch.setitem(STRATEGIES, "auto", lambda *_: signal.default_int_handler(0, None))
    assert qurious("learn", "t.csv", *QUICK) == (130, "", "")
    assert not (tmp_path / "t-run").exists()
