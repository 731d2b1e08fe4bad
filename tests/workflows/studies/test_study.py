from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from qurious import KernelClassifier, Simulator, VariationalClassifier
from qurious.data import load_dataset
from qurious.errors import DeviceError, InputError
from qurious.workflows import run, split
from qurious.workflows.studies import Study

SMALL = {"name": "variational", "n_qubits": 2, "n_layers": 1, "title": "small"}
QUICK = Study("iris", "logistic", "random", seeds=1, max_labels=4)


def quick(out=None, force=False, **changes):
    return replace(QUICK, **changes).run(out, n_jobs=1, force=force)


def resumed(result):
    return [outcome.resumed for outcome in result.outcomes.values()]


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a small study's time."""
    monkeypatch.setattr("qurious.workflows.studies.StudyResult.figures", lambda self: {})
    monkeypatch.setattr("qurious.workflows.studies.StudyResult.to_html", lambda self: "")


@pytest.fixture(scope="module")
def paired():
    return Study("moons", SMALL, seeds=2, max_labels=6, control=True).run(n_jobs=1)


def test_the_controls_are_added_and_paired(paired):
    models = ["small", "small without entanglement", "logistic"]
    grid = [
        [m, strategy, seed] for m in models for strategy in ("auto", "random") for seed in (0, 1)
    ]
    assert paired.runs[["model", "strategy", "seed"]].to_numpy().tolist() == grid
    assert paired.differences.against.value_counts().to_dict() == {
        "baseline": 4,
        "random": 3,
        "control": 2,
    }
    randoms = {key: outcome for key, outcome in paired.outcomes.items() if "random" in key}
    starts = {(seed, *o.value["queried"][:2]) for (*_, seed), o in randoms.items()}
    assert len(starts) == len({start[1:] for start in starts}) == 2


@pytest.mark.parametrize(
    ("model", "entangle"), [("small", True), ("small without entanglement", False)]
)
def test_a_run_is_what_the_learner_gives_by_hand(paired, model, entangle):
    estimator = VariationalClassifier(n_qubits=2, n_layers=1, entangle=entangle)
    by_hand = run(split(load_dataset("moons"), 1), estimator, max_labels=6)
    where = "model == @model and strategy == 'auto' and seed == 1"
    assert paired.curves.query(where).accuracy.tolist() == list(by_hand.accuracies)
    (row,) = paired.runs.query(where).itertuples()
    assert (row.accuracy, row.labels, row.circuits) == (by_hand.accuracy, 6, by_hand.cost.circuits)


def test_a_control_that_is_already_listed_is_not_repeated():
    result = quick(strategies=[("chance", "random"), "auto", "auto"])
    assert result.runs.strategy.tolist() == ["chance", "auto"]
    assert result.differences.against.tolist() == ["random"]


def test_each_strategy_is_paired_with_a_random_control_that_is_trained_alike():
    strategies = ["margin", {"name": "margin", "pseudo_labels": True}]
    changes = {"models": "kernel", "baseline": False, "max_labels": 8, "pseudo_labels": False}
    result = quick(strategies=strategies, **changes)
    runs = result.runs.set_index("strategy")
    for suffix, pseudo_labels in ("", False), (" (pseudo_labels=True)", True):
        data, model = split(load_dataset("iris")), KernelClassifier()
        by_hand = run(data, model, "random", max_labels=8, pseudo_labels=pseudo_labels)
        assert runs.circuits[f"random{suffix}"] == by_hand.cost.circuits
        gain = result.differences.set_index(["against", "strategy"]).final[
            "random", f"margin{suffix}"
        ]
        assert gain == pytest.approx(runs.accuracy[f"margin{suffix}"] - by_hand.accuracy, abs=1e-8)


def test_class_weights_reach_every_model():
    changes = {"data": "moons", "models": "kernel", "max_labels": 20, "pseudo_labels": False}
    plain, skewed = (quick(**changes, class_weight=w).runs for w in (None, {"1": 1e-4}))
    assert skewed.model.tolist() == ["kernel", "logistic"]
    assert skewed.error.isna().all()
    assert (skewed.balanced_accuracy < plain.balanced_accuracy - 0.05).all()


def test_a_model_with_no_control_gets_a_note():
    result = quick(data="pattern-1", models="vqc", control=True, baseline=False, max_labels=2)
    assert result.runs.model.tolist() == ["vqc"]
    assert "no control" in result.notes[0]


def test_a_zz_encoding_gets_no_control_and_does_not_stop_the_study():
    result = quick(models={"name": "kernel", "encoding": "zz"}, control=True, baseline=False)
    assert len(result.runs) == 1
    assert "no entanglement-free form" in result.notes[0]


def test_options_reach_the_device_and_budgets_hold():
    device = {"name": "simulator", "shots": 32, "timing": {"shot_seconds": 0.5}}
    changes = {"data": "moons", "models": SMALL, "devices": device, "budget": {"shots": 20_000}}
    (row,) = quick(**changes, max_labels=8, baseline=False).runs.itertuples()
    assert row.device == "simulator (shots=32, timing.shot_seconds=0.5)"
    assert 0 < row.shots <= 20_000
    assert row.device_seconds == row.shots / 2


def test_arrays_estimators_and_functions_give_what_their_names_do():
    X, y = load_iris(return_X_y=True)
    models = [
        ("object", VariationalClassifier(n_qubits=3)),
        {"name": "variational", "n_qubits": 3},
        GaussianNB(),
    ]
    strategies = [("mine", lambda pool, n: pool.candidates[:n]), "random"]
    runs = quick(data=(X, y), models=models, strategies=strategies, baseline=False).runs
    assert runs.device.tolist() == ["simulator"] * 4 + ["classical"] * 2
    assert len(runs[:4].drop_duplicates(["accuracy", "circuits"])) == 1
    assert runs.error.isna().all()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Instrument(Simulator):
    paid: bool = False

    def __getstate__(self):
        raise DeviceError("It cannot be sent to another process.")


def test_an_instrument_is_never_sent_to_a_worker():
    bench = Instrument()
    runs = replace(QUICK, models=SMALL, devices=bench, baseline=False, seeds=2).run(n_jobs=2).runs
    assert bench.cost.circuits == runs.circuits.sum() + runs.scoring_circuits.sum() > 0
    with pytest.raises(InputError, match="must have a budget"):
        quick(devices=Instrument(paid=True))


def test_a_wider_grid_reuses_runs_and_changed_settings_do_not(tmp_path, no_figures):
    quick(tmp_path)
    assert resumed(quick(tmp_path, seeds=2, data=("iris",), target=0.5)) == [True, False]
    anew = partial(quick, tmp_path, force=True)
    assert resumed(anew(strategies=[("renamed", "random"), "auto"])) == [True, False]
    assert resumed(anew(max_labels=5)) == resumed(anew(held_out=0.2)) == [False]
    for smoothing, expected in [(1e-9, False), (1e-9, True), (1e-3, False)]:
        result = anew(models=GaussianNB(var_smoothing=smoothing), baseline=False)
        assert resumed(result) == [expected]


@pytest.mark.parametrize("change", [{"data": "wine"}, {"seeds": 1}, {"max_labels": 5}])
@pytest.mark.parametrize("damaged", [None, "runs/study.json"])
def test_another_study_replaces_no_result_without_force(tmp_path, no_figures, change, damaged):
    def files():
        return {file: file.read_bytes() for file in tmp_path.rglob("*.*")}

    quick(tmp_path, seeds=2)
    if damaged:
        (tmp_path / damaged).write_text('{"form')
    before = files()
    with pytest.raises(InputError, match=r"another study.*--force"):
        quick(tmp_path, **{"seeds": 2} | change)
    assert files() == before
    assert resumed(quick(tmp_path, seeds=2)) == [True, True]


def test_an_interrupted_study_does_not_own_a_report_that_came_later(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        QUICK.run(tmp_path, n_jobs=1, on_progress=interrupt)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        quick(tmp_path)


def test_damaged_files_are_made_again(tmp_path, no_figures):
    first = quick(tmp_path, seeds=2)
    table = (tmp_path / "runs.csv").read_bytes()
    for file in tmp_path / "runs.csv", tmp_path / "runs" / f"{first.runs.run[0]}.json":
        file.write_bytes(file.read_bytes()[:40])
    assert resumed(quick(tmp_path, seeds=2)) == [False, True]
    assert (tmp_path / "runs.csv").read_bytes() == table


def test_balanced_accuracy_is_given_beside_that_of_the_commonest_class():
    X, y = load_iris(return_X_y=True)
    model = DummyClassifier(strategy="most_frequent")
    result = quick(data=(X[25:], y[25:] > 0), models=model, baseline=False, max_labels=30, seeds=2)
    for table in result.runs, result.summary:
        assert set(table.balanced_accuracy) == {0.5}
        np.testing.assert_allclose(table[["majority_accuracy", "accuracy"]], 30 / 38)


def test_files_are_found_beside_the_study_and_known_by_content(tmp_path, no_figures):
    table = load_iris(as_frame=True).frame
    file, data, out = tmp_path / "s.toml", tmp_path / "=x.csv", tmp_path / "out"
    file.write_text(
        'models = "logistic"\nseeds = 1\nmax_labels = 3\n'
        '[[data]]\nfile = "=x.csv"\nlabel = "target"'
    )
    for first_cell, expected in [(5.1, False), (5.1, True), (5.2, False)]:
        table.iloc[0, 0] = first_cell
        table.to_csv(data, index=False)
        assert resumed(Study.from_toml(file).run(out, n_jobs=1, force=True)) == [expected] * 2
    assert set(pd.read_csv(out / "runs.csv").data) == {"'=x.csv"}


def test_a_model_that_suits_some_of_the_data_runs_there():
    runs = quick(data=["spin-chain", "pattern-1"], models="vqc", baseline=False).runs
    assert runs.error.isna().tolist() == [False, True]


def test_image_folders_are_found_beside_the_study_and_known_by_content(tmp_path, no_figures):
    def draw(name, size):
        (folder := tmp_path / "letters" / name).mkdir(parents=True, exist_ok=True)
        image = Image.new("L", (70, 70), "white")
        ImageDraw.Draw(image).text((15, 10), name, font_size=size)
        image.save(folder / f"{size % 10}.png")

    for name, size in product("AB", range(30, 34)):
        draw(name, size)
    for size, expected in [(30, False), (30, True), (40, False)]:
        draw("A", size)
        assert resumed(quick(tmp_path / "out", True, data="letters", base=tmp_path)) == [expected]


def test_only_a_studys_own_files_are_replaced(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        quick(tmp_path)
    assert list(tmp_path.iterdir()) == [tmp_path / "report.html"]
    replace(QUICK, data=[("../a", "iris")]).run(tmp_path, n_jobs=1, force=True)
    (tmp_path / "figures/mine.svg").touch()
    quick(tmp_path)
    figures = sorted(file.name for file in tmp_path.glob("figures/*"))
    assert figures == ["iris-labels.pdf", "iris-labels.svg", "mine.svg"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_label = 3", "Did you mean 'max_labels'"),
        ('models = ["kernal"]', "Did you mean 'kernel'"),
        ('models = [{name = "variational", n_qubit = 2}]', "Did you mean 'n_qubits'"),
        ('models = [{name = "variational", budget = {shot = 2}}]', "Did you mean 'shots'"),
        ('models = [{name = "kernel", kernel = "fidelty"}]', "cannot run.*mean 'fidelity'"),
        ('models = [{name = "variational", optimizer = "adm"}]', "Did you mean 'adam'"),
        ('models = [{name = "variational", n_qubits = 0}]', "n_qubits must"),
        ('models = [{name = "variational", entangle = "false"}]', "entangle must be true or"),
        ('models = [{name = "hhl", n_clock_qubits = "6"}]', "n_clock_qubits must"),
        ("models = [{n_qubits = 2}]", "must have a name"),
        ("models = []", "at least one"),
        ("models = [3]", "must be a name"),
        (
            'models = [{name = "vqc", title = "a"}, {name = "nevqc", title = "a"}]',
            "different titles",
        ),
        ('strategies = ["randon"]', "Did you mean 'random'"),
        ('strategies = [{name = "auto", batch = 2}]', "Did you mean 'batch_size'"),
        ('devices = [{name = "simulator", shot = 2}]', "Did you mean 'shots'"),
        ('devices = [{name = "simulator", shots = 0}]', "shots must"),
        ('devices = [{name = "simulator", shots = 8, depolarizing = "a"}]', "must be a number"),
        ('devices = ["absent.toml"]', "cannot be read"),
        ('pseudo_labels = "no"', "pseudo_labels must be"),
        ('class_weight = "balance"', "Did you mean 'balanced'"),
        ("class_weight = { 2 = 5 }", "A class in class_weight"),
        ("budget = 5", "budget must be a table"),
        ("seeds = 0", "seeds must"),
        ("seeds = 2.5", "seeds must"),
        ('seeds = "20"', "seeds must"),
        ("seeds = [1, 1]", "different seeds"),
        ("seeds = [-1]", "A seed must"),
        ("seeds = 1_000_000_000_000", "at most 200,000"),
        ("seeds = 100_000", "at most 200,000"),
        ("target = 95", "0.9 for 90%"),
        ('control = "no"', "true or false"),
        ('data = ["wien"]', "Did you mean 'wine'"),
        ('data = ["absent.csv"]', "no file"),
        ('data = [{name = "iris", lable = "x"}]', "Did you mean 'label'"),
        ('data = [{name = "iris", label = 3}]', "in quotes"),
        ('devices = { name = "nmr", ideal_gates = "false" }', "true or false"),
        ('devices = { name = "simulator", random_state = "one" }', "whole number"),
    ],
)
def test_mistakes_are_named_before_any_work(tmp_path, text, message):
    file = tmp_path / "study.toml"
    file.write_text(text if text.startswith("data") else f'data = ["moons"]\n{text}')
    with pytest.raises(InputError, match=message):
        Study.from_toml(file).run(tmp_path / "out", n_jobs=1)
    assert list(tmp_path.iterdir()) == [file]


def test_a_misspelt_option_of_any_estimator_is_named_before_any_work():
    with pytest.raises(InputError, match=r"'SVC' cannot run.*'rfb'"):
        Study("moons", SVC(kernel="rfb")).run(n_jobs=1)


def test_pseudo_labels_for_a_numeric_target_are_refused_before_any_work():
    X = np.random.default_rng(0).normal(size=(40, 2))
    with pytest.raises(InputError, match="only for classes"):
        Study((X, X[:, 0]), pseudo_labels=True).run(n_jobs=1)


@pytest.mark.parametrize("X", [np.zeros((3, 2)), np.full((4, 2), np.nan), np.full((4, 2), "a")])
def test_wrong_arrays_are_refused(X):
    with pytest.raises(InputError, match=r"^X "):
        quick(data=(X, [0, 0, 1, 1]))
