"""What `learn` found, and its forms as data and as a page."""

from dataclasses import asdict, dataclass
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
    """`scores` sets `active` beside its controls: `random`, and logistic regression twice."""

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

    @property
    def summary(self) -> dict[str, str]:
        """The run in a few lines."""
        data, learner = self.data, self.active.learner
        return {
            "Data": f"{self.name}, {len(data.y):,} rows, labels from {self.label!r}",
            "Split": f"{len(data.pool):,} in the pool, {len(data.held_out):,} held out",
            "Model": f"{self.model}, on the {self.device}",
            "Strategy": f"{learner.strategy}, seed {data.seed}",
            "Stopped": str(learner.stop_reason_),
        }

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
            "resumed_circuits": 0,  # no run keeps a journal of measurements, so none can be reused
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
        circuit = getattr(self.active.learner.model_, "circuit_", None)
        return learn_report(
            title=self.name,
            summary=self.summary,
            curves=[Curve(self.scores[k].name, r.accuracies, r.costs) for k, r in runs.items()],
            references={
                score.name: score.accuracy for key, score in self.scores.items() if key not in runs
            },
            notes=self.notes,
            confusion=(classes.tolist(), counts),
            drawing=None if circuit is None else circuit.draw(),
        )
