"""Labelling by lines of text, for pipes and scripts. The terminal adds keys and a screen to it."""

import shlex
import sys

from qurious.cli._terminal import say
from qurious.errors import InputError
from qurious.workflows.labelling import Labelling, Question, Status

# A first letter stands for the first command that has it.
_COMMANDS = ("skip", "undo", "add", "fix", "review", "quit", "rename", "merge", "remove")
_CLASS_CHANGES = {"rename": "OLD NEW", "merge": "OLD INTO", "remove": "NAME"}


class Lines:
    """Asks on standard error, and takes one answer or command from each line of input."""

    # A script can wait, and wants the same questions each time.
    patience: float | None = None
    hint = (
        "Type a class or its key, +NAME for a new one, :skip, :undo, :fix ROW, :rename OLD NEW, "
        ":merge OLD INTO, :remove NAME, :review or :quit."
    )

    def __init__(self, session: Labelling) -> None:
        self.session = session
        self.revisits: list[tuple[int, str]] = []
        self.numeric = session.items.numeric
        if self.numeric and self.hint:
            self.hint = "Type a number, :skip, :undo, :fix ROW or :quit."

    def run(self) -> None:
        """Go on until the user quits, the input ends, or there is nothing more to ask."""
        while True:
            if self.revisits:
                row, remark = self.revisits[0]
                question: Question | None = self.session.show(row)
            else:
                question, remark = self.session.question(self.patience), ""
            if (line := self.prompt(question, remark, self.session.status())) is None:
                return
            try:
                if self._execute(line.strip(), question) == "quit":
                    return
            except InputError as error:
                self.tell(f"{error} {self.hint}")

    def prompt(self, question: Question | None, remark: str, status: Status) -> str | None:
        """Show the question, and return the reply. None ends the session."""
        if question is None:
            return None
        keys = "  ".join(f"[{key}] {name}" if key else name for name, key, _ in status.classes)
        lines = [
            "",
            f"{status.progress}; {status.spent}",
            status.accuracy and f"Accuracy so far: {status.accuracy}",
            status.rmse and f"Error so far: {status.rmse}",
            status.advice,
            f"Row {question.row} ({question.place})",
            *(f"  {name}: {cell}" for name, cell in question.fields),
            remark or None,
            "Value?" if self.numeric else f"Class? {keys or 'Type its name.'}",
        ]
        say("\n".join(line.replace("\n", "\\n") for line in lines if line is not None))
        return self.read_line()

    def read_line(self) -> str | None:
        if sys.stdin is None:
            return None
        try:
            return sys.stdin.readline().removeprefix("\ufeff") or None
        except UnicodeDecodeError:
            raise InputError(f"The answers must be {sys.stdin.encoding} text.") from None

    def tell(self, message: str) -> None:
        say(message)

    def _execute(self, line: str, question: Question | None) -> str | None:
        session = self.session
        command, argument = self._parse(line)
        if command == "undo":
            session.undo()
            self.revisits.clear()
            self.tell(session.last_change)
        elif command == "add":
            session.add_class(argument)
            self.tell(session.last_change)
        elif command in _CLASS_CHANGES:
            self._change_class(command, argument)
        elif command == "fix":
            self._fix(*argument.split(maxsplit=1))
        elif command == "review":
            self.revisits = [
                (row, f"You said {label!r}; the model suggests {other!r} ({chance:.0%}).")
                for row, label, other, chance in session.doubts()
            ]
            self.tell(f"Labels that the model doubts: {len(self.revisits):,}.")
        elif command == "skip" and self.revisits:
            del self.revisits[0]
        elif question and command in ("skip", "new", "answer"):
            label = self._interpret(argument) if command == "answer" else argument
            self._answer(question.row, None if command == "skip" else label)
            del self.revisits[:1]
        return command

    def _parse(self, line: str) -> tuple[str | None, str]:
        """A class's own name or key always wins, so any name can be answered."""
        classes = self.session.status().classes
        if not line:
            return None, ""
        if any(line in (name, key) for name, key, _ in classes):
            return "answer", line
        if line.startswith("+") and line[1:]:
            return "new", line[1:]
        if line in ("skip", "undo", "quit"):
            return line, ""
        if not line.startswith(":"):
            return "answer", line
        word, _, argument = line[1:].partition(" ")
        for command in _COMMANDS:
            if word in (command, command[0]):
                return command, argument
        raise InputError(f"{line!r} is not a command.")

    def _change_class(self, command: str, argument: str) -> None:
        session, usage = self.session, _CLASS_CHANGES[command]
        try:
            names = shlex.split(argument)
        except ValueError:  # a quotation mark that is not closed
            names = []
        if len(names) != len(usage.split()):
            raise InputError(
                f"Write :{command} {usage}, with double quotes around a name that has spaces or "
                "an apostrophe."
            )
        getattr(session, f"{command}_class")(*names)
        self.revisits.clear()  # their remarks use the old names
        self.tell(session.last_change)

    def _fix(self, number: str = "", label: str = "") -> None:
        if not (number.isdecimal() and len(number) < 10):
            raise InputError(f"The row to correct must be a number, but it was {number!r}.")
        question = self.session.show(int(number))
        if label:
            self._answer(question.row, self._interpret(label))
        else:
            now = "no label" if question.label is None else f"the label {question.label!r}"
            self.revisits.insert(0, (question.row, f"It has {now}. A skip leaves it so."))

    def _interpret(self, text: str) -> str:
        """Say when `text` is a key, since a script that sends 1 may well mean another class."""
        label, classes = self.session.interpret(text), self.session.status().classes
        if any((name, key) == (label, text) and name != key for name, key, _ in classes):
            self.tell(f"Warning: no class is called {text!r}, so it is the key for {label!r}.")
        return label

    def _answer(self, row: int, label: str | None) -> None:
        self.session.answer(row, label)
        self.tell(self.session.last_change)
