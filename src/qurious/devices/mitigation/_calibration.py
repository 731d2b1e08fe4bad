"""What has been learnt of a device's errors, kept from one request to the next."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from qurious.measurement import Correction

_CHECK_SHARE = 0.09  # of training's shots, so that a check for drift costs under a tenth of a fit


@dataclass(eq=False)
class Calibration:
    r"""What reference circuits have shown of a device's errors.

    A model keeps its own in `calibration_`, and so does its file. Use `calibrated` to keep one in
    your own code.

    Attributes
    ----------
    enabled
        False for a model that learnt from uncorrected values, and so must go on getting them.
    corrections
        The fitted lines, for each device, circuit and list of observables.
    bench_readings
        A photonic bench's first measurements, which show where its plates stood in training.
    check_shots
        The most that a check of those plates may take. It is 0 in training.
    moved_deg
        How far that check found each plate to have moved.

    Notes
    -----
    Mitigation runs the circuit at a few reference settings, whose exact values are known. For each
    observable it fits, and then inverts, the line

    .. math:: \text{measured} = \text{gain} \times \text{exact} + \text{shift}

    A post-selected value gets one line for its joint weight and one for the kept weight. Uneven
    read-out errors mix a parity with smaller parities, so for up to eight qubits those are
    estimated from the same shots and subtracted. The variance of a corrected value includes the
    line's uncertainty. The rows of one request share the line, so that part of their errors does
    not average out.

    A request of n circuits gets about 2 sqrt(n) references. They take at most a fifth of its shots,
    or half in a small request of very many shots. All the circuits of a job must have equal shots,
    so a small request runs each circuit in several shorter copies. Once a line is known, later
    requests take half as many references, and the line follows them if they disagree with it.

    A calibration is not kept on the device, which is shared: one seed would then give two results.

    References
    ----------
    Czarnik et al., "Error mitigation with Clifford quantum-circuit data", arXiv:2005.10189.
    """

    enabled: bool = True
    corrections: dict[str, Correction] = field(default_factory=dict, repr=False)
    bench_readings: list[dict[str, Any]] = field(default_factory=list, repr=False)
    check_shots: float = field(default=0, repr=False)
    moved_deg: dict[str, float] = field(default_factory=dict, repr=False)

    def for_prediction(self, training_shots: int) -> Calibration:
        """Return a copy to update, so that no prediction depends on an earlier one."""
        check_shots = _CHECK_SHARE * training_shots or inf
        corrections = dict(self.corrections)
        return replace(self, corrections=corrections, check_shots=check_shots, moved_deg={})


_open: ContextVar[Calibration | None] = ContextVar("calibration", default=None)
open_calibration = _open.get


@contextmanager
def calibrated(calibration: Calibration) -> Iterator[Calibration]:
    """Let the requests in a `with` block share what they learn of a device's errors.

    Their values are corrected however few the shots, and are not clipped to their possible range,
    so that averages of them are unbiased. Models do this by themselves. A request outside any such
    block is corrected on its own, and only if that should lower its error.

    Parameters
    ----------
    calibration
        What is known so far. The block adds to it.

    Examples
    --------
    >>> from qurious import Circuit, Simulator, feature
    >>> from qurious.devices import Calibration, calibrated
    >>> device = Simulator(shots=1000, readout_error=0.05, mitigation="auto")
    >>> with calibrated(Calibration()) as calibration:
    ...     _ = device.expectation(Circuit(1).ry(0, feature(0)), "Z", [[0.1], [0.2]])
    >>> len(calibration.corrections)
    1
    """
    token = _open.set(calibration)
    try:
        yield calibration
    finally:
        _open.reset(token)
