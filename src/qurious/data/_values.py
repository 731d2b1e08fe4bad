"""Typed values, such as a workbook's or an array's, as the text of cells."""

import re
from collections.abc import Iterable
from datetime import datetime, time
from decimal import Decimal
from io import BytesIO

import numpy as np
from arro3.core import Array, RecordBatch
from arro3.io import write_csv

from qurious.data._text import pack

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_POSITIONAL = 1e-4, 1e15  # between these sizes, neither Python nor Arrow writes an exponent


def cell_text(value: object) -> str:
    """A typed value as text that reads back as that value in any dialect."""
    if value is None or value != value:
        return ""
    if isinstance(value, float | Decimal):
        text = repr(float(value)).removesuffix(".0")
        return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).replace("\0", "")


def pack_values(values: Iterable[object]) -> bytes:
    """The `cell_text` of each value, packed."""
    if isinstance(values, np.ndarray):
        if values.dtype.kind == "f":
            return _pack_floats(np.ascontiguousarray(values, float))
        if values.dtype.kind in "iu":
            return _written(values.astype(values.dtype.newbyteorder("=")))
        values = (values.astype(str) if values.dtype.kind == "M" else values).tolist()
    return pack([*map(cell_text, values)])


def _pack_floats(values: np.ndarray) -> bytes:
    """Arrow writes the same digits as Python, many times faster. The notation is then adjusted."""
    packed, sizes = _written(values).replace(b".0\0", b"\0"), abs(values)
    data = np.frombuffer(packed, np.uint8)
    ends = np.flatnonzero(data == 0)
    like_thousands = (sizes >= 1) & (sizes < 1000) & (data.take(ends - 4, mode="clip") == ord("."))
    like_thousands &= np.diff(ends, prepend=-1) > 5  # or the point is an earlier cell's
    packed = np.insert(data, ends[like_thousands], ord("0")).tobytes()
    is_usual = (sizes == 0) | ((sizes >= _POSITIONAL[0]) & (sizes < _POSITIONAL[1]))
    if is_usual.all():
        return packed
    cells = packed.split(b"\0")
    for row in np.flatnonzero(~is_usual).tolist():
        cells[row] = cell_text(values[row]).encode()
    return b"\0".join(cells)


def _written(numbers: np.ndarray) -> bytes:
    write_csv(RecordBatch.from_pydict({"": Array(numbers)}), file := BytesIO(), header=False)
    return file.getvalue().replace(b"\n", b"\0")
