"""Cut pages into characters, or take a picture as one character, by the same steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from qurious.data.images._characters import add_dots, find_spaces, join_strokes
from qurious.data.images._clean import Ink, find_ink
from qurious.data.images._lines import find_lines, find_tilt
from qurious.data.images._open import open_pages
from qurious.data.images._pieces import Piece, find_pieces, usual_height
from qurious.data.images._punctuation import add_stops, is_small, without_underlines
from qurious.data.images._rules import SMALLEST, without_rules
from qurious.data.images._touching import split_touching
from qurious.errors import InputError, TooLargeError

WIDEST = 1.6  # a W, in width over height
_BLANK = f"is blank: no mark of {SMALLEST} pixels or more stands out from the background."

Judge = Callable[[list[NDArray[np.uint8]]], NDArray]


@dataclass(frozen=True, eq=False)
class Character:
    """A character's ink, and where it was found. `page` and `line` count from 1.

    `box` is (left, top, right, bottom) in pixels of the image, once turned as its EXIF tag says.
    A mark `is_small` if it is too small or flat for a letter or digit of its line, as a comma is.
    """

    path: Path
    page: int
    line: int
    box: tuple[int, int, int, int]
    glyph: NDArray[np.uint8]
    after_space: bool = False
    is_small: bool = False

    @property
    def picture(self) -> Image.Image:
        """The cleaned character, dark on white with a margin. Saved, it is a training image."""
        margin = max(self.glyph.shape) // 5 + 1
        return ImageOps.expand(Image.fromarray(255 - self.glyph), margin, fill=255)


def cut_pages(
    path: str | PathLike[str],
    widest: float = WIDEST,
    *,
    stops: bool = False,
    judge: Judge | None = None,
) -> Iterator[list[Character]]:
    """The characters of each page of an image file, in reading order. A blank page has none.

    Ink that is more than `widest` times as wide as it is tall is taken for touching characters.
    Full stops and other marks no larger than a dot are left out, unless `stops` is true.
    """
    path = Path(path).expanduser()
    for page, grey in enumerate(open_pages(path), 1):
        yield list(_cut_page(grey, path, page, widest, stops, judge))


def cut_characters(path: str | PathLike[str], widest: float = WIDEST) -> list[Character]:
    """All the characters of `cut_pages` in one list. An image without any is refused."""
    characters = [character for page in cut_pages(path, widest) for character in page]
    if not characters:
        raise blank_error(path)
    return characters


def read_character(path: str | PathLike[str]) -> Character:
    """Take all the writing in an image for one character."""
    path = Path(path).expanduser()
    grey, *others = islice(open_pages(path), 2)
    if others:
        raise InputError(f"{str(path)!r} has several pages. Save each character by itself.")
    # The character may be a dash or a box itself, so only what spans the picture can be a rule.
    ink, bodies, dots, pen = _clean(grey, path, rule_width=max(grey.shape[1] / 2, 100))
    if not bodies:
        raise blank_error(path)
    [piece], _ = add_dots([Piece.join(bodies)], dots, pen)
    return Character(path, 1, 1, piece.box, piece.glyph(ink))


def blank_error(path: str | PathLike[str]) -> InputError:
    return InputError(f"{str(path)!r} {_BLANK}")


def _clean(
    grey: NDArray[np.uint8], path: Path, rule_width: float = 0
) -> tuple[Ink, list[Piece], list[Piece], float]:
    ink = without_rules(find_ink(grey), rule_width)
    try:
        return ink, *find_pieces(ink.strokes)
    except TooLargeError as error:
        raise TooLargeError(f"{str(path)!r} {error}. Crop it to the writing.") from None


def _cut_page(
    grey: NDArray[np.uint8], path: Path, page: int, widest: float, stops: bool, judge: Judge | None
) -> Iterator[Character]:
    ink, bodies, dots, pen = _clean(grey, path)
    if not bodies:
        return
    if tilt := find_tilt(bodies):
        bodies, dots = ([Piece.of(p.rows, p.columns, tilt) for p in ps] for ps in (bodies, dots))
    bodies = without_underlines(bodies, usual_height(bodies))
    joined = [join_strokes(line) for line in find_lines(bodies, pen)]
    whole, strays = add_dots([piece for line, _ in joined for piece in line], dots, pen)
    dotted = iter(whole)
    lines = [list(islice(dotted, len(line))) for line, _ in joined]
    # One mark that fills a squarish picture is one character, however wide it is drawn.
    if len(whole) > 1 or grey.shape[1] >= 1.7 * grey.shape[0]:
        by_ink = judge and (lambda pieces: judge([piece.glyph(ink) for piece in pieces]))
        lines = split_touching(lines, widest, pen, by_ink)
    if stops:
        lines = add_stops(lines, strays + [piece for _, crumbs in joined for piece in crumbs], pen)
    for number, line in enumerate(lines, 1):
        height = usual_height(line)
        for piece, after_space in zip(line, find_spaces(line), strict=True):
            glyph, small = piece.glyph(ink), is_small(piece, height)
            yield Character(path, page, number, piece.box, glyph, after_space, small)
