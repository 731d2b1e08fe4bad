"""From plate angles to the chance of each pattern of clicks, for a batch of settings at once.

The detectors are data H, data V, ancilla H (the trigger, if there is no beam splitter) and
ancilla V. A set of detectors is a number whose bit k stands for detector k.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qurious.devices.photonic._parts import Imperfections, Plate

MEMBERS = (np.arange(16)[:, None] >> np.arange(4)) & 1
# The sets for the outcomes HH, HV, VH and VV, data photon first.
COINCIDENCES = [0b0101, 0b1001, 0b0110, 0b1010]

_SIZES = MEMBERS.sum(axis=1)
_SETS = np.arange(16)
# By inclusion and exclusion, from "all of this set stay silent" to "exactly this set clicks".
_EXACTLY = np.where(
    (_SETS[:, None] | _SETS) == 15, (-1.0) ** (_SIZES[:, None] + _SIZES - 4).clip(0), 0.0
)
_RETARDANCE_DEG = {"half": 180.0, "quarter": 90.0}


def jones(angles_deg: NDArray, retardance_deg: NDArray) -> NDArray:
    """The Jones matrix of each plate (the last axis of `angles_deg`), in two more axes."""
    axis, half = np.radians(2 * angles_deg), np.radians(retardance_deg / 2)
    turn = -1j * np.sin(half)
    along, matrices = turn * np.cos(axis), np.empty((*axis.shape, 2, 2), complex)
    matrices[..., 0, 0], matrices[..., 1, 1] = np.cos(half) + along, np.cos(half) - along
    matrices[..., 0, 1] = matrices[..., 1, 0] = turn * np.sin(axis)
    return matrices


def pattern_rates(
    plates: Sequence[Plate],
    angles_deg: NDArray,
    splitter: bool,
    flaws: Imperfections,
    rate_hz: float = 1.0,
    retardance_errors_deg: NDArray | float = 0.0,
) -> NDArray:
    """How often exactly each set of detectors clicks, in Hz: (n_settings, 16).

    `rate_hz` is the coincidence rate with nothing post-selected. Each pulse makes a Poisson number
    of pairs, which brings in double pairs and the accidental coincidences between them.
    """
    retardance = np.array([_RETARDANCE_DEG[p.kind] for p in plates]) + retardance_errors_deg
    matrices = jones(angles_deg, retardance)
    arms: dict[str, NDArray] = {}
    for k, plate in enumerate(plates):
        before = arms.get(plate.arm)
        arms[plate.arm] = matrices[:, k] if before is None else _times(matrices[:, k], before)
    hits = _pair_hits(arms, len(angles_deg), flaws) if splitter else _heralded_hits(arms, flaws)
    efficiency = sum(flaws.efficiency[:2]) / 2 * flaws.efficiency[2]
    # The source's beam splitter keeps one pair in two.
    pairs_per_pulse = 2 * rate_hz / efficiency / flaws.pulse_rate_hz
    darks = min(flaws.dark_hz * flaws.window_ns * 1e-9, flaws.dark_hz / flaws.pulse_rate_hz)
    silent = np.expm1(-pairs_per_pulse * hits - darks * _SIZES)
    rates = np.maximum(flaws.pulse_rate_hz * (silent @ _EXACTLY), 0)
    rates[:, 0] = 0
    # Dark counts between the pulses' windows are only ever singles.
    rates[:, [1, 2, 4, 8]] += flaws.dark_hz - darks * flaws.pulse_rate_hz
    return np.broadcast_to(rates, (len(angles_deg), 16))


def coincidence_chances(
    plates: Sequence[Plate], angles_deg: NDArray, splitter: bool, visibility: float = 1.0
) -> NDArray:
    """Return the chances of HH, HV, VH and VV for two H photons and flawless parts.

    Parameters
    ----------
    plates
        The plates in the beam, in the order in which light meets them.
    angles_deg
        A row for each setting, and a column for each plate.
    splitter
        Whether the photons meet on the polarising beam splitter.
    visibility
        How well they interfere there, from 0 to 1.

    Returns
    -------
    ndarray
        Four chances for each setting. The rest of the pairs leave by one arm, and are not counted.
    """
    flaws = Imperfections.none(visibility=visibility)
    return pattern_rates(plates, np.asarray(angles_deg, float), splitter, flaws)[:, COINCIDENCES]


def _times(left: NDArray, right: NDArray) -> NDArray:
    """A product of stacks of tiny matrices, for which `@` is several times slower."""
    return left[..., :1] * right[..., :1, :] + left[..., 1:] * right[..., 1:, :]


@lru_cache(maxsize=32)
def _fixed_parts(flaws: Imperfections) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """What the source sends in, and what the detectors make of the photons that reach them."""
    error, leak = flaws.source_error, flaws.leak
    # Rows are the data photon's polarisation, and columns the ancilla's once V is turned to H.
    born = np.array([[1 - error, error], [error, 1 - error]]) / 2
    passed = born * [[1 - leak], [leak]]
    analyser = np.kron(np.eye(2), [[1 - leak, leak], [leak, 1 - leak]])
    one = analyser @ (MEMBERS * flaws.efficiency).T
    two = 1 - (1 - one[:, None]) * (1 - one)
    return passed, (born - passed).sum(axis=0), one, two.reshape(16, 16)


def _heralded_hits(arms: dict[str, NDArray], flaws: Imperfections) -> NDArray:
    """The chance that one pair fires any of a set, when the ancilla goes to the trigger."""
    passed, alone, one, _ = _fixed_parts(flaws)
    trigger = MEMBERS[:, 2] * flaws.efficiency[2]
    ends = np.abs(arms.get("a", np.eye(2)[None])) ** 2 @ passed.sum(axis=1)
    return ends @ (1 - (1 - one[:2]) * (1 - trigger)) + alone.sum() * trigger


def _pair_hits(arms: dict[str, NDArray], n_settings: int, flaws: Imperfections) -> NDArray:
    """The same, when both photons meet on the beam splitter."""
    passed, alone, one, two = _fixed_parts(flaws)
    right, wrong = np.sqrt(1 - flaws.leak), 1j * np.sqrt(flaws.leak)
    through, across = np.array([[right], [wrong]]), np.array([[wrong], [right]])

    def amplitudes(way_in: str, to_c: NDArray, to_d: NDArray) -> NDArray:
        """(setting, way out, polarisation going in) for one photon."""
        start = arms.get(way_in, np.eye(2))
        ends = np.empty((n_settings, 4, 2), complex)
        for rows, arm, share in ((slice(2), "c", to_c), (slice(2, 4), "d", to_d)):
            ends[:, rows] = _times(arms[arm], share * start) if arm in arms else share * start
        return ends

    data, ancilla = amplitudes("a", through, across), amplitudes("b", across, through)
    ancilla_ends = np.abs(ancilla) ** 2
    ends = _times(np.abs(data) ** 2 @ passed, ancilla_ends.transpose(0, 2, 1))
    if flaws.visibility:
        # The two photons may swap ends, and the two histories interfere.
        overlaps = (data[..., None] * ancilla[:, :, None].conj()).reshape(-1, 4, 4)
        swapped = (overlaps * passed.ravel()) @ overlaps.conj().transpose(0, 2, 1)
        ends += flaws.visibility * swapped.real
    return ends.reshape(-1, 16) @ two + ancilla_ends @ alone @ one
