"""From an image file to upright pages of grey, or to a photograph in its true colours."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, ImageSequence, ImageStat, UnidentifiedImageError
from scipy import ndimage

from qurious.errors import InputError, TooLargeError

MAX_PIXELS = 80_000_000
# Naming the formats keeps Pillow from handing a file to an outside program, as it would an EPS.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_TOO_LARGE = f"has more than {MAX_PIXELS // 10**6} million pixels. Scale it down, or crop it."
# White in a deep file: 1 in floats, or the top of 8, 12 or 16 bits. The file does not say which.
_WHITES = (1, 255, 4095, 65535)


def open_pages(path: Path) -> Iterator[NDArray[np.uint8]]:
    """Each page of a TIFF, or the one picture in any other image, in grey."""
    pages = _decode(path)
    while True:
        with _explained(path):
            grey = next(pages, None)
        if grey is None:
            return
        yield grey


def open_photo(path: str | PathLike[str], side: int) -> Image.Image:
    """Return the first picture of an image file as a viewer shows it.

    Parameters
    ----------
    path
        A PNG, JPEG, TIFF, BMP, GIF, WebP or PNM file.
    side
        The picture is reduced to at most this many pixels each way.

    Returns
    -------
    PIL.Image.Image
        An RGB picture: upright, in sRGB, and on white where it is transparent. In grey of more
        than 8 bits, white is the first of 1, 255, 4,095 and 65,535 that no pixel passes.

    Raises
    ------
    InputError
        If the file cannot be read, or has over 80 million pixels.
    """
    path = Path(path).expanduser()
    with _explained(path), _opened(path) as image:
        image.draft(None, (side, side))  # a JPEG decodes several times faster at a smaller size
        return _colour(_upright(image), side)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into an error that names the file and the cause."""
    name = repr(str(path))
    try:
        with warnings.catch_warnings(action="ignore"):  # of size or damage, reported below
            yield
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


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    # Given a path, Pillow maps an uncompressed TIFF into memory, and scrambles it if it is turned.
    with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
        yield image


def _decode(path: Path) -> Iterator[NDArray[np.uint8]]:
    with _opened(path) as image:
        # The other formats' further frames are animations, previews or depth maps.
        for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
            yield _grey(_upright(frame))


def _upright(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return ImageOps.exif_transpose(image)


def _colour(image: Image.Image, side: int) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        levels = _deep_levels(image)
        white = next((white for white in _WHITES if white >= levels.max()), levels.max())
        image = Image.fromarray(np.rint(levels * (255 / white)).astype(np.uint8))
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    image = image if image.mode == "CMYK" else image.convert("RGB")
    image.thumbnail((side, side))
    to_srgb = profile and _to_srgb(profile, image.mode)
    photo = to_srgb.apply(image) if to_srgb else image.convert("RGB")
    photo.info = {}  # a copy that is saved must not be turned or corrected again
    return photo


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """A folder's photographs share a few profiles, and each takes milliseconds to prepare."""
    with suppress(ImageCms.PyCMSError):  # viewers also pass over a profile that does not fit
        srgb, shared = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOCACHE  # safe for threads
        return ImageCms.buildTransform(BytesIO(profile), srgb, mode, "RGB", flags=shared)
    return None


def _deep_levels(image: Image.Image) -> NDArray[np.float32]:
    """The levels of a picture of more than eight bits, which Pillow would clip at 255."""
    levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    return levels - min(levels.min(), 0)


def _grey(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode.startswith(("I", "F")):
        levels = _deep_levels(image)  # stretched, since few cameras fill all sixteen bits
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
