"""What `learn` found, and its forms as data and as a page."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from numpy.typing import NDArray

from qurious import report
from qurious.circuits import Circuit
from qurious.devices import Cost
from qurious.models import KernelModel
from qurious.models.kernel import Diagnosis
from qurious.report import Line, Metric, cost_chart
from qurious.workflows._record import Record

ACTIVE, RANDOM = "Active learning", "Random selection"
_MOST_DRAWN_QUBITS = 20  # a drawing of 100 runs to thousands of lines


@dataclass(frozen=True)
class LearnResult(Record, ABC):
    """What `learn` found: a run of active learning, beside random selection and a linear model.

    Start with `warnings` and `scores`, as in `result.scores["active"].accuracy`. The keys of
    `scores` are `active`, `random`, `logistic_same_labels` and `logistic_all_labels`, and each
    score has a `name`, `accuracy`, `balanced_accuracy` and `cost`. `ClassResult` and
    `NumericResult` add what only their kind of target has, and the latter has other scores.

    Attributes
    ----------
    active, random
        The `Run` of active learning, and that of random selection. Each has its learning curve, and
        `active.learner.model_` is the model that was saved.
    data
        The `Split`: the features, the labels, and which rows were held out.
    logistic
        The linear model's predictions for the held-out rows, from the same labels and from all.
    name, label, model, device
        The names of the data, its label column and the model, and a description of the device.
    notes
        What was inferred from the data, and what limits the comparison, as sentences.
    model_path, report_path
        The model file and the report.
    written
        Those of the two that this call wrote. A resumed run that had finished writes neither.
    resumed_circuits
        How many of the active run's circuits came from the run file, and were not paid for again.
    lost_cost
        What earlier processes spent on top of all other costs, on jobs that never came back or that
        the resumed run had no use for.
    control_emulated
        Whether random selection ran on an emulator, so that the device paid nothing for it.
    diagram
        The numbers behind the report's map of the classes, where the rows have two coordinates.
    """

    name: str
    label: str
    model: str
    device: str
    notes: tuple[str, ...]
    model_path: Path
    report_path: Path
    resumed_circuits: int = 0
    written: tuple[Path, ...] = ()
    control_emulated: bool = False
    _score_type: ClassVar[Callable[..., Any]]

    @property
    def metric(self) -> Metric:
        """The names and formats of this task's two scores."""
        return self.data.metric

    @property
    @abstractmethod
    def interval(self) -> tuple[float, float]:
        """A 95% interval on the main score, in which copies of a held-out row count as one."""

    @property
    def shown_interval(self) -> str:
        """`interval` as text, such as "93.2% to 100.0%"."""
        return " to ".join(map(self.metric.main.shown, self.interval))

    @cached_property
    def scores(self) -> dict[str, Any]:
        """Each method's name, held-out score, cost of training and second score, as a named tuple.

        The keys are `active`, `random`, `logistic_same_labels` and `logistic_all_labels`. For a
        numeric target, the last two begin with `ridge`. Without `has_control`, there is no
        `random`.
        """

        def score(name: str, predictions: NDArray, cost: Cost) -> Any:
            main, second = self.data.assess(predictions).scores
            return type(self)._score_type(name, main, cost, second)

        def linear(which: str, predictions: NDArray, n: int) -> Any:
            name = f"{kind.capitalize()} regression, {which} {n:,} labels"
            return score(name, predictions, Cost(labels=n))

        kind, (with_same, with_all) = self.metric.baseline, self.logistic
        control = {"random": score(RANDOM, self.random.predictions, self.random.cost)}
        return {
            "active": score(ACTIVE, self.active.predictions, self.active.cost),
            **(control if self.has_control else {}),
            f"{kind}_same_labels": linear("the same", with_same, len(self.active.queried)),
            f"{kind}_all_labels": linear("all", with_all, len(self.data.labelled_pool)),
        }

    @property
    def trivial_scores(self) -> tuple[float, float]:
        """The two scores of a model that ignores the rows."""
        return self.data.assess(self.active.predictions).trivial_scores

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the score, such as a class that is never predicted."""
        reason = str(self.active.learner.stop_reason_)
        is_stuck = reason.startswith("Nothing could be learnt")
        concentration = getattr(self.active.learner.model_, "concentration_", "")
        return [*[reason] * is_stuck, *filter(None, [concentration]), *self._warnings()]

    @cached_property
    def diagnosis(self) -> Diagnosis | None:
        """How quantum the model's kernel is, if it has one."""
        model = self.active.learner.model_
        has_encoding = isinstance(model, KernelModel) and not hasattr(model, "reader_")
        return model.diagnose() if has_encoding else None

    @property
    def spending(self) -> dict[str, Cost]:
        """Everything that the device ran, by what it was for. Scoring is apart from training."""
        runs = {ACTIVE: self.active}
        is_apart = self.active.learner.strategy != self.random.learner.strategy
        if is_apart and not self.control_emulated:
            runs[RANDOM] = self.random
        parts = {}
        for name, run in runs.items():
            n = 1 if run.previewed else len(run.accuracies)
            parts[f"{name}: training"] = run.cost
            parts[f"{name}: scoring {'once' if n == 1 else f'{n:,} times'}"] = run.scoring_cost
        return parts | ({"Lost": self.lost_cost} if self.lost_cost.circuits else {})

    @property
    def total_cost(self) -> Cost:
        """The sum of `spending`. Its labels are those that the two runs asked for, added up."""
        return sum(self.spending.values(), Cost())

    @property
    def summary(self) -> dict[str, str]:
        """The data, the split, the model and why it stopped, as text under short headings."""
        data, learner = self.data, self.active.learner
        summary = {
            "Data": f"{self.name}, {len(data.y):,} rows, labels from {self.label!r}",
            "Split": f"{len(data.pool):,} in the pool, {len(data.held_out):,} held out",
            "Model": f"{self.model}, on the {self.device}",
            "Strategy": f"{learner.strategy}, seed {data.seed}",
            "Stopped": str(learner.stop_reason_),
        }
        if self.diagnosis:
            summary["Kernel"] = str(self.diagnosis)
        if travel := self.active.travel_deg:
            summary["Travel"] = f"the stages turned {travel:,.0f} degrees for active learning"
        if self.resumed_circuits:
            summary["Resumed"] = f"{self.resumed_circuits:,} circuits came from the run file"
        if (lost := self.lost_cost).circuits:
            summary["Lost"] = (
                f"{lost.circuits:,} circuits and {lost.shots:,} shots were spent on top of the "
                "costs shown, on earlier batches that never came back or no longer matched"
            )
        return summary

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, as `qurious learn --json` prints it."""
        metric = self.metric
        scores = {
            key: {metric.main.key: main, metric.second.key: second, "cost": asdict(cost)}
            for key, (_, main, cost, second) in self.scores.items()
        }
        learner = self.active.learner
        if self.has_control:
            scores["random"]["scoring_cost"] = asdict(self.random.scoring_cost)
            scores["random"]["emulated"] = self.control_emulated
        return {
            "warnings": self.warnings,
            **scores.pop("active"),
            f"{metric.main.key}_interval": list(self.interval),
            **self._details(),
            "held_out_rows": len(self.data.held_out),
            "pool_rows": len(self.data.pool),
            **scores,
            "scoring_cost": asdict(self.active.scoring_cost),
            "total_cost": asdict(self.total_cost),
            "travel_deg": self.active.travel_deg,
            "resumed_circuits": self.resumed_circuits,
            "lost_cost": asdict(self.lost_cost),
            "data": self.name,
            "label": self.label,
            "model": self.model,
            "kernel": self.diagnosis and self.diagnosis._asdict(),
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
        """Return the report, which is one self-contained page."""
        *curves, with_same, with_all = self.scores.values()
        linear, runs = [with_same, with_all], [(ACTIVE, self.active), (RANDOM, self.random)]
        references, figures = {name: main for name, main, *_ in linear}, {}
        costs = [cost for cost, spent in asdict(curves[0].cost + curves[-1].cost).items() if spent]
        for cost in ["labels"] if self.active.previewed else costs:
            lines = [
                Line(name, [getattr(each, cost) for each in run.costs], run.accuracies)
                for name, run in runs[: len(curves)]
            ]
            figures[cost] = cost_chart(cost, lines, references, self.metric)
        return report.render_page(
            "learn.html",
            title=self.name,
            result=self,
            curves=curves,
            references=linear,
            costs=costs,
            figures=figures,
            details=self._figures(),
            diagram=self.diagram and report.phase_diagram(self.active.learner, *self.diagram),
            drawing=_drawing(self.active.learner.model_),
        )

    @abstractmethod
    def _warnings(self) -> Iterator[str]:
        """Those that only this kind of target has."""

    @abstractmethod
    def _details(self) -> dict[str, Any]:
        """What this kind of target adds to `to_dict`."""

    def _figures(self) -> dict[str, Any]:
        """The plots that it adds to the page, by their descriptions."""
        return {}


def listed(names: list[Any]) -> str:
    """The first five names, and a count of the others."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(map(repr, names[:5])) + more


def _drawing(model: Any) -> str | None:
    if hasattr(model, "weights_"):  # variational; importing its class would slow every run
        return _drawn(model.circuit_)
    if not isinstance(model, KernelModel) or hasattr(model, "reader_"):
        return None
    encoding = model.kernel_.encoding
    if (n := encoding.n_registers) == 1:
        return _drawn(encoding.circuit)
    return f"Each of {n:,} registers runs this on its own columns.\n\n{_drawn(encoding.circuit)}"


def _drawn(circuit: Circuit) -> str:
    if circuit.n_qubits <= _MOST_DRAWN_QUBITS:
        return circuit.draw()
    return f"{circuit.n_qubits:,} qubits and {len(circuit.gates):,} gates, too many to draw."
