import numpy as np
import pandas as pd
import pytest

from qurious import VariationalClassifier, save
from qurious.errors import InputError
from qurious.workflows import learn, predict

FRAME = pd.DataFrame({"a": [0.0, 0.2, 3.0, 3.1], "b": [5.0, 4.0, 1.0, 0.5]})
LABELS = [2, 2, 9, 9]


@pytest.fixture
def predict_with(tmp_path):
    def predict_with(model, frame):
        save(model, tmp_path / "model.qurious")
        frame.to_csv(tmp_path / "rows.csv", index=False)
        return predict(tmp_path / "model.qurious", tmp_path / "rows.csv")

    return predict_with


def test_a_model_fitted_on_a_frame_finds_its_columns_by_name(predict_with):
    model = VariationalClassifier(n_qubits=2, random_state=0).fit(FRAME, LABELS)
    result = predict_with(model, FRAME[["b", "a"]].assign(prediction="old"))
    assert list(result.predictions) == LABELS
    np.testing.assert_allclose(result.confidences, model.predict_proba(FRAME).max(axis=1))
    assert list(result.to_frame()) == ["b", "a", "input prediction", "prediction", "confidence"]
    assert result.cost.circuits == 4


def test_a_model_fitted_on_an_array_takes_columns_by_position(predict_with):
    model = VariationalClassifier(n_qubits=2, random_state=0).fit(FRAME.to_numpy(), LABELS)
    assert list(predict_with(model, FRAME).predictions) == LABELS
    with pytest.raises(InputError, match="2 feature columns"):
        predict_with(model, FRAME.assign(c=1))
    with pytest.raises(InputError, match="row 4, column 'b'"):
        predict_with(model, FRAME.assign(b=[1, 2, None, 4]))


@pytest.mark.parametrize("model", ["kernel", "variational", "hhl"])
def test_a_model_that_met_one_class_claims_no_confidence(model, tmp_path):
    result = predict(learn("iris", model=model, max_labels=1, out=tmp_path).model_path, "iris")
    assert result.to_frame().confidence.isna().all()
    assert set(result.to_dict()["confidences"]) == {None}
    assert "only one class" in result.notes[-1]


def test_a_table_that_is_written_in_parts_keeps_each_row_with_its_class(predict_with):
    model = VariationalClassifier(n_qubits=1, random_state=0).fit(FRAME, LABELS)
    rows = np.random.default_rng(0).integers(4, size=700)
    spare = pd.DataFrame(0, range(700), [f"spare {n}" for n in range(600)])
    result = predict_with(model, spare.join(FRAME.iloc[rows].reset_index(drop=True)))
    frame = result.to_frame()
    assert len(list(result.frames())) > 1
    assert list(frame.a.astype(float)) == list(FRAME.a[rows])
    assert list(frame.prediction) == list(model.predict(FRAME)[rows])


def test_other_shots_keep_the_models_device(tmp_path):
    path = learn("pattern-1", model="vqc", device="photonic", max_labels=3, out=tmp_path).model_path
    assert predict(path, "pattern-1", shots=50).device == "photonic twin"
    assert predict(path, "pattern-1", device="simulator").device == "exact simulator"


def test_an_unfitted_model_is_refused(predict_with):
    with pytest.raises(InputError, match="fitted classifier"):
        predict_with(VariationalClassifier(), FRAME)
