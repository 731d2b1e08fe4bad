"""A file's text as a rectangle, before anything is known about headers."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import compress, repeat, zip_longest

import numpy as np

from qurious.data._text import Text, pack
from qurious.errors import TooLargeError

MAX_BYTES = 500_000_000
MAX_CELLS = 60_000_000

# Some of a file's rows: the line on which each begins, and its cells.
Block = tuple[Iterable[int], Sequence[Sequence[str]]]


class Grid:
    """Stripped cells, padded to a rectangle, with each row's line and its width as written."""

    def __init__(self, name: str, blocks: Iterable[Block], delimiter: str | None) -> None:
        columns, lines, widths = [bytearray()], array("i"), array("i")
        for block_lines, block in blocks:
            rows = list(filter(None, block))
            by_column = list(zip_longest(*rows, fillvalue=""))
            check_size(name, (len(lines) + len(rows)) * max(len(columns), len(by_column)))
            columns += [bytearray(len(lines)) for _ in by_column[len(columns) :]]
            for column, cells in zip_longest(columns, by_column):
                column += pack(cells) if cells else bytes(len(rows))
            lines.fromlist([*compress(block_lines, block)])
            widths.fromlist([*map(len, rows)])
        self.name, self.delimiter = name, delimiter
        self.lines, self.widths = np.array(lines), np.array(widths)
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
