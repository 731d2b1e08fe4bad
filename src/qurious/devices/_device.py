"""The device interface. A device implements `_run`; all the rest is written once, here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.circuits import Basis, Circuit, bases, expand_loads, template
from qurious.devices._estimates import Estimates, Job
from qurious.devices._inputs import check_inputs
from qurious.devices._journal import run_once
from qurious.devices._ledger import Budget, Cost, Ledger
from qurious.devices._shift import shifts
from qurious.engine import row_chunks
from qurious.errors import DeviceError, InputError, check_index

Generator = np.random.Generator


@dataclass(frozen=True)
class Timing:
    """A device's cost model: the seconds that each job, circuit and shot adds."""

    job_seconds: float = 0.0
    circuit_seconds: float = 0.0
    shot_seconds: float = 0.0

    def __post_init__(self) -> None:
        if not all(0 <= seconds < np.inf for seconds in vars(self).values()):
            raise InputError(f"Times must be finite and not negative, but they were {self}.")


@lru_cache(maxsize=256, typed=True)
def _price(
    n_circuits: int, shots: int, per_job: float, per_circuit: float, per_shot: float
) -> Cost:
    total = n_circuits * shots
    seconds = per_job * bool(n_circuits) + per_circuit * n_circuits + per_shot * total
    return Cost(0, n_circuits, total, seconds)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Device(ABC):
    """Runs circuits and keeps a ledger.

    A device is a shared handle: copying returns the same object, and a pickle holds only the
    fields. `shots` is the effort for each circuit unless a call asks for another. `budget` limits
    the running total. `random_state` seeds the calls that bring no generator of their own.
    """

    shots: int | None = None
    timing: Timing = Timing()
    budget: Budget | None = None
    random_state: int | None = None

    def __post_init__(self) -> None:
        if self.shots is not None:
            check_index("shots", self.shots, least=1)
        self._ledger.check(Cost())

    @property
    @abstractmethod
    def description(self) -> str:
        """A phrase that says what gave the numbers: a simulator, a twin or an instrument."""

    @property
    def exact(self) -> bool:
        """Whether values are free of noise, and `states` and cheap gradients are offered."""
        return False

    @property
    def max_qubits(self) -> int | None:
        """The width that a model should keep to when it chooses its own circuit, if any."""
        return None

    @property
    def paid(self) -> bool:
        """Whether each job is billed, so that none may run without a budget."""
        return False

    @property
    def physical(self) -> bool:
        """Whether it drives instruments in a lab."""
        return False

    @property
    def cost(self) -> Cost:
        """All that this device has spent."""
        return self._ledger.cost

    def quote(self, n_circuits: int, shots: int | None = None) -> Cost:
        """The expected cost of one job of `n_circuits`."""
        time, effort = self.timing, self._effort(shots)
        return _price(n_circuits, effort, time.job_seconds, time.circuit_seconds, time.shot_seconds)

    def times_affordable(self, cost: Cost) -> float:
        """How many times the budgets in force could still pay `cost`, to plan work that fits."""
        return self._ledger.times_affordable(cost)

    def measure(
        self,
        circuit: Circuit,
        observables: Sequence[str],
        X: ArrayLike | None = None,
        w: ArrayLike | None = None,
        *,
        shots: int | None = None,
        rng: Generator | None = None,
    ) -> Estimates:
        """Estimate each observable for each row. Those that share a basis share their shots."""
        X, w = check_inputs(circuit, X, w)
        names = (observables,) if isinstance(observables, str) else tuple(observables)
        circuit, X = expand_loads(circuit, X)
        groups = bases(circuit, names)
        self._afford(len(groups), len(X), shots)
        parts = [
            (rows, basis.columns, self._measure(basis, X[rows], w, shots, rng))
            for basis in groups
            for rows in self._chunks(basis, len(X))
        ]
        return Estimates.assemble((len(X), len(names)), parts)

    def expectation(
        self,
        circuit: Circuit,
        observable: str,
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
        observable: str,
        X: ArrayLike | None = None,
        w: ArrayLike | None = None,
        *,
        shots: int | None = None,
        rng: Generator | None = None,
    ) -> tuple[NDArray, NDArray]:
        """The expectations (n_rows,) and their derivatives (n_rows, n_weights)."""
        X, w = check_inputs(circuit, X, w)
        self._afford(1, len(X) * (1 + self.n_shifts(circuit, [observable])), shots)
        at = self.measure(circuit, [observable], X, w, shots=shots, rng=rng)
        ones = np.ones((len(X), 1))
        return at.values[:, 0], self.pull_back(
            circuit, [observable], X, w, at, ones, per_row=True, shots=shots, rng=rng
        )

    def pull_back(
        self,
        circuit: Circuit,
        observables: Sequence[str],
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

        The result has one entry a weight; with `per_row`, each row's share is kept apart.
        """
        X, w = check_inputs(circuit, X, w)
        circuit, X = expand_loads(circuit, X)
        factors = np.full((len(X), len(observables)), cotangents, float)
        groups = bases(circuit, tuple(observables))
        self._afford(
            len(groups), len(X) * self.n_shifts(circuit, observables) // len(groups), shots
        )
        gradient = self._pull_back(groups[0], X, w, at, factors, per_row, shots, rng)
        for basis in groups[1:]:
            gradient += self._pull_back(basis, X, w, at, factors, per_row, shots, rng)
        return gradient

    def n_shifts(self, circuit: Circuit, observables: Sequence[str]) -> int:
        """The circuits that `pull_back` runs for each row."""
        groups = bases(circuit, tuple(observables))
        return sum(len(shifts(basis.circuit, basis.diagonals).angles) for basis in groups)

    def states(
        self, circuit: Circuit, X: ArrayLike | None = None, w: ArrayLike | None = None
    ) -> NDArray:
        """Each row's state, (n_rows, 2^n), on an `exact` device. Post-selection shortens it."""
        raise DeviceError(f"The {self.description} gives no states; the exact Simulator() does.")

    @abstractmethod
    def _run(self, job: Job, rng: Generator) -> Estimates:
        """Run one job, and say in the result what it really cost."""

    def _quote(self, job: Job) -> Cost:
        """The most that `job` can cost."""
        return self.quote(len(job.settings), job.shots)

    def _submit(self, job: Job, rng: Generator | None) -> Estimates:
        """The one place that every sampled job passes."""
        self._ledger.check(quote := self._quote(job))
        # One draw a job, so the caller's later numbers do not depend on the device's appetite.
        seed = int((rng or self._rng).integers(2**63))
        estimates, resumed = run_once(
            job, seed, quote, lambda: self._run(job, np.random.default_rng(seed))
        )
        self._ledger.charge(estimates.cost, resumed=resumed)
        return estimates

    def _measure(
        self, basis: Basis, X: NDArray, w: NDArray, shots: int | None, rng: Generator | None
    ) -> Estimates:
        circuit, angles, _ = template(basis.circuit)
        settings = np.ascontiguousarray(angles.evaluate(X, w))
        return self._submit(Job(circuit, settings, basis.diagonals, self._effort(shots)), rng)

    def _pull_back(
        self,
        basis: Basis,
        X: NDArray,
        w: NDArray,
        at: Estimates,
        cotangents: NDArray,
        per_row: bool,
        shots: int | None,
        rng: Generator | None,
    ) -> NDArray:
        """Shift the joint and kept weights, which are linear in the state; a ratio is not."""
        circuit, angles, positions = template(basis.circuit)
        moves, columns = shifts(basis.circuit, basis.diagonals), basis.columns
        n_moves, values = len(moves.factors), at.values[:, columns]
        scaled = cotangents[:, columns] / np.where(at.kept > 0, at.kept, np.inf)[:, columns]
        gradient = np.zeros((len(X), len(w)) if per_row else len(w))
        for rows in self._chunks(basis, len(X) if n_moves else 0, n_moves):
            settings = angles.evaluate(X[rows], w).repeat(n_moves, axis=0)
            by_move = settings.reshape(-1, n_moves, len(positions))
            by_move[:, np.arange(n_moves), moves.angles] += moves.amounts
            moved = self._submit(Job(circuit, settings, basis.diagonals, self._effort(shots)), rng)
            joint, kept = np.reshape([moved.joint, moved.kept], (2, len(by_move), n_moves, -1))
            change = np.einsum("rso,ro->rs", joint - values[rows, None] * kept, scaled[rows])
            slopes = np.zeros((len(by_move), len(positions)))
            slopes[:, moves.angles[moves.starts]] = np.add.reduceat(
                change * moves.factors, moves.starts, axis=1
            )
            by_row = angles.pull_back(slopes, X[rows], w)
            if per_row:
                gradient[rows, : angles.n_weights] = by_row
            else:
                gradient[: angles.n_weights] += by_row.sum(axis=0)
        return gradient

    def _chunks(self, basis: Basis, n_rows: int, settings_per_row: int = 1) -> list[slice]:
        _, angles, positions = template(basis.circuit)
        per_setting = len(positions) + 4 * len(basis.diagonals)
        return row_chunks(n_rows, 8 * (angles.symbols.size + settings_per_row * per_setting))

    def _afford(self, n_jobs: int, n_circuits_each: int, shots: int | None) -> None:
        """Refuse a whole request before any of it is spent."""
        self._ledger.check(self.quote(n_circuits_each, shots), n_jobs)

    def _effort(self, shots: int | None) -> int:
        if self.shots is None:
            return 0
        return int(self.shots) if shots is None else check_index("shots", shots, least=1)

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self.budget)

    @cached_property
    def _rng(self) -> Generator:
        return np.random.default_rng(self.random_state)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __repr__(self) -> str:
        given = (f for f in fields(self) if f.repr and getattr(self, f.name) != f.default)
        arguments = ", ".join(f"{f.name}={getattr(self, f.name)!r}" for f in given)
        return f"{type(self).__name__}({arguments})"
