"""Rub out the lines of ruled paper and of forms, and keep the writing that crosses them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

NEIGHBOURS = np.ones((3, 3), bool)


def without_rules(strokes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`strokes`, less the straight thin parts of any piece that spans half the page."""
    labels, _ = ndimage.label(strokes, NEIGHBOURS)
    kept = strokes.copy()
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        height, width = labels[box].shape
        if width < max(strokes.shape[1] / 2, 100):
            continue
        piece = labels[box] == label
        down, across = _run_lengths(piece.T).T, _run_lengths(piece)
        # Weighting counts each run once, however long it is.
        runs = down[piece]
        thickness = int(np.quantile(runs, 0.5, weights=1 / runs, method="inverted_cdf"))
        if width < 50 * thickness:
            continue
        level = _straight(piece & (down <= thickness + 1), thickness)
        upright = _straight((piece & (across <= thickness + 1)).T, thickness).T
        # One large character in a fine pen has straight strokes too, but few of them.
        length = np.count_nonzero(level | upright) / thickness
        if length > (0.5 if width > 3 * height else 2.8) * width:
            kept[box] &= ~(level | upright)
    return kept


def _run_lengths(mask: NDArray[np.bool_]) -> NDArray[np.int32]:
    """For each pixel of `mask`, the length of the run along its row that it is in."""
    runs, _ = ndimage.label(mask, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    return np.bincount(runs[mask], minlength=1).astype(np.int32)[runs]


def _straight(thin: NDArray[np.bool_], thickness: int) -> NDArray[np.bool_]:
    """The pieces of `thin` that run straight along the rows, or nearly along them."""
    labels, _ = ndimage.label(thin, NEIGHBOURS)
    straight = np.zeros_like(thin)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        height, width = labels[box].shape
        if width < max(4 * thickness, 3 * (height - thickness), 5):
            continue
        own = labels[box] == label
        rows, columns = np.nonzero(own)
        line = np.polynomial.Polynomial.fit(columns, rows, 1)
        if np.std(rows - line(columns)) <= thickness / 2 + 0.5 + width / 500:
            straight[box] |= own
    return straight
