"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TextIO

import pandas as pd

_HARMLESS = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell there too.
_FORMULA = re.compile(r'(?<![^;\t\n])(?=([^\S\t\n]|")*[-+=@\uff0b\uff0d\uff1d\uff20])')
_DIGITS = b"0123456789."


def write_csv(
    frames: pd.DataFrame | Iterable[pd.DataFrame], file: str | PathLike[str] | TextIO
) -> None:
    """Write a frame, whole or in parts, without its index.

    An apostrophe keeps text from running as a formula.
    """
    if isinstance(file, str | PathLike):
        with Path(file).expanduser().open("w", encoding="utf-8", newline="") as opened:
            write_csv(frames, opened)
        return
    writer = csv.writer(file, lineterminator="\n")
    for number, frame in enumerate([frames] if isinstance(frames, pd.DataFrame) else frames):
        if number == 0:
            writer.writerow([_inert(str(name)) for name in frame.columns])
        writer.writerows(zip(*(_cells(column) for _, column in frame.items()), strict=True))


def _cells(column: pd.Series) -> list[object]:
    # As Python's floats, shorter ones would print digits that they never had.
    cells = list(column.to_numpy()) if column.dtype == "float32" else column.tolist()
    with suppress(TypeError):  # if all are plain numbers as text, one look clears them
        joined = "\0".join(["", *cells]).encode(errors="replace")
        if joined.replace(b"\0-", b"\0").translate(None, _DIGITS) == bytes(len(cells)):
            return cells
    pairs = zip(cells, column.isna().tolist(), strict=True)
    return ["" if gap else _inert(cell) if isinstance(cell, str) else cell for cell, gap in pairs]


@lru_cache(10_000)
def _inert(text: str) -> str:
    if _HARMLESS.fullmatch(text):
        return text
    # The output may go to a terminal, which would obey control characters.
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))
    return _FORMULA.sub("'", text)
