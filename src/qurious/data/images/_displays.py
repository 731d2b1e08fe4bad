"""Characters that a display builds from separate parts: segments, or a matrix of dots."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

_SOLID = 0.88  # of the rectangle with the same moments; a bold 8 fills less, and a disc more
_BAR = 1.8  # the least length over thickness of a segment
# How far past its ends a segment looks for others, in its thicknesses. An upright one must see
# past the place of the unlit middle bar, and a level one must not reach the next character.
_REACH_UPRIGHT, _REACH_LEVEL, _REACH_ASIDE = 2.3, 1.0, 1.1
_DISPLAY_SHARE = 0.35  # of the ink in segments, above which the rest is segments run together
# The most that it reaches, in its lengths. In text, an l must not find the l on the next line.
_MOST_ON_DISPLAY, _MOST_IN_TEXT = 0.8, 0.4


def join_parts(labels: NDArray, rows: NDArray, columns: NDArray) -> NDArray[np.intp]:
    """A number for each pixel of ink, from 0, that the parts of one character share.

    `labels` numbers the connected pieces of a page from 1, and the pixels are all those in one.
    """
    owners = labels[rows, columns] - 1
    if len(areas := np.bincount(owners)) == 1:
        return owners

    def means(values: NDArray) -> NDArray:
        return np.bincount(owners, values) / areas

    middles = np.column_stack([means(rows), means(columns)])
    y, x = rows - middles[owners, 0], columns - middles[owners, 1]
    moments = np.array([[means(y * y), means(y * x)], [means(y * x), means(x * x)]]).T
    variances, axes = np.linalg.eigh(moments)
    thicknesses, lengths = np.sqrt(12 * variances + 1).T
    is_solid = (areas > _SOLID * lengths * thicknesses) & (lengths >= 2)
    is_dot = is_solid & (lengths < _BAR * thicknesses)

    if areas[is_dot].sum() > 0.8 * areas.sum():
        pairs = np.flatnonzero(is_dot)[_matrix_neighbours(middles[is_dot], lengths[is_dot])]
    else:
        is_bar = is_solid & ~is_dot & (lengths >= 4)
        is_display = areas[is_bar].sum() > _DISPLAY_SHARE * areas.sum()
        reaches = np.minimum(
            thicknesses * np.where(abs(axes[:, 0, 1]) > 0.8, _REACH_UPRIGHT, _REACH_LEVEL),
            lengths * (_MOST_ON_DISPLAY if is_display else _MOST_IN_TEXT),
        )
        shapes = middles, axes[:, :, 1], lengths, thicknesses, reaches
        ends = _beyond_ends(labels, *(values[is_bar] for values in shapes))
        bars, probes = np.nonzero(ends)
        pairs = np.column_stack([np.flatnonzero(is_bar)[bars], ends[bars, probes] - 1])
        may_join = ~is_dot if is_display else is_bar
        pairs = pairs[may_join[pairs[:, 1]] & (pairs[:, 0] != pairs[:, 1])]
    if not len(pairs):
        return owners
    from scipy.sparse import coo_array, csgraph  # slow to import, and most pages have no parts

    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(areas),) * 2)
    return csgraph.connected_components(links)[1][owners]


def _beyond_ends(
    labels: NDArray,
    middles: NDArray,
    directions: NDArray,
    lengths: NDArray,
    thicknesses: NDArray,
    reaches: NDArray,
) -> NDArray:
    """For each bar, the labels at points just past its two ends."""
    sides, steps, asides = np.mgrid[-1:1:2j, 0:1:6j, -1:1:5j].reshape(3, -1, 1, 1)
    along = sides * (lengths[:, None] / 2 + steps * reaches[:, None]) * directions
    across = asides * _REACH_ASIDE * thicknesses[:, None] * directions[:, ::-1] * [1, -1]
    points = np.rint(middles + along + across).astype(int).clip(0, np.subtract(labels.shape, 1))
    return labels[tuple(points.T)]


def _matrix_neighbours(middles: NDArray, sizes: NDArray) -> NDArray:
    """Pairs of dots that are next to each other in a regular matrix. Dirt has none."""
    from scipy.spatial import KDTree

    tree = KDTree(middles)
    distances = tree.query(middles, [2])[0]
    pitch = np.quantile(distances, 0.25, method="lower")
    is_regular = pitch < 2.5 * np.median(sizes) and np.mean(abs(distances / pitch - 1) < 0.2) > 0.6
    return tree.query_pairs(1.6 * pitch if is_regular else 0, output_type="ndarray")
