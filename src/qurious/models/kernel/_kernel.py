"""A quantum kernel: an encoding, a way to measure it, and the device that does."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.circuits import Circuit, template
from qurious.devices import Device, Estimates
from qurious.engine import products, require_memory
from qurious.errors import InputError
from qurious.measurement import CircuitPrices, jobs_are_scarce, times_affordable
from qurious.models._simulation import simulating
from qurious.models.kernel._encoding import Encoding
from qurious.models.kernel._exact import (
    MOST_WHOLE_QUBITS,
    Angles,
    Factors,
    seconds_a_row,
    wide_form,
)
from qurious.models.kernel._gram import gaussian, repair_gram
from qurious.models.kernel._probes import Overlaps, Tomography
from qurious.models.kernel._readings import Readings

_MOST_KEPT_BYTES, _MOST_KEPT_FACTOR = 512 << 20, 16  # see `keeps`
_MOST_ROW_SECONDS = 0.05  # about those of a 20-qubit state; tuning needs hundreds of rows
_MOST_GROWTH = 8  # times a training row's shots; past it, the model's own error is the larger
_JOB_ROWS = 8192  # bounds the memory of one job's bindings and estimates
_ROUNDING = 1e-15  # an imaginary part below this is rounding error


@dataclass(frozen=True, eq=False, repr=False)
class QuantumKernel:
    """A fitted quantum kernel. Call it for a matrix, or pass it to `SVC(kernel=...)`.

    `quantum_kernel` makes one, and a trained model has one as `kernel_`. It remembers the rows that
    it has measured by their content, so a call pays only for new ones. Like a device, it is a
    shared handle: copying returns the same object.

    Attributes
    ----------
    kind
        "fidelity", "projected" or "linear".
    encoding
        The `Encoding`: the scaling of the columns, one register's circuit, and the weights.
    device
        Where it runs its circuits.
    probe
        What it measures for each row, or None if it reads states from an exact simulator.
    bandwidth
        The rate of the projected kernel's Gaussian.
    shots
        The shots for a circuit of a row that it has not met before.
    """

    kind: str
    encoding: Encoding
    device: Device
    n_columns: int
    probe: Tomography | Overlaps | None = None
    bandwidth: float = 1.0
    shots: int = 1
    seed: int = 0

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> NDArray:
        """Return k(x, y) for each row of `X` and of `Y`, which is `X` by default.

        The matrix of a set with itself is real and symmetric, and has no negative eigenvalue.
        """
        rows = others = self.readings.locate(self._checked(X))
        if Y is not None and Y is not X:
            others = self.readings.locate(self._checked(Y))
        require_memory(8 * len(rows) * len(others), "This kernel matrix", "Ask for fewer rows.")
        same = others is rows or np.array_equal(rows, others)
        self.top_up(rows if same else np.concatenate([rows, others]), self.shots)
        a = self.embedded(rows)
        gram = self.between(a, a if same else self.embedded(others))
        if not self.is_noisy or self.kind != "fidelity" or isinstance(self.probe, Overlaps):
            return gram
        # Between two rows the estimate is unbiased, but a row agrees with its own noise.
        gram[rows[:, None] == others] = 1
        return repair_gram(gram) if same else gram

    def between(self, a: NDArray, b: NDArray) -> NDArray:
        """The kernel of two sets of embedded rows."""
        if self.kind == "projected":
            return gaussian(a, b, self.bandwidth)
        if isinstance(form := self._wide_form, Angles):
            return form.fidelities(a, b, self.device)
        return products(a, b, squared=self.probe is None and self.kind == "fidelity")

    @property
    def is_noisy(self) -> bool:
        """Whether readings come from samples, so that more shots change them."""
        return self.device.capabilities.sampler is not None

    @property
    def most_shots(self) -> int:
        """The most shots that a circuit gets, for a new row whose class stays uncertain."""
        return max(self.shots, min(_MOST_GROWTH * self.shots, self.device.shots or 1))

    @property
    def has_second_round(self) -> bool:
        """Whether training rows near a boundary get more shots. Overlaps pool theirs instead."""
        pooled = isinstance(self.probe, Overlaps)
        return self.is_noisy and not (pooled or jobs_are_scarce(self.device))

    @property
    def can_be_simulated(self) -> bool:
        """Whether the register is narrow or shallow enough to be tuned on a simulation."""
        if (circuit := self.encoding.circuit).n_qubits <= MOST_WHOLE_QUBITS:
            return True
        if circuit.loads:
            return False
        if isinstance(self.probe, Tomography):
            return self.probe.seconds_a_row(template(circuit).circuit) <= _MOST_ROW_SECONDS
        return seconds_a_row(circuit) <= _MOST_ROW_SECONDS

    @contextmanager
    def simulated(self) -> Iterator[QuantumKernel]:
        """This kernel on a classical simulation, which the open ledgers count apart from `cost`."""
        with simulating() as simulator:
            yield replace(self, device=simulator)

    def simulated_if_possible(self) -> AbstractContextManager[QuantumKernel]:
        """Return `simulated()` or, if the circuit is too large for that, this kernel itself."""
        return self.simulated() if self.can_be_simulated else nullcontext(self)

    @property
    def has_unit_diagonal(self) -> bool:
        """Whether `between` gives 1 for every row with itself."""
        return self.kind == "projected" or (self.probe is None and self.kind == "fidelity")

    def diagonal(self, a: NDArray) -> NDArray:
        """What `between` gives for each embedded row with itself."""
        if self.has_unit_diagonal:
            return np.ones(a.shape[1])
        return (abs(a) ** 2).sum(axis=2).prod(axis=0)

    def embed(self, values: NDArray) -> NDArray:
        """From the readings of some rows to (n_parts, n_rows, dimension)."""
        return values.swapaxes(0, 1) if self.probe is None else self.probe.embed(values)

    def embedded(self, rows: NDArray | slice) -> NDArray:
        """The vectors of these rows of `readings`, which must have been measured."""
        known = self.readings
        if not isinstance(rows, slice) and _are_all(rows, len(known.X)):
            rows = slice(None)  # a view saves copying every state
        return self.embed(known.values[rows] if self.keeps else self.read(known.X[rows])[0])

    def top_up(self, rows: NDArray, shots: int) -> None:
        """Measure these rows of `readings`, unless they have as many shots already."""
        if not self.keeps:
            return
        known = self.readings
        for group, more in known.short_of(rows, shots if self.is_noisy else 1):
            for job in self.jobs(len(group), more):
                known.add(group[job], *self.read(known.X.take(group[job], axis=0), more), more)

    def jobs(self, n_rows: int, shots: int) -> list[slice]:
        """The rows of each job: parts of bounded memory, or all under a budget or a queue."""
        in_parts = (
            n_rows > _JOB_ROWS
            and times_affordable(self.device, n_rows * self.circuits_per_row, shots) >= 1
            and not jobs_are_scarce(self.device)
        )
        size = _JOB_ROWS if in_parts else max(n_rows, 1)
        return [slice(start, start + size) for start in range(0, max(n_rows, 1), size)]

    @property
    def circuits_per_row(self) -> int:
        """The circuits that one reading of one row takes."""
        return self.encoding.n_registers * (self.probe.n_circuits if self.probe else 1)

    @property
    def keeps(self) -> bool:
        """Whether readings are kept. Large exact states are prepared again when needed."""
        X = self.readings.X
        most = max(_MOST_KEPT_BYTES, _MOST_KEPT_FACTOR * X.nbytes)
        return self.probe is not None or len(X) * self.row_bytes <= most

    @property
    def row_bytes(self) -> int:
        """A bound on the memory that reading one row takes."""
        if isinstance(self.probe, Overlaps):
            return 64 * self.probe.landmarks.size
        n_qubits = self.encoding.circuit.n_qubits
        if form := self._wide_form:
            return 16 * self.encoding.n_registers * form.size
        if self.probe is None:
            return 16 * self.encoding.n_registers << n_qubits
        return 64 * self.encoding.n_registers * n_qubits * len(self.probe.bases)

    @cached_property
    def readings(self) -> Readings:
        """The rows that the kernel has met, with what was measured for each."""
        dtype = complex if self.encoding.is_complex else float
        return Readings(np.empty((0, self.n_columns), dtype))

    def read(self, X: NDArray, shots: int | None = None) -> tuple[NDArray, NDArray | None]:
        """Fresh readings of raw rows, and their variance unless they are whole states."""
        if self.probe is not None:
            rng = np.random.default_rng([self.seed, 2, self.readings.shots.sum()])
            measured = self.measure(X, shots, rng)
            return measured.values, measured.variance
        encoding, (features, lengths) = self.encoding, self._features(X)
        if (form := self._wide_form) and (exact := self.device.capabilities.adjoint):
            exact.charge(len(X) * encoding.n_registers)
            return form.read(encoding.bindings(features)[1]), None
        if encoding.shares_weights:
            flat = features.reshape(-1, features.shape[2])
            states = self.device.states(encoding.circuit, flat, encoding.weights[0])
        else:
            circuit, bindings = encoding.bindings(features)
            states = self.device.states(circuit, bindings.reshape(-1, bindings.shape[2]))
        if encoding.circuit.post_selects:
            states /= np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-150)
        # Real states take a quarter of the arithmetic. One row shows up most that are not.
        if all(max(s.max(), -s.min()) < _ROUNDING for s in (states[0].imag, states.imag)):
            states = np.ascontiguousarray(states.real)
        if self.kind == "linear":
            states *= lengths
        return states.reshape(*features.shape[:2], -1), None

    def measure(self, X: NDArray, shots: int | None, rng: np.random.Generator) -> Estimates:
        """What the probe reads for raw rows."""
        assert self.probe is not None
        circuit, bindings, lengths = self.bindings(X)
        read = self.probe.read(self.device, circuit, bindings, shots, rng)
        return replace(read, joint=read.joint * lengths, variance=read.variance * lengths**2)

    def prices(self, X: NDArray) -> Device | CircuitPrices:
        """What plans for rows like `X` should go by. A processor may run several side by side."""
        if not (self.probe and self.device.queued):
            return self.device
        return CircuitPrices(self.device, *self.probe.request(self.bindings(X[:1])[0]))

    def bindings(self, X: NDArray) -> tuple[Circuit, NDArray, NDArray]:
        """The circuit and its angles, and each row's length."""
        features, lengths = self._features(X)
        return *self.encoding.bindings(features), lengths

    @cached_property
    def _wide_form(self) -> Factors | Angles | None:
        return wide_form(self.encoding.circuit) if self.probe is None else None

    def _features(self, X: NDArray) -> tuple[NDArray, NDArray]:
        """The encoding's features, and each row's length, which amplitudes cannot hold."""
        features, lengths = self.encoding.features(X), np.ones((len(X), 1))
        if self.kind == "linear":
            lengths = np.linalg.norm(features, axis=2)
            features[lengths == 0] = 1
        return features, lengths

    def _checked(self, X: ArrayLike) -> NDArray:
        rows = np.asarray(X)
        if rows.ndim != 2 or rows.shape[1] != self.n_columns or not len(rows):
            raise InputError(
                f"X must have the shape (n_rows, {self.n_columns}), but its shape was {rows.shape}."
            )
        if rows.dtype.kind == "c" and not self.encoding.is_complex:
            raise InputError("X must be real, as the rows that this kernel was made for were.")
        rows = rows.astype(self.readings.X.dtype, copy=False)
        if not (finite := np.isfinite(rows)).all():
            raise InputError(f"X must be finite, but row {finite.all(axis=1).argmin()} was not.")
        return rows

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __repr__(self) -> str:
        return (
            f"<QuantumKernel: {self.kind}, {self.encoding.n_registers} registers of "
            f"{self.encoding.circuit.n_qubits} qubits, {self.device.description}>"
        )


def _are_all(rows: NDArray, n_rows: int) -> bool:
    return len(rows) == n_rows and rows.tobytes() == np.arange(n_rows).tobytes()
