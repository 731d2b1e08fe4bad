"""Free imitations of a device, for dry runs and for controls."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qurious.circuits import prune
from qurious.devices._base import Generator
from qurious.devices._device import Device
from qurious.devices._inputs import check_width
from qurious.devices._sampling import MOST_EMULATED_SECONDS
from qurious.devices._simulator import Simulator
from qurious.devices.mitigation import Noise
from qurious.measurement import Estimates, Job, Samples


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Emulator(Simulator):
    """A simulator with another device's limits, so that models plan as they would there.

    `emulator` makes one from a device. It also takes every option of `Simulator`. A job that would
    take it more than about a minute raises `TooLargeError`.

    Parameters
    ----------
    n_qubits
        The most qubits that a circuit may use, or None for no limit.
    queued
        Whether to imitate a queue, so that models send few, large jobs.
    expected_noise
        The size of the other device's errors, so that mitigation sends the same reference
        circuits. This noise is not simulated.
    packing_qubits
        The qubits on which small circuits may run side by side, or 0.
    job_limits
        The most circuits in one job, and the most shots.
    blank
        Simulate nothing, and answer with shot noise alone. That finds the cost of work on
        circuits that are too large to simulate.

    Examples
    --------
    >>> from qurious import Circuit
    >>> from qurious.devices import Emulator
    >>> device = Emulator(shots=100, n_qubits=5, queued=True)
    >>> device.measure(Circuit(1).h(0), ["X", "Y", "Z"]).cost.jobs
    1
    """

    n_qubits: int | None = None
    queued: bool = False
    expected_noise: Noise | None = None
    packing_qubits: int = 0
    job_limits: tuple[int, int] | None = None
    blank: bool = False
    _most_seconds = MOST_EMULATED_SECONDS

    @property
    def description(self) -> str:
        """What it is, such as "sampled simulator"."""
        return "emulator that only counts costs" if self.blank else super().description

    @property
    def max_qubits(self) -> int | None:
        """The same as `n_qubits`."""
        return self.n_qubits

    @cached_property
    def _noise(self) -> Noise | None:
        return self.expected_noise

    @property
    def _job_limits(self) -> tuple[int, int]:
        return self.job_limits or super()._job_limits

    def _packing_qubits(self) -> int:
        return self.packing_qubits

    def _run(self, job: Job, rng: Generator) -> Samples | Estimates:  # type: ignore[override]
        check_width("back end", self.n_qubits, prune(*job.on_gates)[0])
        if not self.blank:
            return super()._run(job, rng)
        ones = np.ones((len(job.settings), len(job.observables)))
        noise = 2 * rng.binomial(job.shots, ones / 2) / job.shots - 1
        return Estimates(noise, ones, ones / job.shots, self._quote(job))


def emulator(device: Device, *, noisy: bool = False) -> Device:
    """Return a device that costs nothing to run, but has the limits and the prices of `device`.

    That is a twin for the photonic bench and the NMR spectrometer, and otherwise an `Emulator`.
    No job is sent to `device`, and a processor that is given by name is not contacted.

    Parameters
    ----------
    device
        The device to imitate. Its budget is not copied.
    noisy
        Simulate its noise too, where that is known. For a processor given as "ibm_NAME", that is
        the noise of IBM's offline copy, and for a live back end that of its present calibration.

    Returns
    -------
    Device
        A new device, whose `cost` starts at 0.

    Examples
    --------
    >>> from qurious.devices import Simulator, Timing, emulator
    >>> slow = Simulator(shots=100, timing=Timing(job_seconds=2))
    >>> emulator(slow).quote(5) == slow.quote(5)
    True
    """
    if noisy and (copy := device._noisy_copy()):
        return copy
    offline = device._noisy_copy() if device.paid else device  # so that nothing is contacted
    return device._emulator() or Emulator(
        shots=device.shots,
        timing=device.timing,
        n_qubits=device.max_qubits,
        queued=device.queued,
        mitigation=device.mitigation,
        expected_noise=device._noise,
        packing_qubits=offline._packing_qubits() if offline else 0,
        job_limits=device._job_limits if device.queued else None,
    )
