from contextlib import nullcontext
from pathlib import Path
from threading import Event

import numpy as np
import pandas as pd
import pytest
from labelling_data import TABLE, TRUTH, answer, draw_marks
from scipy.stats import binomtest

from qurious import Budget, KernelClassifier
from qurious.errors import InputError
from qurious.store import RunFile, log_event
from qurious.workflows import MODELS, learn, predict


def test_it_labels_the_whole_table_and_says_where_each_label_came_from(start):
    given = [TRUTH[row] if row < 6 else "" for row in range(120)]
    TABLE.assign(kind=given, origin="x").to_csv("t.csv", index=False)
    data = Path("t.csv").read_bytes()
    with start(label="kind") as session:
        session.skip(skipped := session.question().row)
        rows = answer(session, 12)
        result = session.finish()
    table = pd.read_csv("t-labels/labelled.csv")
    assert list(table) == ["a", "b", "kind", "input origin", "origin", "confidence", "doubt"]
    assert len({*rows, skipped, *range(6)}) == 19
    assert set(np.flatnonzero(table.origin == "answered")) == set(rows)
    assert list(table.origin[[0, skipped]]) == ["given", "predicted"]
    assert np.mean(table.kind == TRUTH) > 0.95
    again, guessed = predict(result.model_path, "t.csv"), table.origin == "predicted"
    assert list(again.predictions[guessed]) == list(table.kind[guessed])
    assert np.allclose(again.confidences[guessed], table.confidence[guessed], atol=1e-4)
    assert (result.status.cost.labels, result.status.n_given) == (12, 6)
    assert Path("t.csv").read_bytes() == data


def test_undo_corrections_and_new_classes_outlive_the_sitting_and_reach_the_model(start):
    with start(classes=["1", "2"]) as session:
        first, second = answer(session, 2, ["1", "2"] * 60)
        session.answer(first, "1.0")
        session.answer(second, "2")
        assert session.finish().status.cost.labels == 2
        session.answer(third := session.question().row, "typo")
        session.undo()
        assert session.question().row == third
        session.answer(third, "other")
        session.add_class("unused")
        session.skip(second)
    with start(model=None) as session:
        assert [entry.name for entry in session.status().classes] == ["1", "2", "other", "unused"]
        assert session.answers == {first: "1", second: None, third: "other"}
        session.undo()
        session.undo()
        session.answer(first, "other")
        assert set(predict(session.finish().model_path, "t.csv").predictions) == {"2", "other"}


def test_a_question_never_waits_for_training(start, monkeypatch):
    class Stalled(KernelClassifier):
        def update_pool(self, *args):
            release.wait(20)
            super().update_pool(*args)

    release = Event()
    monkeypatch.setitem(MODELS, "stalled", lambda X, numeric, device: Stalled(device=device))
    with start(model="stalled") as session:
        for _ in range(30):
            row = session.question(patience=0).row
            session.answer(row, TRUTH[row])
        assert (session.status().training, len(session.answers)) == (True, 30)
        release.set()
        assert (session.doubts(), session.status().training) == ([], False)
    with start() as session:
        assert np.mean(session.finish().table.label == TRUTH) > 0.95


def test_the_estimate_is_of_rows_that_the_model_had_not_seen(start):
    coins = np.random.default_rng(0).choice(["heads", "tails"], 120)
    for truth, accuracy in (coins, 0.5), (TRUTH, 1):
        with start(check_share=0.5, out=f"run-{accuracy}") as session:
            answer(session, 70, truth)
            found = session.status().accuracy
        assert found.low <= accuracy <= found.high + 1e-9
        assert found.high - found.low < 0.4
        n_right = round(found.value * found.n_checks)
        wilson = binomtest(n_right, found.n_checks).proportion_ci(method="wilson")
        assert (found.low, found.high) == pytest.approx(tuple(wilson), abs=1e-6)
        # Half of the 60 answers after the tenth are checks, and the first quarter is left out.
        assert found.n_checks == 23
        assert 1 / len(set(truth)) <= found.majority < 0.75


@pytest.mark.parametrize("shots", [None, 256])
def test_a_slip_is_doubted_until_it_is_confirmed(start, shots):
    slip = int(np.argmax(TABLE.a))
    TABLE.assign(label=["ant" if r == slip else TRUTH[r] for r in range(120)]).to_csv("t.csv")
    with start(shots=shots) as session:
        assert session.question() is None
        assert session.doubts()[0][:3] == (slip, "ant", "bee")
        assert session.finish().table.doubt[slip] == "bee"
        session.answer(slip, "ant")
        assert slip not in [doubt.row for doubt in session.doubts()]


def test_changed_data_is_named_and_answers_follow_their_rows(start):
    with start() as session:
        edited, *rows = answer(session, 5)
    changed = TABLE.copy()
    changed.loc[edited, "a"] = 99
    changed[::-1].to_csv("t.csv", index=False)
    with pytest.raises(InputError, match=r"t.csv has changed.*'a' differs.* 4 answers still match"):
        start()
    with start(accept_changes=True) as session:
        assert session.answers == {119 - row: TRUTH[row] for row in rows}
    TABLE.to_csv("t.csv", index=False)
    with start(accept_changes=True) as session:
        assert list(session.answers) == [edited, *rows]


def test_nothing_of_the_users_is_replaced(start):
    with start() as session:
        answer(session, 6)
        table = session.finish().table_path
        with pytest.raises(InputError, match="in use by another process"):
            start()
    with pytest.raises(InputError, match="is the data itself"):
        start(source=table, out="t-labels", force=True, accept_changes=True)
    with pytest.raises(InputError, match="holds the answers given to `qurious label`"):
        learn("iris", out="t-labels", force=True)
    table.write_text("edited by hand")
    with pytest.raises(InputError, match="was edited after"):
        start()
    with start(force=True) as session:
        assert session.finish().status.cost.labels == 6


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"species": "ant"}, {"label": "speceis"}, "Did you mean 'species'"),
        ({"species": ["ant"] + [""] * 119}, {}, "'species' of t.csv looks like labels"),
        ({"labels": "ant"}, {}, "Did you mean 'labels'"),
        ({}, {"check_share": 25}, "check_share must be from 0 to 1"),
        ({}, {"classes": [" "]}, "name must be text"),
        ({}, {"model": "variational", "n_qubits": 4000}, "1,000"),
        ({}, {"pages": True}, "must be an image"),
    ],
)
def test_a_mistake_is_named_before_any_question_and_leaves_nothing(start, columns, options, cause):
    TABLE.assign(**columns).to_csv("t.csv", index=False)
    with pytest.raises(InputError, match=cause):
        start(**options)
    assert not Path("t-labels").exists()


def test_limits_end_the_questions(start):
    with start(max_labels=3) as session:
        answer(session, 3)
        assert session.question() is None
        assert "limit of 3 labels" in session.status().stop_reason
    notes, limited = [], {"model": "variational", "budget": Budget(circuits=150)}
    with start(**limited, on_note=notes.append) as session:
        result = session.finish()
    assert set(result.table.origin) == {"answered", ""}
    assert "150 circuits" in notes[-1]
    with start(model=None, budget=Budget(circuits=10**6)) as session:
        assert set(session.finish().table.origin) == {"answered", "predicted"}


def test_a_folder_of_images_and_a_page(start):
    marks = "oxxoxooxoxox"
    Path("marks/o").mkdir(parents=True)
    for n, mark in enumerate(marks):
        draw_marks(mark, n).save(f"marks/{n}.png" if n else "marks/o/known.png")
    draw_marks(marks).save("page.png")
    for source, truth in ("page.png", marks), ("marks", marks[1:] + "o"):
        with start(source=source) as session:
            answer(session, 5, truth)
            assert "".join(session.finish().table.label) == truth
            assert session.png(0).startswith(b"\x89PNG")
            assert bool(session.png(0, context=True)) == (source == "page.png")
    draw_marks("o").save("marks/1.png")
    with pytest.raises(InputError, match=r"image '1.png' differs"):
        start(source="marks")


def test_keys_are_never_misleading(start):
    def keys(classes):
        with start(classes=classes, out=classes[0]) as session:
            return [entry.key for entry in session.status().classes]

    assert keys(["cat", "dog"]) == ["1", "2"]
    assert keys(["10", "1", "A"]) == ["b", "1", "A"]
    assert keys([f"c{n}" for n in range(40)])[35:37] == ["z", ""]


@pytest.mark.parametrize(
    ("typed", "meant"),
    {
        " NORMAL ": "normal",
        "abnormal": "abnormal",
        "normall": None,
        "type 2": "type 2",
        "Aa": "Aa",
        "4": None,
    }.items(),
)
def test_a_typed_name_is_a_known_class_a_new_one_or_a_typo(start, typed, meant):
    with start() as session:
        for name in "normal", "type 1", "AA":
            session.add_class(name)
        with nullcontext() if meant else pytest.raises(InputError, match="not a class"):
            assert session.interpret(typed) == meant


def test_a_limit_below_what_was_spent_is_refused_and_the_results_stay(start):
    with start(shots=16) as session:
        answer(session, 6)
        result = session.finish()
    before = result.table_path.read_bytes(), result.model_path.read_bytes()
    with pytest.raises(InputError, match="max_shots cannot be lowered to 100"):
        start(budget=Budget(shots=100))
    with start(budget=Budget(shots=result.status.cost.shots * 9)) as session:
        session.finish()
    assert (result.table_path.read_bytes(), result.model_path.read_bytes()) == before


def test_a_run_of_the_first_release_on_single_quoted_cells_keeps_its_answers(start):
    given = [f"'{TRUTH[row]}'" if row < 9 else "" for row in range(120)]
    TABLE.assign(site="'north'", label=given).to_csv("t.csv", index=False)
    with start(out="old", read_options={"quote": '"'}) as session:
        session.skip(40)
        code = session.items.codes(session.items.columns)[50]
    with RunFile(Path("old/run.sqlite")) as file:  # as that release would have left it
        file.note("revision", None)
        file.note("settings", file.fact("settings") | {"read": {}})
        log_event(file, {"do": "answer", "answers": {code: f"'{TRUTH[0]}'"}})
    with start(out="old") as session:
        assert session.answers == {40: None, 50: TRUTH[0]}


def test_a_rare_class_that_is_not_yet_met_or_not_yet_learnt_gets_a_next_step(start):
    pd.DataFrame(np.random.default_rng(0).normal(size=(200, 8))).add_prefix("x").to_csv(
        "t.csv", index=False
    )
    notes = []
    with start(classes=["no", "yes"], on_note=notes.append) as session:
        for row in range(40):
            session.answer(row, "no")
        assert "rows that you know" in session.finish().shortfall
        for row in 40, 41:
            session.answer(row, "yes")
        table = session.finish().table
    assert table.index[table.label == "yes"].tolist() == [40, 41]
    assert "gives no row the class 'yes'" in notes[-1]
