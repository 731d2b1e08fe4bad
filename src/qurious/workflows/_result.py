"""What `learn` found, and its forms as data and as a page."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from qurious.devices import Cost
from qurious.workflows._run import Run
from qurious.workflows._split import Split


class Score(NamedTuple):
    """A method's held-out accuracy and what it spent."""

    name: str
    accuracy: float
    cost: Cost


@dataclass(frozen=True)
class LearnResult:
    """`scores` sets `active` beside its controls: `random`, and logistic regression twice.

    `resumed_circuits` of the active run's were paid for before an interruption, and reused.
    `lost_cost` comes on top of all other costs: it was sent then, and gave nothing that was used.
    """

    name: str
    label: str
    model: str
    device: str
    data: Split
    active: Run
    random: Run
    scores: dict[str, Score]
    notes: tuple[str, ...]
    model_path: Path
    report_path: Path
    resumed_circuits: int = 0
    lost_cost: Cost = field(default_factory=Cost)

    @property
    def summary(self) -> dict[str, str]:
        """The run in a few lines."""
        data, learner = self.data, self.active.learner
        summary = {
            "Data": f"{self.name}, {len(data.y):,} rows, labels from {self.label!r}",
            "Split": f"{len(data.pool):,} in the pool, {len(data.held_out):,} held out",
            "Model": f"{self.model}, on the {self.device}",
            "Strategy": f"{learner.strategy}, seed {data.seed}",
            "Stopped": str(learner.stop_reason_),
        }
        if travel := self.active.travel_deg:
            summary["Travel"] = f"the stages turned {travel:,.0f} degrees for active learning"
        if self.resumed_circuits:
            summary["Resumed"] = f"{self.resumed_circuits:,} circuits came from the run file"
        if (lost := self.lost_cost).circuits:
            summary["Lost"] = (
                f"{lost.circuits:,} circuits and {lost.shots:,} shots were spent on top of the "
                "costs shown, on batches that an interruption left unused"
            )
        return summary

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, for JSON."""
        scores = {
            key: {"accuracy": score.accuracy, "cost": asdict(score.cost)}
            for key, score in self.scores.items()
        }
        learner = self.active.learner
        return {
            **scores.pop("active"),
            "held_out_rows": len(self.data.held_out),
            "pool_rows": len(self.data.pool),
            **scores,
            "scoring_cost": asdict(self.active.scoring_cost),
            "travel_deg": self.active.travel_deg,
            "resumed_circuits": self.resumed_circuits,
            "lost_cost": asdict(self.lost_cost),
            "data": self.name,
            "label": self.label,
            "classes": learner.classes_.tolist(),
            "model": self.model,
            "device": self.device,
            "strategy": learner.strategy,
            "seed": self.data.seed,
            "queried": self.active.queried.tolist(),
            "stop_reason": learner.stop_reason_,
            "notes": list(self.notes),
            "model_path": str(self.model_path),
            "report_path": str(self.report_path),
        }

    def to_html(self) -> str:
        """The result as one self-contained page."""
        from qurious.report import Curve, learn_report  # Matplotlib is slow to import

        runs = {"active": self.active, "random": self.random}
        truth = self.data.y[self.data.held_out]
        classes = np.union1d(truth, self.active.predictions)
        counts = np.zeros((len(classes), len(classes)), dtype=int)
        np.add.at(counts, tuple(np.searchsorted(classes, [truth, self.active.predictions])), 1)
        return learn_report(
            title=self.name,
            summary=self.summary,
            curves=[Curve(self.scores[k].name, r.accuracies, r.costs) for k, r in runs.items()],
            references={
                score.name: score.accuracy for key, score in self.scores.items() if key not in runs
            },
            notes=self.notes,
            confusion=(classes.tolist(), counts),
            drawing=_drawing(self.active.learner.model_),
        )


def _drawing(model: Any) -> str | None:
    if (encoding := getattr(getattr(model, "kernel_", None), "encoding", None)) is None:
        return model.circuit_.draw() if hasattr(model, "circuit_") else None
    if (n := encoding.n_registers) == 1:
        return encoding.circuit.draw()
    return f"Each of {n:,} registers runs this on its own columns.\n\n{encoding.circuit.draw()}"
