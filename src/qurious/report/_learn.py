"""The report of one learning run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from qurious.devices import Cost
from qurious.errors import InputError
from qurious.report._page import render_page
from qurious.report._plots import COST_LABELS, Line, curve_figure
from qurious.report._scores import Confusion

# A wider confusion matrix cannot be read on a page.
_MAX_GRID_CLASSES = 40


@dataclass(frozen=True)
class Curve:
    """A method's held-out accuracy after each round, and all that it had spent by then."""

    name: str
    accuracy: Sequence[float]
    costs: Sequence[Cost]

    def __post_init__(self) -> None:
        if not 0 < len(self.accuracy) == len(self.costs):
            raise InputError(
                f"Curve {self.name!r} must have one cost for each accuracy, and at least one, "
                f"but it had {len(self.costs)} and {len(self.accuracy)}."
            )


def learn_report(
    *,
    title: str,
    summary: Mapping[str, str],
    curves: Sequence[Curve],
    references: Mapping[str, float],
    balanced: Mapping[str, float],
    interval: tuple[float, float],
    confusion: Confusion,
    warnings: Sequence[str] = (),
    notes: Sequence[str] = (),
    drawing: str | None = None,
) -> str:
    """One HTML page with a results table, and learning curves against each cost that was spent.

    The first curve is the main one, which `interval` and `confusion` describe. `references` are
    accuracies, drawn as horizontal lines, and `balanced` has the balanced accuracy of each curve
    and reference. `warnings` stand at the top. `drawing` is the circuit as text.
    """
    if not curves:
        raise InputError("curves must hold at least one Curve, but it was empty.")
    spent = {
        cost: label
        for cost, label in COST_LABELS.items()
        if cost == "labels" or any(getattr(curve.costs[-1], cost) for curve in curves)
    }
    figures = {
        label: curve_figure(
            [_line(curve, cost) for curve in curves],
            x_label=label,
            y_label="Held-out accuracy",
            references=references,
            percent=True,
        )
        for cost, label in spent.items()
    }
    return render_page(
        "learn.html",
        title=title,
        summary=summary,
        curves=curves,
        references=references,
        notes=notes,
        spent=spent,
        figures=figures,
        balanced=balanced,
        interval=interval,
        confusion=confusion,
        show_matrix=len(confusion.classes) <= _MAX_GRID_CLASSES,
        warnings=warnings,
        drawing=drawing,
    )


def _line(curve: Curve, cost: str) -> Line:
    amounts = [getattr(spent, cost) for spent in curve.costs]
    # A classical method spends no shots, so it has no curve against them.
    if not any(amounts):
        return Line(curve.name, [], [])
    # Measurements come in large batches, and half of one buys nothing.
    return Line(curve.name, amounts, curve.accuracy, steps=cost != "labels")
