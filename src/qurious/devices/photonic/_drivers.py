"""Find drivers by name, and open a bench's instruments."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from qurious.devices.photonic._counters import TDC1, TimeTagger
from qurious.devices.photonic._elliptec import PAUSE_SECONDS, open_elliptec
from qurious.devices.photonic._parts import Detectors, Motion, Plate
from qurious.devices.photonic._rig import LOST, Counter, Stage
from qurious.errors import DeviceError, check_choice

#: The drivers of stages, by name. Each takes a port and the addresses on it, and returns a `Stage`
#: for each. Add yours here, or as an entry point in the group `qurious.stages`.
STAGES: dict[str, Callable[[str, Sequence[str]], Sequence[Stage]]] = {"elliptec": open_elliptec}
#: The drivers of counters, by name. Each takes the `Detectors`, and returns a `Counter`. Add yours
#: here, or as an entry point in the group `qurious.counters`.
COUNTERS: dict[str, Callable[[Detectors], Counter]] = {"tdc1": TDC1, "swabian": TimeTagger}


class Instruments(NamedTuple):
    """The stages, by their plates' places on the bench, and the counter."""

    stages: dict[int, Stage]
    counter: Counter


def find_driver(kind: str, name: str) -> Any:
    """A driver of this package's, or one that another offers as a `qurious.KINDs` entry point."""
    known: Mapping[str, Any] = STAGES if kind == "stage" else COUNTERS
    if isinstance(name, str) and name in known:
        return known[name]
    offered = entry_points(group=f"qurious.{kind}s")
    check_choice(f"A {kind}'s driver", name, [*known, *offered.names])
    return offered[name].load()


def driven_motion(plates: Sequence[Plate], motion: Motion) -> Motion:
    """`motion`, with the pause between moves that these plates' drivers will keep."""
    if any(plate.port and plate.driver == "elliptec" for plate in plates):
        return replace(motion, pause_seconds=max(motion.pause_seconds, PAUSE_SECONDS))
    return motion


@contextmanager
def connect(
    plates: Sequence[Plate],
    detectors: Detectors,
    find: Callable[[str, str], Any] = find_driver,
) -> Iterator[Instruments]:
    buses = defaultdict(list)
    for index, plate in enumerate(plates):
        if plate.port:
            buses[plate.driver, plate.port].append(index)
    stages: dict[int, Stage] = {}
    with ExitStack() as stack:
        for (driver, port), members in buses.items():
            with _opening("stages", port):
                opened = find("stage", driver)(port, [plates[k].address for k in members])
            for index, stage in zip(members, opened, strict=True):
                stack.callback(_close, stages.setdefault(index, stage))
        with _opening("counter", detectors.port):
            counter = find("counter", detectors.driver)(detectors)
        stack.callback(_close, counter)
        yield Instruments(stages, counter)


@contextmanager
def _opening(what: str, port: str) -> Iterator[None]:
    try:
        yield
    except LOST as error:
        raise DeviceError(
            f"The {what} on {port!r} could not be opened: {error}. Check the cable and the port's "
            "name, and that no other program holds it. To run without instruments, "
            "set rehearse = true."
        ) from error


def _close(instrument: Stage | Counter) -> None:
    with suppress(*LOST):  # a pulled cable has been reported already
        instrument.close()
