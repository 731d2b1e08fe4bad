"""Rows unlike the training data get no confidence, and our outputs are good inputs."""

import numpy as np
import pandas as pd
import pytest

from qurious.data import load_dataset, write_csv
from qurious.errors import InputError
from qurious.workflows import learn, predict
from qurious.workflows.labelling import Labelling

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "mass": RNG.normal(70, 8, 120).round(1),
        "confidence": RNG.normal(0, 1, 120).round(2),
        "site": RNG.choice(["north", "south", "east"], 120),
    }
)
CLASSES = np.where(ROWS.confidence > 0, "+ve", "-ve")


@pytest.fixture(scope="module")
def predict_rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    training = ROWS.assign(kind=CLASSES)
    training.loc[:5, "mass"] = -9999  # as an instrument marks a failed reading
    training.to_csv(folder / "training.csv", index=False)
    model = learn(folder / "training.csv", "kind", max_labels=15, out=folder).model_path

    def run(frame, header=True):
        write_csv(frame, folder / "new.csv")
        if not header:
            frame.to_csv(folder / "new.csv", header=False, index=False)
        return predict(model, folder / "new.csv")

    return run


def test_ordinary_rows_have_no_warning(predict_rows):
    rows = ROWS.copy()
    rows.loc[0, "mass"], rows.loc[1, "mass"] = 120, np.nan
    result = predict_rows(rows)
    assert np.isfinite(result.confidences).all()
    assert "warning" not in result.to_frame()


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"mass": 70_000}, "mass is far outside"),
        ({"mass": 0.07}, "mass is far outside"),
        ({"mass": -9999}, "mass is far outside"),
        ({"site": "west"}, "site has a category"),
        ({"mass": np.nan, "confidence": np.nan}, "values are missing"),
    ],
)
def test_one_unfamiliar_row_is_marked(predict_rows, change, warning):
    rows = ROWS.copy()
    rows.loc[7, list(change)] = list(change.values())
    result = predict_rows(rows)
    frame = result.to_frame()
    assert frame.index[frame.confidence.isna()].tolist() == [7]
    assert frame.index[frame.warning != ""].tolist() == [7]
    assert warning in result.to_dict()["warnings"][7]
    assert "1 of 120. On line 9 of the file" in result.notes[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"mass": ROWS.mass * 1000},
            r"'mass' has values around \d\d,\d{3}, but the model learnt from 5",
        ),
        ({"mass": (ROWS.mass / 1000).round(5)}, r"'mass' has values around 0\.07"),
        ({"mass": np.nan}, "values in 'mass', but every cell is empty"),
        ({"site": ROWS.site.str[0]}, "'site' has none of the model's categories: 'east'"),
    ],
)
def test_a_column_at_fault_stops_the_prediction(predict_rows, change, message):
    with pytest.raises(InputError, match=message):
        predict_rows(ROWS.assign(**change))


def test_columns_out_of_place_are_suspected_only_without_a_header(predict_rows):
    changed = ROWS.assign(mass=ROWS.mass * 1000, confidence=ROWS.mass)
    for header in True, False:
        with pytest.raises(InputError, match=r"'mass' has values.*'confidence' has") as caught:
            predict_rows(changed, header)
        assert ("out of place" in str(caught.value)) != header
        assert str(caught.value).count("decimal mark") == 1
    assert "out of place" in predict_rows(changed[:2], header=False).notes[-1]


def test_predictions_can_be_predicted_again_and_learnt_from(predict_rows, tmp_path):
    first = predict_rows(ROWS)
    assert predict_rows(first.to_frame()).confidences.tolist() == first.confidences.tolist()
    write_csv(first.to_frame(), tmp_path / "predictions.csv")
    data = load_dataset(tmp_path / "predictions.csv", "prediction")
    assert data.y.tolist() == first.predictions.tolist()
    assert [c.name for c in data.features()[1].columns] == ["mass", "input confidence", "site"]


def test_a_labelled_table_gives_its_answers_and_its_own_columns(tmp_path):
    ROWS.assign(kind=np.where(ROWS.index < 20, CLASSES, "")).to_csv(tmp_path / "a.csv", index=False)
    with Labelling(tmp_path / "a.csv", "kind", out=tmp_path) as session:
        data = load_dataset(session.finish().table_path, "kind")
    assert data.y[data.labelled].tolist() == CLASSES[:20].tolist()
    assert "a model predicted, in 100 rows" in data.notes[-1]
    assert (
        data.features()[0].tolist()
        == load_dataset(tmp_path / "a.csv", "kind").features()[0].tolist()
    )
