"""A column's cells, packed as UTF-8 with a NUL after each.

As Python strings, short cells would take ten times the memory, and most are only read as numbers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from qurious.data._numbers import numbers, plain_numbers
from qurious.data._words import is_gap, words

_AS_LINES = bytes.maketrans(b"\r\n\0", b"\t\t\n")


def pack(cells: Sequence[str]) -> bytes:
    """`cells`, which must hold no NUL, as one run of bytes."""
    return "\0".join([*cells, ""]).encode(errors="replace")


def unpack(packed: bytes) -> np.ndarray:
    """The cells of `packed`, as an array of strings."""
    cells = packed.decode().split("\0")
    return np.fromiter(cells, object, len(cells) - 1)


@dataclass(frozen=True)
class Text:
    """One column. Whatever is not a plain number is worked out once for each distinct cell."""

    packed: bytes = field(repr=False)

    def lines(self, most: int | None = None) -> str:
        """The cells, or the first `most`, each on one line."""
        packed = self.packed if most is None else next(self.parts(most))
        return packed.translate(_AS_LINES).decode()

    def parts(self, n_rows: int) -> Iterator[bytes]:
        """The packed cells, `n_rows` at a time."""
        letters, start, reach = np.frombuffer(self.packed, np.uint8), 0, 32 * n_rows
        while start < len(letters):
            ends = np.flatnonzero(letters[start : start + reach] == 0)[:n_rows]
            if len(ends) < n_rows and start + reach < len(letters):
                reach *= 2
            else:
                yield self.packed[start : (start := start + ends[-1] + 1)]

    def take(self, rows: np.ndarray) -> "Text":
        """A column of a few of the rows."""
        starts = np.append(0, np.flatnonzero(np.frombuffer(self.packed, np.uint8) == 0) + 1)
        return Text(
            b"".join(map(self.packed.__getitem__, map(slice, starts[rows], starts[rows + 1])))
        )

    @cached_property
    def coded(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place among the distinct cells, and those."""
        return pd.factorize(unpack(self.packed))

    def at(self, rows: np.ndarray | slice) -> np.ndarray:
        """The cells in `rows`."""
        codes, distinct = self.coded
        return distinct[codes[rows]]

    def words(self, rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """Like `coded` for `rows`, with one spelling for each word and "" for a missing one."""
        codes, present = pd.factorize(self.coded[0][rows])
        spelt = words(self.coded[1][present].tolist(), np.bincount(codes).tolist())
        merged, distinct = pd.factorize(np.array(spelt, dtype=object))
        return merged[codes], distinct

    @cached_property
    def gaps(self) -> np.ndarray:
        """Which cells say that there is no value."""
        if self.plain is not None:
            return np.isnan(self.plain)
        codes, distinct = self.coded
        return np.fromiter(map(is_gap, distinct), bool)[codes]

    def numbers(self, mark: str, unit: str) -> np.ndarray:
        """The values, with NaN for a cell that is no number."""
        other_mark = b"." if mark == "," else b","
        if not unit and other_mark not in self.packed and self.plain is not None:
            return self.plain
        codes, distinct = self.coded
        return numbers((c.removesuffix(unit) for c in distinct) if unit else distinct, mark)[codes]

    @cached_property
    def plain(self) -> np.ndarray | None:
        """The values, if every cell is a plain number or a gap."""
        return plain_numbers(self.packed.translate(_AS_LINES))
