import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from qurious import Budget, Ledger
from qurious.errors import InputError
from qurious.models import Scaler
from qurious.report import Confusion, wilson_interval
from qurious.workflows import learn, predict, rehearse
from qurious.workflows.labelling import Labelling


@pytest.mark.parametrize("name", ["breast-cancer", "spin-chain"])
def test_learns_and_the_saved_model_earns_the_stated_accuracy(name, tmp_path):
    with Ledger() as ledger:
        result = learn(name, max_labels=16, batch_size=4, out=tmp_path)
    data = result.data
    predicted = predict(result.model_path, name).predictions
    assert result.active.accuracy == np.mean((predicted == data.y)[data.held_out]) > 0.8
    assert ledger.cost == result.active.cost
    assert "q0:" in result.report_path.read_text("utf-8")
    assert result.active.cost.labels == result.random.cost.labels == 16
    assert not set(data.held_out) & {*result.active.queried, *result.random.queried}

    X = np.c_[data.X.real, data.X.imag]
    X = Scaler.fit(X[data.pool])(X)
    peer = LogisticRegression().fit(X[data.pool], data.y[data.pool])
    expected = peer.score(X[data.held_out], data.y[data.held_out])
    assert result.scores["logistic_all_labels"].accuracy == expected


def test_a_tiny_table_with_gaps_and_a_lone_class_works_and_says_what_to_doubt(tmp_path):
    table = tmp_path / "tiny.csv"
    table.write_text("size,kind\n1.0,a\n1.2,a\n3.3,\n5.0,b\n5.1,b\n9.5,c\n")
    heard = []
    result = learn(table, "kind", budget=Budget(shots=99), out=tmp_path, on_note=heard.append)
    assert sorted(result.active.learner.labels_) == ["a", "b", "c"]
    assert heard == list(result.notes)
    for note in "no label in 1 row", "not scored: 'c'", "held out (2)", "spends no shots":
        assert note in " ".join(heard)


def test_a_class_that_is_never_predicted_is_named_first(tmp_path):
    """Every row of the rare class repeats a commoner row's measurement, so none can be found."""
    rows = [f"{size},{kind}" for size in range(40) for kind in ["common"] * 9 + ["rare"]]
    (table := tmp_path / "t.csv").write_text("\n".join(["size,kind", *rows]))
    result = learn(table, "kind", strategy="random", max_labels=280, batch_size=140, out=tmp_path)
    found = result.to_dict()
    assert found["warnings"][0] == "The model never predicts 'rare'."
    assert (found["accuracy"], found["majority_accuracy"]) == (0.9, 0.9)
    assert found["balanced_accuracy"] == found["random"]["balanced_accuracy"] == 0.5
    assert found["per_class"] == {
        "common": {"rows": 108, "recall": 1, "precision": 0.9},
        "rare": {"rows": 12, "recall": 0, "precision": None},
    }
    assert found["accuracy_interval"] == list(wilson_interval(0.9, 12))  # 12 sizes are held out
    page = result.report_path.read_text("utf-8")
    assert page.index("never predicts") < page.index("Held-out accuracy")


def table_of(path, rule, n_rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (n_rows, 4)), columns=["p", "q", "r", "s"])
    table.insert(0, "colour", rng.choice(["red", "green", "blue"], n_rows))
    table.assign(kind=np.where(rule(table, rng), "a", "b")).to_csv(path / "t.csv", index=False)
    return path / "t.csv"


def test_a_note_names_the_columns_that_matter(tmp_path):
    table = table_of(tmp_path, lambda rows, rng: rows.q * rows.s > 0, 400)
    result = learn(table, "kind", max_labels=80, batch_size=4, out=tmp_path)
    (note,) = (note for note in result.notes if "showed to matter" in note)
    assert sorted(re.findall(r"'(\w+)'", note)) == ["q", "s"]


def test_labels_that_teach_nothing_are_warned_of_first(tmp_path):
    table = table_of(tmp_path, lambda rows, rng: rng.random(len(rows)) < 0.5, 100)
    result = learn(table, "kind", out=tmp_path)
    assert result.warnings[0].startswith("Nothing could be learnt")
    assert "higher than that of always naming the commonest class" in result.warnings[-1]
    page = result.report_path.read_text("utf-8")
    assert page.index("Nothing could be learnt") < page.index("Held-out accuracy")


@pytest.mark.parametrize("pseudo_labels", ["auto", True, False])
def test_random_selection_is_trained_as_the_active_run_was(tmp_path, pseudo_labels):
    result = learn("wine", pseudo_labels=pseudo_labels, max_labels=10, out=tmp_path)
    used = [run.n_pseudo_labels > 0 for run in (result.active, result.random)]
    assert used == [bool(pseudo_labels)] * 2
    assert ("Random selection had them too" in " ".join(result.notes)) == used[0]


def test_class_weights_reach_the_model_and_both_controls(tmp_path):
    result = learn("digits-3-8", class_weight={"8": 1e-4}, max_labels=20, out=tmp_path)
    data, rows = result.data, result.active.queried
    weights = {3: 1, 8: 1e-4}
    assert [run.learner.model_.class_weight for run in (result.active, result.random)] == [
        weights
    ] * 2
    assert set(data.y[rows]) == {3, 8}
    assert result.scores["logistic_same_labels"].balanced_accuracy == 0.5
    with pytest.raises(InputError, match=r"class_weight was \['8=0.0001'\] and is now not set"):
        learn("digits-3-8", max_labels=20, out=tmp_path, resume=True)


@pytest.mark.parametrize(
    ("n_found", "verdict"), [(0, "no higher"), (1, "not clearly higher"), (6, None)]
)
def test_a_rare_class_is_judged_by_balanced_accuracy(tmp_path, n_found, verdict):
    table = table_of(tmp_path, lambda rows, rng: rows.index < 40, 1000)
    result = learn(table, "kind", max_labels=2, out=tmp_path)
    truth = result.data.y[result.data.held_out]
    predictions = np.full_like(truth, "b")
    predictions[np.flatnonzero(truth == "a")[:n_found]] = "a"
    predictions[np.flatnonzero(truth == "b")[: 2 * n_found]] = "a"  # so accuracy only falls
    result = replace(result, active=replace(result.active, predictions=predictions))
    expected = f"The balanced accuracy is {verdict} than that of always naming the commonest class."
    assert [text for text in result.warnings if "higher" in text] == [expected] * bool(verdict)


@pytest.mark.parametrize("recalls", [(0.99, 0.5), (0.9, 0.1), (0.95, 0.9)])
def test_the_interval_on_balanced_accuracy_covers_the_truth(recalls):
    rights = np.random.default_rng(0).binomial((270, 12), recalls, (1000, 2))
    matrices = (Confusion([0, 1], np.array([[a, 270 - a], [12 - b, b]])) for a, b in rights)
    low, high = np.transpose([matrix.balanced_interval() for matrix in matrices])
    assert np.mean((low <= np.mean(recalls)) & (np.mean(recalls) <= high)) > 0.93
    assert np.mean(high - low) < 0.3


@pytest.mark.parametrize(
    ("keyword", "advice"),
    [("ignore", "read_options="), ("max_shots", "budget="), ("qubits", "mean 'n_qubits'")],
)
def test_an_option_of_the_command_is_sent_to_its_keyword(keyword, advice, tmp_path):
    with pytest.raises(InputError, match=f"'{keyword}' is not a field.*{advice}"):
        learn("iris", out=tmp_path, **{keyword: 1})


def test_a_data_frame_in_place_of_a_file_is_told_what_to_do(tmp_path):
    model = learn("iris", max_labels=2, out=tmp_path).model_path
    for call in learn, rehearse, Labelling, partial(predict, model):
        with pytest.raises(InputError, match=r"type was DataFrame.*to_csv"):
            call(pd.DataFrame({"x": [1, 2]}))
