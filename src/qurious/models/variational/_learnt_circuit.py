"""What the measurements so far say of a circuit, and which circuits to run next."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Observables, feature, template
from qurious.devices import Device
from qurious.measurement import frequencies
from qurious.models.variational._gaussian_process import GaussianProcess, Points, most_informative
from qurious.models.variational._pruning import cone_in_any_basis

_INFLUENCE = 0.3  # expected of a gate, before any measurement
_TOTAL_INFLUENCE = 12.0  # of all the gates: with more, no two circuits would seem related
_LAST_INFLUENCE = 0.97  # the last gate in view turns the observable itself
_SIZE = 0.2  # the variance of an expectation, as a share of a shot's mean square
_CANDIDATES = 5  # drawn for each circuit that is chosen
_MOST_SHIFTED, _SHIFT = 4, 1.0  # gates of a candidate, and radians: more would blur the slopes
_UNSHIFTED = 0.15  # the share of candidates that measure a value, rather than its slopes
_TINY = 1e-9  # keeps variances above zero


class Bindings(NamedTuple):
    """Circuits to run: each has a row, and every variable angle times its gate's frequency."""

    X: NDArray
    phases: NDArray

    def take(self, rows: list[int]) -> "Bindings":
        return Bindings(self.X[rows], self.phases[rows])


class LearntCircuit:
    """One Gaussian process for each observable, fed by `measure`. Rows have `width` columns.

    `speeds` holds each variable gate's highest frequency, `last_gates` the last of those gates that
    each observable sees, and `noise` each observable's variance in the latest circuits.
    """

    def __init__(self, circuit: Circuit, observables: Observables, width: int) -> None:
        _, self._angles, positions = template(circuit)
        self._observables, self._loads = observables, circuit.loads
        self.speeds = np.array([np.prod(frequencies(circuit.gates[i])) for i in positions])
        gates, trained = list(circuit.gates), []
        for k, i in enumerate(positions):
            trained += [k] * bool((angle := gates[i].angle) and angle.weights)
            gates[i] = replace(gates[i], angle=feature(width + k))
        self._circuit, self._trained = Circuit(circuit.n_qubits, tuple(gates)), trained
        self._seen = [np.isin(positions, cone_in_any_basis(circuit, (o,))) for o in observables]
        self.last_gates = [np.flatnonzero(seen)[-1:] for seen in self._seen]
        self._processes: list[GaussianProcess] = []

    def candidates(self, X: NDArray, w: NDArray, n: int, rng: np.random.Generator) -> Bindings:
        """Random rows at these weights, most of them with a few gates shifted."""
        X, phases = self._bind(X[rng.integers(len(X), size=n)], w)
        counts = rng.integers(1, _MOST_SHIFTED + 1, (n, 1)) * (rng.random((n, 1)) > _UNSHIFTED)
        is_shifted = rng.random((n, len(self._trained))).argsort(axis=1) < counts
        phases[:, self._trained] += is_shifted * rng.choice([-_SHIFT, _SHIFT], is_shifted.shape)
        return Bindings(X, phases)

    def measure(
        self, device: Device, bindings: Bindings, shots: int, rng: np.random.Generator
    ) -> None:
        """Run the circuits as one request, and learn from them."""
        table = np.hstack([bindings.X, bindings.phases / self.speeds])
        at = device.measure(self._circuit, self._observables, table, shots=shots, rng=rng)
        # A circuit's own variance goes with its luck, so all share one, by the runs that they kept.
        kept = at.kept / (at.kept.mean() or 1.0) + _TINY
        self.noise = (at.variance * kept).mean(axis=0) + _TINY
        if not self._processes:
            sizes = _SIZE * (np.mean(at.values**2, axis=0) + self.noise * shots) + _TINY
            self._processes = list(map(GaussianProcess, self._influences(), sizes))
        points = self._points(bindings)
        for o, process in enumerate(self._processes):
            process.add(points, at.values[:, o], self.noise[o] / kept[:, o])

    def values(self, X: NDArray, w: NDArray) -> NDArray:
        """(n_rows, n_observables) expectations."""
        points = self._points(self._bind(X, w))
        return np.column_stack([process.values(points) for process in self._processes])

    def slopes(self, X: NDArray, w: NDArray) -> NDArray:
        """Their derivatives: (n_rows, n_observables, n_weights)."""
        points = self._points(self._bind(X, w))
        by_angle = (process.slopes(points) * self.speeds for process in self._processes)
        return np.stack([self._by_weights(slopes, X, w) for slopes in by_angle], axis=1)

    def chain(self, X: NDArray, w: NDArray) -> NDArray:
        """The phases' derivatives by the weights, on a typical row: (n_gates, n_weights)."""
        typical = np.linalg.norm(X - X.mean(axis=0), axis=1).argmin()
        rows = np.tile(X[typical], (len(self.speeds), 1))
        return self._by_weights(np.diag(self.speeds), rows, w)

    def choose(
        self, X: NDArray, w: NDArray, by_value: NDArray, by_slope: NDArray, metric: NDArray,
        n: int, rng: np.random.Generator,
    ) -> Bindings:  # fmt: skip
        """The `n` circuits that would best pin down a gradient, as measured in `metric`.

        The gradient sums `by_value` (n_rows, n_observables, n_parameters) times the values and
        `by_slope` (n_rows, n_observables) times the slopes. The weights are the first parameters.
        """
        candidates = self.candidates(X, w, _CANDIDATES * n, rng)
        points = self._points(candidates), self._points(self._bind(X, w))
        chain = self.chain(X, w) @ metric[: len(w)]
        prospects = [
            process.prospects(*points, by_value[:, o] @ metric, by_slope[:, o], chain)
            for o, process in enumerate(self._processes)
        ]
        among, with_gradient = map(np.array, zip(*prospects, strict=True))
        return candidates.take(most_informative(among, with_gradient, self.noise, n))

    def _influences(self) -> list[NDArray]:
        each = [
            min(_INFLUENCE, _TOTAL_INFLUENCE / max(seen.sum(), 1)) * seen for seen in self._seen
        ]
        for influences, last in zip(each, self.last_gates, strict=True):
            influences[last] = _LAST_INFLUENCE
        return each

    def _bind(self, X: NDArray, w: NDArray) -> Bindings:
        return Bindings(X, self._angles.evaluate(X.real, w) * self.speeds)

    def _points(self, bindings: Bindings) -> Points:
        return Points.of(bindings.phases, [bindings.X[:, gate.features] for gate in self._loads])

    def _by_weights(self, slopes: NDArray, X: NDArray, w: NDArray) -> NDArray:
        gradient = np.zeros((len(X), len(w)))
        gradient[:, : self._angles.n_weights] = self._angles.pull_back(slopes, X.real, w)
        return gradient
