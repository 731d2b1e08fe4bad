"""Labelling at a terminal: one screen for each question, and one key for each answer."""

import shlex
from io import BytesIO

import typer
from PIL import Image
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from qurious.cli._label_lines import Lines
from qurious.cli._pictures import in_blocks, in_colour, in_shades
from qurious.cli._terminal import inert
from qurious.errors import InputError
from qurious.workflows.labelling import PATIENCE, Labelling, Question, Status

_KEYS = {" ": ":skip", "\x7f": ":undo", "\b": ":undo", "?": ":review", "\x1b": ":quit"}
_HINTS = {
    "Space": "skip",
    "Backspace": "undo",
    "Enter": "type",
    "+": "new class",
    "=": "edit classes",
    "/": "correct",
    "?": "review",
    "Esc": "finish",
}
_ABOUT_CLASSES = "+=?"
_LINES_AROUND = 12  # those of the screen that the row itself cannot use


class Keys(Lines):
    """Turns each key into the line that means the same."""

    patience = PATIENCE
    hint = ""

    def __init__(self, session: Labelling) -> None:
        super().__init__(session)
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._message = ""

    def run(self) -> None:
        # On the alternate screen, so that earlier notes are still there afterwards.
        with self._console.screen(hide_cursor=False):
            super().run()

    def prompt(self, question: Question | None, remark: str, status: Status) -> str | None:
        console = self._console
        with console:  # one write, so no flicker
            console.clear()
            console.print(self._screen(question, remark, status))
        self._message = ""
        try:
            return self._line(typer.getchar(), question, status)
        except EOFError:
            return None
        except InputError as error:
            self.tell(str(error))
            return ""

    def tell(self, message: str) -> None:
        self._message = message

    def _line(self, key: str, question: Question | None, status: Status) -> str:
        keyboard = self.session.keyboard
        if name := keyboard.presses.get(key):
            return name
        if key in _KEYS:
            return _KEYS[key]
        if key == "=" and not self.numeric:
            return self._edit_class(status)
        if key == "/":
            typed = self._type("Row to correct: ")
            return typed and f":fix {typed}"
        begins_a_name = key.isprintable() and (keyboard.spells or not status.classes)
        if question is None and key == "+":
            typed = self._type("New class: ")
            return typed and f":add {typed}"
        if question and key in ("\r", "\n", "+"):
            return self._name(question.row, "", new=key == "+")
        if question and begins_a_name:
            return self._name(question.row, key, new=True)
        raise InputError("That key has no class. + adds one.")

    def _name(self, row: int, first: str, *, new: bool) -> str:
        """Read a class's name, and ask before adding one that may be a slip."""
        is_class = new and not self.numeric
        typed = first + self._type(f"Label row {row} as{' the new class' * is_class}: {first}")
        if not typed:
            return ""
        name, needs_asking, likely = self.session.keyboard.match(typed, new=new)
        if not needs_asking:
            return f"+{name}"
        options = f"Enter uses {likely!r}, + adds it" if likely else "Enter adds it"
        key = self._choose(f"{name!r} is not a class. {options}, and any other key cancels.")
        chosen = {"\r": likely or name, "\n": likely or name, "+": name}.get(key)
        return f"+{chosen}" if chosen else ""

    def _edit_class(self, status: Status) -> str:
        if not (typed := self._type("Class to rename, merge or remove (its name or key): ")):
            return ""
        name = self.session.keyboard.require(typed)
        n_rows = next(entry.n_rows for entry in status.classes if entry.name == name)
        key = self._choose(
            f"{name!r} has {n_rows:,} of the labels. r renames it, m merges it into another, and x "
            "removes it and its labels. Any other key cancels."
        )
        if key == "x":
            return f":remove {shlex.quote(name)}"
        if key not in ("r", "m"):
            return ""
        command, prompt = ("rename", "New name: ") if key == "r" else ("merge", "Merge into: ")
        other = self._type(prompt)
        return other and f":{command} {shlex.join([name, other])}"

    def _choose(self, question: str) -> str:
        self._console.print(_text(question, "bold yellow"))
        return typer.getchar()

    def _type(self, prompt: str) -> str:
        self._console.print(prompt, end="")
        return (self.read_line() or "").strip()

    def _screen(self, question: Question | None, remark: str, status: Status) -> RenderableType:
        top = Table.grid(padding=(0, 2))
        top.add_row(
            ProgressBar(status.goal, status.cost.labels, 20), _text(status.progress, "bold")
        )
        estimate = status.rmse or status.accuracy or "not known yet"
        opening = "Type the value." if self.numeric else "Type the name of the first class."
        hints = [
            each for each in _HINTS.items() if not (self.numeric and each[0] in _ABOUT_CLASSES)
        ]
        if question is None:
            card = Panel(_text(f"{status.stop_reason} Esc writes the results."))
        else:
            title = _text(f"Row {question.row} ({question.place})")
            card = Panel(self._row(question), title=title, title_align="left", border_style="blue")
        keys = [
            Text.assemble((f" {key} " if key else "", "bold reverse"), " ", _text(name), f" ({n})")
            for name, key, n in status.classes
        ]
        recent = list(self.session.answers.items())[:-6:-1]
        earlier = ", ".join(f"row {row}: {label or 'skipped'}" for row, label in recent)
        return Group(
            top,
            _text(
                f"{'Error' if self.numeric else 'Accuracy'} {estimate}. Spent {status.spent}.",
                "dim",
            ),
            card,
            Columns(keys, padding=(0, 3)) if keys else Text(opening),
            *(_text(line, "bold yellow") for line in (remark, status.advice) if line),
            _text(self._message, "green"),
            _text(earlier and f"Earlier: {earlier}", "dim"),
            Text("  ").join(Text.assemble((k, "bold"), (f" {v}", "dim")) for k, v in hints),
        )

    def _row(self, question: Question) -> RenderableType:
        width, height = self._console.width - 4, max(self._console.height - _LINES_AROUND, 6)
        if png := self.session.png(question.row):
            picture = Image.open(BytesIO(png))
            if not self.session.items.dataset.photos:
                return in_blocks(picture, width, min(height, 20))
            is_rich = self._console.color_system in ("256", "truecolor")
            draw = in_colour if is_rich and not self._console.no_color else in_shades
            return draw(picture, width, height)
        return _fields(question.fields, width, height)


def _fields(fields: list[tuple[str, str]], width: int, height: int) -> RenderableType:
    """Names and cells, in as many columns as it takes to keep the keys on the screen."""
    n_columns = max(1, min(-(-len(fields) // height), width // 25))
    shown, grid = fields[: n_columns * height], Table.grid(padding=(0, 1))
    n_lines, room = -(-len(shown) // n_columns), width // n_columns - 2
    if n_columns > 1:
        cell_room = min(max(len(cell) for _, cell in shown), room // 2)
        for column_width in [room - cell_room, cell_room] * n_columns:
            grid.add_column(width=column_width, no_wrap=True)
    for line in range(n_lines):
        pairs = shown[line::n_lines]
        grid.add_row(*(t for name, cell in pairs for t in (_text(name, "dim"), _text(cell[:400]))))
    hidden = len(fields) - len(shown)
    return Group(grid, Text(f"and {hidden:,} more; --web shows all", "dim")) if hidden else grid


def _text(text: str, style: str = "") -> Text:
    return Text(inert(text).replace("\n", "\\n"), style)
