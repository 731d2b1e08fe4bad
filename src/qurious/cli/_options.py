"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from qurious.errors import check_choice

if TYPE_CHECKING:
    from qurious.devices import Budget

# Named here too, so that --help and a misspelling need not wait for scikit-learn.
STRATEGIES = (
    *("auto", "uncertainty", "margin", "entropy", "diverse", "model_change", "error_reduction"),
    *("posterior", "representative", "committee", "random"),
)

Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Force = Annotated[bool, Option("--force", help="Replace the results of an earlier run.")]
Out = Annotated[Path, Option(metavar="DIR", help="Where the results go.")]
Shots = Annotated[
    int | None, Option(min=1, metavar="N", help="Sample, as hardware does. Models may take fewer.")
]
MaxShots = Annotated[int | None, Option(min=1, metavar="N", help="A hard limit on shots.")]
MaxCircuits = Annotated[int | None, Option(min=1, metavar="N", help="A hard limit on circuits.")]
MaxDeviceSeconds = Annotated[
    float | None, Option(min=0, metavar="S", help="A hard limit on device time.")
]
Qubits = Annotated[int | None, Option(min=1, metavar="N", help="The circuit's width.")]

Keep = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Use a column that looks like an ID or a time stamp."),
]
Categorical = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Take its numbers for categories. Repeatable.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Delimiter = Annotated[str | None, Option(metavar="CHAR", help="What separates cells, or 'tab'.")]
Decimal = Annotated[str | None, Option(metavar="CHAR", help="The decimal mark, '.' or ','.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding, such as cp1252.")]
Header = Annotated[bool | None, Option("--header/--no-header", help="Whether columns have names.")]
DayFirst = Annotated[bool | None, Option("--day-first/--month-first", help="The order in dates.")]


def check_names(model: str | None, strategy: str | None, device: str | None) -> None:
    """Refuse a misspelt name before any library has been loaded."""
    from qurious.workflows import Settings

    check_choice("strategy", strategy or "auto", STRATEGIES)
    Settings(model=model or Settings.model, device=device or Settings.device)


def check_report(out: Path, replace: bool) -> None:
    """Likewise refuse a report that is in the way. The job checks its other files."""
    from qurious.workflows import check_output

    check_output(out.expanduser() / "report.html", replace)


def budget(circuits: MaxCircuits, shots: MaxShots, seconds: MaxDeviceSeconds) -> "Budget | None":
    if circuits is shots is seconds is None:
        return None
    from qurious.devices import Budget

    return Budget(None, circuits, shots, seconds)


def read_options(
    sheet: Sheet,
    delimiter: Delimiter,
    decimal: Decimal,
    encoding: Encoding,
    header: Header,
    day_first: DayFirst,
) -> dict[str, Any]:
    """Gather the table reader's options. It infers each that is None."""
    return {
        "sheet": sheet,
        "delimiter": "\t" if delimiter in ("tab", r"\t") else delimiter,
        "decimal": decimal,
        "encoding": encoding,
        "header": header,
        "day_first": day_first,
    }
