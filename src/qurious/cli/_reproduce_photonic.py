"""`qurious reproduce photonic`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from qurious.cli import _options as shared
from qurious.cli._progress import progress_bars
from qurious.cli._terminal import aligned, note, show
from qurious.workflows import photonic as paper


def photonic(
    seeds: Annotated[int, shared.count("Runs of each arm. 10 give a quick look.")] = 100,
    offset_error_deg: Annotated[
        float, Option(min=0, metavar="DEG", help="The most that a plate's hidden zero is off.")
    ] = 0.2,
    out: shared.Out = Path("photonic-paper"),
    jobs: shared.Jobs = -1,
    force: Annotated[bool, Option("--force", help="Run afresh, and replace the results.")] = False,
    resume: shared.Resume = False,
    as_json: shared.Json = False,
) -> None:
    """Rerun the photonic paper on the twin and without noise, beside our default learner.

    Writes DIR/report.html, with the paper's table and plots, and DIR/runs.csv.
    """
    shared.check_report(out, force or resume)
    with progress_bars("pools") as update:
        result = paper.reproduce(
            out,
            seeds=seeds,
            offset_error_deg=offset_error_deg,
            n_jobs=jobs,
            force=force,
            resume=resume,
            on_note=note,
            on_progress=lambda done, total: update("Training", done, total),
        )
    show(result.to_dict() if as_json else _describe(result))


def _describe(result: "paper.PhotonicReproduction") -> str:
    from qurious.report.photonic import ARMS, share_text

    def pair(*percents: float) -> str:
        return " / ".join(map(share_text, percents))

    lines = [
        "Labels / evaluations to match training without active learning, in % of its own.",
        f"On the twin; the mean over patterns of the median of {result.comparison.n_seeds} seeds.",
        "",
    ]
    table = [["", "Paper", "First match", "Lasting match", "Accuracy"]]
    for row in result.comparison.rows:
        if row.device == "twin" and row.pattern is None:
            spent = {name: interval.estimate for name, interval in row.percent.items()}
            matches = [
                pair(spent[f"{kind}labels"], spent[f"{kind}evaluations"]) if spent else ""
                for kind in ("first_", "")
            ]
            name, accuracy = f"{row.model.upper()}, {ARMS[row.arm]}", row.accuracy.estimate
            table.append([name, pair(*row.paper or ()), *matches, f"{accuracy:.1%}"])
    return "\n".join([*lines, aligned(table), "", f"Wrote {' and '.join(map(str, result.paths))}"])
