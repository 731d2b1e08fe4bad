"""The two features of Li, Liu, Xu and Du: how a glyph's ink is shared between its halves."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from qurious.data.images._glyph import make_glyph, printed_glyph
from qurious.errors import InputError

_PAPER_VECTORS = ((0.987, 0.159), (0.354, 0.935))
# In a face of even weight, the hook of a 6 has as much ink as its loop. This tips the balance.
_LOOP_INK = np.uint8(32)
_SIDES = ndimage.generate_binary_structure(2, 1)


def ink_ratios(glyphs: Iterable[ArrayLike]) -> NDArray[np.float64]:
    """Return each glyph's ink in its left half over its right, and in its upper over its lower.

    These are the two features of Li, Liu, Xu and Du, with two changes of ours. A glyph, which is a
    2-D array with 0 for paper, is cropped to its ink first. And the inside of a closed loop counts
    as ink of an eighth the strength.
    """
    ratios = []
    for glyph in glyphs:
        if np.ndim(glyph) != 2:
            raise InputError(f"A glyph must be a 2-D array, but its shape was {np.shape(glyph)}.")
        ink = make_glyph(np.asarray(glyph))
        ink = np.maximum(ink, _LOOP_INK * _filled(ink > 90))
        ratios.append([_halves(ink.T), _halves(ink)])
    return np.reshape(ratios, (-1, 2))


def _filled(strokes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The strokes and all that they enclose. SciPy's own routine takes a pass for each pixel."""
    paper = np.ones(np.add(strokes.shape, 2), bool)
    paper[1:-1, 1:-1] = ~strokes
    return ndimage.label(paper, _SIDES)[0][1:-1, 1:-1] != 1


def _halves(ink: NDArray[np.uint8]) -> float:
    """The ink in the upper half over that in the lower."""
    # A faint first or last row is only partly covered, which matters in a small glyph.
    top, bottom = 1 - int(ink[0].max()) / 255, len(ink) - 1 + int(ink[-1].max()) / 255
    rows, (middle, share) = ink.sum(axis=1).tolist(), divmod((top + bottom) / 2, 1)
    upper = sum(rows[: int(middle)]) + share * rows[int(middle)]
    return float(upper / (sum(rows) - upper))


@dataclass(frozen=True, eq=False)
class InkRatios:
    """A linear map from a glyph's `ink_ratios` to a vector of length 1.

    Attributes
    ----------
    gain, offset
        The ratios r go to `gain * r + offset`, before that is scaled to length 1.
    """

    gain: NDArray[np.float64]
    offset: NDArray[np.float64]

    @classmethod
    def fit(cls, glyphs: Iterable[ArrayLike], vectors: ArrayLike = _PAPER_VECTORS) -> InkRatios:
        """Return the map that takes two glyphs to two vectors, by default the paper's."""
        ratios, targets = ink_ratios(glyphs), np.asarray(vectors, float)
        if len(ratios) != 2 or np.isclose(*ratios).any():
            raise InputError(
                f"glyphs must be two whose ink ratios differ, but theirs were {ratios.tolist()}."
            )
        gain = (targets[0] - targets[1]) / (ratios[0] - ratios[1])
        return cls(gain, targets[0] - gain * ratios[0])

    def transform(self, glyphs: Iterable[ArrayLike]) -> NDArray[np.float64]:
        """Return a row of two features, of length 1, for each glyph."""
        vectors = self.gain * ink_ratios(glyphs) + self.offset
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def printed_glyphs() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Return the NMR paper's training set, which is one printed 6 and one printed 9."""
    return printed_glyph("6"), printed_glyph("9")


def paper_vectors(glyphs: Iterable[ArrayLike]) -> NDArray[np.float64]:
    """Return each glyph as the two features that the NMR paper's machine reads.

    The paper's linear map was not available. So each of the `ink_ratios` gets the gain and offset
    that take `printed_glyphs` to the paper's training vectors.

    Examples
    --------
    >>> paper_vectors(printed_glyphs()).round(2)
    array([[0.99, 0.16],
           [0.35, 0.94]])
    """
    return InkRatios.fit(printed_glyphs()).transform(glyphs)
