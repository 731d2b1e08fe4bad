"""A column's cells, packed as UTF-8 with a NUL after each.

As Python strings, short cells take ten times the memory, and most are only read as numbers.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO

import numpy as np
import pandas as pd
from arro3.core import DataType, Field, Schema
from arro3.io import read_csv

from qurious.data._numbers import SYMBOLS, cell_marks, number
from qurious.data._words import is_gap, usual_spellings

_SYMBOL = re.compile(f"[{SYMBOLS}]")
_MARKED_CELL = re.compile(rb"\0([^\0\w.,]*+\d*+[.,][^\0]*)")
_WORD = re.compile(rb"\0(?![-+]?\.?\d)([^\0]*)")
_FLOATS = Schema([Field("value", DataType.float64())])


def pack(cells: Sequence[str]) -> bytes:
    """One or more `cells`, which must hold no NUL, stripped and joined."""
    joined = "\0".join(cells)
    if joined.split(maxsplit=1) != [joined]:  # there is white space somewhere
        joined = "\0".join(map(str.strip, cells))
    return joined.encode(errors="replace") + b"\0"


def runs(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of neighbours in `rows` starts, and the row after its last."""
    breaks = np.flatnonzero(rows[1:] != rows[:-1] + 1)
    return np.append(rows[:1], rows[breaks + 1]), np.append(rows[breaks], rows[-1:]) + 1


def gather(data: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> bytes:
    """These stretches of the bytes in `data`, packed. Each must be followed by another byte."""
    sizes = lengths.ravel() + 1
    ends = sizes.cumsum()
    steps = np.ones(ends[-1], np.intp)  # from each byte that is taken to the next
    steps[ends - sizes] = starts.ravel() - np.append(0, (starts + lengths).ravel()[:-1])
    packed = data.take(steps.cumsum(out=steps))
    packed[ends - 1] = 0
    return packed.tobytes()


@dataclass(frozen=True)
class Text:
    """One column. Whatever is not a plain number is worked out once for each distinct cell."""

    packed: bytes = field(repr=False)
    _numbers: dict[tuple[str, str], np.ndarray] = field(default_factory=dict, compare=False)

    def __len__(self) -> int:
        return len(self.packed) - int(np.count_nonzero(np.frombuffer(self.packed, np.uint8)))

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each cell begins, and last the length of `packed`."""
        ends = np.flatnonzero(np.frombuffer(b"\0" + self.packed, np.uint8) == 0)
        return ends.astype(np.min_scalar_type(len(self.packed) + 1))

    def cell(self, row: int) -> str:
        return self.packed[self.starts[row] : self.starts[row + 1]][:-1].decode()

    def cells(self, rows: np.ndarray | None = None) -> list[str]:
        return (self if rows is None else self.take(rows)).packed.decode().split("\0")[:-1]

    def begins(self, letters: bytes) -> np.ndarray:
        """Which cells begin with one of `letters`."""
        return np.isin(np.frombuffer(self.packed, np.uint8)[self.starts[:-1]], list(letters))

    def take(self, rows: np.ndarray) -> "Text":
        """A column of these `rows`. Each run of neighbours is copied in one piece."""
        return self.take_runs(*runs(rows))

    def take_runs(self, starts: np.ndarray, stops: np.ndarray) -> "Text":
        """A column of the rows from each of `starts` up to its stop."""
        pieces = map(slice, self.starts[starts].tolist(), self.starts[stops].tolist())
        return Text(b"".join(map(self.packed.__getitem__, pieces)))

    @cached_property
    def coded(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place among the distinct cells, and those."""
        return pd.factorize(np.array(self.cells(), dtype=object))

    def apply(self, function: Callable[[str], object]) -> np.ndarray:
        """`function` of each cell."""
        codes, distinct = self.coded
        return np.array([*map(function, distinct)])[codes]

    def words(
        self, rows: np.ndarray | slice = slice(None), match_case: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Like `coded` for `rows`, with one spelling for each word and "" for a missing one."""
        codes, present = pd.factorize(self.coded[0][rows])
        spelt = usual_spellings(self.coded[1][present], np.bincount(codes).tolist(), match_case)
        merged, distinct = pd.factorize(np.array(spelt, dtype=object))
        return merged[codes], distinct

    @cached_property
    def gaps(self) -> np.ndarray:
        """Which cells say that there is no value."""
        return self.apply(is_gap) if self.plain is None else np.isnan(self.plain)

    @cached_property
    def symbols(self) -> np.ndarray:
        """Each cell's per cent or currency sign, or "". One "" stands for a whole plain column."""
        if self.plain is not None:
            return np.array([""])
        return self.apply(lambda cell: found[0] if (found := _SYMBOL.search(cell)) else "")

    @cached_property
    def marks(self) -> str:
        """`cell_marks` for the column. The first cells that allow only one mark outvote a slip."""
        votes, has_marks = Counter[str](), b"." in self.packed or b"," in self.packed
        for cell in _MARKED_CELL.finditer(b"\0" + self.packed if has_marks else b""):
            votes[cell_marks(cell[1].decode())] += 1
            if 3 in (votes["."], votes[","]):
                break
        if votes["."] == votes[","]:
            return ".," if votes[".,"] else ""
        return "." if votes["."] > votes[","] else ","

    @cached_property
    def plain(self) -> np.ndarray | None:
        """The values, if every cell is a gap or a plain number, and all have one decimal mark."""
        pointed = self.packed.replace(b",", b".")
        for has_gaps in () if b"," in self.packed and b"." in self.packed else (False, True):
            with suppress(Exception):  # the library raises nothing narrower
                file = BytesIO(_WORD.sub(_as_nan, b"\0" + pointed[:-1]) if has_gaps else pointed)
                size = min(n := len(self), 8192)  # it clears memory for a whole batch
                batches = read_csv(file, _FLOATS, terminator="\0", quote=",", batch_size=size)
                return batches.read_all()[0].to_numpy().reshape(n)  # it skips empty cells
        return None

    def numbers(self, decimal: str, unit: str = "") -> np.ndarray:
        """The values, with NaN for a cell that is no number. The caller must not change them."""
        if self.plain is not None and (b"." if decimal == "," else b",") not in self.packed:
            return self.plain
        if (decimal, unit) not in self._numbers:
            self._numbers[decimal, unit] = self.apply(lambda cell: number(cell, decimal, unit))
        return self._numbers[decimal, unit]


def _as_nan(word: re.Match[bytes]) -> bytes:
    if not is_gap(word[1].decode()):
        raise ValueError
    return b"\0nan"
