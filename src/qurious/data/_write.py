"""CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

_HARMLESS = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell there too.
_FORMULA = re.compile(r'(?<![^;\t\n])(?=([^\S\t\n]|")*[-+=@\uff0b\uff0d\uff1d\uff20])')
_SPECIAL = re.compile(r'[,"\n]')
_DIGITS = b"0123456789."


def write_csv(
    frames: pd.DataFrame | Iterable[pd.DataFrame], file: str | PathLike[str] | TextIO
) -> None:
    """Write a table as UTF-8 CSV that is safe to open in a spreadsheet.

    Text that a spreadsheet would run as a formula gets an apostrophe before it, in cells and
    headers alike, and control characters are spelt out. Numbers, negative ones too, are unchanged.
    `read_table` drops the apostrophe again from classes, categories and names.

    Parameters
    ----------
    frames
        A DataFrame, or its parts in order, such as `Table.frames` gives. The index is left out.
    file
        A path, or a file that is open for text.

    Examples
    --------
    >>> import sys
    >>> import pandas as pd
    >>> from qurious.data import write_csv
    >>> write_csv(pd.DataFrame({"x": [-1.5], "remark": ["=1+1"]}), sys.stdout)
    x,remark
    -1.5,'=1+1
    """
    if isinstance(file, str | PathLike):
        with Path(file).expanduser().open("w", encoding="utf-8", newline="") as opened:
            write_csv(frames, opened)
        return
    for number, frame in enumerate([frames] if isinstance(frames, pd.DataFrame) else frames):
        header = [[_cell(str(name)) for name in frame.columns]] if number == 0 else []
        rows = chain(header, zip(*(_cells(column) for _, column in frame.items()), strict=True))
        # This takes a fifth of the time of the csv module. A blank line would be no row.
        file.write("".join([(line or '""') + "\n" for line in map(",".join, rows)]))


def _cells(column: pd.Series) -> list[str]:
    if column.dtype.kind in "iuf":
        codes, distinct = pd.factorize(column)
        # As Python's floats, shorter ones would print digits that they never had.
        values = distinct.to_numpy() if column.dtype == "float32" else distinct.tolist()
        return np.array([*map(str, values), ""], dtype=object)[codes].tolist()
    cells = column.tolist()
    with suppress(TypeError):  # if all are plain numbers as text, one look clears them
        joined = "\0".join(["", *cells]).encode(errors="replace")
        if joined.replace(b"\0-", b"\0").translate(None, _DIGITS) == bytes(len(cells)):
            return cells
    pairs = zip(cells, column.isna().tolist(), strict=True)
    return ["" if gap else _cell(str(cell)) for cell, gap in pairs]


@lru_cache(10_000)
def _cell(text: str) -> str:
    text = _inert(text)
    return '"' + text.replace('"', '""') + '"' if _SPECIAL.search(text) else text


def _inert(text: str) -> str:
    if _HARMLESS.fullmatch(text):
        return text
    # The output may go to a terminal, which would obey control characters.
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))
    return _FORMULA.sub("'", text)
