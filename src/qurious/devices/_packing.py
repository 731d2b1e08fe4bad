"""Run several rows of a small circuit side by side, on a processor that has qubits to spare.

A shot takes the same time however many qubits it uses, so this divides the time by their number.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qurious.circuits import Circuit, entangled_groups, feature, per_circuit, prune, template
from qurious.devices._jobs import JobRunner
from qurious.devices.mitigation import Noise
from qurious.measurement import Basis, Cost, Estimates, Job

# Nothing here may follow the daily calibration, or a resumed run would not find its jobs in its
# journal. So errors are taken to be typical, and only the choice of qubits looks at the real ones.
_NOISE = Noise(gate_error=0.01, readout_error=0.02)
_USED_SHARE = 1 / 2  # of the processor's qubits, which leaves the choice of the better ones
_LEAST_QUBITS = 10  # on a smaller processor, circuits could not keep away from each other
_WORSE_SHARE = 1 / 4  # of a circuit's typical loss, by which those are worse than the very best
_SIGNAL = 0.5  # the size of a typical value
_MOST_RISE = 0.1  # expected in a mean squared error, as a share of the variance from the shots
# Each row gets this many times its shots. On IBM's fake back ends, the worse qubits would otherwise
# raise the mean squared error by up to a fifth.
_MORE_SHOTS = 4 / 3


class Packing(NamedTuple):
    """The rows of each job that share a circuit, the circuits in all, and the shots of each."""

    slots: list[int]
    n_circuits: int
    shots: int


@dataclass(eq=False)
class Packer:
    """A `JobRunner` that puts a job's rows into the slots of fewer, wider circuits.

    `n_qubits()` is the processor's width, and `tariff(n_circuits, shots)` its list price. The
    ledger is charged for the wide circuits and their shots, since those are what is run.
    `most_slots` is the largest number of rows that have shared a circuit so far.
    """

    runner: JobRunner
    n_qubits: Callable[[], int]
    tariff: Callable[[int, int], Cost]
    most_slots: int = 1

    def run(self, jobs: Sequence[Job], rng: Generator | None = None) -> list[Estimates]:
        if not (plan := self._plan(jobs, [len(job.settings) for job in jobs])):
            return self.runner.run(jobs, rng)
        self.most_slots = max(self.most_slots, *plan.slots)
        sent = [_packed(job, n, plan.shots) for job, n in zip(jobs, plan.slots, strict=True)]
        return [*map(_unpacked, self.runner.run(sent, rng), jobs)]

    def price(self, jobs: Sequence[Job], n_rows: Sequence[int]) -> Cost | None:
        """The list price of jobs with so many rows, or None if they would not be packed."""
        plan = self._plan(jobs, n_rows)
        return self.tariff(plan.n_circuits, plan.shots) if plan else None

    def highest_price(
        self, bases: Sequence[Basis], sizes: Sequence[tuple[int, int]]
    ) -> Cost | None:
        """The most that a request can cost at any of its `sizes`, each (n_circuits, shots).

        It has several only if it is mitigated. None if some would not be packed.
        """
        costs = []
        for n_circuits, shots in sizes:
            jobs = [empty_job(basis, shots, corrects_readout=len(sizes) > 1) for basis in bases]
            if not (cost := self.price(jobs, [ceil(n_circuits / len(jobs))] * len(jobs))):
                return None
            costs.append(astuple(cost))
        return Cost(*map(max, zip(*costs, strict=True)))

    def _plan(self, jobs: Sequence[Job], n_rows: Sequence[int]) -> Packing | None:
        """How to pack jobs of equal shots with so many rows, or None to leave them as they are.

        It must save shots, and more time than it takes to load a job.
        """
        if not jobs or len({job.shots for job in jobs}) > 1:
            return None
        plain, empty = (self.tariff(n, jobs[0].shots) for n in (sum(n_rows), 1))
        if plain.device_seconds <= 2 * empty.device_seconds:
            return None
        slots = [max(1, min(self._room(job), n)) for job, n in zip(jobs, n_rows, strict=True)]
        n_circuits = sum(ceil(n / each) for n, each in zip(n_rows, slots, strict=True))
        packed = self.tariff(n_circuits, shots := ceil(_MORE_SHOTS * jobs[0].shots))
        saved = plain.device_seconds - packed.device_seconds
        is_better = packed.shots <= plain.shots and saved > empty.device_seconds
        return Packing(slots, n_circuits, shots) if is_better else None

    def _room(self, job: Job) -> int:
        """A shot is kept or discarded whole, so post-selected rows cannot share one."""
        n_used = int(_USED_SHARE * self.n_qubits())
        if n_used < _LEAST_QUBITS or job.circuit.post_selects or not _is_as_accurate(job):
            return 1
        cone = _cone(job.circuit, job.observables)[0]
        return n_used // cone.n_qubits if _is_chains(cone) else 1


def empty_job(basis: Basis, shots: int, corrects_readout: bool) -> Job:
    """A job without rows, which is enough for `Packer.price`."""
    circuit = template(basis.circuit).circuit
    return Job(circuit, np.empty(0), basis.diagonals, shots, corrects_readout)


@per_circuit
def _is_chains(circuit: Circuit) -> bool:
    """Whether it needs no swaps, which in a crowd would have to pass through the worst qubits."""
    links = {frozenset(gate.touched) for gate in circuit.gates if gate.touched[1:]}
    ends = Counter(q for link in links for q in link)
    is_forest = len(links) == circuit.n_qubits - len(entangled_groups(circuit))
    return is_forest and ends.total() == 2 * len(links) and max(ends.values(), default=0) <= 2


def _is_as_accurate(job: Job) -> bool:
    """Whether the errors of worse qubits would be lost in the shot noise."""
    loss = _NOISE.losses(job.circuit, job.observables).max()
    if not job.corrects_readout:
        loss += _NOISE.readout_loss(job.circuit, job.observables)
    extra = _WORSE_SHARE * loss
    return max(job.shots * (_SIGNAL * extra) ** 2, 2 * extra) <= _MOST_RISE


def _packed(job: Job, n_slots: int, shots: int) -> Job:
    """Slots that are left over in the last circuit repeat rows, and are not read."""
    n_circuits = ceil(len(job.settings) / n_slots)
    settings = job.settings[np.resize(_order(len(job.settings)), n_circuits * n_slots)]
    if n_slots == 1:
        return job._replace(settings=settings, shots=shots)
    circuit, observables = _side_by_side(job.circuit, job.observables, n_slots)
    angles = template(_cone(job.circuit, job.observables)[0]).angles
    settings = angles.evaluate(settings, np.empty(0)).reshape(n_circuits, circuit.n_features)
    return Job(circuit, np.ascontiguousarray(settings), observables, shots, job.corrects_readout)


def _unpacked(found: Estimates, job: Job) -> Estimates:
    arrays = found.joint, found.kept, found.variance
    joint, kept, variance = (array.reshape(-1, len(job.observables)) for array in arrays)
    return Estimates(joint, kept, variance, found.cost).take(_order(len(job.settings)).argsort())


def _order(n_rows: int) -> NDArray:
    """Shuffled, so that no basis, shift or reference setting always meets the same qubits."""
    return np.random.default_rng(0).permutation(n_rows)


@per_circuit
def _cone(circuit: Circuit, observables: tuple[str, ...]) -> tuple[Circuit, list[str]]:
    """The light cone of the observables, and their letters on its qubits."""
    cone, qubits = prune(*Job(circuit, np.empty(0), observables, 0).on_gates)
    return cone, ["".join(name[q] for q in qubits) for name in observables]


@per_circuit
def _side_by_side(
    circuit: Circuit, observables: tuple[str, ...], n_slots: int
) -> tuple[Circuit, tuple[str, ...]]:
    """Each copy has qubits, columns and observables of its own."""
    cone, names = _cone(circuit, observables)
    one, n = template(cone).circuit, cone.n_qubits
    gates, strings = [], []
    for slot in range(n_slots):
        places, first = {q: slot * n + q for q in range(n)}, slot * one.n_features
        for gate in one.gates:
            if gate.angle and gate.angle.features:
                gate = replace(gate, angle=feature(first + min(gate.angle.features)))
            gates.append(gate.placed(places))
        strings += [("I" * slot * n + name).ljust(n_slots * n, "I") for name in names]
    return Circuit(n_slots * n, tuple(gates)), tuple(strings)
