"""What a person has said so far. It is rebuilt from the run file's log, event by event."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from qurious.workflows.labelling._classes import natural_order

Event = dict[str, Any]


class History:
    """The state after some events. Events name rows by their codes; here rows are positions.

    Attributes:
        classes: in the order that they were met. `closed` says that the user has listed them.
        labels: each row's current label, given or answered.
        answers: the person's own, oldest first; None is a skip.
        confirmed: rows that were given the same label twice, and so are doubted no more.
        exported: rows that are out for labelling elsewhere.
        predictions: for rows drawn at random, what the model predicted before they were answered.
        unmatched: the codes of answered rows that are no longer in the data.
    """

    def __init__(self, codes: Sequence[str], given: Mapping[int, str], log: Iterable[Event]):
        self.rows = {code: row for row, code in enumerate(codes)}
        self._given, self._given_classes = given, set(given.values())
        self._events: list[Event] = []
        self.version = 0
        for event in log:
            self._record(event)
        self._rebuild()

    @property
    def last(self) -> Event | None:
        """The event that an undo would take back. An export or an import cannot be undone."""
        undoable = self._events and self._events[-1]["do"] in ("answer", "class")
        return self._events[-1] if undoable else None

    @property
    def n_answered(self) -> int:
        return sum(label is not None for label in self.answers.values())

    def is_open(self, row: int) -> bool:
        """Whether the row may still be asked about."""
        return not (row in self.labels or row in self.answers or row in self.exported)

    def add(self, event: Event) -> None:
        self._record(event)
        if event["do"] == "undo":
            self._rebuild()
        else:
            self._apply(event)

    def _record(self, event: Event) -> None:
        self.version += 1
        if event["do"] == "undo":
            self._events.pop()
        else:
            self._events.append(event)

    def _rebuild(self) -> None:
        self.classes = sorted(self._given_classes, key=natural_order)
        self.closed = len(self.classes) > 1
        self.labels = dict(self._given)
        self.answers: dict[int, str | None] = {}
        self.predictions: dict[int, str] = {}
        self.confirmed: set[int] = set()
        self.exported: set[int] = set()
        self.imported: set[tuple[int, str | None]] = set()
        self.unmatched: set[str] = set()
        for event in self._events:
            self._apply(event)

    def _unquoted(self, name: str | None) -> str | None:
        """The first release logged a given class such as 'yes' with its quotation marks."""
        return name.strip("'") if name and name.strip("'") in self._given_classes else name

    def _apply(self, event: Event) -> None:
        answers = {code: self._unquoted(name) for code, name in event.get("answers", {}).items()}
        for name in *event.get("classes", ()), *answers.values():
            if name is not None and name not in self.classes:
                self.classes.append(name)
        self.closed |= event["do"] == "declare" and len(self.classes) > 1
        self.exported.update(self.rows[c] for c in event.get("asked", ()) if c in self.rows)
        self.predictions |= {
            self.rows[code]: self._unquoted(name) or name
            for code, name in event.get("guesses", {}).items()
            if code in self.rows
        }
        for code, label in answers.items():
            if (row := self.rows.get(code)) is None:
                self.unmatched.add(code)
                continue
            if event["do"] == "import":
                self.imported.add((row, label))
            elif label is not None and label == self.labels.get(row):
                self.confirmed.add(row)
            self.answers[row] = label
            self.exported.discard(row)
            if label is None:
                self.labels.pop(row, None)
            else:
                self.labels[row] = label
