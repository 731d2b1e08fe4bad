"""Submit jobs to a Qiskit provider, with each circuit transpiled once."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from qurious.circuits import Circuit
from qurious.devices._base import Generator, Timing
from qurious.devices._device import Device
from qurious.devices._sampling import MOST_EMULATED_SECONDS, require_time
from qurious.devices._service import Finished, Handle, JobFailedError, ProviderError, Submission
from qurious.devices._size import CircuitSize
from qurious.devices.mitigation import Noise
from qurious.devices.qiskit._backends import (
    as_sampler,
    backend_of,
    find,
    is_hardware,
    is_ibms,
    is_plain_fake,
    name_of,
    offline_copy,
    twirled_shots,
    twirls_readout,
)
from qurious.devices.qiskit._errors import TYPICAL_NOISE, correctable, simulated_noise
from qurious.devices.qiskit._failures import is_refusal
from qurious.devices.qiskit._fakes import Rehearsals
from qurious.devices.qiskit._handle import QiskitHandle
from qurious.devices.qiskit._native import Native, split_shots, transpile
from qurious.devices.qiskit._providers import CannotFindError, provider_of
from qurious.devices.qiskit._usage import IBM_TIMING, extra_delay_seconds, shot_seconds
from qurious.errors import DeviceError, InputError, check_index
from qurious.measurement import Cost, Job, Samples


@dataclass(frozen=True, eq=False, repr=False)
class QiskitDevice(Device):
    """A device that runs circuits through Qiskit: on Aer, a fake back end or a real processor.

    It needs the `qiskit` extra. Each distinct circuit is cut down to the gates that can affect the
    observables, and is transpiled once. All the circuits of a request go in one job, as far as the
    limits allow. If it takes several, they are all sent before any is waited for.

    Parameters
    ----------
    backend
        A Qiskit back end, a V2 sampler, IBM's `Batch` or `Session`, or a name. "aer" is Aer without
        noise. "fake_NAME" is IBM's offline copy of a processor, simulated with its published
        errors. "ibm_NAME" is a real one, reached through the account that
        `QiskitRuntimeService.save_account` has saved.
    shots
        The shots for each circuit, unless a call asks for another number. Past the back end's own
        limit, they are shared among copies of the circuit.
    timing
        The device time to quote. For IBM's back ends the default is IBM's estimate, given below.
        For others it is none, and a limit on time then does not count as a budget.
    budget
        Hard limits on all that this device spends. A paid device runs nothing without a limit,
        either here or on the model or `Ledger` that uses it.
    random_state
        The seed of a simulated back end. Each job draws a new seed from it, because a fixed one
        would repeat the same shot noise in every step of training.
    mitigation
        "auto" corrects read-out errors and gate noise, as `Calibration` describes. None does not.
    layout
        The physical qubit for each of the circuit's qubits. By default they are chosen for the
        fewest errors, by the back end's calibration.
    optimization_level
        The transpiler's level, from 0 to 3.
    max_circuits
        The most circuits in one job.
    max_executions
        The most shots in one job.
    retries
        The further tries after a fault that may pass, with pauses of 1, 2, 4... seconds.
    packing
        Run several rows of a small circuit side by side, where that saves time.

    Raises
    ------
    DeviceError
        From a request, before anything is spent, if its circuit is wider than the back end; has a
        dense gate on more than 7 qubits (10 on Aer); or is so deep that each qubit would expect
        three errors in a shot.

    Notes
    -----
    **Paid devices.** Any back end but Qiskit's and IBM's local simulators counts as `paid`. It
    cannot be pickled for a worker process, where its budget would start again. A model file keeps
    its name but not its budget, so loading a file cannot spend anything.

    **The quote** follows IBM's estimate: 2 s for each job, and for each shot a reset, the
    transpiled circuit and the delay between repetitions. To that it adds an assumed 5 ms for each
    circuit. Until a circuit is transpiled, a shot counts as IBM's typical 0.35 ms. Once a job has
    ended, `cost` holds the time that IBM reports, or the quote if IBM has not added it up within
    8 s. A `Session` is billed for all the time that it is open, which `cost` does not see.

    **Packing** needs a processor or fake back end of 20 qubits or more, and uses up to half of
    them. Those are not all the best, so each row gets a third more shots. Costs count the wide
    circuits and their shots. Rows run alone if a `layout` is given or Aer simulates the back end;
    if the circuit post-selects or would need swaps; if worse qubits would show above the shot
    noise; or if packing would save less time than it takes to load a job.

    **Other providers** have no tags, so their jobs are found again by id, if the back end has
    `retrieve_job`. A job that may have arrived but cannot be found is charged in full, and stops
    the run. Resuming then sends a new one.

    **A fake back end** is simulated from the transpiled circuit, with Aer's model of its errors but
    by qurious's own engine. Up to eight joined qubits get Aer's distribution, to well within the
    shot noise. Wider groups get random Pauli errors in each shot, which leave out relaxation's pull
    towards 0. So a job of up to 16 qubits goes to Aer if that pull could show. Aer also runs a back
    end that is inside a sampler, is a subclass, or has a noise model set, up to about 30 qubits.

    Examples
    --------
    >>> from qurious import Circuit
    >>> from qurious.devices import QiskitDevice
    >>> device = QiskitDevice("fake_manila", shots=500, random_state=0)
    >>> bool(device.expectation(Circuit(2).h(0).cx(0, 1), "ZZ")[0] > 0.9)
    True
    >>> device.cost.jobs
    1
    """

    backend: Any
    _: KW_ONLY
    shots: int = 1024
    layout: Sequence[int] | None = None
    optimization_level: int = 2
    max_circuits: int = 10_000
    max_executions: int = 10_000_000
    retries: int = 2
    packing: bool = True
    _most_seconds = float("inf")  # that the simulation of one job may take

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "backend", as_sampler(self.backend))
        for name in ("shots", "max_circuits", "max_executions"):
            check_index(name, getattr(self, name), least=1)
        check_index("retries", self.retries)
        if self.optimization_level not in range(4):
            raise InputError(
                f"optimization_level must be 0, 1, 2 or 3, but it was {self.optimization_level!r}."
            )
        name = name_of(self.backend)
        if self.timing == Timing() and (
            name.startswith(("ibm_", "fake_")) or is_ibms(self._backend_at_hand)
        ):
            object.__setattr__(self, "timing", IBM_TIMING)

    @classmethod
    def from_name(cls, name: str, **options: Any) -> Self:
        """Return `QiskitDevice(name, **options)`, but refuse an unknown simulator at once."""
        device = cls(name, **options)
        if not device.paid:
            backend_of(device._target)
        return device

    @property
    def description(self) -> str:
        kind = "processor" if self.paid else "simulator"
        if not isinstance(self.backend, str) and backend_of(self.backend) is None:
            return f"Qiskit sampler {type(self.backend).__name__}"
        return f"Qiskit {kind} {name_of(self.backend)}"

    @property
    def max_qubits(self) -> int | None:
        if self.layout is not None:
            return len(self.layout)
        return getattr(self._backend_at_hand if self.paid else self._backend, "num_qubits", None)

    @cached_property
    def paid(self) -> bool:
        """Whether it is a real processor, so that no job may run without a budget."""
        return is_hardware(self.backend)

    @property
    def queued(self) -> bool:
        """Always true, so that a rehearsal plans its jobs as a real processor would."""
        return True

    def stored_settings(self) -> dict[str, Any]:
        """Return its settings for a model file, with no live object and no budget to spend."""
        changes = {"backend": name_of(self.backend), "budget": None if self.paid else self.budget}
        return super().__getstate__() | changes

    def __repr__(self) -> str:
        # The same in every process, since a resumed run compares it. Most samplers show an address.
        given, text = repr(self.backend), super().__repr__()
        return text.replace(given, repr(name_of(self.backend))) if " at 0x" in given else text

    def __getstate__(self) -> dict[str, Any]:
        if self.paid:
            raise DeviceError(
                f"The {self.description} is paid for, so it cannot be pickled or sent to another "
                "process, where its budget would start again. Use n_jobs=1, or qurious.save."
            )
        return super().__getstate__()

    def _require_budget(self) -> None:
        is_timed = self.timing != Timing()
        if self.paid and self.times_affordable(Cost(0, 1, 1, float(is_timed), 1)) == np.inf:
            raise DeviceError(
                f"The {self.description} is paid for, so it needs a budget: pass "
                "budget=Budget(shots=...) to the device, or --max-shots on the command line."
                + " A limit on device time counts only if it is given a timing."
                * (not is_timed)
            )

    def _tariff(self, n_circuits: int, shots: int) -> Cost:
        """Plans go by this, so it allows for shots that are rounded up, and for a long delay."""
        backend, sampler = self._backend_at_hand, self.backend
        repeats, each = split_shots(shots, backend)
        cost = super()._tariff(n_circuits * repeats, twirled_shots(each, sampler))
        delay = extra_delay_seconds(backend, sampler) if self.timing == IBM_TIMING else 0.0
        return cost + Cost(device_seconds=delay * cost.shots)

    def _quote_together(self, jobs: Sequence[Job]) -> Cost:
        self._require_budget()
        repeats, each = split_shots(jobs[0].shots, self._backend)
        return self._price(jobs, [repeats * twirled_shots(each, self._target)] * len(jobs))

    def _price(self, jobs: Sequence[Job], shots: Sequence[int]) -> Cost:
        """The cost of one submission, in which each row of each job has so many `shots`."""
        cost = Cost(device_seconds=self.timing.job_seconds, jobs=1)
        for job, each in zip(jobs, shots, strict=True):
            n_circuits = len(job.settings) * split_shots(job.shots, self._backend)[0]
            n_shots = len(job.settings) * each
            seconds = n_circuits * self.timing.circuit_seconds
            seconds += n_shots * self._transpiled(*job.on_gates)[1]
            cost += Cost(0, n_circuits, n_shots, seconds)
        return cost

    def _submit(self, submission: Submission, rng: Generator) -> Handle:
        jobs = submission.jobs
        if self._is_plain_fake and (rehearsals := self._rehearsals.of(jobs)):
            pairs = [*zip(rehearsals, jobs, strict=True)]
            work = sum(rehearsal.work * len(job.settings) * job.shots for rehearsal, job in pairs)
            require_time(work, self._most_seconds)
            outcomes = [
                Samples(rehearsal.run(job.settings, job.shots, rng), Cost(), self._misreads(job))
                for rehearsal, job in pairs
            ]
            return Finished(outcomes, submission.quote)
        pubs = [pub for job in jobs for pub in self._native(*job.on_gates).pubs(job, self._backend)]
        try:
            running = provider_of(self._runs_on).send(pubs, submission, rng)
        except Exception as error:  # each provider has its own, with no common base
            kind = JobFailedError if is_refusal(error) else ProviderError
            raise kind(f"The {self.description} did not accept a job: {error}") from error
        return self._handle(running, submission)

    def _attach(self, submission: Submission, handle_id: str | None) -> Handle | None:
        if not self.paid:
            return None
        try:
            running = provider_of(self._target).find(submission.tag, handle_id)
        except CannotFindError:
            return super()._attach(submission, handle_id)
        except Exception as error:
            raise ProviderError(f"The {self.description} could not be reached: {error}") from error
        return None if running is None else self._handle(running, submission)

    def _handle(self, running: Any, submission: Submission) -> Handle:
        job_id = str(running.job_id()) if self.paid else None
        how = "use the provider's own tools"
        if is_ibms(self._backend):
            how = f"run QiskitRuntimeService().job({job_id!r}).cancel()"
        repeats, _ = split_shots(submission.jobs[0].shots, self._backend)
        # After the next calibration, the same circuit may be put on other qubits.
        facts = submission.facts or [[*self._misreads(job).items()] for job in submission.jobs]
        return QiskitHandle(
            job_id, how, facts, running, submission, repeats, self._price, self.description
        )

    def _misreads(self, job: Job) -> dict[int, list[float]]:
        """The published read-out errors of each qubit that the job measures."""
        errors = correctable(self._native(*job.on_gates).readout_errors)
        qubits = map(int, job.on_gates[1])
        return dict(zip(qubits, errors.tolist(), strict=True)) if errors.any() else {}

    @cached_property
    def _noise(self) -> Noise | None:
        # A stored model may name another provider's processor, which cannot be looked up.
        is_remote = isinstance(self.backend, str) and not self.backend.startswith(("aer", "fake_"))
        return TYPICAL_NOISE if self.paid or is_remote else simulated_noise(self._backend)

    @property
    def _retries(self) -> int:
        return self.retries

    def _size(self, circuit: Circuit, measured: tuple[int, ...]) -> CircuitSize:
        return self._native(circuit, measured).size

    def _noisy_copy(self) -> Device | None:
        if (fake := offline_copy(self.backend)) is None:
            return None
        settings = {field.name: getattr(self, field.name) for field in fields(QiskitDevice)}
        # A name is not looked up, so its qubits and limits are those of the fake.
        changes = {"backend": fake} if isinstance(self.backend, str) else {}
        settings |= changes | {"budget": None, "packing": self._packs}
        return OfflineCopy(**settings, fake=fake, noise=self._noise)

    @property
    def _packs(self) -> bool:
        """Aer would simulate all the rows of a circuit as one state."""
        return self.packing and self.layout is None and (self.paid or self._is_plain_fake)

    def _packing_qubits(self) -> int:
        if not self._packs:
            return 0
        if self._backend_at_hand is None:  # refuse before a connection is opened
            self._require_budget()
        return self._backend.num_qubits

    def _job_size(self, shots: int) -> int:
        if shots > self.max_executions:
            raise InputError(f"shots must be at most {self.max_executions:,}, but was {shots:,}.")
        repeats, each = split_shots(shots, self._backend_at_hand)
        return max(1, super()._job_size(twirled_shots(each, self.backend)) // repeats)

    @property
    def _job_limits(self) -> tuple[int, int]:
        own = getattr(self._backend_at_hand, "max_circuits", None)
        return min(self.max_circuits, own or self.max_circuits), self.max_executions

    def _native(self, circuit: Circuit, qubits: tuple[int, ...]) -> Native:
        return self._transpiled(circuit, qubits)[0]

    def _transpile(self, circuit: Circuit, qubits: tuple[int, ...]) -> tuple[Native, float]:
        """The circuit as it is sent, and the seconds of each of its shots."""
        options = self.layout, self.optimization_level, self.description
        native = transpile(circuit, qubits, self._backend, *options)
        if twirls_readout(self._target):
            native.readout_errors[:] = native.readout_errors.mean(axis=1, keepdims=True)
        if self.timing != IBM_TIMING or self._backend is None:
            return native, self.timing.shot_seconds
        return native, shot_seconds(native.circuit, self._backend, self._target)

    @cached_property
    def _target(self) -> Any:
        return find(self.backend) if isinstance(self.backend, str) else self.backend

    @cached_property
    def _runs_on(self) -> Any:
        """What jobs are sent to."""
        return self._target

    @cached_property
    def _backend(self) -> Any:
        return backend_of(self._target)

    @property
    def _backend_at_hand(self) -> Any:
        """The back end if it was given as an object. Finding a name may open a connection."""
        return None if isinstance(self.backend, str) else self._backend

    @cached_property
    def _is_plain_fake(self) -> bool:
        """Remembered, since a fake back end keeps a noise model once Aer has run a job for it."""
        return is_plain_fake(self._runs_on)

    @cached_property
    def _rehearsals(self) -> Rehearsals:
        return Rehearsals(self._backend.target, self._native)

    @cached_property
    def _transpiled(self) -> Callable[[Circuit, tuple[int, ...]], tuple[Native, float]]:
        return lru_cache(maxsize=256)(self._transpile)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OfflineCopy(QiskitDevice):
    """Transpiles and prices jobs for `backend`, but sends them to `fake`, a back end or a name.

    `noise` is what the real device expects, so that mitigation sends the same circuits.
    """

    fake: Any
    noise: Noise | None
    paid, _most_seconds = False, MOST_EMULATED_SECONDS

    @property
    def description(self) -> str:
        return f"Qiskit simulator {name_of(self.fake)}"

    @cached_property
    def _noise(self) -> Noise | None:
        return self.noise

    @cached_property
    def _runs_on(self) -> Any:
        if isinstance(self.backend, str):
            return self._target
        return find(self.fake) if isinstance(self.fake, str) else self.fake
