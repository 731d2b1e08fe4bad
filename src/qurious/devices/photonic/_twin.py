"""The simulated bench: stages, optics and counter, on a simulated clock."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qurious.devices.photonic._optics import COINCIDENCES, pattern_rates
from qurious.devices.photonic._parts import Imperfections, Plate
from qurious.devices.photonic._rig import Scan, Watch
from qurious.engine import row_chunks

_BYTES_A_SETTING = 4096  # working memory of `pattern_rates`


class Twin:
    """A rig that runs a whole batch at once. `TwinStage` and `TwinCounter` take it step by step.

    Its errors of zero and of retardance follow from `build_seed`, and show only in the counts.
    """

    def __init__(
        self,
        plates: Sequence[Plate],
        flaws: Imperfections,
        rate_hz: float,
        offset_error_deg: float,
        build_seed: int,
    ) -> None:
        self.plates, self.flaws, self.rate_hz = plates, flaws, rate_hz
        # A stream of its own, unrelated to the noise or the data that the same seed may give.
        draws = np.random.default_rng([build_seed, 0x9107]).uniform(-1, 1, (len(plates), 2))
        self._zeros = offset_error_deg * draws[:, 0] + [plate.zero_deg for plate in plates]
        self._retardance_errors = flaws.retardance_error_deg * draws[:, 1]
        self.readings_deg = np.array([p.zero_deg + (p.fixed_deg or 0.0) for p in plates], float)
        self.headings = np.zeros(len(plates))
        self.travel_deg = 0.0

    def positions_deg(self) -> NDArray:
        return self.readings_deg

    def most_seconds(self, scan: Scan) -> float:
        return scan.seconds

    def run(self, scan: Scan, rng: np.random.Generator, watch: Watch) -> NDArray:
        mounted, route = list(scan.mounted), scan.route
        # Noise is drawn in the order of the settings, and each plate is taken at the angle asked
        # for, not one a period away. So counts do not depend on where the last job left the stages.
        angles = self.landing_deg(scan.readings_deg, self._headings(scan), rng)
        counts = np.empty((len(angles), 4))
        for rows in row_chunks(len(angles), _BYTES_A_SETTING):
            rates = self.rates(mounted, angles[rows], scan.splitter)
            counts[rows] = rng.poisson(rates[:, COINCIDENCES] * scan.exposure_seconds)
        self.readings_deg[mounted] += route.turns_deg.sum(axis=0)
        self.travel_deg += route.travel_deg
        watch(len(counts), scan.seconds, 0.0)
        return counts

    def landing_deg(
        self, readings_deg: NDArray, headings: NDArray | float, rng: np.random.Generator
    ) -> NDArray:
        """Where stages really stop, having last turned in the directions `headings`."""
        step, slack = self.flaws.step_deg, self.flaws.backlash_deg
        stepped = np.rint(readings_deg / step) * step if step else readings_deg
        jitter = rng.normal(0, self.flaws.repeatability_deg, np.shape(readings_deg))
        return stepped - headings * slack / 2 + jitter

    def rates(self, mounted: list[int], landings_deg: NDArray, splitter: bool) -> NDArray:
        return pattern_rates(
            [self.plates[k] for k in mounted],
            landings_deg - self._zeros[mounted],
            splitter,
            self.flaws,
            self.rate_hz,
            self._retardance_errors[mounted],
        )

    def close(self) -> None:
        pass

    def _headings(self, scan: Scan) -> NDArray | float:
        if not self.flaws.backlash_deg:
            return 0.0
        mounted = list(scan.mounted)
        signs = np.vstack([self.headings[mounted], np.sign(scan.route.turns_deg)])
        last_move = np.maximum.accumulate(np.arange(len(signs))[:, None] * (signs != 0))
        held = np.take_along_axis(signs, last_move, axis=0)
        self.headings[mounted] = held[-1]
        return held[1:][np.argsort(scan.route.order)]


@dataclass
class TwinStage:
    """One of a twin's stages. `landed_deg` is where its plate really is."""

    twin: Twin
    index: int
    rng: np.random.Generator
    timeout_seconds: float = 0.0

    def __post_init__(self) -> None:
        self.landed_deg = self.position_deg()

    def position_deg(self) -> float:
        return float(self.twin.readings_deg[self.index])

    def move_to(self, angle_deg: float) -> float:
        twin, turn = self.twin, (angle_deg - self.position_deg() + 180) % 360 - 180
        twin.readings_deg[self.index] += turn
        self.landed_deg = float(
            twin.landing_deg(twin.readings_deg[self.index], np.sign(turn), self.rng)
        )
        return self.position_deg()

    def close(self) -> None:
        pass


@dataclass
class TwinCounter:
    """A twin's detectors, behind all of its plates."""

    twin: Twin
    stages: Sequence[TwinStage]
    splitter: bool
    rng: np.random.Generator
    timeout_seconds: float = 0.0

    def patterns(self, seconds: float) -> NDArray:
        """How many times exactly each of the 16 sets of detectors clicked."""
        angles = np.array([[stage.landed_deg for stage in self.stages]])
        rates = self.twin.rates([stage.index for stage in self.stages], angles, self.splitter)
        return self.rng.poisson(rates[0] * seconds)

    def count(self, seconds: float) -> NDArray:
        return self.patterns(seconds)[COINCIDENCES]

    def close(self) -> None:
        pass
