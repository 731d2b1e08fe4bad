"""Segmentation, first half: the page's tilt, and its lines."""

from __future__ import annotations

import numpy as np

from qurious.data.images._pieces import Piece, level, usual_height

MAX_TILT_DEGREES = 15
_TILTS = (
    np.radians(sorted(np.arange(-10 * MAX_TILT_DEGREES, 10 * MAX_TILT_DEGREES + 1), key=abs)) / 10
)
_BLUR = np.exp(-0.5 * (np.arange(-16, 17) / 4) ** 2)


def find_tilt(bodies: list[Piece]) -> float:
    """The angle at which the characters' middles fall into the sharpest lines."""
    height = usual_height(bodies)
    tall = [piece for piece in bodies if piece.height >= height / 2]
    if len(tall) < 3:
        return 0.0
    rows = np.array([piece.top + piece.bottom for piece in tall]) / 2
    columns = np.array([piece.left + piece.right for piece in tall]) / 2

    def sharpness(tilt: float) -> float:
        across = level(rows, columns, tilt)[1] * (32 / height)
        counts = np.convolve(np.bincount(np.rint(across - across.min()).astype(int)), _BLUR)
        return float(counts @ counts)

    tilt = max(_TILTS, key=sharpness)
    # An unsteady hand, or a few ascenders, always gains a little from some angle.
    gain = 1.05 if len(tall) > 8 else 1.15
    return float(tilt) if sharpness(tilt) > gain * sharpness(0.0) else 0.0


def find_lines(bodies: list[Piece], pen: float) -> list[list[Piece]]:
    """Group pieces into lines, from the top."""
    height = usual_height(bodies)

    def core(piece: Piece) -> tuple[float, float]:
        # Ascenders and descenders may reach into the next line, but a character's middle does not.
        middle, reach = (piece.top + piece.bottom) / 2, min(piece.height, height) / 4
        return middle - reach, middle + reach

    bands: list[list[Piece]] = []
    end = -np.inf
    for piece in sorted(bodies, key=core):
        if core(piece)[0] > end:
            bands.append([])
        bands[-1].append(piece)
        end = max(end, core(piece)[1])

    lines: list[list[Piece]] = []
    for band in bands:
        while lines and _are_one_line(lines[-1], band, pen):
            band = lines.pop() + band
        lines.append(band)
    return lines


def extent(line: list[Piece]) -> tuple[float, float]:
    """The top and bottom of a line."""
    return min(piece.top for piece in line), max(piece.bottom for piece in line)


def _are_one_line(upper: list[Piece], lower: list[Piece], pen: float) -> bool:
    """Whether two bands hold parts of the same characters, such as bars, accents or halves."""
    (top, upper_end), (lower_start, bottom) = extent(upper), extent(lower)
    gap = lower_start - upper_end
    (short, minor), (tall, major) = sorted(
        [(upper_end - top, upper), (bottom - lower_start, lower)], key=lambda band: band[0]
    )
    if gap < -0.5 * short:
        return True
    if gap > 0.35 * tall:
        return False
    if short < 0.55 * tall and len(minor) <= 2 * len(major):
        return True
    # The halves of characters that a scratch has cut are squat, and together are not.
    width = np.quantile([piece.width for piece in upper + lower], 0.75)
    return bool(gap <= 2 * pen and 0.5 * (bottom - top) <= width <= 1.3 * (bottom - top))
