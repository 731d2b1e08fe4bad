"""A folder of images, with a sub-folder for each class."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from qurious.data._words import counted, listed
from qurious.errors import InputError, TooLargeError

if TYPE_CHECKING:
    from qurious.data.images._page import Character

MAX_IMAGES = 500_000
_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp"}
    | {".pbm", ".pgm", ".ppm", ".pnm"}
)
_LITTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir"})


@dataclass(frozen=True)
class Listing:
    """The files of a folder of images.

    Attributes
    ----------
    paths
        The images.
    labels
        Each image's class, which is "" outside any sub-folder.
    others
        The files that are not images.
    """

    paths: tuple[Path, ...]
    labels: tuple[str, ...]
    others: tuple[Path, ...]


def is_images(source: str | PathLike[str]) -> bool:
    """Return whether `source` is an image file, or a folder with one at any depth."""
    path = Path(source).expanduser()
    if path.is_dir():
        return any(map(_is_image, _walk(path, frozenset())))
    return _is_image(path) and path.exists()


def list_images(folder: str | PathLike[str]) -> Listing:
    """Return the `Listing` of the images at any depth in a folder, with page2 before page10.

    An image's class is the name of the first sub-folder above it. Hidden files and `Thumbs.db` are
    ignored. A file in place of the folder is listed alone.

    Raises
    ------
    InputError
        If the folder cannot be read, has no image, or has over 500,000 files.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        return Listing((folder,), ("",), ())
    paths: list[Path] = []
    others: list[Path] = []
    for path in _walk(folder, frozenset()):
        (paths if _is_image(path) else others).append(path)
        if len(paths) + len(others) > MAX_IMAGES:
            raise TooLargeError(f"{str(folder)!r} has over {MAX_IMAGES:,} files. Use a sample.")
    if not paths:
        raise InputError(
            f"{str(folder)!r} must hold images (PNG, JPEG, TIFF, BMP, GIF, WebP or PNM), but it "
            + (f"has only {listed([path.name for path in others], 3)}." if others else "has none.")
        )
    places = (path.relative_to(folder).parts for path in paths)
    # macOS stores an accent apart from its letter.
    labels = (unicodedata.normalize("NFC", place[0]) if place[1:] else "" for place in places)
    return Listing(tuple(paths), tuple(labels), tuple(others))


def read_characters(listing: Listing) -> tuple[list[Character], list[str], list[str]]:
    """Return the character in each usable image, their classes, and notes on what was left out."""
    from qurious.data.images._page import read_character  # slow, and tables come past here too

    characters, labels, problems = [], [], []
    for path, label in zip(listing.paths, listing.labels, strict=True):
        try:
            characters.append(read_character(path))
            labels.append(label)
        except InputError as error:
            problems.append(str(error))
    return characters, labels, left_out(listing, problems)


def left_out(listing: Listing, problems: list[str]) -> list[str]:
    """Notes on the images that had `problems`, and on other files. Some image must be left."""
    if len(problems) == len(listing.paths):
        raise InputError(f"No image can be used. {problems[0]}")
    notes = [f"Left out: {problem}" for problem in problems[:20]]
    if len(problems) > 20:
        notes.append(f"Left out {counted(len(problems) - 20, 'more image')}, blank or damaged.")
    if listing.others:
        notes.append(f"Not images, so left out: {listed([p.name for p in listing.others], 5)}.")
    return notes


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back up the tree
        return
    try:
        entries = sorted(folder.iterdir(), key=_natural)
    except OSError as error:
        raise InputError(f"{str(folder)!r} cannot be read: {error.strerror}.") from None
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in _LITTER:
            continue
        if entry.is_dir():
            yield from _walk(entry, above | {real})
        elif entry.is_file() or not entry.exists():  # a broken link is reported; a pipe would hang
            yield entry


def _natural(path: Path) -> tuple[str, str]:
    """Sort page2 before page10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), path.name), path.name
