"""Describe a photograph by its colours and textures, which needs no training and no download."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

_SIDE = 64  # pixels; the photograph is squeezed into this square
_MIDDLE = (slice(_SIDE // 4, 3 * _SIDE // 4),) * 2  # where the subject usually is
_N_HUES, _N_DIRECTIONS = 12, 8
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
# A pixel's neighbours in order round it, as (row, column) in a block of 3 by 3.
_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_GRAIN = 0.005  # just over one grey level: a smaller step is rounding and not texture


@dataclass(frozen=True)
class ColourFeatures:
    """Describe each photograph by 183 numbers for its colours, layout, edges and texture.

    This is the preprocessor of a model that was trained on photographs without a network. It
    needs no training, and does not know what an object is.

    Notes
    -----
    The picture is squeezed to 64 by 64 pixels. There are 64 features of colour: 12 hues, and 5
    quantiles each of Y, Cb, Cr and saturation, for the whole picture and for its middle. Then come
    48 mean colours on a grid of 4 by 4, and 32 oriented gradients by quarter. The last 39 are local
    binary patterns and the strength of detail, at three scales.

    Examples
    --------
    >>> ColourFeatures().transform([Image.new("RGB", (90, 60), "teal")]).shape
    (1, 183)
    """

    side: ClassVar[int] = 2 * _SIDE  # to which a picture may be reduced before `transform`
    notes: ClassVar[tuple[str, ...]] = (
        "The images are taken for photographs, and described by colour and texture. A pretrained "
        "network knows objects far better: add --network dinov2-small. If each image is a written "
        "character, add --images characters.",
    )

    def transform(self, pictures: Iterable[Image.Image]) -> NDArray[np.float64]:
        """Return a row of features for each RGB picture, such as `open_photo` gives."""
        return np.array([_describe(picture) for picture in pictures], float)


def _describe(picture: Image.Image) -> NDArray:
    square = picture.resize((_SIDE, _SIDE), reducing_gap=2)
    ycc, hsv = (
        np.asarray(square.convert(mode), np.float32).transpose(2, 0, 1) / 255
        for mode in ("YCbCr", "HSV")
    )
    parts = [_colours(ycc, hsv), _colours(ycc[:, *_MIDDLE], hsv[:, *_MIDDLE])]
    parts += [_pooled(ycc, 4), _edges(ycc[0])]
    for planes in (_pooled(ycc, _SIDE // step) for step in (1, 2, 4)):
        detail = abs(planes - ndimage.uniform_filter(planes, (0, 3, 3))).mean(axis=(1, 2))
        parts += [_binary_patterns(planes[0]), np.sqrt(detail)]
    return np.concatenate(parts, axis=None)


def _colours(ycc: NDArray, hsv: NDArray) -> NDArray:
    """How much there is of each hue, and the spread of brightness, tint and saturation."""
    hue, saturation, value = hsv
    hues = (_round_bins(hue, _N_HUES) * saturation * value).mean(axis=(1, 2))
    ordered = np.sort(np.reshape([*ycc, saturation], (4, -1)))  # far quicker than `quantile`
    return np.append(np.sqrt(hues), ordered[:, (_QUANTILES * hue.size).astype(int)].T)


def _edges(brightness: NDArray) -> NDArray:
    """A histogram of oriented gradients for each quarter of the picture."""
    down, across = np.gradient(brightness)
    strength = np.hypot(down, across)
    cells = _pooled(strength * _round_bins(np.arctan2(down, across) / np.pi, _N_DIRECTIONS), 2)
    # The whole picture's share in the divisor keeps an empty quarter's noise from being magnified.
    return np.sqrt(cells / (cells.sum(axis=0) + strength.mean() / 2 + 1e-4))


def _binary_patterns(brightness: NDArray) -> NDArray:
    """A histogram of local binary patterns, of the kind that rotation leaves alone.

    A pixel's bin is the number of brighter neighbours if they lie together, and otherwise the last.
    """
    n = len(brightness) - 2
    neighbours = np.array([brightness[i : i + n, j : j + n] for i, j in _RING])
    brighter = neighbours > brightness[1:-1, 1:-1] + _GRAIN
    together = (brighter != np.roll(brighter, 1, axis=0)).sum(axis=0) <= 2
    bins = np.where(together, brighter.sum(axis=0), len(_RING) + 1)
    return np.sqrt(np.bincount(bins.ravel(), minlength=len(_RING) + 2) / bins.size)


def _round_bins(turns: NDArray, n_bins: int) -> NDArray:
    """Share each pixel between the two nearest of `n_bins` bins round a circle."""
    steps = turns * n_bins - np.arange(n_bins, dtype=np.float32)[:, None, None]
    return (1 - abs(steps - n_bins * np.rint(steps / n_bins))).clip(0)


def _pooled(planes: NDArray, n_cells: int) -> NDArray:
    """Each plane's means on a grid of `n_cells` by `n_cells`."""
    cell = _SIDE // n_cells
    means = np.eye(n_cells, dtype=np.float32).repeat(cell, axis=1) / cell
    return means @ planes @ means.T
