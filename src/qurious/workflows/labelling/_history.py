"""What a person has said so far. It is rebuilt from the run file's log, event by event."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from qurious.workflows.labelling._classes import find_class, natural_order

Event = dict[str, Any]

_UNDOABLE = ("answer", "class", "replace")


class History:
    """The state after some events. Events name rows by their codes; here rows are positions.

    Attributes
    ----------
    numeric
        Whether the labels spell numbers. There are then no classes.
    places
        The classes in the order that they were met. One that is gone leaves None in its place, so
        that the others keep their keys. `closed` says that the user has listed them.
    former
        What each class that is gone has become: another name, or None if it was removed.
    naming
        Grows whenever a name may have changed its meaning.
    labels
        Each row's current label, given or answered.
    answers
        The person's own, oldest first; None is a skip.
    confirmed
        Rows that were given the same label twice, and so are doubted no more.
    exported
        Rows that are out for labelling elsewhere.
    predictions
        For rows drawn at random, what the model predicted before they were answered.
    unmatched
        The codes of answered rows that are no longer in the data.
    """

    def __init__(
        self,
        codes: Sequence[str],
        given: Mapping[int, str],
        log: Iterable[Event],
        numeric: bool = False,
    ) -> None:
        self.rows = {code: row for row, code in enumerate(codes)}
        self.numeric, self._given = numeric, given
        self._given_classes = set() if numeric else set(given.values())
        self._events: list[Event] = []
        self.version = self.naming = 0
        for event in log:
            self._record(event)
        self._rebuild()

    @property
    def last(self) -> Event | None:
        """The event that an undo would take back. An export or an import cannot be undone."""
        undoable = self._events and self._events[-1]["do"] in _UNDOABLE
        return self._events[-1] if undoable else None

    @property
    def classes(self) -> list[str]:
        return list(filter(None, self.places))

    @property
    def n_answered(self) -> int:
        return sum(label is not None for label in self.answers.values())

    def is_open(self, row: int) -> bool:
        """Whether the row may still be asked about."""
        return not (row in self.labels or row in self.answers or row in self.exported)

    def renamed(self, text: str) -> str | None:
        """The present name of the class that was once called `text`, if there is one."""
        return self.former.get(find_class(text, list(self.former)) or "")

    def add(self, event: Event) -> None:
        self._record(event)
        if event["do"] == "undo":
            self._rebuild()
        else:
            self._apply(event)

    def _record(self, event: Event) -> None:
        self.version += 1
        if event["do"] == "undo":
            event = self._events.pop()
        else:
            self._events.append(event)
        self.naming += event["do"] == "replace"

    def _rebuild(self) -> None:
        self.places: list[str | None] = [*sorted(self._given_classes, key=natural_order)]
        self.closed = len(self.places) > 1
        self.former: dict[str, str | None] = {}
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
        if event["do"] == "replace":
            self._replace(event["old"], event["new"])
        answers = {code: self._unquoted(name) for code, name in event.get("answers", {}).items()}
        for name in *event.get("classes", ()), *answers.values():
            if name is not None:
                self._admit(name)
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

    def _admit(self, name: str) -> None:
        if not self.numeric and name not in self.places:
            self.places.append(name)
            self.former.pop(name, None)

    def _replace(self, old: str, new: str | None) -> None:
        """Rename a class, merge it into another or, if `new` is None, remove it."""
        if old not in self.places:  # it came with data that has since changed
            return
        self.places[self.places.index(old)] = None if new in self.places else new
        self.former = {k: new if now == old else now for k, now in self.former.items() if k != new}
        self.former[old] = new
        rows = [row for row, label in self.labels.items() if label == old]
        if new is None:
            for row in rows:
                del self.labels[row]
                self.answers.pop(row, None)
                self.confirmed.discard(row)
            return
        self.labels |= dict.fromkeys(rows, new)
        self.answers |= {row: new for row in rows if row in self.answers}
        self.predictions |= {row: new for row, name in self.predictions.items() if name == old}
        self.imported |= {(row, new) for row, label in self.imported if label == old}
