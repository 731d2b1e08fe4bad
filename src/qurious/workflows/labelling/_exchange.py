"""Questions as a file for someone else to fill in, and their answers read back."""

from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import ImageOps

from qurious.data import Table, load_dataset, read_table
from qurious.errors import InputError
from qurious.store import write_atomically
from qurious.workflows._frames import with_columns
from qurious.workflows.labelling._classes import find_class, read_class
from qurious.workflows.labelling._history import History
from qurious.workflows.labelling._items import Items, Source
from qurious.workflows.labelling._numbers import read_number
from qurious.workflows.labelling._pictures import as_png
from qurious.workflows.labelling._results import Results, as_csv

MAX_QUESTIONS = 10_000
_SKIP = "skip"
_THUMBNAIL_PIXELS = 64


def check_export(given: Source, n: int, results: Results, force: bool) -> Path:
    path = Path(given).expanduser()
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"The file of questions must end in .csv or .xlsx, but was {str(path)!r}.")
    if not 1 <= n <= MAX_QUESTIONS:
        raise InputError(f"A file may hold 1 to {MAX_QUESTIONS:,} questions, but n was {n!r}.")
    results.refuse_data(path, "Export to another name.")
    if path.resolve() == results.table_path.resolve():
        raise InputError(f"{str(path)!r} is where the labelled table goes. Export to another name.")
    if path.exists() and not force:
        raise InputError(
            f"{str(path)!r} already exists, and may hold answers. Export to another name, "
            "or replace it with --force."
        )
    return path


def write_questions(
    path: Path, items: Items, rows: list[int], codes: Sequence[str], classes: Sequence[str]
) -> None:
    """Write each row's code, an empty answer, and the row itself."""
    added = {"question": [codes[row] for row in rows], "answer": ""}
    is_workbook = path.suffix.lower() == ".xlsx"
    if is_workbook and items.dataset.of_images:
        added["picture"] = ""
    frame = with_columns(items.cells(rows), added)
    frame = frame[[*added, *frame.columns[: -len(added)]]]
    write_atomically(path, _workbook(frame, items, rows, classes) if is_workbook else as_csv(frame))


def read_answers(
    path: Source, history: History, match_case: bool, on_note: Callable[[str], object]
) -> dict[str, str | None]:
    """The answers that are new, by their rows' codes. None is a skip.

    With `match_case`, new classes such as a and A stay apart.
    """
    if not Path(path).expanduser().is_file():
        raise InputError(f"There is no file called {str(path)!r} to import answers from.")
    table = read_table(path)
    if not (table.find("question") and table.find("answer")):
        raise InputError(
            f"{table.name} must have the columns 'question' and 'answer', as an exported file does."
        )
    as_written = ["answer"] if match_case else []
    data = load_dataset(Path(path), "answer", require_labels=False, categorical=as_written)
    answers: dict[str, str | None] = {}
    classes, column = history.classes, table.require("A column", "question")
    spelt = np.where(data.labelled, data.y.astype(str), "")
    for line, code in enumerate(map(str.lower, table.text(column))):
        if not (answer := _answer(table, line, str(spelt[line]), classes, history)):
            continue
        if code not in history.rows:
            problem = "is not a question of this run. Give the data and --out that it came from."
            raise table.error(column, line, problem)
        label = None if answer == _SKIP and answer not in classes else answer
        if answers.setdefault(code, label) != label:
            raise table.error(column, line, "has two different answers. Keep one.")
    # A file that is imported again, with more filled in, must not undo later corrections.
    new = {
        c: label for c, label in answers.items() if (history.rows[c], label) not in history.imported
    }
    corrected = sum(history.labels.get(history.rows[c], label) != label for c, label in new.items())
    remarks = {
        "left blank" + " or of a removed class" * (None in history.former.values()): len(
            set(table.text(column)) - {""}
        )
        - len(answers),
        "imported before": len(answers) - len(new),
        "in place of an earlier label": corrected,
    }
    details = "".join(f"; {n:,} {remark}" for remark, n in remarks.items() if n > 0)
    on_note(f"Answers taken from {table.name}: {len(new):,}{details}.")
    if added := classes[len(history.classes) :]:
        on_note(f"New classes: {', '.join(map(repr, added))}.")
    return new


def _answer(table: Table, line: int, spelt: str, classes: list[str], history: History) -> str:
    """A number, a class that joins `classes` if it is new, the word for a skip, or nothing."""
    column = table.require("A column", "answer")
    cell = table.texts[column].cell(line)
    # The cell comes first, since a class may be called NA or "-", which elsewhere mark a gap.
    if known := cell and find_class(cell, classes):
        return known
    # The file may be older than a change to the classes. A removed class's rows count as blank.
    if former := cell and find_class(cell, list(history.former)):
        return history.former[former] or ""
    if not spelt or spelt.casefold() == _SKIP:
        return _SKIP if cell.casefold() == _SKIP else ""
    if history.numeric:
        try:
            return read_number(cell)
        except InputError as error:
            raise table.error(column, line, f"cannot be taken. {error}") from None
    if (name := read_class(spelt, classes, history.closed)) is None:
        listed = ", ".join(map(repr, classes[:20]))
        problem = f"is not one of the classes, {listed}. Correct it, or add it with --class."
        raise table.error(column, line, problem)
    if name not in classes:
        classes.append(name)
    return name


def _workbook(frame: pd.DataFrame, items: Items, rows: list[int], classes: Sequence[str]) -> bytes:
    from xlsxwriter import Workbook

    with Workbook(file := BytesIO(), {"in_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet("Questions"), workbook.add_format({"bold": True})
        # As text, so that an answer such as 007 or 1-2 stays as it is typed.
        to_fill = workbook.add_format({"num_format": "@", "bg_color": "#FFF8DC", "border": 7})
        for column, name in enumerate(frame.columns):
            sheet.write_string(0, column, name, bold)
            for line, cell in enumerate(frame[name], 1):
                if name == "answer":
                    sheet.write_blank(line, column, None, to_fill)
                else:
                    sheet.write_string(line, column, _encodable(str(cell)))
        sheet.set_column(0, frame.shape[1], 18)
        sheet.freeze_panes(1, 2)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        choices = [*classes, _SKIP]
        # Excel keeps a list as one quoted string of 255 characters at most, split at commas.
        if classes and len(text := " ".join(choices)) <= 255 and not set(text) & set(',"='):
            menu = {"validate": "list", "source": choices, "error_type": "warning"}
            sheet.data_validation(1, 1, len(rows), 1, menu)
        for line, row in enumerate(rows, 1):
            if picture := items.picture(row):
                png = as_png(ImageOps.contain(picture, (_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS)))
                sheet.set_row_pixels(line, _THUMBNAIL_PIXELS + 4)
                sheet.insert_image(line, 2, "row.png", {"image_data": BytesIO(png)})
    return file.getvalue()


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
