"""The lines of a plot and their style, apart from whatever draws them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.devices import Cost

COST_LABELS = {field.name: field.name.replace("_", " ").capitalize() for field in fields(Cost)}
INK, RULE = "#4a5261", "#e3e6ec"
MOST_MARKED = 20  # the markers of a line with more points would hide it
_COLOURS = ("#4338ca", "#d97706", "#0d9488", "#db2777", "#0284c7", "#65a30d", "#92400e")
_DASHES = ((), (5, 2), (1, 2), (5, 2, 1, 2))
_WIDEST_LINEAR = 200  # past this ratio of its ends, a linear axis would squash the first points
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Pen(NamedTuple):
    """How a line is drawn, in a plot and in a page's legend alike."""

    colour: str
    dashes: tuple[int, ...]
    width: float


@dataclass(frozen=True)
class Line:
    """A named series of points for `curve_figure` or `cost_figure`.

    Attributes
    ----------
    name
        The line's entry in the legend.
    x, y
        The points.
    low, high
        The ends of a shaded band at each `x`, if there is one.
    pen
        Its colour, dashes and width. By default they follow from its place in the plot.
    steps
        Whether each value holds until the next, so that the line is a staircase.
    """

    name: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    pen: Pen | None = None
    steps: bool = False


def line_pen(index: int) -> Pen:
    """The pen of a plot's line. The first is the main one; dashes begin when colours run out."""
    lap, colour = divmod(index, len(_COLOURS))
    return Pen(_COLOURS[colour], _DASHES[lap % len(_DASHES)], 1.5 if index else 2.4)


def reference_pen(index: int) -> Pen:
    """The pen of a horizontal reference."""
    lap, dashes = divmod(index, len(_DASHES) - 1)
    return Pen(_COLOURS[-lap % len(_COLOURS)] if lap else INK, _DASHES[1 + dashes], 1.2)


def is_logarithmic(x: NDArray) -> bool:
    """Whether these values need a logarithmic axis."""
    return bool(x.size and x.min() > 0 and x.max() > _WIDEST_LINEAR * x.min())


def lowest_shown(lines: Sequence[Line], references: Mapping[str, float]) -> float:
    """Where to cut learning curves off. The first few values of R^2 would flatten all the rest."""
    ends = [np.ravel(line.y)[-1] for line in lines if np.size(line.y)]
    return min([0, *ends, *references.values()])


def drawable(text: str) -> str:
    """Spell out control characters, with which an SVG file would not open."""
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
