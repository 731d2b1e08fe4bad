"""`qurious learn`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from qurious.cli import _options as shared
from qurious.cli._terminal import say, show

if TYPE_CHECKING:
    from qurious.workflows import Forecast, LearnResult


def learn(
    data: Annotated[
        str,
        Argument(
            metavar="DATA", help="A table, a folder of images, or a built-in set such as wine."
        ),
    ],
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that holds the classes.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="kernel (default), variational, hhl, vqc or nevqc.")
    ] = None,
    qubits: shared.Qubits = None,
    strategy: Annotated[
        str, Option(metavar="NAME", help=f"One of {', '.join(shared.STRATEGIES)}.")
    ] = "auto",
    batch_size: Annotated[int, Option(min=1, metavar="N", help="Labels per round.")] = 1,
    max_labels: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Labels to ask for. Default: until they stop helping."),
    ] = None,
    max_circuits: shared.MaxCircuits = None,
    max_shots: shared.MaxShots = None,
    max_device_seconds: shared.MaxDeviceSeconds = None,
    device: Annotated[
        str,
        Option(
            metavar="NAME", help="simulator, photonic, nmr, aer, fake_NAME, ibm_NAME or FILE.toml."
        ),
    ] = "simulator",
    shots: shared.Shots = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Fixes the split and the training.")] = 0,
    held_out: Annotated[float, Option(metavar="SHARE", help="Rows kept for scoring.")] = 0.3,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where the results go. Default: DATA's name + -run."),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace the results of an earlier run.")
    ] = False,
    resume: Annotated[
        bool, Option("--resume", help="Start, continue or just report the run in DIR.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the expected cost, and spend and write nothing.")
    ] = False,
    as_json: shared.Json = False,
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave a column out. May be repeated.")
    ] = None,
    keep: shared.Keep = None,
    categorical: shared.Categorical = None,
    sheet: shared.Sheet = None,
    delimiter: shared.Delimiter = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
    header: shared.Header = None,
    day_first: shared.DayFirst = None,
) -> None:
    """Train a quantum classifier on DATA, revealing labels only as it asks for them.

    Prints its held-out accuracy and cost beside random selection and logistic regression, and
    writes DIR/model.qurious and DIR/report.html. Measurements are kept in DIR/run.sqlite as they
    arrive, so --resume pays for none twice.
    """
    shared.check_names(model, strategy, device)
    from qurious import workflows
    from qurious.cli._progress import progress_bars

    options = shared.read_options(sheet, delimiter, decimal, encoding, header, day_first)
    options["categorical"] = categorical or ()
    settings: dict[str, Any] = {
        "model": model or workflows.DEFAULT_MODEL,
        "n_qubits": qubits,
        "strategy": strategy,
        "max_labels": max_labels,
        "batch_size": batch_size,
        "budget": shared.budget(max_circuits, max_shots, max_device_seconds),
        "device": device,
        "shots": shots,
        "seed": seed,
        "held_out": held_out,
        "read_options": {**options, "keep": keep or (), "ignore": ignore or ()},
    }
    with progress_bars("labels") as update:
        settings["on_round"] = lambda stage, run: update(stage, len(run.queried_), run.max_labels_)
        if dry_run:
            text = _forecast(workflows.rehearse(data, label, **settings), as_json)
        else:
            result = workflows.learn(
                data,
                label,
                out=out,
                force=force,
                resume=resume,
                on_note=lambda note: say(f"Note: {note}"),
                **settings,
            )
            text = json.dumps(result.to_dict()) if as_json else _describe(result)
    show(text)


def _forecast(forecast: "Forecast", as_json: bool) -> str:
    device, stand_in, learning, scoring = forecast
    if as_json:
        costs = {"cost": asdict(learning), "scoring_cost": asdict(scoring)}
        return json.dumps({"dry_run": True, "device": device, "stand_in": stand_in, **costs})
    lines = [f"Expected on the {device}, from a rehearsal on the {stand_in}:"]
    for name, cost in (f"Learning {learning.labels:,} labels", learning), ("Scoring once", scoring):
        lines.append(
            f"  {name}: {cost.circuits:,} circuits, {cost.shots:,} shots, "
            f"{cost.device_seconds:,.1f} s of device time"
        )
    return "\n".join([*lines, "Nothing was spent or written."])


def _describe(result: "LearnResult") -> str:
    table = [["", "Accuracy", "Labels", "Circuits", "Shots", "Device s"]]
    for name, accuracy, cost in result.scores.values():
        counts = (f"{count:,}" for count in (cost.labels, cost.circuits, cost.shots))
        table.append([name, f"{accuracy:.1%}", *counts, f"{cost.device_seconds:,.1f}"])
    if not any(score.cost.device_seconds for score in result.scores.values()):
        table = [row[:-1] for row in table]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = [
        "",
        *(f"{key:<9} {value}" for key, value in result.summary.items()),
        "",
        *("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in table),
        f"Accuracy is on the {len(result.data.held_out):,} held-out rows; scoring is not counted.",
        "",
        f"Wrote {result.model_path} and {result.report_path}",
    ]
    return "\n".join(lines)
