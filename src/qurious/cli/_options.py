"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import qurious
from qurious import workflows
from qurious.errors import check_choice

# Named here too, so that --help and a misspelling need not wait for scikit-learn.
STRATEGIES = (
    *("auto", "uncertainty", "margin", "entropy", "diverse", "model_change", "error_reduction"),
    *("posterior", "representative", "committee", "random"),
)


def count(help: str, least: int = 1) -> Any:
    """An option that takes a whole number."""
    return Option(min=least, metavar="N", help=help)


def columns(help: str) -> Any:
    """An option that names a column each time that it is given."""
    return Option(metavar="COLUMN", help=f"{help} Repeatable.")


Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Force = Annotated[bool, Option("--force", help="Replace the results of an earlier run.")]
Resume = Annotated[
    bool, Option("--resume", help="Continue the run in DIR, or start it if there is none.")
]
Out = Annotated[Path, Option(metavar="DIR", help="Where the results go.")]
Jobs = Annotated[int, Option("--jobs", "-j", metavar="N", help="Processes; -1 is every core.")]
Shots = Annotated[
    int | None,
    count(
        "Measure each circuit up to N times, as hardware does. Default: the device's own, "
        "which is exact values on the simulator."
    ),
]
NoMitigation = Annotated[
    bool, Option("--no-mitigation", help="Leave the device's noise and drift uncorrected.")
]
Qubits = Annotated[int | None, count("The number of qubits. Default: the model's own.")]


def budget(
    max_circuits: Annotated[int | None, count("A hard limit on the circuits that are run.")] = None,
    max_shots: Annotated[int | None, count("A hard limit on shots.")] = None,
    max_device_seconds: Annotated[
        float | None, Option(min=0, metavar="S", help="A hard limit on device time, in seconds.")
    ] = None,
    max_jobs: Annotated[
        int | None, count("A hard limit on jobs, each a wait in the queue.")
    ] = None,
) -> "qurious.Budget | None":
    limits = max_circuits, max_shots, max_device_seconds, max_jobs
    return None if set(limits) == {None} else qurious.Budget(None, *limits)


def _column_roles(
    ignore: Annotated[list[str] | None, columns("Do not learn from a column.")] = None,
    keep: Annotated[
        list[str] | None, columns("Use a column though it looks like an ID or a time stamp.")
    ] = None,
    categorical: Annotated[
        list[str] | None, columns("Take a column's numbers for categories.")
    ] = None,
) -> dict[str, Any]:
    return {"categorical": categorical or (), "keep": keep or (), "ignore": ignore or ()}


def _layout(
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet of a workbook to read.")
    ] = None,
    delimiter: Annotated[
        str | None, Option(metavar="CHAR", help="What separates cells, or 'tab'.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar="CHAR", help="The decimal mark, '.' or ','.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The text encoding, such as cp1252.")
    ] = None,
    header: Annotated[bool | None, Option(help="Whether the first row names the columns.")] = None,
    day_first: Annotated[
        bool | None,
        Option("--day-first/--month-first", help="The order in dates such as 01/02/2024."),
    ] = None,
) -> dict[str, Any]:
    return {
        "sheet": sheet,
        "delimiter": "\t" if delimiter in ("tab", r"\t") else delimiter,
        "decimal": decimal,
        "encoding": encoding,
        "header": header,
        "day_first": day_first,
    }


def _image_kind(
    images: Annotated[
        str | None,
        Option(
            metavar="KIND", help="Take images for photos or characters. Default: by their look."
        ),
    ] = None,
    network: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A pretrained network to describe photos: dinov2-small, a name on the "
            "Hugging Face hub, or a folder.",
        ),
    ] = None,
) -> dict[str, Any]:
    return {"images": images, "network": network}


# Groups. A command gets the function's options, and its parameter gets the function's result.
Limits = Annotated["qurious.Budget | None", budget]
ColumnRoles = Annotated[dict[str, Any], _column_roles]
ImageKind = Annotated[dict[str, Any], _image_kind]
Layout = Annotated[dict[str, Any], _layout]


def check_names(model: str | None, strategy: str | None, device: str | None) -> None:
    """Refuse a misspelt name before any library has been loaded."""
    check_choice("strategy", strategy or "auto", STRATEGIES)
    workflows.Settings(model=model or workflows.DEFAULT_MODEL, device=device or "simulator")


def check_report(out: Path, replace: bool) -> None:
    """Likewise refuse a report that is in the way. The job checks its other files."""
    workflows.check_output(out.expanduser() / "report.html", replace)
