"""Thorlabs Elliptec rotation mounts, several to a serial bus."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from qurious._lazy import import_extra
from qurious.devices.photonic._rig import InstrumentError
from qurious.errors import DeviceError

# A stall, and the two ways in which a command that was garbled on its way is turned down.
_PASSING_STATUSES = {1, 2, 3}
_QUIET_SECONDS = 0.05  # a bus that is silent for this long has no late reply on its way
_MOST_STRAY_LINES = 20  # so that a bus that never falls silent cannot hang the driver


def open_elliptec(port: str, addresses: Sequence[str]) -> list["ElliptecStage"]:
    library = import_extra("tl_elliptec", "lab")
    bus = library.ElliptecBus(port, serial_kwargs={"exclusive": True, "write_timeout": 1.0})
    return [ElliptecStage(library, bus, address) for address in addresses]


class ElliptecStage:
    """Moves are relative, because an absolute one would not cross 0 the shorter way."""

    reply_seconds = 2.0

    def __init__(self, library: Any, bus: Any, address: str) -> None:
        self._library, self._bus, self._address = library, bus, address
        self._pulses_per_deg = 0.0
        self._known_deg: float | None = None
        self._in_step = True

    @property
    def timeout_seconds(self) -> float:
        return 2 * self.reply_seconds + _MOST_STRAY_LINES * _QUIET_SECONDS

    def position_deg(self) -> float:
        if not self._pulses_per_deg:
            self._start()
        return self._report("gp")

    def move_to(self, angle_deg: float) -> float:
        here = self.position_deg() if self._known_deg is None else self._known_deg
        pulses = round(((angle_deg - here + 180) % 360 - 180) * self._pulses_per_deg)
        return self._report("mr", f"{pulses & 0xFFFFFFFF:08X}")

    def close(self) -> None:
        self._bus.close()

    def _start(self) -> None:
        """Read the scale, twice since no reply has a checksum, and find home."""
        first, second = (self._ask("in", "", "IN", r"\w{18}[0-9A-F]{12}") for _ in range(2))
        if first != second:
            raise InstrumentError("it described itself in two different ways")
        travel, pulses = int(first[18:22], 16), int(first[22:], 16)
        if travel != 360 or not pulses:
            raise DeviceError(f"it must be a rotation mount, but it is an ELL{int(first[:2], 16)}")
        self._ask("ho", "0", "PO", "[0-9A-F]{8}")
        self._pulses_per_deg = pulses / 360

    def _report(self, command: str, data: str = "") -> float:
        self._known_deg = None
        pulses = bytes.fromhex(self._ask(command, data, "PO", "[0-9A-F]{8}"))
        self._known_deg = int.from_bytes(pulses, signed=True) / self._pulses_per_deg
        return self._known_deg

    def _ask(self, command: str, data: str, answer: str, form: str) -> str:
        library = self._library
        if not self._in_step:
            self._drain()
        self._in_step = False
        try:
            reply = self._bus.request(self._address, command, data, timeout=self.reply_seconds)
        except library.ElliptecStatusError as error:
            kind = InstrumentError if error.code in _PASSING_STATUSES else DeviceError
            meaning = library.status.describe(error.code).lower()
            raise kind(f"it reported status {error.code}, {meaning}") from None
        except library.ElliptecTimeoutError:
            raise InstrumentError("it stayed busy or silent") from None
        except (library.ElliptecError, ValueError):
            raise InstrumentError("its reply was garbled") from None
        if reply.command != answer or not re.fullmatch(form, reply.data):
            raise InstrumentError(f"its reply was garbled: {reply.raw[:40]!r}")
        self._in_step = True
        return reply.data

    def _drain(self) -> None:
        """Drop late replies, which would be taken for the answers to later requests."""
        with suppress(self._library.ElliptecTimeoutError):
            for _ in range(_MOST_STRAY_LINES):
                with suppress(ValueError):
                    self._bus.read_reply(timeout=_QUIET_SECONDS)
