"""What one does before paying: limits on a fake back end, and a circuit of one's own."""

from functools import partial

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.circuit.library import real_amplitudes, zz_feature_map
from sklearn.datasets import load_iris

from qurious import Budget, KernelClassifier, Simulator, VariationalClassifier, save
from qurious.circuits import from_qiskit
from qurious.devices import QiskitDevice
from qurious.errors import BudgetExceededError, InputError
from qurious.workflows import Settings, learn, predict, rehearse

THEIRS = zz_feature_map(4, reps=1).compose(real_amplitudes(4, reps=1))
X, y = load_iris(return_X_y=True)


@pytest.mark.parametrize(("seconds", "is_enough"), [(8, True), (15, True), (4, False)])
def test_a_limit_covers_scoring_on_a_fake_back_end_or_a_note_says_not(seconds, is_enough, tmp_path):
    settings = {"device": "fake_manila", "max_labels": 8, "budget": Budget(device_seconds=seconds)}
    forecast, result = rehearse("iris", **settings), learn("iris", out=tmp_path, **settings)
    assert result.active.cost.device_seconds <= seconds
    quoted = forecast.learning + forecast.scoring
    for cost, notes in (quoted, forecast.notes), (result.total_cost, result.notes):
        assert (cost.device_seconds <= seconds) == is_enough
        assert any("scoring comes on top" in note for note in notes) != is_enough


def test_a_limit_for_predicting_replaces_the_saved_one(tmp_path):
    device = QiskitDevice("fake_manila", budget=Budget(circuits=100))
    model = KernelClassifier(device=Simulator()).fit(X[::15], y[::15]).set_params(device=device)
    save(model, path := tmp_path / "model.qurious")
    np.savetxt(rows := tmp_path / "rows.csv", X, "%g", ",")
    with pytest.raises(BudgetExceededError, match="allows 100 circuits"):
        predict(path, rows)
    with pytest.raises(BudgetExceededError, match="allows 120 circuits"):
        predict(path, rows, budget=Budget(circuits=120))
    assert predict(path, rows, budget=Budget(circuits=10_000)).cost.circuits > 120


def test_a_circuit_is_read_from_its_file_and_resuming_notices_a_change(tmp_path):
    (path := tmp_path / "mine.qasm").write_text(text := qasm3.dumps(THEIRS))
    go = partial(learn, "iris", model="variational", max_labels=4, out=tmp_path / "run")
    circuit = go(feature_map=str(path)).active.learner.model_.circuit_
    assert (circuit.n_qubits, circuit.n_features, circuit.n_weights) == (4, 4, 8)
    (moved := tmp_path / "moved.qasm").write_text(f"{text}// the same circuit\n")
    assert not go(feature_map=moved, resume=True).written
    path.write_text(text.replace("ry(", "rx(", 1))
    with pytest.raises(InputError, match="feature_map was"):
        go(feature_map=path, resume=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone.qasm", "No such file"), ("a.qasm", "not an OpenQASM"), ("a", "feature_map.*FILE.qasm")],
)
def test_a_wrong_feature_map_is_refused_at_once(name, message, tmp_path):
    (tmp_path / "a.qasm").write_text("hello")
    with pytest.raises(InputError, match=message):
        Settings(model="variational", feature_map=str(tmp_path / name))


def test_a_note_says_that_a_kernel_does_not_train_a_circuits_weights(tmp_path):
    settings = {"feature_map": from_qiskit(THEIRS), "max_labels": 4}
    for found in rehearse("iris", **settings), learn("iris", out=tmp_path, **settings):
        assert any("--model variational" in note for note in found.notes)
    assert not rehearse("iris", model="variational", **settings).notes
    assert not Settings(feature_map=from_qiskit(zz_feature_map(2))).notes


@pytest.mark.parametrize(
    "use",
    [
        lambda: VariationalClassifier(THEIRS).fit(X, y),
        lambda: KernelClassifier(encoding=THEIRS).fit(X, y),
        lambda: rehearse("iris", feature_map=THEIRS),
    ],
)
def test_a_qiskit_circuit_is_refused_with_the_way_to_convert_it(use):
    with pytest.raises(InputError, match="from_qiskit"):
        use()
