"""A glyph is one character's ink: bytes from 0 (paper) to 255, cropped to the strokes."""

from __future__ import annotations

from importlib.util import find_spec
from math import ceil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFont

from qurious.errors import InputError

# Features see far less detail than this, and a folder of photographs must fit in memory.
_LARGEST = 128


def make_glyph(ink: NDArray, tilt_degrees: float = 0.0) -> NDArray[np.uint8]:
    """Return ink of any strength on a ground of zeros as a glyph.

    A glyph is an array of bytes from 0 for paper to 255. It is turned level by `tilt_degrees`,
    cropped to its strokes, and reduced to at most 128 pixels each way.
    """
    levels = np.asarray(ink, np.float32)
    if tilt_degrees or max(levels.shape) > _LARGEST:
        image = Image.fromarray(levels).rotate(-tilt_degrees, Image.Resampling.BILINEAR, True)
        levels = np.asarray(image.reduce(ceil(max(image.size) / _LARGEST)))
    if not (strongest := levels.max()) > 0:
        raise InputError("A glyph must have some ink, but this one was blank.")
    levels = levels / strongest
    rows, columns = ((levels.max(axis) > 0.2).nonzero()[0] for axis in (1, 0))
    levels = levels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return np.rint(255 * np.maximum(levels, 0)).astype(np.uint8)


def printed_glyph(character: str) -> NDArray[np.uint8]:
    """Return the glyph of a character in STIX General, the Times-like face of Matplotlib."""
    # Importing Matplotlib to ask for this folder would take longer than reading a page.
    package = Path(find_spec("matplotlib").origin).parent  # type: ignore[union-attr, arg-type]
    font = ImageFont.truetype(package / "mpl-data/fonts/ttf/STIXGeneral.ttf", _LARGEST)
    mask = font.getmask(character)
    return make_glyph(np.reshape(list(mask), mask.size[::-1]))
