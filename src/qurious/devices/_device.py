"""What any device can be asked for: values and gradients, written once above its jobs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious import engine
from qurious.circuits import (
    Circuit,
    InputOffsets,
    Observable,
    Observables,
    PauliSum,
    as_observables,
    count_weights,
    expand_loads,
    synthesise_loads,
)
from qurious.devices._base import DeviceBase, Generator
from qurious.devices._capabilities import Exact, Sampler, Scan
from qurious.devices._inputs import check_inputs
from qurious.devices._packing import empty_job
from qurious.devices._scans import Scans, plan_scans
from qurious.errors import DeviceError, InputError
from qurious.measurement import Basis, Cost, Estimates, bases, bases_of, share_shots


class Request(NamedTuple):
    """The arguments of one `Device.measure`, for `Device.measure_all`."""

    circuit: Circuit
    observables: Observable | Sequence[Observable]
    X: ArrayLike | None = None
    w: ArrayLike | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Device(DeviceBase):
    """Runs circuits and keeps a ledger.

    A device is a shared handle: copying returns the same object, and a pickle holds only the
    fields. `shots` is the number for each circuit unless a call asks for another. `budget` limits
    the running total. `random_state` seeds the calls that bring no generator of their own.
    `mitigation` is "auto", which corrects noise and drift wherever that lowers the error, or None.

    A subclass is a frozen dataclass with a `description` and `_run`. `DeviceBase` has the other
    hooks that it may override.
    """

    def measure(
        self,
        circuit: Circuit,
        observables: Observable | Sequence[Observable],
        X: ArrayLike | None = None,
        w: ArrayLike | None = None,
        *,
        shots: int | None = None,
        rng: Generator | None = None,
    ) -> Estimates:
        """Estimate each observable for each row. Strings that share a basis share their shots.

        An observable is a string with a letter for each qubit, a dictionary from such strings to
        their coefficients, or a `SparsePauliOp` in Qiskit's order. Sums take `shots` for each basis
        on average, and more of those go where the coefficients are larger.
        """
        X, w = check_inputs(circuit, X, w)
        observables, adjoint = as_observables(observables), self.capabilities.adjoint
        if adjoint and engine.runs_in_stages(circuit, observables, X, adjoint.options):
            return adjoint.estimates(Basis(circuit, (circuit.observable,), [0]), X, w)
        # Training calls this at every step, and a plan takes longer than a small exact circuit.
        if adjoint and not circuit.loads and PauliSum not in map(type, observables):
            basis, *others = bases_of(circuit, observables)
            if not others:
                return adjoint.estimates(basis, X, w)
        return self.measure_all([Request(circuit, observables, X, w)], shots=shots, rng=rng)[0]

    def measure_all(
        self, requests: Sequence[Request], *, shots: int | None = None, rng: Generator | None = None
    ) -> list[Estimates]:
        """`measure` each request. A device with a queue is sent them all as one job.

        The costs of the results add up to what was spent.
        """
        how = self._reads_bits, self.capabilities.adjoint
        plans = [
            self._scans_for(c, as_observables(observables), *check_inputs(c, X, w), *how)
            for c, observables, X, w in requests
        ]
        scans = [scan for plan in plans for scan in plan.scans]
        each = self._afford(scans, shots, values=True, shifts=False)
        found, results = iter(self._worker.measure(scans, each, rng)), []
        for own, n_strings, sums in plans:
            parts = [part for _ in own for part in next(found)]
            at = Estimates.assemble((len(own[0].X), n_strings), parts)
            results.append(at if sums is None else sums.add_up(own[0].w, at))
        return results

    def expectation(
        self,
        circuit: Circuit,
        observable: Observable,
        X: ArrayLike | None = None,
        w: ArrayLike | None = None,
        *,
        shots: int | None = None,
        rng: Generator | None = None,
    ) -> NDArray:
        """<observable> for each row, given that post-selection passed. Letter k is for qubit k."""
        return self.measure(circuit, [observable], X, w, shots=shots, rng=rng).values[:, 0]

    def gradient(
        self,
        circuit: Circuit,
        observable: Observable,
        X: ArrayLike | None = None,
        w: ArrayLike | None = None,
        *,
        shots: int | None = None,
        rng: Generator | None = None,
    ) -> tuple[NDArray, NDArray]:
        """The expectations (n_rows,) and their derivatives (n_rows, n_weights)."""
        X, w = check_inputs(circuit, X, w)
        if (adjoint := self.capabilities.adjoint) and isinstance(observable, str):
            circuit, X = expand_loads(circuit, X)
            joint, jacobian = adjoint.differentiate(
                bases(circuit, (observable,))[0], X, w, None, True
            )
            return joint[0] / joint[1], jacobian
        scans, _, sums = self._scans_for(circuit, as_observables([observable]), X, w)
        each, ones = self._afford(scans, shots, values=True, shifts=True), np.ones((len(X), 1))
        if sums is None:  # one plan serves for the values and for their shifts
            at = Estimates.assemble(ones.shape, self._worker.measure(scans, each, rng)[0])
            return at.values[:, 0], self._worker.pull_back(scans, at, ones, True, each, rng)
        at = self.measure(circuit, [observable], X, w, shots=shots, rng=rng)
        return at.values[:, 0], self.pull_back(
            circuit, [observable], X, w, at, ones, per_row=True, shots=shots, rng=rng
        )

    def input_gradient(
        self,
        circuit: Circuit,
        observable: Observable,
        X: ArrayLike,
        w: ArrayLike | None = None,
        *,
        shots: int | None = None,
        rng: Generator | None = None,
    ) -> tuple[NDArray, NDArray]:
        """The expectations (n_rows,) and their derivatives by the rows, in the shape of `X`.

        Raises `DeviceError` for derivatives by amplitudes, unless the device is exact.
        """
        X, w = check_inputs(circuit, X, w)
        if len(w) < (n := count_weights(circuit, as_observables([observable]))):
            raise InputError(f"The observables read {n} weights, but w has {len(w)}.")
        offsets = InputOffsets.of(circuit, X, w, exact=self.exact, frozen=True)
        values, jacobian = self.gradient(
            offsets.circuit, observable, offsets.X, offsets.w, shots=shots, rng=rng
        )
        return values, offsets.by_inputs(jacobian)

    def pull_back(
        self,
        circuit: Circuit,
        observables: Observable | Sequence[Observable],
        X: ArrayLike,
        w: ArrayLike,
        at: Estimates,
        cotangents: ArrayLike,
        *,
        per_row: bool = False,
        shots: int | None = None,
        rng: Generator | None = None,
    ) -> NDArray:
        """The gradient of sum(cotangents * values), where `measure` has just given `at`.

        The result has one entry a weight; with `per_row`, each row's share is kept apart. Where
        the coefficients of a sum hold weights, its strings are measured once more.
        """
        X, w = check_inputs(circuit, X, w)
        observables, worker = as_observables(observables), self._worker
        factors = np.full((len(X), len(observables)), cotangents, float)
        scans, _, sums = self._scans_for(circuit, observables, X, w)
        options = per_row, self._afford(scans, shots, values=False, shifts=True), rng
        if sums is None:
            return worker.pull_back(scans, at, factors, *options)
        by_string = factors @ sums.matrix(w)[:-1].T
        if not len(sums.coefficients.trained):
            return worker.pull_back(
                scans, at if self.exact else sums.split(w, at), by_string, *options
            )
        strings = self.measure(circuit, sums.strings, X, w, shots=shots, rng=rng)
        more = sums.by_coefficients(w, strings.values, factors)
        gradient = worker.pull_back(scans, strings, by_string, *options)
        gradient[..., : more.shape[1]] += more if per_row else more.sum(axis=0)
        return gradient

    def n_shifts(self, circuit: Circuit, observables: Observable | Sequence[Observable]) -> int:
        """The circuits that `pull_back` runs for each row, apart from a queue's repeats."""
        return sum(map(self._worker.n_shifts, bases_of(circuit, as_observables(observables))))

    def states(
        self, circuit: Circuit, X: ArrayLike | None = None, w: ArrayLike | None = None
    ) -> NDArray:
        """Each row's state, (n_rows, 2^n), if the device offers it. Post-selection shortens it."""
        if (states := self.capabilities.states) is None:
            raise DeviceError(
                f"The {self.description} gives no states; the exact Simulator() does."
            )
        return states(circuit, X, w)

    def _scans_for(
        self, circuit: Circuit, observables: Observables, X: NDArray, w: NDArray, *how: Any
    ) -> Scans:
        """`plan_scans`. Where each gate has a price in noise, amplitudes are loaded with fewer."""
        if self.queued or self.simulates_mixed_states:
            circuit, X = synthesise_loads(circuit, X)
        return plan_scans(circuit, observables, X, w, *how)

    def _afford(self, scans: Sequence[Scan], shots: int | None, values: bool, shifts: bool) -> int:
        """Refuse a whole request, for `values` or `shifts` or both, before any of it is spent.

        Returns the shots of a scan that has the usual share.
        """
        each = self._job_shots(shots)
        if not each and self.shots and any(scan.share != 1 for scan in scans):
            each = self._usual_shots(scans[0].basis.circuit)
        if not (scans and self._ledger.is_limited):
            return each
        runs = share_shots([scan.share for scan in scans], each, self.queued)
        counts = [
            len(scan.X) * run.repeats * (values + (shifts and self._worker.n_shifts(scan.basis)))
            for scan, run in zip(scans, runs, strict=True)
        ]
        if not self.queued:
            quotes = (self._tariff(n, run.shots) for n, run in zip(counts, runs, strict=True))
            self._ledger.check(sum(quotes, Cost()))
        elif not getattr(self._runner, "left", None):  # which it may have paid for already
            jobs = [empty_job(scan.basis, runs[0].shots, bool(self.mitigation)) for scan in scans]
            packed = self._packer.price(jobs, counts)
            self._ledger.check(packed or self._tariff(sum(counts), runs[0].shots))
        return each

    @cached_property
    def _worker(self) -> Exact | Sampler:
        worker = self.capabilities.adjoint or self.capabilities.sampler
        assert worker is not None
        return worker
