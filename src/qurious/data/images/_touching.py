"""Cut touching characters apart: by their width, and then by how well the parts can be read."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain, islice, product
from math import prod

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from qurious.data.images._pieces import Piece, level, usual_height
from qurious.data.images._rules import NEIGHBOURS

# In the widths of a line's type: no figure is wider than the first, and a pair is over the second.
_ONE_OF_TYPE, _TWO_OF_TYPE = 1.45, 1.85
_PAIR = 0.95, 0.7  # the least width and height of two touching digits, in heights of their line
_PLACES = 0.26, 0.34, 0.42, 0.5, 0.58, 0.66, 0.74  # of a piece's width, at which cuts are tried
_LEANS = 0.0, 0.35  # cuts are upright, or lean as handwriting does, in width over height
# A cut convinces if this is the chance that both parts are characters. The halves of a letter or
# of a sprawling digit are often a little like digits, so a piece that reads at all stays whole.
_CONVINCING, _LEGIBLE = 0.9, 0.3
_HOPELESS = 0.02  # a worse cut is undone, or the last stem of an m would be read as a 1
_MOST_RECUT = 300  # pieces a page, which take seconds; a page with more is hardly of this alphabet

Parts = list[Piece]
Judge = Callable[[list[Piece]], NDArray]


def split_touching(
    lines: list[list[Piece]], widest: float, pen: float, judge: Judge | None
) -> list[list[Piece]]:
    """The lines, with their touching characters cut apart.

    `judge` gives the chance that each of some pieces is one character. With it, a piece that may
    be a pair, and does not read well as its width has cut it, is cut wherever it reads best.
    """
    parts, pairs = dict[Piece, Parts](), list[Piece]()
    for line in lines:
        parts |= dict(zip(line, _by_width(line, widest, pen), strict=True))
        width, height = np.multiply(_PAIR, usual_height(line, 0.85))
        pairs += [p for p in line if p.width > width and p.height > height and len(parts[p]) < 3]
    if judge:
        parts |= _recut({piece: parts[piece] for piece in pairs}, judge)
    return [[part for piece in line for part in parts[piece]] for line in lines]


def _recut(parts: dict[Piece, Parts], judge: Judge) -> dict[Piece, Parts]:
    """Better parts for the pieces whose `parts` do not read well."""
    chances = dict(zip(parts, _chances([*parts.values()], judge), strict=True))
    doubtful = [p for p in parts if chances[p] < (_CONVINCING if parts[p][1:] else _LEGIBLE)]
    trials = {p: [[p], *(_halvings(p) if _is_connected(p) else [])] for p in doubtful[:_MOST_RECUT]}
    each, better = iter(_chances([*chain(*trials.values())], judge)), {}
    for piece, cuts in trials.items():
        found = [*islice(each, len(cuts))]
        if max(found) > _CONVINCING:
            better[piece] = cuts[np.argmax(found)]
        elif found[0] < _LEGIBLE and (chances[piece] < _HOPELESS or len(cuts) == 1):
            better[piece] = [piece]  # it will be unknown, which is better than misread
    return better


def _is_connected(piece: Piece) -> bool:
    """Characters that touch are. A % is not, and its halves would be read as 96."""
    return bool(ndimage.label(piece.mask(), NEIGHBOURS)[1] == 1)


def _chances(cuts: list[Parts], judge: Judge) -> list[float]:
    """For each way to cut a piece, the chance that every part is a character."""
    each = iter(judge([*chain(*cuts)]).tolist() if cuts else [])
    return [prod(islice(each, len(parts))) for parts in cuts]


def _halvings(piece: Piece) -> list[Parts]:
    """Ways to cut a piece in two, of which both are nearly as tall as it is."""
    x, y = level(piece.rows, piece.columns, piece.tilt)
    found = []
    for lean, place in product(_LEANS, _PLACES):
        is_left = x + lean * (y - y.mean()) < piece.left + place * piece.width
        sides = [side for side in (is_left, ~is_left) if side.any()]
        parts = [Piece.of(piece.rows[side], piece.columns[side], piece.tilt) for side in sides]
        if min(part.height for part in parts) > 0.65 * piece.height:
            found.append(parts)
    return found


def _by_width(line: list[Piece], widest: float, pen: float) -> list[Parts]:
    """Cut pieces that are wider than `widest` times their height, at their thinnest columns."""
    height = usual_height(line, 0.85)  # that of the capitals, beside which an m is not wide
    limits = np.array([widest * max(piece.height, height) for piece in line])
    widths = np.array([piece.width for piece in line])
    is_doubtful = widths.max() > min(limits.min(), _TWO_OF_TYPE * np.median(widths) - 1)
    if is_doubtful and (width := _type_width(line, height, pen)):
        # An extended face is wider than any alphabet's usual one, and a condensed pair is not.
        limits = limits.clip(_ONE_OF_TYPE * width, _TWO_OF_TYPE * width if widest < 1.2 else None)
    else:
        single = widths[(widths <= limits) & (widths > 0.4 * height)]
        width = float(np.median(single)) if len(single) > 2 else 0.72 * height
    pairs = zip(line, widths > limits, strict=True)
    return [_cut(piece, width, pen) if is_wide else [piece] for piece, is_wide in pairs]


def _type_width(line: list[Piece], height: float, pen: float) -> float:
    """The width that most of a printed line's broad characters share, or else 0."""

    def is_broad(piece: Piece) -> bool:
        """False of a 1, which is narrow at its waist, whatever its serifs."""
        x, y = level(piece.rows, piece.columns, piece.tilt)
        waist = x[abs(y - (piece.top + piece.bottom) / 2) < 0.2 * piece.height]
        return len(waist) > 0 and waist.max() - waist.min() + 1 > max(0.7 * piece.width, 1.8 * pen)

    widths = np.array([p.width for p in line if p.height > 0.65 * height and is_broad(p)])
    if len(widths) < 3:
        return 0.0
    width = float(np.quantile(widths, 0.4, method="lower"))
    n_alike = np.count_nonzero(abs(widths - width) <= 0.08 * width + 0.5)
    return width if n_alike >= max(3, 0.6 * len(widths)) and width < 1.4 * height else 0.0


def _cut(piece: Piece, width: float, pen: float) -> Parts:
    """Cut about every `width`, but only through a neck of two strokes or less."""
    x = (level(piece.rows, piece.columns, piece.tilt)[0] - piece.left).astype(int)
    profile = np.bincount(x)
    cuts = [0]
    n_left = max(2, round(piece.width / width))
    while n_left > 1:
        step = (len(profile) - cuts[-1]) / n_left
        columns = np.arange(cuts[-1] + max(1, int(0.5 * step)), cuts[-1] + int(1.5 * step))
        if not len(columns):
            break
        costs = profile[columns] / pen + 3 * abs(columns - cuts[-1] - step) / step
        cuts.append(int(columns[costs.argmin()]))
        n_left = min(n_left - 1, round((len(profile) - cuts[-1]) / width))
    necks = [cut for cut in cuts[1:] if profile[cut] <= 2.5 * pen]
    order = np.argsort(x, kind="stable")
    members = np.split(order, np.searchsorted(x[order], necks))
    parts = [Piece.of(piece.rows[m], piece.columns[m], piece.tilt) for m in members if len(m)]
    # A dash is wide too, and is all neck. A sprawling 6 would lose a low loop or a tail.
    lowest = min(part.height for part in parts)
    return parts if lowest > max(2.5 * pen, 0.65 * piece.height) else [piece]
