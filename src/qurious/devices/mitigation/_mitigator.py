"""Add reference settings to jobs, run them all together, and correct the estimates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import groupby
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qurious.circuits import Circuit, per_circuit
from qurious.devices._jobs import JobRunner
from qurious.devices._ledger import Ledger
from qurious.devices.mitigation._calibration import Calibration, open_calibration
from qurious.devices.mitigation._noise import Noise
from qurious.devices.mitigation._references import choose_references, has_references
from qurious.devices.mitigation._sharing import MOST_SHARE, Sharing, divide_shots
from qurious.measurement import Correction, Cost, Estimates, Job, Parities, parities, quantities

_CHECK_SCALE = 0.5  # of the usual references, where they need only watch for drift


class Mitigator(NamedTuple):
    """A `JobRunner` that corrects another's estimates, wherever that should lower their error.

    `name` tells one device's calibration from another's. `quote` prices jobs as they are.
    """

    runner: JobRunner
    noise: Noise
    name: str
    ledger: Ledger
    quote: Callable[[Sequence[Job]], Cost]

    def run(self, jobs: Sequence[Job], rng: Generator | None = None) -> list[Estimates]:
        """Run the jobs with their reference circuits, and return the corrected estimates."""
        kept = open_calibration()
        if kept and not kept.enabled:
            return self.runner.run(jobs, rng)
        # Only a device without a queue is given jobs of unequal shots.
        alike = groupby(jobs, key=lambda job: job.shots)
        return [answer for _, group in alike for answer in self._run([*group], kept, rng)]

    def _run(
        self, jobs: list[Job], kept: Calibration | None, rng: Generator | None
    ) -> list[Estimates]:
        """Run jobs of equal shots, building on the calibration that is `kept`, if any."""
        calibration = kept or Calibration()
        # A model averages many values, so to it any bias is worse than the variance.
        shots = inf if kept else jobs[0].shots
        sharing, counts = self._share(jobs, shots, calibration)
        sent, plans = [], []
        for job, n in zip(jobs, counts, strict=True):
            is_fitted = n > 0 or self._key(job) in calibration.corrections
            terms = self._parities(job, is_fitted)
            extended = job._replace(observables=terms.observables)
            bindings, exact = choose_references(extended, n)
            loss = self.noise.readout_loss(job.circuit, job.observables)
            corrects = is_fitted or self.noise.is_worth_correcting(loss, shots)
            sent.append(_joined(extended, bindings, sharing)._replace(corrects_readout=corrects))
            plans.append((terms, exact))
        answers = self.runner.run(sent, rng)
        if sharing.n_references:
            share = sharing.n_references / sum(len(job.settings) for job in sent)
            self.ledger.charge_other("reference_shots", share * sum(a.cost.shots for a in answers))
        corrected = []
        for job, plan, answer in zip(jobs, plans, answers, strict=True):
            own = self._correct(job, answer, *plan, sharing, calibration.corrections)
            corrected.append(own if kept else quantities(job.circuit, job.observables).clipped(own))
        return corrected

    def _parities(self, job: Job, is_fitted: bool) -> Parities:
        """What to measure so that changes in the read-out can be taken out of parities too."""
        wanted = is_fitted and self.noise.readout_error > 0 and not job.circuit.post_selects
        more = parities(job.observables, True).observables
        return parities(job.observables, bool(wanted and has_references(job.circuit, more)))

    def _share(
        self, jobs: Sequence[Job], shots: float, calibration: Calibration
    ) -> tuple[Sharing, NDArray]:
        """How the shots are shared, and each job's number of references."""
        sizes = np.array([len(job.settings) for job in jobs])
        request = int(sizes.sum()), jobs[0].shots, self.noise.shot_deviation
        new = (job for job in jobs if self._key(job) not in calibration.corrections)
        learns = any(self._needs_references(job, sizes.sum() * job.shots) for job in new)
        scale, unit, plain = 1.0 if learns else _CHECK_SCALE, 1, self.quote(jobs)
        usual = divide_shots(*request, scale)
        sizes *= [self._needs_references(job, shots, usual.overhead(request[0])) for job in jobs]
        while sizes.any() and (sharing := divide_shots(*request, scale, unit)).n_references:
            counts = np.diff(sharing.n_references * sizes.cumsum() // sizes.sum(), prepend=0)
            blanks = [job.settings[np.zeros(n, int)] for job, n in zip(jobs, counts, strict=True)]
            cost = self.quote([_joined(*pair, sharing) for pair in zip(jobs, blanks, strict=True)])
            times, plain_times = map(self.ledger.times_affordable, (cost, plain))
            if cost.shots > plain.shots:  # the device rounds shots up, as twirling does
                unit *= 2
            elif cost.jobs > _most_jobs(plain) or times < 1 <= plain_times:
                scale /= 2
            else:
                return sharing, counts
        return Sharing(1, 0, jobs[0].shots), 0 * sizes

    def _needs_references(self, job: Job, shots: float, overhead: float = 0.0) -> bool:
        loss = self.noise.losses(job.circuit, job.observables).max()
        return self.noise.is_worth_correcting(loss, shots, overhead) and has_references(
            job.circuit, job.observables
        )

    def _correct(
        self,
        job: Job,
        found: Estimates,
        terms: Parities,
        exact: NDArray,
        sharing: Sharing,
        corrections: dict[str, Correction],
    ) -> Estimates:
        """Update the job's correction from the references, which come first, and apply it."""
        linear, key = quantities(job.circuit, terms.observables), self._key(job)
        if len(exact):
            measured = found.take(np.arange(len(exact)))
            variances = linear.variances(measured, self.noise.shot_deviation**2 / sharing.shots)
            losses = np.resize(self.noise.losses(job.circuit, terms.observables), exact.shape[1])
            prior = corrections.get(key) or Correction.expected(losses)
            shifts = prior.updated(exact, linear.values(measured), variances).mean[:, 1]
            unmixed = linear.values(terms.unmixed(measured, shifts))
            corrections[key] = prior.updated(exact, unmixed, variances)
        own = found.take(np.arange(len(exact), len(found.joint))).averaged(sharing.copies)
        if correction := corrections.get(key):
            own = linear.corrected(terms.unmixed(own, correction.mean[:, 1]), correction)
        n = len(job.observables)
        return Estimates(own.joint[:, :n], own.kept[:, :n], own.variance[:, :n], own.cost)

    def _key(self, job: Job) -> str:
        return f"{self.name}, {_digest(job.circuit, job.observables)}"


def with_references(
    price: Callable[[int, int], Cost], n_circuits: int, shots: int, noise: Noise
) -> Cost:
    """The most that a request can cost, given the `price` of circuits and shots as they are."""
    plain, *others = (price(*size) for size in possible_sizes(n_circuits, shots, noise)[:2])
    shared = others[0] if others else plain
    seconds = max(plain.device_seconds, shared.device_seconds)
    jobs = min(shared.jobs, _most_jobs(plain))
    return replace(plain, circuits=shared.circuits, device_seconds=seconds, jobs=jobs)


def possible_sizes(n_circuits: int, shots: int, noise: Noise | None) -> list[tuple[int, int]]:
    """The circuits that a request may become and the shots of each, first without references."""
    if noise is None or ((kept := open_calibration()) and not kept.enabled):
        return [(n_circuits, shots)]
    ways = (divide_shots(n_circuits, shots, noise.shot_deviation, s) for s in (1.0, _CHECK_SCALE))
    return [(n_circuits, shots), *((n_circuits * copies + n, each) for copies, n, each in ways)]


def _joined(job: Job, references: NDArray, sharing: Sharing) -> Job:
    settings = np.concatenate([references, job.settings.repeat(sharing.copies, axis=0)])
    return job._replace(settings=settings, shots=sharing.shots)


def _most_jobs(plain: Cost) -> int:
    """References may spill over into a further queued job only in a request of many."""
    return int((1 + MOST_SHARE) * plain.jobs)


@per_circuit
def _digest(circuit: Circuit, observables: tuple[str, ...]) -> str:
    return sha256(repr((circuit.gates, observables)).encode()).hexdigest()[:16]
