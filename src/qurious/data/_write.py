"""CSV that is safe to open in a spreadsheet."""

import re
from os import PathLike
from typing import TextIO

import pandas as pd

_FORMULA = re.compile(r"\s*[-+=@\uff0b\uff0d\uff1d\uff20]")
_HARMLESS = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell there.
_INNER_FORMULA = re.compile(r"(?<=[;\t\n])(?=[ \"]*[-+=@])")


def write_csv(frame: pd.DataFrame, file: str | PathLike[str] | TextIO) -> None:
    """Write `frame` without its index. An apostrophe keeps text from running as a formula."""
    safe = frame.set_axis(range(frame.shape[1]), axis="columns")
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe[position] = pd.Series(map(_inert, safe[position]), safe.index, dtype=object)
    header = [_inert(str(name)) for name in frame.columns]
    safe.to_csv(file, index=False, header=header, lineterminator="\n")


def _inert(value: object) -> object:
    if not isinstance(value, str):
        return value
    # The output may go to a terminal, which would obey control characters.
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], value.replace("\r\n", "\n"))
    text = _INNER_FORMULA.sub("'", text)
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
