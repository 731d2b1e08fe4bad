"""Connected pieces of ink, and which of them are writing."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from qurious.data.images._clean import Ink, stroke_width
from qurious.data.images._displays import join_parts
from qurious.data.images._glyph import make_glyph
from qurious.data.images._rules import NEIGHBOURS, SMALLEST
from qurious.errors import TooLargeError

MAX_MARKS = 300_000
_BROKEN = 1.25  # runs of ink in a mean row or column: a blot has 1, and a bold letter 1.3 or more


@dataclass(frozen=True, eq=False)
class Piece:
    """Some pixels of a page, and their bounds once the page is turned level by `tilt` radians."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    tilt: float
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, rows: NDArray, columns: NDArray, tilt: float = 0.0) -> Piece:
        x, y = level(rows, columns, tilt)
        # Python's own numbers are much quicker to compare than NumPy's.
        return cls(rows, columns, tilt, *map(float, (x.min(), y.min(), x.max() + 1, y.max() + 1)))

    @classmethod
    def join(cls, pieces: list[Piece]) -> Piece:
        if len(pieces) == 1:
            return pieces[0]
        rows = np.concatenate([piece.rows for piece in pieces])
        return cls.of(rows, np.concatenate([piece.columns for piece in pieces]), pieces[0].tilt)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        """Along the line."""
        return (self.left + self.right) / 2

    @property
    def size(self) -> float:
        return max(self.width, self.height)

    @property
    def area(self) -> int:
        return len(self.rows)

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom on the page itself, as Pillow's `crop` takes them."""
        rows, columns = self.rows, self.columns
        return int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1

    def mask(self) -> NDArray[np.bool_]:
        """The pixels in their box, with a line of paper below and to the right."""
        left, top, right, bottom = self.box
        mask = np.zeros((bottom - top + 1, right - left + 1), bool)
        mask[self.rows - top, self.columns - left] = True
        return mask

    def glyph(self, ink: Ink) -> NDArray[np.uint8]:
        """The ink of these pixels and of their soft edges, without any neighbour's."""
        left, top, right, bottom = self.box
        left, top = max(left - 1, 0), max(top - 1, 0)
        window = np.s_[top : bottom + 1, left : right + 1]
        own = np.zeros_like(ink.strokes[window])
        own[self.rows - top, self.columns - left] = True
        near = own.copy()
        for lines in (near, near.T):  # grow by a pixel each way
            lines[1:] |= lines[:-1]
            lines[:-1] |= lines[1:]
        own |= near & ~ink.strokes[window]
        return make_glyph(ink.strength[window] * own, np.degrees(self.tilt))


def level(rows: NDArray, columns: NDArray, tilt: float) -> tuple[NDArray, NDArray]:
    """Positions along and across lines that rise to the right by `tilt`."""
    if not tilt:
        return columns, rows
    cos, sin = np.cos(tilt), np.sin(tilt)
    return columns * cos - rows * sin, columns * sin + rows * cos


def usual_height(pieces: list[Piece], share: float = 0.5) -> float:
    """The height that `share` of the ink is in pieces no taller than. Fragments hardly move it."""
    ordered = sorted(pieces, key=lambda piece: piece.height)
    areas = np.cumsum([piece.area for piece in ordered])
    return float(ordered[np.searchsorted(areas, share * areas[-1])].height)


def find_pieces(strokes: NDArray[np.bool_]) -> tuple[list[Piece], list[Piece], float]:
    """The bodies of characters, the dots that may belong to them, and the width of the pen.

    Specks and frames are in neither list.
    """
    labels, _ = ndimage.label(strokes, NEIGHBOURS)
    rows, columns = np.divmod(np.flatnonzero(strokes), strokes.shape[1])  # quicker than `nonzero`
    if (n_marks := np.count_nonzero(np.bincount(labels[rows, columns]) > 1)) > MAX_MARKS:
        raise TooLargeError(f"has {n_marks:,} separate marks, and the limit is {MAX_MARKS:,}")
    if not n_marks:
        return [], [], 0.0
    owners = join_parts(labels, rows, columns)
    areas = np.bincount(owners)
    order, ends = np.argsort(owners, kind="stable"), np.cumsum(areas)
    members = (order[ends[k] - areas[k] : ends[k]] for k in np.flatnonzero(areas > 1))
    pieces = [Piece.of(rows[member], columns[member]) for member in members]

    drawn = [piece for piece in pieces if _is_drawn(piece, strokes.shape)]
    frames = _frames(drawn, strokes.shape)
    drawn = [piece for piece in drawn if piece not in frames]
    if not drawn:
        return [], [], 0.0
    height = usual_height(drawn)
    # Among very many specks, a few fall together in the shape of tiny writing.
    if max(piece.size for piece in drawn) < 2 * SMALLEST and 20 * len(drawn) < len(areas):
        return [], [], 0.0
    writing = Piece.join([piece for piece in drawn if piece.height >= height / 2])
    mask = np.zeros_like(strokes)
    mask[writing.rows, writing.columns] = True
    pen = stroke_width(mask)

    bodies, dots = [], []
    for piece in pieces:
        if piece in frames:
            continue
        # Small writing beside large is told from dirt by being made of thin strokes.
        thin = piece.size >= max(8, height / 8) and piece.size**2 > 2.2 * piece.area
        if thin or piece.size >= max(0.45 * height, SMALLEST):
            bodies.append(piece)
        elif piece.area >= 0.4 * pen**2:
            dots.append(piece)
    return bodies, dots, pen


def _is_drawn(piece: Piece, shape: tuple[int, ...]) -> bool:
    """Whether a pen could have made it: a speck is small, or else solid and round."""
    if piece.size < SMALLEST:
        return False
    return piece.size**2 >= 1.6 * piece.area or piece.size >= 0.4 * min(shape) or _has_gaps(piece)


def _has_gaps(piece: Piece) -> bool:
    """True of a bold a or e, which has the ink of a blot, but paper between its strokes."""
    mask = piece.mask()
    n_runs = sum(np.count_nonzero(side[:-1] > side[1:]) for side in (mask, mask.T))
    return bool(n_runs > _BROKEN * (piece.width + piece.height))


def _frames(pieces: list[Piece], shape: tuple[int, ...]) -> set[Piece]:
    """Frames, margins and the edges of the sheet: far longer than the writing, and hollow."""
    if len(pieces) < 2:
        return set()
    longest = 4 * np.quantile([piece.size for piece in pieces], 0.5, method="lower")
    return {
        piece
        for piece in pieces
        if piece.size > longest
        and max(piece.width / shape[1], piece.height / shape[0]) > 0.25
        and (
            piece.area < 0.04 * piece.size**2
            or (piece.width > 0.8 * shape[1] and piece.height > 0.8 * shape[0] and len(pieces) > 4)
        )
    }
