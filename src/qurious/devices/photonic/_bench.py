"""The photonic processor as a device."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from threading import RLock
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.circuits import Circuit
from qurious.devices._base import Generator, Timing
from qurious.devices._device import Device
from qurious.devices._ledger import Bill
from qurious.devices.photonic._checks import check_fixed_plates, check_plates, check_wiring
from qurious.devices.photonic._compile import BenchLayout, PlateProgram, compile_circuit
from qurious.devices.photonic._drift import PlateCheck
from qurious.devices.photonic._drivers import connect, driven_motion
from qurious.devices.photonic._emulators import Emulators
from qurious.devices.photonic._instruments import InstrumentRig, gated
from qurious.devices.photonic._parts import (
    RACK,
    Detectors,
    Imperfections,
    Motion,
    Plate,
    check_flag,
)
from qurious.devices.photonic._rig import Rig, Scan
from qurious.devices.photonic._routes import given_route, plan_route, u_route
from qurious.devices.photonic._settings import read_bench
from qurious.devices.photonic._twin import Twin
from qurious.errors import DeviceError, InputError, check_choice, check_index, check_number
from qurious.measurement import Cost, Estimates, Job

_ROUTES = {"shortest": plan_route, "u": u_route, "given": given_route}
_PAPER_SHOTS, _PAPER_PAIR_SHOTS = 2_000, 20_000  # 0.1 s and 1 s at the paper's rate


class Coincidences(NamedTuple):
    """The counts of HH, HV, VH and VV for each circuit, out of `offered` photon pairs."""

    counts: NDArray
    program: PlateProgram
    offered: float
    cost: Cost

    def estimates(self, job: Job) -> Estimates:
        kept = self.counts[:, self.program.kept]
        return Estimates.from_counts(kept, self.program.outcomes, self.offered, self.cost)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PhotonicBench(Device):
    """A processor of two photons, with wave plates on rotation stages and a coincidence counter.

    Without `detectors` it is a twin, which computes counts from the optics on a simulated clock.
    With them it drives real instruments. It runs any circuit of one qubit, and circuits of two
    qubits whose only shared gate is one `parity_check`. Any other circuit is a `DeviceError`.

    Parameters
    ----------
    shots
        The photon pairs on offer at each setting, whether or not post-selection keeps them. The
        default is the paper's exposure: 2,000 (0.1 s), or 20,000 (1 s) with the beam splitter.
    timing
        Leave this out. A bench's time follows from `motion` and `rate_hz`.
    budget
        A limit on all that this device may spend. A job is routed before it runs, so a limit on
        `device_seconds` holds exactly.
    random_state
        Fixes the counts' noise.
    mitigation
        With "auto", a model checks before each prediction whether the plates have moved since its
        training, and turns the stages to match. None turns that off.
    pair_shots
        The shots when the beam splitter is in use. Giving `shots` alone sets both.
    rate_hz
        Coincidences a second before post-selection, which turns shots into exposure.
    plates
        The `Plate` objects, in the order in which light meets them. The default has "data",
        "weight", "third", "fourth" and "quarter" on arm a, "ancilla" and "ancilla_quarter" on b,
        "analyser_quarter" and "analyser" on c, and "filter_quarter" and "filter" on d.
    beam_splitter
        Whether the photons meet. With None, the twin mounts only the parts that a circuit needs.
        Otherwise every plate is always in the beam, and stays at 0 when a circuit has no use for
        it. With True, one-qubit circuits run too, at a quarter of the counts.
    zeros_deg
        Measured zeros by the name of their plate, used in place of each plate's `zero_deg`.
    motion
        How fast the stages turn.
    route
        The order in which a job's settings are visited: "shortest" for `plan_route`, "u" for the
        paper's `u_route`, or "given".
    imperfections
        The twin's flaws.
    offset_error_deg
        The most by which the twin's plates are off their stated zeros.
    build_seed
        Fixes the twin's hidden errors of zero and retardance, so that a saved twin loads as the
        same bench. None takes `random_state`, or else 0.
    detectors
        The real counter. Each plate must then name its stage's port, or be fixed.
    rehearse
        Drive emulated instruments, with the twin behind them, and open none of the real ports.

    Raises
    ------
    InputError
        If a value is out of range, or the plates and the counter do not fit together.

    Notes
    -----
    If an arm's gates are all `hwp`, `h`, `x` or `z` and it has enough half-wave plates, each gate
    gets a plate of its own. Otherwise the gates are multiplied, and a half-wave and a quarter-wave
    plate realise the product. The twin's counts are Poisson, with triple coincidences subtracted.
    They depend on the seed alone, since a plate is taken at the angle requested even where its
    stage stops a whole period away. That drops a term in the product of two errors of retardance.

    References
    ----------
    Ding et al., Active Learning on a Programmable Photonic Quantum Processor, arXiv:2208.02104.

    Examples
    --------
    >>> from qurious.circuits import vqc
    >>> bench = PhotonicBench(random_state=0)
    >>> bench.expectation(vqc(), "Z", X=[[0.4], [1.9]], w=[0.4]).round(1)
    array([ 1., -1.])
    >>> bench.cost.shots
    4000
    """

    pair_shots: int | None = None
    rate_hz: float = 20_000.0
    plates: tuple[Plate, ...] = RACK
    beam_splitter: bool | None = None
    zeros_deg: dict[str, float] | None = None
    motion: Motion = Motion()  # noqa: RUF009
    route: str = "shortest"
    imperfections: Imperfections = Imperfections()  # noqa: RUF009
    offset_error_deg: float = 0.2
    build_seed: int | None = None
    detectors: Detectors | None = None
    rehearse: bool = False

    def __post_init__(self) -> None:
        if self.shots is None:
            object.__setattr__(self, "shots", _PAPER_SHOTS)
            if self.pair_shots is None:
                object.__setattr__(self, "pair_shots", _PAPER_PAIR_SHOTS)
        object.__setattr__(self, "plates", tuple(self.plates))
        super().__post_init__()
        check_choice("route", self.route, _ROUTES)
        kinds = {"motion": Motion, "imperfections": Imperfections}
        kinds |= {"detectors": Detectors} if self.detectors is not None else {}
        for name, kind in kinds.items():
            if not isinstance(value := getattr(self, name), kind):
                raise InputError(f"{name} must be a {kind.__name__}(...), but it was {value!r}.")
        for name, least in (("pair_shots", 1), ("build_seed", 0), ("random_state", 0)):
            if getattr(self, name) is not None:
                check_index(name, getattr(self, name), least)
        if self.timing != Timing():
            raise InputError("A bench's time follows from motion and rate_hz; leave timing out.")
        check_number("rate_hz", self.rate_hz, 1e-3, 1e9)
        check_number("offset_error_deg", self.offset_error_deg, 0, 180)
        check_flag("rehearse", self.rehearse)
        if self.beam_splitter is not None or self.detectors:
            check_flag("beam_splitter", self.beam_splitter)
        check_plates(self.plates, self.beam_splitter, self.zeros_deg or {})
        if self.rehearse and not self.detectors:
            raise InputError(
                "rehearse needs instruments to emulate; describe a counter and stages."
            )
        check_wiring(self.plates, self.detectors, self.motion)

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str], **options: Any) -> Self:
        """Return the bench that a TOML file describes, with any zeros that were saved beside it.

        Parameters
        ----------
        path
            The bench file. The manual's page on lab files lists its keys.
        **options
            Arguments of `PhotonicBench`, which override the file's.

        Raises
        ------
        InputError
            If the file or its saved zeros cannot be read, or a key or a value is wrong.
        """
        return read_bench(cls, path, options)

    @classmethod
    def ideal(cls, visibility: float = 1.0, **options: Any) -> Self:
        """Return a twin with no flaws, whose only error is the Poisson noise of its counts.

        Parameters
        ----------
        visibility
            How well the two photons interfere, from 0 to 1.
        **options
            Other arguments of `PhotonicBench`.

        Examples
        --------
        The paper's two-qubit classifier needs no interference:

        >>> from qurious import Simulator
        >>> from qurious.circuits import nevqc
        >>> request = nevqc(), "ZI", [[0.5], [2.0]], [0.3, 1.1]
        >>> found = PhotonicBench.ideal(visibility=0, shots=10**10).expectation(*request)
        >>> np.allclose(found, Simulator().expectation(*request), atol=1e-3)
        True
        """
        options.setdefault("offset_error_deg", 0.0)
        return cls(imperfections=Imperfections.none(visibility=visibility), **options)

    @property
    def description(self) -> str:
        """Whether the counts come from the twin, from emulated instruments or from real ones."""
        if self.detectors is None:
            return "photonic twin"
        return "photonic twin behind emulated instruments" if self.rehearse else "photonic bench"

    @property
    def max_qubits(self) -> int:
        """The width that models keep to, which is 1, since few wider circuits fit the plates."""
        return 1

    @property
    def physical(self) -> bool:
        """Whether real instruments give the counts."""
        return self.detectors is not None and not self.rehearse

    @property
    def noisy(self) -> bool:
        """Always true, since even the twin has flawed optics."""
        return True

    @property
    def travel_deg(self) -> float:
        """How many degrees the stages have turned, all together."""
        return self._rig.travel_deg

    def _tariff(self, n_circuits: int, shots: int) -> Cost:
        """The shots, their exposure or pause, and one short move each. A route says more."""
        total = n_circuits * self._shots(shots, bool(self.beam_splitter))
        seconds = max(total / self.rate_hz, n_circuits * self._motion.pause_seconds)
        seconds += n_circuits * self.motion.settle_seconds
        return Cost(0, n_circuits, total, seconds, int(n_circuits > 0))

    def _emulator(self) -> Self:
        """A twin of this table, on which to try a job that the instruments should not run."""
        plates = tuple(replace(plate, port=None) for plate in self.plates)
        bare: dict[str, Any] = dict.fromkeys(["detectors", "zeros_deg", "budget"])
        return replace(self, plates=plates, motion=self._motion, rehearse=False, **bare)

    def count(
        self,
        plates: Sequence[str],
        angles_deg: ArrayLike,
        *,
        shots: int | None = None,
        route: str | None = None,
        rng: Generator | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> NDArray:
        """Turn plates directly, and count coincidences at each setting.

        Parameters
        ----------
        plates
            The names of the plates to turn. Any others in the beam stay at 0.
        angles_deg
            A row for each setting and a column for each of `plates`, in degrees from their zeros.
        shots, route
            These replace the bench's own for this call.
        rng
            The source of the twin's noise, in place of the bench's own.
        progress
            Called with the number of settings done.

        Returns
        -------
        ndarray
            The coincidences HH, HV, VH and VV, data photon first, with a row for each setting.
            Without the beam splitter, the ancilla is the trigger and counts as H.

        Examples
        --------
        >>> counts = PhotonicBench.ideal().count(["data"], [[0], [45]])
        >>> counts.argmax(axis=1)
        array([0, 2])
        """
        names = [plate.name for plate in self.plates]
        for name in plates:
            check_choice("A plate", name, names)
        given, chosen = np.asarray(angles_deg, float), [names.index(name) for name in plates]
        if given.shape[1:] != (len(set(chosen)),) or not np.isfinite(given).all():
            raise InputError(
                "angles_deg must be finite, with a column for each of the distinct plates "
                f"{list(plates)}, but its shape was {given.shape}."
            )
        angles = np.tile([plate.fixed_deg or 0.0 for plate in self.plates], (len(given), 1))
        angles[:, chosen] = given
        mounted, splitter = list(range(len(names))), self.beam_splitter
        if splitter is None:
            mounted, splitter = sorted(chosen), any(self.plates[k].arm != "a" for k in chosen)
        each = self._shots(self._job_shots(shots), splitter)
        with self._lock:
            scan = self._scan(tuple(mounted), splitter, angles[:, mounted], each, route)
            with Bill(self._ledger, self._bound(scan, each)) as bill:
                counts, bill.cost = self._acquire(scan, each, rng or self._rng, progress)
        return counts

    def close(self) -> None:
        """Let go of the instruments, as the end of a `with` block does. A new job reconnects."""
        with self._lock:
            self._rig.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        if self.physical:
            raise DeviceError(
                "A real bench cannot be sent to another process. Use n_jobs=1, "
                "and qurious.save to store a model."
            )
        return super().__getstate__()

    def _corrector(self) -> PlateCheck:
        """A bench's values lose little contrast. What it needs is a check of its plates."""
        usual = partial(self._shots, 0)
        return PlateCheck(
            self._runner, self._layout, self._ledger, self._runner.quote, usual, self._turned
        )

    @contextmanager
    def _turned(self, moved_deg: dict[str, float]) -> Iterator[None]:
        with self._lock:
            self._moved_deg.update(moved_deg)
            self._last_plan.clear()
            try:
                yield
            finally:
                self._moved_deg.clear()

    def _job_shots(self, shots: int | None) -> int:
        # The default depends on the circuit, so 0 stands for it until that is known.
        return 0 if shots is None else check_index("shots", shots, least=1)

    def _usual_shots(self, circuit: Circuit) -> int:
        return self._shots(0, bool(self.beam_splitter) or circuit.n_qubits > 1)

    def _shots(self, shots: int, splitter: bool) -> int:
        return int(shots or (splitter and self.pair_shots) or self.shots or 0)

    def _quote(self, job: Job) -> Cost:
        with self._lock:
            return self._bound(*self._plan(job)[1:])

    def _run(self, job: Job, rng: Generator) -> Coincidences:
        with self._lock:
            program, scan, shots = self._plan(job)
            counts, cost = self._acquire(scan, shots, rng)
        return Coincidences(counts, program, scan.exposure_seconds * self.rate_hz, cost)

    def _plan(self, job: Job) -> tuple[PlateProgram, Scan, int]:
        """Compile and route a job. Its run reuses the plan of its quote, if no stage has moved."""
        last = self._last_plan
        if last.get("job") is not job or last["travel_deg"] != self.travel_deg:
            program = compile_circuit(job.circuit, job.observables, self._layout)
            shots = self._shots(job.shots, program.splitter)
            scan = self._scan(
                program.mounted, program.splitter, program.angles_deg(job.settings), shots
            )
            last.update(job=job, travel_deg=self.travel_deg, plan=(program, scan, shots))
        return last["plan"]

    def _scan(
        self,
        mounted: tuple[int, ...],
        splitter: bool,
        angles_deg: NDArray,
        shots: int,
        route: str | None = None,
    ) -> Scan:
        check_choice("route", route := route or self.route, _ROUTES)
        plates, zeros = [self.plates[k] for k in mounted], self.zeros_deg or {}
        start = self._rig.positions_deg()[list(mounted)]
        readings = angles_deg + [zeros.get(plate.name, plate.zero_deg) for plate in plates]
        readings += [self._moved_deg.get(plate.name, 0.0) for plate in plates]
        if fixed := [k for k, plate in enumerate(plates) if plate.fixed_deg is not None]:
            check_fixed_plates([plates[k] for k in fixed], angles_deg[:, fixed])
            readings[:, fixed] = start[fixed]
        way = _ROUTES[route](readings, start, [plate.period_deg for plate in plates], self._motion)
        exposure = shots / self.rate_hz
        if self.detectors is not None:
            exposure = gated(exposure)
        way = way.rested(min(exposure, self._motion.pause_seconds))
        return Scan(mounted, splitter, readings, way, exposure)

    def _bound(self, scan: Scan, shots: int) -> Cost:
        n = len(scan.readings_deg)
        return Cost(0, n, n * shots, self._rig.most_seconds(scan), 1)

    def _acquire(
        self, scan: Scan, shots: int, rng: Generator, progress: Callable[[int], None] | None = None
    ) -> tuple[NDArray, Cost]:
        spent, travel_before = Cost(), self.travel_deg

        def watch(n_done: int, seconds: float, next_seconds: float) -> None:
            nonlocal spent
            spent = Cost(0, n_done, n_done * shots, seconds, 1)
            if next_seconds:
                self._ledger.check(replace(spent, device_seconds=seconds + next_seconds))
            if progress:
                progress(n_done)

        try:
            return self._rig.run(scan, rng, watch), spent
        except BaseException:
            self._ledger.charge(spent)  # a job that fails has still used the bench
            raise
        finally:
            self._ledger.charge_other("travel_deg", self.travel_deg - travel_before)

    @cached_property
    def _motion(self) -> Motion:
        return driven_motion(self.plates, self.motion)

    @cached_property
    def _layout(self) -> BenchLayout:
        n_detectors = len(self.detectors.channels) if self.detectors else 4
        return BenchLayout(self.plates, self.beam_splitter, n_detectors)

    @cached_property
    def emulators(self) -> Emulators:
        """The emulated instruments of a bench with `rehearse=True`.

        `emulators.inject(fault, times=1)` makes the next moves or counts go wrong. The manual's
        page on lab files lists the faults.
        """
        if not (self.rehearse and self.detectors):
            raise DeviceError("Only a bench with rehearse=True has emulators.")
        noise = np.random.default_rng(self.random_state)
        return Emulators(self._build_twin(), self.detectors, bool(self.beam_splitter), noise)

    @cached_property
    def _rig(self) -> Rig:
        if self.detectors is None:
            return self._build_twin()
        real = partial(connect, self.plates, self.detectors)
        opener = self.emulators.connect if self.rehearse else real
        return InstrumentRig(opener, self.plates, self._motion, self.rate_hz, self.rehearse)

    def _build_twin(self) -> Twin:
        seed = (self.random_state or 0) if self.build_seed is None else self.build_seed
        return Twin(self.plates, self.imperfections, self.rate_hz, self.offset_error_deg, seed)

    @cached_property
    def _lock(self) -> RLock:
        return RLock()

    @cached_property
    def _moved_deg(self) -> dict[str, float]:
        return {}

    @cached_property
    def _last_plan(self) -> dict[str, Any]:
        return {}
