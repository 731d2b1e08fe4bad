"""The two ways to get values and gradients: exact simulation, and jobs of shots."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from qurious import engine
from qurious.circuits import Circuit, expand_loads, template
from qurious.devices._inputs import check_inputs
from qurious.devices._jobs import JobRunner
from qurious.devices._ledger import Bill, Ledger
from qurious.errors import InputError
from qurious.measurement import Basis, Cost, Estimates, Job, n_shifts, shift_gradient

_NEVER_KEPT = 1e-28  # amplitudes of 1e-14 are rounding error

# Some rows and columns of a table of estimates, as `Estimates.assemble` takes them.
Parts = Sequence[tuple[slice, list[int], Estimates]]


class Exact(NamedTuple):
    """Values without noise, adjoint gradients and states. `quote` prices a number of circuits."""

    ledger: Ledger
    quote: Callable[[int], Cost]

    def states(
        self, circuit: Circuit, X: ArrayLike | None = None, w: ArrayLike | None = None
    ) -> NDArray:
        X, w = check_inputs(circuit, X, w)
        with Bill(self.ledger, self.quote(len(X))):
            return engine.states(*expand_loads(circuit, X), w)

    def measure(self, basis: Basis, X: NDArray, w: NDArray, *_: object) -> Parts:
        with Bill(self.ledger, self.quote(len(X))) as bill:
            weights = engine.expectations(basis.circuit, basis.diagonals, X, w)
        if basis.circuit.post_selects:
            _check_kept(weights[-1])
        joint, kept = weights[:-1].T, weights[-1:].repeat(len(weights) - 1, axis=0).T
        return [
            (slice(None), basis.columns, Estimates(joint, kept, np.zeros(joint.shape), bill.cost))
        ]

    def differentiate(
        self, basis: Basis, X: NDArray, w: NDArray, cotangents: NDArray | None, per_row: bool
    ) -> tuple[NDArray, NDArray]:
        """`engine.gradients`: the joint and kept weights and the gradient, from one pass."""
        with Bill(self.ledger, self.quote(len(X))):
            found = engine.gradients(basis.circuit, basis.diagonals, X, w, cotangents, per_row)
        if basis.circuit.post_selects:
            _check_kept(found[0][-1])
        return found

    def pull_back(
        self, basis: Basis, X: NDArray, w: NDArray, at: Estimates, cotangents: NDArray,
        per_row: bool, *_: object,
    ) -> NDArray:  # fmt: skip
        return self.differentiate(basis, X, w, cotangents.take(basis.columns, axis=1), per_row)[1]

    def n_shifts(self, basis: Basis) -> int:
        return 1


class Sampler(NamedTuple):
    """Estimates from jobs, and gradients by parameter shift."""

    jobs: JobRunner

    def measure(
        self, basis: Basis, X: NDArray, w: NDArray, shots: int, rng: Generator | None
    ) -> Parts:
        angles = template(basis.circuit).angles
        return [
            (rows, basis.columns, self._run(basis, angles.evaluate(X[rows], w), shots, rng))
            for rows in _chunks(basis, len(X), 1)
        ]

    def pull_back(
        self, basis: Basis, X: NDArray, w: NDArray, at: Estimates, cotangents: NDArray,
        per_row: bool, shots: int, rng: Generator | None,
    ) -> NDArray:  # fmt: skip
        def measure(bindings: NDArray) -> Estimates:
            return self._run(basis, bindings, shots, rng)

        values, n, used = at.values[:, basis.columns], n_shifts(basis), basis.circuit.n_weights
        scaled = (cotangents / np.where(at.kept > 0, at.kept, np.inf))[:, basis.columns]
        gradient = np.zeros((len(X), len(w)) if per_row else len(w))
        for rows in _chunks(basis, len(X) if n else 0, n):
            by_row = shift_gradient(basis, X[rows], w, values[rows], scaled[rows], measure)
            if per_row:
                gradient[rows, :used] = by_row
            else:
                gradient[:used] += by_row.sum(axis=0)
        return gradient

    def n_shifts(self, basis: Basis) -> int:
        return n_shifts(basis)

    def _run(self, basis: Basis, bindings: NDArray, shots: int, rng: Generator | None) -> Estimates:
        circuit, table = template(basis.circuit).circuit, np.ascontiguousarray(bindings)
        return self.jobs.run(Job(circuit, table, basis.diagonals, shots), rng)


class Capabilities(NamedTuple):
    """What a device offers. Each is the object that does the work, or None.

    `states(circuit, X, w)` gives state vectors. `adjoint` gives values without noise, and a whole
    gradient for the cost of one circuit a row. `sampler` runs jobs, whose every value is noisy and
    paid for in shots.
    """

    states: Callable[..., NDArray] | None = None
    adjoint: Exact | None = None
    sampler: Sampler | None = None


def _chunks(basis: Basis, n_rows: int, circuits_per_row: int) -> list[slice]:
    """Rows whose parameter bindings and estimates take bounded memory."""
    _, angles, positions = template(basis.circuit)
    per_circuit = len(positions) + 4 * len(basis.diagonals)
    return engine.row_chunks(n_rows, 8 * (angles.symbols.size + circuits_per_row * per_circuit))


def _check_kept(kept: NDArray) -> None:
    if len(kept) and kept[row := kept.argmin()] < _NEVER_KEPT:
        raise InputError(f"Post-selection never passes for row {row}, so it has no expectation.")
