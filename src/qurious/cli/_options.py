"""Options that several commands share."""

from typing import Annotated, Any

from typer import Option

Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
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
    list[str] | None, Option(metavar="COLUMN", help="Use a column that looks like an ID.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Delimiter = Annotated[str | None, Option(metavar="CHAR", help="What separates cells, or 'tab'.")]
Decimal = Annotated[str | None, Option(metavar="CHAR", help="The decimal mark, '.' or ','.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding, such as cp1252.")]
Header = Annotated[bool | None, Option("--header/--no-header", help="Whether columns have names.")]
DayFirst = Annotated[bool | None, Option("--day-first/--month-first", help="The order in dates.")]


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
