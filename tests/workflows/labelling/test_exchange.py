from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from labelling_data import TABLE, TRUTH, answer, draw_marks

from qurious.errors import InputError


def fill(path, answers):
    frame = pd.read_csv(path, dtype=str).assign(answer=answers)
    frame.to_csv(path, index=False)
    return frame


def test_batches_go_out_and_come_back_in_any_order_and_form(start):
    with start() as session:
        early = answer(session, 12)
        first, second = (session.export_questions(name, 24) for name in ("1.csv", "2.xlsx"))
        assert len({*early, *first, *second, session.question().row}) == 61
    frame = fill("1.csv", [f" {TRUTH[row].upper()}" for row in first[:-2]] + ["Skip", "?"])
    assert list(frame.a.astype(float)) == list(TABLE.a[first])
    frame[::-1].assign(note="ok").to_csv("1.csv", index=False, sep=";", encoding="utf-16")
    workbook = openpyxl.load_workbook("2.xlsx")
    for line, row in enumerate(second, 2):
        workbook.active.cell(line, 2, TRUTH[row])
    workbook.save("2.xlsx")
    with start() as session:
        assert [session.import_answers(name) for name in ("2.xlsx", "1.csv")] == [24, 23]
        expected = {row: TRUTH[row] for row in early + first[:-2] + second} | {first[-2]: None}
        assert session.answers == expected
        status = session.status()
        assert (status.n_exported, status.accuracy.n_checks >= 8) == (1, True)
        session.answer(first[0], "corrected")
        assert session.import_answers("1.csv") == 0
        assert session.answers[first[0]] == "corrected"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda f: f.assign(answer=["ant", "bee", "bea"]),
            "row 4.*'bea' is not one of the classes",
        ),
        (lambda f: f.assign(question=[*f.question[:2], "q0"]), "'q0' is not a question of this"),
        (lambda f: f.assign(question=f.question[0]), "two different answers"),
        (lambda f: f.drop(columns="question"), "must have the columns"),
    ],
)
def test_one_wrong_line_imports_nothing(start, spoil, cause):
    with start(classes=["ant", "bee"]) as session:
        session.export_questions("q.csv", 3)
        spoil(fill("q.csv", ["ant", "bee", "ant"])).to_csv("q.csv", index=False)
        with pytest.raises(InputError, match=cause):
            session.import_answers("q.csv")
        assert session.answers == {}


def test_classes_that_look_like_gaps_numbers_or_formulas_come_back(start):
    with start(classes=["NA", "-", "1", "007", "=x"]) as session:
        rows = session.export_questions("q.csv", 5)
        fill("q.csv", ["NA", "-", "1.0", "007", "'=x"])
        session.import_answers("q.csv")
        assert session.answers == dict(zip(rows, ["NA", "-", "1", "007", "=x"], strict=True))


def test_an_export_replaces_nothing_and_runs_nothing(start):
    TABLE.assign(**{"=1+1": "=cmd()", "answer": "mine"}).to_csv("t.csv", index=False)
    Path("link.csv").symlink_to("t.csv")
    with start() as session:
        session.export_questions("q.xlsx", 2)
        session.export_questions("q.csv", 2)
        with pytest.raises(InputError, match="may hold answers"):
            session.export_questions("q.csv", 2)
        with pytest.raises(InputError, match="is the data itself"):
            session.export_questions("link.csv", 2, force=True)
    cells = [cell for line in openpyxl.load_workbook("q.xlsx").active for cell in line]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}
    assert "'=cmd(),mine" in Path("q.csv").read_text()


def test_a_workbook_shows_each_image(start):
    draw_marks("oxox").save("page.png")
    with start(source="page.png") as session:
        assert session.export_questions("q.xlsx", 9) == [0, 1, 2, 3]
    assert len(openpyxl.load_workbook("q.xlsx").active._images) == 4


def test_new_classes_that_differ_in_case_stay_apart_only_for_characters(start):
    draw_marks("oxoxox").save("page.png")
    for source, classes in ("t.csv", ["o", "x"]), ("page.png", ["O", "o", "x"]):
        with start(source=source) as session:
            session.export_questions("q.csv", 4, force=True)
            fill("q.csv", ["o", "O", "o", "x"])
            session.import_answers("q.csv")
            assert sorted(entry.name for entry in session.status().classes) == classes
