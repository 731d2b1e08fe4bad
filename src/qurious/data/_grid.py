"""A file's text as a rectangle, before anything is known about headers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from qurious.data._text import Text, pack, unpack
from qurious.errors import TooLargeError

MAX_BYTES = 500_000_000
MAX_CELLS = 60_000_000
BLOCK = 1 << 18  # bytes worked on at a time, few enough to stay in the processor's cache


class Block(NamedTuple):
    """Some rows: their stripped cells, packed, and each row's line and its width as written."""

    packed: bytes
    lines: np.ndarray
    widths: np.ndarray


def make_block(records: Iterable[tuple[int, Iterable[str]]]) -> Block:
    """A block from each row's line number and cells."""
    flat: list[str] = []
    lines, ends = [], [0]
    for line, row in records:
        flat.extend(map(str.strip, row))
        lines.append(line)
        ends.append(len(flat))
    return Block(pack(flat), np.array(lines, dtype=int), np.diff(ends))


@dataclass(frozen=True, eq=False)
class Cells:
    """Packed cells that are indexed like a matrix of strings. Only those asked for are decoded."""

    packed: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray

    def __getitem__(self, index: Any) -> Any:
        starts = self.starts[index]
        return unpack(self._gather(starts, self.sizes[index])).reshape(starts.shape)[()]

    def beginning(self, column: int, letters: bytes) -> np.ndarray:
        """Which rows' cells in `column` begin with one of `letters`."""
        return np.isin(self.packed[self.starts[:, column]], list(letters))

    def rows_with(self, cell: str, column: int) -> np.ndarray:
        """The rows that have `cell` in `column`."""
        packed = pack([cell])
        alike = self.beginning(column, packed[:1]) & (self.sizes[:, column] == len(packed) - 1)
        return np.flatnonzero(alike)[self[alike, column] == cell]

    def columns(self, rows: np.ndarray, wanted: np.ndarray) -> list[Text]:
        """The `wanted` columns, each with its cells in `rows`."""
        columns = [bytearray() for _ in range(wanted.sum())]
        # Padded cells count too, and a wide table still gives enough of each column at a time.
        blocks = (self.starts[rows, 0] + rows * len(wanted)) // max(BLOCK, 500 * len(wanted))
        for some in np.split(rows, np.flatnonzero(np.diff(blocks)) + 1):
            starts, sizes = self.starts[some].T[wanted], self.sizes[some].T[wanted]
            packed = self._gather(starts, sizes)
            ends = np.cumsum(sizes.sum(axis=1) + len(some)).tolist()
            for column, start, end in zip(columns, [0, *ends], ends, strict=False):
                column += packed[start:end]
        return [Text(bytes(columns.pop(0))) for _ in range(len(columns))]

    def _gather(self, starts: np.ndarray, sizes: np.ndarray) -> bytes:
        sizes = sizes.ravel() + 1  # with the NUL that ends each cell
        places = np.repeat(starts.ravel() - np.cumsum(sizes) + sizes, sizes)
        places += np.arange(len(places))
        return self.packed.take(places).tobytes()


@dataclass(frozen=True, eq=False)
class Grid:
    """Stripped cells, padded to a rectangle, with each row's line and its width as written."""

    cells: Cells
    filled: np.ndarray
    lines: np.ndarray
    widths: np.ndarray
    delimiter: str | None
    notes: tuple[str, ...]


def make_grid(name: str, blocks: Iterable[Block], delimiter: str | None, notes: list[str]) -> Grid:
    """Join a file's blocks."""
    text, n_cells = bytearray(b"\0"), 0  # an empty cell comes first, to pad short rows with
    parts = [(np.zeros(0, np.int32),) * 3]
    for packed, lines, widths in blocks:
        ends = np.flatnonzero(np.frombuffer(packed, np.uint8) == 0)
        text += packed
        check_size(name, n_cells := n_cells + len(ends))
        if len(text) >= 2**31:
            raise TooLargeError(f"{name} holds over 2 GB of text. Use a sample of it.")
        sizes = np.diff(ends, prepend=-1).astype(np.int32)
        parts.append((sizes, lines[widths > 0], widths[widths > 0]))
    sizes, lines, widths = map(np.concatenate, zip(*parts, strict=True))
    del parts
    starts = np.cumsum(sizes, dtype=np.int32)
    sizes -= 1
    starts -= sizes
    width = int(widths.max(initial=1))
    check_size(name, len(lines) * width)
    cells = Cells(
        np.frombuffer(text, np.uint8), *(_padded(x, widths, width) for x in (starts, sizes))
    )
    return Grid(cells, cells.sizes > 0, lines, widths, delimiter, tuple(notes))


def _padded(flat: np.ndarray, widths: np.ndarray, width: int) -> np.ndarray:
    if len(flat) == len(widths) * width:
        return flat.reshape(-1, width)
    padded = np.zeros((len(widths), width), flat.dtype)
    padded[np.arange(width) < widths[:, None]] = flat
    return padded


def check_size(name: str, n_cells: int) -> None:
    """Refuse a table of more than `MAX_CELLS`."""
    if n_cells > MAX_CELLS:
        raise TooLargeError(
            f"{name} has {n_cells:,} cells or more, and the limit is {MAX_CELLS:,}. "
            "Use a sample of its rows, or fewer columns."
        )
