"""A session's results: the model, the whole table labelled, and the likely label errors."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qurious.data import write_csv
from qurious.errors import BudgetExceededError, InputError
from qurious.store import save, write_atomically
from qurious.workflows._frames import with_columns
from qurious.workflows._output import MODEL_FILE, check_output
from qurious.workflows.labelling._label_errors import (
    Doubt,
    cross_validated_proba,
    find_label_errors,
    leave_one_out_proba,
)
from qurious.workflows.labelling._setup import Setup
from qurious.workflows.labelling._status import Status
from qurious.workflows.labelling._trainer import BackgroundTrainer

Frames = Callable[[], Iterator[pd.DataFrame]]
Columns = tuple[NDArray, dict[str, NDArray]]  # the predicted labels, and the columns about them

# With more labels, training five more models would keep the user waiting.
_MAX_CROSS_VALIDATED = 1_000
_RARE_ADVICE = (
    "If a class is rare, answer more questions, or label some rows that you know have it."
)


@dataclass(frozen=True)
class LabelResult:
    """What `Labelling.finish` wrote.

    Attributes
    ----------
    status
        How the run stood.
    frames
        A function that yields the labelled table in parts, for data that is large.
    doubts
        The labels that the model doubts, worst first.
    device
        A description of what ran the circuits.
    model_path, table_path
        The files. Each is None if there was too little to write it from.
    shortfall
        Why nothing was predicted, or None.
    """

    status: Status
    frames: Frames
    doubts: list[Doubt]
    device: str
    model_path: Path | None
    table_path: Path | None
    shortfall: str | None = None

    @cached_property
    def table(self) -> pd.DataFrame:
        """The labelled table, as it is in the file."""
        return pd.concat(self.frames())

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, for JSON."""
        return self.status.to_dict() | {
            "doubts": [doubt._asdict() for doubt in self.doubts],
            "device": self.device,
            "model_path": self.model_path and str(self.model_path),
            "table_path": self.table_path and str(self.table_path),
            "shortfall": self.shortfall,
        }


class Results:
    """Writes the model and the labelled table, and checks before any answer that it can."""

    def __init__(self, setup: Setup, force: bool, on_note: Callable[[str], object]) -> None:
        self._setup, self._force, self._on_note = setup, force, on_note
        self.model_path = setup.file.path.with_name(MODEL_FILE)
        self.table_path = setup.file.path.with_name("labelled.csv")
        self._doubts: tuple[Any, list[Doubt]] = None, []
        self._check()

    def refuse_data(self, path: Path, repair: str) -> None:
        """Never write over what is being labelled, under whatever name."""
        if path.exists() and any(f.exists() and f.samefile(path) for f in self._setup.items.files):
            raise InputError(f"{str(path)!r} is the data itself, which is never replaced. {repair}")

    def doubts(self, trainer: BackgroundTrainer) -> list[Doubt]:
        history, learner = self._setup.history, trainer.learner
        trainer.call(lambda: None)
        if self._doubts[0] != history.labels and not history.numeric:
            model = _trained_model(trainer)
            proba = None if model is None else self._out_of_sample_proba(trainer, model)
            found = (
                [] if proba is None else find_label_errors(learner.queried_, learner.labels_, proba)
            )
            self._doubts = dict(history.labels), found
        return [doubt for doubt in self._doubts[1] if doubt.row not in history.confirmed]

    def write(self, trainer: BackgroundTrainer, status: Callable[[], Status]) -> LabelResult:
        setup, labels, numeric = self._setup, self._setup.history.labels, self._setup.items.numeric
        self._check()
        trainer.call(lambda: None)
        model = _trained_model(trainer)
        trained = model is not None
        predicted = trainer.predict_all() if trained else None
        shortfall = None
        if predicted is None:
            reason = f"{trainer.proposals.stop_reason} Raise the limit, and run this again."
            needs = (
                "two different answers." if numeric else f"labels of two classes. {_RARE_ADVICE}"
            )
            shortfall = f"That needs {needs}" if len(set(labels.values())) < 2 else reason
        if shortfall and labels:
            self._on_note(f"Nothing is predicted. {shortfall}")
        for path, is_renewed in (self.model_path, trained), (self.table_path, labels):
            if not is_renewed and path.exists() and (labels or setup.file.fact("written")):
                self._set_aside(path)
        doubts = self.doubts(trainer)
        classes = [str(name) for name in getattr(trainer.learner, "classes_", ())]
        columns = self._values(predicted) if numeric else self._classes(predicted, classes, doubts)
        if predicted is not None and not numeric:
            self._note_unlearnt(classes, columns[0])
        frames = self._frames(*columns)
        if labels:
            content = as_csv(frames())
            # The old digest and the new, so that a crash on either side does not look like an edit.
            setup.file.note("written", [_digest(self.table_path), sha256(content).hexdigest()])
            write_atomically(self.table_path, content)
        if trained:
            save(model, self.model_path, preprocessor=setup.preprocessor)
        paths = self.model_path if trained else None, self.table_path if labels else None
        return LabelResult(status(), frames, doubts, setup.device.description, *paths, shortfall)

    def _note_unlearnt(self, classes: list[str], predicted: NDArray) -> None:
        """A few labels that have little in common can pass for noise, even on their own rows."""
        is_complete = len(self._setup.history.labels) == len(predicted)
        if not is_complete and (unlearnt := sorted({*classes} - {*predicted})):
            self._on_note(
                f"The model gives no row the class {unlearnt[0]!r}, since the labels so far do "
                f"not show what sets it apart. Your own labels are kept. {_RARE_ADVICE}"
            )

    def _set_aside(self, path: Path) -> None:
        """An earlier session's file must not pass for a result of the present answers."""
        aside = path.with_name(f"{path.name}.old")
        self.refuse_data(aside, "Choose another folder with --out.")
        path.replace(aside)
        self._on_note(
            f"The earlier {path.name} no longer fits the answers, and is now {aside.name}."
        )

    def _out_of_sample_proba(self, trainer: BackgroundTrainer, model: Any) -> NDArray | None:
        """The labelled rows' probabilities, as independent of their own labels as is affordable."""
        rows, y = trainer.learner.queried_, trainer.learner.labels_

        def cross_validate() -> NDArray | None:
            with suppress(BudgetExceededError):
                return cross_validated_proba(model, trainer.X[rows], y)
            return None

        if not self._setup.device.capabilities.sampler and len(rows) <= _MAX_CROSS_VALIDATED:
            return trainer.call(cross_validate)
        if (proba := leave_one_out_proba(model, y)) is not None:
            return proba
        return None if (proba := trainer.predict_all()) is None else proba[rows]

    def _classes(self, proba: NDArray | None, classes: list[str], doubts: list[Doubt]) -> Columns:
        n_rows = len(self._setup.items)
        label, doubt = np.full((2, n_rows), "", dtype=object)
        confidence = np.full(n_rows, np.nan)
        if proba is not None:
            label[:], confidence = (
                np.array(classes, object)[proba.argmax(axis=1)],
                proba.max(axis=1),
            )
            positions = {name: position for position, name in enumerate(classes)}
            for row, name in self._setup.history.labels.items():
                confidence[row] = proba[row, positions[name]] if name in positions else np.nan
        doubt[[d.row for d in doubts]] = [d.suggestion for d in doubts]
        return label, {"confidence": confidence.round(4), "doubt": doubt}

    def _values(self, predicted: tuple[NDArray, NDArray] | None) -> Columns:
        label, deviation = np.full((2, len(self._setup.items)), "", dtype=object)
        if predicted is not None:
            label[:] = [f"{value:.10g}" for value in predicted[0]]
            deviation[:] = ["" if np.isnan(value) else f"{value:.3g}" for value in predicted[1]]
            deviation[list(self._setup.history.labels)] = ""
        return label, {"deviation": deviation}

    def _frames(self, label: NDArray, others: dict[str, NDArray]) -> Frames:
        items, history = self._setup.items, self._setup.history
        origin = np.where(label == "", "", "predicted").astype(object)
        for row, name in history.labels.items():
            label[row], origin[row] = name, "answered" if row in history.answers else "given"
        added = {"origin": origin, **others}

        def frames() -> Iterator[pd.DataFrame]:
            for part in map(pd.DataFrame.copy, items.frames()):
                part[items.label] = label[part.index]
                yield with_columns(part, {name: added[name][part.index] for name in added})

        return frames

    def _check(self) -> None:
        written = self._setup.file.fact("written")
        for path in self.model_path, self.table_path:
            self.refuse_data(path, "Choose another folder with --out.")
            check_output(path, self._force or bool(written))
        if written and not self._force and _digest(self.table_path) not in (None, *written):
            raise InputError(
                f"{str(self.table_path)!r} was edited after this run wrote it. All answers are "
                "saved. Move the file away, or replace it with --force."
            )


def as_csv(frames: pd.DataFrame | Iterable[pd.DataFrame]) -> bytes:
    write_csv(frames, text := StringIO())
    content = text.getvalue()
    # Excel reads UTF-8 only after this mark, which plain ASCII is better without.
    return content.encode("utf-8" if content.isascii() else "utf-8-sig", "backslashreplace")


def _trained_model(trainer: BackgroundTrainer) -> Any | None:
    """None until it has had two different labels."""
    return trainer.trained_model() if len(set(trainer.learner.labels_.tolist())) > 1 else None


def _digest(path: Path) -> str | None:
    return sha256(path.read_bytes()).hexdigest() if path.is_file() else None
