"""Coincidence counters: the S-Fifteen TDC1 and Swabian Instruments' Time Taggers."""

import re
from itertools import combinations, product
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious._lazy import import_extra
from qurious.devices.photonic._parts import Detectors
from qurious.devices.photonic._rig import InstrumentError
from qurious.errors import InputError

TDC1_PAIRS = ((1, 3), (1, 4), (2, 3), (2, 4))
_MOST_GATE_MS = 65_535  # the TDC1 holds its gate time in 16 bits


def _outcomes(detectors: Detectors) -> dict[int, tuple[int, int]]:
    """The channels that coincide for each of HH, HV, VH and VV that has its detectors."""
    data, ancilla = enumerate(detectors.channels[:2]), enumerate(detectors.channels[2:])
    return {2 * i + j: (first, second) for (i, first), (j, second) in product(data, ancilla)}


def check_tdc1(detectors: Detectors) -> None:
    if not {tuple(sorted(pair)) for pair in _outcomes(detectors).values()} <= set(TDC1_PAIRS):
        raise InputError(
            "A TDC1 pairs inputs 1 and 2 with inputs 3 and 4, so channels must be like [1, 2, 3], "
            f"but it was {list(detectors.channels)}."
        )
    if any(detectors.delays_ns):
        raise InputError("A TDC1 cannot delay its inputs; match the cables, and drop delays_ns.")


class TDC1:
    """The TDC1 in its pairs mode. That counts no triples, so none are subtracted."""

    reply_seconds = 1.0

    def __init__(self, detectors: Detectors) -> None:
        self._columns = {
            outcome: TDC1_PAIRS.index((min(pair), max(pair)))
            for outcome, pair in _outcomes(detectors).items()
        }
        self._gate_ms: int | None = None
        self._port = import_extra("serial", "lab").Serial(
            detectors.port, exclusive=True, write_timeout=self.reply_seconds
        )
        self._port.write(b"\r\n")
        if (volts := detectors.threshold_v) is not None:
            self._port.write(f"{'NEG' if volts < 0 else 'POS'} {volts}\r\n".encode())

    @property
    def timeout_seconds(self) -> float:
        return 2 * self.reply_seconds

    def count(self, seconds: float) -> NDArray:
        whole, rest = divmod(max(1, round(1000 * seconds)), _MOST_GATE_MS)
        pairs = np.sum([self._gate(ms) for ms in [_MOST_GATE_MS] * whole + [rest] if ms], axis=0)
        counts = np.zeros(4)
        counts[list(self._columns)] = pairs[list(self._columns.values())]
        return counts

    def close(self) -> None:
        self._port.close()

    def _gate(self, ms: int) -> list[int]:
        # Until this call ends well the gate counts as unknown. Setting it again also reads past
        # any late reply, which would otherwise pass for the next setting's counts.
        known, self._gate_ms = self._gate_ms, None
        if known != ms or self._port.in_waiting:
            self._set_gate(ms)
        self._port.write(b"pairs;counts?\r\n")
        line = self._line(monotonic() + ms / 1000 + self.reply_seconds)
        if not re.fullmatch(rb"\s*(\d{1,10}\s+){8}", line):
            raise InstrumentError(f"its reply was garbled: {line[:80]!r}")
        numbers = [int(word) for word in line.split()]
        for (first, second), n_pairs in zip(TDC1_PAIRS, numbers[4:], strict=True):
            if n_pairs > min(numbers[first - 1], numbers[second - 1]):
                raise InstrumentError(f"it gave more pairs than singles: {line!r}")
        self._gate_ms = ms
        return numbers[4:]

    def _set_gate(self, ms: int) -> None:
        self._port.write(f"time {ms};time?\r\n".encode())
        # The device prints its gate as a signed 16-bit number.
        echoes, deadline = (b"%d" % ms, b"%d" % (ms - 65_536)), monotonic() + self.reply_seconds
        while self._line(deadline).strip() not in echoes:
            pass

    def _line(self, deadline: float) -> bytes:
        self._port.timeout = left = max(0.0, deadline - monotonic())
        line = self._port.read_until(b"\n", 1000) if left else b""
        if not line.endswith(b"\n"):
            raise InstrumentError("it gave no whole reply in time")
        return line


class TimeTagger:
    """A Swabian Time Tagger. Coincidences in which a third detector clicked are subtracted."""

    timeout_seconds = 2.0

    def __init__(self, detectors: Detectors, library: Any = None) -> None:
        self._library = library = library or import_extra("Swabian.TimeTagger", "swabian")
        channels, outcomes = detectors.channels, _outcomes(detectors)
        groups = [*outcomes.values(), *combinations(channels, 3), *combinations(channels, 4)]
        self._signs = np.zeros((len(groups), 4))
        for (row, group), (outcome, pair) in product(enumerate(groups), outcomes.items()):
            self._signs[row, outcome] = (-1) ** len(group) * (set(pair) <= set(group))
        self._tagger = None
        try:
            self._tagger = tagger = library.createTimeTagger(detectors.port)
            for channel in channels if detectors.threshold_v is not None else ():
                tagger.setTriggerLevel(channel, detectors.threshold_v)
            for channel, delay in zip(channels, detectors.delays_ns, strict=False):
                tagger.setInputDelay(channel, round(1000 * delay))
            # The virtual channels last only as long as this object.
            self._coincidences = library.Coincidences(
                tagger,
                [list(g) for g in groups],
                coincidenceWindow=round(1000 * detectors.window_ns),
            )
            self._rate = library.Countrate(tagger, list(self._coincidences.getChannels()))
        except (RuntimeError, ValueError) as error:
            self.close()
            raise OSError(error) from error

    def count(self, seconds: float) -> NDArray:
        assert self._tagger is not None
        try:
            self._tagger.getOverflowsAndClear()
            self._rate.startFor(round(seconds * 1e12))
            if not self._rate.waitUntilFinished(round(1000 * (seconds + self.timeout_seconds))):
                raise InstrumentError("it did not finish counting in time")
            if self._tagger.getOverflowsAndClear():
                raise InstrumentError("it overflowed and lost clicks")
            totals = np.asarray(self._rate.getCountsTotal())
        except RuntimeError as error:
            raise OSError(error) from error
        return np.maximum(totals @ self._signs, 0)

    def close(self) -> None:
        tagger, self._tagger = self._tagger, None
        if tagger is not None:
            self._library.freeTimeTagger(tagger)
