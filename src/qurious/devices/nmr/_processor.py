"""The NMR twin as a device."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious._blas import few_threads
from qurious.circuits import Circuit, defer, expand_loads, template
from qurious.devices._base import Generator
from qurious.devices._device import Device
from qurious.devices._inputs import check_inputs
from qurious.devices._ledger import Bill
from qurious.devices.mitigation import Noise
from qurious.devices.nmr._experiments import ReadoutPlan, plan
from qurious.devices.nmr._molecule import NUCLEI, Molecule
from qurious.devices.nmr._molecule_file import load_molecule
from qurious.devices.nmr._program import PulseProgram, compile_circuit
from qurious.devices.nmr._sample import IdealSample, PulsedSample, State
from qurious.devices.nmr._spectrum import Spectrum, receiver
from qurious.errors import InputError, check_index, check_number
from qurious.measurement import Cost, Estimates, Job

_RECOVERY = 5  # times the longest T1, from one scan to the next
_GATE_ERROR = 0.01  # roughly: a coupling takes 10 ms, and T2 is 1 s
_DEVIATION_A_NOISE = 5  # a value from one scan deviates by about so many times `noise`
_ROWS = 64  # bindings whose density matrices stay in cache together


class FittedLines(NamedTuple):
    """Sums of fitted lines: each observable's joint weight and then the kept weight, by circuit."""

    totals: NDArray
    covariance: NDArray
    bounds: tuple[NDArray, NDArray]
    cost: Cost

    def estimates(self, job: Job) -> Estimates:
        """Noise can carry a fitted weight past what is possible, so each is brought in range."""
        totals, covariance, bounds, cost = self
        kept = totals[:, -1:].clip(0, 1).repeat(totals.shape[1] - 1, axis=1)
        joint = totals[:, :-1].clip(bounds[0] * kept, bounds[1] * kept)
        values = Estimates(joint, kept, joint, cost).values
        own, shared = np.diagonal(covariance), covariance[-1]
        spread = own[:-1] - 2 * values * shared[:-1] + values**2 * own[-1]
        variance = np.divide(spread, kept**2, out=np.ones_like(spread), where=kept > 0)
        return Estimates(joint, kept, variance.clip(0, 1), cost)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NMRProcessor(Device):
    """A twin of a liquid-state NMR spectrometer, which plays shaped pulses and fits spectra.

    Each spin of the molecule is a qubit. A circuit fits if the qubits that can affect what is
    measured are no more than the spins. A parity check, or post-selection in mid-circuit, takes
    one more spin.

    Parameters
    ----------
    shots
        The scans for each circuit. If its observables need several spectra, these share the scans,
        and each gets one at least. A scan takes five times the longest T1.
    timing
        Any time to charge beyond that of the scans.
    budget
        A limit on all that this device may spend.
    random_state
        Fixes the receiver's noise.
    mitigation
        With "auto", some scans go to reference settings, from which values are corrected for
        relaxation and for the pulses' errors. None turns that off.
    molecule
        A `Molecule`, or a name or a file that `load_molecule` takes.
    ideal_gates
        Apply exact gates to a pure state, and keep only the read-out. Nothing then relaxes, and
        no pulse is designed.
    rf_spread
        Equal thirds of the sample feel 1 - `rf_spread`, 1 and 1 + `rf_spread` times the
        radio-frequency (RF) field. The default is assumed.
    rf_error
        A miscalibration of all the RF, so that 0.1 is 10% too strong.
    noise
        The receiver's noise in one scan, per root hertz, where the line of the pseudo-pure state
        starts at 1. The default is assumed.

    Raises
    ------
    InputError
        If a value is out of range, or the molecule cannot be loaded.

    Notes
    -----
    The twin prepares a `pseudo_pure_state`, and plays the circuit's `pulse_sequence` on its density
    matrix, with T1 and T2 acting during each pulse. Qubits go on the spins where the circuit is
    quickest. A 90 degree pulse on one spin then gives a free induction decay, whose lines are
    fitted by least squares. One spectrum gives every product of Z's that holds its spin. Where
    lines overlap, cx gates first copy the parity onto that spin. Weights are fractions of the
    pseudo-pure signal, clipped to their possible range.

    The twin leaves out strong coupling, drift of the field, the probe's bandwidth, and regrowth by
    T1 during a sequence, which a two-step phase cycle cancels.

    References
    ----------
    Li, Liu, Xu and Du, Experimental Realization of a Quantum Support Vector Machine,
    Phys. Rev. Lett. 114, 140504 (2015).

    Examples
    --------
    >>> device = NMRProcessor(molecule="chloroform", random_state=0)
    >>> device.expectation(Circuit(2).h(0).cx(0, 1), "ZZ").round(1)
    array([1.])
    >>> device.cost.shots, device.cost.device_seconds
    (8, 800.0)
    """

    molecule: Molecule = field(default_factory=load_molecule)
    shots: int = 8
    ideal_gates: bool = False
    rf_spread: float = 0.05
    rf_error: float = 0.0
    noise: float = 0.002

    def __post_init__(self) -> None:
        if isinstance(self.molecule, str | os.PathLike):
            object.__setattr__(self, "molecule", load_molecule(self.molecule))
        if not isinstance(self.molecule, Molecule):
            raise InputError(
                f"molecule must be a Molecule, a name or a path, but it was {self.molecule!r}."
            )
        check_index("shots", self.shots, least=1)
        check_number("rf_spread", self.rf_spread, 0, 0.5)
        check_number("rf_error", self.rf_error, -0.5, 0.5)
        check_number("noise", self.noise, 0, 1e3)
        super().__post_init__()

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str], **options: Any) -> NMRProcessor:
        """Return the twin of the molecule in a TOML file. `options` are its other arguments."""
        return cls(molecule=load_molecule(Path(path)), **options)

    @property
    def description(self) -> str:
        """The twin's molecule, and whether it plays pulses or ideal gates."""
        gates = "ideal gates" if self.ideal_gates else "shaped pulses"
        return f"NMR twin ({self.molecule.name}, {gates})"

    @property
    def max_qubits(self) -> int:
        """The number of the molecule's spins."""
        return len(self.molecule.spins)

    @property
    def shot_deviation(self) -> float:
        """Roughly the standard deviation of a value from one scan."""
        return self.noise * _DEVIATION_A_NOISE

    @property
    def scan_seconds(self) -> float:
        """The time from one scan to the next, unless a sequence and its decay take longer."""
        return _RECOVERY * max(spin.t1_seconds for spin in self.molecule.spins)

    def _tariff(self, n_circuits: int, shots: int) -> Cost:
        cost = super()._tariff(n_circuits, shots)
        return cost + Cost(device_seconds=cost.shots * self.scan_seconds)

    @cached_property
    def _noise(self) -> Noise | None:
        """Ideal gates leave only the receiver's noise, which averages out."""
        return None if self.ideal_gates else Noise(_GATE_ERROR, shot_deviation=self.shot_deviation)

    @property
    def _reads_bits(self) -> bool:
        return False

    def _emulator(self) -> NMRProcessor:
        """A quick twin of the same molecule, on which to try a job."""
        return replace(self, ideal_gates=True, budget=None)

    @few_threads()
    def spectra(
        self,
        circuit: Circuit,
        X: ArrayLike | None = None,
        w: ArrayLike | None = None,
        *,
        spin: str | None = None,
        shots: int | None = None,
        rng: Generator | None = None,
    ) -> list[Spectrum]:
        """Run a circuit for each row, and acquire the spectrum of one spin.

        Qubit k ends on spin k. No read pulse is added, so the lines show X + iY on that spin.
        Spectra are never mitigated.

        Parameters
        ----------
        circuit, X, w
            The circuit, its rows of features and its weights, as for `measure`.
        spin
            The name of the spin to acquire. The default is the first.
        shots
            The scans for each spectrum, in place of the device's own.
        rng
            The source of the receiver's noise, in place of the device's own.

        Returns
        -------
        list of Spectrum
            One for each row.
        """
        X, w = check_inputs(circuit, X, w)
        circuit, X = expand_loads(circuit, X)
        job, angles, _ = template(defer(circuit).circuit)
        program = compile_circuit(job, self.molecule, tuple(range(job.n_qubits)))
        read = 0 if spin is None else self.molecule.index(spin)
        scans, bindings = self._job_shots(shots), angles.evaluate(X, w)
        fids: list[NDArray] = []
        with Bill(self._ledger, self._cost(len(X), [(scans, read, [program])])):
            for rows in _batches(len(X)):
                state = self._evolve(program, bindings[rows])
                fids.extend(self._acquire(state, read, scans, rng or self._rng))
        _, dwell, centre = receiver(self.molecule, read).window
        nucleus = self.molecule.spins[read].nucleus
        base_mhz = self.molecule.proton_mhz * NUCLEI[nucleus]
        return [Spectrum(fid, dwell, centre, nucleus, base_mhz, scans) for fid in fids]

    @few_threads()
    def _quote(self, job: Job) -> Cost:
        wanted = plan(job.circuit, job.observables, self.molecule)
        shares = zip(_scans(wanted, job.shots), wanted.experiments, strict=True)
        runs = [(scans, each.spin, [wanted.program, each.ending]) for scans, each in shares]
        return self._cost(len(job.settings), runs)

    @few_threads()
    def _run(self, job: Job, rng: Generator) -> FittedLines:
        wanted = plan(job.circuit, job.observables, self.molecule)
        shares = list(zip(_scans(wanted, job.shots), wanted.experiments, strict=True))
        totals = np.tile(wanted.constants, (len(job.settings), 1))
        for rows in _batches(len(totals)):
            bindings = job.settings[rows]
            state = self._evolve(wanted.program, bindings)
            for scans, (ending, spin, weights) in shares:
                fids = self._acquire(self._sample.run(ending, bindings, state), spin, scans, rng)
                totals[rows] += (fids @ receiver(self.molecule, spin).fitter).real @ weights
        covariance = np.zeros((totals.shape[1], totals.shape[1]))
        for scans, (_, spin, weights) in shares:
            lines = receiver(self.molecule, spin).covariance(self.noise / math.sqrt(scans))
            covariance += weights.T @ lines @ weights
        return FittedLines(totals, covariance, wanted.bounds, self._quote(job))

    def _evolve(self, program: PulseProgram, bindings: NDArray) -> State:
        return self._sample.run(program, bindings, self._sample.start(len(bindings)))

    def _acquire(self, state: State, spin: int, scans: int, rng: Generator) -> NDArray:
        window = receiver(self.molecule, spin)
        lines = self._sample.lines(state, spin, window.others)
        return window.acquire(lines, self.noise / math.sqrt(scans), rng)

    def _cost(self, n_bindings: int, runs: Sequence[tuple[int, int, list[PulseProgram]]]) -> Cost:
        """For bindings that each take these runs: (scans, the spin acquired, what is played)."""
        overtime = 0.0
        for scans, spin, programs in runs:
            busy = sum(map(self._sample.seconds, programs)) + receiver(self.molecule, spin).seconds
            overtime += scans * max(0.0, busy - self.scan_seconds)
        if not runs:
            return Cost(circuits=n_bindings, jobs=1)
        scans = sum(scans for scans, *_ in runs)
        return self._tariff(n_bindings, scans) + Cost(device_seconds=n_bindings * overtime)

    @cached_property
    def _sample(self) -> IdealSample:
        if self.ideal_gates:
            return IdealSample(self.molecule)
        spread = sorted({-self.rf_spread, 0.0, self.rf_spread})
        return PulsedSample(self.molecule, tuple((1 + self.rf_error) * (1 + s) for s in spread))


def _batches(n_rows: int) -> list[slice]:
    return [slice(start, start + _ROWS) for start in range(0, n_rows, _ROWS)]


def _scans(wanted: ReadoutPlan, shots: int) -> list[int]:
    """A binding's scans, shared among its spectra. Each gets one at least."""
    n = len(wanted.experiments)
    return [max(1, (shots + k) // n) for k in range(n)]
