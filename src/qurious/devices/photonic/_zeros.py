"""Find the plates' zeros from counts alone, by fitting the optics to a few settings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from qurious.devices.photonic._bench import PhotonicBench
from qurious.devices.photonic._optics import COINCIDENCES, coincidence_chances, pattern_rates
from qurious.devices.photonic._parts import Imperfections, Plate
from qurious.errors import DeviceError

ZERO_SHOTS = 20_000  # one second a setting at the paper's rate
# A quarter-wave plate changes the counts half as much.
_SETTINGS = {"half": 24, "quarter": 64}
_STARTS = 60  # random starts of the fit, before the description is blamed
_WORST_MISFIT = 0.1  # relative; a real bench's flaws explain this much
# What is presumed of the errors in retardance, and in the angle of a plate set by hand.
_RETARDANCE_SPREAD_DEG, _HAND_SPREAD_DEG = 2.0, 5.0
# The leak, the source's error and the visibility: where their fit starts, and their limits.
_FLAWS = np.array([[0.01, 0.01, 0.5], [0, 0, 0], [0.2, 0.2, 1]])


class Zero(NamedTuple):
    """The measured zero of one plate.

    Attributes
    ----------
    plate
        The plate.
    zero_deg
        Its stage's reading when its fast axis is horizontal.
    change_deg
        How far that is from the zero that the bench had.
    error_deg
        The standard error of the measurement.
    held
        True if no count can tell this zero from its neighbour's. It is then unchanged, and the
        neighbour's makes up for both, which is right for every circuit.
    """

    plate: Plate
    zero_deg: float
    change_deg: float
    error_deg: float
    held: bool


class _Look(NamedTuple):
    """Counts with the plates at `places` in the beam, for the outcomes that have detectors."""

    places: list[int]
    plates: list[Plate]
    splitter: bool
    angles_deg: NDArray
    outcomes: list[int]
    counts: NDArray


def find_zeros(
    bench: PhotonicBench,
    *,
    shots: int | None = None,
    rng: np.random.Generator | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> list[Zero]:
    """Measure the zero of each plate that is on a stage, by fitting the optics to counts.

    A zero may lie anywhere. This takes 24 settings for each half-wave plate, and 64 for each
    quarter-wave plate. The bench is not changed, so pass the result on as its `zeros_deg`.

    Parameters
    ----------
    bench
        A twin or a real bench.
    shots
        The photon pairs at each setting. The default is 20,000.
    rng
        The source of the settings and of the twin's noise. The default follows the bench's seed.
    progress
        Called with the number of settings done, and their total.

    Returns
    -------
    list of Zero
        In the order of the bench's plates.

    Raises
    ------
    DeviceError
        If the counts fit no zeros, as when the plates are described in the wrong order.

    Notes
    -----
    A plate that is set by hand is not measured, since its error can pass for unequal detectors.
    Counts cannot tell whether every quarter-wave plate has its fast and slow axes swapped, so the
    choice that is nearer to the given zeros is kept.

    Examples
    --------
    >>> from qurious.devices.photonic import Plate
    >>> bench = PhotonicBench(plates=[Plate("data")], offset_error_deg=8, random_state=0)
    >>> (zero,) = find_zeros(bench)
    >>> abs(zero.zero_deg) < 8, zero.error_deg < 0.1
    (True, True)
    """
    rng, plates = np.random.default_rng(rng or bench.random_state), bench.plates
    groups = _groups(bench)
    sizes = [sum(_SETTINGS[plates[k].kind] for k in group) for group in groups]
    looks: list[_Look] = []

    def show(n_done: int) -> None:
        progress(sum(sizes[: len(looks)]) + n_done, sum(sizes))

    for group, size in zip(groups, sizes, strict=True):
        looks.append(_look(bench, group, size, shots, rng, show))
    # A plate that cannot turn may pass for unequal detectors, so it is fitted but not reported.
    by_hand = [k for k, plate in enumerate(plates) if plate.fixed_deg is not None]
    free = _separable(looks, len(plates), by_hand)
    offsets, known = np.zeros(len(plates)), set[int]()
    for look in looks:
        if new := [k for k in look.places if k in free and k not in known]:
            offsets[new] = _roughly(look, offsets, new, rng)
        known.update(k for k in new if plates[k].kind == "half")
    # Swapping every fast axis for its slow one changes only the sign of the beam splitter's leak.
    swap = np.array([90.0 * (plate.kind == "quarter") for plate in plates])
    fits = [_finely(looks, offsets + k * swap, free, by_hand) for k in range(1 + swap.any())]
    swapped = int(np.argmin([misfit for misfit, *_ in fits]))
    offsets, errors = fits[swapped][1] - swapped * swap, fits[swapped][2]
    zeros = []
    for k, plate in enumerate(plates):
        change = float(_wrapped(offsets[k], plate.period_deg))
        old = (bench.zeros_deg or {}).get(plate.name, plate.zero_deg)
        zeros.append(Zero(plate, old + change, change, float(errors[k]), k not in free))
    return [zero for zero in zeros if zero.plate.fixed_deg is None]


def _wrapped(angles: NDArray, periods: NDArray | float) -> NDArray:
    return angles - periods * np.rint(angles / periods)


def _groups(bench: PhotonicBench) -> list[list[int]]:
    plates, every = bench.plates, range(len(bench.plates))
    if bench.beam_splitter is not None:
        return [list(every)]
    alone = [[k] for k in every if plates[k].arm == "a"]
    others = [k for k in every if plates[k].arm != "a"]
    halves = [k for k in others if plates[k].kind == "half"]
    # Only together do quarter-wave plates show whether their fast axes agree.
    quarters = [k for k in every if plates[k].kind == "quarter"]
    joint = [halves, others + quarters] if others else []
    return alone + [sorted({*(alone[0] if alone else []), *group}) for group in joint if group]


def _look(
    bench: PhotonicBench,
    places: list[int],
    size: int,
    shots: int | None,
    rng: np.random.Generator,
    progress: Callable[[int], None],
) -> _Look:
    plates = [bench.plates[k] for k in places]
    # Each plate takes evenly spaced angles, in an order of its own.
    angles = rng.permuted(np.tile(np.arange(size)[:, None] / size, len(plates)), axis=0)
    for column, plate in zip(angles.T, plates, strict=True):
        column[:] = column * plate.period_deg if plate.fixed_deg is None else plate.fixed_deg
    names = [plate.name for plate in plates]
    counts = bench.count(names, angles, shots=shots or ZERO_SHOTS, rng=rng, progress=progress)
    splitter = bool(bench.beam_splitter) or any(plate.arm != "a" for plate in plates)
    fourth = splitter and (bench.detectors is None or len(bench.detectors.channels) == 4)
    outcomes = [0, 1, 2, 3] if fourth else [0, 2]
    return _Look(places, plates, splitter, angles, outcomes, counts[:, outcomes])


def _ideal(look: _Look, offsets: NDArray, visibility: float = 0.5) -> NDArray:
    angles = look.angles_deg - offsets[look.places]
    return coincidence_chances(look.plates, angles, look.splitter, visibility)[:, look.outcomes]


def _separable(looks: Sequence[_Look], n_plates: int, by_hand: list[int]) -> list[int]:
    """The stages whose zeros have effects of their own. Of two alike, it is the later."""

    def effect(k: int) -> NDArray:
        step = 1e-3 * np.eye(n_plates)[k]
        return np.concatenate([_ideal(o, step) - _ideal(o, -step) for o in looks], axis=None) / 2e-3

    effects, free = np.array([effect(k) for k in range(n_plates)]), list[int]()
    for k in sorted(set(range(n_plates)).difference(by_hand), reverse=True):
        if np.linalg.matrix_rank(effects[[*free, k]], tol=1e-5) > len(free):
            free.append(k)
    return sorted(free)


def _roughly(look: _Look, offsets: NDArray, new: list[int], rng: np.random.Generator) -> NDArray:
    """Try starts until nearly flawless optics fit, since a zero may lie anywhere."""
    trial, size = offsets.copy(), np.linalg.norm(look.counts)

    def misfit(values: NDArray) -> NDArray:
        trial[new] = values[1:]
        chances = _ideal(look, trial, np.cos(values[0]) ** 2)
        gains = (chances * look.counts).sum(axis=0) / ((chances**2).sum(axis=0) + 1e-12)
        return (gains * chances - look.counts).ravel() / max(size, 1)

    refine = partial(least_squares, misfit, x_scale="jac", ftol=1e-4, max_nfev=40)
    allowed = _WORST_MISFIT + 2 * np.sqrt(look.counts.sum()) / max(size, 1)
    for attempt in range(_STARTS if size else 0):
        start = rng.uniform(-90, 90, len(new)) * bool(attempt)
        fit = refine(np.r_[1.0, start])
        if np.linalg.norm(fit.fun) < allowed:
            # A quarter-wave plate's fast and slow axes differ only faintly, if at all. Of the
            # choices that fit as well as any, take the nearest to the zeros given.
            periods = np.array([look.plates[look.places.index(k)].period_deg for k in new])
            swaps = product([0], *([0, 90] if period > 90 else [0] for period in periods))
            fits = [refine(np.r_[1.0, fit.x[1:]] + swap) for swap in islice(swaps, _STARTS)]
            least = min(each.cost for each in fits)
            found = [_wrapped(each.x[1:], periods) for each in fits if each.cost < 1.1 * least]
            return min(found, key=lambda offsets: np.abs(offsets).sum())
    raise DeviceError(
        "The counts fit no zeros of the plates as described. Check each plate's arm, kind and "
        "address, their order, beam_splitter, and the counter's channels."
    )


def _finely(
    looks: Sequence[_Look], offsets: NDArray, stages: list[int], by_hand: list[int]
) -> tuple[float, NDArray, NDArray]:
    """Fit the zeros with all that could bias them: retardances, leaks and each outcome's gain."""
    n, trial, free = len(offsets), offsets.copy(), stages + by_hand

    def misfit(values: NDArray) -> NDArray:
        trial[free], retardances = values[: len(free)], values[len(free) : len(free) + n]
        leak, error, visibility = values[-3:].tolist()
        flaws = Imperfections.none(leak=leak, source_error=error, visibility=visibility)
        parts = [retardances / _RETARDANCE_SPREAD_DEG, trial[by_hand] / _HAND_SPREAD_DEG]
        for look in looks:
            angles, errors = look.angles_deg - trial[look.places], retardances[look.places]
            rates = pattern_rates(look.plates, angles, look.splitter, flaws, 1.0, errors)
            chances = rates[:, COINCIDENCES][:, look.outcomes]
            means = chances * look.counts.sum(axis=0) / (chances.sum(axis=0) + 1e-12)
            # Twice the root of a Poisson count has a variance of 1.
            parts.append(2 * (np.sqrt(means + 3 / 8) - np.sqrt(look.counts + 3 / 8)).ravel())
        return np.concatenate(parts)

    open_ends = np.full(len(free) + n, np.inf)
    limits = np.r_[-open_ends, _FLAWS[1]], np.r_[open_ends, _FLAWS[2]]
    start = np.r_[offsets[free], np.zeros(n), _FLAWS[0]]
    fit = least_squares(misfit, start, bounds=limits, x_scale="jac", ftol=1e-4, max_nfev=40)
    scatter = max(1.0, 2 * fit.cost / max(1, len(fit.fun) - len(start) - 4 * len(looks)))
    variances = scatter * np.diag(np.linalg.pinv(fit.jac.T @ fit.jac, rcond=1e-12))
    errors = np.zeros(n)
    trial[free], errors[free] = fit.x[: len(free)], np.sqrt(variances[: len(free)])
    return fit.cost, trial, errors
