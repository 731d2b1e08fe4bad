"""Labelling with a numeric target."""

import numpy as np
import pandas as pd
import pytest
from labelling_data import TABLE, answer

from qurious import load
from qurious.data import load_dataset
from qurious.errors import InputError

VALUES = (3 * TABLE.a + TABLE.b**2).round(2).tolist()


def test_numbers_are_learnt_scored_and_written_out(start):
    with start(numeric=True, check_share=0.5) as session:
        rows = answer(session, 12, VALUES)
    with start() as session:
        rows += answer(session, 14, VALUES)
        result = session.finish()
    table = pd.read_csv(result.table_path)
    errors = (table.label - VALUES)[table.origin == "predicted"]
    assert table.label[rows].tolist() == [VALUES[row] for row in rows]
    assert len(errors) == 120 - 26
    assert np.sqrt(np.mean(errors**2)) < 0.1 * np.std(VALUES)
    assert (abs(errors) < 3 * table.deviation.dropna()).mean() > 0.8
    assert result.status.rmse.value < 0.3 * result.status.rmse.spread
    assert (result.status.accuracy, result.status.classes, result.doubts) == (None, [], [])
    assert load(result.model_path).predict(TABLE.to_numpy()) == pytest.approx(VALUES, abs=5)

    again = load_dataset(result.table_path, "label")
    assert (again.numeric, again.labelled.sum(), again.features()[0].shape) == (True, 26, (120, 2))


def test_a_column_that_holds_a_quantity_is_numeric_unless_classes_are_named(start):
    TABLE.assign(label=pd.Series(VALUES[:20])).to_csv("t.csv", index=False)
    with start(out="values") as session:
        assert session.finish().table.label.astype(float).tolist()[:20] == VALUES[:20]
        assert session.status().classes == []
    with start(out="classes", classes=["other"]) as session:
        assert len(session.status().classes) == 21


def test_an_answer_must_be_one_plain_number(start):
    with start(numeric=True) as session:
        for row, text in enumerate(["3,5", " -2e3", "0,125", "7.0", 0]):
            session.answer(row, text)
        for text in "1,200", "nan", "3 kg", "1e999":
            with pytest.raises(InputError, match=r"two ways|plain number"):
                session.answer(9, text)
        assert list(session.answers.values()) == ["3.5", "-2000", "0.125", "7", "0"]


def test_numbers_come_back_from_an_exported_file(start):
    with start(numeric=True) as session:
        rows = session.export_questions("q.csv", 4)
        questions = pd.read_csv("q.csv")
        questions.assign(answer=["-1.5", "skip", "", "big"]).to_csv("q.csv", index=False)
        with pytest.raises(InputError, match="plain number"):
            session.import_answers("q.csv")
        questions.assign(answer=["-1.5", "skip", "", "2,5"]).to_csv("q.csv", index=False)
        session.import_answers("q.csv")
        assert session.answers == {rows[0]: "-1.5", rows[1]: None, rows[3]: "2.5"}


def test_answers_keep_their_kind(start):
    with start() as session:
        answer(session, 1)
    with pytest.raises(InputError, match="are classes"):
        start(numeric=True)
