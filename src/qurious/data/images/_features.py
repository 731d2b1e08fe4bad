"""Features for any alphabet: which way the strokes run in each part of a glyph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from qurious.data.images._page import WIDEST

_SIDE = 32
_CHUNK = 128
_N_EXEMPLARS = 1000  # enough to stand for an alphabet, in 400 kB of a model file
# Rows have unit length. An exemplar's radius grows with the distance to its two nearest fellows,
# since some classes vary more than others. The least leaves room for the same character in another
# face, and beyond the most nearly every mark is of another kind.
_BASE_RADIUS, _PER_SPACING, _LEAST_RADIUS, _MOST_RADIUS = 0.27, 0.8, 0.4, 0.6
_DEVIATIONS = 3  # past the mean miss, a mark is unknown; about 1% of the alphabet's own then are


@dataclass(frozen=True)
class GlyphFeatures:
    """Describe each character by the directions of its edges, in each part of a grid.

    This is the preprocessor of a model that was trained on characters. A glyph is centred, set
    upright and scaled by its moments, so its size, place and slant drop out. Make one with `fit`,
    which also learns how to tell the alphabet from other marks.

    Parameters
    ----------
    n_cells, n_directions
        The grid has `n_cells` by `n_cells` parts, each with a feature for each direction.
    widest
        The alphabet's greatest width over height. Wider ink is taken for touching characters.
    exemplars, radii
        About 1,000 rows of the training set at most, and how near to each a familiar row is.

    Examples
    --------
    >>> from qurious.data.images import printed_glyph
    >>> features = GlyphFeatures.fit([*map(printed_glyph, "6969")])
    >>> X = features.transform([*map(printed_glyph, "6W")])
    >>> X.shape, features.is_familiar(X)
    ((2, 200), array([ True, False]))
    """

    n_cells: int = 5
    n_directions: int = 8
    widest: float = WIDEST
    exemplars: NDArray | None = field(default=None, repr=False, compare=False)
    radii: NDArray | None = field(default=None, repr=False, compare=False)

    notes: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def fit(cls, glyphs: Sequence[NDArray[np.uint8]]) -> GlyphFeatures:
        """Return the features for the alphabet of these glyphs. No label is seen."""
        shapes = np.array([glyph.shape for glyph in glyphs])
        aspects = shapes[:, 1] / shapes[:, 0]
        # A dash is far wider than any letter, and is never cut anyway.
        widest = 1.1 * float(np.quantile([*aspects[aspects < 2], 1.0], 0.99).clip(1))
        X = cls().transform(glyphs)
        sample = X[:: len(X) // _N_EXEMPLARS + 1]
        radii = _radii(sample)
        # The sample may have left out a rare class.
        missed = X[~cls(exemplars=sample, radii=radii).is_familiar(X)]
        exemplars = np.vstack([sample, missed]).astype(np.float16)
        radii = np.append(radii, [np.median(radii)] * len(missed))
        return cls(widest=widest, exemplars=exemplars, radii=radii)

    def is_familiar(self, X: NDArray) -> NDArray[np.bool_]:
        """Return whether each row of features is near an exemplar. Without any, every row is."""
        if self.exemplars is None:
            return np.ones(len(X), bool)
        exemplars, chunks = self.exemplars.astype(float), np.array_split(X, len(X) // _CHUNK + 1)
        return np.concatenate([(_distances(c, exemplars) <= self.radii).any(1) for c in chunks])

    def transform(self, glyphs: Sequence[NDArray[np.uint8]]) -> NDArray[np.float64]:
        """Return a row of features for each glyph. Each row has a length of 1."""
        X = np.empty((len(glyphs), self.n_directions * self.n_cells**2))
        for start in range(0, len(glyphs), _CHUNK):
            squares = np.array([_normalise(glyph) for glyph in glyphs[start : start + _CHUNK]])
            X[start : start + _CHUNK] = self._directions(squares)
        return X

    def _directions(self, squares: NDArray) -> NDArray:
        down, across = np.gradient(ndimage.gaussian_filter(squares, (0, 0.8, 0.8)), axis=(1, 2))
        strength = np.hypot(down, across)
        turns = np.arctan2(down, across) * np.float32(self.n_directions / (2 * np.pi))
        # Each edge is shared between the two nearest directions, and among the nearest cells.
        half = self.n_directions / 2
        directions = np.arange(self.n_directions, dtype=np.float32)[:, None, None]
        apart = abs(abs(turns[:, None] + half - directions) - half)
        planes = strength[:, None] * (apart - (half - 1)).clip(0)
        cell = (_SIDE - 4) / self.n_cells
        middles = 2 + cell * (np.arange(self.n_cells) + 0.5)
        pool = np.exp(-2 * ((np.arange(_SIDE) + 0.5 - middles[:, None]) / cell) ** 2)
        pooled = (pool @ planes @ pool.T).reshape(len(squares), -1)
        # The square root evens out the spread of strong and weak features.
        return np.sqrt(pooled / pooled.sum(axis=1, keepdims=True))


def slant(glyph: NDArray[np.uint8]) -> float:
    """Return how far a glyph leans to the right, in width over height."""
    return -_moments(glyph.astype(np.float32))[2]


def _radii(exemplars: NDArray) -> NDArray:
    """Many exemplars cover more than their alphabet, so the radii shrink while they still cover it.

    That is judged by how far each exemplar misses the others' radii, which is mostly below 0.
    """
    distances = _distances(exemplars, exemplars)
    np.fill_diagonal(distances, 2)  # the farthest that two rows can be
    spacings = np.sort(distances)[:, :2].mean(axis=1)
    radii = (_BASE_RADIUS + _PER_SPACING * spacings).clip(_LEAST_RADIUS, _MOST_RADIUS)
    misses = (distances - radii).min(axis=1)
    return (radii + min(0, misses.mean() + _DEVIATIONS * misses.std())).clip(_LEAST_RADIUS)


def _distances(first: NDArray, second: NDArray) -> NDArray:
    """Between rows of unit length."""
    return np.sqrt(np.maximum(2 - 2 * first @ second.T, 0))


def _moments(ink: NDArray) -> tuple[float, float, float, NDArray]:
    """The ink's middle (down, then across), its shear, and its two spreads once it is upright."""
    total = ink.sum()
    y, x = (np.arange(n) + 0.5 for n in ink.shape)
    rows, columns = ink.sum(axis=1) / total, ink.sum(axis=0) / total
    middle_y, middle_x = rows @ y, columns @ x
    y, x = y - middle_y, x - middle_x
    var_y, var_x, covariance = rows @ y**2 + 1 / 12, columns @ x**2 + 1 / 12, y @ ink @ x / total
    shear = min(max(covariance / var_y, -1), 1)
    spreads = np.sqrt([var_y, var_x - 2 * shear * covariance + shear**2 * var_y])
    return middle_y, middle_x, shear, spreads


def _normalise(glyph: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Centre a glyph on a square, upright, at a size that its moments set."""
    padded = np.zeros((glyph.shape[0] + 2, glyph.shape[1] + 2), np.float32)
    padded[1:-1, 1:-1] = ink = glyph.astype(np.float32) / 255
    middle_y, middle_x, shear, spreads = _moments(ink)
    # The narrower side is stretched only part of the way, so that a 1 stays narrower than a 0.
    steps = np.sqrt(spreads * spreads.max()) * 4.2 / _SIDE
    # Sampling finely and then averaging keeps hairlines from falling between the samples.
    fine = int(np.ceil(steps.max()))
    (step_y, step_x), half = steps / fine, _SIDE * fine / 2
    matrix = (
        *(step_x, shear * step_y, 1 + middle_x - half * (step_x + shear * step_y)),
        *(0, step_y, 1 + middle_y - half * step_y),
    )
    image = Image.fromarray(padded).transform(
        (_SIDE * fine,) * 2, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    return np.asarray(image.reduce(fine))
