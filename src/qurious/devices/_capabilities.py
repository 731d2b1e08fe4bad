"""The two ways to get values and gradients: exact simulation, and jobs of shots."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from qurious import engine
from qurious.circuits import Circuit, expand_loads, per_circuit, template
from qurious.devices._inputs import check_inputs
from qurious.devices._jobs import JobRunner
from qurious.devices._ledger import Bill, Ledger
from qurious.devices._size import LargestCircuit
from qurious.devices._snapshots import Snapshots
from qurious.errors import InputError
from qurious.measurement import (
    Basis,
    Cost,
    Estimates,
    Job,
    bases,
    n_shifts,
    share_shots,
    shift_gradient,
    shifted_bindings,
)

_NEVER_KEPT = 1e-28  # amplitudes of 1e-14 are rounding error
_MOST_GROUP_BYTES = 1 << 28  # more than the bindings that a provider takes in one job

# Some rows and columns of a table of estimates, as `Estimates.assemble` takes them.
Parts = Sequence[tuple[slice, list[int], Estimates]]


class Scan(NamedTuple):
    """One basis, to be measured for each row of `X` with the weights `w`.

    It is to have about `share` times the usual shots. On the exact simulator, it stands for
    `share` bases that are simulated at once, and each is charged as a circuit.
    """

    basis: Basis
    X: NDArray
    w: NDArray
    share: float = 1.0


class _Chunk(NamedTuple):
    """Some `rows` of the scan with that `number`, as a scan of their own."""

    number: int
    rows: slice
    scan: Scan


class Exact(NamedTuple):
    """Values without noise, adjoint gradients and states. `quote` prices a number of circuits."""

    ledger: Ledger
    quote: Callable[[int], Cost]
    options: engine.Options = engine.DEFAULTS

    def states(
        self, circuit: Circuit, X: ArrayLike | None = None, w: ArrayLike | None = None
    ) -> NDArray:
        X, w = check_inputs(circuit, X, w)
        with Bill(self.ledger, self.quote(len(X))):
            return engine.states(*expand_loads(circuit, X), w)

    def fidelities(
        self, circuit: Circuit, A: ArrayLike, B: ArrayLike | None = None, w: ArrayLike | None = None
    ) -> NDArray:
        """See `Simulator.fidelities`."""
        X, w = check_inputs(circuit, A, w)
        n_left, used = len(X), slice(circuit.n_features)
        if B is not None:
            X = np.vstack([X[:, used], check_inputs(circuit, B, w)[0][:, used]])
        circuit, X = expand_loads(circuit, X)
        with Bill(self.ledger, self.quote(len(X))):
            right = None if B is None else X[n_left:]
            return engine.fidelities(circuit, X[:n_left], right, w, self.options)

    def charge(self, n_circuits: int) -> None:
        """Pay for circuits whose states the caller will simulate in a form of its own."""
        self.ledger.check(cost := self.quote(n_circuits))
        self.ledger.charge(cost)

    def merged(
        self, circuit: Circuit, strings: tuple[str, ...], scans: list[Scan], gradients: bool
    ) -> list[Scan]:
        """One scan with all the strings, if that is quicker than these scans of one basis each."""
        _, X, w, _ = scans[0]
        n_rows = 1 << len(X).bit_length() >> 1
        if not _is_quicker_at_once(circuit, strings, n_rows, gradients, self.options):
            return scans
        return [Scan(Basis(circuit, strings, [*range(len(strings))]), X, w, len(scans))]

    def measure(self, scans: Sequence[Scan], *_: object) -> list[Parts]:
        found = list[Parts]()
        for basis, X, w, n_bases in scans:
            at = self._for_bases(n_bases).estimates(basis, X, w)
            found.append([(slice(None), basis.columns, at)])
        return found

    def estimates(self, basis: Basis, X: NDArray, w: NDArray) -> Estimates:
        """The values of one basis's observables."""
        weights = self.weights(basis, X, w)
        joint, kept = weights[:-1].T, weights[-1:].repeat(len(weights) - 1, axis=0).T
        return Estimates(joint, kept, np.zeros(joint.shape), self.quote(len(X)))

    def weights(self, basis: Basis, X: NDArray, w: NDArray) -> NDArray:
        """`engine.expectations`: each observable's joint weight, and then the kept weight."""
        with Bill(self.ledger, self.quote(len(X))):
            weights = engine.expectations(basis.circuit, basis.diagonals, X, w, self.options)
        if basis.circuit.post_selects:
            _check_kept(weights[-1])
        return weights

    def differentiate(
        self, basis: Basis, X: NDArray, w: NDArray, cotangents: NDArray | None, per_row: bool
    ) -> tuple[NDArray, NDArray]:
        """`engine.gradients`: the joint and kept weights and the gradient, from one pass."""
        with Bill(self.ledger, self.quote(len(X))):
            found = engine.gradients(
                basis.circuit, basis.diagonals, X, w, cotangents, per_row, self.options
            )
        if basis.circuit.post_selects:
            _check_kept(found[0][-1])
        return found

    def pull_back(
        self, scans: Sequence[Scan], at: Estimates, cotangents: NDArray, per_row: bool, *_: object
    ) -> NDArray:
        gradient = np.zeros(())
        for basis, X, w, n_bases in scans:
            exact, own = self._for_bases(n_bases), cotangents.take(basis.columns, axis=1)
            gradient = gradient + exact.differentiate(basis, X, w, own, per_row)[1]
        return gradient

    def n_shifts(self, basis: Basis) -> int:
        return 1

    def _for_bases(self, n_bases: float) -> "Exact":
        """The same simulator, charging each row that many times."""
        return self._replace(quote=lambda n: self.quote(n) * int(n_bases)) if n_bases > 1 else self


class Sampler(NamedTuple):
    """Estimates from jobs, and gradients by parameter shift.

    If `queued`, the jobs of one request have equal shots, so that they go as one.
    """

    jobs: JobRunner
    queued: bool
    largest: LargestCircuit

    def measure(self, scans: Sequence[Scan], shots: int, rng: Generator | None) -> list[Parts]:
        found: list[list[tuple[slice, list[int], Estimates]]] = [[] for _ in scans]
        answers = self._run(scans, [1] * len(scans), _bindings, shots, rng)
        for (number, rows, scan), answer in answers:
            found[number].append((rows, scan.basis.columns, answer))
        return [*found]

    def pull_back(
        self, scans: Sequence[Scan], at: Estimates, cotangents: NDArray, per_row: bool,
        shots: int, rng: Generator | None,
    ) -> NDArray:  # fmt: skip
        values, scaled = at.values, cotangents / np.where(at.kept > 0, at.kept, np.inf)
        n_weights = len(scans[0].w)
        gradient = np.zeros((len(values), n_weights) if per_row else n_weights)
        counts = [n_shifts(scan.basis) for scan in scans]
        for (_, rows, scan), shifted in self._run(scans, counts, shifted_bindings, shots, rng):
            cells, used = (rows, scan.basis.columns), scan.basis.circuit.n_weights
            by_row = shift_gradient(
                scan.basis, scan.X, scan.w, values[cells], scaled[cells], shifted
            )
            if per_row:
                gradient[rows, :used] += by_row
            else:
                gradient[:used] += by_row.sum(axis=0)
        return gradient

    def n_shifts(self, basis: Basis) -> int:
        return n_shifts(basis)

    def _run(
        self,
        scans: Sequence[Scan],
        circuits_per_row: Sequence[int],
        bindings: Callable[[Basis, NDArray, NDArray], NDArray],
        shots: int,
        rng: Generator | None,
    ) -> Iterator[tuple[_Chunk, Estimates]]:
        """Run the parameter `bindings` of all the scans together, as far as memory allows."""
        runs = share_shots([scan.share for scan in scans], shots, self.queued)
        for group in _groups(scans, circuits_per_row):
            jobs = []
            for number, _, (basis, X, w, _) in group:
                repeats, each = runs[number]
                table = np.ascontiguousarray(bindings(basis, X, w))
                table = table if repeats == 1 else table.repeat(repeats, axis=0)
                jobs.append(Job(template(basis.circuit).circuit, table, basis.diagonals, each))
            for chunk, job, answer in zip(group, jobs, self.jobs.run(jobs, rng), strict=True):
                self.largest.include(job)
                yield chunk, answer.averaged(runs[chunk.number].repeats)


class Capabilities(NamedTuple):
    """What a device offers. Each is the object that does the work, or None.

    Attributes
    ----------
    states
        A function `(circuit, X, w)` that returns state vectors.
    adjoint
        Gives values without noise, and a whole gradient for the cost of one circuit a row.
    sampler
        Runs jobs, whose every value is noisy and paid for in shots.
    snapshots
        Measures copies of state vectors in Pauli bases, more quickly than a job that loads them.
    """

    states: Callable[..., NDArray] | None = None
    adjoint: Exact | None = None
    sampler: Sampler | None = None
    snapshots: Snapshots | None = None


@per_circuit
def _is_quicker_at_once(
    circuit: Circuit,
    strings: tuple[str, ...],
    n_rows: int,
    gradients: bool,
    options: engine.Options,
) -> bool:
    apart = [(basis.circuit, basis.diagonals) for basis in bases(circuit, strings)]
    return engine.is_quicker_at_once(circuit, strings, apart, n_rows, gradients, options)


def _bindings(basis: Basis, X: NDArray, w: NDArray) -> NDArray:
    return template(basis.circuit).angles.evaluate(X, w)


def _groups(scans: Sequence[Scan], circuits_per_row: Sequence[int]) -> Iterator[list[_Chunk]]:
    """The scans' rows, in groups whose parameter bindings and estimates take bounded memory."""
    group: list[_Chunk] = []
    held = 0
    for number, ((basis, X, w, _), n) in enumerate(zip(scans, circuits_per_row, strict=True)):
        _, angles, positions = template(basis.circuit)
        row_bytes = 8 * (angles.symbols.size + n * (len(positions) + 4 * len(basis.diagonals)))
        for rows in engine.row_chunks(len(X) if n else 0, row_bytes):
            size = row_bytes * len(X[rows])
            if group and held + size > _MOST_GROUP_BYTES:
                yield group
                group, held = [], 0
            group.append(_Chunk(number, rows, Scan(basis, X[rows], w)))
            held += size
    if group:
        yield group


def _check_kept(kept: NDArray) -> None:
    if len(kept) and kept[row := kept.argmin()] < _NEVER_KEPT:
        raise InputError(f"Post-selection never passes for row {row}, so it has no expectation.")
