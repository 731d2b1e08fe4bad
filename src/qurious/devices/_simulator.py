"""The simulator: exact, or sampled like hardware."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious import engine
from qurious.circuits import Basis, Circuit, bases, expand_loads
from qurious.devices._device import Device, Generator
from qurious.devices._estimates import Estimates, Job
from qurious.devices._inputs import check_inputs
from qurious.devices._sampling import sample
from qurious.errors import InputError

_NEVER_KEPT = 1e-28  # amplitudes of 1e-14 are rounding error


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulator(Device):
    """Exact by default. With `shots`, it behaves as hardware does and returns only counts.

    Noise needs shots. After each gate, each qubit that it touched is fully mixed with probability
    `depolarizing`. Each measured bit, post-selected ones too, flips with `readout_error`.
    """

    depolarizing: float = 0.0
    readout_error: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("depolarizing", "readout_error"):
            if not (isinstance(value := getattr(self, name), Real) and 0 <= float(value) <= 1):
                raise InputError(f"{name} must be a number from 0 to 1, but it was {value!r}.")
            if value and self.exact:
                raise InputError(f"{name} needs a sampled simulator: add shots=1024.")

    @property
    def description(self) -> str:
        noise = "noisy " if self.depolarizing or self.readout_error else ""
        return "exact simulator" if self.exact else f"{noise}sampled simulator"

    @property
    def exact(self) -> bool:
        return self.shots is None

    def states(
        self, circuit: Circuit, X: ArrayLike | None = None, w: ArrayLike | None = None
    ) -> NDArray:
        if not self.exact:
            return super().states(circuit, X, w)
        X, w = check_inputs(circuit, X, w)
        self._ledger.check(cost := self.quote(len(X)))
        states = engine.states(*expand_loads(circuit, X), w)
        self._ledger.charge(cost)
        return states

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
        if not self.exact:
            return super().gradient(circuit, observable, X, w, shots=shots, rng=rng)
        X, w = check_inputs(circuit, X, w)
        circuit, X = expand_loads(circuit, X)
        (basis,) = bases(circuit, (observable,))
        joint, jacobian = self._adjoint(basis, X, w, None, per_row=True)
        return joint[0] / joint[1], jacobian

    def n_shifts(self, circuit: Circuit, observables: Sequence[str]) -> int:
        if self.exact:
            return len(bases(circuit, tuple(observables)))
        return super().n_shifts(circuit, observables)

    def _measure(
        self, basis: Basis, X: NDArray, w: NDArray, shots: int | None, rng: Generator | None
    ) -> Estimates:
        if not self.exact:
            return super()._measure(basis, X, w, shots, rng)
        self._ledger.check(cost := self.quote(len(X)))
        weights = engine.expectations(basis.circuit, basis.diagonals, X, w)
        self._ledger.charge(cost)
        if basis.circuit.post_selects:
            _check_kept(weights[-1])
        joint, kept = weights[:-1].T, weights[-1:].repeat(len(weights) - 1, axis=0).T
        return Estimates(joint, kept, np.zeros(joint.shape), cost)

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
        if not self.exact:
            return super()._pull_back(basis, X, w, at, cotangents, per_row, shots, rng)
        return self._adjoint(basis, X, w, cotangents.take(basis.columns, axis=1), per_row)[1]

    def _chunks(self, basis: Basis, n_rows: int, settings_per_row: int = 1) -> list[slice]:
        # The kernel streams rows by itself, and needs no table of settings.
        return [slice(None)] if self.exact else super()._chunks(basis, n_rows, settings_per_row)

    def _adjoint(
        self, basis: Basis, X: NDArray, w: NDArray, cotangents: NDArray | None, per_row: bool
    ) -> tuple[NDArray, NDArray]:
        self._ledger.check(cost := self.quote(len(X)))
        joint, slopes = engine.gradients(basis.circuit, basis.diagonals, X, w, cotangents, per_row)
        self._ledger.charge(cost)
        if basis.circuit.post_selects:
            _check_kept(joint[-1])
        return joint, slopes

    def _run(self, job: Job, rng: Generator) -> Estimates:
        return sample(job, self.depolarizing, self.readout_error, self._quote(job), rng)


def _check_kept(kept: NDArray) -> None:
    if len(kept) and kept[row := kept.argmin()] < _NEVER_KEPT:
        raise InputError(f"Post-selection never passes for row {row}, so it has no expectation.")
