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
    """One character's ink, and where it was found.

    Attributes
    ----------
    path, page, line
        The image file, and the numbers of the page and the line, from 1.
    box
        Its left, top, right and bottom in pixels, once the image is turned as its EXIF tag says.
    glyph
        Its ink, cleaned and cropped, as bytes from 0 for paper to 255.
    after_space
        Whether a space comes before it.
    is_small
        Whether it is too small or flat to be a letter or a digit of its line, as a comma is.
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
    """Cut each page of an image file into characters.

    Parameters
    ----------
    path
        A PNG, JPEG, TIFF, BMP, GIF, WebP or PNM file.
    widest
        Ink that is wider than this, over its height, is taken for touching characters.
    stops
        Keep full stops, and other marks that are no larger than a dot.
    judge
        A function that gives the chance that each of some glyphs is one character. With it, a
        pair that touches is cut where both its parts read best.

    Yields
    ------
    list of Character
        A page's characters in reading order. A blank page has none.

    Raises
    ------
    InputError
        If the file cannot be read, or a page has over 80 million pixels or 300,000 marks.

    Notes
    -----
    The rarer shade is the ink, so light on dark works. Uneven light, shadows, specks, ruled lines,
    underlines and grids are taken away. A character must be 6 pixels long, and 12 grey levels from
    its paper. A tilt of up to 15 degrees is measured, and the ink is grouped into lines. Broken
    strokes, dots, accents and the parts of a display join their character.

    A gap is a space if it is over twice the line's median gap, and wider than that by a quarter
    of the characters' height. Among printed digits, which are evenly set, a narrower one is too.
    So a line of two characters has no space, and neither has one whose gaps are all alike.
    """
    path = Path(path).expanduser()
    for page, grey in enumerate(open_pages(path), 1):
        yield list(_cut_page(grey, path, page, widest, stops, judge))


def cut_characters(path: str | PathLike[str], widest: float = WIDEST) -> list[Character]:
    r"""Return the characters of all the pages of an image file, in one list.

    Parameters
    ----------
    path, widest
        As for `cut_pages`.

    Raises
    ------
    InputError
        If the file cannot be read, or is blank.

    Examples
    --------
    >>> from PIL import ImageDraw
    >>> page = Image.new("L", (200, 130), "white")
    >>> ImageDraw.Draw(page).text((20, 10), "abc\nde", font_size=48)
    >>> page.save("page.png")
    >>> [character.line for character in cut_characters("page.png")]
    [1, 1, 1, 2, 2]
    """
    characters = [character for page in cut_pages(path, widest) for character in page]
    if not characters:
        raise blank_error(path)
    return characters


def read_character(path: str | PathLike[str]) -> Character:
    """Return all the writing in an image as one `Character`, cleaned as a page's are.

    Raises
    ------
    InputError
        If the file cannot be read, is blank, or has several pages.
    """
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
    """Return the error that says that an image is blank."""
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
        by_ink = (lambda pieces: judge([p.glyph(ink) for p in pieces])) if judge else None
        lines = split_touching(lines, widest, pen, by_ink)
    if stops:
        lines = add_stops(lines, strays + [piece for _, crumbs in joined for piece in crumbs], pen)
    for number, line in enumerate(lines, 1):
        height = usual_height(line)
        for piece, after_space in zip(line, find_spaces(line), strict=True):
            glyph, small = piece.glyph(ink), is_small(piece, height)
            yield Character(path, page, number, piece.box, glyph, after_space, small)
