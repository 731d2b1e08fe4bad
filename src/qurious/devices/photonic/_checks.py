"""Whether a bench's parts fit together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from qurious.devices._device import Timing
from qurious.devices.photonic._counters import check_tdc1
from qurious.devices.photonic._drivers import find_driver
from qurious.devices.photonic._parts import Detectors, Imperfections, Motion, Plate, check_flag
from qurious.errors import DeviceError, InputError, check_choice, check_index, check_number

if TYPE_CHECKING:
    from qurious.devices.photonic._bench import PhotonicBench

_MOST_PLATES = 32
_ADDRESSES = "0123456789ABCDEF"


def check_bench(bench: PhotonicBench) -> None:
    kinds = {"motion": Motion, "imperfections": Imperfections}
    kinds |= {"detectors": Detectors} if bench.detectors is not None else {}
    for name, kind in kinds.items():
        if not isinstance(value := getattr(bench, name), kind):
            raise InputError(f"{name} must be a {kind.__name__}(...), but it was {value!r}.")
    for name, least in (("pair_shots", 1), ("build_seed", 0), ("random_state", 0)):
        if getattr(bench, name) is not None:
            check_index(name, getattr(bench, name), least)
    if bench.timing != Timing():
        raise InputError("A bench's time follows from motion and rate_hz; leave timing out.")
    check_number("rate_hz", bench.rate_hz, 1e-3, 1e9)
    check_number("offset_error_deg", bench.offset_error_deg, 0, 180)
    check_flag("rehearse", bench.rehearse)
    if bench.beam_splitter is not None or bench.detectors:
        check_flag("beam_splitter", bench.beam_splitter)
    _check_plates(bench.plates, bench.beam_splitter)
    for name, zero in (bench.zeros_deg or {}).items():
        check_choice("A plate with a measured zero", name, [p.name for p in bench.plates])
        check_number(f"The zero of plate {name!r}", zero, -720, 720)
    _check_wiring(bench)


def check_fixed_plates(plates: Sequence[Plate], angles_deg: NDArray) -> None:
    """Refuse settings that would turn a plate that has no stage."""
    for plate, wanted in zip(plates, angles_deg.T, strict=True):
        turns = (wanted - plate.fixed_deg) / plate.period_deg
        if (wrong := wanted[np.abs(turns - np.rint(turns)) > 1e-6]).size:
            raise DeviceError(
                f"Plate {plate.name!r} is fixed at {plate.fixed_deg:g} degrees, "
                f"but this circuit needs it at {wrong[0]:g}."
            )


def _check_plates(plates: Sequence[Plate], splitter: bool | None) -> None:
    if not (0 < len(plates) <= _MOST_PLATES and all(isinstance(p, Plate) for p in plates)):
        raise InputError(f"plates must be 1 to {_MOST_PLATES} of Plate(...).")
    name, count = Counter(plate.name for plate in plates).most_common(1)[0]
    if count > 1:
        raise InputError(f"Each plate must have a name of its own, but {count} are {name!r}.")
    for plate in plates:
        if splitter is False and plate.arm != "a":
            raise InputError(
                f"Plate {plate.name!r} must be on arm 'a', the only one without a beam splitter, "
                f"but it was on {plate.arm!r}. Move it, or set beam_splitter to true."
            )


def _check_wiring(bench: PhotonicBench) -> None:
    taken: dict[tuple[str | None, str], str] = {}
    if bench.rehearse and not bench.detectors:
        raise InputError("rehearse needs instruments to emulate; describe a counter and stages.")
    if bench.detectors:
        find_driver("counter", bench.detectors.driver)
        if bench.detectors.driver == "tdc1":
            check_tdc1(bench.detectors)
    for plate in bench.plates:
        if plate.fixed_deg is not None:
            continue
        if not bench.detectors:
            if plate.port is not None:
                raise InputError(
                    f"Plate {plate.name!r} has a port, but the bench has no counter. "
                    "Describe one, or remove the ports for a twin."
                )
        elif not plate.port or plate.port == bench.detectors.port:
            raise InputError(
                f"Plate {plate.name!r} must have a port other than the counter's, or fixed_deg."
            )
        elif (other := taken.setdefault((plate.port, plate.address), plate.name)) != plate.name:
            raise InputError(
                f"Plates {other!r} and {plate.name!r} must differ in port or address, "
                f"but both are at address {plate.address!r} of {plate.port!r}."
            )
        else:
            _check_stage(plate, bench.motion.together, [port for port, _ in taken])


def _check_stage(plate: Plate, together: bool, ports: list[str | None]) -> None:
    find_driver("stage", plate.driver)
    if plate.driver == "elliptec":
        check_choice(f"The address of plate {plate.name!r}", plate.address, list(_ADDRESSES))
        if together and ports.count(plate.port) > 1:
            raise InputError(
                f"together must be false, since the Elliptec stages on {plate.port!r} share a bus "
                "and take turns. Give each stage a port of its own to move them together."
            )
