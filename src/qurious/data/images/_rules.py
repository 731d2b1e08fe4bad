"""Rub out ruled lines, underlines, boxes and grids, and keep the writing that touches them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from qurious.data.images._clean import Ink

NEIGHBOURS = np.ones((3, 3), bool)
SMALLEST = 6  # pixels along a character's longer side
_STEEPEST = 0.32  # the slope of a line on a page that is tilted, and photographed at an angle
# In heights of the writing. No stroke of a character is as long as the first, and a sheet that
# curls still has lines that are straight for the second.
_LONG, _STRAIGHT = 1.15, 2.2
# Lengths over thicknesses: an underline is at least the first, and no stroke reaches the second.
_THIN, _HAIRLINE = 10, 40
_LATTICE = 2.8  # the lines of a grid are this many times its size, and those of a character less
# A piece with this much ink, over this share of its box, is a picture. Searching it would be slow.
_PICTURE_PIXELS, _PICTURE_SHARE = 100_000, 0.3

Mask = NDArray[np.bool_]


def without_rules(ink: Ink, least_width: float = 0) -> Ink:
    """The ink, less the straight lines that are too long for the writing around them.

    Pieces of ink that are narrower than `least_width` are left alone.
    """
    strokes = _rubbed(ink.strokes, least_width)
    # A faint line is whole among the traces, and only scraps of it are as strong as a stroke.
    faint = ink.traces & ~_rubbed(ink.traces, max(least_width, strokes.shape[1] / 8, 100))
    if (faint & strokes).any():
        labels = ndimage.label(strokes, NEIGHBOURS)[0][strokes]
        is_scrap = np.bincount(labels, faint[strokes]) > 0.7 * np.bincount(labels)
        strokes[strokes] = ~is_scrap[labels]
    return ink._replace(strokes=strokes)


def _rubbed(strokes: Mask, least_width: float) -> Mask:
    if strokes.shape[1] < least_width:
        return strokes
    labels, _ = ndimage.label(strokes, NEIGHBOURS)
    boxes = ndimage.find_objects(labels)
    edges = np.reshape([(y.start, x.start, y.stop, x.stop) for y, x in boxes], (-1, 4))
    shapes, areas = edges[:, 2:] - edges[:, :2], np.bincount(labels[strokes])[1:]
    heights, widths = shapes.T
    is_written = (heights >= SMALLEST) & (widths <= _LONG * heights) & (heights**2 > 1.6 * areas)
    usual = float(np.quantile(heights[is_written], 0.6)) if is_written.any() else np.inf
    candidates = np.flatnonzero((shapes.max(axis=1) >= 2 * SMALLEST) & (widths >= least_width))

    framed = {}  # for each piece with writing inside it, the height of that writing
    for k in candidates:
        if np.count_nonzero(strokes[boxes[k]]) > 1.1 * areas[k]:
            within = (edges[:, :2] > edges[k, :2]).all(1) & (edges[:, 2:] < edges[k, 2:]).all(1)
            # The dot in a zero is too small to count.
            inner = heights[within & is_written & (heights > min(0.3 * heights[k], 0.7 * usual))]
            if len(inner):
                framed[k] = float(np.median(inner))
    if framed:  # a form's empty boxes are as large as its full ones
        shape, height = np.median(shapes[list(framed)], axis=0), np.median(list(framed.values()))
        alike = candidates[(abs(shapes[candidates] / shape - 1) < 0.2).all(axis=1)]
        framed = dict.fromkeys(alike, float(height)) | framed

    kept = strokes.copy()
    large = min(_STRAIGHT * usual, max(strokes.shape[1] / 2, 100))
    is_picture = (areas > _PICTURE_PIXELS) & (areas > _PICTURE_SHARE * heights * widths)
    for k in candidates[~is_picture[candidates]]:
        if k in framed or widths[k] > _LONG * heights[k] or max(shapes[k]) > large:
            piece = np.pad(labels[boxes[k]] == k + 1, 1)
            kept[boxes[k]] &= ~_rules(piece, usual, framed.get(k))[1:-1, 1:-1]
    return kept


def _rules(piece: Mask, usual: float, framed: float | None) -> Mask:
    """What to rub out of a piece, given the height of the page's writing and of any inside it."""
    rows, columns = np.subtract(piece.shape, 2)
    size, is_wide = max(rows, columns), columns > _LONG * rows
    if framed:
        height = framed
    elif not is_wide or rows > _STRAIGHT * usual:
        height = min(usual, size / 4)
    elif rows < usual / 2 < np.inf:
        height = 1.7 * usual  # so that a dash is too short
    else:
        height = min(rows, usual)
    level, upright = _lines(piece, height), _lines(piece.T, height).T
    if not (area := np.count_nonzero(level | upright)):
        return level
    down, across = _run_lengths(piece.T).T, _run_lengths(piece)
    runs = np.append(down[level], across[upright])
    # Weighting counts each run once, however long it is.
    thickness = int(np.quantile(runs, 0.5, weights=1 / runs, method="inverted_cdf"))

    # The feet of two characters that touch make a line too, but add nothing to their height.
    is_underline = is_wide and (columns > 2.5 * rows or not rows <= usual < np.inf)
    is_frame = framed and area > 0.5 * np.count_nonzero(piece)
    is_grid_or_margin = size > _HAIRLINE * thickness and (
        area > _LATTICE * thickness * size or size > _STRAIGHT * usual
    )
    if size < _THIN * thickness or not (is_underline or is_frame or is_grid_or_margin):
        return np.zeros_like(piece)
    writing = _clear_of(level | upright, piece, thickness)
    for_level = _shared(writing, down, thickness, height) & ~upright
    for_upright = _shared(writing.T, across.T, thickness, height).T & ~level
    return piece & ~(for_level | for_upright)


def _lines(piece: Mask, height: float) -> Mask:
    """The pixels on long straight lines that run nearly along the rows."""
    length = np.clip(0.8 * piece.shape[1], _LONG * height, _STRAIGHT * height)
    found = np.zeros_like(piece)
    if piece.shape[1] - 2 < length:
        return found
    # A pixel more on one side lets a straight path follow the steps of a thin, sloping line.
    rows, columns = np.nonzero(piece | np.roll(piece, 1, axis=0))
    n_steps = int(min(_STEEPEST * length / 1.5, 12)) + 1
    for slope in np.linspace(-_STEEPEST, _STEEPEST, 2 * n_steps + 1):
        places = (rows - np.rint(slope * columns).astype(int)) * piece.shape[1] + columns
        order = np.argsort(places)
        runs = np.append(0, np.diff(places[order]) > 1).cumsum()
        long = order[np.bincount(runs)[runs] >= length]
        found[rows[long], columns[long]] = True
    return found & piece


def _clear_of(lines: Mask, piece: Mask, thickness: int) -> Mask:
    """The strokes that lead away from the lines. A line's own ragged edge stays close to it."""
    parts, n_parts = ndimage.label(piece & ~ndimage.maximum_filter(lines, 3), NEIGHBOURS)
    is_stroke = np.zeros(n_parts + 1, bool)
    is_stroke[parts[~ndimage.maximum_filter(lines, 2 * (thickness // 2) + 5)]] = True
    return is_stroke[parts] & (parts > 0)


def _shared(writing: Mask, runs: NDArray, thickness: int, height: float) -> Mask:
    """Where a level line may be writing too: where strokes meet it, or run along and thicken it."""
    met = ndimage.maximum_filter1d(writing, 2 * thickness + 3, axis=0)
    near = ndimage.maximum_filter(met, (3, 2 * int(0.3 * height) + 1))
    return met | (near & (runs > thickness))


def _run_lengths(mask: Mask) -> NDArray[np.int32]:
    """For each pixel of `mask`, the length of the run along its row that it is in."""
    runs, _ = ndimage.label(mask, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    return np.bincount(runs[mask], minlength=1).astype(np.int32)[runs]
