"""The interfaces behind which stand both the twin and real instruments."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from qurious.devices.photonic._routes import Route

# What a lost connection raises. pyserial lets the terminal layer's own error through.
LOST: tuple[type[Exception], ...] = (OSError,)
if sys.platform != "win32":
    import termios

    LOST += (termios.error,)


class InstrumentError(Exception):
    """What a driver raises for a fault that another try may cure, such as a stall or a bad reply.

    For a lost connection it raises `OSError`, which stops the job at once.
    """


class Stage(Protocol):
    """What the driver of a rotation stage must offer. See `STAGES` for how to add one."""

    @property
    def timeout_seconds(self) -> float:
        """The most time that one call can take."""

    def position_deg(self) -> float:
        """Return the position that the stage reports."""

    def move_to(self, angle_deg: float) -> float:
        """Go the shorter way round, and return the position that the stage then reports."""

    def close(self) -> None:
        """Let go of the stage."""


@runtime_checkable
class SlowStage(Protocol):
    """A stage whose calls may outlast its `timeout_seconds`, provided that it reports that often.

    The rig sets `on_wait` during a job. It takes the seconds just spent waiting, and raises if the
    budget has no room for more.
    """

    on_wait: Callable[[float], None] | None


class Counter(Protocol):
    """What the driver of a coincidence counter must offer. See `COUNTERS` for how to add one."""

    @property
    def timeout_seconds(self) -> float:
        """The most time that one call can take beyond its exposure."""

    def count(self, seconds: float) -> NDArray:
        """Count for so long. Return HH, HV, VH and VV, data photon first, less any triples seen."""

    def close(self) -> None:
        """Let go of the counter."""


class Scan(NamedTuple):
    """A batch of settings: the stage readings of the plates `mounted`, and the way through them."""

    mounted: tuple[int, ...]
    splitter: bool
    readings_deg: NDArray
    route: Route
    exposure_seconds: float

    @property
    def seconds(self) -> float:
        return self.route.seconds + len(self.readings_deg) * self.exposure_seconds


# Told of the settings done, the seconds gone, and the most that the next setting can take.
Watch = Callable[[int, float, float], None]


class Rig(Protocol):
    """Stages and a counter, driven through a batch."""

    travel_deg: float

    def positions_deg(self) -> NDArray:
        """Where each stage stands."""

    def most_seconds(self, scan: Scan) -> float: ...

    def run(self, scan: Scan, rng: np.random.Generator, watch: Watch) -> NDArray:
        """The coincidences (n_settings, 4), in the order of the settings and not of the route."""

    def close(self) -> None: ...
