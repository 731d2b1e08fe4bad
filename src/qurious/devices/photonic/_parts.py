"""What a bench is made of, as plain data. Angles here are those of the mounts, in degrees."""

from __future__ import annotations

from dataclasses import dataclass

from qurious.errors import InputError, check_choice, check_number

ARMS = {
    "a": "the data photon's way in",
    "b": "the ancilla photon's way in",
    "c": "the data photon's way out",
    "d": "the ancilla photon's way out",
}
PERIODS_DEG = {"half": 90.0, "quarter": 180.0}


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, but it was {value!r}.")


@dataclass(frozen=True)
class Plate:
    """A wave plate on a rotation stage, or one that is set by hand.

    Parameters
    ----------
    name
        A name of its own on the bench.
    arm
        "a" and "b" bring the data and the ancilla photon to the beam splitter, and "c" and "d"
        take them on to the detectors.
    kind
        "half" or "quarter".
    zero_deg
        The stage's reading when the plate's fast axis is horizontal.
    fixed_deg
        The angle of a plate that is set by hand. It then has no port.
    driver, port, address
        A real stage's driver in `STAGES`, its serial port, and its address on that port.

    Examples
    --------
    >>> Plate("analyser", arm="c", kind="quarter").period_deg
    180.0
    """

    name: str
    arm: str = "a"
    kind: str = "half"
    zero_deg: float = 0.0
    fixed_deg: float | None = None
    driver: str = "elliptec"
    port: str | None = None
    address: str = "0"

    def __post_init__(self) -> None:
        if not (
            isinstance(self.name, str) and self.name.isprintable() and 0 < len(self.name) <= 60
        ):
            raise InputError(
                f"A plate's name must be 1 to 60 printable characters, but it was {self.name!r}."
            )
        where = f"of plate {self.name!r}"
        check_choice(f"The arm {where}", self.arm, ARMS)
        check_choice(f"The kind {where}", self.kind, PERIODS_DEG)
        check_number(f"zero_deg {where}", self.zero_deg, -360, 360)
        if self.fixed_deg is not None:
            check_number(f"fixed_deg {where}", self.fixed_deg, -360, 360)
            if self.port is not None:
                raise InputError(f"Plate {self.name!r} must have a port or fixed_deg, not both.")
        if not isinstance(self.port, str | None):
            raise InputError(f"The port {where} must be text, but it was {self.port!r}.")
        object.__setattr__(self, "address", str(self.address).upper())

    @property
    def period_deg(self) -> float:
        """The turn after which the plate acts the same: 90 for a half-wave plate, or else 180."""
        return PERIODS_DEG[self.kind]


@dataclass(frozen=True)
class Detectors:
    """The description of a real coincidence counter.

    Parameters
    ----------
    driver
        Its driver in `COUNTERS`, such as "tdc1" or "swabian".
    port
        A serial port, or the serial number of a Swabian Time Tagger.
    channels
        The inputs of data H, data V, ancilla H (or the trigger) and, if there is a fourth
        detector, ancilla V.
    window_ns
        A Time Tagger's coincidence window.
    threshold_v
        The inputs' threshold, which is negative for NIM pulses. None keeps the counter's own.
    delays_ns
        A Time Tagger's delay for each channel. Without them, it keeps its own.
    """

    driver: str
    port: str
    channels: tuple[int, ...] = (1, 2, 3)
    window_ns: float = 3.0
    threshold_v: float | None = None
    delays_ns: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.port, str) and self.port):
            raise InputError(f"The counter's port must be text, but it was {self.port!r}.")
        given = self.channels if isinstance(self.channels, list | tuple) else ()
        if not (all(type(c) is int for c in given) and len(set(given)) == len(given) in (3, 4)):
            raise InputError(
                f"channels must be 3 or 4 distinct whole numbers, but it was {self.channels!r}."
            )
        object.__setattr__(self, "channels", tuple(given))
        check_number("window_ns", self.window_ns, 0.001, 1000)
        if self.threshold_v is not None:
            check_number("threshold_v", self.threshold_v, -5, 5)
        delays = self.delays_ns
        if not (isinstance(delays, list | tuple) and len(delays) in (0, len(given))):
            raise InputError(f"delays_ns must have a number a channel, but it was {delays!r}.")
        for delay in delays:
            check_number("Each of delays_ns", delay, -1e6, 1e6)
        object.__setattr__(self, "delays_ns", tuple(delays))


@dataclass(frozen=True)
class Motion:
    """How long the stages take to move. The defaults are assumed, and typical of an Elliptec ELL14.

    Parameters
    ----------
    speed_deg_per_s, settle_seconds
        A move takes `settle_seconds`, plus its angle over the speed.
    together
        Whether the stages move at the same time. Those that share a bus must take turns.
    pause_seconds
        The least rest between moves, towards which an exposure counts. A bench with Elliptec
        mounts plans with at least the 0.1 s that their driver waits.
    """

    speed_deg_per_s: float = 430.0
    settle_seconds: float = 0.03
    together: bool = False
    pause_seconds: float = 0.0

    def __post_init__(self) -> None:
        check_number("speed_deg_per_s", self.speed_deg_per_s, 0.01)
        check_number("settle_seconds", self.settle_seconds)
        check_flag("together", self.together)
        check_number("pause_seconds", self.pause_seconds)

    @property
    def fixed_seconds(self) -> float:
        """What any move takes besides its turning, when it follows another at once."""
        return float(self.pause_seconds + self.settle_seconds)


@dataclass(frozen=True)
class Imperfections:
    """The flaws of the photonic twin.

    Every default is assumed. `leak` was then set so that the sweep of a plate gives the mean
    fidelity of 99.88% that Ding et al. report.

    Parameters
    ----------
    pulse_rate_hz
        The laser's rate. Each pulse makes a Poisson number of pairs, so a slower laser at the same
        rate of pairs gives more double pairs and accidental coincidences.
    source_error
        The share of pairs that are born HH or VV.
    leak
        The share of light that each beam splitter sends the wrong way.
    visibility
        How well the two photons interfere, from 0 to 1.
    retardance_error_deg
        The most by which a plate's retardance is off. Each plate's own error is hidden.
    efficiency
        The efficiency of each of the four detectors, coupling included, or one number for all.
    dark_hz, window_ns
        Each detector's dark counts a second, and the coincidence window.
    step_deg
        The stages' step.
    backlash_deg
        The slack between turning one way and the other.
    repeatability_deg
        The standard deviation of where a stage stops.

    Examples
    --------
    >>> from qurious.devices import PhotonicBench
    >>> bench = PhotonicBench(imperfections=Imperfections(visibility=0.9, dark_hz=1000))
    """

    pulse_rate_hz: float = 80e6
    source_error: float = 0.008
    leak: float = 0.0063
    visibility: float = 0.98
    retardance_error_deg: float = 2.0
    efficiency: tuple[float, ...] = (0.25, 0.245, 0.25, 0.25)
    dark_hz: float = 200.0
    window_ns: float = 3.0
    step_deg: float = 360 / 143_360
    backlash_deg: float = 0.0
    repeatability_deg: float = 0.05

    def __post_init__(self) -> None:
        check_number("pulse_rate_hz", self.pulse_rate_hz, 1)
        for name, most in _MOST.items():
            check_number(name, getattr(self, name), 0, most)
        given = self.efficiency
        each = tuple(given) if isinstance(given, list | tuple) else (given,) * 4
        if len(each) != 4:
            raise InputError(f"efficiency must be one number or four, but it was {given!r}.")
        for value in each:
            check_number("efficiency", value, 1e-6, 1)
        object.__setattr__(self, "efficiency", each)

    @staticmethod
    def none(**kept: float) -> Imperfections:
        """Return flawless optics, but for any flaws that are given by name."""
        flawless = dict.fromkeys(_MOST, 0.0) | {"visibility": 1.0, "efficiency": 1.0}
        return Imperfections(**(flawless | {"pulse_rate_hz": 1e18} | kept))  # type: ignore[arg-type]


_MOST = {
    "source_error": 0.5,
    "leak": 0.5,
    "visibility": 1,
    "retardance_error_deg": 90,
    "dark_hz": 1e7,
    "window_ns": 1000,
    "step_deg": 45,
    "backlash_deg": 45,
    "repeatability_deg": 45,
}

# The twin's plates, in the order in which light meets them. It mounts those that a circuit needs.
RACK = (
    Plate("data"),
    Plate("weight"),
    Plate("third"),
    Plate("fourth"),
    Plate("quarter", kind="quarter"),
    Plate("ancilla", "b"),
    Plate("ancilla_quarter", "b", "quarter"),
    Plate("analyser_quarter", "c", "quarter"),
    Plate("analyser", "c"),
    Plate("filter_quarter", "d", "quarter"),
    Plate("filter", "d"),
)
