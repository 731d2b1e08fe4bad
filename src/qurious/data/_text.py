"""A column's cells, packed as UTF-8 with a NUL after each.

As Python strings, short cells take ten times the memory, and most are only read as numbers.
docs/tables.md gives what this saves.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from qurious.data._numbers import number, plain_numbers, shown_mark
from qurious.data._words import is_gap, usual_spellings

_AS_LINES = bytes.maketrans(b"\r\n\0", b"\t\t\n")
# Cells that are parsed at a time: few enough to stay in the processor's cache.
_PART = 10_000


def pack(cells: Sequence[str]) -> bytes:
    """One or more `cells`, which must hold no NUL, stripped and joined."""
    joined = "\0".join(cells)
    if joined.split(maxsplit=1) != [joined]:  # there is white space somewhere
        joined = "\0".join(map(str.strip, cells))
    return joined.encode(errors="replace") + b"\0"


@dataclass(frozen=True)
class Text:
    """One column. Whatever is not a plain number is worked out once for each distinct cell."""

    packed: bytes = field(repr=False)
    _numbers: dict[tuple[str, str], np.ndarray] = field(default_factory=dict, compare=False)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each cell begins, and last the length of `packed`."""
        ends = np.flatnonzero(np.frombuffer(b"\0" + self.packed, np.uint8) == 0)
        return ends.astype(np.min_scalar_type(len(self.packed) + 1))

    def cell(self, row: int) -> str:
        return self.packed[self.starts[row] : self.starts[row + 1]][:-1].decode()

    def cells(self) -> list[str]:
        return self.packed.decode().split("\0")[:-1]

    def lines(self) -> str:
        """The cells, each on one line."""
        return self.packed.translate(_AS_LINES).decode()

    def take(self, rows: np.ndarray) -> Text:
        """A column of these `rows`. Each run of neighbours is copied in one piece."""
        breaks = np.flatnonzero(rows[1:] != rows[:-1] + 1)
        firsts, lasts = np.append(rows[:1], rows[breaks + 1]), np.append(rows[breaks], rows[-1:])
        runs = map(slice, self.starts[firsts].tolist(), self.starts[lasts + 1].tolist())
        return Text(b"".join(map(self.packed.__getitem__, runs)))

    def parts(self, n_rows: int) -> Iterator[Text]:
        """The column, `n_rows` at a time."""
        starts = self.starts[:-1:n_rows].tolist()
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            yield Text(self.packed[start:end])

    @cached_property
    def coded(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place among the distinct cells, and those."""
        return pd.factorize(np.array(self.cells(), dtype=object))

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
        if self.plain is not None:
            return np.isnan(self.plain)
        codes, distinct = self.coded
        return np.fromiter(map(is_gap, distinct), bool)[codes]

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark that the first rows show beyond doubt."""
        return shown_mark(next(self.parts(1000)).lines())

    def numbers(self, decimal: str, unit: str = "") -> np.ndarray:
        """The values, with NaN for a cell that is no number. The caller must not change them."""
        other_mark = b"." if decimal == "," else b","
        if self.plain is not None and other_mark not in self.packed:
            return self.plain
        if (decimal, unit) not in self._numbers:
            codes, distinct = self.coded
            values = np.array([number(cell, decimal, unit) for cell in distinct])
            self._numbers[decimal, unit] = values[codes]
        return self._numbers[decimal, unit]

    @cached_property
    def plain(self) -> np.ndarray | None:
        """The values, if every cell is a gap or a plain number, and all have one decimal mark."""
        if b"," in self.packed and b"." in self.packed:
            return None
        try:
            return np.concatenate([plain_numbers(part.packed) for part in self.parts(_PART)])
        except ValueError:
            return None
