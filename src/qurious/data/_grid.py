"""A file's text as a rectangle, before anything is known about headers."""

from collections.abc import Iterable, Sequence
from itertools import compress, repeat, zip_longest
from typing import NamedTuple, Self

import numpy as np

from qurious.data._text import Text, pack
from qurious.errors import TooLargeError

MAX_BYTES = 500_000_000
MAX_CELLS = 60_000_000


class Block(NamedTuple):
    """Some of a file's rows: the line on which each begins, its width, and the packed columns."""

    lines: np.ndarray
    widths: np.ndarray
    columns: list[bytes]

    @classmethod
    def of(cls, name: str, lines: Iterable[int], rows: Sequence[Sequence[str]]) -> Self:
        """The block of those `rows` that have any cells."""
        lines, rows = [*compress(lines, rows)], [*filter(None, rows)]
        widths = np.array([*map(len, rows)], np.int32)
        check_size(name, len(rows) * int(widths.max(initial=0)))
        return cls(
            np.array(lines, np.int32), widths, [*map(pack, zip_longest(*rows, fillvalue=""))]
        )


class Grid:
    """Stripped cells, padded to a rectangle, with each row's line and its width as written."""

    def __init__(self, name: str, blocks: Iterable[Block], delimiter: str | None) -> None:
        columns, n_rows = [bytearray()], 0
        lines, widths = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
        for block in blocks:
            check_size(name, (n_rows + len(block.lines)) * max(len(columns), len(block.columns)))
            columns += [bytearray(n_rows) for _ in block.columns[len(columns) :]]
            for column, cells in zip_longest(columns, block.columns):
                column += cells or bytes(len(block.lines))
            lines.append(block.lines)
            widths.append(block.widths)
            n_rows += len(block.lines)
        self.name, self.delimiter = name, delimiter
        self.lines, self.widths = np.concatenate(lines), np.concatenate(widths)
        self.columns = [Text(bytes(columns.pop())) for _ in range(len(columns))][::-1]
        self.filled = np.array([np.diff(text.starts) > 1 for text in self.columns]).T
        self.counts = self.filled.sum(axis=1)

    def row(self, row: int, wanted: Iterable[bool] = repeat(True)) -> list[str]:
        """One row's cells, or those in the `wanted` columns."""
        return [column.cell(row) for column in compress(self.columns, wanted)]


def check_size(name: str, n_cells: int) -> None:
    """Refuse a table of more than `MAX_CELLS`."""
    if n_cells > MAX_CELLS:
        raise TooLargeError(
            f"{name} has {n_cells:,} cells or more, and the limit is {MAX_CELLS:,}. "
            "Use a sample of its rows, or fewer columns."
        )
