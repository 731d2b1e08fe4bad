"""The order in which the stages visit a batch of settings."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.devices.photonic._parts import Motion
from qurious.devices.photonic._tours import STILL_DEG, WINDOW, shorten
from qurious.errors import InputError


class Route(NamedTuple):
    """The order in which stages visit some settings, and what each move takes.

    Attributes
    ----------
    order
        The number of the setting at each stop.
    turns_deg
        How far each stage turns to reach each stop.
    move_seconds
        How long each of those moves takes.
    """

    order: NDArray
    turns_deg: NDArray
    move_seconds: NDArray

    @property
    def seconds(self) -> float:
        """The time of all the moves."""
        return float(self.move_seconds.sum())

    @property
    def travel_deg(self) -> float:
        """How many degrees the stages turn, all together."""
        return float(np.abs(self.turns_deg).sum())

    def rested(self, seconds: float) -> "Route":
        """Return the same route, where each stop serves for `seconds` of the pause that follows."""
        saved = seconds * (np.arange(len(self.order)) > 0)
        return self._replace(move_seconds=np.maximum(self.move_seconds - saved, 0))


def plan_route(
    angles_deg: ArrayLike,
    start_deg: ArrayLike = 0.0,
    periods_deg: ArrayLike = 90.0,
    motion: Motion | None = None,
) -> Route:
    """Find a quick order in which to visit some settings of the stages.

    Parameters
    ----------
    angles_deg
        A row for each setting, and a column for each stage.
    start_deg
        Where each stage stands now.
    periods_deg
        The turn after which each plate acts the same. A stage turns the shorter way round that.
    motion
        The stages' speed. None is the default `Motion`.

    Returns
    -------
    Route
        It is never slower than that of `u_route`.

    Raises
    ------
    InputError
        If `angles_deg` is not a table of finite numbers, or a period is not above 0.

    Notes
    -----
    For up to 11 settings the route is the best there is. For up to 128, it comes from a local
    search that starts from the paper's route and from a greedy one. For more, the better of the
    paper's route and a snake through a grid is improved 128 settings at a time.

    Examples
    --------
    >>> angles = [[data, weight] for weight in (10, 32.5) for data in (80, 5, 40, 88)]
    >>> plan_route(angles).seconds < u_route(angles).seconds
    True
    """
    points, periods = _points(angles_deg, start_deg, periods_deg)
    motion, wrapped = motion or Motion(), points % periods
    order = _u_order(points, motion)
    if len(order) <= WINDOW:
        shorten(wrapped, order, periods, _speeds(motion))
        return _follow(points, order, periods, motion)
    varied = np.ptp(points[1:], axis=0) > STILL_DEG
    orders = [order, _strips(wrapped, periods, varied)]
    order = min(orders, key=lambda order: _follow(points, order, periods, motion).seconds)
    if varied.sum() > 1:
        shorten(wrapped, order, periods, _speeds(motion))
    return _follow(points, order, periods, motion)


def u_route(
    angles_deg: ArrayLike,
    start_deg: ArrayLike = 0.0,
    periods_deg: ArrayLike = 90.0,
    motion: Motion | None = None,
) -> Route:
    """Return the paper's U-shaped `Route`. The arguments are those of `plan_route`.

    The first stage sweeps to and fro, and between its sweeps the others take their shortest path.
    Only the move to the first setting makes use of the plates' period.
    """
    points, periods = _points(angles_deg, start_deg, periods_deg)
    motion = motion or Motion()
    return _follow(points, _u_order(points, motion), periods, motion, as_written=True)


def given_route(
    angles_deg: ArrayLike, start_deg: ArrayLike, periods_deg: ArrayLike, motion: Motion
) -> Route:
    """The settings in the order given."""
    points, periods = _points(angles_deg, start_deg, periods_deg)
    return _follow(points, np.arange(len(points)), periods, motion, as_written=True)


def _points(angles: ArrayLike, start: ArrayLike, periods: ArrayLike) -> tuple[NDArray, NDArray]:
    """The start above the settings, and each column's period."""
    settings = np.asarray(angles, float)
    if settings.ndim != 2:
        raise InputError(
            f"angles_deg must have the shape (n_settings, n_stages), but it was {settings.shape}."
        )
    points = np.empty((len(settings) + 1, settings.shape[1]))
    points[0], points[1:] = start, settings
    each = np.full(settings.shape[1], periods, float)
    if not (np.isfinite(points).all() and (each > 0).all()):
        raise InputError("Angles must be finite and periods above 0, but they were not.")
    return points, each


def _speeds(motion: Motion) -> tuple[float, float, bool]:
    return float(motion.speed_deg_per_s), motion.fixed_seconds, motion.together


def _follow(
    points: NDArray, order: NDArray, periods: NDArray, motion: Motion, as_written: bool = False
) -> Route:
    stops = points[order]
    turns = stops[1:] - stops[:-1]
    short = turns[:1] if as_written else turns
    short -= periods * np.rint(short / periods)
    sizes = np.abs(turns)
    moving = sizes > STILL_DEG
    seconds = (motion.fixed_seconds + sizes / motion.speed_deg_per_s) * moving
    total = seconds.max(axis=1, initial=0) if motion.together else seconds.sum(axis=1)
    return Route(order[1:] - 1, turns * moving, total)


def _u_order(points: NDArray, motion: Motion) -> NDArray:
    if len(points) < 3 or not points.shape[1]:
        return np.arange(len(points))
    rows = 1 + np.lexsort(points[1:].T)
    others = points[rows, 1:]
    is_first = np.concatenate([[True], (others[1:] != others[:-1]).any(axis=1)])
    sweeps = np.cumsum(is_first)
    places = np.arange(sweeps[-1] + 1)
    if 1 < sweeps[-1] <= WINDOW:
        corners, order = np.concatenate([points[:1, 1:], others[is_first]]), places.copy()
        shorten(corners, order, np.full(corners.shape[1], np.inf), _speeds(motion))
        places[order] = np.arange(len(order))
    place = places[sweeps]
    return np.concatenate([[0], rows[np.lexsort([(place % 2 - 0.5) * points[rows, 0], place])]])


def _strips(wrapped: NDArray, periods: NDArray, varied: NDArray) -> NDArray:
    """A snake through a grid of cells, which keeps scattered settings near their neighbours."""
    shares = ((wrapped[1:] - wrapped[0]) / periods % 1)[:, varied]
    n_cells = max(1, round((len(shares) / 3) ** (1 / max(1, varied.sum()))))
    strip = np.zeros(len(shares))
    for share in shares.T[:0:-1]:
        cell = np.minimum(share * n_cells // 1, n_cells - 1)
        strip = strip * n_cells + np.where(strip % 2, n_cells - 1 - cell, cell)
    along = shares[:, :1].sum(axis=1) * np.where(strip % 2, -1, 1)
    return np.concatenate([[0], 1 + np.lexsort([along, strip])])
