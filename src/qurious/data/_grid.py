"""A file's text as a rectangle, before anything is known about headers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, zip_longest

import numpy as np

from qurious.data._text import Text, pack
from qurious.errors import TooLargeError

MAX_BYTES = 500_000_000
MAX_CELLS = 60_000_000

# Some of a file's rows: the line on which each begins, and its cells.
Block = tuple[np.ndarray, Sequence[Sequence[str]]]


@dataclass(frozen=True, eq=False)
class Grid:
    """Stripped cells, padded to a rectangle, with each row's line and its width as written."""

    columns: list[Text]
    filled: np.ndarray
    lines: np.ndarray
    widths: np.ndarray
    delimiter: str | None

    def row(self, row: int, wanted: Iterable[bool] | None = None) -> list[str]:
        """One row's cells, or those in the `wanted` columns."""
        columns = self.columns if wanted is None else compress(self.columns, wanted)
        return [column.cell(row) for column in columns]

    def column(self, column: int, rows: np.ndarray) -> list[str]:
        """One column's cells in `rows`."""
        return self.columns[column].take(rows).cells()

    def beginning(self, column: int, letters: bytes) -> np.ndarray:
        """Which rows' cells in `column` begin with one of `letters`."""
        text = self.columns[column]
        return np.isin(np.frombuffer(text.packed, np.uint8)[text.starts[:-1]], list(letters))


def make_grid(name: str, blocks: Iterable[Block], delimiter: str | None) -> Grid:
    """Join a file's blocks, without their empty lines."""
    columns, n_rows = [bytearray()], 0
    lines, widths = [np.zeros(0, int)], [np.zeros(0, int)]
    for block_lines, rows in blocks:
        sizes = np.fromiter(map(len, rows), int)
        if not (rows := list(filter(None, rows))):
            continue
        check_size(name, (n_rows + len(rows)) * max(len(columns), sizes.max()))
        columns += [bytearray(n_rows) for _ in range(sizes.max() - len(columns))]
        by_column = zip_longest(*rows, fillvalue="")
        for column in columns:
            column += pack(next(by_column, ()) or [""] * len(rows))
        n_rows += len(rows)
        lines.append(block_lines[sizes > 0])
        widths.append(sizes[sizes > 0])
    texts = [Text(bytes(columns.pop())) for _ in range(len(columns))][::-1]
    filled = np.array([np.diff(text.starts) > 1 for text in texts]).T
    return Grid(texts, filled, np.concatenate(lines), np.concatenate(widths), delimiter)


def check_size(name: str, n_cells: int) -> None:
    """Refuse a table of more than `MAX_CELLS`."""
    if n_cells > MAX_CELLS:
        raise TooLargeError(
            f"{name} has {n_cells:,} cells or more, and the limit is {MAX_CELLS:,}. "
            "Use a sample of its rows, or fewer columns."
        )
