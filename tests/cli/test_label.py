"""`qurious label` through a pipe and at a terminal."""

import io
import json
import os
import pty
import re
import select
import signal
import sys
import termios
import time

import pandas as pd
import pytest
from labelling_data import HOSTILE, TABLE, draw_marks
from PIL import Image

from qurious import load
from qurious.cli import main
from qurious.workflows.labelling import Labelling


@pytest.fixture
def label(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.assign(**{HOSTILE: f"{HOSTILE}\nRow 0"}).to_csv("t.csv", index=False)

    def label(*args, lines=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(lines))
        return invoke(["label", "t.csv", "--model", "kernel", *args])

    return label


def answers(source="t.csv"):
    with Labelling(source) as session:
        return session.answers


def test_piped_lines_answer_and_the_end_of_input_saves(label):
    lines = f"ant\r\n2\n\nbea\n:skip\nant\n:undo\n+{HOSTILE}\n:fix 999 ant\n:fix 0\n1"
    code, out, err = label("--classes", "ant, bee", lines=lines)
    asked = list(dict.fromkeys(map(int, re.findall(r"(?m)^Row (\d+) ", err))))
    expected = dict(zip(asked, ["ant", "bee", None, HOSTILE], strict=False)) | {0: "ant"}
    assert (code, answers()) == (0, expected)
    assert "'bea' is not a class" in err
    assert "row must be from 0 to 119" in err
    assert "4 answered, 1 skipped" in out
    assert "\x1b" not in out + err
    assert "\nRow 0\n" not in err
    code, out, err = label("--json", lines=":quit\nant\n")
    assert json.loads(out)["cost"]["labels"] == 4
    assert int(re.search(r"(?m)^Row (\d+) ", err)[1]) not in expected


def test_piped_lines_change_the_classes(label):
    lines = ':rename 1 "red ant"\n:merge bee\n:merge bee cat\n:remove dog\n:undo\nANT\n'
    code, _, err = label("--classes", "ant,bee,cat,dog", lines="1\n2\n4\n" + lines)
    assert (code, list(answers().values())) == (0, ["red ant", "cat", "dog", "red ant"])
    assert "Write :merge OLD INTO" in err
    assert "Undid removing the class dog." in err


def test_no_input_writes_nothing(label, tmp_path):
    assert label()[0] == 0
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_export_then_import_and_export_again(label):
    first = json.loads(label("--export", "1.csv", "--batch-size", "4", "--json")[1])["exported"]
    pd.read_csv("1.csv").assign(answer=list("pnpn")).to_csv("1.csv", index=False)
    code, out, _ = label("--import", "1.csv", "--export", "2.xlsx")
    assert (code, answers()) == (0, dict(zip(first, "pnpn", strict=True)))
    assert "labelled.csv" in out
    assert "Wrote 20 questions" in out
    assert label("--export", "1.csv")[0] == label("--web", "--export", "3.csv")[0] == 2


def at_a_terminal(source, presses):
    """Send each press once the command waits for one. Returns its exit code and all it drew."""
    child, terminal = pty.fork()
    if child == 0:
        try:
            os.environ.update(TERM="xterm", COLUMNS="100", LINES="30")
            sys.stdin, sys.stdout, sys.stderr = (
                os.fdopen(n, mode, encoding="utf-8") for n, mode in enumerate("rww")
            )
            main(["label", source, "--model", "kernel"])
        except SystemExit as stop:
            os._exit(stop.code)
        finally:
            os._exit(1)
    drawn, deadline = b"", time.monotonic() + 60
    try:
        for press in [*presses, None]:
            seen = len(drawn)
            while time.monotonic() < deadline:
                if select.select([terminal], [], [], 0.02)[0]:
                    drawn += os.read(terminal, 1 << 16)
                elif press and len(drawn) > seen:
                    by_line = bool(termios.tcgetattr(terminal)[3] & termios.ICANON)
                    if by_line == press.endswith("\n"):
                        os.write(terminal, press.encode())
                        break
        os.kill(child, signal.SIGKILL)
    except OSError:  # the terminal has closed
        pass
    os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), drawn.decode()


def test_one_key_answers_at_a_terminal(label):
    presses = ["a", "nt\n", "+", "bee\n", "1", " ", "1", "\x7f", "2", "/", "7\n", "2", "?", "\x1b"]
    code, drawn = at_a_terminal("t.csv", presses)
    assert (code, list(answers().values())) == (0, ["ant", "bee", "ant", None, "bee", "bee"])
    assert r"[/b]\x1b[2J" in drawn
    assert "]\x1b[2J" not in drawn


def test_a_terminal_asks_about_new_names_and_edits_classes(label):
    presses = ["+", "Gentoo\n", "+", "Gento\n", "\r", "\r", "King\n", "n", "+", "Adelie\n"]
    presses += ["=", "2\n", "r", "A d\n", "+", "x y\n", "=", "x y\n", "m", "1\n", "\x1b"]
    code, drawn = at_a_terminal("t.csv", presses)
    assert (code, list(answers().values())) == (0, ["Gentoo", "Gentoo", "A d", "Gentoo"])
    assert "Merged x y (1 row) into Gentoo." in drawn


def test_a_terminal_draws_images_and_ctrl_c_keeps_the_answers(label):
    draw_marks("oxox").save("page.png")
    code, drawn = at_a_terminal("page.png", ["o", "\n", "o", "\x03"])
    assert (code, list(answers("page.png").values())) == (130, ["o", "o"])
    assert "█" in drawn


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [("COLORTERM", "truecolor", "38;2;200;30;10;48;2;200;30;10m▀"), ("NO_COLOR", "1", "░░░░")],
)
def test_a_terminal_draws_a_photo_in_colour_if_it_can(
    label, monkeypatch, tmp_path, variable, value, expected
):
    monkeypatch.setenv(variable, value)
    (tmp_path / "photos").mkdir()
    for number in range(3):
        Image.new("RGB", (60, 40 + number), (200, 30, 10)).save(f"photos/{number}.tif")
    assert expected in at_a_terminal("photos", ["\x1b"])[1]


def test_piped_numbers(label):
    code, out, err = label("--numeric", lines="1.5\nmany\n-2\n:skip\n")
    assert (code, list(answers().values())) == (0, ["1.5", "-2", None])
    assert "must be a plain number" in err
    assert "labelled.csv and" in out


def test_mitigation_is_turned_off_until_it_is_turned_on_again(label):
    def corrects(*options):
        label("--device", "nmr", *options, lines="+ant\n+bee\n")
        return bool(load("t-labels/model.qurious").device.mitigation)

    assert [corrects("--no-mitigation"), corrects(), corrects("--mitigation")] == [0, 0, 1]


def test_a_piped_key_is_said_to_be_one(label):
    err = label("--classes", "no,yes", lines="1\nyes\n:fix 0 2\n")[2]
    assert list(answers().values()) == ["no", "yes", "yes"]
    assert re.findall(r"called '(\w+)', so it is the key for '(\w+)'", err) == [
        ("1", "no"),
        ("2", "yes"),
    ]


def test_classes_that_are_digits_are_their_own_keys(label):
    assert "Warning" not in label("--classes", "0,1", lines="1\n0\n")[2]
    assert list(answers().values()) == ["1", "0"]
