"""From an image file to upright pages of grey."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence, ImageStat, UnidentifiedImageError
from scipy import ndimage

from qurious.errors import InputError, TooLargeError

MAX_PIXELS = 80_000_000
# Naming the formats keeps Pillow from handing a file to an outside program, as it would an EPS.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_TOO_LARGE = f"has more than {MAX_PIXELS // 10**6} million pixels. Scale it down, or crop it."


def open_pages(path: Path) -> Iterator[NDArray[np.uint8]]:
    """Each page of a TIFF, or the one picture in any other image."""
    name = repr(str(path))
    try:
        pages = _decode(path)
        while True:
            with warnings.catch_warnings(action="ignore"):  # of size or damage, reported below
                grey = next(pages, None)
            if grey is None:
                return
            yield grey
    except Image.DecompressionBombError:
        raise TooLargeError(f"{name} {_TOO_LARGE}") from None
    except UnidentifiedImageError:
        problem = "is damaged, or is not an image" if path.stat().st_size else "is empty"
        raise InputError(
            f"{name} {problem}. Give a PNG, JPEG, TIFF, BMP, GIF, WebP or PNM file."
        ) from None
    except Exception as error:  # damage surfaces as almost any error of Pillow's decoders
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name} cannot be read: {error.strerror}.") from None
        raise InputError(f"{name} is cut short or damaged ({error}). Save it again.") from None


def _decode(path: Path) -> Iterator[NDArray[np.uint8]]:
    # Given a path, Pillow maps an uncompressed TIFF into memory, and scrambles it if it is turned.
    with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
        # The other formats' further frames are animations, previews or depth maps.
        for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
            if frame.width * frame.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield _grey(ImageOps.exif_transpose(frame))


def _grey(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode.startswith(("I", "F")):
        # Pillow's conversion would clip these at 255, and few cameras fill all sixteen bits.
        levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        levels -= min(levels.min(), 0)
        return np.rint(levels * (255 / (levels.max() or 1))).astype(np.uint8)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        return _flatten(_clearest(image.convert("RGB")), image.getchannel("A"))
    if image.mode in ("1", "L"):
        return np.asarray(image.convert("L"))
    return np.asarray(_clearest(image.convert("RGB")))


def _clearest(image: Image.Image) -> Image.Image:
    """Brightness, unless one colour shows far more, as blue does of yellow ink on white."""
    grey = image.convert("L")
    spreads = ImageStat.Stat(image).stddev
    if max(spreads) > 3 * ImageStat.Stat(grey).stddev[0]:
        return image.getchannel(int(np.argmax(spreads)))
    return grey


def _flatten(grey: Image.Image, alpha: Image.Image) -> NDArray[np.uint8]:
    """Put the picture on more of its own paper or, if it is bare ink, on a ground that shows it."""
    levels, opacity = np.asarray(grey), np.asarray(alpha)
    visible = opacity >= 0.5 * opacity.max()
    darkest, usual, lightest = np.percentile(levels[visible], [1, 50, 99])
    if visible.mean() > 0.8:
        ground = usual
    else:
        rim = levels[visible & ndimage.binary_dilation(~visible)]
        hidden = np.median(levels[~visible])
        if lightest - darkest > 128 and np.median(abs(rim - usual)) < 20:  # a sheet, with a margin
            ground = usual
        else:
            ground = hidden if abs(hidden - usual) > 64 else 255 * (usual < 128)
    return np.asarray(Image.composite(grey, Image.new("L", grey.size, int(ground)), alpha))
