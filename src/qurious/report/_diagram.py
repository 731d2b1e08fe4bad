"""A phase diagram: the classes over two coordinates, the asked points and the uncertain band."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike, NDArray

from qurious.errors import InputError
from qurious.report._lines import INK, drawable, line_pen
from qurious.report._plots import blank_axes

_SURE = 0.8  # the band is where no class has this probability
_CELLS, _NEIGHBOURS = 120, 12  # along each side, and the points that a cell is averaged from
_TINT, _BAND = 0.72, "#ffffff"  # the share of white in a phase's colour, and the band's colour
_MARKERS = "osD^vP"


def phase_diagram(
    learner: Any,
    points: ArrayLike,
    names: Sequence[str] = ("", ""),
    chances: ArrayLike | None = None,
) -> Figure:
    """Draw the classes that an `ActiveLearner` has found in its pool, over two coordinates.

    Each class has a colour, and the hatched band is where none has a probability of 0.8. The large
    marks are the rows that were labelled, and the dots are the rest.

    Parameters
    ----------
    learner
        A trained learner of classes.
    points
        Two coordinates for each row of its pool, such as the couplings of a Hamiltonian.
    names
        The titles of the two axes.
    chances
        The pool's class probabilities. By default the model is asked for them.

    Returns
    -------
    Figure
        A Matplotlib figure.

    Raises
    ------
    InputError
        Unless each row has two finite coordinates.

    Examples
    --------
    >>> from qurious import ActiveLearner
    >>> points = np.random.default_rng(0).normal(size=(60, 2))
    >>> learner = ActiveLearner(random_state=0).fit(points, points[:, 0] > 0, max_labels=6)
    >>> phase_diagram(learner, points, ("x", "y")).savefig("diagram.png")
    """
    xy, classes = np.asarray(points, float), learner.classes_
    if xy.shape[1:] != (2,) or len(xy) <= learner.queried_.max() or not np.isfinite(xy).all():
        raise InputError(
            f"points must be two finite coordinates for each row of the pool, not {xy.shape}."
        )
    if chances is None:
        chances = learner.model_.pool_proba(np.arange(len(xy)))
    low, span = xy.min(axis=0), np.where(np.ptp(xy, axis=0) > 0, np.ptp(xy, axis=0), 1)
    steps = np.linspace(-0.02, 1.02, _CELLS)
    field = _smoothed((xy - low) / span, np.asarray(chances)[:, : len(classes)], steps)
    x, y = low[:, None] + span[:, None] * steps

    figure, axes = blank_axes(names[0], names[1], size=(5.4, 5.0))
    axes.grid(False)
    keys: list[Any] = []
    for c, name in enumerate(classes):
        colour, marker = line_pen(c).colour, _MARKERS[c % len(_MARKERS)]
        lead = field[c] - np.delete(field, c, axis=0).max(axis=0, initial=0)
        if lead.max() > 0:
            tint = _TINT + (1 - _TINT) * np.array(to_rgb(colour))
            axes.contourf(x, y, lead, [0, 2], colors=[tint])
        if lead.min() < 0 < lead.max():
            axes.contour(x, y, lead, [0], colors=INK, linewidths=1, zorder=3)
        style: dict[str, Any] = {"ls": "", "marker": marker, "mfc": colour, "mec": "white", "ms": 7}
        axes.plot(
            *xy[learner.queried_[learner.labels_ == name]].T, zorder=5, clip_on=False, **style
        )
        keys.append(Line2D([], [], **style))
    if field.max(axis=0).min() < _SURE:
        band = axes.contourf(x, y, field.max(axis=0), [0, _SURE], colors=_BAND, hatches=["////"])
        band.set(edgecolor="#b6bcc8", linewidth=0)
    axes.plot(*xy.T, ".", color=INK, ms=2, alpha=0.4, zorder=4, rasterized=len(xy) > 1000)
    keys.append(Patch(facecolor=_BAND, edgecolor="#b6bcc8", hatch="////"))
    look: dict[str, Any] = {"frameon": False, "labelcolor": INK, "fontsize": 9, "ncols": 3}
    box = figure.legend(keys, [" "] * len(keys), loc="outside lower center", **look)
    for text, name in zip(box.get_texts(), [*classes, "uncertain"], strict=True):
        text.set(text=drawable(str(name))[:24], parse_math=False, usetex=False)
    return figure


def _smoothed(points: NDArray, chances: NDArray, steps: NDArray) -> NDArray:
    """(n_classes, y, x): each cell's mean of the points near it, over about their spacing."""
    from scipy.spatial import KDTree  # slow, and most reports have no diagram

    cells = np.stack(np.meshgrid(steps, steps), axis=2)
    distances, nearest = KDTree(points).query(cells, range(1, min(_NEIGHBOURS, len(points)) + 1))
    reach = 0.4 * distances[..., -1:] + 1e-12
    weights = np.exp(-((distances / reach) ** 2))
    return np.einsum("yxk,yxkc->cyx", weights / weights.sum(axis=2)[..., None], chances[nearest])
