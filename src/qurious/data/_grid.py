"""A file's text as a rectangle, before anything is known about headers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from qurious.errors import TooLargeError

MAX_BYTES = 500_000_000
MAX_CELLS = 60_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Stripped cells, padded to a rectangle, with each row's line and its width as written."""

    cells: np.ndarray
    filled: np.ndarray
    lines: np.ndarray
    widths: np.ndarray
    delimiter: str | None
    notes: tuple[str, ...]


def make_grid(
    name: str, records: Iterable[tuple[int, Iterable[str]]], delimiter: str | None, notes: list[str]
) -> Grid:
    """A grid from each row's line number and cells."""
    # One flat list: a million row lists would keep the garbage collector busy.
    flat: list[str] = []
    lines, ends = [], [0]
    for line, row in records:
        flat.extend(map(str.strip, row))
        if len(flat) > ends[-1]:
            lines.append(line)
            ends.append(len(flat))
    widths = np.diff(ends)
    width = int(widths.max(initial=0))
    check_size(name, len(lines) * width)
    written = np.fromiter(flat, object, len(flat))
    if len(flat) == len(lines) * width:
        cells = written.reshape(len(lines), width)
    else:
        cells = np.full((len(lines), width), "", dtype=object)
        cells[np.arange(width) < widths[:, None]] = written
    return Grid(
        cells, cells.astype(bool), np.array(lines, dtype=int), widths, delimiter, tuple(notes)
    )


def check_size(name: str, n_cells: int) -> None:
    """Refuse a table of more than `MAX_CELLS`."""
    if n_cells > MAX_CELLS:
        raise TooLargeError(
            f"{name} has {n_cells:,} cells or more, and the limit is {MAX_CELLS:,}. "
            "Use a sample of its rows, or fewer columns."
        )
