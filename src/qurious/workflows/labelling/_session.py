"""A person answers questions, and nothing that they say is ever lost."""

import gc
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

from qurious.devices import Budget
from qurious.errors import InputError, TooLargeError, check_source
from qurious.store import RunFile, log_event
from qurious.workflows._output import RUN_FILE, check_output
from qurious.workflows.labelling._accuracy import estimate, estimate_rmse
from qurious.workflows.labelling._classes import MAX_CLASSES, as_labels, class_name, find_class
from qurious.workflows.labelling._exchange import check_export, read_answers, write_questions
from qurious.workflows.labelling._history import Event
from qurious.workflows.labelling._items import Source
from qurious.workflows.labelling._keys import Keyboard
from qurious.workflows.labelling._label_errors import Doubt
from qurious.workflows.labelling._messages import describe
from qurious.workflows.labelling._numbers import read_number
from qurious.workflows.labelling._pictures import as_png
from qurious.workflows.labelling._questions import Chooser, Selection
from qurious.workflows.labelling._results import LabelResult, Results
from qurious.workflows.labelling._setup import Setup, default_folder
from qurious.workflows.labelling._status import Class, Question, Status
from qurious.workflows.labelling._trainer import TrainingData

#: The seconds that a question waits for training. A person does not notice a tenth.
PATIENCE = 0.1
# A model that cannot run on its device fails within this time, before any answer is asked for.
_START_SECONDS = 3.0
# The progress bar's goal: the benchmarks' sets are learnt from about 20 labels a class.
_GOAL_PER_CLASS, _MAX_GOAL = 20, 200
_GOAL_FOR_NUMBERS = 60


class Labelling:
    """Ask a person about the most useful rows, and let a model label the others.

    This is the library behind `qurious label`. Each answer is saved at once in `out`/run.sqlite,
    and a later `Labelling` of the same data goes on from there. A setting that is None keeps the
    value that the run had before, or else its default. Use it in a `with` block, from one thread
    at a time. The model is trained in the background.

    Parameters
    ----------
    source
        A table, a folder of images, a built-in set, or one or more scanned pages.
    label
        The column of labels. It may be absent, or partly filled.
    classes
        The names that are expected. More can be added later.
    numeric
        Whether the answers are numbers to predict. By default they are classes, unless the column
        already holds what `learn` would take for a numeric target.
    pages
        Whether a folder's images are pages, to be cut into characters.
    model, n_qubits, strategy, device, shots, mitigation, seed
        As for `qurious.workflows.learn`. Answers are kept if they change.
    max_labels
        Ask no more once this many rows are answered.
    check_share
        The share of the questions that are drawn at random, to estimate the accuracy. It is a
        quarter by default, from the tenth label on.
    budget
        Hard limits on circuits, shots, device time and jobs, the final predictions included. They
        count what the present model spends or, on a paid device or a real bench, the whole run.
    out
        The run's folder. By default it is the data's name followed by "-labels".
    accept_changes
        Go on though the data has changed, with the answers that still match a row.
    force
        Replace results in `out` that this run did not write, or that were edited since.
    read_options
        Options for `qurious.data.load_dataset`, such as `sheet` or `ignore`.
    on_note
        Called with each remark about the data or the run.

    Attributes
    ----------
    last_change
        A sentence that says what the latest answer, undo or change of a class did.

    Raises
    ------
    InputError
        If the data cannot be read or has changed, or `out` holds something else.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> truth = load_iris().target_names[load_iris().target]
    >>> with Labelling("iris", max_labels=6) as session:
    ...     while question := session.question():
    ...         session.answer(question.row, truth[question.row])
    ...     result = session.finish()
    >>> result.status.progress
    '6 answered, of 150 rows'
    """

    def __init__(
        self,
        source: Source | Sequence[Source],
        label: str | None = None,
        *,
        classes: Sequence[str] = (),
        numeric: bool | None = None,
        pages: bool | None = None,
        model: str | None = None,
        n_qubits: int | None = None,
        strategy: str | None = None,
        device: str | None = None,
        shots: int | None = None,
        mitigation: bool | None = None,
        seed: int | None = None,
        max_labels: int | None = None,
        check_share: float | None = None,
        budget: Budget | None = None,
        out: Source | None = None,
        accept_changes: bool = False,
        force: bool = False,
        read_options: Mapping[str, Any] | None = None,
        on_note: Callable[[str], object] = lambda note: None,
    ) -> None:
        if getattr(source, "ndim", 1) > 1:  # a DataFrame would pass for a list of column names
            check_source(source)
        sources = [source] if isinstance(source, str | PathLike) else list(source)
        folder = default_folder(sources[0]) if out is None else Path(out).expanduser()
        limits = {f"max_{name}": limit for name, limit in vars(budget or Budget()).items()}
        caps = [cap for cap in (max_labels, limits.pop("max_labels")) if cap is not None]
        given = {"label": label, "pages": pages, "model": model, "qubits": n_qubits, **limits}
        given |= {"strategy": strategy, "device": device, "shots": shots, "seed": seed}
        given |= {"check_share": check_share, "read": read_options, "mitigation": mitigation}
        names = [class_name(str(name)) for name in classes]
        if names and numeric:
            raise InputError("A numeric target has no classes. Leave out one or the other.")
        given["numeric"] = False if names else numeric
        check_output(folder / RUN_FILE, force=True)
        with ExitStack() as stack:
            self._file = stack.enter_context(RunFile(folder / RUN_FILE))
            self._setup = setup = Setup(self._file, sources, given, accept_changes, on_note)
            self.items, self._history, settings = setup.items, setup.history, setup.settings
            self.device: str = setup.device.description
            self._results = Results(setup, force, on_note)
            self._chooser = Chooser(
                self._history, len(self.items), settings["check_share"], settings["seed"]
            )
            self._max_labels, self._on_note = min(caps, default=None), on_note
            self._current: Selection | None = None
            self.last_change = ""
            self._trainer = stack.enter_context(closing(setup.start_trainer()))
            if self._trainer.wait(_START_SECONDS) and self._trainer.failure:
                raise self._trainer.failure
            setup.save_changes()
            # The same command, run again, must not bring back a class that was renamed or removed.
            met = {*self._history.classes, *self._history.former}
            if names := [name for name in names or self.items.classes if name not in met]:
                self._commit({"do": "declare", "classes": names})
            # A full garbage collection would visit every library's objects, and delay a question.
            gc.freeze()
            stack.callback(gc.unfreeze)
            self._retrain()
            self._close = stack.pop_all().close

    @property
    def version(self) -> int:
        """A number that grows with each change, so that a view can tell that it is out of date."""
        return self._history.version

    @property
    def answers(self) -> dict[int, str | None]:
        """The person's label for each row, oldest first. None is a skip."""
        return dict(self._history.answers)

    @property
    def keyboard(self) -> Keyboard:
        """What each key and each typed name means, until the classes next change."""
        return Keyboard(self._history, self.items)

    def question(self, patience: float | None = PATIENCE) -> Question | None:
        """Return the open `Question`, or None if there is no more to ask.

        After `patience` seconds it settles for the choice of an earlier model. With None it waits,
        so one seed and the same answers give the same questions.
        """
        if self._current is None and not self._stop_reason():
            if patience is None or self._trainer.step_seconds < patience:  # it may finish in time
                self._trainer.wait(patience)
            if not self._stop_reason():
                [self._current] = self._chooser.choose(self._trainer.proposals, 1)
        return None if self._current is None else self.show(self._current.row)

    def show(self, row: int) -> Question:
        """Return any row as a `Question`."""
        items, row = self.items, self._checked(row)
        return Question(row, items.place(row), items.fields(row), self._history.labels.get(row))

    def png(self, row: int, *, context: bool = False) -> bytes | None:
        """Return the row's image as a PNG file, or None. `context` shows a character's line too."""
        picture = self.items.picture(self._checked(row), context=context)
        return None if picture is None else as_png(picture)

    def interpret(self, text: str) -> str:
        """Return the label that typed `text` means. A likely typo raises `InputError`."""
        return self.keyboard.interpret(text)

    def answer(self, row: int, label: object) -> None:
        """Label any row, or correct it. A name that is new adds a class. None skips the row."""
        code, event = self._setup.codes[self._checked(row)], Event(do="answer")
        name = None if label is None else class_name(str(label))
        if name and self.items.numeric:
            name = read_number(name)
        event["answers"] = {code: name and (find_class(name, self._history.classes) or name)}
        if (current := self._current) and current.row == row and current.prediction is not None:
            event["guesses"] = {code: current.prediction}
        self._commit(event)

    def skip(self, row: int) -> None:
        """Leave a row to the model, and never ask about it again."""
        self.answer(row, None)

    def add_class(self, name: str) -> None:
        """Add a class that has no rows yet, unless it is there already."""
        if self.items.numeric:
            raise InputError("A numeric target has no classes.")
        if known := find_class(name, self._history.classes):
            self.last_change = f"{known} is a class already."
        else:
            self._commit({"do": "class", "classes": [class_name(name)]})

    def rename_class(self, name: str, new_name: str) -> None:
        """Give a class another name, in every label. Raises `InputError` if that one is taken."""
        old, new = self.keyboard.require(name), class_name(new_name)
        if taken := find_class(new, [other for other in self._history.classes if other != old]):
            raise InputError(
                f"{taken!r} is a class already. Merge the two, or choose another name."
            )
        if new == old:
            raise InputError(f"{old!r} has that name already.")
        self._commit({"do": "replace", "old": old, "new": new})

    def merge_class(self, name: str, into: str) -> None:
        """Give all of a class's rows to another. Raises `InputError` unless both are classes."""
        old, new = self.keyboard.require(name), self.keyboard.require(into)
        if new == old:
            raise InputError(f"{old!r} cannot be merged into itself.")
        self._commit({"do": "replace", "old": old, "new": new})

    def remove_class(self, name: str) -> None:
        """Remove a class. Its rows lose their labels, and may be asked about again."""
        self._commit({"do": "replace", "old": self.keyboard.require(name), "new": None})

    def undo(self) -> None:
        """Take back the last answer, skip or change of a class. An answer's question comes back."""
        if (event := self._history.last) is None:
            raise InputError("There is nothing to undo.")
        self._commit({"do": "undo"})
        self.last_change = describe(event, self._history).undone
        for code in event.get("answers", ()):
            if (row := self._history.rows.get(code)) is not None and self._history.is_open(row):
                self._current = Selection(row, event.get("guesses", {}).get(code))

    def status(self) -> Status:
        """Return how the run stands, without waiting for training."""
        history, trainer, numeric = self._history, self._trainer, self.items.numeric
        counts, n_answered = Counter(history.labels.values()), history.n_answered
        n_given = len(history.labels) - n_answered
        wanted = _GOAL_FOR_NUMBERS if numeric else _GOAL_PER_CLASS * max(len(counts), 2)
        goal = max(min(wanted, _MAX_GOAL) - n_given, _GOAL_PER_CLASS)
        checks = [
            (history.labels[r], prediction)
            for r, prediction in history.predictions.items()
            if r in history.labels
        ]
        return Status(
            n_rows=len(self.items),
            n_given=n_given,
            n_skipped=len(history.answers) - n_answered,
            n_exported=len(history.exported),
            goal=min(self._max_labels or goal, len(self.items) - n_given),
            classes=[Class(n, key, counts[n]) for n, key in self.keyboard.keys.items()],
            accuracy=None if numeric else estimate(checks),
            rmse=estimate_rmse(checks) if numeric else None,
            cost=replace(trainer.cost, labels=n_answered),
            training=not trainer.wait(0),
            advice=trainer.proposals.advice,
            stop_reason=None if self._current else self._stop_reason(),
        )

    def doubts(self) -> list[Doubt]:
        """Return the labels that the model doubts, worst first. Numbers are never doubted.

        A label that is answered in the same way again is confirmed, and is doubted no more.
        """
        return self._results.doubts(self._trainer)

    def export_questions(self, path: Source, n: int, *, force: bool = False) -> list[int]:
        """Write up to `n` questions to a CSV or xlsx file, and return their rows.

        They are not asked again while others are left. `force` replaces a file that is in the way.
        """
        path = check_export(path, n, self._results, force)
        self._trainer.call(lambda: None)
        if reason := self._stop_reason():
            raise InputError(f"There is no question to export. {reason}")
        if self._max_labels is not None:
            n = min(n, self._max_labels - self._history.n_answered)
        checks = self._chooser.upcoming(self._chooser.n_checks(n))
        choices = self._chooser.choose(self._trainer.ask(n, checks), n)
        # In the data's order, which is handy at a bench and hides which rows are checks.
        rows, codes = sorted(choice.row for choice in choices), self._setup.codes
        write_questions(path, self.items, rows, codes, self._history.classes)
        predictions = {
            codes[row]: prediction for row, prediction in choices if prediction is not None
        }
        self._commit(
            {"do": "export", "asked": [codes[row] for row in rows], "guesses": predictions}
        )
        return rows

    def import_answers(self, path: Source) -> int:
        """Take the new answers in an exported file, and return their number.

        If one is wrong, it takes none and raises `InputError`.
        """
        answers = read_answers(
            path, self._history, bool(self.items.dataset.characters), self._on_note
        )
        if answers:
            self._commit({"do": "import", "answers": answers})
        return len(answers)

    def finish(self) -> LabelResult:
        """Write the model and the labelled table, and return what was written.

        More answers may follow. If too few labels are left for a file that an earlier session
        wrote, that one gets the ending ".old".
        """
        return self._results.write(self._trainer, self.status)

    def close(self) -> None:
        """Stop the training and close the run file. The `with` block does this."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _commit(self, event: Event) -> None:
        names = {
            *self._history.classes,
            *event.get("classes", ()),
            *event.get("answers", {}).values(),
        }
        if not self.items.numeric and len(names - {None}) > MAX_CLASSES:
            raise TooLargeError(f"A run may have {MAX_CLASSES} classes at most.")
        log_event(self._file, event)
        self.last_change, naming = describe(event, self._history).done, self._history.naming
        self._history.add(event)
        if self._current and not self._history.is_open(self._current.row):
            self._current = None
        if self._current and naming != self._history.naming:  # its prediction has an old name
            self._current = Selection(self._current.row)
        self._retrain()

    def _retrain(self) -> None:
        history, spelling = self._history, as_labels(self._history.classes)
        value = float if history.numeric else spelling.get
        labels = {row: value(name) for row, name in history.labels.items()}
        withheld = frozenset(history.answers.keys() - labels.keys() | history.exported)
        upcoming = self._chooser.upcoming(8)
        self._trainer.update(TrainingData(labels, withheld, upcoming, history.naming))

    def _stop_reason(self) -> str | None:
        history, trainer = self._history, self._trainer
        if trainer.failure:
            return str(trainer.failure)
        if len(history.labels.keys() | history.answers.keys()) == len(self.items):
            return "No row is left to ask about."
        if self._max_labels is not None and history.n_answered >= self._max_labels:
            return f"It reached the limit of {self._max_labels:,} labels."
        return trainer.proposals.stop_reason

    def _checked(self, row: int) -> int:
        if isinstance(row, bool) or not (isinstance(row, Integral) and 0 <= row < len(self.items)):
            raise InputError(f"row must be from 0 to {len(self.items) - 1:,}, but it was {row!r}.")
        return int(row)
