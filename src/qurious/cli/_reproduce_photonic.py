"""`qurious reproduce photonic`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from qurious.cli import _options as shared
from qurious.cli._progress import progress_bars
from qurious.cli._terminal import aligned, note, show
from qurious.cli._verdict import opening
from qurious.workflows import photonic as paper


def photonic(
    seeds: Annotated[int, shared.count("Runs of each method. 10 give a quick look.")] = 100,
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
    from qurious.report.photonic import ABBREVIATIONS, ARMS, share_text

    table = [["", "Paper", "First match", "Lasting match", "Runs it lasts in", "Accuracy"]]
    for row in result.comparison.rows:
        if row.device == "twin" and row.pattern is None:
            spent = {
                m: share_text(each.estimate, row.left_out[m]) for m, each in row.percent.items()
            }
            matches = ["", "", ""]
            if spent:
                matches = [
                    f"{spent[f'{k}labels']} / {spent[f'{k}evaluations']}" for k in ("first_", "")
                ]
                matches.append(f"{1 - row.never:.0%}")
            name, claimed = (
                f"{row.model.upper()}, {ARMS[row.arm]}",
                map(share_text, row.paper or ()),
            )
            table.append([name, " / ".join(claimed), *matches, f"{row.accuracy.estimate:.1%}"])
    lines = [
        opening(result.verdict),
        *(f"{name}: {meaning}" for name, meaning in ABBREVIATIONS.items()),
        "\nLabels / evaluations to match training without active learning, in % of its own.",
        f"On the twin; the mean over patterns of the median of {result.comparison.n_seeds} seeds.",
        "A * marks a mean that leaves out patterns that mostly never matched, as the paper does.",
        f"\n{aligned(table)}\n",
        f"Wrote {' and '.join(map(str, result.paths))}",
    ]
    return "\n".join(lines)
