"""What a labelling run shows: a question, and how things stand."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from qurious.devices import Cost
from qurious.workflows.labelling._accuracy import RMSE, Accuracy


class Question(NamedTuple):
    """A row to judge.

    Attributes
    ----------
    row
        Its position in the data, from 0.
    place
        Where a person would find it, such as a line of a file.
    fields
        A table row's column names and cells. An image has none.
    label
        The label that it has already, or None.
    """

    row: int
    place: str
    fields: list[tuple[str, str]]
    label: str | None


class Class(NamedTuple):
    """A class, the key that answers with it ("" if none is left), and its number of rows."""

    name: str
    key: str
    n_rows: int


@dataclass(frozen=True)
class Status:
    """How a labelling run stands.

    Attributes
    ----------
    n_rows, n_given, n_skipped, n_exported
        The rows in all, those that came with a label, those skipped, and those out in a file.
    goal
        A number of answers to aim for. It is only a guide.
    classes
        Each `Class` so far.
    accuracy, rmse
        The estimate for classes, and that for a numeric target. Each is None until five questions
        that were drawn at random can be counted.
    cost
        What the run has spent. Its `labels` counts the answers.
    training
        Whether the model is still taking in the latest answers.
    advice
        A sentence that says that more labels no longer help, or None.
    stop_reason
        Why no question is left, or None.
    """

    n_rows: int
    n_given: int
    n_skipped: int
    n_exported: int
    goal: int
    classes: list[Class]
    accuracy: Accuracy | None
    cost: Cost
    training: bool
    advice: str | None
    stop_reason: str | None
    rmse: RMSE | None = None

    @property
    def progress(self) -> str:
        """The counts of rows, as a phrase."""
        others = {"given": self.n_given, "skipped": self.n_skipped, "exported": self.n_exported}
        counts = [f"{n:,} {name}" for name, n in others.items() if n]
        return ", ".join([f"{self.cost.labels:,} answered", *counts]) + f", of {self.n_rows:,} rows"

    @property
    def spent(self) -> str:
        """The cost, as a phrase."""
        cost = self.cost
        seconds = f", {cost.device_seconds:,.1f} s of device time" if cost.device_seconds else ""
        jobs = f", {cost.jobs:,} job{'s' * (cost.jobs > 1)}" if cost.jobs else ""
        return f"{cost.circuits:,} circuits, {cost.shots:,} shots{jobs}{seconds}"

    def to_dict(self) -> dict[str, Any]:
        """Return the status as plain data, for JSON."""
        return asdict(self) | {
            "classes": [entry._asdict() for entry in self.classes],
            "accuracy": self.accuracy and self.accuracy._asdict(),
            "rmse": self.rmse and self.rmse._asdict(),
        }
