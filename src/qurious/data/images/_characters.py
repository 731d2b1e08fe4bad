"""Segmentation, second half: a line's characters, and the spaces between them."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from qurious.data.images._pieces import Piece, usual_height
from qurious.data.images._punctuation import is_small, stands_apart

_FRAGMENT = 0.55  # of the line's height; small letters are taller than this
_MOST_PIXELS = 10_000  # a larger piece is sampled, or a picture's many dots would take minutes


def join_strokes(line: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """Join the pieces of each character. Return the characters from the left, and the crumbs."""
    # Parts that stand one above another come first, since they set the line's true height.
    height = usual_height(line)
    stacks: list[Piece] = []
    for piece in sorted(line, key=lambda piece: piece.middle):
        while stacks and _are_stacked(stacks[-1], piece, height):
            piece = Piece.join([stacks.pop(), piece])
        stacks.append(piece)

    height = usual_height(stacks)
    gaps = _gaps(stacks)
    whole = [piece for piece in stacks if piece.height >= _FRAGMENT * height]
    alone = len(whole) < 2 or stacks[-1].right - stacks[0].left <= height
    spacing = np.inf if alone else float(np.median(_gaps(whole)))
    characters = stacks[:1]
    for k, piece in enumerate(stacks[1:]):
        nearer_next = (
            k + 1 < len(gaps) and gaps[k + 1] < gaps[k] and piece.height < _FRAGMENT * height
        )
        if not nearer_next and _are_broken_apart(characters[-1], piece, height, spacing):
            characters[-1] = Piece.join([characters[-1], piece])
        else:
            characters.append(piece)
    crumbs = [piece for piece in characters if piece.size < 0.25 * height]
    return [piece for piece in characters if piece not in crumbs], crumbs


def add_dots(
    characters: list[Piece], dots: list[Piece], pen: float
) -> tuple[list[Piece], list[Piece]]:
    """Give each dot to the character that it belongs to. Return those, and the stray dots."""
    if not dots:
        return characters, []
    from scipy.spatial import KDTree  # slow to import, and a clean page has no dots

    middles = KDTree([_centre(piece) for piece in characters])
    ranks = range(1, min(4, len(characters)) + 1)
    _, nearest = middles.query([_centre(dot) for dot in dots], ranks)

    def claims(dirty: bool) -> list[list[int]]:
        return [
            [k for k in candidates if _belongs(dot, characters[k], pen, dirty)]
            for dot, candidates in zip(dots, nearest, strict=True)
        ]

    owners = claims(dirty=False)
    if owners.count([]) > max(2, len(dots) / 2):
        owners = claims(dirty=True)
    parts = [[piece] for piece in characters]
    for dot, found in zip(dots, owners, strict=True):
        if found:
            parts[min(found, key=lambda k: _distance(dot, characters[k]))].append(dot)
    strays = [dot for dot, found in zip(dots, owners, strict=True) if not found]
    return [Piece.join(pieces) for pieces in parts], strays


def find_spaces(line: list[Piece]) -> list[bool]:
    """Whether a space comes before each character: a gap far wider than the line's usual one."""
    if len(line) < 3:
        return [False] * len(line)
    height, gaps = usual_height(line), _gaps(line)
    gap = np.quantile(gaps, 0.5, method="lower")
    spaces = gaps > max(2 * gap, gap + 0.25 * height)
    # A narrow 1 among evenly set digits leaves wide gaps, but does not change the pitch. Type
    # has it in the middle of its place, and a display at the right.
    if spaces.any() and all(p.height > 0.8 * height or is_small(p, height) for p in line):
        spaces &= ~_keeps_pitch([piece.middle for piece in line], 0.08)
    if not (spaces := spaces | _spaces_in_figures(line, height)).any():
        return [False] * len(line)
    is_one = [p.width < 0.35 * height and p.height > 0.65 * height for p in line[1:]]
    spaces &= ~(_keeps_pitch([piece.right for piece in line], 0.03) & is_one)
    return [False, *spaces.tolist()]


def _spaces_in_figures(line: list[Piece], height: float) -> NDArray[np.bool_]:
    """The spaces in a line of printed digits, whose other gaps are all alike. Other lines get none.

    Such a space may be narrow, and as common as the other gaps.
    """
    tops, bottoms, widths = np.transpose([(p.top, p.bottom, p.width) for p in line])
    broad = widths[widths > 0.7 * widths.max()]
    if max(np.ptp(tops), np.ptp(bottoms)) > 0.05 * height + 1 or broad.std() > 0.1 * broad.mean():
        return np.zeros(len(line) - 1, bool)
    # Most faces give a 1 the room of any digit, so it has a margin on each side.
    margins = (np.median(broad) - widths) / 2
    gaps = _gaps(line)
    clear = gaps - margins[:-1] - margins[1:]
    usual = np.quantile(np.where(clear > 0, clear, gaps), 0.25, method="lower")
    return clear > usual + 0.22 * height


def _keeps_pitch(places: list[float], tolerance: float) -> NDArray[np.bool_]:
    """Whether each step is no longer than usual, on a line whose steps are mostly alike."""
    steps = np.diff(places)
    pitch = np.quantile(steps, 0.5, method="lower")
    return (steps <= 1.2 * pitch) & (np.median(abs(steps - pitch)) <= tolerance * pitch + 0.5)


def _centre(piece: Piece) -> tuple[float, float]:
    return piece.middle, (piece.top + piece.bottom) / 2


def _gaps(line: list[Piece]) -> NDArray:
    return np.array([second.left - first.right for first, second in pairwise(line)])


def _overlaps(first: Piece, second: Piece) -> tuple[float, float]:
    """The length that two boxes share along the line and across it; negative for a gap."""
    return (
        min(first.right, second.right) - max(first.left, second.left),
        min(first.bottom, second.bottom) - max(first.top, second.top),
    )


def _are_stacked(first: Piece, second: Piece, height: float) -> bool:
    along, across = _overlaps(first, second)
    # Slanted or kerned neighbours overhang each other too, but stand side by side.
    side_by_side = across > 0.6 * height
    return along > (0.8 if side_by_side else 0.4) * min(first.width, second.width)


def _are_broken_apart(first: Piece, second: Piece, height: float, spacing: float) -> bool:
    """A break in a stroke is narrow, both for the writing's size and for its usual `spacing`."""
    gap, width = second.left - first.right, second.right - first.left
    if gap > 0.2 * height or stands_apart(first, second) or stands_apart(second, first):
        return False
    if min(first.height, second.height) < _FRAGMENT * height:
        return gap <= 0.35 * spacing and width <= 1.5 * height
    # In close-set writing, two tall pieces are two narrow letters.
    is_loose = spacing > 0.25 * height
    return is_loose and gap <= min(0.15 * height, 0.35 * spacing) and width <= 1.3 * height


def _distance(dot: Piece, character: Piece) -> float:
    """From a dot's edge to the character's nearest ink."""
    some = np.s_[:: character.area // _MOST_PIXELS + 1]
    rows, columns = character.rows[some], character.columns[some]
    to_middle = np.hypot(rows - dot.rows.mean(), columns - dot.columns.mean())
    return float(to_middle.min() - dot.size / 2)


def _belongs(dot: Piece, character: Piece, pen: float, dirty: bool) -> bool:
    """True of the end of a broken stroke, and of a dot above or below a letter.

    On a `dirty` page most dots are specks, so only a stem such as that of an i may claim one.
    """
    along, across = _overlaps(dot, character)
    height, is_stem = character.height, character.width < 0.6 * character.height
    if along <= -1 or across < -0.5 * height:
        return False
    if across > 0:
        reach = min(pen, 0.15 * height)
    else:
        reach = 0.5 * height if is_stem else 0 if dirty else 0.3 * height
    return _distance(dot, character) <= reach
