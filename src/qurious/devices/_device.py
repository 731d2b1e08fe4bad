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
    """The arguments of one `Device.measure`, so that `Device.measure_all` can take several.

    Parameters
    ----------
    circuit, observables, X, w
        As for `Device.measure`.
    """

    circuit: Circuit
    observables: Observable | Sequence[Observable]
    X: ArrayLike | None = None
    w: ArrayLike | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Device(DeviceBase):
    """The base class of everything that runs circuits: simulators, processors and instruments.

    Every device answers the same calls, and counts what it spends in `cost`.

    A device is a shared handle. Copying it, as scikit-learn's `clone` does, returns the same
    object, so all the folds of a cross-validation add to one total. A pickle holds only its
    settings, so each worker process has a total and a budget of its own.

    Parameters
    ----------
    shots
        The shots for each circuit, unless a call asks for another number. None means exact values.
    timing
        The device time to charge for each job, circuit and shot. By default there is none.
    budget
        Hard limits on all that this device spends.
    random_state
        The seed for calls that bring no generator of their own.
    mitigation
        "auto" corrects noise and drift wherever that lowers the error. None leaves them in.

    Notes
    -----
    To add a device, subclass this as a frozen dataclass, and write `description` and
    `_run(job, rng)`. That runs a `Job`, and returns the bit strings that were seen as `Samples`, or
    its own `Estimates`. Without `shots`, a job has 0 of them, and only `Estimates` can answer it.
    Bases, amplitude encoding, gradients, the journal and the ledger are inherited. Override these
    where they apply:

    - `max_qubits`, `paid` and `physical`, if it has a fixed width, bills its jobs, or drives
      instruments.
    - `_tariff(n_circuits, shots)` and `_quote(job)`, if `timing` cannot express its prices. Plans
      go by the first, and the second is the most that a given job can cost.
    - `_noise`, a `Noise` with the rough size of its errors, if they should be corrected.
    - `_emulator()`, if it has a twin.

    A device with a queue sets `queued`, and writes these in place of `_run`:

    - `_submit(submission, rng)` sends a `Submission`, and returns a `Handle` at once.
    - `_attach(submission, handle_id)` finds it again, by its id or else by its tag. It returns None
      only if the submission never arrived.
    - `_retries` is the number of further tries after a `ProviderError`.
    - `_job_size(shots)` is the most circuits in a submission, and `_quote_together(jobs)` its cost.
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
        """Estimate several observables for each row, with their variances.

        Observables that can be measured in one basis share their shots. A weighted sum takes
        `shots` for each basis on average, and more of them go where the coefficients are larger.

        Parameters
        ----------
        circuit
            The circuit to run.
        observables
            One observable, or a list. Each is a string with one of I, X, Y, Z, 0 or 1 for each
            qubit, starting with qubit 0; a dictionary from such strings to their coefficients; or
            a Qiskit `SparsePauliOp`, which is read in Qiskit's order.
        X
            The rows, of shape (n_rows, n_features). None means one row without features.
        w
            The circuit's weights, if it has any.
        shots
            The shots for each circuit in this call. An exact device ignores it.
        rng
            The generator for simulated shots. The default is the device's own.

        Returns
        -------
        Estimates
            The `values` and their `variance`, of shape (n_rows, n_observables), and the `cost`.

        Raises
        ------
        BudgetExceededError
            If a budget cannot pay for the request, which is checked before it runs.
        InputError
            If the rows, the weights or the observables do not fit the circuit.
        DeviceError
            If the device cannot run the circuit.

        Examples
        --------
        >>> from qurious import Circuit, Simulator, feature
        >>> circuit = Circuit(1).ry(0, feature(0))
        >>> Simulator().measure(circuit, ["Z", "X"], [[0.0], [0.5]]).values.round(2) + 0
        array([[1.  , 0.  ],
               [0.88, 0.48]])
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
        """Do several calls of `measure` at once, so that a device with a queue gets one job.

        Parameters
        ----------
        requests
            The circuit, observables, rows and weights of each call.
        shots, rng
            As for `measure`.

        Returns
        -------
        list of Estimates
            One for each request. Their costs add up to what was spent.
        """
        how = self._reads_bits, self.capabilities.adjoint
        plans = [
            self._scans_for(c, as_observables(observables), *check_inputs(c, X, w), *how)
            for c, observables, X, w in requests
        ]
        scans = [scan for plan in plans for scan in plan.scans]
        each = self._afford(scans, shots, rng, values=True, shifts=False)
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
        r"""Return the expectation value of one observable for each row.

        .. math:: f(x, w) = \langle \psi(x, w) | O | \psi(x, w) \rangle

        If the circuit post-selects, the state is the normalised one that passed.

        Parameters
        ----------
        circuit, X, w, shots, rng
            As for `measure`.
        observable
            A string with a letter for each qubit, such as "ZI", or a weighted sum of strings.

        Returns
        -------
        ndarray
            The values, of shape (n_rows,).

        Examples
        --------
        >>> from qurious import Circuit, Simulator
        >>> Simulator().expectation(Circuit(2).h(0).cx(0, 1), {"ZZ": 1.0, "XX": 0.5}).round(2)
        array([1.5])
        """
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
        r"""Return an observable's expectation values, and their derivatives by the weights.

        An exact simulator uses the adjoint method, for the cost of one circuit a row. Any other
        device uses the parameter-shift rule, which for a plain rotation is

        .. math:: f'(\theta) = \frac{f(\theta + \pi/2) - f(\theta - \pi/2)}{2}

        The shifts are exact for shared weights, controlled rotations and post-selection too. Each
        trainable gate that can affect the observable costs two circuits a row, or four if it is a
        controlled rotation, however many weights its angle has.

        Parameters
        ----------
        circuit, observable, X, w, shots, rng
            As for `expectation`.

        Returns
        -------
        values : ndarray
            The expectation values, of shape (n_rows,).
        jacobian : ndarray
            Their derivatives, of shape (n_rows, n_weights).

        References
        ----------
        Schuld et al., "Evaluating analytic gradients on quantum hardware", arXiv:1811.11184.

        Examples
        --------
        >>> from qurious import Circuit, Simulator, weight
        >>> values, jacobian = Simulator().gradient(Circuit(1).ry(0, weight(0)), "Z", w=[0.5])
        >>> values.round(2), jacobian.round(2)
        (array([0.88]), array([[-0.48]]))
        """
        X, w = check_inputs(circuit, X, w)
        if (adjoint := self.capabilities.adjoint) and isinstance(observable, str):
            circuit, X = expand_loads(circuit, X)
            joint, jacobian = adjoint.differentiate(
                bases(circuit, (observable,))[0], X, w, None, True
            )
            return joint[0] / joint[1], jacobian
        observables = as_observables([observable])
        scans, _, sums = self._scans_for(circuit, observables, X, w, False, adjoint, True)
        each, ones = self._afford(scans, shots, rng, values=True, shifts=True), np.ones((len(X), 1))
        if sums is None:  # one plan serves for the values and for their shifts
            at = Estimates.assemble(ones.shape, self._worker.measure(scans, each, rng)[0])
            return at.values[:, 0], self._worker.pull_back(scans, at, ones, True, each, rng)
        at = self.measure(circuit, observables, X, w, shots=shots, rng=rng)
        return at.values[:, 0], self.pull_back(
            circuit, observables, X, w, at, ones, per_row=True, shots=shots, rng=rng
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
        """Return an observable's expectation values, and their derivatives by the features.

        Parameters
        ----------
        circuit, observable, X, w, shots, rng
            As for `expectation`.

        Returns
        -------
        values : ndarray
            The expectation values, of shape (n_rows,).
        jacobian : ndarray
            Their derivatives, in the shape of `X`.

        Raises
        ------
        DeviceError
            If the features are loaded as amplitudes, and the device is not exact.

        Examples
        --------
        >>> from qurious import Circuit, Simulator, feature
        >>> circuit = Circuit(1).ry(0, feature(0))
        >>> Simulator().input_gradient(circuit, "Z", [[0.5]])[1].round(2)
        array([[-0.48]])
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
        """Return the gradient of `sum(cotangents * values)` by the weights.

        This is the chain rule's step from a loss to the weights: `cotangents` are the loss's
        derivatives by the values that `measure` has just given. Where the coefficients of a
        weighted sum hold weights, its strings are measured once more.

        Parameters
        ----------
        circuit, observables, X, w, shots, rng
            As for `measure`.
        at
            What `measure` returned for the same arguments.
        cotangents
            A factor for each value, of shape (n_rows, n_observables).
        per_row
            Keep each row's share of the gradient apart.

        Returns
        -------
        ndarray
            The gradient, of shape (n_weights,), or (n_rows, n_weights) with `per_row`.

        Examples
        --------
        >>> from qurious import Circuit, Simulator, weight
        >>> device, request = Simulator(), (Circuit(1).ry(0, weight(0)), ["Z"], [[]], [0.5])
        >>> at = device.measure(*request)
        >>> device.pull_back(*request, at, 2 * at.values).round(2)  # of the squared value
        array([-0.84])
        """
        X, w = check_inputs(circuit, X, w)
        observables, worker = as_observables(observables), self._worker
        factors = np.full((len(X), len(observables)), cotangents, float)
        how = False, self.capabilities.adjoint, True  # an exact gradient may take one pass
        scans, _, sums = self._scans_for(circuit, observables, X, w, *how)
        options = per_row, self._afford(scans, shots, rng, values=False, shifts=True), rng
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
        """Return how many circuits `pull_back` runs for each row, apart from a queue's repeats."""
        return sum(map(self._worker.n_shifts, bases_of(circuit, as_observables(observables))))

    def states(
        self, circuit: Circuit, X: ArrayLike | None = None, w: ArrayLike | None = None
    ) -> NDArray:
        """Return the state vector of each row. Only an exact simulator offers this.

        Parameters
        ----------
        circuit, X, w
            As for `measure`.

        Returns
        -------
        ndarray
            The amplitudes, of shape (n_rows, 2 ** n_qubits), with qubit 0 as the highest bit. After
            post-selection, a state's squared length is its chance of passing.

        Raises
        ------
        DeviceError
            If the device is not exact.

        Examples
        --------
        >>> from qurious import Circuit, Simulator
        >>> abs(Simulator().states(Circuit(2).x(0))).round(2)
        array([[0., 0., 1., 0.]])
        """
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

    def _afford(
        self, scans: Sequence[Scan], shots: int | None, rng: object, values: bool, shifts: bool
    ) -> int:
        """Refuse a whole request, for `values` or `shifts` or both, before any of it is spent.

        Returns the shots of a scan that has the usual share.
        """
        if not (rng is None or isinstance(rng, Generator)):
            raise InputError(
                f"rng must be a NumPy generator, but it was {rng!r}. "
                "For a seed, give np.random.default_rng(seed), or the device's random_state."
            )
        each = self._job_shots(shots)
        if not each and self.shots and any(scan.share != 1 for scan in scans):
            each = self._usual_shots(scans[0].basis.circuit)
        if not (scans and self._ledger.is_limited):
            return each
        runs = share_shots([scan.share for scan in scans], each, self.queued)
        repeats = [int(scan.share) for scan in scans] if self.exact else [r.repeats for r in runs]
        counts = [
            len(scan.X) * times * (values + (shifts and self._worker.n_shifts(scan.basis)))
            for scan, times in zip(scans, repeats, strict=True)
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
