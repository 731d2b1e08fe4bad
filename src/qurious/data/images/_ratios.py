"""The two features of Li, Liu, Xu and Du: how a glyph's ink is shared between its halves."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.data.images._glyph import make_glyph, printed_glyph
from qurious.errors import InputError

_PAPER_VECTORS = ((0.987, 0.159), (0.354, 0.935))


def ink_ratios(glyphs: Iterable[ArrayLike]) -> NDArray[np.float64]:
    """For each glyph, its ink in the left half over the right, and in the upper over the lower.

    A glyph is a 2-D array with 0 for paper. It is cropped to its ink first.
    """
    ratios = []
    for glyph in glyphs:
        if np.ndim(glyph) != 2:
            raise InputError(f"A glyph must be a 2-D array, but its shape was {np.shape(glyph)}.")
        ink = make_glyph(np.asarray(glyph))
        ratios.append([_halves(ink.sum(axis=0)), _halves(ink.sum(axis=1))])
    return np.reshape(ratios, (-1, 2))


def _halves(profile: NDArray) -> float:
    """The first half over the second. A middle pixel is shared between them."""
    first = np.repeat(profile, 2)[: len(profile)].sum() / 2
    return float(first / (profile.sum() - first))


@dataclass(frozen=True, eq=False)
class InkRatios:
    """v = gain * r + offset, at unit length, where r is a glyph's `ink_ratios`."""

    gain: NDArray[np.float64]
    offset: NDArray[np.float64]

    @classmethod
    def fit(cls, glyphs: Iterable[ArrayLike], vectors: ArrayLike = _PAPER_VECTORS) -> InkRatios:
        """A straight line for each ratio that takes two glyphs to two vectors, the paper's."""
        ratios, targets = ink_ratios(glyphs), np.asarray(vectors, float)
        if len(ratios) != 2 or np.isclose(*ratios).any():
            raise InputError(
                f"glyphs must be two whose ink ratios differ, but theirs were {ratios.tolist()}."
            )
        gain = (targets[0] - targets[1]) / (ratios[0] - ratios[1])
        return cls(gain, targets[0] - gain * ratios[0])

    def transform(self, glyphs: Iterable[ArrayLike]) -> NDArray[np.float64]:
        """A unit two-vector for each glyph."""
        vectors = self.gain * ink_ratios(glyphs) + self.offset
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def printed_glyphs() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The paper's training set: one printed 6 and one printed 9."""
    return printed_glyph("6"), printed_glyph("9")


def paper_vectors(glyphs: Iterable[ArrayLike]) -> NDArray[np.float64]:
    """Each glyph as a unit two-vector, by the map that gives `printed_glyphs` the paper's."""
    return InkRatios.fit(printed_glyphs()).transform(glyphs)
