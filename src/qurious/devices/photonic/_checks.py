"""Whether a bench's parts fit together."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from qurious.devices.photonic._counters import check_tdc1
from qurious.devices.photonic._drivers import find_driver
from qurious.devices.photonic._parts import Detectors, Motion, Plate
from qurious.errors import DeviceError, InputError, check_choice, check_number

_MOST_PLATES = 32  # two full Elliptec buses
_ADDRESSES = "0123456789ABCDEF"


def check_fixed_plates(plates: Sequence[Plate], angles_deg: NDArray) -> None:
    """Refuse settings that would turn a plate that has no stage."""
    for plate, wanted in zip(plates, angles_deg.T, strict=True):
        turns = (wanted - plate.fixed_deg) / plate.period_deg
        if (wrong := wanted[np.abs(turns - np.rint(turns)) > 1e-6]).size:
            raise DeviceError(
                f"Plate {plate.name!r} is fixed at {plate.fixed_deg:g} degrees, "
                f"but this circuit needs it at {wrong[0]:g}."
            )


def check_plates(
    plates: Sequence[Plate], splitter: bool | None, zeros_deg: dict[str, float]
) -> None:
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
    for name, zero in zeros_deg.items():
        check_choice("A plate with a measured zero", name, [plate.name for plate in plates])
        check_number(f"The zero of plate {name!r}", zero, -720, 720)


def check_wiring(plates: Sequence[Plate], detectors: Detectors | None, motion: Motion) -> None:
    taken: dict[tuple[str | None, str], str] = {}
    if detectors:
        find_driver("counter", detectors.driver)
        if detectors.driver == "tdc1":
            check_tdc1(detectors)
    for plate in plates:
        if plate.fixed_deg is not None:
            continue
        if not detectors:
            if plate.port is not None:
                raise InputError(
                    f"Plate {plate.name!r} has a port, but the bench has no counter. "
                    "Describe one, or remove the ports for a twin."
                )
        elif not plate.port or plate.port == detectors.port:
            raise InputError(
                f"Plate {plate.name!r} must have a port other than the counter's, or fixed_deg."
            )
        elif (other := taken.setdefault((plate.port, plate.address), plate.name)) != plate.name:
            raise InputError(
                f"Plates {other!r} and {plate.name!r} must differ in port or address, "
                f"but both are at address {plate.address!r} of {plate.port!r}."
            )
        else:
            _check_stage(plate, motion.together, [port for port, _ in taken])


def _check_stage(plate: Plate, together: bool, ports: list[str | None]) -> None:
    find_driver("stage", plate.driver)
    if plate.driver == "elliptec":
        check_choice(f"The address of plate {plate.name!r}", plate.address, list(_ADDRESSES))
        if together and ports.count(plate.port) > 1:
            raise InputError(
                f"together must be false, since the Elliptec stages on {plate.port!r} share a bus "
                "and take turns. Give each stage a port of its own to move them together."
            )
